//! Moves a mesh with its outline, as an elastic truss whose rectangles do not shear where they need not.

use super::motion::Motion;
use crate::integrals::Element;
use num_complex::Complex64;
use planarem_geometry::segment::{direction, distance_to, length, nearest_fraction, outward};
use planarem_geometry::{Point, Quad, Segment, Vector};
use planarem_linalg::{Dissection, Matrix, Rows};
use planarem_mesh::{CellSide, InteriorEdge, Mesh};
use rustc_hash::{FxHashMap, FxHashSet};

/// The weights of what must hold, and of what should. A side's own is its cell's depth over its length, within these.
const FIRM: f64 = 1e10;
const STIFF: f64 = 1e5;
const OWN: [f64; 2] = [1e-2, 1e2];
/// Of the augmented Lagrangian's steps, each of which gains three digits or more.
const STEPS: usize = 3;
/// A cell of a fresh mesh is the same one if it lies within this share of its size, beyond the motion.
const SAME_CELL: f64 = 0.1;

#[derive(Clone, Copy)]
enum Target {
    Zero,
    Outline,
    Cut(usize),
    /// The depth of a row along the outline, which follows the width of its strip or gap as the mesher's does.
    Row(CellSide),
}

/// A sum of the shifts of some vertices along one direction, which should equal that of its target.
struct Bar {
    shares: Vec<(usize, f64)>,
    along: Vector,
    weight: f64,
    target: Target,
}

impl Bar {
    fn terms(&self) -> impl Iterator<Item = (usize, f64)> + Clone + '_ {
        let all = self.shares.iter().flat_map(|&(vertex, share)| {
            [0, 1].map(|axis| (2 * vertex + axis, share * self.along[axis]))
        });
        all.filter(|own| own.1 != 0.0)
    }
}

pub struct Truss {
    vertices: Vec<Point>,
    corners: Vec<Vec<usize>>,
    /// The ends of each interior edge.
    ends: Vec<[usize; 2]>,
    bars: Vec<Bar>,
    /// The stiffness matrix, in compressed rows.
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<Complex64>,
    dissection: Dissection,
}

impl Truss {
    /// The mesh has cells, and keeps to the `cuts`.
    pub fn new(mesh: &Mesh, cuts: &[Segment]) -> Self {
        let (mut numbers, mut vertices, mut bars) = (FxHashMap::default(), Vec::new(), Vec::new());
        let mut number = |point: &Point| {
            *numbers.entry((*point + 0.0).to_array().map(f64::to_bits)).or_insert_with(|| {
                vertices.push(*point);
                vertices.len() - 1
            })
        };
        let corners = Vec::from_iter(
            mesh.cells.iter().map(|cell| Vec::from_iter(cell.corners().iter().map(&mut number))),
        );
        let of_side = |CellSide { cell, side }: CellSide| {
            [side, side + 1].map(|own| corners[cell][own % corners[cell].len()])
        };
        let mut add =
            |shares, along, weight, target| bars.push(Bar { shares, along, weight, target });
        let on_outline =
            FxHashSet::from_iter(mesh.boundary_edges().map(|own| (own.side.cell, own.side.side)));
        for (cell, quad) in mesh.cells.iter().enumerate() {
            let is_rectangle = Element::of_quad(quad).outline.is_none();
            for side in 0..quad.corners().len() {
                let (line, [from, to]) = (quad.side(side), of_side(CellSide { cell, side }));
                let own = (quad.depth(side).abs() / length(line)).clamp(OWN[0], OWN[1]);
                let count = quad.corners().len();
                let is_depth = [1, count - 1]
                    .iter()
                    .any(|step| on_outline.contains(&(cell, (side + step) % count)));
                add(
                    vec![(from, -1.0), (to, 1.0)],
                    direction(line),
                    own,
                    if is_depth { Target::Row(CellSide { cell, side }) } else { Target::Zero },
                );
                add(
                    vec![(from, -1.0), (to, 1.0)],
                    outward(line),
                    if is_rectangle { STIFF } else { own },
                    Target::Zero,
                );
            }
        }
        let mut ends = Vec::new();
        for InteriorEdge { segment, outflows } in &mesh.interior_edges {
            let mut all = Vec::from_iter(outflows.iter().flat_map(|own| of_side(own.0)));
            let place = |own: usize| {
                (vertices[own] - segment[0]).dot(direction(*segment)) / length(*segment)
            };
            all.sort_by(|&a, &b| place(a).total_cmp(&place(b)).then(a.cmp(&b)));
            all.dedup();
            let (first, last) = (all[0], all[all.len() - 1]);
            // A hanging node stays on its edge.
            for &own in &all[1..all.len() - 1] {
                let shares = vec![(own, 1.0), (first, place(own) - 1.0), (last, -place(own))];
                add(shares.clone(), outward(*segment), FIRM.sqrt() * STIFF.sqrt(), Target::Zero);
                add(shares, direction(*segment), OWN[1], Target::Zero);
            }
            ends.push([first, last]);
        }
        for edge in mesh.boundary_edges() {
            for own in of_side(edge.side) {
                add(vec![(own, 1.0)], outward(mesh.segment(edge.side)), FIRM, Target::Outline);
            }
        }
        for (number, &cut) in cuts.iter().enumerate() {
            for own in (0..vertices.len())
                .filter(|&own| distance_to(cut, vertices[own]) < 1e-6 * length(cut))
            {
                add(vec![(own, 1.0)], outward(cut), FIRM, Target::Cut(number));
            }
        }
        let mut rows = vec![Vec::new(); 2 * vertices.len()];
        for bar in &bars {
            for (row, own) in bar.terms() {
                rows[row].extend(
                    bar.terms().map(|(column, other)| (column as u32, bar.weight * own * other)),
                );
            }
        }
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for mut row in rows {
            row.sort_unstable_by_key(|own| own.0);
            for run in row.chunk_by(|a, b| a.0 == b.0) {
                columns.push(run[0].0);
                values.push(run.iter().map(|own| own.1).sum::<f64>().into());
            }
            starts.push(columns.len());
        }
        let places = Vec::from_iter(vertices.iter().flat_map(|own| [own.to_array(); 2]));
        let dissection = Dissection::new(Rows { starts: &starts, columns: &columns }, &places);
        Self { vertices, corners, ends, bars, starts, columns, values, dissection }
    }

