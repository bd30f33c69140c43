//! The whole graph in a corner, with a window that shows and moves the view.

use std::fmt::Write;

use model::{Run, Status};
use web_sys::{Element, PointerEvent};

use super::{Canvas, camera::Camera};
use crate::{
    browser::{self, part},
    sketch::{Figure, Point, Rect},
};

const PADDING: Point = Point::new(-8.0, -8.0);
/// Tenths of a pixel are fine enough, and keep the paths in whole numbers.
const UNITS_PER_PIXEL: f64 = 10.0;
const SMALLEST_MARK: i32 = 12;
const LARGEST_SCALE: f64 = 0.14;
/// The window's size in the style sheet.
const WINDOW_SIZE: f64 = 100.0;

pub struct Minimap {
    element: Element,
    picture: Element,
    window: Element,
    /// `None` until it is drawn, and while it is hidden.
    projection: Option<(Camera, Rect)>,
}

impl Minimap {
    pub fn new(element: Element) -> Self {
        let (picture, window) = (part(&element, "svg"), part(&element, ".window"));
        Self { element, picture, window, projection: None }
    }

    pub fn draw(&mut self, figure: &Figure, bounds: Rect, run: &Run) {
        let size = Point::from((self.element.client_width(), self.element.client_height()));
        if size.x == 0.0 {
            return self.projection = None;
        }
        let area = Rect::new(Point::default(), size);
        let scale = bounds.scale_to_fit(area.grown(PADDING).size()).min(LARGEST_SCALE);
        let camera = Camera::pinning(bounds.centre(), area.centre(), scale);
        self.projection = Some((camera, area));

        let mut paths = vec![String::new(); Status::ALL.len()];
        for node in figure.nodes() {
            let Some(task) = run.find(figure.ids[node].as_str()) else { continue };
            let mark = camera.box_on_stage(figure.node_box(node));
            let ((x, y), (width, height)) =
                ((mark.low * UNITS_PER_PIXEL).into(), (mark.size() * UNITS_PER_PIXEL).into());
            let (width, height) = (SMALLEST_MARK.max(width), SMALLEST_MARK.max(height));
            let _ = write!(paths[run.status(task) as usize], "M{x} {y}h{width}v{height}h-{width}z");
        }
        let mut markup = String::new();
        for (status, path) in Status::ALL.iter().zip(paths) {
            let _ =
                write!(markup, r#"<path data-tone="{status}" transform="scale(.1)" d="{path}"/>"#);
        }
        self.picture.set_inner_html(&markup);
    }

    pub fn show_view(&self, visible_paper: Rect, bounds: Rect) {
        if let Some((camera, area)) = self.projection {
            let view = camera.box_on_stage(visible_paper);
            let view = view.overlap(area.grown(PADDING * 0.5));
            let (Point { x, y }, stretch) = (view.low, view.size() * (1.0 / WINDOW_SIZE));
            let place = format!("translate({x}px,{y}px) scale({},{})", stretch.x, stretch.y);
            browser::set_style(&self.window, "transform", &place);
            browser::set_style(
                &self.window,
                "opacity",
                if visible_paper.holds(bounds) { "0" } else { "1" },
            );
        }
    }
}

pub fn listen(canvas: Canvas, minimap: &Element) {
    for name in ["pointerdown", "pointermove"] {
        let element = minimap.clone();
        browser::listen(minimap, name, move |event: PointerEvent| {
            if event.buttons() != 1 {
                return;
            }
            let _ = element.set_pointer_capture(event.pointer_id());
            let pointer = Point::from((event.client_x(), event.client_y()));
            let on_map = pointer - browser::screen_box(&element).low;
            canvas.with(|scene| {
                if let Some((map, _)) = scene.minimap.projection {
                    let (middle, scale) =
                        (scene.viewport.area().centre(), scene.viewport.camera().scale);
                    scene.look_through(Camera::pinning(map.to_paper(on_map), middle, scale));
                }
            });
        });
    }
}
