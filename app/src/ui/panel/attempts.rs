//! A task's attempts, and the output of the one being looked at.

use leptos::prelude::*;
use model::{Attempt, Millis, Outcome, Role, Run, Stage, Status, Task, TaskIndex, Timestamp};

use super::{
    Subject,
    output::{self, output},
    section, steering,
    transcript::transcript,
};
use crate::ui::icon::status_mark;

pub fn history(subject: Subject) -> AnyView {
    let count = subject.watch(|run, at| run.task(at).attempts.len() as u32);
    let any = Memo::new(move |_| count.get() > 0);
    // `None` follows the latest.
    let picked = RwSignal::new(None::<u32>);
    let latest = subject.watch(|run, at| {
        let attempts = &run.task(at).attempts;
        attempts.iter().rfind(|one| one.waived.is_none()).map_or(0, |one| one.number)
    });
    let shown = Memo::new(move |_| picked.get().unwrap_or(latest.get()));
    let row = move |number: u32| {
        let attempt =
            subject.watch(move |run, at| run.task(at).attempt(number).cloned().unwrap_or_default());
        let name = subject.watch(move |run, at| name(run.task(at), number));
        let status = Memo::new(move |_| tone(&attempt.read()));
        view! {
            <button
                type="button"
                class="attempt"
                data-tone=move || status.get().as_str()
                aria-pressed=move || (shown.get() == number).to_string()
                on:click=move |_| picked.set(Some(number).filter(|&it| it != latest.get_untracked()))
            >
                {move || status_mark(status.get())}
                <span>{move || describe(name.get(), &attempt.read(), subject.board.session.now.get())}</span>
            </button>
        }
    };
    let converses = subject.watch(move |run, at| {
        run.task(at).attempt(shown.get()).is_some_and(|attempt| run.converses(attempt))
    });
    let stages = subject.watch(move |run, at| stages(run, at, shown.get()));
    let stage =
        move |stage| section(output::heading(stage), output(subject, shown.get(), Some(stage)));
    let body = move || {
        view! {
            <For each=move || 1..=count.get() key=|&number| number children=row />
            {move || if converses.get() { transcript(subject, shown.get()) } else { output(subject, shown.get(), None) }}
            {steering::controls(subject)}
            {move || stages.get().into_iter().map(stage).collect::<Vec<_>>()}
        }
    };
    (move || any.get().then(|| section("Attempts and output", body().into_any()))).into_any()
}

/// Those that have run, or are running, in the attempt.
fn stages(run: &Run, at: TaskIndex, number: u32) -> Vec<Stage> {
    let task = run.task(at);
    let Some(attempt) = task.attempt(number).filter(|attempt| attempt.role == Role::Work) else {
        return Vec::new();
    };
    // A later attempt finds its worktree set up.
    let sets_up = number == 1 || attempt.prepared_at.is_none() && attempt.worked.is_none();
    let setup = sets_up && run.code.plan.setup.is_some() && run.is_isolated(at);
    let verify = task.def.verify.is_some() && attempt.worked.is_some() && attempt.waived.is_none();
    verify.then_some(Stage::Verify).into_iter().chain(setup.then_some(Stage::Setup)).collect()
}

fn tone(attempt: &Attempt) -> Status {
    match attempt.ending.as_ref().map(|ending| &ending.outcome) {
        None => Status::Dispatched,
        Some(Outcome::Succeeded { .. }) => Status::Completed,
        Some(Outcome::Failed { .. }) => Status::Failed,
        Some(Outcome::Objected { .. }) => Status::Blocked,
        Some(Outcome::Stopped { .. } | Outcome::Deferred { .. }) => Status::Pending,
    }
}

/// `Try 2`, or `Review 1`: each kind is counted by itself.
fn name(task: &Task, number: u32) -> String {
    let kind = |attempt: &Attempt| match attempt.role {
        Role::Work if attempt.waived.is_some() => "Verdict",
        Role::Work => "Try",
        Role::Review => "Review",
        Role::Resolve => "Merge",
    };
    let own = task.attempt(number).map_or_default(kind);
    let count = task.attempts.iter().filter(|one| one.number <= number && kind(one) == own).count();
    format!("{own} {count}")
}

fn describe(name: String, attempt: &Attempt, now: Timestamp) -> String {
    let whole_seconds = |Millis(span)| Millis((span - span % 1000).max(1000));
    let took = attempt.duration(now);
    let mut facts = vec![name];
    facts.extend(attempt.agent.iter().map(|agent| agent.harness.to_string()));
    facts.extend(attempt.agent.iter().flat_map(|agent| agent.model.clone()));
    facts.extend(attempt.foreign.then(|| "started by another coordinator".to_owned()));
    facts.push(match attempt.ending.as_ref().map(|ending| &ending.outcome) {
        None => format!("running for {}", whole_seconds(took)),
        Some(Outcome::Succeeded { .. }) if attempt.role == Role::Review => {
            format!("approved after {took}")
        }
        Some(Outcome::Succeeded { .. }) if attempt.waived.is_some() => "accepted anyway".to_owned(),
        Some(Outcome::Succeeded { .. }) => format!("done in {took}"),
        Some(Outcome::Objected { .. }) => format!("asked for changes after {took}"),
        Some(Outcome::Failed { why, .. }) => format!("failed after {took}: {why}"),
        Some(Outcome::Stopped { .. }) => format!("stopped after {took}"),
        Some(Outcome::Deferred { why }) => format!("put off: {why}"),
    });
    if let Some(heartbeat) = attempt.heartbeat.as_ref().filter(|_| attempt.is_live()) {
        facts.push(format!("heartbeat {} ago", whole_seconds(now.since(heartbeat.at))));
        facts.extend(heartbeat.phase.clone());
    }
    facts.join(" · ")
}
