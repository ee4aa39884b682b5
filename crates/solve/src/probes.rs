//! Probes: hidden sources that drive every resonance, however little the ports see of it.
//!
//! They are random voltages all over the mesh, which add columns to the block system. Their response
//! has every pole of the layout: formulation.md (A6) to (A8).

use crate::assembly::Assembly;
use crate::backend::{Backend, SparseMatrix};
use crate::sparse::{PreconditionerPattern, SparsePattern, squared_gap};
use planarem_linalg::{DeviceResult, Matrix, joined, noise, product, solve, transposed_product};
use planarem_media::REFERENCE_OHMS;
use planarem_mom::Discretisation;
use planarem_mom::parallel::spread;
use planarem_mom::sections::Holds;
use rayon::prelude::*;

/// A random source may be nearly orthogonal to a mode. The chance that a mode has under a thousandth
/// of its mean residue is 3e-2 with one, 1e-3 with two, and 4e-5 with three.
const MESH_PROBES: usize = 3;
/// Below this fraction of the top frequency, the mesh's probes are too weak to be worth solving.
const REACH: f64 = 0.005;
/// The filter's centre is at least this fraction of the top frequency, near which modes are densest.
const LOWEST_CENTRE: f64 = 1.0 / 3.0;

/// The filter reaches a third as far as this many cells lie round the median one of so many samples.
const NEIGHBOURS: usize = 75;
const SAMPLES: usize = 31;

pub struct Probes {
    /// By basis function and probe, in volts.
    voltages: Matrix,
    lowest: f64,
    /// What each port is ended in.
    references: Vec<f64>,
}

/// The frequency that the probes of a band favour.
pub fn centre([start, stop]: [f64; 2]) -> f64 {
    (start * stop).sqrt().max(LOWEST_CENTRE * stop)
}

/// The filter needs each cell's L and C only roughly, so it takes a cell's nearest neighbours alone.
fn near_field(discretisation: &Discretisation) -> PreconditionerPattern {
    let (cells, model) = (discretisation.mesh_cells(), &discretisation.model);
    let of_sample = |sample: usize| {
        let own = &cells[sample];
        let mut gaps: Vec<_> = cells.iter().map(|other| squared_gap(own, other)).collect();
        let (_, gap, _) =
            gaps.select_nth_unstable_by(NEIGHBOURS.min(cells.len() - 1), f64::total_cmp);
        gap.sqrt()
    };
    let mut ranges: Vec<_> = spread(SAMPLES, cells.len()).map(of_sample).collect();
    let (_, median, _) = ranges.select_nth_unstable_by(SAMPLES / 2, f64::total_cmp);
    // Cells that touch are never left out.
    let range =
        (*median / 3.03).min(1.01 * model.screening).max(1e-6 * discretisation.smallest_cell);
    PreconditionerPattern::near_field(discretisation, SparsePattern::within(discretisation, range))
}

/// Noise without the loops and the fine ripples that would swamp the modes near the frequency of
/// `assembly`: formulation.md (A6).
pub fn filtered_noise<B: Backend>(assembly: &Assembly<B>) -> DeviceResult<Matrix> {
    let near = &near_field(assembly.discretisation);
    let scaled = |potentials| {
        assembly.with_table(
            assembly
                .table
                .stabilised(
                    &[Holds::BoundCharges, Holds::Charges, Holds::Polarisation],
                    potentials,
                    0.0,
                )
                .into(),
        )
    };
    let inverse = scaled(-1.0)?.preconditioner(near)?;
    let (pattern, inductive) = (&near.entries, scaled(0.0)?.sparse(&near.entries)?.into_entries()?);
    let induced = |x: &Matrix| {
        Matrix::from_fn(x.nrows(), x.ncols(), |row, column| {
            let places = pattern.starts[row]..pattern.starts[row + 1];
            places.map(|k| inductive[k] * x[(pattern.columns[k] as usize, column)]).sum()
        })
    };
    // Air has no resonances of its own, and driving it would only fill the sweep's space of currents.
    let model = &assembly.discretisation.model;
    let is_real = |row: usize| {
        f64::from(
            model
                .basis
                .function(row)
                .iter()
                .all(|own| model.dielectrics.is_real(own.cell as usize)),
        )
    };
    let driven = Vec::from_iter((0..pattern.size()).map(is_real));
    let white = Matrix::from_fn(pattern.size(), MESH_PROBES, |row, column| {
        let own = pattern.place([row, row]).map_or(0.0, |place| inductive[place].norm());
        (driven[row] * own.sqrt() * noise(row, column)).into()
    });
    let smooth = induced(&inverse.solve(&white));
    let gradient = induced(&inverse.solve(&smooth)) - smooth;
    // Real sources keep the symmetry between f and −f that the fit relies on.
    let real = Matrix::from_fn(pattern.size(), MESH_PROBES, |row, column| {
        (driven[row] * (gradient[(row, column)].re + gradient[(row, column)].im)).into()
    });
    let siemens = transposed_product(&real, &inverse.solve(&real)).norm_max();
    Ok(real / (REFERENCE_OHMS * siemens).sqrt())
}

impl Probes {
    pub fn new(voltages: Matrix, top_frequency: f64, references: &[f64]) -> Self {
        // A mesh that holds no charge has no modes of its own.
        let lowest = if voltages.is_all_finite() { REACH * top_frequency } else { f64::INFINITY };
        Self { voltages, lowest, references: references.to_vec() }
    }

    pub fn voltages(&self, frequency: f64) -> Option<&Matrix> {
        (frequency >= self.lowest).then_some(&self.voltages)
    }

    /// By probe: its reactions with all of them, and then the waves that it sends out of the ports,
    /// as in formulation.md (A7). `s` has the probes as further ports.
    pub fn response(&self, s: &Matrix) -> Matrix {
        let (count, ports) = (s.nrows(), self.references.len());
        // Each port has I + V/R = 0, and each probe a given V.
        let unit = Matrix::identity(count, count);
        let (to_volts, to_amperes) = (&unit + s, (&unit - s) / REFERENCE_OHMS);
        let equations = Matrix::from_fn(count, count, |i, j| match self.references.get(i) {
            Some(ohms) => {
                (ohms * to_amperes[(i, j)] + to_volts[(i, j)]) / (1.0 + ohms / REFERENCE_OHMS)
            }
            None => to_volts[(i, j)],
        });
        let across = unit.subcols(ports, count - ports).to_owned() * REFERENCE_OHMS.sqrt();
        let waves = solve(&equations, &across);
        let volts = product(&to_volts, &waves);
        let out = |probe, port: usize| volts[(port, probe)] * (2.0 / self.references[port]).sqrt();
        joined(
            &transposed_product(&across, &product(&to_amperes, &waves)),
            &Matrix::from_fn(count - ports, ports, out),
        )
    }
}
