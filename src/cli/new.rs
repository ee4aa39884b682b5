//! `planarem new`: a starter project, from a template or from layout files.

use super::flags::choice;
use super::layouts::{Reading, in_flags};
use super::output::{WRITABLE, has_extension, staged};
use super::terminal::{one_line, say};
use crate::diagnostic::Code;
use crate::error::Error;
use crate::project::Process;
use crate::propose::{Proposer, Template};
use clap::Args;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct New {
    /// The project to write, which ends in .toml and must not exist [default: project.toml], and
    /// any layout files, or a Sonnet project, to start from
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What to start from without layout files [default: microstrip]
    #[arg(long, value_parser = choice::<Template>())]
    template: Option<Template>,
    /// The ready stack of a GDSII file's process, which also maps its layers: SG13G2, SKY130, GF180MCU or Nb-on-Si
    #[arg(long, value_name = "NAME", value_parser = Process::named)]
    stack: Option<&'static Process>,
    /// Cut out these nets of a board, with their parts and a margin of their planes
    #[arg(long, value_name = "NET,...", value_delimiter = ',')]
    circuit: Option<Vec<String>>,
    /// Put a port on this connector, pad (U1.3), label or place (X,Y). Give it once for each port
    #[arg(long = "port", value_name = "WHERE", allow_hyphen_values = true)]
    ports: Vec<String>,
    /// Move the vertices of a Sonnet project to its grid, as Sonnet does
    #[arg(long)]
    snap: bool,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: &New) -> Result<(), Error> {
    let (projects, layouts): (Vec<_>, Vec<_>) =
        arguments.files.iter().partition(|file| has_extension(file, "toml"));
    if projects.len() > 1 {
        let cause = "`new` writes one project";
        return Err(Error::new(Code::InvalidOption, cause, "name one .toml file"));
    }
    let file = projects.first().map_or(Path::new("project.toml"), |file| file);
    let name = file.display();
    if layouts.is_empty() {
        let has_choice = arguments.stack.is_some()
            || arguments.snap
            || arguments.circuit.is_some()
            || !arguments.ports.is_empty();
        if has_choice || arguments.reading.is_given() {
            let cause = "every flag but --template applies to layout files";
            return Err(Error::new(Code::InvalidOption, cause, "name the files to start from"));
        }
        write(file, arguments.template.unwrap_or_default().text())?;
        say(&format!("wrote {name}; edit it, then run `planarem solve {name}`"));
        return Ok(());
    }
    if let Some(missing) = layouts.iter().find(|layout| !layout.exists()) {
        let cause = format!("there is no layout file {}", missing.display());
        let remedy = "check the path; the project's name ends in .toml";
        return Err(Error::new(Code::UnreadableFile, cause, remedy));
    }
    if arguments.template.is_some() {
        let cause = "--template does not apply to layout files";
        return Err(Error::new(Code::InvalidOption, cause, "leave it out"));
    }
    let Reading { cell, nets, units, crop, nested, digits } = &arguments.reading;
    let proposer = Proposer {
        stack: arguments.stack.map(|process| process.name.into()),
        cell: cell.clone(),
        nets: nets.clone(),
        units: units.map(|unit| unit.name.into()),
        crop: *crop,
        circuit: arguments.circuit.clone(),
        ports: arguments.ports.clone(),
        snaps: arguments.snap,
        nested: nested.map(|own| <&str>::from(own).into()),
        digits: digits.map(|[whole, fraction]| format!("{whole}:{fraction}")),
        ..Proposer::new(layouts).folder(file.parent().unwrap_or(Path::new("")))
    };
    let proposal = proposer.proposal().map_err(in_flags)?;
    write(file, proposal.text())?;
    proposal.diagnostics().iter().for_each(|diagnostic| say(&one_line("note", diagnostic)));

    say(&format!("wrote {name}; review it with `planarem check {name} --picture mesh.svg`"));
    Ok(())
}

fn write(file: &Path, text: &str) -> Result<(), Error> {
    let name = file.display();
    let written = staged(file, text).and_then(|new| Ok(new.persist_noclobber(file).map(drop)?));
    written.map_err(|error| {
        let (cause, remedy) = match error.kind() {
            ErrorKind::AlreadyExists => {
                (format!("{name} exists"), "name another file: `new` never overwrites")
            }
            kind => (format!("cannot write {name}: {kind}"), WRITABLE),
        };
        Error::new(Code::InvalidOutput, cause, remedy)
    })
}
