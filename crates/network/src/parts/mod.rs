//! Parts, which circuit theory attaches to the ports of a solved layout.

mod interpolation;

use crate::Sample;
use crate::touchstone::Table;
use num_complex::Complex64;
use planarem_linalg::{Matrix, joined, noise, product, solve, transposed_product};
use planarem_media::REFERENCE_OHMS;
use std::f64::consts::TAU;
use std::sync::Arc;

/// Stands for 0 Hz in a capacitor, so that a node between two of them has a potential.
const NEARLY_DC: f64 = 1e-3;
/// Does the same for the pins of a table, in siemens.
const LEAKAGE: f64 = 1e-15;
/// Keeps the admittance of a short finite.
const LEAST_OHMS: f64 = 1e-9;
/// Each is random, so it may be nearly orthogonal to a mode.
const PROBES: usize = 4;

#[derive(Clone, Debug)]
pub enum Part {
    Series {
        port: usize,
        elements: Series,
    },
    /// With the layout's port for each of its own.
    Table {
        ports: Vec<usize>,
        table: Arc<Table>,
    },
}

/// Three lumped elements in series.
#[derive(Clone, Copy, Debug)]
pub struct Series {
    pub resistance: f64,
    pub inductance: f64,
    pub capacitance: Option<f64>,
}

impl Series {
    pub fn admittance(&self, frequency: f64) -> Complex64 {
        let rate = Complex64::I * TAU * frequency.max(NEARLY_DC);
        let of_capacitor = self.capacitance.map_or(Complex64::ZERO, |farads| 1.0 / (rate * farads));
        1.0 / (self.resistance.max(LEAST_OHMS) + rate * self.inductance + of_capacitor)
    }

    /// The impedance whose root scales its probes: that of its inductor, or else of its capacitor.
    fn level(&self, frequency: f64) -> Complex64 {
        let rate = Complex64::I * TAU * frequency;
        match self.capacitance {
            _ if self.inductance > 0.0 => rate * self.inductance,
            Some(farads) => 1.0 / (rate * farads),
            None => self.resistance.max(REFERENCE_OHMS).into(),
        }
    }
}

/// A layout with its parts, by port and by column of what drives it.
pub struct Loaded {
    /// The weights of the layout's own drives.
    pub drives: Matrix,
    pub voltages: Matrix,
    pub into_parts: Matrix,
}

impl Loaded {
    /// The layout's `voltages` and `currents` are by port and drive. The first ports are also ended
    /// in `terminations`, in siemens, and each column of `injected` has the amperes into each port.
    pub fn new(
        [voltages, currents]: [&Matrix; 2],
        (parts, frequency): (&[Part], f64),
        terminations: &[Complex64],
        injected: &Matrix,
    ) -> Self {
        let count = voltages.nrows();
        let (mut admittances, mut tables) = (vec![Complex64::ZERO; count], Vec::new());
        for part in parts {
            match part {
                Part::Series { port, elements } => {
                    admittances[*port] += elements.admittance(frequency)
                }
                Part::Table { ports, table } => {
                    ports.iter().for_each(|&port| admittances[port] += LEAKAGE);
                    tables.push((ports, table.at(frequency).0));
                }
            }
        }
        // The unknowns are the drives, and then the waves into each table. Neither Y nor Z need exist.
        let size = count + tables.iter().map(|(ports, _)| ports.len()).sum::<usize>();
        let (mut system, mut first) = (Matrix::zeros(size, size), count);
        let mut into_tables = Matrix::zeros(count, size);
        for (ports, s) in tables {
            for (own, &port) in ports.iter().enumerate() {
                system.row_mut(first + own).subcols_mut(0, count).copy_from(voltages.row(port));
                for other in 0..ports.len() {
                    let unit = f64::from(own == other);
                    system[(first + own, first + other)] = -unit - s[(own, other)];
                    into_tables[(port, first + other)] += (unit - s[(own, other)]) / REFERENCE_OHMS;
                }
            }
            first += ports.len();
        }
        let mut sources = Matrix::zeros(size, injected.ncols());
        for port in 0..count {
            let load = admittances[port] + terminations.get(port).copied().unwrap_or_default();
            let scale = 1.0 / (1.0 / REFERENCE_OHMS + load.norm());
            system.row_mut(port).copy_from(into_tables.row(port) * scale);
            for drive in 0..count {
                system[(port, drive)] =
                    (currents[(port, drive)] + load * voltages[(port, drive)]) * scale;
            }
            sources.row_mut(port).copy_from(injected.row(port) * scale);
        }
        let unknowns = solve(&system, &sources);
        let drives = unknowns.subrows(0, count).to_owned();
        let voltages = product(voltages, &drives);
        let into_elements = Matrix::from_fn(count, injected.ncols(), |port, column| {
            admittances[port] * voltages[(port, column)]
        });
        Self { drives, into_parts: into_elements + product(&into_tables, &unknowns), voltages }
    }
}

/// From S of every port at 50 Ω, to S of the first ones at their `terminations`, in ohms. Its probes
/// are voltages in series with the lumped elements: formulation.md (A7).
pub fn attach(bare: &Sample, parts: &[Part], terminations: &[f64], frequency: f64) -> Sample {
    let (count, ports) = (bare.s.nrows(), terminations.len());
    let probed = parts.iter().filter_map(|part| match part {
        Part::Series { port, elements } if frequency > 0.0 => Some((*port, elements)),
        _ => None,
    });
    let probed: Vec<_> = probed.collect();
    let probes = if probed.is_empty() { 0 } else { PROBES };
    let series = Matrix::from_fn(probed.len(), probes, |part, probe| {
        probed[part].1.level(frequency).sqrt() * noise(part, probe)
    });
    let siemens: Vec<_> =
        probed.iter().map(|(_, elements)| elements.admittance(frequency)).collect();
    let mut injected = Matrix::zeros(count, ports + probes);
    (0..ports).for_each(|port| injected[(port, port)] = (2.0 / terminations[port].sqrt()).into());
    for (part, &(port, _)) in probed.iter().enumerate() {
        (0..probes).for_each(|k| injected[(port, ports + k)] += siemens[part] * series[(part, k)]);
    }
    let unit = Matrix::identity(count, count);
    let Loaded { voltages, .. } = Loaded::new(
        [&(&unit + &bare.s), &((&unit - &bare.s) / REFERENCE_OHMS)],
        (parts, frequency),
        &Vec::from_iter(terminations.iter().map(|ohms| ohms.recip().into())),
        &injected,
    );
    let wave = |port: usize, column: usize| voltages[(port, column)] / terminations[port].sqrt();
    let s = Matrix::from_fn(ports, ports, |to, from| match wave(to, from) - unit[(to, from)] {
        entry if frequency == 0.0 => entry.re.into(),
        entry => entry,
    });
    let through = Matrix::from_fn(probed.len(), probes, |part, k| {
        siemens[part] * (series[(part, k)] - voltages[(probed[part].0, ports + k)])
    });
    let waves = Matrix::from_fn(probes, ports, |k, port| 2_f64.sqrt() * wave(port, ports + k));
    let probes = vec![joined(&transposed_product(&series, &through), &waves)];
    Sample { s, auxiliary: bare.auxiliary.clone(), probes }
}
