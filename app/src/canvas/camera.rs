use crate::sketch::{Point, Rect};

/// Fitting a few tasks to the window does not blow them up further than this.
pub const FIT_SCALE_LIMIT: f64 = 1.25;
const LARGEST_SCALE: f64 = 2.5;

/// Maps the paper to the stage: scale first, then offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub offset: Point,
    pub scale: f64,
}

impl Camera {
    /// Shows the point `paper` at `stage`.
    pub fn pinning(paper: Point, stage: Point, scale: f64) -> Self {
        Self { offset: stage - paper * scale, scale }
    }

    pub fn fitting(drawing: Rect, frame: Rect) -> Self {
        let scale = drawing.scale_to_fit(frame.size()).clamp(1e-5, FIT_SCALE_LIMIT);
        Self::pinning(drawing.centre(), frame.centre(), scale)
    }

    pub fn to_paper(self, stage: Point) -> Point {
        (stage - self.offset) * (1.0 / self.scale)
    }

    pub fn box_on_paper(self, stage: Rect) -> Rect {
        Rect { low: self.to_paper(stage.low), high: self.to_paper(stage.high) }
    }

    pub fn box_on_stage(self, paper: Rect) -> Rect {
        Rect::new(paper.low * self.scale + self.offset, paper.size() * self.scale)
    }

    pub fn panned(self, by: Point) -> Self {
        Self { offset: self.offset + by, ..self }
    }

    /// Zooms about a point of the stage, no further out than `smallest` unless it is there already.
    pub fn zoomed(self, factor: f64, about: Point, smallest: f64) -> Self {
        let scale = (self.scale * factor).max(smallest.min(self.scale)).min(LARGEST_SCALE);
        Self::pinning(self.to_paper(about), about, scale)
    }

    /// Part of the way to `goal`. The scale changes by equal ratios, which the eye sees as steady.
    pub fn toward(self, goal: Self, share: f64) -> Self {
        let scale = self.scale * (goal.scale / self.scale).powf(share);
        let change = goal.scale - self.scale;
        let share = if change.abs() < 1e-6 { share } else { (scale - self.scale) / change };
        Self { offset: self.offset.toward(goal.offset, share), scale }
    }
}

/// A movement that starts fast and lands softly.
#[derive(Clone, Copy)]
pub struct Ease {
    started: f64,
}

impl Ease {
    const MILLISECONDS: f64 = 380.0;

    pub fn start() -> Self {
        let skipped = if crate::browser::prefers_stillness() { Self::MILLISECONDS } else { 0.0 };
        Self { started: crate::browser::elapsed() - skipped }
    }

    /// How much of the way is done, or `None` once it all is.
    pub fn share(self) -> Option<f64> {
        let left = 1.0 - (crate::browser::elapsed() - self.started) / Self::MILLISECONDS;
        (left > 1e-6).then_some(1.0 - left * left * left)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zooming_keeps_the_point_under_the_pointer_and_stops_at_the_limits() {
        let camera = Camera { offset: Point::new(40.0, -8.0), scale: 0.5 };
        let pointer = Point::new(300.0, 200.0);
        for (factor, scale) in [(2.0, 1.0), (100.0, LARGEST_SCALE), (0.01, 0.125)] {
            let zoomed = camera.zoomed(factor, pointer, 0.125);
            assert_eq!((zoomed.scale, zoomed.to_paper(pointer)), (scale, camera.to_paper(pointer)));
        }
    }
}
