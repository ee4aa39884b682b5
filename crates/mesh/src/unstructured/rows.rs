//! Cuts the edge rows from the coarse cells, and refines toward corners and junctions.
//!
//! A side that leads away from an edge is split on a geometric ladder down to the edge's row. The
//! side opposite is split with it, so rows run parallel to edges and meet in mitres. At a sharp
//! corner each edge leads away from the other, which refines the rows along their length too.

use super::coarse::{Chord, CoarseMesh, IndexedCell};
use super::graph::Members;
use super::splits::Splits;
use crate::assemble::Submesh;
use crate::error::{MeshError, check_cell_count};
use crate::groups::Group;
use crate::numeric::{COUNT_TOLERANCE, greatest, least, rank};
use crate::size_field::{SizeField, Source};
use crate::spacing::SLACK;
use planarem_geometry::segment::{direction, distance_to, length};
use planarem_geometry::{Rect, Vector, edges, ring_area};
use std::collections::VecDeque;

/// An edge sets the row of a chord if the cosine between them is above this: within 20°.
const ALONGSIDE: f64 = 0.94;
/// Two edges make a sharp corner if the cosine between them, both leaving it, is above this: the
/// outline then turns by more than 63°, as it does at a corner of the size field.
const SHARP: f64 = -0.45;
/// An edge runs on if that cosine is below this: it turns by less than 26°.
const RUNS_ON: f64 = -0.9;
/// Round a blunt corner the rows meet in a mitre, unless one is this many times wider.
const MITRE_RATIO: f64 = 6.1;
/// A cut may stray from the ladder by this factor, to stay parallel to a side.
const LEEWAY: f64 = 1.31;

/// One submesh for each member of the group.
pub fn cut(mut coarse: CoarseMesh, group: &Group) -> Result<Vec<Submesh>, MeshError> {
    let of_chord = |chord: &Chord, field| match group.fold.is_seam(coarse.segment(chord.ends)) {
        true => f64::INFINITY,
        false => row(chord, &coarse, field),
    };
    let rows_of = |field| coarse.chords.iter().map(|chord| of_chord(chord, field)).collect();
    let rows = group.members.iter().map(|member| rows_of(member.field)).collect();
    // Coarse cuts come first, since the finer ones must follow them.
    let mut pending: VecDeque<_> =
        coarse.cells.drain(..).map(|cell| (cell, cell.members)).collect();
    let mut cutter = Cutter { group, rows, splits: Splits::new(coarse) };
    let mut done = vec![Vec::new(); group.members.len()];
    // All the members of a coarse cell agree on where to cut, also after they have parted ways.
    while let Some((cell, family)) = pending.pop_front() {
        let mut cuts: Vec<(Cut, Members)> = Vec::new();
        for member in each(cell.members) {
            match cutter.wanted_cut(&cell, member) {
                None => done[member].push(cell),
                Some(cut) => match cuts.iter_mut().find(|other| other.0 == cut) {
                    Some(same) => same.1 |= 1 << member,
                    None => cuts.push((cut, 1 << member)),
                },
            }
        }
        for (cut, members) in cuts {
            let parts = cutter.apply(cut, cell.with(members), family);
            pending.extend(parts.into_iter().map(|part| (part, family)));
        }
        check_cell_count((pending.len() + done.iter().map(Vec::len).sum::<usize>()) as f64)?;
    }
    Ok(done.iter().map(|cells| cutter.splits.submesh(cells)).collect())
}

fn each(members: Members) -> impl Iterator<Item = usize> {
    (0..(Members::BITS - members.leading_zeros()) as usize)
        .filter(move |bit| members >> bit & 1 == 1)
}

