//! Tells the mesher what each metal layer must resolve.

use crate::accuracy::{MeshSettings, Policy};
use crate::circuit::{Circuit, End, Port, Return, Terminal};
use crate::conductors::{
    ConductorModels, MetalModel, THICK_FRACTION, ViaModel, contact, round_via,
};
use crate::diagnostic::{Diagnostic, Place};
use crate::enclosure::{on_walls, pours_on_walls};
use crate::ports::Placement;
use crate::scales::slow_wave;
use crate::thin_layers::thin_layer;
use planarem_codes::Code;
use planarem_geometry::segment::{distance_to, length, middle, outward};
use planarem_geometry::{Point, Rect, Ring, Segment, contains, edges, pieces};
use planarem_media::Stack;
use planarem_mesh::{Grading, Mesh, Meshes, MetalLayer, PortEdge, SlowWave, Spacing, mesh_layers};
use std::f64::consts::TAU;

/// A shorted stub has a few vias, and a pour has many.
const VIAS_IN_A_POUR: usize = 8;
/// No plane screens the charge beside a slot, so it falls off slowly, and cells may grow only this
/// fraction as fast.
const COPLANAR_GROWTH: f64 = 0.5;

pub fn spacing(
    circuit: &Circuit,
    settings: &MeshSettings,
    wavelength: f64,
    bounds: Rect,
) -> Spacing {
    if let Some(cell) = settings.cell {
        return Spacing::Uniform { cell };
    }
    let policy = settings.accuracy.policy();
    let cells = settings.cells_per_wavelength.unwrap_or(policy.cells_per_wavelength);
    let is_coplanar = circuit.line_ports().any(|(_, line)| {
        !line.slots.is_empty() || line.grounds.iter().any(|ground| ground.metal == line.edge.metal)
    });
    Spacing::Graded(Grading {
        largest_cell: (wavelength / cells).min(bounds.longer_side() / policy.cells_across_layout),
        edge_fraction: policy.edge_fraction,
        far_fraction: policy.far_fraction,
        junction_scale: policy.junction_scale,
        growth: policy.growth * if is_coplanar { COPLANAR_GROWTH } else { 1.0 },
    })
}

/// A thin layer's energy goes with the square of the charge, which needs as gentle a growth as a slot does.
pub fn with_thin_layers(spacing: Spacing, layers: &[MetalLayer], policy: Policy) -> Spacing {
    match spacing {
        Spacing::Graded(grading)
            if layers.iter().any(|own| own.thin_layer.is_some() && !own.rings.is_empty()) =>
        {
            Spacing::Graded(Grading { growth: COPLANAR_GROWTH * policy.growth, ..grading })
        }
        _ => spacing,
    }
}

/// What bounds the length of a cell.
#[derive(Clone, Debug)]
pub struct CellSizes {
    pub largest: f64,
    /// The frequency and the size of the layout that they are for.
    pub frequency: f64,
    pub layout: f64,
    /// Of each metal, scaled so that a cell may be one radian long.
    slow_waves: Vec<SlowWave>,
}

impl CellSizes {
    pub fn new(circuit: &Circuit, settings: &MeshSettings, spacing: Spacing, size: f64) -> Self {
        let cells = settings
            .cells_per_wavelength
            .unwrap_or(settings.accuracy.policy().cells_per_wavelength);
        let of_metal = |metal| match spacing {
            Spacing::Uniform { .. } => SlowWave::default(),
            Spacing::Graded(_) => {
                slow_wave(circuit, metal, settings.frequency, size).faster(TAU / cells)
            }
        };
        Self {
            largest: spacing.largest_cell().min(size),
            frequency: settings.frequency,
            layout: size,
            slow_waves: circuit.metals.iter().map(of_metal).collect(),
        }
    }

    /// Along a strip of a metal.
    pub fn along(&self, metal: usize, width: f64) -> f64 {
        self.slow_waves[metal].radian(width).min(self.largest)
    }

    pub fn period(&self, feed: &Placement) -> f64 {
        let sizes = feed
            .conductors()
            .chain(&feed.strips)
            .map(|strip| self.along(strip.edge.metal, strip.width()));
        feed.period(sizes.fold(self.largest, f64::min))
    }
}

