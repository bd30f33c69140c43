//! Doodles on a 20 by 20 grid.

use leptos::prelude::*;
use model::Status;

use crate::sketch::glyph;

#[derive(Clone, Copy, PartialEq)]
pub enum Icon {
    Across,
    Back,
    Bell,
    Bin,
    Chevron,
    Close,
    Critical,
    Down,
    Fit,
    Fleet,
    Force,
    Forward,
    Link,
    Minus,
    More,
    NewTask,
    Pause,
    Pencil,
    Play,
    Plus,
    Redo,
    Search,
    Skip,
    Stop,
    Timeline,
    Tray,
}

impl Icon {
    fn path(self) -> &'static str {
        match self {
            Self::Across => {
                "M1.5 8h5v4h-5ZM13.5 2.5h5v4h-5ZM13.5 13.5h5v4h-5ZM6.5 10c4 0 3-5.5 7-5.5M6.5 10c4 0 3 5.5 7 5.5"
            }
            Self::Bell => {
                "M3.5 14.5c2.5-2 .5-11 6.5-11s4 9 6.5 11c-4 .5-9 .4-13 0ZM8.5 17.5q1.5 1 3 0"
            }
            Self::Back => "M7.5 3.5 3 8l4.7 4.2M3.3 8C10 7 17 7 16.8 12c-.2 4-4 4.5-7.5 4.5",
            Self::Bin => {
                "M3.5 5.5q6.5-.5 13 0M8 5l.3-2.3h3.5L12 5M5 6l1 11q4 .5 8 0l1-11M8.3 9l.2 5M11.8 9l-.3 5"
            }
            Self::Forward => "M12.5 3.5 17 8l-4.7 4.2M16.7 8C10 7 3 7 3.2 12c.2 4 4 4.5 7.5 4.5",
            Self::NewTask => {
                "M10 15q-4 .2-8-.1-.3-5 0-10.4 7.5-.5 15 0V9M15.5 11.5q.2 3.5 0 7M12 15q3.5-.3 7 0"
            }
            Self::Pencil => "M3 17l1.2-4.5L13.5 3q2.5.8 3.5 3.5l-9.5 9.3ZM11.8 5l3.3 3.3",
            Self::Chevron => "M5 8q3 2.5 5 5 2.5-3 5-5.2",
            Self::Close => "M4.5 4.5q6 5 11 11M15.5 4.5q-6 5.5-11 11",
            Self::Critical => "M11.5 2 4.5 11.2l5-.2-1.3 7 7.5-9.5-5.2.2Z",
            Self::Down => {
                "M7.5 2h5v4h-5ZM2 14h5v4H2ZM13 14h5v4h-5ZM10 6c0 5-5.5 3-5.5 8M10 6c0 5 5.5 3 5.5 8"
            }
            Self::Fit => {
                "M3 7.5 3.2 3l4.3.2M12.5 3l4.4.2.1 4.3M17 12.5l-.2 4.4-4.3.1M7.5 17l-4.4-.2L3 12.5"
            }
            Self::Fleet => {
                "M2.5 4.6h.1M2.5 10h.1M2.5 15.4h.1M6.5 4.7q5-.6 11-.2M6.5 10q4 .4 8-.1M6.5 15.5q5-.5 10 0"
            }
            Self::Timeline => "M2.5 3.5h8v3h-8ZM7 8.5h7.5v3H7ZM11.5 13.5h6v3h-6Z",
            Self::Tray => {
                "M2.5 11 5 4q5-.4 10 0l2.5 7-.2 5q-7 .5-14.6 0ZM2.5 11h4.3c.7 3 5.7 3 6.4 0h4.3"
            }
            Self::Force => {
                "M8 10a2 2 0 1 0 4 0 2 2 0 1 0-4 0M8.5 8.5 5 4.5M12 9l4.5-3M11 12l2.5 4.5M8 11l-4.5 3M4 3.5h.1M17.5 5.3h.1M14 17.5h.1M2.6 14.6h.1"
            }
            Self::Link => "M9 6.5c5-7 11.5.5 5 5M11 13.5c-5 7-11.5-.5-5-5M7.5 12.5l5-5",
            Self::Minus => "M4 10.2q6-.6 12-.2",
            Self::More => "M3.5 5.2q6-.6 13-.2M3.5 10q7 .4 13-.1M3.5 15.1q6-.5 13 0",
            Self::Pause => "M7 4q-.5 6-.2 12M13.2 4q.3 6-.2 12",
            Self::Play => "M5.5 3.5q6 3 11 6.5-5 3.8-11 6.5.4-6 0-13Z",
            Self::Plus => "M4 10.2q6-.6 12-.2M10 4q.4 6-.1 12",
            Self::Redo => "M16.5 11.5C15 19 3.5 18 3.5 10c0-7 9.5-9 12.5-3M16.5 2.5l-.2 4.8-4.6-.5",
            Self::Search => "M8.5 3C1 3 1 14 8.5 14S16.5 2.5 7.5 3.2M12.8 12.8l4.5 4.5",
            Self::Skip => "M4.5 4.5 12 10l-7.5 5.5ZM15.5 4.5v11",
            Self::Stop => "M4.5 4.7q5.5-.5 11 0 .3 5.5-.1 10.8-5.4.3-10.8-.1Z",
        }
    }

    pub fn view(self) -> AnyView {
        doodle("icon", "0 0 20 20", self.path())
    }
}

pub fn status_mark(status: Status) -> AnyView {
    doodle("icon status-mark", "-8 -8 16 16", glyph(status))
}

fn doodle(class: &'static str, area: &'static str, path: &'static str) -> AnyView {
    view! { <svg class=class viewBox=area aria-hidden="true"><path d=path /></svg> }.into_any()
}

/// A button that is only a doodle, so `label` is its name and its tooltip.
pub fn icon_button(icon: Icon, label: &'static str, act: impl Fn() + 'static) -> AnyView {
    let act: Box<dyn Fn()> = Box::new(act);
    view! {
        <button type="button" class="tool" aria-label=label title=label on:click=move |_| act()>
            {icon.view()}
        </button>
    }
    .into_any()
}
