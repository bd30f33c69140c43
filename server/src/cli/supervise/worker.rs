//! What `watch` and `attach` both do with one task's worker.

use anyhow::Result;
use model::{InboxItem, LogPage, RunId, Steer, TaskId};
use serde_json::json;

use crate::{
    cli::prompt,
    client::{Client, encode, run_path},
    http::wire::{Done, Reply},
};

pub const TAKES_OVER: &str = "An answer takes this Run from the Orca terminal that has it.";

/// One attempt's output.
#[derive(Clone, PartialEq)]
pub struct Output {
    pub run: RunId,
    pub task: TaskId,
    pub attempt: u32,
}

impl Output {
    pub fn read(&self, client: &Client, from: Option<u64>) -> Result<LogPage> {
        let (attempt, from) = (self.attempt.to_string(), from.map(|from| from.to_string()));
        let mut query = vec![("task", self.task.as_str()), ("attempt", &attempt)];
        query.extend(from.as_deref().map(|from| ("from", from)));
        client.get(&run_path(&self.run, "/log"), &query)
    }
}

/// `line` is an option's number or label, with a note if it takes one, or free text.
pub fn answer(client: &Client, item: &InboxItem, line: &str) -> Result<()> {
    let (text, note) = prompt::read(item, line);
    let reply = Reply { text, note, caller: client.caller() };
    client.post::<Done>(&format!("/api/inbox/{}", encode(item.id.as_str())), &reply).map(drop)
}

pub fn steer(client: &Client, run: &RunId, task: &TaskId, steer: Steer) -> Result<()> {
    let order = json!({ "task": task, "steer": steer, "caller": client.caller() });
    client.post::<Done>(&run_path(run, "/steer"), &order).map(drop)
}

pub fn follow_up(text: &str) -> Steer {
    Steer::FollowUp { text: text.to_owned(), images: Vec::new() }
}

pub fn show_terminal(client: &Client, run: &RunId, task: &TaskId) -> Result<()> {
    client.post::<Done>(&run_path(run, "/terminal"), &json!({ "task": task })).map(drop)
}

/// Refused where it would take the Run from a terminal in Orca, as there is no way to ask here.
pub fn retry(client: &Client, run: &RunId, task: TaskId) -> Result<()> {
    anyhow::ensure!(
        !client.run(run)?.would_take_seat(),
        "this would take the Run in Orca; use `orca-dag retry {run} {task}`"
    );
    client.execute(run, model::Command::Retry(task), client.caller())
}
