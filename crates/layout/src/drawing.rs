//! The result of a layout.

use std::ops::Range;

use crate::geometry::{Bounds, NODE_HEIGHT, NODE_WIDTH, Point, Size};

/// Where every node and edge goes. Everything lies between the origin and [`Drawing::size`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Drawing {
    centres: Vec<Point>,
    points: Vec<Point>,
    /// Each edge's part of `points`.
    routes: Vec<Range<u32>>,
    size: Size,
}

impl Drawing {
    /// The centre of each node, by index.
    pub fn centres(&self) -> &[Point] {
        &self.centres
    }

    /// The polyline of the edge at this index of the input, from the border of its source to the
    /// border of its target.
    ///
    /// # Panics
    /// If the input had no such edge.
    pub fn route(&self, edge: usize) -> &[Point] {
        let Range { start, end } = self.routes[edge];
        &self.points[start as usize..end as usize]
    }

    /// Every route, in the order of the input.
    pub fn routes(&self) -> impl ExactSizeIterator<Item = &[Point]> {
        (0..self.routes.len()).map(|edge| self.route(edge))
    }

    /// The size of the box round all nodes and routes, with no margin.
    pub fn size(&self) -> Size {
        self.size
    }

    /// A drawing whose routes are all still empty.
    pub(crate) fn new(centres: Vec<Point>, edge_count: usize) -> Self {
        Self { centres, routes: vec![0..0; edge_count], ..Self::default() }
    }

    pub(crate) fn set_route(&mut self, edge: usize, route: impl IntoIterator<Item = Point>) {
        let start = self.points.len() as u32;
        self.points.extend(route);
        self.routes[edge] = start..self.points.len() as u32;
    }

    /// Copies in a drawing of the given nodes and edges, with its origin at `corner`.
    pub(crate) fn paste(&mut self, part: &Self, corner: Point, nodes: &[u32], edges: &[u32]) {
        for (&node, &centre) in nodes.iter().zip(&part.centres) {
            self.centres[node as usize] = centre + corner;
        }
        let shift = self.points.len() as u32;
        self.points.extend(part.points.iter().map(|&point| point + corner));
        for (&edge, route) in edges.iter().zip(&part.routes) {
            self.routes[edge as usize] = route.start + shift..route.end + shift;
        }
    }

    /// Moves the top left corner to the origin and measures the size.
    pub(crate) fn framed(mut self) -> Self {
        let Some(centres) = Bounds::of(self.centres.iter().copied()) else { return self };
        let half_node = Point { x: NODE_WIDTH / 2.0, y: NODE_HEIGHT / 2.0 };
        let nodes = Bounds { low: centres.low - half_node, high: centres.high + half_node };
        let Bounds { low, high } = self.points.iter().copied().fold(nodes, Bounds::including);
        if low != Point::default() {
            self.centres.iter_mut().chain(&mut self.points).for_each(|point| *point = *point - low);
        }
        self.size = Size { width: high.x - low.x, height: high.y - low.y };
        self
    }
}
