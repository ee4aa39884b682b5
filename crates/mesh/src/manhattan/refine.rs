//! Refines each block until its cells meet the size field.
//!
//! Every strip has one rule for dividing its width, and a cell takes its two extents from the two
//! strips that cross there. The sides of neighbouring cells are therefore equal or nested, however
//! differently the two were refined, and so are the cells of layers that face each other.

use crate::error::CELL_LIMIT;
use crate::features::Metal;
use crate::groups::Group;
use crate::numeric::{least, part_count};
use crate::size_field::{SizeConstraint, SizeField, Source};
use crate::spacing::SLACK;
use planarem_geometry::Rect;
use planarem_geometry::segment::{distance_between, is_slanted};

/// Across a gap of under this share of the largest cell, charges cancel only if their cells are in step.
const CLOSE_GAP: f64 = 0.33;

pub struct Strip {
    rect: Rect,
    axis: usize,
    /// Its longest cells.
    pub parts: Vec<[f64; 2]>,
    /// The allowed size at the strip's two borders.
    end_sizes: [f64; 2],
}

impl Strip {
    pub fn new(rect: Rect, axis: usize, group: &Group) -> Self {
        let mut end_sizes = [f64::INFINITY; 2];
        for field in group.members.iter().map(|member| member.field) {
            let constraints = field.near(rect);
            for (border, size) in rect.borders(axis).into_iter().zip(&mut end_sizes) {
                *size =
                    size.min(least(constraints.iter().map(|l| allowed(field, l, &border)[axis])));
            }
        }
        let (span @ [low, high], field) = (rect.interval(axis), group.members[0].field);
        let cuts = match field.is_graded() && has_close_neighbour(rect, axis, group) {
            true => lattice_cuts(span, field.center[axis], group.largest_cell()),
            false => equal_cuts(span, group.largest_cell()),
        };
        let ends = [&[low], &cuts[..], &[high]].concat();
        Self { rect, axis, parts: ends.windows(2).map(|own| [own[0], own[1]]).collect(), end_sizes }
    }

    /// Where to cut `part`: on a geometric ladder down to the size at a border, or in half.
    fn cut(&self, [low, high]: [f64; 2], field: &SizeField) -> f64 {
        let width = high - low;
        let borders = self.rect.interval(self.axis);
        let step = |end: usize| {
            let excess = width / self.end_sizes[end];
            ([low, high][end] == borders[end] && excess > SLACK)
                .then(|| width / field.grading.ladder_step(excess))
        };
        match [step(0), step(1)] {
            [Some(step), None] => low + step,
            [None, Some(step)] => high - step,
            _ => low + width / 2.0,
        }
    }
}

fn equal_cuts([low, high]: [f64; 2], longest: f64) -> Vec<f64> {
    let count = part_count(high - low, longest);
    (1..count as usize).map(|i| low + (high - low) * i as f64 / count).collect()
}

/// At whole steps from `origin`, but not so near an end as to leave a sliver.
fn lattice_cuts([low, high]: [f64; 2], origin: f64, step: f64) -> Vec<f64> {
    let first = ((low - origin) / step + (SLACK - 1.0)).ceil() as i64;
    let last = ((high - origin) / step - (SLACK - 1.0)).floor() as i64;
    (first..=last).map(|i| origin + i as f64 * step).collect()
}

/// Whether other metal runs close beside a strip, for longer than a cell.
fn has_close_neighbour(rect: Rect, axis: usize, group: &Group) -> bool {
    let largest = group.largest_cell();
    group.members.iter().map(|member| member.metal).any(|Metal { layer, outline, .. }| {
        // The ground screens what is further away than it is.
        let reach = (CLOSE_GAP * largest).min(0.51 * layer.edge_scale);
        let mut edges = outline.index.touching(rect.grown(reach));
        edges.any(|edge| {
            let edge = Rect::spanning(outline.edges[edge].segment);
            rect.gap(&edge, 1 - axis) > 0.0 && -rect.gap(&edge, axis) > SLACK * largest
        })
    })
}

/// The extent along each axis that `constraint` allows to `cell`.
fn allowed(field: &SizeField, constraint: &SizeConstraint, cell: &Rect) -> [f64; 2] {
    match constraint.source {
        // No row can follow another piece's slanted edge, so cells resolve only its feature size.
        Source::Edge(edge) if is_slanted(edge) => {
            let sides = (0..2).flat_map(|axis| cell.borders(axis));
            let distance = least(sides.map(|side| distance_between(edge, [side.low, side.high])));
            let size = constraint.size / field.grading.edge_fraction;
            [field.allowed(&SizeConstraint { size, ..*constraint }, distance); 2]
        }
        Source::Edge([from, to]) => {
            let across = field.allowed(constraint, constraint.place.distance(cell));
            if from.x == to.x { [across, f64::INFINITY] } else { [f64::INFINITY, across] }
        }
        Source::Corner | Source::Junction | Source::Wave => {
            [field.allowed(constraint, constraint.place.distance(cell)); 2]
        }
    }
}

/// Divides `cell` until its parts meet the `constraints`, and adds those to `cells`.
pub fn refine(
    cell: Rect,
    strips: [&Strip; 2],
    field: &SizeField,
    constraints: &[SizeConstraint],
    cells: &mut Vec<Rect>,
) {
    let mut too_long = [false; 2];
    let mut binding = Vec::new();
    for constraint in constraints {
        let allowed = allowed(field, constraint, &cell);
        let exceeds = [0, 1].map(|axis| cell.size()[axis] > SLACK * allowed[axis]);
        if exceeds.contains(&true) {
            too_long = [0, 1].map(|axis| too_long[axis] || exceeds[axis]);
            binding.push(*constraint);
        }
    }
    let [widths, heights] = [0, 1].map(|axis| {
        let [low, high] = cell.interval(axis);
        let cut = too_long[axis].then(|| strips[axis].cut([low, high], field));
        match cut.filter(|&cut| low < cut && cut < high) {
            Some(cut) => vec![[low, cut], [cut, high]],
            None => vec![[low, high]],
        }
    });
    if widths.len() * heights.len() == 1 || cells.len() > CELL_LIMIT {
        return cells.push(cell);
    }
    for x in widths {
        for &y in &heights {
            refine(Rect::from_intervals(0, x, y), strips, field, &binding, cells);
        }
    }
}
