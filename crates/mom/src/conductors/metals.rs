//! The faces and walls of a metal, and the cells through which a feed enters it.

use super::{Conductors, MeshedMetal, MetalModel, Wall, models::PERFECT};
use crate::basis::BasisFunction;
use crate::integrals::{Cell, CellKind, Element, HalfRooftop};
use crate::sections::{Body, Section, Shapes, Side, cut};
use planarem_geometry::segment::{direction, distance_to, length, outward};
use planarem_geometry::{Quad, RectIndex, Segment, SegmentIndex, Vector};
use planarem_media::SurfaceImpedance;
use planarem_mesh::{BoundaryEdge, InteriorEdge, Mesh};
use rayon::prelude::*;

const PER_TASK: usize = 1024;

/// A cell of the mesh beside a feed's plane.
#[derive(Clone, Copy, Debug)]
pub struct PortCell {
    /// 1 A out through the plane.
    pub exit: HalfRooftop,
    /// Its side in the plane. That of a wall is as long as the wall is thick.
    pub side: Segment,
    /// What its current spreads over: its undilated side, or a wall's height.
    pub girth: f64,
}

/// The cross-section of one conductor. Both run in the direction of the boundary.
#[derive(Clone, Debug, Default)]
pub struct ConductorEnd {
    /// From the bottom.
    pub faces: Vec<Vec<PortCell>>,
    /// At each end, from the bottom.
    pub walls: [Vec<PortCell>; 2],
    /// Of an opening in a lossy plane, the cell of the rim at each end.
    pub rims: Vec<usize>,
    /// That of its metal's model.
    pub unlinked_width: f64,
}

impl<'a> Conductors<'a> {
    /// `cuts` are those of the gap ports, each with its port.
    pub(super) fn add_metal(
        &mut self,
        model: &'a MetalModel,
        mesh: &'a Mesh,
        dilated: Vec<Quad>,
        cuts: &[(usize, Segment)],
        terminals: &[Segment],
        port_edges: usize,
    ) {
        let shapes: Vec<_> =
            (dilated.par_iter().zip(&mesh.cells).enumerate().with_min_len(PER_TASK))
                .map(|(number, (cell, undilated))| {
                    let element = Element::keeping_axis(cell, mesh.axes.get(number));
                    // The rows that reach past the edge would otherwise lower the resistance.
                    let area = if model.plate.is_none() || model.is_plane {
                        element.area
                    } else {
                        Element::of_quad(undilated).area
                    };
                    Element { mutual_surface: model.mutual_surface, area, ..element }
                })
                .collect();
        let (mut faces, kind) =
            (Vec::new(), if model.is_plane { CellKind::MAGNETIC } else { CellKind::ELECTRIC });
        for (&height, surface) in model.faces().iter().zip(model.face_surfaces) {
            let (first, z_profile) = (self.elements.len(), self.z_profiles.sheet_at(height));
            self.elements.extend(shapes.iter().map(|e| Element {
                cell: Cell { z_profile, kind, ..e.cell },
                surface,
                ..*e
            }));
            let across = |edge: &InteriorEdge| {
                let halves = edge.outflows.iter().map(|&(of, fraction)| {
                    self.leaving(first + of.cell, dilated[of.cell].side(of.side)).times(fraction)
                });
                BasisFunction {
                    halves: halves.collect(),
                    sources: crossings(cuts, edge.segment, outward(edge.segment)),
                }
            };
            let mut functions =
                mesh.interior_edges.par_iter().with_min_len(PER_TASK).map(across).collect();
            self.functions.append(&mut functions);
            faces.push(first);
        }
        if let [bottom, top] = faces[..] {
            // Real metal conducts from face to face. Without that, wide metal would resonate within.
            let walls = mesh.boundary_edges().filter(|edge| edge.port.is_none());
            let walls = SegmentIndex::new(walls.map(|edge| mesh.segment(edge.side)));
            let inner = (0..shapes.len())
                .filter(|&cell| walls.distance(shapes[cell].cell.center) > model.unlinked_width);
            self.functions.extend(inner.map(|cell| BasisFunction::link(bottom + cell, top + cell)));
        }
        let index = RectIndex::new(mesh.cells.iter().map(Quad::bounds));
        let mut ends =
            vec![
                ConductorEnd { unlinked_width: model.unlinked_width, ..ConductorEnd::default() };
                port_edges
            ];
        let (first, pieces) = (faces[0], mesh.pieces());
        let built = MeshedMetal { model, mesh, dilated, faces, cells: first..first, index, pieces };
        let sides: Vec<_> = mesh
            .boundary_loops
            .iter()
            .flat_map(|around| self.add_boundary(&built, around, cuts, terminals, &mut ends))
            .collect();
        if model.is_plane && model.plate.is_some() {
            self.add_rims(&built, &mut ends);
        }
        model.cap.iter().for_each(|cap| self.add_cap(&built, cap, &sides));
        self.sides.push(sides);
        self.metals.push(MeshedMetal { cells: first..self.elements.len(), ..built });
        self.ends.push(ends);
    }

