//! The reduced solver: a whole band from one fill and one factorisation, both in single precision.
//!
//! Z is a short sum of fixed real matrices, and all frequencies share one growing space of currents. Each
//! solution is held to its residual on the whole mesh, and to the exact Z where rounding could show.

mod band;
mod driver;
mod elastances;
mod expansion;
mod factors;
mod galerkin;
mod loop_tree;
mod modal;
mod sample;
mod space;
mod surfaces;

pub(crate) use band::Band;
pub(crate) use driver::{Driver, Limits, MOST_EXPECTED};
pub(crate) use galerkin::unmixed;
pub use loop_tree::{LoopTree, Rows};
pub(crate) use sample::Sample;

use crate::timings::{Phase, Timings};
use band::Impedance;
use factors::{Factors, Residuals};
use galerkin::{Galerkin, Projected, Solved};
use planarem_linalg::{DeviceResult, Matrix, inverse, joined};
use planarem_media::REFERENCE_OHMS;
use planarem_mom::Model;
use planarem_mom::integrals::{Current, Field};
use rayon::prelude::*;
use space::Space;
use std::sync::Arc;

/// What a solution may lack, as a change in the ports' reactions: 5e-7 in S.
const SETTLED_OHMS: f64 = 5e-5;
/// The same as a share of the magnetic or the electric energy, so that a small L or C is right too.
const SETTLED_SHARE: f64 = 5e-6;
/// That is of the stored energy alone, down to this share of the whole: an L may hide behind an R.
const LEAST_STORED: f64 = 1e-3;
/// The same for the probes, as a share of their reactions.
const PROBES_SHARE: f64 = 1e-4;
/// The share of an energy that rounding in a residual looks like.
const NOISE_SHARE: f64 = 3e-11;
/// By part: so much of the other energy counts as its own.
const CROSSED_SHARES: [f64; 2] = [1e-10, 1e-3];
/// A solution to which nothing can be added will do at this many times its tolerance.
const STALLED_EXCESS: f64 = 100.0;

/// The terms may err by this share of a tolerance's root: 3e-5 in S.
const EXACT_BEYOND_OHMS: f64 = 3e-3;
const EXACT_BEYOND_SHARE: f64 = 1e-3;
/// Of each entry of Z.
const ROUNDING: f64 = 1e-7;
/// The misfit is the largest at any distance, and changes sign between distances. So much of it shows at most.
const SHOWN_MISFIT: f64 = 0.1;
/// Beyond this, one correction does not make up for the terms.
const MOST_MISFIT: f64 = 3e-4;

/// One pass over the terms takes this many currents, and is enough for so many drives.
const PASS: [usize; 2] = [16, 4];
/// So many frequencies take their steps together, which about fills a pass.
const TOGETHER: usize = 3;
/// A pass that is made anyway also mends errors down to this share of their tolerance.
const SPARE_EXCESS: f64 = 0.05;
/// A factor from further below knows nothing of the resonances, and would take an error near one for small.
const FACTOR_REACH: f64 = 3.0;
const MOST_STEPS: usize = 80;
/// A larger space costs more at each frequency than it saves, and starts again.
const MOST_CURRENTS: usize = 900;

/// The exact fields of currents on every cell, at one frequency.
type ExactFields<'a> = &'a (dyn Fn(&Sample, &[Current]) -> DeviceResult<Vec<Field>> + Sync);

struct Reduced {
    band: Band,
    model: Arc<Model>,
    /// How many steps take as long as a factorisation.
    steps_per_factor: usize,
    state: Option<(Factors, Space)>,
}

pub(crate) struct Outcome {
    pub schur_complement: Matrix,
    /// The root of the share of the energy that is in doubt.
    pub relative_residual: f64,
    /// As X of formulation.md (P8), beside that Schur complement.
    pub x: Matrix,
}

/// A frequency on its way to a solution.
struct Open<'a> {
    index: usize,
    sample: &'a Sample,
    projected: Projected,
    steps: usize,
    /// Its error over the tolerance, at the last step.
    excess: f64,
}

impl Reduced {
    pub fn new(band: Band, model: Arc<Model>, steps_per_factor: usize) -> Self {
        Self { band, model, steps_per_factor, state: None }
    }

    pub fn is_started(&self) -> bool {
        self.state.is_some()
    }

