//! An agent's process and its three pipes, turned into one ordered queue of what it sends.

use std::{
    io,
    os::unix::process::ExitStatusExt,
    process::ExitStatus,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use agent_client_protocol::{
    self as acp, Lines, UntypedMessage,
    v1::{ConnectionTo, Responder},
};
use futures_util::{SinkExt, StreamExt, stream};
use model::Fault;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;
use tokio::{
    io::AsyncReadExt,
    process::{Child, ChildStderr, ChildStdin, ChildStdout},
    sync::{mpsc, oneshot},
    task::JoinSet,
    time::timeout,
};
use tokio_util::{
    codec::{AnyDelimiterCodec, FramedRead, FramedWrite, LinesCodec},
    sync::CancellationToken,
};

use crate::{Failure, Launch, shortened};

const QUEUE: usize = 64;
const LONGEST_LINE: usize = 16 * 1024 * 1024;
/// Lines that are no message: a banner is shown and forgiven, a stream of them is not.
const STRAY_LINES_SHOWN: usize = 3;
const STRAY_LINES_IN_A_ROW: usize = 100;
const STDERR_KEPT: usize = 2000;
/// How long the end of the output and the end of the process wait for each other.
const LAST_WORDS: Duration = Duration::from_millis(500);

pub(crate) type Connection = ConnectionTo<acp::Agent>;

pub(crate) enum Incoming {
    Update(Value),
    Request(UntypedMessage, Box<Responder>),
    TurnEnded(Result<acp::v1::schema::StopReason, acp::Error>),
    Tokens(u64),
    StrayLine(String),
    Gone(Failure),
}

pub(crate) struct Link {
    pub pid: u32,
    pub incoming: mpsc::Receiver<Incoming>,
    pub queue: mpsc::Sender<Incoming>,
    pub tasks: JoinSet<()>,
    stderr: Arc<Mutex<Vec<u8>>>,
    hung_up: CancellationToken,
    exited: CancellationToken,
}

impl Link {
    pub async fn start(launch: &Launch) -> io::Result<(Self, Connection)> {
        let mut child = launch.command()?.spawn()?;
        let piped = "the command asks for all three pipes";
        let stdin = child.stdin.take().expect(piped);
        let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).expect(piped);
        let (queue, incoming) = mpsc::channel(QUEUE);
        let mut link = Self {
            pid: child.id().unwrap_or_default(),
            incoming,
            queue: queue.clone(),
            tasks: JoinSet::new(),
            stderr: Arc::default(),
            hung_up: CancellationToken::new(),
            exited: CancellationToken::new(),
        };
        let ((lines, messages), (connected, connection)) = (mpsc::channel(1), oneshot::channel());
        let speaking = speak(stdin, messages, queue.clone(), connected, link.hung_up.clone());
        link.tasks.spawn(keep_tail(stderr, link.stderr.clone()));
        link.tasks.spawn(read_lines(stdout, lines, queue.clone()));
        link.tasks.spawn(watch(child, speaking, queue, link.exited.clone()));
        Ok((link, connection.await.map_err(|_| io::Error::other("it ended at once"))?))
    }

    pub fn stderr(&self) -> String {
        let tail = self.stderr.lock().unwrap_or_else(PoisonError::into_inner);
        String::from_utf8_lossy(&tail).trim().to_owned()
    }

    /// Closes its input, on which agents end their own commands, and waits for it to leave.
    pub async fn hang_up(&mut self, grace: Duration) {
        self.incoming.close();
        self.hung_up.cancel();
        timeout(grace, self.exited.cancelled()).await.ok();
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some(group) = Pid::from_raw(self.pid.cast_signed()) {
            // Usually it is gone already.
            kill_process_group(group, Signal::KILL).ok();
        }
    }
}

