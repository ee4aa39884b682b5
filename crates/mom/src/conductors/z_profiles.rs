//! Cuts the height of a circuit into z-profiles: sheets, and the z-segments of walls.

use super::{ConductorModels, MetalModel, ViaModel, wires};
use crate::accuracy::Policy;
use crate::circuit::{Circuit, Metal, Return};
use crate::diagnostic::{Diagnostic, shown};
use crate::sections::wall_cut;
use planarem_codes::Code;
use planarem_green::{Flow, ZProfile};

/// In one dielectric layer, since the tables grow as the square of the z-profiles.
const MOST_SEGMENTS: usize = 8;
/// A wall that is this many depths 1/|γ| high has a skin, and above this fraction of the metal's
/// width it carries a tenth of the current or more.
const SKIN_IN_DEPTHS: f64 = 3.0;
const TALL_FRACTION: f64 = 0.1;
/// Closer still to another conductor, the current leaves the walls for the face.
const MOST_FACING_SEGMENTS: usize = 3;
/// A probe's foot ends with a z-segment that ends within this fraction of its height.
const FOOT_LEEWAY: f64 = 0.05;
/// A cut that is there already stands in for another within this fraction of that one's z-segment.
const CUT_LEEWAY: f64 = 0.35;
/// Half of what the policy asks for.
const FEWEST_SEGMENTS_PER_WAVELENGTH: f64 = 15.0;

/// Rising, and none overlapping another.
#[derive(Clone, Debug)]
pub struct ZProfiles {
    pub all: Vec<ZProfile>,
    /// Heights this close are the same.
    pub coincident: f64,
    /// That of the policy.
    pub wire_growth: f64,
    /// The bottom of each coated metal, and the panels of its walls. Its coatings cut those into more z-segments.
    coated: Vec<(f64, usize)>,
}

impl ZProfiles {
    /// `longest` is the greatest height of a z-segment, and `wavelength` that in the densest medium.
    pub fn new(
        circuit: &Circuit,
        models: &ConductorModels,
        [longest, wavelength]: [f64; 2],
        policy: &Policy,
        warnings: &mut Vec<Diagnostic>,
    ) -> Self {
        let drawn = models
            .metals
            .iter()
            .zip(&circuit.metals)
            .filter(|(model, metal)| !metal.rings.is_empty() && !model.is_plane);
        let drawn: Vec<_> = drawn.map(|(model, _)| model).collect();
        let mut all: Vec<_> =
            drawn.iter().flat_map(|model| model.faces()).map(|&z| ZProfile::sheet(z)).collect();
        all.extend(
            (0..circuit.metals.len())
                .filter(|&own| circuit.is_plane(own))
                .flat_map(|own| in_plane(circuit, own)),
        );
        let caps = Vec::from_iter(drawn.iter().filter_map(|own| own.cap.as_ref()));
        all.extend(caps.iter().map(|own| ZProfile::sheet(own.heights[1])));
        // A z-segment may span several coatings, which costs no unknowns for the faces between them.
        let is_inner = |face: f64| {
            let slack = circuit.stack.coincident();
            drawn.iter().filter_map(|own| Some((own.heights, own.cap.as_ref()?))).any(
                |([bottom, top], cap)| {
                    let (roof, floor) =
                        (cap.heights[1], if cap.is_lumped { bottom } else { cap.heights[0] });
                    (bottom..roof).contains(&face)
                        && [bottom, top, floor, roof].iter().all(|own| (own - face).abs() > slack)
                },
            )
        };
        let is_lumped = |model: &MetalModel| model.cap.as_ref().is_some_and(|own| own.is_lumped);
        let (faces, mut coated) =
            (Vec::from_iter(circuit.stack.faces().filter(|&own| !is_inner(own))), Vec::new());
        for layer in faces.windows(2) {
            let (low, thickness) = (layer[0], layer[1] - layer[0]);
            let holds = |[bottom, top]: [f64; 2]| (bottom..top).contains(&(low + thickness / 2.0));
            let walls = drawn.iter().find(|model| holds(model.heights));
            if circuit.stack.planes.iter().any(|own| holds(own.heights)) {
                continue;
            }
            if let Some(model) = walls.filter(|own| own.is_coated) {
                let [bottom, top] = model.heights;
                let count = (((top - bottom) / longest).ceil() as usize)
                    .max(wall_segments(model, policy))
                    .clamp(1, if is_lumped(model) { 1 } else { MOST_SEGMENTS });
                coated.push((bottom, count));
                let nominal = |own: usize| bottom + (top - bottom) * wall_cut(own, count);
                let leeway = |own: usize| {
                    CUT_LEEWAY
                        * (nominal(own + 1) - nominal(own)).min(nominal(own) - nominal(own - 1))
                };
                let inner = (1..count).filter(|&own| {
                    (low + leeway(own)..layer[1] - leeway(own)).contains(&nominal(own))
                });
                let cuts =
                    Vec::from_iter([low].into_iter().chain(inner.map(nominal)).chain([layer[1]]));
                all.extend(cuts.windows(2).map(|ends| ZProfile::segment([ends[0], ends[1]])));
                continue;
            }
            let of_wires =
                wires::cuts(circuit, &models.wires, [low, layer[1]], [policy.wire_growth, longest]);
            if walls.is_none()
                && !models.vias.iter().any(|via| holds(via.heights))
                && !caps.iter().any(|own| own.has_sides() && !own.is_lumped && holds(own.heights))
            {
                all.extend(of_wires.windows(2).map(|ends| ZProfile::segment([ends[0], ends[1]])));
                continue;
            }

            // A via that passes through a plane has a charge beside it, which one segment cannot hold.
            let is_passed = |[bottom, top]: [f64; 2]| {
                (top - low).abs().min((bottom - layer[1]).abs()) <= circuit.stack.coincident()
                    && models.vias.iter().any(|via| via.heights[0] < bottom && top < via.heights[1])
            };
            let fewest =
                1 + usize::from(circuit.stack.planes.iter().any(|own| is_passed(own.heights)));
            let of_wall = walls.map_or(fewest, |model| wall_segments(model, policy));
            let count =
                ((thickness / longest).ceil() as usize).max(of_wall).clamp(1, MOST_SEGMENTS);
            warnings.extend(long_via(thickness, count as f64 * wavelength / thickness));
            let step = |i: usize| {
                low + thickness * walls.map_or(i as f64 / count as f64, |_| wall_cut(i, count))
            };
            let mut cuts: Vec<_> = (0..count).map(step).chain([layer[1]]).collect();
            for [bottom, top] in models.vias.iter().filter_map(ViaModel::foot) {
                for end in [bottom, top].into_iter().filter(|_| walls.is_none()) {
                    let next = cuts.partition_point(|&cut| cut < end);
                    let is_clear = |cut: &f64| (cut - end).abs() > FOOT_LEEWAY * (top - bottom);
                    if (1..cuts.len()).contains(&next) && cuts.iter().all(is_clear) {
                        cuts.insert(next, end);
                    }
                }
            }
            for step in of_wires.windows(2).filter(|_| walls.is_none()) {
                if cuts.iter().all(|cut| (cut - step[1]).abs() > CUT_LEEWAY * (step[1] - step[0])) {
                    cuts.insert(cuts.partition_point(|&cut| cut < step[1]), step[1]);
                }
            }
            all.extend(cuts.windows(2).map(|ends| ZProfile::segment([ends[0], ends[1]])));
        }
        all.sort_by(|a, b| (a.low + a.high).total_cmp(&(b.low + b.high)));
        Self {
            all,
            coincident: circuit.stack.coincident(),
            wire_growth: policy.wire_growth,
            coated,
        }
    }

