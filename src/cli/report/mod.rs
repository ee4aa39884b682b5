//! The flags of `solve` that ask for a report.

mod curves;
mod page;
mod views;

pub use views::View;

use super::output::{Claims, Output};

use crate::diagnostic::Code;
use crate::error::Error;
use crate::project::{Project, read_up_to};
use crate::results::Results;
use crate::run::Plan;
use crate::units::counted;
use crate::wideband::Tdr;
use clap::Args;
use page::Measurement;

use std::path::{Path, PathBuf};

const MOST_BYTES: usize = 200 << 20;

#[derive(Args)]
pub struct ReportFlags {
    /// Also write one page with the layout, plots, currents and patterns. It works offline
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,
    /// A Touchstone file to lay over the report's plots
    #[arg(long, value_name = "FILE.sNp", requires = "report")]
    measured: Option<PathBuf>,
}

/// The report flags, checked before the solve.
pub struct ReportJob {
    output: Output,
    measured: Option<Measurement>,
}

impl ReportFlags {
    /// Call this before any other output is claimed, so that none replaces the measurement.
    pub fn job(&self, project: &Project, claims: &mut Claims) -> Result<Option<ReportJob>, Error> {
        let Some(path) = &self.report else { return Ok(None) };
        let measured = self.measured.as_ref().map(|path| {
            claims.input(path, "the measurement");
            measurement(path, project)
        });
        let measured = measured.transpose()?;
        Ok(Some(ReportJob { measured, output: claims.output(path, "the report")? }))
    }
}

fn measurement(path: &Path, project: &Project) -> Result<Measurement, Error> {
    let (ports, name) = (project.ports().len(), path.display().to_string());
    let refuse = |cause: String, remedy: &str| {
        let cause = format!("cannot use the measurement {name}: {cause}");
        Error::new(Code::UnreadableFile, cause, remedy)
    };
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let stated = extension.strip_prefix(['s', 'y', 'z']).and_then(|rest| rest.strip_suffix('p'));
    if let Some(count) = stated.and_then(|count| count.parse().ok()).filter(|&count| count != ports)
    {
        let cause = format!("it has {}, and the project {ports}", counted(count, "port"));
        return Err(refuse(cause, "save the project's ports, in its order"));
    }
    let bytes = read_up_to(path, MOST_BYTES)
        .map_err(|error| refuse(error.to_string(), "check its path"))?;
    if bytes.len() == MOST_BYTES {
        return Err(refuse("it is larger than 200 MB".into(), "save fewer frequencies"));
    }
    // Instruments write their comments in any encoding.
    let table = planarem_network::touchstone::read(&encoding_rs::UTF_8.decode(&bytes).0, ports)
        .map_err(|error| {
            refuse(error.to_string(), "save it as a Touchstone file of S-parameters")
        })?;
    let ([low, high], points) = (project.band(), &table.frequencies);
    if points[0] > high * (1.0 + 1e-9) || points[points.len() - 1] < low * (1.0 - 1e-9) {
        let [first, last] = [points[0], points[points.len() - 1]].map(crate::units::hertz);
        let cause = format!("it runs from {first} to {last}, outside the sweep");
        return Err(refuse(cause, "check the unit in its option line, or change the sweep"));
    }
    Ok(Measurement { name: path.file_name().unwrap_or_default().to_string_lossy().into(), table })
}

impl ReportJob {
    pub fn write(
        &self,
        plan: &Plan,
        results: &Results,
        views: Vec<View>,
        tdr: Option<Tdr>,
    ) -> Result<(), Error> {
        self.output.write(&page::html(plan, results, self.measured.as_ref(), views, tdr))
    }
}
