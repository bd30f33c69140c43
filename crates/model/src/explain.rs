//! A Run in the words that people and the API see.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    Assembly, Attempt, Halt, Mode, Outcome, Phase, RequestKind, Role, Run, Seat, Task, TaskIndex,
    Verdict, index::Outlook,
};

const NAMES_SHOWN: usize = 3;

words!(
    /// A task's [`Phase`] in Orca's words.
    Status {
        Pending => "pending", Ready => "ready", Dispatched => "dispatched",
        Completed => "completed", Failed => "failed", Blocked => "blocked"
    }
);

words!(RunState {
    Idle => "idle", Running => "running", Paused => "paused", Waiting => "waiting",
    Completed => "completed", Failed => "failed", Stopped => "stopped"
});

/// How many tasks have each [`Status`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub pending: usize,
    pub ready: usize,
    pub dispatched: usize,
    pub completed: usize,
    pub failed: usize,
    pub blocked: usize,
}

impl Counts {
    pub fn of(&self, status: Status) -> usize {
        match status {
            Status::Pending => self.pending,
            Status::Ready => self.ready,
            Status::Dispatched => self.dispatched,
            Status::Completed => self.completed,
            Status::Failed => self.failed,
            Status::Blocked => self.blocked,
        }
    }

    pub fn total(&self) -> usize {
        Status::ALL.iter().map(|&status| self.of(status)).sum()
    }
}

impl RunState {
    /// We coordinate it, and it has not finished.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Running | Self::Waiting | Self::Paused)
    }
}

impl Status {
    fn phases(self) -> &'static [Phase] {
        match self {
            Self::Pending => &[Phase::Waiting, Phase::HeldBack],
            Self::Ready => &[Phase::Queued, Phase::Deferred, Phase::Passing],
            Self::Dispatched => &[Phase::Working],
            Self::Completed => &[Phase::Completed],
            Self::Failed => &[Phase::Failed],
            Self::Blocked => &[Phase::Asking, Phase::Gated],
        }
    }
}

impl Run {
    pub fn name(&self, task: TaskIndex) -> &str {
        self.task(task).def.name()
    }

    pub fn status(&self, task: TaskIndex) -> Status {
        let phase = self.phase(task);
        Status::ALL
            .iter()
            .copied()
            .find(|status| status.phases().contains(&phase))
            .expect("every phase has a status")
    }

    pub fn counts(&self) -> Counts {
        let count =
            |status: Status| status.phases().iter().map(|&phase| self.in_phase(phase).len()).sum();
        Counts {
            pending: count(Status::Pending),
            ready: count(Status::Ready),
            dispatched: count(Status::Dispatched),
            completed: count(Status::Completed),
            failed: count(Status::Failed),
            blocked: count(Status::Blocked),
        }
    }

    pub fn state(&self) -> RunState {
        let all_done = self.is_plan_completed();
        match self.mode {
            Mode::Running if self.only_waits() => RunState::Waiting,
            Mode::Running | Mode::Stopping => RunState::Running,
            Mode::Paused => RunState::Paused,
            _ if self.failure_of_result().is_some() => RunState::Failed,
            _ if all_done && !self.wants_finale() => RunState::Completed,
            Mode::Stopped => RunState::Stopped,
            Mode::Ended if self.is_exhausted() => RunState::Failed,
            Mode::Idle | Mode::Ended => RunState::Idle,
        }
    }

    /// Nothing moves until a person acts or an engine is back.
    fn only_waits(&self) -> bool {
        let working = self
            .live_attempts()
            .any(|(_, attempt)| attempt.open_requests().next().is_none() && !attempt.is_in_hand());
        let syncing = self.seat == Seat::Wanted
            || !self.editing.adding.is_empty()
            || self.unsynced().any(|task| remote_worker_left(self.task(task)).is_none());
        self.hold().is_some() || !(working || syncing || self.wants_finale() || self.is_exhausted())
    }

    /// What keeps the whole Run from going on, and how to mend it.
    pub fn hold(&self) -> Option<String> {
        let id = self.id();
        if let Some(successor) = &self.editing.successor {
            Some(format!("this Run was edited, and goes on as `{successor}`"))
        } else if self.trouble.is_some() {
            self.trouble.clone()
        } else if self.assembly == Assembly::Underway {
            Some("this Run's tasks are still being made in Orca".to_owned())
        } else if self.assembly == Assembly::CutShort {
            Some("making this Run in Orca was cut short; apply the plan again".to_owned())
        } else if !self.is_active() {
            None
        } else if self.seat == Seat::Lost {
            Some(format!(
                "another terminal took this Run in Orca, so nothing new starts; Run or `orca-dag run {id}` takes it back"
            ))
        } else if self.environment_lost {
            Some(format!(
                "the server restarted; `orca-dag` in the workspace or `orca-dag run {id}` supplies the environment to go on"
            ))
        } else if self.mode == Mode::Stopping || self.is_exhausted() {
            self.unreleased().find_map(|(task, _)| remote_worker_left(self.task(task)))
        } else {
            None
        }
    }

