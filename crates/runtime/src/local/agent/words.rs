//! What we say to an agent.

use model::Answer;

use super::Opening;

const HOW_TO_END: &str = "## When you are done\n\nCall the `report` tool of the `orca_dag` MCP \
    server, with `outcome` (`succeeded` or `failed`) and a `summary` for the tasks after yours. \
    Without it the task counts as failed. To ask the person in charge something, call its `ask` \
    tool and end your turn.";
const WORK_IS_KEPT: &str = "## This task was begun before\n\nThat conversation is gone, but its \
    work is still in this folder. Look at what is there before you change anything.";
const INTERRUPTED: &str = "You were interrupted, and the commands that you had running were \
    ended. Go on with your task. If you were waiting for an answer, ask again.";

pub const GO_ON: &str = "Go on with your task.";
pub const DENIED: &str = "The person in charge denied that request. Go on without it if you can.";
pub const REMINDER: &str = "Your turn ended without a report. If the task is done or cannot be \
    done, call the `report` tool of the `orca_dag` MCP server now. Otherwise finish it first.";
pub const ASK_FOR_NOTE: &str = "Your context is nearly full, so a fresh conversation will finish \
    this task in the same folder. Use no tools. Reply with a hand-over note for it: what is done, \
    what is left, what you decided and why, and what to watch out for.";
pub const FORGOTTEN: &str = "The agent could not take up its earlier conversation, so it starts \
    again with its work kept.";

/// The first prompt to a process, if it needs one. `resumed` says that it remembers the task.
pub fn opening(opening: &Opening, resumed: bool, task: &str, is_lane: bool) -> Option<String> {
    let before = match opening {
        Opening::Resumed if is_lane => return Some(task.trim_end().to_owned()),
        Opening::Woken if resumed => return None,
        _ if resumed => return Some(INTERRUPTED.to_owned()),
        Opening::First => None,
        Opening::HandedOver { note } => {
            Some(format!("{WORK_IS_KEPT} It left you this note:\n\n{note}"))
        }
        Opening::Resumed | Opening::Reconfigured | Opening::Afresh | Opening::Woken => {
            Some(WORK_IS_KEPT.to_owned())
        }
    };
    let parts = [Some(task.trim_end()), before.as_deref(), (!is_lane).then_some(HOW_TO_END)];
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n"))
}

pub fn answer(question: &str, answer: &Answer) -> String {
    format!("You asked: {question}\n\nThe answer: {answer}")
}
