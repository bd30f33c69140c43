//! Turns what Orca says of a Run into events. Orca owns the list of tasks and gates; readiness and
//! verdicts are ours, so its `ready` starts nothing and its `completed` is only a report.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use model::{
    Answer, Assembly, Attempt, Channel, Event, GateDef, GateOption, Next, OrcaWorker, Outcome,
    Seat, Status, TaskDef, TaskEvent, TaskIndex, Verdict, Work, Worker,
};

use super::{
    wire::{GateRow, TaskRow},
    write_back::{self, Correction},
};
use crate::coordinator::Draft;

const NOT_AN_AGENT: &str =
    "its harness did not start, and the shell ran the sample report in Orca's prompt instead";
const TITLE_CHARS: usize = 160;

/// A Run as read from Orca.
#[derive(Clone, Debug)]
pub(super) struct Snapshot {
    /// The number of our last event when the read began. It says nothing of what changed since.
    pub as_of: u64,
    pub tasks: Vec<TaskRow>,
    pub gates: Vec<GateRow>,
}

#[derive(Debug, Default)]
pub(super) struct Mirrored {
    /// What Orca must be told.
    pub corrections: Vec<Correction>,
    /// Some task changed during the read, so another is needed.
    pub outdated: bool,
}

pub(super) fn mirror(draft: &mut Draft<'_>, snapshot: &Snapshot) -> Mirrored {
    let mut mirrored = Mirrored::default();
    if draft.assembly == Assembly::Underway || draft.editing.successor.is_some() {
        return mirrored;
    }
    super::additions::adopt(draft, snapshot);
    let is_outdated = |task: &&model::Task| task.changed_at > snapshot.as_of;
    let outdated: HashSet<_> =
        draft.tasks.iter().filter(is_outdated).map(|task| task.def.id.clone()).collect();
    remove_missing(draft, snapshot, &outdated);
    add_new(draft, snapshot);

    let mut gates = HashMap::<_, Vec<_>>::new();
    snapshot.gates.iter().for_each(|gate| gates.entry(&gate.task_id).or_default().push(gate));
    let current = snapshot.tasks.iter().filter(|row| !outdated.contains(&row.id));
    let rows: Vec<_> = current
        .filter_map(|row| {
            Some((draft.find(row.id.as_str())?, row, gates.remove(&row.id).unwrap_or_default()))
        })
        .collect();
    rows.iter().for_each(|(task, row, gates)| mirror_task(draft, *task, row, gates));

    // Only now, as what a task should be depends on the news of its needs.
    let completed = snapshot.tasks.iter().filter(|row| row.status == Status::Completed);
    let unheard: HashSet<_> = completed
        .filter_map(|row| draft.find(row.id.as_str()))
        .filter(|&task| draft.task(task).live_attempt().is_some())
        .collect();
    for (task, row, gates) in rows {
        // A quick worker reports before its start returns, and Orca is then rightly ahead of us.
        if draft.needs(task).iter().any(|need| unheard.contains(need)) {
            continue;
        }
        // Until its worker is gone, a task's status in Orca may still change by itself.
        let ours = draft.task(task);
        let accepted = matches!(ours.verdict, Some(Verdict::Accepted { .. }));
        if ours.live_attempt().is_some()
            || !accepted && ours.attempts.iter().any(Attempt::awaits_release)
        {
            continue;
        }
        let correction = write_back::correction(draft, task, row, &gates);
        match (correction.is_some(), ours.unsynced) {
            (true, false) => draft.emit_for(task, TaskEvent::Diverged),
            (false, true) => draft.emit_for(task, TaskEvent::Synced),
            _ => {}
        }
        mirrored.corrections.extend(correction);
    }
    mirrored.outdated = outdated
        .iter()
        .filter_map(|id| draft.find(id.as_str()))
        .any(|task| !is_starting(draft.task(task)));
    mirrored
}

/// Its attempt has no dispatch yet, runs here or is being checked: Orca has nothing to say of it.
pub(super) fn is_starting(task: &model::Task) -> bool {
    task.live_attempt()
        .is_some_and(|attempt| attempt.dispatch().is_none() || attempt.worked.is_some())
}

