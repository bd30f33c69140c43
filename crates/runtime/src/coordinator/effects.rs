//! Makes the world match a Run's stored state. It compares rather than reacts to events, so the
//! same code starts an attempt and takes one up after a restart.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use model::{Attempt, Isolation, Role, Run, Steer, TaskId, TaskIndex, Worker};
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Ended, Job, RunLink, Talk, World, code_effects::CodeEffects};
use crate::{
    Environment, briefing,
    folders::RunFolder,
    local::tree::Tree,
    logs::Log,
    orca::{self, Session},
    work::{self, Engine},
};

const STEERING_QUEUE: usize = 16;

type AttemptKey = (TaskId, u32);

struct Running {
    halt: CancellationToken,
    part: (u32, model::Timestamp, bool),
}

pub(super) struct Effects {
    /// Each live attempt that is being carried out.
    jobs: HashMap<AttemptKey, Running>,
    code: CodeEffects,
    /// Attempts that were live before this server knew the Run.
    inherited: HashSet<AttemptKey>,
    releasing: HashSet<AttemptKey>,
    steering: HashMap<AttemptKey, mpsc::Sender<Steer>>,
    run_over: CancellationToken,
    session: Option<(Session, DropGuard)>,
    gone: bool,
}

fn key(run: &Run, task: TaskIndex, attempt: &Attempt) -> AttemptKey {
    (run.task(task).def.id.clone(), attempt.number)
}

impl Effects {
    pub fn new(run: &Run) -> Self {
        Self {
            jobs: HashMap::new(),
            code: CodeEffects::default(),
            inherited: run.live_attempts().map(|(task, attempt)| key(run, task, attempt)).collect(),
            releasing: HashSet::new(),
            steering: HashMap::new(),
            run_over: CancellationToken::new(),
            session: None,
            gone: false,
        }
    }

    pub fn reconcile(
        &mut self,
        run: &Run,
        link: &RunLink,
        environment: Option<&Environment>,
        world: &World,
    ) {
        let mut earlier = std::mem::take(&mut self.jobs);
        for (task, attempt) in run.live_attempts().filter(|(_, attempt)| !attempt.foreign) {
            let key = key(run, task, attempt);
            let is_checking = attempt.worked.is_some();
            let running = earlier.remove(&key).filter(|job| job.part == attempt.part());
            let running = running.unwrap_or_else(|| {
                let is_new =
                    !self.inherited.remove(&key) && (is_checking || attempt.worker.is_none());
                self.steering.remove(&key);
                let halt = self.launch(run, task, link, environment.filter(|_| is_new), world);
                Running { halt, part: attempt.part() }
            });
            if attempt.halt.is_some() {
                running.halt.cancel();
            }
            self.jobs.insert(key, running);
        }
        self.code.reconcile(run, link, environment, world);

        self.steering.retain(|key, _| self.jobs.contains_key(key));

        let earlier = std::mem::take(&mut self.releasing);
        for (task, attempt) in run.unreleased() {
            let key = key(run, task, attempt);
            if !earlier.contains(&key) {
                world.tasks.spawn(orca::release(
                    world.orca.clone(),
                    ended(run, task, attempt, link, world),
                ));
            }
            self.releasing.insert(key);
        }

        if !run.is_active() {
            std::mem::take(&mut self.run_over).cancel();
        }
    }

