//! The layered layout: longest-path ranks, input order and direct routes.

use crate::{
    Drawing, Edge, Kind, NODE_GAP, NODE_HEIGHT, NODE_WIDTH, Point, RANK_GAP, direct_route,
};

pub(crate) fn draw(kind: Kind, node_count: usize, edges: &[Edge]) -> Drawing {
    let known = edges
        .iter()
        .map(|&(source, target)| (source as usize, target as usize))
        .enumerate()
        .filter(|&(_, (source, target))| source < node_count && target < node_count);
    let mut successors = vec![Vec::new(); node_count];
    let mut waiting = vec![0; node_count];
    for (_, (source, target)) in known.clone() {
        successors[source].push(target);
        waiting[target] += 1;
    }
    let mut ranks = vec![0; node_count];
    let mut ready: Vec<usize> = (0..node_count).filter(|&node| waiting[node] == 0).collect();
    while let Some(node) = ready.pop() {
        for &next in &successors[node] {
            ranks[next] = ranks[next].max(ranks[node] + 1);
            waiting[next] -= 1;
            if waiting[next] == 0 {
                ready.push(next);
            }
        }
    }
    let mut filled = vec![0.0; node_count];
    let place = |&rank: &usize| {
        filled[rank] += 1.0;
        let (along, across) = (rank as f64, filled[rank]);
        match kind {
            Kind::Vertical => {
                Point { x: across * (NODE_WIDTH + NODE_GAP), y: along * (NODE_HEIGHT + RANK_GAP) }
            }
            _ => Point { x: along * (NODE_WIDTH + RANK_GAP), y: across * (NODE_HEIGHT + NODE_GAP) },
        }
    };
    let centres: Vec<Point> = ranks.iter().map(place).collect();
    let mut drawing = Drawing::new(centres.clone(), edges.len());
    for (edge, (source, target)) in known {
        drawing.set_route(edge, direct_route(centres[source], centres[target]));
    }
    drawing.framed()
}