    /// How many panels the sections of a metal have in its wall.
    pub fn wall_panels(&self, heights: [f64; 2]) -> usize {
        self.coated
            .iter()
            .find(|own| own.0 == heights[0])
            .map_or_else(|| self.segments(heights).count(), |own| own.1)
    }

    pub fn sheet_at(&self, height: f64) -> u32 {
        self.all.partition_point(|z_profile| z_profile.low < height - self.coincident) as u32
    }

    /// That of a plane whose bottom is at `height`, if it has one.
    pub fn in_plane(&self, height: f64, flow: Flow) -> Option<u32> {
        self.all
            .iter()
            .position(|own| own.flow == flow && (own.low - height).abs() <= self.coincident)
            .map(|own| own as u32)
    }

    /// The numbers of the z-segments between two heights.
    pub fn segments(&self, [low, high]: [f64; 2]) -> impl Iterator<Item = usize> + '_ {
        let within = self.sheet_at(low) as usize..self.sheet_at(high) as usize;
        within.filter(|&z_profile| self.all[z_profile].thickness() > 0.0)
    }
}

/// Those that a plane may need.
fn in_plane(circuit: &Circuit, index: usize) -> impl Iterator<Item = ZProfile> {
    let metal @ Metal { heights: [bottom, top], .. } = &circuit.metals[index];
    let (is_open, is_lossy) = (!metal.rings.is_empty(), metal.plate().is_some());
    let has_terminal =
        circuit.lumped_ports().any(|(_, port)| port.terminals().any(|own| own.metal() == index));
    let has_link = circuit.lumped_ports().any(|(_, port)| {
        port.is_pin || !port.other_returns.is_empty() || matches!(port.back, Return::Terminal(_))
    });
    let has_foot = circuit.lumped_ports().next().is_some()
        || circuit.bonds(index).next().is_some()
        || circuit.vias.iter().any(|via| via.joins.contains(&index))
        || circuit.line_ports().any(|(_, line)| !line.grounds.is_empty());
    let flows = [
        (Flow::Opening, is_open),
        (Flow::Rim, is_open && is_lossy && top > bottom),
        (Flow::String, is_open && has_foot || has_terminal),
        (Flow::Foot, is_lossy && has_link),
    ];
    flows
        .into_iter()
        .filter(|own| own.1)
        .map(|(flow, _)| ZProfile { flow, ..ZProfile::sheet(*bottom) })
}

fn wall_segments(model: &MetalModel, policy: &Policy) -> usize {
    let height = model.heights[1] - model.heights[0];
    let parts = |scale: f64| (height / (policy.wall_segment * scale) - 1e-6).ceil() as usize;
    let has_skin = model.crowding.is_some_and(|depth| height > SKIN_IN_DEPTHS * depth);
    let facing = 2.0 * model.clearance;
    if !has_skin {
        return parts(model.narrowest);
    }
    let least =
        if height > TALL_FRACTION * model.narrowest.min(facing) { policy.skin_segments } else { 1 };
    parts(model.narrowest).max(parts(facing).min(MOST_FACING_SEGMENTS)).max(least)
}

fn long_via(thickness: f64, per_wavelength: f64) -> Option<Diagnostic> {
    let cause = format!(
        "a via crosses a layer {} thick in only {per_wavelength:.1} steps per wavelength at the top \
         of the sweep, and its current is unreliable below {FEWEST_SEGMENTS_PER_WAVELENGTH}",
        shown(thickness)
    );
    let remedy = "raise the mesh frequency, or list the layer as several thinner ones";
    (per_wavelength < FEWEST_SEGMENTS_PER_WAVELENGTH)
        .then(|| Diagnostic::new(Code::LongVia, cause, remedy))
}
