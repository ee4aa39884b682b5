//! The nearest fit that is passive on a grid, which for given poles is a convex problem.
//!
//! It is solved by a primal-dual interior-point method, with the direction of Helmberg, Rendl,
//! Vanderbei and Wolkowicz, SIAM J. Optim. 6(2), 1996, and the corrector of Mehrotra, ibid. 2(4),
//! 1992. The method stops short of the optimum on purpose. The barrier then keeps S well inside
//! wherever that costs little, and so mostly passive between the grid's points too.

use super::newton::factored;
use crate::dense::{
    Cholesky, diagonal, inner, is_positive, plus, symmetrised, times, transposed_times,
};
use crate::residues::LeastSquares;
use crate::samples::Samples;
use crate::symmetric::unstacked;
use planarem_linalg::RealMatrix;

/// About what the barrier takes from the gain of a lossless network.
const MARGIN: f64 = 1e-4;
/// The barrier's share in the squared error, where passivity costs more than that.
const SHARE: f64 = 0.1;
/// Over all grids.
const MOST_STEPS: usize = 150;

pub struct Interior<'a> {
    samples: &'a Samples,
    fit: &'a LeastSquares,
    pub grid: Vec<f64>,
    /// The fit's basis on the grid, stacked.
    basis: RealMatrix,
    pub coordinates: RealMatrix,
    /// At each point a positive T, which becomes I less the real form of S.
    slacks: Vec<RealMatrix>,
    /// Their positive multipliers Z. On the central path, Z·T = μ·I.
    duals: Vec<RealMatrix>,
    steps: usize,
}

struct Direction {
    coordinates: RealMatrix,
    slacks: Vec<RealMatrix>,
    duals: Vec<RealMatrix>,
}

/// What the predictor and the corrector share.
struct Linearised {
    inverses: Vec<RealMatrix>,
    /// What each slack lacks.
    defects: Vec<RealMatrix>,
    factors: Cholesky,
}

impl<'a> Interior<'a> {
    /// Starts from the DC value at all frequencies.
    pub fn new(samples: &'a Samples, fit: &'a LeastSquares, grid: Vec<f64>) -> Self {
        let side = 2 * samples.entries.ports;
        Self {
            samples,
            fit,
            basis: times(&fit.poles.sampled(&grid), &fit.whitening),
            coordinates: RealMatrix::zeros(fit.poles.order(), samples.entries.count()),
            slacks: vec![diagonal(side, 2.0); grid.len()],
            duals: vec![diagonal(side, 1e-3); grid.len()],
            grid,
            steps: 0,
        }
    }

    /// Adds points, with slacks that are positive even where S is not passive.
    pub fn refine(&mut self, frequencies: &[f64]) -> Option<()> {
        let mu = mean_product(&self.slacks, &self.duals);
        self.grid.extend(frequencies);
        self.basis = times(&self.fit.poles.sampled(&self.grid), &self.fit.whitening);
        for room in self.rooms().split_off(self.slacks.len()) {
            let shifted = |shift: f64| plus(&room, shift, &diagonal(room.nrows(), 1.0));
            let shift =
                (-40..40).map(|k| 2f64.powi(k)).find(|&shift| is_positive(shifted(shift)))?;
            let slack = shifted(3.0 * shift);
            let inverse = Cholesky::new(slack.clone())?.inverse();
            self.duals.push(plus(&diagonal(room.nrows(), 0.0), mu, &inverse));
            self.slacks.push(slack);
        }
        Some(())
    }

    /// Steps until S is passive on the grid and the barrier is as low as it should be.
    pub fn centre(&mut self) -> Option<()> {
        let mut is_feasible = false;
        while self.steps < MOST_STEPS {
            self.steps += 1;
            let linearised = self.linearised()?;
            let mu = mean_product(&self.slacks, &self.duals);
            let predictor = self.direction(&linearised, 0.0, None);
            let (slacks, duals) = self.moved(&predictor, self.longest(&predictor, 1.0)?);
            let wanted = mu * (mean_product(&slacks, &duals) / mu).powi(2).min(1.0);
            let floor = self.final_barrier();
            // The predictor's second-order term is of a step to μ = 0, and misleads near the floor.
            let direction = if wanted > floor || mu > 10.0 * floor {
                self.direction(&linearised, wanted.max(floor), Some(&predictor))
            } else {
                self.direction(&linearised, floor, None)
            };
            let length = self.longest(&direction, 0.9)?;
            (self.slacks, self.duals) = self.moved(&direction, length);
            self.coordinates = plus(&self.coordinates, length, &direction.coordinates);
            // A full step leaves no defect.
            is_feasible |= length == 1.0;
            if is_feasible && mean_product(&self.slacks, &self.duals) < 2.0 * self.final_barrier() {
                return Some(());
            }
        }
        None
    }

