//! Ties the figure, the viewport and the painter together, one frame at a time. With nothing to
//! do, no frame is asked for.

use std::collections::BTreeMap;

use gloo_timers::callback::{Interval, Timeout};
use layout::Kind;
use leptos::prelude::*;
use model::{Changed, Phase, Position, TaskId};
use web_sys::Element;

use super::{
    camera::Camera,
    emphasis::Emphasis,
    gestures::Hand,
    handles::Handles,
    minimap::Minimap,
    notes,
    opening::Opening,
    painter::Painter,
    relayout::{Glide, LayoutWorker},
    viewport::Viewport,
};
use crate::{
    browser::{self, part},
    sketch::{Detail, Figure, Point, Rect},
    state::Board,
};

/// The view has come to rest after this long without moving.
const REST_MS: u32 = 140;
const BEAT_MS: u32 = 70;
const MINIMAP_DELAY_MS: u32 = 250;
/// How long one go at repainting may take while the view moves, and while it rests.
const MOVING_BUDGET_MS: f64 = 3.0;
const RESTING_BUDGET_MS: f64 = 12.0;
/// How far past each side of the view nodes are drawn in detail, as a share of the view.
const DETAIL_MARGIN: f64 = 0.4;
/// A graph this small is drawn in detail everywhere.
const FEW_NODES: usize = 80;
/// Flying to a task zooms in at least this far.
const READING_SCALE: f64 = 0.85;

pub struct Scene {
    pub board: Board,
    pub figure: Figure,
    pub viewport: Viewport,
    pub painter: Painter,
    pub minimap: Minimap,
    pub hand: Hand,
    pub handles: Handles,
    /// The layout that is drawn or on its way.
    pub shown: RwSignal<Kind>,
    pub worker: Option<LayoutWorker>,
    pub glide: Option<Glide>,
    /// The Run's dragged positions, as last seen.
    pub dragged: BTreeMap<TaskId, Position>,
    /// The person has not moved the view since it was fitted, so it may be fitted again.
    pub fitted: bool,
    pub bounds: Rect,
    notes: Element,
    /// The paper on which nodes are drawn in detail.
    detailed: Rect,
    /// In the frame before.
    last_scale: f64,
    frame_asked: bool,
    /// Present while the view moves.
    rest: Option<Timeout>,
    beat: Option<Interval>,
    minimap_due: Option<Timeout>,
}

impl Scene {
    pub fn adopt(
        board: Board,
        root: &Element,
        figure: Figure,
        opening: Opening,
        shown: RwSignal<Kind>,
    ) -> Self {
        let (run, now) = (board.run.read_untracked(), board.session.now.get_untracked());
        let detail = |node| opening.detail(&figure, node);
        Self {
            board,
            minimap: Minimap::new(part(root, ".minimap")),
            viewport: Viewport::adopt(root, opening.paper),
            painter: Painter::adopt(part(root, ".graph"), &run, detail, now),
            hand: Hand::new(part(root, ".lasso")),
            handles: Handles::new(&part(root, ".graph")),
            bounds: figure.bounds(),
            figure,
            shown,
            worker: None,
            glide: None,
            dragged: run.positions.clone(),
            fitted: opening.is_whole,
            notes: part(root, ".notes"),
            detailed: Rect::default(),
            last_scale: 0.0,
            frame_asked: false,
            rest: None,
            beat: None,
            minimap_due: None,
        }
    }

    pub fn start(&mut self) {
        let linked = self.board.selection.read_untracked().first().cloned();
        if let Some(node) = linked.and_then(|id| self.figure.find(&id))
            && !(self.fitted && Detail::at(self.viewport.camera().scale) == Detail::Full)
        {
            self.viewport.jump(self.looking_at(node));
            self.fitted = false;
        }
        self.follow_settings();
        self.come_to_rest();
        self.keep_beat();
        self.redraw_minimap_soon();
    }

    pub fn redraw(&mut self, changes: &[Changed]) {
        let run = self.board.run.read_untracked();
        if changes.contains(&Changed::Shape) {
            self.reshape();
            self.figure.nodes().for_each(|node| self.painter.mark_stale(node));
        } else {
            for change in changes {
                let Changed::Tasks(tasks) = change else { continue };
                let nodes = tasks.iter().filter_map(|&at| self.figure.find(&run.task(at).def.id));
                nodes.for_each(|node| self.painter.mark_stale(node));
            }
        }
        if changes.contains(&Changed::Run) {
            self.follow_settings();
            self.painter.mark_captions_stale();
        }
        self.paint();
        self.keep_beat();
        self.redraw_minimap_soon();
    }

    pub fn emphasise(&mut self) {
        self.painter.emphasise(&self.figure, Emphasis::of(self.board, &self.figure));
        self.place_handles();
        self.paint();
        self.ask_for_frame();
    }

    pub fn update_durations(&mut self) {
        self.running().into_iter().for_each(|node| self.painter.mark_stale(node));
        self.paint();
    }

    pub fn resized(&mut self) {
        if self.viewport.measure() {
            if self.fitted {
                self.viewport.jump(self.fitting());
            }
            self.view_moved();
            self.redraw_minimap_soon();
        }
    }

    pub fn fitting(&self) -> Camera {
        Camera::fitting(self.bounds, self.viewport.frame())
    }

    pub fn fit(&mut self) {
        self.fly(self.fitting());
        self.fitted = true;
    }

