//! Closes the currents that end on a plane by strings along it: formulation.md (O8).
//!
//! A foot feels the potential of the plane's metal there. As an integral over the openings, its error would drive
//! every loop of vias at low frequencies. Between two feet it is exactly the magnetic current that crosses a string,
//! less a term in the magnetic charges. So functions are paired until each takes from a plane what it gives.

use super::feet::Foot;
use super::openings::Passages;
use super::{Conductors, MeshedMetal};
use crate::basis::BasisFunction;
use crate::circuit::Circuit;
use crate::diagnostic::{Diagnostic, Place};
use crate::integrals::{Cell, CellKind, Element, HalfRooftop, slope_weights};
use crate::planes::PlanePieces;
use crate::ports::Placement;
use crate::sections::{Fixed, Section};
use planarem_codes::Code;
use planarem_geometry::segment::{
    clipped, crossing, direction, length, middle, nearest_fraction, outward, point_along, vector,
};
use planarem_geometry::{Point, Rect, Segment, SegmentIndex, Vector, edges, ring_area, within};
use planarem_green::{FOOT_LENGTH, Flow};
use planarem_linalg::{Matrix, solve, transposed_product};
use planarem_media::VACUUM_PERMEABILITY;
use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::ops::Range;

/// A string's cells are this fraction of their length wide, and a foot's the second.
const THINNESS: [f64; 2] = [1e-6, 0.02];
/// Feet are moved by this fraction of the layout, so that no string runs along the side of a cell.
const NUDGE: Vector = Vector::new(0.83e-8, 0.56e-8);
/// An ideal connection between feet gets the inductance of this fraction of its length, to be a pivot.
const LINK_FRACTION: f64 = 0.01;
/// The last foot is so many cells from the openings, so that their pairs are far.
const ROOT_IN_CELLS: f64 = 10.0;
/// Amperes that are rounding.
const NO_CURRENT: f64 = 1e-9;

/// What the strings must keep to.
pub struct Circuitry<'a> {
    pub circuit: &'a Circuit,
    /// By metal.
    pub pieces: &'a [PlanePieces],
    pub feeds: &'a [Placement],
    pub bounds: Rect,
    pub largest_cell: f64,
    /// The cells of the drawn dielectrics.
    pub prisms: Range<usize>,
}

/// What the planes add to Z beside the kernels, and what that adds to the ports.
#[derive(Default)]
pub struct Ties {
    pub sections: Vec<Section>,
    /// Each port whose connection has been given an inductance, with that.
    pub henries: Vec<(usize, f64)>,
}

/// One end of a string.
#[derive(Clone, Copy)]
struct Knot {
    at: Point,
    /// The same beside every cell of the openings, and its piece of metal.
    clear: Point,
    piece: Option<usize>,
}

/// One plane, while its feet are tied.
struct Tier<'a> {
    around: &'a Circuitry<'a>,
    metal: usize,
    z_profile: u32,
    /// By foot.
    knots: Vec<Knot>,
    /// The slots of its feeds.
    slots: Vec<Segment>,
}

