//! The ways in which line ports are known to fail.

use crate::drawing::{Drawing, microstrip};
use crate::*;
use planarem::Sampling;

on_both_devices!(
    a_line_of_many_half_waves_stays_passive,
    a_feed_past_its_second_mode_warns,
    a_port_on_a_taper_equals_one_on_a_lead_that_is_shifted_away,
    the_reported_line_explains_the_s_of_any_length,
    a_feed_that_points_at_metal_solves_and_warns,
    staggered_feeds_equal_level_ones_with_the_same_planes,
);

fn a_line_of_many_half_waves_stays_passive(device: Device) {
    let project = Drawing::line(&microstrip(9.9, 0.635), 0.61, 30.0).over([0.5, 20.0], 40);
    let results = solve(&project, on(device).sampling(Sampling::Every));
    assert_sound("a line of 11 half waves", &results);
    let loss = (0..40).map(|row| 1.0 - results.s(row, 1, 0).norm()).fold(0.0, f64::max);
    assert_at_most("a line of 11 half waves, loss", loss, 0.003);
}

/// A strip of 6 mm on this slab is half a wave wide near 11 GHz.
fn a_feed_past_its_second_mode_warns(device: Device) {
    let line = Drawing::line(&microstrip(4.4, 0.8), 6.0, 8.0);
    assert_sound("a wide line", &solve(&line.at(&[8.0]), on(device)));
    let results = solve(&line.at(&[14.0]), on(device));
    assert!(warns_of(&results, "second-mode"), "{:?}", results.warnings());
}

fn a_port_on_a_taper_equals_one_on_a_lead_that_is_shifted_away(device: Device) {
    let taper = |lead: f64| {
        let step = |i: i32| {
            let (inset, half_width) = (0.3 * f64::from(i), 0.3 + 0.25 * f64::from(i));
            let inset = if i == 0 { -lead } else { inset };
            [[inset, 4.0 - inset], [-half_width, half_width]]
        };
        let ports = [[-lead, 0.0], [4.0 + lead, 0.0]];
        let drawing = Drawing::new(&microstrip(9.9, 0.635), &[0, 1, 2].map(step), &ports);
        solve(&Drawing { shift: lead, ..drawing }.at(&[1.0, 8.0, 16.0]), on(device))
    };
    let bare = taper(0.0);
    assert_sound("taper", &bare);
    holds("A port on a taper", distance(&bare, &taper(6.0)));
}

fn the_reported_line_explains_the_s_of_any_length(device: Device) {
    let stack = microstrip(4.4, 0.8).replace("er =", "loss_tangent = 0.02, er =");
    for length in [4.0, 17.0] {
        let results = solve(&Drawing::line(&stack, 0.7, length).at(&[0.1, 5.0, 15.0]), on(device));
        assert!((0..3).all(|row| results.effective_permittivity(row, 0).im < 0.0));
        assert_at_most("S from the reported line", distance_from_own_line(&results, length), 0.002);
    }
}

/// The island is far from the line, so the bare line is the answer. The warning promises 0.01.
fn a_feed_that_points_at_metal_solves_and_warns(device: Device) {
    let mut drawing = Drawing::line(&microstrip(3.66, 0.254), 0.55, 6.0);
    let bare = solve(&drawing.at(&[1.0, 10.0]), on(device));
    drawing.rectangles.push([[9.0, 11.0], [-1.0, 1.5]]);
    let results = solve(&drawing.at(&[1.0, 10.0]), on(device));
    assert!(warns_of(&results, "feed-meets-metal"), "{:?}", results.warnings());
    assert_at_most("a feed that points at metal, ΔS", distance(&results, &bare), 0.01);
}

/// Two lines, far enough apart to be nearly uncoupled, of which one ends short of the other.
fn staggered_feeds_equal_level_ones_with_the_same_planes(device: Device) {
    let stack = microstrip(3.66, 0.254);
    let strips = [[[0.0, 6.0], [-0.2, 0.2]], [[2.0, 5.0], [5.0, 6.0]]];
    let drawing = Drawing::new(&stack, &strips, &[[0.0, 0.0], [6.0, 0.0], [2.0, 5.5], [5.0, 5.5]]);
    let results = solve(&drawing.at(&[1.0, 10.0]), on(device));
    let alone = [(0.4, 6.0), (1.0, 3.0)].map(|(width, length)| {
        solve(&Drawing::line(&stack, width, length).at(&[1.0, 10.0]), on(device))
    });
    let uncoupled = |row, _| {
        Matrix::from_fn(4, 4, |to, from| {
            alone[to / 2].s(row, to % 2, from % 2) * f64::from(to / 2 == from / 2)
        })
    };
    assert_sound("staggered feeds", &results);
    assert_at_most("staggered feeds, ΔS", distance_from(&results, uncoupled), 0.005);
}
