//! A feed's cross-section as one period of cells in its own frame, and the currents across them.

use super::fences::Fence;
use super::placement::{FeedConductor, Placement};
use crate::basis::BasisFunction;
use crate::circuit::Circuit;
use crate::conductors::{ConductorEnd, Conductors, PortCell, Tubes};
use crate::dielectrics::FeedPrisms;
use crate::integrals::{Cell, Element, HalfRooftop};
use crate::sections::{Body, Section, Shapes, Share, Side, cut};
use planarem_geometry::{Point, Vector};
use planarem_geometry::{Quad, Rect};
use planarem_linalg::Matrix;
use std::ops::Range;

const ROUNDING: f64 = 1e-10;

#[derive(Clone, Debug)]
pub struct CrossSection {
    pub period: f64,
    /// Those of the strips, of the drawn grounds and of the prisms of drawn dielectrics, and then those with no current along them.
    pub columns: Vec<Element>,
    /// For each of the first kind, 1 A that leaves the mesh into it.
    pub exits: Vec<HalfRooftop>,
    /// The columns of each strip or slot. The grounds' follow.
    pub strips: Vec<Range<usize>>,
    /// The columns of each face, and each column of a wall alone.
    pub bands: Vec<Range<usize>>,
    /// For each column, the transverse currents that cross it, and their half-rooftops there.
    pub crossings: Vec<Vec<(usize, HalfRooftop)>>,
    pub transverse_count: usize,
    /// The columns whose total current the ports set, each with its share of every port's.
    pub held: Vec<(Range<usize>, Vec<f64>)>,
    /// The first of the transverse currents that are electric beside slots, which follow the slots' own along the line.
    pub first_crossed: usize,
    /// Hold the drawn grounds at one potential where they leave the mesh.
    pub ties: Vec<BasisFunction>,
    /// Those of one period, with the columns as their cells.
    pub sections: Vec<Section>,
}

impl CrossSection {
    /// There is one of `ends` for each conductor.
    pub(crate) fn new<'a>(
        feed: &Placement,
        period: f64,
        ends: impl Iterator<Item = (&'a ConductorEnd, Option<Body>)>,
        (fences, prisms): (&[Fence], FeedPrisms),
        (circuit, conductors): (&Circuit, &Conductors),
        shapes: &mut Shapes,
    ) -> Self {
        let mut section = Self {
            period,
            columns: Vec::new(),
            exits: Vec::new(),
            strips: Vec::new(),
            bands: Vec::new(),
            crossings: Vec::new(),
            transverse_count: 0,
            held: Vec::new(),
            first_crossed: usize::MAX,
            ties: Vec::new(),
            sections: Vec::new(),
        };
        let (mesh, mut all_faces, mut rims) = (&conductors.elements, Vec::new(), Vec::new());
        for (end_cells, body) in ends {
            let first = section.columns.len();
            let faces: Vec<_> =
                end_cells.faces.iter().map(|face| section.add_band(feed, face, mesh)).collect();
            for (index, face) in faces.iter().enumerate() {
                // Round a closed outline, one link is left out: a current that only circles it
                // would have almost no voltage to hold it.
                let spare = (index == 1).then(|| face.start + face.len() / 2);
                for column in face.clone().skip(1).filter(|&column| Some(column) != spare) {
                    let (from, to) = (section.sideways(column - 1, 1), section.sideways(column, 0));
                    section.add_link(&[from], &[to]);
                }
            }
            if let [bottom, top] = &faces[..] {
                let [low, high] = [section.span(bottom.start)[0], section.span(bottom.end - 1)[1]];
                for (lower, upper) in bottom.clone().zip(top.clone()) {
                    let across = section.columns[lower].cell.center[1];
                    if (across - low).min(high - across) > end_cells.unlinked_width {
                        section.add_link(
                            &[HalfRooftop::rising(lower, 0.0)],
                            &[HalfRooftop::rising(upper, 0.0)],
                        );
                    }
                }
            }
            let mut walls = [Vec::new(), Vec::new()];
            for (end, wall) in
                end_cells.walls.iter().enumerate().filter(|(_, wall)| !wall.is_empty())
            {
                let corner = |face: &Range<usize>| [face.start, face.end - 1][end];
                let mut from = section.sideways(corner(&faces[0]), end);
                for segment in wall {
                    let column = section.add_band(feed, &[*segment], mesh).start;
                    walls[end].push(column);
                    section.add_link(&[from], &[HalfRooftop::rising(column, -segment.girth / 2.0)]);
                    from = HalfRooftop::rising(column, segment.girth / 2.0);
                }
                section.add_link(&[from], &[section.sideways(corner(&faces[1]), end)]);
            }
            if let Some(body) = body {
                section.add_sections(body, &faces, walls, shapes);
            }
            rims.extend(
                [faces[0].start, faces[0].end - 1].into_iter().enumerate().zip(&end_cells.rims),
            );
            section.strips.push(first..section.columns.len());
            all_faces.push(faces);
        }
        let of_metal = section.exits.len();
        section.add_prisms(prisms);
        for ((end, column), &rim) in rims {
            section.add_rim(feed, [column, end], &mesh[rim].cell);
        }
        section.add_caps(feed, conductors);
        let count = section.strips.len() - feed.grounds.len();
        section.strips.truncate(count);
        let share = |own: &FeedConductor, port: usize| match feed.is_magnetic() {
            true => feed
                .voltages
                .iter()
                .filter(|known| (known.0, known.1) == (port, own.edge))
                .map(|known| known.2)
                .sum(),
            false => f64::from(own.port == port),
        };
        let shares = feed
            .conductors()
            .map(|own| feed.strips.iter().map(|strip| share(own, strip.port)).collect());
        section.held = section.strips.iter().cloned().zip(shares).collect();
        // With no ground plane, the drawn grounds take all of the return current.
        let is_floating = circuit.stack.endless().next().is_none() && circuit.walls.is_none();
        section.held.extend(
            is_floating.then(|| (section.strips[count - 1].end..of_metal, vec![-1.0; count])),
        );
        if feed.is_magnetic() {
            section.first_crossed = section.transverse_count;
        }
        section.join_grounds(&all_faces[count..], fences, conductors, is_floating);
        section
    }