    /// Factors Z at the frequency of `sample`.
    pub fn start(&mut self, sample: &Impedance, timings: &mut Timings) -> DeviceResult<()> {
        let (band, unknowns) = (&self.band, self.model.unknowns());
        let space = self
            .state
            .take()
            .map(|own| own.1)
            .filter(|own| own.currents.count() < own.exits + MOST_CURRENTS);
        let factors =
            timings.time(Phase::Preconditioner, || Factors::new(band, sample, unknowns))?;
        let space = space.map_or_else(
            || timings.time(Phase::Solve, || Space::new(band, sample, unknowns)),
            Ok,
        )?;
        self.state = Some((factors, space));
        Ok(())
    }

    /// The drives after these are probes.
    fn port_drives(&self) -> usize {
        self.model.columns() - self.model.line_ports()
    }

    /// The size of each drive's response, in ohms, over which its errors count in S.
    fn units(&self, solved: &Solved) -> Vec<f64> {
        let (waves, ports) = (self.model.line_ports(), self.model.columns());
        let ohms = |column: usize| solved.schur_complement[(column, column)].norm();
        let width = solved.schur_complement.ncols();
        let of_probes = (ports..width).map(ohms).fold(0.0, f64::max);
        // A source's current may far exceed a wave's 1 A, but only as far as all the sources share in it.
        let ended = inverse(&Matrix::from_fn(ports - 2 * waves, ports - 2 * waves, |i, j| {
            f64::from(i == j)
                - solved.schur_complement[(2 * waves + i, 2 * waves + j)] / REFERENCE_OHMS
        }));
        let unit = |column| match column {
            _ if column >= ports => of_probes,
            _ if column >= 2 * waves => {
                ended.col(column - 2 * waves).squared_norm_l2().recip().max(1.0)
            }
            _ => 1.0,
        };
        (waves..width).map(unit).collect()
    }

    /// By drive, what the loops may lack and what the charges may.
    fn tolerances(&self, solved: &Solved, frequency: f64, wants_currents: bool) -> Vec<[f64; 2]> {
        let (ports, model) = (self.port_drives(), &self.model);
        // Between two loops the crossed terms cancel, and their rounding does not fall with the frequency.
        let radians = model.densest_wavenumber(frequency) * model.bounds.longer_side();
        let noise = NOISE_SHARE * (1.0 + f64::from(model.is_crossed()) / radians.powi(2));
        let of_drive = |(drive, (unit, energies)): (usize, (f64, &[f64; 2]))| {
            [0, 1].map(|part| {
                let energy = energies[part] + CROSSED_SHARES[part] * energies[1 - part];
                let aim = match drive < ports {
                    true => (SETTLED_OHMS * unit)
                        .min(SETTLED_SHARE * energy * solved.stored[drive].max(LEAST_STORED)),
                    false => PROBES_SHARE * unit,
                };
                (aim * f64::from(!wants_currents)).max(noise * energy) + f64::MIN_POSITIVE.sqrt()
            })
        };
        self.units(solved).into_iter().zip(&solved.energies).enumerate().map(of_drive).collect()
    }

    /// Whether the terms' misfit and rounding may show in some drive's response.
    fn is_delicate(&self, sample: &Sample, solved: &Solved, on_mesh: &[Matrix; 2]) -> bool {
        let ports = self.port_drives();
        let of_drive = |(drive, (unit, energies)): (usize, (f64, &[f64; 2]))| {
            let error = |part: usize| {
                let squares =
                    on_mesh[part].col_as_slice(drive).iter().zip(&sample.z.diagonals[part]);
                // Without what cancels between cells, as across a thin capacitor.
                let apart: f64 = squares.map(|(own, ohms)| own.norm_sqr() * ohms).sum();
                SHOWN_MISFIT * sample.z.coefficients[part].misfit * energies[part]
                    + ROUNDING * apart
            };
            let allowed = match drive < ports {
                true => (EXACT_BEYOND_OHMS * unit).min(
                    0.1 * EXACT_BEYOND_SHARE
                        * (energies[0] + energies[1])
                        * solved.stored[drive].max(LEAST_STORED),
                ),
                false => EXACT_BEYOND_SHARE * unit,
            };
            error(0) + error(1) > allowed
        };
        self.units(solved).into_iter().zip(&solved.energies).enumerate().any(of_drive)
    }

