//! The server process: its start, its wait, and its end.

use std::{
    fs::File,
    io::{self, IsTerminal},
    net::Ipv4Addr,
    path::Path,
    task::{self, Poll},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail};
use axum::serve::ListenerExt;
use runtime::{Environment, Service};
use tokio::{
    net::TcpListener,
    signal::unix::{Signal, SignalKind, signal},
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
        .with_writer(io::stderr)
        .with_target(false)
        // It would report a full disk on standard error, and panic because that is full too.
        .log_internal_errors(false)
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
        let service = Service::start(home.path(), workspace)
            .map_err(|error| anyhow!("{error} (ORCA_DAG_HOME is {})", home.path().display()))?;
        if role == Role::Foreground {
            service.open_workspace(workspace, Environment::of_this_process()).await?;
        }
        let address = Address {
            port: listener.local_addr()?.port(),
            pid: std::process::id(),
            version: VERSION.to_owned(),
        };
        let slack = slack::Slack::start(&service, home.path(), address.url()).await;
        let server = Server::new(service, slack.is_some());
        let router = http::router(server.clone(), &home.issue_token()?);
        let mut signals = Signals::new()?;

        crate::notify::start(&server.service, home, &address).await?;
        home.announce(&address)?;
        tokio::spawn(
            axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), router)
                .into_future(),
        );
        std::thread::spawn(move || ready(&address));

        tokio::select! {
            () = signals.next() => {}
            () = server.asked_to_leave() => {}
            () = idle_for_long(&server), if role == Role::Background => {}
        }
        tokio::select! {
            stopped = server.service.shut_down() => stopped?,
            () = signals.next() => bail!("left without cleaning up; the next start does that"),
        }
        if let Some(slack) = slack {
            slack.finish().await;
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

struct Signals(Vec<Signal>);

impl Signals {
    fn new() -> Result<Self> {
        // Listening for a hangup would undo `nohup`, which leaves no terminal on standard error.
        let hangup = io::stderr().is_terminal().then(SignalKind::hangup);
        let kinds = [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hangup);
        Ok(Self(kinds.map(signal).collect::<io::Result<_>>()?))
    }

    async fn next(&mut self) {
        let any = |context: &mut task::Context<'_>| {
            let arrived = self.0.iter_mut().any(|signal| signal.poll_recv(context).is_ready());
            if arrived { Poll::Ready(()) } else { Poll::Pending }
        };
        std::future::poll_fn(any).await;
    }
}
