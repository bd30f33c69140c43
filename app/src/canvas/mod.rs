//! The live graph: gestures, the camera, and keeping the drawing in step with the Run.
//!
//! Leptos renders the `<svg>` with the whole drawing as its inner HTML. From then on a [`Scene`]
//! patches it directly: thousands of reactive nodes would take longer to hydrate than the page has.

mod camera;
mod emphasis;
mod gestures;
mod handles;
mod keys;
mod minimap;
mod notes;
mod opening;
mod painter;
mod relayout;
mod scene;
mod viewport;

use std::{cell::RefCell, rc::Rc};

use layout::Kind;
use leptos::{html::Div, prelude::*};
use model::{Changed, TaskId};

use crate::{
    browser, export,
    sketch::{self, Detail, Figure, Placement},
    state::Board,
};
use camera::FIT_SCALE_LIMIT;
use opening::Opening;
use scene::Scene;

/// A handle on the [`Scene`], which exists once the page is hydrated.
#[derive(Clone, Copy)]
pub struct Canvas(StoredValue<Rc<RefCell<Option<Scene>>>, LocalStorage>);

impl Canvas {
    pub fn new() -> Self {
        Self(StoredValue::new_local(Rc::default()))
    }

    /// Does nothing when the scene itself set off the call, as by moving the focus.
    fn with<T>(self, act: impl FnOnce(&mut Scene) -> T) -> Option<T> {
        let shared = self.0.get_value();
        let mut scene = shared.try_borrow_mut().ok()?;
        scene.as_mut().map(act)
    }

    pub fn redraw(self, changes: &[Changed]) {
        self.with(|scene| scene.redraw(changes));
    }

    /// Returns dragged nodes to where the Run says they are.
    pub fn put_back(self) {
        self.with(Scene::put_back);
    }

    pub fn fit(self) {
        self.with(Scene::fit);
    }

    pub fn zoom(self, factor: f64) {
        self.with(|scene| scene.zoom(factor));
    }

    /// Waits a frame, so that a panel which opens with it has taken its room.
    pub fn fly_to(self, task: TaskId) {
        request_animation_frame(move || {
            self.with(|scene| scene.fly_to(&task));
        });
    }

    /// Selects a task, brings it into view and gives it the keyboard, once a dialog has let go of that.
    pub fn turn_to(self, task: TaskId) {
        request_animation_frame(move || {
            self.with(|scene| {
                scene.figure.find(&task).inspect(|&node| scene.painter.set_cursor(node));
                scene.painter.focus_cursor();
                scene.select(task);
            });
        });
    }

    /// The tasks that a key acts on.
    pub fn meant(self) -> Vec<TaskId> {
        self.with(|scene| scene.meant()).unwrap_or_default()
    }

    /// Gives the keyboard to the graph.
    pub fn focus(self) {
        self.with(|scene| scene.painter.focus_cursor());
    }

    pub fn lay_out_afresh(self) {
        self.with(Scene::lay_out_afresh);
    }

    /// Call after the floating notes have changed.
    pub fn place_notes(self) {
        self.with(Scene::ask_for_frame);
    }

    /// The drawing as it stands, as an SVG file.
    pub fn export(self, style: &str) -> Option<String> {
        self.with(|scene| {
            let run = scene.board.run.read_untracked();
            if scene.is_up_to_date() {
                export::svg_of(&run, &scene.figure, style)
            } else {
                export::svg_of(&run, &Figure::new(&run, sketch::LayoutJob::of(&run).solve()), style)
            }
        })
    }
}

/// The graph and its minimap. `shown` follows the layout in use. Children that are `.note`s float
/// by the task in their `data-for`.
#[component]
pub fn Graph(placement: Placement, shown: RwSignal<Kind>, children: Children) -> impl IntoView {
    let board: Board = expect_context();
    let run = board.run.read_untracked();
    let figure = Figure::new(&run, placement);
    let opening = Opening::of(&run, &figure);
    let detail = |node| opening.detail(&figure, node);
    let now = board.session.now.get_untracked();
    // Hydration leaves inner HTML as it finds it, so only the server has to draw.
    let drawing =
        cfg!(feature = "ssr").then(|| sketch::graph(&run, &figure, detail, opening.scale(), now));
    let ((x, y), (width, height)) = (opening.paper.low.into(), opening.paper.size().into());
    let (widest, tallest) = (opening.paper.size() * FIT_SCALE_LIMIT).into();

    let root = NodeRef::<Div>::new();
    root.on_load(move |root| {
        let scene = Scene::adopt(board, &root, figure, opening, shown);
        board.canvas.0.get_value().replace(Some(scene));
        come_alive(board, &root);
    });

    view! {
        <div class="canvas" node_ref=root>
            <div class="frame"></div>
            <div class="stage">
                <div class="sheet" data-detail=Detail::at(opening.scale()).as_str()>
                    <div class="backing"></div>
                    <svg
                        class="graph"
                        role="presentation"
                        viewBox=format!("{x} {y} {width} {height}")
                        width=format!("{widest}")
                        height=format!("{tallest}")
                        inner_html=drawing.unwrap_or_default()
                    ></svg>
                </div>
                <div class="lasso" hidden></div>
            </div>
            <div class="minimap" aria-hidden="true">
                <svg></svg>
                <div class="window"></div>
            </div>
            <div class="notes">{children()}</div>
        </div>
    }
    .into_any()
}

fn come_alive(board: Board, root: &web_sys::Element) {
    let canvas = board.canvas;
    let stage = browser::part(root, ".stage");
    gestures::listen(canvas, &stage);
    keys::listen(canvas, &stage);
    handles::listen(canvas, &stage);
    minimap::listen(canvas, &browser::part(root, ".minimap"));
    browser::on_resize(&stage, move || {
        canvas.with(Scene::resized);
    });
    canvas.with(Scene::start);

    Effect::new(move || {
        board.selection.track();
        board.filter.track();
        board.shows_critical_path.track();
        canvas.with(Scene::emphasise);
    });
    Effect::new(move || {
        board.session.now.track();
        canvas.with(Scene::update_durations);
    });
    // The drawing reaches the screen with the next frame, and the mark comes right after it.
    request_animation_frame(|| {
        gloo_timers::callback::Timeout::new(0, || {
            window().performance().map(|clock| clock.mark("graph-ready"));
        })
        .forget();
    });
}
