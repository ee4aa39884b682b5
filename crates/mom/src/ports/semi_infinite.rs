//! A feed as the mesh and the other feeds see it: its own cells nearby, and a few points far away.

use super::cross_section::CrossSection;
use super::panels::{Panel, panels};
use super::placement::Placement;
use super::waves::{Amplitudes, Pattern, combine};
use crate::gauss;
use crate::integrals::{Cell, Current};
use planarem_geometry::segment::distance_between;
use planarem_geometry::{Point, Rect, Segment, Vector, edges};
use rayon::prelude::*;
use std::ops::Range;

/// The fraction of the field that the points across a strip may miss.
const ACROSS_TOLERANCE: f64 = 2e-3;
const MOST_POINTS_ACROSS: usize = 10;
/// Points get this fraction of a period as their size, so that the near integrals can take them.
const POINT_SIZE: f64 = 1e-3;
/// Hidden metal comes back into the feed's view over this many fringes to its side.
const REVEAL_FRINGES: f64 = 3.0;

/// What looks at a feed.
pub struct Surroundings<'a> {
    pub mesh: &'a [Cell],
    /// By z-profile, whether no plane hides it.
    pub in_view: Vec<bool>,
    /// The outlines of the other feeds.
    pub other_feeds: Vec<Segment>,
    pub bounds: Rect,
    /// The wavenumber of the far field at the top frequency.
    pub wavenumber: f64,
}

/// A point across a strip, and what it takes of each cell's zeroth and first moment.
#[derive(Clone, Debug)]
struct Filament {
    position: f64,
    cells: Range<usize>,
    fractions: Vec<[f64; 2]>,
}

#[derive(Clone, Debug)]
struct Stretch {
    panel: Panel,
    /// By period and node, what the node takes of the period's zeroth and first moment.
    fractions: Vec<[f64; 2]>,
    /// Empty for a single period, which keeps its cells.
    filaments: Vec<Filament>,
}

#[derive(Clone, Debug)]
pub struct SemiInfiniteLine {
    outward: Vector,
    stretches: Vec<Stretch>,
    pub cells: Vec<Cell>,
    /// How much of the feed's field each cell of the mesh sees.
    pub visibility: Vec<f64>,
}

impl SemiInfiniteLine {
    /// `window` is in periods.
    pub fn new(
        placement: &Placement,
        section: &CrossSection,
        window: f64,
        around: &Surroundings,
    ) -> Self {
        let CrossSection { period, bands, .. } = section;
        let visibility: Vec<_> =
            around.mesh.iter().map(|cell| visibility(placement, cell)).collect();
        let seen =
            around.mesh.iter().zip(&visibility).filter(|(cell, fraction)| {
                **fraction > 0.0 && around.in_view[cell.z_profile as usize]
            });
        let observers: Vec<_> = seen.map(|(cell, _)| placement.bounds_of(cell)).collect();
        let distance = |span: [f64; 2]| {
            let (along, mut least) = (span.map(|position| position * period), f64::INFINITY);
            for strip in placement.conductors() {
                let own = Rect::from_intervals(0, along, strip.across);
                let distances =
                    observers.par_iter().with_min_len(8192).map(|cell| own.distance(cell));
                least = distances.reduce(|| least, f64::min);
                for side in edges(placement.corridor(strip, along).corners()) {
                    let gaps =
                        around.other_feeds.iter().map(|&other| distance_between(side, other));
                    least = gaps.fold(least, f64::min);
                }
            }
            least
        };

        let usable = |distance: f64| {
            if distance < placement.widest() / 2.0 { 0.0 } else { distance / period }
        };
        let panels = panels(window.ceil() as usize, around.wavenumber * period, |span| {
            usable(distance(span))
        });

        let stretch = |panel: Panel| {
            if panel.is_single() {
                return Stretch { panel, fractions: Vec::new(), filaments: Vec::new() };
            }
            let distance = distance([panel.periods.start as f64, panel.periods.end as f64]);
            let of_band =
                |band| filaments(section, band, filament_count(section, band, distance, around));
            let of_period = |k: usize| {
                let nodes = &panel.nodes;
                (0..nodes.len()).map(move |own| {
                    gauss::lagrange_moments(nodes, own, [k as f64, k as f64 + 1.0], 3)
                })
            };
            let fractions = panel.periods.clone().flat_map(of_period).collect();
            Stretch { panel, fractions, filaments: bands.iter().flat_map(of_band).collect() }
        };
        Self::laid(placement, section, panels.into_iter().map(stretch).collect(), visibility)
    }

    /// With the same panels and as many filaments, for a feed that has been moved a little.
    pub fn moved(&self, placement: &Placement, section: &CrossSection) -> Self {
        let stretch = |own: &Stretch| {
            let bands = own.filaments.chunk_by(|a, b| a.cells == b.cells);
            Stretch {
                filaments: bands
                    .flat_map(|band| filaments(section, &band[0].cells, band.len()))
                    .collect(),
                ..own.clone()
            }
        };
        Self::laid(
            placement,
            section,
            self.stretches.iter().map(stretch).collect(),
            self.visibility.clone(),
        )
    }

