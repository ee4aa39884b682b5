//! Networks of lines and lumped parts, solved by nodal analysis: the referee for the sweep.

use num_complex::Complex64;
use planarem_linalg::{Matrix, inverse};
use std::f64::consts::TAU;

pub const GHZ: f64 = 1e9;
const J: Complex64 = Complex64::I;

#[derive(Clone, Copy, Debug)]
enum Branch {
    /// Impedance and delay at low frequency.
    Line(usize, usize, f64, f64),
    Capacitor(usize, usize, f64),
    /// A series resonator to ground: frequency, reactance slope in ohms, and unloaded Q.
    Trap(usize, f64, f64, f64),
}

/// The first nodes are the ports, each of 50 Ω.
#[derive(Clone, Debug, Default)]
pub struct Circuit {
    ports: usize,
    nodes: usize,
    branches: Vec<Branch>,
    /// How much the lines slow down toward high frequency, as microstrip does.
    dispersion: f64,
    loss_tangent: f64,
    /// The size of the noise in each entry at `noisy_top`. It falls to a tenth toward 0 Hz.
    noise: f64,
    noisy_top: f64,
    seed: u64,
}

/// SplitMix64: the next number in [0, 1).
pub fn random(state: &mut u64) -> f64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (*state ^ (*state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((z ^ (z >> 31)) >> 11) as f64 / (1_u64 << 53) as f64
}

impl Circuit {
    pub fn new(ports: usize) -> Self {
        Self { ports, nodes: ports, noisy_top: 1.0, ..Self::default() }
    }

    fn with(mut self, branch: Branch, highest_node: usize) -> Self {
        self.nodes = self.nodes.max(highest_node + 1);
        self.branches.push(branch);
        self
    }

    pub fn line(self, from: usize, to: usize, ohms: f64, picoseconds: f64) -> Self {
        self.with(Branch::Line(from, to, ohms, picoseconds * 1e-12), from.max(to))
    }

    pub fn capacitor(self, from: usize, to: usize, picofarads: f64) -> Self {
        self.with(Branch::Capacitor(from, to, picofarads * 1e-12), from.max(to))
    }

    pub fn trap(self, node: usize, frequency: f64, slope: f64, unloaded_q: f64) -> Self {
        self.with(Branch::Trap(node, frequency, slope, unloaded_q), node)
    }

    pub fn microstrip(self, loss_tangent: f64) -> Self {
        Self { dispersion: 0.08, loss_tangent, ..self }
    }

    pub fn noisy(self, noise: f64, noisy_top: f64, seed: u64) -> Self {
        Self { noise, noisy_top, seed, ..self }
    }

    /// With the impedance or else the delay of one of its lines times `factor`.
    pub fn changed(mut self, line: usize, is_impedance: bool, factor: f64) -> Self {
        let count = self.branches.len();
        if let Branch::Line(_, _, ohms, delay) = &mut self.branches[line % count] {
            *(if is_impedance { ohms } else { delay }) *= factor;
        }
        self
    }

    pub fn s(&self, frequency: f64) -> Matrix {
        // A line has no admittance matrix at 0 Hz.
        let f = frequency.max(100.0);
        let mut y = Matrix::zeros(self.nodes, self.nodes);
        for &branch in &self.branches {
            let (a, b, own, mutual) = match branch {
                Branch::Line(a, b, ohms, delay) => {
                    let slowing = 1.0 + self.dispersion / (1.0 + (25.0 * GHZ / f).powi(2));
                    // Nor has a half wave without any loss.
                    let loss = 0.5 * self.loss_tangent.max(1e-8);
                    let angle = TAU * f * delay * slowing * (J + loss);
                    let ohms = ohms * slowing;
                    (a, b, (ohms * angle.tanh()).inv(), -(ohms * angle.sinh()).inv())
                }
                Branch::Capacitor(a, b, farads) => {
                    (a, b, J * TAU * f * farads, -J * TAU * f * farads)
                }
                Branch::Trap(node, f0, slope, q) => {
                    y[(node, node)] += 50.0 / (slope * (1.0 / q + J * (f / f0 - f0 / f)));
                    continue;
                }
            };
            for (place, value) in [((a, a), own), ((b, b), own), ((a, b), mutual), ((b, a), mutual)]
            {
                y[place] += 50.0 * value;
            }
        }
        (0..self.ports).for_each(|port| y[(port, port)] += 1.0);
        let z = inverse(&y);
        let size = self.noise * (0.1 + 0.9 * f / self.noisy_top);
        let mut state = self.seed.rotate_left(17) ^ frequency.to_bits();
        Matrix::from_fn(self.ports, self.ports, |i, j| {
            let noise = Complex64::from_polar(size, TAU * random(&mut state));
            2.0 * z[(i, j)] - f64::from(i == j) + noise
        })
    }
}

/// Two open stubs on a line.
pub fn stub_filter() -> Circuit {
    let feeds = Circuit::new(2).line(0, 2, 50.0, 30.0).line(1, 3, 50.0, 30.0);
    feeds.line(2, 3, 48.0, 30.0).line(2, 4, 48.0, 29.0).line(3, 5, 48.0, 38.0).microstrip(0.002)
}

pub fn notch() -> Circuit {
    Circuit::new(2)
        .line(0, 2, 47.0, 34.0)
        .line(1, 2, 47.0, 34.0)
        .line(2, 3, 47.0, 69.0)
        .microstrip(0.0)
}

pub fn branch_line_coupler() -> Circuit {
    let feeds =
        (0..4).fold(Circuit::new(4), |circuit, port| circuit.line(port, port + 4, 50.0, 30.0));
    let ring = feeds.line(4, 5, 35.4, 42.0).line(5, 6, 50.0, 42.0).line(6, 7, 35.4, 42.0);
    ring.line(7, 4, 50.0, 42.0).microstrip(0.0)
}

pub fn tee() -> Circuit {
    let arms = Circuit::new(3).line(0, 3, 50.0, 43.0).line(1, 3, 50.0, 43.0);
    arms.line(3, 4, 35.0, 27.0).line(4, 2, 50.0, 26.0).microstrip(0.0)
}

/// A half-wave line between two gaps.
pub fn gap_resonator(frequency: f64, picofarads: f64) -> Circuit {
    let feeds = Circuit::new(2).line(0, 2, 50.0, 23.0).line(1, 3, 50.0, 23.0);
    feeds.capacitor(2, 4, picofarads).capacitor(3, 5, picofarads).line(
        4,
        5,
        50.0,
        0.5e12 / frequency,
    )
}

/// A feed line and the radiating modes of a patch.
pub fn antenna() -> Circuit {
    let modes = [
        (6.2, 40.0),
        (7.5, 30.0),
        (9.9, 45.0),
        (12.2, 35.0),
        (14.6, 28.0),
        (18.1, 22.0),
        (19.6, 30.0),
    ];
    let feed = Circuit::new(1).line(0, 1, 50.0, 37.0).line(1, 2, 20.0, 8.0).microstrip(0.0);
    modes.into_iter().fold(feed, |circuit, (f, q)| circuit.trap(1, f * GHZ, 900.0, q))
}

/// A random tree of lines and stubs, with about `picoseconds` in each.
pub fn random_tree(ports: usize, picoseconds: f64, mut seed: u64) -> Circuit {
    let mut draw = |low: f64, high: f64| low + (high - low) * random(&mut seed);
    let inner = draw(1.0, 6.0) as usize;
    let mut circuit = Circuit::new(ports).microstrip(draw(-0.02, 0.02).max(0.0));
    for node in (0..ports).chain(ports + 1..ports + inner) {
        let choices = if node < ports { inner } else { node - ports };
        let parent = ports + draw(0.0, choices as f64) as usize;
        circuit = circuit.line(node, parent, draw(25.0, 100.0), picoseconds * draw(0.3, 1.7));
    }
    circuit
}
