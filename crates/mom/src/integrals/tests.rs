//! Moments in free space, against a closed form and against plain quadrature.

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

/// The moments of exp(−jkρ)/ρ as the vector kernel.
fn moments(quads: [Quad; 2], wavenumber: f64) -> Moments {
    let air = Boundary::HalfSpace(Dielectric::AIR);
    let layers = vec![DielectricLayer { thickness: 1.0, medium: Dielectric::AIR }];
    let frequency = SPEED_OF_LIGHT / TAU;
    let stack = Stack { layers, below: air, above: air };
    let grid = Arc::new(RadialGrid::new(
        &stack,
        &[ZProfile::sheet(1.0)],
        f64::INFINITY,
        frequency,
        2000.0,
    ));
    let scale = 4.0 * PI / (Complex64::I * VACUUM_IMPEDANCE);
    let sample = |distance: &f64| [scale * Complex64::cis(-wavenumber * distance); 2];
    let samples: Vec<_> = grid.nodes().iter().map(sample).collect();
    let elements = quads.each_ref().map(Element::of_quad);
    let (near, cells) =
        (NearPairs::new(&elements, &grid, |_, _| true), elements.map(|element| element.cell));
    let tables = [PairTable { horizontal: samples, vertical: Vec::new() }];
    let table = KernelTable::new(
        grid,
        frequency,
        &tables,
        MetalImpedances { surfaces: vec![Complex64::ZERO], sections: vec![] }.into(),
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

proptest! {
    #![proptest_config(ProptestConfig {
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
        let source = Quad::new(&source);
        let sources = points(&source);
        let mut expected = Moments::default();
        for ((at, a, own), (from, b, other)) in
            points(&test).into_iter().flat_map(|p| sources.iter().map(move |&q| (p, q)))
        {
            let apart = at.distance(from);
            let kernel = a * b * Complex64::cis(-apart) / apart;
            expected.vector += kernel;
            for axis in 0..2 {
                expected.test_first[axis] += kernel * own[axis];
                expected.source_first[axis] += kernel * other[axis];
                expected.both_first[axis] += kernel * own[axis] * other[axis] * FIRST_MOMENT_WEIGHT;
                expected.crossed_first[axis] += kernel * own[axis] * other[1 - axis] * FIRST_MOMENT_WEIGHT;
            }
        }
        let found = moments([test, source], 1.0);
        let all = |m: Moments| {
            let crossed = m.crossed_first.map(|first| first * found.turn.y);
            [[m.vector; 2], m.test_first, m.source_first, m.both_first, crossed].concat()
        };
        for (found, expected) in all(found).into_iter().zip(all(expected)) {
            prop_assert!((found - expected).norm() * distance < 1e-3, "{found} for {expected}");
        }
    }
}