    /// Why the task is not running, or what its running worker waits for.
    pub fn reason(&self, index: TaskIndex) -> Option<String> {
        let task = self.task(index);
        Some(match self.phase(index) {
            Phase::Waiting => {
                match self.needs(index).iter().find(|&&need| self.task(need).outdated) {
                    Some(&need) => {
                        format!("waits for {}, which is out of date", self.short_label(need))
                    }
                    None => format!("waits for {}", self.needs_that_are(index, Outlook::Open)),
                }
            }
            Phase::HeldBack => {
                let direct =
                    self.needs(index).iter().find(|&&need| self.phase(need) == Phase::Failed);
                match direct {
                    Some(&need) => format!("needs {}, which failed", self.name(need)),
                    None => format!(
                        "needs {}, held back by a failure",
                        self.needs_that_are(index, Outlook::Doomed)
                    ),
                }
            }
            Phase::Asking => {
                format!("its gate is yet to be asked: {}", task.unasked.first()?.question)
            }
            Phase::Gated => match task.pending_gates().next() {
                Some(gate) => format!("waits for an answer: {}", gate.def.question),
                None => self.gist(task.open_referral()?),
            },
            Phase::Passing | Phase::Deferred | Phase::Queued => match self.outage_of(index) {
                Some(outage) if self.mode == Mode::Running => outage.why.clone(),
                _ => self.why_not_started(task),
            },
            Phase::Working => return why_working_waits(task.live_attempt()?).map(str::to_owned),
            Phase::Completed if task.verdict == Some(Verdict::Skipped) => "skipped".to_owned(),
            Phase::Completed if task.outdated => "out of date".to_owned(),
            Phase::Completed => format!("accepted anyway {}", task.last_work()?.waived?),
            Phase::Failed => match (task.refusal(), &task.verdict) {
                (Some(answer), _) => format!("refused at its gate: {answer}"),
                (None, Some(Verdict::Failed { why })) => why.clone(),
                (None, _) => return None,
            },
        })
    }

    fn needs_that_are(&self, task: TaskIndex, outlook: Outlook) -> String {
        let mut needs =
            self.needs(task).iter().filter(|&&need| self.index.nodes[need].outlook == outlook);
        let shown: Vec<_> =
            needs.by_ref().take(NAMES_SHOWN).map(|&need| self.short_label(need)).collect();
        match needs.count() {
            0 => shown.join(", "),
            more => format!("{} and {more} more", shown.join(", ")),
        }
    }

    /// The plan's id; a task made in Orca is better known by its title.
    pub fn short_label(&self, task: TaskIndex) -> &str {
        let def = &self.task(task).def;
        if self.on_orca()
            && def.alias.as_ref().is_none_or(|name| name.as_str().starts_with("task_"))
        {
            def.label()
        } else {
            def.name()
        }
    }

    fn why_not_started(&self, task: &Task) -> String {
        if task.drafted {
            return "held until the draft is published or discarded".to_owned();
        }
        let replaced = self.editing.successor.as_ref().and_then(|_| self.hold());
        if let Some(why) = replaced.or_else(|| remote_worker_left(task)) {
            return why;
        }
        let last = task.attempts.last().and_then(|attempt| attempt.ending.as_ref());
        match self.mode {
            Mode::Stopping | Mode::Stopped
                if matches!(last.map(|end| &end.outcome), Some(Outcome::Stopped { .. })) =>
            {
                "stopped; starts again on Run".to_owned()
            }
            Mode::Idle | Mode::Ended | Mode::Stopping | Mode::Stopped => "starts on Run".to_owned(),
            Mode::Paused => "the Run is paused".to_owned(),
            Mode::Running => match (self.hold(), &task.deferral) {
                (Some(hold), _) => hold,
                (None, Some(deferral)) if deferral.until.is_some() => deferral.why.clone(),
                _ if self.free_slots() == 0 => {
                    format!("waits for a free slot (max parallel is {})", self.max_parallel())
                }
                _ => "about to start".to_owned(),
            },
        }
    }
}

fn remote_worker_left(task: &Task) -> Option<String> {
    let attempt =
        task.attempts.iter().find(|attempt| attempt.awaits_release() && !attempt.succeeded())?;
    let server = attempt.agent.as_ref()?.on.as_ref()?;
    Some(format!(
        "a worker on the Orca server `{server}` may still be running; it is closed once that can be reached"
    ))
}

fn why_working_waits(attempt: &Attempt) -> Option<&'static str> {
    Some(match (attempt.halt, attempt.open_requests().next().map(|request| request.kind)) {
        (Some(Halt::Timeout), _) => "timed out; stopping",
        (Some(_), _) => "stopping",
        (_, Some(RequestKind::Question)) => "its worker waits for an answer",
        (_, Some(RequestKind::Escalation)) => "its worker asked for help",
        (_, Some(RequestKind::Permission)) => "its agent waits for permission",
        (_, Some(RequestKind::Prompt)) => "its worker is stuck on a prompt",
        (_, Some(RequestKind::Silent)) => "its worker has gone silent",
        (_, Some(RequestKind::Dead)) => "its worker died without a report",
        (None, None) => match attempt.role {
            Role::Review => "in review",
            Role::Resolve => "an agent resolves the conflict between its needs",
            Role::Work if attempt.worked.is_some() => "its work is being checked",
            Role::Work if attempt.by_hand => {
                "taken by hand; `orca-dag mark` ends it, and a retry gives it to an agent"
            }
            Role::Work => return None,
        },
    })
}
