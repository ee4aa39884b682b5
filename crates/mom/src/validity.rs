//! The range of the mesh and of the line ports, with a warning or an error outside it.

use crate::circuit::{Circuit, Metal};
use crate::diagnostic::{Diagnostic, Place, shown};
use crate::meshing::{CellSizes, clearance};
use crate::ports::{Fence, Placement};
use crate::scales::{self, slow_wave};
use planarem_codes::Code;
use planarem_geometry::{Point, perimeter, pieces, ring_area};
use planarem_media::Dielectric;
use planarem_mesh::Mesh;
use std::f64::consts::TAU;

/// Below this the phase error of formulation.md (D6) is no longer small.
const FEWEST_CELLS_PER_WAVELENGTH: f64 = 8.0;
/// A row of cells carries no wave at all at half a wavelength.
const LONGEST_CELL_IN_WAVELENGTHS: f64 = 0.3;
/// No line is that thick, so it is a slip of units.
const THICKEST_IN_WAVELENGTHS: f64 = 1.0;
/// An ideal link lacks the inductance of a real one, which matters beyond this.
const LONGEST_TIE_IN_RADIANS: f64 = 0.2;
/// A plane further than this many times the nearest ground takes little of a line's return.
const SHARED_RETURN_HEIGHTS: f64 = 8.0;

/// In a layer thinner than this fraction of an edge row, the loss is more than 5 % too low.
const THINNEST_IN_ROWS: f64 = 0.15;
/// Such a layer holds about this many times its thickness over the feature size of the energy.
const EDGE_ENERGY: f64 = 5.0;
/// Its error tells if its loss is above this fraction of the other dielectrics'.
const TELLING_LOSS: f64 = 0.2;

/// `wavelength` is that of the densest medium at `frequency`, the top of the sweep.
pub fn review(
    feeds: &[Placement],
    largest_cell: f64,
    wavelength: f64,
    frequency: f64,
) -> Result<Vec<Diagnostic>, Diagnostic> {
    let height = feeds.iter().map(|feed| feed.substrate.height / wavelength).fold(0.0, f64::max);
    if height > THICKEST_IN_WAVELENGTHS {
        let cause = format!(
            "the distance to the ground is {height:.1} wavelengths at the top of the sweep, and a \
             line port allows {THICKEST_IN_WAVELENGTHS}"
        );
        let remedy = "check the units of the thickness and the frequency";
        return Err(Diagnostic::new(Code::FrequencyOutOfRange, cause, remedy).at(Place::Stack));
    }
    let mut warnings = Vec::from_iter(coarse_mesh(largest_cell / wavelength)?);
    warnings.extend(feeds.iter().flat_map(|feed| second_modes(feed, frequency)));
    Ok(warnings)
}

fn coarse_mesh(wavelengths: f64) -> Result<Option<Diagnostic>, Diagnostic> {
    if wavelengths > LONGEST_CELL_IN_WAVELENGTHS {
        let cause = format!(
            "the cells are {wavelengths:.2} wavelengths long at the top of the sweep, and the limit \
             is {LONGEST_CELL_IN_WAVELENGTHS}"
        );
        let remedy = "raise the mesh frequency or use smaller cells";
        return Err(Diagnostic::new(Code::FrequencyOutOfRange, cause, remedy).at(Place::Mesh));
    }
    let cause = format!(
        "the mesh has only {:.1} cells per wavelength at the top of the sweep, and S is unreliable \
         below {FEWEST_CELLS_PER_WAVELENGTH}",
        1.0 / wavelengths
    );
    let is_coarse = wavelengths * FEWEST_CELLS_PER_WAVELENGTH > 1.001;
    Ok(is_coarse.then(|| Diagnostic::new(Code::CoarseMesh, cause, "use smaller cells")))
}

fn second_modes(feed: &Placement, frequency: f64) -> impl Iterator<Item = Diagnostic> {
    feed.strips.iter().filter_map(move |strip| {
        let cutoff = feed.substrate.second_mode(strip.width());
        let cause = format!(
            "the feed of port {} carries a second mode above about {:.3} GHz, which the port \
             neither absorbs nor reports",
            strip.port + 1,
            cutoff / 1e9
        );
        let remedy = "narrow the strip or end the sweep lower";
        (cutoff < frequency)
            .then(|| Diagnostic::new(Code::SecondMode, cause, remedy).at_port(strip.port))
    })
}

