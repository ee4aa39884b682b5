//! The integrals of a near pair of any two convex cells.
//!
//! The narrower cell is sampled, more densely toward the other's corners. From each sample, a cell
//! close by is integrated exactly along rays, which leaves an integral round its edges.

use super::choices::{Choices, LONGEST_RATIO, Manner};
use super::weights::{NUDGE, NodeWeights, Sums, Values, WeightSpan};
use super::{Cell, Element, FIRST_MOMENT_WEIGHT};
use crate::gauss;
use crate::vectorised;
use planarem_geometry::segment::{
    direction, distance_between, distance_to, length, outward, point_along,
};
use planarem_geometry::{Point, Quad, Segment, Vector, edges, in_frame};
use planarem_green::RadialGrid;
use std::array::from_fn;

/// Nearer than this fraction of its width, a cell is integrated round its edges.
const EDGE_RANGE: f64 = 0.7;
/// An edge that strays from a stretch by less than this fraction of its width runs alongside it.
const PARALLEL: f64 = 0.01;

/// A cell as the lines between two sides that run along its length. In a triangle they meet.
struct RuledCell {
    sides: [Segment; 2],
    cell: Cell,
    quad: Quad,
    area: f64,
}

impl RuledCell {
    fn new(cell: Cell, quad: Quad, choices: &mut Choices) -> Self {
        let count = quad.corners().len();
        let ends = |side: usize| {
            let opposite = if count == 4 { length(quad.side((side + 2) % 4)) } else { 0.0 };
            length(quad.side(side)).max(opposite)
        };
        let base =
            choices.number((0..count).min_by(|&a, &b| ends(a).total_cmp(&ends(b))).unwrap_or(0));
        let corner = |step: usize| quad.corners()[(base + step.min(count - 1)) % count];
        let sides = [[corner(1), corner(2)], [corner(0), corner(3)]];
        let area = (corner(2) - corner(0)).perp_dot(corner(3) - corner(1)) / 2.0;
        Self { sides, cell, quad, area }
    }

    #[inline(always)]
    fn rung(&self, lengthwise: f64) -> Segment {
        self.sides.map(|side| point_along(side, lengthwise))
    }

    #[inline(always)]
    fn line(&self, crosswise: f64) -> Segment {
        [0.0, 1.0].map(|end| point_along(self.rung(end), crosswise))
    }

    fn width(&self, span: [f64; 2]) -> f64 {
        length(self.rung(span[0])).max(length(self.rung(span[1])))
    }

    /// The fraction of the area for a unit step in both coordinates, at a place on `line`.
    #[inline(always)]
    fn density(&self, [start, end]: Segment, lengthwise: f64) -> f64 {
        let [from, to] = self.rung(lengthwise);
        (end - start).perp_dot(to - from) / self.area
    }

    /// 1 and the two ξ, each times `weight`.
    #[inline(always)]
    fn functions(&self, point: Point, weight: f64) -> [f64; 4] {
        let xi = self.cell.local(point) / self.cell.size;
        [weight, weight * xi.x, weight * xi.y, 0.0]
    }

    #[inline(always)]
    fn holds(&self, point: Point) -> bool {
        edges(self.quad.corners()).all(|edge| (edge[1] - edge[0]).perp_dot(point - edge[0]) >= 0.0)
    }

    /// A point with its weighted functions.
    #[inline(always)]
    fn sample(&self, line: Segment, lengthwise: f64, weight: f64) -> (Point, [f64; 4]) {
        let point = point_along(line, lengthwise);
        (point, self.functions(point, weight * self.density(line, lengthwise)))
    }
}

fn nudged(before: &Element, after: &Element) -> (Cell, Quad) {
    let (from, to, [first, last]) =
        (before.cell, after.cell, [before.quad(), after.quad_like(before)]);
    let cell = Cell {
        center: from.center.lerp(to.center, NUDGE),
        size: from.size.lerp(to.size, NUDGE),
        axis: from.axis.lerp(to.axis, NUDGE).normalize(),
        ..from
    };
    let corners =
        first.corners().iter().zip(last.corners()).map(|(from, &to)| from.lerp(to, NUDGE));
    (cell, Quad::new(&Vec::from_iter(corners)))
}

pub struct Integrator<'a> {
    sums: Sums<'a, 3>,
    /// Points of the source that serve a whole stretch, each with its weighted functions.
    samples: Vec<(Point, [f64; 4])>,
    choices: Choices,
}

