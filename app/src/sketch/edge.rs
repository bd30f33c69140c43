//! Edges as pencil lines with arrowheads.

use layout::{Kind, NODE_HEIGHT, NODE_WIDTH, direct_route};

use super::{Figure, Point, pen::Pen};

/// How far an arrow stops short of its target, to stay clear of the outline.
const STAND_OFF: f64 = 4.0;
const BARB_LENGTH: f64 = 9.5;
const BARB_SPREAD: f64 = 5.0;
/// An edge to a dragged node curves only if it has this much room to do it in.
const ROOM_TO_CURVE: f64 = 30.0;
/// A stretch shorter than this has no room to wobble.
const STEADY_LENGTH: f64 = 40.0;

/// Every edge that leaves `node`, as one path: they all take their style from its status.
pub fn edges_from(figure: &Figure, node: usize) -> String {
    figure.outgoing[node].iter().map(|&edge| edge_path(figure, edge)).collect()
}

fn flow_of(figure: &Figure) -> Option<Point> {
    match figure.kind {
        Kind::Horizontal => Some(Point::new(1.0, 0.0)),
        Kind::Vertical => Some(Point::new(0.0, 1.0)),
        Kind::Force => None,
    }
}

/// An edge's route, and the way it flows.
fn course(figure: &Figure, edge: usize) -> (Vec<Point>, Option<Point>) {
    let (source, target) = figure.edges[edge];
    match figure.route(edge) {
        Some(route) => (route.to_vec(), flow_of(figure)),
        None => improvised(figure.centres[source], figure.centres[target], flow_of(figure)),
    }
}

/// The middle of an edge's longest stretch, which its line passes through even where it curves.
pub fn edge_middle(figure: &Figure, edge: usize) -> Point {
    let (route, _) = course(figure, edge);
    let longest = route.windows(2).max_by_key(|ends| (ends[1] - ends[0]).length() as u64);
    longest.map_or(figure.centres[figure.edges[edge].0], |ends| ends[0].toward(ends[1], 0.5))
}

/// An edge that is being drawn from `start` on `source`: to `target` if it has one, or else to `end`.
pub fn loose_edge(
    figure: &Figure,
    source: usize,
    start: Point,
    target: Option<usize>,
    end: Point,
) -> String {
    let (route, flow) = target.map_or((vec![start, end], None), |target| {
        improvised(figure.centres[source], figure.centres[target], flow_of(figure))
    });
    let mut pen = Pen::new(Pen::seed(figure.ids[source].as_str()));
    trace(&mut pen, route, flow);
    pen.lift()
}

pub fn edge_path(figure: &Figure, edge: usize) -> String {
    let ((source, target), (route, flow)) = (figure.edges[edge], course(figure, edge));
    let seed = |node: usize| Pen::seed(figure.ids[node].as_str());
    let mut pen = Pen::new(seed(source) ^ seed(target).rotate_left(17));
    trace(&mut pen, route, flow);
    pen.lift()
}

/// A route for an edge whose ends are not where the layout put them, and the way it flows.
fn improvised(source: Point, target: Point, flow: Option<Point>) -> (Vec<Point>, Option<Point>) {
    if let Some(flow) = flow {
        let reach = Point::new(flow.x * NODE_WIDTH, flow.y * NODE_HEIGHT) * 0.5;
        let (start, end) = (source + reach, target - reach);
        if (end - start).dot(flow) > ROOM_TO_CURVE {
            return (vec![start, end - flow * (BARB_LENGTH + STAND_OFF), end], Some(flow));
        }
    }
    (direct_route(source.into(), target.into()).into_iter().map(Point::from).collect(), None)
}

/// A slanting stretch becomes an S within its own box, so the line goes nowhere the route does not.
fn trace(pen: &mut Pen, mut route: Vec<Point>, flow: Option<Point>) {
    let [.., before, tip] = route.as_mut_slice() else { return };
    let last = *tip - *before;
    let heading = flow.map(|flow| flow * last.dot(flow)).filter(|along| along.length() > 0.0);
    let heading = heading.unwrap_or(last).unit();
    *tip = *tip - heading * STAND_OFF;
    let tip = *tip;

    pen.move_to(route[0]);
    for (&from, &to) in route.iter().zip(&route[1..]) {
        let span = to - from;
        match flow {
            Some(flow) if span.dot(flow.perpendicular()).abs() > 1.0 => {
                let pull = flow * (span.dot(flow) * (0.55 + pen.tremble(0.06)));
                pen.curve_to(from + pull, to - pull, to);
            }
            _ if span.length() < STEADY_LENGTH => pen.line_to(to),
            _ => pen.stroke(from, to, (span.length() / 22.0).min(9.0)),
        }
    }

    let (base, aside) = (tip - heading * BARB_LENGTH, heading.perpendicular() * BARB_SPREAD);
    let (left, right) = (pen.near(base + aside, 1.0), pen.near(base - aside, 1.0));
    pen.move_to(left);
    pen.line_to(tip);
    pen.line_to(right);
}
