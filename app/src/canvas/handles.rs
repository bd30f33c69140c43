//! What edges are drawn and rubbed out by: a knob on the card under the pointer, and a cross on each
//! edge of the selected task.

use std::fmt::Write;

use layout::{Kind, NODE_HEIGHT, NODE_WIDTH};
use leptos::prelude::*;
use model::{Edit, TaskId};
use web_sys::{Element, MouseEvent, PointerEvent};

use super::{Canvas, gestures::task_under, scene::Scene};
use crate::{
    browser::{self, part, set_attribute, set_flag},
    edit::Subject,
    sketch::{Escaped, Point, Rect, edge_middle, loose_edge},
};

/// With more, the crosses would bury the edges; the task's form lists its needs.
const MOST_CUTS: usize = 24;
/// A knob that is let go this near to where it was, on the paper, was clicked.
const KNOB_RADIUS: f64 = 16.0;
const DISC: &str = "M0-11C7-12 11-6 11 0S6 11 0 11-12 6-11 0-6-10 0-11Z";

pub struct Handles {
    cuts: Element,
    knob: Element,
    thread: Element,
    hovered: Option<TaskId>,
    /// The task that an edge is being drawn from.
    drawing: Option<TaskId>,
}

impl Handles {
    pub fn new(graph: &Element) -> Self {
        let _ = graph.insert_adjacent_html(
            "beforeend",
            &format!(
                r#"<g class="handles" aria-hidden="true"><g class="cuts"></g><path class="thread"/><g class="knob" hidden><title>Drag to a task that needs this one, or click to add one</title><path d="{DISC}"/><path d="M-5 0H5M0-5V5"/></g></g>"#
            ),
        );
        let [cuts, knob, thread] = [".cuts", ".knob", ".thread"].map(|name| part(graph, name));
        Self { cuts, knob, thread, hovered: None, drawing: None }
    }
}

pub fn listen(canvas: Canvas, stage: &Element) {
    let on = |target: &Element, name, handle: fn(&mut Scene, &PointerEvent)| {
        browser::listen(target, name, move |event: PointerEvent| {
            canvas.with(|scene| handle(scene, &event));
        });
    };
    let knob = part(stage, ".knob");
    on(stage, "pointerover", Scene::hover);
    on(&knob, "pointerdown", Scene::take_thread);
    on(&knob, "pointermove", Scene::pull_thread);
    on(&knob, "pointerup", Scene::tie_thread);
    on(&knob, "lostpointercapture", |scene, _| scene.drop_thread());
    on(&part(stage, ".cuts"), "click", Scene::cut);
    on(stage, "dblclick", |scene, event| scene.open_form(event));
}

pub fn is_on_handle(event: &web_sys::Event) -> bool {
    browser::target_within(event, ".handles").is_some()
}

impl Scene {
    /// Call after the selection has changed or nodes have moved.
    pub fn place_handles(&self) {
        let (figure, mut cuts) = (&self.figure, String::new());
        let edges = self.only_selected().into_iter().flat_map(|node| {
            figure.incoming[node].iter().chain(&figure.outgoing[node]).take(MOST_CUTS)
        });
        for &edge in edges {
            let ((need, task), (x, y)) = (figure.edges[edge], edge_middle(figure, edge).into());
            let _ = write!(
                cuts,
                r#"<g class="cut" data-need="{}" data-dependent="{}" transform="translate({x} {y})scale(.85)"><title>Remove this edge</title><path d="{DISC}"/><path d="M-4-4 4 4.5M4-4.5-4 4"/></g>"#,
                Escaped(figure.ids[need].as_str()),
                Escaped(figure.ids[task].as_str()),
            );
        }
        self.handles.cuts.set_inner_html(&cuts);
        self.place_knob();
    }

    fn only_selected(&self) -> Option<usize> {
        match &self.board.selection.read_untracked()[..] {
            [only] => self.figure.find(only),
            _ => None,
        }
    }

    /// The node that has the knob. A finger hovers over nothing, so the selected one does too.
    fn knobbed(&self) -> Option<usize> {
        let held = self.handles.drawing.as_ref().or(self.handles.hovered.as_ref());
        held.and_then(|task| self.figure.find(task)).or_else(|| self.only_selected())
    }

