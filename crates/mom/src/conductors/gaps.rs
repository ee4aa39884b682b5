//! Gives each gap port a length of its own.
//!
//! A voltage that steps at the cut has a capacitance that the cells beside it decide. So it rises evenly
//! over a length that the drawing sets: formulation.md (P14).

use super::Conductors;
use crate::circuit::Circuit;
use crate::scales::clearance;
use planarem_geometry::in_frame;
use planarem_geometry::segment::{length, middle, outward};
use std::collections::HashSet;

/// A gap is this many times as long as its metal is clear of others, where it has hardly any
/// capacitance of its own, but within these fractions of its width.
const IN_HEIGHTS: f64 = 1.5;
const IN_WIDTHS: [f64; 2] = [0.125, 1.0];

impl Conductors<'_> {
    pub(super) fn spread_gaps(&mut self, circuit: &Circuit) {
        let ends = self.ends.iter().flatten();
        let at_feeds = ends.flat_map(|end| end.faces.iter().chain(&end.walls).flatten());
        let at_feeds: HashSet<_> = at_feeds.map(|cell| cell.exit.cell as usize).collect();
        for (metal, meshed) in self.metals.iter().enumerate() {
            for (port, cut) in circuit.cuts(metal) {
                let ([least, most], width) = (IN_WIDTHS, length(cut));
                let height = clearance(circuit, &circuit.metals[metal], |_| false);
                let gap = (IN_HEIGHTS * height).clamp(least * width, most * width);
                let Some(net) =
                    meshed.cell_at(middle(cut)).map(|own| self.nets[meshed.faces[0] + own])
                else {
                    continue;
                };
                // The integral from the cut of the ramp less the step.
                let integral = |x: f64| (x.abs().min(gap / 2.0) - gap / 2.0).powi(2) / (2.0 * gap);
                let offset = |index: usize| {
                    let cell = &self.elements[index].cell;
                    let place = in_frame(outward(cut), cell.center - middle(cut));
                    let extent = in_frame(outward(cut), cell.axis).abs().dot(cell.size);
                    let is_beside = place.y.abs() < 0.6 * width && self.nets[index] == net;
                    match is_beside && !at_feeds.contains(&index) {
                        true => {
                            (integral(place.x + extent / 2.0) - integral(place.x - extent / 2.0))
                                / extent
                        }
                        false => 0.0,
                    }
                };
                for function in &mut self.functions {
                    let halves = function
                        .halves
                        .iter()
                        .filter(|half| meshed.cells.contains(&(half.cell as usize)));
                    let share: f64 =
                        halves.map(|half| -half.divergence * offset(half.cell as usize)).sum();
                    function.sources.extend((share != 0.0).then_some((port, share)));
                }
            }
        }
    }
}
