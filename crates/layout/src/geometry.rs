//! Points, the size of a node, and routes that need no layout.

use std::ops::{Add, Mul, Sub};

/// The width of every node, in pixels.
pub const NODE_WIDTH: f64 = 210.0;
/// The height of every node, in pixels.
pub const NODE_HEIGHT: f64 = 72.0;
/// The least space between two nodes.
pub const NODE_GAP: f64 = 36.0;
/// The least space between two ranks of a layered drawing.
pub const RANK_GAP: f64 = 90.0;

/// How far a self-loop stands off its node: half a gap, so that it clears the neighbours.
const LOOP_REACH: f64 = NODE_GAP / 2.0;

/// A position in pixels; `y` grows downwards.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub(crate) fn mean(points: &[Self]) -> Self {
        points.iter().fold(Self::default(), |sum, &point| sum + point) * (1.0 / points.len() as f64)
    }

    pub(crate) fn length_squared(self) -> f64 {
        self.x * self.x + self.y * self.y
    }

    /// Not `hypot`, which differs between platforms; a square root is exact everywhere.
    pub(crate) fn length(self) -> f64 {
        self.length_squared().sqrt()
    }

    /// Whether a caller's point is a number, and small enough to calculate with.
    pub(crate) fn is_plausible(&self) -> bool {
        self.x.abs() < 1e9 && self.y.abs() < 1e9
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }
}

impl Mul<f64> for Point {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}

/// The box round some points.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub low: Point,
    pub high: Point,
}

impl Bounds {
    pub fn of(mut points: impl Iterator<Item = Point>) -> Option<Self> {
        let first = points.next()?;
        Some(points.fold(Self { low: first, high: first }, Self::including))
    }

    /// Compares by hand because `f64::min` is a library call in WASM.
    pub fn including(self, point: Point) -> Self {
        let lesser = |one: f64, other: f64| if other < one { other } else { one };
        let greater = |one: f64, other: f64| if other > one { other } else { one };
        Self {
            low: Point { x: lesser(self.low.x, point.x), y: lesser(self.low.y, point.y) },
            high: Point { x: greater(self.high.x, point.x), y: greater(self.high.y, point.y) },
        }
    }
}

/// An extent in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Size {
    pub width: f64,
    pub height: f64,
}

/// A route from the border of the node centred on `source` to the border of the one centred on
/// `target`, ignoring all other nodes: a straight line, or a loop if the centres are the same.
pub fn direct_route(source: Point, target: Point) -> Vec<Point> {
    if source == target {
        return self_loop(source).to_vec();
    }
    straight_route(source, target).to_vec()
}

pub(crate) fn straight_route(source: Point, target: Point) -> [Point; 2] {
    let (dx, dy) = (target.x - source.x, target.y - source.y);
    // Nodes that overlap meet half way, so the route never points backwards.
    let inside = (NODE_WIDTH / 2.0 / dx.abs()).min(NODE_HEIGHT / 2.0 / dy.abs()).min(0.5);
    [
        Point { x: source.x + dx * inside, y: source.y + dy * inside },
        Point { x: target.x - dx * inside, y: target.y - dy * inside },
    ]
}

/// A loop round the top right corner of a node.
pub(crate) fn self_loop(centre: Point) -> [Point; 5] {
    let corner = Point { x: centre.x + NODE_WIDTH / 2.0, y: centre.y - NODE_HEIGHT / 2.0 };
    [(0.0, 0.5), (1.0, 0.5), (1.0, -1.0), (-1.0, -1.0), (-1.0, 0.0)]
        .map(|(x, y)| Point { x: corner.x + x * LOOP_REACH, y: corner.y + y * LOOP_REACH })
}
