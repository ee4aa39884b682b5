//! De-embedding: from the Schur complement to voltages and currents at the reference planes, and to S.

use super::feed::Feed;
use super::modes::Modes;
use super::placement::Placement;
use super::sources::SourcePorts;
use super::walls::WallFeed;
use num_complex::Complex64;
use planarem_linalg::{Matrix, Scale, inverse, product, solve, stacked, transposed_product};
use planarem_media::{REFERENCE_OHMS, vacuum_wavenumber};
use std::f64::consts::TAU;

/// The line that feeds a port. Among coupled strips these are the strip's own entries of the
/// characteristic impedance matrix and of the matrix whose eigenvalues are the modes' (β/k0)².
#[derive(Clone, Copy, Debug, Default)]
pub struct LineParameters {
    pub impedance: Complex64,
    pub effective_permittivity: Complex64,
}

/// What each drive does: a unit incoming wave of each mode, then each source, and then a current round
/// each loop of ideal connections, which has no field.
pub struct PortWaves {
    /// V + 50·I, by drive and port.
    pub incident: Matrix,
    /// V − 50·I.
    pub reflected: Matrix,
    /// The outgoing amplitudes by mode and drive, without the correction of formulation.md (P9).
    /// Only with these do the currents conserve power.
    pub outgoing: Matrix,
    /// By mode, the largest such correction for a wave on any feed.
    pub doubts: Vec<f64>,
    /// Zero for a source in the mesh.
    pub lines: Vec<LineParameters>,
    /// For each wall with ports, the outgoing and then the incoming amplitudes there, by drive.
    pub on_walls: Vec<Matrix>,
}

impl Modes {
    /// The voltages and the currents of unit incoming waves at the port plane, by strip and mode:
    /// formulation.md (P5).
    pub fn unit_waves(&self) -> [Matrix; 2] {
        let count = self.modes.len();
        let voltages = product(&inverse(&self.currents).transpose().to_owned(), &self.norms);
        [
            Matrix::from_fn(count, count, |i, m| voltages[(i, m)] / self.modes[m].smoothing),
            Matrix::from_fn(count, count, |i, m| self.currents[(i, m)] * self.modes[m].smoothing),
        ]
    }
}

impl PortWaves {
    /// S at 50 Ω.
    pub fn scattering(&self) -> Matrix {
        solve(&self.incident, &self.reflected).transpose().to_owned()
    }

    /// Formulation.md (P10). Columns beyond those of the `sources` count as further ports.
    pub fn deembed(
        (feeds, walls): (&[Feed], &[WallFeed]),
        modes: &[Modes],
        sources: &SourcePorts,
        schur_complement: &Matrix,
        frequency: f64,
    ) -> Self {
        let k0 = vacuum_wavenumber(frequency);
        let [solved, outgoing] = outgoing_amplitudes(&modes[..feeds.len()], schur_complement);
        let (waves, drives) = outgoing.shape();
        let ports = drives + sources.loops.len();
        let (incident, reflected) = (Matrix::zeros(ports, ports), Matrix::zeros(ports, ports));
        let corrections = outgoing.subcols(0, waves) - solved.subcols(0, waves);
        let doubts = corrections.row_iter().map(|row| row.norm_max()).collect();
        let lines = vec![LineParameters::default(); ports];
        let mut all =
            Self { incident, reflected, outgoing: solved, doubts, lines, on_walls: Vec::new() };
        let mut first = 0;
        for (feed, modes) in feeds.iter().zip(modes) {
            let count = modes.modes.len();
            let incoming = Matrix::from_fn(count, drives, |mode, drive| {
                f64::from(drive == first + mode).into()
            });
            let amplitudes = [incoming, outgoing.subrows(first, count).to_owned()];
            all.set_lines((&feed.placement, feed.periodic.section.period), modes, &amplitudes, k0);
            first += count;
        }
        let further = waves + sources.count()..ports;
        for (index, port) in sources.solved.iter().copied().chain(further).enumerate() {
            let row = 2 * waves + index;
            for drive in 0..drives {
                let echoes: Complex64 = (0..waves)
                    .map(|wave| schur_complement[(row, wave)] * all.outgoing[(wave, drive)])
                    .sum();
                let drop = -(schur_complement[(row, waves + drive)] + echoes);
                let voltage = if drive == waves + index { REFERENCE_OHMS } else { 0.0 };
                (all.incident[(drive, port)], all.reflected[(drive, port)]) =
                    (voltage + drop, voltage - drop);
            }
        }
        for (wall, modes) in walls.iter().zip(&modes[feeds.len()..]) {
            let amplitudes = all.without_gaps(&wall.placement, modes);
            all.set_lines((&wall.placement, wall.periodic.section.period), modes, &amplitudes, k0);
            all.on_walls.push(stacked(&amplitudes[1], &amplitudes[0]));
        }
        all.connect(sources, frequency);
        // With its magnetic current Iₘ and that current's voltage Vₘ, such a port has V = j·50 Ω·Iₘ and I = j·Vₘ/50 Ω.
        for &port in &sources.magnetic {
            for (waves, factor) in
                [(&mut all.incident, Complex64::I), (&mut all.reflected, -Complex64::I)]
            {
                waves.col_as_slice_mut(port).iter_mut().for_each(|own| *own *= factor);
            }
            let LineParameters { impedance, .. } = &mut all.lines[port];
            if *impedance != Complex64::ZERO {
                *impedance = REFERENCE_OHMS.powi(2) / *impedance;
            }
        }
        all
    }

