//! Packs the components' boxes to suit a landscape screen.

use crate::geometry::{Bounds, NODE_GAP, NODE_HEIGHT, NODE_WIDTH, Point, Size};

const SCREEN_ASPECT: f64 = 1.6;
/// Boxes start on a grid of columns, so that they line up.
const COLUMN: f64 = NODE_WIDTH + NODE_GAP;
/// Multiples of the ideal width to try, since a few large boxes rarely fill it exactly.
const WIDTHS_TRIED: [f64; 5] = [0.6, 0.8, 1.0, 1.2, 1.5];

/// A component to be packed.
pub(crate) struct Parcel {
    pub size: Size,
    /// The box round its nodes' centres in the last drawing.
    pub previous: Option<Bounds>,
}

impl Parcel {
    /// The columns and the height that it takes, gaps included. Lone nodes sit closer together.
    fn footprint(&self) -> (usize, f64) {
        let alone = self.size.width <= NODE_WIDTH && self.size.height <= NODE_HEIGHT;
        let gap = if alone { NODE_GAP } else { 2.0 * NODE_GAP };
        (((self.size.width + NODE_GAP) / COLUMN).ceil() as usize, self.size.height + gap)
    }
}

struct Packing {
    corners: Vec<Point>,
    size: Size,
}

impl Packing {
    /// How far the view must zoom out, weighed against wasted space.
    fn cost(&self) -> f64 {
        let Size { width, height } = self.size;
        (width / SCREEN_ASPECT).max(height) * width * height
    }
}

/// The top left corner of each parcel.
pub(crate) fn pack(parcels: &[Parcel]) -> Vec<Point> {
    if parcels.len() < 2 {
        return vec![Point::default(); parcels.len()];
    }
    let footprints: Vec<_> = parcels.iter().map(Parcel::footprint).collect();
    let widest = footprints.iter().map(|&(columns, _)| columns).max().unwrap_or(1);
    let area: f64 =
        footprints.iter().map(|&(columns, height)| columns as f64 * COLUMN * height).sum();
    let ideal = (area * SCREEN_ASPECT).sqrt() / COLUMN;

    let mut widths =
        WIDTHS_TRIED.map(|factor| widest.max((ideal * factor).round() as usize)).to_vec();
    widths.dedup();
    // Keeping the old width keeps the old arrangement, unless the graph has outgrown it.
    let old_right =
        parcels.iter().filter_map(|parcel| parcel.previous).map(|old| old.high.x).reduce(f64::max);
    if let Some(right) = old_right {
        let old_width =
            widest.max(((right + NODE_WIDTH / 2.0 + NODE_GAP) / COLUMN).ceil() as usize);
        if (widths[0] - 1..=widths[widths.len() - 1] + 1).contains(&old_width) {
            widths = vec![old_width];
        }
    }
    let order = packing_order(parcels, &footprints);
    let packings = widths.into_iter().map(|columns| fill(columns, &order, &footprints));
    packings
        .min_by(|one, other| one.cost().total_cmp(&other.cost()))
        .map_or_else(Vec::new, |best| best.corners)
}

/// Old parcels in the order they were read, then new ones from the largest down.
fn packing_order(parcels: &[Parcel], footprints: &[(usize, f64)]) -> Vec<usize> {
    let key = |index: usize| {
        let (columns, height) = footprints[index];
        match parcels[index].previous {
            Some(Bounds { low, .. }) => (false, low.y as i64, low.x as i64, index),
            None => (true, -(columns as i64), -(height as i64), index),
        }
    };
    let mut keys: Vec<_> = (0..parcels.len()).map(key).collect();
    keys.sort_unstable();
    keys.into_iter().map(|(.., index)| index).collect()
}

/// Puts each parcel as high as it can go, then as far left.
fn fill(column_count: usize, order: &[usize], footprints: &[(usize, f64)]) -> Packing {
    let mut depths = vec![0.0; column_count];
    let mut packing =
        Packing { corners: vec![Point::default(); order.len()], size: Size::default() };
    let mut last: Option<Spot> = None;
    for &parcel in order {
        let (columns, height) = footprints[parcel];
        // Nothing higher has opened up since the last parcel of this width, so rows fill without a search.
        let beside = last
            .filter(|last| last.columns == columns)
            .map(|last| Spot { start: last.start + columns, ..last });
        let spot = beside
            .filter(|spot| spot.is_free(&depths))
            .unwrap_or_else(|| highest_spot(&depths, columns));
        depths[spot.start..spot.start + columns].fill(spot.top + height);
        packing.corners[parcel] = Point { x: spot.start as f64 * COLUMN, y: spot.top };
        packing.size.width = packing.size.width.max((spot.start + columns) as f64 * COLUMN);
        packing.size.height = packing.size.height.max(spot.top + height);
        last = Some(spot);
    }
    packing
}

/// A run of columns, free from `top` down.
#[derive(Clone, Copy)]
struct Spot {
    start: usize,
    columns: usize,
    top: f64,
}

impl Spot {
    fn is_free(&self, depths: &[f64]) -> bool {
        let window = depths.get(self.start..self.start + self.columns);
        window.is_some_and(|window| window.iter().all(|&depth| depth <= self.top))
    }
}

fn highest_spot(depths: &[f64], columns: usize) -> Spot {
    let mut best = Spot { start: 0, columns, top: f64::INFINITY };
    let mut start = 0;
    while let Some(window) = depths.get(start..start + columns) {
        let deepest = (0..columns)
            .fold(0, |deepest, at| if window[at] >= window[deepest] { at } else { deepest });
        if window[deepest] < best.top {
            best = Spot { start, columns, top: window[deepest] };
        }
        // No window that still covers the deepest column can do better.
        start += deepest + 1;
    }
    best
}
