//! The Web API.

use std::{collections::HashMap, time::Duration};

use axum::{
    Json,
    extract::{self, Path},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use crate::{APP_TOKEN, BOT_TOKEN, CHANNELS, Message, Mishap, Shared, State, TEAM, limits};

const TRIGGER_LIFE: Duration = Duration::from_secs(3);

fn limited(seconds: u64) -> Response {
    (StatusCode::TOO_MANY_REQUESTS, [("Retry-After", seconds.to_string())]).into_response()
}

pub async fn call(
    extract::State(state): extract::State<Shared>,
    Path(method): Path<String>,
    headers: HeaderMap,
    body: String,
) -> Response {
    let mut state = state.lock().unwrap();
    state.calls.push(method.clone());
    if state.is_down {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    let form = || serde_urlencoded::from_str::<HashMap<String, String>>(&body).unwrap_or_default();
    let arguments: Value = serde_json::from_str(&body).unwrap_or_else(|_| json!(form()));
    if !state.rates.admit(&method, &arguments["channel"]) {
        state.too_fast.push(method);
        return limited(1);
    }
    let mishap = state.mishaps.pop_front_if(|(name, _)| *name == method).map(|(_, mishap)| mishap);
    if let Some(Mishap::Limited(seconds)) = mishap {
        state.rates.bar(&method, seconds);
        return limited(seconds);
    }
    let token = if method == "apps.connections.open" { APP_TOKEN } else { BOT_TOKEN };
    let is_known = headers.get("Authorization").is_some_and(|it| *it == format!("Bearer {token}"));
    let answer = if is_known { state.answer(&method, arguments) } else { Err("invalid_auth") };
    match (answer, mishap) {
        (_, Some(Mishap::AnswerLost)) => StatusCode::BAD_GATEWAY.into_response(),
        (Ok(mut answer), _) => {
            answer["ok"] = json!(true);
            Json(answer).into_response()
        }
        (Err(code), _) => Json(json!({ "ok": false, "error": code })).into_response(),
    }
}

impl State {
    fn answer(&mut self, method: &str, arguments: Value) -> Result<Value, &'static str> {
        let channel = CHANNELS.into_iter().find(|channel| arguments["channel"] == *channel);
        let channel = channel.ok_or("channel_not_found");
        match method {
            "auth.test" => Ok(json!({ "team_id": TEAM, "team": "Stand-in" })),
            "apps.connections.open" => {
                let ticket = format!("ticket-{}", self.next_number());
                let url = format!("ws://{}/link/{ticket}", self.address);
                self.tickets.push(ticket);
                Ok(json!({ "url": url }))
            }
            "chat.postMessage" => {
                self.require(limits::message(&arguments, None))?;
                let (channel, ts) = (channel?.to_owned(), format!("1.{:06}", self.next_number()));
                let answer = json!({ "channel": channel, "ts": ts });
                self.messages.push(Message { channel, ts, body: arguments });
                Ok(answer)
            }
            "chat.update" => {
                let channel = channel?;
                let is_it = |it: &Message| it.channel == channel && arguments["ts"] == it.ts;
                let place = self.messages.iter().position(is_it).ok_or("message_not_found")?;
                self.require(limits::message(&arguments, Some(&self.messages[place].body)))?;
                self.messages[place].body = arguments;
                Ok(json!({}))
            }
            "conversations.history" => {
                let channel = channel?;
                let messages = self.messages.iter().rev().filter(|it| it.channel == channel);
                let sent = |it: &Message| json!({ "ts": it.ts, "blocks": it.body["blocks"] });
                Ok(json!({ "messages": messages.map(sent).collect::<Vec<_>>() }))
            }
            "views.open" => {
                let trigger =
                    arguments["trigger_id"].as_str().and_then(|id| self.triggers.remove(id));
                trigger.filter(|at| at.elapsed() < TRIGGER_LIFE).ok_or("expired_trigger_id")?;
                self.require(limits::view(&arguments["view"]))?;
                self.views.push(arguments["view"].clone());
                Ok(json!({}))
            }
            _ => Err("unknown_method"),
        }
    }

    fn require(&mut self, checked: Result<(), String>) -> Result<(), &'static str> {
        checked.map_err(|why| self.invalid.push(why)).or(Err("invalid_blocks"))
    }
}
