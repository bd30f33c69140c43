//! Publishing a draft as the Run's successor in Orca.

use std::{
    collections::HashSet,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use model::{Command, EditReport, Event, Landing, Mode, Plan, PlanEvent, Refusal, Run, RunId};

use super::report;
use crate::{
    Caller, Error, Result, Service,
    coordinator::{Coordinator, Draft},
    folders::{self, RunFolder},
    orca,
    store::Durability,
};

/// The Runs whose successor is being made. They take no command meanwhile, as it would be left behind.
#[derive(Clone, Default)]
pub struct Publishing(Arc<Mutex<HashSet<RunId>>>);

impl Publishing {
    fn runs(&self) -> MutexGuard<'_, HashSet<RunId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn refuse(&self, id: &RunId) -> Result<(), Refusal> {
        if self.runs().contains(id) {
            return Err(Refusal::WrongState("this Run's draft is being published".into()));
        }
        Ok(())
    }
}

impl Service {
    pub(super) async fn publish_draft(
        &self,
        run: &Run,
        dry_run: bool,
        caller: Caller,
    ) -> Result<EditReport> {
        let (edited, _) = run.publication()?;
        let report = EditReport {
            landing: Landing::Successor,
            goes_on: edited.revives || run.mode == Mode::Running,
            undo: String::new(),
            ..report(run, &edited)?
        };
        if dry_run {
            return Ok(report);
        }
        let workspace = self.workspace_of(run, caller.workspace.as_deref())?;
        self.orca().check(&workspace).await?;
        // A caller that hangs up must not leave the two Runs half way.
        let service = self.clone();
        let handing_over = async move { service.hand_over(report, &workspace, caller).await };
        self.world.tasks.spawn(handing_over).await.map_err(|_| Error::ShuttingDown)?
    }

    async fn hand_over(
        &self,
        report: EditReport,
        workspace: &Path,
        caller: Caller,
    ) -> Result<EditReport> {
        let (id, base, publishing) =
            (report.run_id.clone(), report.revision, self.publishing.clone());
        let hold_still = move |coordinator: &mut Coordinator| {
            publishing.refuse(&id)?;
            let run = coordinator.run(&id)?.clone();
            run.check_revision(base)?;
            run.check_publishable()?;
            coordinator.change(&id, Durability::Crash, |draft| {
                draft.emit_all(draft.handle(&Command::Pause).unwrap_or_default());
            })?;
            publishing.runs().insert(id.clone());
            Ok((coordinator.environment(&id).filter(|_| run.is_active()).cloned(), run))
        };
        let (environment, old) = self.world.coordinator.ask(hold_still).await?;
        let made = self.make_successor(&old, workspace, &caller).await;

        let (successor, was_running) = (made.as_ref().ok().cloned(), old.mode == Mode::Running);
        let settle = move |draft: &mut Draft<'_>| match successor {
            Some(successor) => {
                draft.emit_all(draft.handle(&Command::Stop).unwrap_or_default());
                draft.emit(PlanEvent::Succeeded(successor).into());
            }
            None if was_running && draft.mode == Mode::Paused => draft.emit(Event::Started),
            None => {}
        };
        let id = old.id().clone();
        let settled = self
            .world
            .coordinator
            .ask(move |coordinator| coordinator.change(&id, Durability::PowerLoss, settle))
            .await;
        self.publishing.runs().remove(old.id());
        let (run_id, ()) = (made?, settled?);

        let caller =
            Caller { environment: environment.or(caller.environment), workspace: None, ..caller };
        let not_started = if report.goes_on { self.go_on(&run_id, caller).await } else { None };
        let revision = self.world.coordinator.read(&run_id, |run| run.editing.revision).await?;
        Ok(EditReport { run_id, revision, not_started, ..report })
    }

    async fn make_successor(&self, old: &Run, workspace: &Path, caller: &Caller) -> Result<RunId> {
        let (_, shown) = old.publication()?;
        let objective = shown.info.objective.clone();
        let tasks =
            shown.definitions().into_iter().filter(|def| !def.joins).map(Arc::unwrap_or_clone);
        let plan = Plan { tasks: tasks.collect(), ..Plan::default() };
        let pin = Event::Pinned(workspace.to_string_lossy().into_owned());
        let begin = |made| vec![shown.bequeath(made), pin];
        let id = orca::apply(&self.world, plan, &objective, workspace, begin).await?;

        // The successor is there, so the old Run must give way to it whatever happens now.
        if let Err(error) = self.pass_on_records(old, &id, caller).await {
            tracing::warn!(%error, "a successor is without some of its predecessor's records");
        }
        Ok(id)
    }

    /// Afterwards the old Run can be deleted without the successor losing anything.
    async fn pass_on_records(&self, old: &Run, successor: &RunId, caller: &Caller) -> Result<()> {
        let [from, to] = [old.id(), successor].map(|id| RunFolder::new(&self.world.home, id));
        let folders =
            from.records().into_iter().zip(to.records()).filter(|(from, _)| from.exists());
        for (from, to) in folders {
            folders::off_thread(move || folders::copy(&from, &to).map_err(Error::file(&from)))
                .await?;
        }
        if old.code.base.is_some() {
            let site = self.site(old, caller).await?;
            let next = crate::work::Site { folder: to, ..site.clone() };
            site.git.move_refs(&site.hidden_refs(), &next.hidden_refs()).await?;
        }
        Ok(())
    }
}
