//! Our own factorisation and subspaces, against faer's pivoted LU and plain products.

use num_complex::Complex64;
use planarem_linalg::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn scrambled(rows: usize, columns: usize, seed: f64) -> Matrix {
    Matrix::from_fn(rows, columns, |i, j| Complex64::cis(seed * ((i + 1) * (i + 3 * j + 2)) as f64))
}

/// Complex symmetric, not Hermitian, and safe without pivoting.
fn symmetric(size: usize, seed: f64) -> Matrix {
    let random = scrambled(size, size, seed);
    Matrix::from_fn(size, size, |i, j| {
        random[(i.min(j), i.max(j))] + f64::from(i == j) * Complex64::new(1.0, 2.0 * size as f64)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// The sizes cross every level of blocking.
    #[test]
    fn the_symmetric_factor_solves_and_keeps_the_matrix(size in 1..450usize, seed in 1.0..9.0) {
        let (whole, rhs) = (symmetric(size, seed), scrambled(size, 3, seed + 1.0));
        let unset = Complex64::from(f64::NAN);
        let mut held = Matrix::from_fn(size, size, |i, j| if i <= j { whole[(i, j)] } else { unset });
        let pivots = factor_symmetric(&mut held);
        let mut solution = rhs.clone();
        solve_symmetric(&held, &pivots, &mut solution);
        let expected = solve(&whole, &rhs);
        prop_assert!((&solution - &expected).norm_l2() < 1e-13 * expected.norm_l2());
        prop_assert!((PivotedLu::new(whole).solve(&rhs) - &expected).norm_l2() < 1e-13 * expected.norm_l2());
        let residual = symmetric_product(&held, &solution) - &rhs;
        prop_assert!(residual.norm_l2() < 1e-13 * rhs.norm_l2());
    }

    /// Points in a strip, each coupled to those within a range.
    #[test]
    fn sparse_factors_solve_a_matrix_of_neighbours(size in 1..500usize, range in 0.01..1.0, seed in 1.0..9.0) {
        let (random, rhs) = (scrambled(size, 2, seed), scrambled(size, 3, seed + 1.0));
        let places: Vec<_> = (0..size).map(|i| [3.0 * random[(i, 0)].arg(), random[(i, 1)].arg()]).collect();
        let is_near = |i: usize, j: usize| (places[i][0] - places[j][0]).hypot(places[i][1] - places[j][1]) < range;
        let full = symmetric(size, seed);
        let whole = Matrix::from_fn(size, size, |i, j| full[(i, j)] * f64::from(is_near(i, j)));
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in 0..size {
            for column in (0..size).filter(|&column| is_near(row, column)) {
                columns.push(column as u32);
                values.push(whole[(row, column)]);
            }
            starts.push(columns.len());
        }
        let rows = Rows { starts: &starts, columns: &columns };
        let solution = Dissection::new(rows, &places).factor(rows, &values).solve(&rhs);
        prop_assert!((product(&whole, &solution) - &rhs).norm_l2() < 1e-13 * rhs.norm_l2());
    }

    #[test]
    fn the_inverse_root_makes_a_matrix_the_identity(size in 1..300usize, seed in 1.0..9.0) {
        let matrix = symmetric(size, seed);
        let root = Host.inverse_root(matrix.all(), 0.0);
        prop_assert!((transposed_product(&root, &product(&matrix, &root)) - Matrix::identity(size, size)).norm_l2() < 1e-13);
    }

    /// Sources from 0 to 1 and observers from 2 to 5, with the kernel 1/distance, and that of a wave.
    #[test]
    fn a_skeleton_gives_every_row(sources in 1..150usize, observers in 0..90usize, digits in 2..6) {
        let distance = |i, j| 2.0 + 3.0 * noise(j, 0).abs() - noise(i, 1).abs();
        for wavenumber in [0.0, 1.0] {
            let (all, tolerance) = (Matrix::from_fn(sources, observers, |i, j| Complex64::cis(-wavenumber * distance(i, j)) / distance(i, j)), 0.1_f64.powi(digits));
            let found = Host.interpolation(&all, tolerance, None);
            prop_assert!(found.chosen().len() <= 2 + digits as usize);
            let chosen = Host.picked(all.all(), found.chosen());
            let errors = Host.product(found.weights(), chosen.all()) - all;
            prop_assert!(errors.row_iter().all(|error| error.norm_l2() < 1.01 * tolerance));
        }
    }

    /// Some groups are empty, and some have no block with themselves.
    #[test]
    fn blocks_multiply_as_the_whole_matrix_does(sizes in prop::collection::vec(0..9usize, 1..12), seed in 1.0..9.0) {
        let (groups, has_block) = (sizes.len(), |a: usize, b: usize| (a * b + a + b) % 3 != 1);
        let layout = BlockLayout::new((0..groups).map(|a| (sizes[a], (0..groups).filter(move |&b| has_block(a, b)))));
        let (layout, group) = (std::sync::Arc::new(layout), Vec::from_iter((0..groups).flat_map(|a| vec![a; sizes[a]])));
        let full = symmetric(group.len(), seed);
        let whole = Matrix::from_fn(group.len(), group.len(), |i, j| full[(i, j)] * f64::from(has_block(group[i], group[j])));
        let (whole, group) = (&whole, &group);
        let column = |j: usize| (0..group.len()).filter(move |&i| has_block(group[i], group[j])).map(move |i| (i, whole[(i, j)]));
        let mut blocks = SymmetricBlocks::new(&Host, layout.clone(), |_, _, _| ()).unwrap();
        for (strip, entries) in blocks.strips.iter_mut().enumerate() {
            layout.placed(strip, column).into_iter().for_each(|([i, j], value)| entries[(i, j)] = value);
        }
        let x = scrambled(group.len(), 3, seed);
        prop_assert!((blocks.product(&Host, x.clone()).unwrap() - product(whole, &x)).norm_l2() <= 1e-13 * whole.norm_l2());
    }

    /// The last source repeats the first.
    #[test]
    fn gmres_reaches_each_goal(size in 60..200usize, seed in 1.0..9.0) {
        let matrix = Matrix::identity(size, size) + scrambled(size, size, seed) * (0.3 / size as f64);
        let distinct = scrambled(size, 2, seed + 1.0);
        let (rhs, tolerances) = (joined(&distinct, &distinct.subcols(0, 1).to_owned()), [1e-3, 1e-9, 1e-6]);
        let cycle = gmres(&|x: &Matrix| Ok(product(&matrix, x)), &rhs, &tolerances, 20).unwrap();
        let residual = product(&matrix, &cycle.solution) - &rhs;
        prop_assert!(cycle.excess <= 1.0 && residual.col_iter().zip(tolerances).all(|(left, tolerance)| left.norm_l2() < 1.01 * tolerance));
    }

    #[test]
    fn an_extension_is_orthonormal_and_skips_what_is_spanned(size in 20..200usize, seed in 1.0..9.0) {
        let (old, new) = (scrambled(size, 3, seed), scrambled(size, 2, seed + 1.0));
        let basis = orthonormal_extension(&[], old.clone()).unwrap();
        let offered = joined(&product(&old, &scrambled(3, 2, seed)), &new);
        let basis = joined(&basis, &orthonormal_extension(std::slice::from_ref(&basis), offered.clone()).unwrap());
        prop_assert_eq!(basis.ncols(), 5);
        let overlaps = |columns| transposed_product(&basis.conjugate().to_owned(), columns);
        prop_assert!((overlaps(&basis) - Matrix::identity(5, 5)).norm_max() < 1e-13);
        prop_assert!((product(&basis, &overlaps(&offered)) - &offered).norm_max() < 1e-12);
    }
}

#[test]
fn gmres_does_not_take_a_breakdown_for_convergence() {
    let broken = |x: &Matrix| Ok(x * f64::NAN);
    assert!(gmres(&broken, &scrambled(50, 2, 1.0), &[1e-6; 2], 20).unwrap().excess.is_nan());
}

#[test]
fn an_extension_by_nothing_new_is_empty() {
    let basis = [orthonormal_extension(&[], scrambled(50, 2, 1.0)).unwrap()];
    for offered in [Matrix::zeros(50, 0), Matrix::zeros(50, 2), scrambled(50, 2, 1.0)] {
        assert_eq!(orthonormal_extension(&basis, offered).unwrap().ncols(), 0);
    }
}
