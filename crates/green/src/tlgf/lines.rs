//! The stack at one frequency as a chain of sections, cut wherever a z-profile begins or ends.

use super::section::{Permittivity, Section, Termination};
use crate::error::{GreenError, require_physical, require_positive};
use num_complex::Complex64;
use planarem_media::{Stack, vacuum_wavenumber};

/// How a current is spread over z: a sheet if the two heights are equal, and otherwise uniformly
/// over a z-segment within one medium.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct ZProfile {
    pub low: f64,
    pub high: f64,
}

impl ZProfile {
    pub fn sheet(height: f64) -> Self {
        Self { low: height, high: height }
    }

    pub fn thickness(&self) -> f64 {
        self.high - self.low
    }
}

/// A z-profile's two planes. Plane n has n sections under it, so a z-segment fills section `low`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Span {
    pub low: usize,
    pub high: usize,
}

impl Span {
    pub fn plane(plane: usize) -> Self {
        Self { low: plane, high: plane }
    }

    pub fn is_segment(self) -> bool {
        self.low < self.high
    }
}

#[derive(Clone, Debug)]
pub(crate) struct TransmissionLines {
    pub frequency: f64,
    pub k0: f64,
    /// Bottom to top.
    pub sections: Vec<Section>,
    /// Below and above.
    pub ends: [Termination; 2],
    /// One for each z-profile.
    pub spans: Vec<Span>,
}

impl TransmissionLines {
    /// `profiles` rise and do not overlap.
    pub fn new(stack: &Stack, frequency: f64, profiles: &[ZProfile]) -> Result<Self, GreenError> {
        require_positive("frequency", frequency)?;
        require_physical(stack)?;
        let ends = [stack.below, stack.above].map(|side| Termination::new(side, frequency));
        let [below, above] = ends.map(Termination::half_space);
        let (total, coincident) = (stack.thickness(), stack.coincident());
        let heights: Vec<_> = profiles.iter().flat_map(|z| [z.low, z.high]).collect();
        for &height in &heights {
            let buried = (height < -coincident && below.is_none())
                || (height > total + coincident && above.is_none());
            if buried || !height.is_finite() {
                return Err(GreenError::HeightOutsideStack(height));
            }
        }
        let layers = stack.layers.iter().map(|layer| Permittivity::new(layer.medium, frequency));
        let media_tops = (below.map(|permittivity| (0.0, permittivity)).into_iter())
            .chain(stack.faces().skip(1).zip(layers))
            .chain(above.map(|permittivity| (heights[heights.len() - 1], permittivity)));
        let (mut sections, mut tops, mut bottom) = (Vec::new(), Vec::new(), heights[0].min(0.0));
        for (medium_top, permittivity) in media_tops {
            let inner = heights.iter().copied().filter(|&height| height < medium_top - coincident);
            for top in inner.chain([medium_top]) {
                if top > bottom + coincident {
                    sections.push(Section { thickness: top - bottom, permittivity });
                    tops.push(top);
                    bottom = top;
                }
            }
        }
        let plane = |height: f64| tops.partition_point(|&top| top <= height + coincident);
        let spans: Vec<_> =
            profiles.iter().map(|z| Span { low: plane(z.low), high: plane(z.high) }).collect();
        assert!(spans.is_sorted_by(|a, b| a.high <= b.low), "z-profiles rise");
        assert!(spans.iter().all(|span| span.high - span.low <= 1), "z-segments have one medium");
        Ok(Self { frequency, k0: vacuum_wavenumber(frequency), sections, ends, spans })
    }

    /// The lowest plane of any z-profile, and the highest.
    pub fn outer_planes(&self) -> [usize; 2] {
        [self.spans[0].low, self.spans[self.spans.len() - 1].high]
    }

    /// Whether both ends are ground planes.
    pub fn is_closed(&self) -> bool {
        self.ends.iter().all(|end| end.half_space().is_none())
    }

    /// The permittivity below and above `plane`. `None` is a ground plane.
    pub fn beside(&self, plane: usize) -> [Option<Permittivity>; 2] {
        let permittivity = |index: usize| self.sections.get(index).map(|s| s.permittivity);
        let [below, above] = self.ends.map(Termination::half_space);
        [plane.checked_sub(1).and_then(permittivity).or(below), permittivity(plane).or(above)]
    }

    /// Along both axes of every medium.
    pub fn permittivities(&self) -> impl Iterator<Item = Complex64> + '_ {
        self.media().flat_map(|own| [own.horizontal, own.vertical])
    }

    pub fn media(&self) -> impl Iterator<Item = Permittivity> + '_ {
        let half_spaces = self.ends.into_iter().filter_map(Termination::half_space);
        self.sections.iter().map(|section| section.permittivity).chain(half_spaces)
    }
}
