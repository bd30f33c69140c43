//! The push of every node on every other, by Barnes and Hut's method: a far cluster pushes as one.

use std::ops::Range;

use crate::Point;
use crate::geometry::Bounds;

/// A cluster is far when the square of its distance is this many times that of its diagonal.
const FAR: f64 = 0.8;
const LEAF_SIZE: usize = 8;
/// Added to squared distances, so that nodes in the same place push finitely.
const SOFTENING: f64 = 1e-6;

/// A node of a binary space tree, stored before its descendants.
#[derive(Clone, Default)]
struct Cluster {
    centre: Point,
    /// The squared distance beyond which it pushes as one.
    reach: f64,
    members: Range<usize>,
    /// The first cluster that is not its descendant.
    next: usize,
}

pub(super) struct Repulsion {
    /// The nodes along a Z-order curve: the position on it above, the node below.
    keys: Vec<u64>,
    /// Their points, in that order.
    sorted: Vec<Point>,
    clusters: Vec<Cluster>,
    /// The squared distance from each to its nearest neighbour.
    nearest: Vec<f64>,
}

impl Repulsion {
    pub fn new(count: usize) -> Self {
        Self {
            keys: Vec::new(),
            sorted: Vec::new(),
            clusters: Vec::new(),
            nearest: vec![0.0; count],
        }
    }

    /// Overwrites `forces` with the push on each point, which falls off as one over the distance.
    pub fn apply(&mut self, points: &[Point], forces: &mut [Point]) {
        self.sort(points);
        self.clusters.clear();
        self.build(0..points.len());
        for index in 0..points.len() {
            (forces[self.keys[index] as u32 as usize], self.nearest[index]) = self.push_on(index);
        }
    }

    /// The distance within which a quarter of the nodes had a neighbour in the last step.
    pub fn crowded_distance(&self) -> f64 {
        // Positive floats sort as their bits do.
        let mut squares: Vec<u64> = self.nearest.iter().map(|square| square.to_bits()).collect();
        squares.sort_unstable();
        f64::from_bits(squares[squares.len() / 4]).sqrt()
    }

    fn sort(&mut self, points: &[Point]) {
        let Some(Bounds { low, high }) = Bounds::of(points.iter().copied()) else { return };
        let scale = f64::from(u16::MAX) / (high.x - low.x).max(high.y - low.y);
        self.keys.clear();
        self.keys.extend(points.iter().zip(0..).map(|(&point, node)| {
            let cell = (point - low) * scale;
            (space_bits(cell.x as u16) << 1 | space_bits(cell.y as u16)) << 32 | node
        }));
        self.keys.sort_unstable();
        self.sorted.clear();
        self.sorted.extend(self.keys.iter().map(|&key| points[key as u32 as usize]));
    }

    /// Splits at the highest bit in which the keys differ, so it recurses at most 64 deep.
    fn build(&mut self, members: Range<usize>) -> (Point, Bounds) {
        let index = self.clusters.len();
        self.clusters.push(Cluster::default());
        let (sum, bounds) = if members.len() <= LEAF_SIZE {
            let first = self.sorted[members.start];
            let others = self.sorted[members.start + 1..members.end].iter();
            others.fold((first, Bounds { low: first, high: first }), |(sum, bounds), &point| {
                (sum + point, bounds.including(point))
            })
        } else {
            let keys = &self.keys[members.clone()];
            let bit = 1 << (keys[0] ^ keys[keys.len() - 1]).ilog2();
            let middle = members.start + keys.partition_point(|key| key & bit == 0);
            let (one, other) = (self.build(members.start..middle), self.build(middle..members.end));
            (one.0 + other.0, one.1.including(other.1.low).including(other.1.high))
        };
        self.clusters[index] = Cluster {
            centre: sum * (1.0 / members.len() as f64),
            reach: FAR * (bounds.high - bounds.low).length_squared(),
            members,
            next: self.clusters.len(),
        };
        (sum, bounds)
    }

    /// The force on one node, and the squared distance to the nearest thing that pushed it.
    fn push_on(&self, member: usize) -> (Point, f64) {
        let point = self.sorted[member];
        let (mut force, mut nearest) = (Point::default(), f64::MAX);
        let mut push = |from: Point, weight: f64| {
            let offset = point - from;
            let square = offset.length_squared() + SOFTENING;
            force = force + offset * (weight / square);
            nearest = if square < nearest { square } else { nearest };
        };
        let mut index = 0;
        while let Some(cluster) = self.clusters.get(index) {
            index += 1;
            if (point - cluster.centre).length_squared() >= cluster.reach
                && !cluster.members.contains(&member)
            {
                push(cluster.centre, cluster.members.len() as f64);
                index = cluster.next;
            } else if cluster.next == index {
                cluster
                    .members
                    .clone()
                    .filter(|&other| other != member)
                    .for_each(|other| push(self.sorted[other], 1.0));
            }
        }
        (force, nearest)
    }
}

/// Puts a zero between every two bits.
fn space_bits(value: u16) -> u64 {
    let stages = [(8, 0x00FF_00FF), (4, 0x0F0F_0F0F), (2, 0x3333_3333), (1, 0x5555_5555)];
    stages.into_iter().fold(u64::from(value), |bits, (shift, mask)| (bits | bits << shift) & mask)
}
