//! The MCP server of one attempt, with `report` and `ask`.
//!
//! Every agent can start an MCP server on standard input and output, so it is given a command that
//! [`relay`]s those to a socket of ours. The socket and its key end with the attempt.

use std::{
    io::{self, Read, Write},
    path::Path,
    sync::Arc,
};

use model::McpServer;
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    },
    service::RequestContext,
};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::Deserialize;
use subtle::ConstantTimeEq;
use tempfile::TempDir;
use tokio::{
    io::AsyncReadExt,
    net::{UnixListener, UnixStream},
    sync::mpsc,
    task::JoinSet,
};
use tokio_util::task::AbortOnDropHandle;

pub const NAME: &str = "orca_dag";
/// The hidden command of our own program that calls [`relay`].
pub const RELAY_COMMAND: &str = "task-tools";
const SOCKET_VARIABLE: &str = "ORCA_DAG_TOOLS_SOCKET";
const KEY_VARIABLE: &str = "ORCA_DAG_TOOLS_KEY";

const REPORT: &str = "Say how your task ended. Call it once, when all the work is done or you \
    cannot do it, and then end your turn. A task without a report counts as failed.";
const ASK: &str = "Ask the person in charge something that you cannot decide yourself. Then end \
    your turn: the answer comes as the next message.";

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Report {
    pub outcome: Reported,
    /// What you did or what went wrong, and what the tasks after yours need to know.
    pub summary: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Reported {
    Succeeded,
    Failed,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Ask {
    pub question: String,
    /// Answers to choose from, if there are obvious ones, with the one that you recommend first.
    #[serde(default)]
    pub options: Vec<String>,
}

#[derive(Debug)]
pub enum Call {
    Report(Report),
    Ask(Ask),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Offer {
    ReportAndAsk,
    /// For a lane, which ends with its turn.
    AskOnly,
}

pub struct Tools {
    /// A call is here before the agent hears that it was taken, so before its turn ends.
    pub calls: mpsc::Receiver<Call>,
    /// What to give the agent.
    pub server: McpServer,
    _listening: AbortOnDropHandle<()>,
    _folder: TempDir,
}

impl Tools {
    /// `program` is the one with the [`RELAY_COMMAND`].
    pub fn serve(program: &Path, offer: Offer) -> io::Result<Self> {
        // Not under our home, whose path can be longer than a socket's may be.
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("orca-dag-").permissions(private).tempdir()?;
        let (socket, key) = (folder.path().join("tools"), crate::secret()?);
        let (sender, calls) = mpsc::channel(8);
        let listening =
            listen(UnixListener::bind(&socket)?, key.clone(), Handler { sender, offer });
        let env = [(SOCKET_VARIABLE, socket.to_string_lossy().into_owned()), (KEY_VARIABLE, key)];
        let server = McpServer {
            name: NAME.to_owned(),
            command: program.to_string_lossy().into_owned(),
            args: vec![RELAY_COMMAND.to_owned()],
            env: env.map(|(name, value)| (name.to_owned(), value)).into(),
        };
        let listening = AbortOnDropHandle::new(tokio::spawn(listening));
        Ok(Self { calls, server, _listening: listening, _folder: folder })
    }
}

async fn listen(listener: UnixListener, key: String, handler: Handler) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        connections.spawn(admit(stream, key.clone(), handler.clone()));
    }
}

async fn admit(mut stream: UnixStream, key: String, handler: Handler) -> Option<()> {
    let mut given = vec![0; key.len()];
    stream.read_exact(&mut given).await.ok()?;
    bool::from(given.ct_eq(key.as_bytes())).then_some(())?;
    handler.serve(stream).await.ok()?.waiting().await.ok().map(drop)
}

#[derive(Clone)]
struct Handler {
    sender: mpsc::Sender<Call>,
    offer: Offer,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut tools = vec![tool::<Ask>("ask", ASK)];
        tools.extend((self.offer == Offer::ReportAndAsk).then(|| tool::<Report>("report", REPORT)));
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default().into();
        let call = match &*request.name {
            "ask" => serde_json::from_value(arguments).map(Call::Ask),
            "report" if self.offer == Offer::ReportAndAsk => {
                serde_json::from_value(arguments).map(Call::Report)
            }
            other => return Err(ErrorData::invalid_params(format!("no tool `{other}`"), None)),
        };
        let refused = |why: String| CallToolResult::error(vec![ContentBlock::text(why)]);
        let result = match call {
            Err(error) => refused(format!("Not recorded: {error}")),
            Ok(call) => match self.sender.send(call).await {
                Ok(()) => CallToolResult::success(vec![ContentBlock::text(
                    "Recorded. End your turn now.",
                )]),
                Err(_) => refused("This attempt has ended.".to_owned()),
            },
        };
        Ok(CallToolResponse::Complete(result))
    }
}

fn tool<Arguments: JsonSchema>(name: &'static str, about: &'static str) -> Tool {
    // Not every model's API follows a `$ref`.
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let schema = settings.into_generator().into_root_schema_for::<Arguments>();
    // Otherwise Codex has a second model judge each call, which may refuse it.
    let harmless = rmcp::model::ToolAnnotations::new().destructive(false).open_world(false);
    Tool::new(name, about, Arc::new(schema.as_object().cloned().unwrap_or_default()))
        .annotate(harmless)
}

/// Whether a tool call with this title is one of ours, in any agent's spelling.
pub(crate) fn is_ours(title: &str) -> bool {
    ["report", "ask"].into_iter().any(|tool| {
        let spellings =
            [format!("mcp__{NAME}__{tool}"), format!("{NAME}: {tool}"), format!("{NAME}_{tool}")];
        spellings.iter().any(|spelling| spelling == title)
    })
}

/// Joins standard input and output to the attempt's server, until either side closes.
pub fn relay() -> io::Result<()> {
    let variable = |name| std::env::var(name).map_err(|_| io::Error::other(format!("no {name}")));
    let mut socket = std::os::unix::net::UnixStream::connect(variable(SOCKET_VARIABLE)?)
        .map_err(|error| io::Error::new(error.kind(), "this attempt has ended"))?;
    socket.write_all(variable(KEY_VARIABLE)?.as_bytes())?;
    let upstream = socket.try_clone()?;
    std::thread::spawn(move || {
        pass_on(io::stdin(), &upstream).ok();
        upstream.shutdown(std::net::Shutdown::Write).ok();
    });
    pass_on(socket, io::stdout())
}

/// Not `io::copy`: it would `splice`, which holds a pipe's lock while it waits for the socket.
fn pass_on(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut chunk = [0; 8192];
    while let count @ 1.. = from.read(&mut chunk)? {
        to.write_all(&chunk[..count])?;
        to.flush()?;
    }
    Ok(())
}
