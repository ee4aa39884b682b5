//! Slow waves and long time constants.

use crate::metal::series_ohms;
use crate::*;
use std::f64::consts::TAU;

on_both_devices!(
    a_slow_wave_is_followed_round_bends,
    slow_and_damped_lines_are_the_lines_that_their_ports_report,
    a_nanowire_passes_its_wave,
    a_resistive_film_is_a_distributed_rc_line,
    a_mesh_or_a_port_that_cannot_carry_a_slow_wave_warns,
    a_pad_sees_only_its_insulator_below_the_substrates_relaxation,
    a_slow_loop_and_a_slow_film_settle_toward_dc,
    a_copper_line_keeps_its_resistance_and_inductance_down_to_dc,
    a_stripline_in_a_causal_dielectric_does_not_leak,
    ; long: metal_on_a_conducting_layer_reaches_dc,
);

/// A film over oxide, and whatever `substrate` puts below that. Lengths are in micrometres.
fn film(
    metal: &str,
    [length, width, height]: [f64; 3],
    substrate: &str,
    sweep: &str,
    port: &str,
) -> String {
    format!(
        "units = 'um'\nsweep.frequencies = [{sweep}]
        stack = {{ below = 'ground', layers = [{{ metal = 'm', {metal} }}, {{ dielectric = 'oxide', thickness = {height}, er = 4 }}, {substrate}] }}
        shape = [{{ rectangle = {{ x = [0, {length}], y = [0, {width}] }} }}]
        port = [{{ at = [0, {0}], {port} }}, {{ at = [{length}, {0}], {port} }}]\n",
        width / 2.0
    )
}

/// Each is three wavelengths long at 10 GHz, between ports of its own impedance.
fn slow_and_damped_lines_are_the_lines_that_their_ports_report(device: Device) {
    let silicon = "{ dielectric = 'silicon', thickness = 100, er = 11.9, conductivity = 1000 }";
    let cases = [
        ("sheet_inductance = '1 pH'", 2.0, 0.3, ""),
        ("sheet_inductance = '100 pH'", 20.0, 0.1, ""),
        ("sheet_inductance = '300 pH'", 1.0, 100.0, ""),
        ("sheet_inductance = '1000 pH'", 0.1, 0.3, ""),
        ("sheet_resistance = 1", 2.0, 0.4, ""),
        ("sheet_resistance = 100", 10.0, 0.2, ""),
        ("sheet_resistance = 10000", 2.0, 0.4, ""),
        ("thickness = 0", 20.0, 0.2, silicon),
    ];
    let errors = cases.map(|(metal, width, height, substrate)| {
        let solved = |length: f64, ohms: f64| {
            let port = format!("impedance = {ohms}");
            solve(&film(metal, [length, width, height], substrate, "'10 GHz'", &port), on(device))
        };
        let short = solved(3.0 * width, 50.0);
        let length = 3e6 * SPEED_OF_LIGHT / 1e10 / short.effective_permittivity(0, 0).sqrt().re;
        let ohms = short.z0(0, 0).norm();
        let long = solved(length, ohms);
        assert!(
            long.diagnostics().iter().all(|own| own.code() == "implausible-value"),
            "{:?}",
            long.warnings()
        );
        let line = ideal_line(
            long.z0(0, 0) * 50.0 / ohms,
            long.effective_permittivity(0, 0),
            length / 1e3,
            1e10,
        );
        println!(
            "{metal}: {} unknowns, {:.1e}",
            long.unknowns(),
            distance_from(&long, |_, _| two_port(line))
        );
        distance_from(&long, |_, _| two_port(line))
    });
    holds("Slow and damped lines, S", worst(errors));
}

fn a_nanowire_passes_its_wave(device: Device) {
    let results = solve_fault("nanowire", &[], on(device));
    assert_at_most(
        "a nanowire's |S21| less 1",
        worst((0..5).map(|row| results.s(row, 1, 0).norm() - 1.0)).abs(),
        0.005,
    );
}

/// The probe and the open end add some capacitance.
fn a_resistive_film_is_a_distributed_rc_line(device: Device) {
    let results = solve_fault("rc-line", &[], on(device));
    let ohms = |row| 100.0 * input_ohms(&results, row);
    assert_at_most("an RC line at 0 Hz", (ohms(0) / 277e3 - 1.0).norm(), 1e-4);
    assert_at_most(
        "an RC line at 10 GHz",
        (ohms(4) / Complex64::new(4845.0, -4845.0) - 1.0).norm(),
        0.03,
    );
}

fn a_mesh_or_a_port_that_cannot_carry_a_slow_wave_warns(device: Device) {
    let nanowire =
        film("sheet_inductance = '80 pH'", [1000.0, 0.2, 0.3], "", "'12 GHz'", "impedance = 2500");
    for sizing in ["mesh.cell = 100", "mesh.frequency = '3 GHz'"] {
        assert!(
            warns_of(&solve(&format!("{nanowire}{sizing}"), on(device)), "coarse-mesh"),
            "{sizing}"
        );
    }
    let wide = film("sheet_resistance = 1000", [20.0, 60.0, 0.4], "", "'10 GHz'", "impedance = 50");
    assert!(warns_of(&solve(&wide, on(device)), "second-mode"));
}

