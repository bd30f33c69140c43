//! Gives Orca the tasks that were added here. Each is stored first, and its spec ends in a mark, so
//! that a read which comes before Orca's answer, or after a crash, still knows it for ours.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use futures_util::{StreamExt, TryStreamExt, stream};
use model::{PlanEvent, Run, TaskDef, TaskId, stable_hash};

use super::{Session, apply, calls::Authority, cli::Reply, mirror::Snapshot};
use crate::{coordinator::Draft, folders::RunFolder};

/// A task to make, and Orca's ids for its needs.
pub(super) type Addition = (Arc<TaskDef>, Vec<TaskId>);

fn mark(name: &TaskId) -> String {
    format!("(orca-dag {:016x})", stable_hash(name.as_str()))
}

/// Takes up those that Orca has by now.
pub(super) fn adopt(draft: &mut Draft<'_>, snapshot: &Snapshot) {
    if draft.editing.adding.is_empty() {
        return;
    }
    let rows = snapshot.tasks.iter();
    let by_last_line: HashMap<_, _> =
        rows.filter_map(|row| Some((row.spec.trim_end().lines().next_back()?, &row.id))).collect();
    let made = |def: &Arc<TaskDef>| {
        let id = (*by_last_line.get(mark(&def.id).as_str())?).clone();
        Some(PlanEvent::Added { name: def.id.clone(), id }.into())
    };
    draft.emit_all(draft.editing.adding.iter().filter_map(made).collect());
}

/// Those that wait for no other new task.
pub(super) fn due(run: &Run) -> Vec<Addition> {
    let adding = &run.editing.adding;
    let new: HashSet<_> = adding.iter().map(|def| &def.id).collect();
    let is_due = |def: &&Arc<TaskDef>| !def.needs.iter().any(|need| new.contains(need));
    let in_orca = |need: &TaskId| Some(run.task(run.find(need.as_str())?).def.id.clone());
    let with_needs =
        |def: &Arc<TaskDef>| (def.clone(), def.needs.iter().filter_map(in_orca).collect());
    adding.iter().filter(is_due).map(with_needs).collect()
}

pub(super) async fn make(
    session: &Session,
    authority: &Authority,
    due: Vec<Addition>,
) -> Reply<()> {
    let folder = &RunFolder::new(&session.home, &authority.run);
    let making = stream::iter(due).map(|(def, needs)| async move {
        let spec = format!("{}\n\n{}", apply::spec(&def, folder), mark(&def.id));
        let id = apply::create_task(&session.orca, authority, &def, spec, &needs).await?;
        let added = PlanEvent::Added { name: def.id.clone(), id };
        session.run.record(|draft| draft.emit(added.into())).await;
        Ok(())
    });
    making.buffer_unordered(apply::CREATES_AT_ONCE).try_collect().await
}
