//! The conductors in three dimensions: cells on sheets and walls, and the rooftops that join them.
//!
//! A thin metal is one sheet. A thick one is two sheets with the same cells, and a wall round their
//! boundary. A plane has cells in its openings alone. A via is a tube of walls, with columns inside it where its plates are resistive.

mod cap_corner;
mod caps;
mod dilation;
mod electrodes;
mod feet;
mod gaps;
mod junctions;
mod lumped;
mod metals;
mod models;
mod nets;
mod openings;
mod strings;
mod via_columns;
mod via_outlines;
mod vias;
mod wire_near_field;
mod wires;
mod z_profiles;

pub use caps::Tubes;
pub use dilation::dilated_cells;
pub use lumped::contact;
pub use metals::{ConductorEnd, PortCell};
pub use models::{ConductorModels, FOOT_IN_WIDTHS, MetalModel, THICK_FRACTION, ViaModel};
pub use strings::Circuitry;
pub use via_outlines::{RoundVia, round_via, with_blocks};
pub use z_profiles::ZProfiles;

use crate::basis::BasisFunction;
use crate::circuit::{Circuit, Terminal};
use crate::diagnostic::Diagnostic;
use crate::dielectrics::{Catalogue, Prisms};
use crate::integrals::{Cell, Element, HalfRooftop};
use crate::planes::PlanePieces;
use crate::ports::ClosedLoop;
use crate::sections::{Reactance, Section, Side};
use planarem_geometry::segment::{direction, length, middle, outward};
use planarem_geometry::{Quad, RectIndex, Segment, Vector};
use planarem_mesh::{Mesh, MetalLayer, PortEdge, Spacing};
use rustc_hash::FxHashMap;
use std::mem::take;
use std::ops::Range;

pub struct Conductors<'a> {
    pub z_profiles: &'a ZProfiles,
    metals: Vec<MeshedMetal<'a>>,
    /// The terminals that are held at one potential, each with a way out of it.
    terminals: Vec<(Terminal, Vec<HalfRooftop>)>,
    pub elements: Vec<Element>,
    pub functions: Vec<BasisFunction>,
    pub loops: Vec<ClosedLoop>,
    /// For each cell of the drawing and then for the ground planes, a number that its net shares.
    pub nets: Vec<usize>,
    /// By metal, and by port edge of its layer.
    pub ends: Vec<Vec<ConductorEnd>>,
    /// The cells of each plane's rims.
    pub rims: Vec<Range<usize>>,
    /// Those that are no metal's surface.
    pub hidden: Vec<Range<usize>>,
    /// Those of the caps and the wires, and their shapes.
    pub sections: Vec<Section>,
    pub reactances: Vec<Reactance>,
    /// By the cell that the last of each starts on.
    pub tubes: FxHashMap<usize, Tubes>,
    /// Where currents meet planes.
    feet: Vec<feet::Foot>,
    /// The boundary edges of each metal.
    sides: Vec<Vec<Side>>,
}

/// A metal that has its cells.
struct MeshedMetal<'a> {
    model: &'a MetalModel,
    mesh: &'a Mesh,
    /// The mesh's cells as they are integrated over.
    dilated: Vec<Quad>,
    /// The first cell of each face, from the bottom.
    faces: Vec<usize>,
    /// Those of its faces and walls.
    cells: Range<usize>,
    /// Of the mesh's cells.
    index: RectIndex,
    /// The piece of each cell.
    pieces: Vec<usize>,
}

/// A wall's cell, and the line that it stands on.
#[derive(Clone, Copy)]
struct Wall {
    cell: usize,
    line: Segment,
    thickness: f64,
    height: f64,
}

