//! Starter projects: proposed from layout files, or from a template.

mod candidates;
mod chip_marks;
mod circuit;
mod components;
mod connectors;
mod design;
mod drafts;
mod drills;
mod ends;
mod files;
mod launches;
mod layers;
mod nets;
mod planes;
mod ports;
mod pours;
mod sonnet;
mod stackup;
mod surroundings;
mod template;
mod terminals;
mod text;
mod values;

pub use template::Template;

use crate::diagnostic::{Code, Diagnostic};
use crate::error::Error;
use crate::layout_file::{crop_window, digits, import_error, unit_for};
use crate::options::from_word;
use crate::project::Process;
use crate::units::Unit;
use design::Design;
use drafts::Drafts;
use files::File;
use nets::Nets;
use planarem_geometry::Rect;
use planarem_import::{Format, Options};
use std::path::{Path, PathBuf};

/// Proposes a project for some layout files, with its stack, imports and ports, as `planarem new`
/// does. The settings are those of the command's flags, and [`Proposer::propose`] checks them.
///
/// ```no_run
/// use planarem::{Project, Proposer};
///
/// let proposal = Proposer::new(["filter.gtl", "filter.gbl", "filter.drl"]).propose()?;
/// for diagnostic in proposal.diagnostics() {
///     println!("{diagnostic}");
/// }
/// let project: Project = proposal.text().parse()?;
/// # Ok::<(), planarem::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Proposer {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) folder: PathBuf,
    pub(crate) stack: Option<String>,
    pub(crate) cell: Option<String>,
    pub(crate) nets: Option<Vec<String>>,
    pub(crate) units: Option<String>,
    pub(crate) crop: Option<[f64; 4]>,
    pub(crate) circuit: Option<Vec<String>>,
    pub(crate) ports: Vec<String>,
    pub(crate) nested: Option<String>,
    pub(crate) digits: Option<String>,
    pub(crate) snaps: bool,
}

/// What was guessed, changed or left out.
#[derive(Clone, Default)]
struct Notes(Vec<Diagnostic>);

impl Notes {
    fn tell(&mut self, code: Code, cause: impl Into<String>) {
        self.0.push(Diagnostic::new(code, cause, ""));
    }
}

/// A project for a person to review. Later versions may propose another for the same files.
#[derive(Clone, Debug)]
pub struct Proposal {
    text: String,
    diagnostics: Vec<Diagnostic>,
}

impl Proposal {
    /// The text of the project file. It passes `planarem check`.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What was guessed, changed or left out.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl Proposer {
    /// Starts from GDSII, Gerber, Gerber job, Excellon, DXF or KiCad board files, or from one Sonnet project. Among several
    /// files, one that is no layout is left out.
    pub fn new(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let files = files.into_iter().map(|file| file.as_ref().into()).collect();
        let (folder, stack, cell, nets, units, crop, circuit, ports, nested, digits) =
            Default::default();
        Self {
            files,
            folder,
            stack,
            cell,
            nets,
            units,
            crop,
            circuit,
            ports,
            nested,
            digits,
            snaps: false,
        }
    }

    /// Sets where the project will be saved, since it names its files relative to that folder.
    /// The default is the current one.
    pub fn folder(self, folder: impl AsRef<Path>) -> Self {
        Self { folder: folder.as_ref().into(), ..self }
    }

    /// Sets the ready stack of a GDSII file's process, such as `"SG13G2"`, which maps its layers.
    pub fn stack(self, name: impl Into<String>) -> Self {
        Self { stack: Some(name.into()), ..self }
    }

    /// Sets the GDSII cell or DXF block to read. The default is the top one.
    pub fn cell(self, name: impl Into<String>) -> Self {
        Self { cell: Some(name.into()), ..self }
    }

