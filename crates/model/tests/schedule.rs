//! The scheduler, driven by a pretend engine and a pretend person.

use std::sync::Arc;

use fastrand::Rng;
use orca_dag_model::*;

struct Sim {
    run: Run,
    log: Vec<Recorded>,
    now: Timestamp,
}

fn info(max_parallel: u32) -> RunInfo {
    RunInfo {
        id: "run".into(),
        objective: String::new(),
        ticket: None,
        engine: Engine::Local,
        created_at: Timestamp(0),
        max_parallel: Some(max_parallel),
        reuse_workers: false,
        terms: Default::default(),
        defaults: Agent::default(),
    }
}

fn task(id: &str, needs: &[&str]) -> TaskDef {
    TaskDef {
        needs: needs.iter().map(|&need| need.into()).collect(),
        ..TaskDef::new(id.into(), Work::Run(String::new()))
    }
}

impl Sim {
    fn start(tasks: Vec<TaskDef>, max_parallel: u32) -> Self {
        let mut sim =
            Self { run: Run::new(info(max_parallel)), log: Vec::new(), now: Timestamp(0) };
        sim.commit(vec![Event::TasksAdded(tasks.into_iter().map(Arc::new).collect())]);
        sim.command(&Command::Start);
        sim
    }

    fn commit(&mut self, mut events: Vec<Event>) {
        loop {
            for event in events {
                self.check(&event);
                self.log.push(Recorded { seq: self.run.seq + 1, at: self.now, event });
                self.run.apply(&self.log[self.log.len() - 1]);
            }
            events = self.run.decide(self.now);
            if events.is_empty() {
                return self.check_at_rest();
            }
        }
    }

    fn command(&mut self, command: &Command) {
        self.commit(self.run.handle(command).unwrap_or_default());
    }

    fn finish(&mut self, task: TaskIndex, outcome: Outcome) {
        self.commit(self.run.conclude(task, outcome));
    }

    fn working(&self) -> Vec<TaskIndex> {
        (0..self.run.tasks.len())
            .filter(|&task| self.run.task(task).live_attempt().is_some())
            .collect()
    }

    /// Worked out from the facts alone, not from the scheduler's index.
    fn has_released(&self, need: &TaskId) -> bool {
        let task = self.run.tasks.iter().find(|task| task.def.id == *need).unwrap();
        match task.verdict {
            Some(Verdict::Accepted { .. }) => !task.outdated,
            Some(Verdict::Skipped) => task.def.needs.iter().all(|need| self.has_released(need)),
            _ => false,
        }
    }

    fn may_go(&self, task: &Task) -> bool {
        let gate_is_open = task.def.gate.is_none()
            || task.gates.last().is_some_and(|gate| gate.approval().is_some());
        task.verdict.is_none()
            && task.live_attempt().is_none()
            && gate_is_open
            && task.def.needs.iter().all(|need| self.has_released(need))
    }

    fn check(&self, event: &Event) {
        let Event::Task(id, event) = event else { return };
        let task = self.run.task(self.run.find(id.as_str()).unwrap());
        match event {
            TaskEvent::Started { .. } => {
                assert!(self.may_go(task), "{id} starts out of turn");
                assert!(
                    self.working().len() < self.run.max_parallel() as usize,
                    "{id} goes over the cap"
                );
                assert!(self.run.mode == Mode::Running && !self.run.environment_lost);
                assert!(task.failures <= task.def.retries);
            }
            TaskEvent::GateAsked { .. } => {
                assert!(task.def.needs.iter().all(|need| self.has_released(need)))
            }
            TaskEvent::Settled(Verdict::Accepted { .. }) => {
                assert_eq!(task.verdict, None, "{id} is accepted twice")
            }
            _ => {}
        }
    }

    fn check_at_rest(&self) {
        let run = &self.run;
        if run.mode == Mode::Running
            && !run.environment_lost
            && self.working().len() < run.max_parallel() as usize
        {
            assert!(!run.tasks.iter().any(|task| self.may_go(task)), "a slot is left idle");
        }
        for task in 0..run.tasks.len() {
            assert!(
                matches!(run.status(task), Status::Dispatched | Status::Completed)
                    || run.reason(task).is_some()
            );
        }
    }

    /// A crash: only what was stored is left, and every live attempt is cut off.
    fn restart(&mut self) {
        let stored: Vec<Recorded> =
            serde_json::from_str(&serde_json::to_string(&self.log).unwrap()).unwrap();
        let mut replayed = Run::new(self.run.info.clone());
        stored.iter().for_each(|recorded| drop(replayed.apply(recorded)));
        let from_snapshot: Run =
            serde_json::from_str(&serde_json::to_string(&self.run).unwrap()).unwrap();
        assert!(replayed == self.run && from_snapshot == self.run);
        if self.run.is_active() {
            self.commit(vec![Event::EnvironmentLost]);
            self.working()
                .into_iter()
                .for_each(|task| self.finish(task, Outcome::failed("interrupted")));
            self.commit(vec![Event::EnvironmentSupplied]);
        }
    }

