//! Writes the project in several ways, from the best to the safest, and keeps the first that passes `check`.

use super::candidates::Choice;
use super::circuit::Circuit;
use super::design::Design;
use super::nets::Nets;
use super::stackup::Board;
use super::terminals::Terminals;
use super::text::{ProjectText, quoted};
use super::{Proposal, planes, ports, pours};
use crate::diagnostic::{Code, Diagnostic};
use crate::error::Error;
use crate::options::{Device, Options};
use crate::project::Project;
use crate::run::Plan;
use std::path::Path;

/// The warnings that a pin in a line port's place does away with.
const OF_LINES: [Code; 5] = [
    Code::FeedMeetsMetal,
    Code::FeedsCross,
    Code::UnlistedMetal,
    Code::StaggeredPlanes,
    Code::SecondMode,
];

pub struct Drafts<'a> {
    pub design: Design<'a>,
    pub nets: Nets,
    pub choice: Choice,
    pub circuit: Circuit,
    /// The unit of a layout file that states none.
    pub file_unit: Option<&'static str>,
}

/// The warnings of `check`.
pub fn check(text: &str) -> Result<Vec<Diagnostic>, Error> {
    let project: Project = text.parse()?;
    Ok(Plan::new(&project, &Options::default().device(Device::Cpu))?.warnings())
}

impl Drafts<'_> {
    /// `folder` is where it will be saved.
    pub fn best(&self, folder: &Path) -> Result<Proposal, Diagnostic> {
        let (mut tried, mut passed, mut failure) = (Vec::new(), None, None);
        for [has_lines, has_planes] in [[true, true], [true, false], [false, true], [false, false]]
        {
            let (here, mut proposal, is_drawn) =
                self.draft([has_lines, has_planes, true], folder)?;
            if tried.contains(&here) {
                continue;
            }
            let mut checked = check(&here);
            // A drawn dielectric needs the dense solver.
            if is_drawn
                && !checked
                    .as_ref()
                    .is_ok_and(|own| own.iter().all(|own| own.code != Code::TooLarge))
            {
                let endless;
                (endless, proposal, _) = self.draft([has_lines, has_planes, false], folder)?;
                checked = check(&endless);
            }
            match checked {
                Ok(warnings) => {
                    if warnings.iter().any(|own| own.code == Code::TooLarge) {
                        let cause = "this project is too large to solve here; choose a part with --circuit, --crop or --cell";
                        proposal.diagnostics.push(Diagnostic::new(Code::TooLarge, cause, ""));
                    }
                    if warnings.iter().all(|own| !OF_LINES.contains(&own.code)) {
                        return Ok(proposal);
                    }
                    passed = passed.or(Some(proposal));
                }
                Err(error) => failure = Some(error),
            }
            tried.push(here);
        }
        passed.ok_or_else(|| {
            let error = failure.expect("a draft has failed");
            let cause = format!(
                "no project for these files passes `check`: {}",
                error.to_string().lines().next().unwrap_or_default()
            );
            Diagnostic::new(
                error.code,
                cause,
                "choose a part with --crop, --cell or --circuit, or other ports with --port",
            )
        })
    }

    /// Also its text for the current folder, and whether it has a drawn dielectric.
    fn draft(
        &self,
        [has_lines, has_planes, may_draw]: [bool; 3],
        folder: &Path,
    ) -> Result<(String, Proposal, bool), Diagnostic> {
        let (mut design, in_parts) = (self.design.clone(), Vec::from_iter(self.circuit.places()));
        let kept = Vec::from_iter(in_parts.iter().map(|own| own.at));
        let ports = ports::propose(&mut design, &self.nets, &self.choice.ports, &kept, has_lines)?;
        let board = Board::new(&design);
        let metals = match design.process {
            Some(_) => 0..design.metals.len(),
            None => planes::between_planes(&mut design, &board, &ports, &in_parts),
        };
        if has_planes {
            pours::find(&mut design, metals.clone(), &ports);
        }
        let stack = match design.process {
            Some(process) => {
                let planes = Vec::from_iter(
                    design
                        .metals
                        .iter()
                        .filter(|own| own.window.is_some())
                        .map(|own| quoted(&own.name)),
                );
                let planes =
                    (!planes.is_empty()).then(|| format!("planes = [{}]\n", planes.join(", ")));
                format!("use = {}\n{}", quoted(&process.best_name()), planes.unwrap_or_default())
            }
            None => board.text(&mut design, metals.clone(), may_draw),
        };
        design.tell_of_idle_vias(&metals);
        design.tell_of_unread(&metals);
        let writer = Terminals::new(&design, metals.clone());
        let mut terminals = writer.ports(&ports, self.choice.has_pins);
        terminals.extend(self.circuit.parts.iter().map(|own| writer.part(own)));
        let writer =
            ProjectText { design: &design, metals, terminals, stack, file_unit: self.file_unit };
        Ok((
            writer.text(Path::new("")),
            Proposal { text: writer.text(folder), diagnostics: design.notes.0.clone() },
            !design.drawn.is_empty(),
        ))
    }
}
