//! Edits to a Run's plan: each becomes a [`Patch`], which the Run takes or refuses.

mod changes;
mod file;
mod form;
mod one_off;
mod publish;

use model::{
    Command, Edit, EditReport, Edited, Event, Landing, Mode, Patch, PlanEvent, Refusal, Run, RunId,
};
use serde::{Deserialize, Serialize};

pub use self::one_off::OneOff;
pub(super) use self::publish::Publishing;
use super::{Caller, Service};
use crate::{Result, coordinator::Coordinator, store::Durability};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EditOrder {
    pub edit: Edit,
    /// The revision of the plan that it was made from.
    #[serde(default)]
    pub base: Option<u64>,
    #[serde(default)]
    pub dry_run: bool,
}

/// A patch, and where it comes from.
struct Proposal {
    patch: Patch,
    /// The revision that it was worked out against.
    base: u64,
    from_file: bool,
    dry_run: bool,
}

impl Service {
    pub async fn edit(&self, id: &RunId, order: EditOrder, caller: Caller) -> Result<EditReport> {
        let EditOrder { edit, base, dry_run } = order;
        // A task could otherwise take a gate away.
        if !dry_run {
            self.refuse_tasks(&caller).await?;
        }
        self.admit(&caller)?;
        let from_file = matches!(edit, Edit::File { .. });
        let run = if from_file || edit == Edit::Publish {
            self.fresh_run(id).await?
        } else {
            self.run(id).await?
        };
        base.map_or(Ok(()), |base| run.check_revision(base))?;

        let (shown, mut notes) = (run.drafted(), Vec::new());
        let patch = match edit {
            Edit::Publish => return self.publish_draft(&run, dry_run, caller).await,
            Edit::File { text, .. } => {
                let patch = file::patch(&shown, &text, &mut notes)?;
                run.check_not_overwriting(
                    &patch,
                    base.unwrap_or_else(|| plan::exported_at(&text)),
                )?;
                patch
            }
            Edit::Task { name, form } => form::patch(&shown, name.as_ref(), &form)?,
            Edit::Link { need, task, linked } => shown.linking(&need, &task, linked)?,
            Edit::Remove(names) => shown.removal(&names)?,
            Edit::Undo(step) => serde_json::from_str(&step).map_err(|_| {
                Refusal::BadEdit("this is not the `undo` of an earlier edit".into())
            })?,
            Edit::Discard => run.discarding(),
        };
        let proposal = Proposal { patch, base: run.editing.revision, from_file, dry_run };
        let (mut report, revives) = self.propose(&run, proposal, &caller).await?;
        if revives && !dry_run {
            report.not_started = self.go_on(id, caller).await;
        }
        Ok(EditReport { notes, ..report })
    }

    /// Also says whether the Run had ended, and now has work again.
    async fn propose(
        &self,
        run: &Run,
        proposal: Proposal,
        caller: &Caller,
    ) -> Result<(EditReport, bool)> {
        let (id, publishing) = (run.id().clone(), self.publishing.clone());
        let workspace = self.workspace_of(run, caller.workspace.as_deref());
        let carry_out = move |coordinator: &mut Coordinator| {
            publishing.refuse(&id)?;
            let run = coordinator.run(&id)?;
            run.check_revision(proposal.base)?;
            let mut edited = run.edit(proposal.patch)?;
            let mut report = report(run, &edited)?;
            if proposal.dry_run {
                return Ok((report, edited.revives));
            }
            let mut events = std::mem::take(&mut edited.events);
            // Our terminal in Orca opens in the workspace.
            if run.workspace.is_none() && events.contains(&Event::SeatWanted) {
                events.insert(0, Event::Pinned(workspace?.to_string_lossy().into_owned()));
            }
            let planned = edited.patch.put.iter().filter(|def| !def.aside).map(|def| &def.id);
            let now = planned
                .chain(&edited.patch.remove)
                .map(|name| (name.clone(), run.editing.revision + 1));
            let by_hand = run.editing.retouched.clone().into_iter().chain(now);
            let retouched = by_hand.filter(|_| !proposal.from_file).collect();
            if retouched != run.editing.retouched {
                events.push(PlanEvent::Retouched(retouched).into());
            }
            report.revision = coordinator.change(&id, Durability::PowerLoss, |draft| {
                draft.emit_all(events);
                draft.editing.revision
            })?;
            Ok((report, edited.revives))
        };
        self.world.coordinator.ask(carry_out).await
    }

    /// The edit stands even if the Run cannot start, so this only says why.
    async fn go_on(&self, id: &RunId, caller: Caller) -> Option<String> {
        self.execute(id, Command::Start, caller).await.err().map(|error| error.to_string())
    }
}

fn report(run: &Run, edited: &Edited) -> Result<EditReport> {
    Ok(EditReport {
        run_id: run.id().clone(),
        revision: run.editing.revision,
        landing: edited.landing,
        changes: changes::describe(&edited.patch, &edited.undo),
        outdated: edited.outdated.clone(),
        notes: Vec::new(),
        goes_on: edited.revives || run.mode == Mode::Running && edited.landing == Landing::InPlace,
        not_started: None,
        undo: serde_json::to_string(&edited.undo)?,
    })
}
