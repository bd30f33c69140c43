//! Gives the answer to a gate to the agent that coordinates the Run.
//!
//! Only the Run's terminal may resolve a gate, and taking the Run would fence the agent and cut off
//! its wait for mail. So the answer is written in that terminal's name, and the Run never leaves it.

use model::{ItemId, OrcaWorker, Problem, RunId, TaskId, TerminalId};

use super::{
    Orca,
    calls::{Authority, typing},
    mirror::mirror,
    screen::{self, Sight},
    session::read,
};
use crate::{Error, Result, coordinator::Handle};

const SCREEN_LINES: usize = 60;

pub(crate) async fn hand_back(
    orca: &Orca,
    coordinator: &Handle,
    (run, task, gate): (&RunId, &TaskId, &ItemId),
    terminal: TerminalId,
) -> Result<()> {
    let snapshot = read(orca, coordinator, run, None).await?;
    let mirrored = coordinator.change(run, move |draft| mirror(draft, &snapshot)).await?;
    let authority = Authority { run: run.clone(), terminal: terminal.clone() };
    for correction in mirrored.corrections.iter().filter(|correction| correction.task == *task) {
        correction.make(orca, &authority).await?;
    }
    let wait = |why: &str| Err(Error::from(Problem::new(Error::NOT_YET, why)));
    if orca.gates(run).await?.iter().any(|row| row.id == *gate && row.is_pending()) {
        return wait("Orca does not have the answer yet");
    }
    // The Enter that sends our line would answer it.
    let agent = OrcaWorker { terminal: Some(terminal.clone()), ..OrcaWorker::default() };
    if let Sight::Prompt { .. } = screen::look(&orca.screen(&agent, SCREEN_LINES).await?.tail) {
        return wait("the coordinating agent's terminal shows a prompt");
    }
    // Nothing that a person or an agent wrote is typed, and a shell would make nothing of it.
    let gate = gate.as_str().replace(|it: char| !it.is_ascii_alphanumeric() && it != '_', "");
    let line = format!("Gate {gate} has been resolved. Read the decision from Orca, and go on.");
    Ok(orca.order(typing(&terminal).with("text", line)).await?)
}
