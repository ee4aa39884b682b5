//! The waves on a feed: what they carry into the mesh, and what they radiate.

use super::spectrum::Moment;
use num_complex::Complex64;
use planarem_geometry::{Vector, in_frame};
use planarem_linalg::{Matrix, product};
use planarem_mom::Discretisation;
use planarem_mom::dielectrics::Interior;
use planarem_mom::integrals::{Cell, Current};
use planarem_mom::ports::{Direction, Feed, Modes, Placement, Wave, combine};
use std::f64::consts::TAU;

/// A wave as fast as the stack's own would radiate without bound from an endless feed. One that
/// is within this fraction of their speed ends after so many wavelengths, and a faster one where
/// the solver's window does.
const NEARLY_BOUND: f64 = 0.99;
const BOUND_WAVELENGTHS: f64 = 100.0;

/// A wave of unit amplitude.
#[derive(Clone)]
pub struct UnitWave {
    pub wave: Wave,
    pub mode: usize,
    /// On each column of the cross-section, in a period whose centre has unit phase.
    on_period: Vec<Current>,
    pub at_port_plane: Vec<Current>,
    /// In periods.
    reach: f64,
}

#[derive(Clone)]
pub struct FeedWaves {
    placement: Placement,
    period: f64,
    columns: Vec<Cell>,
    /// The mesh's cell beside each column.
    pub port_cells: Vec<u32>,
    /// The outgoing ones, then the incoming ones.
    pub waves: Vec<UnitWave>,
    /// By wave and port.
    pub amplitudes: Matrix,
}

/// A feed beyond the mesh, under one excitation.
pub struct RadiatingFeed {
    outward: Vector,
    plane: f64,
    period: f64,
    columns: Vec<Cell>,
    /// Each with its reach, and its currents on one period.
    waves: Vec<(Wave, f64, Vec<Current>)>,
}

impl FeedWaves {
    /// `weights` are those of the system's columns.
    pub fn all(
        Discretisation { model, feeds, .. }: &Discretisation,
        modes: &[Modes],
        frequency: f64,
        weights: &Matrix,
    ) -> Vec<Self> {
        let mut first = 0;
        let of_feed = |(feed, modes): (&Feed, &Modes)| {
            let count = modes.modes.len();
            let amplitudes = Matrix::from_fn(2 * count, weights.ncols(), |wave, port| {
                weights[(wave / count * model.line_ports() + first + wave % count, port)]
            });
            first += count;
            Self::new(
                feed,
                modes,
                amplitudes,
                feed.placement.far_wavenumber(&model.stack, frequency),
            )
        };
        feeds.iter().zip(modes).map(of_feed).collect()
    }

    fn new(feed: &Feed, modes: &Modes, amplitudes: Matrix, far_wavenumber: f64) -> Self {
        let section = &feed.periodic.section;
        let mut waves = Vec::new();
        for direction in Direction::BOTH {
            for (index, mode) in modes.modes.iter().enumerate() {
                let wave = Wave { theta: mode.theta, direction };

                let is_bound = mode.theta.re > NEARLY_BOUND * far_wavenumber * section.period;
                let on_period = mode.patterns.iter().map(|p| combine(p, &wave.amplitudes()));
                waves.push(UnitWave {
                    wave,
                    mode: index,
                    on_period: on_period.collect(),
                    at_port_plane: feed.at_port_plane(mode, direction),
                    reach: match is_bound {
                        true => BOUND_WAVELENGTHS * TAU / mode.theta.re,
                        false => mode.window.length / 2.0,
                    },
                });
            }
        }
        Self {
            placement: feed.placement.clone(),
            period: section.period,
            columns: section.columns.iter().map(|column| column.cell).collect(),
            port_cells: feed.port_cells(),
            waves,
            amplitudes,
        }
    }

