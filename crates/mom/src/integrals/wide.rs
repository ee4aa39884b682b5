//! Real or complex numbers in the lanes of a vector register, in either precision.

use num_complex::Complex64;
use pulp::Simd;
use std::ops::{Add, Div, Mul, Sub};

/// No register has more lanes, and none picks among more entries.
pub const MOST_LANES: usize = 16;

pub trait Real: bytemuck::Pod + Into<f64> + Send + Sync {
    /// Added to a small number, this leaves the nearest integer in the sum's lowest bits.
    const ROUNDER: f64;
    type Wide<S: Picking>: Wide<Real = Self>;

    fn of(value: f64) -> Self;

    fn zeros<S: Picking>(simd: S) -> Self::Wide<S>;
}

pub trait Wide:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    type Real: Real;
    const LANES: usize;
    /// How many entries [`Self::picked`] reaches.
    const WINDOW: usize;

    /// `value` in every lane.
    fn all(self, value: Self::Real) -> Self;

    fn lanes(&self) -> &[Self::Real];

    fn lanes_mut(&mut self) -> &mut [Self::Real];

    /// self + a·b.
    fn plus(self, a: Self, b: Self) -> Self;

    /// self − a·b.
    fn less(self, a: Self, b: Self) -> Self;

    fn sqrt(self) -> Self;

    fn clamped(self, ends: [Self; 2]) -> Self;

    fn least(self) -> f64;

    fn most(self) -> f64;

    /// The first `choice` in the lanes that are below `limit`, and the second in the others.
    fn where_below(self, limit: Self, choice: [Self; 2]) -> Self;

    /// The entries of `window` that the lanes' lowest bits number.
    fn picked(self, window: &[Self::Real]) -> Self;

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        self.all(Real::of(value))
    }
}

/// A set of instructions, with its way to read a short table in each lane. A permutation is several times as
/// quick as a gather.
pub trait Picking: Simd {
    /// Pulp's own types lie across cache lines.
    type Aligned: Copy;
    /// In single precision, and in double.
    const WINDOWS: [usize; 2] = [MOST_LANES; 2];

    #[inline(always)]
    fn picked_f32s(self, window: &[f32], mut places: Self::f32s) -> Self::f32s {
        for own in bytemuck::cast_slice_mut::<_, f32>(std::slice::from_mut(&mut places)) {
            *own = window[own.to_bits() as usize % MOST_LANES];
        }
        places
    }

    #[inline(always)]
    fn picked_f64s(self, window: &[f64], mut places: Self::f64s) -> Self::f64s {
        for own in bytemuck::cast_slice_mut::<_, f64>(std::slice::from_mut(&mut places)) {
            *own = window[own.to_bits() as usize % MOST_LANES];
        }
        places
    }
}

impl Picking for pulp::Scalar128b {
    type Aligned = u128;
}

#[cfg(target_arch = "aarch64")]
impl Picking for pulp::aarch64::Neon {
    type Aligned = u128;
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::Picking;
    use bytemuck::{Pod, cast, cast_slice, pod_read_unaligned};
    use pulp::x86::{V3, V4};

    #[inline(always)]
    fn loaded<T: Pod, Register: Pod>(entries: &[T]) -> Register {
        pod_read_unaligned(&cast_slice(entries)[..size_of::<Register>()])
    }

    impl Picking for V3 {
        type Aligned = std::arch::x86_64::__m256;
        const WINDOWS: [usize; 2] = [8, 4];

        #[inline(always)]
        fn picked_f32s(self, window: &[f32], places: Self::f32s) -> Self::f32s {
            cast(self.avx2._mm256_permutevar8x32_ps(loaded(window), cast(places)))
        }

        #[inline(always)]
        fn picked_f64s(self, window: &[f64], places: Self::f64s) -> Self::f64s {
            // Each double moves as its two halves.
            let twice = self.avx2._mm256_slli_epi32::<1>(
                self.avx2._mm256_shuffle_epi32::<0b1010_0000>(cast(places)),
            );
            let halves = self.avx2._mm256_or_si256(twice, cast([0, 1, 0, 1, 0, 1, 0, 1]));
            cast(self.avx2._mm256_permutevar8x32_ps(loaded(window), halves))
        }
    }

    impl Picking for V4 {
        type Aligned = std::arch::x86_64::__m512;
        const WINDOWS: [usize; 2] = [16, 8];

        #[inline(always)]
        fn picked_f32s(self, window: &[f32], places: Self::f32s) -> Self::f32s {
            cast(self.avx512f._mm512_permutexvar_ps(cast(places), loaded(window)))
        }

        #[inline(always)]
        fn picked_f64s(self, window: &[f64], places: Self::f64s) -> Self::f64s {
            cast(self.avx512f._mm512_permutexvar_pd(cast(places), loaded(window)))
        }
    }
}

/// Work that is compiled for each set of instructions. All that it calls must be `#[inline(always)]`.
pub trait Work: Sized {
    type Output;

