//! The range of the mesh and of the line ports, with a warning or an error outside it.

use crate::circuit::{Circuit, Metal};
use crate::conductors::MetalModel;
use crate::diagnostic::{Diagnostic, Place, shown};
use crate::meshing::{CellSizes, clearance};
use crate::ports::{Fence, Placement};
use crate::scales::slow_wave;
use planarem_codes::Code;
use planarem_geometry::{Point, perimeter, pieces, ring_area};
use planarem_mesh::{MetalLayer, Spacing};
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
/// In a layer thinner than this fraction of an edge cell, the loss is more than 5 % too low.
const THINNEST_IN_CELLS: f64 = 0.15;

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
    circuit.metals.iter().enumerate().find_map(|(index, metal)| { let wave = slow_wave(circuit, metal, frequency, size);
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

/// A graded mesh follows a thin layer at a metal's edges, but a uniform one does not.
pub fn thin_layers(layers: &[MetalLayer], spacing: Spacing) -> Option<Diagnostic> {
    let Spacing::Uniform { cell } = spacing else { return None };
    let is_missed = |own: &MetalLayer| {
        !own.rings.is_empty()
            && own.thin_layer.is_some_and(|reach| reach < THINNEST_IN_CELLS * cell)
    };
    let cause = "a thin layer at this metal's edges is much thinner than the cells are wide, so its loss and its \
                 share of the energy come out too low";
    let warning =
        Diagnostic::new(Code::ThinLossyLayer, cause, "leave the size of the cells to `accuracy`");
    layers.iter().position(is_missed).map(|metal| warning.at(Place::Metal(metal)))
}

/// A plane's openings take a coating as an even filling, which holds down to this many of its side thicknesses.
const NARROWEST_COATED: f64 = 3.99;
/// Or down to any width, while the plane is thinner than this fraction of that.
const THIN_PLANE: f64 = 0.02;

pub fn coated_openings(circuit: &Circuit, metal: usize, narrowest: f64) -> Option<Diagnostic> {
    let Metal { heights: [bottom, top], coatings, rings, .. } = &circuit.metals[metal];
    let side: f64 = coatings.iter().map(|own| own.side_thickness).sum();
    let is_inexact = circuit.is_plane(metal)
        && !rings.is_empty()
        && narrowest < NARROWEST_COATED * side
        && top - bottom > THIN_PLANE * narrowest;
    let cause = format!(
        "this plane has features of {}, whose openings its coating nearly fills, so their capacitance may be several per cent low",
        shown(narrowest)
    );
    is_inexact.then(|| {
        Diagnostic::new(Code::InexactCoating, cause, "draw the metal, and leave out `plane`")
            .at(Place::Metal(metal))
    })
}

/// A cap's tubes run straight up from the metal. That holds while the flat part over it is thinner than this fraction of a feature.
const DEEPEST_BURIED: f64 = 0.3;

pub fn inexact_cap(circuit: &Circuit, metal: usize, model: &MetalModel) -> Option<Diagnostic> {
    let (cap, coatings) = (model.cap.as_ref()?, &circuit.metals[metal].coatings);
    let side: f64 = coatings.iter().map(|own| own.side_thickness).sum();
    let conducts = coatings.iter().any(|own| {
        circuit.stack.medium_at(own.heights[0].midpoint(own.heights[1])).conductivity > 0.0
    });
    let doubt = if cap.heights[0] - model.heights[1] > DEEPEST_BURIED * model.narrowest {
        "its coating buries them, so their capacitance may be several per cent high"
    } else if conducts && model.narrowest < 2.0 * side {
        "its coating conducts across a gap that it fills only through its flat part"
    } else {
        return None;
    };
    let cause = format!("this metal has features of {}, and {doubt}", shown(model.narrowest));
    let remedy = "list that coating as a flat dielectric";
    Some(Diagnostic::new(Code::InexactCoating, cause, remedy).at(Place::Metal(metal)))
}
