//! Opening a conversation, or taking one up again, with its mode and model.

use agent_client_protocol::{self as acp, UntypedMessage};
use model::{Fault, Item, McpServer};
use serde_json::{Value, json};

use crate::{
    Agent, Failure,
    link::Incoming,
    wire::{ConfigOption, Opened},
};

#[derive(Clone, Debug, Default)]
pub struct Wanted {
    /// The conversation to go on with. A new one is opened if the agent cannot.
    pub resume: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub servers: Vec<McpServer>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    pub id: String,
    pub resumed: bool,
    /// Another process could take it up.
    pub can_resume: bool,
    pub model: Option<String>,
    pub models: Vec<String>,
}

impl Opened {
    fn option(&self, category: &str) -> Option<&ConfigOption> {
        let mut options = self.config_options.iter().flatten();
        options.find(|option| option.category.as_deref().unwrap_or(&option.id) == category)
    }

    fn models(&self) -> (Option<String>, Vec<String>) {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        if let Some(option) = self.option("model") {
            return (text(&option.current_value), option.values());
        }
        let listed = self.models["availableModels"].as_array().into_iter().flatten();
        (
            text(&self.models["currentModelId"]),
            listed.filter_map(|one| text(&one["modelId"])).collect(),
        )
    }
}

impl Agent {
    pub async fn open(&mut self, wanted: &Wanted) -> Result<Session, Failure> {
        let abilities = self.initialize().await?;
        let mut place = json!({
            "cwd": self.launch.folder.to_string_lossy(),
            "mcpServers": wanted.servers.iter().map(describe).collect::<Vec<_>>(),
        });
        let mut earlier = None;
        if let Some(id) = &wanted.resume {
            place["sessionId"] = json!(id);
            earlier = self.resume(&abilities, place.clone()).await?;
            place.as_object_mut().map(|place| place.remove("sessionId"));
        }
        let resumed = earlier.is_some();
        let answer = match earlier {
            Some(answer) => answer,
            None => self.call("session/new", place).await?,
        };
        let mut opened: Opened = serde_json::from_value(answer).unwrap_or_default();
        let id = if resumed { wanted.resume.clone() } else { opened.session_id.take() };
        self.session =
            id.ok_or_else(|| Failure::new(Fault::Protocol, "the agent opened no conversation"))?;

        // Not every agent remembers these when it takes up a conversation.
        self.set_mode(&opened).await?;
        let (current, models) = opened.models();
        if let Some(model) = &wanted.model {
            self.set_model(&mut opened, model).await.map_err(|failure| {
                let (harness, known) = (&self.launch.harness, models.join(", "));
                let why =
                    format!("`{harness}` refused the model `{model}` ({failure}); it has: {known}");
                Failure::new(failure.fault, why)
            })?;
        }
        match (&wanted.effort, opened.option("thought_level")) {
            (Some(effort), Some(option)) => drop(self.set(option, effort).await?),
            (Some(_), None) => self.say(Item::event("This model has no effort to set.")),
            (None, _) => {}
        }
        let model = wanted.model.clone().or(current);
        let can_resume = resume_method(&abilities).is_some();
        Ok(Session { id: self.session.clone(), resumed, can_resume, model, models })
    }

    pub(crate) async fn initialize(&mut self) -> Result<Value, Failure> {
        let hello = json!({
            "protocolVersion": 1,
            "clientInfo": { "name": "orca-dag", "version": env!("CARGO_PKG_VERSION") },
            // Without these Claude drops its question tool, and Codex sends warnings as messages.
            "clientCapabilities": { "elicitation": { "form": {} }, "session": { "notices": {} } },
        });
        let answer = self.call("initialize", hello).await?;
        if answer["protocolVersion"] != 1 {
            let why = format!("the agent speaks ACP version {}, not 1", answer["protocolVersion"]);
            return Err(Failure::new(Fault::Protocol, why));
        }
        if let Some(method) = self.launch.facts().and_then(|facts| facts.authentication) {
            self.call("authenticate", json!({ "methodId": method })).await?;
        }
        let abilities = answer["agentCapabilities"].clone();
        self.takes_images = abilities["promptCapabilities"]["image"] == true;
        Ok(abilities)
    }

    async fn resume(&mut self, abilities: &Value, place: Value) -> Result<Option<Value>, Failure> {
        let Some(method) = resume_method(abilities) else { return Ok(None) };
        match self.call(method, place).await {
            Err(failure) if failure.fault == Fault::Agent => Ok(None),
            answer => answer.map(Some),
        }
    }

    async fn set_mode(&mut self, opened: &Opened) -> Result<(), Failure> {
        let mode = self.launch.facts().and_then(|facts| facts.mode(self.launch.permissions));
        let Some(mode) = mode else { return Ok(()) };
        let params = json!({ "sessionId": self.session, "modeId": mode });
        match opened.option("mode") {
            Some(option) => self.set(option, mode).await.map(drop),
            None => self.call("session/set_mode", params).await.map(drop),
        }
    }

    async fn set_model(&mut self, opened: &mut Opened, model: &str) -> Result<(), Failure> {
        let Some(option) = opened.option("model") else {
            let params = json!({ "sessionId": self.session, "modelId": model });
            return self.call("session/set_model", params).await.map(drop);
        };
        // Which efforts there are depends on the model.
        let now: Opened =
            serde_json::from_value(self.set(option, model).await?).unwrap_or_default();
        opened.config_options = now.config_options.or(opened.config_options.take());
        Ok(())
    }

    async fn set(&mut self, option: &ConfigOption, value: &str) -> Result<Value, Failure> {
        let params = json!({ "sessionId": self.session, "configId": option.id, "value": value });
        self.call("session/set_config_option", params).await
    }

    /// Drops the updates that come meanwhile: they replay what the transcript already has.
    pub(crate) async fn call(&mut self, method: &str, params: Value) -> Result<Value, Failure> {
        let request = UntypedMessage { method: method.to_owned(), params };
        let answer = self.connection.send_request(request).block_task();
        let answer = async {
            match answer.await {
                // The end of the process is reported with its cause.
                Err(error) if acp::is_incoming_transport_closed(&error) => {
                    std::future::pending().await
                }
                answer => answer,
            }
        };
        let patience = self.launch.patience;
        let deadline = tokio::time::sleep(patience);
        tokio::pin!(answer, deadline);
        loop {
            tokio::select! {
                biased;
                () = &mut deadline => {
                    let why = format!("the agent did not answer `{method}` within {patience:?}");
                    return Err(Failure::new(Fault::Protocol, why));
                }
                Some(incoming) = self.link.incoming.recv() => match incoming {
                    Incoming::Update(_) => {}
                    Incoming::Gone(failure) => return Err(failure),
                    other => self.take(other),
                },
                answer = &mut answer => return Ok(answer?),
            }
        }
    }
}

fn resume_method(abilities: &Value) -> Option<&'static str> {
    if abilities["sessionCapabilities"]["resume"].is_object() {
        Some("session/resume")
    } else {
        (abilities["loadSession"] == true).then_some("session/load")
    }
}

fn describe(server: &McpServer) -> Value {
    let variable = |(name, value)| json!({ "name": name, "value": value });
    let env: Vec<_> = server.env.iter().map(variable).collect();
    json!({ "name": server.name, "command": server.command, "args": server.args, "env": env })
}
