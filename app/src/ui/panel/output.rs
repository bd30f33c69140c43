//! An attempt's output, followed as it grows.

use gloo_timers::callback::Interval;
use leptos::prelude::*;
use model::{LogPage, Stage};

use super::{
    Subject,
    tail::{Growing, Place, Reader, follow, scroller},
};
use crate::api;

/// Older text is let go, since laying out a long text again and again would stall the page.
const KEPT_BYTES: usize = 64 * 1024;

/// Orca announces no output, so a live worker's has to be asked for.
const ORCA_POLL_MS: u32 = 2_000;

/// The end of a log.
#[derive(Debug, Default, PartialEq)]
struct Tail {
    text: String,
    place: Place,
}

impl Growing for Tail {
    type Page = LogPage;
    const PAUSE_BETWEEN_READS_MS: u32 = 120;

    fn place(&self) -> Place {
        self.place
    }

    fn absorb(&mut self, page: LogPage) -> bool {
        if page.replaces || self.place.next != Some(page.start) {
            self.text.clear();
            self.place.cut = page.start > 0 && !page.replaces;
        }
        self.text.push_str(&page.text);
        if self.text.len() > KEPT_BYTES {
            self.text.drain(..self.text.ceil_char_boundary(self.text.len() - KEPT_BYTES));
            self.place.cut = true;
        }
        self.place.advance(page.start, page.next, page.end, KEPT_BYTES as u64)
    }
}

/// Of the attempt itself, or of one of its stages.
pub fn output(subject: Subject, attempt: u32, stage: Option<Stage>) -> AnyView {
    let read =
        move |from| api::read_log(subject.board.id(), subject.id.get_value(), attempt, stage, from);
    let Reader::<Tail> { tail, wanted, remark } = follow(subject, read);

    // Whether it is live, and whether in Orca. Its end may bring more.
    let life = subject.watch(move |run, at| {
        let live = run.task(at).attempt(attempt).filter(|attempt| attempt.is_live());
        live.map(|live| live.orca_worker().is_some())
    });
    Effect::new(move |_: Option<Option<Interval>>| {
        wanted.set(true);
        let poll = move || _ = (!document().hidden()).then(|| wanted.try_set(true));
        (life.get() == Some(true)).then(|| Interval::new(ORCA_POLL_MS, poll))
    });

    let text = Memo::new(move |_| match (tail.read().text.as_str(), life.get()) {
        ("", Some(_)) => "No output yet.".to_owned(),
        ("", None) if tail.read().place.next.is_none() => "Reading…".to_owned(),
        ("", None) => "No output.".to_owned(),
        (text, _) => text.to_owned(),
    });
    (scroller("output", stage.map_or("Output", heading), text, text.into_any()), remark).into_any()
}

pub fn heading(stage: Stage) -> &'static str {
    match stage {
        Stage::Setup => "Setup",
        Stage::Verify => "Check",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(text: &str, start: u64, end: u64) -> LogPage {
        LogPage {
            text: text.to_owned(),
            start,
            next: start + text.len() as u64,
            end,
            replaces: false,
        }
    }

    fn tail(text: &str, next: Option<u64>, cut: bool) -> Tail {
        Tail { text: text.to_owned(), place: Place { next, cut } }
    }

    #[test]
    fn pages_join_unless_something_lies_between_them() {
        let screen = LogPage { replaces: true, ..page("screen", 0, 6) };
        let cases = [
            (page("cd", 2, 4), tail("abcd", Some(4), false), false),
            (page("cd", 2, 9), tail("abcd", Some(4), false), true),
            (page("xy", 7, 9), tail("xy", Some(9), true), false),
            (page("cd", 2, 1 << 30), tail("abcd", None, false), true),
            (screen, tail("screen", Some(6), false), false),
        ];
        for (page, expected, more) in cases {
            let mut read = tail("ab", Some(2), false);
            assert_eq!((read.absorb(page), read), (more, expected));
        }
    }

    #[test]
    fn old_text_is_dropped_between_characters() {
        let mut read = Tail::default();
        let text = "図".repeat(KEPT_BYTES);
        read.absorb(page(&text, 0, text.len() as u64));
        assert_eq!((read.text.chars().count(), read.place.cut), (KEPT_BYTES / 3, true));
    }
}