    pub(super) fn leaving_boundary(
        &self,
        metal: &MeshedMetal,
        face: usize,
        boundary: &BoundaryEdge,
    ) -> HalfRooftop {
        let side = metal.dilated[boundary.side.cell].side(boundary.side.side);
        self.leaving(metal.faces[face] + boundary.side.cell, side)
    }

    fn add_boundary(
        &mut self,
        metal: &MeshedMetal,
        around: &[BoundaryEdge],
        cuts: &[(usize, Segment)],
        terminals: &[Segment],
        ends: &mut [ConductorEnd],
    ) -> Vec<Side> {
        let line = |boundary: &BoundaryEdge| metal.mesh.segment(boundary.side);
        let segments: Vec<_> = self.z_profiles.segments(metal.model.heights).collect();
        // A terminal is the metal's whole end face, at one potential.
        let is_terminal =
            |boundary: &BoundaryEdge| terminals.iter().any(|&edge| lies_on(line(boundary), edge));
        let mut walls: Vec<Vec<Wall>> = Vec::new();
        for boundary in around {
            let surface = if is_terminal(boundary) { PERFECT } else { metal.model.wall_surface };
            let thickness = metal.model.wall_thickness;
            let segments = segments.iter().filter(|_| boundary.port.is_none());
            let stack: Vec<_> = segments
                .map(|&z_profile| self.add_wall(line(boundary), thickness, z_profile, surface))
                .collect();
            if !stack.is_empty() {
                let below = [self.leaving_boundary(metal, 0, boundary)]
                    .into_iter()
                    .chain(stack.iter().map(Wall::top));
                let above = stack
                    .iter()
                    .map(Wall::bottom)
                    .chain([self.leaving_boundary(metal, 1, boundary)]);
                self.functions.extend(
                    below.zip(above).map(|(from, to)| BasisFunction::joining(&[from], &[to])),
                );
            }
            walls.push(stack);
        }
        // From a change of port, so that no conductor's end is met in two parts.
        let count = around.len();
        let start = (0..count)
            .find(|&i| around[i].port != around[(i + count - 1) % count].port)
            .unwrap_or(0);
        for own in (start..start + count).map(|i| i % count) {
            let (boundary, next) = (&around[own], (own + 1) % count);
            for (from, to) in walls[own].iter().zip(&walls[next]) {
                let sources =
                    crossings(cuts, [from.line[1]; 2], direction(from.line) + direction(to.line));
                self.functions.push(BasisFunction { sources, ..self.along_walls(from, to) });
            }
            let Some(port) = boundary.port else { continue };
            let conductor = &mut ends[port];
            conductor.faces.resize(metal.faces.len(), Vec::new());
            for (face, columns) in conductor.faces.iter_mut().enumerate() {
                let side = metal.dilated[boundary.side.cell].side(boundary.side.side);
                columns.push(PortCell {
                    exit: self.leaving_boundary(metal, face, boundary),
                    side,
                    girth: length(line(boundary)),
                });
            }
            for (end, beside) in [(own + count - 1) % count, next].into_iter().enumerate() {
                conductor.walls[end].extend(walls[beside].iter().map(|wall| {
                    let side = [-0.5, 0.5].map(|half| {
                        line(boundary)[end] + half * wall.thickness * direction(line(boundary))
                    });
                    PortCell { exit: self.leaving_wall(wall, 1 - end), side, girth: wall.height }
                }));
            }
        }
        let side = |(boundary, wall): (&BoundaryEdge, Vec<Wall>)| Side {
            line: line(boundary),
            wall: (boundary.port.is_none() && !is_terminal(boundary))
                .then(|| wall.iter().map(|wall| wall.cell).collect()),
        };
        around.iter().zip(walls).map(side).collect()
    }

    /// `None` for a perfect metal. `surfaces` are those that the metal's model numbers.
    pub fn body(&self, metal: usize, surfaces: &[SurfaceImpedance], growth: f64) -> Option<Body> {
        let model = self.metals[metal].model;
        let [bottom, top] = model.face_surfaces;
        Some(Body {
            metal,
            plate: model.plate.filter(|_| !model.is_plane)?,
            wall_segments: self.z_profiles.wall_panels(model.heights),
            surfaces: [bottom, top, model.mutual_surface, model.wall_surface]
                .map(|surface| surfaces[surface as usize]),
            crowding: model.crowding?,
            growth,
        })
    }

    pub fn sections(&self, body: Body, shapes: &mut Shapes) -> Vec<Section> {
        let MeshedMetal { mesh, faces, .. } = &self.metals[body.metal];
        cut(body, (&mesh.cells, faces), &self.sides[body.metal], &self.elements, shapes)
    }
}

pub(super) fn lies_on(part: Segment, whole: Segment) -> bool {
    part.iter().all(|&end| distance_to(whole, end) < 1e-6 * length(whole))
}

/// The sources met by a current that flows through `place` along `flow`.
fn crossings(cuts: &[(usize, Segment)], place: Segment, flow: Vector) -> Vec<(usize, f64)> {
    let on_cut = cuts.iter().filter(|(_, cut)| {
        lies_on(place, *cut)
            && (place[0] == place[1] || direction(place).perp_dot(direction(*cut)).abs() < 0.1)
    });
    on_cut.map(|&(port, cut)| (port, flow.dot(outward(cut)).signum())).collect()
}
