//! What a Run took and cost, and what Runs like it usually do.

use std::collections::BTreeMap;

use model::{Cost, Millis, Phase, Run, RunId, RunState, Status, Task, Timestamp};
use serde::{Deserialize, Serialize};

use super::{SpanKind, Timeline, name_of};

/// Of a task or a whole Run. `None` is unknown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    pub time_ms: Option<Millis>,
    pub attempts: u64,
    pub tokens: Option<u64>,
    pub cost: Option<Cost>,
}

/// Those of a completed Run, and of each task that was completed by working, by name.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    whole: Option<Figures>,
    tasks: BTreeMap<String, Figures>,
}

/// Across the Runs of one workflow.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Medians {
    /// How many Runs they are taken from.
    pub runs: usize,
    /// Of those that completed.
    pub whole: Option<Figures>,
    pub tasks: BTreeMap<String, Figures>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub run_id: RunId,
    pub objective: String,
    pub state: RunState,
    #[serde(flatten)]
    pub whole: Figures,
    /// Agents' tasks that gave no figure, and so are not in the Run's.
    pub tasks_without_tokens: usize,
    pub tasks_without_cost: usize,
    pub time_left_ms: Option<Millis>,
    pub critical_path: Vec<String>,
    pub tasks: Vec<TaskReport>,
    pub medians: Medians,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskReport {
    pub id: String,
    pub label: String,
    pub status: Status,
    pub is_agent: bool,
    #[serde(flatten)]
    pub figures: Figures,
    pub working_ms: Millis,
    pub checking_ms: Millis,
    pub waiting_for_slot_ms: Millis,
    pub waiting_for_person_ms: Millis,
}

impl Figures {
    fn of_task(task: &Task, now: Timestamp) -> Self {
        let times = task.attempts.iter().map(|attempt| attempt.duration(now).0);
        Self {
            time_ms: times.reduce(u64::saturating_add).map(Millis),
            attempts: task.attempts.len() as u64,
            tokens: task.tokens(),
            cost: task.cost(),
        }
    }

    fn of_run(run: &Run, now: Timestamp) -> Self {
        let costs: Vec<_> = run.tasks.iter().filter_map(Task::cost).collect();
        Self {
            time_ms: run.started_at.map(|start| run.finished_at.unwrap_or(now).since(start)),
            attempts: run.tasks.iter().map(|task| task.attempts.len() as u64).sum(),
            tokens: run.tasks.iter().filter_map(Task::tokens).reduce(u64::saturating_add),
            cost: Cost::total(&costs),
        }
    }

    /// Each figure's median among those that have it.
    fn median(all: &[&Self]) -> Self {
        let whole = |pick: fn(&Self) -> Option<u64>| {
            median(all.iter().filter_map(|one| pick(one)).map(|value| value as f64))
                .map(|value| value.round() as u64)
        };
        let costs = || all.iter().filter_map(|one| one.cost.as_ref());
        let amount = median(costs().map(|cost| cost.amount));
        Self {
            time_ms: whole(|one| Some(one.time_ms?.0)).map(Millis),
            attempts: whole(|one| Some(one.attempts)).unwrap_or_default(),
            tokens: whole(|one| one.tokens),
            cost: Cost::total(costs()).zip(amount).map(|(sum, amount)| Cost { amount, ..sum }),
        }
    }
}

pub(super) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}

/// By what a Run knows the earlier ones that tell how long its tasks take.
pub(crate) struct Kin {
    /// The same for all Runs of one workflow.
    pub tasks: String,
    /// The same for one plan while tasks are added to it or taken away.
    pub objective: String,
}

impl Kin {
    pub fn of(run: &Run) -> Self {
        let planned = run.tasks.iter().map(|task| &task.def).filter(|def| def.is_planned());
        let mut names: Vec<_> = planned.map(|def| def.name()).collect();
        names.sort_unstable();
        let workspace = run.workspace.as_deref().unwrap_or_default();
        // Every lane's task has the same name.
        let own = run.lane.as_ref().map_or("", |_| run.id().as_str());
        let key = |text: &str| {
            format!("{:016x}", model::stable_hash(&format!("{workspace}\n{own}\n{text}")))
        };
        Self { tasks: key(&names.join("\n")), objective: key(&run.info.objective) }
    }
}

impl Record {
    /// Of a Run with other tasks, whose whole is no measure of this one's.
    pub(crate) fn of_tasks_only(self) -> Self {
        Self { whole: None, ..self }
    }
}

/// For a Run that is not active, whose figures do not depend on the time.
pub(crate) fn figures_of(run: &Run) -> Record {
    if run.editing.successor.is_some() {
        return Record::default();
    }
    let never = Timestamp::default();
    let done = run.in_phase(Phase::Completed).map(|task| run.task(task));
    let worked = done.filter(|task| task.attempts.last().is_some_and(model::Attempt::succeeded));
    Record {
        whole: (run.state() == RunState::Completed).then(|| Figures::of_run(run, never)),
        tasks: worked
            .map(|task| (task.def.name().to_owned(), Figures::of_task(task, never)))
            .collect(),
    }
}

impl Medians {
    pub(crate) fn of(records: &[Record]) -> Self {
        let mut by_task = BTreeMap::<_, Vec<_>>::new();
        for (name, figures) in records.iter().flat_map(|record| &record.tasks) {
            by_task.entry(name).or_default().push(figures);
        }
        let wholes: Vec<_> = records.iter().filter_map(|record| record.whole.as_ref()).collect();
        let of_task = |(name, all): (&String, Vec<_>)| (name.clone(), Figures::median(&all));
        Self {
            runs: records.iter().filter(|record| !record.tasks.is_empty()).count(),
            whole: (!wholes.is_empty()).then(|| Figures::median(&wholes)),
            tasks: by_task.into_iter().map(of_task).collect(),
        }
    }
}

impl Report {
    pub(crate) fn new(timeline: &Timeline, medians: Medians, now: Timestamp) -> Self {
        let run = &timeline.run;
        let of_task = |(index, task): (usize, &Task)| {
            let time_in = |kind| timeline.tracks[index].time_in(kind);
            TaskReport {
                id: task.def.name().to_owned(),
                label: task.def.label().to_owned(),
                status: run.status(index),
                is_agent: task.def.is_agent(),
                figures: Figures::of_task(task, now),
                working_ms: time_in(SpanKind::Working),
                checking_ms: time_in(SpanKind::Checking),
                waiting_for_slot_ms: time_in(SpanKind::Slot),
                waiting_for_person_ms: time_in(SpanKind::Person),
            }
        };
        let tasks: Vec<_> = run.tasks.iter().enumerate().map(of_task).collect();
        let agents = || tasks.iter().filter(|task| task.is_agent && task.figures.attempts > 0);
        Self {
            run_id: run.id().clone(),
            objective: name_of(run),
            state: run.state(),
            whole: Figures::of_run(run, now),
            tasks_without_tokens: agents().filter(|task| task.figures.tokens.is_none()).count(),
            tasks_without_cost: agents().filter(|task| task.figures.cost.is_none()).count(),
            time_left_ms: timeline.time_left,
            critical_path: timeline.critical_path.iter().map(|&at| run.name(at).into()).collect(),
            tasks,
            medians,
        }
    }
}
