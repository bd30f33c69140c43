//! A Run as the plan that would make it again.

use model::{Plan, Run, TaskDef, TaskIndex, Work};

const HEADING: &str = "# Has the edits made in the page up to revision ";

/// Its plan with the draft, if any. What a person chose for the Run alone, such as a harness, is no
/// part of that, so the file can be applied to the Run again without changing it.
pub fn export(run: &Run) -> Plan {
    let run = &run.drafted();
    let is_planned = |&task: &TaskIndex| run.task(task).def.is_planned();
    let task = |index| {
        let mut def = task_of(run, index);
        def.needs.retain(|need| run.find(need.as_str()).as_ref().is_some_and(is_planned));
        def
    };
    Plan {
        objective: Some(run.info.objective.trim().to_owned()).filter(|text| !text.is_empty()),
        ticket: run.info.ticket.clone(),
        engine: Some(run.info.engine),
        max_parallel: run.info.max_parallel,
        reuse_workers: run.info.reuse_workers,
        defaults: run.info.defaults.clone(),
        terms: run.info.terms,
        code: model::CodePlan { isolation: Some(run.isolation()), ..run.code.plan.clone() },
        tasks: (0..run.tasks.len()).filter(is_planned).map(task).collect(),
    }
}

/// [`export`] as YAML. If it has edits that were made in the page, its first line says so.
pub fn export_file(run: &Run) -> String {
    let latest = run.editing.retouched.values().max();
    let heading = latest.map_or_default(|revision| format!("{HEADING}{revision}\n"));
    heading + &crate::write(&export(run))
}

/// The revision that the first line of an [`export_file`] names, or else 0.
pub fn exported_at(text: &str) -> u64 {
    let named =
        text.lines().find_map(|line| line.trim_start_matches('\u{feff}').strip_prefix(HEADING));
    named.and_then(|revision| revision.trim().parse().ok()).unwrap_or_default()
}

fn task_of(run: &Run, index: TaskIndex) -> TaskDef {
    let mut def = TaskDef::clone(&run.definition(index));
    // Orca takes a task without a spec, and a gate at any time.
    if def.is_agent() && def.text().trim().is_empty() {
        def.work = Work::Spec(def.label().to_owned());
    }
    let in_orca = run.task(index).gates.first().filter(|_| run.on_orca());
    def.gate = def.gate.or(in_orca.map(|gate| gate.def.clone()));
    def
}

/// The questions that [`export`] leaves out, as a task in a plan has only one gate.
pub fn extra_gates(run: &Run) -> Vec<String> {
    let extra = |index| {
        let kept = task_of(run, index);
        let others =
            run.task(index).gates.iter().filter(|_| run.on_orca()).map(|gate| &gate.def.question);
        let others = others
            .filter(|&question| kept.gate.as_ref().is_none_or(|gate| gate.question != *question));
        others.map(|question| format!("{}: {question}", kept.label())).collect::<Vec<_>>()
    };
    (0..run.tasks.len()).flat_map(extra).collect()
}
