//! The reference circuits at an angle to the axes.

use crate::circuits::{EXAMPLES, slid_distance};
use crate::*;
use planarem_geometry::segment::middle;
use planarem_geometry::{Point, Vector};
use planarem_mom::{self as mom, Circuit, Discretisation, MeshSettings, Model, Port};
use planarem_solve::{CostModel, Method, Processor, Request, Thresholding, select};

on_both_devices!(the_solver_itself_takes_any_angle; long: turned_projects_match_their_references);

fn turn(point: Point) -> Point {
    Vector::from_angle(37.0_f64.to_radians()).rotate(point)
}

fn turned_circuit(project: &str) -> Circuit {
    let mut circuit = project.parse::<Project>().unwrap().circuit();
    circuit.metals[0].rings.iter_mut().flatten().for_each(|vertex| *vertex = turn(*vertex));
    circuit.nets.iter_mut().for_each(|label| label.place = turn(label.place));
    for port in &mut circuit.ports {
        let Port::Line(line) = port else { unreachable!() };
        line.edge.ends = line.edge.ends.map(turn);
    }
    circuit
}

/// With its coordinates rounded to a nanometre, as another program would write them.
fn turned_project(project: &str) -> String {
    let section = |name: &str| project[project.find(name).unwrap()..].split("\n\n").next().unwrap();
    let mut text = format!("units = 'mm'\n{}\n{}\n", section("[sweep]"), section("[stack]"));
    let (circuit, written) =
        (turned_circuit(project), |point: Point| point.to_array().map(|v| (v * 1e9).round() / 1e6));
    for piece in planarem_geometry::pieces(&circuit.metals[0].rings) {
        for (index, ring) in piece.iter().enumerate() {
            let vertices: Vec<_> = ring.iter().copied().map(written).collect();
            text += &format!("[[shape]]\npolygon = {vertices:?}\ncut = {}\n", index > 0);
        }
    }
    for (_, line) in circuit.line_ports() {
        text += &format!(
            "[[port]]\nat = {:?}\nshift = {:?}\n",
            written(middle(line.edge.ends)),
            1e3 * line.shift
        );
    }
    text
}

fn turned_projects_match_their_references(device: Device) {
    for example in EXAMPLES {
        let results = solve(&turned_project(example.project), on(device));
        holds_in(example.name, "Turned", slid_distance(&results, &example.table(), 0.0));
    }
}

/// A project is turned back before it is meshed. This reaches the slanted cells and feeds.
fn the_solver_itself_takes_any_angle(device: Device) {
    for example in &EXAMPLES {
        let table = example.table();
        let rows = [table.frequencies.len() / 2, table.frequencies.len() - 1];
        let frequency = table.frequencies[rows[1]];
        let settings = MeshSettings {
            accuracy: mom::Accuracy::NORMAL,
            frequency,
            cells_per_wavelength: None,
            cell: None,
            simplify: true,
        };
        let model = Model::new(&turned_circuit(example.project), &settings, frequency).unwrap();
        let costs = CostModel::new(model);
        let request = Request {
            band: costs.model.band,
            method: Some(Method::Dense),
            precision: None,
            is_folded: true,
            processor: Some(if device == Device::Gpu { Processor::Gpu } else { Processor::Cpu }),
            thresholding: Thresholding { tolerance: None, jacobi: false },
            solves: rows.len(),
            variants: 1,
            threads: 1,
            free_host_bytes: u64::MAX,
        };
        let start_gpu = || planarem_cuda::Gpu::start().map_err(|error| error.to_string());
        let selection = select(&costs, &request, start_gpu).unwrap();
        let mut solver = selection.solver(Discretisation::new(costs.model).into()).unwrap();
        let solutions = solver.solve(&rows.map(|row| table.frequencies[row])).unwrap();
        let errors = solutions
            .iter()
            .zip(rows)
            .map(|(solution, row)| delta_s(&solution.s, &table.matrices[row]));
        holds_in(example.name, "Slanted", worst(errors));
    }
}
