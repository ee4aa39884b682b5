//! Every way of solving one mesh gives the dense solver's answer.

use crate::circuits::{DOUBLE_COUPLER, EXAMPLES};
use crate::drawing::{Drawing, microstrip};
use crate::*;
use planarem::{Precision, Preconditioner, Resonance, Sampling, Solver};
use std::path::PathBuf;

on_both_devices!(
    the_double_coupler_is_mostly_zeros_at_the_papers_tolerance,
    jacobi_converges_or_hands_over_to_the_dense_solver,
    the_fast_solver_matches_the_dense_one,
    a_line_stays_right_down_to_dc,
    the_fast_solver_is_right_where_stabilisation_sets_in;
    long: the_sparse_solver_matches_the_dense_one, the_fast_solver_matches_on_every_example_and_fault,
);

/// The example with five rows across its band.
fn thinned(project: &str) -> String {
    let line = |line| if str::starts_with(line, "points =") { "points = 5" } else { line };
    project.lines().map(line).collect::<Vec<_>>().join("\n")
}

#[test]
#[ignore = "needs a GPU"]
fn the_gpu_agrees_with_the_cpu() {
    let line = Drawing::line(&microstrip(9.9, 0.635), 0.61, 10.0).at(&[0.1, 0.3, 20.0]);
    let examples = EXAMPLES.iter().map(|example| example.project).chain([DOUBLE_COUPLER]);
    for project in examples.map(thinned).chain([line, EVERYTHING.replace("'0 Hz', '1 MHz', ", "")])
    {
        let [cpu, gpu] = [Device::Cpu, Device::Gpu]
            .map(|device| in_double(device).solver(Solver::Dense).sampling(Sampling::Every))
            .map(|options| solve(&project, options));
        assert_eq!(summary(&gpu)["device"], "gpu");
        holds("The GPU, dense, from 100 MHz", distance(&cpu, &gpu));
    }
}

fn the_sparse_solver_matches_the_dense_one(device: Device) {
    let errors = EXAMPLES.map(|example| {
        let [dense, sparse] = [Solver::Dense, Solver::Sparse]
            .map(|solver| solve(&thinned(example.project), in_double(device).solver(solver)));
        assert_eq!(summary(&sparse)["solver"], "sparse");
        assert_sound(example.name, &sparse);
        distance(&dense, &sparse)
    });
    holds("The sparse solver, on the six circuits", worst(errors));
}

fn the_double_coupler_is_mostly_zeros_at_the_papers_tolerance(device: Device) {
    let project = thinned(DOUBLE_COUPLER);
    let sparse = solve(&project, on(device).solver(Solver::Sparse).sparse_tolerance(0.03));
    let figure = |key: &str| summary(&sparse)[key].as_f64().unwrap();
    assert_at_most("double coupler, fraction of entries kept", 1.0 - figure("zero_share"), 0.1);
    assert_at_most("double coupler, iterations", figure("most_iterations"), 50.0);
    let dense = solve(&project, on(device).solver(Solver::Dense));
    assert_at_most("double coupler, sparse, ΔS", distance(&dense, &sparse), 0.03);
}

/// Jacobi copes with a small uniform mesh, and may not with a graded one.
fn jacobi_converges_or_hands_over_to_the_dense_solver(device: Device) {
    let graded = Drawing::line(&microstrip(4.4, 0.8), 1.5, 12.0).at(&[0.2, 10.0]);
    let uniform =
        Drawing::line(&microstrip(4.4, 0.8), 1.5, 12.0).at(&[10.0]) + "[mesh]\ncell = 0.5";
    for (project, must_converge) in [(uniform, true), (graded, false)] {
        let options = on(device).solver(Solver::Sparse).preconditioner(Preconditioner::Jacobi);
        let results = solve(&project, options);
        let handed_over = warns_of(&results, "sparse-fell-back");
        assert!(handed_over || summary(&results)["solver"] == "sparse");
        assert!(!(handed_over && must_converge));
        let dense = solve(&project, on(device).solver(Solver::Dense));
        assert_at_most("Jacobi, ΔS", distance(&results, &dense), 0.005);
    }
}

/// The reference is the static line of `lines.csv`.
fn a_line_stays_right_down_to_dc(device: Device) {
    let line = Drawing::line(&microstrip(2.2, 0.794), 2.46, 10.0);
    let ideal = |_, hertz| two_port(ideal_line(49.803_209.into(), 1.883_997_4.into(), 10.0, hertz));
    let project = line.at(&[0.0, 1e-9, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2]);
    let [double, mixed] =
        [Precision::Double, Precision::Mixed].map(|own| solve(&project, on(device).precision(own)));
    // The residual that double precision promises, here on its low-frequency path.
    assert_at_most("its residual", summary(&double)["largest_residual"].as_f64().unwrap(), 1e-10);
    for results in [double, mixed] {
        assert_sound("a line down to DC", &results);
        holds("A microstrip from 0 Hz to 10 MHz, S", distance_from(&results, ideal));
    }
}