    /// `None` for each frequency that single precision cannot solve. It must have been started.
    pub fn solve(
        &mut self,
        samples: &[Sample],
        exact: &[ExactFields],
        wants_currents: bool,
        timings: &mut Timings,
    ) -> DeviceResult<Vec<Option<Outcome>>> {
        let mut outcomes: Vec<_> = samples.iter().map(|_| None).collect();
        let fits = |own: &(usize, &Sample)| {
            own.1.z.coefficients.iter().all(|own| own.misfit < MOST_MISFIT)
        };
        let open = samples.iter().enumerate().filter(fits);
        let mut waiting: Vec<_> = open
            .map(|(index, sample)| Open {
                index,
                sample,
                projected: Projected::default(),
                steps: 0,
                excess: f64::INFINITY,
            })
            .collect();
        // From the top, and then ever between those before, so that the last ones need few steps.
        waiting
            .sort_by_key(|own| std::cmp::Reverse((samples.len() - 1 - own.index).reverse_bits()));
        let (mut open, mut steps_with_factor) = (Vec::new(), 0);
        let together = TOGETHER.max(exact.len());
        let mut deferred = Vec::new();
        while !(open.is_empty() && waiting.is_empty() && deferred.is_empty()) {
            if open.is_empty() && waiting.is_empty() {
                waiting = std::mem::take(&mut deferred);
            }
            open.extend(waiting.drain(waiting.len().saturating_sub(together - open.len())..));
            let highest = open
                .iter()
                .map(|own| &own.sample.z)
                .max_by(|a, b| a.frequency.total_cmp(&b.frequency))
                .expect("some are open");
            if highest.frequency
                > FACTOR_REACH * self.state.as_ref().expect("it was started").0.frequency
            {
                self.start(highest, timings)?;
                open.iter_mut().for_each(|own| own.projected = Projected::default());
                steps_with_factor = 0;
            }
            let (finished, worst) =
                timings.time(Phase::Solve, || self.step(&mut open, wants_currents))?;
            let finish = |(index, system, solved, residual): Finished| {
                let outcome = self.finish(
                    &samples[index],
                    (system, solved),
                    residual,
                    exact[index % exact.len()],
                    wants_currents,
                )?;
                Ok((index, outcome))
            };
            let finished: DeviceResult<Vec<_>> =
                timings.time(Phase::Check, || finished.into_par_iter().map(finish).collect());
            finished?.into_iter().for_each(|(index, outcome)| outcomes[index] = outcome);
            steps_with_factor += usize::from(worst.is_some());
            open.retain(|own| own.steps < MOST_STEPS);
            // One that is slow far below the others needs a factor that would not serve them, so it waits for them.
            let top = open.iter().map(|own| own.sample.z.frequency).fold(0.0, f64::max);
            let is_held_up = |own: &mut Open| {
                own.steps >= self.steps_per_factor && FACTOR_REACH * own.sample.z.frequency < top
            };
            deferred.extend(
                open.extract_if(.., is_held_up)
                    .map(|own| Open { projected: Projected::default(), ..own }),
            );
            let (factors, space) = self.state.as_ref().expect("it was started");
            let is_full = space.currents.count() >= space.exits + MOST_CURRENTS;
            if let Some(worst) = worst.map(|index| &samples[index])
                && (is_full
                    || steps_with_factor.min(open.iter().map(|own| own.steps).max().unwrap_or(0))
                        >= self.steps_per_factor
                        && factors.frequency != worst.z.frequency
                        && open
                            .iter()
                            .all(|own| own.sample.z.frequency <= FACTOR_REACH * worst.z.frequency))
            {
                self.start(&worst.z, timings)?;
                open.iter_mut()
                    .filter(|_| is_full)
                    .for_each(|own| own.projected = Projected::default());
                steps_with_factor = 0;
            }
        }
        Ok(outcomes)
    }

