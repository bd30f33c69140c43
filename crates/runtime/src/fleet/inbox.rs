//! The inbox of all Runs, with how much each item holds up.

use std::cmp::Reverse;

use model::{InboxItem, ItemKind, Phase, Run, TaskIndex};
use serde::{Deserialize, Serialize};

use super::Origin;

/// An item of the inbox, with its context.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Waiting {
    #[serde(flatten)]
    pub item: InboxItem,
    #[serde(flatten)]
    pub origin: Origin,
    /// The tasks that cannot finish before it is answered, its own included.
    pub holds_up: usize,
    /// The Run's unfinished tasks that wait for nobody.
    pub can_go_on: usize,
    /// An answer takes the Run from the terminal that has it in Orca.
    pub takes_over: bool,
}

impl Waiting {
    /// `2 tasks wait, 1 can go on`.
    pub fn context(&self) -> String {
        let wait = if self.holds_up == 1 { "task waits" } else { "tasks wait" };
        match self.can_go_on {
            0 => format!("{} {wait}, nothing else can go on", self.holds_up),
            others => format!("{} {wait}, {others} can go on", self.holds_up),
        }
    }
}

/// That which holds up the most first, and of those the oldest.
pub(crate) fn rank(inbox: &mut [Waiting]) {
    inbox.sort_by(|one, other| {
        let key = |it: &Waiting| (Reverse(it.holds_up), it.item.asked_at);
        key(one).cmp(&key(other)).then_with(|| one.item.run_id.cmp(&other.item.run_id))
    });
}

pub fn waiting_in(run: &Run) -> Vec<Waiting> {
    // For each task, the number of the last item that was found to hold it up.
    let mut held_by = vec![0; run.tasks.len()];
    let mut count_held = |(item, number): (InboxItem, usize)| {
        let (mut next, mut count) = (stopped_by(run, &item), 0);
        while let Some(task) = next.pop() {
            if passes_delay_on(run, task) && std::mem::replace(&mut held_by[task], number) != number
            {
                count += usize::from(is_open(run, task));
                next.extend(run.dependents(task));
            }
        }
        (item, count.max(1))
    };
    let counted: Vec<_> = run.inbox().into_iter().zip(1..).map(&mut count_held).collect();
    let is_free = |&task: &TaskIndex| held_by[task] == 0 && is_open(run, task);
    let is_held = run.hold().is_some();
    let can_go_on = (0..run.tasks.len()).filter(is_free).filter(|_| !is_held).count();
    let (origin, takes_over) = (Origin::of(run), run.would_take_seat());
    let waiting = |(item, holds_up)| Waiting {
        item,
        origin: origin.clone(),
        holds_up,
        can_go_on,
        takes_over,
    };
    counted.into_iter().map(waiting).collect()
}

/// The tasks that the item itself keeps from going on.
fn stopped_by(run: &Run, item: &InboxItem) -> Vec<TaskIndex> {
    let meets_limit = |&task: &TaskIndex| {
        !matches!(run.phase(task), Phase::Working | Phase::Completed)
            && run.outage_of(task).is_some_and(|outage| outage.id == item.id)
    };
    match item.kind {
        ItemKind::Limit => (0..run.tasks.len()).filter(meets_limit).collect(),
        ItemKind::Outdated => {
            run.outdated().flat_map(|task| run.dependents(task)).copied().collect()
        }
        _ => run.find(item.task_id.as_str()).into_iter().collect(),
    }
}

fn is_open(run: &Run, task: TaskIndex) -> bool {
    !matches!(run.phase(task), Phase::Completed | Phase::Failed | Phase::HeldBack)
}

/// The dependents of a skipped task still wait for its needs.
fn passes_delay_on(run: &Run, task: TaskIndex) -> bool {
    is_open(run, task) || run.task(task).verdict == Some(model::Verdict::Skipped)
}
