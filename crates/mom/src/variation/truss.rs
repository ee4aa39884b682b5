//! Moves the meshes with their outlines, as one elastic truss whose rectangles do not shear where they need not.

use super::motion::Motion;
use crate::integrals::Element;
use num_complex::Complex64;
use planarem_geometry::segment::{direction, distance_to, length, nearest_fraction, outward};
use planarem_geometry::{Point, Quad, Segment, Vector};
use planarem_linalg::{Dissection, Matrix, Rows};
use planarem_mesh::{CellSide, InteriorEdge, Mesh, MetalLayer};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The weights of what must hold, and of what should. A side's own is its cell's depth over its length, within these.
const FIRM: f64 = 1e10;
const STIFF: f64 = 1e5;
const OWN: [f64; 2] = [1e-2, 1e2];
/// Of the augmented Lagrangian's steps, each of which gains three digits or more.
const STEPS: usize = 3;
/// A cell of a fresh mesh is the same one if it lies within this share of its size, beyond the motion.
const SAME_CELL: f64 = 0.1;
/// A cell and its twin on another layer are close within this share of their width.
const CLOSE: f64 = 0.5;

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

/// The part of one layer's mesh.
struct Deck {
    corners: Vec<Vec<usize>>,
    /// The ends of each interior edge.
    ends: Vec<[usize; 2]>,
    bars: Range<usize>,
}

pub struct Truss {
    vertices: Vec<Point>,
    decks: Vec<Deck>,
    bars: Vec<Bar>,
    /// The stiffness matrix, in compressed rows.
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<Complex64>,
    dissection: Dissection,
}

/// What a step does to one layer.
pub struct Step<'a> {
    /// Before the step, and what the mesher makes of the moved outline.
    pub meshes: [&'a Mesh; 2],
    /// `None` if its outline stays.
    pub motion: Option<Motion>,
    /// Before the step and after it.
    pub cuts: [&'a [Segment]; 2],
}

impl Step<'_> {
    /// Of a `bar` that starts `at` a point. `largest` is the motion of any layer.
    fn target(&self, bar: &Bar, at: Point, largest: f64) -> f64 {
        let Self { meshes: [mesh, fresh], motion, cuts: [before, after] } = self;
        let is_kept = |cell: usize| {
            let [before, after] = [mesh, fresh].map(|own| own.cells[cell].corners());
            let reach = 2.0 * largest + SAME_CELL * before[0].distance(before[2]);
            before.len() == after.len()
                && before.iter().zip(after).all(|(a, b)| a.distance(*b) <= reach)
        };
        // A row that changes faster than the outline moves has only taken up a remainder.
        let deepening = |own: CellSide| {
            Some(length(fresh.segment(own)) - length(mesh.segment(own)))
                .filter(|own| own.abs() <= 0.5 * largest)
        };
        bar.along.dot(match bar.target {
            Target::Outline => motion.as_ref().map_or(Vector::ZERO, |own| own.at(at)),
            Target::Row(own) if mesh.cells.len() == fresh.cells.len() && is_kept(own.cell) => {
                bar.along * deepening(own).unwrap_or(0.0)
            }
            Target::Zero | Target::Row(_) => Vector::ZERO,
            Target::Cut(own) => (after[own][0] - before[own][0])
                .lerp(after[own][1] - before[own][1], nearest_fraction(before[own], at)),
        })
    }
}

fn key(point: Point) -> [u64; 2] {
    (point + 0.0).to_array().map(f64::to_bits)
}

/// The same for a cell and for its twin on another layer.
fn cell_key(quad: &Quad) -> Vec<[u64; 2]> {
    let mut all = Vec::from_iter(quad.corners().iter().copied().map(key));
    all.sort_unstable();
    all
}

/// The sides that end on the outline, each with its cell.
fn depths(mesh: &Mesh) -> impl Iterator<Item = (Vec<[u64; 2]>, [[u64; 2]; 2])> {
    mesh.boundary_edges().flat_map(|edge| {
        let (quad, side) = (&mesh.cells[edge.side.cell], edge.side.side);
        let count = quad.corners().len();
        [1, count - 1].map(|step| (cell_key(quad), quad.side((side + step) % count).map(key)))
    })
}

