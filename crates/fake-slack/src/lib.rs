//! A stand-in for Slack's Web API and Socket Mode on loopback, written from Slack's documentation.
//! It refuses what Slack would ([`limits`]), and plays the people who read and click.

mod limits;
mod socket;
mod web;

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
    time::Instant,
};

use axum::{Router, routing, serve::ListenerExt};
use serde_json::{Value, json};
use tokio::{net::TcpListener, runtime::Runtime};

pub const BOT_TOKEN: &str = "xoxb-stand-in";
pub const APP_TOKEN: &str = "xapp-stand-in";
pub const TEAM: &str = "T1";
/// Those that the app is in.
pub const CHANNELS: [&str; 3] = ["C1", "C2", "C3"];

#[derive(Clone, Debug)]
pub struct Message {
    pub channel: String,
    pub ts: String,
    /// As last sent.
    pub body: Value,
}

/// What the next call of a method meets.
#[derive(Clone, Copy, Debug)]
pub enum Mishap {
    /// Status 429, and so for any call of the method within these seconds.
    Limited(u64),
    /// It is carried out, and its answer is lost.
    AnswerLost,
}

#[derive(Default)]
pub struct State {
    pub messages: Vec<Message>,
    /// The dialogs that were opened.
    pub views: Vec<Value>,
    /// Every method that was called.
    pub calls: Vec<String>,
    /// The calls that broke a rule of form or size.
    pub invalid: Vec<String>,
    /// The calls that came faster than Slack allows, or before a `Retry-After` was over.
    pub too_fast: Vec<String>,
    /// By the envelope's id.
    pub acknowledgements: HashMap<String, Value>,
    /// Every call is answered with status 503.
    pub is_down: bool,
    pub mishaps: VecDeque<(&'static str, Mishap)>,
    /// Newest last.
    sockets: Vec<socket::Outlet>,
    tickets: Vec<String>,
    triggers: HashMap<String, Instant>,
    rates: limits::Rates,
    count: u64,
    address: String,
}

type Shared = Arc<Mutex<State>>;

pub struct FakeSlack {
    state: Shared,
    _serving: Runtime,
}

impl State {
    fn next_number(&mut self) -> u64 {
        self.count += 1;
        self.count
    }

    /// How many sockets are open.
    pub fn sockets(&self) -> usize {
        self.sockets.iter().filter(|outlet| !outlet.is_closed()).count()
    }
}

fn texts(value: &Value, found: &mut Vec<String>) {
    match value {
        Value::Object(_) if value["text"].is_string() => {
            found.extend(value["text"].as_str().map(str::to_owned));
        }
        Value::Object(object) => object.values().for_each(|inner| texts(inner, found)),
        Value::Array(list) => list.iter().for_each(|inner| texts(inner, found)),
        _ => {}
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl Message {
    /// All that its blocks say, a text to a line.
    pub fn text(&self) -> String {
        let mut found = Vec::new();
        texts(&self.body["blocks"], &mut found);
        found.join("\n")
    }

    pub fn buttons(&self) -> Vec<Value> {
        let rows = list(&self.body["blocks"]).iter().filter(|block| block["type"] == "actions");
        rows.flat_map(|row| list(&row["elements"])).cloned().collect()
    }

    /// What Slack sends when `user` presses the button with `label`.
    pub fn press(&self, label: &str, user: &str) -> Option<Value> {
        let button = self.buttons().into_iter().find(|button| button["text"]["text"] == label)?;
        Some(json!({
            "type": "block_actions", "team": { "id": TEAM }, "user": { "id": user },
            "container": { "channel_id": self.channel, "message_ts": self.ts }, "actions": [button],
        }))
    }
}

/// What Slack sends when `user` submits `view` with its inputs filled in order.
pub fn submission(view: &Value, typed: &[&str], user: &str) -> Value {
    let (mut view, inputs) = (view.clone(), list(&view["blocks"]));
    for (input, text) in inputs.iter().filter(|block| block["type"] == "input").zip(typed) {
        let [block, action] = [&input["block_id"], &input["element"]["action_id"]]
            .map(|id| id.as_str().unwrap_or_default());
        view["state"]["values"][block][action] =
            json!({ "type": "plain_text_input", "value": text });
    }
    json!({ "type": "view_submission", "team": { "id": TEAM }, "user": { "id": user }, "view": view })
}

impl FakeSlack {
    pub fn start() -> Self {
        let mut serving = tokio::runtime::Builder::new_multi_thread();
        let serving = serving.worker_threads(1).enable_all().build().unwrap();
        let listener = serving.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let state = Arc::new(Mutex::new(State { address, ..State::default() }));
        let router = Router::new()
            .route("/api/{method}", routing::post(web::call))
            .route("/link/{ticket}", routing::get(socket::connect))
            .with_state(state.clone());
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        serving.spawn(axum::serve(listener, router).into_future());
        Self { state, _serving: serving }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// For `ORCA_DAG_SLACK_API_URL`.
    pub fn url(&self) -> String {
        format!("http://{}/api", self.state().address)
    }

    /// Sends `payload` on the oldest open socket, and returns its envelope's id.
    pub fn deliver(&self, mut payload: Value) -> Option<String> {
        let mut state = self.state();
        let id = format!("envelope-{}", state.next_number());
        state.triggers.insert(id.clone(), Instant::now());
        payload["trigger_id"] = json!(id);
        let kind = if payload.get("event").is_none() { "interactive" } else { "events_api" };
        let envelope = json!({ "envelope_id": id, "type": kind, "payload": payload });
        state.sockets.iter().find_map(|outlet| outlet.send(envelope.clone()).ok())?;
        Some(id)
    }

    /// Warns every socket of its end, and leaves closing it to the app.
    pub fn disconnect(&self, reason: &str) {
        for outlet in &self.state().sockets {
            outlet.send(json!({ "type": "disconnect", "reason": reason })).ok();
        }
    }

    /// Ends every socket without a word.
    pub fn cut(&self) {
        self.state().sockets.clear();
    }

    /// Returns the event that tells of it, which an app that is offline would miss.
    pub fn delete(&self, message: &Message) -> Value {
        self.state().messages.retain(|other| other.ts != message.ts);
        let (channel, ts) = (&message.channel, &message.ts);
        let event = json!({ "type": "message", "subtype": "message_deleted", "channel": channel, "deleted_ts": ts });
        json!({ "type": "event_callback", "team_id": TEAM, "event": event })
    }
}
