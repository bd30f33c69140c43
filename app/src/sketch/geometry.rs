use std::ops::{Add, Mul, Sub};

use layout::{NODE_HEIGHT, NODE_WIDTH};
use serde::{Deserialize, Serialize};

/// A position or an offset. It travels as two whole numbers, which are short and read back exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "(i32, i32)", into = "(i32, i32)")]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    pub fn length(self) -> f64 {
        (self.x * self.x + self.y * self.y).sqrt()
    }

    pub fn unit(self) -> Self {
        self * (1.0 / self.length().max(f64::EPSILON))
    }

    pub fn perpendicular(self) -> Self {
        Self::new(-self.y, self.x)
    }

    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    pub fn toward(self, other: Self, share: f64) -> Self {
        self + (other - self) * share
    }

    pub fn round(self) -> Self {
        Self::new(self.x.round(), self.y.round())
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f64> for Point {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

impl From<(i32, i32)> for Point {
    fn from((x, y): (i32, i32)) -> Self {
        Self::new(x.into(), y.into())
    }
}

impl From<Point> for (i32, i32) {
    fn from(point: Point) -> Self {
        (point.x.round() as i32, point.y.round() as i32)
    }
}

impl From<layout::Point> for Point {
    fn from(point: layout::Point) -> Self {
        Self::new(point.x, point.y).round()
    }
}

impl From<Point> for layout::Point {
    fn from(Point { x, y }: Point) -> Self {
        Self { x, y }
    }
}

impl From<model::Position> for Point {
    fn from(position: model::Position) -> Self {
        (position.x, position.y).into()
    }
}

impl From<Point> for model::Position {
    fn from(point: Point) -> Self {
        let (x, y) = point.into();
        Self { x, y }
    }
}

/// A box, by its top left and bottom right corners.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub low: Point,
    pub high: Point,
}

impl Rect {
    pub fn new(low: Point, size: Point) -> Self {
        Self { low, high: low + size }
    }

    pub fn between(a: Point, b: Point) -> Self {
        Self { low: a, high: a }.including(b)
    }

    pub fn of_node(centre: Point) -> Self {
        let size = Point::new(NODE_WIDTH, NODE_HEIGHT);
        Self::new(centre - size * 0.5, size)
    }

    pub fn size(self) -> Point {
        self.high - self.low
    }

    pub fn centre(self) -> Point {
        self.low.toward(self.high, 0.5)
    }

    pub fn grown(self, margin: Point) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }

    pub fn including(self, point: Point) -> Self {
        Self {
            low: Point::new(self.low.x.min(point.x), self.low.y.min(point.y)),
            high: Point::new(self.high.x.max(point.x), self.high.y.max(point.y)),
        }
    }

    pub fn holds(self, inner: Self) -> bool {
        self.including(inner.low).including(inner.high) == self
    }

    /// The part of this box that is in `outer`; if there is none, the nearest of its border.
    pub fn overlap(self, outer: Self) -> Self {
        let Self { low, high } = outer;
        let inside =
            |at: Point| Point::new(at.x.max(low.x).min(high.x), at.y.max(low.y).min(high.y));
        Self { low: inside(self.low), high: inside(self.high) }
    }

    pub fn shared_area(self, other: Self) -> f64 {
        let size = self.overlap(other).size();
        size.x * size.y
    }

    pub fn touches(self, other: Self) -> bool {
        self.shared_area(other) > 0.0
    }

    /// The shortest move that brings this box inside `outer`. If it is too large, its top left is.
    pub fn shift_into(self, outer: Self) -> Point {
        let (least, most) = (outer.low - self.low, outer.high - self.high);
        Point::new(most.x.min(0.0).max(least.x), most.y.min(0.0).max(least.y))
    }

    /// The largest scale at which this box fits in `room`.
    pub fn scale_to_fit(self, room: Point) -> f64 {
        (room.x / self.size().x).min(room.y / self.size().y)
    }
}
