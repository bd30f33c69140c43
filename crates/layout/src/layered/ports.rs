//! Spreads the edges that meet one side of a node along that side.

use super::Direction;
use crate::lists::Lists;

/// Ports stay this far from a node's corners.
const CORNER_MARGIN: i32 = 12;
/// Edges that would stand closer than this share one port, which reads better than a smudge.
const LEAST_GAP: i32 = 8;

/// Where an edge goes next, seen from one of its ends.
#[derive(Clone, Copy)]
pub(super) struct Heading {
    /// The position of the lane or node in the next rank.
    pub toward: i32,
    /// The port that would let it run level.
    pub level: Option<i32>,
}

/// One side of a node.
struct Side {
    centre: i32,
    /// How far a port may be from the centre.
    reach: i32,
    /// The gap between ports when there is room.
    full_gap: i32,
}

/// A port whose position is settled, and the gaps between the ports before and after it.
struct Anchor {
    index: i32,
    position: i32,
    gap_before: i32,
    gap_after: i32,
}

/// The position of each edge's port on the node that `edges_of` lists it under. Ports follow the
/// order of their headings, so the edges of one node never cross.
pub(super) fn spread(
    edges_of: &Lists,
    centres: &[i32],
    direction: Direction,
    heading: impl Fn(u32) -> Heading,
) -> Vec<i32> {
    let reach = direction.node_breadth() / 2 - CORNER_MARGIN;
    let full_gap = match direction {
        Direction::Right => 14,
        Direction::Down => 26,
    };
    let mut ports = vec![0; edges_of.values().len()];
    let mut keys: Vec<u64> = Vec::new();
    for (node, &centre) in centres.iter().enumerate() {
        let (side, edges) = (Side { centre, reach, full_gap }, &edges_of[node]);
        let level = |edge: u32| heading(edge).level.filter(|level| (level - centre).abs() <= reach);
        let last = edges.len() as i32 - 1;
        if last == 0 {
            ports[edges[0] as usize] = level(edges[0]).unwrap_or(centre);
        } else if last < 0 || last > 2 * reach / LEAST_GAP {
            edges.iter().for_each(|&edge| ports[edge as usize] = centre);
        } else {
            keys.clear();
            keys.extend(
                edges.iter().map(|&edge| (heading(edge).toward as u64) << 32 | u64::from(edge)),
            );
            keys.sort_unstable();
            let sorted = keys.iter().map(|&key| key as u32).zip(0..);
            // Of the edges that can run level and leave room for the rest, the most central does.
            let anchors = sorted
                .clone()
                .filter_map(|(edge, index)| side.anchor_at(level(edge)?, index, last));
            let anchor = anchors
                .min_by_key(|anchor| (anchor.position - centre).abs())
                .unwrap_or_else(|| side.centred(last));
            for (edge, index) in sorted {
                ports[edge as usize] = anchor.port(index, level(edge));
            }
        }
    }
    ports
}

impl Side {
    /// Puts port `index` of `0..=last` at `position`, if the others then fit.
    fn anchor_at(&self, position: i32, index: i32, last: i32) -> Option<Anchor> {
        let gap = |room: i32, ports: i32| {
            room.checked_div(ports).map_or(self.full_gap, |gap| gap.min(self.full_gap))
        };
        let gap_before = gap(position - (self.centre - self.reach), index);
        let gap_after = gap(self.centre + self.reach - position, last - index);
        (gap_before.min(gap_after) >= LEAST_GAP).then_some(Anchor {
            index,
            position,
            gap_before,
            gap_after,
        })
    }

    fn centred(&self, last: i32) -> Anchor {
        let gap = self.full_gap.min(2 * self.reach / last);
        Anchor { index: 0, position: self.centre - gap * last / 2, gap_before: gap, gap_after: gap }
    }
}

impl Anchor {
    /// An edge that nearly runs level takes its `level` port rather than have a kink.
    fn port(&self, index: i32, level: Option<i32>) -> i32 {
        let gap = if index < self.index { self.gap_before } else { self.gap_after };
        let port = self.position + (index - self.index) * gap;
        level.filter(|level| 2 * (level - port).abs() <= gap - LEAST_GAP).unwrap_or(port)
    }
}
