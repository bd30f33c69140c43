//! What moves nodes without a hand on them: a new layout, new tasks, or a drag in another tab.

use js_sys::Array;
use layout::Kind;
use leptos::prelude::*;
use wasm_bindgen::JsValue;
use web_sys::{Event, MessageEvent, Worker, WorkerOptions, WorkerType};

use super::{
    camera::{Camera, Ease},
    opening::Opening,
    scene::Scene,
};
use crate::{
    Assets, browser,
    sketch::{Figure, LayoutJob, Placement, Point, layout_kind},
};

/// A job with more nodes and edges than this would hold up the page, so a worker does it.
const HEAVY_JOB: usize = 400;
/// In a larger graph nodes jump to their places, as a glide redraws every edge in every frame.
const MOST_GLIDING: usize = 250;
const PHONE_WIDTH: f64 = 600.0;
/// A small plan is longer than it is wide, so on a phone it reads best from top to bottom.
const MOST_UPRIGHT: usize = 30;

/// Nodes on their way: each with where it started and where it ends.
pub struct Glide {
    journeys: Vec<(usize, Point, Point)>,
    ease: Ease,
}

/// A worker that is laying out. Dropping it calls the job off.
pub struct LayoutWorker {
    worker: Worker,
    view: View,
}

impl Drop for LayoutWorker {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}

/// What becomes of the view when a layout arrives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum View {
    Kept,
    Fitted,
}

impl Scene {
    /// The figure has the tasks that the Run has.
    pub fn is_up_to_date(&self) -> bool {
        self.worker.is_none()
    }

    /// Follows the Run's choice of layout and its dragged positions.
    pub fn follow_settings(&mut self) {
        let run = self.board.run.read_untracked();
        let room = self.viewport.area().size();
        let on_a_phone = room.x < PHONE_WIDTH && room.y > room.x;
        let stands_up = on_a_phone && run.tasks.len() <= MOST_UPRIGHT && run.positions.is_empty();
        let unchosen = if stands_up { Kind::Vertical } else { self.shown.get_untracked() };
        let kind = run.layout().and_then(layout_kind).unwrap_or(unchosen);
        if kind != self.shown.get_untracked() {
            self.shown.set(kind);
            self.lay_out_afresh();
        }
        if run.positions != self.dragged {
            let before = std::mem::replace(&mut self.dragged, run.positions.clone());
            let ids = &self.figure.ids;
            let changed = |&node: &usize| before.get(&ids[node]) != run.positions.get(&ids[node]);
            self.send_to_rest(self.figure.nodes().filter(changed).collect());
        }
    }

    pub fn put_back(&mut self) {
        self.send_to_rest(self.figure.nodes().collect());
    }

    pub fn lay_out_afresh(&mut self) {
        let job =
            LayoutJob::new(&self.board.run.read_untracked(), self.shown.get_untracked(), None);
        self.lay_out(job, View::Fitted);
    }

    pub fn reshape(&mut self) {
        let kind = self.shown.get_untracked();
        let earlier = Some(&self.figure).filter(|figure| figure.kind == kind);
        let run = self.board.run.read_untracked();
        if self.is_up_to_date() && earlier.is_some_and(|figure| figure.has_shape_of(&run)) {
            return;
        }
        let job = LayoutJob::new(&run, kind, earlier);
        // An edit shows at once, and the worker's layout tidies up after it.
        let interim = earlier
            .filter(|_| job.weight() > HEAVY_JOB)
            .and_then(|figure| figure.stretched_to(&run));
        if let Some(placement) = interim {
            self.take_up(placement, View::Kept);
        }
        self.lay_out(job, if self.figure.ids.is_empty() { View::Fitted } else { View::Kept });
    }

    fn lay_out(&mut self, job: LayoutJob, view: View) {
        let view = self.worker.take().map_or(view, |overtaken| overtaken.view.max(view));
        let worker = (job.weight() > HEAVY_JOB).then(|| self.hire_worker(&job, view).ok());
        match worker.flatten() {
            Some(worker) => self.worker = Some(LayoutWorker { worker, view }),
            None => self.take_up(job.solve(), view),
        }
    }

