//! What an agent is told besides its spec.

use model::{Gate, GitId, Halt, Outcome, Referral, Role, Run, Task, TaskIndex};

use crate::folders::RunFolder;

/// A task may need thousands of others, and an agent's context is not that large.
const RESULTS_BYTES: usize = 48_000;
pub(crate) const DIFF_BYTES: u64 = 96_000;
const TASKS_SHOWN: usize = 200;
const FAILURES_SHOWN: usize = 3;

/// All that the task's live attempt is told, given its [`background`].
pub(crate) fn prompt(run: &Run, index: TaskIndex, background: Option<&str>) -> String {
    let task = run.task(index);
    let spec = task.def.text().trim_end();
    let opening = match task.live_attempt().map_or_default(|live| live.role) {
        Role::Work => spec.to_owned(),
        Role::Review => review(task),
        Role::Resolve => conflict(run, task),
    };
    background.map_or_else(|| format!("{opening}\n"), |text| format!("{opening}\n\n{text}"))
}

fn review(task: &Task) -> String {
    let is_command =
        task.live_attempt().and_then(|live| live.harness()).is_some_and(|one| one.is_command());
    let verdict = if is_command {
        "Exit with status 0 to approve. To ask for changes, print them and exit with status 1."
    } else {
        "To approve, report `succeeded`. To ask for changes, report `failed`, and say in the summary exactly what to change."
    };
    let focus = match &task.def.review {
        Some(model::Review::Agent { spec: Some(spec), .. }) => {
            format!("\n\n## What to look for\n\n{}", spec.trim_end())
        }
        _ => String::new(),
    };
    format!(
        "Review the work that another agent did in this folder. Change nothing. Ask for changes only where the work \
         is wrong or does not do what was asked. {verdict}{focus}\n\n## What was asked\n\n{}\n\n## What its author reported\n\n{}",
        task.def.text().trim_end(),
        task.last_work().and_then(|work| work.report()).unwrap_or_default(),
    )
}

/// The end of a reviewer's prompt.
pub(crate) fn diff(from: &GitId, to: &GitId, patch: &str, is_whole: bool) -> String {
    let rest = if is_whole {
        String::new()
    } else {
        format!("This is only its start; `git diff {from} {to}` shows all.\n\n")
    };
    // Every line of a patch has a prefix, so none closes the fence.
    format!("\n## The diff\n\n{rest}````````diff\n{}\n````````\n", patch.trim_end())
}

fn conflict(run: &Run, task: &Task) -> String {
    let Some(conflict) = task.last_conflict() else { return String::new() };
    let side = |id: &model::TaskId| {
        let side = run.task(run.find(id.as_str())?);
        Some(format!("## What {} was asked\n\n{}", side.def.label(), side.def.text().trim_end()))
    };
    let files: String = conflict.files.lines().map(|file| format!("- {file}\n")).collect();
    format!(
        "A git merge in this folder has stopped at conflicts between the work of two tasks:\n\n{files}\n\
         Resolve them so that the intent of both is kept; do not simply take one side. Remove every conflict marker, \
         and `git add` or `git rm` each file. Do not commit or abort the merge, and do no other work.\n\n{}",
        conflict.between.iter().filter_map(side).collect::<Vec<_>>().join("\n\n")
    )
}

/// Where the task works and what it must pass, gate answers, the results of its needs, and what
/// went wrong before. `None` if there is none of that.
pub(crate) fn background(run: &Run, index: TaskIndex, folder: &RunFolder) -> Option<String> {
    let task = run.task(index);
    let role = task.live_attempt().map_or_default(|live| live.role);
    if role == Role::Resolve {
        return None;
    }
    let answer = |gate: &Gate| Some(format!("- {} **{}**", gate.def.question, gate.approval()?));
    let mut room = RESULTS_BYTES;
    let results = run.needs(index).iter().filter_map(|&need| {
        let entry = result(run.task(need), folder)?;
        room = room.checked_sub(entry.len())?;
        Some(entry)
    });
    let for_author = |entries: Vec<String>| if role == Role::Work { entries } else { Vec::new() };
    let sections = [
        ("The Run that this task stands beside", overview(run, index, folder)),
        ("How this task is done", for_author(terms(run, index))),
        ("Decisions by the person in charge", task.gates.iter().filter_map(answer).collect()),
        ("Results of the tasks before this one", results.collect()),
        ("Earlier attempts that failed", for_author(failures(task))),
        ("Changes that reviews asked for, latest last", objections(task)),
    ];
    let filled = sections.into_iter().filter(|(_, entries)| !entries.is_empty());
    let text: Vec<_> = filled
        .map(|(heading, entries)| format!("## {heading}\n\n{}\n", entries.join("\n\n")))
        .collect();
    (!text.is_empty()).then(|| text.join("\n"))
}

