//! The solved currents of one frequency, and the same coefficients on a model that has been moved.

use super::Slope;
use super::difference::Difference;
use super::visibility::cells_of_feed;
use crate::diagnostic::Diagnostic;
use crate::discretisation::Discretisation;
use crate::integrals::{Current, KernelTable, MetalImpedances, Sources};
use crate::ports::{Direction, LineParameters, Modes, PortWaves};
use crate::sections::Fixed;
use planarem_green::PairTable;
use planarem_linalg::{
    Matrix, inverse, joined, multiplied, product, solve, stacked, transposed_product,
};
use planarem_media::REFERENCE_OHMS;
use std::borrow::Cow;
use std::sync::Arc;

/// De-embedding is differentiated with at most this share of a step, and with a change in S of at most the second figure.
const NUDGE: [f64; 2] = [1e-2, 1e-4];

/// What a solver has found at one frequency. Columns beyond the ports' are ignored.
pub struct Solved {
    pub frequency: f64,
    pub tables: Vec<PairTable>,
    pub modes: Vec<Modes>,
    pub schur_complement: Matrix,
    /// As X of formulation.md (P8).
    pub x: Matrix,
}

/// The drives are the incoming waves, and then the sources.
pub struct State<'a> {
    pub base: &'a Discretisation,
    pub solved: &'a Solved,
    pub impedances: Arc<MetalImpedances>,
    /// By drive: the outgoing waves, and the reactions with each drive.
    outgoing: Matrix,
    reactions: Matrix,
    /// The drives of the solutions in which every source is ended in 50 Ω, as columns of their inverse. Their currents
    /// are of the size that S has, where those of a bare source may be far larger.
    unended: Matrix,
    /// For each of those, the weights of the system's columns, and the coefficients of the functions.
    weights: Matrix,
    pub coefficients: Matrix,
}

/// The model at one end of a step, at that frequency.
pub struct Side<'a> {
    pub discretisation: &'a Discretisation,
    pub tables: Cow<'a, [PairTable]>,
    pub impedances: Arc<MetalImpedances>,
    modes: Cow<'a, [Modes]>,
    /// From the amplitudes of the solved modes to those of its own that have the same currents.
    alignment: Matrix,
}

impl<'a> State<'a> {
    pub fn new(base: &'a Discretisation, solved: &'a Solved) -> Self {
        let (waves, columns) = (base.model.line_ports(), base.model.columns());
        let (drives, all) = (columns - waves, &solved.schur_complement);
        let block = |row, rows, column, width| all.submatrix(row, column, rows, width).to_owned();
        let outgoing = if waves == 0 {
            Matrix::zeros(0, drives)
        } else {
            -solve(&block(0, waves, 0, waves), &block(0, waves, waves, drives))
        };
        let reactions = block(waves, drives, waves, drives)
            + product(&block(waves, drives, 0, waves), &outgoing);
        let unended = Matrix::from_fn(drives, drives, |i, j| {
            f64::from(i == j) - reactions[(i, j)] * f64::from(i >= waves) / REFERENCE_OHMS
        });
        let weights =
            product(&stacked(&outgoing, &Matrix::identity(drives, drives)), &inverse(&unended));
        let coefficients = -multiplied(solved.x.subcols(0, columns), weights.as_ref());
        let impedances = base.metal_impedances(solved.frequency).into();
        Self { base, solved, impedances, outgoing, reactions, unended, weights, coefficients }
    }

    pub fn drives(&self) -> usize {
        self.weights.ncols()
    }

