//! The thin dielectrics whose share of the field gathers at a metal's edges.
//!
//! That share grows as the logarithm of the layer's thinness, and a mesh follows it only down to its edge row.

use crate::circuit::Circuit;
use crate::meshing::CellSizes;
use crate::scales::clearance;
use planarem_media::Dielectric;

/// Such a layer holds about this many times its thickness over the feature size of the energy.
const EDGE_ENERGY: f64 = 5.0;
/// Its loss tells above this fraction of the thick dielectrics'.
const TELLING_LOSS: f64 = 0.2;
/// Under this fraction of the feature size a layer is thin. The usual edge row is seven times as wide.
const THIN: f64 = 0.004;
/// One under this fraction of the layout is there for its share of the energy, with a loss or without.
const SURFACE_LAYER: f64 = 1e-4;

/// From a metal to the far side of the nearest such layer. `feature` is the metal's narrowest.
pub fn thin_layer(circuit: &Circuit, metal: usize, feature: f64, sizes: &CellSizes) -> Option<f64> {
    let (stack, metal) = (&circuit.stack, &circuit.metals[metal]);
    let tangent = |medium: Dielectric| {
        let permittivities = medium.axes().map(|own| own.permittivity(sizes.frequency));
        permittivities.iter().map(|own| -own.im / own.re).fold(0.0, f64::max)
    };
    let runs = stack.runs();
    let widest = (THIN * feature).max(SURFACE_LAYER * sizes.layout);
    let thick = runs.iter().filter(|(_, [low, high])| high - low > widest);
    let bulk = thick.map(|own| tangent(own.0)).fold(0.0, f64::max);
    // Between two close conductors the field is even, and the mesh has it right.
    let open = clearance(circuit, metal, |_| false);
    let reach = |&(medium, [low, high]): &(Dielectric, [f64; 2])| {
        let (thickness, gap) = (high - low, (low - metal.heights[1]).max(metal.heights[0] - high));
        let is_telling = tangent(medium) * EDGE_ENERGY * thickness / feature > TELLING_LOSS * bulk;
        let reach = thickness + gap.max(0.0);
        (reach < widest
            && reach < open / 2.0
            && (is_telling || thickness < SURFACE_LAYER * sizes.layout))
            .then_some(reach)
    };
    runs.iter().filter_map(reach).reduce(f64::min)
}