/// Sheets, walls, a via, a slanted edge, and a port of each kind, on lossy metal.
pub const EVERYTHING: &str = "units = 'mm'
    sweep.frequencies = ['0 Hz', '1 MHz', '1 GHz', '20 GHz']
    shape = [
      { layer = 'top', polygon = [[0, 0], [3, 0], [3.4, 0.4], [3.4, 1], [0, 1]] },
      { layer = 'inner', rectangle = { x = [2, 6], y = [0, 1] } },
    ]
    via = [{ from = 'top', to = 'inner', circle = { center = [2.5, 0.5], radius = 0.15 } }]
    port = [
      { layer = 'top', at = [0, 0.5] },
      { layer = 'inner', at = [6, 0.5], kind = 'lumped' },
      { layer = 'inner', at = [5, 0.5], kind = 'gap', direction = [1, 0] },
    ]
    solve.accuracy = 'draft'
    [stack]
    below = { conductivity = 5.8e7 }
    layers = [
      { metal = 'top', thickness = 0.035, conductivity = 5.8e7 }, { dielectric = 'upper', thickness = 0.3, er = 3 },
      { metal = 'inner', sheet_resistance = 1 }, { dielectric = 'lower', thickness = 0.5, er = 4.4 },
    ]";

fn the_fast_solver_matches_the_dense_one(device: Device) {
    let resonator = include_str!("../../examples/resonator.toml");
    let errors =
        [thinned(EXAMPLES[2].project), resonator.into(), EVERYTHING.into()].map(|project| {
            let [dense, fast] = [Solver::Dense, Solver::Fast]
                .map(|solver| solve(&project, on(device).solver(solver)));
            assert_eq!(summary(&fast)["solver"], "fast");
            assert_sound("fast", &fast);
            distance(&dense, &fast)
        });
    holds("The fast solver, on three circuits", worst(errors));
}

/// One pass balances the charges here, and leaves a residual on the mesh that is worth 0.017 in S.
fn the_fast_solver_is_right_where_stabilisation_sets_in(device: Device) {
    let project =
        projects::project_at("tests/faults/film-with-thickness.toml".as_ref(), &[0.01, 0.03]);
    let [dense, fast] =
        [Solver::Dense, Solver::Fast].map(|own| project.solve(&on(device).solver(own)).unwrap());
    assert_at_most("a film at 10 and 30 MHz, fast, ΔS", distance(&dense, &fast), 1e-4);
}

pub fn projects_in(folders: &[&str]) -> impl Iterator<Item = PathBuf> {
    let paths = folders
        .iter()
        .flat_map(|own| std::fs::read_dir(own).unwrap())
        .map(|file| file.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|own| own == "toml"))
}

fn the_fast_solver_matches_on_every_example_and_fault(device: Device) {
    let projects = projects_in(&["examples", "tests/faults"]);
    let [change, moved, widening] = fast_against_dense(projects, on(device));
    holds("The fast solver, on every example and fault", change);
    holds("Its resonant frequencies", moved);
    holds("Its loaded Qs", widening);
}

/// The worst ΔS, twenty widths or more from every resonance with a Q above 1,000, and the worst errors
/// of the resonances' frequencies and Qs.
pub fn fast_against_dense(projects: impl Iterator<Item = PathBuf>, options: Options) -> [f64; 3] {
    let [mut changes, mut moves, mut widenings] = [(); 3].map(|()| vec![0.0]);
    for path in projects {
        let Ok(project) = Project::load(&path) else { continue };
        let [dense, fast] =
            [Solver::Dense, Solver::Fast].map(|own| project.solve(&options.solver(own)));
        let Ok(dense) = dense else { continue };
        let (fast, name) = (fast.unwrap(), path.display());
        let codes = |results: &Results| {
            Vec::from_iter(results.diagnostics().iter().map(|own| own.code().to_owned()))
        };
        let text = std::fs::read_to_string(&path).unwrap();
        let (mut found, mut expected) = (codes(&fast), codes(&dense));
        expected.extend(
            (text.contains("[box]") || text.contains("drawn = true")).then(|| "dense-only".into()),
        );
        [&mut found, &mut expected].into_iter().for_each(|own| own.sort());
        assert_eq!(found, expected, "{name}");
        // Whether a fit lists a broad pole that hardly shows in S depends on its samples.
        let [found, expected] = [&fast, &dense].map(|results| {
            let shows = |own: &Resonance| own.coupling_q.is_some_and(|q| q < 100.0 * own.loaded_q);
            Vec::from_iter(
                results
                    .resonances()
                    .iter()
                    .copied()
                    .filter(|own| own.loaded_q > 100.0 || shows(own)),
            )
        });
        assert_eq!(found.len(), expected.len(), "{name}");
        for (own, other) in found.iter().zip(expected) {
            moves.push((own.frequency / other.frequency - 1.0).abs());
            widenings.push((own.loaded_q / other.loaded_q - 1.0).abs());
        }
        for (row, &hertz) in dense.frequencies().iter().enumerate() {
            let is_near = dense.resonances().iter().any(|own| {
                own.loaded_q > 1e3 && (hertz / own.frequency - 1.0).abs() * own.loaded_q < 20.0
            });
            let same = fast.frequencies().iter().position(|&own| own == hertz).filter(|_| !is_near);
            changes.extend(same.map(|own| delta_s(&matrix(&fast, own), &matrix(&dense, row))));
        }
        println!("{name}: {:?}", [&changes, &moves, &widenings].map(|all| worst(all.clone())));
    }
    [changes, moves, widenings].map(worst)
}

/// The mesh, the near pairs and the tree are each made in parts that follow the number of threads.
#[test]
fn the_number_of_threads_changes_nothing() {
    let text = include_str!("../../examples/array.toml").replace("\nn = 2 ", "\nn = 4 ");
    let project: Project = text.parse().unwrap();
    let options = on(Device::Cpu).solver(Solver::Fast);
    let [one, five] = [1, 5].map(|count| project.solve(&options.threads(count)).unwrap());
    assert!(one.unknowns() > 10_000 && one.unknowns() == five.unknowns());
    assert!(distance(&one, &five) < 1e-9, "{}", distance(&one, &five));
}
