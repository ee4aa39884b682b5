//! Decides how each metal and via is modelled: thin or thick, and with which surface impedances.

use super::caps::Cap;
use super::lumped::contact;
use super::via_columns::Interior;
use super::wires::WireModel;
use crate::accuracy::Policy;
use crate::circuit::{Circuit, End, Metal, Return, Terminal, Via};
use num_complex::Complex64;
use planarem_geometry::{Point, Ring, area, contains, inner_point, perimeter, ring_area};
use planarem_media::{
    Conductor, Plate, Roughness, SurfaceImpedance, VACUUM_PERMEABILITY, vacuum_wavenumber,
};
use planarem_mesh::narrowest_feature;
use std::f64::consts::TAU;

/// A metal is thick above this fraction of its narrowest feature, or of the clear height above it:
/// its walls then change a line's impedance by some tenths of a per cent.
pub const THICK_FRACTION: f64 = 0.002;
/// Or above this many depths 1/|γ|, where its two faces no longer carry the same current.
const THICK_IN_DEPTHS: f64 = 1.0;
/// Or above this fraction of the height of the field below it, which a sheet would misplace by a
/// quarter of the thickness.
const THICK_IN_HEIGHTS: f64 = 0.02;
/// A wall's cells are this fraction of its height thick, which keeps them rectangles.
pub const WALL_FRACTION: f64 = 0.02;
/// The metal behind a wall is at least this fraction of its height wide. What is narrower is a cusp or a
/// slit, which must not set the resistance of every wall.
const LEAST_WALL_DEPTH: f64 = 0.1;
/// A cavity that is twice this wide is at half its cut-off.
const UNLINKED_RADIANS: f64 = 0.8;
/// The faces' impedance adds a false loss long before the cavity resonates. With this weight on it,
/// that stays under 1 % of the metal's.
const SLOWING_WEIGHT: f64 = 25.0;
/// A probe's source is spread over its foot, which is at most this many times as high as it is wide.
pub const FOOT_IN_WIDTHS: f64 = 4.0;
/// The number of [`SurfaceImpedance::Perfect`] among the surfaces.
pub const PERFECT: u32 = 0;

pub struct ConductorModels {
    pub metals: Vec<MetalModel>,
    /// The vias, then the probes of the lumped ports.
    pub vias: Vec<ViaModel>,
    pub wires: Vec<WireModel>,
    pub surfaces: Vec<SurfaceImpedance>,
}

#[derive(Clone, Debug)]
pub struct MetalModel {
    /// Equal for a thin metal, whose sheet lies at its bottom. A plane has its own.
    pub heights: [f64; 2],
    pub is_plane: bool,
    pub wall_thickness: f64,
    pub narrowest: f64,
    /// `None` if it is perfect.
    pub plate: Option<Plate>,
    /// The width over which its current crowds at an edge, at the top frequency: 1/|γ| in thick
    /// metal, and Pearl's length on a sheet.
    pub crowding: Option<f64>,
    /// To the nearest metal or ground plane above or below.
    pub clearance: f64,
    /// Further than this from a wall, the two faces are linked.
    pub unlinked_width: f64,
    /// Of its bottom and its top.
    pub face_surfaces: [u32; 2],
    /// The surface impedance that couples the two faces.
    pub mutual_surface: u32,
    pub wall_surface: u32,
    pub is_coated: bool,
    /// Only a thick metal has one.
    pub cap: Option<Cap>,
}

#[derive(Clone, Debug)]
pub struct ViaModel {
    /// Closed outlines with the via on their left, or the two ends of a flat probe.
    pub rings: Vec<Ring>,
    /// A point on each piece of metal that it is joined to.
    pub anchor: Point,
    /// Its area over its perimeter.
    pub depth: f64,
    pub interior: Interior,
    pub is_array: bool,
    pub is_long: bool,
    pub ends: [End; 2],
    pub joins: Vec<usize>,
    pub heights: [f64; 2],
    pub surface: u32,
    /// Each thick, lossy metal that it is joined to, with the surface of its way through that metal.
    pub cores: Vec<(usize, u32)>,
    /// The heights of each plane that it passes through.
    pub passed: Vec<[f64; 2]>,
    pub longest_wall: f64,
    /// The port of a probe, with its terminal and return.
    pub source: Option<(usize, Terminal, Return)>,
}

impl MetalModel {
    pub fn is_thick(&self) -> bool {
        self.heights[1] > self.heights[0] && !self.is_plane
    }

