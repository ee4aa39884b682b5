//! Drawn dielectrics: formulation.md, "Drawn dielectrics".
//!
//! The kernels have each one either everywhere or nowhere, whichever is true at most of the metal. Where the
//! drawing differs from that, prisms carry the difference as currents of polarisation.

mod bodies;
mod columns;
mod interior;
mod prisms;

pub use interior::Interior;
pub(crate) use prisms::{Catalogue, Prisms};

use crate::circuit::{Circuit, DrawnDielectric};
use crate::diagnostic::Diagnostic;
use crate::integrals::HalfRooftop;
use crate::ports::Placement;
use bodies::Body;
pub(crate) use bodies::Scales;
use columns::Column;
use planarem_geometry::segment::outward;
use planarem_geometry::{Quad, Rect};
use planarem_mesh::{CellSide, InteriorEdge, Mesh, MetalLayer};
use prisms::{Border, Plan};
use std::ops::Range;

/// Beyond so many of its heights, a feed has no field that a dielectric's edge could change.
const FEED_REACH: f64 = 6.0;

/// What a model keeps of them.
#[derive(Clone, Debug, Default)]
pub struct Dielectrics {
    /// The heights of those that the kernels have nowhere.
    pub emptied: Vec<[f64; 2]>,
    /// Those that they have everywhere, as far as the mesh goes.
    pub filled: Vec<DrawnDielectric>,
    /// The cells that stand for the air beside those.
    in_air: Vec<Range<usize>>,
    pub unknowns: usize,
}

impl Dielectrics {
    /// Whether a cell's current is one of metal or of polarisation, and does not stand for air.
    pub fn is_real(&self, cell: usize) -> bool {
        self.in_air.iter().all(|own| !own.contains(&cell))
    }
}

/// The bodies while a model is made.
pub(crate) struct Contrasts {
    pub dielectrics: Dielectrics,
    bodies: Vec<Body>,
    /// Of each body, once it has its prisms.
    meshed: Vec<(Mesh, Vec<Column>, Vec<Range<usize>>)>,
}

/// One period of a feed.
#[derive(Default)]
pub(crate) struct FeedPrisms {
    pub prisms: Prisms,
    /// Each prism with 1 A that leaves the mesh into it.
    pub exits: Vec<(usize, HalfRooftop)>,
}

impl Contrasts {
    pub fn new(
        circuit: &Circuit,
        metals: &[MetalLayer],
        feeds: &[Placement],
        scales: Scales,
        warnings: &mut Vec<Diagnostic>,
    ) -> Self {
        let (dielectrics, bodies) = bodies::all(circuit, metals, feeds, scales, warnings);
        Self { dielectrics, bodies, meshed: Vec::new() }
    }

    /// For the mesher.
    pub fn layers(&self) -> impl Iterator<Item = MetalLayer> + '_ {
        self.bodies.iter().map(|own| own.layer.clone())
    }

    /// Adds to `prisms` those of each body's mesh.
    pub fn fill(
        &mut self,
        meshes: Vec<Mesh>,
        (circuit, metals): (&Circuit, &[MetalLayer]),
        catalogue: &mut Catalogue,
        prisms: &mut Prisms,
    ) {
        let before = prisms.functions.len();
        for (body, mesh) in self.bodies.iter().zip(meshes) {
            let (columns, first) = (
                columns::of(body, &mesh.cells, (&circuit.stack, metals), &catalogue.z_profiles),
                prisms.elements.len(),
            );
            let borders = Vec::from_iter(
                mesh.boundary_edges().map(|own| (own.side, body.border(mesh.segment(own.side)))),
            );
            let cells = prisms.add(
                body,
                &Plan { mesh: &mesh, borders: &borders, columns: &columns },
                catalogue,
            );
            self.dielectrics
                .in_air
                .extend((body.sign < 0.0).then_some(first..prisms.elements.len()));
            self.meshed.push((mesh, columns, cells));
        }
        self.dielectrics.unknowns = prisms.functions.len() - before;
    }

    /// Continues the prisms that end at a feed's plane. `mesh` holds them.
    pub fn of_feed(
        &self,
        feed: &Placement,
        period: f64,
        mesh: &[crate::integrals::Element],
        catalogue: &mut Catalogue,
    ) -> FeedPrisms {
        let mut all = FeedPrisms::default();
        for (body, (plan, columns, cells)) in
            self.bodies.iter().zip(&self.meshed).filter(|own| own.0.is_continued_by(feed))
        {
            let across = |side: CellSide| plan.segment(side).map(|end| feed.local(end).y);
            let is_continued = |side: &CellSide| {
                let edge = plan.segment(*side);
                outward(edge).dot(feed.outward) > 0.5
                    && edge.iter().all(|&end| feed.local(end).x.abs() < feed.rounding())
                    && (body.layer.walls.is_some()
                        || across(*side)
                            .iter()
                            .any(|&y| feed.gap_to(y) < FEED_REACH * feed.substrate.height))
            };
            let mut sides =
                Vec::from_iter(plan.boundary_edges().map(|own| own.side).filter(is_continued));
            sides.sort_by(|&a, &b| across(a)[0].total_cmp(&across(b)[0]));
            let quad = |&side: &CellSide| {
                Quad::new(
                    &Rect::from_intervals(0, [-period / 2.0, period / 2.0], across(side)).corners(),
                )
            };
            let (mut period_mesh, mut borders) =
                (Mesh { cells: sides.iter().map(quad).collect(), ..Mesh::default() }, Vec::new());
            for (cell, end) in (0..sides.len()).flat_map(|cell| [(cell, 0), (cell, 1)]) {
                let (own, y) = (CellSide { cell, side: 2 * end }, across(sides[cell])[end]);
                let next = sides
                    .get((cell + 2 * end).wrapping_sub(1))
                    .filter(|&&other| (across(other)[1 - end] - y).abs() < 1e-3 * feed.rounding());
                if next.is_none() {
                    let place = [-feed.rounding(), 0.0].map(|x| feed.global(x, y));
                    borders.push((
                        own,
                        if body.ends_at(place[1]) { body.border(place) } else { Border::Closed },
                    ));
                } else if end == 1 {
                    let outflows = vec![(own, 1.0), (CellSide { cell: cell + 1, side: 0 }, -1.0)];
                    period_mesh
                        .interior_edges
                        .push(InteriorEdge { segment: period_mesh.segment(own), outflows });
                }
            }
            let columns = Vec::from_iter(sides.iter().map(|own| columns[own.cell].clone()));
            let continued = all.prisms.add(
                body,
                &Plan { mesh: &period_mesh, borders: &borders, columns: &columns },
                catalogue,
            );
            for (side, continued) in sides.iter().zip(continued) {
                let exit =
                    |cell: usize| HalfRooftop::leaving(cell, &mesh[cell].cell, plan.segment(*side));
                all.exits.extend(continued.zip(cells[side.cell].clone().map(exit)));
            }
        }
        all
    }
}