impl<'a> Conductors<'a> {
    /// Each metal has a layer and a mesh.
    pub fn new(
        (circuit, pieces): (&Circuit, &[PlanePieces]),
        models: &'a ConductorModels,
        z_profiles: &'a ZProfiles,
        layers: &[MetalLayer],
        meshes: &'a [Mesh],
        spacing: Spacing,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let (metals, terminals, elements, functions, loops, nets, ends, rims, feet, sides) =
            Default::default();
        let (hidden, sections, reactances, tubes) = Default::default();
        let mut all = Self {
            hidden,
            sections,
            reactances,
            tubes,
            z_profiles,
            metals,
            terminals,
            elements,
            functions,
            loops,
            nets,
            ends,
            rims,
            feet,
            sides,
        };
        for (metal, dilated) in
            dilation::dilated_cells(layers, meshes, spacing).into_iter().enumerate()
        {
            let (cuts, port_edges) = (circuit.cuts(metal), layers[metal].ports.len());
            all.add_metal(
                &models.metals[metal],
                &meshes[metal],
                dilated,
                &cuts,
                &circuit.terminal_edges(metal),
                port_edges,
            );
        }
        let (vias, probes) = models.vias.split_at(circuit.vias.len());
        vias.iter().for_each(|via| all.add_via(via));
        all.nets = all.checked_nets(circuit, layers, warnings)?;
        all.join_to_walls(circuit, layers);
        all.add_wires(circuit, &models.wires, spacing.largest_cell())?;
        probes.iter().for_each(|probe| all.add_via(probe));
        all.add_connections(circuit, pieces);
        all.spread_gaps(circuit);
        Ok(all)
    }

    /// Leads the metal on the walls into its images, through a source where a line port is on that edge.
    fn join_to_walls(&mut self, circuit: &Circuit, layers: &[MetalLayer]) {
        for (metal, layer) in
            layers.iter().enumerate().filter(|own| circuit.walls.is_some() && !own.1.is_opening)
        {
            for (PortEdge { port, .. }, end) in layer.ports.iter().zip(&self.ends[metal]) {
                let sources = Vec::from_iter(port.map(|port| (port, -1.0)));
                let cells = end.faces.iter().chain(&end.walls).flatten();
                self.functions.extend(
                    cells.map(|own| BasisFunction {
                        halves: vec![own.exit],
                        sources: sources.clone(),
                    }),
                );
            }
        }
    }

    /// Its z-profiles and its reactances, for more to be added.
    pub fn take_catalogue(&mut self) -> Catalogue {
        Catalogue {
            z_profiles: self.z_profiles.all.clone(),
            reactances: take(&mut self.reactances),
            coincident: self.z_profiles.coincident,
        }
    }

    /// Lends its cells, functions and sections to `add`.
    pub fn with_prisms(&mut self, add: impl FnOnce(&mut Prisms)) {
        let mut all = Prisms {
            elements: take(&mut self.elements),
            functions: take(&mut self.functions),
            sections: take(&mut self.sections),
        };
        add(&mut all);
        Prisms { elements: self.elements, functions: self.functions, sections: self.sections } =
            all;
    }

    /// How many basis functions lie wholly on each metal, and then how many are left for the vias.
    pub fn functions_by_part(&self) -> Vec<usize> {
        let mut counts = vec![0; self.metals.len() + 1];
        for function in &self.functions {
            let cells = function.halves.iter().map(|half| half.cell as usize);
            let last = cells.max().unwrap_or(0).min(self.elements.len());
            counts[self.metals.partition_point(|metal| metal.cells.end <= last)] += 1;
        }
        counts
    }

    fn leaving(&self, cell: usize, exit: Segment) -> HalfRooftop {
        HalfRooftop::leaving(cell, &self.elements[cell].cell, exit)
    }

    fn add_wall(&mut self, line: Segment, thickness: f64, z_profile: usize, surface: u32) -> Wall {
        let cell =
            Cell::rectangle(middle(line), direction(line), Vector::new(length(line), thickness));
        let (cell, height) = (
            Cell { z_profile: z_profile as u32, is_wall: 1, ..cell },
            self.z_profiles.all[z_profile].thickness(),
        );
        self.elements.push(Element {
            surface,
            area: length(line) * height,
            ..Element::perfect(cell)
        });
        Wall { cell: self.elements.len() - 1, line, thickness, height }
    }

    /// Through the wall's start, 0, or its end, 1.
    fn leaving_wall(&self, wall: &Wall, end: usize) -> HalfRooftop {
        let exit =
            [-0.5, 0.5].map(|side| wall.line[end] + side * wall.thickness * outward(wall.line));
        self.leaving(wall.cell, exit)
    }

    fn along_walls(&self, from: &Wall, to: &Wall) -> BasisFunction {
        BasisFunction::joining(&[self.leaving_wall(from, 1)], &[self.leaving_wall(to, 0)])
    }
}

impl Wall {
    fn top(&self) -> HalfRooftop {
        HalfRooftop::rising(self.cell, self.height / 2.0)
    }

    fn bottom(&self) -> HalfRooftop {
        HalfRooftop::rising(self.cell, -self.height / 2.0)
    }
}
