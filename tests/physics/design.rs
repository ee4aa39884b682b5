//! Tuning and reflectometry. Each tuned file is solved again by itself.

use crate::*;
use planarem::Tuned;
use std::f64::consts::TAU;

on_both_devices!(
    a_patch_is_tuned_to_its_frequency,
    a_stepped_line_shows_its_impedances;
    long: a_filter_is_tuned_from_five_per_cent_off, a_coil_is_tuned_to_its_inductance,
);

fn example(name: &str) -> String {
    std::fs::read_to_string(format!("examples/tuning/{name}.toml")).unwrap()
}

fn tuned(text: &str, start: &[(&str, &str)], device: Device) -> Tuned {
    let tuned =
        Project::from_str_with(text, start).and_then(|own| own.optimise(&on(device))).unwrap();
    println!("{} solves: {:?}", tuned.solves, tuned.parameters);
    assert!(
        tuned.is_met() && tuned.solves <= 25,
        "{:?} after {} solves",
        tuned.verdicts,
        tuned.solves
    );
    tuned
}

fn a_filter_is_tuned_from_five_per_cent_off(device: Device) {
    let first = tuned(&example("filter"), &[], device);
    let off = |(number, (_, value)): (usize, &(String, f64))| {
        (value * if [0, 3, 4, 8].contains(&number) { 0.95 } else { 1.05 }).to_string()
    };
    let values = Vec::from_iter(first.parameters.iter().enumerate().map(off));
    let start = Vec::from_iter(
        first.parameters.iter().zip(&values).map(|(own, value)| (&*own.0, &**value)),
    );
    let results = solve(&tuned(&first.text(), &start, device).text(), on(device));
    let band = (0..results.frequencies().len())
        .filter(|&row| (4.8e9..=5.2e9).contains(&results.frequencies()[row]));
    assert_at_most(
        "the match in dB",
        20.0 * worst(band.map(|row| results.s(row, 0, 0).norm())).log10(),
        -14.95,
    );
}

fn a_patch_is_tuned_to_its_frequency(device: Device) {
    let text = tuned(&example("patch"), &[], device).text();
    let results =
        solve(&text.replace("start =", "frequencies = ['2.45 GHz'], start ="), on(device));
    assert_at_most("the resonance", (results.resonances()[0].frequency / 2.45e9 - 1.0).abs(), 1e-3);
    let row = results.frequencies().iter().position(|&own| own == 2.45e9).unwrap();
    assert_at_most("the match", results.s(row, 0, 0).norm(), 0.101);
}

fn a_coil_is_tuned_to_its_inductance(device: Device) {
    let text = tuned(&example("coil"), &[], device).text();
    let ohms = input_ohms(
        &solve(
            &text.replace(
                r#"start = "1 GHz", stop = "5 GHz""#,
                "frequencies = ['2.4 GHz', '5 GHz']",
            ),
            on(device),
        ),
        0,
    );
    assert_at_most("L", (ohms.im / (TAU * 2.4e9 * 2e-9) - 1.0).abs(), 5e-3);
    assert!(ohms.im / ohms.re > 30.0, "{ohms}");
}

/// Striplines in air, whose impedances are Cohn's: 30π·K(k)/K(k'), with k = sech(πw/2b).
fn a_stepped_line_shows_its_impedances(device: Device) {
    let widths = [1.44, 3.0, 0.7, 1.44_f64];
    let shapes = (0..).zip(widths).map(|(own, w)| {
        format!(
            "{{ rectangle = {{ x = [{}, {}], y = [{}, {}] }} }}",
            40 * own,
            40 * own + 40,
            -w / 2.0,
            w / 2.0
        )
    });
    let text = format!("units = 'mm'\nsweep = {{ start = '10 GHz', stop = '15 GHz' }}
        stack = {{ below = 'ground', above = 'ground', layers = [{{ dielectric = 'a', thickness = 0.5, er = 1 }}, {{ metal = 'm' }}, {{ dielectric = 'b', thickness = 0.5, er = 1 }}] }}
        shape = [{}]\nport = [{{ at = [0, 0] }}, {{ at = [160, 0] }}]", Vec::from_iter(shapes).join(", "));
    let tdr = text.parse::<Project>().unwrap().tdr(&on(device)).unwrap();
    let mean =
        |k: f64| (0..8).fold((1.0, k), |(a, b): (f64, f64), _| (a.midpoint(b), (a * b).sqrt())).0;
    let error = |(section, width): (u32, f64)| {
        let angle = TAU / 4.0 * width;
        let ohms = VACUUM_PERMEABILITY * SPEED_OF_LIGHT / 4.0 * mean(angle.cosh().recip())
            / mean(angle.tanh());
        let tick = tdr
            .seconds
            .partition_point(|&own| own < 0.08 * (f64::from(section) + 0.5) / SPEED_OF_LIGHT);
        tdr.traces[0].ohms[tick] / ohms - 1.0
    };
    holds("A stepped stripline's TDR", worst((0..).zip(widths).map(error)));
}
