//! Sonnet's `.son` projects, after "Sonnet Project Format", release 16.
//!
//! A project holds more than a [`crate::Layout`] does, so it keeps its own terms: its units, y
//! downward, and levels that count from the top.

mod lines;
mod materials;
mod model;
mod polygons;
mod terminals;
mod variables;

pub use model::*;

use crate::format::decode;
use crate::limits;
use crate::report::{ImportError, Result, at_most, damaged, quoted, unsupported};
use lines::{Line, Lines};
use std::path::Path;

pub fn read(path: &Path, bytes: &[u8]) -> Result<Project> {
    let parsed = at_most(bytes.len(), limits::SONNET_BYTES, "bytes").and_then(|()| {
        let text = decode(bytes);
        let mut lines = Lines::new(&text);
        project(&mut lines).map_err(|error| error.at(lines.place()))
    });
    parsed.map_err(|error| error.in_file(path))
}

fn project(lines: &mut Lines) -> Result<Project> {
    let mut project = Project::default();
    if lines.clone().next().is_none_or(|line| line.key() != "FTYP") {
        return Err(ImportError::new(
            "this is not a Sonnet project in the .son format",
            "save it as one in Sonnet",
        ));
    }
    while let Some(line) = lines.next() {
        match line.key() {
            "FTYP" if line.word(1)? != "SONPROJ" => {
                let cause = "this is one of Sonnet's netlist projects, which has no layout";
                return Err(ImportError::new(
                    cause,
                    "name one of the geometry projects that it joins",
                ));
            }
            "HEADER" => lines.block("END HEADER", |_, _| Ok(()))?,
            "DIM" => lines.block("END DIM", |line, _| project.units.set(&line))?,
            "CONTROL" => lines.block("END CONTROL", |line, _| {
                project.is_raw |=
                    line.key() == "OPTIONS" && !line.words().skip(1).any(|own| own.contains('d'));
                Ok(())
            })?,
            "GEO" => lines.block("END GEO", |line, lines| geometry(&line, lines, &mut project))?,
            "FREQ" => lines.block("END FREQ", |line, _| {
                project.sweeps.extend(sweep(&line, 0, project.units.frequency)?);
                Ok(())
            })?,
            "VARSWP" => variable_sweeps(lines, &mut project)?,
            "SMDFILES" => lines.block("END SMDFILES", |line, _| {
                project.files.insert(line.whole(0)?, line.word(1)?.into());
                Ok(())
            })?,
            _ => {}
        }
    }
    if project.layers.is_empty() {
        return Err(damaged("the project has no BOX"));
    }
    Ok(project)
}

fn geometry(line: &Line, lines: &mut Lines, project: &mut Project) -> Result<()> {
    match line.key() {
        "BOX" => materials::enclosure(line, lines, project)?,
        "TMET" => project.covers[0] = materials::metal(line)?,
        "BMET" => project.covers[1] = materials::metal(line)?,
        "MET" => project.metals.push(materials::metal(line)?),
        "BRI" | "BRA" => project.bricks.push(materials::brick(line)?),
        "TECHLAY" => polygons::technology_layer(line, lines, project)?,
        "NUM" => polygons::all(line.whole(1)?, lines, project)?,
        "EVIA1" => project
            .edge_vias
            .push((lines.vertex()?, polygons::to_level(&lines.required("TOLEVEL")?)?)),
        "VALVAR" => project.variables.push((line.word(1)?.into(), line.value(3)?)),
        "GEOVAR" => project.dimensions.push(variables::dimension(line, lines)?),
        "DRP1" => project.reference_planes.extend(terminals::reference_plane(line, lines)?),
        "POR1" => project.ports.push(terminals::port(line, lines)?),
        "SMD" => project.components.push(terminals::component(line, lines)?),
        "CUPGRP" => lines.block("END", |line, lines| {
            project.has_inner_planes |=
                line.key() == "DRP1" && terminals::reference_plane(&line, lines)?.is_some();
            Ok(())
        })?,
        "DIM" => lines.block("END", |_, _| Ok(()))?,
        "STF" => {
            return Err(unsupported(
                "a linked technology file",
                "unlink it in Sonnet, so that the project holds its own stack",
            ));
        }
        "SYM" => project.is_symmetric = true,
        // These change only what the editor shows, or how Sonnet meshes and calibrates.
        "LORGN" | "SNPANG" | "VNCELLS" | "VGMODE" => {}
        "PSB1" => {
            lines.block("END", |_, _| Ok(()))?;
        }
        other => {
            at_most(project.unread.len(), limits::SONNET_OBJECTS, "unknown statements")?;
            project.unread.push(quoted(other));
        }
    }
    let counts = [
        project.variables.len(),
        project.dimensions.len(),
        project.ports.len(),
        project.components.len(),
        project.edge_vias.len(),
    ];
    counts.into_iter().try_for_each(|count| {
        at_most(count, limits::SONNET_OBJECTS, "variables, ports, components or edge vias")
    })
}

fn variable_sweeps(lines: &mut Lines, project: &mut Project) -> Result<()> {
    let mut is_enabled = true;
    lines.block("END VARSWP", |line, _| {
        let is_on = |index| line.word(index).is_ok_and(|own| own != "N");
        match line.key() {
            "ENABLED" => is_enabled = is_on(1),
            "FREQ" if is_enabled && is_on(1) => {
                project.sweeps.extend(sweep(&line, 3, project.units.frequency)?)
            }
            "VAR" if is_enabled && is_on(2) => project.swept.push(line.word(1)?.into()),
            "FREQ" | "VAR" => {}
            _ => project.sweeps.extend(sweep(&line, 0, project.units.frequency)?),
        }
        Ok(())
    })
}

/// The one whose kind is word `first` of the line. One that was left unfinished in the editor is none.
fn sweep(line: &Line, first: usize, unit: f64) -> Result<Option<Sweep>> {
    let numbers = Vec::from_iter((first + 1..).map_while(|index| line.number(index).ok()));
    let band = |a: f64, b: f64| [a.min(b) * unit, a.max(b) * unit];
    Ok(Some(match (line.word(first)?, &numbers[..]) {
        ("SWEEP" | "SIMPLE", &[a, b, step, ..]) if step > 0.0 => {
            let steps = ((b - a).abs() / step + 1e-6).floor();
            Sweep::Linear(band(a, a + (steps * step).copysign(b - a)), steps + 1.0)
        }
        ("LSWEEP", &[a, b, count, ..]) => Sweep::Linear(band(a, b), count),
        ("ESWEEP", &[a, b, count, ..]) => Sweep::Logarithmic(band(a, b), count),
        ("ABS" | "ABS_ENTRY", &[a, b, ..]) => Sweep::Adaptive(band(a, b)),
        ("STEP" | "LIST" | "SIMPLE" | "SWEEP", list @ [_, ..]) => {
            Sweep::List(list.iter().map(|own| own * unit).collect())
        }
        _ => return Ok(None),
    }))
}