    /// Solves the `open` frequencies in the space, and extends it for those that it does not serve. Gives the
    /// others, and the worst of those that stay.
    fn step(
        &mut self,
        open: &mut Vec<Open>,
        wants_currents: bool,
    ) -> DeviceResult<(Vec<Finished>, Option<usize>)> {
        let (band, (factors, space)) = (&self.band, self.state.as_ref().expect("it was started"));
        let attempt = |Open { sample, projected, .. }: &mut Open| {
            let system = Galerkin::new(space, sample, projected);
            let solved = system.solve();
            (
                system.residuals((band, space), sample, &solved),
                factors.admittances(band, &sample.z),
                system,
                solved,
            )
        };
        let attempts: Vec<_> = open.par_iter_mut().map(attempt).collect();
        let substituted =
            factors.forward(band, &Vec::from_iter(attempts.iter().map(|own| &own.0)))?;
        let (mut columns, mut errors, mut reviews) = (substituted.iter(), Vec::new(), Vec::new());
        let ports = self.port_drives();
        for (own, (_, admittances, _, solved)) in open.iter().zip(&attempts) {
            let (mut worst, mut residual) = (0.0_f64, 0.0_f64);
            for (drive, (tolerances, column)) in self
                .tolerances(solved, own.sample.z.frequency, wants_currents)
                .into_iter()
                .zip(&mut columns)
                .enumerate()
            {
                let (found, [magnetic, electric]) =
                    (factors.errors(column, admittances), solved.energies[drive]);
                residual = residual
                    .max(f64::from(drive < ports) * (found[0] + found[1]) / (magnetic + electric));
                for part in 0..2 {
                    // With no current yet there is no tolerance to go by.
                    let excess = (found[part] / tolerances[part]).clamp(0.0, 1e8);
                    worst = if excess.is_nan() { f64::INFINITY } else { worst.max(excess) };
                    errors.extend((excess > SPARE_EXCESS).then_some((
                        excess,
                        own.index,
                        (column, &admittances[..], part),
                    )));
                }
            }
            reviews.push((worst, residual.sqrt()));
        }
        errors.sort_by(|a, b| b.0.total_cmp(&a.0));
        let most = PASS[0] * attempts[0].3.energies.len().div_ceil(PASS[1]);
        errors.truncate(most);
        let (worst, mut added) = (errors.first().filter(|own| own.0 > 1.0).map(|own| own.1), 0);
        if worst.is_some() {
            let directions =
                factors.backward(band, &Vec::from_iter(errors.iter().map(|own| own.2)))?;
            let errors: Vec<_> = errors.iter().map(|own| (own.2.2, own.0)).collect();
            added = self.state.as_mut().expect("it was started").1.extend(
                band,
                &directions,
                &errors,
                most,
            )?;
        }
        let mut finished = Vec::new();
        for ((own, (.., system, solved)), (excess, residual)) in
            std::mem::take(open).into_iter().zip(attempts).zip(reviews)
        {
            let has_stalled =
                added == 0 || self.model.is_crossed() && own.steps > 2 && excess > own.excess;
            if excess <= if has_stalled { STALLED_EXCESS } else { 1.0 } {
                finished.push((own.index, system, solved, residual));
            } else if added > 0 && excess.is_finite() {
                open.push(Open { steps: own.steps + 1, excess, ..own });
            }
        }
        Ok((finished, worst.filter(|_| !open.is_empty())))
    }

    fn finish(
        &self,
        sample: &Sample,
        (mut system, mut solved): (Galerkin, Solved),
        relative_residual: f64,
        exact: ExactFields,
        wants_currents: bool,
    ) -> DeviceResult<Option<Outcome>> {
        let (basis, space) = (&self.band.basis, &self.state.as_ref().expect("it was started").1);
        let mut on_mesh = system.on_mesh(space, &solved.amounts);
        if wants_currents || self.is_delicate(sample, &solved, &on_mesh) {
            system.correct(space, &solved, |[x, charges]| -> DeviceResult<_> {
                let (mut currents, width) = (basis.currents(&x), x.ncols());
                let divergences = charges.row_iter().flat_map(|row| row.iter());
                currents
                    .iter_mut()
                    .zip(divergences)
                    .for_each(|(own, &charge)| own.divergence = charge);
                let mut fields = exact(sample, &currents)?;
                let potentials = Matrix::from_fn(charges.nrows(), width, |cell, j| {
                    std::mem::take(&mut fields[cell * width + j].potential)
                });
                Ok(Residuals { voltages: basis.tested(&fields, width), potentials })
            })?;
            solved = system.solve();
            on_mesh = system.on_mesh(space, &solved.amounts);
        }
        let currents = on_mesh[0].subrows(0, self.model.unknowns());
        let x = joined(&Matrix::zeros(currents.nrows(), self.model.line_ports()), &-currents);
        let Solved { schur_complement, .. } = solved;
        Ok(schur_complement.is_all_finite().then_some(Outcome {
            schur_complement,
            relative_residual,
            x,
        }))
    }
}

/// A frequency's place in its batch, its system and solution, and its relative residual.
type Finished = (usize, Galerkin, Solved, f64);
