//! Refuses a probe or an ideal connection that cannot work, and warns of one that is hardly meant.

use super::field::{Field, Read};
use super::placing::{Placer, misplaced};
use crate::diagnostic::Code;
use crate::units::figures;
use planarem_geometry::segment::{
    alongside, crossing, distance_between, distance_to, length, middle, point_along,
};
use planarem_geometry::{Segment, contains, edges};
use planarem_mom::{End, LumpedPort, Return, Terminal};

/// Metal this many wavelengths across, and clear of any ground plane, may be an antenna. An ideal
/// connection should then be shorter than this fraction of it.
const RADIATING_SIZE: f64 = 0.25;
const SILENT_FRACTION: f64 = 0.005;
/// A probe outweighs the layout if it is this many times longer than it is wide, and longer than this
/// fraction of the layout.
const SLENDER: f64 = 8.0;
const TELLING_FRACTION: f64 = 0.25;

/// In S/m: silicon of 1 kΩ·cm. No laminate conducts as well.
const SEMICONDUCTOR: f64 = 0.1;

/// Whether two terminals share some metal.
pub fn overlap(a: Terminal, b: Terminal, tolerance: f64) -> bool {
    use Terminal::*;
    a.metal() == b.metal()
        && match (a, b) {
            (Edge(a) | Stretch(a), Edge(b) | Stretch(b)) => {
                alongside(a.ends, b.ends, tolerance).is_some()
            }
            (Disc { .. }, Disc { .. }) => {
                a.center().distance(b.center()) < (a.width() + b.width()) / 2.0 - tolerance
            }
            _ => false,
        }
}