    /// The incoming and the outgoing amplitudes at a wall, by mode and drive, from what its sources have: formulation.md (B4).
    fn without_gaps(&self, Placement { strips, .. }: &Placement, modes: &Modes) -> [Matrix; 2] {
        let [voltages, currents] =
            [(1.0, 2.0), (-1.0, 2.0 * REFERENCE_OHMS)].map(|(sign, scale)| {
                Matrix::from_fn(strips.len(), self.outgoing.ncols(), |strip, drive| {
                    let entry = (drive, strips[strip].port);
                    (self.incident[entry] + sign * self.reflected[entry]) / scale
                })
            });
        let sums = solve(&modes.norms, &transposed_product(&modes.currents, &voltages));
        let differences = solve(&modes.currents, &(currents - product(&modes.gaps, &voltages)));
        [(&sums + &differences) * 0.5, (sums - differences) * 0.5]
    }

    /// Those of a feed's ports, from the incoming and the outgoing amplitudes at its plane.
    fn set_lines(
        &mut self,
        (Placement { strips, .. }, period): (&Placement, f64),
        modes: &Modes,
        [incoming, outgoing]: &[Matrix; 2],
        k0: f64,
    ) {
        let (count, drives) = incoming.shape();
        let common = strips.iter().map(|strip| strip.depth).fold(f64::INFINITY, f64::min);
        let beta = |mode: usize| modes.modes[mode].theta / period;
        let [unit_voltages, unit_currents] = modes.unit_waves();
        let amplitudes = |sign: f64| {
            Matrix::from_fn(count, drives, |mode, drive| {
                let delay = (-Complex64::I * beta(mode) * common).exp();
                incoming[(mode, drive)] * delay + sign * outgoing[(mode, drive)] / delay
            })
        };
        let voltages = product(&unit_voltages, &amplitudes(1.0));
        let currents = product(&unit_currents, &amplitudes(-1.0));
        let to_modes = inverse(&unit_currents);
        for (index, strip) in strips.iter().enumerate() {
            let own = |entry: &dyn Fn(usize) -> Complex64| {
                (0..count).map(|m| entry(m) * to_modes[(m, index)]).sum::<Complex64>()
            };
            let impedance = own(&|m| unit_voltages[(index, m)]);
            let own_beta = own(&|m| unit_currents[(index, m)] * beta(m) * beta(m)).sqrt();
            self.lines[strip.port] =
                LineParameters { impedance, effective_permittivity: (own_beta / k0).powi(2) };
            let angle = own_beta * (strip.depth - common);
            let (cos, sin) = (angle.cos(), Complex64::I * angle.sin());
            for drive in 0..drives {
                let (v, i) = (voltages[(index, drive)], currents[(index, drive)]);
                let (v, i) = (cos * v - sin * impedance * i, cos * i - sin * v / impedance);
                self.incident[(drive, strip.port)] = v + REFERENCE_OHMS * i;
                self.reflected[(drive, strip.port)] = v - REFERENCE_OHMS * i;
            }
        }
    }

    /// Adds the ports that close loops, and the pins' inductances.
    fn connect(&mut self, sources: &SourcePorts, frequency: f64) {
        let mut voltages = (&self.incident + &self.reflected) / 2.0;
        let mut drops = (&self.incident - &self.reflected) / 2.0;
        for (drive, closed) in (self.outgoing.ncols()..).zip(&sources.loops) {
            drops[(drive, closed.port)] = REFERENCE_OHMS.into();
            for &(port, sign) in &closed.terms {
                drops[(drive, port)] = (-sign * REFERENCE_OHMS).into();
                let sum = voltages.col(closed.port) + voltages.col(port) * sign;
                voltages.col_mut(closed.port).copy_from(sum);
            }
        }
        for &([port, other], henries) in &sources.end_inductances {
            let ratio = Scale(Complex64::I * TAU * frequency * henries / REFERENCE_OHMS);
            let sum = voltages.col(port) + drops.col(other) * ratio;
            voltages.col_mut(port).copy_from(sum);
        }
        (self.incident, self.reflected) = (&voltages + &drops, voltages - drops);
    }
}

/// The outgoing amplitudes by mode and drive: those that solve the equations, which make the
/// currents in the sources stationary, and those with the correction of formulation.md (P9).
fn outgoing_amplitudes(modes: &[Modes], schur_complement: &Matrix) -> [Matrix; 2] {
    let waves = modes.iter().map(|modes| modes.modes.len()).sum();
    let drives = schur_complement.ncols() - waves;
    if waves == 0 {
        return [(); 2].map(|()| Matrix::zeros(0, drives));
    }
    let of_outgoing = |row| schur_complement.submatrix(row * waves, 0, waves, waves).to_owned();
    let of_drives = |row| schur_complement.submatrix(row * waves, waves, waves, drives).to_owned();
    let solved = -solve(&of_outgoing(0), &of_drives(0));
    let mut outgoing = solved.clone();

    // The incoming tests are not among the equations. By reciprocity, what they still see is the
    // first-order error of the outgoing amplitudes.
    let unbalanced = product(&of_outgoing(1), &outgoing) + of_drives(1);
    let mut first = 0;
    for modes in modes {
        let count = modes.modes.len();
        let correction = solve(&modes.norms, &unbalanced.subrows(first, count).to_owned());
        for drive in 0..drives {
            (0..count).for_each(|mode| {
                outgoing[(first + mode, drive)] += correction[(mode, drive)] / 2.0
            });
        }
        first += count;
    }
    [solved, outgoing]
}
