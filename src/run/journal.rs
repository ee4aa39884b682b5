//! Finished frequencies, kept in a file so that an interrupted run can resume.
//!
//! The sweep asks the same questions given the same answers, so a cache by frequency is all it
//! takes. After a heading, each line is a checksum and one JSON record. The checksum covers the
//! record and all that decides its solution, so a line that is torn, changed or of another run is
//! passed over.

use super::gradient::along;
use crate::diagnostic::Code;
use crate::error::Error;
use crate::options::Options;
use crate::project::Project;
use num_complex::Complex64;
use planarem_linalg::Matrix;
use planarem_mom::Diagnostic;
use planarem_mom::ports::LineParameters;
use planarem_mom::variation::Slope;
use planarem_network::{Sample, renormalise};
use planarem_solve::Solution;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

pub const HEADING: &str = "planarem journal: run the same command again to resume\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MeshLevel {
    Main,
    Finer,
    /// On the way to a tolerance, with the rung of each aspect.
    Refined([i32; 4]),
}

/// One pass over the frequencies of a mesh. The second is the dense solver's, after the fast one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pass {
    pub mesh: MeshLevel,
    pub is_second: bool,
}

/// A matrix by rows.
type Rows = Vec<Vec<[f64; 2]>>;

fn parts(z: &Complex64) -> [f64; 2] {
    [z.re, z.im]
}

fn complex([re, im]: [f64; 2]) -> Complex64 {
    Complex64::new(re, im)
}

fn rows(matrix: &Matrix) -> Rows {
    matrix.row_iter().map(|row| row.iter().map(parts).collect()).collect()
}

fn matrix(rows: &Rows) -> Matrix {
    Matrix::from_fn(rows.len(), rows.first().map_or(0, Vec::len), |i, j| complex(rows[i][j]))
}

fn listed(lines: &[LineParameters]) -> Vec<[f64; 2]> {
    lines
        .iter()
        .flat_map(|line| [&line.impedance, &line.effective_permittivity])
        .map(parts)
        .collect()
}

/// The solution at one frequency.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub frequency: f64,
    /// Of the layout without its parts, at its terminations.
    s: Rows,
    probes: Vec<Rows>,
    /// Z0 and the effective permittivity of each port in turn.
    lines: Vec<[f64; 2]>,
    /// Of `s` and `lines`, against each parameter of a gradient.
    slopes: Vec<(Rows, Vec<[f64; 2]>)>,
    pub residual: f64,
    pub warnings: Vec<Diagnostic>,
}

impl Record {
    pub fn new(frequency: f64, solution: &Solution, terminations: &[f64]) -> Self {
        let Solution { s, lines, probes, relative_residual, warnings, .. } = solution;
        let terminations: Vec<_> = terminations.iter().map(Complex64::from).collect();
        Self {
            frequency,
            s: rows(&renormalise(s, &terminations)),
            slopes: Vec::new(),
            probes: probes.iter().map(rows).collect(),
            lines: listed(lines),
            residual: *relative_residual,
            warnings: warnings.clone(),
        }
    }

    /// With the `slopes` of its solution, whose S at 50 Ω is `s`.
    pub fn with_slopes(self, s: &Matrix, slopes: &[Slope], terminations: &[f64]) -> Self {
        let terminations: Vec<_> = terminations.iter().map(Complex64::from).collect();
        let (function, sample) =
            (|own: &Sample| renormalise(&own.s, &terminations), Sample::of(s.clone()));
        let slope = |own: &Slope| {
            (rows(&along(function, &sample, &Sample::of(own.s.clone()))), listed(&own.lines))
        };
        Self { slopes: slopes.iter().map(slope).collect(), ..self }
    }

    pub fn is_finite(&self) -> bool {
        let values = self
            .probes
            .iter()
            .chain([&self.s])
            .chain(self.slopes.iter().map(|own| &own.0))
            .flatten()
            .flatten()
            .chain(&self.lines)
            .flatten();
        values.chain([&self.residual]).all(|value| value.is_finite())
    }

    pub fn has_slopes(&self) -> bool {
        !self.slopes.is_empty()
    }

    pub fn slopes(&self) -> Vec<Sample> {
        (0..self.slopes.len()).map(|own| self.slope(own)).collect()
    }

