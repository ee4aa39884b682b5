//! The same model for a circuit that differs a little: the same cells and functions, in other places.

use super::motion::Motion;
use super::truss::{Step, Truss};
use crate::circuit::{Circuit, Port};
use crate::conductors::dilated_cells;
use crate::diagnostic::Diagnostic;
use crate::integrals::Element;
use crate::meshing;
use crate::model::Model;
use crate::scales::sheet_impedance;
use num_complex::Complex64;
use planarem_codes::Code;
use planarem_geometry::segment::length;
use planarem_geometry::{Point, Vector};
use planarem_mesh::{CellSide, Mesh, MetalLayer};
use rayon::prelude::*;

/// A step moves nothing by more than this fraction of a narrow row of cells, and changes no material or height by more than the second.
const STEP: [f64; 2] = [0.04, 1e-3];
/// Only this share of the outline has narrower rows than that one.
const SLIVERS: f64 = 0.05;

/// A cell that moves by more such steps has not followed the outline, but has been chosen anew.
const MOST_STEPS: f64 = 150.0;

pub struct Morph<'a> {
    pub(crate) model: &'a Model,
    /// With their axes.
    meshes: Vec<Mesh>,
    /// `None` if they have no cells.
    truss: Option<Truss>,
    /// In metres.
    step: f64,
}

pub struct Moved {
    pub(super) model: Model,
    /// The largest relative change in a cell's size.
    pub strain: f64,
}

pub fn other_drawing() -> Diagnostic {
    let cause =
        "the drawing's topology changes there: a piece, a hole, a step or a layer comes or goes";
    Diagnostic::new(Code::NoGradient, cause, "take the gradient at a value a little to one side")
}

pub fn other_mesh() -> Diagnostic {
    Diagnostic::new(
        Code::NoGradient,
        "the mesh's topology changes there",
        "take the gradient at a value a little to one side",
    )
}

/// Those of a circuit that are on no outline.
fn points(circuit: &Circuit) -> Vec<Point> {
    let of_port = |port: &Port| match port {
        Port::Line(line) => vec![Point::splat(line.shift)],
        Port::Gap { cut, .. } => cut.to_vec(),
        Port::Lumped(port) => {
            port.terminals().flat_map(|own| [own.center(), Point::splat(own.width())]).collect()
        }
    };
    let of_wires = circuit.wires.iter().flat_map(|wire| {
        wire.points.iter().flat_map(|own| [own.0, Point::new(own.1, wire.radius)])
    });
    circuit
        .ports
        .iter()
        .flat_map(of_port)
        .chain(of_wires)
        .chain(circuit.walls.iter().flat_map(|own| own.corners()))
        .collect()
}

/// Its heights and materials, at one frequency.
fn values(circuit: &Circuit, frequency: f64) -> Vec<Complex64> {
    let layers = circuit.stack.layers.iter().map(|own| own.thickness.into());
    let metals = circuit.metals.iter().map(|own| sheet_impedance(own, frequency));
    layers
        .chain(circuit.stack.axes().map(|own| own.permittivity(frequency)))
        .chain(metals)
        .collect()
}

impl<'a> Morph<'a> {
    pub fn new(model: &'a Model) -> Self {
        let (all, layers) = (&model.meshes, &model.origin.layers);
        let metals = layers.partition_point(|own| own.volume.is_none());
        let dilated = dilated_cells(&layers[..metals], &all[..metals], model.origin.spacing);
        let of_mesh = |(number, mesh): (usize, &Mesh)| {
            let axes = dilated
                .get(number)
                .unwrap_or(&mesh.cells)
                .iter()
                .map(|own| Element::of_quad(own).cell.axis)
                .collect();
            Mesh { axes, ..mesh.clone() }
        };
        let row = |mesh: &Mesh, CellSide { cell, side }| {
            (mesh.cells[cell].depth(side).abs(), length(mesh.cells[cell].side(side)))
        };
        let mut rows = Vec::from_iter(
            all.iter().flat_map(|mesh| mesh.boundary_edges().map(|own| row(mesh, own.side))),
        );
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = SLIVERS * rows.iter().map(|own| own.1).sum::<f64>();
        let narrow = rows.iter().find(|own| {
            left -= own.1;
            left <= 0.0
        });
        let row = narrow.map_or(1e-2 * model.bounds.longer_side(), |own| own.0);

        Self {
            model,
            truss: all
                .iter()
                .any(|own| !own.cells.is_empty())
                .then(|| Truss::new(&Vec::from_iter(all.iter().zip(layers)))),
            meshes: all.par_iter().enumerate().map(of_mesh).collect(),
            step: STEP[0] * row,
        }
    }

