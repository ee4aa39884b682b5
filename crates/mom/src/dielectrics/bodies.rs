//! Where each drawn dielectric differs from what the kernels have.

use super::Dielectrics;
use super::prisms::Border;
use crate::accuracy::Policy;
use crate::circuit::{Circuit, DrawnDielectric};
use crate::diagnostic::{Diagnostic, Place};
use crate::enclosure::is_on_wall;
use crate::ports::Placement;
use planarem_codes::Code;
use planarem_geometry::segment::{crossing, length, middle, outward};
use planarem_geometry::{
    Point, Rect, Ring, Segment, SegmentIndex, Shape, area, contains, edges, merge, pieces, within,
};
use planarem_media::{Dielectric, Stack};
use planarem_mesh::{MetalLayer, Volume};
use std::f64::consts::TAU;

/// Metal lies on a dielectric if it is within this fraction of that one's thickness.
const TOUCHING: f64 = 0.25;
/// A dielectric is a brick if it is less than so many thicknesses wide, and delays a wave by over so many radians.
const BRICK: [f64; 2] = [4.0, 1.2];
/// A board's edge shows at any distance if it sends back this much of a guided wave, over the policy's reach.
const LEAST_ECHO: f64 = 0.1;
/// A prism ends this fraction of its body short of a plane with openings, so that it needs no foot there.
const OVER_OPENINGS: f64 = 1e-4;
/// Prisms are so many times longer, in wavelengths, than a metal's cells: in air, and where they or a box can resonate.
const LONGER: [f64; 2] = [4.0, 2.0];
/// As a fraction of the layout.
const ROUNDING: f64 = 1e-7;

#[derive(Clone, Copy)]
pub struct Scales {
    pub policy: Policy,
    /// In a vacuum, at the frequency that the mesh is for.
    pub wavelength: f64,
    /// Of the metal.
    pub bounds: Rect,
}

pub struct Body {
    pub layer: MetalLayer,
    /// 1 for a dielectric in air, and −1 for air in the place of one.
    pub sign: f64,
    /// Each medium, with the heights that it lies between.
    pub runs: Vec<(Dielectric, [f64; 2])>,
    /// Whether its bottom and its top lie on an endless conductor.
    pub is_grounded: [bool; 2],
    /// It is a thin board with air on both sides, and no conductor lies above or below it.
    pub is_level: bool,
    /// It is whole within this box, and fades over this distance from there.
    fade: Option<(Rect, f64)>,
    /// The feeds whose planes it is cut off at.
    planes: Vec<Placement>,
}

impl Body {
    /// All of a `drawn` dielectric, in air.
    pub fn within(drawn: &DrawnDielectric, media: &Stack, largest_cell: f64) -> Self {
        let volume = Some(Volume { largest_cell, growth: f64::INFINITY, is_covered: false });
        Self {
            layer: MetalLayer {
                rings: drawn.rings.clone(),
                heights: drawn.heights,
                edge_scale: largest_cell,
                volume,
                ..MetalLayer::default()
            },
            sign: 1.0,
            runs: slabs(media, drawn.heights).concat(),
            is_grounded: drawn.heights.map(|own| is_endless(media, own)),
            is_level: false,
            fade: None,
            planes: Vec::new(),
        }
    }
    /// The share of its contrast that it has at a point.
    pub fn strength(&self, point: Point) -> f64 {
        self.fade.map_or(1.0, |(whole, width)| {
            let beyond = (whole.low - point).max(point - whole.high).max_element();
            (1.0 - beyond / width).clamp(0.02, 1.0)
        })
    }

    pub fn border(&self, edge: Segment) -> Border {
        let is_on_plane = |feed: &Placement| {
            edge.iter().all(|&end| feed.local(end).x.abs() < 0.5 * feed.rounding())
        };
        let is_faded = |(whole, width): (Rect, f64)| {
            edge.iter().all(|&end| !whole.grown((1.0 - 1e-4) * width).contains(end))
        };
        match self.layer.walls {
            Some(walls) if is_on_wall(walls, edge) => Border::Wall,
            _ if self.planes.iter().any(is_on_plane) || self.fade.is_some_and(is_faded) => {
                Border::Closed
            }
            _ => Border::Face,
        }
    }

