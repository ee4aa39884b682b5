//! Checks the grid against exact potentials, on the charges that were solved: formulation.md (S7).
//!
//! To first order, an error in the electric energy moves every feature of S along the frequency
//! axis by half of its share. Exact potentials of all cells would cost as much as a dense fill, so
//! they are taken of a sample.

use crate::assembly::ImpedanceMatrix;
use crate::backend::Backend;
use crate::post::{Drive, Loads};
use crate::system::{Currents, System};
use num_complex::Complex64;
use planarem_codes::Code;
use planarem_linalg::{Block, DeviceResult, Matrix, product};
use planarem_media::REFERENCE_OHMS;
use planarem_mom::Diagnostic;
use planarem_mom::integrals::{Current, Sources};

/// It moves a resonance by 0.1 %, which is about what the default mesh does.
const LARGEST_ERROR: f64 = 2e-3;
/// The cells that are sampled. An error above half of the limit is taken again with more.
const SAMPLES: [f64; 2] = [128.0, 4096.0];

/// A warning unless the solution can be vouched for.
pub fn review<B: Backend>(
    system: &System<B>,
    z: &impl ImpedanceMatrix<B::Block>,
    currents: &Currents<B::Block>,
) -> DeviceResult<Option<Diagnostic>> {
    let charges = charges(system, currents)?;
    let mut error = energy_error(system, z, &charges, SAMPLES[0])?;
    if error > LARGEST_ERROR / 2.0 {
        error = energy_error(system, z, &charges, SAMPLES[1])?;
    }
    Ok((error > LARGEST_ERROR).then(|| {
        let cause = format!(
            "the fast solver's grid puts an error of {:.1} % into the electric energy, so \
             capacitances, resonances and S are not to be trusted",
            100.0 * error
        );
        let remedy = "use --solver dense, on a smaller part of the layout if it does not fit";
        Diagnostic::new(Code::FastInexact, cause, remedy)
    }))
}

/// By cell, the divergences for a wave into each port, and for each probe.
fn charges<B: Backend>(system: &System<B>, currents: &Currents<B::Block>) -> DeviceResult<Matrix> {
    let model = &system.assembly.discretisation.model;
    let ports = model.line_ports() + model.sources.count();
    let (columns, probes) = (model.columns(), system.probes());
    let waves = system.port_waves(&currents.schur_complement);
    let references = &vec![Some(REFERENCE_OHMS.into()); ports];
    let drive = Drive::new(waves, system.frequency, Loads { references, parts: &[] });
    let mut weights = Matrix::zeros(columns + probes, ports + probes);
    weights.submatrix_mut(0, 0, columns, ports).copy_from(&drive.weights);
    (0..probes).for_each(|probe| weights[(columns + probe, ports + probe)] = Complex64::ONE);
    let of_feeds = product(&system.blocks.divergences, &weights.subrows(0, columns).to_owned());
    Ok(of_feeds - model.basis.divergence(&currents.x.times(&weights)?.download()?))
}

/// The largest |qᴴ·δP·q / qᴴ·P·q| of any column, with about `count` cells in the first q.
fn energy_error<B: Backend>(
    system: &System<B>,
    z: &impl ImpedanceMatrix<B::Block>,
    charges: &Matrix,
    count: f64,
) -> DeviceResult<f64> {
    let (all, width) = charges.shape();
    let totals: Vec<_> = charges.col_iter().map(|q| q.norm_l1() + f64::MIN_POSITIVE).collect();
    let (mut cells, mut currents, mut sampled) = (vec![], vec![], Matrix::zeros(all, width));
    for (cell, row) in charges.row_iter().enumerate() {
        let share: f64 = row.iter().zip(&totals).map(|(q, total)| q.l1_norm() / total).sum();
        let chance = (count * share / width as f64).min(1.0);
        // The golden ratio keeps the sample out of step with any array.
        if (cell as f64 * 0.618_033_988_75 + 0.5).fract() < chance {
            cells.push(cell as u32);
            for (column, q) in row.iter().enumerate() {
                sampled[(cell, column)] = q.conj() / chance;
                currents.push(Current::diverging(sampled[(cell, column)]));
            }
        }
    }
    if cells.is_empty() {
        return Ok(0.0);
    }
    let exact = system.assembly.fields(Sources { cells: &cells, currents: &currents })?;
    let own = z.potentials(&sampled)?;
    let error = |column: usize| {
        let energy = |potential: &dyn Fn(usize) -> Complex64| -> Complex64 {
            (0..all).map(|cell| charges[(cell, column)] * potential(cell)).sum()
        };
        let exact = energy(&|cell| exact[cell * width + column].potential);
        (energy(&|cell| own[(cell, column)]) - exact).norm() / exact.norm()
    };
    Ok((0..width).map(error).fold(0.0, f64::max))
}