/// After a reset. A worker that was left running is ended first.
fn remove_missing(draft: &mut Draft<'_>, snapshot: &Snapshot, outdated: &HashSet<model::TaskId>) {
    let listed: HashSet<_> = snapshot.tasks.iter().map(|row| &row.id).collect();
    let mut removed = Vec::new();
    for index in 0..draft.tasks.len() {
        let task = draft.task(index);
        if listed.contains(&task.def.id)
            || task.def.joins && !listed.is_empty()
            || outdated.contains(&task.def.id)
            || is_starting(task)
        {
            continue;
        }
        draft.conclude(index, Outcome::stopped());
        let task = draft.task(index);
        removed.extend(
            (!task.attempts.iter().any(Attempt::awaits_release)).then(|| task.def.id.clone()),
        );
    }
    if !removed.is_empty() {
        draft.emit(Event::TasksRemoved(removed));
    }
}

fn add_new(draft: &mut Draft<'_>, snapshot: &Snapshot) {
    let mut new: Vec<_> =
        snapshot.tasks.iter().filter(|row| draft.find(row.id.as_str()).is_none()).collect();
    // Orca's own order is unstable among tasks made in the same second.
    new.sort_by_key(|row| (row.created_at, &row.id));
    if !new.is_empty() {
        draft.emit(Event::TasksAdded(new.into_iter().map(definition).map(Arc::new).collect()));
    }
}

fn definition(row: &TaskRow) -> TaskDef {
    let names =
        [row.display_name.as_deref(), row.task_title.as_deref(), row.spec.trim().lines().next()];
    let title = names.into_iter().flatten().map(str::trim).find(|name| !name.is_empty());
    let mut seen = HashSet::new();
    TaskDef {
        title: title.map(|title| title.chars().take(TITLE_CHARS).collect()),
        needs: row.deps.iter().filter(|need| seen.insert(*need)).cloned().collect(),
        ..TaskDef::new(row.id.clone(), Work::Spec(row.spec.clone()))
    }
}

fn mirror_task(draft: &mut Draft<'_>, task: TaskIndex, row: &TaskRow, gates: &[&GateRow]) {
    let agreed_before = !draft.task(task).unsynced;
    if draft.task(task).gates.is_empty()
        && draft.task(task).verdict.is_none()
        && !draft.task(task).report_heard
        && gate_came_after_success(row, gates)
    {
        draft.conclude(task, Outcome::Succeeded { result: row.report().text() });
        if !draft.has_checks(task) {
            draft.emit_for(
                task,
                TaskEvent::Settled(Verdict::Accepted { result: Some(row.report().text()) }),
            );
        }
    }
    gates.iter().for_each(|gate| mirror_gate(draft, task, gate));

    match draft.task(task).live_attempt() {
        Some(attempt) => end_of(attempt, row, gates)
            .into_iter()
            .for_each(|outcome| draft.conclude(task, outcome)),
        None => verdict_given_in_orca(draft.task(task), row, agreed_before)
            .into_iter()
            .for_each(|event| take_verdict(draft, task, event)),
    }
    let ours = draft.task(task);
    let is_news = |dispatch: &&model::DispatchId| {
        ours.attempts.iter().all(|attempt| attempt.dispatch() != Some(dispatch))
    };
    if row.status == Status::Dispatched
        && ours.live_attempt().is_none()
        && let Some(dispatch) = row.dispatch_id.as_ref().filter(is_news)
    {
        let worker = OrcaWorker {
            dispatch: Some(dispatch.clone()),
            terminal: row.assignee_handle.clone(),
            ..OrcaWorker::default()
        };
        draft.emit_for(task, TaskEvent::Found { worker: Worker::Orca(worker) });
        // While the Run is ours, this can only be a start by our last server that landed late.
        if let Seat::Held(terminal) = draft.seat.clone() {
            draft.emit(Event::SeatTaken(terminal));
        }
    }
}

/// While we coordinate, a task that somebody completes in Orca must pass its checks like any other.
fn take_verdict(draft: &mut Draft<'_>, task: TaskIndex, verdict: TaskEvent) {
    let ours = draft.task(task);
    let can_be_checked = !draft.is_isolated(task) || ours.checkout().is_some();
    match verdict {
        TaskEvent::Settled(Verdict::Accepted { result })
            if draft.is_active() && draft.has_checks(task) && can_be_checked =>
        {
            if ours.open_referral().is_some() {
                return;
            }
            let check = Next::Check { result: result.unwrap_or_default(), waived: None };
            draft.emit_for(task, TaskEvent::Next(check));
            draft.emit_for(task, TaskEvent::Started { agent: None });
        }
        TaskEvent::Reopened if ours.contribution().is_some() => {
            draft.emit_all(draft.rerun(task).unwrap_or_default())
        }
        verdict => draft.emit_for(task, verdict),
    }
}

