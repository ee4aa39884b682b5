//! Four real or complex numbers in vector registers.

use num_complex::Complex64;
use pulp::Simd;
use std::ops::{Add, Div, Mul, Sub};

pub const LANES: usize = 4;

/// The registers of `S` must hold no more than [`LANES`].
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub struct Wide<S>(pub [f64; LANES], pub S);

macro_rules! by_register {
    ($($name:ident $method:ident $instruction:ident;)*) => {$(
        impl<S: Simd> $name for Wide<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for (own, other) in S::as_mut_simd_f64s(&mut self.0).0.iter_mut().zip(other.registers()) {
                    *own = self.1.$instruction(*own, *other);
                }
                self
            }
        }
    )*};
}

by_register!(Add add add_f64s; Sub sub sub_f64s; Mul mul mul_f64s; Div div div_f64s;);

impl<S: Simd> Wide<S> {
    #[inline(always)]
    fn registers(&self) -> &[S::f64s] {
        S::as_simd_f64s(&self.0).0
    }

    /// `value` in every lane.
    #[inline(always)]
    pub fn all(self, value: f64) -> Self {
        Self([value; LANES], self.1)
    }

    /// self + a·b.
    #[inline(always)]
    pub fn plus(mut self, a: Self, b: Self) -> Self {
        let factors = a.registers().iter().zip(b.registers());
        for (own, (a, b)) in S::as_mut_simd_f64s(&mut self.0).0.iter_mut().zip(factors) {
            *own = self.1.mul_add_e_f64s(*a, *b, *own);
        }
        self
    }

    /// self − a·b.
    #[inline(always)]
    pub fn less(mut self, a: Self, b: Self) -> Self {
        let factors = a.registers().iter().zip(b.registers());
        for (own, (a, b)) in S::as_mut_simd_f64s(&mut self.0).0.iter_mut().zip(factors) {
            *own = self.1.negate_mul_add_e_f64s(*a, *b, *own);
        }
        self
    }

    #[inline(always)]
    pub fn sqrt(mut self) -> Self {
        for own in S::as_mut_simd_f64s(&mut self.0).0 {
            *own = self.1.sqrt_f64s(*own);
        }
        self
    }
}

/// Real and imaginary parts.
#[derive(Clone, Copy)]
pub struct Phasor<S>(pub Wide<S>, pub Wide<S>);

impl<S: Simd> Phasor<S> {
    #[inline(always)]
    pub fn all(self, z: Complex64) -> Self {
        Self(self.0.all(z.re), self.0.all(z.im))
    }

    /// From two complex numbers for each lane.
    #[inline(always)]
    pub fn transposed(
        [Wide(a, simd), Wide(b, _), Wide(c, _), Wide(d, _)]: [Wide<S>; LANES],
    ) -> [Self; 2] {
        [
            Self(Wide([a[0], b[0], c[0], d[0]], simd), Wide([a[1], b[1], c[1], d[1]], simd)),
            Self(Wide([a[2], b[2], c[2], d[2]], simd), Wide([a[3], b[3], c[3], d[3]], simd)),
        ]
    }

    #[inline(always)]
    pub fn times(self, scale: Wide<S>) -> Self {
        Self(self.0 * scale, self.1 * scale)
    }

    #[inline(always)]
    pub fn plus_real(self, a: Self, scale: Wide<S>) -> Self {
        Self(self.0.plus(a.0, scale), self.1.plus(a.1, scale))
    }

    /// self + a·b.
    #[inline(always)]
    pub fn plus(self, a: Self, b: Self) -> Self {
        Self(self.0.plus(a.0, b.0).less(a.1, b.1), self.1.plus(a.0, b.1).plus(a.1, b.0))
    }

    #[inline(always)]
    pub fn product(self, other: Self) -> Self {
        Self((self.0 * other.0).less(self.1, other.1), (self.0 * other.1).plus(self.1, other.0))
    }

    pub fn lane(self, lane: usize) -> Complex64 {
        Complex64::new(self.0.0[lane], self.1.0[lane])
    }
}
