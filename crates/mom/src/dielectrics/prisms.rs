//! The cells of a body, the currents of polarisation between them, and the energy that those store: formulation.md (V1).

use super::bodies::Body;
use super::columns::Column;
use crate::basis::BasisFunction;
use crate::integrals::{Cell, Element, HalfRooftop};
use crate::sections::{Fixed, Reactance, Section, Storage};
use planarem_geometry::Vector;
use planarem_geometry::segment::{direction, length, middle};
use planarem_green::ZProfile;
use planarem_linalg::RealMatrix;
use planarem_mesh::{CellSide, Mesh};
use std::ops::Range;

/// The bound charge on a side is this fraction of its prism's height or depth thick.
const FACE_FRACTION: f64 = 0.02;

/// What lies beyond a boundary edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Border {
    /// Bound charge, and the other medium.
    Face,
    /// A wall of the box.
    Wall,
    /// More of the same, which is left out or is a feed's.
    Closed,
}

pub struct Plan<'a> {
    pub mesh: &'a Mesh,
    pub borders: &'a [(CellSide, Border)],
    pub columns: &'a [Column],
}

#[derive(Default)]
pub struct Prisms {
    pub elements: Vec<Element>,
    pub functions: Vec<BasisFunction>,
    pub sections: Vec<Section>,
}

/// What cells and sections refer to by number.
pub struct Catalogue {
    pub z_profiles: Vec<ZProfile>,
    pub reactances: Vec<Reactance>,
    /// Heights this close are the same.
    pub coincident: f64,
}

impl Catalogue {
    fn z_profile(&mut self, heights @ [low, high]: [f64; 2]) -> u32 {
        let wanted = ZProfile::segment(heights);
        let is_same = |own: &ZProfile| {
            own.flow == wanted.flow
                && (own.low - low).abs().max((own.high - high).abs()) <= self.coincident
        };
        self.z_profiles.iter().position(is_same).unwrap_or_else(|| {
            self.z_profiles.push(wanted);
            self.z_profiles.len() - 1
        }) as u32
    }

    fn shape(
        &mut self,
        body: &Body,
        [low, high]: [f64; 2],
        is_vertical: bool,
        panels: usize,
    ) -> usize {
        let within = body
            .runs
            .iter()
            .map(|own| [own.1[0].max(low), own.1[1].min(high)])
            .filter(|own| own[1] - own[0] > self.coincident);
        let shares = within
            .map(|[from, to]| [from.midpoint(to), body.sign * (to - from) / (high - low)])
            .collect();
        let storage = Storage::Contrast { shares, is_vertical };
        let number =
            self.reactances.iter().position(|own| own.storage == storage).unwrap_or_else(|| {
                self.reactances
                    .push(Reactance { geometry: RealMatrix::identity(panels, panels), storage });
                self.reactances.len() - 1
            });
        Fixed::ALL.len() + number
    }
}

impl Column {
    fn spans(&self) -> impl Iterator<Item = [f64; 2]> + '_ {
        self.cuts.windows(2).map(|own| [own[0].0, own[1].0])
    }
}

impl Prisms {
    fn push(&mut self, element: Element, z_profile: u32, is_wall: bool) -> usize {
        self.elements.push(Element {
            cell: Cell { z_profile, is_wall: is_wall.into(), ..element.cell },
            ..element
        });
        self.elements.len() - 1
    }