/// For a one-off task.
fn overview(run: &Run, index: TaskIndex, folder: &RunFolder) -> Vec<String> {
    if !run.task(index).def.aside {
        return Vec::new();
    }
    let others = (0..run.tasks.len()).filter(|&task| task != index).take(TASKS_SHOWN);
    let line = |task| {
        format!("- {} ({}): {}", run.task(task).def.label(), run.name(task), run.status(task))
    };
    vec![
        format!("Its objective: {}", run.info.objective),
        others.map(line).collect::<Vec<_>>().join("\n"),
        format!("Each task's briefing, result and artifacts are in {}", folder.context().display()),
    ]
}

fn terms(run: &Run, index: TaskIndex) -> Vec<String> {
    let task = run.task(index);
    if !task.def.is_agent() {
        return Vec::new();
    }
    let base = run.code.base.as_ref().filter(|_| run.is_isolated(index));
    let def = &task.def;
    let terms = [
        base.map(|_| "You have a git worktree of your own, with the work of the tasks before yours. Whatever you leave in it is committed for you. Stay on its branch, and do not push.".to_owned()),
        base.filter(|base| !base.prefix.is_empty()).map(|base| format!("The project is in its folder `{}`.", base.prefix)),
        task.checkout().filter(|own| own.fate != model::Fate::Removed).map(|_| "The work of the earlier attempts is still there. Your report replaces theirs, so let it sum up the whole task.".to_owned()),
        (!def.artifacts.is_empty()).then(|| format!("These must exist and not be empty: {}", def.artifacts.join(", "))),
        def.verify.as_ref().map(|command| format!("This must pass:\n\n```sh\n{}\n```", command.trim_end())),
    ];
    terms.into_iter().flatten().collect()
}

fn result(need: &Task, folder: &RunFolder) -> Option<String> {
    let said = need.result().filter(|result| !result.is_empty()).map(str::to_owned);
    let work = need.contribution().filter(|work| !work.files.is_empty());
    let changed = work
        .map(|work| format!("It changed: {}", work.files.lines().collect::<Vec<_>>().join(", ")));
    let artifacts = need.result().filter(|_| !need.def.artifacts.is_empty()).map(|_| {
        let (names, kept) = (need.def.artifacts.join(", "), folder.artifacts(&need.def));
        format!("Its artifacts: {names} (with copies in {})", kept.display())
    });
    let parts: Vec<_> = [said, changed, artifacts].into_iter().flatten().collect();
    (!parts.is_empty()).then(|| format!("### {}\n\n{}", need.def.label(), parts.join("\n\n")))
}

fn failures(task: &Task) -> Vec<String> {
    let own = task.attempts.iter().rev().filter(|attempt| attempt.role == Role::Work);
    let failures = own.filter_map(|attempt| match &attempt.ending.as_ref()?.outcome {
        Outcome::Failed { why, output } => {
            Some(format!("### Attempt {}: {why}\n\n{output}", attempt.number))
        }
        Outcome::Stopped { output } if attempt.halt == Some(Halt::Timeout) => {
            Some(format!("### Attempt {}: it ran out of time\n\n{output}", attempt.number))
        }
        _ => None,
    });
    failures.take(FAILURES_SHOWN).collect()
}

fn objections(task: &Task) -> Vec<String> {
    let by_agent = task.attempts.iter().filter_map(|attempt| {
        let ending = attempt.ending.as_ref().filter(|_| attempt.objected())?;
        Some((ending.at, format!("### The reviewer\n\n{}", ending.outcome.text())))
    });
    let by_person = |referral: &Referral| {
        Some((
            referral.answer.as_ref()?.0,
            format!("### The person in charge\n\n{}", referral.changes_asked()?),
        ))
    };
    let mut all: Vec<_> = by_agent.chain(task.referrals.iter().filter_map(by_person)).collect();
    all.sort_by_key(|(at, _)| *at);
    all.into_iter().rev().take(FAILURES_SHOWN).rev().map(|(_, text)| text).collect()
}