/// A drawn ground that shares the line's return with a plane, and has no fence to it at the port.
pub fn loose_ground(
    circuit: &Circuit,
    feed: &Placement,
    fences: &[Fence],
    wavelength: f64,
) -> Option<Diagnostic> {
    feed.grounds.iter().enumerate().find_map(|(index, ground)| {
        let (metal, port) = (ground.edge.metal, ground.port);
        let height = clearance(&circuit.stack, circuit.metals[metal].heights)?;
        let is_fenced = fences.iter().any(|fence| fence.grounds.contains(&index));
        let radians = TAU * height / wavelength;
        let is_shared = height < SHARED_RETURN_HEIGHTS * feed.substrate.height;
        let cause = format!(
            "only the ideal links of port {} join its drawn ground to the ground plane, \
             {radians:.2} radians away at the top of the sweep, and above {LONGEST_TIE_IN_RADIANS} \
             they can put an error of 0.01 or more into S",
            port + 1
        );
        let warning = Diagnostic::new(
            Code::LooseGround,
            cause,
            "draw a row of vias that joins the two, up to the port",
        );
        (radians > LONGEST_TIE_IN_RADIANS && is_shared && !is_fenced).then(|| warning.at_port(port))
    })
}

/// The default mesh follows slow waves, but one that the project sizes may not.
pub fn coarse_for_slow_waves(
    circuit: &Circuit,
    sizes: &CellSizes,
    frequency: f64,
    size: f64,
) -> Option<Diagnostic> {
    circuit.metals.iter().enumerate().find_map(|(index, metal)| {
        let wave = slow_wave(circuit, metal, frequency, size);
        let per_wavelength = pieces(&metal.rings).map(|piece| {
            let sum = |measure: fn(&[Point]) -> f64| piece.iter().map(|ring| measure(ring)).sum::<f64>();
            let width = 2.0 * sum(ring_area) / sum(perimeter);
            TAU * wave.radian(width) / sizes.along(index, width).min(sum(perimeter) / 2.0)
        });
        let cells = per_wavelength.fold(f64::INFINITY, f64::min);
        let cause = format!(
            "this metal or its substrate slows the wave so much that the mesh has only about \
             {cells:.1} cells per wavelength, and S is unreliable below {FEWEST_CELLS_PER_WAVELENGTH}"
        );
        let warning = Diagnostic::new(Code::CoarseMesh, cause, "leave the size of the cells to `accuracy`");
        (cells * 1.001 < FEWEST_CELLS_PER_WAVELENGTH).then(|| warning.at(Place::Metal(index)))
    })
}

/// A layer's share of the energy grows as the logarithm of its thinness, at the edges of a metal
/// that it touches. The mesh stops following that at the width of its edge row.
pub fn thin_lossy_layers(circuit: &Circuit, meshes: &[Mesh], frequency: f64) -> Vec<Diagnostic> {
    let stack = &circuit.stack;
    let faces: Vec<_> = stack.faces().collect();
    let tangent = |medium: Dielectric| {
        let permittivity = medium.permittivity(frequency);
        -permittivity.im / permittivity.re
    };
    let of_metal = |(index, (metal, mesh)): (usize, (&Metal, &Mesh))| {
        let edges = mesh.boundary_edges().filter(|edge| edge.port.is_none());
        let rows =
            edges.map(|edge| (mesh.cells[edge.side.cell].depth(edge.side.side), edge.feature_size));
        let (row, feature) = rows.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let is_thin = |thickness: f64| THINNEST_IN_ROWS * row > thickness;
        let thick =
            stack.layers.iter().filter(|layer| !is_thin(layer.thickness)).map(|layer| layer.medium);
        let bulk =
            thick.chain(stack.media().skip(stack.layers.len())).map(tangent).fold(0.0, f64::max);
        let (layer, _) = stack.layers.iter().zip(faces.windows(2)).find(|(layer, ends)| {
            let gap = (ends[0] - metal.heights[1]).max(metal.heights[0] - ends[1]);
            // Between two close conductors the field is even, and the mesh has it right.
            let is_open = scales::clearance(circuit, metal, |_| false) > row;
            let loss = tangent(layer.medium) * EDGE_ENERGY * layer.thickness / feature;
            is_thin(layer.thickness) && is_thin(gap) && is_open && loss > TELLING_LOSS * bulk
        })?;
        let cause = format!(
            "a lossy layer {} thick lies at this metal's edges, whose cells are {} wide, so its \
             loss comes out too low, by up to about a third",
            shown(layer.thickness),
            shown(row)
        );
        let remedy = "raise the accuracy, or solve a thicker layer and scale its loss tangent down";
        Some(Diagnostic::new(Code::ThinLossyLayer, cause, remedy).at(Place::Metal(index)))
    };
    circuit.metals.iter().zip(meshes).enumerate().filter_map(of_metal).collect()
}