    /// Gives the prisms of each column.
    pub fn add(
        &mut self,
        body: &Body,
        Plan { mesh, borders, columns }: &Plan,
        catalogue: &mut Catalogue,
    ) -> Vec<Range<usize>> {
        let all = Vec::from_iter(mesh.cells.iter().zip(*columns).enumerate().map(
            |(number, (quad, column))| {
                self.add_column(
                    body,
                    Element::keeping_axis(quad, mesh.axes.get(number)),
                    column,
                    catalogue,
                )
            },
        ));
        let leaving = |elements: &[Element], side: CellSide| {
            let of_prism = |(cell, span): (usize, [f64; 2])| {
                (HalfRooftop::leaving(cell, &elements[cell].cell, mesh.segment(side)), span)
            };
            Vec::from_iter(all[side.cell].clone().zip(columns[side.cell].spans()).map(of_prism))
        };
        for edge in &mesh.interior_edges {
            let is_shared = |height: &f64| {
                edge.outflows
                    .iter()
                    .all(|own| columns[own.0.cell].cuts.iter().any(|cut| cut.0 == *height))
            };
            let cuts = Vec::from_iter(
                columns[edge.outflows[0].0.cell].cuts.iter().map(|own| own.0).filter(is_shared),
            );
            for ends in cuts.windows(2) {
                let of_side = |&(side, fraction): &(CellSide, f64)| {
                    let within = leaving(&self.elements, side)
                        .into_iter()
                        .filter(|own| (ends[0]..ends[1]).contains(&own.1[0]));
                    within.map(move |(half, [low, high])| {
                        half.times(fraction * (high - low) / (ends[1] - ends[0]))
                    })
                };
                self.functions.push(BasisFunction {
                    halves: edge.outflows.iter().flat_map(of_side).collect(),
                    sources: Vec::new(),
                });
            }
        }
        for &(side, border) in borders.iter().filter(|own| own.1 != Border::Closed) {
            for (half, [low, high]) in leaving(&self.elements, side) {
                let (line, thickness) = (
                    mesh.segment(side),
                    FACE_FRACTION * (high - low).min(mesh.cells[side.cell].depth(side.side)),
                );
                let face = Element::perfect(Cell::rectangle(
                    middle(line),
                    direction(line),
                    Vector::new(length(line), thickness),
                ));
                let z_profile = self.elements[half.cell as usize].cell.z_profile;
                let to = (border == Border::Face)
                    .then(|| HalfRooftop::rising(self.push(face, z_profile, true), 0.0));
                self.functions.push(BasisFunction::joining(&[half], to.as_slice()));
            }
        }
        all
    }

    fn add_column(
        &mut self,
        body: &Body,
        plan: Element,
        column: &Column,
        catalogue: &mut Catalogue,
    ) -> Range<usize> {
        let first = self.elements.len();
        for span @ [low, high] in column.spans() {
            let none = HalfRooftop {
                cell: self.push(plan, catalogue.z_profile(span), true) as u32,
                ..HalfRooftop::default()
            };
            let (height, size) = (high - low, plan.cell.size);
            let (mean, slope) = (
                (plan.area * height * column.strength).sqrt().recip(),
                (12.0 * plan.area * height * column.strength).sqrt().recip(),
            );
            let along = [[1.0, 0.0], [0.0, 1.0]].map(|own| {
                [
                    HalfRooftop { zeroth: own, ..none }.times(mean),
                    HalfRooftop { first: own, ..none }.times(slope),
                ]
            });
            // What does not leave through its sides leaves through its top and its bottom.
            let rising =
                HalfRooftop { divergence: height, first: (-height / size).to_array(), ..none };
            let upward = [HalfRooftop { vertical: mean, ..none }, rising.times(slope)];
            for (is_vertical, panels) in [(false, along.as_flattened()), (true, &upward[..])] {
                self.sections.push(Section::new(
                    catalogue.shape(body, span, is_vertical, panels.len()),
                    panels.iter().map(|&own| vec![own]),
                ));
            }
        }
        let prisms = first..self.elements.len();
        let ends = |(cell, [low, high]): (usize, [f64; 2])| {
            [-0.5, 0.5].map(|side| HalfRooftop::rising(cell, side * (high - low)))
        };
        let ends = Vec::from_iter(prisms.clone().zip(column.spans()).map(ends));
        for (place, &(height, is_charged)) in column.cuts.iter().enumerate() {
            let (below, above) = (
                ends.get(place.wrapping_sub(1)).map(|own| own[1]),
                ends.get(place).map(|own| own[0]),
            );
            if is_charged {
                let sheet = HalfRooftop::rising(
                    self.push(plan, catalogue.z_profile([height; 2]), false),
                    0.0,
                );
                self.functions.extend(
                    below
                        .into_iter()
                        .chain(above)
                        .map(|own| BasisFunction::joining(&[own], &[sheet])),
                );
            } else {
                self.functions.push(BasisFunction::joining(below.as_slice(), above.as_slice()));
            }
        }
        prisms
    }
}
