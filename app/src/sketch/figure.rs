//! Where a Run's nodes and edges are.

use std::collections::HashMap;

use layout::{Edge, Kind};
use model::{Run, TaskId};
use serde::{Deserialize, Serialize};

use super::{Point, Rect};

/// Room round the nodes for their badges and rings.
const MARGIN: Point = Point::new(24.0, 24.0);

/// With more new tasks than this, a rough placement would be a heap.
const MOST_SQUEEZED_IN: usize = 12;

/// The name under which a layout is stored.
pub fn layout_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Horizontal => "layered-lr",
        Kind::Vertical => "layered-tb",
        Kind::Force => "force",
    }
}

pub fn layout_kind(name: &str) -> Option<Kind> {
    [Kind::Horizontal, Kind::Vertical, Kind::Force]
        .into_iter()
        .find(|&kind| layout_name(kind) == name)
}

/// A graph to lay out, in a form that can be sent to a worker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LayoutJob {
    layout: String,
    previous: Vec<Option<Point>>,
    edges: Vec<Edge>,
}

/// What a [`LayoutJob`] comes to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Placement {
    layout: String,
    centres: Vec<Point>,
    routes: Vec<Vec<Point>>,
}

impl LayoutJob {
    /// Lays out afresh, as the Run's settings say.
    pub fn of(run: &Run) -> Self {
        Self::new(run, run.layout().and_then(layout_kind).unwrap_or_default(), None)
    }

    /// Keeps the order that the tasks had in `earlier`, if there is one.
    pub fn new(run: &Run, kind: Kind, earlier: Option<&Figure>) -> Self {
        let was_at = |id| earlier.and_then(|figure| Some(figure.home(figure.find(id)?)));
        Self {
            layout: layout_name(kind).to_owned(),
            previous: run.tasks.iter().map(|task| was_at(&task.def.id)).collect(),
            edges: run.edges().map(|(source, target)| (source as u32, target as u32)).collect(),
        }
    }

    pub fn weight(&self) -> usize {
        self.previous.len() + self.edges.len()
    }

    pub fn solve(&self) -> Placement {
        let kind = layout_kind(&self.layout).unwrap_or_default();
        let previous: Vec<_> = self.previous.iter().map(|centre| centre.map(Into::into)).collect();
        let drawing = layout::layout_from(kind, &previous, &self.edges);
        let rounded = |points: &[layout::Point]| points.iter().copied().map(Point::from).collect();
        Placement {
            layout: self.layout.clone(),
            centres: rounded(drawing.centres()),
            routes: drawing.routes().map(rounded).collect(),
        }
    }
}

/// A Run's shape and its place on the paper. Nodes are numbered as the Run's tasks were when it
/// was made, so it stays whole while the layout for a changed Run is still being worked out.
#[derive(Debug)]
pub struct Figure {
    pub kind: Kind,
    pub ids: Vec<TaskId>,
    /// Where each node is now: where it was dragged to, or else at its [`Figure::home`].
    pub centres: Vec<Point>,
    /// Each edge's source and target.
    pub edges: Vec<(usize, usize)>,
    /// Each node's edges.
    pub outgoing: Vec<Vec<usize>>,
    pub incoming: Vec<Vec<usize>>,
    by_id: HashMap<TaskId, usize>,
    placement: Placement,
}

impl Figure {
    /// `placement` must be that of the Run's present tasks.
    pub fn new(run: &Run, placement: Placement) -> Self {
        let ids: Vec<_> = run.tasks.iter().map(|task| task.def.id.clone()).collect();
        let edges: Vec<_> = run.edges().collect();
        let mut outgoing = vec![Vec::new(); ids.len()];
        let mut incoming = outgoing.clone();
        for (edge, &(source, target)) in edges.iter().enumerate() {
            outgoing[source].push(edge);
            incoming[target].push(edge);
        }
        let mut figure = Self {
            kind: layout_kind(&placement.layout).unwrap_or_default(),
            by_id: ids.iter().cloned().zip(0..).collect(),
            centres: Vec::new(),
            ids,
            edges,
            outgoing,
            incoming,
            placement,
        };
        figure.centres = figure.nodes().map(|node| figure.resting_place(run, node)).collect();
        figure
    }

