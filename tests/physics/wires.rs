//! Round wires, against closed forms and a finite-element solver. Lengths are in micrometres.

use crate::metal::series_ohms;
use crate::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::f64::consts::{PI, TAU};

on_both_devices!(
    a_bond_wire_matches_finite_elements,
    wires_over_a_ground_have_their_inductances,
    a_wire_has_its_skin_effect,
    upright_pieces_have_their_resistance,
    a_wire_ends_on_a_plane_as_on_a_ground,
    every_solver_sees_the_wires_from_0_hz,
);

fn a_bond_wire_matches_finite_elements(device: Device) {
    let project = "units = 'um'\nsweep.frequencies = ['1 GHz', '10 GHz', '20 GHz']
        stack = { below = 'ground', above = 'ground', layers = [{ dielectric = 'air', thickness = 1000, er = 1 }, { metal = 'm' },
            { dielectric = 'd', thickness = 100, er = 9.8 }] }
        box = { x = [-1500, 1500], y = [-1000, 1000] }
        shape = [{ rectangle = { x = [-550, -450], y = [-50, 50] }, repeat = { count = [2, 1], pitch = [1000, 0] } }]
        wire = [{ points = [[-475, 0, 112.7], [-325, 0, 262.7], [325, 0, 262.7], [475, 0, 112.7]], diameter = 25.4, conductivity = 4.1e7 }]
        port = [{ at = [-550, 0], kind = 'lumped' }, { at = [550, 0], kind = 'lumped' }]";
    let results = solve(project, on(device));
    assert_sound("a bond wire", &results);
    let [s11, s21] = [0, 1].map(|to| results.s(0, to, 0));
    let series = 25.0 * ((1.0 + s11).powi(2) - s21 * s21) / s21;
    holds("A bond wire, L", series.im / (TAU * 1e9 * 901e-12) - 1.0);
    let expected = [(1, Complex64::new(0.7255, -0.5598)), (2, Complex64::new(0.2745, -0.7141))];
    holds(
        "A bond wire, S21",
        worst(expected.map(|(row, own)| (results.s(row, 1, 0) - own).norm())),
    );
}

/// By port and port, what 2 mm more of some wires add to Z. Each is 25.4 thick, at a place across and a height, and ends on the ground.
fn added_ohms(
    wires: &[[f64; 2]],
    material: &str,
    frequencies: &str,
    device: Device,
) -> Vec<Matrix> {
    let [short, long] = [2000, 4000].map(|length| {
        let mut text = format!(
            "units = 'um'\nsweep.frequencies = {frequencies}
            stack = {{ below = 'ground', layers = [{{ metal = 'm' }}, {{ dielectric = 'd', thickness = 30, er = 1 }}] }}\n"
        );
        for [y, z] in wires {
            text += &format!(
                "[[shape]]\nrectangle = {{ x = [-30, 30], y = [{}, {}] }}\n[[port]]\nkind = 'pin'\nat = [-30, {y}]
                [[wire]]\npoints = [[0, {y}, 30], [0, {y}, {z}], [{length}, {y}, {z}], [{length}, {y}, 0]]\ndiameter = 25.4\n{material}\n",
                y - 30.0, y + 30.0
            );
        }
        let results = solve(&text, on(device));
        assert_sound("wires over a ground", &results);
        let unit = Matrix::identity(wires.len(), wires.len());
        let ohms = |row| planarem_linalg::product(&(&unit + matrix(&results, row)), &planarem_linalg::inverse(&(&unit - matrix(&results, row)))) * 50.0;
        Vec::from_iter((0..results.frequencies().len()).map(ohms))
    });
    long.into_iter().zip(short).map(|(long, short)| long - short).collect()
}

fn wires_over_a_ground_have_their_inductances(device: Device) {
    let henries = |ohms: Complex64| ohms.im / (TAU * 1e7 * 2e-3) / (VACUUM_PERMEABILITY / TAU);
    let own = [60.0, 100.0, 400.0].map(|z| {
        henries(added_ohms(&[[0.0, z]], "", "['10 MHz']", device)[0][(0, 0)]) / (z / 12.7).acosh()
            - 1.0
    });
    holds("A wire over a ground, L per length", worst(own));
    let mutual = [[80.0, 100.0], [150.0, 170.0]].map(|[y, z]: [f64; 2]| {
        let ohms = &added_ohms(&[[0.0, 100.0], [y, z]], "", "['10 MHz']", device)[0];
        let errors = [
            henries(ohms[(0, 1)]) / (y.hypot(z + 100.0) / y.hypot(z - 100.0)).ln(),
            henries(ohms[(0, 0)]) / (100.0 / 12.7_f64).acosh(),
        ];
        worst(errors.map(|own| own - 1.0))
    });
    holds("Two wires over a ground, L and M per length", worst(mutual));
}

