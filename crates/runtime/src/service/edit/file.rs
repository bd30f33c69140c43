//! A plan file as an edit: to a Run, or to nothing, which makes a new Run.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
    sync::Arc,
};

use model::{
    CodePlan, Edit, EditReport, Landing, Patch, Plan, Refusal, Run, RunInfo, Settings, TaskDef,
};

use super::{EditOrder, changes};
use crate::{Caller, Result, Service, service::apply::info_of};

/// With the workers of `workspace`.
pub(super) fn options(workspace: Option<impl AsRef<Path>>) -> plan::Options {
    workspace.map_or_default(|path| plan::Options::in_workspace(path.as_ref()))
}

fn read(text: &str, options: &plan::Options, notes: &mut Vec<String>) -> Result<plan::Checked> {
    let checked = plan::parse_with(text.as_bytes(), options)?;
    notes.extend(checked.import().into_iter().flat_map(|import| import.notes.clone()));
    Ok(checked)
}

/// What brings `run` in line with the file. What an import guessed or dropped goes to `notes`.
pub(super) fn patch(run: &Run, text: &str, notes: &mut Vec<String>) -> Result<Patch> {
    let (checked, engine) = (read(text, &options(run.workspace.as_ref()), notes)?, run.info.engine);
    if let Some(asked) = checked.engine().filter(|&asked| asked != engine) {
        let why =
            format!("the file asks for the {asked} engine, and this Run is on the {engine} engine");
        return Err(Refusal::BadEdit(why).into());
    }
    let mut plan = checked.on(engine)?;
    keep_stacked(&mut plan, run);
    leave_what_was_exported(&mut plan, run);
    let stated =
        plan.objective.as_ref().filter(|stated| stated.trim() != run.info.objective.trim());
    let objective = stated.unwrap_or(&run.info.objective);
    let settings = Settings {
        info: RunInfo {
            id: run.id().clone(),
            created_at: run.info.created_at,
            ticket: plan.ticket.clone().or(run.info.ticket.clone()),
            ..info_of(&plan, objective)
        },
        code: CodePlan { isolation: plan.code.isolation.or(run.code.plan.isolation), ..plan.code },
    };

    let before = run.definitions();
    let planned: HashSet<_> = plan.tasks.iter().map(|def| def.id.clone()).collect();
    // One-off tasks are no part of any file.
    let unplanned = before.iter().filter(|def| !def.is_planned() && !planned.contains(&def.id));
    let kept = unplanned.map(|def| TaskDef {
        needs: def.needs.iter().filter(|&need| planned.contains(need)).cloned().collect(),
        ..TaskDef::clone(def)
    });
    let after: Vec<_> = plan.tasks.into_iter().chain(kept).map(Arc::new).collect();
    Ok(Patch { settings: Some(Box::new(settings)), ..Patch::between(&before, &after) })
}

/// Without such an edge its conflict would come back.
fn keep_stacked(plan: &mut Plan, run: &Run) {
    for (need, task) in &run.editing.stacked {
        let [from, to] = [need, task].map(|name| run.find(name.as_str()));
        let stands = from.zip(to).is_some_and(|(from, to)| run.needs(to).contains(&from))
            && plan.tasks.iter().any(|def| def.id == *need);
        let def = plan.tasks.iter_mut().find(|def| def.id == *task && !def.needs.contains(need));
        def.filter(|_| stands).into_iter().for_each(|def| def.needs.push(need.clone()));
    }
}

/// An export also says which gates were made in Orca, and the isolation in use. Coming back, that is no change.
fn leave_what_was_exported(plan: &mut Plan, run: &Run) {
    let exported = plan::export(run);
    let as_exported: HashMap<_, _> = exported.tasks.iter().map(|def| (&def.id, def)).collect();
    for def in &mut plan.tasks {
        if let Some(task) =
            run.find(def.name()).filter(|_| as_exported.get(&def.id) == Some(&&*def))
        {
            *def = TaskDef::clone(&run.definition(task));
        }
    }
    plan.code.isolation.take_if(|&mut isolation| Some(isolation) == exported.code.isolation);
}

impl Service {
    pub async fn plan_file(&self, id: &model::RunId) -> Result<String> {
        Ok(plan::export_file(&self.run(id).await?))
    }

    /// Makes a new Run of a file that was dropped on the page, or says what it would hold.
    pub async fn open_file(&self, order: EditOrder, caller: Caller) -> Result<EditReport> {
        let Edit::File { name, text } = order.edit else {
            return Err(Refusal::BadEdit("this edit needs a Run".into()).into());
        };
        let mut notes = Vec::new();
        let options = options(self.workspace(caller.workspace.as_deref()).ok());
        let tasks =
            read(&text, &options, &mut notes)?.plan().tasks.iter().cloned().map(Arc::new).collect();
        let name = Path::new(&name).file_stem().unwrap_or_default().to_string_lossy();
        let run_id = if order.dry_run {
            "".into()
        } else {
            self.apply(text.as_bytes(), &name, &caller).await?.run_id
        };
        Ok(EditReport {
            run_id,
            revision: 0,
            landing: Landing::InPlace,
            changes: changes::describe(
                &Patch { put: tasks, ..Patch::default() },
                &Patch::default(),
            ),
            outdated: Vec::new(),
            notes,
            goes_on: false,
            not_started: None,
            undo: String::new(),
        })
    }
}
