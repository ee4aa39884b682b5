//! The cells in groups that lie together on one z-profile, and so read the same part of a table.

use super::Cell;
use super::wide::MOST_LANES;
use planarem_geometry::spatial_order_in_runs;
use std::ops::Range;

pub struct Observers {
    order: Vec<u32>,
    /// Runs of the order, each of at most a register's lanes.
    groups: Vec<Range<usize>>,
}

impl Observers {
    /// The cells before each of the rising `ends` keep to themselves. The last is the number of cells.
    pub fn new(cells: &[Cell], ends: impl IntoIterator<Item = usize>) -> Self {
        let (mut order, mut groups) = (Vec::with_capacity(cells.len()), Vec::new());
        for end in ends {
            let mut own = Vec::from_iter(order.len()..end);
            let kind = |cell: usize| (cells[cell].z_profile, cells[cell].is_wall);
            own.sort_by_key(|&cell| kind(cell));
            for alike in own.chunk_by(|&a, &b| kind(a) == kind(b)) {
                let sorted =
                    spatial_order_in_runs(alike.iter().map(|&cell| cells[cell].center), MOST_LANES);
                for group in sorted.chunks(MOST_LANES) {
                    groups.push(order.len()..order.len() + group.len());
                    order.extend(group.iter().map(|&place| alike[place] as u32));
                }
            }
        }
        Self { order, groups }
    }

    /// The groups of the cells before one of the ends.
    pub(super) fn before(&self, end: usize) -> Vec<&[u32]> {
        let groups = self.groups.iter().take_while(|group| group.end <= end);
        groups.map(|group| &self.order[group.clone()]).collect()
    }
}
