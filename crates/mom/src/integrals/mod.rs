//! Galerkin reactions between the currents on two cells, by the mixed-potential integral equation
//! (MPIE), formulation.md (D1).
//!
//! Along each of its axes a cell's current is linear in ξ, its own coordinate over its size, so a few
//! moments of the kernels give every reaction: formulation.md (D4).
//!
//! Code that is generic over `MANHATTAN` leaves out what is zero on one sheet of rectangles along x
//! and y.

mod cell;
mod choices;
mod congruence;
mod crossed;
mod current;
mod fields;
mod moved;
mod near;
mod observers;
mod polygons;
mod rectangles;
mod table;
mod terms;
mod weights;
mod wide;
mod windows;

pub(crate) use cell::turn;
pub use cell::{Cell, CellKind, Element, HalfRooftop};
pub(crate) use crossed::{Crossed, mirror_signs, slope_weights};
pub(crate) use current::reactions;
pub use current::{Current, Field, Sources};
pub(crate) use moved::{Displacement, MovedPairs};
pub(crate) use near::are_near;
pub use near::{Class, NEAR_RANGE, NearPairs, Neighbour, Reach};
pub use observers::Observers;
pub use table::{Interval, KernelTable, Kind, Lanes, MetalImpedances};
pub(crate) use table::{View, pair_number, pair_of_profiles};
pub use terms::{Pair, Potential, TermField, TermPairs, TermTable, Terms};
pub use weights::NodeWeights;

use bytemuck::{Pod, Zeroable};
use num_complex::Complex64;
use planarem_geometry::Vector;

/// Galerkin's method makes β too small by (βd)²/24 on cells of length d, and lumping the inductance
/// makes it too large by as much. Their mean, which counts the first moments' own term twice, cancels both:
/// formulation.md (D6).
pub const FIRST_MOMENT_WEIGHT: f64 = 2.0;

/// The kernels, with their factors of ω, averaged over a test cell and a source cell.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Moments {
    pub scalar: Complex64,
    pub vector: Complex64,
    /// ⟨ξₜ·gA⟩ for each axis.
    pub test_first: [Complex64; 2],
    /// ⟨ξₛ·gA⟩.
    pub source_first: [Complex64; 2],
    /// ⟨ξₜ·ξₛ·gA⟩, times [`FIRST_MOMENT_WEIGHT`].
    pub both_first: [Complex64; 2],
    /// The same for each axis of the test cell and the other axis of the source.
    pub crossed_first: [Complex64; 2],
    /// Between two vertical currents.
    pub vertical: Complex64,
    /// Between a charge and a vertical current on the test cell, or on the source.
    pub z_charge: [Complex64; 2],
    /// From the test cell's axes to the source's, as a cosine and a sine. A longer one marks [`Crossed`] moments.
    pub turn: Vector,
}

impl Default for Moments {
    #[inline(always)]
    fn default() -> Self {
        Self { turn: Vector::X, ..Self::zeroed() }
    }
}

impl Moments {
    #[inline(always)]
    pub fn add_field(&self, source: &Current, field: &mut Field) {
        if let Some(crossed) = Crossed::within(self) {
            return crossed.add_field(0, source, field);
        }
        field.potential += self.scalar * source.divergence;
        if self.vertical != Complex64::ZERO {
            field.potential += self.z_charge[1] * source.vertical;
            field.vertical +=
                self.z_charge[0] * source.divergence + self.vertical * source.vertical;
        }
        let [cos, sin] = self.turn.to_array();
        for axis in 0..2 {
            self.add_induction([axis; 2], cos, self.both_first[axis], source, field);
        }
        if sin != 0.0 {
            self.add_induction([0, 1], -sin, self.crossed_first[0], source, field);
            self.add_induction([1, 0], sin, self.crossed_first[1], source, field);
        }
    }

    #[inline(always)]
    fn add_induction(
        &self,
        [own, other]: [usize; 2],
        cosine: f64,
        both: Complex64,
        source: &Current,
        field: &mut Field,
    ) {
        let (zeroth, first) = (source.zeroth[other] * cosine, source.first[other] * cosine);
        field.zeroth[own] += self.vector * zeroth + self.source_first[other] * first;
        field.first[own] += self.test_first[own] * zeroth + both * first;
    }

