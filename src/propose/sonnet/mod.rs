//! A project from one of Sonnet's.

mod amount;
mod drawing;
mod materials;
mod stack;
mod sweep;
mod terminals;

use super::drafts::check;
use super::text::heading;
use super::{Notes, Proposal};
use crate::diagnostic::{Code, Diagnostic};
use crate::layout_file::import_error;
use crate::units::{Unit, some_of};
use amount::{Amount, Variables};
use drawing::Drawing;
use materials::Materials;
use planarem_import::sonnet::{self, Project};
use stack::Stack;
use std::path::Path;
use terminals::Terminals;

type Outcome<T> = Result<T, Diagnostic>;

impl Notes {
    fn once(&mut self, code: Code, cause: String) {
        if self.0.iter().all(|own| own.cause != cause) {
            self.tell(code, cause);
        }
    }

    fn left_out(&mut self, cause: impl Into<String>) {
        self.once(Code::NotCarriedOver, cause.into());
    }

    fn changed(&mut self, cause: impl Into<String>) {
        self.once(Code::CarriedOverChanged, cause.into());
    }
}

/// `folder` is where it will be saved. A component whose file fails `check` is tried again as ports.
pub fn propose(file: &Path, bytes: &[u8], snaps: bool, folder: &Path) -> Outcome<Proposal> {
    let project = sonnet::read(file, bytes).map_err(import_error)?;
    let attempt = |has_models: bool| {
        let models = has_models.then(|| file.with_file_name(""));
        let draft = |folder| draft(&project, snaps, models.as_deref(), folder);
        check(&draft(Path::new(""))?.text).map_err(|error| {
            let cause = format!(
                "the project for {} does not pass `check`: {}",
                file.display(),
                error.to_string().lines().next().unwrap_or_default()
            );
            Diagnostic::new(error.code, cause, "change that in Sonnet, and save the project again")
        })?;
        draft(folder)
    };
    attempt(true)
        .or_else(|error| if project.files.is_empty() { Err(error) } else { attempt(false) })
}

/// Components' files are looked for from the folder `models`.
fn draft(
    project: &Project,
    snaps: bool,
    models: Option<&Path>,
    folder: &Path,
) -> Outcome<Proposal> {
    let (unit, notes) = (
        Unit::of_length(project.units.length).expect("the reader names known units"),
        &mut Notes::default(),
    );
    let variables = Variables::new(&project.variables, unit);
    tell_of_settings(project, &variables, snaps, notes);
    let materials = Materials { project, variables: &variables, unit };
    let drawing = Drawing::new(project, &variables, snaps, notes)?;
    let fed = project
        .ports
        .iter()
        .filter(|own| own.number > 0)
        .map(|own| drawing.outline(own.edge))
        .collect::<Outcome<Vec<_>>>()?;
    let mut stack = Stack::new(&materials, &drawing, &fed, notes)?;
    let layers = String::from_iter(stack.entries(notes)?.iter().map(|own| format!("  {own},\n")));
    let [above, below] =
        [materials.cover(&project.covers[0], notes)?, materials.cover(&project.covers[1], notes)?];
    let terminals = Terminals::new(&materials, &drawing, &stack, [above.1, below.1]);
    let ports = terminals.ports(notes)?;
    let model = |name: &str| {
        let path = Path::new(&name.replace('\\', "/")).to_owned();
        [models?.join(&path), models?.join(path.file_name()?)].into_iter().find(|own| own.is_file())
    };
    let [pins, parts] = terminals.components(model, folder, notes)?;
    let [x, y] = project.size.to_array().map(Amount::from);
    let mut tables = vec![
        sweep::table(&project.sweeps, notes),
        format!("[box]\nx = [0, {x}]\ny = [0, {y}]\n"),
        format!("[stack]\nabove = {}\nlayers = [\n{layers}]\nbelow = {}\n", above.0, below.0),
    ];
    if !variables.lines.is_empty() {
        tables.insert(0, format!("[parameters]\n{}", variables.lines.concat()));
    }
    let text = [&[heading(notes, unit)], &tables[..], &ports, &pins, &parts, &stack.tables]
        .concat()
        .join("\n");
    Ok(Proposal { text, diagnostics: notes.0.clone() })
}

fn tell_of_settings(project: &Project, variables: &Variables, snaps: bool, notes: &mut Notes) {
    if !project.unread.is_empty() {
        notes.left_out(format!(
            "the statements {} are not read",
            crate::units::abridged(project.unread.clone(), 5)
        ));
    }
    if !variables.unusable.is_empty() {
        notes.left_out(format!(
            "the variables {} are left out, for their names or their equations",
            some_of(&variables.unusable)
        ));
    }
    if !project.swept.is_empty() {
        notes.left_out(format!(
            "the sweeps of {} are left out: `planarem sweep` varies parameters",
            some_of(&project.swept)
        ));
    }
    if project.is_raw {
        notes.changed("Sonnet was set not to de-embed, so its results hold the ports' discontinuities, and these do not");
    }
    if project.is_symmetric {
        notes.changed(
            "Sonnet mirrors the upper half of this box; here all of it is solved as it is drawn",
        );
    }
    let cell = project.size / project.cells;
    let is_off_grid = |own: &planarem_geometry::Point| {
        (*own / cell - (*own / cell).round()).abs().max_element() > 0.01
    };
    if !snaps && project.polygons.iter().flat_map(|own| &own.vertices).any(is_off_grid) {
        notes.changed("some vertices lie off Sonnet's grid, and stay as they are drawn; --snap moves them as Sonnet does");
    }
}