impl Conductors<'_> {
    /// Leaves no foot in any function.
    pub fn tie_feet(&mut self, around: &Circuitry) -> Result<Ties, Diagnostic> {
        let (mut ties, circuit) = (Ties::default(), around.circuit);
        if self.feet.is_empty() {
            return Ok(ties);
        }
        self.add_ideal_parts(around, &mut ties);
        for metal in (0..circuit.metals.len()).filter(|&own| circuit.is_plane(own)) {
            ties.sections.extend(self.passages(around, metal));
        }
        for metal in (0..circuit.metals.len())
            .filter(|&own| circuit.is_plane(own) && !circuit.metals[own].rings.is_empty())
        {
            let Some(z_profile) =
                self.z_profiles.in_plane(circuit.metals[metal].heights[0], Flow::String)
            else {
                continue;
            };
            let meshed = &self.metals[metal];
            let rims = Vec::from_iter(
                meshed
                    .mesh
                    .boundary_edges()
                    .filter(|own| own.port.is_none())
                    .map(|own| meshed.mesh.segment(own.side)),
            );
            let index = SegmentIndex::new(rims.iter().copied());
            let knots =
                self.feet.iter().map(|foot| Knot::new(foot, meshed, (&rims, &index), around));
            let slots = around
                .feeds
                .iter()
                .flat_map(|feed| feed.slots.iter().map(move |slot| (feed, slot)));
            let slots = slots.filter(|own| own.1.edge.metal == metal).map(|(feed, slot)| {
                [0.0, 10.0 * around.bounds.longer_side()]
                    .map(|x| feed.global(x, slot.across[0].midpoint(slot.across[1])))
            });
            let mut tier =
                Tier { around, metal, z_profile, knots: knots.collect(), slots: slots.collect() };
            self.pair_functions(&mut tier, &mut ties);
            self.add_strings(&tier, &mut ties)?;
        }
        let mut functions = std::mem::take(&mut self.functions);
        functions.iter_mut().for_each(|own| own.halves.retain(|half| self.foot_of(half).is_none()));
        self.functions = functions;
        Ok(ties)
    }

    fn add_cell(&mut self, line: Segment, thinness: f64, z_profile: u32, is_wall: bool) -> usize {
        let cell = Cell::rectangle(
            middle(line),
            direction(line),
            length(line) * Vector::new(1.0, thinness),
        );
        let kind = CellKind::of(self.z_profiles.all[z_profile as usize].flow);
        self.elements.push(Element::perfect(Cell {
            z_profile,
            kind,
            is_wall: is_wall.into(),
            ..cell
        }));
        self.elements.len() - 1
    }

    /// Gives ideal feet on lossy planes their cells, and a connection between feet alone its inductance.
    fn add_ideal_parts(&mut self, Circuitry { circuit, .. }: &Circuitry, ties: &mut Ties) {
        let bottom = |foot: &Foot| circuit.metals[foot.metal].heights[0];
        let cells = Vec::from_iter(self.feet.clone().iter().map(|foot| {
            let z_profile =
                self.z_profiles.in_plane(bottom(foot), Flow::Foot).filter(|_| foot.is_ideal)?;
            Some(self.add_cell(foot.line, THINNESS[1], z_profile, true))
        }));
        for function in 0..self.functions.len() {
            let halves = &self.functions[function].halves;
            let feet = Vec::from_iter(
                halves.iter().filter_map(|half| Some((self.foot_of(half)?, half.divergence))),
            );
            let is_bare = feet.len() == halves.len();
            let on_cell = |&(foot, amperes): &(usize, f64)| {
                Some(upright(cells[foot]?, amperes * FOOT_LENGTH))
            };
            self.functions[function].halves.extend(feet.iter().filter_map(on_cell));
            let strung = feet.iter().find_map(|own| {
                Some((own.0, self.z_profiles.in_plane(bottom(&self.feet[own.0]), Flow::String)?))
            });
            if let Some((foot, z_profile)) = strung.filter(|_| is_bare) {
                let places = feet.iter().flat_map(|own| self.feet[own.0].line);
                let henries = LINK_FRACTION
                    * VACUUM_PERMEABILITY
                    * Rect::around(places).unwrap_or_default().size().length();
                let cell = self.add_cell(self.feet[foot].line, THINNESS[0], z_profile, false);
                self.functions[function].halves.push(upright(cell, 1.0));
                ties.sections.push(
                    Fixed::Inductance.section([vec![upright(cell, henries.sqrt())], Vec::new()]),
                );
                ties.henries
                    .extend(self.functions[function].sources.iter().map(|own| (own.0, henries)));
            }
        }
    }

    /// The current through an island is the mean of those on the z-segments above and below it.
    fn passages(
        &self,
        Circuitry { circuit, prisms, .. }: &Circuitry,
        metal: usize,
    ) -> Vec<Section> {
        let ([bottom, top], passages) =
            (circuit.metals[metal].heights, Passages::new(circuit, metal));
        let mut islands = BTreeMap::<_, (f64, [Vec<HalfRooftop>; 2])>::new();
        for (number, Element { cell, .. }) in self
            .elements
            .iter()
            .enumerate()
            .filter(|own| own.1.cell.is_wall == 1 && !prisms.contains(&own.0))
        {
            let own = self.z_profiles.all[cell.z_profile as usize];
            let side = [own.high - bottom, own.low - top]
                .iter()
                .position(|gap| gap.abs() <= self.z_profiles.coincident);
            // A via's walls are its island's outline.
            let beside = [1.0, -1.0].map(|way| {
                cell.center
                    + way
                        * cell.axis.rotate(Vector::select(
                            cell.size.cmpeq(Vector::splat(cell.size.min_element())),
                            cell.size,
                            Vector::ZERO,
                        ))
            });
            if let Some((side, (island, henries))) = side
                .filter(|_| own.flow == Flow::Electric)
                .and_then(|side| Some((side, beside.into_iter().find_map(|own| passages.at(own))?)))
            {
                islands.entry(island).or_insert((henries, Default::default())).1[side]
                    .push(upright(number, 0.5 * henries.sqrt() / own.thickness()));
            }
        }
        let passed = islands.into_values().filter(|own| own.1.iter().all(|side| !side.is_empty()));
        passed.map(|own| Fixed::Inductance.section([own.1.concat(), Vec::new()])).collect()
    }

    /// The feet of a function on a plane, each with the amperes that leave there.
    fn feet_on(&self, metal: usize, function: &BasisFunction) -> Vec<(usize, f64)> {
        let feet =
            function.halves.iter().filter_map(|half| Some((self.foot_of(half)?, half.divergence)));
        feet.filter(|own| self.feet[own.0].metal == metal).collect()
    }

    /// Subtracts from each function that draws on the plane its neighbour in a shortest tree. One is left, and gets a
    /// foot far from the openings, where the kernel serves. That is the last of the knots.
    fn pair_functions(&mut self, tier: &mut Tier, ties: &mut Ties) {
        let drawing = self.functions.iter().enumerate().filter_map(|(number, own)| {
            let feet = self.feet_on(tier.metal, own);
            let amperes: f64 = feet.iter().map(|own| own.1).sum();
            (amperes.abs() > NO_CURRENT)
                .then(|| (number, amperes, tier.knots[feet[0].0], own.clone()))
        });
        let drawing: Vec<_> = drawing.collect();
        let Some(root) = tier.root(&self.metals[tier.metal], drawing.iter().map(|own| own.2.at))
        else {
            return;
        };
        let mut waiting = Vec::from_iter(
            drawing
                .iter()
                .enumerate()
                .map(|(own, first)| (own, None, tier.cost(root, first.2, f64::MAX))),
        );
        let mut first = None::<usize>;
        while let Some(next) =
            (0..waiting.len()).min_by(|&a, &b| waiting[a].2.total_cmp(&waiting[b].2))
        {
            let (own, parent, _) = waiting.swap_remove(next);
            let (number, amperes, knot, _) = drawing[own];
            for (other, parent, cost) in &mut waiting {
                let found = tier.cost(knot, drawing[*other].2, *cost);
                if found < *cost || first.is_none() {
                    (*parent, *cost) = (Some(own), tier.cost(knot, drawing[*other].2, f64::MAX));
                }
            }
            first.get_or_insert(own);
            if let Some(parent) = parent {
                let (scale, other): (f64, &BasisFunction) =
                    (-amperes / drawing[parent].1, &drawing[parent].3);
                self.functions[number]
                    .halves
                    .extend(other.halves.iter().map(|half| half.times(scale)));
                self.functions[number]
                    .sources
                    .extend(other.sources.iter().map(|&(port, share)| (port, scale * share)));
            } else {
                let line = [-1e-4, 1e-4]
                    .map(|own| root.at + own * tier.around.bounds.longer_side() * Vector::X);

                let foot = self.add_foot(Foot {
                    metal: tier.metal,
                    line,
                    inside: root.at,
                    is_ideal: false,
                });
                tier.knots.push(root);
                self.functions[number].halves.push(foot.times(-amperes));
                // In the corner of a box, a foot and its images cancel.
                if tier.around.circuit.walls.is_some() {
                    continue;
                }
                let cell = self.add_cell(line, 1.0, tier.z_profile, true);
                let current = || vec![upright(cell, FOOT_LENGTH.recip())];
                ties.sections.extend(
                    self.root_errors(tier.metal, cell)
                        .map(|own| Fixed::Crossing.section([current(), vec![own]])),
                );
                ties.sections.extend(
                    (!tier.slots.is_empty())
                        .then(|| Fixed::Damping.section([current(), Vec::new()])),
                );
                self.functions[number].halves.push(upright(cell, amperes * FOOT_LENGTH));
            }
        }
    }

    /// The kernel of a `root` is the angle that magnetic current turns through, which only its charges decide. A loop
    /// between unequal cells does not quite close, and would act as a capacitor in series. These weights mend that.
    fn root_errors(&self, metal: usize, root: usize) -> impl Iterator<Item = HalfRooftop> {
        let (meshed, root) = (&self.metals[metal], self.elements[root].cell);
        let ahead = self.elements[meshed.faces[0]].cell.center - root.center;
        let angle = move |at: Point| ahead.angle_to(at - root.center);
        let bottom = meshed.model.heights[0];
        let is_own = move |cell: &Cell| {
            cell.is_magnetic() && self.z_profiles.all[cell.z_profile as usize].low == bottom
        };
        let of_cell = move |(number, Element { cell, .. }): (usize, &Element)| {
            let inverse = cell.center.distance(root.center).recip();
            let [a, b, c, d] = slope_weights(cell, &root)
                .map(|[a, b, c]| -inverse * (a - inverse * (b - 2.0 * inverse * c)));
            HalfRooftop {
                cell: number as u32,
                divergence: angle(cell.center),
                zeroth: [a, b],
                first: [c, d],
                ..HalfRooftop::default()
            }
        };
        // The feed's own current starts at the port.
        let at_port = move |exit: &planarem_mesh::BoundaryEdge| {
            let (cell, dilated) =
                (meshed.faces[0] + exit.side.cell, &meshed.dilated[exit.side.cell]);
            let of_side = |side: usize| {
                (
                    self.leaving(cell, dilated.side(side)),
                    -angle(middle(dilated.side(side))) * f64::from(side == exit.side.side),
                )
            };
            giving(&Vec::from_iter((0..dilated.corners().len()).map(of_side)))
        };
        let cells =
            self.elements.iter().enumerate().filter(move |own| is_own(&own.1.cell)).map(of_cell);
        cells
            .chain(meshed.mesh.boundary_edges().filter(|own| own.port.is_some()).map(at_port))
            .map(|own| own.times(-1.0 / TAU))
    }

    /// From each foot where a function's current enters the plane to the nearest where it leaves.
    fn add_strings(&mut self, tier: &Tier, ties: &mut Ties) -> Result<(), Diagnostic> {
        for function in 0..self.functions.len() {
            let mut feet = self.feet_on(tier.metal, &self.functions[function]);
            loop {
                let signed = |sign: f64| {
                    Vec::from_iter((0..feet.len()).filter(|&own| sign * feet[own].1 > NO_CURRENT))
                };
                let (entries, exits) = (signed(-1.0), signed(1.0));
                let pairs =
                    entries.iter().flat_map(|&from| exits.iter().map(move |&to| [from, to]));
                let apart = |pair: &[usize; 2]| length(pair.map(|own| tier.knots[feet[own].0].at));
                let Some(pair @ [from, to]) = pairs.min_by(|a, b| apart(a).total_cmp(&apart(b)))
                else {
                    break;
                };
                let amperes = feet[to].1.min(-feet[from].1);
                (feet[from].1, feet[to].1) = (feet[from].1 + amperes, feet[to].1 - amperes);
                let halves =
                    self.add_string(tier, pair.map(|own| tier.knots[feet[own].0]), ties)?;
                self.functions[function]
                    .halves
                    .extend(halves.iter().map(|half| half.times(amperes)));
            }
        }
        Ok(())
    }

    /// 1 A from one knot to another.
    fn add_string(
        &mut self,
        tier: &Tier,
        knots: [Knot; 2],
        ties: &mut Ties,
    ) -> Result<Vec<HalfRooftop>, Diagnostic> {
        let (line, clear) = (knots.map(|own| own.at), knots.map(|own| own.clear));
        if tier.crossed_slots(clear) % 2 == 1 {
            let cause = "vias or terminals stand on both sides of a slot's feed, beyond its port";
            return Err(Diagnostic::new(Code::MisplacedPort, cause, "draw the slot out past them")
                .at(Place::Metal(tier.metal)));
        }
        if length(line) < 10.0 * NUDGE.length() * tier.around.bounds.longer_side() {
            return Ok(Vec::new());
        }
        let count = (length(line) / (2.0 * tier.around.largest_cell)).ceil();
        let mut fluxes = vec![Vec::new(); count as usize];
        for (fraction, weights) in self.crossed_by(&self.metals[tier.metal], clear) {
            fluxes[((fraction * count) as usize).min(count as usize - 1)].push(weights);
        }

        let of_part = |(part, fluxes): (usize, Vec<HalfRooftop>)| {
            let ends = [part, part + 1].map(|end| point_along(line, end as f64 / count));
            let cell = self.add_cell(ends, THINNESS[0], tier.z_profile, false);
            let along = self.elements[cell].cell.local(ends[1]) * 2.0;
            let axis = u32::from(along.y.abs() > along.x.abs());
            let half = HalfRooftop {
                cell: cell as u32,
                axis,
                zeroth: (along * Vector::AXES[axis as usize]).to_array(),
                ..HalfRooftop::default()
            };
            let current = half.times(half.zeroth[axis as usize].powi(-2));
            ties.sections.extend(
                (!fluxes.is_empty()).then(|| Fixed::Crossing.section([vec![current], fluxes])),
            );
            half
        };
        Ok(fluxes.into_iter().enumerate().map(of_part).collect())
    }

    /// For each cell that `line` crosses: how far along it, and the weights that give the current across it, to its right.
    fn crossed_by(&self, metal: &MeshedMetal, line: Segment) -> Vec<(f64, HalfRooftop)> {
        let height = |point: Point| vector(line).perp_dot(point - line[0]);
        let of_cell = |cell: usize| {
            let corners = metal.mesh.cells[cell].corners();
            let chord = clipped(
                line,
                edges(corners).map(|side| line.map(|end| vector(side).perp_dot(end - side[0]))),
            )?;
            let reach = 2.0 * metal.mesh.cells[cell].bounds().size().length() * direction(line);
            let [back, ahead] = [middle(chord) - reach, middle(chord) + reach];
            let left = within(
                &[corners.to_vec()],
                &[back, ahead, ahead + reach.perp(), back + reach.perp()],
            );
            let of_area = left.first().map_or(0.0, |own| ring_area(own) / ring_area(corners));
            // By the divergence theorem on the part to its left.
            let of_side = |side: usize| {
                let [a, b] = metal.mesh.cells[cell].side(side).map(height);
                let of_side = (a.max(0.0) + b.max(0.0)) / (a.abs() + b.abs());
                (
                    self.leaving(metal.faces[0] + cell, metal.dilated[cell].side(side)),
                    of_area - of_side,
                )
            };
            Some((
                nearest_fraction(line, middle(chord)),
                giving(&Vec::from_iter((0..corners.len()).map(of_side))),
            ))
        };
        let mut cells = Vec::from_iter(metal.index.touching(Rect::spanning(line)));
        cells.sort_unstable();
        cells.into_iter().filter_map(of_cell).collect()
    }
}

