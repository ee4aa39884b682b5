//! Mixed-mode S, as Bockelman and Eisenstadt (1995) define it.

use planarem_linalg::{Matrix, product, transposed_product};
use std::f64::consts::FRAC_1_SQRT_2;
use std::fmt;

/// A port of a mixed-mode matrix. The two ports of a pair have one reference, and the first is positive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Differential([usize; 2]),
    Common([usize; 2]),
    Single(usize),
}

impl Mode {
    /// Each pair's differential mode, each one's common mode, and then the ports of no pair.
    pub fn all(pairs: &[[usize; 2]], ports: usize) -> Vec<Self> {
        let single = (0..ports).filter(|own| !pairs.as_flattened().contains(own)).map(Self::Single);
        [Self::Differential, Self::Common]
            .into_iter()
            .flat_map(|kind| pairs.iter().copied().map(kind))
            .chain(single)
            .collect()
    }

    /// The name of an entry between two of `all`, such as "Sdd21". Pairs count from 1, and the other ports go on from them.
    pub fn entry(all: &[Self], entry: [usize; 2]) -> String {
        let pairs = all.iter().filter(|own| matches!(own, Self::Common(_))).count();
        let [(a, to), (b, from)] = entry.map(|own| match all[own] {
            Self::Differential(_) => ('d', own + 1),
            Self::Common(_) => ('c', own + 1 - pairs),
            Self::Single(_) => ('s', own + 1 - pairs),
        });
        format!("S{a}{b}{to}{}{from}", if to.max(from) > 9 { "," } else { "" })
    }

    fn share(self, port: usize) -> f64 {
        match self {
            Self::Differential([a, b]) => {
                FRAC_1_SQRT_2 * (f64::from(port == a) - f64::from(port == b))
            }
            Self::Common(pair) => FRAC_1_SQRT_2 * f64::from(pair.contains(&port)),
            Self::Single(own) => f64::from(own == port),
        }
    }
}

/// As Touchstone names it.
impl fmt::Display for Mode {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Differential([a, b]) => write!(out, "D{},{}", a + 1, b + 1),
            Self::Common([a, b]) => write!(out, "C{},{}", a + 1, b + 1),
            Self::Single(own) => write!(out, "S{}", own + 1),
        }
    }
}

pub fn mixed_mode(s: &Matrix, modes: &[Mode]) -> Matrix {
    let shares =
        Matrix::from_fn(s.nrows(), modes.len(), |port, mode| modes[mode].share(port).into());
    transposed_product(&shares, &product(s, &shares))
}