impl<'a> Integrator<'a> {
    pub fn new(grid: &'a RadialGrid) -> Self {
        Self { sums: Sums::new(grid), samples: Vec::new(), choices: Choices::default() }
    }

    /// Appends the pair's weights to `list`. The test cell should be the narrower.
    pub fn append(
        &mut self,
        test: &Element,
        source: &Element,
        list: &mut Vec<NodeWeights>,
    ) -> WeightSpan {
        self.add(Manner::Fine, 1.0, [test, source].map(|own| (own.cell, own.quad())));
        self.finish([test, source], list)
    }

    /// The same for what a small motion adds to them, to first order.
    pub fn append_change(
        &mut self,
        [before, after]: [[&Element; 2]; 2],
        list: &mut Vec<NodeWeights>,
    ) -> WeightSpan {
        self.add(Manner::Before, -NUDGE, before.map(|own| (own.cell, own.quad())));
        self.add(Manner::After, NUDGE, [0, 1].map(|own| nudged(before[own], after[own])));
        self.finish(before, list)
    }

    /// Over a `divisor`.
    fn add(&mut self, manner: Manner, divisor: f64, pair: [(Cell, Quad); 2]) {
        self.choices.start(manner);
        let [test, source] = pair.map(|(cell, quad)| RuledCell::new(cell, quad, &mut self.choices));
        let test = RuledCell { area: divisor * test.area, ..test };
        match test.cell.kind.crosses(source.cell.kind) {
            true => self.add_stretch::<true>(&test, [0.0, 1.0], &source),
            false => self.add_stretch::<false>(&test, [0.0, 1.0], &source),
        }
    }

    fn finish(&mut self, [test, source]: [&Element; 2], list: &mut Vec<NodeWeights>) -> WeightSpan {
        if test.cell.kind.crosses(source.cell.kind) {
            return self.sums.finish(list, |rows| from_fn(|own| rows[own / 4][own % 4]));
        }
        self.sums.finish(list, |[of_one, of_x, of_y]| {
            let [xx, yy, xy, yx] =
                [of_x[1], of_y[2], of_x[2], of_y[1]].map(|own| own * FIRST_MOMENT_WEIGHT);
            [of_one[0], of_x[0], of_y[0], of_one[1], of_one[2], xx, yy, xy, yx]
        })
    }

    fn add_stretch<const CROSSED: bool>(
        &mut self,
        test: &RuledCell,
        span: [f64; 2],
        source: &RuledCell,
    ) {
        let spine = span.map(|end| point_along(test.line(0.5), end));
        let (width, heading) = (test.width(span), direction(spine));
        // The field changes along the spine only as fast as it nears a corner or an edge.
        let (mut gap, mut scale) = (f64::INFINITY, f64::INFINITY);
        for edge in edges(source.quad.corners()).filter(|_| self.choices.is_open()) {
            let apart = distance_between(spine, edge);
            gap = gap.min(apart);
            scale = scale.min(distance_to(spine, edge[0]));
            let sine = heading.perp_dot(direction(edge)).abs();
            if sine * length(spine) > PARALLEL * width {
                scale = scale.min(apart / sine);
            }
        }
        if self.choices.whether(length(spine) > LONGEST_RATIO * scale.max(test.width([0.0, 1.0]))) {
            let middle = span[0].midpoint(span[1]);
            self.add_stretch::<CROSSED>(test, [span[0], middle], source);
            return self.add_stretch::<CROSSED>(test, [middle, span[1]], source);
        }
        let ratio = |extent: f64, distance: f64| extent / (distance - width / 2.0).max(0.0);
        let extents =
            [source.width([0.0, 1.0]), length(source.sides[0]).max(length(source.sides[1]))];
        let [across, along] = extents.map(|extent| ratio(extent, gap));
        self.samples.clear();
        vectorised!({
            if self.choices.whether(
                across * EDGE_RANGE < 1.0 && along < LONGEST_RATIO && !source.holds(spine[0]),
            ) {
                for (crosswise, first_weight) in gauss::over(self.choices.order(across), [0.0, 1.0])
                {
                    let line = source.line(crosswise);
                    for (lengthwise, second_weight) in
                        gauss::over(self.choices.order(along), [0.0, 1.0])
                    {
                        self.samples.push(source.sample(
                            line,
                            lengthwise,
                            first_weight * second_weight,
                        ));
                    }
                }
            }
            for (crosswise, first_weight) in self.choices.samples(ratio(width, gap), [0.0, 1.0]) {
                let line = test.line(crosswise);
                for (lengthwise, second_weight) in
                    self.choices.samples(ratio(length(spine), scale), span)
                {
                    let (point, own) = test.sample(line, lengthwise, first_weight * second_weight);
                    if self.samples.is_empty() {
                        self.add_point::<CROSSED>(point, own, [test, source]);
                    }
                    for &(place, other) in &self.samples {
                        let values =
                            of_points::<CROSSED>([test, source], point - place, [own, other]);
                        self.sums.add(point.distance(place), values);
                    }
                }
            }
        });
    }

