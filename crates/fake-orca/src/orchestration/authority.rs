//! Who is calling, and whether they coordinate the Run.

use super::rows::Run;
use crate::{
    call::Call,
    error::{Error, Result},
    state::State,
    terminal::Terminal,
};

fn inherited(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn fenced(message: impl Into<String>) -> Error {
    Error::new("consumer_fenced", message)
}

/// The handle that the caller names in `flag`, or else inherited.
pub fn named_sender(call: &Call, flag: &str) -> Result<String> {
    call.args.owned(flag).or_else(|| inherited("ORCA_TERMINAL_HANDLE")).ok_or_else(|| {
        Error::new("no_active_sender_terminal", format!("Say who is calling with --{flag}."))
            .local()
    })
}

/// What descends from an agent that Orca launched can act only as that agent's terminal.
pub fn attest(state: &State, handle: &str) -> Result<()> {
    let own =
        inherited("ORCA_TERMINAL_HANDLE").and_then(|own| state.terminal(&own)).filter(|own| {
            own.launch_token.is_some()
                && own.launch_token == inherited("ORCA_AGENT_LAUNCH_TOKEN")
                && Some(own.pane_key()) == inherited("ORCA_PANE_KEY")
        });
    match own {
        Some(own) if own.handle != handle => Err(fenced(format!(
            "The caller is attested as {}, so --from may not be {handle}.",
            own.handle
        ))),
        _ => Ok(()),
    }
}

pub fn pane<'a>(state: &'a State, handle: &str) -> Result<&'a Terminal> {
    attest(state, handle)?;
    let unknown = || Error::new("stable_pane_required", format!("Orca does not know {handle}."));
    state.terminal(handle).ok_or_else(unknown)
}

pub fn run_bound_to<'a>(state: &'a State, handle: &str) -> Option<&'a Run> {
    state.runs.iter().find(|run| run.coordinator_handle.as_deref() == Some(handle))
}

/// The Run that `handle` coordinates, which must be `wanted` if one is named.
pub fn coordinated(state: &State, handle: &str, wanted: Option<&str>) -> Result<Run> {
    wanted.map(|id| state.run(id)).transpose()?;
    pane(state, handle)?;
    match (run_bound_to(state, handle), wanted) {
        (Some(run), _) if wanted.is_none_or(|id| id == run.id) => Ok(run.clone()),
        (_, Some(id)) => Err(fenced(format!("{handle} does not coordinate {id}."))),
        (_, None) => Err(Error::new("run_required", format!("{handle} coordinates no Run."))),
    }
}

pub fn writable_run(call: &Call, state: &State) -> Result<Run> {
    coordinated(state, &named_sender(call, "from")?, call.args.get("run"))
}

/// Naming the Run is enough to read it.
pub fn readable_run(call: &Call, state: &State) -> Result<Run> {
    match call.args.get("run") {
        Some(super::runs::LEGACY) => Ok(super::runs::legacy()),
        Some(id) => state.run(id).cloned(),
        None => writable_run(call, state),
    }
}
