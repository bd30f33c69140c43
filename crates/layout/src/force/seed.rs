//! Where the nodes start. A good start saves most of the steps.

use super::{CROWDED_DISTANCE, STRETCH};
use crate::lists::Lists;
use crate::random::Random;
use crate::{Edge, Point};

const PIVOTS: usize = 16;
const POWER_STEPS: usize = 24;

/// In pixels: old nodes where they were, and new ones among their neighbours.
pub(super) fn beside_previous(previous: &[Option<Point>], neighbours: &Lists) -> Vec<Point> {
    let mut points = previous.to_vec();
    let middle = Point::mean(&previous.iter().flatten().copied().collect::<Vec<_>>());
    let old = (0..points.len()).filter(|&node| previous[node].is_some());
    breadth_first(neighbours, old, |node, _| {
        let around: Vec<Point> =
            neighbours[node].iter().filter_map(|&other| points[other as usize]).collect();
        let among = Point::mean(&around);
        // There is most room on the side that faces outwards.
        let outwards = (among - middle) * (CROWDED_DISTANCE / (among - middle).length().max(1.0));
        points[node] = Some(among + Point { x: outwards.x * STRETCH, y: outwards.y });
    });
    points.into_iter().map(Option::unwrap_or_default).collect()
}

/// Brandes and Pich's pivot scaling: the two directions in which the distances from a few far-flung
/// nodes vary most, mirrored so that the edges tend to point right and scaled to unit edges.
pub(super) fn from_distances(neighbours: &Lists, edges: &[Edge]) -> Vec<Point> {
    let mut columns = squared_distances(neighbours);
    double_centre(&mut columns);
    let products: Vec<Vec<f64>> =
        columns.iter().map(|one| columns.iter().map(|other| dot(one, other)).collect()).collect();
    let first = main_axis(&products, &vec![0.0; columns.len()]);
    let second = main_axis(&products, &first);
    let project = |node: usize| {
        let weights = first.iter().zip(&second).map(|(&x, &y)| Point { x, y });
        weights
            .zip(&columns)
            .fold(Point::default(), |sum, (weight, column)| sum + weight * column[node])
    };
    let points: Vec<Point> = (0..neighbours.len()).map(project).collect();

    let offsets =
        edges.iter().map(|&(source, target)| points[target as usize] - points[source as usize]);
    let scale = edges.len() as f64 / offsets.clone().map(Point::length).sum::<f64>().max(1e-9);
    let mirror = if offsets.map(|offset| offset.x).sum::<f64>() < 0.0 { -1.0 } else { 1.0 };
    points.into_iter().map(|point| Point { x: point.x * mirror, y: point.y } * scale).collect()
}

/// One column for each pivot, which is the node furthest from the pivots before it.
fn squared_distances(neighbours: &Lists) -> Vec<Vec<f64>> {
    let count = neighbours.len();
    let mut to_nearest_pivot = vec![u32::MAX; count];
    let column = |_| {
        let pivot = (0..count).rev().max_by_key(|&node| to_nearest_pivot[node]).unwrap_or(0);
        let mut hops = vec![0; count];
        breadth_first(neighbours, std::iter::once(pivot), |node, from| hops[node] = hops[from] + 1);
        for (nearest, &hops) in to_nearest_pivot.iter_mut().zip(&hops) {
            *nearest = hops.min(*nearest);
        }
        hops.into_iter().map(|hops| f64::from(hops) * f64::from(hops)).collect()
    };
    (0..PIVOTS.min(count)).map(column).collect()
}

/// Makes every row and every column add up to zero.
fn double_centre(columns: &mut [Vec<f64>]) {
    for column in columns.iter_mut() {
        let mean = column.iter().sum::<f64>() / column.len() as f64;
        column.iter_mut().for_each(|value| *value -= mean);
    }
    for row in 0..columns[0].len() {
        let mean = columns.iter().map(|column| column[row]).sum::<f64>() / columns.len() as f64;
        columns.iter_mut().for_each(|column| column[row] -= mean);
    }
}

/// The leading eigenvector at right angles to `taken`, by power iteration.
fn main_axis(matrix: &[Vec<f64>], taken: &[f64]) -> Vec<f64> {
    let mut random = Random::default();
    let mut axis: Vec<f64> =
        taken.iter().map(|value| value * value + random.signed_unit()).collect();
    for _ in 0..POWER_STEPS {
        axis = matrix.iter().map(|row| dot(row, &axis)).collect();
        let overlap = dot(&axis, taken);
        axis.iter_mut().zip(taken).for_each(|(value, taken)| *value -= overlap * taken);
        let length = dot(&axis, &axis).sqrt().max(1e-9);
        axis.iter_mut().for_each(|value| *value /= length);
    }
    axis
}

fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

/// Calls `visit` with each node beyond `roots`, nearest first, and the node it was reached from.
fn breadth_first(
    neighbours: &Lists,
    roots: impl Iterator<Item = usize>,
    mut visit: impl FnMut(usize, usize),
) {
    let mut queue: Vec<usize> = roots.collect();
    let mut seen = vec![false; neighbours.len()];
    queue.iter().for_each(|&root| seen[root] = true);
    let mut visited = 0;
    while let Some(&from) = queue.get(visited) {
        visited += 1;
        for node in neighbours[from].iter().map(|&node| node as usize) {
            if !std::mem::replace(&mut seen[node], true) {
                visit(node, from);
                queue.push(node);
            }
        }
    }
}