pub fn mesh(
    all: &[MetalLayer],
    spacing: Spacing,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Mesh>, Diagnostic> {
    let Meshes { layers, unmatched } =
        mesh_layers(all, spacing).map_err(Diagnostic::from).map_err(|error| match error.place {
            Some(Place::Metal(own)) if all[own].volume.is_some() => error.at(Place::Stack),
            _ => error,
        })?;
    let metals = unmatched.into_iter().filter(|&own| all[own].volume.is_none());
    warnings.extend(metals.map(|metal| {
    let cause = "this metal could not be meshed together with one that it faces closely, so their \
                     cells do not match and the capacitance between them is less accurate";
    let remedy = "make outlines that nearly coincide equal, or move them apart";
    Diagnostic::new(Code::UnmatchedMeshes, cause, remedy).at(Place::Metal(metal))
}));
    Ok(layers)
}

/// From a metal to the nearer ground plane.
pub fn clearance(stack: &Stack, heights: [f64; 2]) -> Option<f64> {
    heights.into_iter().filter_map(|height| stack.distance_to_ground(height)).reduce(f64::min)
}

/// `rings` have their leads. With a `frame`, those of planes are their metal within it, and not their openings.
pub fn layers(
    circuit: &Circuit,
    (rings, frame): (Vec<Vec<Ring>>, Option<Rect>),
    ConductorModels { metals: conductors, vias, .. }: &ConductorModels,
    feeds: &[Placement],
    sizes: &CellSizes,
    wavelength: f64,
) -> Vec<MetalLayer> {
    let returns = returns(circuit);
    let layer = |(metal, rings): (usize, Vec<Ring>)| {
        let MetalModel { heights, is_plane, narrowest, .. } = conductors[metal];
        let is_opening = is_plane && frame.is_none();
        let to_drawn = returns.iter().filter(|(other, _)| *other != metal).map(|&(other, _)| {
            (conductors[other].heights[0] - heights[1])
                .max(heights[0] - conductors[other].heights[1])
        });
        let to_ground =
            to_drawn.chain(clearance(&circuit.stack, heights)).fold(f64::INFINITY, f64::min);
        let mut ports = Vec::new();
        for feed in feeds {
            let period = sizes.period(feed);
            let own = feed.conductors().filter(|strip| strip.edge.metal == metal);
            ports.extend(own.filter(|_| is_opening || !is_plane).map(|strip| PortEdge {
                edge: feed.port_edge(strip),
                period,
                port: feed.strips.iter().any(|own| own.edge == strip.edge).then_some(strip.port),
            }));
        }
        let mut first_cells = Vec::new();
        if circuit.walls.is_some() {
            // Simplification may have changed the edges that the grounds have there.
            ports.retain(|own| own.port.is_some());
            first_cells.extend(ports.iter().filter_map(|own| end_of_first_cell(own, &rings)));
            let is_free = |edge: &Segment| {
                ports
                    .iter()
                    .all(|own| distance_to(*edge, middle(own.edge)) > 1e-6 * length(own.edge))
            };
            for edge in Vec::from_iter(on_walls(circuit.walls, &rings).filter(is_free)) {
                let feed = feeds.iter().find(|own| own.outward.dot(outward(edge)) > 0.5);
                ports.push(PortEdge {
                    edge,
                    period: feed.map_or(sizes.largest, |own| sizes.period(own)),
                    port: None,
                });
            }
        }
        let mut junctions: Vec<_> = vias
            .iter()
            .filter(|via| via.reaches(metal))
            .flat_map(|via| via.rings.clone())
            .collect();
        let terminals = circuit.lumped_ports().flat_map(|(_, port)| port.terminals());
        let terminals: Vec<_> = terminals.filter(|end| end.metal() == metal).collect();
        let bonds = || circuit.bonds(metal).map(|(at, radius)| round_via(at, radius, 4));
        junctions.extend(terminals.iter().map(contact).chain(bonds()));
        let is_within = |terminal: &&Terminal| !matches!(terminal, Terminal::Edge(_));
        let contacts = terminals.iter().filter(is_within).map(contact).chain(bonds());
        let mut distinct_cuts: Vec<Segment> = Vec::new();
        for (_, [from, to]) in circuit.cuts(metal) {
            let is_known = distinct_cuts.iter().any(|&cut| cut == [from, to] || cut == [to, from]);
            distinct_cuts.extend((!is_known).then_some([from, to]));
        }
        MetalLayer {
            heights,
            slow_wave: sizes.slow_waves[metal],
            crowding: conductors[metal].crowding,
            thin_layer: thin_layer(circuit, metal, conductors[metal].narrowest, sizes),
            is_opening,
            has_only_bridges: false,
            has_walls: conductors[metal].is_thick()
                || is_opening && heights[1] - heights[0] > THICK_FRACTION * narrowest,
            edge_scale: (2.0 * to_ground).min(wavelength / 8.0),
            ports,
            junctions: if rings.is_empty() { Vec::new() } else { junctions },
            long_vias: (vias.iter().filter(|via| via.is_long && via.joins.contains(&metal)))
                .flat_map(|via| via.rings.clone())
                .collect(),
            contacts: contacts.chain(distinct_cuts.iter().map(|cut| cut.to_vec())).collect(),
            cuts: [distinct_cuts, first_cells].concat(),
            walls: circuit.walls,
            volume: None,
            grounded: returns
                .iter()
                .filter(|(own, _)| *own == metal && !is_plane)
                .map(|&(_, point)| point)
                .chain(frame.filter(|_| is_plane).map(|own| own.low))
                .collect(),
            bystanders: Vec::new(),
            idle_holes: Vec::new(),
            rings,
        }
    };
    let mut layers: Vec<_> = rings.into_iter().enumerate().map(layer).collect();
    // Metal that many vias join to a ground plane is a pour, and not a shorted stub.
    for (metal, layer) in layers.iter_mut().enumerate().filter(|own| !circuit.is_plane(own.0)) {
        let is_grounding =
            |via: &&ViaModel| via.reaches(metal) && circuit.is_grounding(via.ends, &via.joins);
        let points: Vec<_> = vias.iter().filter(is_grounding).map(|via| via.anchor).collect();
        let is_bridge = |piece: &[Ring]| {
            points.iter().filter(|&&point| contains(piece, point)).nth(1).is_some()
        };
        layer.has_only_bridges = !circuit.stack.planes.is_empty()
            && layer.ports.is_empty()
            && pieces(&layer.rings).all(is_bridge);
        for piece in pieces(&layer.rings) {
            let mut inside = points.iter().filter(|&&point| contains(piece, point));
            layer.grounded.extend(inside.nth(VIAS_IN_A_POUR - 1));
        }
    }
    layers
}

/// A wall port is calibrated for cells of one period. `None` if its strip is not straight for that long.
fn end_of_first_cell(&PortEdge { edge, period, .. }: &PortEdge, rings: &[Ring]) -> Option<Segment> {
    let (inward, margin) = (-outward(edge).round(), 1e-6 * length(edge));
    let strip = Rect::spanning([edge[0], edge[1] + 1.4 * period * inward]).grown(margin);
    let within = rings
        .iter()
        .flat_map(|ring| edges(ring))
        .filter(|own| own.iter().any(|&end| strip.contains(end)));
    let is_side = |own: Segment| {
        (own[1] - own[0]).perp_dot(inward).abs() < margin
            && length(own) > 1.4 * period
            && own.iter().any(|end| (*end - edge[0]).dot(inward).abs() < margin)
    };
    (within.filter(|&own| !is_side(own)).count() == 1)
        .then(|| edge.map(|end| end + period * inward))
}

/// A point on each pour that a wall grounds, on each drawn ground of a line port, and where a probe or a pin returns on another metal.
fn returns(circuit: &Circuit) -> Vec<(usize, Point)> {
    let of_port = |port: &Port| match port {
        Port::Line(line) => {
            line.grounds.iter().map(|edge| (edge.metal, middle(edge.ends))).collect()
        }
        Port::Lumped(port) => match port.back {
            Return::Facing(End::Metal(metal)) => vec![(metal, port.terminal.center())],
            _ if port.is_pin => {
                let others = port.returns().filter(|back| back.metal() != port.terminal.metal());
                others.map(|back| (back.metal(), back.center())).collect()
            }
            _ => Vec::new(),
        },
        Port::Gap { .. } => Vec::new(),
    };
    let pours = pours_on_walls(circuit).into_iter().map(|edge| (edge.metal, middle(edge.ends)));
    circuit
        .ports
        .iter()
        .flat_map(of_port)
        .chain(pours)
        .chain(circuit.on_nets(|own| &own.grounded))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPACING: Spacing = Spacing::Uniform { cell: 0.5e-3 };

    fn plate(number: u8, millimetres: &[[f64; 2]]) -> MetalLayer {
        let ring = millimetres.iter().map(|&vertex| 1e-3 * Point::from(vertex)).collect();
        let heights = [1e-5 * f64::from(number); 2];
        MetalLayer { rings: vec![ring], heights, edge_scale: 1e-3, ..MetalLayer::default() }
    }

    #[test]
    fn each_metal_that_was_meshed_alone_gets_a_warning() {
        // One triangulation holds at most 64 layers.
        let triangle = |number| plate(number, &[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]);
        let mut warnings = Vec::new();
        mesh(&Vec::from_iter((0..65).map(triangle)), SPACING, &mut warnings).unwrap();
        let found = warnings.iter().map(|warning| (warning.code, warning.place));
        assert!(found.eq((0..65).map(|metal| (Code::UnmatchedMeshes, Some(Place::Metal(metal))))));
    }

    #[test]
    fn an_outline_that_cannot_be_triangulated_is_not_called_too_large() {
        // Seen from the middle, the first two vertices are one.
        let layers = [
            MetalLayer::default(),
            plate(1, &[[0.0, 1e-18], [1e-18, 0.0], [1.0, 0.0], [0.0, 1.0]]),
        ];
        let error = mesh(&layers, SPACING, &mut Vec::new()).unwrap_err();
        assert_eq!((error.code, error.place), (Code::MeshFailed, Some(Place::Metal(1))));
        assert!(error.cause.contains("1.000 mm by 1.000 mm"), "{error}");
    }
}
