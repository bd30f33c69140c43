//! Where each task's time went, found by playing a Run's events again.

use std::collections::HashMap;

use model::{
    Attempt, Changed, Millis, Mode, Phase, Recorded, Role, Run, RunInfo, TaskId, TaskIndex,
    Timestamp, Work,
};

use super::{Medians, figures::median};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanKind {
    Working,
    /// Artifacts, `verify` and an agent's review.
    Checking,
    /// It could start, and waits for a slot or for the engine.
    Slot,
    Person,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub kind: SpanKind,
    pub from: Timestamp,
    pub to: Timestamp,
}

/// One task's spans, in order.
#[derive(Clone, Debug, Default)]
pub struct Track {
    pub spans: Vec<Span>,
    open: Option<(SpanKind, Timestamp)>,
}

pub struct Timeline {
    pub run: Run,
    pub from: Timestamp,
    pub to: Timestamp,
    /// One for each of the Run's tasks.
    pub tracks: Vec<Track>,
    /// The chain that decided, or is expected to decide, when the Run ends. First task first.
    pub critical_path: Vec<TaskIndex>,
    /// If nobody keeps it waiting. `None` unless it is active and there is something to go by.
    pub time_left: Option<Millis>,
}

impl SpanKind {
    pub const ALL: [Self; 4] = [Self::Working, Self::Checking, Self::Slot, Self::Person];

    pub fn words(self) -> &'static str {
        match self {
            Self::Working => "working",
            Self::Checking => "checking",
            Self::Slot => "waiting for a slot",
            Self::Person => "waiting for a person",
        }
    }

    fn of(run: &Run, task: TaskIndex) -> Option<Self> {
        match (run.task(task).live_attempt(), run.phase(task), run.mode) {
            (Some(live), ..) if live.open_requests().next().is_some() => Some(Self::Person),
            (Some(live), ..) if live.worked.is_some() || live.role == Role::Review => {
                Some(Self::Checking)
            }
            (Some(_), ..) => Some(Self::Working),
            (_, Phase::Gated, Mode::Running | Mode::Paused) => Some(Self::Person),
            (_, Phase::Queued | Phase::Deferred, Mode::Paused) => Some(Self::Person),
            (_, Phase::Queued | Phase::Deferred, Mode::Running) => Some(Self::Slot),
            _ => None,
        }
    }
}

impl Track {
    pub fn time_in(&self, kind: SpanKind) -> Millis {
        let spans = self.spans.iter().filter(|span| span.kind == kind);
        Millis(spans.map(|span| span.to.since(span.from).0).sum())
    }

    fn turn(&mut self, kind: Option<SpanKind>, at: Timestamp) {
        if self.open.map(|(open, _)| open) != kind {
            let closed = std::mem::replace(&mut self.open, kind.map(|kind| (kind, at)));
            let span = closed.map(|(kind, from)| Span { kind, from, to: at });
            self.spans.extend(span.filter(|span| span.to > span.from));
        }
    }
}

impl Timeline {
    pub(crate) fn new(info: RunInfo, events: &[Recorded], usual: &Medians, now: Timestamp) -> Self {
        let (mut run, mut by_id) = (Run::new(info), HashMap::<TaskId, Track>::new());
        for recorded in events {
            let mode = run.mode;
            let touched = match run.apply(recorded) {
                Changed::Tasks(tasks) => tasks,
                Changed::Run if run.mode == mode => continue,
                Changed::Run | Changed::Shape => (0..run.tasks.len()).collect(),
            };
            for task in touched {
                let track = by_id.entry(run.task(task).def.id.clone()).or_default();
                track.turn(SpanKind::of(&run, task), recorded.at);
            }
        }
        let mut tracks: Vec<_> =
            run.tasks.iter().map(|task| by_id.remove(&task.def.id).unwrap_or_default()).collect();
        tracks.iter_mut().for_each(|track| track.turn(None, now));
        let spans = || tracks.iter().flat_map(|track| &track.spans);
        let from = spans().map(|span| span.from).chain(run.started_at).min().unwrap_or(now);
        let last = spans().map(|span| span.to).chain(run.finished_at).max().unwrap_or(from);
        let to = if run.is_active() { now } else { last };
        let (critical_path, time_left) = forecast(&run, &tracks, usual, to);
        Self { run, from, to, tracks, critical_path, time_left }
    }
}

/// In milliseconds, for tasks so short that twice their time means nothing.
const GRACE: u64 = 1000;

/// How much longer each task will work. `None` where there is nothing to go by.
fn work_left(run: &Run, tracks: &[Track], usual: &Medians) -> Vec<Option<u64>> {
    let worked = |task: TaskIndex| {
        tracks[task].time_in(SpanKind::Working).0 + tracks[task].time_in(SpanKind::Checking).0
    };
    // A command says nothing about how long an agent takes.
    let typical = [false, true].map(|is_agent| {
        let like = |&task: &TaskIndex| {
            run.task(task).def.is_agent() == is_agent
                && run.task(task).attempts.last().is_some_and(Attempt::succeeded)
        };
        median(run.in_phase(Phase::Completed).filter(like).map(|task| worked(task) as f64))
    });
    let left = |task: TaskIndex| {
        let def = &run.task(task).def;
        let is_over = matches!(run.phase(task), Phase::Completed | Phase::Failed | Phase::HeldBack);
        if is_over || def.work == Work::Decision || !run.is_active() {
            return Some(0);
        }
        let before = usual.tasks.get(def.name()).and_then(|figures| figures.time_ms);
        let typical = typical[usize::from(def.is_agent())].map(|time| Millis(time as u64));
        let Millis(expected) = before.or(def.estimate).or(typical)?;
        // Of a task that has far overrun, nothing is known any more.
        (worked(task) <= expected.saturating_mul(2) + GRACE)
            .then(|| expected.saturating_sub(worked(task)).max(1))
    };
    (0..run.tasks.len()).map(left).collect()
}

fn forecast(
    run: &Run,
    tracks: &[Track],
    usual: &Medians,
    now: Timestamp,
) -> (Vec<TaskIndex>, Option<Millis>) {
    let left = work_left(run, tracks, usual);
    let needs: Vec<_> = (0..run.tasks.len()).map(|task| run.needs(task).to_vec()).collect();
    // When each ends, and how long the chain to it is, by which ties go to the later task.
    let mut ends = vec![(Timestamp::default(), 0); needs.len()];
    for task in model::needs_first(&needs) {
        let (ready, depth) = needs[task].iter().map(|&need| ends[need]).max().unwrap_or_default();
        let end = match left[task].unwrap_or(1) {
            0 => ready.max(tracks[task].spans.last().map_or(ready, |span| span.to)),
            work => ready.max(now) + Millis(work),
        };
        ends[task] = (end, depth + 1);
    }
    let latest = |tasks: &mut dyn Iterator<Item = TaskIndex>| tasks.max_by_key(|&task| ends[task]);
    let last = latest(&mut (0..needs.len()));
    let before = |&task: &TaskIndex| latest(&mut needs[task].iter().copied());
    let mut path: Vec<_> = std::iter::successors(last, before).take(needs.len()).collect();
    path.retain(|&task| run.is_active() || !tracks[task].spans.is_empty());
    path.reverse();

    let work = left.into_iter().try_fold(0, |sum: u64, work| Some(sum.saturating_add(work?)));
    let time_left = work.zip(last).filter(|_| run.is_active()).map(|(work, last)| {
        ends[last].0.since(now).max(Millis(work / u64::from(run.max_parallel())))
    });
    (path, time_left)
}