/// At 500 MHz its radius is 3.6 skin depths, where the series in them is good to 0.5 %.
fn a_wire_has_its_skin_effect(device: Device) {
    let [gold, perfect] = ["conductivity = 4.1e7", ""]
        .map(|own| added_ohms(&[[0.0, 100.0]], own, "['0 Hz', '500 MHz']", device));
    let direct = 2e-3 / (4.1e7 * PI * 12.7e-6_f64.powi(2));
    let depths = 12.7e-6 * (PI * 5e8 * VACUUM_PERMEABILITY * 4.1e7).sqrt();
    let inner = direct
        * Complex64::new(
            depths / 2.0 + 0.25 + 3.0 / (32.0 * depths),
            depths / 2.0 - 3.0 / (32.0 * depths),
        );
    let errors = [gold[0][(0, 0)] / direct, (gold[1][(0, 0)] - perfect[1][(0, 0)]) / inner];
    holds("A gold wire's own impedance", worst(errors.map(|own| (own - 1.0).norm())));
}

fn a_wire_ends_on_a_plane_as_on_a_ground(device: Device) {
    let opening = ", { layer = 'p', rectangle = { x = [3000, 3100], y = [0, 100] }, cut = true }";
    let stacks = [
        ("], below = 'ground'", ""),
        (", { metal = 'p', plane = true }], below = 'open'", ""),
        (", { metal = 'p', plane = true }], below = 'open'", opening),
    ];
    let [ground, plane, opened] = stacks.map(|(below, more)| {
        let project = format!(
            "units = 'um'\nsweep.frequencies = ['0 Hz', '10 GHz']
            stack = {{ layers = [{{ metal = 'm' }}, {{ dielectric = 'd', thickness = 100, er = 3 }}{below} }}
            shape = [{{ layer = 'm', rectangle = {{ x = [-50, 50], y = [-50, 50] }} }}{more}]
            wire = [{{ points = [[0, 0, 100], [100, 50, 250], [600, 300, 200], [700, 300, 0]], diameter = 25, material = 'gold' }}]
            port = [{{ layer = 'm', kind = 'pin', at = [-50, 0] }}]"
        );
        solve(&project, on(device))
    });
    assert_at_most(
        "a wire to a plane, ΔS",
        distance(&ground, &plane).max(distance(&ground, &opened)),
        0.003,
    );
}

/// Two lines, with the standard loops of some `wires` between them.
fn bonded(wires: &[[f64; 3]], frequencies: &str) -> String {
    let wires = wires.iter().zip([-70, 70, 0]).map(|([from, to, height], y)| {
        format!("{{ from = {{ at = [{from}, {y}], layer = 'die' }}, to = {{ at = [{to}, {y}], layer = 'board' }}, height = {height}, diameter = 25, material = 'gold' }},")
    });
    format!(
        "units = 'um'\nsweep.frequencies = {frequencies}\nstack.below = 'ground'
        stack.layers = [{{ metal = 'die' }}, {{ dielectric = 'air', thickness = 80, er = 1 }}, {{ metal = 'board', thickness = 17, material = 'copper' }},
            {{ dielectric = 'core', thickness = 127, er = 3 }}]
        shape = [{{ layer = 'die', rectangle = {{ x = [-400, 0], y = [-150, 150] }} }}, {{ layer = 'board', rectangle = {{ x = [300, 1500], y = [-150, 150] }} }}]
        wire = [{}]
        port = [{{ layer = 'die', at = [-400, 0] }}, {{ layer = 'board', at = [1500, 0] }}]",
        String::from_iter(wires)
    )
}

fn every_solver_sees_the_wires_from_0_hz(device: Device) {
    let project = bonded(
        &[[-50.0, 500.0, 120.0], [-80.0, 700.0, 200.0]],
        "['0 Hz', '1 MHz', '1 GHz', '20 GHz']",
    );
    assert_at_most(
        "two bond wires by each solver",
        spread_of_solvers(&project, device, series_ohms),
        2e-3,
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::with_cases(8) })]

    #[test]
    fn random_bond_wires_are_passive_reciprocal_and_converged(wires in prop::collection::vec((-90.0..-30.0, 400.0..1000.0, 80.0..400.0), 1..4)) {
        let project = bonded(&Vec::from_iter(wires.into_iter().map(<[f64; 3]>::from)), "['20 GHz']");
        let [normal, fine] = [planarem::Accuracy::Normal, planarem::Accuracy::Fine].map(|own| solve(&project, on(Device::Cpu).accuracy(own)));
        assert_sound("random bond wires", &normal);
        assert_at_most("random bond wires against `fine`, ΔS", distance(&normal, &fine), 0.01);
    }
}

fn upright_pieces_have_their_resistance(device: Device) {
    let project = "units = 'um'\nsweep.frequencies = ['0 Hz', '10 GHz']
        stack = { below = 'ground', layers = [{ metal = 'm' }, { dielectric = 'd', thickness = 100, er = 4 }] }
        shape = [{ rectangle = { x = [-600, -400], y = [-100, 100] }, repeat = { count = [2, 1], pitch = [1000, 0] } }]
        wire = [{ points = [[-500, 0, 100], [-500, 0, 300], [500, 0, 300], [500, 0, 100]], diameter = 25, conductivity = 1e6 }]
        port = [{ at = [-600, 0], kind = 'pin' }, { at = [600, 0], kind = 'pin' }]";
    let s21 = solve(project, on(device)).s(0, 1, 0);
    let exact = 1400e-6 / (1e6 * PI * 12.5e-6_f64.powi(2));
    assert_at_most("a loop at 0 Hz", (100.0 * (1.0 / s21 - 1.0) / exact - 1.0).norm(), 1e-3);
}
