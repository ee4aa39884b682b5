//! From waves into the external ports to the weights of the system's columns.
//!
//! With peak values, a port of reference Z has the power waves a = (V + Z·I)/√(8 Re Z) and
//! b = (V − Z*·I)/√(8 Re Z). One that is referred to its line has a, b = (V ± Z·I)/√(8Z).

use num_complex::Complex64;
use planarem_linalg::{Matrix, product, stacked};
use planarem_media::REFERENCE_OHMS;
use planarem_mom::ports::PortWaves;
use planarem_network::{Loaded, Part};

/// What the solved ports are ended in.
#[derive(Clone, Copy)]
pub struct Loads<'a> {
    /// Of the first ports, in ohms. `None` stands for the feed's own impedance.
    pub references: &'a [Option<Complex64>],
    pub parts: &'a [Part],
}

pub struct Drive {
    /// By column of the system and port.
    pub weights: Matrix,
    loaded: Loaded,
    /// Of each port, the impedance in a and that in b.
    references: Vec<[Complex64; 2]>,
}

pub struct AtPorts {
    pub outgoing: Vec<Complex64>,
    pub accepted: f64,
    pub in_parts: f64,
}

fn norm([forward, back]: [Complex64; 2]) -> Complex64 {
    2.0 * (forward + back).sqrt()
}

/// The voltages and the currents, by port and drive.
pub fn layout_ports(PortWaves { incident, reflected, .. }: &PortWaves) -> [Matrix; 2] {
    [(1.0, 2.0), (-1.0, 2.0 * REFERENCE_OHMS)]
        .map(|(sign, scale)| (incident.transpose() + reflected.transpose() * sign) / scale)
}

impl Drive {
    pub fn new(waves: PortWaves, frequency: f64, loads: Loads) -> Self {
        let [voltages, currents] = layout_ports(&waves);
        let PortWaves { outgoing, lines, .. } = waves;
        let references: Vec<_> = (loads.references.iter().zip(&lines))
            .map(|(ohms, line)| ohms.map_or([line.impedance; 2], |ohms| [ohms, ohms.conj()]))
            .collect();

        let terminations: Vec<_> = references.iter().map(|[ohms, _]| ohms.inv()).collect();
        let injected = Matrix::from_fn(lines.len(), references.len(), |port, driven| {
            norm(references[driven]) * terminations[driven] * f64::from(port == driven)
        });
        let loaded =
            Loaded::new([&voltages, &currents], (loads.parts, frequency), &terminations, &injected);
        let drives = loaded.drives.subrows(0, outgoing.ncols()).to_owned();
        Self { weights: stacked(&product(&outgoing, &drives), &drives), loaded, references }
    }

    pub fn at_ports(&self, waves: &Matrix) -> AtPorts {
        let [voltages, into_parts] =
            [&self.loaded.voltages, &self.loaded.into_parts].map(|unit| product(unit, waves));
        let watts =
            |port: usize, current: Complex64| (voltages[(port, 0)] * current.conj()).re / 2.0;
        let (mut outgoing, mut accepted) = (Vec::new(), 0.0);
        for (port, &ohms) in self.references.iter().enumerate() {
            let current = (norm(ohms) * waves[(port, 0)] - voltages[(port, 0)]) / ohms[0];
            outgoing.push((voltages[(port, 0)] - ohms[1] * current) / norm(ohms));
            accepted += watts(port, current);
        }
        let in_parts = (0..voltages.nrows()).map(|port| watts(port, into_parts[(port, 0)])).sum();
        AtPorts { outgoing, accepted, in_parts }
    }
}