    fn laid(
        placement: &Placement,
        CrossSection { period, columns, .. }: &CrossSection,
        stretches: Vec<Stretch>,
        visibility: Vec<f64>,
    ) -> Self {
        let cell = |[x, y]: [f64; 2], size: Vector, column: usize| {
            Cell::rectangle(placement.global(x * period, y), placement.outward, size)
                .on_profile_of(&columns[column].cell)
        };
        let (mut cells, point) = (Vec::new(), Vector::splat(POINT_SIZE * period));
        for Stretch { panel, filaments, .. } in &stretches {
            let whole = columns.iter().enumerate().filter(|_| panel.is_single());
            cells.extend(whole.map(|(index, own)| {
                cell([panel.periods.start as f64 + 0.5, own.cell.center.y], own.cell.size, index)
            }));
            for &node in &panel.nodes {
                cells.extend(
                    filaments.iter().map(|own| cell([node, own.position], point, own.cells.start)),
                );
            }
        }
        Self { outward: placement.outward, stretches, cells, visibility }
    }

    /// The currents on [`Self::cells`] of a wave with one entry of `sequence` for each period.
    pub fn currents(&self, sequence: &[Amplitudes], patterns: &[Pattern]) -> Vec<Current> {
        let mut currents = Vec::with_capacity(self.cells.len());
        for Stretch { panel, fractions, filaments } in &self.stretches {
            let periods = &sequence
                [panel.periods.start.min(sequence.len())..panel.periods.end.min(sequence.len())];
            if panel.is_single() {
                let amplitudes = periods.first().copied().unwrap_or_default();
                currents.extend(patterns.iter().map(|pattern| combine(pattern, &amplitudes)));
                continue;
            }
            for node in 0..panel.nodes.len() {
                let mut sums = Amplitudes::default();
                for (amplitudes, [zeroth, first]) in
                    periods.iter().zip(fractions[node..].iter().step_by(panel.nodes.len()))
                {
                    sums = [
                        sums[0] + amplitudes[0] * zeroth + amplitudes[1] * first,
                        sums[1] + amplitudes[1] * zeroth,
                        sums[2] + amplitudes[2] * zeroth,
                    ];
                }
                currents.extend(filaments.iter().map(|filament| filament.gather(patterns, &sums)));
            }
        }
        let turned = |(current, cell): (Current, &Cell)| current.on_rectangle(self.outward, cell);
        currents.into_iter().zip(&self.cells).map(turned).collect()
    }
}

impl Filament {
    fn gather(&self, patterns: &[Pattern], amplitudes: &Amplitudes) -> Current {
        let mut point = Current::default();
        for (pattern, [zeroth, first]) in patterns[self.cells.clone()].iter().zip(&self.fractions) {
            let cell = combine(pattern, amplitudes);
            point.divergence += cell.divergence * zeroth;
            point.vertical += cell.vertical * zeroth;
            point.zeroth[0] += cell.zeroth[0] * zeroth;
            point.zeroth[1] += cell.zeroth[1] * zeroth + cell.first[1] * first;
        }
        point
    }
}

fn filament_count(
    section: &CrossSection,
    band: &Range<usize>,
    distance: f64,
    around: &Surroundings,
) -> usize {
    let fewest = if band.start < section.exits.len() {
        2 - section.columns[band.start].cell.is_wall as usize
    } else {
        band.len().min(2)
    };
    let width = section.span(band.end - 1)[1] - section.span(band.start)[0];
    // Seen from far along the feed, the strip is end on and its width adds no phase.
    let obliquity = (around.bounds.longer_side() / distance).min(1.0);
    let variation = (width / distance).max(width * around.wavenumber * obliquity) / 4.0;
    let count = (ACROSS_TOLERANCE.ln() / variation.min(0.9).ln()).ceil() as usize;
    count.clamp(fewest, MOST_POINTS_ACROSS)
}

fn filaments(section: &CrossSection, band: &Range<usize>, count: usize) -> Vec<Filament> {
    let columns: Vec<_> = band.clone().map(|column| section.span(column)).collect();
    let nodes: Vec<_> = gauss::over(count, [columns[0][0], columns[columns.len() - 1][1]])
        .map(|(node, _)| node)
        .collect();
    let filament = |own: usize| {
        let moments = columns.iter().map(|&column| gauss::lagrange_moments(&nodes, own, column, 6));
        Filament { position: nodes[own], cells: band.clone(), fractions: moments.collect() }
    };
    (0..nodes.len()).map(filament).collect()
}

fn visibility(placement: &Placement, cell: &Cell) -> f64 {
    let Some(fade) = placement.fade else { return 1.0 };
    let rise = |t: f64| t.clamp(0.0, 1.0).powi(2) * (3.0 - 2.0 * t.clamp(0.0, 1.0));
    let Point { x, y } = placement.local(cell.center);
    let ahead = rise(x / fade);
    let aside = rise((placement.gap_to(y) / placement.substrate.fringe() - 1.0) / REVEAL_FRINGES);
    1.0 - ahead * (1.0 - aside)
}