/// Two plates of 100 × 100 µm on 0.2 µm of nitride, in series. Their fringes add about 1 %.
fn a_pad_sees_only_its_insulator_below_the_substrates_relaxation(device: Device) {
    let farads = |results: &Results, row: usize| {
        input_ohms(results, row).inv().im / (TAU * results.frequencies()[row])
    };
    let results = solve_fault("pad-on-insulating-substrate", &[], on(device));
    assert_at_most("pads at 10 Hz", (farads(&results, 0) / 1550e-15 - 1.0).abs(), 0.02);
    // A substrate that conducts a hundred times more relaxes a hundred times sooner.
    let faster = solve_fault("pad-on-insulating-substrate", &[("sig", "1e-3")], on(device));
    let errors = (0..4).map(|row| farads(&results, row) / farads(&faster, row + 2) - 1.0);
    assert_at_most(
        "pads at frequencies in proportion to the conductivity",
        worst(errors).abs(),
        1e-3,
    );
}

fn a_slow_loop_and_a_slow_film_settle_toward_dc(device: Device) {
    let ring = solve_fault("busbar", &[], on(device));
    let [dc, mains] = [0, 1].map(|row| input_ohms(&ring, row).re);
    assert_at_most("a busbar's rise from 0 to 50 Hz", (mains / dc - 1.0).abs(), 1e-3);
    // 100 MΩ and 1.8 pF, which charge in a fifth of a millisecond.
    let project = film(
        "sheet_resistance = 1e6",
        [1000.0, 10.0, 0.2],
        "",
        "'0 Hz', '10 Hz', '1 kHz', '10 kHz'",
        "kind = 'lumped'",
    );
    let results = solve(&project, on(device));
    let farads = 1.0 / (TAU * 10.0) * (1.0 / input_ohms(&results, 1)).im * 3.0;
    assert_at_most("a slow film's capacitance", (farads / 1.77e-12 - 1.0).abs(), 0.1);
    let errors = results.frequencies().iter().enumerate().map(|(row, hertz)| {
        let angle = (Complex64::I * TAU * hertz.max(1e-9) * 1e8 * farads).sqrt();
        (results.s(row, 1, 0) / (100.0 / 1e8 * angle / angle.sinh()) - 1.0).norm()
    });
    holds("A film of 100 MΩ from 0 Hz, S21 over itself", worst(errors));
}

fn a_copper_line_keeps_its_resistance_and_inductance_down_to_dc(device: Device) {
    let sweep = "'0 Hz', '1 Hz', '100 Hz', '1 kHz', '1 GHz'";
    let project =
        film("thickness = 35, conductivity = 5.8e7", [30e3, 1e3, 800.0], "", sweep, "shift = 0");
    let results = solve(&project, on(device));
    assert_sound("a copper line", &results);
    let errors = (0..4).map(|row| series_ohms(&results, row).re / (30.0 / (5.8e7 * 35e-6)) - 1.0);
    assert_at_most("a copper line's R", worst(errors).abs(), 1e-4);
    let henries = |row: usize| series_ohms(&results, row).im / results.frequencies()[row];
    // At 1 Hz the reactance is two millionths of the resistance.
    assert_at_most("its L at 1 Hz and at 1 kHz", (henries(1) / henries(3) - 1.0).abs(), 0.02);
}

fn a_stripline_in_a_causal_dielectric_does_not_leak(device: Device) {
    assert_sound("a stripline in FR-4", &solve_fault("stripline-false-leak", &[], on(device)));
}

/// Its charges leak away, so they meet a resistance where the others meet an elastance.
fn metal_on_a_conducting_layer_reaches_dc(device: Device) {
    let project = "units = 'mm'\nsweep.frequencies = ['0 Hz', '1 kHz', '1 GHz']
        stack.below = { conductivity = 1e6 }
        stack.layers = [{ metal = 'a', thickness = 0.035, conductivity = 5.8e7 }, { dielectric = 'd', thickness = 0.2, er = 4 },
            { metal = 'b', sheet_resistance = 5 }, { dielectric = 'd', thickness = 0.2, er = 4, conductivity = 0.1 },
            { metal = 'c' }, { dielectric = 'd', thickness = 0.3, er = 4 }]
        shape = [{ layer = 'a', rectangle = { x = [-4, -1], y = [-0.4, 0.4] }, repeat = { count = [2, 1], pitch = [5, 0] } },
            { layer = 'b', rectangle = { x = [-0.5, 0.5], y = [-2, 2] } }, { layer = 'c', rectangle = { x = [-2, 2], y = [-0.4, 0.4] } }]
        via = [{ from = 'a', to = 'c', circle = { center = [-1.5, 0], radius = 0.15 } },
            { from = 'a', to = 'c', circle = { center = [1.5, 0], radius = 0.15 }, conductivity = 1e5 }]
        port = [{ layer = 'a', at = [-4, 0] }, { layer = 'a', at = [4, 0] }]
        mesh.frequency = '20 GHz'";
    let results = solve(project, in_double(device));
    assert_sound("a bridge on a conducting layer", &results);
    assert_at_most(
        "ΔS from 0 Hz to 1 kHz",
        delta_s(&matrix(&results, 0), &matrix(&results, 1)),
        1e-3,
    );
}

/// Three wavelengths of a kinetic film, whose two blunt bends are far smaller than its wave.
fn a_slow_wave_is_followed_round_bends(device: Device) {
    let project = "units = 'um'\nsweep.frequencies = ['40 GHz']
        stack = { below = 'ground', layers = [{ metal = 'm', sheet_inductance = '100 pH' }, { dielectric = 'd', thickness = 0.2, er = 4 }] }
        shape = [{ path = { points = [[0, 0], [150, 0], [300, 150], [450, 150]], width = 1 } }]
        port = [{ at = [0, 0] }, { at = [450, 150] }]";
    let length = 0.3 + 0.15 * std::f64::consts::SQRT_2;
    assert_at_most(
        "a bent nanowire",
        distance_from_own_line(&solve(project, on(device)), length),
        0.01,
    );
}
