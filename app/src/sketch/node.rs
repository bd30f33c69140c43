//! One task as a crayoned card.

use std::fmt::{self, Write};

use layout::{NODE_HEIGHT, NODE_WIDTH};
use model::{Harness, Millis, Phase, Run, Status, TaskDef, TaskIndex, Timestamp, Verdict, Work};

use super::{
    Escaped, Point, Rect,
    pen::Pen,
    text::{clip, width, wrap},
};

const PADDING: f64 = 13.0;
const LEFT: f64 = PADDING - NODE_WIDTH / 2.0;
const TEXT_WIDTH: f64 = NODE_WIDTH - 2.0 * PADDING;
const CORNER: f64 = 10.0;
const BADGE_SIZE: f64 = 14.0;
const FOOT_SIZE: f64 = 15.0;

/// How much of a node is worth drawing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// One path, marked with its status.
    Block,
    /// The card, with its title as large as will fit.
    Title,
    Full,
}

impl Detail {
    pub fn at(scale: f64) -> Self {
        match scale {
            ..0.2 => Self::Block,
            ..0.5 => Self::Title,
            _ => Self::Full,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Block => "block",
            Self::Title => "title",
            Self::Full => "full",
        }
    }
}

/// What a node shows. Two equal looks draw the same, so only a change costs anything.
#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    pub status: Status,
    /// Its status in words.
    pub word: &'static str,
    /// In full, for a screen reader and the tooltip.
    pub title: String,
    pub selected: bool,
    /// `None` for a [`Detail::Block`].
    pub caption: Option<Caption>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Caption {
    detail: Detail,
    badge: String,
    /// The duration and the attempt count.
    record: String,
    asks: bool,
    is_outdated: bool,
}

impl Look {
    pub fn of(run: &Run, index: TaskIndex, detail: Detail, now: Timestamp) -> Self {
        let caption = (detail != Detail::Block).then(|| Caption {
            detail,
            badge: badge(run, index),
            record: record(run, index, now),
            asks: asks(run, index),
            is_outdated: run.task(index).outdated,
        });
        let (word, title) = (task_word(run, index), run.task(index).def.label().to_owned());
        Self { status: run.status(index), word, title, selected: false, caption }
    }

    /// The node's drawing, as one element, and what it is called. `name` seeds the wobble.
    pub fn markup(&self, name: &str, centre: Point) -> String {
        let mut out = self.drawing(name, centre);
        if self.caption.is_some() {
            let _ = write!(out, "<title>{}</title>", self.spoken());
        }
        out
    }

    fn spoken(&self) -> impl fmt::Display {
        fmt::from_fn(|f| write!(f, "{}, {}", Escaped(&self.title), self.word))
    }

    fn drawing(&self, name: &str, centre: Point) -> String {
        let mut out = String::new();
        if self.caption.is_none() && !self.selected {
            block(&mut out, self, centre);
            return out;
        }
        let mut pen = Pen::new(Pen::seed(name));
        let (x, y) = centre.into();
        let _ = write!(out, r#"<g transform="translate({x} {y})">"#);
        if self.selected {
            let mut pen = Pen::new(!Pen::seed(name));
            pen.outline(Rect::of_node(Point::default()).grown(Point::new(11.0, 11.0)), 22.0, 2.5);
            path(&mut out, "ring", &pen.lift());
        }
        match &self.caption {
            None => block(&mut out, self, Point::default()),
            Some(caption) => {
                // Work that is out of date loses its colouring.
                let coloured = if caption.is_outdated { Status::Pending } else { self.status };
                card(&mut out, &mut pen, coloured, caption.detail);
                self.write(&mut out, &mut pen, caption);
            }
        }
        out + "</g>"
    }

    fn write(&self, out: &mut String, pen: &mut Pen, caption: &Caption) {
        if caption.detail == Detail::Full {
            title(out, &self.title, [23.0, 19.0], -9.0);
            stamp(out, "mark", glyph(self.status), Point::new(LEFT + 6.0, 21.0));
            let foot = format!("{}{}", self.word, caption.record);
            let foot = clip(&foot, (TEXT_WIDTH - 17.0) / FOOT_SIZE);
            text(out, "foot", Point::new(LEFT + 17.0, 26.0), FOOT_SIZE, &foot);
            tape(out, pen, &caption.badge);
        } else {
            title(out, &self.title, [32.0, 27.0], 0.0);
            if self.status != Status::Pending {
                let corner = Point::new(NODE_WIDTH / 2.0 - 6.0, 2.0 - NODE_HEIGHT / 2.0);
                stamp(out, "seal", DISC, corner);
                stamp(out, "seal-mark", glyph(self.status), corner);
            }
        }
        if caption.asks {
            let corner = Point::new(4.0 - NODE_WIDTH / 2.0, -2.0 - NODE_HEIGHT / 2.0);
            stamp(out, "asks", DISC, corner);
            text(out, "asks-mark", corner + Point::new(-4.0, 7.0), 23.0, "?");
        }
    }
}

const DISC: &str = "M0-14C8-15 14-8 14 0S8 14 0 14-15 8-14 0-8-13 0-14Z";

/// A small sign for each status, about 12 pixels across and centred on the origin.
pub fn glyph(status: Status) -> &'static str {
    match status {
        Status::Pending => "M0-4.5C3-5 5-2 4.5.5S2 5-.5 4.5-5 2-4.5-.5-2-4.5 1-4.5",
        Status::Ready => "M-3.5-5 5 0-3.5 5Z",
        Status::Dispatched => "M-6 2-1-5-2 5 4-4 3 4 6 0",
        Status::Completed => "M-5.5 0-2 4.5Q1-2 6-5.5",
        Status::Failed => "M-4.5-4.5 4.5 5M4.5-5-4.5 4.5",
        Status::Blocked => "M-2.5-5-3 5M3-5 2.5 5",
    }
}

