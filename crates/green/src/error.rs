//! Why a Green's function cannot be computed.

use planarem_media::{Dielectric, Stack};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum GreenError {
    #[error("the {name} must be positive and finite, but it is {value}")]
    NotPositive { name: &'static str, value: f64 },
    #[error("a medium needs a finite er of at least 1, and finite losses that are not negative")]
    UnphysicalDielectric,
    #[error("the height {0} m is outside the stack")]
    HeightOutsideStack(f64),
    #[error(
        "at {frequency:e} Hz, {distance:.3e} m is {wavelengths:.0} wavelengths in the densest layer, \
         and the limit is {limit}: lower the frequency, or replace a layer that conducts like a \
         metal by a ground plane"
    )]
    TooManyWavelengths { frequency: f64, distance: f64, wavelengths: f64, limit: f64 },
    #[error(
        "{0:e} Hz is the cut-off of a wave between the two ground planes, where the field is \
         infinite: move the frequency by 0.01 %, or give the dielectric a loss tangent"
    )]
    AtCutOff(f64),
    #[error("the Green's function is not finite at {frequency:e} Hz and {distance:.3e} m")]
    NotFinite { frequency: f64, distance: f64 },
}

pub(crate) fn require_positive(name: &'static str, value: f64) -> Result<(), GreenError> {
    (value > 0.0 && value.is_finite()).then_some(()).ok_or(GreenError::NotPositive { name, value })
}

pub(crate) fn require_physical(stack: &Stack) -> Result<(), GreenError> {
    for layer in &stack.layers {
        require_positive("thickness of a layer", layer.thickness)?;
    }
    let is_physical = |Dielectric { er, loss_tangent, conductivity, .. }| {
        [er - 1.0, loss_tangent, conductivity].iter().all(|x| (0.0..f64::INFINITY).contains(x))
    };
    stack.axes().all(is_physical).then_some(()).ok_or(GreenError::UnphysicalDielectric)
}
