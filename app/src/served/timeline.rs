//! A Run's timeline as bars. Lengths are SVG attributes, as the page's policy forbids inline styles.

use leptos::prelude::*;
use model::{Attempt, Millis, Outcome, Piece, Status, TaskIndex, Timestamp};
use runtime::fleet::{Span, SpanKind, Timeline};

use super::piece;
use crate::{api::Chart, sketch::glyph};

const MOST_TRACKS: usize = 300;
const TICKS: u64 = 4;

fn tone(kind: SpanKind) -> &'static str {
    let status = match kind {
        SpanKind::Working => Status::Dispatched,
        SpanKind::Checking => Status::Ready,
        SpanKind::Slot => Status::Pending,
        SpanKind::Person => Status::Blocked,
    };
    status.as_str()
}

pub fn chart(timeline: &Timeline) -> Chart {
    let Timeline { run, tracks, critical_path, from, to, .. } = timeline;
    let mut is_critical = vec![false; tracks.len()];
    critical_path.iter().for_each(|&task| is_critical[task] = true);
    let mut shown: Vec<_> = (0..tracks.len())
        .filter(|&task| is_critical[task] || !tracks[task].spans.is_empty())
        .collect();
    let left_out = shown.len().saturating_sub(MOST_TRACKS);
    shown.sort_by_key(|&task| {
        let spans = &tracks[task].spans;
        let matters = run.task(task).live_attempt().is_some() || run.status(task) == Status::Failed;
        (!matters, spans.is_empty(), !is_critical[task])
    });
    shown.truncate(MOST_TRACKS);
    let place_on_path = |task| critical_path.iter().position(|&other| other == task);
    shown.sort_by_cached_key(|&task| {
        let start = tracks[task].spans.first().map(|span| span.from);
        (start.is_none(), start, place_on_path(task), task)
    });
    let bars = shown.into_iter().map(|task| track(timeline, task, is_critical[task]));
    let pieces = [summary(timeline, left_out), axis(to.since(*from))].into_iter().chain(bars);
    Chart { from: *from, to: *to, pieces: pieces.collect() }
}

fn summary(timeline: &Timeline, left_out: usize) -> Piece {
    let took = timeline.to.since(timeline.from);
    let words = match (timeline.run.is_active(), timeline.time_left) {
        (true, Some(left)) => {
            format!("{took} so far, about {} of work left", Millis(left.0.div_ceil(1000) * 1000))
        }
        (true, None) => format!("{took} so far, time left unknown"),
        (false, _) if took == Millis(0) => "Nothing has run yet".to_owned(),
        (false, _) => format!("Took {took}"),
    };
    let more = (left_out > 0).then(|| format!("{left_out} more tasks are not drawn"));
    let key =
        |kind: SpanKind| view! { <span class="swatch" data-tone=tone(kind)>{kind.words()}</span> };
    piece("gist", "", |id| {
        view! {
            <div id=id class="row">
                <strong>{words}</strong>
                {SpanKind::ALL.map(key)}
                <span class="critical">"critical path"</span>
                <span class="hint">{more}</span>
            </div>
        }
    })
}

fn axis(whole: Millis) -> Piece {
    let tick = |step: u64| {
        let time = (step > 0).then(|| Millis(whole.0 * step / TICKS).to_string());
        view! { <span>{time}</span> }
    };
    piece("axis", "", |id| view! { <div id=id>{(0..=TICKS).map(tick).collect_view()}</div> })
}

fn track(timeline: &Timeline, index: TaskIndex, is_critical: bool) -> Piece {
    let (task, track) = (timeline.run.task(index), &timeline.tracks[index]);
    let whole = timeline.to.since(timeline.from).0.max(1) as f64;
    let share = |span: Millis| format!("{:.2}%", span.0 as f64 * 100.0 / whole);
    let place = |at: Timestamp| share(at.since(timeline.from));
    let bar = |&Span { kind, from, to }: &Span| {
        view! { <rect data-tone=tone(kind) x=place(from) width=share(to.since(from)) y="3" height="16" rx="5" /> }
    };
    let ending = |attempt: &Attempt| {
        let ending = attempt.ending.as_ref()?;
        let status = match ending.outcome {
            Outcome::Succeeded { .. } => Status::Completed,
            Outcome::Failed { .. } | Outcome::Objected { .. } => Status::Failed,
            Outcome::Stopped { .. } | Outcome::Deferred { .. } => Status::Pending,
        };
        Some(
            view! { <svg x=place(ending.at) y="11" data-tone=status.as_str()><path d=glyph(status) /></svg> },
        )
    };
    let spent = SpanKind::ALL.into_iter().map(|kind| (kind, track.time_in(kind)));
    let spent = spent.filter(|&(_, time)| time > Millis(0));
    let spent: Vec<_> = spent.map(|(kind, time)| format!("{} {time}", kind.words())).collect();
    let words = if spent.is_empty() { "yet to start".to_owned() } else { spent.join(", ") };
    let named =
        format!("{}{}", if is_critical { "On the critical path: " } else { "" }, task.def.label());
    piece("tracks", task.def.id.as_str(), |id| {
        view! {
            <button id=id type="button" class="track" data-visit=task.def.id.to_string() title=words.clone() aria-label=format!("{named}, {words}")>
                <span><span class=is_critical.then_some("critical")>{task.def.label().to_owned()}</span></span>
                <svg aria-hidden="true">
                    {track.spans.iter().map(bar).collect_view()}
                    <rect class="hatch" width="100%" y="4" height="14" />
                    {task.attempts.iter().filter_map(ending).collect_view()}
                </svg>
            </button>
        }
    })
}
