//! A reciprocal S as a list of its distinct entries, and as a real matrix of the same norm.
//!
//! For a symmetric S = X + jY, the real symmetric [X Y; Y −X] has the singular values of S as its
//! eigenvalues, with both signs. So S is passive just if I less that matrix is positive.

use num_complex::Complex64;
use planarem_linalg::{RealMatrix, symmetric_eigen};

/// A row, a column and a sign in the real matrix.
pub type Place = (usize, usize, f64);

pub struct Entries {
    pub ports: usize,
    /// The row and the column of each entry on or below the diagonal.
    pub pairs: Vec<(usize, usize)>,
    /// Where the real and the imaginary part of each entry go.
    pub places: Vec<[Vec<Place>; 2]>,
}

impl Entries {
    pub fn new(ports: usize) -> Self {
        let pairs: Vec<_> = (0..ports).flat_map(|i| (0..=i).map(move |j| (i, j))).collect();
        let places = pairs.iter().map(|&(i, j)| {
            let both = &[(i, j), (j, i)][..if i == j { 1 } else { 2 }];
            let real = both.iter().flat_map(|&(i, j)| [(i, j, 1.0), (ports + i, ports + j, -1.0)]);
            let other = both.iter().flat_map(|&(i, j)| [(i, ports + j, 1.0), (ports + i, j, 1.0)]);
            [real.collect(), other.collect()]
        });
        Self { ports, places: places.collect(), pairs }
    }

    pub fn count(&self) -> usize {
        self.pairs.len()
    }

    pub fn index(row: usize, column: usize) -> usize {
        let (i, j) = (row.max(column), row.min(column));
        i * (i + 1) / 2 + j
    }

    /// How often the entry occurs in S.
    pub fn multiplicity(&self, entry: usize) -> f64 {
        let (i, j) = self.pairs[entry];
        if i == j { 1.0 } else { 2.0 }
    }

    pub fn embedded(&self, value: impl Fn(usize) -> Complex64) -> RealMatrix {
        let mut matrix = RealMatrix::zeros(2 * self.ports, 2 * self.ports);
        for (entry, places) in self.places.iter().enumerate() {
            let value = value(entry);
            for (places, part) in places.iter().zip([value.re, value.im]) {
                places.iter().for_each(|&(i, j, sign)| matrix[(i, j)] = sign * part);
            }
        }
        matrix
    }

    /// The nearest entries with no singular value above `limit`.
    pub fn clipped(&self, mut values: Vec<Complex64>, limit: f64) -> Vec<Complex64> {
        let matrix = self.embedded(|entry| values[entry]);
        let (gains, vectors) = symmetric_eigen(2 * self.ports, |i, j| matrix[(i, j)]);
        for (gain, vector) in gains.iter().zip(&vectors).filter(|(gain, _)| **gain > limit) {
            // Takagi's factorisation: S is the sum of gain·u·uᵀ.
            let u = |i: usize| Complex64::new(vector[i], vector[self.ports + i]);
            for (value, &(i, j)) in values.iter_mut().zip(&self.pairs) {
                *value -= (gain - limit) * u(i) * u(j);
            }
        }
        values
    }
}

/// Complex values by row and column, with all real parts above all imaginary parts.
pub fn stacked(rows: &[Vec<Complex64>]) -> RealMatrix {
    let count = rows.len();
    RealMatrix::from_fn(2 * count, rows.first().map_or(0, Vec::len), |i, j| {
        if i < count { rows[i][j].re } else { rows[i - count][j].im }
    })
}

/// One value of a [`stacked`] matrix.
pub fn unstacked(matrix: &RealMatrix, row: usize, column: usize) -> Complex64 {
    Complex64::new(matrix[(row, column)], matrix[(matrix.nrows() / 2 + row, column)])
}
