//! The keys of one `[[import]]`, and the file that it names.

use crate::diagnostic::Code;
use crate::layout_file::{digits, import_error};
use crate::project::field::{Field, Read, Table};
use crate::project::keys::{CROP, IMPORT, SPAN};
use crate::project::shapes::{ViaKind, ranges};
use crate::project::stack::Stackup;
use crate::units::some_of;
use planarem_geometry::{Rect, Vector};
use planarem_import::{Format, Layer, Layout, Options, Role};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Metal(usize),
    Dielectric(usize),
    Via(ViaKind),
}

/// Where one of the file's layers goes.
pub struct Mapping<'a> {
    pub layer: String,
    pub target: Target,
    pub field: Field<'a>,
}

pub struct Import<'a> {
    pub table: Table<'a>,
    pub file: Field<'a>,
    pub options: Options,
    pub bytes: Arc<Vec<u8>>,
    pub layout: Layout,
    pub mappings: Vec<Mapping<'a>>,
    pub offset: Vector,
    /// The part to keep, in the project's coordinates.
    pub crop: Option<Rect>,
    pub is_negative: bool,
}

impl<'a> Import<'a> {
    pub fn read(entry: Field<'a>, stackup: &Stackup) -> Read<Self> {
        let table = entry.table(&IMPORT)?;
        let file = table.required("file", "\"top.gbr\"")?;
        let offset = table.optional("offset", |field| field.pair("[dx, dy]", Field::length))?;
        let crop = table.optional("crop", crop)?;
        let options = Options {
            cell: table.optional("cell", Field::text)?.map(String::from),
            nets: table.optional("nets", nets)?,
            units: table.optional("units", Field::length_unit)?.map(|unit| unit.size),
            nested: table.optional("nested", Field::choice)?,
            digits: table.optional("digits", |field| {
                digits(field.text()?)
                    .map_err(|remedy| field.error("`digits` is not a number format", remedy))
            })?,
        };
        let (path, placed) = (file.input_path()?, |error| import_error(error).at(file.span()));
        let bytes =
            file.context.files.borrow_mut().get(&path, planarem_import::load).map_err(placed)?;
        let layout = planarem_import::read_bytes(&path, &bytes, &options).map_err(placed)?;
        let rule = "a file with shapes, not a Gerber job";
        let remedy = "import its copper and drill files, as `planarem new` does when given the job";
        file.require(layout.format != Format::GerberJob, rule, remedy)?;
        let mappings = mappings(table, &layout, stackup)?;
        let is_used = |layer: &String| mappings.iter().any(|own| own.layer == *layer);
        if let Some(fatal) = layout
            .warnings()
            .iter()
            .find(|own| own.is_fatal && own.layer.as_ref().is_none_or(is_used))
        {
            let (cause, remedy) = (
                format!("{}: {fatal}", layout.file.display()),
                "explode it into polylines, or move it to another layer",
            );
            return Err(file.diagnostic(Code::InvalidImport, cause, remedy));
        }
        let is_negative = table.optional("negative", Field::flag)?.unwrap_or(false);
        if let Some(field) = table.get("negative").filter(|_| is_negative) {
            let remedy = "the metal is the crop less the file's shapes";
            field.require(crop.is_some(), "given with a `crop`", remedy)?;
            let has_metal = mappings.iter().any(|m| !matches!(m.target, Target::Via(_)));
            field.require(has_metal, "left out of an import of vias", "it applies to metal")?;
        }
        let offset = offset.map_or(Vector::ZERO, Vector::from);
        Ok(Self { table, file, options, bytes, layout, mappings, offset, crop, is_negative })
    }

    pub fn name(&self) -> std::path::Display<'_> {
        self.layout.file.display()
    }

    pub fn maps(&self, layer: &str) -> bool {
        self.mappings.iter().any(|mapping| mapping.layer == layer)
    }
}

fn crop(field: Field) -> Read<Rect> {
    let [x, y] = ranges(field.table(&CROP)?)?;
    field.require(x[0] != x[1] && y[0] != y[1], "an area", "give it a width and a height")?;
    Ok(Rect::from_intervals(0, x, y))
}