impl Placer<'_> {
    pub fn check_connection(&self, at: Field, port: &LumpedPort) -> Read<()> {
        let clearance = if let Terminal::Disc { radius, .. } = port.terminal {
            radius
        } else {
            self.geometry.tolerance
        };
        self.geometry.require_inside(at, &self.name, port.terminal.center(), clearance)?;
        if port.has_probe() {
            self.check_probe(at, port)?;
        } else if let Return::Facing(plane) = port.back {
            self.check_return(at, port.terminal, plane);
        }
        port.returns().try_for_each(|back| self.check_link(at, port, back))
    }

    fn shorted(&self, how: &str) -> String {
        format!("{} is shorted to its own return: {how}", self.name)
    }

    fn size_of(&self, metals: impl Iterator<Item = usize>) -> f64 {
        self.geometry.size_of(self.stackup, metals)
    }

    /// Of a pin to a ground plane. One that passes a drawn ground was probably meant to return to that.
    fn check_return(&self, at: Field, terminal: Terminal, plane: End) {
        let mut ends = [End::Metal(terminal.metal()), plane];
        ends.sort();
        let ([low, high], remedy) = (self.stackup.span(ends), "give it a `return` nearby");
        self.warn_if_long(at, "has an ideal connection", high - low, remedy);
        let (own, place) = (End::Metal(terminal.metal()), self.inside(terminal));
        let is_passed = |&metal: &usize| {
            own.min(plane) < End::Metal(metal)
                && End::Metal(metal) < own.max(plane)
                && contains(&self.geometry.metals[metal], place)
        };
        if let Some(metal) = (0..self.geometry.metals.len()).find(is_passed) {
            let layer = &self.stackup.metal(metal).name;
            let cause =
                format!("{} returns to the ground plane, past the metal {layer:?}", self.name);
            let remedy =
                "if that metal is its ground, name it: return = { at = [x, y], layer = \"NAME\" }";
            at.warn(Code::FarReturn, cause, remedy);
        }
    }

    fn check_probe(&self, at: Field, &LumpedPort { terminal, back, .. }: &LumpedPort) -> Read<()> {
        let mut ends = [End::Metal(terminal.metal()), back.end()];
        ends.sort();
        let is_passed = |&metal: &usize| ends[0] < End::Metal(metal) && End::Metal(metal) < ends[1];
        let mut passed = (0..self.geometry.metals.len()).filter(is_passed);
        let (tolerance, inside) = (self.geometry.tolerance, self.inside(terminal));
        let touches = |edge: Segment| match terminal {
            Terminal::Disc { center, radius, .. } => distance_to(edge, center) < radius - tolerance,
            Terminal::Edge(own) | Terminal::Stretch(own) => {
                crossing(edge, own.ends.map(|end| end + inside - terminal.center()))
                    .is_some_and(|at| own.ends.iter().all(|end| end.distance(at) > 3.0 * tolerance))
            }
        };
        let is_met = |&metal: &usize| {
            let rings = &self.geometry.metals[metal];
            contains(rings, inside) || rings.iter().flat_map(|ring| edges(ring)).any(touches)
        };
        if let Some(metal) = passed.clone().find(|&own| self.stackup.is_plane(own)) {
            let layer = &self.stackup.metal(metal).name;
            let cause = format!("the probe of {} passes through the plane {layer:?}", self.name);
            return Err(misplaced(
                at,
                cause,
                "make that plane its `return`, or draw a via through it",
            ));
        }
        if let Return::Facing(End::Metal(metal)) = back
            && self.stackup.is_plane(metal)
            && !contains(&self.geometry.metals[metal], inside)
        {
            let (layer, place) = (
                &self.stackup.metal(metal).name,
                self.geometry.show(at.context, terminal.center()),
            );
            let cause = format!(
                "the probe of {} ends in an opening of the plane {layer:?}, at {place}",
                self.name
            );
            return Err(misplaced(
                at,
                cause,
                "give it a `return` on the metal, or use kind = \"pin\"",
            ));
        }
        if let Some(metal) = passed.find(is_met) {
            let layer = &self.stackup.metal(metal).name;
            let cause = format!("the probe of {} passes through the metal {layer:?}", self.name);
            let remedy = "cut a hole there, make that metal its `return`, or use kind = \"pin\"";
            return Err(misplaced(at, cause, remedy));
        }
        let overlaps = |[low, high]: [End; 2]| low < ends[1] && ends[0] < high;
        let mut vias = self.geometry.vias.iter().filter(|via| overlaps(via.ends));
        if vias.any(|via| contains(&via.rings, inside)) {
            let remedy = "the port is a probe itself: remove the via";
            return Err(misplaced(at, self.shorted("its probe stands in a via"), remedy));
        }

        let stack = &self.stackup.stack;
        let [bottom, top] = [0, 1].map(|end| match ends[end] {
            End::Below => 0.0,
            End::Metal(metal) => self.stackup.metal(metal).heights[1 - end],
            End::Above => stack.thickness(),
        });
        let mut layers = stack.layers.iter().zip(stack.faces());
        let is_on_chip = layers.any(|(layer, low)| {
            let is_passed = (bottom..top).contains(&(low + layer.thickness / 2.0));
            is_passed
                && layer.medium.conductivity >= SEMICONDUCTOR
                && layer.thickness > terminal.width()
        });
        let layout = self.size_of(0..self.geometry.metals.len());
        if is_on_chip || top - bottom > (SLENDER * terminal.width()).max(TELLING_FRACTION * layout)
        {
            let cause = format!(
                "{} is a probe {} long{}, whose own inductance and loss are in S",
                self.name,
                at.context.unit().show(top - bottom),
                if is_on_chip { " through a conducting substrate" } else { "" }
            );
            at.warn(
                Code::LongProbe,
                cause,
                "for a chip's pin or a component's pad, use kind = \"pin\"",
            );
        }
        let foot = (top - bottom).min(planarem_mom::FOOT_IN_WIDTHS * terminal.width());
        self.warn_if_long(at, "has a probe whose source is", foot, "make the probe thinner");
        Ok(())
    }

    fn check_link(&self, at: Field, port: &LumpedPort, back: Terminal) -> Read<()> {
        let terminal = port.terminal;
        let (link, rings) =
            ([terminal.center(), back.center()], &self.geometry.metals[terminal.metal()]);
        let is_disc = |own: Terminal| matches!(own, Terminal::Disc { .. });
        let has_disc = is_disc(terminal) || is_disc(back);
        if back == terminal
            || (port.is_pin || !has_disc) && overlap(terminal, back, self.geometry.tolerance)
        {
            let cause = self.shorted("both are the same terminal");
            return Err(misplaced(at, cause, "put the return on the metal across the gap"));
        }
        let is_solid = || {
            let between = [0.01, 0.99].map(|fraction| point_along(link, fraction));
            rings
                .iter()
                .flat_map(|ring| edges(ring))
                .all(|edge| distance_between(edge, between) > 0.0)
        };
        if has_disc
            && back.metal() == terminal.metal()
            && contains(rings, middle(link))
            && is_solid()
        {
            if self.stackup.is_plane(terminal.metal()) {
                return self.no_opening(at, terminal.metal());
            }
            let cause = self.shorted("solid metal lies between them");
            at.warn(Code::ShortedSource, cause, "cut a gap between the two terminals");
        }
        self.warn_if_long(
            at,
            "has an ideal connection",
            length(link),
            "draw the line to it as metal",
        );
        let size = self.size_of([terminal.metal()].into_iter());
        let radiates = size.min(5.0 * self.stackup.clearance()) > RADIATING_SIZE * self.wavelength;
        if radiates && port.other_returns.is_empty() && length(link) > SILENT_FRACTION * size {
            let fraction = figures(100.0 * length(link) / size, 2);
            let cause = format!(
                "the ideal connection of {} spans {fraction} % of metal that can radiate, but has \
                 no field itself",
                self.name
            );
            let remedy = "that can lower an antenna's resistance by several times as much: use \
                          kind = \"gap\" in unbroken metal";
            at.warn(Code::IdealConnection, cause, remedy);
        }
        Ok(())
    }
}