    fn knob_place(&self, node: usize) -> Point {
        self.figure.centres[node]
            + match self.figure.kind {
                Kind::Vertical => Point::new(0.0, NODE_HEIGHT / 2.0),
                Kind::Horizontal | Kind::Force => Point::new(NODE_WIDTH / 2.0, 0.0),
            }
    }

    fn place_knob(&self) {
        let node = self.knobbed();
        set_flag(&self.handles.knob, "hidden", node.is_none());
        if let Some((x, y)) = node.map(|node| self.knob_place(node).into()) {
            set_attribute(&self.handles.knob, "transform", &format!("translate({x} {y})"));
        }
    }

    fn hover(&mut self, event: &PointerEvent) {
        let task = task_under(event);
        if !is_on_handle(event) && task != self.handles.hovered {
            self.handles.hovered = task;
            self.place_knob();
        }
    }

    fn on_paper(&self, event: &MouseEvent) -> Point {
        self.viewport.camera().to_paper(self.viewport.on_stage(event))
    }

    fn node_at(&self, point: Point) -> Option<usize> {
        self.figure
            .nodes()
            .rfind(|&node| self.figure.node_box(node).holds(Rect::between(point, point)))
    }

    fn take_thread(&mut self, event: &PointerEvent) {
        if event.button() == 0 {
            self.viewport.measure();
            self.handles.drawing = self.knobbed().map(|node| self.figure.ids[node].clone());
            let _ = self.handles.knob.set_pointer_capture(event.pointer_id());
        }
    }

    fn pull_thread(&mut self, event: &PointerEvent) {
        let Some(source) = self.handles.drawing.as_ref().and_then(|task| self.figure.find(task))
        else {
            return;
        };
        let here = self.on_paper(event);
        let target = self.node_at(here).filter(|&target| target != source);
        let path = loose_edge(&self.figure, source, self.knob_place(source), target, here);
        set_attribute(&self.handles.thread, "d", &path);
        set_flag(&self.handles.thread, "data-caught", target.is_some());
    }

    fn tie_thread(&mut self, event: &PointerEvent) {
        let Some(need) = self.handles.drawing.clone() else { return };
        let (here, source) = (self.on_paper(event), self.figure.find(&need));
        let clicked =
            source.is_some_and(|node| (here - self.knob_place(node)).length() < KNOB_RADIUS);
        match self.node_at(here).filter(|_| !clicked) {
            None => self.board.open_form(Subject::New { needs: vec![need] }),
            // Back on its own card, it is called off.
            target if target == source => {}
            Some(target) => {
                self.board.edit(Edit::Link {
                    need,
                    task: self.figure.ids[target].clone(),
                    linked: true,
                });
            }
        }
    }

    fn drop_thread(&mut self) {
        self.handles.drawing = None;
        set_attribute(&self.handles.thread, "d", "");
    }

    fn cut(&mut self, event: &PointerEvent) {
        let end =
            |name| browser::target_within(event, ".cut")?.get_attribute(name).map(TaskId::from);
        if let Some((need, task)) = end("data-need").zip(end("data-dependent")) {
            self.board.edit(Edit::Link { need, task, linked: false });
        }
    }

    /// The first click of the two has selected the task, or nothing.
    fn open_form(&mut self, event: &MouseEvent) {
        match self.only_selected() {
            _ if is_on_handle(event) || event.shift_key() => {}
            Some(node) => self.board.open_form(Subject::Task(self.figure.ids[node].clone())),
            None => self.board.add_task(),
        }
    }

    /// The selected tasks, unless the keyboard is on another.
    pub fn meant(&self) -> Vec<TaskId> {
        let selection = self.board.selection.get_untracked();
        let focused =
            document().active_element().and_then(|node| node.get_attribute("data-task-id"));
        match focused.map(TaskId::from) {
            Some(task) if !selection.contains(&task) && browser::is_focus_visible() => vec![task],
            _ => selection,
        }
    }
}