    /// How many steps apart two circuits are: by their places, and by their heights and materials.
    pub fn steps(&self, [from, to]: [&Circuit; 2]) -> Result<[f64; 2], Diagnostic> {
        let outlines = |own: &Circuit| {
            let vias = own.vias.iter().flat_map(|via| via.rings.clone()).collect();
            Vec::from_iter(
                own.metals
                    .iter()
                    .map(|own| own.rings.clone())
                    .chain(own.drawn.iter().map(|own| own.rings.clone()))
                    .chain([vias]),
            )
        };
        let [before, after] =
            [from, to].map(|own| (outlines(own), points(own), values(own, self.model.band[1])));
        if (before.0.len(), before.1.len(), before.2.len())
            != (after.0.len(), after.1.len(), after.2.len())
        {
            return Err(other_drawing());
        }
        let mut metres =
            before.1.iter().zip(&after.1).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max);
        for (a, b) in before.0.iter().zip(&after.0).filter(|(a, b)| a != b) {
            metres = metres.max(Motion::between(a, b).ok_or_else(other_drawing)?.largest);
        }
        let changes =
            before.2.iter().zip(&after.2).map(|(a, b)| (a - b).norm() / a.norm().max(b.norm()));
        Ok([metres / self.step, changes.fold(0.0, f64::max) / STEP[1]])
    }

    pub(crate) fn meshes(&self, layers: &[MetalLayer]) -> Result<Vec<Mesh>, Diagnostic> {
        let earlier = &self.model.origin.layers;
        let counts = |all: &[MetalLayer]| {
            Vec::from_iter(all.iter().map(|own| (own.cuts.len(), own.ports.len(), own.rings.len())))
        };
        if counts(earlier) != counts(layers) {
            return Err(other_mesh());
        }
        let stays = earlier.iter().zip(layers).all(|(a, b)| a.rings == b.rings && a.cuts == b.cuts);
        let Some(truss) = self.truss.as_ref().filter(|_| !stays) else {
            return Ok(self.meshes.clone());
        };
        let fresh =
            meshing::mesh(layers, self.model.origin.spacing, &mut Vec::new()).unwrap_or_default();
        let step = |(number, mesh): (usize, _)| {
            let (before, after) = (&earlier[number], &layers[number]);
            let motion = (before.rings != after.rings)
                .then(|| Motion::between(&before.rings, &after.rings).ok_or_else(other_mesh));
            Ok(Step {
                meshes: [mesh, fresh.get(number).unwrap_or(mesh)],
                motion: motion.transpose()?,
                cuts: [&before.cuts, &after.cuts],
            })
        };
        Ok(truss.moved(
            &self.meshes.iter().enumerate().map(step).collect::<Result<Vec<_>, Diagnostic>>()?,
        ))
    }

    /// `circuit` is about a step from the model's.
    pub fn moved(&self, circuit: &Circuit) -> Result<Moved, Diagnostic> {
        let own = self.model;
        let model = Model::build(circuit, &own.origin.settings, own.band[1], Some(self))?;
        let pairs = || own.elements.iter().zip(&model.elements);
        let follows = |(a, b): (&Element, &Element)| {
            a.cell.z_profile == b.cell.z_profile
                && a.cell.center.distance(b.cell.center) < MOST_STEPS * self.step
        };
        // The same function takes its current from nearly the same cells.
        let is_kept = |function: usize| {
            let [before, after] = [own, &model].map(|own| own.basis.function(function));
            let on = |halves: &[crate::integrals::HalfRooftop], cell| {
                halves.iter().filter(|own| own.cell == cell).map(|own| own.divergence).sum::<f64>()
            };
            before
                .iter()
                .chain(after)
                .all(|own| (on(before, own.cell) - on(after, own.cell)).abs() < 0.3)
        };
        let counts =
            |own: &Model| (own.z_profiles.len(), own.walls.len(), own.sources.solved.clone());
        if counts(own) != counts(&model)
            || !pairs().all(follows)
            || !(0..own.unknowns()).all(is_kept)
        {
            return Err(other_mesh());
        }
        let shown = pairs().enumerate().filter(|pair| own.is_shown(pair.0)).map(|own| own.1);
        let strain = shown
            .map(|(a, b)| (b.cell.size / a.cell.size - Vector::ONE).abs().max_element())
            .fold(0.0, f64::max);
        Ok(Moved { model, strain })
    }
}
