//! The timeline under the graph. The server draws its bars; here they are kept current, and the
//! slider takes the graph back in time.

use gloo_timers::callback::Timeout;
use leptos::{html::Section, prelude::*, task::spawn_local};
use model::{Millis, Timestamp};

use super::icon::{Icon, icon_button};
use crate::{api, browser, desk::pieces, state::Board};

const STEPS: u64 = 1000;
const PAUSE_BETWEEN_READS_MS: u32 = 900;

#[component]
pub fn Timeline() -> impl IntoView {
    let board: Board = expect_context();
    let root = NodeRef::<Section>::new();
    let span = RwSignal::new((Timestamp::default(), Millis::default()));
    let step = RwSignal::new(STEPS);
    let is_past = move || step.get() < STEPS;
    let offset = move || Millis(span.get().1.0 * step.get() / STEPS);
    keep_drawn(board, root, span, step);

    // One reading at a time, and then whichever moment is wanted by then.
    let (shown, busy) = (StoredValue::new(None), RwSignal::new(false));
    Effect::new(move || {
        let wanted = is_past().then(|| span.get().0 + offset());
        root.get().inspect(|root| browser::set_style(root, "--step", &step.get().to_string()));
        let Some(at) = wanted else {
            shown.set_value(None);
            return board.show_present();
        };
        if busy.get() || shown.get_value() == wanted {
            return;
        }
        busy.set(true);
        shown.set_value(wanted);
        spawn_local(async move {
            let past = api::read_run(board.id(), Some(at)).await;
            busy.try_set(false);
            match past.map(|past| (past, step.try_get_untracked())) {
                Ok((past, Some(..STEPS))) => board.show_past(past, at),
                Ok(_) => {}
                Err(failure) => board.session.report(failure),
            }
        });
    });
    let close = move || board.shows_timeline.set(false);
    let visit = move |event: leptos::ev::MouseEvent| {
        let track = browser::target_within(&event, "[data-visit]");
        if let Some(task) = track.and_then(|it| it.get_attribute("data-visit")) {
            board.visit(task.into());
        }
    };
    let moment = move || if is_past() { format!("{} in", offset()) } else { "Now".to_owned() };
    view! {
        <section class="timeline" class:past=is_past aria-label="Timeline" node_ref=root on:click=visit>
            <div id="gist" data-pieces></div>
            {icon_button(Icon::Close, "Close the timeline", close)}
            <button type="button" class="chip moment" title="Back to now" on:click=move |_| step.set(STEPS)>{moment}</button>
            <input
                type="range"
                aria-label="Drag back to see the graph as it was"
                max=STEPS
                prop:value=move || step.get().to_string()
                on:input=move |event| step.set(event_target_value(&event).parse().unwrap_or(STEPS))
            />
            <div id="axis" aria-hidden="true" data-pieces></div>
            <div id="tracks" data-pieces></div>
        </section>
    }
    .into_any()
}

/// Reads the bars again as the Run changes and its clock moves, but not under a slider in use.
fn keep_drawn(
    board: Board,
    root: NodeRef<Section>,
    span: RwSignal<(Timestamp, Millis)>,
    step: RwSignal<u64>,
) {
    let (wanted, busy) = (RwSignal::new(true), RwSignal::new(false));
    Effect::new(move || {
        board.run.track();
        wanted.set(true);
    });
    Effect::new(move || {
        if busy.get() || !wanted.get() || step.get() < STEPS {
            return;
        }
        wanted.set(board.run.read_untracked().is_active());
        busy.set(true);
        spawn_local(async move {
            let chart = api::read_chart(board.id()).await;
            let root = root.try_get_untracked().flatten().filter(|_| step.get_untracked() == STEPS);
            if let Some((root, chart)) = root.zip(chart.ok()) {
                span.set((chart.from, chart.to.since(chart.from)));
                pieces::apply(&root, chart.pieces);
            }
            Timeout::new(PAUSE_BETWEEN_READS_MS, move || _ = busy.try_set(false)).forget();
        });
    });
}
