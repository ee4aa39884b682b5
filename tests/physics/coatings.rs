//! Coatings, against finite elements that solve each cross-section statically. Lengths are in micrometres.

use crate::dielectrics::participation;
use crate::*;
use planarem::Accuracy;
use std::f64::consts::TAU;

on_both_devices!(
    coated_lines_match_finite_elements,
    a_coating_sinks_into_the_openings_of_a_plane,
    a_lossy_coating_has_its_share_of_the_loss,
    a_coating_of_air_changes_nothing,
    every_solver_sees_the_cap_from_the_lowest_frequencies,
);

/// With the gap of a pair in its odd mode, or of a coplanar line with no ground plane.
#[derive(Clone, Copy)]
enum Kind {
    Strip,
    Pair(f64),
    Coplanar(f64),
    Plane(f64),
}
use Kind::*;

/// The metal's width and thickness, the substrate's height and er, and each coating's thickness, side and er from the innermost.
struct Line(Kind, [f64; 4], &'static [[f64; 3]]);

const MASK: &[[f64; 3]] = &[[20.0, 20.0, 3.6]];
const PASSIVATION: &[[f64; 3]] = &[[1.5, 0.6, 4.1], [0.4, 0.4, 6.6]];
const MASKED_PAIR: Line = Line(Pair(150.0), [150.0, 35.0, 100.0, 4.2], MASK);

impl Line {
    fn project(&self, loss_tangent: f64) -> String {
        let &Self(kind, [width, thickness, height, er], coatings) = self;
        let (length, half, is_plane) = (6.0 * width, width / 2.0, matches!(kind, Plane(_)));
        let coatings = String::from_iter(coatings.iter().rev().map(|[top, side, er]| {
            format!("{{ coating = 'c', thickness = {top}, side_thickness = {side}, er = {er}, loss_tangent = {loss_tangent} }},")
        }));
        let both = |[a, b]: [f64; 2]| vec![[a, b], [-b, -a]];
        let (strips, others, below) = match kind {
            Strip => (vec![[-half, half]], vec![], "ground"),
            Pair(gap) => (both([gap / 2.0, gap / 2.0 + width]), vec![], "ground"),
            Coplanar(gap) => (vec![[-half, half]], both([half + gap, 9.0 * (half + gap)]), "open"),
            Plane(gap) => (vec![[-half, half]], both([half, half + gap]), "open"),
        };
        let mut text = format!(
            "units = 'um'\nsweep.frequencies = ['{} Hz']\nstack.below = '{below}'
            stack.layers = [{coatings} {{ metal = 'm', thickness = {thickness}, plane = {is_plane} }}, {{ dielectric = 'd', thickness = {height}, er = {er} }}]\n",
            3e11 / width.max(height)
        );
        for y in strips.iter().filter(|_| !is_plane).chain(&others) {
            text += &format!(
                "[[shape]]\nrectangle = {{ x = [0, {length}], y = {y:?} }}\ncut = {is_plane}\n"
            );
        }
        for x in [0.0, length] {
            let at = |y: &[f64; 2]| format!("at = [{x}, {}]", y[0].midpoint(y[1]));
            let grounds = String::from_iter(
                others.iter().filter(|_| !is_plane).map(|y| format!("{{ {} }},", at(y))),
            );
            text.extend(
                strips.iter().map(|y| format!("[[port]]\n{}\ngrounds = [{grounds}]\n", at(y))),
            );
        }
        text
    }

    /// The effective permittivity and Z0, from S. So the mesh and the feeds must both have them.
    fn solved(&self, loss_tangent: f64, options: Options) -> [Complex64; 2] {
        let results = solve(&self.project(loss_tangent), options);
        assert_sound("a coated line", &results);
        let strips = results.ports() / 2;
        let [s11, s21] =
            [0, strips].map(|to| results.s(0, to, 0) - (strips - 1) as f64 * results.s(0, to, 1));
        let radians = TAU * results.frequencies()[0] / SPEED_OF_LIGHT * 6e-6 * self.1[0];
        let squares = [1.0, -1.0].map(|sign| (1.0 + sign * s11).powi(2) - s21 * s21);
        [
            (((1.0 - s11 * s11 + s21 * s21) / (2.0 * s21)).acos() / radians).powi(2),
            50.0 * (squares[0] / squares[1]).sqrt(),
        ]
    }
}

fn worst_error(cases: &[(Line, [f64; 2])], options: Options) -> f64 {
    let errors = |(line, expected): &(Line, [f64; 2])| {
        let found = line.solved(0.0, options);
        [0, 1].map(|own| (found[own] / expected[own] - 1.0).norm())
    };
    worst(cases.iter().flat_map(errors))
}

fn coated_lines_match_finite_elements(device: Device) {
    let cases = [
        (Line(Strip, [350.0, 35.0, 200.0, 4.2], MASK), [3.2525, 49.7]),
        (MASKED_PAIR, [3.0102, 43.772]),
        (Line(Pair(6.0), [12.0, 3.0, 11.0, 4.1], &[[1.5, 1.5, 4.1]]), [2.919, 39.248]),
        (Line(Pair(3.0), [10.0, 3.0, 11.0, 4.1], PASSIVATION), [3.2567, 29.766]),
        (Line(Pair(2.0), [8.0, 3.0, 11.0, 4.1], &[[1.5, 1.2, 4.1]]), [3.5685, 24.527]),
        (Line(Pair(4.0), [5.0, 4.0, 8.0, 3.9], &[[0.2, 0.2, 7.0]]), [2.1276, 42.53]),
        (Line(Pair(200.0), [200.0, 105.0, 200.0, 4.4], &[[15.0, 30.0, 3.8]]), [2.68, 44.293]),
        (Line(Pair(80.0), [100.0, 35.0, 100.0, 3.5], &[[20.0, 0.0, 3.8]]), [2.516, 46.724]),
        (Line(Strip, [20.0, 5.0, 20.0, 2.7], &[[3.0, 3.0, 20.0]]), [3.0888, 63.655]),
        (Line(Coplanar(130.0), [250.0, 35.0, 500.0, 4.4], MASK), [2.7572, 61.197]),
        (Line(Pair(100.0), [200.0, 0.0, 100.0, 3.0], &[[20.0, 20.0, 4.0]]), [2.542, 46.567]),
    ];
    holds("Eleven coated lines, effective permittivity and Z0", worst_error(&cases, on(device)));
    holds("The same eleven at fine", worst_error(&cases, on(device).accuracy(Accuracy::Fine)));
    let lumped = [
        (Line(Strip, [2200.0, 35.0, 1355.0, 4.2], &[[15.0, 15.0, 3.8]]), [3.1630, 55.226]),
        (Line(Strip, [260.0, 40.0, 1500.0, 4.2], &[[20.0, 20.0, 3.8]]), [2.8797, 127.298]),
        (Line(Pair(250.0), [500.0, 35.0, 500.0, 3.0], &[[19.0, 19.0, 3.8]]), [2.1799, 54.865]),
        (Line(Pair(160.0), [200.0, 18.0, 200.0, 9.8], &[[12.0, 12.0, 3.8]]), [5.6522, 37.591]),
        (Line(Pair(220.0), [220.0, 35.0, 120.0, 3.5], &[[17.0, 17.0, 3.8]]), [2.6457, 45.366]),
    ];
    holds("Five thin masks, with lumped caps", worst_error(&lumped, on(device)));
    let deep = Line(Pair(2.0), [8.0, 3.0, 10.0, 4.0], &[[5.0, 5.0, 7.0]]);
    assert!(warns_of(&solve(&deep.project(0.0), on(device)), "inexact-coating"));
    let filled = Line(Pair(2.0), [8.0, 3.0, 10.0, 4.0], &[[1.5, 1.5, 7.0]]).project(0.0);
    assert!(warns_of(
        &solve(&filled.replace("er = 7", "er = 7, conductivity = 0.01"), on(device)),
        "inexact-coating"
    ));
    let buried =
        [(Line(Pair(100.0), [150.0, 12.0, 100.0, 3.0], &[[25.0, 25.0, 4.0]]), [2.6268, 48.203])];
    holds("A coating twice as thick as its metal", worst_error(&buried, on(device)));
}

fn a_coating_sinks_into_the_openings_of_a_plane(device: Device) {
    let cases = [
        (Line(Plane(130.0), [250.0, 35.0, 500.0, 4.4], MASK), [2.7528, 61.113]),
        (Line(Plane(400.0), [1000.0, 35.0, 500.0, 4.4], MASK), [2.3109, 69.563]),
        (Line(Plane(80.0), [200.0, 35.0, 500.0, 4.4], MASK), [2.8595, 51.841]),
        (Line(Plane(12.0), [20.0, 0.5, 200.0, 11.9], &[[1.0, 1.0, 7.0]]), [6.7012, 47.122]),
        (Line(Plane(8.0), [12.0, 3.0, 100.0, 4.1], PASSIVATION), [2.8689, 59.731]),
        (Line(Plane(200.0), [400.0, 70.0, 800.0, 3.0], &[[12.0, 12.0, 4.0]]), [1.9495, 68.894]),
    ];
    holds("Six coplanar lines in a coated plane", worst_error(&cases, on(device)));
    let filled = Line(Plane(50.0), [200.0, 35.0, 500.0, 4.4], MASK);
    assert!(warns_of(&solve(&filled.project(0.0), on(device)), "inexact-coating"));
}

/// Finite elements give the pair's effective permittivity a slope of 0.119 in its mask's er.
fn a_lossy_coating_has_its_share_of_the_loss(device: Device) {
    let [permittivity, _] = MASKED_PAIR.solved(0.02, on(device));
    holds("A masked pair, loss in the mask", -permittivity.im / (0.119 * 3.6 * 0.02) - 1.0);

    // So lossy that radiation is under 1 % of the loss.
    let resonator = "units = 'um'\nsweep = { start = '4 GHz', stop = '5.5 GHz' }\nstack.below = 'ground'
        stack.layers = [{ coating = 'mask', thickness = 20, er = 3.6, loss_tangent = 0.1 }, { metal = 'm', thickness = 35 },
            { dielectric = 'core', thickness = 100, er = 4.2 }]
        shape = [{ rectangle = { x = [0, 18000], y = [-75, 75] } }, { rectangle = { x = [-1000, -60], y = [-75, 75] } }]
        port = [{ at = [-1000, 0] }]";
    let (dielectrics, sum) = participation(&solve(resonator, on(device)));
    let (name, share, loss) = &dielectrics[1];
    assert_eq!(name, "mask");
    assert_at_most("a mask's loss against its share", (loss / (0.1 * share) - 1.0).abs(), 0.01);
    assert_at_most("a masked resonator's losses", (sum - 1.0).abs(), 0.02);
}

fn a_coating_of_air_changes_nothing(device: Device) {
    let solved = |coatings| Line(Pair(150.0), MASKED_PAIR.1, coatings).solved(0.0, on(device));
    let [bare, air, thin] = [&[][..], &[[20.0, 20.0, 1.0]], &[[20.0, 20.0, 1.001]]].map(solved);
    // Its face cuts the walls into more z-segments.
    assert_at_most("a coating of air", (air[0] / bare[0] - 1.0).norm(), 0.005);
    assert_at_most("a coating of nearly air", (thin[0] / air[0] - 1.0).norm(), 3e-4);
}

/// Two turned fingers, over a ground plane and over a plane with an opening.
fn every_solver_sees_the_cap_from_the_lowest_frequencies(device: Device) {
    let hole = ", { layer = 'p', rectangle = { x = [4, 10], y = [0, 6] }, cut = true }";
    for (below, opening) in
        [("], below = 'ground'", ""), (", { metal = 'p', plane = true }], below = 'open'", hole)]
    {
        let project = format!(
            "units = 'um'\nsweep.frequencies = ['1 kHz', '1 MHz', '100 MHz', '1 GHz', '5 GHz']
            stack = {{ layers = [{{ coating = 'c', thickness = 1, er = 6, loss_tangent = 0.01 }}, {{ metal = 'm', thickness = 3, conductivity = 3e7 }},
                {{ dielectric = 'd', thickness = 10, er = 4 }}{below} }}
            shape = [{{ layer = 'm', polygon = [[0, 0], [30, 0], [33, 4], [0, 4]] }}, {{ layer = 'm', rectangle = {{ x = [0, 30], y = [7, 11] }} }}{opening}]
            port = [{{ layer = 'm', kind = 'pin', at = [0, 2], return = {{ at = [0, 9] }} }}]"
        );
        let farads = |results: &Results, row: usize| {
            (Complex64::I * TAU * results.frequencies()[row] * input_ohms(results, row)).inv()
        };
        assert_at_most(
            "a coated capacitor by each solver",
            spread_of_solvers(&project, device, farads),
            1e-3,
        );
        let results = solve(&project, on(device));
        assert_at_most(
            "a coated capacitor at 1 kHz",
            (farads(&results, 0).re / farads(&results, 3).re - 1.0).abs(),
            1e-3,
        );
    }
}