    fn add_prisms(&mut self, FeedPrisms { prisms, exits }: FeedPrisms) {
        let mut columns = vec![None; prisms.elements.len()];
        for cell in exits.iter().map(|own| own.0).chain(0..columns.len()) {
            columns[cell].get_or_insert_with(|| self.add_column(prisms.elements[cell].cell));
        }
        self.exits.extend(exits.iter().map(|own| own.1));
        let moved = |half: HalfRooftop| HalfRooftop {
            cell: columns[half.cell as usize].expect("each has one") as u32,
            ..half
        };
        for function in prisms.functions {
            self.add_link(&Vec::from_iter(function.halves.into_iter().map(moved)), &[]);
        }
        for mut section in prisms.sections {
            section.shares.iter_mut().for_each(|own| own.weights = own.weights.map(moved));
            self.sections.push(section);
        }
    }

    /// Beside an `end` of a `column`, in line with the mesh's `rim`.
    fn add_rim(&mut self, feed: &Placement, [column, end]: [usize; 2], rim: &Cell) {
        let (center, size) = (
            Point::new(0.0, feed.local(rim.center).y),
            Vector::new(self.period, rim.size.min_element()),
        );
        let own = self.add_column(Cell::rectangle(center, Vector::X, size).on_profile_of(rim));
        self.add_link(&[self.sideways(column, end)], &[HalfRooftop::rising(own, 0.0)]);
    }

    /// Continues those that stand on the mesh's cells at the port plane.
    fn add_caps(&mut self, feed: &Placement, Conductors { tubes, elements, .. }: &Conductors) {
        let cells = Vec::from_iter(self.exits.iter().map(|own| own.cell as usize));
        let mut tops = Vec::new();
        // A conductor's faces come before its walls.
        for tubes in cells.iter().filter_map(|cell| tubes.get(cell)) {
            let on_top = |&(at, cell, width): &(Point, usize, f64)| {
                let level = tops.iter().filter(|own: &&usize| {
                    self.columns[**own].cell.z_profile == elements[cell].cell.z_profile
                });
                let outside = |own: &&usize| {
                    (self.columns[**own].cell.center.y - feed.local(at).y).abs()
                        - self.columns[**own].cell.size.y / 2.0
                };
                (
                    at,
                    *level
                        .min_by(|a, b| outside(a).total_cmp(&outside(b)))
                        .expect("the top has tubes"),
                    width,
                )
            };
            let mut own = Tubes {
                shape: tubes.shape,
                cells: Vec::new(),
                strip: tubes.strip.iter().map(on_top).collect(),
            };
            for &[inner, outer] in &tubes.cells {
                let (inner, outer) = (
                    cells.iter().position(|&own| own == inner).expect("a wall is continued whole"),
                    &elements[outer].cell,
                );
                let across = feed.bounds_of(outer);
                let beside = || {
                    Cell::rectangle(
                        across.center().with_x(0.0),
                        Vector::X,
                        across.size().with_x(self.period),
                    )
                };
                let cell = if tubes.is_on_top() { self.columns[inner].cell } else { beside() };
                let outer = self.add_column(cell.on_profile_of(outer));
                self.add_link(
                    &[HalfRooftop::rising(inner, 0.0)],
                    &[HalfRooftop::rising(outer, 0.0)],
                );
                own.cells.push([inner, outer]);
            }
            tops.extend(own.is_on_top().then_some(own.cells[0][1]));
            self.sections.push(own.section(&self.columns, self.period));
        }
    }

