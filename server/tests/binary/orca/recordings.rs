//! Holds our parsers against calls recorded from a real Orca, in the folder that `ORCA_RECORDINGS` names.

use std::{collections::BTreeSet, fs};

use runtime::orca::wire::*;
use serde_json::{Value, from_value};

use crate::space::{list, text};

/// Reads `result` as the engine would. `None` for a command whose result it does not read.
fn parse(command: &str, result: Value) -> Option<serde_json::Result<()>> {
    Some(match command {
        "status --json" => from_value::<StatusReply>(result).map(drop),
        "orchestration run-list" => from_value::<RunPage>(result).map(drop),
        "orchestration run-show" | "orchestration run-create" => {
            from_value::<RunReply>(result).map(drop)
        }
        "orchestration task-list" => from_value::<TaskPage>(result).map(drop),
        "orchestration task-create" => from_value::<TaskReply>(result).map(drop),
        "orchestration gate-list" => from_value::<GatePage>(result).map(drop),
        "orchestration worker-start" => from_value::<StartReceipt>(result).map(drop),
        "orchestration worker-show" => from_value::<WorkerReply>(result).map(drop),
        "orchestration worker-stop"
        | "orchestration worker-abandon"
        | "orchestration worker-release" => from_value::<WorkerChange>(result).map(drop),
        "orchestration worker-read" | "terminal read" => {
            from_value::<ScreenReply>(result).map(drop)
        }
        "orchestration dispatch" | "orchestration dispatch-show" => {
            from_value::<DispatchReply>(result).map(drop)
        }
        "orchestration check" => from_value::<Mail>(result).map(drop),
        "terminal create" | "terminal show" => from_value::<TerminalReply>(result).map(drop),
        "terminal list" => from_value::<TerminalList>(result).map(drop),
        "environment list" => from_value::<EnvironmentList>(result).map(drop),
        "worktree list" => from_value::<WorktreeList>(result).map(drop),
        _ => return None,
    })
}

#[test]
fn every_recorded_reply_that_we_read_parses() {
    let Some(folder) = std::env::var_os("ORCA_RECORDINGS") else {
        return eprintln!("skipped: ORCA_RECORDINGS is not set");
    };
    let (mut commands, mut samples) = (BTreeSet::new(), BTreeSet::new());
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        // Those are releases that we refuse as too old.
        for line in
            fs::read_to_string(&path).unwrap().lines().filter(|_| !name.starts_with("version-"))
        {
            let call: Value = serde_json::from_str(line).unwrap();
            let command =
                list(&call["argv"]).iter().take(2).map(text).collect::<Vec<_>>().join(" ");
            let result = &call["stdout"]["result"];
            if let Some(parsed) =
                result.is_object().then(|| parse(&command, result.clone())).flatten()
            {
                parsed.unwrap_or_else(|error| panic!("{name}: {}: {error}", call["argv"]));
                commands.insert(command);
            }
            let rows = from_value::<TaskPage>(result.clone()).map_or_default(|page| page.tasks);
            samples.extend(rows.iter().any(|row| row.report().is_sample()).then(|| name.clone()));
        }
    }
    assert!(commands.len() >= 20, "{commands:?}");
    assert_eq!(samples, BTreeSet::from(["worker-agent-missing".to_owned()]));
}