    fn run<S: Picking>(self, simd: S) -> Self::Output;

    #[inline(always)]
    fn with<S: Picking>(self, simd: S) -> Self::Output {
        simd.vectorize(
            #[inline(always)]
            || self.run(simd),
        )
    }

    fn with_widest(self) -> Self::Output {
        match pulp::Arch::new() {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4(simd) => self.with(simd),
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3(simd) => self.with(simd),
            #[cfg(target_arch = "aarch64")]
            pulp::Arch::Neon(simd) => self.with(simd),
            _ => self.with(pulp::Scalar128b),
        }
    }
}

macro_rules! register {
    (
        $name:ident($real:ident, $register:ident, window $window:literal):
        $splat:ident $plus:ident $less:ident $sqrt:ident $min:ident $max:ident $least:ident $most:ident
        $is_below:ident $select:ident $picked:ident; $($operator:ident $method:ident $instruction:ident;)*
    ) => {
        #[derive(Clone, Copy)]
        pub struct $name<S: Picking>(S::$register, S, [S::Aligned; 0]);

        $(impl<S: Picking> $operator for $name<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.1.$instruction(self.0, other.0), self.1, [])
            }
        })*

        impl Real for $real {
            const ROUNDER: f64 = 1.5 / $real::EPSILON as f64;
            type Wide<S: Picking> = $name<S>;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as $real
            }

            #[inline(always)]
            fn zeros<S: Picking>(simd: S) -> $name<S> {
                $name(simd.$splat(0.0), simd, [])
            }
        }

        impl<S: Picking> Wide for $name<S> {
            type Real = $real;
            const LANES: usize = size_of::<S::$register>() / size_of::<$real>();
            const WINDOW: usize = S::WINDOWS[$window];

            #[inline(always)]
            fn all(self, value: $real) -> Self {
                Self(self.1.$splat(value), self.1, [])
            }

            #[inline(always)]
            fn lanes(&self) -> &[$real] {
                bytemuck::cast_slice(std::slice::from_ref(&self.0))
            }

            #[inline(always)]
            fn lanes_mut(&mut self) -> &mut [$real] {
                bytemuck::cast_slice_mut(std::slice::from_mut(&mut self.0))
            }

            #[inline(always)]
            fn plus(self, a: Self, b: Self) -> Self {
                Self(self.1.$plus(a.0, b.0, self.0), self.1, [])
            }

            #[inline(always)]
            fn less(self, a: Self, b: Self) -> Self {
                Self(self.1.$less(a.0, b.0, self.0), self.1, [])
            }

            #[inline(always)]
            fn sqrt(self) -> Self {
                Self(self.1.$sqrt(self.0), self.1, [])
            }

            #[inline(always)]
            fn clamped(self, [low, high]: [Self; 2]) -> Self {
                Self(self.1.$min(self.1.$max(self.0, low.0), high.0), self.1, [])
            }

            #[inline(always)]
            fn least(self) -> f64 {
                self.1.$least(self.0).into()
            }

            #[inline(always)]
            fn most(self) -> f64 {
                self.1.$most(self.0).into()
            }

            #[inline(always)]
            fn where_below(self, limit: Self, [below, other]: [Self; 2]) -> Self {
                Self(self.1.$select(self.1.$is_below(self.0, limit.0), below.0, other.0), self.1, [])
            }

            #[inline(always)]
            fn picked(self, window: &[$real]) -> Self {
                Self(self.1.$picked(window, self.0), self.1, [])
            }
        }
    };
}

register! {
    WideSingle(f32, f32s, window 0):
    splat_f32s mul_add_e_f32s negate_mul_add_e_f32s sqrt_f32s min_f32s max_f32s reduce_min_f32s reduce_max_f32s
    less_than_f32s select_f32s picked_f32s; Add add add_f32s; Sub sub sub_f32s; Mul mul mul_f32s; Div div div_f32s;
}

register! {
    WideDouble(f64, f64s, window 1):
    splat_f64s mul_add_e_f64s negate_mul_add_e_f64s sqrt_f64s min_f64s max_f64s reduce_min_f64s reduce_max_f64s
    less_than_f64s select_f64s picked_f64s; Add add add_f64s; Sub sub sub_f64s; Mul mul mul_f64s; Div div div_f64s;
}

/// Real and imaginary parts.
#[derive(Clone, Copy)]
pub struct Phasor<W>(pub W, pub W);

impl<W: Wide> Phasor<W> {
    #[inline(always)]
    pub fn all(self, [re, im]: [W::Real; 2]) -> Self {
        Self(self.0.all(re), self.0.all(im))
    }

    #[inline(always)]
    pub fn times(self, scale: W) -> Self {
        Self(self.0 * scale, self.1 * scale)
    }

    #[inline(always)]
    pub fn plus_real(self, a: Self, scale: W) -> Self {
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

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Complex64 {
        Complex64::new(self.0.lanes()[lane].into(), self.1.lanes()[lane].into())
    }
}