/// A status as the page says it.
pub fn status_word(status: Status) -> &'static str {
    match status {
        Status::Dispatched => "running",
        Status::Completed => "done",
        other => other.as_str(),
    }
}

pub fn task_word(run: &Run, index: TaskIndex) -> &'static str {
    match run.phase(index) {
        _ if asks(run, index) => "needs you",
        _ if run.task(index).drafted => "in the draft",
        Phase::HeldBack => "held back",
        Phase::Completed if run.task(index).verdict == Some(Verdict::Skipped) => "skipped",
        Phase::Completed if run.task(index).outdated => "out of date",
        Phase::Completed
            if run.task(index).last_work().is_some_and(|work| work.waived.is_some()) =>
        {
            "accepted anyway"
        }
        _ => status_word(run.status(index)),
    }
}

fn asks(run: &Run, index: TaskIndex) -> bool {
    let live = run.task(index).live_attempt();
    run.phase(index) == Phase::Gated || live.is_some_and(|live| live.open_requests().count() > 0)
}

/// Who does the task, in a word: the harness that is at work or has finished, or else the next.
fn badge(run: &Run, index: TaskIndex) -> String {
    let task = run.task(index);
    let program = |harness: &Harness| {
        let first = harness.as_str().split_whitespace().next().unwrap_or_default();
        first.rsplit('/').next().unwrap_or_default().trim_matches(['\'', '"']).to_owned()
    };
    let settled = matches!(run.phase(index), Phase::Working | Phase::Completed);
    match (
        &task.def.work,
        task.live_attempt().or(task.tries().next_back()).and_then(|last| last.harness()),
    ) {
        _ if settled && task.last_work().is_some_and(|work| work.by_hand) => "by hand".to_owned(),
        (Work::Run(_), _) => "shell".to_owned(),
        (Work::Decision, _) => "gate".to_owned(),
        (Work::Spec(_), Some(harness)) if settled => program(harness),
        (Work::Spec(_), _) => program(&run.agent(index).harness),
    }
}

fn record(run: &Run, index: TaskIndex, now: Timestamp) -> String {
    let task = run.task(index);
    let Some(last) = task.live_attempt().or(task.tries().next_back()) else {
        return foretaste(&task.def);
    };
    let mut record = match (last.duration(now), last.is_live()) {
        (Millis(..1000), true) => String::new(),
        (Millis(span), true) => format!(" · {}", Millis(span - span % 1000)),
        (span, false) => format!(" · {span}"),
    };
    if let tries @ 2.. = task.tries().count() {
        let _ = write!(record, " · try {tries}");
    }
    record
}

/// What a task that has not begun will have to pass.
fn foretaste(def: &TaskDef) -> String {
    let hurdles = [
        (" · gate", def.gate.is_some() && def.work != Work::Decision),
        (" · check", def.verify.is_some() || !def.artifacts.is_empty()),
        (" · review", def.review.is_some()),
    ];
    hurdles.into_iter().filter(|&(_, has_it)| has_it).map(|(word, _)| word).collect()
}

