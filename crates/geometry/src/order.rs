//! An order of points in which any run is compact.

use crate::point::Point;
use crate::rect::Rect;

/// These two only break ties, which rounding would otherwise decide: the tilt of the dividing line
/// among the points of a row, and the bias between the sides of a square.
const TILT: f64 = 1.37e-4;
const BIAS: f64 = 1.000_013;
/// Fewer points stay on one thread.
const FEWEST_SHARED: usize = 2048;

/// The numbers of `points`, in the order of a k-d tree's leaves.
pub fn spatial_order(points: impl IntoIterator<Item = Point>) -> Vec<usize> {
    spatial_order_in_runs(points, 1)
}

/// The same, in which the tree divides no `run` of points before it has parted it from the others.
pub fn spatial_order_in_runs(points: impl IntoIterator<Item = Point>, run: usize) -> Vec<usize> {
    let mut numbered: Vec<_> = points.into_iter().zip(0..).collect();
    sort(&mut numbered, run);
    numbered.into_iter().map(|(_, number)| number).collect()
}

fn sort(points: &mut [(Point, usize)], run: usize) {
    if points.len() <= 2 {
        return points.sort_by_key(|&(_, number)| number);
    }
    let size = Rect::around(points.iter().map(|&(point, _)| point)).unwrap_or_default().size();
    let axis = if size.y > BIAS * size.x { Point::new(TILT, 1.0) } else { Point::new(1.0, TILT) };
    let middle = (points.len() / 2).next_multiple_of(if points.len() > run { run } else { 1 });
    points.select_nth_unstable_by(middle, |a, b| a.0.dot(axis).total_cmp(&b.0.dot(axis)));
    let (first, second) = points.split_at_mut(middle);
    if middle < FEWEST_SHARED {
        sort(first, run);
        sort(second, run);
    } else {
        rayon::join(|| sort(first, run), || sort(second, run));
    }
}
