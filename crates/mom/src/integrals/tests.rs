//! Moments in free space, against a closed form and against plain quadrature.

use super::fields::{Job, Tile};
use super::wide::{Real, Work};
use super::*;
use crate::gauss;
use planarem_geometry::segment::point_along;
use planarem_geometry::{Point, Quad, Vector};
use planarem_green::{PairTable, RadialGrid, ZProfile};
use planarem_media::{
    Boundary, Dielectric, DielectricLayer, SPEED_OF_LIGHT, Stack, VACUUM_IMPEDANCE,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::f64::consts::{PI, TAU};
use std::sync::Arc;

/// Every kernel is a multiple of exp(−jkρ)/ρ, and the first is just that.
fn table(wavenumber: f64, pairs: usize) -> KernelTable {
    let air = Boundary::HalfSpace(Dielectric::AIR);
    let layers = vec![DielectricLayer { thickness: 1.0, medium: Dielectric::AIR }];
    let frequency = SPEED_OF_LIGHT / TAU;
    let stack = Stack::new(layers, [air, air]);
    let grid = Arc::new(RadialGrid::new(
        &stack,
        &[ZProfile::sheet(1.0)],
        f64::INFINITY,
        frequency,
        2000.0,
    ));
    let scale = 4.0 * PI / (Complex64::I * VACUUM_IMPEDANCE);
    let of_pair = |pair: usize| {
        let own = |kernel: usize, distance: f64| {
            scale * Complex64::cis((kernel + 5 * pair) as f64 - wavenumber * distance)
        };
        PairTable {
            modal: Vec::new(),
            horizontal: grid
                .nodes()
                .iter()
                .map(|&at| [0, 1].map(|kernel| own(kernel, at)))
                .collect(),
            vertical: grid
                .nodes()
                .iter()
                .map(|&at| [2, 3, 4].map(|kernel| own(kernel, at)))
                .collect(),
        }
    };
    let (tables, perfect) = (
        Vec::from_iter((0..pairs).map(of_pair)),
        MetalImpedances { surfaces: vec![Complex64::ZERO], sections: vec![], holds: vec![] },
    );
    KernelTable::new(grid, frequency, &tables, perfect.into())
}

fn moments(quads: [Quad; 2], wavenumber: f64) -> Moments {
    let (table, elements) = (table(wavenumber, 1), quads.each_ref().map(Element::of_quad));
    let (near, cells) = (
        NearPairs::new(&elements, table.grid(), |_, _| true),
        elements.map(|element| element.cell),
    );
    let near_moments = near.evaluate(&table, Reach::All);
    PairMoments { cells: &cells, near: &near, near_moments: &near_moments, table: &table }
        .moments::<false>(0, 1)
}

/// Each point with its weight and its own coordinates.
fn points(quad: &Quad) -> Vec<(Point, f64, Vector)> {
    let (Element { cell, area, .. }, corners) = (Element::of_quad(quad), quad.corners());
    let rule: Vec<_> = gauss::over(8, [0.0, 1.0]).collect();
    let mut points = Vec::new();
    for far in corners[1..].windows(2) {
        let fraction = (far[0] - corners[0]).perp_dot(far[1] - corners[0]) / area;
        for (&(u, a), &(v, b)) in rule.iter().flat_map(|u| rule.iter().map(move |v| (u, v))) {
            let point = point_along([corners[0], point_along([far[0], far[1]], v)], u);
            points.push((point, fraction * u * a * b, cell.local(point) / cell.size));
        }
    }
    points
}

#[test]
fn a_rectangle_with_itself_matches_the_closed_form_however_it_is_cut() {
    for (a, b) in [(1.0_f64, 1.0_f64), (1.0, 0.1), (0.01, 3.0), (1.0, 1e-4)] {
        let integral = 2.0 * a * b * (a * (b / a).asinh() + b * (a / b).asinh())
            + 2.0 / 3.0 * (a.powi(3) + b.powi(3) - (a * a + b * b).powf(1.5));
        let points =
            [[0.0, 0.0], [a, 0.0], [a, b], [0.0, b], [0.4 * a, 0.0], [0.4 * a + 0.3 * a.min(b), b]]
                .map(Point::from);
        let cuts: [(&[&[usize]], f64); 3] = [
            (&[&[0, 1, 2, 3]], 2e-5),
            (&[&[0, 1, 2], &[0, 2, 3]], 3e-4),
            (&[&[0, 4, 5, 3], &[4, 1, 2, 5]], 3e-4),
        ];
        for (cut, bound) in cuts {
            let quads: Vec<_> = cut
                .iter()
                .map(|quad| Quad::new(&Vec::from_iter(quad.iter().map(|&i| points[i]))))
                .collect();
            let area = |quad: &Quad| Element::of_quad(quad).area;
            let pairs = quads.iter().flat_map(|t| {
                quads.iter().map(move |s| moments([*t, *s], 0.0).vector * area(t) * area(s))
            });
            let error = (pairs.sum::<Complex64>() / integral - 1.0).norm();
            assert!(error < bound, "{a} by {b} as {cut:?}: {error}");
        }
    }
}

/// About the origin: a rectangle along the axes or at an angle, a trapezoid, or a triangle.
fn quads() -> impl Strategy<Value = Vec<Point>> {
    (0..4_usize, 0.003..0.17, 0.003..0.17, 0.0..TAU).prop_map(
        |(kind, a, b, angle): (usize, f64, f64, f64)| {
            let corners = [[-a, -b], [a, -b], [if kind < 2 { a } else { 0.3 * a }, b], [-a, b]];
            let axis = if kind == 0 { Vector::X } else { Vector::from_angle(angle) };
            corners[..4 - kind / 3].iter().map(|&corner| axis.rotate(corner.into())).collect()
        },
    )
}

/// By each set of instructions that this processor has.
fn by_each_set<T: Real>(job: &Job<T>, groups: &[&[u32]]) -> Vec<Vec<Field>> {
    let mut all = vec![Tile(job, groups).with(pulp::Scalar128b), Tile(job, groups).with_widest()];
    #[cfg(target_arch = "x86_64")]
    all.extend(pulp::x86::V3::try_new().map(|simd| Tile(job, groups).with(simd)));
    all
}

fn plain_sums([test, source]: [&Quad; 2]) -> Moments {
    let (sources, mut sums) = (points(source), Moments::default());
    for ((at, a, own), (from, b, other)) in
        points(test).into_iter().flat_map(|p| sources.iter().map(move |&q| (p, q)))
    {
        let apart = at.distance(from);
        let kernel = a * b * Complex64::cis(-apart) / apart;
        sums.vector += kernel;
        for axis in 0..2 {
            sums.test_first[axis] += kernel * own[axis];
            sums.source_first[axis] += kernel * other[axis];
            sums.both_first[axis] += kernel * own[axis] * other[axis] * FIRST_MOMENT_WEIGHT;
            sums.crossed_first[axis] += kernel * own[axis] * other[1 - axis] * FIRST_MOMENT_WEIGHT;
        }
    }
    sums
}

/// The largest error of the moments, times the cells' `distance`.
fn error(quads: [Quad; 2], distance: f64) -> f64 {
    let (found, expected) = (moments(quads, 1.0), plain_sums(quads.each_ref()));
    let all = |m: Moments| {
        let crossed = m.crossed_first.map(|first| first * found.turn.y);
        [[m.vector; 2], m.test_first, m.source_first, m.both_first, crossed].concat()
    };
    all(found)
        .into_iter()
        .zip(all(expected))
        .map(|(a, b)| (a - b).norm() * distance)
        .fold(0.0, f64::max)
}

/// Of the change in a pair's moments as `quads` gives it for a small motion, against the difference across a wide one. It
/// is a share of the mean's change where all lengths grow by as much.
fn error_of_change(quads: impl Fn(f64) -> [Quad; 2], wide: f64) -> f64 {
    // As a gradient takes it. A far smaller shear would leave a rectangle as it is.
    const STEP: f64 = 4e-3;
    let (table, before) = (table(1.0, 1), quads(0.0).each_ref().map(Element::of_quad));
    let elements = |step: f64| {
        [0, 1].map(|own| Element::keeping_axis(&quads(step)[own], Some(&before[own].cell.axis)))
    };
    let (mut near, after) = (NearPairs::new(&before, table.grid(), |_, _| true), elements(STEP));
    let displacement = Displacement {
        elements: [&before, &after],
        least: &[1e-14; 2],
        has_other_metal: &[false; 2],
    };
    let moved = MovedPairs::new(&near, &displacement, table.grid(), |[a, b]| a != b);
    let (pair, (span, weights)) = (moved.of(0)[0].neighbour, moved.change(&moved.of(0)[0]));
    (near.classes, near.weights) =
        (vec![Class { span, ..near.classes[pair.class()] }], weights.to_vec());
    let found = pair.oriented(near.evaluate(&table, Reach::All)[0]);
    let [less, more] = [-wide, wide].map(|step| {
        let near = NearPairs::new(&elements(step), table.grid(), |_, _| true);
        near.of_pair(&elements(step).map(|own| own.cell), [0, 1], &table)
    });
    let all =
        |own: Moments| [[own.vector; 2], own.test_first, own.source_first, own.both_first].concat();
    let errors = all(found).into_iter().zip(all(more)).zip(all(less));
    let errors =
        errors.map(|((own, more), less)| (own / STEP - (more - less) / (2.0 * wide)).norm());
    errors.fold(0.0, f64::max) / more.vector.norm()
}

proptest! { #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// The distances lie on both sides of the hand-over to Taylor's series, whose error is of fourth
    /// order in the means and of third in the slopes.
    #[test]
    fn separate_cells_match_quadrature(
        test in quads(),
        source in quads(),
        distance in 0.6..3.0,
        angle in 0.0..TAU,
    ) {
        let center = distance * Vector::from_angle(angle);
        let test = Quad::new(&Vec::from_iter(test.iter().map(|&corner| corner + center)));
        prop_assert!(error([test, Quad::new(&source)], distance) < 1e-3);
    }

    /// One rule spans all the offsets along an axis, or the gap is too small for that.
    #[test]
    fn near_rectangles_match_quadrature(
        sizes in prop::array::uniform4(-2.0..0.0_f64),
        gap in 0.5..1.2_f64,
        aside in -1.0..1.0_f64,
    ) {
        let [a, b, c, d] = sizes.map(|own| 0.15 * 10.0_f64.powf(own));
        let center = Vector::new(a + c + 2.0 * gap * a.max(b).max(c).max(d), aside * (b + d));
        let quads = [(center, a, b), (Vector::ZERO, c, d)].map(|(center, x, y)| {
            Quad::new(&[[-x, -y], [x, -y], [x, y], [-x, y]].map(|corner| center + Vector::from(corner)))
        });
        prop_assume!(near::are_near(&Element::of_quad(&quads[0]).cell, &Element::of_quad(&quads[1]).cell));
        let error = error(quads, center.length());
        prop_assert!(error < 3e-5, "{error:e}");
    }

    /// Two cells that touch or nearly do are stretched. Those that are not rectangles are sheared too.
    #[test]
    fn the_change_in_a_near_pair_is_that_of_its_integrals(
        sizes in prop::array::uniform4(-1.5..0.0_f64),
        (gap, aside, slant) in (-0.5..0.5_f64, -1.0..1.0_f64, -0.4..0.4_f64),
        (is_rectangle, [along, across, shear]) in (any::<bool>(), prop::array::uniform3(-1.0..1.0_f64)),
    ) {
        let [a, b, c, d] = sizes.map(|own| 0.15 * 10.0_f64.powf(own));
        let (slant, shear) = if is_rectangle { (0.0, 0.0) } else { (slant, 0.2 * shear * (a / b).min(c / d).min(1.0)) };
        let center = Vector::new(a + c + gap.max(0.0) * a.max(c), aside * (b + d));
        let quads = |step: f64| [(center, a, b, 0.0), (Vector::ZERO, c, d, slant)].map(|(center, x, y, slant)| {
            let corners = [[-x, -y], [x, -y], [x, y], [-x * (1.0 + slant), y]].map(|own| center + Vector::from(own));
            Quad::new(&corners.map(|own| own + step * Vector::new(along * own.x + shear * own.y, across * own.y)))
        });
        // The rule of the whole integrals may jump within one of the differences.
        let error = error_of_change(quads, 0.01).min(error_of_change(quads, 0.05));
        prop_assert!(error < 0.01, "{error}");
    }

    /// Cells of all sizes, far from the origin, on two sheets and a wall.
    #[test]
    fn fields_in_any_register_are_those_of_each_pair(
        shapes in prop::collection::vec((quads(), -2.0..1.5_f64, 0.0..TAU, 0..3_u32), 1..40),
    ) {
        let element = |(corners, decades, angle, z_profile): &(Vec<Point>, f64, f64, u32)| {
            let distance = 10.0_f64.powf(*decades);
            let placed = |corner: &Point| Point::splat(300.0) + distance * Vector::from_angle(*angle) + corner * distance.min(1.0);
            let own = Element::of_quad(&Quad::new(&Vec::from_iter(corners.iter().map(placed))));
            Element { cell: Cell { z_profile: *z_profile, is_wall: u16::from(*z_profile == 1), ..own.cell }, ..own }
        };
        let (elements, table) = (Vec::from_iter(shapes.iter().map(element)), table(1.0, 6));
        let cells = Vec::from_iter(elements.iter().map(|own| own.cell));
        let near = NearPairs::new(&elements, table.grid(), |_, _| true);
        let reactions = PairMoments { cells: &cells, near: &near, near_moments: &near.evaluate(&table, Reach::All), table: &table };
        let current = |index: usize| {
            let own: Current = bytemuck::cast(std::array::from_fn::<_, 12, _>(|part| planarem_linalg::noise(index, part)));
            let first = own.first.map(|first| first * f64::from(index % 6 > 1));
            Current { first, vertical: own.vertical * f64::from(cells[index / 2].is_wall), ..own }
        };
        let (numbers, currents) = (Vec::from_iter(0..cells.len() as u32), Vec::from_iter((0..2 * cells.len()).map(current)));
        let (sources, observers) = (Sources { cells: &numbers, currents: &currents }, Observers::new(&cells, [cells.len()]));
        let (groups, mut expected) = (observers.before(cells.len()), Vec::new());
        for (&cell, function) in groups.iter().copied().flatten().flat_map(|cell| [(cell, 0), (cell, 1)]) {
            let (mut field, mut size) = (Field::default(), 0.0);
            for source in 0..cells.len() {
                let moments = reactions.moments::<false>(cell as usize, source);
                moments.add_field(&currents[2 * source + function], &mut field);
                size += moments.scalar.norm() * f64::from(source != cell as usize);
            }
            expected.push((field, size, cells[cell as usize].is_wall));
        }
        for (all, bound) in [
            (by_each_set(&Job::new(reactions, &table.doubles, sources), &groups), 1e-11),
            (by_each_set(&Job::new(reactions, &table.singles, sources), &groups), 3e-6),
        ] {
            for (found, (expected, size, is_wall)) in all.iter().flat_map(|own| own.iter().zip(&expected)) {
                let [found, expected] = [found, expected].map(|own| bytemuck::cast::<_, [Complex64; 6]>(*own));
                for part in 0..5 + *is_wall as usize {
                    let error = (found[part] - expected[part]).norm() / (size + expected[part].norm());
                    prop_assert!(error < bound, "part {part}: {error:e}");
                }
            }
        }
    }
}
