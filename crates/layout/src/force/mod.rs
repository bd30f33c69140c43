//! The force layout: Fruchterman and Reingold's springs, then a pass that parts the nodes.
//!
//! The simulation treats nodes as points and measures in ideal edge lengths.

mod repulsion;
mod seed;
mod separate;
mod unblock;

use crate::components::Component;
use crate::geometry::straight_route;
use crate::lists::Lists;
use crate::random::Random;
use crate::{Drawing, Edge, Point};
use repulsion::Repulsion;

/// Nodes are wide, so the picture is stretched sideways by this much.
const STRETCH: f64 = 1.7;
/// Pixels, before stretching, from a node in a crowded part to its nearest neighbour.
const CROWDED_DISTANCE: f64 = 165.0;
/// A pull to the middle, without which the outermost edges are stretched very long.
const GRAVITY: f64 = 1.0;
/// Roughly how fast the push on a node changes as it moves.
const REPULSION_STIFFNESS: f64 = 0.5;
/// Moves of one node for a whole graph.
const MOVE_LIMIT: u64 = 70_000;
const LEAST_STEPS: u64 = 20;
const MOST_STEPS: u64 = 150;
/// The longest first move, as a part of the graph's width.
const HEAT: f64 = 0.25;
/// How far a node may be shaken from its start.
const JITTER: f64 = 0.1;

pub(crate) fn draw(component: &Component) -> Drawing {
    let count = component.node_count();
    let both_ways =
        component.edges.iter().flat_map(|&(source, target)| [(source, target), (target, source)]);
    let neighbours = Lists::group(count, both_ways);
    let mut movers: Vec<u32> =
        (0..count as u32).filter(|&node| component.previous[node as usize].is_none()).collect();
    // Old nodes stay where they are, unless they are too few to give the graph its shape.
    let wishes = if 2 * movers.len() < count {
        seed::beside_previous(&component.previous, &neighbours)
    } else {
        movers = (0..count as u32).collect();
        from_scratch(component, &neighbours)
    };
    let mut grid = separate::settle(wishes, &movers);
    unblock::nudge(
        &mut grid,
        &movers,
        &component.edges,
        &neighbours,
        component.allowance(unblock::WORK_LIMIT),
    );

    let centres = grid.centres();
    let mut drawing = Drawing::new(centres.to_vec(), component.edges.len());
    for (edge, &(source, target)) in component.edges.iter().enumerate() {
        drawing.set_route(edge, straight_route(centres[source as usize], centres[target as usize]));
    }
    drawing.framed()
}

/// Where the forces put each node, in pixels.
fn from_scratch(component: &Component, neighbours: &Lists) -> Vec<Point> {
    let mut points = seed::from_distances(neighbours, &component.edges);
    // Nodes with the same neighbours start in the same place, where no force would part them.
    let mut random = Random::default();
    for point in &mut points {
        *point = *point + Point { x: random.signed_unit(), y: random.signed_unit() } * JITTER;
    }
    let steps =
        (component.allowance(MOVE_LIMIT) / points.len() as u64).clamp(LEAST_STEPS, MOST_STEPS);
    let scale = CROWDED_DISTANCE / simulate(&mut points, &component.edges, steps);
    points.iter().map(|point| Point { x: point.x * STRETCH, y: point.y } * scale).collect()
}

/// Runs the springs, and returns how near its nearest neighbour a node in a crowded part is.
fn simulate(points: &mut [Point], edges: &[Edge], steps: u64) -> f64 {
    let count = points.len();
    scale_to_balance(points, edges);
    let mut repulsion = Repulsion::new(count);
    let mut forces = vec![Point::default(); count];
    let mut stiffness = vec![0.0; count];
    for step in 0..steps {
        repulsion.apply(points, &mut forces);
        let middle = Point::mean(points);
        for (force, &point) in forces.iter_mut().zip(&*points) {
            *force = *force + (middle - point) * GRAVITY;
        }
        stiffness.fill(GRAVITY + REPULSION_STIFFNESS);
        for (source, target) in
            edges.iter().map(|&(source, target)| (source as usize, target as usize))
        {
            let offset = points[target] - points[source];
            let length = offset.length();
            forces[source] = forces[source] + offset * length;
            forces[target] = forces[target] - offset * length;
            stiffness[source] += length;
            stiffness[target] += length;
        }
        let remaining = (steps - step) as f64 / steps as f64;
        let longest_move = HEAT * (count as f64).sqrt() * remaining * remaining;
        for ((point, &force), stiffness) in points.iter_mut().zip(&forces).zip(&stiffness) {
            // Dividing by the stiffness keeps a node with many edges from shaking.
            *point = *point + force * (1.0 / stiffness).min(longest_move / force.length());
        }
    }
    repulsion.crowded_distance()
}

/// Scales the points so that, taken together, the springs pull as hard as the nodes push. That is
/// when the cubes of the edges' lengths add up to the number of pairs of nodes.
fn scale_to_balance(points: &mut [Point], edges: &[Edge]) {
    let length =
        |&(source, target): &Edge| (points[target as usize] - points[source as usize]).length();
    let pull: f64 = edges.iter().map(length).map(|length| length * length * length).sum();
    let count = points.len() as f64;
    let scale = cube_root(count * (count - 1.0) / 2.0 / pull.max(1e-9));
    points.iter_mut().for_each(|point| *point = *point * scale);
}

/// From square roots alone, since `cbrt` differs between platforms.
fn cube_root(value: f64) -> f64 {
    (0..12).fold(1.0, |root: f64, _| (root * value).sqrt().sqrt())
}