    /// One with no current along it.
    pub(super) fn add_column(&mut self, cell: Cell) -> usize {
        let own = self.columns.len();
        self.columns.push(Element::perfect(cell));
        self.crossings.push(Vec::new());
        // Sheets side by side are one band, which a few filaments stand for from afar.
        let goes_on = own > self.exits.len().max(1)
            && cell.is_wall == 0
            && self.columns[own - 1].cell.z_profile == cell.z_profile
            && (self.span(own)[0] - self.span(own - 1)[1]).abs() < 1e-6 * cell.size.y;
        match self.bands.last_mut().filter(|_| goes_on) {
            Some(band) => band.end += 1,
            None => self.bands.push(own..own + 1),
        }
        own
    }

    pub fn ports(&self) -> usize {
        self.held[0].1.len()
    }

    /// Whether the two have the same modes: they are the same line but for rounding and a shift across it.
    pub fn is_like(&self, other: &Self) -> bool {
        let [(labels, lengths), (other_labels, other_lengths)] =
            [self, other].map(Self::description);
        labels == other_labels
            && lengths.iter().zip(other_lengths).all(|(a, b)| (a - b).abs() < ROUNDING)
    }

    /// All that the modes depend on: what is counted, and what is measured, in sizes of about 1.
    fn description(&self) -> (Vec<usize>, Vec<f64>) {
        let mut labels = vec![
            self.columns.len(),
            self.exits.len(),
            self.transverse_count,
            self.held.len(),
            self.ports(),
            self.first_crossed,
        ];
        labels.extend(self.strips.iter().map(|strip| strip.end));
        let mut lengths = vec![self.period.ln()];
        lengths.extend(self.held.iter().flat_map(|own| &own.1));
        for Element { cell, surface, mutual_surface, area, .. } in &self.columns {
            labels.extend(
                [cell.z_profile, cell.is_wall.into(), *surface, *mutual_surface]
                    .map(|own| own as usize),
            );
            let offset = (cell.center - self.columns[0].cell.center) / self.period;
            let sizes = cell.size.to_array().map(|own| (own / self.period).max(ROUNDING).ln());
            lengths.extend([offset.x, offset.y, sizes[0], sizes[1], area.ln()]);
        }
        let crossings =
            self.crossings.iter().flatten().map(|&(link, half)| (link, half, self.period));
        let shares = self.sections.iter().flat_map(|section| &section.shares);
        let weights = shares
            .flat_map(|own| own.weights.map(|half| (own.panel, half, self.period.sqrt().recip())));
        for (number, half, unit) in crossings.chain(weights) {
            labels.extend([number, half.cell as usize]);
            let moments = half.zeroth.into_iter().chain(half.first).chain([half.vertical]);
            lengths
                .extend(moments.map(|own| (own / unit).asinh()).chain([half.divergence.asinh()]));
        }
        labels
            .extend(self.sections.iter().flat_map(|section| [section.shape, section.shares.len()]));
        (labels, lengths)
    }

    /// How many numbers give the currents of one period: each column's mean longitudinal coefficient,
    /// then their differences across the period, and then the transverse coefficients.
    pub fn parts(&self) -> usize {
        2 * self.exits.len() + self.transverse_count
    }

