//! Mouse, touch and wheel: pan, pinch, zoom, drag, lasso and click.

use leptos::prelude::*;
use model::{Choice, TaskId};
use web_sys::{Element, Event, PointerEvent, WheelEvent};

use super::{Canvas, scene::Scene};
use crate::{
    browser,
    sketch::{Point, Rect, layout_name},
};

/// A pointer that has moved less than this is still clicking.
const CLICK_SLOP: f64 = 5.0;
const ZOOM_PER_WHEEL_PIXEL: f64 = 0.002;
/// A trackpad's pinch arrives as a wheel with Ctrl held, in much smaller steps.
const ZOOM_PER_PINCH_PIXEL: f64 = 0.01;
const LARGEST_ZOOM_STEP: f64 = 0.3;
const PIXELS_PER_LINE: f64 = 30.0;

/// The pointers that are down, and what they are doing.
pub struct Hand {
    pointers: Vec<(i32, Point)>,
    grip: Grip,
    lasso: Element,
}

#[derive(Default)]
enum Grip {
    #[default]
    Open,
    /// Down but not moved, so perhaps a click.
    Pressing {
        at: Point,
        task: Option<TaskId>,
    },
    /// Panning with one pointer or pinching with two.
    Paper,
    /// Dragging tasks, each at its offset from the pointer on the paper.
    Tasks(Vec<(TaskId, Point)>),
    Lasso {
        from: Point,
    },
}

impl Hand {
    pub fn new(lasso: Element) -> Self {
        Self { pointers: Vec::new(), grip: Grip::Open, lasso }
    }

    pub fn holds(&self, task: &TaskId) -> bool {
        matches!(&self.grip, Grip::Tasks(held) if held.iter().any(|(id, _)| id == task))
    }

    /// The middle of the pointers, and how far apart the first two are.
    fn pose(&self) -> (Point, Option<f64>) {
        match self.pointers[..] {
            [(_, a), (_, b), ..] => (a.toward(b, 0.5), Some((a - b).length().max(1.0))),
            [(_, only)] => (only, None),
            [] => (Point::default(), None),
        }
    }
}

pub fn listen(canvas: Canvas, stage: &Element) {
    let on = |name, handle: fn(&mut Scene, &PointerEvent)| {
        browser::listen(stage, name, move |event: PointerEvent| {
            canvas.with(|scene| handle(scene, &event));
        });
    };
    on("pointerdown", Scene::press);
    on("pointermove", Scene::slide);
    on("pointerup", Scene::release);
    on("pointercancel", Scene::release);
    browser::listen(stage, "wheel", move |event: WheelEvent| {
        event.prevent_default();
        canvas.with(|scene| scene.wheel(&event));
    });
}

pub fn task_under(event: &Event) -> Option<TaskId> {
    browser::target_within(event, ".node")?.get_attribute("data-task-id").map(TaskId::from)
}

impl Scene {
    fn press(&mut self, event: &PointerEvent) {
        if event.button() > 1 || super::handles::is_on_handle(event) {
            return;
        }
        self.viewport.measure();
        let at = self.viewport.on_stage(event);
        if event.is_primary() {
            self.hand.pointers.clear();
        }
        self.hand.pointers.push((event.pointer_id(), at));
        // The stage keeps the pointer, even when the node under it is redrawn.
        if let Some(stage) = browser::target_within(event, ".stage") {
            let _ = stage.set_pointer_capture(event.pointer_id());
        }
        let grip = match (self.hand.pointers.len(), event.button()) {
            (1, 0) => Grip::Pressing { at, task: task_under(event) },
            _ => Grip::Paper,
        };
        if let Grip::Tasks(_) = std::mem::replace(&mut self.hand.grip, grip) {
            self.put_back();
        }
    }

    fn slide(&mut self, event: &PointerEvent) {
        let here = self.viewport.on_stage(event);
        let Some(which) = self.hand.pointers.iter().position(|&(id, _)| id == event.pointer_id())
        else {
            return;
        };
        if let Grip::Pressing { at, task } = &self.hand.grip {
            if (here - *at).length() < CLICK_SLOP {
                return;
            }
            self.hand.grip = self.take_hold(*at, task.as_ref(), event);
        }
        let (middle_before, spread_before) = self.hand.pose();
        self.hand.pointers[which].1 = here;
        let camera = self.viewport.camera();
        match &self.hand.grip {
            Grip::Paper => {
                let (middle, spread) = self.hand.pose();
                let camera = camera.panned(middle - middle_before);
                self.look_through(match spread.zip(spread_before) {
                    Some((now, before)) => self.zoomed(camera, now / before, middle),
                    None => camera,
                });
            }
            Grip::Tasks(held) => {
                let pointer = camera.to_paper(here);
                let moved = |(id, offset): &(TaskId, Point)| {
                    Some((self.figure.find(id)?, pointer + *offset))
                };
                self.move_nodes(held.iter().filter_map(moved).collect());
            }
            Grip::Lasso { from } => {
                browser::set_flag(&self.hand.lasso, "hidden", false);
                browser::cover(&self.hand.lasso, Rect::between(*from, here));
            }
            Grip::Open | Grip::Pressing { .. } => {}
        }
    }