/// The width of the row along `chord`, which is infinite if it needs none.
fn row(chord: &Chord, coarse: &CoarseMesh, field: &SizeField) -> f64 {
    let along = direction(coarse.segment(chord.ends));
    let least_within = |size: f64| {
        let constraints = field.finer_than(size, Rect::at(chord.probe));
        let sizes = constraints.filter_map(|constraint| match constraint.source {
            Source::Edge(edge) if direction(edge).dot(along).abs() > ALONGSIDE => {
                Some(field.allowed(&constraint, distance_to(edge, chord.probe)))
            }
            _ => None,
        });
        Some(least(sizes)).filter(|&row| row <= size)
    };
    // Small windows first keep the search local.
    let searches = [64.0, 8.0, 1.0].map(|part| field.grading.largest_cell / part);
    searches.into_iter().find_map(least_within).unwrap_or(f64::INFINITY)
}

#[derive(Clone, Copy, PartialEq)]
enum Cut {
    /// A cut through this side of a quadrilateral and the one opposite.
    Through(usize),
    /// Cuts both ways through a quadrilateral.
    Quarters,
    /// A cut off this corner of a triangle.
    Corner(usize),
}

struct Cutter<'a> {
    group: &'a Group<'a>,
    /// The row's width, by member and chord.
    rows: Vec<Vec<f64>>,
    splits: Splits,
}