    /// For each column, the parts that lie on it, each with its number. They are those of `waves::pattern`.
    pub fn parts_by_column(&self) -> Vec<Vec<(usize, HalfRooftop)>> {
        let (none, along, carriers) =
            (HalfRooftop::default(), [self.period, 0.0], self.exits.len());
        let [mean, difference] = [
            HalfRooftop { zeroth: along, ..none },
            HalfRooftop { divergence: 1.0, first: along, ..none },
        ];
        let parts_of = |(column, crossings): (usize, &Vec<(usize, HalfRooftop)>)| {
            let along = [(column, mean), (carriers + column, difference)];
            let across = (crossings.iter()).map(|(link, half)| (2 * carriers + link, *half));
            along.into_iter().filter(|_| column < carriers).chain(across).collect()
        };
        self.crossings.iter().enumerate().map(parts_of).collect()
    }

    /// By part and part, what the sections add within one period.
    pub fn of_sections(&self, impedances: &[Matrix]) -> Matrix {
        let (parts, mut all) = (self.parts_by_column(), Matrix::zeros(self.parts(), self.parts()));
        for (Section { shape, shares }, order) in
            self.sections.iter().flat_map(|own| [(own, 0), (own, 1)])
        {
            let of_share = |share: &Share| {
                let weighed = |&(part, half): &(usize, HalfRooftop)| {
                    (share.panel, part, share.weights[order].dot(&half))
                };
                Vec::from_iter(parts[share.cell()].iter().map(weighed).filter(|own| own.2 != 0.0))
            };
            let amperes = Vec::from_iter(shares.iter().flat_map(of_share));
            for (test, source) in amperes.iter().flat_map(|a| amperes.iter().map(move |b| (a, b))) {
                all[(test.1, source.1)] +=
                    impedances[*shape][(test.0, source.0)] * (test.2 * source.2);
            }
        }
        all
    }

    /// Across the feed.
    pub fn span(&self, column: usize) -> [f64; 2] {
        let cell = &self.columns[column].cell;
        [-0.5, 0.5].map(|side| cell.center.y + side * cell.size.y)
    }

    fn add_band(
        &mut self,
        feed: &Placement,
        columns: &[PortCell],
        mesh: &[Element],
    ) -> Range<usize> {
        let first = self.columns.len();
        for column in columns {
            let [low, high] = column.side.map(|end| feed.local(end)[1]);
            let inside = &mesh[column.exit.cell as usize];
            let size = Vector::new(self.period, high - low);
            let cell = Cell::rectangle(Point::new(0.0, low.midpoint(high)), Vector::X, size);
            let (cell, area) = (cell.on_profile_of(&inside.cell), self.period * column.girth);
            self.columns.push(Element { cell, outline: None, area, ..*inside });
            self.exits.push(column.exit);
            self.crossings.push(Vec::new());
        }
        self.bands.push(first..self.columns.len());
        first..self.columns.len()
    }

    fn add_sections(
        &mut self,
        body: Body,
        faces: &[Range<usize>],
        walls: [Vec<usize>; 2],
        shapes: &mut Shapes,
    ) {
        let (along, mut reached) = ([-self.period / 2.0, self.period / 2.0], 0.0);
        let cell = |column: &Element| {
            let across = [reached, reached + column.area / self.period];
            reached = across[1];
            Quad::new(&Rect::from_intervals(0, along, across).corners())
        };
        let cells: Vec<_> = self.columns[faces[0].clone()].iter().map(cell).collect();
        let lines = [cells[0].side(0), cells[cells.len() - 1].side(2)];
        let side = |(line, wall): (_, Vec<_>)| Side {
            line,
            wall: (wall.is_empty() == (body.wall_segments == 0)).then_some(wall),
        };
        let sides: Vec<_> = lines.into_iter().zip(walls).map(side).collect();
        let firsts: Vec<_> = faces.iter().map(|face| face.start).collect();
        self.sections.extend(cut(body, (&cells, &firsts), &sides, &self.columns, shapes));
    }

    /// 1 A out of a column, toward −y or +y.
    fn sideways(&self, column: usize, end: usize) -> HalfRooftop {
        let exit = [-0.5, 0.5].map(|along| Point::new(along * self.period, self.span(column)[end]));
        HalfRooftop::leaving(column, &self.columns[column].cell, exit)
    }

    pub(super) fn add_link(&mut self, from: &[HalfRooftop], to: &[HalfRooftop]) {
        for half in BasisFunction::joining(from, to).halves {
            self.crossings[half.cell as usize].push((self.transverse_count, half));
        }
        self.transverse_count += 1;
    }
}