    pub fn is_continued_by(&self, feed: &Placement) -> bool {
        !feed.is_magnetic()
            && self.planes.iter().any(|own| own.strips[0].port == feed.strips[0].port)
    }

    /// Whether its outline has a corner at a point.
    pub fn ends_at(&self, point: Point) -> bool {
        let size = Rect::around(self.layer.rings.iter().flatten().copied())
            .unwrap_or_default()
            .longer_side();
        self.layer.rings.iter().flatten().any(|own| own.distance(point) < 10.0 * ROUNDING * size)
    }
}

/// What some `shapes` leave, in their order. Nothing if they cannot be merged.
fn merged(shapes: impl IntoIterator<Item = (Vec<Ring>, bool)>, tolerance: f64) -> Vec<Ring> {
    let shapes = Vec::from_iter(
        shapes
            .into_iter()
            .filter(|own| !own.0.is_empty())
            .map(|(rings, cut)| Shape { cut, ..Shape::merged(&rings) }),
    );
    merge(&shapes, tolerance).map(|own| own.rings).unwrap_or_default()
}

/// Whether an endless conductor has a face at a height.
fn is_endless(stack: &Stack, height: f64) -> bool {
    stack.endless().flatten().any(|own| (own - height).abs() <= stack.coincident())
}

fn outline(rect: Rect) -> Vec<Ring> {
    vec![rect.corners().into()]
}

fn bounds_of(rings: &[Ring]) -> Option<Rect> {
    Rect::around(rings.iter().flatten().copied())
}

/// The part of a feed's frame between two places along it and two across.
fn strip(feed: &Placement, along: [f64; 2], across: [f64; 2]) -> Ring {
    Rect::from_intervals(0, along, across).corners().map(|own| feed.global(own.x, own.y)).into()
}

/// The `rings` with what they have at a feed's ports continued along it, for a `length`. That replaces all that lies
/// beyond if the feed `is_free`, and else only the piece under the feed goes on.
fn continued(
    rings: Vec<Ring>,
    feed: &Placement,
    is_free: bool,
    [length, tolerance]: [f64; 2],
) -> Vec<Ring> {
    let start = feed.strips.iter().map(|own| feed.local(own.edge.ends[0]).x).fold(0.0, f64::min);
    let (inside, middle) =
        (start - 20.0 * tolerance, feed.strips[0].across[0].midpoint(feed.strips[0].across[1]));
    let line = [middle - length, middle + length].map(|y| feed.global(inside, y));
    let mut cuts = Vec::from_iter(
        rings
            .iter()
            .flat_map(|ring| edges(ring))
            .filter_map(|edge| crossing(edge, line))
            .map(|own| feed.local(own).y),
    );
    cuts.sort_by(f64::total_cmp);
    let spans = cuts
        .as_chunks::<2>()
        .0
        .iter()
        .filter(|&&[low, high]| is_free || (low..high).contains(&middle));
    let onward = Vec::from_iter(spans.map(|&across| strip(feed, [inside, length], across)));
    let beyond = Vec::from_iter(
        is_free.then(|| strip(feed, [start, length], [middle - length, middle + length])),
    );
    merged([(rings, false), (beyond, true), (onward, false)], tolerance)
}