    /// Keeps only these nets of a KiCad board or of Gerber X2 files.
    pub fn nets(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { nets: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Sets the unit of length of a file that states none, such as `"mm"`.
    pub fn units(self, name: impl Into<String>) -> Self {
        Self { units: Some(name.into()), ..self }
    }

    /// Keeps only the rectangle with the opposite corners `[x0, y0, x1, y1]`. They are in the
    /// project's unit: micrometres for GDSII, and otherwise millimetres.
    pub fn crop(self, corners: [f64; 4]) -> Self {
        Self { crop: Some(corners), ..self }
    }

    /// Cuts out these nets of a board with a margin of their planes. Their resistors, inductors and
    /// capacitors become parts, and the pads of other components become pins.
    pub fn circuit(self, nets: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { circuit: Some(nets.into_iter().map(Into::into).collect()), ..self }
    }

    /// Picks the ports, in their order. Each is a connector, a pad such as `"U1.3"`, a label, or a
    /// place such as `"10,-2.5"`.
    pub fn ports(self, picks: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { ports: picks.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets what a DXF loop inside another is: `"hole"` or `"metal"`.
    pub fn nested(self, word: impl Into<String>) -> Self {
        Self { nested: Some(word.into()), ..self }
    }

    /// Sets the digits before and after the point of a drill file that leaves that out, such as `"3:3"`.
    pub fn digits(self, format: impl Into<String>) -> Self {
        Self { digits: Some(format.into()), ..self }
    }

    /// Moves the vertices of a Sonnet project to its grid, as Sonnet does when it solves.
    pub fn snap(self, snaps: bool) -> Self {
        Self { snaps, ..self }
    }

    /// Reads the layout files. Writes no file, and prints nothing.
    pub fn propose(&self) -> Result<Proposal, Error> {
        self.proposal().map_err(Error::unplaced)
    }

    fn options(&self) -> Result<(Options, Option<Unit>), Diagnostic> {
        let invalid =
            |cause: &str, remedy: &str| Diagnostic::new(Code::InvalidOption, cause, remedy);
        let unit = self
            .units
            .as_deref()
            .map(Unit::of_length)
            .transpose()
            .map_err(|own| invalid("`units` is not a unit of length", &own))?;
        let nested = self.nested.as_deref().map(|own| {
            from_word(own).ok_or_else(|| invalid("`nested` is not known", "give hole or metal"))
        });
        let digits = self
            .digits
            .as_deref()
            .map(digits)
            .transpose()
            .map_err(|own| invalid("`digits` is not a number format", own))?;
        if self.nets.is_some() && self.circuit.is_some() {
            return Err(invalid(
                "a circuit chooses its own nets",
                "keep one of --circuit and --nets",
            ));
        }
        Ok((
            Options {
                cell: self.cell.clone(),
                nets: None,
                units: unit.map(|own| own.size),
                nested: nested.transpose()?,
                digits,
            },
            unit,
        ))
    }

    /// The one that is named, or else the one whose layers a GDSII file has.
    fn process(
        &self,
        files: &[File],
        notes: &mut Notes,
    ) -> Result<Option<&'static Process>, Diagnostic> {
        let chip = files
            .first()
            .map(|own| &own.layout)
            .filter(|own| own.format == Format::Gdsii && files.len() == 1);
        let Some(name) = &self.stack else {
            let found = chip.and_then(|chip| Process::holding(|name| chip.layer(name).is_ok()));
            found.iter().for_each(|own| {
                notes.tell(
                    Code::GuessedStack,
                    format!(
                        "GUESSED: the layers are those of {}; --stack names another process",
                        own.name
                    ),
                )
            });
            return Ok(found);
        };
        let process = Process::named(name).map_err(|remedy| {
            Diagnostic::new(Code::InvalidOption, "there is no ready stack of that name", remedy)
        })?;
        let misplaced = || {
            Diagnostic::new(
                Code::InvalidOption,
                "a ready stack applies to one GDSII file",
                "leave the stack out",
            )
        };
        chip.map(|_| Some(process)).ok_or_else(misplaced)
    }

    /// That of a Sonnet project, if the files are one.
    fn converted(&self) -> Result<Option<Proposal>, Diagnostic> {
        let is_sonnet =
            |file: &&PathBuf| file.extension().is_some_and(|own| own.eq_ignore_ascii_case("son"));
        let refused = |cause| {
            Err(Diagnostic::new(
                Code::InvalidOption,
                cause,
                "give one .son file, and no flag but --snap",
            ))
        };
        let Some(file) = self.files.iter().find(is_sonnet) else {
            return if self.snaps {
                refused("only a Sonnet project has a grid to snap to")
            } else {
                Ok(None)
            };
        };
        let has_choice = [&self.stack, &self.cell, &self.units, &self.nested, &self.digits]
            .iter()
            .any(|own| own.is_some())
            || self.nets.is_some()
            || self.circuit.is_some()
            || self.crop.is_some();
        if self.files.len() > 1 || has_choice || !self.ports.is_empty() {
            return refused("a Sonnet project is whole, with its stack and its ports");
        }
        let bytes = planarem_import::load(file).map_err(import_error)?;
        sonnet::propose(file, &bytes, self.snaps, &self.folder).map(Some)
    }

    pub(crate) fn proposal(&self) -> Result<Proposal, Diagnostic> {
        if let Some(proposal) = self.converted()? {
            return Ok(proposal);
        }
        let ((options, file_unit), mut notes) = (self.options()?, Notes::default());
        let mut files = files::read_all(&self.files, &options, &mut notes)?;
        let process = self.process(&files, &mut notes)?;
        let is_chip = files.iter().any(|file| file.layout.format == Format::Gdsii);
        let unit = unit_for(if is_chip { Format::Gdsii } else { Format::Gerber });
        let mut crop = self.crop.map(|corners| crop_window(corners, unit)).transpose()?;
        drills::align(&mut files, unit, &mut notes)?;
        self.nets.iter().try_for_each(|nets| files::keep_nets(&mut files, nets))?;
        let chosen = self.circuit.as_ref().map(|typed| circuit::spelt(&files, typed));
        if let Some(chosen) = &chosen {
            let Rect { low, high } =
                *crop.get_or_insert(circuit::cut_out(&mut files, chosen, unit)?);
            let cause = format!(
                "the circuit is cut out from {} to {}; if its ground radiates, as an antenna's does, give a --crop that holds all of it",
                unit.point(low),
                unit.point(high)
            );
            notes.tell(Code::CroppedAtPorts, cause);
        }
        let mut design = Design::new(&files, process, unit, crop, notes)?;
        design.shapes =
            chosen.as_ref().map_or(Vec::new(), |chosen| circuit::far_pads(&design, chosen));
        if !design.shapes.is_empty() {
            design.crop_to(design.crop)?;
        }
        let nets = Nets::new(&design);
        let (choice, circuit) =
            candidates::choose(&mut design, &nets, &self.ports, chosen.as_deref())?;
        Drafts { design, nets, choice, circuit, file_unit: file_unit.map(|own| own.name) }
            .best(&self.folder)
    }
}