    pub fn faces(&self) -> &[f64] {
        &self.heights[..1 + usize::from(self.is_thick())]
    }
}

impl ViaModel {
    /// The heights of a probe's foot, which stands on its return.
    pub fn foot(&self) -> Option<[f64; 2]> {
        let ((_, terminal, back), [bottom, top]) = (self.source?, self.heights);
        let height = FOOT_IN_WIDTHS * terminal.width();
        Some(match back.end() == self.ends[0] {
            true => [bottom, top.min(bottom + height)],
            false => [bottom.max(top - height), top],
        })
    }

    /// Whether it passes this metal or ends on it.
    pub fn reaches(&self, metal: usize) -> bool {
        (self.ends[0]..=self.ends[1]).contains(&End::Metal(metal))
    }
}

impl ConductorModels {
    /// `sheets` are the faces at which thick metals are solved as one sheet.
    pub fn new(
        circuit: &Circuit,
        sheets: &[Option<usize>],
        top_frequency: f64,
        largest_cell: f64,
        policy: Policy,
    ) -> Self {
        let mut models = Self {
            metals: vec![],
            vias: vec![],
            wires: vec![],
            surfaces: vec![SurfaceImpedance::Perfect],
        };
        (0..circuit.metals.len())
            .for_each(|metal| models.add_metal(circuit, metal, top_frequency, policy));
        for (metal, face) in sheets.iter().enumerate() {
            face.iter().for_each(|&face| models.make_sheet(metal, face));
        }
        for via in &circuit.vias {
            models.add_via(circuit, via, top_frequency, largest_cell, policy);
        }
        for wire in &circuit.wires {
            let surface = wire.conductivity.map_or(SurfaceImpedance::Perfect, |conductivity| {
                SurfaceImpedance::Via {
                    metal: Conductor::Normal { conductivity },
                    depth: wire.radius / 2.0,
                    roundness: 1.0,
                }
            });
            let (tops, surface) = (
                wire.ends.map(|end| models.span([end; 2], circuit)[0]),
                models.shared_surface(surface),
            );
            models.wires.push(WireModel::new(wire, tops, surface));
        }
        for (index, port) in circuit.lumped_ports().filter(|(_, port)| port.has_probe()) {
            models.add_probe(circuit, (index, port.terminal, port.back), largest_cell);
        }
        models
    }

    fn add_via(
        &mut self,
        circuit: &Circuit,
        via: &Via,
        top_frequency: f64,
        largest_cell: f64,
        policy: Policy,
    ) {
        let Via { rings, ends, joins, is_array, .. } = via.clone();
        let girth: f64 = rings.iter().map(|ring| perimeter(ring)).sum();
        let depth = area(&rings) / girth;
        let conductivity = via.conductivity.map(|drawn| drawn * via.metal_area / area(&rings));
        let heights = self.span(ends, circuit);
        let planes = ends.iter().filter(|end| !matches!(end, End::Metal(_))).count();
        let height = (heights[1] - heights[0]) / (joins.len() + planes - 1).max(1) as f64;
        // A current that spreads evenly through a plate meets a third of the plate's own depth.
        let (mut through, mut along) = (conductivity.map_or(0.0, |own| height / own), 0.0);
        for plate in joins.iter().filter_map(|&metal| self.metals[metal].plate) {
            let resistivity = plate.conductor.resistivity(top_frequency).norm();
            through += resistivity * plate.thickness / 3.0;
            along += resistivity / plate.thickness;
        }
        // Under a via that is longer than it is wide, a plate has at most a 25th of a square. Its
        // walls alone have the better skin effect.
        let is_slender = !is_array && 4.0 * depth <= height;
        let transfer =
            if along > 0.0 && !is_slender { (through / along).sqrt() } else { f64::INFINITY };
        let interior = Interior::new(&rings, depth, [transfer, height], policy.columns_across_via);
        // Rounded, so that equal vias in different places share a surface.
        let roundness = (200.0 * TAU * interior.wall_depth / girth).round() / 100.0;
        let surface =
            conductivity.map_or(SurfaceImpedance::Perfect, |conductivity| SurfaceImpedance::Via {
                metal: Conductor::Normal { conductivity },
                depth: interior.wall_depth,
                roundness,
            });
        let (surface, cores) =
            (self.shared_surface(surface), self.cores(&joins, interior.wall_depth));
        let anchor = inner_point(&rings);
        let is_passed = |own: &&Metal| {
            let is_island =
                |ring: &Ring| ring_area(ring) < 0.0 && contains(std::slice::from_ref(ring), anchor);
            heights[0] < own.heights[0]
                && own.heights[1] < heights[1]
                && own.rings.iter().any(is_island)
        };
        let crossed =
            joins.iter().filter(|&&own| circuit.is_plane(own)).map(|&own| &circuit.metals[own]);
        self.vias.push(ViaModel {
            anchor,
            passed: crossed.filter(is_passed).map(|own| own.heights).collect(),
            longest_wall: largest_cell.min((8.0 * depth).max(heights[1] - heights[0])),
            rings,
            depth,
            interior,
            is_array,
            is_long: via.is_long(circuit, top_frequency),
            ends,
            joins,
            heights,
            surface,
            cores,
            source: None,
        });
    }

