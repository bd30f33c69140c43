//! The server process: its start, its wait, and its end.

use std::{
    fs::File,
    net::Ipv4Addr,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use axum::serve::ListenerExt;
use runtime::{Environment, Service};
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};

use crate::{
    VERSION,
    home::{Address, Home},
    http::{self, Server},
    setting,
};

const DEFAULT_PORT: u16 = 8787;
const IDLE_LIMIT: Duration = Duration::from_secs(3600);
const IDLE_CHECK: Duration = Duration::from_secs(60);
/// Lets the streams carry a Run's last events before the process goes.
const FAREWELL: Duration = Duration::from_millis(40);
const MOST_THREADS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Started by a person, and stays until they end it.
    Foreground,
    /// Started by a client. It leaves when idle, and lets no Run go on by merely starting.
    Background,
}

/// Serves until told to stop. `_lock` is what makes this the home's one server.
pub fn serve(
    home: &Home,
    _lock: File,
    workspace: &Path,
    role: Role,
    ready: impl FnOnce(&Address) + Send + 'static,
) -> Result<()> {
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_target(false)
        .with_max_level(tracing::Level::WARN)
        .init();
    let threads =
        std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, MOST_THREADS));
    let tokio =
        tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
    let served = tokio.block_on(async {
        let last_port = home.last_address().map(|address| address.port);
        home.withdraw();
        let listener = listen(role, last_port).await?;
        let service = Service::start(home.path(), workspace).with_context(|| format!("cannot start from {}", home.path().display()))?;
        if role == Role::Foreground {
            service.open_workspace(workspace, Environment::of_this_process()).await?;
        }
        let server = Server::new(service);
        let router = http::router(server.clone(), &home.issue_token()?);
        let mut signals = Signals::new()?;

        let address = Address { port: listener.local_addr()?.port(), pid: std::process::id(), version: VERSION.to_owned() };
        home.announce(&address)?;
        tokio::spawn(axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router).into_future());
        std::thread::spawn(move || ready(&address));

        tokio::select! {
            () = signals.next() => {}
            () = server.asked_to_leave() => {}
            () = idle_for_long(&server), if role == Role::Background => {}
        }
        tokio::select! {
            stopped = server.service.shut_down() => stopped?,
            () = signals.next() => anyhow::bail!("left without cleaning up; the next start does that"),
        }
        tokio::time::sleep(FAREWELL).await;
        home.withdraw();
        Ok(())
    });
    tokio.shutdown_background();
    served
}

/// Loopback only: whoever reaches the API can run commands.
async fn listen(role: Role, last_port: Option<u16>) -> Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let asked = setting("PORT")
        .map(|text| {
            text.parse::<u16>().with_context(|| format!("PORT must be a port number, not `{text}`"))
        })
        .transpose()?;
    if let (Role::Foreground, Some(port @ 1..)) = (role, asked) {
        return bind(port)
            .await
            .with_context(|| format!("cannot listen on port {port}; set PORT to another"));
    }
    // Open tabs find their way back to a server that takes the port of the one that crashed.
    for port in [asked.unwrap_or(DEFAULT_PORT), last_port.unwrap_or(0)]
        .into_iter()
        .filter(|&port| port != 0)
    {
        if let Ok(listener) = bind(port).await {
            return Ok(listener);
        }
    }
    bind(0).await.context("cannot listen on loopback")
}

async fn idle_for_long(server: &Server) {
    let mut busy_at = Instant::now();
    while busy_at.max(server.last_request()).elapsed() < IDLE_LIMIT {
        tokio::time::sleep(IDLE_CHECK).await;
        if server.is_watched() || server.has_work().await {
            busy_at = Instant::now();
        }
    }
}

struct Signals([tokio::signal::unix::Signal; 3]);

impl Signals {
    fn new() -> Result<Self> {
        Ok(Self([
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
            signal(SignalKind::hangup())?,
        ]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate, hangup] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    }
}
