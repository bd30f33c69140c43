//! How each event changes a Run. The server and the browser run this same code.

use std::{collections::HashSet, sync::Arc};

use crate::{
    Agent, Attempt, Checkout, Choice, Decision, Deferral, Ending, Engine, Event, Facts, Gate, Halt,
    Heartbeat, Millis, Mode, Next, Outcome, Recorded, Referral, Request, Role, Run, Seat, Task,
    TaskEvent, TaskId, TaskIndex, Timestamp, Verdict, Work, index::Index,
};

const FIRST_BACKOFF: u64 = 1_000;
const LONGEST_BACKOFF: u64 = 30_000;

/// What an event touched, so that a page redraws no more than that.
#[derive(Clone, Debug, PartialEq)]
pub enum Changed {
    /// Tasks were added or removed, so indexes may have moved.
    Shape,
    /// The Run's mode or settings, which can change any task's reason, harness or position.
    Run,
    /// These tasks, possibly with repeats.
    Tasks(Vec<TaskIndex>),
}

impl Run {
    pub fn apply(&mut self, recorded: &Recorded) -> Changed {
        let Recorded { seq, at, ref event } = *recorded;
        let facts = &mut self.facts;
        facts.seq = seq;
        match event {
            Event::Task(id, event @ TaskEvent::Stacked(lower)) => {
                let name = |id: &TaskId| self.find(id.as_str()).map(|task| self.name(task).into());
                let edge = name(lower).zip(name(id));
                self.facts.editing.stacked.extend(edge);
                self.facts.editing.revision += 1;
                self.apply_to_task(id, event, at);
                return self.reshape();
            }
            Event::Task(id, event) => {
                let touched = self.apply_to_task(id, event, at);
                let drops_result = !self.is_all_done() && self.facts.code.finale.take().is_some();
                return if drops_result { Changed::Run } else { Changed::Tasks(touched) };
            }
            Event::Plan(event) => return self.apply_to_plan(event),
            Event::TasksAdded(defs) => {
                facts.editing.revision += 1;
                let on_orca = facts.info.engine == Engine::Orca;
                facts.tasks.extend(defs.iter().map(|def| Task {
                    // Orca has yet to be told of a planned gate, or that the task is finished.
                    unsynced: on_orca && (def.gate.is_some() || def.done),
                    changed_at: if on_orca { seq } else { 0 },
                    ..Task::new(def.clone())
                }));
                return self.reshape();
            }
            Event::TasksRemoved(ids) => {
                facts.editing.revision += 1;
                let gone: HashSet<_> = ids.iter().collect();
                let removed = facts.tasks.extract_if(.., |task| gone.contains(&task.def.id));
                // `archive` must still find their worktrees.
                facts.editing.removed.extend(removed.filter(|task| !task.checkouts.is_empty()));
                return self.reshape();
            }
            Event::Pinned(workspace) => facts.workspace = Some(workspace.clone()),
            Event::Chosen(choice) => facts.choose(choice),
            Event::FallbackRead(choices) => facts.fallback = choices.clone(),
            Event::Assembly(assembly) => facts.assembly = *assembly,
            Event::Lane(lane) => facts.lane = Some(lane.clone()),
            Event::Allowed(request) => drop(facts.allowed.insert(request.clone())),
            Event::Outage(harness, event) => facts.apply_to_outage(harness, event, at),
            Event::Code(event) => facts.code.apply(event.clone()),
            Event::Answered(id, answer) => {
                facts.answers.push((id.clone(), answer.clone()));
            }
            Event::Started => {
                facts.code.archived = false;
                facts.mode = Mode::Running;
                facts.started_at.get_or_insert(at);
                facts.finished_at = None;
            }
            Event::Paused => facts.mode = Mode::Paused,
            Event::StopAsked => facts.mode = Mode::Stopping,
            Event::Finished => {
                facts.mode = if facts.mode == Mode::Stopping { Mode::Stopped } else { Mode::Ended };
                facts.finished_at = Some(at);
                facts.outages.clear();
                facts.environment_lost = false;
            }
            Event::EnvironmentLost => facts.environment_lost = true,
            Event::EnvironmentSupplied => facts.environment_lost = false,
            Event::Trouble(trouble) => facts.trouble.clone_from(trouble),
            Event::SeatWanted => facts.seat = Seat::Wanted,
            Event::SeatTaken(terminal) => {
                facts.seat = Seat::Held(terminal.clone());
                if self.is_active() {
                    let live = self.facts.tasks.iter_mut().filter_map(Task::live_attempt_mut);
                    live.for_each(|attempt| attempt.foreign = false);
                }
            }
            Event::SeatLost => facts.seat = Seat::Lost,
            Event::SeatLeft => facts.seat = Seat::Free,
            Event::Terminal(terminal) => facts.terminal.clone_from(terminal),
        }
        Changed::Run
    }

