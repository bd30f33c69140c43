//! The rules that every drawing keeps.

use orca_dag_layout::{Drawing, Kind, NODE_GAP, NODE_HEIGHT, NODE_WIDTH, Point, RANK_GAP};

use crate::graphs::Graph;

const HALF_WIDTH: f64 = NODE_WIDTH / 2.0;
const HALF_HEIGHT: f64 = NODE_HEIGHT / 2.0;
const ROUNDING: f64 = 1e-6;

pub fn check(kind: Kind, graph: &Graph, drawing: &Drawing) {
    check_large(graph, drawing);
    if kind != Kind::Force {
        for (from, to) in drawing.routes().flat_map(segments) {
            let cut = drawing.centres().iter().find(|&&centre| cuts(from, to, centre));
            assert_eq!(cut, None, "{kind:?}: {from:?} to {to:?} cuts a node of {graph:?}");
        }
    }
}

/// The rules that are quick to check at any size.
pub fn check_large(graph: &Graph, drawing: &Drawing) {
    let (centres, size) = (drawing.centres(), drawing.size());
    assert_eq!((centres.len(), drawing.routes().len()), (graph.nodes as usize, graph.edges.len()));
    let fits = |point: &Point, reach_x: f64, reach_y: f64| {
        (reach_x - ROUNDING..=size.width - reach_x + ROUNDING).contains(&point.x)
            && (reach_y - ROUNDING..=size.height - reach_y + ROUNDING).contains(&point.y)
    };
    assert!(
        centres.iter().all(|centre| fits(centre, HALF_WIDTH, HALF_HEIGHT)),
        "a node is outside the drawing"
    );
    for (&(source, target), route) in graph.edges.iter().zip(drawing.routes()) {
        assert!(
            route.iter().all(|point| fits(point, 0.0, 0.0)),
            "{route:?} is outside the drawing"
        );
        assert!(
            on_border(route[0], centres[source as usize]),
            "{route:?} does not leave node {source}"
        );
        assert!(
            on_border(route[route.len() - 1], centres[target as usize]),
            "{route:?} does not reach node {target}"
        );
    }

    let mut sorted = centres.to_vec();
    sorted.sort_by(|one, other| one.x.total_cmp(&other.x));
    for (index, one) in sorted.iter().enumerate() {
        for other in
            sorted[index + 1..].iter().take_while(|other| other.x - one.x < NODE_WIDTH + NODE_GAP)
        {
            assert!((other.y - one.y).abs() >= NODE_HEIGHT + NODE_GAP, "{one:?} crowds {other:?}");
        }
    }
}

pub fn edges_point_forwards(kind: Kind, graph: &Graph, drawing: &Drawing) {
    let depth = match kind {
        Kind::Horizontal => NODE_WIDTH,
        Kind::Vertical => NODE_HEIGHT,
        Kind::Force => return,
    };
    let centre = |node: u32| along(kind, drawing.centres()[node as usize]);
    for (&(source, target), route) in graph.edges.iter().zip(drawing.routes()) {
        assert!(
            centre(target) - centre(source) >= depth + RANK_GAP,
            "{source} is not a rank before {target}"
        );
        assert!(
            segments(route).all(|(from, to)| along(kind, from) < along(kind, to)),
            "{route:?} doubles back"
        );
    }
}

pub fn along(kind: Kind, point: Point) -> f64 {
    if kind == Kind::Vertical { point.y } else { point.x }
}

pub fn across(kind: Kind, point: Point) -> f64 {
    if kind == Kind::Vertical { point.x } else { point.y }
}

pub fn crossings(drawing: &Drawing) -> usize {
    let all: Vec<_> = drawing.routes().flat_map(segments).collect();
    let straddles = |(from, to): (Point, Point), (one, other): (Point, Point)| {
        side(from, to, one) * side(from, to, other) < 0.0
    };
    let pairs = all
        .iter()
        .enumerate()
        .flat_map(|(index, &one)| all[..index].iter().map(move |&other| (one, other)));
    pairs.filter(|&(one, other)| straddles(one, other) && straddles(other, one)).count()
}

pub fn segments(route: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    route.windows(2).map(|pair| (pair[0], pair[1]))
}

fn on_border(point: Point, centre: Point) -> bool {
    let outside =
        ((point.x - centre.x).abs() - HALF_WIDTH).max((point.y - centre.y).abs() - HALF_HEIGHT);
    outside.abs() < ROUNDING
}

/// Positive on one side of the line, negative on the other.
fn side(from: Point, to: Point, point: Point) -> f64 {
    (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x)
}

fn cuts(from: Point, to: Point, centre: Point) -> bool {
    let (left, right, top, bottom) = (
        centre.x - HALF_WIDTH,
        centre.x + HALF_WIDTH,
        centre.y - HALF_HEIGHT,
        centre.y + HALF_HEIGHT,
    );
    let sides = [(left, top), (right, top), (left, bottom), (right, bottom)]
        .map(|(x, y)| side(from, to, Point { x, y }));
    from.x.max(to.x) > left
        && from.x.min(to.x) < right
        && from.y.max(to.y) > top
        && from.y.min(to.y) < bottom
        && sides.iter().any(|&side| side < 0.0)
        && sides.iter().any(|&side| side > 0.0)
}
