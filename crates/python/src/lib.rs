//! Internal to planarem: `planarem._native`, on which python/planarem builds the Python interface.
//!
//! A solve takes JSON and returns JSON and arrays, and keeps no state, so Python's projects and
//! results can be pickled for another machine.

mod errors;
mod fields;
mod waiting;

use errors::{diagnostics, exception};
use numpy::ndarray::{Array2, Array3};
use numpy::{IntoPyArray, PyArray2, PyArray3, PyReadonlyArray3};
use planarem::bindings::{self, Files, Job};
use planarem::{Complex64, Proposer, Results};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::ffi::OsString;
use std::path::PathBuf;
use waiting::interruptibly;

#[global_allocator]
static ALLOCATOR: planarem_linalg::HugePages = planarem_linalg::HugePages;

#[pyfunction]
fn load(py: Python, path: PathBuf) -> PyResult<String> {
    interruptibly(py, move |_| bindings::load(&path))
}

/// S, the reference impedances and the summary.
type Solved = (Py<PyArray3<Complex64>>, Py<PyArray2<Complex64>>, String);

/// The path and the contents of each file that a project names.
type Contents<'py> = Vec<(OsString, Bound<'py, PyBytes>)>;

#[pyfunction]
fn solve(py: Python, job: String, files: Contents) -> PyResult<Option<Solved>> {
    let files =
        files.into_iter().map(|(path, bytes)| (path.into(), bytes.as_bytes().to_vec().into()));
    let files = Files(files.collect());
    let solved =
        interruptibly(py, move |stop| Job::from_json(&job)?.with_files(files).solve(stop))?;
    Ok(solved.map(|own| arrays(py, &own)))
}

fn arrays(py: Python, results: &Results) -> Solved {
    let (points, ports) = (results.frequencies().len(), results.ports());
    let s = Array3::from_shape_fn((points, ports, ports), |(k, to, from)| results.s(k, to, from));
    let references = Array2::from_shape_fn((points, ports), |(k, port)| results.reference(k, port));
    let (s, references) = (s.into_pyarray(py).unbind(), references.into_pyarray(py).unbind());
    (s, references, results.summary_json())
}

/// Its JSON, the tuned text and the last results.
#[pyfunction]
fn optimise(py: Python, job: String) -> PyResult<(String, String, Solved)> {
    let tuned = interruptibly(py, move |stop| Job::from_json(&job)?.optimise(stop))?;
    Ok((tuned.json(), tuned.text(), arrays(py, &tuned.results)))
}

#[pyfunction]
fn capacitance(py: Python, job: String) -> PyResult<String> {
    interruptibly(py, move |stop| Job::from_json(&job)?.capacitance(stop))
}

#[pyfunction]
fn spice(py: Python, job: String, name: String) -> PyResult<String> {
    interruptibly(py, move |_| Job::from_json(&job)?.spice(&name))
}

#[pyfunction]
fn tdr(py: Python, job: String) -> PyResult<String> {
    interruptibly(py, move |_| Job::from_json(&job)?.tdr())
}

#[pyfunction]
fn check(py: Python, job: String) -> PyResult<String> {
    interruptibly(py, move |_| Job::from_json(&job)?.check())
}

#[pyfunction]
fn validate(py: Python<'_>, job: String, varied: Vec<String>) -> PyResult<Contents<'_>> {
    let Files(files) = interruptibly(py, move |_| Job::from_json(&job)?.validate(&varied))?;
    Ok(files.into_iter().map(|(path, bytes)| (path.into(), PyBytes::new(py, &bytes))).collect())
}

#[pyfunction]
fn resonances(py: Python, hertz: Vec<f64>, s: PyReadonlyArray3<Complex64>) -> PyResult<String> {
    let s = s.as_array().to_owned();
    let ports = s.shape()[1];
    interruptibly(py, move |_| Ok(bindings::resonances(&hertz, ports, |index| s[index])))
}

#[pyfunction]
fn sweep_columns(py: Python, names: Vec<String>, ports: usize) -> PyResult<Vec<String>> {
    let names = Vec::from_iter(names.iter().map(String::as_str));
    bindings::sweep_columns(&names, ports).map_err(|error| exception(py, &error))
}

#[pyfunction]
fn project_text(py: Python, keys: &str) -> PyResult<String> {
    bindings::project_text(keys).map_err(|error| exception(py, &error))
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Flags {
    stack: Option<String>,
    cell: Option<String>,
    nets: Option<Vec<String>>,
    units: Option<String>,
    crop: Option<[f64; 4]>,
    circuit: Option<Vec<String>>,
    ports: Vec<String>,
    nested: Option<String>,
    digits: Option<String>,
    snap: bool,
}

#[pyfunction]
fn propose(
    py: Python,
    files: Vec<PathBuf>,
    folder: PathBuf,
    flags: Flags,
) -> PyResult<(String, Vec<Py<PyAny>>)> {
    let Flags { stack, cell, nets, units, crop, circuit, ports, nested, digits, snap } = flags;
    let mut proposer = Proposer::new(files).folder(folder).ports(ports).snap(snap);
    proposer = circuit.into_iter().fold(proposer, Proposer::circuit);
    proposer = nested.into_iter().fold(proposer, Proposer::nested);
    proposer = digits.into_iter().fold(proposer, Proposer::digits);
    proposer = stack.into_iter().fold(proposer, Proposer::stack);
    proposer = cell.into_iter().fold(proposer, Proposer::cell);
    proposer = nets.into_iter().fold(proposer, Proposer::nets);
    proposer = units.into_iter().fold(proposer, Proposer::units);
    proposer = crop.into_iter().fold(proposer, Proposer::crop);
    let proposal = interruptibly(py, move |_| proposer.propose())?;
    Ok((proposal.text().into(), diagnostics(py, proposal.diagnostics())?))
}

#[pyfunction]
fn command_line(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| bindings::command_line(arguments))
}

fn load_cuda_wheels() {
    Python::try_attach(|py| {
        let loaded = py.import("planarem._cuda").and_then(|m| m.call_method0("load_libraries"));
        if let Err(error) = loaded {
            error.write_unraisable(py, None);
        }
    });
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::fields::{Excitation, Fields};
    #[pymodule_export]
    use super::{
        capacitance, check, command_line, load, optimise, project_text, propose, resonances, solve,
        spice, sweep_columns, tdr, validate,
    };
    use pyo3::prelude::*;

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        planarem::bindings::before_starting_gpu(super::load_cuda_wheels);
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