    pub fn nodes(&self) -> std::ops::Range<usize> {
        0..self.ids.len()
    }

    pub fn find(&self, id: &TaskId) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    /// Where the layout put a node.
    pub fn home(&self, node: usize) -> Point {
        self.placement.centres[node]
    }

    /// Where the Run says a node belongs.
    pub fn resting_place(&self, run: &Run, node: usize) -> Point {
        run.positions.get(&self.ids[node]).map_or(self.home(node), |&dragged| dragged.into())
    }

    pub fn node_box(&self, node: usize) -> Rect {
        Rect::of_node(self.centres[node])
    }

    /// The layout's route for an edge, unless one of its ends has left home.
    pub fn route(&self, edge: usize) -> Option<&[Point]> {
        let (source, target) = self.edges[edge];
        let at_home = |node| self.centres[node] == self.home(node);
        let route = self.placement.routes[edge].as_slice();
        (at_home(source) && at_home(target) && !route.is_empty()).then_some(route)
    }

    pub fn has_shape_of(&self, run: &Run) -> bool {
        self.ids.iter().eq(run.tasks.iter().map(|task| &task.def.id))
            && run.edges().eq(self.edges.iter().copied())
    }

    /// A rough placement for `run` that moves nothing: each new task goes just past what it needs.
    pub fn stretched_to(&self, run: &Run) -> Option<Placement> {
        let known = |task: usize| {
            let def = &run.task(task).def;
            self.find(&def.id).or_else(|| self.find(def.alias.as_ref()?))
        };
        let nodes: Vec<_> = (0..run.tasks.len()).map(known).collect();
        if self.ids.is_empty()
            || nodes.iter().filter(|node| node.is_none()).count() > MOST_SQUEEZED_IN
        {
            return None;
        }
        let step = Point::new(layout::NODE_WIDTH, layout::NODE_HEIGHT) * 0.7;
        let centre = |(task, node): (usize, &Option<usize>)| {
            let need = || run.needs(task).iter().find_map(|&need| nodes[need]).unwrap_or_default();
            node.map_or_else(|| (self.home(need()) + step).round(), |node| self.home(node))
        };
        let route = |(need, task): (usize, usize)| {
            let mut arriving = self.incoming[nodes[task]?].iter();
            let &edge = arriving.find(|&&edge| Some(self.edges[edge].0) == nodes[need])?;
            Some(self.placement.routes[edge].clone())
        };
        Some(Placement {
            layout: self.placement.layout.clone(),
            centres: nodes.iter().enumerate().map(centre).collect(),
            routes: run.edges().map(|edge| route(edge).unwrap_or_default()).collect(),
        })
    }

    /// Whether a node and the edges that leave it lie as they did in `before`.
    pub fn places_like(&self, before: &Self, node: usize) -> bool {
        fn ends(figure: &Figure, node: usize) -> impl Iterator<Item = (Point, Option<&[Point]>)> {
            let end = |&edge: &usize| (figure.centres[figure.edges[edge].1], figure.route(edge));
            figure.outgoing[node].iter().map(end)
        }
        before.find(&self.ids[node]).is_some_and(|old| {
            (before.kind, before.centres[old]) == (self.kind, self.centres[node])
                && ends(before, old).eq(ends(self, node))
        })
    }

    /// The box round everything that is drawn.
    pub fn bounds(&self) -> Rect {
        let first = Rect::of_node(self.centres.first().copied().unwrap_or_default());
        let corners = self.nodes().map(|node| self.node_box(node)).flat_map(|at| [at.low, at.high]);
        let bends = (0..self.edges.len()).filter_map(|edge| self.route(edge)).flatten().copied();
        corners.chain(bends).fold(first, Rect::including).grown(MARGIN)
    }
}
