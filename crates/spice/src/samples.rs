//! The data, as the fit wants them.

use crate::symmetric::{Entries, stacked};
use num_complex::Complex64;
use planarem_linalg::{Matrix, RealMatrix};

/// How far below 1 the gain at DC is kept. An open then leaks through 100 GΩ and a short has
/// 25 nΩ, so that a simulator finds an operating point whatever the ports are joined to.
const DC_LOSS: f64 = 1e-9;
/// The most that a row near DC counts for, against one far from it.
const HEAVIEST: f64 = 30.0;

pub struct Samples {
    pub entries: Entries,
    /// The highest frequency in hertz, which is the unit of all others.
    pub top: f64,
    /// Those above 0.
    pub frequencies: Vec<f64>,
    /// Small inductances and capacitances lie in how S leaves its DC value, so an error counts
    /// against the distance that S has gone.
    pub weights: Vec<f64>,
    pub dc: Vec<f64>,
    /// S less its DC value, weighted and stacked, with a column for each entry.
    pub changes: RealMatrix,
}

impl Samples {
    /// `None` unless the data are square, of a sane size, and in rising order from 0 Hz.
    pub fn new(frequencies: &[f64], matrices: &[Matrix]) -> Option<Self> {
        let (ports, top) = (matrices.first()?.nrows(), *frequencies.last()?);
        let is_sound = |s: &Matrix| {
            s.shape() == (ports, ports)
                && (0..ports).all(|j| s.col_as_slice(j).iter().all(|z| z.norm() < 1e3))
        };
        let rises = frequencies[0] == 0.0 && frequencies.is_sorted() && top.is_finite();
        let is_whole = ports > 0 && frequencies.len() == matrices.len();
        if !(is_whole && rises && matrices.iter().all(is_sound)) {
            return None;
        }
        let entries = Entries::new(ports);
        let reciprocal = |s: &Matrix| -> Vec<Complex64> {
            entries.pairs.iter().map(|&(i, j)| 0.5 * (s[(i, j)] + s[(j, i)])).collect()
        };
        let real = reciprocal(&matrices[0]).iter().map(|z| z.re.into()).collect();
        let dc: Vec<f64> = entries.clipped(real, 1.0 - DC_LOSS).iter().map(|z| z.re).collect();

        let (mut kept, mut weights, mut rows) = (vec![], vec![], vec![]);
        let mut distance = HEAVIEST.recip();
        for (frequency, s) in frequencies.iter().zip(matrices).filter(|(f, _)| **f > 0.0) {
            let passive = entries.clipped(reciprocal(s), 1.0);
            let change: Vec<_> = passive.iter().zip(&dc).map(|(s, dc)| s - dc).collect();
            distance = change.iter().map(|z| z.norm()).fold(distance, f64::max).min(1.0);
            kept.push(frequency / top);
            weights.push(distance.recip());
            rows.push(change.iter().map(|z| z / distance).collect());
        }
        let changes = if rows.is_empty() { RealMatrix::zeros(0, dc.len()) } else { stacked(&rows) };
        let top = if top > 0.0 { top } else { 1.0 };
        Some(Self { entries, top, frequencies: kept, weights, dc, changes })
    }

    pub fn rows(&self) -> usize {
        self.frequencies.len()
    }

    /// The distance between the rows on either side of a frequency, or between the last two.
    pub fn spacing(&self, frequency: f64) -> f64 {
        let above = self.frequencies.partition_point(|&f| f < frequency.min(1.0));
        self.frequencies[above] - above.checked_sub(1).map_or(0.0, |row| self.frequencies[row])
    }
}
