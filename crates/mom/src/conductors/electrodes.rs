//! The unknowns of electrostatics: formulation.md (N6).
//!
//! No current flows round a loop, so each cell of the metal needs only one unknown. It charges the cell from the
//! ground, through the source of its conductor if that has one, or else from another cell of a piece that floats.

use super::Conductors;
use crate::basis::BasisFunction;
use crate::circuit::{Circuit, Electrodes};
use crate::diagnostic::Diagnostic;
use crate::integrals::HalfRooftop;
use planarem_codes::Code;
use planarem_geometry::DisjointSets;
use std::collections::HashMap;

impl Conductors<'_> {
    /// Takes the place of the rooftops on metals and vias. Those of wires and caps stay.
    pub fn keep_only_charges(
        &mut self,
        circuit: &Circuit,
        Electrodes { driven, grounded }: &Electrodes,
    ) -> Result<(), Diagnostic> {
        let (ground, hidden) = (self.elements.len(), &self.hidden);
        let is_metal = Vec::from_iter((0..ground).map(|cell| {
            cell + 1 < self.nets.len() && hidden.iter().all(|own| !own.contains(&cell))
        }));
        let mut joined = DisjointSets::new(ground + 1);
        for BasisFunction { halves, .. } in &self.functions {
            let is_grounded = halves.iter().map(|own| own.divergence).sum::<f64>().abs() > 0.5;
            let cells =
                halves.iter().map(|own| own.cell as usize).chain(is_grounded.then_some(ground));
            cells.for_each(|cell| joined.join(halves[0].cell as usize, cell));
        }
        let (leaders, mut sources) = (joined.leaders(), HashMap::new());
        sources.insert(leaders[ground], None);
        for label in &circuit.nets {
            let (metal, source) =
                (&self.metals[label.metal], driven.iter().position(|&own| own == label.net));
            let cell = metal
                .cell_at(label.place)
                .filter(|_| source.is_some() || grounded.contains(&label.net));
            if cell.is_some_and(|cell| {
                *sources.entry(leaders[metal.faces[0] + cell]).or_insert(source) != source
            }) {
                let cause = "a conductor is joined to another, or to ground";
                return Err(Diagnostic::new(
                    Code::InvalidGeometry,
                    cause,
                    "name each net once, and none that is grounded",
                ));
            }
        }
        self.functions.retain(|own| own.halves.iter().any(|half| !is_metal[half.cell as usize]));
        for cell in (0..ground).filter(|&own| is_metal[own]) {
            self.functions.extend(match sources.get(&leaders[cell]) {
                Some(source) => Some(BasisFunction {
                    halves: vec![HalfRooftop::rising(cell, 0.0).times(-1.0)],
                    sources: Vec::from_iter(source.map(|own| (own, 1.0))),
                }),
                None => (cell != leaders[cell]).then(|| BasisFunction::link(leaders[cell], cell)),
            });
        }
        Ok(())
    }
}