/// A vertical moment with no divergence.
fn upright(cell: usize, vertical: f64) -> HalfRooftop {
    HalfRooftop { divergence: 0.0, ..HalfRooftop::rising(cell, vertical) }
}

/// The weights on a cell's moments that give each of its half-rooftops a value.
fn giving(values: &[(HalfRooftop, f64)]) -> HalfRooftop {
    let parts = |half: &HalfRooftop| {
        [half.divergence, half.zeroth[0], half.zeroth[1], half.first[0], half.first[1]]
    };
    let largest = |part: usize| {
        values.iter().map(|own| parts(&own.0)[part].abs()).fold(f64::MIN_POSITIVE, f64::max)
    };
    // Each first moment has the scale of its zeroth one, since it may be rounding.
    let scales = [0, 1, 2, 1, 2].map(largest);
    let rows = Matrix::from_fn(5, values.len(), |part, own| {
        (parts(&values[own].0)[part] / scales[part]).into()
    });
    let shares = solve(
        &transposed_product(&rows, &rows),
        &Matrix::from_fn(values.len(), 1, |own, _| values[own].1.into()),
    );
    let weights = &rows * shares;
    let [divergence, a, b, c, d] = std::array::from_fn(|part| weights[(part, 0)].re / scales[part]);
    HalfRooftop {
        cell: values[0].0.cell,
        divergence,
        zeroth: [a, b],
        first: [c, d],
        ..HalfRooftop::default()
    }
}

