//! The project file, resolved once into checked values in SI units.

mod conductors;
mod connections;
mod dielectrics;
mod document;
mod enclosure;
mod expression;
mod field;
mod files;
mod geometry;
pub(crate) mod goals;
mod imports;
pub(crate) mod keys;
pub(crate) mod limits;
mod materials;
mod nets;
mod parameters;
mod parts;
mod placing;
mod ports;
mod processes;
mod ready;
mod settings;
mod shapes;
mod slots;
mod stack;
mod stack_file;
mod sweep;
mod terminals;
mod variation;
mod vias;
mod wires;

pub(crate) use dielectrics::enclosed;
#[cfg(feature = "cli")]
pub(crate) use document::read_up_to;
pub(crate) use expression::{Scope, is_parameter_name};
pub use files::Files;
pub(crate) use parts::span_of;
pub(crate) use ports::{Port, Reference};
pub(crate) use processes::Process;
pub(crate) use ready::laminate;
pub(crate) use stack::{StackEntry, Substance};
pub(crate) use variation::Variation;
pub(crate) use wires::axis_length;

use crate::diagnostic::{Code, Diagnostic, Source, Span, suggest};
use crate::error::Error;
use crate::options::Options;
use crate::units::Unit;
use field::{Field, Read, Table};
use planarem_media::{REFERENCE_OHMS, SPEED_OF_LIGHT};
use planarem_network::{FrequencyPoints, Part};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// Charges are found at the frequency at which the layout is this many radians across.
const STATIC_RADIANS: f64 = 0.01;

/// What a project is read for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Waves,
    /// Its sweep, its ports and its parts are passed over.
    Charges,
}

/// A project file that has been read and checked.
#[derive(Clone, Debug)]
pub struct Project {
    pub(crate) source: Source,
    pub(crate) files: Files,
    /// What the names of its files are relative to.
    path: PathBuf,
    /// Where the text names another file, and how.
    pub(crate) paths: Vec<(Span, String)>,
    /// The parameters that the caller has set.
    pub(crate) set: Vec<(String, String)>,
    /// The unit of the file's bare lengths.
    pub(crate) unit: Unit,
    pub(crate) stackup: stack::Stackup,
    pub(crate) geometry: geometry::Geometry,
    pub(crate) wires: Vec<planarem_mom::Wire>,
    pub(crate) connections: ports::Connections,
    pub(crate) rows: FrequencyPoints,
    /// The ends of the whole sweep, also where `rows` is only a part of it.
    pub(crate) band: [f64; 2],
    pub(crate) parameters: BTreeMap<String, parameters::Written>,
    pub(crate) variations: Vec<Variation>,
    /// For mixed-mode S, with ports from 0.
    pub(crate) pairs: Vec<[usize; 2]>,
    pub(crate) tuning: goals::Tuning,
    /// If it was read for its charges.
    pub(crate) conductors: Option<conductors::Conductors>,
    pub(crate) mesh: settings::MeshKeys,
    pub(crate) options: Options,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) stack_span: Span,
    pub(crate) box_span: Span,
    /// The place of the key that most decides the size of the cells.
    pub(crate) sizing_span: Span,
}