    fn final_barrier(&self) -> f64 {
        let entries = &self.samples.entries;
        let distance = plus(&self.coordinates, -1.0, &self.fit.coordinates);
        let added = inner(&distance, &distance) / entries.ports as f64;
        let least = self.samples.rows() as f64 * MARGIN * MARGIN;
        least.max(SHARE * added) / self.grid.len() as f64
    }

    /// The real form of S less its DC value, at each point.
    fn changes(&self, coordinates: &RealMatrix) -> Vec<RealMatrix> {
        let values = times(&self.basis, coordinates);
        let at = |point| self.samples.entries.embedded(|entry| unstacked(&values, point, entry));
        (0..self.grid.len()).map(at).collect()
    }

    /// I less the real form of S, at each point.
    fn rooms(&self) -> Vec<RealMatrix> {
        let dc = self.samples.entries.embedded(|entry| self.samples.dc[entry].into());
        let at_dc = plus(&diagonal(dc.nrows(), 1.0), -1.0, &dc);
        self.changes(&self.coordinates).iter().map(|change| plus(&at_dc, -1.0, change)).collect()
    }

    fn linearised(&self) -> Option<Linearised> {
        let inverse = |slack: &RealMatrix| Some(Cholesky::new(slack.clone())?.inverse());
        let inverses: Vec<_> = self.slacks.iter().map(inverse).collect::<Option<_>>()?;
        let factors = factored(&self.samples.entries, &self.basis, &self.duals, &inverses)?;
        Some(Linearised { inverses, defects: sums(&self.rooms(), -1.0, &self.slacks), factors })
    }

    /// Newton's step towards the central point of `mu`.
    fn direction(&self, known: &Linearised, mu: f64, predictor: Option<&Direction>) -> Direction {
        let (entries, points) = (&self.samples.entries, self.grid.len());
        let new_dual = |point: usize, slack_step: &RealMatrix| {
            let centred = diagonal(slack_step.nrows(), mu);
            let mut product = plus(&centred, -1.0, &times(&self.duals[point], slack_step));
            if let Some(first) = predictor {
                product = plus(&product, -1.0, &times(&first.duals[point], &first.slacks[point]));
            }
            symmetrised(&times(&product, &known.inverses[point]))
        };
        let forces: Vec<_> = (0..points).map(|m| new_dual(m, &known.defects[m])).collect();
        let forces = RealMatrix::from_fn(2 * points, entries.count(), |row, entry| {
            let places = entries.places[entry][row / points].iter();
            places.map(|&(i, j, sign)| sign * forces[row % points][(i, j)]).sum()
        });
        let forces = transposed_times(&self.basis, &forces);
        let (order, count) = self.coordinates.shape();
        let places = (0..count).flat_map(|entry| (0..order).map(move |k| (k, entry)));
        let pull = |at| self.fit.coordinates[at] - self.coordinates[at];
        let mut step: Vec<_> =
            places.map(|at| entries.multiplicity(at.1) * pull(at) - forces[at]).collect();
        known.factors.solve(&mut step);

        let coordinates = RealMatrix::from_fn(order, count, |k, entry| step[entry * order + k]);
        let slacks = sums(&known.defects, -1.0, &self.changes(&coordinates));
        let duals: Vec<_> = (0..points).map(|m| new_dual(m, &slacks[m])).collect();
        Direction { coordinates, slacks, duals: sums(&duals, -1.0, &self.duals) }
    }

    /// The longest step up to 1 that goes at most `share` of the way to the boundary.
    fn longest(&self, direction: &Direction, share: f64) -> Option<f64> {
        let slacks = self.slacks.iter().zip(&direction.slacks);
        let mut length = 1.0;
        for (matrix, step) in slacks.chain(self.duals.iter().zip(&direction.duals)) {
            while !is_positive(plus(matrix, length / share, step)) {
                length *= 0.93;
                if length < 1e-8 {
                    return None;
                }
            }
        }
        Some(length)
    }

    fn moved(&self, direction: &Direction, length: f64) -> (Vec<RealMatrix>, Vec<RealMatrix>) {
        (sums(&self.slacks, length, &direction.slacks), sums(&self.duals, length, &direction.duals))
    }
}

fn sums(first: &[RealMatrix], scale: f64, second: &[RealMatrix]) -> Vec<RealMatrix> {
    first.iter().zip(second).map(|(a, b)| plus(a, scale, b)).collect()
}

/// μ.
fn mean_product(slacks: &[RealMatrix], duals: &[RealMatrix]) -> f64 {
    let sum: f64 = slacks.iter().zip(duals).map(|(slack, dual)| inner(slack, dual)).sum();
    sum / (slacks.len() * slacks[0].nrows()) as f64
}