    /// What multiplies each part of a source current to give its reaction with `test`.
    #[inline(always)]
    pub fn add_seen_by(&self, test: &HalfRooftop, field: &mut Field) {
        if let Some(crossed) = Crossed::within(self) {
            return crossed.add_field(1, &test.current(Complex64::ONE), field);
        }
        field.potential += self.scalar * test.divergence + self.z_charge[0] * test.vertical;
        field.vertical += self.z_charge[1] * test.divergence + self.vertical * test.vertical;
        let [cos, sin] = self.turn.to_array();
        for (own, cross) in [-sin, sin].into_iter().enumerate() {
            let (zeroth, first, other) = (test.zeroth[own], test.first[own], 1 - own);
            let of_zeroth = self.vector * zeroth + self.test_first[own] * first;
            field.zeroth[own] += of_zeroth * cos;
            field.zeroth[other] += of_zeroth * cross;
            field.first[own] +=
                (self.source_first[own] * zeroth + self.both_first[own] * first) * cos;
            field.first[other] +=
                (self.source_first[other] * zeroth + self.crossed_first[own] * first) * cross;
        }
    }

    /// The moments of the cells' mirror images along `axis`.
    #[inline(always)]
    pub fn mirrored(mut self, axis: usize) -> Self {
        if let Some(crossed) = Crossed::within(&self) {
            return crossed.mirrored(axis).moments();
        }
        self.test_first[axis] = -self.test_first[axis];
        self.source_first[axis] = -self.source_first[axis];
        self.crossed_first = [-self.crossed_first[0], -self.crossed_first[1]];
        self
    }

    /// Those of a class of near pairs, for one of them.
    #[inline(always)]
    pub(crate) fn between(self, test: &Cell, source: &Cell) -> Self {
        if test.kind.crosses(source.kind) {
            self
        } else {
            Self { turn: cell::turn(test, source), ..self }
        }
    }

    /// The moments with test and source exchanged.
    #[inline(always)]
    pub fn swapped(self) -> Self {
        if let Some(crossed) = Crossed::within(&self) {
            return crossed.swapped().moments();
        }
        Self {
            test_first: self.source_first,
            source_first: self.test_first,
            crossed_first: [self.crossed_first[1], self.crossed_first[0]],
            z_charge: [self.z_charge[1], self.z_charge[0]],
            turn: self.turn.with_y(-self.turn.y),
            ..self
        }
    }
}

/// The moments of any pair from a set of cells, at one frequency.
#[derive(Clone, Copy)]
pub struct PairMoments<'a> {
    pub cells: &'a [Cell],
    pub near: &'a NearPairs,
    /// From [`NearPairs::evaluate`].
    pub near_moments: &'a [Moments],
    pub table: &'a KernelTable,
}

/// Room for the moments of several pairs, and for the steps toward them.
pub struct Batch {
    sights: [table::Sight; Self::PAIRS],
    kernels: [table::Derivatives; Self::PAIRS],
    moments: [Moments; Self::PAIRS],
}

impl Batch {
    /// This many stay in the first-level cache.
    pub const PAIRS: usize = 32;
}

impl Default for Batch {
    fn default() -> Self {
        let (sights, kernels, moments) = Default::default();
        Self { sights, kernels, moments }
    }
}

impl PairMoments<'_> {
    /// The moments of at most [`Batch::PAIRS`] pairs of a test and a source. Those of one pair are a
    /// long chain of dependent operations, so each step is taken for all pairs in turn.
    #[inline(always)]
    pub fn batch<'b, const MANHATTAN: bool>(
        &self,
        pairs: impl ExactSizeIterator<Item = [usize; 2]> + Clone,
        Batch { sights, kernels, moments }: &'b mut Batch,
    ) -> &'b [Moments] {
        let count = pairs.len();
        for (sight, [test, source]) in sights.iter_mut().zip(pairs.clone()) {
            *sight = self.table.sight::<MANHATTAN>(&self.cells[test], &self.cells[source]);
        }
        for (kernel, sight) in kernels.iter_mut().zip(&sights[..count]) {
            *kernel = self.table.horizontal(sight);
        }
        for (index, [test, source]) in pairs.enumerate() {
            let cells = [&self.cells[test], &self.cells[source]];
            if near::are_near(cells[0], cells[1]) {
                moments[index] = self.of_near::<MANHATTAN>(test, source);
            } else {
                moments[index] =
                    self.table.expanded::<MANHATTAN>(cells, &sights[index], &kernels[index]);
            }
        }
        &moments[..count]
    }

    #[inline(always)]
    pub fn moments<const MANHATTAN: bool>(&self, test: usize, source: usize) -> Moments {
        let (test_cell, source_cell) = (&self.cells[test], &self.cells[source]);
        if !near::are_near(test_cell, source_cell) {
            return self.table.far_moments::<MANHATTAN>(test_cell, source_cell);
        }
        self.of_near::<MANHATTAN>(test, source)
    }

    #[inline(always)]
    fn of_near<const MANHATTAN: bool>(&self, test: usize, source: usize) -> Moments {
        let pair = self.near.find(test, source);
        let moments = pair.oriented(self.near_moments[pair.class()]);
        if MANHATTAN { moments } else { moments.between(&self.cells[test], &self.cells[source]) }
    }
}

#[cfg(test)]
mod tests;