    fn add_probe(
        &mut self,
        circuit: &Circuit,
        source: (usize, Terminal, Return),
        largest_cell: f64,
    ) {
        let (_, terminal, back) = source;
        let mut ends = [End::Metal(terminal.metal()), back.end()];
        ends.sort();
        // An ideal connection leads to a return of its own, and not to the metal under the probe.
        let facing = if let Return::Facing(End::Metal(metal)) = back { Some(metal) } else { None };
        let joins = Vec::from_iter([terminal.metal()].into_iter().chain(facing));
        let outline = contact(&terminal);
        let cores = match terminal {
            // It has the metal's own wall beside it.
            Terminal::Edge(_) | Terminal::Stretch(_) => Vec::new(),
            Terminal::Disc { .. } => self.cores(&joins, ring_area(&outline) / perimeter(&outline)),
        };
        self.vias.push(ViaModel {
            rings: vec![outline],
            anchor: terminal.inside(),
            depth: 0.0,
            interior: Interior::default(),
            is_array: false,
            is_long: false,
            ends,
            joins,
            heights: self.span(ends, circuit),
            surface: PERFECT,
            cores,
            passed: Vec::new(),
            longest_wall: largest_cell,
            source: Some(source),
        });
    }

    fn add_surface(&mut self, surface: SurfaceImpedance) -> u32 {
        if surface == SurfaceImpedance::Perfect {
            return PERFECT;
        }
        self.surfaces.push(surface);
        self.surfaces.len() as u32 - 1
    }

    fn shared_surface(&mut self, surface: SurfaceImpedance) -> u32 {
        let known = self.surfaces.iter().position(|known| *known == surface);
        known.map_or_else(|| self.add_surface(surface), |known| known as u32)
    }

    /// `depth` is that of the metal behind a via's walls.
    fn cores(&mut self, joins: &[usize], depth: f64) -> Vec<(usize, u32)> {
        let core = |&metal: &usize| {
            let model = &self.metals[metal];
            let plate = model.plate.filter(|_| model.is_thick())?;
            Some((metal, SurfaceImpedance::Wall(plate.conductor, depth, Roughness::default())))
        };
        let cores: Vec<_> = joins.iter().filter_map(core).collect();
        cores.into_iter().map(|(metal, surface)| (metal, self.shared_surface(surface))).collect()
    }

