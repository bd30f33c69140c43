//! A patch in words.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use model::{Change, ChangeKind, Patch, Settings, TaskDef, TaskId, Terms};
use serde_json::Value;

/// `undo` holds what `patch` replaces.
pub(super) fn describe(patch: &Patch, undo: &Patch) -> Vec<Change> {
    let before: HashMap<_, _> = undo.put.iter().map(|def| (&def.id, def)).collect();
    let change = |kind, task: &TaskId, detail| Change { kind, task: Some(task.clone()), detail };
    let put = |def: &Arc<TaskDef>| match before.get(&def.id) {
        Some(old) => change(ChangeKind::Changed, &def.id, differences(old, def)),
        None => change(ChangeKind::Added, &def.id, introduction(def)),
    };
    let removed = |name| change(ChangeKind::Removed, name, String::new());
    let settings = patch.settings.as_deref().zip(undo.settings.as_deref()).map(|(new, old)| {
        let with_command = |key: String| {
            let command = match key.as_str() {
                "setup" => new.code.setup.as_deref(),
                "verify" => new.code.verify.as_deref(),
                "defaults" => new.info.defaults.command(),
                _ => None,
            };
            command.map_or(key.clone(), |command| format!("{key} `{}`", command.trim()))
        };
        let parts = |settings: &Settings| {
            let mut info = serde_json::json!(settings.info);
            // In a file, both are `defaults`.
            info["defaults"]["terms"] = info["terms"].take();
            [info, serde_json::json!(settings.code)]
        };
        let keys = parts(old)
            .into_iter()
            .zip(parts(new))
            .flat_map(|(old, new)| differing_keys(&old, &new));
        Change {
            kind: ChangeKind::Changed,
            task: None,
            detail: keys.map(with_command).collect::<Vec<_>>().join(", "),
        }
    });
    settings
        .into_iter()
        .chain(patch.put.iter().map(put))
        .chain(patch.remove.iter().map(removed))
        .collect()
}

/// Commands are shown in full, as the Run may go on without another confirmation.
fn commands(def: &TaskDef, old: Option<&TaskDef>) -> Vec<String> {
    let is_new = |command: &(&str, &str)| {
        old.is_none_or(|old| old.commands().all(|known| known != *command))
    };
    def.commands()
        .filter(is_new)
        .map(|(words, command)| format!("{words} `{}`", command.trim()))
        .collect()
}

fn introduction(def: &TaskDef) -> String {
    let needs = (!def.needs.is_empty()).then(|| format!("needs {}", names(def.needs.iter())));
    let gate = def.gate.as_ref().map(|_| "has a gate".to_owned());
    let parts = def
        .title
        .clone()
        .into_iter()
        .chain(needs)
        .chain(gate)
        .chain(def.done.then(|| "finished".to_owned()))
        .chain(commands(def, None));
    parts.collect::<Vec<_>>().join("; ")
}

fn differences(old: &TaskDef, new: &TaskDef) -> String {
    let keys_of = |def| super::form::keys(def, Terms::default()).into();
    let keys = differing_keys(&keys_of(old), &keys_of(new));
    let keys: Vec<_> = keys.into_iter().filter(|key| key != "needs").collect();
    let needs = |words: &str, with: &TaskDef, without: &TaskDef| {
        let only = names(with.needs.iter().filter(|need| !without.needs.contains(need)));
        (!only.is_empty()).then(|| format!("{words} {only}"))
    };
    let parts = [
        (!keys.is_empty()).then(|| keys.join(", ")),
        needs("now needs", new, old),
        needs("no longer needs", old, new),
    ];
    parts.into_iter().flatten().chain(commands(new, Some(old))).collect::<Vec<_>>().join("; ")
}

fn names<'a>(ids: impl Iterator<Item = &'a TaskId>) -> String {
    ids.map(TaskId::as_str).collect::<Vec<_>>().join(", ")
}

/// As a plan file spells them.
fn differing_keys(old: &Value, new: &Value) -> Vec<String> {
    let keys: BTreeSet<_> =
        [old, new].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys()).collect();
    let snake = |letter: char| {
        letter.is_uppercase().then_some('_').into_iter().chain(letter.to_lowercase())
    };
    keys.into_iter()
        .filter(|&key| old[key] != new[key])
        .map(|key| key.chars().flat_map(snake).collect())
        .collect()
}
