//! One task or lane, as a row of the fleet.

use std::{cmp::Reverse, collections::HashMap};

use model::{
    Cost, Millis, Phase, PullRequest, Run, RunId, Status, Task, TaskId, TaskIndex, Timestamp,
};
use serde::{Deserialize, Serialize};

use super::{Origin, Waiting, first_line};

/// How many finished rows without a label are shown, and for how long.
pub(crate) const FINISHED_ROWS: usize = 200;
const LATELY: Millis = Millis(3 * 24 * 3_600_000);
const FOR_GOOD: Timestamp = Timestamp(i64::MAX as u64);
const DONE: &str = "Done";
pub const USUAL_LABELS: [&str; 4] = ["In Review", "Blocked", DONE, "Draft"];

/// The first thing that each task asks.
type Questions = HashMap<TaskId, String>;

/// The most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Standing {
    NeedsYou,
    Running,
    Failed,
    /// Begun, and neither running nor finished.
    Stopped,
    Done,
}

impl Standing {
    pub const ALL: [Self; 5] =
        [Self::NeedsYou, Self::Running, Self::Failed, Self::Stopped, Self::Done];

    pub fn word(self) -> &'static str {
        match self {
            Self::NeedsYou => "needs you",
            Self::Running => "running",
            Self::Failed => "failed",
            Self::Stopped => "stopped",
            Self::Done => "done",
        }
    }

    /// `2 running`.
    pub fn counted(self, count: usize) -> String {
        let word = if self == Self::NeedsYou && count != 1 { "need you" } else { self.word() };
        format!("{count} {word}")
    }

    /// The status whose colour and mark it has.
    pub fn tone(self) -> Status {
        match self {
            Self::NeedsYou => Status::Blocked,
            Self::Running => Status::Dispatched,
            Self::Failed => Status::Failed,
            Self::Stopped => Status::Pending,
            Self::Done => Status::Completed,
        }
    }

    pub fn is_at_work(self) -> bool {
        matches!(self, Self::NeedsYou | Self::Running)
    }

    fn of(run: &Run, index: TaskIndex, asking: &Questions) -> Option<Self> {
        let task = run.task(index);
        Some(match run.phase(index) {
            _ if asking.contains_key(&task.def.id) => Self::NeedsYou,
            Phase::Working => Self::Running,
            Phase::Failed => Self::Failed,
            _ if task.attempts.is_empty() && task.labels.is_empty() => return None,
            Phase::Completed => Self::Done,
            _ => Self::Stopped,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FleetRow {
    pub run_id: RunId,
    pub task_id: TaskId,
    pub title: String,
    #[serde(flatten)]
    pub origin: Origin,
    pub is_lane: bool,
    /// The outside tool that started the lane.
    pub source: Option<String>,
    pub standing: Standing,
    /// At its gate.
    pub was_refused: bool,
    pub attempts: u32,
    /// `None` for a command.
    pub harness: Option<String>,
    pub model: Option<String>,
    pub branch: Option<String>,
    pub activity: String,
    pub active_at: Timestamp,
    pub started_at: Timestamp,
    /// How full the agent's context is, in percent.
    pub context: Option<u64>,
    pub cost: Option<Cost>,
    /// The Run's.
    pub pull_request: Option<PullRequest>,
    pub labels: Vec<String>,
}

impl FleetRow {
    fn new(run: &Run, index: TaskIndex, standing: Standing, asking: &Questions) -> Self {
        let task = run.task(index);
        let last = task.attempts.last();
        let planned = task.def.is_agent().then(|| run.agent(index));
        let working = task.live_attempt().or(task.tries().next_back());
        let agent = working.and_then(|attempt| attempt.agent.as_ref()).or(planned.as_ref());
        let in_use = last.and_then(|attempt| attempt.conversation.as_ref()?.model.clone());
        let phase = task.live_attempt().and_then(|live| live.heartbeat.as_ref()?.phase.clone());
        let result = || {
            let mut lines = task.result()?.lines().filter(|line| !line.trim().is_empty());
            // An agent sums up first, and a command last.
            if task.def.is_agent() { lines.next() } else { lines.next_back() }.map(str::to_owned)
        };
        let question = asking.get(&task.def.id).cloned();
        let activity = question.or_else(|| run.reason(index)).or(phase).or_else(result);
        Self {
            run_id: run.id().clone(),
            task_id: task.def.id.clone(),
            title: first_line(task.def.label()).unwrap_or_default(),
            origin: Origin::of(run),
            is_lane: run.lane.is_some(),
            source: run.lane.as_ref().and_then(|lane| lane.source.clone()),
            standing,
            was_refused: task.refusal().is_some(),
            attempts: task.attempts.len() as u32,
            harness: match working {
                Some(attempt) if attempt.by_hand => Some("by hand".to_owned()),
                _ => agent.and_then(|agent| first_line(agent.harness.as_str())),
            },
            model: in_use.or_else(|| agent?.model.clone()),
            branch: task.checkout().and_then(|checkout| checkout.branch.clone()),
            activity: activity.as_deref().and_then(first_line).unwrap_or_default(),
            active_at: active_at(run, task),
            started_at: last.map_or(active_at(run, task), |attempt| attempt.started_at),
            context: last.and_then(|attempt| attempt.spent.as_ref()?.context),
            cost: task.cost(),
            pull_request: run.code.pull_request.clone(),
            labels: task.labels.clone(),
        }
    }

    /// Its Run, or that it is a lane and whose.
    pub fn belongs_to(&self) -> String {
        match (&self.source, self.is_lane) {
            (Some(source), _) => format!("lane · from {source}"),
            (None, true) => "lane".to_owned(),
            (None, false) => self.origin.objective.clone(),
        }
    }

    /// All that a search looks through, in lower case.
    pub fn words(&self) -> String {
        let Self { title, origin, activity, .. } = self;
        let always = [title, self.task_id.as_str(), self.run_id.as_str(), &origin.objective];
        let more = [origin.project(), self.standing.word(), activity];
        let known = [&self.source, &self.harness, &self.model, &self.branch].into_iter().flatten();
        let all = always.into_iter().chain(more).chain(known.chain(&self.labels).map(|it| &**it));
        all.collect::<Vec<_>>().join(" ").to_lowercase()
    }

    pub(super) fn awaits_decision(&self) -> bool {
        self.standing == Standing::Failed
            && !self.was_refused
            && self.labels.iter().all(|label| label != DONE)
    }

    pub(crate) fn stays(&self) -> bool {
        stays(self.standing, &self.labels)
    }

    pub(crate) fn shown_until(&self) -> Timestamp {
        if self.stays() { FOR_GOOD } else { self.active_at + LATELY }
    }
}

/// The status whose colour a context has when it is this full.
pub fn pressure(percent: u64) -> Status {
    match percent {
        ..60 => Status::Completed,
        60..80 => Status::Dispatched,
        80.. => Status::Failed,
    }
}

/// It is listed however old it is.
fn stays(standing: Standing, labels: &[String]) -> bool {
    standing.is_at_work() || !labels.is_empty() && labels.iter().all(|label| label != DONE)
}

fn active_at(run: &Run, task: &Task) -> Timestamp {
    let worked = task.attempts.last().map(|attempt| {
        let beat = attempt.heartbeat.as_ref().map(|beat| beat.at);
        attempt.ending.as_ref().map(|ending| ending.at).or(beat).unwrap_or(attempt.started_at)
    });
    let asked = task
        .gates
        .last()
        .map(|gate| gate.asked_at)
        .max(task.referrals.last().map(|last| last.asked_at));
    worked.max(asked).unwrap_or(run.info.created_at)
}

/// Those that stay, and the latest of the others.
pub(crate) fn rows_of(run: &Run) -> Vec<(TaskIndex, FleetRow)> {
    if run.code.archived || run.editing.successor.is_some() {
        return Vec::new();
    }
    let inbox = run.inbox().into_iter().rev();
    let asking: Questions = inbox.map(|item| (item.task_id, item.question)).collect();
    let begun =
        (0..run.tasks.len()).filter_map(|task| Some((task, Standing::of(run, task, &asking)?)));
    let (staying, mut passing): (Vec<_>, Vec<_>) =
        begun.partition(|&(task, standing)| stays(standing, &run.task(task).labels));
    passing.sort_by_cached_key(|&(task, _)| Reverse(active_at(run, run.task(task))));
    passing.truncate(FINISHED_ROWS);
    let row = |(task, standing)| (task, FleetRow::new(run, task, standing, &asking));
    staying.into_iter().chain(passing).map(row).collect()
}

/// Drops what is too old, and puts the rest in an order that output does not disturb.
pub(crate) fn arrange(rows: &mut Vec<FleetRow>, inbox: &[Waiting], now: Timestamp) {
    rows.sort_by_key(|row| Reverse(row.active_at));
    let mut passing = 0;
    rows.retain(|row| {
        passing += usize::from(!row.stays());
        row.stays() || row.shown_until() > now && passing <= FINISHED_ROWS
    });
    let ranked = inbox.iter().enumerate().rev();
    let ranks: HashMap<_, _> =
        ranked.map(|(rank, it)| ((&it.item.run_id, &it.item.task_id), rank)).collect();
    rows.sort_by_cached_key(|row| {
        let rank = ranks.get(&(&row.run_id, &row.task_id)).copied();
        let time = if row.standing.is_at_work() { row.started_at } else { row.active_at };
        (row.standing, rank, Reverse(time), row.run_id.clone(), row.task_id.clone())
    });
}
