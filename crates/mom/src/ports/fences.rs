//! The via fences that a feed continues, each as a wall that conducts along z alone.

use super::placement::Placement;
use crate::circuit::End;
use crate::conductors::ViaModel;
use planarem_geometry::{Rect, area, perimeter};
use std::f64::consts::{FRAC_PI_2, PI, TAU};

/// A row of vias reaches the port if its first is within this many pitches.
const FIRST_IN_PITCHES: f64 = 1.5;
/// A fence that is further from a strip than this many times its own height takes none of its current.
const REACH_IN_HEIGHTS: f64 = 10.0;

#[derive(Clone, Debug)]
pub struct Fence {
    /// Of the wall, in the feed's frame.
    pub across: f64,
    /// The feed's grounds that it joins, by their numbers there and from the bottom up.
    pub grounds: Vec<usize>,
    /// Whether it ends on the plane below, and on the plane above.
    pub planes: [bool; 2],
}

/// A via that joins two of the feed's returns.
struct Post<'a> {
    via: &'a ViaModel,
    /// In the feed's frame.
    bounds: Rect,
    grounds: Vec<usize>,
}

/// On each side of each strip, the nearest fence of each span.
pub fn fences(feed: &Placement, vias: &[ViaModel]) -> Vec<Fence> {
    let mut posts: Vec<_> = vias.iter().filter_map(|via| Post::new(feed, via)).collect();
    posts.sort_by(|a, b| b.bounds.high.x.total_cmp(&a.bounds.high.x));
    let mut rows: Vec<Vec<Post>> = Vec::new();
    for post in posts {
        let is_in_line = |row: &&mut Vec<Post>| {
            (row[0].via.ends, &row[0].grounds) == (post.via.ends, &post.grounds)
                && row[0].bounds.gap(&post.bounds, 1) < 0.0
        };
        match rows.iter_mut().find(is_in_line) {
            Some(row) => row.push(post),
            None => rows.push(vec![post]),
        }
    }
    let mut found: Vec<Fence> = Vec::new();
    for (strip, side) in feed.strips.iter().flat_map(|strip| [(strip, 0), (strip, 1)]) {
        let away = if side == 0 { -1.0 } else { 1.0 };
        let distance = |row: &[Post]| away * (row[0].bounds.center().y - strip.across[side]);
        rows.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let mut spans: Vec<[End; 2]> = Vec::new();
        for row in rows.iter().filter(|row| distance(row) > 0.0) {
            let ViaModel { ends, heights, .. } = *row[0].via;
            let is_hidden = spans.iter().any(|span| span[0] < ends[1] && ends[0] < span[1]);
            if is_hidden || distance(row) > REACH_IN_HEIGHTS * (heights[1] - heights[0]) {
                continue;
            }
            let Some(offset) = offset(feed, row) else { continue };
            spans.push(ends);
            let Post { bounds, grounds, .. } = &row[0];
            let across = grounds.iter().fold(bounds.center().y + away * offset, |y, &ground| {
                y.clamp(feed.grounds[ground].across[0], feed.grounds[ground].across[1])
            });
            let is_known = |own: &Fence| {
                own.grounds == *grounds && (own.across - across).abs() < bounds.size().y
            };
            if !found.iter().any(is_known) {
                let planes = [ends[0] == End::Below, ends[1] == End::Above];
                found.push(Fence { across, grounds: grounds.clone(), planes });
            }
        }
    }
    found
}

impl<'a> Post<'a> {
    fn new(feed: &Placement, via: &'a ViaModel) -> Option<Self> {
        let bounds = Rect::around(via.rings[0].iter().map(|&corner| feed.local(corner)))?;
        let stands_on = |&ground: &usize| {
            let own = &feed.grounds[ground];
            via.joins.contains(&own.edge.metal)
                && (own.across[0]..=own.across[1]).contains(&bounds.center().y)
        };
        let mut grounds: Vec<_> = (0..feed.grounds.len()).filter(stands_on).collect();
        grounds.sort_by_key(|&ground| feed.grounds[ground].edge.metal);
        let planes = via.ends.iter().filter(|end| !matches!(end, End::Metal(_))).count();
        let is_return = !grounds.is_empty() && grounds.len() + planes > 1;
        (is_return && bounds.center().x < 0.0).then_some(Self { via, bounds, grounds })
    }
}

/// How far behind a row's centre line the wall with its inductance lies: formulation.md (P11).
/// `None` if the row does not reach the port.
fn offset(feed: &Placement, row: &[Post]) -> Option<f64> {
    let (Post { via, bounds, grounds }, size) = (&row[0], row[0].bounds.size());
    let pitch = match row.get(1) {
        Some(next) => bounds.high.x - next.bounds.high.x,
        None if size.x > 2.0 * size.y => size.x,
        None => return None,
    };
    let first = feed.local(feed.grounds[grounds[0]].edge.ends[0]).x - bounds.high.x;
    let covered = (2.0 / PI * perimeter(&via.rings[0]) / pitch).min(1.0);
    let displaced = (area(&via.rings) / pitch).min(size.y / 2.0);
    (first < FIRST_IN_PITCHES * pitch)
        .then(|| -pitch / TAU * (FRAC_PI_2 * covered).sin().ln() - displaced)
}
