//! What is in view when a graph is first shown. The server and the browser both work it out.

use model::{Phase, Run};

use super::camera::FIT_SCALE_LIMIT;
use crate::sketch::{Detail, Figure, Point, Rect};

/// The server cannot know the window, so it draws for one like this.
const USUAL_ROOM: Point = Point::new(1300.0, 680.0);
/// A drawing that must be shrunk further than this to fit cannot be made out.
const TOO_SMALL: f64 = 0.075;
/// It is a sliver if its short side alone would fit at this many times the scale.
const SLIVER: f64 = 6.0;
const SLIVER_SCALE_LIMIT: f64 = 0.6;

#[derive(Clone, Copy)]
pub struct Opening {
    pub paper: Rect,
    /// Of the whole drawing, and not just a stretch of it.
    pub is_whole: bool,
}

impl Opening {
    /// The whole drawing; but of a very long chain or wide fan, the stretch where the work is.
    pub fn of(run: &Run, figure: &Figure) -> Self {
        let bounds = figure.bounds();
        let whole = bounds.scale_to_fit(USUAL_ROOM);
        let across = (USUAL_ROOM.x / bounds.size().x).max(USUAL_ROOM.y / bounds.size().y);
        if whole > TOO_SMALL || across < whole * SLIVER {
            return Self { paper: bounds, is_whole: true };
        }
        let phases = [Phase::Gated, Phase::Working, Phase::Failed, Phase::Queued];
        let task = phases.into_iter().find_map(|phase| run.in_phase(phase).next());
        let reach = USUAL_ROOM * (0.5 / across.min(SLIVER_SCALE_LIMIT));
        let focus = figure.centres[task.unwrap_or_default()];
        let stretch = Rect::between(focus - reach, focus + reach);
        let stretch = Rect::new(stretch.low + stretch.shift_into(bounds), stretch.size());
        let Rect { low, high } = stretch.overlap(bounds);
        Self { paper: Rect::between(low.round(), high.round()), is_whole: false }
    }

    pub fn scale(self) -> f64 {
        self.paper.scale_to_fit(USUAL_ROOM).min(FIT_SCALE_LIMIT)
    }

    pub fn detail(self, figure: &Figure, node: usize) -> Detail {
        let near = figure.node_box(node).touches(self.paper.grown(self.paper.size() * 0.25));
        if near { Detail::at(self.scale()) } else { Detail::Block }
    }
}
