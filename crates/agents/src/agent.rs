//! One agent's process, and the turns of its conversation.

use std::{collections::VecDeque, time::Duration};

use agent_client_protocol::{
    self as acp, UntypedMessage,
    v1::{
        Responder,
        schema::{
            CancelNotification, ContentBlock, ImageContent, PromptRequest, StopReason, TextContent,
        },
    },
};
use model::{Fault, Image, Item, Usage};
use serde_json::Value;

use crate::{
    Failure, Launch, Permission, Question,
    calls::Calls,
    link::{Connection, Incoming, Link},
    shortened,
    wire::{PermissionRequest, Update},
};

const CHUNK_BYTES: usize = 64 * 1024;
/// How long it gets to end a running command and leave. Codex takes up to seven seconds.
const GRACE_AT_WORK: Duration = Duration::from_secs(8);
/// Gemini never leaves by itself once it has an MCP server.
const GRACE_AT_REST: Duration = Duration::from_secs(1);

pub enum Happening {
    Said(Item),
    Permission(Box<Permission>),
    Question(Box<Question>),
    /// How many the turn that is ending has used.
    Tokens(u64),
    /// It says nothing about whether the work is done.
    TurnEnded(Result<Stop, Failure>),
    /// The process has ended or cannot be understood. Nothing follows.
    Gone(Failure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Finished,
    Cancelled,
}

pub struct Agent {
    pub(crate) launch: Launch,
    pub(crate) link: Link,
    pub(crate) connection: Connection,
    pub(crate) session: String,
    pub(crate) takes_images: bool,
    pub(crate) ready: VecDeque<Happening>,
    turn: Option<Turn>,
    calls: Calls,
}

#[derive(Default)]
struct Turn {
    cancelled: bool,
    /// Codex flags an error, sends it as ordinary text, and then ends the turn as usual.
    error: Option<String>,
}

impl Agent {
    /// Starts the process. [`Agent::open`] must come next.
    pub async fn start(launch: Launch) -> Result<Self, Failure> {
        let (link, connection) = Link::start(&launch).await.map_err(|error| {
            let (harness, folder) = (&launch.harness, launch.folder.display());
            Failure::new(
                Fault::Missing,
                format!("could not start `{harness}` in {folder}: {error}"),
            )
        })?;
        Ok(Self {
            launch,
            link,
            connection,
            session: String::new(),
            takes_images: false,
            ready: VecDeque::new(),
            turn: None,
            calls: Calls::default(),
        })
    }

    /// Also the id of its process group.
    pub fn pid(&self) -> u32 {
        self.link.pid
    }

    /// The end of what it wrote to standard error.
    pub fn stderr(&self) -> String {
        self.link.stderr()
    }

    pub fn is_in_turn(&self) -> bool {
        self.turn.is_some()
    }

    pub fn is_using_a_tool(&self) -> bool {
        !self.calls.is_empty()
    }

    /// Starts a turn, which [`Happening::TurnEnded`] ends.
    pub fn prompt(&mut self, text: &str, images: Vec<Image>) {
        let mut blocks = vec![ContentBlock::Text(TextContent::new(text))];
        if self.takes_images {
            let block = |image: Image| ImageContent::new(image.data, image.mime_type);
            blocks.extend(images.into_iter().map(block).map(ContentBlock::Image));
        } else if !images.is_empty() {
            self.say(Item::event("This agent takes no images, so only the text was sent."));
        }
        self.turn = Some(Turn::default());
        // Untyped, as the library leaves a turn's tokens out of the answer.
        let params = serde_json::json!(PromptRequest::new(self.session.clone(), blocks));
        let request = UntypedMessage { method: "session/prompt".to_owned(), params };
        let (answer, queue) =
            (self.connection.send_request(request).block_task(), self.link.queue.clone());
        self.link.tasks.spawn(async move {
            let answer = answer.await;
            let tokens = answer.as_ref().ok().and_then(|it| it["usage"]["totalTokens"].as_u64());
            if let Some(tokens @ 1..) = tokens {
                queue.send(Incoming::Tokens(tokens)).await.ok();
            }
            let ended = answer.and_then(|mut answer| {
                let reason = answer.get_mut("stopReason").map(Value::take);
                Ok(serde_json::from_value(reason.unwrap_or_default())?)
            });
            // The end of the process is reported with its cause.
            if !ended.as_ref().is_err_and(acp::is_incoming_transport_closed) {
                queue.send(Incoming::TurnEnded(ended)).await.ok();
            }
        });
    }

    /// Asks it to end the turn, if there is one.
    pub fn cancel(&mut self) {
        if let Some(turn) = self.turn.as_mut().filter(|turn| !turn.cancelled) {
            turn.cancelled = true;
            self.connection.send_notification(CancelNotification::new(self.session.clone())).ok();
        }
    }