async fn speak(
    stdin: ChildStdin,
    mut messages: mpsc::Receiver<String>,
    queue: mpsc::Sender<Incoming>,
    connected: oneshot::Sender<Connection>,
    hung_up: CancellationToken,
) -> Result<(), acp::Error> {
    let outgoing = FramedWrite::new(stdin, LinesCodec::new());
    let outgoing = SinkExt::<String>::sink_map_err(outgoing, io::Error::other);
    let incoming = stream::poll_fn(move |context| messages.poll_recv(context)).map(Ok);
    let updates = queue.clone();
    acp::Client
        .v1()
        .on_receive_notification(
            async move |mut message: UntypedMessage, _| {
                if message.method == "session/update"
                    && let Some(update) = message.params.get_mut("update")
                {
                    updates.send(Incoming::Update(update.take())).await.ok();
                }
                Ok(())
            },
            acp::on_receive_notification!(),
        )
        .on_receive_request(
            async move |message: UntypedMessage, responder, _| {
                queue.send(Incoming::Request(message, Box::new(responder))).await.ok();
                Ok(())
            },
            acp::on_receive_request!(),
        )
        .connect_with(Lines::new(outgoing, incoming), async |connection: Connection| {
            connected.send(connection.clone()).ok();
            hung_up.run_until_cancelled(connection.incoming_closed()).await;
            Ok(())
        })
        .await
}

/// Goes on after a hang-up, or the agent would die of a broken pipe before it has cleaned up.
async fn read_lines(
    stdout: ChildStdout,
    messages: mpsc::Sender<String>,
    queue: mpsc::Sender<Incoming>,
) {
    #[derive(Deserialize)]
    struct Message {
        #[serde(rename = "jsonrpc")]
        _version: IgnoredAny,
    }

    let codec = AnyDelimiterCodec::new_with_max_length(b"\n".to_vec(), Vec::new(), LONGEST_LINE);
    let mut lines = FramedRead::new(stdout, codec);
    let (mut strays, mut in_a_row) = (0, 0);
    let why = loop {
        // The library's own queues have no bound, so a flood is held back here, in the pipe.
        drop(queue.reserve().await);
        let line = match lines.next().await {
            None => return,
            Some(Err(_)) => break "the agent sent a line of over 16 MB".to_owned(),
            Some(Ok(bytes)) => String::from_utf8_lossy(bytes.trim_ascii()).into_owned(),
        };
        if line.starts_with('{') && serde_json::from_str::<Message>(&line).is_ok() {
            in_a_row = 0;
            messages.send(line).await.ok();
        } else if !line.is_empty() {
            (strays, in_a_row) = (strays + 1, in_a_row + 1);
            let line = shortened(&line, 200);
            if in_a_row > STRAY_LINES_IN_A_ROW {
                break format!("the agent's output is not ACP: {line}");
            } else if strays <= STRAY_LINES_SHOWN {
                queue.send(Incoming::StrayLine(line)).await.ok();
            }
        }
    };
    queue.send(Incoming::Gone(Failure::new(Fault::Protocol, why))).await.ok();
}

/// An agent blocks once nobody reads this pipe.
async fn keep_tail(mut stderr: ChildStderr, tail: Arc<Mutex<Vec<u8>>>) {
    let mut chunk = vec![0; 4096];
    while let Ok(count @ 1..) = stderr.read(&mut chunk).await {
        let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
        tail.extend_from_slice(&chunk[..count]);
        let excess = tail.len().saturating_sub(STDERR_KEPT);
        tail.drain(..excess);
    }
}

async fn watch(
    mut child: Child,
    speaking: impl Future<Output = Result<(), acp::Error>>,
    queue: mpsc::Sender<Incoming>,
    exited: CancellationToken,
) {
    let mut speaking = Box::pin(speaking);
    let status = tokio::select! {
        biased;
        _ = &mut speaking => {
            drop(speaking);
            timeout(LAST_WORDS, child.wait()).await.ok()
        }
        // A child of the agent can hold the pipe open, so its end may never come.
        status = child.wait() => {
            timeout(LAST_WORDS, speaking).await.ok();
            Some(status)
        }
    };
    let how = status.and_then(Result::ok).map_or("closed its output".to_owned(), describe);
    queue
        .send(Incoming::Gone(Failure::new(Fault::Protocol, format!("the agent {how}"))))
        .await
        .ok();
    child.wait().await.ok();
    exited.cancel();
}

fn describe(status: ExitStatus) -> String {
    match status.signal() {
        Some(signal) => format!("was killed by signal {signal}"),
        None => format!("exited with status {}", status.code().unwrap_or_default()),
    }
}