    /// `cuts` are those before the motion and after it. `fresh` is what the mesher makes of the moved outline.
    pub fn moved(
        &self,
        [mesh, fresh]: [&Mesh; 2],
        motion: &Motion,
        [before, after]: [&[Segment]; 2],
    ) -> Mesh {
        let factors = self
            .dissection
            .factor(Rows { starts: &self.starts, columns: &self.columns }, &self.values);
        let is_kept = |cell: usize| {
            let [before, after] = [mesh, fresh].map(|own| own.cells[cell].corners());
            let reach = 2.0 * motion.largest + SAME_CELL * before[0].distance(before[2]);
            before.len() == after.len()
                && before.iter().zip(after).all(|(a, b)| a.distance(*b) <= reach)
        };
        // A row that changes faster than the outline moves has only taken up a remainder.
        let deepening = |own: CellSide| {
            Some(length(fresh.segment(own)) - length(mesh.segment(own)))
                .filter(|own| own.abs() <= 0.5 * motion.largest)
        };
        let is_alike = mesh.cells.len() == fresh.cells.len();
        let target = |bar: &Bar| {
            let at = self.vertices[bar.shares[0].0];
            bar.along.dot(match bar.target {
                Target::Zero => Vector::ZERO,
                Target::Outline => motion.at(at),
                Target::Row(own) if is_alike && is_kept(own.cell) => {
                    bar.along * deepening(own).unwrap_or(0.0)
                }
                Target::Row(_) => Vector::ZERO,
                Target::Cut(own) => (after[own][0] - before[own][0])
                    .lerp(after[own][1] - before[own][1], nearest_fraction(before[own], at)),
            })
        };
        let (targets, mut shifts) = (
            Vec::from_iter(self.bars.iter().map(target)),
            Matrix::zeros(2 * self.vertices.len(), 1),
        );
        let mut multipliers = vec![0.0; targets.len()];
        for step in 0..STEPS {
            let mut forces = Matrix::zeros(shifts.nrows(), 1);
            for ((bar, target), multiplier) in self.bars.iter().zip(&targets).zip(&mut multipliers)
            {
                let missed = target
                    - bar.terms().map(|(own, share)| share * shifts[(own, 0)].re).sum::<f64>();
                *multiplier += missed * f64::from(step > 0 && bar.weight >= STIFF);
                bar.terms().for_each(|(own, share)| {
                    forces[(own, 0)] += bar.weight * share * (missed + *multiplier)
                });
            }
            shifts += factors.solve(&forces);
        }
        // Rounded, so that what moves together stays exactly in line.
        let unit = (1e-9 * shifts.norm_max() + f64::MIN_POSITIVE).log2().floor().exp2();
        let place = |own: usize| {
            self.vertices[own]
                + Vector::from(
                    [0, 1].map(|axis| (shifts[(2 * own + axis, 0)].re / unit).round() * unit),
                )
        };
        let edge = |(own, ends): (&InteriorEdge, &[usize; 2])| InteriorEdge {
            segment: ends.map(place),
            outflows: own.outflows.clone(),
        };
        Mesh {
            cells: self
                .corners
                .iter()
                .map(|own| Quad::new(&Vec::from_iter(own.iter().map(|&own| place(own)))))
                .collect(),
            interior_edges: mesh.interior_edges.iter().zip(&self.ends).map(edge).collect(),
            ..mesh.clone()
        }
    }
}
