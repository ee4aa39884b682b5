//! Parts from Touchstone files, and parts that are attached to a swept layout.

use crate::drawing::{Drawing, microstrip};
use crate::*;
use planarem::Sampling;

on_both_devices!(
    a_two_port_across_a_gap_gives_the_cascade,
    connections_may_close_loops,
    a_sweep_with_parts_is_that_of_solving_every_row,
    the_example_amplifier_is_matched,
    a_complex_reference_matches_its_conjugate,
);

const FET: &str = "examples/amplifier/fet.s2p";

/// Two 50 Ω lines of 10 mm, `gap` apart.
fn broken_line(gap: f64) -> Drawing {
    let pieces = [[0.0, 10.0], [10.0 + gap, 20.0 + gap]].map(|x| [x, [-1.525, 1.525]]);
    Drawing::new(&microstrip(4.4, 1.6), &pieces, &[[0.0, 0.0], [20.0 + gap, 0.0]])
}

fn cascade(a: &Matrix, b: &Matrix) -> Matrix {
    let echoes = 1.0 - a[(1, 1)] * b[(0, 0)];
    let entries = [
        [a[(0, 0)] + a[(0, 1)] * b[(0, 0)] * a[(1, 0)] / echoes, a[(0, 1)] * b[(0, 1)] / echoes],
        [b[(1, 0)] * a[(1, 0)] / echoes, b[(1, 1)] + b[(1, 0)] * a[(1, 1)] * b[(0, 1)] / echoes],
    ];
    Matrix::from_fn(2, 2, |to, from| entries[to][from])
}

fn a_two_port_across_a_gap_gives_the_cascade(device: Device) {
    let part = format!("[[part]]\nfile = '{FET}'\npins = [{{ at = [10, 0] }}, {{ at = [14, 0] }}]");
    let results = solve(&(broken_line(4.0).at(&[1.0]) + &part), on(device));
    assert_eq!(results.warnings(), [""; 0]);
    let line =
        matrix(&solve(&Drawing::line(&microstrip(4.4, 1.6), 3.05, 10.0).at(&[1.0]), on(device)), 0);
    let table =
        planarem_network::touchstone::read(&std::fs::read_to_string(FET).unwrap(), 2).unwrap();
    let plain = cascade(&cascade(&line, &table.at(1e9).0), &line);
    let error = delta_s(&matrix(&results, 0), &plain) / plain[(1, 0)].norm();
    holds("A transistor across a gap of 4 mm, S over S21", error);
}

/// A π of resistors, whose three connections make a loop, beside the same without that loop.
fn connections_may_close_loops(device: Device) {
    let shunts = "[[part]]\nkind = 'pin'\nat = [10, 0]\nresistance = '0.15 kohm'\n[[part]]\nkind = 'pin'\nat = [10.5, 0]\nresistance = 75\n";
    let series = "[[part]]\nat = [10.5, 0]\nreturn = { at = [10, 0] }\nresistance = 37.5\n";
    let layout = broken_line(0.5).at(&[0.0, 0.5]);
    let [first, last] = [[shunts, series], [series, shunts]]
        .map(|parts| solve(&(layout.clone() + &parts.concat()), on(device)));
    assert_sound("a π of resistors", &first);
    assert_at_most("its parts in another order", distance(&first, &last), 1e-6);
    let y = Matrix::from_fn(2, 2, |i, j| (50.0 * [[5.0, -4.0], [-4.0, 6.0]][i][j] / 150.0).into());
    let unit = Matrix::identity(2, 2);
    let exact = planarem_linalg::solve(&(&unit + &y), &(&unit - &y));
    assert_at_most("its S at 0 Hz", delta_s(&matrix(&first, 0), &exact), 1e-5);
}

/// The tank has a Q of some hundreds, which magnifies any error in the layout's fit.
fn a_sweep_with_parts_is_that_of_solving_every_row(device: Device) {
    let tank = "[[part]]\nat = [10, 0]\nreturn = { at = [10.5, 0] }\ninductance = '1 uH'\ncapacitance = '5 fF'\n
        [[part]]\nat = [5, 1.525]\nwidth = 0.5\ninductance = '0.1 nH'\ncapacitance = '30 pF'";
    let project = broken_line(0.5).over([1.0, 3.0], 41).replace("points = 41", "") + tank;
    let [fitted, every] = [Sampling::Adaptive, Sampling::Every].map(|sampling| {
        solve(&project, on(device).sampling(sampling).accuracy(planarem::Accuracy::Draft))
    });
    assert!(fitted.solves() < 25 && every.solves() > 200, "{}", fitted.solves());
    assert!(fitted.resonances().iter().any(|own| own.loaded_q > 50.0), "{:?}", fitted.resonances());
    holds("A sweep with parts", distance(&fitted, &every));
}

fn the_example_amplifier_is_matched(device: Device) {
    let results =
        Project::load("examples/amplifier/amplifier.toml").unwrap().solve(&on(device)).unwrap();
    assert_eq!(results.warnings(), [""; 0]);
    let row = results.frequencies().partition_point(|&hertz| hertz < 2.4e9);
    let [s11, s21, s22] =
        [[0, 0], [1, 0], [1, 1]].map(|[to, from]| results.s(row, to, from).norm());
    // The transistor's own greatest gain is 11.0.
    assert!(s11.max(s22) < 0.15 && (10.5..11.5).contains(&s21), "{s11} {s21} {s22}");
}

fn a_complex_reference_matches_its_conjugate(device: Device) {
    let line = Drawing::line(&microstrip(4.4, 0.8), 0.4, 12.0).at(&[2.0]);
    let (first, second) = line.rsplit_once("[[port]]").unwrap();
    let referred = |ohms: &str| {
        solve(
            &format!("{first}impedance = '{ohms}'\n[[port]]{second}impedance = '200 + j30'"),
            on(device),
        )
    };
    let ohms = input_ohms(&referred("50"), 0);
    let matched = referred(&format!("{} - {}j", ohms.re, ohms.im));
    assert_at_most("a conjugate match", matched.s(0, 0, 0).norm(), 1e-9);
    assert_at_most("what it passes", (matched.s(0, 1, 0).norm() - 1.0).abs(), 2e-3);
    assert_eq!(matched.reference(0, 1), Complex64::new(200.0, 30.0));
}