    fn hire_worker(&self, job: &LayoutJob, view: View) -> Result<Worker, JsValue> {
        let Assets { worker, script, wasm, .. } = self.board.session.assets.get_value();
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let worker = Worker::new_with_options(&worker, &options)?;
        let order = serde_json::to_string(job).unwrap_or_default();
        worker.post_message(&Array::of3(&script.into(), &wasm.into(), &order.into()))?;

        let (canvas, job, hired) = (self.board.canvas, job.clone(), worker.clone());
        let finish = move |answer: Option<String>| {
            canvas.with(|scene| {
                if scene.worker.take_if(|busy| busy.worker == hired).is_some() {
                    // A worker cannot load while the server is away; then it is done here after all.
                    let placement = answer.and_then(|json| crate::from_json(&json).ok());
                    scene.take_up(placement.unwrap_or_else(|| job.solve()), view);
                }
            });
        };
        let give_up = finish.clone();
        browser::listen(&worker, "message", move |sent: MessageEvent| {
            finish(sent.data().as_string())
        });
        browser::listen(&worker, "error", move |_: Event| give_up(None));
        Ok(worker)
    }

    fn take_up(&mut self, placement: Placement, view: View) {
        let (run, now) = (self.board.run.read_untracked(), self.board.session.now.get_untracked());
        let before = std::mem::replace(&mut self.figure, Figure::new(&run, placement));
        let opening = Opening::of(&run, &self.figure);
        self.bounds = self.figure.bounds();
        self.glide = None;
        if self.figure.ids.len() <= MOST_GLIDING {
            for (id, centre) in self.figure.ids.iter().zip(&mut self.figure.centres) {
                *centre = before.find(id).map_or(*centre, |node| before.centres[node]);
            }
        }
        self.painter.refigure(&run, &before, &self.figure, now);
        self.emphasise();

        let outgrown = self.fitted && !self.viewport.visible_paper().holds(self.bounds);
        let glides = !before.ids.is_empty() && self.figure.ids.len() <= MOST_GLIDING;
        if view == View::Fitted && !(glides && opening.is_whole) {
            self.viewport.jump(Camera::fitting(opening.paper, self.viewport.frame()));
            self.fitted = opening.is_whole;
        } else if view == View::Fitted || outgrown {
            self.fit();
        }
        self.come_to_rest();
        self.put_back();
        self.redraw_minimap_soon();
    }

    /// Starts `nodes` towards where the Run says they belong, with any that are on their way already.
    fn send_to_rest(&mut self, mut nodes: Vec<usize>) {
        let run = self.board.run.read_untracked();
        nodes.extend(
            self.glide.take().into_iter().flat_map(|glide| glide.journeys).map(|way| way.0),
        );
        let journey =
            |node| (node, self.figure.centres[node], self.figure.resting_place(&run, node));
        let held = |node: usize| self.hand.holds(&self.figure.ids[node]);
        let journeys: Vec<_> = nodes
            .into_iter()
            .map(journey)
            .filter(|&(node, from, to)| from != to && !held(node))
            .collect();
        if !journeys.is_empty() {
            self.glide = Some(Glide { journeys, ease: Ease::start() });
            self.ask_for_frame();
        }
    }

    pub fn advance_glide(&mut self) {
        let Some(Glide { journeys, ease }) = &self.glide else { return };
        let share = ease.share().filter(|_| journeys.len() <= MOST_GLIDING);
        let step = |&(node, from, to): &(usize, Point, Point)| {
            (node, share.map_or(to, |share| from.toward(to, share)))
        };
        self.move_nodes(journeys.iter().map(step).collect());
        if share.is_some() {
            self.ask_for_frame();
        } else {
            self.glide = None;
            self.nodes_landed();
        }
    }

    pub fn move_nodes(&mut self, moves: Vec<(usize, Point)>) {
        for &(node, centre) in &moves {
            self.figure.centres[node] = centre.round();
        }
        let moved: Vec<_> = moves.into_iter().map(|(node, _)| node).collect();
        self.painter.follow(&self.figure, &moved);
        self.place_handles();
        self.ask_for_frame();
    }

    pub fn nodes_landed(&mut self) {
        let before = std::mem::replace(&mut self.bounds, self.figure.bounds());
        if self.fitted && before != self.bounds {
            self.fit();
        } else {
            self.come_to_rest();
        }
        self.redraw_minimap_soon();
    }
}