    fn launch(
        &mut self,
        run: &Run,
        index: TaskIndex,
        link: &RunLink,
        environment: Option<&Environment>,
        world: &World,
    ) -> CancellationToken {
        let (task, halt) = (run.task(index), CancellationToken::new());
        let attempt = task.live_attempt().cloned().unwrap_or_default();
        let folder = RunFolder::new(&world.home, run.id());
        let background = briefing::background(run, index, &folder);
        let goes_to_orca = run.on_orca()
            && attempt.role == Role::Work
            && (task.def.is_agent() || attempt.orca_worker().is_some());
        let job = Job {
            run: link.clone(),
            def: task.def.clone(),
            seq: run.seq,
            workspace: PathBuf::from(run.workspace.clone().unwrap_or_default()),
            needs_checkout: run.needs_checkout(index),
            worktree: None,
            orca: world.orca.clone(),
            folder,
            environment: environment.cloned(),
            prompt: briefing::prompt(run, index, background.as_deref()),
            background,
            answer: task.answer().cloned(),
            halt: halt.clone(),
            run_over: self.run_over.clone(),
            attempt,
        };
        if job.attempt.worked.is_some() {
            world.tasks.spawn(work::check(job));
            return halt;
        }
        let engine = if job.attempt.by_hand {
            Engine::Hand
        } else if goes_to_orca {
            let idle = self
                .idle_worker_for(run, &job)
                .map(|(task, attempt)| Box::new(ended(run, task, attempt, link, world)));
            Engine::Orca(self.session(link, world), idle)
        } else if run.converses(&job.attempt) {
            let (sender, steering) = mpsc::channel(STEERING_QUEUE);
            self.steering.insert(key(run, index, &job.attempt), sender);
            let talk = Talk {
                resume: run.conversation_to_resume(index).cloned(),
                is_lane: run.lane.is_some(),
                leases: world.leases.clone(),
                permissions: run.permissions(index),
                steering,
            };
            Engine::Agent(talk)
        } else {
            Engine::Shell
        };
        world.tasks.spawn(work::attempt(job, engine));
        halt
    }

    pub fn steering(&self, run: &Run, task: TaskIndex) -> Option<mpsc::Sender<Steer>> {
        self.steering.get(&key(run, task, run.task(task).live_attempt()?)).cloned()
    }

    /// Claims a worker that has just succeeded and is not being released yet.
    fn idle_worker_for<'r>(&mut self, run: &'r Run, job: &Job) -> Option<(TaskIndex, &'r Attempt)> {
        let suits = |attempt: &Attempt| {
            attempt.succeeded()
                && attempt.agent == job.attempt.agent
                && attempt.orca_worker().is_some_and(|worker| !worker.unsupervised)
        };
        let mut idle = run.unreleased().filter(|_| {
            run.info.reuse_workers
                && run.isolation() == Isolation::Shared
                && job.environment.is_some()
        });
        idle.find(|&(task, attempt)| {
            suits(attempt) && self.releasing.insert(key(run, task, attempt))
        })
    }

    fn session(&mut self, link: &RunLink, world: &World) -> Session {
        let start = || {
            let over = CancellationToken::new();
            (Session::start(world, link.clone(), over.clone()), over.drop_guard())
        };
        self.session.get_or_insert_with(start).0.clone()
    }

    /// A Run in Orca is watched while we act on it or somebody looks at it, and not otherwise.
    pub fn keep_session(&mut self, run: &Run, followed: bool, link: &RunLink, world: &World) {
        if run.on_orca() && !self.gone && (followed || run.needs_attention()) {
            self.session(link, world);
        } else {
            self.session = None;
        }
    }

    pub fn halt_all(&self) {
        self.jobs.values().for_each(|job| job.halt.cancel());
    }

    pub fn let_go(&mut self) {
        self.gone = true;
        self.code.let_go();
        self.session = None;
        self.run_over.cancel();
    }
}

fn ended(run: &Run, task: TaskIndex, attempt: &Attempt, link: &RunLink, world: &World) -> Ended {
    let def = &run.task(task).def;
    let log = Log::new(RunFolder::new(&world.home, run.id()).logs(def), attempt.number);
    Ended { run: link.clone(), task: def.id.clone(), attempt: attempt.clone(), log }
}

/// Ends what finished tasks left in the background of an earlier server.
pub(super) fn end_leftovers(run: &Run, world: &World) {
    let finished =
        run.tasks.iter().flat_map(|task| &task.attempts).filter(|attempt| !attempt.is_live());
    let groups = finished.fold(Tree::of_run(run.id()), |tree, attempt| match attempt.worker {
        Some(Worker::Process { pid, at }) => tree.with_group(pid, at),
        _ => tree,
    });
    world.tasks.spawn(groups.end());
}
