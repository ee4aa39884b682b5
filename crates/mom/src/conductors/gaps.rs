//! Gives each gap port a length of its own.
//!
//! A voltage that steps at the cut has a capacitance that the cells beside it decide. So it rises evenly
//! over a length that the drawing sets: formulation.md (P14).

use super::Conductors;
use crate::circuit::Circuit;
use crate::scales::clearance;
use planarem_geometry::segment::{length, middle, outward};
use planarem_geometry::{Point, edges, in_frame, ring_area};
use std::collections::HashSet;

/// A gap is this many times as long as its metal is clear of others, where it has hardly any
/// capacitance of its own, but within these fractions of its width.
const IN_HEIGHTS: f64 = 1.5;
const IN_WIDTHS: [f64; 2] = [0.125, 1.0];

/// The mean of the ramp less the step over a polygon, by Green's theorem. x is counted from the cut.
fn mean_offset(gap: f64, corners: &[Point]) -> f64 {
    let short = |x: f64| x.abs().min(gap / 2.0) - gap / 2.0;
    // Its first integral in x, and its second.
    let first = |x: f64| short(x).powi(2) / (2.0 * gap);
    let second = |x: f64| x.signum() * (short(x).powi(3) + (gap / 2.0).powi(3)) / (6.0 * gap);
    let along = |[a, b]: [Point; 2]| match (b.x - a.x).abs() > 1e-6 * gap {
        true => (b.y - a.y) * (second(b.x) - second(a.x)) / (b.x - a.x),
        false => (b.y - a.y) * first(a.x.midpoint(b.x)),
    };
    edges(corners).map(along).sum::<f64>() / ring_area(corners)
}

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
                let offset = |index: usize| {
                    let (element, local) = (&self.elements[index], |point| {
                        in_frame(outward(cut), point - middle(cut))
                    });
                    let is_beside =
                        local(element.cell.center).y.abs() < 0.6 * width && self.nets[index] == net;
                    match is_beside && !at_feeds.contains(&index) {
                        true => mean_offset(
                            gap,
                            &Vec::from_iter(element.quad().corners().iter().copied().map(local)),
                        ),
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
