//! How the browser calls server functions, and how they fail.

use std::fmt;

use futures::{Sink, Stream};
use leptos::server_fn::{
    Bytes,
    client::{Client, browser::BrowserClient},
    codec::JsonEncoding,
    error::{FromServerFnError, ServerFnErrorErr},
    request::browser::BrowserRequest,
    response::{ClientRes, browser::BrowserResponse},
};
use serde::{Deserialize, Serialize};

use crate::browser;

/// Where in local storage the sign-in link leaves the key that allows writes.
pub const KEY_SLOT: &str = "orca-dag-key";
pub const KEY_HEADER: &str = "x-orca-dag-key";

/// Why a call did nothing, in words for a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub error: String,
}

impl Failure {
    pub fn new(error: impl Into<String>) -> Self {
        Self { error: error.into() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.error)
    }
}

impl FromServerFnError for Failure {
    type Encoder = JsonEncoding;

    fn from_server_fn_error(error: ServerFnErrorErr) -> Self {
        match error {
            ServerFnErrorErr::Request(_) => {
                Self::new("The server cannot be reached. Run `orca-dag` to start it again.")
            }
            other => Self::new(other.to_string()),
        }
    }
}

/// The browser's own client, with our key on each request.
pub struct KeyedClient;

impl Client<Failure> for KeyedClient {
    type Request = BrowserRequest;
    type Response = BrowserResponse;

    async fn send(request: BrowserRequest) -> Result<BrowserResponse, Failure> {
        let writes = request.method() == "POST" && !request.url().ends_with("/markdown");
        if writes && crate::rewind::is_in_the_past() {
            return Err(Failure::new("This is the Run as it was. Go back to now to change it."));
        }
        if let Some(key) = browser::stored(KEY_SLOT) {
            request.headers().set(KEY_HEADER, &key);
        }
        let response = <BrowserClient as Client<Failure>>::send(request).await?;
        match ClientRes::<Failure>::status(&response) {
            401 | 403 => Err(Failure::new(
                "This browser is not signed in. Run `orca-dag open` in a terminal, then try again.",
            )),
            _ => Ok(response),
        }
    }

    fn open_websocket(
        path: &str,
    ) -> impl Future<
        Output = Result<
            (
                impl Stream<Item = Result<Bytes, Bytes>> + Send + 'static,
                impl Sink<Bytes> + Send + 'static,
            ),
            Failure,
        >,
    > + Send {
        <BrowserClient as Client<Failure>>::open_websocket(path)
    }

    fn spawn(future: impl Future<Output = ()> + Send + 'static) {
        <BrowserClient as Client<Failure>>::spawn(future);
    }
}