    fn add_metal(&mut self, circuit: &Circuit, index: usize, top_frequency: f64, policy: Policy) {
        use SurfaceImpedance::*;
        let metal = &circuit.metals[index];
        let [bottom, top] = metal.heights;
        let thickness = top - bottom;
        let next = circuit.conductors().find(|next| next.heights[0] > top);
        let lid = circuit.stack.above.is_ground().then(|| circuit.stack.thickness());
        let room = next.map(|next| next.heights[0]).or(lid).map_or(f64::INFINITY, |z| z - top);
        let narrowest = if thickness > 0.0 { narrowest_feature(&metal.rings) } else { 0.0 };
        let earlier = circuit.conductors().rfind(|earlier| earlier.heights[1] < bottom);
        let floor = earlier.map(|earlier| earlier.heights[1]).or(circuit
            .stack
            .below
            .is_ground()
            .then_some(0.0));
        let plate = metal.plate();
        let depth = plate.map(|plate| 1.0 / plate.conductor.propagation(top_frequency).norm());
        let pearl = plate.zip(depth).map(|(plate, depth)| depth * depth / plate.thickness);
        let below = floor.map_or(f64::INFINITY, |floor| bottom - floor);
        let is_penetrated = depth.zip(pearl).is_some_and(|(depth, pearl)| {
            thickness > (THICK_IN_DEPTHS * depth).min(THICK_IN_HEIGHTS * (below + pearl))
        });
        // The kernels hold a plane's thickness and its impedance.
        let is_plane = circuit.is_plane(index);
        let is_thick =
            !is_plane && (thickness > THICK_FRACTION * narrowest.min(room) || is_penetrated);
        let surfaces = match (plate.filter(|_| !is_plane), is_thick) {
            (None, _) => [Perfect; 4],
            (Some(plate), false) => [Sheet(plate), Perfect, Perfect, Perfect],
            (Some(plate), true) => {
                let depth = narrowest.clamp(LEAST_WALL_DEPTH * thickness, thickness) / 2.0;
                let wall = Wall(plate.conductor, depth, plate.sides);
                [Face(plate, 0), Face(plate, 1), BetweenFaces(plate), wall]
            }
        };
        let [bottom_surface, top_surface, mutual_surface, wall_surface] =
            surfaces.map(|surface| self.add_surface(surface));
        // A lumped cap needs a wall of one z-segment.
        let lumped = policy.lumped_cap * narrowest.min(2.0 * below.min(room));
        let lumped = if thickness < 2.0 * lumped { lumped } else { 0.0 };
        self.metals.push(MetalModel {
            heights: [bottom, if is_thick || is_plane { top } else { bottom }],
            is_plane,
            wall_thickness: WALL_FRACTION * thickness.min(narrowest),
            narrowest,
            plate,
            crowding: if is_thick { depth } else { pearl },
            clearance: below.min(room),
            unlinked_width: if is_thick {
                UNLINKED_RADIANS / inner_wavenumber(circuit, metal, top_frequency)
            } else {
                f64::INFINITY
            },
            face_surfaces: [bottom_surface, top_surface],
            mutual_surface,
            wall_surface,
            is_coated: !metal.coatings.is_empty(),
            cap: Cap::new(&circuit.stack, &metal.coatings, top, lumped)
                .filter(|_| is_thick && !metal.rings.is_empty()),
        });
    }

    /// All the current then flows on that one face, over the whole depth of the metal.
    fn make_sheet(&mut self, metal: usize, face: usize) {
        let surface = self.metals[metal].plate.map_or(SurfaceImpedance::Perfect, |plate| {
            SurfaceImpedance::Wall(plate.conductor, plate.thickness, plate.faces[face])
        });
        let (surface, model) = (self.add_surface(surface), &mut self.metals[metal]);
        (model.heights, model.crowding) = ([model.heights[face]; 2], None);
        (model.face_surfaces, model.mutual_surface) = ([surface, PERFECT], PERFECT);
        (model.unlinked_width, model.cap) = (f64::INFINITY, None);
    }

    /// The heights between which a via runs.
    fn span(&self, ends: [End; 2], circuit: &Circuit) -> [f64; 2] {
        [0, 1].map(|end| match ends[end] {
            End::Below => 0.0,
            End::Metal(metal) => self.metals[metal].heights[1 - end],
            End::Above => circuit.stack.thickness(),
        })
    }
}

/// The faces of a thick metal enclose a medium that the real metal has not. This is the largest
/// wavenumber of the false wave between them, which their impedance slows.
fn inner_wavenumber(circuit: &Circuit, metal: &Metal, top_frequency: f64) -> f64 {
    let ([bottom, top], stack) = (metal.heights, &circuit.stack);
    let layer = stack.faces().skip(1).position(|face| face > bottom.midpoint(top));
    let index = layer.map_or(1.0, |layer| stack.layers[layer].medium.vertical().er.sqrt());
    let at = |frequency: f64| {
        let of_faces = metal.plate().map_or(0.0.into(), |plate| {
            let [lower, upper, mutual] = [
                SurfaceImpedance::Face(plate, 0),
                SurfaceImpedance::Face(plate, 1),
                SurfaceImpedance::BetweenFaces(plate),
            ]
            .map(|surface| surface.impedance(frequency));
            lower + upper - 2.0 * mutual
        });
        let of_filling = Complex64::I * TAU * frequency * VACUUM_PERMEABILITY * (top - bottom);
        vacuum_wavenumber(frequency)
            * index
            * (1.0 + SLOWING_WEIGHT * (of_faces / of_filling).norm()).sqrt()
    };
    (0..8).map(|halvings| at(top_frequency / 2_f64.powi(halvings))).fold(0.0, f64::max)
}
