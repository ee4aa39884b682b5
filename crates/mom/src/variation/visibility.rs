//! How much the cells of the mesh, of the feeds and of the images see of one another, as the block system weighs them.

use crate::discretisation::Discretisation;
use std::ops::Range;

pub fn cells_of_feed(base: &Discretisation, feed: usize) -> Range<usize> {
    let own = &base.feeds[feed];
    own.first_cell..own.first_cell + own.semi_infinite.cells.len()
}

#[inline(always)]
pub fn feed_of(base: &Discretisation, cell: usize) -> Option<usize> {
    base.feeds.iter().rposition(|own| own.first_cell <= cell)
}

/// The share of a source's field that an observer gets. A feed's own is in its modes, and an image observes nothing.
#[inline(always)]
pub fn seen(base: &Discretisation, [observer, source]: [usize; 2]) -> f64 {
    let (first, last) = (observer.min(source), observer.max(source));
    match (feed_of(base, first), feed_of(base, last)) {
        (_, None) => f64::from(observer < base.model.cells()),
        (None, Some(own)) => base.feeds[own].semi_infinite.visibility[first],
        (Some(other), Some(own)) => {
            f64::from(own != other && !base.feeds[own].crossed.contains(&other))
        }
    }
}

/// The share of a pair's reaction that counts in each of its two orders. The `test` is the earlier cell.
pub fn share(base: &Discretisation, pair @ [test, source]: [usize; 2]) -> f64 {
    let is_once = test == source || seen(base, [source, test]) == 0.0;
    seen(base, pair) * if is_once { 0.5 } else { 1.0 }
}