impl Cutter<'_> {
    fn wanted_cut(&self, cell: &IndexedCell, member: usize) -> Option<Cut> {
        let sides = 0..cell.count();
        let mut excess = [0.0; 4];
        for side in sides.clone() {
            let [a, b] = cell.side(side);
            excess[side] = self.excess([a, b], member).max(self.excess([b, a], member));
        }
        if greatest(excess) <= SLACK {
            let longest = self.longest_side(cell, member);
            let span = |side| length(self.splits.segment(cell.side(side)));
            sides.for_each(|side| excess[side] = SLACK * span(side) / longest);
        }
        let is_wanted = excess.map(|excess| excess > SLACK);
        if cell.count() == 4 {
            return match [0, 1].map(|side| is_wanted[side] || is_wanted[side + 2]) {
                [true, true] => Some(Cut::Quarters),
                ways => ways.iter().position(|&way| way).map(Cut::Through),
            };
        }
        // A triangle keeps the side whole that wants a cut least, and its chord if it can.
        let reluctance = |side: usize| {
            let is_chord = self.splits.chord(cell.side(side)).is_some();
            (is_wanted[side], !is_chord, rank(excess[side].min(1e9)))
        };
        let kept = (0..3).min_by_key(|&side| reluctance(side))?;
        is_wanted.contains(&true).then_some(Cut::Corner(kept + 2))
    }

    /// How many times too far `side` leads away from the edges at its start.
    fn excess(&self, side: [usize; 2], member: usize) -> f64 {
        let (rows, arms) = (&self.rows[member], &self.splits.arms[side[0]]);
        if arms.is_empty() {
            return 0.0;
        }
        let segment = self.splits.segment(side);
        let (way, own_row) = (direction(segment), self.splits.chord(side).map(|own| rows[own]));
        let counts = |&&(chord, arm): &&(usize, Vector)| {
            let cosine = way.dot(arm);
            // An edge that runs on, or round a blunt corner, does not lead away.
            let runs_on =
                |own: f64| cosine < RUNS_ON || cosine < SHARP && own < MITRE_RATIO * rows[chord];
            rows[chord].is_finite() && cosine < 1.0 - 1e-12 && !own_row.is_some_and(runs_on)
        };
        let slope = |arm: Vector| (way.dot(arm) > -1e-6).then(|| way.perp_dot(arm).abs());
        let gentlest =
            arms.iter().filter(counts).filter_map(|arm| slope(arm.1)).fold(1.0, f64::min);
        let per_length =
            |&(chord, arm): &(usize, Vector)| slope(arm).unwrap_or(gentlest) / rows[chord];
        length(segment) * arms.iter().filter(counts).map(per_length).fold(0.0, f64::max)
    }

    /// The longest side that the largest cell, slow waves, the junctions and the corners of other pieces allow.
    fn longest_side(&self, cell: &IndexedCell, member: usize) -> f64 {
        let (field, quad) = (self.group.members[member].field, cell.quad(&self.splits.points));
        let region = quad.bounds();

        let spots = field.finer_than(region.longer_side(), region).filter(|constraint| {
            match constraint.source {
                Source::Edge(_) => false,
                Source::Corner => !self.group.has_piece(constraint.origin),
                Source::Junction | Source::Wave => true,
            }
        });
        let allowed = spots.map(|constraint| {
            let center = constraint.place.center();
            let is_inside = edges(quad.corners()).all(|[a, b]| ring_area(&[a, b, center]) > 0.0);
            let to_center = least(edges(quad.corners()).map(|side| distance_to(side, center)));
            let beyond =
                if is_inside { 0.0 } else { to_center - center.distance(constraint.place.low) };
            field.allowed(&constraint, beyond.max(region.distance(&constraint.place)))
        });
        let slack = if field.is_graded() { SLACK } else { 1.0 + 2.0 * COUNT_TOLERANCE };
        (slack * field.grading.largest_cell).min(SLACK * least(allowed))
    }

    fn apply(&mut self, cut: Cut, cell: IndexedCell, family: Members) -> Vec<IndexedCell> {
        let part = |corners: &[usize]| IndexedCell::new(corners, cell.members);
        match cut {
            Cut::Through(side) => {
                let [a, b, c, d] = [0, 1, 2, 3].map(|i| cell.corner(side + i));
                let [p, q] = self.split([[a, b], [d, c]], family);
                vec![part(&[a, p, q, d]), part(&[p, b, c, q])]
            }
            Cut::Quarters => {
                let halves = self.apply(Cut::Through(0), cell, family).into_iter();
                halves.flat_map(|half| self.apply(Cut::Through(1), half, family)).collect()
            }
            Cut::Corner(corner) => {
                let [a, b, c] = [0, 1, 2].map(|i| cell.corner(corner + i));
                let [p, q] = self.split([[a, b], [a, c]], family);
                vec![part(&[a, p, q]), part(&[p, b, c, q])]
            }
        }
    }

    /// The ends of a cut through two sides that run the same way.
    fn split(&mut self, sides: [[usize; 2]; 2], members: Members) -> [usize; 2] {
        let targets = sides.map(|side| self.target(side, members));
        let first = usize::from(match sides.map(|side| self.splits.fraction(side)) {
            [None, None] => targets[0].is_none(),
            [known, _] => known.is_none(),
        });
        let lead = self.splits.fraction(sides[first]).unwrap_or(match targets {
            [Some(a), Some(b)] if a.end != b.end => 0.5,
            _ => targets[first].map_or(0.5, |target| target.fraction),
        });
        let mut fractions = [lead; 2];
        fractions[1 - first] = targets[1 - first].map_or(lead, |target| target.following(lead));
        [0, 1].map(|i| self.splits.split(sides[i], fractions[i]))
    }

    fn target(&self, [a, b]: [usize; 2], members: Members) -> Option<Target> {
        let field = self.group.members[0].field;
        let steps = [[a, b], [b, a]].map(|side| {
            let excess = greatest(each(members).map(|member| self.excess(side, member)));
            (excess > SLACK).then(|| 1.0 / field.grading.ladder_step(excess))
        });
        match steps {
            [None, None] => None,
            [Some(step), None] => Some(Target { fraction: step, end: Some(0.0) }),
            [None, Some(step)] => Some(Target { fraction: 1.0 - step, end: Some(1.0) }),
            [Some(_), Some(_)] => Some(Target { fraction: 0.5, end: None }),
        }
    }
}

/// Where a side would best be split.
#[derive(Clone, Copy)]
struct Target {
    fraction: f64,
    /// The fraction, 0 or 1, at the end toward which it is graded, unless that is both.
    end: Option<f64>,
}

impl Target {
    /// Where to split if the side opposite is split at `lead`.
    fn following(&self, lead: f64) -> f64 {
        let end = self.end.unwrap_or(0.0);
        let ratio = (lead - end) / (self.fraction - end);
        let is_half = (lead - 0.5).abs() < 1e-6 && ratio > 1.0;
        if is_half || (1.0 / LEEWAY..LEEWAY).contains(&ratio) { lead } else { self.fraction }
    }
}