impl Knot {
    /// `rims` are the boundary of the `meshed` openings, which cut curves short.
    fn new(
        foot: &Foot,
        meshed: &MeshedMetal,
        (rims, index): (&[Segment], &SegmentIndex),
        around: &Circuitry,
    ) -> Self {
        let (at, nudge) = (foot.at(), NUDGE * around.bounds.longer_side());
        let is_covered = |_: &usize| {
            meshed.cell_holding(at + nudge).is_some()
                || index.distance(at + nudge) < nudge.length() / 10.0
        };
        let clear = index.nearest(at + nudge).filter(is_covered).map_or(at + nudge, |own| {
            let fraction = nearest_fraction(rims[own], at + nudge).clamp(1e-3, 1.0 - 1e-3);
            point_along(rims[own], fraction) + nudge.length() * outward(rims[own])
        });
        Self { at, clear, piece: around.pieces[foot.metal].at(foot.inside) }
    }
}

impl Tier<'_> {
    fn crossed_slots(&self, line: Segment) -> usize {
        self.slots.iter().filter(|&&slot| crossing(slot, line).is_some()).count()
    }

    /// Pieces of metal are joined last, so that one string alone leads to each. Above `enough` it may be too low.
    fn cost(&self, a: Knot, b: Knot, enough: f64) -> f64 {
        let step = 10.0 * self.around.bounds.longer_side();
        let cost = a.at.distance(b.at) + step * f64::from(a.piece != b.piece);
        if cost < enough {
            cost + 2.0 * step * self.crossed_slots([a.clear, b.clear]) as f64
        } else {
            cost
        }
    }

    /// Clear of the openings and of the feeds, and near some of the `feet`. `None` if there are none.
    fn root(&self, meshed: &MeshedMetal, feet: impl Iterator<Item = Point>) -> Option<Knot> {
        let Circuitry { circuit, feeds, bounds, pieces, .. } = self.around;
        let (feet, openings) = (
            Rect::around(feet)?,
            Rect::around(circuit.metals[self.metal].rings.iter().flatten().copied())?,
        );
        let cells = meshed.mesh.cells.iter().map(|own| own.bounds().longer_side());
        let clearance = (ROOT_IN_CELLS * cells.fold(0.0, f64::max))
            .clamp(0.5 * bounds.longer_side(), 2.0 * bounds.longer_side());
        if let Some(walls) = circuit.walls {
            let clearance = |at: &Point| {
                meshed
                    .mesh
                    .cells
                    .iter()
                    .map(|own| own.bounds().distance(&Rect::at(*at)))
                    .fold(f64::INFINITY, f64::min)
            };
            let at =
                walls.corners().into_iter().max_by(|a, b| clearance(a).total_cmp(&clearance(b)))?;
            let clear = at + NUDGE * (walls.center() - at);
            return Some(Knot { at, clear, piece: pieces[self.metal].at(clear) });
        }
        let corners = openings.grown(clearance).corners();
        let to_feeds = |at: Point| {
            let gaps = feeds
                .iter()
                .map(|feed| feed.gap_to(feed.local(at).y).hypot(feed.local(at).x.min(0.0)));
            gaps.fold(clearance, f64::min)
        };
        let worth = |&at: &Point| 10.0 * to_feeds(at) - feet.distance(&Rect::at(at));
        let at = edges(&corners)
            .flat_map(|side| [side[0], middle(side)])
            .max_by(|a, b| worth(a).total_cmp(&worth(b)))?;
        Some(Knot {
            at,
            clear: at + NUDGE * bounds.longer_side(),
            piece: pieces[self.metal].at(at),
        })
    }
}