    /// For a copy that shows what an event would do. It gets no number and no time.
    pub fn suppose(&mut self, event: Event) {
        self.apply(&Recorded { seq: self.seq, at: self.info.created_at, event });
    }

    fn reshape(&mut self) -> Changed {
        self.facts.code.finale = None;
        self.index = Index::new(&self.facts.tasks);
        Changed::Shape
    }

    fn apply_to_task(&mut self, id: &TaskId, event: &TaskEvent, at: Timestamp) -> Vec<TaskIndex> {
        let mut touched = Vec::new();
        if let Some(index) = self.find(id.as_str()) {
            let (on_orca, seq) = (self.on_orca(), self.seq);
            let task = &mut self.facts.tasks[index];
            task.apply(event, at);
            if on_orca && !task.def.joins {
                task.track_sync(event, seq);
            }
            self.index.refresh(&self.facts.tasks, index, &mut touched);
        }
        touched
    }
}

impl Facts {
    fn choose(&mut self, choice: &Choice) {
        let by_task = &mut self.chosen.by_task;
        let mut each = |tasks: &[TaskId], change: &dyn Fn(&mut Agent)| {
            tasks.iter().for_each(|task| change(by_task.entry(task.clone()).or_default()));
        };
        match choice {
            Choice::Harness(tasks, harness) => {
                each(tasks, &|agent| {
                    *agent =
                        Agent { harness: harness.clone(), on: agent.on.take(), ..Agent::default() }
                });
            }
            Choice::Model(tasks, model) => each(tasks, &|agent| agent.model.clone_from(model)),
            Choice::Effort(tasks, effort) => each(tasks, &|agent| agent.effort.clone_from(effort)),
            Choice::On(tasks, on) => each(tasks, &|agent| agent.on.clone_from(on)),
            Choice::DefaultHarness(harness) => self.chosen.default_harness = Some(harness.clone()),
            Choice::MaxParallel(count) => self.chosen.max_parallel = Some(*count),
            Choice::Layout(layout) => self.chosen.layout = Some(layout.clone()),
            Choice::Permissions(permissions) => self.chosen.permissions = Some(*permissions),
            Choice::Isolation(isolation) => self.chosen.isolation = Some(*isolation),
            Choice::MayPush => self.code.may_push = true,
            Choice::Positions(moved) => self.positions.extend(moved.iter().cloned()),
            Choice::ClearPositions => self.positions.clear(),
        }
    }
}

impl Next {
    /// The attempt that it calls for, as it begins.
    fn attempt(&self, at: Timestamp) -> Attempt {
        let (role, worked, waived) = match self.clone() {
            Self::Work => (Role::Work, None, None),
            Self::Review => (Role::Review, None, None),
            Self::Resolve => (Role::Resolve, None, None),
            Self::Check { result, waived } => {
                let worked = Ending { at, outcome: Outcome::Succeeded { result } };
                (Role::Work, Some(Box::new(worked)), waived)
            }
        };
        Attempt { role, worked, waived, ..Attempt::default() }
    }
}

impl Task {
    fn live_attempt_mut(&mut self) -> Option<&mut Attempt> {
        self.attempts.last_mut().filter(|attempt| attempt.is_live())
    }