    #[inline(always)]
    fn add_point<const CROSSED: bool>(
        &mut self,
        point: Point,
        test: [f64; 4],
        cells @ [_, source]: [&RuledCell; 2],
    ) {
        let mut distance = f64::INFINITY;
        for edge in edges(source.quad.corners()).filter(|_| self.choices.is_open()) {
            distance = distance.min(distance_to(edge, point));
        }
        let width = source.width([0.0, 1.0]);
        if self.choices.whether(distance < EDGE_RANGE * width || source.holds(point)) {
            return if CROSSED {
                self.add_crossed_edges(point, test, cells)
            } else {
                self.add_edges(point, test, source)
            };
        }
        for (crosswise, first_weight) in
            gauss::over(self.choices.order(width / distance), [0.0, 1.0])
        {
            let line = source.line(crosswise);
            for (lengthwise, second_weight) in self.choices.seen_from(point, line) {
                let (place, own) = source.sample(line, lengthwise, first_weight * second_weight);
                self.sums.add(
                    point.distance(place),
                    of_points::<CROSSED>(cells, point - place, [test, own]),
                );
            }
        }
    }

    /// With Γ = ∫ρ·g dρ: ∬g = ∮Γ dφ, and ∬(r′ − r)·g = ∮Γ·n dl.
    #[inline(always)]
    fn add_edges(&mut self, point: Point, test: [f64; 4], source: &RuledCell) {
        let own = source.functions(point, 1.0);
        for edge in edges(source.quad.corners()) {
            let (normal, scale) = (outward(edge), length(edge) / source.area);
            let height = (edge[0] - point).dot(normal);
            let gradient = in_frame(source.cell.axis, normal) / source.cell.size;
            let gradient = [0.0, gradient.x, gradient.y, 0.0];
            for (fraction, weight) in self.choices.seen_from(point, edge) {
                let distance = length([point, point_along(edge, fraction)]);
                let angle = height / (distance * distance).max(f64::MIN_POSITIVE);
                let parts = from_fn(|i| (own[i] * angle + gradient[i]) * weight * scale);
                self.sums.add_integral(distance, products(test, parts));
            }
        }
    }

    /// Along each ray the direction is fixed, and the source's functions are linear in ρ.
    #[inline(always)]
    fn add_crossed_edges(
        &mut self,
        point: Point,
        test: [f64; 4],
        cells @ [_, source]: [&RuledCell; 2],
    ) {
        for edge in edges(source.quad.corners()) {
            let scale = (edge[0] - point).dot(outward(edge)) * length(edge) / source.area;
            for (fraction, weight) in self.choices.seen_from(point, edge).filter(|_| scale != 0.0) {
                let offset = point - point_along(edge, fraction);
                let (distance, angle) = (offset.length(), weight * scale / offset.length_squared());
                let slopes =
                    -angle * in_frame(source.cell.axis, offset / distance) / source.cell.size;
                let values = |own| of_points::<true>(cells, offset, [test, own]);
                self.sums.add_integral(distance, values(source.functions(point, angle)));
                self.sums.add_moment(distance, values([0.0, slopes.x, slopes.y, 0.0]));
            }
        }
    }
}

/// What two points give, each with its cell's weighted functions. `offset` leads from the source's to the test's.
#[inline(always)]
fn of_points<const CROSSED: bool>(
    cells: [&RuledCell; 2],
    offset: Vector,
    functions: [[f64; 4]; 2],
) -> Values<3> {
    if !CROSSED {
        return products(functions[0], functions[1]);
    }
    let on = |own: usize, ray: Vector| {
        let (Vector { x, y }, [one, along, across, _]) =
            (in_frame(cells[own].cell.axis, ray) * functions[1 - own][0], functions[own]);
        [one * y, -one * x, along * y, -across * x]
    };
    let ray = offset / offset.length();
    Values([on(0, ray), on(1, -ray), [0.0; 4]])
}

#[inline(always)]
fn products(test: [f64; 4], source: [f64; 4]) -> Values<3> {
    Values(from_fn(|own| from_fn(|other| test[own] * source[other])))
}
