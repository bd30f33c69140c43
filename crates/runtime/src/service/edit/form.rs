//! A task as the page's form has it. It is written out as a plan of one task and read back, so the
//! form is held to the same rules as a file.

use model::{
    GateOption, Patch, Plan, Refusal, Run, RunId, TaskDef, TaskForm, TaskId, Terms, WorkKind,
};
use serde_json::{Map, Value, json};

use crate::{Result, Service};

/// The form has a field for each of these.
const OWN_FIELDS: [&str; 6] = ["id", "title", "spec", "run", "gate", "needs"];

/// The task as a plan file has it.
pub(super) fn keys(def: &TaskDef, terms: Terms) -> Map<String, Value> {
    let plan = Plan { terms, tasks: vec![def.clone()], ..Plan::default() };
    plan::document(&plan)["tasks"][0].as_object().cloned().unwrap_or_default()
}

fn other_keys(run: &Run, def: &TaskDef) -> String {
    let others = keys(def, run.info.terms)
        .into_iter()
        .filter(|(key, _)| !OWN_FIELDS.contains(&key.as_str()));
    plan::yaml(&others.collect())
}

impl Service {
    pub async fn task_keys(&self, id: &RunId, name: TaskId) -> Result<String> {
        let run = self.run(id).await?.drafted();
        Ok(other_keys(&run, &run.definition(run.named(&name)?)))
    }
}

/// Changes the task `name`, or adds one.
pub(super) fn patch(run: &Run, name: Option<&TaskId>, form: &TaskForm) -> Result<Patch> {
    let old = name.map(|name| run.named(name)).transpose()?.map(|task| run.definition(task));
    let old_keys = old.as_deref().map_or_default(|old| other_keys(run, old));
    let more = form.more.as_ref().unwrap_or(&old_keys);
    let read = read(run, form, more)?;

    let mut gate = read.gate.clone();
    let old_gate = old
        .as_ref()
        .filter(|old| TaskForm::of(old).options == form.options)
        .and_then(|old| old.gate.as_ref());
    if let Some(gate) = &mut gate {
        let typed = form.options.split(',').map(str::trim).filter(|label| !label.is_empty());
        gate.options = old_gate
            .map_or_else(|| typed.map(GateOption::new).collect(), |old| old.options.clone());
    }
    let (title, work) = (read.title.clone(), read.work.clone());
    let rest = match old.as_deref() {
        Some(old) if *more == old_keys => old.clone(),
        Some(old) => TaskDef { id: old.id.clone(), aside: old.aside, joins: old.joins, ..read },
        None => TaskDef { id: run.fresh_name(title.as_deref().unwrap_or(read.text())), ..read },
    };
    let mut needs = form.needs.clone();
    let mut seen = std::collections::HashSet::new();
    needs.retain(|need| seen.insert(need.clone()));
    Ok(Patch::putting(TaskDef { title, work, gate, needs, ..rest }))
}

pub(super) fn read(run: &Run, form: &TaskForm, more: &str) -> Result<TaskDef, Refusal> {
    let given = |text: &str| (!text.trim().is_empty()).then(|| text.to_owned());
    // A title alone is enough to sketch a task with.
    let (title, text, gate) = (given(&form.title), given(&form.text), given(&form.gate));
    let (key, work, missing) = match form.kind {
        WorkKind::Spec => {
            ("spec", text.or(title.clone()), "give it a title, or say what the agent should do")
        }
        WorkKind::Run => ("run", text, "give it a command to run"),
        WorkKind::Decision => ("gate", gate.clone().or(title.clone()), "give it a question to ask"),
    };
    let work = work.ok_or_else(|| Refusal::BadEdit(missing.to_owned()))?;
    let fields =
        [("id", Some("task".to_owned())), ("title", title), ("gate", gate), (key, Some(work))];
    let fields =
        fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), json!(value?))));

    let task = plan::yaml(&fields.collect()) + more;
    let indented: String = task.lines().flat_map(|line| ["    ", line, "\n"]).collect();
    let empty =
        Plan { defaults: run.info.defaults.clone(), terms: run.info.terms, ..Plan::default() };
    let text = format!("defaults: {}\ntasks:\n  -\n{indented}", plan::document(&empty)["defaults"]);
    let options = super::file::options(run.workspace.as_ref());
    let plan =
        plan::parse_with(text.as_bytes(), &options).and_then(|checked| checked.on(run.info.engine));
    let mut plan = plan.map_err(|problems| {
        let messages: Vec<_> = problems.0.into_iter().map(|problem| problem.message).collect();
        Refusal::BadEdit(messages.join("; "))
    })?;
    Ok(plan.tasks.swap_remove(0))
}