/// It is drawn in place and has no `<title>`, because thousands of either would slow the page.
fn block(out: &mut String, look: &Look, centre: Point) {
    let mark = match look.status {
        Status::Pending => "",
        Status::Ready => "m87 14 44 22-44 22z",
        Status::Dispatched => "m25 56 50-40 5 40 50-40 5 40 50-40",
        Status::Completed => "m75 36 22 20 42-40",
        Status::Failed => "m79 14 52 44m0-44-52 44",
        Status::Blocked => "m91 14v44m28-44v44",
    };
    let (x, y) = Rect::of_node(centre).low.into();
    let (width, height) = (NODE_WIDTH as i32, NODE_HEIGHT as i32);
    let _ = write!(
        out,
        r#"<path class="block" role="img" aria-label="{}" d="M{x} {y}h{width}v{height}h-{width}z{mark}"/>"#,
        look.spoken()
    );
}

/// The paper, the colouring and the outline.
fn card(out: &mut String, pen: &mut Pen, status: Status, detail: Detail) {
    let frame = Rect::of_node(Point::default());
    pen.outline(frame, CORNER, 1.9);
    let outline = pen.lift();
    pen.outline(frame, CORNER * 0.6, 2.8);
    let second_pass = pen.lift();
    path(out, "paper", &outline);

    let mut colour = |class, gap, lean| {
        pen.hatch(frame.grown(Point::new(-6.0, -6.0)), gap, lean);
        let _ = write!(out, r#"<path class="{class}" pathLength="100" d="{}"/>"#, pen.lift());
    };
    match status {
        Status::Pending => {}
        Status::Ready | Status::Blocked => colour("wax", 17.0, 44.0),
        Status::Completed => colour("wax", 11.5, 40.0),
        Status::Failed => [42.0, -42.0].into_iter().for_each(|lean| colour("wax", 24.0, lean)),
        Status::Dispatched => {
            colour("wax", 15.0, 40.0);
            colour("wax scribble", 19.0, 52.0);
        }
    }
    path(out, "outline", &outline);
    if detail == Detail::Full {
        path(out, "second-pass", &second_pass);
        if status != Status::Pending {
            path(out, "grain", &outline);
        }
    }
}

/// One line at the first size if that fits, or else up to two at the second, centred on `middle`.
fn title(out: &mut String, title: &str, [large, small]: [f64; 2], middle: f64) {
    let (size, (first, second)) = match wrap(title, TEXT_WIDTH / large) {
        (only, None) => (large, (only, None)),
        _ => (small, wrap(title, TEXT_WIDTH / small)),
    };
    let (baseline, half_lead) = (middle + size * 0.3, size * 0.47);
    match second {
        None => text(out, "title", Point::new(LEFT, baseline), size, &first),
        Some(second) => {
            text(out, "title", Point::new(LEFT, baseline - half_lead), size, &first);
            text(out, "title", Point::new(LEFT, baseline + half_lead), size, &second);
        }
    }
}

/// The harness, on a strip of tape across the top right corner.
fn tape(out: &mut String, pen: &mut Pen, badge: &str) {
    let label = clip(badge, 6.0);
    let length = (width(&label) * BADGE_SIZE) as i32 + 18;
    let (x, y) = (NODE_WIDTH as i32 / 2 - length - 4, -(NODE_HEIGHT as i32) / 2 - 12);
    let _ = write!(
        out,
        r#"<g class="badge" data-harness="{}" transform="translate({x} {y})rotate({})"><path d="M0 0h{length}l-2 4 2 5-2 4 2 5H0l2-5-2-4 2-5Z"/>"#,
        Escaped(&label),
        pen.tremble(3.4) as i32,
    );
    text(out, "harness", Point::new(9.0, 13.0), BADGE_SIZE, &label);
    out.push_str("</g>");
}

fn path(out: &mut String, class: &str, data: &str) {
    let _ = write!(out, r#"<path class="{class}" d="{data}"/>"#);
}

fn stamp(out: &mut String, class: &str, data: &str, at: Point) {
    let (x, y) = at.into();
    let _ = write!(out, r#"<path class="{class}" transform="translate({x} {y})" d="{data}"/>"#);
}

fn text(out: &mut String, class: &str, at: Point, size: f64, words: &str) {
    let ((x, y), size, words) = (at.into(), size as u32, Escaped(words));
    let _ =
        write!(out, r#"<text class="{class}" x="{x}" y="{y}" font-size="{size}">{words}</text>"#);
}
