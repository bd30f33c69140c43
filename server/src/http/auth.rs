//! Who may ask what. Whoever reaches the API can run commands.
//!
//! The token allows everything. A browser never keeps it: cookies reach every port of localhost, so
//! its cookie allows only reads, and a write also needs a key that only our own origin holds.

use std::sync::Arc;

use app::KEY_HEADER;
use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};
use cookie::{Cookie, SameSite, time::Duration};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::{Failure, Server, pages};

const LOOPBACK_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];
/// The longest that browsers allow.
const COOKIE_LIFE: Duration = Duration::days(400);

/// In a page request's extensions when it signs the browser in.
#[derive(Clone)]
pub struct SignIn {
    pub key: String,
}

#[derive(Clone)]
pub struct Keys(Arc<Secrets>);

struct Secrets {
    token: String,
    /// Differs between homes, since their servers share the browser's cookies.
    cookie_name: String,
    cookie: String,
    write_key: String,
}

impl Keys {
    pub fn new(token: &str) -> Self {
        let derive =
            |purpose: &str| hex::encode(Sha256::digest(format!("orca-dag {purpose} {token}")));
        Self(Arc::new(Secrets {
            token: token.to_owned(),
            cookie_name: format!("orca_dag_{}", &derive("name")[..8]),
            cookie: derive("read"),
            write_key: derive("write"),
        }))
    }
}

enum Admission {
    Allowed,
    SignsIn,
    Refused(Response),
}

pub async fn guard(
    State((Keys(secrets), server)): State<(Keys, Server)>,
    mut request: Request,
    next: Next,
) -> Response {
    let mut response = match secrets.admit(&request) {
        Admission::Refused(response) => response,
        Admission::Allowed => {
            server.note_request();
            next.run(request).await
        }
        Admission::SignsIn => {
            request.extensions_mut().insert(SignIn { key: secrets.write_key.clone() });
            let cookie = Cookie::build((&secrets.cookie_name, &secrets.cookie))
                .path("/")
                .http_only(true)
                .same_site(SameSite::Lax);
            (
                [(header::SET_COOKIE, cookie.max_age(COOKIE_LIFE).to_string())],
                next.run(request).await,
            )
                .into_response()
        }
    };
    let defaults = [
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in defaults {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

impl Secrets {
    fn admit(&self, request: &Request) -> Admission {
        let refuse = |status, code, message| {
            Admission::Refused(Failure::new(status, code, message).into_response())
        };
        let (headers, path) = (request.headers(), request.uri().path());
        let host = text(headers, header::HOST.as_str()).unwrap_or_default();
        if !is_loopback(host) {
            return refuse(
                StatusCode::FORBIDDEN,
                "bad_host",
                "the Host must be localhost, 127.0.0.1 or [::1]",
            );
        }
        if headers.get(header::ORIGIN).is_some_and(|origin| {
            origin.as_bytes().strip_prefix(b"http://") != Some(host.as_bytes())
        }) {
            return refuse(
                StatusCode::FORBIDDEN,
                "bad_origin",
                "requests from another origin are refused",
            );
        }

        let reads = matches!(*request.method(), Method::GET | Method::HEAD);
        let is_page = reads && !path.starts_with("/api/");
        let bearer =
            text(headers, header::AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
        let has_token = bearer.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer") && same(token.trim(), &self.token)
        });
        let has_key = text(headers, KEY_HEADER).is_some_and(|key| same(key, &self.write_key));
        if is_page && self.has_token_in_query(request) {
            Admission::SignsIn
        } else if has_token
            || reads && (path == "/api/health" || path.starts_with("/assets/"))
            || self.has_cookie(headers) && (reads || has_key)
        {
            Admission::Allowed
        } else if is_page {
            Admission::Refused(pages::signed_out())
        } else {
            refuse(
                StatusCode::UNAUTHORIZED,
                "unauthorized",
                "send the token as `Authorization: Bearer`; `orca-dag open` signs a browser in",
            )
        }
    }

    fn has_token_in_query(&self, request: &Request) -> bool {
        let pairs = serde_urlencoded::from_str::<Vec<(String, String)>>(
            request.uri().query().unwrap_or_default(),
        );
        pairs
            .unwrap_or_default()
            .iter()
            .any(|(name, value)| name == "token" && same(value, &self.token))
    }

    /// Other programs on localhost set cookies too, and theirs need not be ASCII.
    fn has_cookie(&self, headers: &HeaderMap) -> bool {
        let lines = headers
            .get_all(header::COOKIE)
            .iter()
            .map(|line| String::from_utf8_lossy(line.as_bytes()));
        lines
            .flat_map(Cookie::split_parse)
            .flatten()
            .any(|cookie| cookie.name() == self.cookie_name && same(cookie.value(), &self.cookie))
    }
}

fn text<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

/// On any port, since an SSH tunnel changes it.
fn is_loopback(host: &str) -> bool {
    let name = host.parse::<Authority>().ok().filter(|_| !host.contains('@'));
    name.is_some_and(|name| {
        LOOPBACK_NAMES.iter().any(|loopback| name.host().eq_ignore_ascii_case(loopback))
    })
}

fn same(given: &str, secret: &str) -> bool {
    given.as_bytes().ct_eq(secret.as_bytes()).into()
}