    fn apply(&mut self, event: &TaskEvent, at: Timestamp) {
        match event {
            TaskEvent::GateAsked { id, def } => {
                // Orca keeps only the labels, so the plan's own copy knows which options refuse.
                let planned =
                    self.unasked.iter().position(|unasked| unasked.question == def.question);
                let def =
                    planned.map_or_else(|| def.clone(), |position| self.unasked.remove(position));
                self.gates.push(Gate {
                    id: id.clone(),
                    def,
                    asked_at: at,
                    answer: None,
                    overruled: false,
                });
            }
            TaskEvent::GateAnswered { id, decision, answer } => {
                if let Some(gate) = self.gates.iter_mut().find(|gate| gate.id == *id) {
                    gate.answer = Some((*decision, answer.clone()));
                    self.unasked.extend((*decision == Decision::Unclear).then(|| gate.def.clone()));
                }
            }
            TaskEvent::Started { agent } => {
                self.begin(at, Attempt { agent: agent.clone(), ..self.next.attempt(at) })
            }
            TaskEvent::CheckedOut(checkout) => self.check_out(checkout),
            TaskEvent::Cleared { path, fate } => {
                let cleared = self.checkouts.iter_mut().filter(|checkout| checkout.path == *path);
                cleared.for_each(|checkout| checkout.fate = fate.clone());
            }
            TaskEvent::Next(next) => {
                self.referrals.pop_if(|referral| referral.answer.is_none());
                self.next = next.clone();
            }
            TaskEvent::Referred { id, matter } => {
                (self.next, self.deferral) = (Next::Work, None);
                let (id, matter) = (id.clone(), matter.clone());
                self.referrals.push(Referral { id, matter, asked_at: at, answer: None });
            }
            TaskEvent::ReferralAnswered(answer) => {
                let last = self.referrals.last_mut().into_iter();
                last.for_each(|referral| referral.answer = Some((at, answer.clone())));
            }
            TaskEvent::Superseded => self.supersede(),
            TaskEvent::Rerun => {
                self.supersede();
                self.unasked = self.def.gate.iter().cloned().collect();
                self.reopen();
            }
            TaskEvent::Stacked(need) if !self.def.needs.contains(need) => {
                Arc::make_mut(&mut self.def).needs.push(need.clone());
            }
            TaskEvent::Outdated => {
                self.outdated = matches!(self.verdict, Some(Verdict::Accepted { .. }));
            }
            TaskEvent::Kept => self.outdated = false,
            TaskEvent::Taken => self.begin(at, Attempt { by_hand: true, ..Attempt::default() }),
            TaskEvent::Held(gate) => self.unasked.push(gate.clone()),
            TaskEvent::Found { worker } => {
                self.begin(
                    at,
                    Attempt { foreign: true, worker: Some(worker.clone()), ..Attempt::default() },
                );
            }
            TaskEvent::Ended(outcome) => self.end(at, outcome),
            TaskEvent::Released { attempt: number } => {
                self.attempts
                    .iter_mut()
                    .filter(|attempt| attempt.number == *number)
                    .for_each(|attempt| attempt.released = true);
            }
            TaskEvent::Delivered { id } => self.undelivered.retain(|other| other != id),
            TaskEvent::Due => self.deferral.iter_mut().for_each(|deferral| deferral.until = None),
            TaskEvent::Settled(verdict) => {
                if !matches!(verdict, Verdict::Failed { .. }) {
                    self.gates
                        .iter_mut()
                        .for_each(|gate| gate.overruled |= gate.refusal().is_some());
                }
                self.unasked.clear();
                self.deferral = None;
                self.drop_plans();
                self.verdict = Some(verdict.clone());
            }
            TaskEvent::Reopened => self.reopen(),
            TaskEvent::Labelled(labels) => self.labels.clone_from(labels),
            TaskEvent::Prompted { prompt, timeout } => {
                let def = Arc::make_mut(&mut self.def);
                (def.work, def.timeout) = (Work::Spec(prompt.clone()), *timeout);
                self.reopen();
            }
            TaskEvent::Diverged | TaskEvent::Synced => {}
            _ => self.apply_to_live_attempt(event, at),
        }
    }

    fn apply_to_live_attempt(&mut self, event: &TaskEvent, at: Timestamp) {
        let Some(attempt) = self.live_attempt_mut() else { return };
        match event.clone() {
            TaskEvent::Prepared => attempt.prepared_at = Some(at),
            TaskEvent::Worked(outcome) => attempt.worked = Some(Box::new(Ending { at, outcome })),
            TaskEvent::Placed(worker) => attempt.worker = Some(worker),
            TaskEvent::Conversing(conversation) => attempt.conversation = Some(conversation),
            TaskEvent::Turn(turn) => attempt.turn = turn,
            TaskEvent::Spent(spent) => attempt.spent = Some(spent),
            TaskEvent::Heartbeat { phase } => attempt.heartbeat = Some(Heartbeat { at, phase }),
            TaskEvent::Halted(halt) => attempt.halt = Some(halt),
            TaskEvent::Requested { id, kind, text, options } => {
                attempt.requests.push(Request {
                    id,
                    kind,
                    text,
                    options,
                    asked_at: at,
                    answer: None,
                });
            }
            TaskEvent::RequestWithdrawn { id } => {
                attempt.requests.retain(|request| request.id != id)
            }
            TaskEvent::RequestAnswered { id, answer } => {
                if let Some(request) = attempt.requests.iter_mut().find(|request| request.id == id)
                {
                    request.answer = Some((at, answer));
                    if !request.kind.is_alarm() {
                        self.undelivered.push(id);
                    }
                }
            }
            _ => {}
        }
    }

