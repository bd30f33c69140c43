//! What an agent is told besides its spec.

use model::{Gate, Halt, Outcome, Run, TaskIndex};

/// A task may need thousands of others, and an agent's context is not that large.
const RESULTS_BYTES: usize = 48_000;
const FAILURES_SHOWN: usize = 3;

/// The spec, and then [`background`].
pub(crate) fn prompt(run: &Run, task: TaskIndex) -> String {
    let spec = run.task(task).def.text().trim_end();
    background(run, task)
        .map_or_else(|| format!("{spec}\n"), |background| format!("{spec}\n\n{background}"))
}

/// Gate answers, the results of the task's needs and its earlier failures, if there are any.
pub(crate) fn background(run: &Run, index: TaskIndex) -> Option<String> {
    let task = run.task(index);
    let answer = |gate: &Gate| Some(format!("- {} **{}**", gate.def.question, gate.approval()?));
    let mut room = RESULTS_BYTES;
    let results = run.needs(index).iter().filter_map(|&need| {
        let result = run.task(need).result().filter(|result| !result.is_empty())?;
        let entry = format!("### {}\n\n{result}", run.task(need).def.label());
        room = room.checked_sub(entry.len())?;
        Some(entry)
    });
    let failures =
        task.attempts.iter().rev().filter_map(|attempt| match &attempt.ending.as_ref()?.outcome {
            Outcome::Failed { why, output } => {
                Some(format!("### Attempt {}: {why}\n\n{output}", attempt.number))
            }
            Outcome::Stopped { output } if attempt.halt == Some(Halt::Timeout) => {
                Some(format!("### Attempt {}: it ran out of time\n\n{output}", attempt.number))
            }
            _ => None,
        });
    let sections = [
        (
            "Decisions by the person in charge",
            task.gates.iter().filter_map(answer).collect::<Vec<_>>(),
        ),
        ("Results of the tasks before this one", results.collect()),
        ("Earlier attempts that failed", failures.take(FAILURES_SHOWN).collect()),
    ];
    let filled = sections.into_iter().filter(|(_, entries)| !entries.is_empty());
    let text: Vec<_> = filled
        .map(|(heading, entries)| format!("## {heading}\n\n{}\n", entries.join("\n\n")))
        .collect();
    (!text.is_empty()).then(|| text.join("\n"))
}
