//! An attempt's output, followed as it grows.

use gloo_timers::callback::{Interval, Timeout};
use leptos::{html::Pre, prelude::*, task::spawn_local};
use model::LogPage;

use super::Subject;
use crate::{api, ui::text::sentence};

/// Older text is let go, since laying out a long `<pre>` again and again would stall the page.
const KEPT_BYTES: usize = 64 * 1024;
const PAUSE_BETWEEN_READS_MS: u32 = 120;
/// Orca announces no output, so a live worker's has to be asked for.
const ORCA_POLL_MS: u32 = 2_000;
/// Within this many pixels of the end, the view stays at the end.
const FOLLOW_SLACK: i32 = 24;

/// The end of a log.
#[derive(Debug, Default, PartialEq)]
struct Tail {
    text: String,
    /// Where to read on from. `None` asks for the end.
    next: Option<u64>,
    /// Something came before `text`.
    cut: bool,
}

impl Tail {
    /// Takes in a page, and says whether more is waiting.
    fn absorb(&mut self, page: LogPage) -> bool {
        if page.replaces || self.next != Some(page.start) {
            self.text.clear();
            self.cut = page.start > 0 && !page.replaces;
        }
        self.text.push_str(&page.text);
        if self.text.len() > KEPT_BYTES {
            self.text.drain(..self.text.ceil_char_boundary(self.text.len() - KEPT_BYTES));
            self.cut = true;
        }
        let behind = page.end.saturating_sub(page.next);
        self.next = (behind <= KEPT_BYTES as u64).then_some(page.next);
        behind > 0 && page.next > page.start
    }
}

pub fn output(subject: Subject, attempt: u32) -> AnyView {
    let board = subject.board;
    let tail = RwSignal::new(Tail::default());
    let trouble = RwSignal::new(None::<String>);
    let (wanted, busy) = (RwSignal::new(true), RwSignal::new(false));
    let element = NodeRef::<Pre>::new();
    let at_end = StoredValue::new(true);

    Effect::new(move || {
        if !wanted.get() || busy.get() {
            return;
        }
        wanted.set(false);
        busy.set(true);
        let reading =
            api::read_log(board.id(), subject.id.get_value(), attempt, tail.read_untracked().next);
        spawn_local(async move {
            let page = reading.await;
            if tail.is_disposed() {
                return;
            }
            trouble.set(page.as_ref().err().map(ToString::to_string));
            if page.is_ok_and(|page| tail.write().absorb(page)) {
                wanted.set(true);
            }
            Timeout::new(PAUSE_BETWEEN_READS_MS, move || _ = busy.try_set(false)).forget();
        });
    });

    // Whether it is live, and whether in Orca. Its end, like a mended connection, may bring more.
    let life = subject.watch(move |run, at| {
        let live = run.task(at).attempt(attempt).filter(|attempt| attempt.is_live());
        live.map(|live| live.orca_worker().is_some())
    });
    Effect::new(move |_: Option<Option<Interval>>| {
        if board.session.connected.get() {
            wanted.set(true);
        }
        let poll = move || _ = (!document().hidden()).then(|| wanted.try_set(true));
        (life.get() == Some(true)).then(|| Interval::new(ORCA_POLL_MS, poll))
    });
    Effect::new(move || {
        if board.fresh_output.read().contains(&subject.id.read_value()) {
            wanted.set(true);
        }
    });

    let text = Memo::new(move |_| match (tail.read().text.as_str(), life.get()) {
        ("", Some(_)) => "No output yet.".to_owned(),
        ("", None) if tail.read().next.is_none() => "Reading…".to_owned(),
        ("", None) => "No output.".to_owned(),
        (text, _) => text.to_owned(),
    });
    Effect::new(move || {
        text.track();
        request_animation_frame(move || {
            if let Some(pre) = element.try_get_untracked().flatten().filter(|_| at_end.get_value())
            {
                pre.set_scroll_top(pre.scroll_height());
            }
        });
    });
    let scrolled = move |event| {
        let pre: web_sys::Element = event_target(&event);
        at_end.set_value(
            pre.scroll_top() + pre.client_height() + FOLLOW_SLACK >= pre.scroll_height(),
        );
    };
    let remark = Memo::new(move |_| {
        let whole = || {
            format!(
                "this is the end; `orca-dag logs {} {}` has more.",
                board.id(),
                *subject.id.read_value()
            )
        };
        trouble.get().or_else(|| tail.read().cut.then(whole))
    });
    view! {
        <pre class="output" role="region" aria-label="Output" tabindex="0" node_ref=element on:scroll=scrolled>{text}</pre>
        {move || remark.get().map(|remark| view! { <p class="hint">{sentence(&remark)}</p> })}
    }
    .into_any()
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
        Tail { text: text.to_owned(), next, cut }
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
        assert_eq!((read.text.chars().count(), read.cut), (KEPT_BYTES / 3, true));
    }
}
