//! The effects that belong to no attempt: removing spent worktrees, and making the result.

use std::collections::HashSet;

use model::{Mode, Run, Worker};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{RunLink, World};
use crate::{
    Environment,
    folders::RunFolder,
    work::{self, Finale, Site, Spent},
};

#[derive(Default)]
pub(super) struct CodeEffects {
    /// By their paths.
    clearing: HashSet<String>,
    finale: Option<DropGuard>,
}

impl CodeEffects {
    pub fn reconcile(
        &mut self,
        run: &Run,
        link: &RunLink,
        environment: Option<&Environment>,
        world: &World,
    ) {
        let folder = || RunFolder::new(&world.home, run.id());
        let earlier = std::mem::take(&mut self.clearing);
        for (index, checkout) in run.spent_checkouts() {
            self.clearing.insert(checkout.path.clone());
            let Some(base) = run.code.base.as_ref().filter(|_| !earlier.contains(&checkout.path))
            else {
                continue;
            };
            let task = run.task(index);
            let groups = task.attempts.iter().filter_map(|attempt| match attempt.worker {
                Some(Worker::Process { pid, at })
                    if !checkout.superseded && !run.converses(attempt) =>
                {
                    Some((pid, at))
                }
                _ => None,
            });
            let environment = environment.cloned().unwrap_or_else(Environment::of_this_process);
            let spent = Spent {
                run: link.clone(),
                task: task.def.id.clone(),
                site: Site::new(base, folder(), &environment),
                plan: run.code.plan.clone(),
                checkout: checkout.clone(),
                groups: groups.collect(),
            };
            world.tasks.spawn(work::clear(world.orca.clone(), spent));
        }

        let is_due = matches!(run.mode, Mode::Running | Mode::Paused) && run.wants_finale();
        match environment.filter(|_| is_due) {
            None => self.finale = None,
            Some(_) if self.finale.as_ref().is_some_and(|own| !own.token().is_cancelled()) => {}
            Some(environment) => {
                let halt = CancellationToken::new();
                self.finale = Some(halt.clone().drop_guard());
                let (link, run, environment) = (link.clone(), run.clone(), environment.clone());
                world.tasks.spawn(work::finale(Finale {
                    link,
                    run,
                    folder: folder(),
                    environment,
                    halt,
                }));
            }
        }
    }

    pub fn let_go(&mut self) {
        self.finale = None;
    }
}
