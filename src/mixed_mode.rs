//! Mixed-mode S of pairs of ports.

use crate::diagnostic::{Code, Diagnostic};
use crate::error::Error;
use crate::results::Results;
use num_complex::Complex64;
use planarem_linalg::Matrix;
use planarem_network::touchstone::References;
use planarem_network::{Mode, mixed_mode};

/// S between each pair's differential mode, each pair's common mode, and then the ports of no pair.
///
/// A differential mode is referred to twice its ports' impedance, and a common one to half of it.
#[derive(Clone, Debug)]
pub struct MixedMode<'a> {
    results: &'a Results,
    pub(crate) modes: Vec<Mode>,
    pub(crate) matrices: Vec<Matrix>,
}

/// `ohms` has each port's reference, if that is real and fixed.
pub(crate) fn check_pairs(pairs: &[[usize; 2]], ohms: &[Option<f64>]) -> Result<(), Diagnostic> {
    let refusal =
        |cause: String, remedy: &str| Err(Diagnostic::new(Code::InvalidOption, cause, remedy));
    let ports = pairs.as_flattened();
    for (place, &port) in ports.iter().enumerate() {
        if port >= ohms.len() {
            return refusal(
                format!(
                    "a pair has port {}, but the last port is {}",
                    port.saturating_add(1),
                    ohms.len()
                ),
                "ports count from 1, in file order",
            );
        }
        if ports[..place].contains(&port) {
            return refusal(
                format!("port {} is paired twice", port + 1),
                "give each pair two ports of its own",
            );
        }
    }
    if !pairs.is_empty() && ohms.contains(&None) {
        return refusal(
            "mixed-mode S needs real, fixed references".into(),
            "give every port's `impedance` in ohms",
        );
    }
    match pairs.iter().find(|&&[a, b]| ohms[a] != ohms[b]) {
        Some([a, b]) => refusal(
            format!("ports {} and {} are a pair, but their impedances differ", a + 1, b + 1),
            "give each half of the differential impedance",
        ),
        None => Ok(()),
    }
}

impl Results {
    /// Mixed-mode S. Each pair is its positive port and its negative one, counted from 0.
    pub fn mixed_mode(&self, pairs: &[[usize; 2]]) -> Result<MixedMode<'_>, Error> {
        let ohms = match &self.references {
            References::Fixed(ohms) => ohms.iter().copied().map(Some).collect(),
            _ => vec![None; self.ports()],
        };
        check_pairs(pairs, &ohms).map_err(Error::unplaced)?;
        let modes = Mode::all(pairs, self.ports());
        Ok(MixedMode {
            matrices: self.matrices.iter().map(|s| mixed_mode(s, &modes)).collect(),
            modes,
            results: self,
        })
    }
}

impl MixedMode<'_> {
    /// As Touchstone writes them, with ports from 1: `D1,2`, `C1,2` or `S3`.
    pub fn modes(&self) -> Vec<String> {
        self.modes.iter().map(Mode::to_string).collect()
    }

    /// The wave out of mode `to` for a unit wave into mode `from`.
    pub fn s(&self, point: usize, to: usize, from: usize) -> Complex64 {
        self.matrices[point][(to, from)]
    }

    /// The text of a Touchstone 2 file with its `[Mixed-Mode Order]`.
    pub fn touchstone(&self) -> String {
        self.results.touchstone_of(&self.matrices, &self.modes)
    }
}
