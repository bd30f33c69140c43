//! Makes a plan into a Run in Orca.

use std::{collections::HashMap, path::Path, sync::Arc};

use futures_util::{StreamExt, TryStreamExt, stream};
use model::{Assembly, Event, Plan, RunId, RunInfo, TaskDef, TaskId, Work};

use super::{
    Orca,
    calls::Authority,
    cli::{Call, Reply},
    seat,
    session::info_of,
    strays,
    wire::{RunReply, TaskReply},
};
use crate::{Result, coordinator::World, folders::RunFolder, store::Durability};

pub(super) const CREATES_AT_ONCE: usize = 6;

/// Returns once Orca has every task. The Run's session then makes the gates and closes our terminal.
/// `begin` says what the Run begins with, given its tasks under Orca's ids.
pub(crate) async fn apply(
    world: &World,
    plan: Plan,
    objective: &str,
    workspace: &Path,
    begin: impl FnOnce(Vec<Arc<TaskDef>>) -> Vec<Event>,
) -> Result<RunId> {
    let (orca, coordinator) = (&world.orca, &world.coordinator);
    let terminal =
        strays::open(orca, &world.home, (workspace, None), seat::COORDINATOR_TITLE, None).await?;
    let row = match orca
        .call::<RunReply>(
            Call::new("orchestration run-create")
                .with("objective", objective)
                .with("from", &terminal),
        )
        .await
    {
        Ok(reply) => reply.run,
        Err(error) => {
            orca.close_terminal(&terminal, None).await.ok();
            return Err(error.into());
        }
    };
    let info = RunInfo {
        ticket: plan.ticket,
        max_parallel: plan.max_parallel,
        reuse_workers: plan.reuse_workers,
        terms: plan.terms,
        defaults: plan.defaults,
        ..info_of(&row)
    };
    let begun = vec![
        Event::Assembly(Assembly::Underway),
        Event::Code(model::CodeEvent::Planned(plan.code)),
        Event::Pinned(workspace.to_string_lossy().into_owned()),
        Event::Terminal(Some(terminal.clone())),
        Event::SeatTaken(terminal.clone()),
    ];
    coordinator
        .ask(move |coordinator| {
            coordinator.create(info, Durability::Crash, |draft| draft.emit_all(begun))
        })
        .await?;

    let authority = Authority { run: row.id, terminal };
    let created =
        create_tasks(orca, &authority, plan.tasks, &RunFolder::new(&world.home, &authority.run))
            .await;
    let ended = match created.clone() {
        Ok(tasks) => [begin(tasks), vec![Event::Assembly(Assembly::Whole)]].concat(),
        Err(_) => vec![Event::Assembly(Assembly::CutShort)],
    };
    let id = authority.run.clone();
    coordinator
        .ask(move |coordinator| {
            coordinator.change(&id, Durability::PowerLoss, |draft| draft.emit_all(ended))
        })
        .await?;
    created?;
    Ok(authority.run)
}

/// Layer by layer, since a task names its needs by the ids that Orca gave them.
async fn create_tasks(
    orca: &Orca,
    authority: &Authority,
    tasks: Vec<TaskDef>,
    folder: &RunFolder,
) -> Reply<Vec<Arc<TaskDef>>> {
    let mut ids = HashMap::<TaskId, TaskId>::new();
    let in_orca = |ids: &HashMap<TaskId, TaskId>, needs: &[TaskId]| {
        needs.iter().map(|need| ids.get(need).cloned()).collect::<Option<Vec<_>>>()
    };
    while ids.len() < tasks.len() {
        let layer = tasks.iter().filter(|task| !ids.contains_key(&task.id));
        let layer: Vec<_> =
            layer.filter_map(|task| Some((task.clone(), in_orca(&ids, &task.needs)?))).collect();
        let creating = stream::iter(layer).map(|(task, needs)| async move {
            let id = create_task(orca, authority, &task, spec(&task, folder), &needs).await?;
            Ok((task.id, id))
        });
        let created: Reply<Vec<_>> = creating.buffer_unordered(CREATES_AT_ONCE).try_collect().await;
        ids.extend(created?);
    }
    let renamed = |task: TaskDef| TaskDef {
        id: ids[&task.id].clone(),
        needs: in_orca(&ids, &task.needs).unwrap_or_default(),
        alias: Some(task.id),
        ..task
    };
    Ok(tasks.into_iter().map(renamed).map(Arc::new).collect())
}

pub(super) async fn create_task(
    orca: &Orca,
    authority: &Authority,
    task: &TaskDef,
    spec: String,
    needs: &[TaskId],
) -> Reply<TaskId> {
    let create = authority
        .call("orchestration task-create")
        .with("spec", spec)
        .with("deps", serde_json::json!(needs));
    let create = create.with("task-title", task.label()).with("display-name", task.label());
    Ok(orca.call::<TaskReply>(create).await?.task.id)
}

/// A spec cannot be changed later, so it says now where its briefing will be.
pub(super) fn spec(task: &TaskDef, folder: &RunFolder) -> String {
    match &task.work {
        Work::Spec(spec) => format!(
            "{}\n\nBefore you start, read your briefing if the file exists. It has the results of the tasks before yours and the decisions made for it:\n{}",
            spec.trim_end(),
            folder.briefing(task).display()
        ),
        Work::Run(command) => {
            format!("Not for an agent. orca-dag runs this command itself:\n\n{command}")
        }
        Work::Decision => format!("Not for an agent. A person decides: {}", task.text()),
    }
}