/// The layers of a drawn dielectric that are not air, between the planes.
fn slabs(stack: &Stack, [low, high]: [f64; 2]) -> Vec<Vec<(Dielectric, [f64; 2])>> {
    let mut all = Vec::<Vec<(Dielectric, [f64; 2])>>::new();
    for (layer, bottom) in stack.layers.iter().zip(stack.faces()) {
        let (heights, middle) =
            ([bottom, bottom + layer.thickness], bottom + layer.thickness / 2.0);
        if !(low..high).contains(&middle)
            || layer.medium == Dielectric::AIR
            || stack.plane_at(middle).is_some()
        {
            continue;
        }
        match all
            .last_mut()
            .filter(|own| own[own.len() - 1].1[1] == bottom && stack.plane_at(bottom).is_none())
        {
            Some(runs) if runs[runs.len() - 1].0 == layer.medium => {
                runs.last_mut().into_iter().for_each(|own| own.1[1] = heights[1])
            }
            Some(runs) => runs.push((layer.medium, heights)),
            None => all.push(vec![(layer.medium, heights)]),
        }
    }
    all
}

/// The share of the edges of some `metals` that lie within `rings`.
fn share_within<'a>(
    metals: impl Iterator<Item = &'a MetalLayer>,
    rings: &[Ring],
    tolerance: f64,
) -> f64 {
    let (index, mut sums) = (SegmentIndex::of_rings(rings), [0.0, f64::MIN_POSITIVE]);
    for edge in metals.flat_map(|own| &own.rings).flat_map(|ring| edges(ring)) {
        let within = |own: &u8| {
            index.encloses(
                edge[0].lerp(edge[1], (f64::from(*own) + 0.5) / 8.0)
                    - 20.0 * tolerance * outward(edge),
            )
        };
        sums = [
            sums[0] + length(edge) * (0..8).filter(within).count() as f64 / 8.0,
            sums[1] + length(edge),
        ];
    }
    sums[0] / sums[1]
}

