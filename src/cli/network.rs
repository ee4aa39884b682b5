//! The flags of `solve` that ask for more of the network: slopes, mixed modes, a circuit model and an echo.

use super::flags::assignment;
use super::output::{Claims, Output, require_extension};
use super::sweep::csv;
use super::terminal::one_line;
use crate::diagnostic::Code;
use crate::error::Error;
use crate::options::Options;
use crate::project::Project;
use crate::results::Results;
use crate::run::{self, Event, Observer, Stores};
use crate::units::{counted, figures};
use crate::wideband::Tdr;
use clap::Args;

use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct NetworkFlags {
    /// Put the slope of S against these parameters into the summary
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    gradient: Vec<String>,
    /// Put the spread of |S| into the summary and the report, for these standard deviations
    #[arg(long, value_name = "NAME=VALUE,...", value_delimiter = ',', value_parser = assignment)]
    spread: Vec<(String, String)>,
    /// Also write mixed-mode S for these pairs of ports, such as 1+2,3+4
    #[arg(long, value_name = "P+N,...", value_delimiter = ',', value_parser = pair)]
    pairs: Vec<[usize; 2]>,
    /// Also write a passive SPICE subcircuit that holds from 0 Hz to the top of the sweep
    #[arg(long, value_name = "OUT.cir")]
    spice: Option<PathBuf>,
    /// Also write the impedance that a step meets at each port and pair
    #[arg(long, value_name = "OUT.csv")]
    tdr: Option<PathBuf>,
}

/// Those flags, checked before the solve.
pub struct NetworkJob {
    pub mixed: Option<Output>,
    /// With the name of the subcircuit.
    spice: Option<(Output, String)>,
    tdr: Option<Output>,
    /// The project from 0 Hz, if that is needed.
    wide: Option<Project>,
}

fn pair(text: &str) -> Result<[usize; 2], &'static str> {
    let port = |text: &str| text.trim().parse::<usize>().ok()?.checked_sub(1);
    text.split_once('+')
        .and_then(|(a, b)| Some([port(a)?, port(b)?]))
        .ok_or("write it as 1+2, with ports counted from 1")
}

impl NetworkFlags {
    pub fn applied(&self, mut project: Project) -> Result<Project, Error> {
        if !self.pairs.is_empty() {
            project.pair(self.pairs.clone()).map_err(Error::unplaced)?;
        }
        let spread = Vec::from_iter(self.spread.iter().map(|own| (&*own.0, &*own.1)));
        project
            .with_gradient(&Vec::from_iter(self.gradient.iter().map(|own| own.trim())))?
            .with_spread(&spread)
    }

    /// `touchstone` is the path of the usual file.
    pub fn job(
        &self,
        project: &Project,
        touchstone: &Path,
        claims: &mut Claims,
    ) -> Result<NetworkJob, Error> {
        let mixed = touchstone.with_extension(format!("mixed.s{}p", project.ports().len()));
        let mixed = (!project.pairs.is_empty())
            .then(|| claims.output(&mixed, "the mixed-mode file"))
            .transpose()?;
        let spice = self.spice.as_ref().map(|path| {
            project.require_model()?;
            Ok((
                claims.output(path, "the SPICE model")?,
                path.file_stem().unwrap_or_default().to_string_lossy().into(),
            ))
        });
        let tdr = self.tdr.as_ref().map(|path| {
            require_extension(path, "csv", "the echoes are a table")
                .and_then(|()| claims.output(path, "the TDR table"))
        });
        let (spice, tdr) = (spice.transpose()?, tdr.transpose()?);
        Ok(NetworkJob {
            wide: (spice.is_some() || tdr.is_some()).then(|| project.down_to_dc()).transpose()?,
            mixed,
            spice,
            tdr,
        })
    }
}

impl NetworkJob {
    /// Writes the files, and gives the echoes if there are any.
    pub fn run(
        &self,
        project: &Project,
        options: &Options,
        results: &mut Results,
        observer: Observer,
    ) -> Result<Option<Tdr>, Error> {
        if let Some(output) = &self.mixed {
            output.write(&results.mixed_mode(&project.pairs)?.touchstone())?;
            observer.say(format!("wrote {}", output.name))?;
        }
        let Some(wide) = &self.wide else { return Ok(None) };
        observer.say("solving again, from 0 Hz".into())?;
        let known = Vec::from_iter(results.diagnostics().iter().map(|own| own.code));
        let brief = Options { is_brief: true, estimate_error: false, ..*options };
        let wide = observer.quietly(|quiet| run::solve(wide, &brief, Stores::default(), quiet))?;
        let mut doubts = wide.diagnostics().to_vec();
        if let Some((output, name)) = &self.spice {
            observer.tell(Event::Preparing("fitting the SPICE model"))?;
            let model = run::with_options(options, || wide.spice(name))?;
            output.write(&model.text)?;
            observer.say(format!(
                "wrote {}: {}, within {} of S",
                output.name,
                counted(model.order, "pole"),
                figures(model.delta_s, 2)
            ))?;
            doubts = model.diagnostics;
        }
        for doubt in doubts
            .into_iter()
            .filter(|own| !known.contains(&own.code) && own.code != Code::UnfinishedSearch)
        {
            observer.say(one_line("warning", &doubt))?;
            results.summary.warnings.push(doubt);
        }
        let tdr = wide.tdr(&project.pairs);
        if let Some((output, tdr)) = self.tdr.as_ref().zip(tdr.as_ref()) {
            output.write(&table(tdr))?;
            observer.say(format!(
                "wrote {}: the step rises in {} ps",
                output.name,
                figures(1e12 * tdr.rise, 3)
            ))?;
        }
        Ok(tdr)
    }
}

fn table(Tdr { seconds, traces, .. }: &Tdr) -> String {
    let names = traces.iter().flat_map(|own| {
        ["ohm", "reflection"].map(|kind| format!("{}_{kind}", own.name.replace(' ', "")))
    });
    let row = |tick: usize| {
        let values = [seconds[tick]]
            .into_iter()
            .chain(traces.iter().flat_map(|own| [own.ohms[tick], own.reflection[tick]]));
        values.map(|own| if own.is_finite() { figures(own, 7) } else { String::new() }).collect()
    };
    csv([Vec::from_iter(["time_s".into()].into_iter().chain(names))]
        .into_iter()
        .chain((0..seconds.len()).map(row)))
}