/// Any gate makes its task `blocked` and then `ready`, also one whose work is done.
fn gate_came_after_success(row: &TaskRow, gates: &[&GateRow]) -> bool {
    let Some(done_at) =
        row.completed_at.filter(|_| matches!(row.status, Status::Ready | Status::Blocked))
    else {
        return false;
    };
    let report = row.report();
    let is_later = |gate: &&GateRow| {
        gate.resolved_at.is_none_or(|resolved_at| resolved_at.0 / 1000 >= done_at.0 / 1000)
    };
    report.outcome == "succeeded" && !report.is_sample() && gates.iter().any(is_later)
}

fn mirror_gate(draft: &mut Draft<'_>, task: TaskIndex, row: &GateRow) {
    if draft.task(task).gates.iter().all(|gate| gate.id != row.id) {
        let def = GateDef {
            question: row.question.clone(),
            options: row.options.iter().map(|label| GateOption::new(label)).collect(),
        };
        draft.emit_for(task, TaskEvent::GateAsked { id: row.id.clone(), def });
    }
    // Orca lets a second resolution overwrite the first. Here the first stands.
    let unanswered = draft.task(task).pending_gates().find(|gate| gate.id == row.id);
    if let Some(gate) = unanswered.filter(|_| !row.is_pending()) {
        let (decision, text) = gate.def.judge(row.resolution.as_deref().unwrap_or_default());
        let answer = Answer { text, note: None, by: Channel::Orca };
        draft.emit_for(task, TaskEvent::GateAnswered { id: row.id.clone(), decision, answer });
    }
}

fn end_of(attempt: &Attempt, row: &TaskRow, gates: &[&GateRow]) -> Option<Outcome> {
    let dispatch = attempt.dispatch()?;
    let unconfirmed = attempt.orca_worker().is_some_and(|worker| worker.unconfirmed);
    let report = row.report();
    Some(match row.status {
        Status::Dispatched if row.dispatch_id.as_ref().is_none_or(|id| id == dispatch) => {
            return None;
        }
        Status::Completed if report.is_sample() => Outcome::failed(NOT_AN_AGENT),
        Status::Completed => Outcome::Succeeded { result: report.text() },
        Status::Failed if report.outcome == "failed" => {
            Outcome::Failed { why: "its worker reported failure".to_owned(), output: report.text() }
        }
        Status::Failed => Outcome::Failed {
            why: "it failed in Orca without a report".to_owned(),
            output: report.text(),
        },
        Status::Blocked if unconfirmed && !gates.iter().any(|gate| gate.is_pending()) => {
            return None;
        }
        Status::Blocked | Status::Dispatched => Outcome::stopped(),
        Status::Ready | Status::Pending if attempt.foreign => {
            Outcome::Deferred { why: "it was put back in Orca".to_owned() }
        }
        Status::Ready | Status::Pending => {
            Outcome::failed("its worker's terminal ended, or the task was put back in Orca")
        }
    })
}

/// What somebody else did to a task that has no live attempt. While a verdict of ours is on its
/// way to Orca, only news of finished work counts.
fn verdict_given_in_orca(
    task: &model::Task,
    row: &TaskRow,
    agreed_before: bool,
) -> Option<TaskEvent> {
    let report = row.report();
    let failed = |why: &str| Some(TaskEvent::Settled(Verdict::Failed { why: why.to_owned() }));
    let is_failed =
        matches!(task.verdict, Some(Verdict::Failed { .. })) || task.refusal().is_some();
    match row.status {
        Status::Completed
            if matches!(task.verdict, Some(Verdict::Accepted { .. } | Verdict::Skipped)) =>
        {
            None
        }
        Status::Completed if task.report_heard => None,
        Status::Completed if !report.is_sample() => {
            Some(TaskEvent::Settled(Verdict::Accepted { result: Some(report.text()) }))
        }
        _ if !agreed_before => None,
        Status::Completed if !is_failed => failed(NOT_AN_AGENT),
        Status::Failed if !is_failed => match report.text().lines().next() {
            Some(first_line) => failed(&format!("failed in Orca: {first_line}")),
            None => failed("failed in Orca"),
        },
        // With a gate on the task, `ready` may be no more than the trace of a resolution.
        Status::Ready | Status::Pending if task.verdict.is_some() && task.gates.is_empty() => {
            Some(TaskEvent::Reopened)
        }
        _ => None,
    }
}
