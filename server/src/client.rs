//! The command line's side of the REST API.

use std::{
    net::TcpStream,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use model::{Command, Run, RunId, Update};
use runtime::{Caller, Environment};
use serde::{Serialize, de::DeserializeOwned};
use tungstenite::{ClientRequestBuilder, Message, WebSocket, protocol::WebSocketConfig};

use crate::{
    VERSION,
    home::{Address, Home},
    http::{
        Failure,
        wire::{Done, Order, ServerState, Shutdown},
    },
    launch, setting,
};

#[derive(Clone)]
pub struct Client {
    agent: ureq::Agent,
    pub address: Address,
    token: String,
    pub workspace: PathBuf,
}

impl Client {
    /// To the home's server, which is started if need be.
    pub fn connect(home: &Home, workspace: &Path) -> Result<Self> {
        if let Some(client) = Self::to_running(home, workspace)? {
            if client.address.version == VERSION
                || client.post::<Done>("/api/shutdown", &Shutdown { only_if_idle: true }).is_err()
            {
                return Ok(client);
            }
            launch::wait_until_gone(home, &client.address)?;
        }
        Self::new(home, launch::start(home, workspace)?, workspace)
    }

    pub fn to_running(home: &Home, workspace: &Path) -> Result<Option<Self>> {
        home.running_server().map(|address| Self::new(home, address, workspace)).transpose()
    }

    pub fn new(home: &Home, address: Address, workspace: &Path) -> Result<Self> {
        Ok(Self { agent: agent(), address, token: home.token()?, workspace: workspace.to_owned() })
    }

    pub fn link(&self, run: &RunId) -> String {
        format!("{}/runs/{}", self.address.url(), encode(run.as_str()))
    }

    /// Signs a browser in, so it is for people only: agents read the output of other commands.
    pub fn sign_in_link(&self, run: Option<&RunId>) -> String {
        format!(
            "{}?token={}",
            run.map_or_else(|| format!("{}/", self.address.url()), |run| self.link(run)),
            encode(&self.token)
        )
    }

    pub fn caller(&self) -> Caller {
        Caller {
            workspace: Some(self.workspace.to_string_lossy().into_owned()),
            environment: Some(Environment::of_this_process()),
            choices: Vec::new(),
            inside_task: setting(Environment::TASK).is_some(),
            terminal: setting("ORCA_TERMINAL_HANDLE").map(Into::into),
        }
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Result<T> {
        let request = self.agent.get(self.address.url() + path).query_pairs(query.iter().copied());
        read(request.header("Authorization", self.bearer()).call())
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        let request =
            self.agent.post(self.address.url() + path).header("Authorization", self.bearer());
        read(request.content_type("application/json").send(serde_json::to_vec(body)?))
    }

    pub fn state(&self) -> Result<ServerState> {
        self.get("/api/troubles", &[])
    }

    pub fn run(&self, id: &RunId) -> Result<Run> {
        self.get(&run_path(id, ""), &[])
    }

    pub fn execute(&self, id: &RunId, command: Command, caller: Caller) -> Result<()> {
        self.post::<Done>(&run_path(id, "/commands"), &Order { command, caller }).map(drop)
    }

    /// The Run's updates from after its last event. They end when the server does.
    pub fn follow(&self, run: &Run) -> Result<impl Iterator<Item = Update> + Send + use<>> {
        self.stream(&format!("/api/stream?run={}&after={}", encode(run.id().as_str()), run.seq))
    }

    /// The messages of a WebSocket.
    pub fn stream<T: DeserializeOwned>(
        &self,
        path: &str,
    ) -> Result<impl Iterator<Item = T> + Send + use<T>> {
        let url = format!("ws://127.0.0.1:{}{path}", self.address.port);
        let request =
            ClientRequestBuilder::new(url.parse()?).with_header("Authorization", self.bearer());
        let stream = TcpStream::connect(("127.0.0.1", self.address.port)).context(UNREACHABLE)?;
        let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let (mut socket, _) =
            tungstenite::client::client_with_config(request, stream, Some(unlimited))
                .context(UNREACHABLE)?;
        Ok(std::iter::from_fn(move || next_message(&mut socket)))
    }

    fn bearer(&self) -> String {
        format!("Bearer {}", self.token)
    }
}

/// A proxy from the environment must never see the token.
pub fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into()
}

const UNREACHABLE: &str = "the server does not answer";

pub fn run_path(id: &RunId, rest: &str) -> String {
    format!("/api/runs/{}{rest}", encode(id.as_str()))
}

pub fn encode(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, UNRESERVED).to_string()
}

const UNRESERVED: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'_').remove(b'-');

fn read<T: DeserializeOwned>(
    response: Result<ureq::http::Response<ureq::Body>, ureq::Error>,
) -> Result<T> {
    let mut response = response.context(UNREACHABLE)?;
    let body =
        response.body_mut().with_config().limit(u64::MAX).read_to_vec().context(UNREACHABLE)?;
    let unreadable =
        "the server's answer cannot be read; if it is another version, run `orca-dag shutdown`";
    if response.status().is_success() {
        return serde_json::from_slice(&body).context(unreadable);
    }
    Err(Failure { status: response.status(), ..serde_json::from_slice(&body).context(unreadable)? }
        .into())
}

fn next_message<T: DeserializeOwned>(socket: &mut WebSocket<TcpStream>) -> Option<T> {
    loop {
        if let Message::Text(text) = socket.read().ok()? {
            return serde_json::from_str(&text).ok();
        }
    }
}