    pub fn slope(&self, parameter: usize) -> Sample {
        let (s, lines) = &self.slopes[parameter];
        Sample { auxiliary: lines.iter().copied().map(complex).collect(), ..Sample::of(matrix(s)) }
    }

    pub fn sample(&self) -> Sample {
        Sample {
            s: matrix(&self.s),
            auxiliary: self.lines.iter().copied().map(complex).collect(),
            probes: self.probes.iter().map(matrix).collect(),
        }
    }
}

pub struct Journal<'a> {
    /// Without a path, records are kept in memory alone.
    path: Option<&'a Path>,
    key: String,
    records: HashMap<(Pass, u64), Record>,
    /// Those that an earlier run has left.
    resumed: HashSet<(Pass, u64)>,
}

impl<'a> Journal<'a> {
    pub fn open(
        path: Option<&'a Path>,
        project: &Project,
        options: &Options,
    ) -> Result<Self, Error> {
        let mut journal =
            Self { path, key: String::new(), records: HashMap::new(), resumed: HashSet::new() };
        let Some(path) = path else { return Ok(journal) };
        journal.key = key(project, options);
        let contents = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(journal),
            other => other.map_err(|error| unusable(path, &error))?,
        };
        for line in contents.split(|&byte| byte == b'\n') {
            if let Some((sum, json)) = str::from_utf8(line).ok().and_then(|l| l.split_once(' '))
                && sum == checksum(&journal.key, json.trim_end())
                && let Ok((pass, record)) = serde_json::from_str::<(_, Record)>(json)
            {
                journal.records.insert((pass, record.frequency.to_bits()), record);
            }
        }
        journal.resumed = journal.records.keys().copied().collect();
        Ok(journal)
    }

    /// Of the records that an earlier run has left.
    pub fn count(&self) -> usize {
        self.resumed.len()
    }

    pub fn has_resumed(&self, pass: Pass, frequency: f64) -> bool {
        self.resumed.contains(&(pass, frequency.to_bits()))
    }

    pub fn get(&self, pass: Pass, frequency: f64) -> Option<&Record> {
        self.records.get(&(pass, frequency.to_bits()))
    }

    /// For frequencies that have all been added.
    pub fn samples(&self, pass: Pass, frequencies: &[f64]) -> Vec<Sample> {
        frequencies.iter().map(|f| self.records[&(pass, f.to_bits())].sample()).collect()
    }

    pub fn add(&mut self, pass: Pass, record: Record) -> Result<(), Error> {
        if let Some(path) = self.path {
            let append = || -> io::Result<()> {
                let mut file = File::options().create(true).append(true).open(path)?;
                // The leading line break ends a line that an earlier run left torn.
                let start = if file.metadata()?.len() == 0 { HEADING } else { "\n" };
                let json = serde_json::to_string(&(pass, &record))?;
                file.write_all(format!("{start}{} {json}", checksum(&self.key, &json)).as_bytes())
            };
            append().map_err(|error| unusable(path, &error))?;
        }
        self.resumed.remove(&(pass, record.frequency.to_bits()));
        self.records.insert((pass, record.frequency.to_bits()), record);
        Ok(())
    }
}

fn unusable(path: &Path, error: &io::Error) -> Error {
    let cause = format!("cannot use the journal {}: {error}", path.display());
    let remedy = "check the folder's free space and permissions, then run again";
    Error::new(Code::WriteFailed, cause, remedy)
}

/// A hash of everything that decides a solution, this program included.
pub fn key(project: &Project, options: &Options) -> String {
    let mesh = &project.mesh;
    let input = (
        (env!("CARGO_PKG_VERSION"), env!("PLANAREM_SOURCE_HASH")),
        (project.circuit(), project.bare_terminations(), &project.rows),
        Vec::from_iter(project.variations.iter().map(|own| &own.probes)),
        (project.band(), mesh.frequency, mesh.cells_per_wavelength, mesh.cell, mesh.is_as_drawn),
        Options {
            threads: None,
            estimate_error: false,
            variants: 0,
            is_brief: false,
            ..options.over(project.options)
        },
    );
    checksum("", &format!("{input:?}"))
}

fn checksum(key: &str, text: &str) -> String {
    let digest = Sha256::new().chain_update(key).chain_update(text).finalize();
    digest[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