fn nets(field: Field) -> Read<Vec<String>> {
    let list = field.list("[\"RF\", \"GND\"]")?;
    field.require(!list.is_empty(), "a list of at least one net", "leave it out to keep all")?;
    list.into_iter().map(|net| net.text().map(String::from)).collect()
}

fn mappings<'a>(table: Table<'a>, layout: &Layout, stackup: &Stackup) -> Read<Vec<Mapping<'a>>> {
    let field = table.one_of(
        &["layer", "via", "layers"],
        &how_to_map(layout),
        "keep one: `layers` can map both metal and vias",
    )?;
    let via = |field: Field| ViaKind::read(field.table(&SPAN)?, stackup).map(Target::Via);
    let flat = |field: Field| {
        stackup.drawn_named(field)?.map_or_else(
            || stackup.named(field).map(Target::Metal),
            |own| Ok(Target::Dielectric(own)),
        )
    };
    if field.key != "layers" {
        let is_via = field.key == "via";
        let target = if is_via { via(field)? } else { flat(field)? };
        return Ok(vec![mapping(field, only_layer(field, layout, is_via)?, target)?]);
    }
    let entries = field.any_table("`layers`")?.fields();
    field.require(!entries.is_empty(), "a table of at least one layer", how_to_map(layout))?;
    let read = entries.into_iter().map(|(key, field)| {
        let layer = layout.layer(field.key).map_err(|error| import_error(error).at(key))?;
        let target = match field.as_text() {
            Some(_) => flat(field)?,
            None => via(field)?,
        };
        mapping(field, layer, target)
    });
    read.collect()
}

/// The layer that `layer` or `via` stands for.
fn only_layer<'l>(field: Field, layout: &'l Layout, is_via: bool) -> Read<&'l Layer> {
    let all: Vec<_> = layout.layers().collect();
    let is_plated = |layer: &&Layer| matches!(layer.role, Role::PlatedDrill { .. });
    let plated: Vec<_> = layout.layers().filter(is_plated).collect();
    let name = layout.file.display();
    let (cause, remedy) = match (&all[..], &plated[..]) {
        (&[only], _) => return Ok(only),
        (_, &[only]) if is_via || layout.format == Format::Excellon => return Ok(only),
        ([], _) => (format!("{name} holds no shapes"), "export it again".into()),
        _ => (
            format!("{name} has {} layers, and `{}` takes one", all.len(), field.key),
            how_to_map(layout),
        ),
    };
    Err(field.diagnostic(Code::InvalidImport, cause, remedy))
}

fn mapping<'a>(field: Field<'a>, layer: &Layer, target: Target) -> Read<Mapping<'a>> {
    let name = &layer.name;
    let warn = |role: &str, remedy: &str| {
        let cause = format!("{name:?} is {role}, according to its file");
        field.warn(Code::UnexpectedLayerRole, cause, remedy);
    };
    match (layer.role, target) {
        (Role::UnplatedDrill, _) => {
            let cause = format!("the holes of {name:?} are not plated, and conduct nothing");
            return Err(field.diagnostic(Code::InvalidImport, cause, "import the plated holes"));
        }
        (_, Target::Dielectric(_)) => {}
        (Role::PlatedDrill { .. }, Target::Metal(_)) => {
            let remedy = "give them a span, like via = { from = \"top\", to = \"below\" }";
            let cause = format!("{name:?} holds drilled holes, not metal");
            return Err(field.diagnostic(Code::InvalidImport, cause, remedy));
        }
        (Role::Outline | Role::Mask { .. } | Role::Other, _) => {
            warn("not copper", "it is taken as metal all the same")
        }
        (Role::Copper { .. }, Target::Via(_)) => {
            warn("a copper layer", "all of it is taken as vias")
        }
        _ => {}
    }
    Ok(Mapping { layer: name.clone(), target, field })
}

fn how_to_map(layout: &Layout) -> String {
    let names: Vec<_> = layout.layers().map(|layer| &layer.name).collect();
    match (layout.format, &names[..]) {
        (Format::Excellon, _) => "add via = { from = \"METAL\", to = \"below\" }".into(),
        (_, [] | [_]) => "add layer = \"METAL\"".into(),
        (_, [first, ..]) => format!(
            "write layers = {{ {first:?} = \"METAL\", ... }}; the file's layers are {}",
            some_of(names.iter().copied())
        ),
    }
}