pub fn all(
    circuit: &Circuit,
    metals: &[MetalLayer],
    feeds: &[Placement],
    Scales { policy, wavelength, bounds }: Scales,
    warnings: &mut Vec<Diagnostic>,
) -> (Dielectrics, Vec<Body>) {
    let (stack, mut dielectrics, mut bodies) = (&circuit.stack, Dielectrics::default(), Vec::new());
    for (drawn, runs) in circuit
        .drawn
        .iter()
        .flat_map(|own| slabs(stack, own.heights).into_iter().map(move |runs| (own, runs)))
    {
        let whole @ [bottom, top] = [runs[0].1[0], runs[runs.len() - 1].1[1]];
        let (thickness, own_bounds) = (top - bottom, bounds_of(&drawn.rings).unwrap_or(bounds));
        let tolerance = ROUNDING * own_bounds.union(bounds).longer_side();
        let is_backed = whole.into_iter().any(|own| is_endless(stack, own));
        let is_opened = |height: f64| {
            metals.iter().any(|own| {
                own.is_opening
                    && !own.rings.is_empty()
                    && own.heights.iter().any(|face| (face - height).abs() <= stack.coincident())
            })
        };
        let shorter = whole.map(|own| f64::from(is_opened(own)) * OVER_OPENINGS * thickness);
        let layer = MetalLayer {
            heights: [bottom + shorter[0], top - shorter[1]],
            walls: circuit.walls,
            ..MetalLayer::default()
        };
        let touching = || metals.iter().filter(|own| own.gap_to(&layer) < TOUCHING * thickness);

        // On a ground only the vertical field is left to polarise it.
        let strength = |(medium, [low, high]): &(Dielectric, [f64; 2])| {
            (high - low)
                * if is_backed { 1.0 - medium.vertical().er.recip() } else { medium.er - 1.0 }
        };
        let (strength, densest) = (
            runs.iter().map(strength).sum::<f64>(),
            runs.iter().flat_map(|own| own.0.axes()).map(|own| own.er).fold(1.0, f64::max),
        );
        let is_brick = own_bounds.size().min_element() < BRICK[0] * thickness
            && TAU * thickness * (densest - 1.0) > BRICK[1] * wavelength;
        let is_filled = !is_brick && share_within(touching(), &drawn.rings, tolerance) > 0.5;

        let reach = policy.dielectric_reach * strength.max(0.6 * thickness);
        let reach =
            if is_backed { reach } else { reach.max(bounds.longer_side().min(3.0 * reach)) };
        let radians = TAU * strength / wavelength;
        let echo = if is_backed { radians.powi(2) } else { radians.powi(4) / 16.0 };
        let distance =
            (bounds.low - own_bounds.low).min(own_bounds.high - bounds.high).min_element();
        let is_seen_whole = echo / (TAU * distance / wavelength).max(1.0).sqrt()
            > LEAST_ECHO / policy.dielectric_reach;
        let core = if is_seen_whole || !is_filled { bounds.union(own_bounds) } else { bounds };
        let fade = (is_filled && circuit.walls.is_none())
            .then_some((core.grown(0.4 * reach), 0.8 * reach));
        let extent =
            circuit.walls.unwrap_or_else(|| fade.map_or(core, |(whole, width)| whole.grown(width)));

        let (mut rings, mut planes, length) =
            (drawn.rings.clone(), Vec::new(), 4.0 * extent.union(own_bounds).longer_side());
        for feed in feeds.iter().filter(|own| own.sees(&stack.regions_at(bottom.midpoint(top)))) {
            let is_free = metals
                .iter()
                .flat_map(|own| &own.rings)
                .flatten()
                .all(|&own| feed.local(own).x < feed.rounding());
            rings = continued(rings, feed, is_free, [length, tolerance]);
            planes.extend(is_free.then(|| feed.clone()));
            warnings.extend(
                (!is_free || feed.is_magnetic()).then(|| uncontinued(feed, &rings)).flatten(),
            );
        }
        let cut_off = |rings: Vec<Ring>| {
            let beyond = planes.iter().map(|own| {
                (
                    vec![strip(
                        own,
                        [0.0, 2.0 * length],
                        [-1.0, 1.0].map(|side| own.local(bounds.center()).y + side * 2.0 * length),
                    )],
                    true,
                )
            });
            merged([(rings, false)].into_iter().chain(beyond), tolerance)
        };
        let mut region = cut_off(match is_filled {
            true => merged([(outline(extent), false), (rings.clone(), true)], tolerance),
            false => within(&rings, &extent.corners()),
        });
        if let Some(walls) = circuit.walls {
            let snapped = |own: f64, axis: usize| {
                walls
                    .interval(axis)
                    .into_iter()
                    .find(|wall| (wall - own).abs() <= tolerance)
                    .unwrap_or(own)
            };
            region
                .iter_mut()
                .flatten()
                .for_each(|own| *own = Point::new(snapped(own.x, 0), snapped(own.y, 1)));
        }
        match is_filled {
            true => dielectrics.filled.push(DrawnDielectric {
                heights: layer.heights,
                rings: cut_off(within(&rings, &own_bounds.union(bounds).corners())),
            }),
            false => dielectrics.emptied.push(whole),
        }
        warnings.extend(embedded(circuit, &region, whole));

        let overlaps = touching().flat_map(|own| pieces(&own.rings)).filter_map(|piece| {
            let outside = merged([(piece.to_vec(), false), (region.clone(), true)], tolerance);
            let inside = merged([(piece.to_vec(), false), (outside, true)], tolerance);
            bounds_of(&inside).filter(|own| area(&inside) > 100.0 * tolerance * own.longer_side())
        });
        let covered = overlaps.reduce(Rect::union);
        // A remnant would be all slivers.
        let covered = covered.zip(bounds_of(&region)).map(|(own, all)| {
            let margin = 2.0 * thickness.min(own.size().min_element());
            let own = own.grown(margin);
            let side = |own: Point, all: Point| {
                Point::select((own - all).abs().cmplt(Point::splat(margin)), all, own)
            };
            Rect { low: side(own.low, all.low), high: side(own.high, all.high) }
        });
        let parts = match covered {
            Some(own) => vec![
                (merged([(within(&region, &own.corners()), false)], tolerance), true),
                (merged([(region, false), (outline(own), true)], tolerance), false),
            ],
            None => vec![(region, false)],
        };
        let is_air = |own: &(Dielectric, [f64; 2])| {
            own.0 == Dielectric::AIR
                || own.1[0] > bottom - TOUCHING * thickness && own.1[1] < top + TOUCHING * thickness
        };
        let is_level = !is_brick
            && circuit.wires.is_empty()
            && circuit.walls.is_none()
            && stack.endless().next().is_none()
            && stack.runs().iter().all(is_air)
            && touching().count() == metals.len();
        let can_resonate = !is_filled || circuit.walls.is_some();
        let longest = LONGER[usize::from(can_resonate)] * wavelength
            / if is_filled { 1.0 } else { densest.sqrt() }
            / policy.cells_per_wavelength;
        let largest_cell = longest
            .min(extent.longer_side() / policy.cells_across_layout)
            .min(fade.map_or(f64::INFINITY, |own| own.1.max(core.longer_side() / 4.0)));
        for (rings, is_covered) in parts.into_iter().filter(|own| !own.0.is_empty()) {
            let volume =
                Some(Volume { largest_cell, growth: policy.dielectric_growth, is_covered });
            bodies.push(Body {
                layer: MetalLayer { rings, volume, edge_scale: largest_cell, ..layer.clone() },
                sign: if is_filled { -1.0 } else { 1.0 },
                runs: runs.clone(),
                is_level,
                is_grounded: whole.map(|own| is_endless(stack, own) && !is_opened(own)),
                fade,
                planes: planes.clone(),
            });
        }
    }
    (dielectrics, bodies)
}

