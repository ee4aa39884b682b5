//! The cap of a coating: what it adds on a metal's top and sides to its flat part, which the stack holds.
//!
//! Its polarisation flows in tubes, each from the metal to a cell of bound charge on the cap's outside. The energy within the
//! cap is a section on those charges: formulation.md, "Coatings".

use super::cap_corner::corner_elastances;
use super::{Conductors, MeshedMetal};
use crate::basis::BasisFunction;
use crate::circuit::Coating;
use crate::integrals::{Cell, Element, HalfRooftop};
use crate::sections::{Crossing, Fixed, Reactance, Section, Side, Storage};
use planarem_geometry::segment::{direction, length, middle, outward};
use planarem_geometry::{Point, Ring, Segment, SegmentIndex, Vector};
use planarem_linalg::RealMatrix;
use planarem_media::Stack;
use rustc_hash::FxHashMap;

/// In a narrow gap, caps whose widths agree to this fraction share one section.
const CONGRUENT: f64 = 0.03;
/// The narrowest that a section is made for, as a fraction of the side's thickness.
const NARROWEST: f64 = 0.01;
const STRIP_POINTS: usize = 4;

#[derive(Clone, Debug)]
pub struct Cap {
    /// From the top of the flat part to its own.
    pub heights: [f64; 2],
    pub thickness: f64,
    side_thickness: f64,
    /// Upward, and sideways.
    crossings: [Crossing; 2],
    /// It stands only on the cells within these.
    rings: Option<Vec<Ring>>,
    /// It is so thin that one tube at each edge will do, and that the metal's wall need not be cut at its flat part.
    pub is_lumped: bool,
}

/// The tubes of one section.
#[derive(Clone, Debug)]
pub struct Tubes {
    pub shape: usize,
    /// Each from a cell of the metal to one outside.
    pub cells: Vec<[usize; 2]>,
    /// Along an edge, the strip of the top beside it: some points, each with its outer cell and the width that it stands for.
    pub strip: Vec<(Point, usize, f64)>,
}

impl Cap {
    /// On a metal whose top is at `top`. `None` if it would change nothing. It is lumped up to the `thinnest`.
    pub fn new(stack: &Stack, coatings: &[Coating], top: f64, thinnest: f64) -> Option<Self> {
        let floor = coatings.last()?.heights[1];
        let thickness = floor - coatings[0].heights[0];
        let heights = [floor, top + thickness];
        let within = |[low, high]: [f64; 2]| [low.midpoint(high), high - low];
        let covered = stack
            .runs()
            .into_iter()
            .map(|(_, [low, high])| within([low.max(top), high.min(heights[1])]));
        let covered = Vec::from_iter(covered.filter(|own| own[1] > stack.coincident()));
        let side_thickness = coatings.iter().map(|own| own.side_thickness).sum();
        let crossings = [
            Crossing {
                real: coatings.iter().map(|own| within(own.heights)).collect(),
                flat: covered.clone(),
                is_vertical: true,
            },
            Crossing {
                real: coatings
                    .iter()
                    .map(|own| [within(own.heights)[0], own.side_thickness])
                    .collect(),
                flat: covered
                    .iter()
                    .map(|own| [own[0], own[1] * side_thickness / thickness])
                    .collect(),
                is_vertical: false,
            },
        ];
        (!crossings[0].is_idle(stack)).then_some(Self {
            heights,
            thickness,
            side_thickness,
            crossings,
            rings: coatings.iter().find_map(|own| own.rings.clone()),
            is_lumped: thickness.max(side_thickness) < thinnest
                && floor < top
                && side_thickness > 0.0
                && coatings.iter().all(|own| own.rings.is_none()),
        })
    }

    pub fn has_sides(&self) -> bool {
        self.side_thickness > 0.0
    }
}

impl Tubes {
    /// It stands on a cell of the top, and not along an edge.
    pub fn is_on_top(&self) -> bool {
        self.strip.is_empty()
    }

    /// `length` is that along its edge.
    pub fn section(&self, elements: &[Element], length: f64) -> Section {
        let charge = |outer: usize, weight: f64| HalfRooftop::rising(outer, 0.0).times(weight);
        let size = if self.is_on_top() { elements[self.cells[0][1]].area } else { length };
        let panels = self.cells.iter().map(|&[_, outer]| vec![charge(outer, size.sqrt().recip())]);
        let strip = self
            .strip
            .iter()
            .map(|&(_, outer, width)| charge(outer, width * length.sqrt() / elements[outer].area));
        Section::new(self.shape, panels.chain([strip.collect()]))
    }
}