    /// Each wave's phase step outward, and its currents on one period.
    pub fn periods(&self) -> Vec<(Complex64, &[Current])> {
        self.waves
            .iter()
            .map(|own| (own.wave.direction.sign() * own.wave.theta, &own.on_period[..]))
            .collect()
    }

    /// With the columns beside the cells that are real, and the polarisation of its `board`.
    pub fn in_air(&self, is_real: impl Fn(usize) -> bool, board: Option<&Interior>) -> Self {
        let kept =
            Vec::from_iter((0..self.columns.len()).filter(|&own| {
                self.port_cells.get(own).is_none_or(|&cell| is_real(cell as usize))
            }));
        let mut own = self.clone();
        own.columns = kept
            .iter()
            .map(|&index| self.columns[index])
            .chain(board.iter().flat_map(|own| own.cells.clone()))
            .collect();
        for (number, wave) in own.waves.iter_mut().enumerate() {
            let alone =
                Matrix::from_fn(self.waves.len(), 1, |row, _| f64::from(row == number).into());
            wave.on_period = kept
                .iter()
                .map(|&index| wave.on_period[index])
                .chain(board.iter().flat_map(|own| own.currents(&alone)))
                .collect();
        }
        own
    }

    /// Adds to `currents` what the waves carry on into the mesh.
    pub fn add_at_port_plane(&self, incident: &Matrix, currents: &mut [Current]) {
        let amplitudes = product(&self.amplitudes, incident);
        for (wave, &amplitude) in self.waves.iter().zip(amplitudes.col_as_slice(0)) {
            for (&cell, unit) in self.port_cells.iter().zip(&wave.at_port_plane) {
                currents[cell as usize].add_scaled(amplitude, unit);
            }
        }
    }

    pub fn radiating(&self, incident: &Matrix) -> RadiatingFeed {
        let amplitudes = product(&self.amplitudes, incident);
        let waves = self.waves.iter().zip(amplitudes.col_as_slice(0)).map(|(unit, &amplitude)| {
            (unit.wave, unit.reach, unit.on_period.iter().map(|c| c.scaled(amplitude)).collect())
        });
        let Placement { outward, plane, .. } = self.placement;
        let (period, columns) = (self.period, self.columns.clone());
        RadiatingFeed { outward, plane, period, columns, waves: waves.collect() }
    }
}

impl RadiatingFeed {
    /// Adds ∫J·exp(jk·r) to each z-profile's moment. The sum over the periods is a geometric
    /// series.
    pub fn add_spectrum(&self, wavevector: Vector, moments: &mut [Moment]) {
        let [along, across] = in_frame(self.outward, wavevector).to_array();
        let sum = |(wave, reach, _): &(Wave, f64, _)| {
            let step = along * self.period - wave.direction.sign() * wave.theta;
            let ending = -(-(step.re * reach).powi(2)).exp_m1();
            let denominator = 2.0 * (step / 2.0).sin();
            if ending == 0.0 { Complex64::ZERO } else { Complex64::I * ending / denominator }
        };
        let sums: Vec<_> = self.waves.iter().map(sum).collect();
        for (index, cell) in self.columns.iter().enumerate() {
            let mut current = Current::default();
            for ((_, _, currents), &sum) in self.waves.iter().zip(&sums) {
                current.add_scaled(sum, &currents[index]);
            }
            let radians = [along * cell.size.x, across * cell.size.y];
            let blur = (-(radians[0].powi(2) + radians[1].powi(2)) / 24.0).exp();
            let phase = blur * Complex64::cis(along * self.plane + across * cell.center.y);
            let flat = [0, 1]
                .map(|i| current.zeroth[i] + Complex64::I * current.first[i] * radians[i] / 12.0);
            let [x, y] = super::facets::turned(self.outward, flat);
            for (moment, part) in
                moments[cell.z_profile as usize].iter_mut().zip([x, y, current.vertical])
            {
                *moment += part * phase;
            }
        }
    }
}