    fn check_out(&mut self, checkout: &Checkout) {
        self.checkouts.pop_if(|last| last.path == checkout.path);
        self.checkouts.iter_mut().for_each(|earlier| earlier.superseded = true);
        self.checkouts.push(checkout.clone());
    }

    pub(crate) fn supersede(&mut self) {
        self.drop_plans();
        self.checkouts.iter_mut().for_each(|checkout| checkout.superseded = true);
    }

    /// Forgets what was to happen next, and what a person was asked about it.
    fn drop_plans(&mut self) {
        self.referrals.pop_if(|referral| referral.answer.is_none());
        (self.next, self.outdated) = (Next::Work, false);
    }

    fn begin(&mut self, at: Timestamp, attempt: Attempt) {
        (self.verdict, self.outdated) = (None, false);
        // Most tasks have one attempt, and a Run may have 10,000 tasks.
        self.attempts.reserve_exact(1);
        self.attempts.push(Attempt {
            number: self.attempts.len() as u32 + 1,
            started_at: at,
            ..attempt
        });
    }

    fn end(&mut self, at: Timestamp, outcome: &Outcome) {
        let Some(attempt) = self.live_attempt_mut() else { return };
        attempt.ending = Some(Ending { at, outcome: outcome.clone() });
        // Only a live conversation can switch, and an agent may list hundreds.
        attempt.conversation.iter_mut().for_each(|conversation| conversation.models = Vec::new());
        let (halt, is_work) = (attempt.halt, attempt.role == Role::Work);
        let began = attempt.worker.is_some() || attempt.worked.is_some();
        if is_work {
            self.next = Next::Work;
        }
        self.undelivered.clear();
        let earlier_deferral = self.deferral.take();
        match outcome {
            Outcome::Deferred { why } => {
                let times = earlier_deferral.map_or(0, |deferral| deferral.times);
                let wait = Millis((FIRST_BACKOFF << times.min(16)).min(LONGEST_BACKOFF));
                self.deferral =
                    Some(Deferral { why: why.clone(), until: Some(at + wait), times: times + 1 });
                if !began {
                    self.attempts.pop();
                }
            }
            Outcome::Objected { .. } => self.objections += 1,
            _ if !is_work => {}
            Outcome::Failed { .. } => {
                self.failures += u32::from(!matches!(halt, Some(Halt::Stop | Halt::Retry)))
            }
            Outcome::Stopped { .. } => self.failures += u32::from(halt == Some(Halt::Timeout)),
            Outcome::Succeeded { .. } => {}
        }
    }

    fn reopen(&mut self) {
        let mut was_refused = false;
        for gate in self.gates.iter_mut().filter(|gate| gate.refusal().is_some()) {
            gate.overruled = true;
            self.unasked.push(gate.def.clone());
            was_refused = true;
        }
        // Work that was done before a later gate refused it is not done twice.
        self.verdict.take_if(|verdict| !was_refused || matches!(verdict, Verdict::Failed { .. }));
        (self.failures, self.objections, self.outdated) = (0, 0, false);
        // A verdict given by hand in Orca must not be a way around the plan's gate.
        if self.verdict.is_none()
            && self.unasked.is_empty()
            && self.approval().is_none()
            && self.pending_gates().count() == 0
        {
            self.unasked.extend(self.def.gate.clone());
        }
    }

    fn track_sync(&mut self, event: &TaskEvent, seq: u64) {
        match event {
            TaskEvent::Worked(_) | TaskEvent::Rerun => self.report_heard = true,
            TaskEvent::Next(Next::Check { .. }) => self.report_heard = true,
            TaskEvent::Synced => self.report_heard = false,
            _ => {}
        }
        match event {
            TaskEvent::GateAsked { .. }
            | TaskEvent::GateAnswered { .. }
            | TaskEvent::Ended(_)
            | TaskEvent::Settled(_)
            | TaskEvent::Reopened
            | TaskEvent::Rerun
            | TaskEvent::Superseded
            | TaskEvent::ReferralAnswered(_)
            | TaskEvent::Diverged => self.unsynced = true,
            TaskEvent::Synced => self.unsynced = false,
            TaskEvent::Started { .. }
            | TaskEvent::Taken
            | TaskEvent::Found { .. }
            | TaskEvent::Placed(_)
            | TaskEvent::Released { .. } => {}
            _ => return,
        }
        self.changed_at = seq;
    }
}