impl Conductors<'_> {
    /// Gives the number of its shape.
    pub(super) fn add_reactance(&mut self, geometry: RealMatrix, storage: Storage) -> usize {
        self.reactances.push(Reactance { geometry, storage });
        Fixed::ALL.len() + self.reactances.len() - 1
    }

    /// `sides` are those of its boundary loops.
    pub(super) fn add_cap(&mut self, metal: &MeshedMetal, cap: &Cap, sides: &[Side]) {
        let (first, sheet) = (self.elements.len(), self.z_profiles.sheet_at(cap.heights[1]));
        let shape = self.add_reactance(
            RealMatrix::full(1, 1, cap.thickness),
            Storage::Cap(cap.crossings[0].clone()),
        );
        let drawn = cap.rings.as_deref().map(SegmentIndex::of_rings);
        let is_covered = Vec::from_iter(
            self.elements[metal.faces[1]..][..metal.mesh.cells.len()]
                .iter()
                .map(|own| drawn.as_ref().is_none_or(|index| index.encloses(own.cell.center))),
        );
        for (inner, &is_covered) in (metal.faces[1]..).zip(&is_covered) {
            let Element { cell, outline, area, .. } = self.elements[inner];
            self.elements.push(Element {
                outline,
                area,
                ..Element::perfect(Cell { z_profile: sheet, ..cell })
            });
            if is_covered {
                self.add_tubes(
                    Tubes {
                        shape,
                        cells: vec![[inner, self.elements.len() - 1]],
                        strip: Vec::new(),
                    },
                    0.0,
                );
            }
        }
        let (index, mut shapes, mut rest) =
            (SegmentIndex::new(sides.iter().map(|own| own.line)), FxHashMap::default(), sides);
        for around in metal.mesh.boundary_loops.iter().filter(|_| cap.has_sides()) {
            let around = rest.split_off(..around.len()).expect("each edge has a side");
            for (place, Side { line, wall }) in around.iter().enumerate() {
                let Some(wall) = wall else { continue };
                // Two caps meet in the middle of a narrow gap.
                let start = middle(*line) + 1e-3 * cap.side_thickness * outward(*line);
                let gap = index
                    .first_hit(start, outward(*line), f64::INFINITY)
                    .map_or(f64::INFINITY, |own| own.distance);
                let width = (gap / 2.0).clamp(NARROWEST * cap.side_thickness, cap.side_thickness);
                let inside = middle(*line) - 1e-3 * cap.side_thickness * outward(*line);
                if !is_covered[metal.cell_at(inside).expect("it has cells")] {
                    continue;
                }
                let across = index
                    .first_hit(inside, -outward(*line), f64::INFINITY)
                    .map_or(f64::INFINITY, |own| own.distance);
                let halvings = (2.0 * cap.thickness / across).log2().ceil().clamp(0.0, 6.0);
                let (reach, key) = (
                    cap.thickness / halvings.exp2(),
                    [((width / cap.side_thickness).ln() / CONGRUENT).round(), halvings],
                );
                let on_strip = |own: usize| {
                    let at = middle(*line)
                        - (own as f64 + 0.5) / STRIP_POINTS as f64 * reach * outward(*line);
                    (
                        at,
                        first + metal.cell_at(at).expect("it has cells"),
                        reach / STRIP_POINTS as f64,
                    )
                };
                let shape = *shapes.entry(key.map(|own| own as i64)).or_insert_with(|| {
                    let top = metal.model.heights[1];
                    let walls =
                        self.z_profiles.segments(cap.heights).map(|own| self.z_profiles.all[own]);
                    let geometry = match cap.is_lumped {
                        true => {
                            let all = corner_elastances(
                                &[cap.heights.map(|own| own - top)],
                                [width, reach],
                            );
                            RealMatrix::from_fn(2, 2, |i, j| all[(2 * i, 2 * j)])
                        }
                        false => corner_elastances(
                            &Vec::from_iter(walls.map(|own| [own.low - top, own.high - top])),
                            [width, reach],
                        ),
                    };
                    self.add_reactance(geometry, Storage::Cap(cap.crossings[1].clone()))
                });
                let neighbours =
                    [around.len() - 1, 1].map(|step| &around[(place + step) % around.len()]);
                let [halfway, outside] =
                    [0.5, 1.0].map(|own| offset(*line, neighbours, own * width));
                let mut cells = Vec::new();
                for z_profile in self.z_profiles.segments(if cap.is_lumped {
                    metal.model.heights
                } else {
                    cap.heights
                }) {
                    let is_beside =
                        |own: &&usize| self.elements[**own].cell.z_profile as usize == z_profile;
                    let inner = *wall.iter().find(is_beside).unwrap_or(&wall[wall.len() - 1]);
                    cells.push([
                        inner,
                        self.add_wall(outside, metal.model.wall_thickness, z_profile, 0).cell,
                    ]);
                }
                let rim = Cell::rectangle(
                    middle(halfway),
                    direction(*line),
                    Vector::new(length(halfway), width),
                );
                if !cap.is_lumped {
                    cells.push([wall[wall.len() - 1], self.elements.len()]);
                    self.elements.push(Element::perfect(Cell { z_profile: sheet, ..rim }));
                }
                self.add_tubes(
                    Tubes { shape, cells, strip: (0..STRIP_POINTS).map(on_strip).collect() },
                    length(halfway),
                );
            }
        }
        self.hidden.push(first..self.elements.len());
    }

    fn add_tubes(&mut self, tubes: Tubes, length: f64) {
        self.functions
            .extend(tubes.cells.iter().map(|&[inner, outer]| BasisFunction::link(inner, outer)));
        self.sections.push(tubes.section(&self.elements, length));
        self.tubes.insert(tubes.cells[tubes.cells.len() - 1][0], tubes);
    }
}

/// A `line` moved outward by `width`, and mitred to the `neighbours` before and after it that have walls.
fn offset(line: Segment, neighbours: [&Side; 2], width: f64) -> Segment {
    [(0, -1.0), (1, 1.0)].map(|(end, way): (usize, f64)| {
        let turn = way * direction(line).angle_to(direction(neighbours[end].line));
        let longer = neighbours[end].wall.as_ref().map_or(0.0, |_| width * (turn / 2.0).tan());
        line[end]
            + width * outward(line)
            + way * longer.clamp(-0.4 * length(line), width) * direction(line)
    })
}
