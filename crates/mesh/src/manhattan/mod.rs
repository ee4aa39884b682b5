//! Meshes Manhattan metal, whose edges all run along the axes, with rectangles alone.
//!
//! The metal is cut into blocks by lines that run from its concave corners to the next edge, so a
//! feature adds lines only to the metal it is part of. Each block is then refined on its own,
//! toward edges and corners. Nothing here depends on the axes' names or signs: a mirrored or
//! turned layout gets the mirrored or turned mesh.

mod refine;
mod strips;

use crate::assemble::Submesh;
use crate::error::{CELL_LIMIT, MeshError, check_cell_count};
use crate::groups::Group;
use crate::mesh::CellSide;
use crate::numeric::part_count;
use planarem_geometry::segment::is_slanted;
use planarem_geometry::{Quad, Rect, RectIndex, Segment};
use rayon::prelude::*;
use refine::{Strip, refine};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A cut is moved by up to this fraction of the metal's extent, onto an axis or a vertex's line.
/// That is far above rounding, and far below any drawn detail.
const CUT_TOLERANCE: f64 = 1e-9;

/// A group's metal as strips along each axis.
pub struct Blocks {
    columns: Vec<Rect>,
    rows: Vec<Rect>,
    row_index: RectIndex,
}

impl Blocks {
    /// `None` if an edge or a cut is slanted.
    pub fn new(group: &Group) -> Option<Self> {
        if group.edges().any(is_slanted) {
            return None;
        }
        let cuts = aligned_cuts(group);
        if cuts.iter().copied().any(is_slanted) {
            return None;
        }
        let [columns, rows] = [0, 1].map(|axis| strips::strips(group.edges(), &cuts, axis));
        Some(Self { columns, row_index: RectIndex::new(rows.iter().copied()), rows })
    }

    fn rows_across(&self, column: Rect) -> impl Iterator<Item = usize> + '_ {
        let crosses =
            move |&row: &usize| (0..2).all(|axis| self.rows[row].gap(&column, axis) < 0.0);
        self.row_index.touching(column).filter(crosses)
    }

    pub fn outnumber(&self, count: usize) -> bool {
        self.columns.iter().flat_map(|&column| self.rows_across(column)).nth(count).is_some()
    }

    /// One submesh for each member of the group.
    pub fn mesh(&self, group: &Group) -> Result<Vec<Submesh>, MeshError> {
        let largest = group.largest_cell();
        let parts =
            |strip: &Rect| strip.size().map(|side| part_count(side, largest)).element_product();
        check_cell_count(self.columns.iter().map(parts).sum())?;

        let rows: Vec<_> = self.rows.par_iter().map(|&rect| Strip::new(rect, 1, group)).collect();
        let [made, begun] = [0; 2].map(AtomicUsize::new);
        let of_column = |&rect: &Rect| {
            let (column, mut cells) =
                (Strip::new(rect, 0, group), vec![Vec::new(); group.members.len()]);
            begun.fetch_add(1, Relaxed);
            for row in self.rows_across(rect) {
                let block = Rect::from_intervals(0, rect.interval(0), self.rows[row].interval(1));
                let row = &rows[row];
                for (member, cells) in group.members.iter().zip(&mut cells) {
                    if group.members.len() > 1 && !member.holds(block.center()) {
                        continue;
                    }
                    for (&x, &y) in
                        column.parts.iter().flat_map(|x| row.parts.iter().map(move |y| (x, y)))
                    {
                        let (cell, field, before) =
                            (Rect::from_intervals(0, x, y), member.field, cells.len());
                        refine(cell, [&column, row], field, &field.near(cell), cells);
                        let new = cells.len() - before;
                        let all = made.fetch_add(new, Relaxed) + new;
                        if all > CELL_LIMIT {
                            check_cell_count(
                                all as f64 * self.columns.len() as f64 / begun.load(Relaxed) as f64,
                            )?;
                        }
                    }
                }
            }
            Ok(cells)
        };
        let of_columns: Vec<_> =
            self.columns.par_iter().map(of_column).collect::<Result<_, MeshError>>()?;
        let of_member = |member: usize| {
            submesh(&Vec::from_iter(of_columns.iter().flat_map(|own| &own[member]).copied()))
        };
        Ok((0..group.members.len()).into_par_iter().map(of_member).collect())
    }
}

/// The cuts, rid of the rounding that would leave them slanted or beside a vertex.
fn aligned_cuts(group: &Group) -> Vec<Segment> {
    let mut cuts: Vec<_> = group.cuts().collect();
    if cuts.is_empty() {
        return cuts;
    }
    let tolerance = CUT_TOLERANCE * group.bounds().longer_side();
    for axis in 0..2 {
        let mut lines: Vec<_> = group.edges().map(|edge| edge[0][axis]).collect();
        lines.sort_by(f64::total_cmp);
        for value in cuts.iter_mut().flatten().map(|end| &mut end[axis]) {
            let next = lines.partition_point(|&line| line < *value - tolerance);
            match lines.get(next).filter(|&&line| line <= *value + tolerance) {
                Some(&line) => *value = line,
                None => lines.insert(next, *value),
            }
        }
    }
    cuts
}

fn submesh(cells: &[Rect]) -> Submesh {
    let edges = (0..2).into_par_iter().flat_map_iter(|axis| overlaps(cells, axis)).collect();
    Submesh { cells: cells.iter().map(|cell| Quad::new(&cell.corners())).collect(), edges }
}

/// The edges that lie across `axis`, each as the sides that overlap on it.
fn overlaps(cells: &[Rect], axis: usize) -> Vec<Vec<CellSide>> {
    let mut sides = Vec::with_capacity(2 * cells.len());
    for (cell, rect) in cells.iter().enumerate() {
        for (line, side) in rect.interval(axis).into_iter().zip([[3, 1], [0, 2]][axis]) {
            sides.push((line + 0.0, rect.interval(1 - axis), CellSide { cell, side }));
        }
    }
    sides.par_sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1[0].total_cmp(&b.1[0])));

    let mut runs = Vec::new();
    let mut rest = &sides[..];
    while let Some(&(line, [_, mut end], _)) = rest.first() {
        let mut count = 1;
        while let Some(next) = rest.get(count).filter(|next| next.0 == line && next.1[0] < end) {
            end = end.max(next.1[1]);
            count += 1;
        }
        runs.push(rest[..count].iter().map(|side| side.2).collect());
        rest = &rest[count..];
    }
    runs
}
