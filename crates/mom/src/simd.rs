//! Chooses vector instructions when the program runs.

/// Evaluates an expression with the best instructions of this processor. Only what is inlined gets
/// them, so the functions that it calls must be `#[inline(always)]`.
#[macro_export]
macro_rules! vectorised {
    ($work:expr) => {
        $crate::simd::dispatch(
            #[inline(always)]
            || $work,
        )
    };
}

/// Handed straight to pulp, a closure is called through a shim that has only the baseline's
/// instructions.
#[inline(always)]
pub fn dispatch<T>(work: impl FnOnce() -> T) -> T {
    // With AVX-512 the compiler turns loops over records into gathers, which are three times slower. Only code
    // that names its vectors uses those.
    #[cfg(target_arch = "x86_64")]
    return match pulp::x86::V3::try_new() {
        Some(simd) => pulp::Simd::vectorize(simd, work),
        None => work(),
    };
    #[cfg(not(target_arch = "x86_64"))]
    pulp::Arch::new().dispatch(work)
}