    /// What happens by itself, or for want of an answer. False when there is nothing.
    fn progress(&mut self, rng: &mut Rng) -> bool {
        if let Some(task) = rng.choice(self.working()) {
            let outcome = match self.run.task(task).live_attempt().unwrap().halt {
                Some(_) if rng.u8(..5) > 0 => Outcome::stopped(),
                _ if rng.u8(..5) == 0 => Outcome::failed("bad luck"),
                _ => succeeded(),
            };
            self.finish(task, outcome);
        } else if let Some(item) = rng.choice(self.run.inbox()) {
            let answers: &[_] = match item.kind {
                ItemKind::Outdated => &["Rerun", "Keep"],
                _ => &["approved", "approved", "approved", "No", "perhaps"],
            };
            let text = answers[rng.usize(..answers.len())].to_owned();
            self.command(&Command::Answer(item.id, Answer { text, note: None, by: Channel::Api }));
        } else {
            return false;
        }
        true
    }
}

fn succeeded() -> Outcome {
    Outcome::Succeeded { result: String::new() }
}

fn random_plan(rng: &mut Rng) -> Vec<TaskDef> {
    let density = rng.f32() * 0.4;
    let mut tasks: Vec<_> = (0..rng.usize(1..24))
        .map(|n| {
            let gate =
                (rng.u8(..5) == 0).then(|| GateDef { question: "Go?".into(), options: Vec::new() });
            let work = if gate.is_some() && rng.bool() {
                Work::Decision
            } else {
                Work::Run(String::new())
            };
            TaskDef {
                needs: (0..n)
                    .filter(|_| rng.f32() < density)
                    .map(|need| need.to_string().into())
                    .collect(),
                gate,
                retries: rng.u32(..3),
                timeout: rng.bool().then(|| Millis(rng.u64(1..40))),
                estimate: rng.bool().then(|| Millis(rng.u64(..100))),
                ..TaskDef::new(n.to_string().into(), work)
            }
        })
        .collect();
    rng.shuffle(&mut tasks);
    tasks
}

#[test]
fn random_runs_keep_order_and_cap_do_nothing_twice_and_end_with_a_reason() {
    let mut ends = [0; 2];
    for seed in 0..400 {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let mut sim = Sim::start(random_plan(&mut rng), rng.u32(1..6));
        for _ in 0..60 {
            sim.now = sim.now + Millis(rng.u64(..6));
            let any_task = sim.run.task(rng.usize(..sim.run.tasks.len())).def.id.clone();
            match rng.u8(..24) {
                0 => sim.restart(),
                1 => sim.command(&Command::Pause),
                2 => sim.command(&Command::Stop),
                3..=6 => sim.command(&Command::Start),
                7..=9 => sim.command(&Command::Retry(any_task)),
                10 => sim.command(&Command::Skip(any_task)),
                11 => sim.command(&Command::StopTask(any_task)),
                12 => sim.command(&Command::Choose(Choice::MaxParallel(rng.u32(1..6)))),
                _ => drop(sim.progress(&mut rng)),
            }
        }
        for _ in 0..2 {
            sim.command(&Command::Start);
            while sim.progress(&mut rng) {}
        }
        let counts = sim.run.counts();
        assert_eq!(counts.ready + counts.dispatched + counts.blocked, 0);
        assert_eq!(
            sim.run.state(),
            if counts.failed == 0 { RunState::Completed } else { RunState::Failed }
        );
        ends[usize::from(counts.failed > 0)] += 1;
    }
    assert!(ends.iter().all(|&count| count > 40), "both ends are exercised: {ends:?}");
}

#[track_caller]
fn check_order(tasks: Vec<TaskDef>, expected: &str) {
    let (mut sim, mut order) = (Sim::start(tasks, 1), String::new());
    while let [task] = sim.working()[..] {
        order += sim.run.name(task);
        sim.finish(task, succeeded());
    }
    assert_eq!(order, expected);
}

#[test]
fn the_longest_remaining_path_starts_first() {
    let plan = || vec![task("a", &[]), task("b", &[]), task("c", &["b"]), task("d", &["c"])];
    check_order(plan(), "bcad");
    let estimated = |(def, minutes): (TaskDef, u64)| TaskDef {
        estimate: Some(Millis(minutes * 60_000)),
        ..def
    };
    check_order(plan().into_iter().zip([10, 1, 1, 1]).map(estimated).collect(), "abcd");
}

#[test]
fn a_skipped_task_still_passes_on_its_own_needs() {
    let mut sim =
        Sim::start(vec![task("build", &[]), task("lint", &["build"]), task("ship", &["lint"])], 4);
    sim.command(&Command::Skip("lint".into()));
    assert_eq!((sim.run.status(1), sim.working()), (Status::Completed, vec![0]));
    sim.finish(0, succeeded());
    assert_eq!(sim.working(), [2]);
}

#[test]
fn waiting_for_a_person_does_not_count_toward_a_timeout() {
    let mut sim = Sim::start(vec![TaskDef { timeout: Some(Millis(100)), ..task("a", &[]) }], 1);
    sim.now = Timestamp(60);
    let question = TaskEvent::Requested {
        id: "q".into(),
        kind: RequestKind::Question,
        text: "?".into(),
        options: Vec::new(),
    };
    sim.commit(vec![sim.run.event(0, question)]);
    assert_eq!(sim.run.next_deadline(), None);
    sim.now = Timestamp(1_000);
    sim.command(&Command::Answer(
        "q".into(),
        Answer { text: "this".into(), note: None, by: Channel::Page },
    ));
    assert_eq!(sim.run.next_deadline(), Some(Timestamp(1_040)));
}