    pub fn zoom(&mut self, factor: f64) {
        self.fly(self.zoomed(self.viewport.goal(), factor, self.viewport.frame().centre()));
    }

    /// It stops at half the size that would fit, so the graph cannot be lost in the distance.
    pub fn zoomed(&self, camera: Camera, factor: f64, about: Point) -> Camera {
        let smallest = self.bounds.scale_to_fit(self.viewport.area().size()) / 2.0;
        camera.zoomed(factor, about, smallest.min(0.15))
    }

    pub fn fly_to(&mut self, task: &TaskId) {
        if let Some(node) = self.figure.find(task) {
            self.painter.set_cursor(node);
            self.fly(self.looking_at(node));
        }
    }

    fn looking_at(&self, node: usize) -> Camera {
        let scale = self.viewport.goal().scale.max(READING_SCALE);
        Camera::pinning(self.figure.centres[node], self.viewport.frame().centre(), scale)
    }

    /// Pans just enough to bring a node out from behind a panel or an edge of the stage.
    pub fn reveal(&mut self, node: usize) {
        let camera = self.viewport.goal();
        let resting =
            Rect::of_node(self.figure.resting_place(&self.board.run.read_untracked(), node));
        let shift = camera.box_on_stage(resting).shift_into(self.viewport.frame());
        if shift.length() > 1.0 {
            self.fly(camera.panned(shift));
        }
    }

    pub fn look_through(&mut self, camera: Camera) {
        self.viewport.jump(camera);
        self.fitted = false;
        self.view_moved();
    }

    fn fly(&mut self, to: Camera) {
        self.viewport.fly(to);
        self.fitted = false;
        self.view_moved();
    }

    fn view_moved(&mut self) {
        let canvas = self.board.canvas;
        self.rest = Some(Timeout::new(REST_MS, move || {
            canvas.with(Self::come_to_rest);
        }));
        self.ask_for_frame();
    }

    pub fn ask_for_frame(&mut self) {
        if !std::mem::replace(&mut self.frame_asked, true) {
            let canvas = self.board.canvas;
            request_animation_frame(move || {
                canvas.with(Self::frame);
            });
        }
    }

    fn frame(&mut self) {
        self.frame_asked = false;
        if self.viewport.advance() {
            self.view_moved();
        }
        self.advance_glide();
        notes::place(&self.notes, &self.figure, &self.viewport);
        let scale = self.viewport.camera().scale;
        let before = std::mem::replace(&mut self.last_scale, scale);
        let is_overstretched = self.viewport.is_overstretched();
        if is_overstretched {
            self.viewport.render_at_scale();
        }
        // What a zoom uncovers gets its detail once the zoom rests, as it may be a block by then.
        let has_panned_off = scale == before && !self.detailed.holds(self.viewport.visible_paper());
        if has_panned_off || is_overstretched && scale >= before {
            self.choose_detail();
        }
        self.viewport.show();
        self.minimap.show_view(self.viewport.visible_paper(), self.bounds);
        self.paint();
    }

    pub fn come_to_rest(&mut self) {
        self.rest = None;
        self.viewport.back(self.bounds);
        self.viewport.render_at_scale();
        self.viewport.show();
        self.choose_detail();
        self.paint();
        self.ask_for_frame();
    }

    fn choose_detail(&mut self) {
        let visible = self.viewport.visible_paper();
        self.detailed = visible.grown(visible.size() * DETAIL_MARGIN);
        if self.figure.ids.len() <= FEW_NODES {
            self.detailed = self.detailed.including(self.bounds.low).including(self.bounds.high);
        }
        self.painter.set_detail(&self.figure, self.detailed, self.viewport.rendered_scale());
    }

    fn paint(&mut self) {
        let budget = if self.rest.is_some() { MOVING_BUDGET_MS } else { RESTING_BUDGET_MS };
        let (run, now) = (self.board.run.read_untracked(), self.board.session.now.get_untracked());
        if self.painter.catch_up(&run, &self.figure, now, budget) {
            self.ask_for_frame();
        }
    }

    fn running(&self) -> Vec<usize> {
        let run = self.board.run.read_untracked();
        let in_figure = |task| self.figure.find(&run.task(task).def.id);
        run.in_phase(Phase::Working).filter_map(in_figure).collect()
    }

    /// Animates while a task runs, and only then.
    fn keep_beat(&mut self) {
        let canvas = self.board.canvas;
        if self.board.run.read_untracked().in_phase(Phase::Working).len() == 0 {
            self.beat = None;
        } else if self.beat.is_none() {
            self.beat = Some(Interval::new(BEAT_MS, move || {
                canvas.with(Self::beat);
            }));
        }
    }

    fn beat(&mut self) {
        if self.rest.is_none() && !document().hidden() && !browser::prefers_stillness() {
            self.painter.beat(self.running().into_iter());
        }
    }

    pub fn redraw_minimap_soon(&mut self) {
        let canvas = self.board.canvas;
        self.minimap_due.get_or_insert_with(|| {
            Timeout::new(MINIMAP_DELAY_MS, move || {
                canvas.with(|scene| {
                    scene.minimap_due = None;
                    scene.minimap.draw(
                        &scene.figure,
                        scene.bounds,
                        &scene.board.run.read_untracked(),
                    );
                    scene.minimap.show_view(scene.viewport.visible_paper(), scene.bounds);
                });
            })
        });
    }
}
