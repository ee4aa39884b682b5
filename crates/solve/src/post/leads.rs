//! What the mesh loses outward of the reference planes, where de-embedding has taken it out of S.

use num_complex::Complex64;
use planarem_linalg::{Matrix, product};
use planarem_mom::gauss;
use planarem_mom::ports::{Direction, Modes, Placement};

/// Of one feed.
pub struct Leads {
    /// Of each strip.
    depths: Vec<f64>,
    is_magnetic: bool,
    /// β of each mode.
    wavenumbers: Vec<Complex64>,
    /// By wave and port: the outgoing ones, then the incoming ones.
    amplitudes: Matrix,
    /// The voltages and currents of the incoming waves, by strip and mode.
    terminals: [Matrix; 2],
    gaps: Matrix,
}

impl Leads {
    pub fn new(placement: &Placement, period: f64, modes: &Modes, amplitudes: Matrix) -> Self {
        Self {
            depths: placement.strips.iter().map(|own| own.depth).collect(),
            is_magnetic: placement.is_magnetic(),
            wavenumbers: modes.modes.iter().map(|own| own.theta / period).collect(),
            amplitudes,
            terminals: modes.unit_waves(),
            gaps: modes.gaps.clone(),
        }
    }

    /// The watts that the line's shunt and series elements take.
    pub fn losses(&self, incident: &Matrix) -> [f64; 2] {
        let amplitudes = product(&self.amplitudes, incident);
        // The voltage and the current, and their slopes.
        let at = |strip: usize, depth: f64| {
            let waves = Direction::BOTH.into_iter().flat_map(|way| {
                self.wavenumbers.iter().enumerate().map(move |own| (way.sign(), own))
            });
            waves.zip(amplitudes.col_as_slice(0)).fold(
                [Complex64::ZERO; 4],
                |[v, i, v_slope, i_slope], ((sign, (mode, beta)), amplitude)| {
                    let rate = Complex64::I * sign * beta;
                    let [voltage, current] = self
                        .terminals
                        .each_ref()
                        .map(|unit| unit[(strip, mode)] * amplitude * (rate * depth).exp());
                    [
                        v + voltage,
                        i - sign * current,
                        v_slope + rate * voltage,
                        i_slope - sign * rate * current,
                    ]
                },
            )
        };
        let [mut shunt, mut series] = [0.0; 2];
        for (strip, &length) in self.depths.iter().enumerate() {
            for (depth, weight) in gauss::over(gauss::MOST_POINTS, [0.0, length]) {
                let [v, i, v_slope, i_slope] = at(strip, depth);
                shunt -= weight * (v * i_slope.conj()).re / 2.0;
                series -= weight * (v_slope * i.conj()).re / 2.0;
            }
            let in_gap: Complex64 = (0..self.depths.len())
                .map(|other| self.gaps[(strip, other)] * at(other, 0.0)[0])
                .sum();
            shunt += (at(strip, 0.0)[0].conj() * in_gap).re / 2.0;
        }
        if self.is_magnetic { [series, shunt] } else { [shunt, series] }
    }
}
