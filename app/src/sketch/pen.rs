//! Path data as an unsteady hand would draw it.

use std::fmt::Write;

use fastrand::Rng;

use super::{Point, Rect};

/// Writes an SVG path. The same seed trembles in the same way everywhere.
pub struct Pen {
    path: String,
    rng: Rng,
}

impl Pen {
    pub fn new(seed: u64) -> Self {
        Self { path: String::new(), rng: Rng::with_seed(seed) }
    }

    pub fn seed(text: &str) -> u64 {
        let fnv1a = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        text.bytes().fold(0xcbf2_9ce4_8422_2325, fnv1a)
    }

    /// Hands over what has been drawn, and starts afresh.
    pub fn lift(&mut self) -> String {
        std::mem::take(&mut self.path)
    }

    /// A number within `reach` of zero.
    pub fn tremble(&mut self, reach: f64) -> f64 {
        f64::from(self.rng.i32(-1000..=1000)) / 1000.0 * reach
    }

    pub fn near(&mut self, point: Point, reach: f64) -> Point {
        point + Point::new(self.tremble(reach), self.tremble(reach))
    }

    pub fn move_to(&mut self, point: Point) {
        self.command('M', &[point]);
    }

    pub fn line_to(&mut self, point: Point) {
        self.command('L', &[point]);
    }

    pub fn bend_to(&mut self, control: Point, end: Point) {
        self.command('Q', &[control, end]);
    }

    pub fn curve_to(&mut self, first: Point, second: Point, end: Point) {
        self.command('C', &[first, second, end]);
    }

    /// Goes on from `from` to `to`, straying by less than `reach`.
    pub fn stroke(&mut self, from: Point, to: Point, reach: f64) {
        let aside = (to - from).unit().perpendicular();
        let mut astray = |share| from.toward(to, share) + aside * self.tremble(reach);
        let (first, second) = (astray(0.3), astray(0.7));
        self.curve_to(first, second, to);
    }

    /// Once round a box with soft corners, ending a little past where it began.
    pub fn outline(&mut self, Rect { low, high }: Rect, radius: f64, reach: f64) {
        let corners = [low, Point::new(high.x, low.y), high, Point::new(low.x, high.y)]
            .map(|corner| self.near(corner, reach));
        let inset = |from: Point, to: Point| from + (to - from).unit() * radius;
        let mut at = inset(corners[0], corners[1]);
        self.move_to(at);
        for side in 0..4 {
            let [start, corner, next] = [0, 1, 2].map(|step| corners[(side + step) % 4]);
            let before = inset(corner, start);
            self.stroke(at, before, reach * ((corner - start).length() / 90.0).min(2.0));
            at = inset(corner, next);
            self.bend_to(corner, at);
        }
        let past = self.near(at + Point::new(radius * 2.0, -reach), reach);
        self.line_to(past);
    }

    /// Colours a box in with one zigzag. `lean` is how far each stroke runs sideways as it rises.
    pub fn hatch(&mut self, area: Rect, gap: f64, lean: f64) {
        let (left, right) = (area.low.x, area.high.x);
        let mut foot = left - lean.max(0.0) + gap;
        let mut at = None;
        let mut rising = true;
        while foot < right - lean.min(0.0) {
            let wanted = if rising { foot + lean } else { foot };
            let x = wanted.clamp(left, right);
            // A stroke that meets the side of the box stops there, part of the way up.
            let height = f64::from(u8::from(rising)) + (x - wanted) / lean;
            let end = self.near(Point::new(x, area.high.y - height * area.size().y), 2.2);
            match at.replace(end) {
                None => self.move_to(end),
                Some(start) => {
                    let middle = self.near(Point::toward(start, end, 0.5), 2.0);
                    self.bend_to(middle, end);
                }
            }
            foot += gap / 2.0 + self.tremble(gap / 5.0);
            rising = !rising;
        }
    }

    fn command(&mut self, letter: char, points: &[Point]) {
        self.path.push(letter);
        for (place, value) in points.iter().flat_map(|point| [point.x, point.y]).enumerate() {
            let tenths = (value * 10.0).round() as i64;
            match (tenths < 0, place) {
                (true, _) => self.path.push('-'),
                (false, 0) => {}
                (false, _) => self.path.push(' '),
            }
            let _ = match (tenths.abs() / 10, tenths.abs() % 10) {
                (whole, 0) => write!(self.path, "{whole}"),
                (whole, tenth) => write!(self.path, "{whole}.{tenth}"),
            };
        }
    }
}
