//! The reduced records that current releases print unless given `--full`.

use serde_json::{Value, json};

pub fn reduce(command: &str, mut result: Value) -> Value {
    match command {
        "task-list" => {
            let tasks: Vec<_> =
                result["tasks"].as_array().into_iter().flatten().map(task).collect();
            json!({ "runId": result["runId"], "tasks": tasks })
        }
        "task-create" | "task-update" => {
            json!({ "taskId": result["task"]["id"], "status": result["task"]["status"] })
        }
        "run-create" | "run-use" | "run-current" | "run-show" => {
            json!({ "runId": result["run"]["id"] })
        }
        _ => {
            remove(&mut result, &["page", "mutation"]);
            if let Some(messages) = result.get_mut("messages").and_then(Value::as_array_mut) {
                messages.iter_mut().for_each(reduce_message);
            }
            result.get_mut("message").into_iter().for_each(reduce_message);
            result
        }
    }
}

fn task(row: &Value) -> Value {
    let mut task = json!({ "id": row["id"], "status": row["status"], "title": row["task_title"] });
    let when_set = [
        ("deps", "deps"),
        ("parentId", "parent_id"),
        ("dispatchId", "dispatch_id"),
        ("assignee", "assignee_handle"),
    ];
    for (name, column) in when_set {
        if !row[column].is_null() && row[column] != "[]" {
            task[name] = row[column].clone();
        }
    }
    task
}

fn reduce_message(message: &mut Value) {
    remove(message, &["run_id", "created_at", "from_handle"]);
    if let Some(payload) = message["payload"].as_str() {
        message["payload"] = serde_json::from_str(payload).unwrap_or_default();
    }
}

fn remove(object: &mut Value, names: &[&str]) {
    if let Value::Object(fields) = object {
        fields.retain(|name, _| !names.contains(&name.as_str()));
    }
}
