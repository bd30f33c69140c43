//! The four model APIs that the agents speak, each as a stream of server-sent events.

use axum::{
    Json,
    body::Bytes,
    http::{StatusCode, Uri},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use crate::script::{self, Reply, Tool, Turn};

#[derive(Clone, Copy)]
enum Dialect {
    Anthropic,
    Responses,
    Chat,
    Gemini,
}

pub async fn answer(uri: Uri, body: Bytes) -> Response {
    let dialect = match uri.path() {
        path if path.ends_with("/messages") => Dialect::Anthropic,
        path if path.ends_with("/responses") => Dialect::Responses,
        path if path.ends_with("/chat/completions") => Dialect::Chat,
        path if path.ends_with(":streamGenerateContent") => Dialect::Gemini,
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let wants_title = body["text"]["format"].get("schema").is_some();
    let tools = if wants_title { Vec::new() } else { dialect.tools(&body) };
    let reply = script::next(&dialect.turns(&body), &tools);
    if let Reply::Status(status) = reply {
        let kind = if status == 429 { "rate_limit_error" } else { "api_error" };
        let error =
            json!({ "type": kind, "code": status, "message": format!("scripted {status}") });
        let status = StatusCode::from_u16(status).unwrap();
        return (status, Json(json!({ "type": "error", "error": error }))).into_response();
    }
    let id = format!("id_{}", std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos());
    let event = |data: &Value| match data["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    };
    let mut stream: String =
        dialect.events(&reply, &id, &body["model"]).iter().map(event).collect();
    stream.extend(matches!(dialect, Dialect::Chat).then_some("data: [DONE]\n\n"));
    ([("content-type", "text/event-stream")], stream).into_response()
}

/// A list's items, or anything else as the only one.
fn each(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn turn(part: &Value) -> Turn {
    if part["type"] == "tool_result" || part.get("functionResponse").is_some() {
        return Turn::ToolResult;
    }
    Turn::User(part.as_str().or(part["text"].as_str()).unwrap_or_default().to_owned())
}

impl Dialect {
    fn tools(self, body: &Value) -> Vec<Tool> {
        let tool = |tool: &Value, namespace: &Value| {
            let keys = ["input_schema", "parametersJsonSchema", "parameters"];
            let schema =
                keys.into_iter().find_map(|key| tool.get(key)).cloned().unwrap_or_default();
            Some(Tool {
                name: tool["name"].as_str()?.to_owned(),
                namespace: namespace.clone(),
                schema,
            })
        };
        let in_input = each(&body["input"]).iter().flat_map(|item| each(&item["tools"]));
        let groups = each(&body["tools"]).iter().chain(in_input).map(|one| match self {
            Self::Responses if one["type"] == "namespace" => (&one["tools"], &one["name"]),
            Self::Anthropic | Self::Responses => (one, &Value::Null),
            Self::Chat => (&one["function"], &Value::Null),
            Self::Gemini => (&one["functionDeclarations"], &Value::Null),
        });
        groups
            .flat_map(|(tools, space)| each(tools).iter().filter_map(|one| tool(one, space)))
            .collect()
    }

    fn turns(self, body: &Value) -> Vec<Turn> {
        let (messages, parts) = match self {
            Self::Anthropic | Self::Chat => ("messages", "content"),
            Self::Responses => ("input", "content"),
            Self::Gemini => ("contents", "parts"),
        };
        let turns = |message: &Value| match (message["role"].as_str(), message["type"].as_str()) {
            (Some("user"), _) => each(&message[parts]).iter().map(turn).collect(),
            (Some("tool"), _) | (_, Some("function_call_output")) => vec![Turn::ToolResult],
            _ => Vec::new(),
        };
        each(&body[messages]).iter().flat_map(turns).collect()
    }

    fn events(self, reply: &Reply, id: &str, model: &Value) -> Vec<Value> {
        let (text, call) = match reply {
            Reply::Text(text) => (text.as_str(), None),
            Reply::Call(tool, arguments) => ("", Some((tool, arguments))),
            Reply::Status(_) => return Vec::new(),
        };
        let usage = json!({ "input_tokens": 1000, "output_tokens": 20, "total_tokens": 1020 });
        match self {
            Self::Anthropic => {
                let (block, delta, stop) = match call {
                    Some((tool, arguments)) => (
                        json!({ "type": "tool_use", "id": id, "name": tool.name, "input": {} }),
                        json!({ "type": "input_json_delta", "partial_json": arguments.to_string() }),
                        "tool_use",
                    ),
                    None => (
                        json!({ "type": "text", "text": "" }),
                        json!({ "type": "text_delta", "text": text }),
                        "end_turn",
                    ),
                };
                let message = json!({ "id": id, "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage });
                vec![
                    json!({ "type": "message_start", "message": message }),
                    json!({ "type": "content_block_start", "index": 0, "content_block": block }),
                    json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
                    json!({ "type": "content_block_stop", "index": 0 }),
                    json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
                    json!({ "type": "message_stop" }),
                ]
            }
            Self::Responses => {
                let mut events =
                    vec![json!({ "type": "response.created", "response": { "id": id } })];
                let item = if let Some((tool, arguments)) = call {
                    json!({ "type": "function_call", "id": id, "call_id": id, "name": tool.name, "namespace": tool.namespace, "arguments": arguments.to_string() })
                } else {
                    let message = |content| json!({ "type": "message", "id": id, "role": "assistant", "content": content });
                    events.push(
                        json!({ "type": "response.output_item.added", "item": message(json!([])) }),
                    );
                    events.push(json!({ "type": "response.output_text.delta", "item_id": id, "delta": text }));
                    message(json!([{ "type": "output_text", "text": text }]))
                };
                events.push(json!({ "type": "response.output_item.done", "item": item }));
                events.push(json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }));
                events
            }
            Self::Chat => {
                let (delta, finish) = match call {
                    Some((tool, arguments)) => {
                        let function =
                            json!({ "name": tool.name, "arguments": arguments.to_string() });
                        let call = json!({ "index": 0, "id": id, "type": "function", "function": function });
                        (json!({ "role": "assistant", "tool_calls": [call] }), "tool_calls")
                    }
                    None => (json!({ "role": "assistant", "content": text }), "stop"),
                };
                let usage =
                    json!({ "prompt_tokens": 1000, "completion_tokens": 20, "total_tokens": 1020 });
                let choices = [
                    json!({ "index": 0, "delta": delta }),
                    json!({ "index": 0, "delta": {}, "finish_reason": finish }),
                ];
                choices.map(|choice| json!({ "id": id, "created": 1, "model": model, "choices": [choice], "usage": usage })).into()
            }
            Self::Gemini => {
                let part = call.map_or(json!({ "text": text }), |(tool, arguments)| {
                    json!({ "functionCall": { "name": tool.name, "args": arguments } })
                });
                let candidate = json!({ "index": 0, "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" });
                let usage = json!({ "promptTokenCount": 1000, "candidatesTokenCount": 20, "totalTokenCount": 1020 });
                vec![json!({ "candidates": [candidate], "usageMetadata": usage })]
            }
        }
    }
}
