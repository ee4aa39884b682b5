//! The cells of each feed, which need no kernel. They are known before the set-up, for its forecast.

use super::cross_section::CrossSection;
use super::placement::Placement;
use super::semi_infinite::{SemiInfiniteLine, Surroundings};
use super::window::LEAST_PERIODS;
use crate::circuit::Circuit;
use crate::integrals::Cell;
use planarem_geometry::{Rect, Segment};
use planarem_green::{ZProfile, far_wavenumber};
use rayon::prelude::*;

#[derive(Clone, Debug)]
pub struct FeedPlan {
    pub placement: Placement,
    pub section: CrossSection,
    /// The longest window, in periods.
    pub window: f64,
    /// As far as that reaches.
    pub outlines: Vec<Segment>,
    pub semi_infinite: SemiInfiniteLine,
    /// The feeds that are hidden from this one.
    pub crossed: Vec<usize>,
}

impl FeedPlan {
    /// Whether the two have the same modes.
    pub fn is_like(&self, other: &Self) -> bool {
        let agree = |a: f64, b: f64| (a - b).abs() <= 1e-9 * a;
        self.section.is_like(&other.section)
            && agree(self.window, other.window)
            && agree(self.placement.substrate.height, other.placement.substrate.height)
    }

    /// The same feed after it has been moved a little. `None` if it has other cells.
    pub fn moved(&self, (placement, section): (Placement, CrossSection)) -> Option<Self> {
        (section.bands == self.section.bands && section.parts() == self.section.parts()).then(
            || Self {
                semi_infinite: self.semi_infinite.moved(&placement, &section),
                outlines: self.outlines.clone(),
                crossed: self.crossed.clone(),
                window: self.window,
                placement,
                section,
            },
        )
    }

    /// `bounds` are those of the `mesh`.
    pub fn all(
        placed: &[(Placement, CrossSection)],
        (circuit, z_profiles): (&Circuit, &[ZProfile]),
        top_frequency: f64,
        mesh: &[Cell],
        bounds: Rect,
    ) -> Vec<Self> {
        let stack = &circuit.stack;
        let regions = Vec::from_iter(
            z_profiles.iter().map(|own| stack.regions_at(own.low.midpoint(own.high))),
        );
        let window = |(feed, section): &(Placement, CrossSection)| {
            (feed.window(stack, top_frequency) / section.period).max(2.0 * LEAST_PERIODS)
        };
        let outlines =
            |own: &(Placement, CrossSection)| own.0.outlines(window(own).ceil() * own.1.period);
        let wavenumber = far_wavenumber(stack, top_frequency);
        let plan = |(index, own): (usize, &(Placement, CrossSection))| {
            let (placement, section) = own.clone();
            let others = (0..placed.len()).filter(|&other| other != index);
            let (crossed, seen): (Vec<_>, Vec<_>) =
                others.partition(|&other| placement.meets(&placed[other].0));
            let other_feeds = seen
                .into_iter()
                .filter(|&other| placement.sees(&placed[other].0.regions))
                .flat_map(|other| outlines(&placed[other]))
                .collect();
            let around = Surroundings {
                mesh,
                in_view: regions.iter().map(|own| placement.sees(own)).collect(),
                other_feeds,
                bounds,
                wavenumber,
            };
            let (window, outlines) = (window(own), outlines(own).into_iter().collect());
            let semi_infinite = SemiInfiniteLine::new(&placement, &section, window, &around);
            Self { placement, section, window, outlines, semi_infinite, crossed }
        };
        placed.par_iter().enumerate().map(plan).collect()
    }
}
