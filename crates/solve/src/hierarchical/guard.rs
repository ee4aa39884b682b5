//! Checks a fast solver's Z against exact fields, on the currents that were solved: formulation.md (S7).
//!
//! To first order, an error in the electric or the magnetic energy moves every feature of S along the
//! frequency axis by half of its share. Exact fields of all cells would cost as much as a dense fill,
//! so they are taken of a sample.

use crate::assembly::{Assembly, ImpedanceMatrix};
use crate::backend::Backend;
use crate::post::{Drive, Loads};
use crate::system::{Currents, System};
use num_complex::Complex64;
use planarem_codes::Code;
use planarem_linalg::{Block, DeviceResult, Matrix, product};
use planarem_media::REFERENCE_OHMS;
use planarem_mom::integrals::{Current, Field, Sources};
use planarem_mom::parallel::golden;
use planarem_mom::{Diagnostic, Discretisation};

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
    let currents = on_cells(system, currents)?;
    let mut error = energy_error(system, z, &currents, SAMPLES[0])?;
    if error > LARGEST_ERROR / 2.0 {
        error = energy_error(system, z, &currents, SAMPLES[1])?;
    }
    Ok((error > LARGEST_ERROR).then(|| {
        let cause = format!(
            "the fast solver puts an error of {:.1} % into the stored energy, so capacitances, \
             inductances, resonances and S are not to be trusted",
            100.0 * error
        );
        let remedy = "use --solver dense, on a smaller part of the layout if it does not fit";
        Diagnostic::new(Code::FastInexact, cause, remedy)
    }))
}

/// By cell, the currents for a wave into each port, and for each probe.
fn on_cells<B: Backend>(
    system: &System<B>,
    currents: &Currents<B::Block>,
) -> DeviceResult<Vec<Current>> {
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
    let mut all = model.basis.currents(&currents.x.times(&weights)?.download()?);
    let of_feeds = of_feeds.row_iter().flat_map(|row| row.iter());
    all.iter_mut().zip(of_feeds).for_each(|(own, of_feed)| own.divergence -= of_feed);
    Ok(all)
}

fn flow(current: &Current) -> Current {
    Current { divergence: Complex64::ZERO, ..*current }
}

/// The sizes of a current's charge and of its flow.
fn sizes(current: &Current) -> [f64; 2] {
    let flow = current.zeroth.iter().chain([&current.vertical]).map(Complex64::l1_norm).sum();
    [current.divergence.l1_norm(), flow]
}

/// The largest |Jᴴ·δZ·J / Jᴴ·Z·J| of any column, for its charges and for its flow, with about `count`
/// cells in the first J.
fn energy_error<B: Backend>(
    system: &System<B>,
    z: &impl ImpedanceMatrix<B::Block>,
    all: &[Current],
    count: f64,
) -> DeviceResult<f64> {
    let width = all.len() / system.assembly.discretisation.model.cells();
    let mut totals = vec![[f64::MIN_POSITIVE; 2]; width];
    for (index, [charge, flow]) in all.iter().map(sizes).enumerate() {
        totals[index % width][0] += charge;
        totals[index % width][1] += flow;
    }
    let (mut cells, mut currents) = (Vec::new(), Vec::new());
    for (cell, own) in all.chunks(width).enumerate() {
        let shares = own.iter().map(sizes).zip(&totals).map(|(a, b)| a[0] / b[0] + a[1] / b[1]);
        let chance = (count * shares.sum::<f64>() / (2 * width) as f64).min(1.0);
        if golden(cell + 1) < chance {
            cells.push(cell as u32);
            currents.extend(own.iter().map(|own| own.conjugate().scaled(chance.recip().into())));
        }
    }
    if cells.is_empty() {
        return Ok(0.0);
    }
    let energies = |fields: Vec<Field>| {
        let mut sums = vec![[Complex64::ZERO; 2]; width];
        for (index, (current, field)) in all.iter().zip(&fields).enumerate() {
            sums[index % width][0] += current.divergence * field.potential;
            sums[index % width][1] += flow(current).react(field);
        }
        sums
    };
    let sources = Sources { cells: &cells, currents: &currents };
    let (exact, own) = (energies(system.assembly.fields(sources)?), energies(z.fields(sources)?));
    // In a cavity of vias the fields cancel on the metal, however much they hold.
    let Assembly { discretisation: Discretisation { cells: shapes, near, .. }, table, .. } =
        system.assembly;
    let mut least = vec![0.0; width];
    for (&cell, sampled) in cells.iter().zip(currents.chunks(width)) {
        let moments = near.of_pair(shapes, [cell as usize; 2], table);
        for ((least, sampled), own) in
            least.iter_mut().zip(sampled).zip(&all[cell as usize * width..])
        {
            let mut field = Field::default();
            moments.add_field(&flow(own), &mut field);
            *least += flow(sampled).react(&field).norm();
        }
    }
    let error = |((exact, own), least): ((&[Complex64; 2], [Complex64; 2]), f64)| {
        let stored = exact.iter().map(|energy| energy.norm()).fold(least, f64::max);
        ((own[0] - exact[0]).norm() + (own[1] - exact[1]).norm()) / stored
    };
    Ok(exact.iter().zip(own).zip(least).map(error).fold(0.0, f64::max))
}