    pub fn before(&self) -> Side<'a> {
        let waves = self.outgoing.nrows();
        Side {
            discretisation: self.base,
            tables: (&self.solved.tables).into(),
            impedances: self.impedances.clone(),
            modes: (&self.solved.modes).into(),
            alignment: Matrix::identity(waves, waves),
        }
    }

    pub fn after(&self, difference: &'a Difference) -> Result<Side<'a>, Diagnostic> {
        let (Solved { frequency, modes, .. }, own) = (self.solved, &difference.moved);
        let (mut side, known) = (Side { discretisation: own, ..self.before() }, &self.impedances);
        let (mut impedances, [first, theirs]) = (
            own.metal_impedances(*frequency),
            [own, self.base].map(|own| Fixed::ALL.len() + own.model.reactances.len()),
        );
        impedances.sections.splice(first..first, known.sections[theirs..].iter().cloned());
        impedances.holds.splice(first..first, known.holds[theirs..].iter().copied());
        side.impedances = impedances.into();
        if !difference.keeps_kernels {
            side.tables = own.tables(&own.model.stack, *frequency)?.into();
        }
        if difference.keeps_modes.contains(&false) {
            let table = KernelTable::new(
                own.grid.clone(),
                *frequency,
                &side.tables,
                side.impedances.clone(),
            );
            let known = Vec::from_iter(
                modes.iter().zip(&difference.keeps_modes).map(|(own, keeps)| keeps.then_some(own)),
            );
            side.modes = own.modes_beside(&known, &table, *frequency)?.into();
            let mut first = 0;
            for (before, after) in modes.iter().zip(&*side.modes).take(own.feeds.len()) {
                let count = before.modes.len();
                side.alignment
                    .submatrix_mut(first, first, count, count)
                    .copy_from(solve(&after.currents, &before.currents));
                first += count;
            }
        }
        Ok(side)
    }

    /// For each feed, its outgoing and then its incoming amplitudes by drive.
    fn amplitudes(&self, modes: &[Modes], alignment: &Matrix) -> Vec<Matrix> {
        let waves = alignment.nrows();
        let [outgoing, incoming] = [0, waves]
            .map(|first| multiplied(alignment.as_ref(), self.weights.subrows(first, waves)));
        let of_feed = |first: &mut usize, modes: &Modes| {
            let (start, count) =
                (std::mem::replace(first, *first + modes.modes.len()), modes.modes.len());
            Some(stacked(
                &outgoing.subrows(start, count).to_owned(),
                &incoming.subrows(start, count).to_owned(),
            ))
        };
        modes[..self.base.feeds.len()].iter().scan(0, of_feed).collect()
    }

    /// Adds to the currents on `all` cells, which are by cell and drive, `sign` times those of the waves: at each port's
    /// plane, and on the feeds that are `wanted`.
    pub fn add_waves(
        &self,
        all: &mut [Current],
        sign: f64,
        Side { discretisation: own, modes, alignment, .. }: &Side,
        wanted: impl Fn(usize) -> bool,
    ) {
        let drives = self.drives();
        for (number, amplitudes) in self.amplitudes(modes, alignment).iter().enumerate() {
            let (feed, modes) = (&own.feeds[number], &modes[number].modes);
            let waves = Direction::BOTH
                .into_iter()
                .flat_map(|way| modes.iter().map(move |mode| (mode, way)));
            for ((mode, way), sizes) in waves.zip(amplitudes.row_iter()) {
                let at_plane = feed
                    .exits()
                    .iter()
                    .map(|own| own.cell as usize)
                    .zip(feed.at_port_plane(mode, way));
                let on_line = cells_of_feed(own, number).zip(if wanted(number) {
                    feed.on_line(mode, way)
                } else {
                    Vec::new()
                });
                for (cell, unit) in at_plane.chain(on_line) {
                    all[cell * drives..]
                        .iter_mut()
                        .zip(sizes.iter())
                        .for_each(|(sum, &size)| sum.add_scaled(sign * size, &unit));
                }
            }
        }
    }

    /// The solved ones by cell and drive, on the images too.
    pub fn currents(&self) -> Vec<Current> {
        let model = &self.base.model;
        let mut all = model.basis.currents(&self.coefficients);
        all.resize(self.base.cells.len() * self.drives(), Current::default());
        self.add_waves(&mut all, 1.0, &self.before(), |_| true);
        let Some(enclosure) = &model.enclosure else { return all };
        let cells = Vec::from_iter(0..model.cells() as u32);
        enclosure
            .images
            .with_sources(Sources {
                cells: &cells,
                currents: &all[..model.cells() * self.drives()],
            })
            .1
    }

    /// `of_cells` is what a `step` does to the reactions that the cells hold.
    pub fn slope(&self, after: &Side, of_cells: Matrix, step: f64) -> Slope {
        let before = &self.before();
        let ended = of_cells + self.beyond_the_cells(after) - self.beyond_the_cells(before);
        let nudge = NUDGE[0].min(NUDGE[1] * REFERENCE_OHMS / ended.norm_max());
        let change = transposed_product(&self.unended, &product(&ended, &self.unended)) * nudge;
        let [less, more] = [-1.0, 1.0]
            .map(|sign| self.deembedded(before, &(&self.reactions + &change * sign)).scattering());
        let [before, after] = [before, after].map(|own| self.deembedded(own, &self.reactions));
        let line = |(a, b): (&LineParameters, &LineParameters)| LineParameters {
            impedance: (b.impedance - a.impedance) / step,
            effective_permittivity: (b.effective_permittivity - a.effective_permittivity) / step,
        };
        let s = (more - less) / (2.0 * nudge) + after.scattering() - before.scattering();
        Slope { s: s / step, lines: before.lines.iter().zip(&after.lines).map(line).collect() }
    }

    /// The reactions that no pair of cells holds: those within each feed, and those with the sources.
    fn beyond_the_cells(&self, side: &Side) -> Matrix {
        let (model, drives) = (&side.discretisation.model, self.drives());
        let mut sum = Matrix::zeros(drives, drives);
        for crossing in &model.basis.crossings {
            let column = 2 * model.line_ports()
                + model.sources.solved.partition_point(|&own| own < crossing.port);
            let volts = Matrix::from_fn(drives, drives, |i, j| {
                self.coefficients[(crossing.function, i)] * self.weights[(column, j)]
            });
            sum -= (&volts + volts.transpose()) * (crossing.fraction * REFERENCE_OHMS);
        }
        for (amplitudes, modes) in
            self.amplitudes(&side.modes, &side.alignment).iter().zip(&*side.modes)
        {
            sum += transposed_product(amplitudes, &product(&modes.reactions, amplitudes));
        }
        sum
    }

    /// With the solved outgoing waves and some `reactions`.
    fn deembedded(
        &self,
        Side { discretisation: own, modes, alignment, .. }: &Side,
        reactions: &Matrix,
    ) -> PortWaves {
        let (waves, drives) = self.outgoing.shape();
        let (mut outgoing, mut to_solved) =
            (self.outgoing.clone(), Matrix::identity(drives, drives));
        if waves > 0 {
            to_solved.submatrix_mut(0, 0, waves, waves).copy_from(inverse(alignment));
            outgoing = product(alignment, &product(&outgoing, &to_solved));
        }
        let reactions = transposed_product(&to_solved, &product(reactions, &to_solved));
        own.deembed(
            modes,
            &joined(&Matrix::identity(waves + drives, waves), &stacked(&-outgoing, &reactions)),
            self.solved.frequency,
        )
    }
}