impl Deck {
    /// Adds its vertices and its bars. The mesh keeps to the `cuts`.
    fn new(
        mesh: &Mesh,
        cuts: &[Segment],
        is_depth: impl Fn(&Quad, Segment) -> bool,
        (vertices, bars): (&mut Vec<Point>, &mut Vec<Bar>),
    ) -> Self {
        let (mut numbers, [first_vertex, first_bar]) =
            (FxHashMap::default(), [vertices.len(), bars.len()]);
        let mut number = |point: &Point| {
            *numbers.entry(key(*point)).or_insert_with(|| {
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

        for (cell, quad) in mesh.cells.iter().enumerate() {
            let is_rectangle = Element::of_quad(quad).outline.is_none();
            for side in 0..quad.corners().len() {
                let (line, [from, to]) = (quad.side(side), of_side(CellSide { cell, side }));
                let own = (quad.depth(side).abs() / length(line)).clamp(OWN[0], OWN[1]);

                add(
                    vec![(from, -1.0), (to, 1.0)],
                    direction(line),
                    own,
                    if is_depth(quad, line) {
                        Target::Row(CellSide { cell, side })
                    } else {
                        Target::Zero
                    },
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
            for own in (first_vertex..vertices.len())
                .filter(|&own| distance_to(cut, vertices[own]) < 1e-6 * length(cut))
            {
                add(vec![(own, 1.0)], outward(cut), FIRM, Target::Cut(number));
            }
        }
        Self { corners, ends, bars: first_bar..bars.len() }
    }
}

impl Truss {
    /// At least one mesh has cells.
    pub fn new(layers: &[(&Mesh, &MetalLayer)]) -> Self {
        let (mut vertices, mut bars) = (Vec::new(), Vec::new());
        let depths = FxHashSet::from_iter(layers.iter().flat_map(|own| depths(own.0)));
        let is_depth =
            |quad: &Quad, side: Segment| depths.contains(&(cell_key(quad), side.map(key)));
        let decks = Vec::from_iter(layers.iter().map(|(mesh, layer)| {
            Deck::new(mesh, &layer.cuts, is_depth, (&mut vertices, &mut bars))
        }));
        // Close layers have the same cells, whose charges nearly cancel. They must not slide over each other.
        let (mut twins, mut tied) = (FxHashMap::default(), FxHashSet::default());
        let cells = layers.iter().zip(&decks).flat_map(|((mesh, layer), deck)| {
            mesh.cells.iter().zip(&deck.corners).map(|own| (own, layer.heights))
        });
        for ((quad, corners), [low, high]) in cells {
            let is_close = |(_, [bottom, top]): &(_, [f64; 2])| {
                (low - top).max(bottom - high)
                    < CLOSE * Element::of_quad(quad).cell.size.min_element()
            };
            for &other in twins
                .insert(cell_key(quad), (corners, [low, high]))
                .filter(is_close)
                .into_iter()
                .flat_map(|own| own.0)
            {
                let own = corners
                    .iter()
                    .find(|&&own| vertices[own] == vertices[other])
                    .filter(|&&own| tied.insert([own, other]));
                for (&own, along) in
                    own.iter().flat_map(|&own| [(own, Vector::X), (own, Vector::Y)])
                {
                    bars.push(Bar {
                        shares: vec![(own, 1.0), (other, -1.0)],
                        along,
                        weight: STIFF,
                        target: Target::Zero,
                    });
                }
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
        Self { vertices, decks, bars, starts, columns, values, dissection }
    }

    /// The mesh of each layer.
    pub fn moved(&self, steps: &[Step]) -> Vec<Mesh> {
        let factors = self
            .dissection
            .factor(Rows { starts: &self.starts, columns: &self.columns }, &self.values);
        let largest =
            steps.iter().flat_map(|own| &own.motion).map(|own| own.largest).fold(0.0, f64::max);
        let (mut targets, mut shifts) =
            (vec![0.0; self.bars.len()], Matrix::zeros(2 * self.vertices.len(), 1));
        for (deck, step) in self.decks.iter().zip(steps) {
            for (target, bar) in
                targets[deck.bars.clone()].iter_mut().zip(&self.bars[deck.bars.clone()])
            {
                *target = step.target(bar, self.vertices[bar.shares[0].0], largest);
            }
        }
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
        let mesh = |(deck, Step { meshes: [mesh, _], .. }): (&Deck, &Step)| Mesh {
            cells: deck
                .corners
                .iter()
                .map(|own| Quad::new(&Vec::from_iter(own.iter().map(|&own| place(own)))))
                .collect(),
            interior_edges: mesh.interior_edges.iter().zip(&deck.ends).map(edge).collect(),
            ..(*mesh).clone()
        };
        self.decks.iter().zip(steps).map(mesh).collect()
    }
}