    fn take_hold(&self, at: Point, task: Option<&TaskId>, event: &PointerEvent) -> Grip {
        let selection = self.board.selection.read_untracked();
        let held = match task {
            None if event.shift_key() => return Grip::Lasso { from: at },
            Some(task) if selection.contains(task) => selection.to_vec(),
            // A finger lands on nodes all the time, and mostly means to pan.
            Some(task) if event.pointer_type() != "touch" => vec![task.clone()],
            _ => return Grip::Paper,
        };
        let pointer = self.viewport.camera().to_paper(at);
        let with_offset = |id: TaskId| {
            let centre = self.figure.centres[self.figure.find(&id)?];
            Some((id, centre - pointer))
        };
        Grip::Tasks(held.into_iter().filter_map(with_offset).collect())
    }

    fn release(&mut self, event: &PointerEvent) {
        self.hand.pointers.retain(|&(id, _)| id != event.pointer_id());
        if !self.hand.pointers.is_empty() {
            return;
        }
        browser::set_flag(&self.hand.lasso, "hidden", true);
        let adds = event.shift_key() || event.ctrl_key() || event.meta_key();
        match std::mem::take(&mut self.hand.grip) {
            Grip::Tasks(held) => self.save_positions(held.into_iter().map(|(id, _)| id).collect()),
            _ if event.type_() == "pointercancel" => {}
            Grip::Pressing { task: Some(task), .. } if adds => self.board.toggle(task),
            Grip::Pressing { task: Some(task), .. } => self.select(task),
            Grip::Pressing { task: None, .. } if !adds => self.board.selection.set(Vec::new()),
            Grip::Lasso { from } => {
                let lassoed = Rect::between(from, self.viewport.on_stage(event));
                let paper = self.viewport.camera().box_on_paper(lassoed);
                let caught =
                    self.figure.nodes().filter(|&at| self.figure.node_box(at).touches(paper));
                self.board.selection.set(caught.map(|at| self.figure.ids[at].clone()).collect());
            }
            Grip::Pressing { .. } | Grip::Paper | Grip::Open => {}
        }
    }

    fn wheel(&mut self, event: &WheelEvent) {
        let unit =
            if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { PIXELS_PER_LINE };
        let delta = Point::new(event.delta_x(), event.delta_y()) * unit;
        let camera = self.viewport.camera();
        if event.shift_key() || delta.x.abs() > delta.y.abs() {
            return self.look_through(camera.panned(delta * -1.0));
        }
        let rate = if event.ctrl_key() { ZOOM_PER_PINCH_PIXEL } else { ZOOM_PER_WHEEL_PIXEL };
        let factor = (-delta.y * rate).clamp(-LARGEST_ZOOM_STEP, LARGEST_ZOOM_STEP).exp();
        self.look_through(self.zoomed(camera, factor, self.viewport.on_stage(event)));
    }

    /// Opens a task's panel, and keeps the task out from under it.
    pub fn select(&mut self, task: TaskId) {
        let canvas = self.board.canvas;
        self.board.selection.set(vec![task.clone()]);
        request_animation_frame(move || {
            canvas.with(|scene| scene.figure.find(&task).map(|node| scene.reveal(node)));
        });
    }

    pub fn save_positions(&mut self, tasks: Vec<TaskId>) {
        let placed = |id: TaskId| {
            let centre = self.figure.centres[self.figure.find(&id)?];
            Some((id, centre.into()))
        };
        // Positions make sense only in their own layout, and a phone's need not be everyone's.
        let (board, shown) = (self.board, self.shown.get_untracked());
        if board.run.read_untracked().layout().is_none() && shown != layout::Kind::default() {
            board.choose(Choice::Layout(layout_name(shown).to_owned()));
        }
        board.choose(Choice::Positions(tasks.into_iter().filter_map(placed).collect()));
        self.fitted = false;
        self.nodes_landed();
    }
}
