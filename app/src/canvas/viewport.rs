//! Puts the camera on the screen.
//!
//! While the view moves, only the transform of one composited layer changes, so nothing is drawn
//! again. When it rests, or has been stretched too far, the drawing is rendered at the new scale.

use leptos::prelude::window;
use web_sys::Element;

use super::camera::{Camera, Ease};
use crate::{
    browser::{self, part, set_style},
    sketch::{Point, Rect},
};

/// How far the rendered drawing may be shrunk or stretched before it is rendered again.
const TOLERABLE_STRETCH: std::ops::Range<f64> = 0.55..2.4;

pub struct Viewport {
    stage: Element,
    frame: Element,
    sheet: Element,
    backing: Element,
    graph: Element,
    /// The stage's place in the window.
    place: Rect,
    camera: Camera,
    rendered_scale: f64,
    flight: Option<Flight>,
}

struct Flight {
    from: Camera,
    to: Camera,
    ease: Ease,
}

impl Viewport {
    /// Takes over from the server's markup, which CSS alone has fitted to the frame.
    pub fn adopt(root: &Element, drawing: Rect) -> Self {
        let stage = part(root, ".stage");
        let mut viewport = Self {
            place: browser::screen_box(&stage),
            stage,
            frame: part(root, ".frame"),
            sheet: part(root, ".sheet"),
            backing: part(root, ".backing"),
            graph: part(root, ".graph"),
            camera: Camera { offset: Point::default(), scale: 1.0 },
            rendered_scale: 0.0,
            flight: None,
        };
        viewport.camera = Camera::fitting(drawing, viewport.frame());
        let _ = viewport.graph.remove_attribute("viewBox");
        browser::set_flag(root, "data-live", true);
        viewport
    }

    pub fn camera(&self) -> Camera {
        self.camera
    }

    /// Where the camera will be once it has landed.
    pub fn goal(&self) -> Camera {
        self.flight.as_ref().map_or(self.camera, |flight| flight.to)
    }

    pub fn rendered_scale(&self) -> f64 {
        self.rendered_scale
    }

    /// Says whether the stage has changed size.
    pub fn measure(&mut self) -> bool {
        let before = std::mem::replace(&mut self.place, browser::screen_box(&self.stage));
        before.size() != self.place.size()
    }

    pub fn area(&self) -> Rect {
        Rect::new(Point::default(), self.place.size())
    }

    /// The part of the stage that no tool or panel covers.
    pub fn frame(&self) -> Rect {
        let frame = browser::screen_box(&self.frame);
        Rect::new(frame.low - self.place.low, frame.size())
    }

    pub fn on_stage(&self, event: &web_sys::MouseEvent) -> Point {
        Point::from((event.client_x(), event.client_y())) - self.place.low
    }

    pub fn visible_paper(&self) -> Rect {
        self.camera.box_on_paper(self.area())
    }

    pub fn jump(&mut self, to: Camera) {
        (self.camera, self.flight) = (to, None);
    }

    pub fn fly(&mut self, to: Camera) {
        self.flight = Some(Flight { from: self.camera, to, ease: Ease::start() });
    }

    /// Moves a flight on, and says whether there was one.
    pub fn advance(&mut self) -> bool {
        let Some(Flight { from, to, ease }) = self.flight else { return false };
        match ease.share() {
            Some(share) => self.camera = from.toward(to, share),
            None => self.jump(to),
        }
        true
    }

    pub fn is_overstretched(&self) -> bool {
        !TOLERABLE_STRETCH.contains(&(self.camera.scale / self.rendered_scale))
    }

    /// Stretches the backing under all of `drawing`.
    pub fn back(&self, Rect { low, high }: Rect) {
        let reach = [low.x, low.y, high.x, high.y].map(f64::abs).into_iter().fold(0.0, f64::max);
        set_style(&self.backing, "--reach", &(reach as u32).next_power_of_two().to_string());
    }

    pub fn render_at_scale(&mut self) {
        self.rendered_scale = self.camera.scale;
        set_style(&self.graph, "transform", &format!("scale({})", self.rendered_scale));
        set_style(&self.backing, "--scale", &self.rendered_scale.to_string());
    }

    pub fn show(&self) {
        // Whole device pixels keep text sharp, and let the compositor copy instead of resample.
        let density = window().device_pixel_ratio();
        let Point { x, y } = (self.camera.offset * density).round() * (1.0 / density);
        let stretch = self.camera.scale / self.rendered_scale;
        set_style(&self.sheet, "transform", &format!("translate({x}px,{y}px) scale({stretch})"));
    }
}
