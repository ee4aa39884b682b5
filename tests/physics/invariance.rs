//! Where a layout lies, and how it was drawn, must not matter.

use crate::drawing::{Drawing, microstrip};
use crate::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::cell::RefCell;

on_both_devices!(moving_mirroring_turning_or_redrawing_changes_nothing);

/// A line with an open stub on one side and a branch with a third port on the other.
fn layouts() -> impl Strategy<Value = Drawing> {
    let widths = [0.3..1.5, 0.3..1.5, 0.3..1.5];
    (2.0..10.0, widths, 1.5..4.0, 1.5..4.0, 1.5..4.0).prop_map(|(er, widths, a, b, reach)| {
        let mut drawing = Drawing::line(&microstrip(er, 0.5), widths[0], 7.0);
        drawing.rectangles.push([[a, a + widths[1]], [0.0, reach]]);
        drawing.rectangles.push([[b, b + widths[2]], [-3.0, 0.0]]);
        drawing.ports.push([b + widths[2] / 2.0, -3.0]);
        drawing
    })
}

/// Each rectangle as two that overlap, in the opposite order.
fn redrawn(drawing: &Drawing) -> Drawing {
    let halves = |&[[left, right], y]: &[[f64; 2]; 2]| {
        let width = right - left;
        [[[left, left + 0.7 * width], y], [[right - 0.55 * width, right], y]]
    };
    let rectangles = drawing.rectangles.iter().rev().flat_map(halves).collect();
    Drawing { rectangles, ..drawing.clone() }
}

fn moving_mirroring_turning_or_redrawing_changes_nothing(device: Device) {
    let config =
        Config { cases: 3, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(1), ..Config::default() };
    let changes = RefCell::new(Vec::new());
    let check = |drawing: Drawing| {
        let solved = |drawing: &Drawing| solve(&drawing.at(&[1.0, 12.0]), in_double(device));
        let original = solved(&drawing);
        assert_sound("random layout", &original);
        let copies = [
            drawing.mapped(|[x, y]| [x + 1234.567, y - 89.1]),
            drawing.mapped(|[x, y]| [-x, y]),
            drawing.mapped(|[x, y]| [-y, x]),
            redrawn(&drawing),
        ];
        changes.borrow_mut().push(copies.map(|copy| distance(&original, &solved(&copy))));
        Ok(())
    };
    TestRunner::new(config).run(&layouts(), check).unwrap();
    let cases = [
        "Moving a layout",
        "Mirroring it",
        "Turning it by 90°",
        "Drawing it with other overlapping shapes",
    ];
    for (index, case) in cases.into_iter().enumerate() {
        holds(case, worst(changes.borrow().iter().map(|changes| changes[index])));
    }
}