fn inexact(cause: String, remedy: &str) -> Diagnostic {
    Diagnostic::new(Code::InexactDielectric, cause, remedy)
}

/// A warning if an edge of some `rings` runs close beside a feed, which does not have it.
fn uncontinued(feed: &Placement, rings: &[Ring]) -> Option<Diagnostic> {
    let is_beside = |edge: Segment| {
        edge.iter().any(|&end| feed.local(end).x > feed.rounding())
            && feed.gap_to(feed.local(middle(edge)).y) < 2.0 * feed.substrate.fringe()
    };
    let port = feed.strips[0].port;
    let cause = format!(
        "a drawn dielectric ends close beside the feed of port {}, and the port's own line does not have that edge",
        port + 1
    );
    let remedy = "put the port on drawn metal, with no other metal beyond its plane";
    rings
        .iter()
        .flat_map(|ring| edges(ring))
        .any(is_beside)
        .then(|| inexact(cause, remedy).at_port(port))
}

/// A warning if a via, a probe or a wire stands in a `region`, whose prisms do not follow it.
fn embedded(circuit: &Circuit, region: &[Ring], [bottom, top]: [f64; 2]) -> Option<Diagnostic> {
    let vias = circuit.vias.iter().map(|own| (own.rings[0][0], circuit.span(own.ends)));
    let probes = circuit.lumped_ports().filter(|own| own.1.has_probe()).map(|(_, own)| {
        let mut ends = [crate::circuit::End::Metal(own.terminal.metal()), own.back.end()];
        ends.sort();
        (own.terminal.inside(), circuit.span(ends))
    });
    let wires =
        circuit.wires.iter().flat_map(|own| &own.points).map(|&(at, height)| (at, [height; 2]));
    let slack = circuit.stack.coincident();
    let is_within = |(at, [low, high]): (Point, [f64; 2])| {
        low < top - slack && high > bottom + slack && contains(region, at)
    };
    let cause = "a via, a probe or a wire stands in a brick or a cavity, whose cells do not follow its surface, so its capacitance is less accurate";
    vias.chain(probes)
        .chain(wires)
        .any(is_within)
        .then(|| inexact(cause.into(), "check the result with --estimate-error").at(Place::Stack))
}
