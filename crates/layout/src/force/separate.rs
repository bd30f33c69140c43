//! Gives every node a place of its own, as near as it can to where the forces left it.

use crate::random::Random;
use crate::{NODE_GAP, NODE_HEIGHT, NODE_WIDTH, Point};

/// A node with its gap. No two centres may be closer than this on both axes.
const CELL: Point = Point { x: NODE_WIDTH + NODE_GAP, y: NODE_HEIGHT + NODE_GAP };
/// The step between the places tried round a node.
const STEP: Point = Point { x: 51.0, y: 30.0 };
const RINGS: i32 = 6;

/// Nodes that do not overlap, hashed by cell to find a node's neighbours.
pub(super) struct Grid {
    centres: Vec<Point>,
    buckets: Vec<Vec<u32>>,
}

/// Places the nodes from the middle outwards, `movers` (which is sorted) after the rest. One with no
/// room nearby moves out until it finds some.
pub(super) fn settle(wishes: Vec<Point>, movers: &[u32]) -> Grid {
    let middle = Point::mean(&wishes);
    let turn = |wish: Point, node: u32| {
        (wish - middle).length() as i64 + (i64::from(movers.binary_search(&node).is_ok()) << 48)
    };
    let mut order: Vec<_> =
        wishes.iter().zip(0..).map(|(&wish, node)| (turn(wish, node), node)).collect();
    order.sort_unstable();
    let mut grid =
        Grid { buckets: vec![Vec::new(); (2 * wishes.len()).next_power_of_two()], centres: wishes };
    let mut random = Random::default();
    for (_, node) in order {
        let wish = grid.centres[node as usize];
        // Only roughly outwards, or a crowd with one wish would queue up along one line.
        let away = (wish - middle) * (1.0 / (wish - middle).length().max(1.0));
        let heading = away + Point { x: random.signed_unit(), y: random.signed_unit() };
        let stride =
            if heading == Point::default() { STEP } else { heading * (CELL.y / heading.length()) };
        let outwards = (0..).map(|strides| wish + stride * f64::from(strides));
        let places = std::iter::once(wish).chain(around(wish)).chain(outwards);
        let mut whole = places.map(|place| Point { x: place.x.floor(), y: place.y.floor() });
        if let Some(place) = whole.find(|&place| grid.has_room(node, place)) {
            grid.insert(node, place);
        }
    }
    grid
}

/// Places in growing rings round `centre`.
pub(super) fn around(centre: Point) -> impl Iterator<Item = Point> {
    let ring = |radius: i32| {
        (0..2 * radius).flat_map(move |step| {
            // 0, 1, -1, 2, -2 and so on: the middle of a side is nearest.
            let aside = if step % 2 == 1 { step / 2 + 1 } else { -step / 2 };
            [(aside, radius), (-aside, -radius), (radius, -aside), (-radius, aside)]
        })
    };
    let place = move |(x, y): (i32, i32)| {
        centre + Point { x: STEP.x * f64::from(x), y: STEP.y * f64::from(y) }
    };
    (1..=RINGS).flat_map(ring).map(place)
}

impl Grid {
    pub fn centres(&self) -> &[Point] {
        &self.centres
    }

    /// Whether `node` would overlap no other node at `place`.
    pub fn has_room(&self, node: u32, place: Point) -> bool {
        let (column, row) = cell(place);
        let overlaps = |&other: &u32| {
            let offset = self.centres[other as usize] - place;
            other != node && offset.x.abs() < CELL.x && offset.y.abs() < CELL.y
        };
        let is_clear = |right: i64, down: i64| {
            !self.buckets[self.bucket((column + right, row + down))].iter().any(overlaps)
        };
        [0, -1, 1].into_iter().all(|right| [0, -1, 1].into_iter().all(|down| is_clear(right, down)))
    }

    pub fn relocate(&mut self, node: u32, place: Point) {
        let bucket = self.bucket(cell(self.centres[node as usize]));
        self.buckets[bucket].retain(|&other| other != node);
        self.insert(node, place);
    }

    fn insert(&mut self, node: u32, place: Point) {
        self.centres[node as usize] = place;
        let bucket = self.bucket(cell(place));
        self.buckets[bucket].push(node);
    }

    fn bucket(&self, (column, row): (i64, i64)) -> usize {
        column.wrapping_mul(7919).wrapping_add(row) as usize & (self.buckets.len() - 1)
    }
}

fn cell(place: Point) -> (i64, i64) {
    ((place.x / CELL.x).floor() as i64, (place.y / CELL.y).floor() as i64)
}
