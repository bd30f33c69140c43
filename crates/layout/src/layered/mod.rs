//! The layered layout: rank, order, place, route.
//!
//! It works in two axes of its own: *along* the edges, from rank to rank, and *across* a rank.

mod blocks;
mod dag;
mod keep;
mod layers;
mod order;
mod place;
mod ports;
mod rank;
mod route;
mod separation;
mod sift;
mod tidy;

use crate::components::Component;
use crate::{Drawing, NODE_HEIGHT, NODE_WIDTH, Point};
use blocks::Blocks;
use dag::Dag;

/// Where the edges point.
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Right,
    Down,
}

impl Direction {
    /// A node's size along the edges.
    fn node_depth(self) -> i32 {
        match self {
            Self::Right => NODE_WIDTH as i32,
            Self::Down => NODE_HEIGHT as i32,
        }
    }

    /// A node's size across its rank.
    fn node_breadth(self) -> i32 {
        match self {
            Self::Right => NODE_HEIGHT as i32,
            Self::Down => NODE_WIDTH as i32,
        }
    }

    fn point(self, along: i32, across: i32) -> Point {
        match self {
            Self::Right => Point { x: along.into(), y: across.into() },
            Self::Down => Point { x: across.into(), y: along.into() },
        }
    }

    fn across(self, point: Point) -> f64 {
        match self {
            Self::Right => point.y,
            Self::Down => point.x,
        }
    }
}

pub(crate) fn draw(direction: Direction, component: &Component) -> Drawing {
    let dag = Dag::new(component.node_count(), &component.edges);
    let ranks = rank::assign(&dag, component.allowance(rank::WORK_LIMIT));
    let blocks = Blocks::new(&dag, &ranks);
    let work_limit = component.allowance(order::WORK_LIMIT);
    let order = if component.was_drawn() {
        keep::order(&blocks, component, direction, work_limit)
    } else {
        order::search(&blocks, work_limit)
    };
    let separations = separation::find(&blocks, &order, direction);
    let across = place::assign(&blocks, &order, &separations, direction);
    route::draw(&component.edges, &dag, &ranks, &blocks, &across, direction)
}