    /// Lets it end by itself. Killing it first would orphan the command that it is running.
    pub async fn hang_up(&mut self) {
        self.cancel();
        let grace = if self.is_using_a_tool() { GRACE_AT_WORK } else { GRACE_AT_REST };
        self.link.hang_up(grace).await;
    }

    /// Safe to cancel: nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Happening {
        loop {
            if let Some(happening) = self.ready.pop_front() {
                return happening;
            }
            match self.link.incoming.recv().await {
                Some(incoming) => self.take(incoming),
                None => {
                    return Happening::Gone(Failure::new(Fault::Protocol, "the agent has left"));
                }
            }
        }
    }

    pub(crate) fn say(&mut self, item: Item) {
        self.ready.push_back(Happening::Said(item));
    }

    pub(crate) fn take(&mut self, incoming: Incoming) {
        match incoming {
            Incoming::Update(update) => self.update(update),
            Incoming::Request(request, responder) => self.request(request, *responder),
            Incoming::TurnEnded(ended) => self.end_turn(ended),
            Incoming::Tokens(tokens) => self.ready.push_back(Happening::Tokens(tokens)),
            Incoming::StrayLine(line) => self.say(Item::event(format!("Not ACP, ignored: {line}"))),
            Incoming::Gone(failure) => self.ready.push_back(Happening::Gone(failure)),
        }
    }

    fn update(&mut self, update: Value) {
        // Agents send kinds of their own.
        let Ok(update) = serde_json::from_value(update) else { return };
        match update {
            Update::AgentMessageChunk { content } => {
                let text = content.text.unwrap_or_default();
                match self.turn.as_mut().and_then(|turn| turn.error.as_mut()) {
                    Some(error) if error.len() < CHUNK_BYTES => error.push_str(&text),
                    Some(_) => {}
                    None => self.say_in_chunks(&text, |text| Item::Message { text }),
                }
            }
            Update::AgentThoughtChunk { content } => {
                self.say_in_chunks(&content.text.unwrap_or_default(), |text| Item::Thought {
                    text,
                });
            }
            Update::ToolCall(update) => {
                let cancelled = self.turn.as_ref().is_some_and(|turn| turn.cancelled);
                if let Some(call) = self.calls.update(*update, cancelled) {
                    self.say(Item::Tool(call));
                }
            }
            // opencode says so after a cancel or a failure.
            Update::Usage { used: 0, .. } => {}
            Update::Usage { used, size, cost } => {
                self.say(Item::Usage(Usage { used, size, cost }));
            }
            Update::Notice { title } => self.say(Item::event(shortened(&title, 2000))),
            Update::SessionInfo { meta } => {
                if let Some(turn) = &mut self.turn
                    && meta["codex"]["threadStatus"]["type"] == "systemError"
                {
                    turn.error.get_or_insert_default();
                }
            }
        }
    }

    fn say_in_chunks(&mut self, mut text: &str, item: fn(String) -> Item) {
        while !text.is_empty() {
            let (chunk, rest) = text.split_at(text.floor_char_boundary(CHUNK_BYTES));
            self.say(item(chunk.to_owned()));
            text = rest;
        }
    }

    fn request(&mut self, request: UntypedMessage, responder: Responder) {
        let happening = match request.method.as_str() {
            "session/request_permission" => match serde_json::from_value(request.params) {
                Ok(PermissionRequest { tool_call, options }) => {
                    let call = self.calls.asked_about(tool_call);
                    Some(Happening::Permission(Box::new(Permission { call, options, responder })))
                }
                Err(_) => refuse(responder, acp::Error::invalid_params()),
            },
            "elicitation/create" => {
                Question::new(&request.params, responder).map(Box::new).map(Happening::Question)
            }
            _ => refuse(responder, acp::Error::method_not_found()),
        };
        self.ready.extend(happening);
    }

    fn end_turn(&mut self, ended: Result<StopReason, acp::Error>) {
        let turn = self.turn.take().unwrap_or_default();
        self.ready.extend(self.calls.abandon().map(Item::Tool).map(Happening::Said));
        let failed = |why| Err(Failure::new(Fault::Agent, why));
        let ended = match (ended, turn.error) {
            (Ok(StopReason::Cancelled), _) => Ok(Stop::Cancelled),
            (Err(_), _) if turn.cancelled => Ok(Stop::Cancelled),
            (Err(error), _) => Err(error.into()),
            (_, Some(error)) if error.trim().is_empty() => failed("the agent reported an error"),
            (_, Some(error)) => Err(Failure::reported(&error, "")),
            (Ok(StopReason::Refusal), _) => failed("the model refused to go on"),
            (Ok(StopReason::MaxTokens), _) => failed("the model ran out of tokens"),
            (Ok(_), None) => Ok(Stop::Finished),
        };
        self.ready.push_back(Happening::TurnEnded(ended));
    }
}

fn refuse(responder: Responder, error: acp::Error) -> Option<Happening> {
    responder.respond_with_error(error).ok();
    None
}
