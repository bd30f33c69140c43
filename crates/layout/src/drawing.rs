//! The result of a layout.

use std::ops::Range;

use crate::geometry::{NODE_HEIGHT, NODE_WIDTH, Point, Size};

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

    /// Moves the top left corner to the origin and measures the size.
    pub(crate) fn framed(mut self) -> Self {
        let Some(&first) = self.centres.first() else { return self };
        let (mut low, mut high) = (first, first);
        let mut cover = |points: &[Point], reach_x: f64, reach_y: f64| {
            for point in points {
                low = Point { x: low.x.min(point.x - reach_x), y: low.y.min(point.y - reach_y) };
                high = Point { x: high.x.max(point.x + reach_x), y: high.y.max(point.y + reach_y) };
            }
        };
        cover(&self.centres, NODE_WIDTH / 2.0, NODE_HEIGHT / 2.0);
        cover(&self.points, 0.0, 0.0);
        for point in self.centres.iter_mut().chain(&mut self.points) {
            *point = Point { x: point.x - low.x, y: point.y - low.y };
        }
        self.size = Size { width: high.x - low.x, height: high.y - low.y };
        self
    }
}
