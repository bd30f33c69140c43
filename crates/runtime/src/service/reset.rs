//! Clearing the tasks of every Run, as the original's API can.

use model::{Engine, Event};

use super::{Service, archive::is_active};
use crate::{Result, coordinator::Draft};

impl Service {
    /// Of every Run in Orca, which has no narrower reset.
    pub async fn reset(&self) -> Result<()> {
        self.clear_runs(&[Engine::Orca]).await
    }

    /// Like [`Service::reset`], and of every local Run too.
    pub async fn reset_all(&self) -> Result<()> {
        self.clear_runs(&[Engine::Orca, Engine::Local]).await
    }

    async fn clear_runs(&self, engines: &[Engine]) -> Result<()> {
        if let Some(busy) = self.active_runs().await?.first() {
            return Err(is_active(busy.id()).into());
        }
        match self.orca().reset().await {
            Err(error) if error.code() == "orca_missing" => {}
            reset => reset?,
        }
        let mut runs = self.stored_runs().await?;
        // A lane is nothing but its task.
        runs.retain(|run| {
            engines.contains(&run.engine) && run.counts.total() > 0 && run.surface.is_none()
        });
        for run in runs {
            let clear = |draft: &mut Draft<'_>| {
                if !draft.needs_attention() {
                    let all = draft.tasks.iter().map(|task| task.def.id.clone()).collect();
                    draft.emit(Event::TasksRemoved(all));
                }
            };
            self.world.coordinator.change(&run.id, clear).await?;
        }
        Ok(())
    }
}
