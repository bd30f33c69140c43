//! Following the end of something that grows: reading on, and keeping the view at the end.

use gloo_timers::callback::Timeout;
use leptos::{html::Div, prelude::*, task::spawn_local};

use super::Subject;
use crate::{api::Failure, ui::text::sentence};

/// Within this many pixels of the end, the view stays at the end.
const FOLLOW_SLACK: i32 = 24;

/// How far a log or a transcript has been read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    /// Where to read on from. `None` asks for the end.
    pub next: Option<u64>,
    /// Something came before what is kept.
    pub cut: bool,
}

impl Place {
    /// Moves past a page, and says whether more is waiting. A reader that is more than `kept`
    /// bytes behind jumps to the end.
    pub fn advance(&mut self, start: u64, next: u64, end: u64, kept: u64) -> bool {
        let behind = end.saturating_sub(next);
        self.next = (behind <= kept).then_some(next);
        behind > 0 && next > start
    }
}

pub trait Growing: Default + Send + Sync + 'static {
    type Page;
    const PAUSE_BETWEEN_READS_MS: u32;

    fn place(&self) -> Place;
    /// Takes in a page, and says whether more is waiting.
    fn absorb(&mut self, page: Self::Page) -> bool;
}

pub struct Reader<T> {
    pub tail: RwSignal<T>,
    /// Set it to have the next page read.
    pub wanted: RwSignal<bool>,
    /// Why it cannot be read, or that there is more than is shown.
    pub remark: AnyView,
}

/// Reads whenever the task has new output, or a lost connection is mended.
pub fn follow<T: Growing, F: Future<Output = Result<T::Page, Failure>> + 'static>(
    subject: Subject,
    read: impl Fn(Option<u64>) -> F + 'static,
) -> Reader<T> {
    let board = subject.board;
    let (tail, trouble) = (RwSignal::new(T::default()), RwSignal::new(None::<String>));
    let (wanted, busy) = (RwSignal::new(true), RwSignal::new(false));
    Effect::new(move || {
        if !wanted.get() || busy.get() {
            return;
        }
        wanted.set(false);
        busy.set(true);
        let reading = read(tail.read_untracked().place().next);
        spawn_local(async move {
            let page = reading.await;
            if tail.is_disposed() {
                return;
            }
            trouble.set(page.as_ref().err().map(ToString::to_string));
            if page.is_ok_and(|page| tail.write().absorb(page)) {
                wanted.set(true);
            }
            Timeout::new(T::PAUSE_BETWEEN_READS_MS, move || _ = busy.try_set(false)).forget();
        });
    });
    Effect::new(move || {
        if board.session.connected.get() {
            wanted.set(true);
        }
    });
    Effect::new(move || {
        if board.fresh_output.read().contains(&subject.id.read_value()) {
            wanted.set(true);
        }
    });
    let remark = Memo::new(move |_| {
        let whole = || {
            let (run, task) = (board.id(), subject.id.get_value());
            format!("this is the end; `orca-dag logs {run} {task}` has more.")
        };
        trouble.get().or_else(|| tail.read().place().cut.then(whole))
    });
    let remark = move || remark.get().map(|text| view! { <p class="hint">{sentence(&text)}</p> });
    Reader { tail, wanted, remark: remark.into_any() }
}

/// A box that stays scrolled to its end as `tail` grows, unless the person has scrolled away.
pub fn scroller(
    class: &'static str,
    label: &'static str,
    tail: impl Track + 'static,
    content: AnyView,
) -> AnyView {
    let (element, at_end) = (NodeRef::<Div>::new(), StoredValue::new(true));
    Effect::new(move || {
        tail.track();
        request_animation_frame(move || {
            if let Some(view) = element.try_get_untracked().flatten().filter(|_| at_end.get_value())
            {
                view.set_scroll_top(view.scroll_height());
            }
        });
    });
    let scrolled = move |event| {
        let view: web_sys::Element = event_target(&event);
        let bottom = view.scroll_top() + view.client_height();
        at_end.set_value(bottom + FOLLOW_SLACK >= view.scroll_height());
    };
    view! { <div class=class role="region" aria-label=label tabindex="0" node_ref=element on:scroll=scrolled>{content}</div> }
        .into_any()
}