impl Project {
    /// Reads the project file at `path`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(path, &[])
    }

    /// Reads the project file at `path`, and sets parameters as `--set` does. Each pair is a name
    /// and an expression, such as `("w", "10 mil")`.
    pub fn load_with(path: impl AsRef<Path>, parameters: &[(&str, &str)]) -> Result<Self, Error> {
        Self::load_for(Purpose::Waves, path.as_ref(), parameters)
    }

    /// For its charges if that is all that it can be meant for, and else for its waves.
    pub(crate) fn load_any(path: &Path) -> Result<Self, Error> {
        let keys = document::read_text(path).ok().and_then(|own| own.parse::<toml::Table>().ok());
        let is_static = keys.is_some_and(|own| {
            !own.contains_key("port")
                && (own.contains_key("conductor") || !own.contains_key("sweep"))
        });
        Self::load_for(if is_static { Purpose::Charges } else { Purpose::Waves }, path, &[])
    }

    pub(crate) fn load_for(
        purpose: Purpose,
        path: &Path,
        parameters: &[(&str, &str)],
    ) -> Result<Self, Error> {
        let text = document::read_text(path).map_err(Error::unplaced)?;
        Self::read(
            purpose,
            (&path.display().to_string(), path),
            &text,
            Files::default(),
            parameters,
        )
    }

    /// Reads the text of a project file, and sets parameters as [`Project::load_with`] does.
    /// The files that it names are relative to the current folder.
    pub fn from_str_with(text: &str, parameters: &[(&str, &str)]) -> Result<Self, Error> {
        Self::from_copy("<project>", Path::new(""), text, Files::default(), parameters)
    }

    /// Reads `text` as if it were the file at `path`, which messages call `name`. Of the files
    /// that it names, those in `files` are not read again.
    pub(crate) fn from_copy(
        name: &str,
        path: &Path,
        text: &str,
        files: Files,
        parameters: &[(&str, &str)],
    ) -> Result<Self, Error> {
        Self::read(Purpose::Waves, (name, path), text, files, parameters)
    }

    pub(crate) fn read(
        purpose: Purpose,
        (name, path): (&str, &Path),
        text: &str,
        files: Files,
        parameters: &[(&str, &str)],
    ) -> Result<Self, Error> {
        document::check_size(name, text.len()).map_err(Error::unplaced)?;
        let source = Source { name: name.into(), text: text.trim_start_matches('\u{feff}').into() };
        let folder = path.parent().unwrap_or(Path::new(""));
        document::with_root(&source, folder, files, parameters, |root| {
            Self::resolve(purpose, (&source, path), root, parameters)
        })
        .map_err(|error| Error::in_source(&source, error))
    }

    fn resolve(
        purpose: Purpose,
        (source, path): (&Source, &Path),
        root: Table,
        set: &[(&str, &str)],
    ) -> Read<Self> {
        let context = root.whole.context;
        let section = |key: &'static str| {
            let cause = format!("the project has no [{key}]");
            root.get(key).ok_or_else(|| root.whole.error(cause, "`planarem new` writes an example"))
        };
        let mut stackup = stack::read(section("stack")?)?;
        let stack_span = section("stack")?.span();
        let has_waves = purpose == Purpose::Waves;
        let rows = has_waves
            .then(|| {
                sweep::read(section("sweep")?, root.entries("port", limits::PORTS)?.len().max(1))
            })
            .transpose()?;
        let walls = root.optional("box", enclosure::read)?;
        let mut drawing = shapes::Drawing::new(&stackup);
        imports::draw(root, &stackup, &mut drawing)?;
        drawing.read(root, &stackup)?;
        let mut geometry = geometry::Geometry::new(root.whole, &drawing, &stackup, walls)?;
        dielectrics::read(&mut geometry, &drawing, &stackup)?;
        // Charges lie on metal, and not in its openings.
        let is_opened = |&own: &usize| {
            !has_waves && stackup.is_plane(own) && !geometry.drawn[own].rings.is_empty()
        };
        let planes = Vec::from_iter((0..geometry.metals.len()).filter(is_opened));
        planes.iter().try_for_each(|&own| {
            enclosure::draw_plane(root, &mut stackup, &mut geometry, own, Vec::new())
        })?;
        if has_waves {
            enclosure::draw_fed_planes(root, &mut stackup, &mut geometry)?;
        }
        stackup.lay_coatings()?;
        let rows = rows.unwrap_or_else(|| {
            let size = geometry
                .size_of(&stackup, 0..geometry.metals.len())
                .max(stackup.stack.thickness())
                .max(walls.map_or(0.0, |own| own.longer_side()));
            let frequency = STATIC_RADIANS * SPEED_OF_LIGHT
                / (std::f64::consts::TAU * size * stackup.stack.densest_er().sqrt());
            FrequencyPoints { listed: vec![frequency], open_range: None }
        });
        let [_, top] = sweep::band(&rows);
        let wavelength = SPEED_OF_LIGHT / (top * stackup.stack.densest_er().sqrt());
        (0..geometry.metals.len())
            .rev()
            .filter(|&own| geometry.metals[own].is_empty())
            .for_each(|own| stackup.close_round(own));
        let mesh = root.optional("mesh", |field| settings::mesh(field, top))?.unwrap_or_default();
        vias::add(&mut geometry, &drawing.vias, &stackup, wavelength, !mesh.is_as_drawn)?;
        let wires = wires::read(root, &mut stackup, &geometry, wavelength)?;
        let (connections, conductors) = match purpose {
            Purpose::Waves => (
                conductors::check(root, &stackup)
                    .and_then(|()| ports::read(root, &stackup, &geometry, sweep::band(&rows)))?,
                None,
            ),
            Purpose::Charges => (
                <_>::default(),
                Some(conductors::read(root, &stackup, &geometry, &wires, &planes)?),
            ),
        };
        slots::warn_of_cropped(&drawing.crops, &stackup, &geometry, &connections.places);
        let sizing_span =
            mesh.span.clone().or(root.get("sweep").map(Field::span)).unwrap_or(stack_span.clone());
        let options = root.optional("solve", settings::solve)?.unwrap_or_default();

        let source = source.clone();
        let mut project = Self {
            source,
            path: path.into(),
            paths: context.paths.take(),
            set: set.iter().map(|&(name, text)| (name.into(), text.into())).collect(),
            files: context.files.take(),
            unit: context.unit(),
            stackup,
            geometry,
            wires,
            connections,
            band: sweep::band(&rows),
            rows,
            parameters: parameters::written(root, set)?,
            variations: Vec::new(),
            pairs: Vec::new(),
            tuning: <_>::default(),
            conductors,
            mesh,
            options,
            warnings: Vec::new(),
            box_span: root.get("box").map_or(stack_span.clone(), Field::span),
            stack_span,
            sizing_span,
        };
        if has_waves {
            if let Some(field) = root
                .optional("solve", |own| own.any_table("[solve]"))?
                .and_then(|own| own.get("pairs"))
            {
                project.pair(settings::pairs(field)?).map_err(|error| error.at(field.span()))?;
            }
            project.tuning = goals::read(root, &project)?;
            parameters::warn_of_unused(root)?;
        }
        Ok(Self { warnings: context.warnings.take(), ..project })
    }

    /// Sets the pairs of ports, if they can have mixed modes.
    pub(crate) fn pair(&mut self, pairs: Vec<[usize; 2]>) -> Read<()> {
        let ohms = |port: &Port| {
            if let Reference::Ohms(ohms) = port.reference { Some(ohms) } else { None }
        };
        crate::mixed_mode::check_pairs(&pairs, &Vec::from_iter(self.ports().iter().map(ohms)))
            .map(|()| self.pairs = pairs)
    }

    pub(crate) fn drawn_dielectrics(&self) -> Vec<planarem_mom::DrawnDielectric> {
        dielectrics::solved(&self.stackup, &self.geometry)
    }

    pub(crate) fn ports(&self) -> &[Port] {
        &self.connections.ports
    }

    pub(crate) fn parts(&self) -> Vec<Part> {
        self.connections.parts.iter().map(|(part, _)| part.clone()).collect()
    }

    /// What each port is ended in while S is fitted and its resonances are found: its impedance, or
    /// 50 ohms if that is complex or its line's own.
    pub(crate) fn terminations(&self) -> Vec<f64> {
        let ohms = |port: &Port| match port.reference {
            Reference::Ohms(ohms) => ohms,
            Reference::Line | Reference::Complex(_) => REFERENCE_OHMS,
        };
        self.ports().iter().map(ohms).collect()
    }

    /// The same for every place of the layout without its parts. With parts they are all 50 ohms, so
    /// that its solution serves any.
    pub(crate) fn bare_terminations(&self) -> Vec<f64> {
        match self.connections.parts.is_empty() {
            true => self.terminations(),
            false => vec![REFERENCE_OHMS; self.connections.places.len()],
        }
    }

    /// The lowest and the highest frequency of the sweep.
    pub(crate) fn band(&self) -> [f64; 2] {
        self.band
    }

    /// Finds a mistyped name once, before it fails every variant of a parameter sweep.
    pub(crate) fn require_parameter(&self, name: &str) -> Result<(), Error> {
        let known = || self.parameters.keys().map(String::as_str);
        if known().any(|own| own == name) {
            return Ok(());
        }
        let cause = format!("cannot vary the unknown parameter `{name}`");
        Err(Error::new(Code::UnknownParameter, cause, suggest(name, known())))
    }

    /// Keeps one of `count` runs of neighbouring frequency points. The band stays, and with it
    /// the mesh. `None` if there are too few points for this part to get one.
    pub(crate) fn part(mut self, index: usize, count: usize) -> Result<Option<Self>, Error> {
        if self.rows.open_range.is_some() {
            let cause = "a range without `points` cannot be split by frequency";
            let remedy = "give [sweep] its `points`, or split by variant";
            return Err(Error::new(Code::InvalidOption, cause, remedy));
        }
        let [start, end] = [index, index + 1].map(|edge| edge * self.rows.listed.len() / count);
        self.rows.listed = self.rows.listed[start..end].to_vec();
        Ok((start < end).then_some(self))
    }
}

impl FromStr for Project {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::from_str_with(text, &[])
    }
}
