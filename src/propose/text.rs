//! Writes the project that was proposed.

use super::Notes;
use super::design::{Design, Origin};
use super::files::File;
use super::surroundings::Drawn;
use crate::diagnostic::Diagnostic;
use crate::units::{Unit, figures};
use planarem_geometry::{Rect, Vector};
use planarem_import::Format;
use std::ops::Range;
use std::path::Path;

/// Of a pad that is written as a shape.
const MOST_CORNERS: usize = 40;

pub fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("text is valid JSON").replace('\x7f', "\\u007f")
}

/// The notes as comments, and the unit.
pub fn heading(notes: &Notes, unit: Unit) -> String {
    let comment =
        |note: &Diagnostic| format!("# - {}\n", note.to_string().replace(char::is_control, " "));
    format!(
        "# Proposed by `planarem new`:\n{}units = {}\n",
        String::from_iter(notes.0.iter().map(comment)),
        quoted(unit.name)
    )
}

pub struct ProjectText<'a> {
    pub design: &'a Design<'a>,
    /// The metal layers between the ground planes.
    pub metals: Range<usize>,
    /// Those of the ports and the parts.
    pub terminals: Vec<String>,
    /// The keys of `[stack]`.
    pub stack: String,
    /// The unit of a layout file that states none.
    pub file_unit: Option<&'static str>,
}

impl ProjectText<'_> {
    /// `folder` is where it will be saved.
    pub fn text(&self, folder: &Path) -> String {
        let design = self.design;

        let stop = if design.process.is_some_and(|own| own.gaps.is_none()) { 30 } else { 6 };

        let mut tables = vec![
            heading(&design.notes, design.unit),
            format!("[sweep]\nstart = \"0.1 GHz\"\nstop = \"{stop} GHz\"\n"),
            format!("[stack]\n{}", self.stack),
        ];
        let planes = self.metals.clone().filter(|&metal| design.metals[metal].window.is_some());
        let parts = planes.map(Some).chain([None]);
        let mut imports: Vec<_> = parts
            .flat_map(|plane| {
                design.files.iter().filter_map(move |file| self.import(file, plane, folder))
            })
            .collect();
        imports.sort_by_key(|(first_metal, _)| *first_metal);
        tables.extend(imports.into_iter().map(|(_, table)| table));
        tables.extend(design.drawn.iter().map(|Drawn { origin, label, crop }| {
            let origin = Origin { is_negative: crop.is_some(), ..*origin };
            self.table(&[(origin, "layer", quoted(label))], *crop, None, folder)
        }));
        tables.extend(design.shapes.iter().map(|(metal, ring)| {
            let corners = Vec::from_iter(
                ring.iter()
                    .step_by(1 + ring.len() / MOST_CORNERS)
                    .map(|&own| design.unit.point(own)),
            );
            format!(
                "[[shape]]\nlayer = {}\npolygon = [{}]\n",
                self.metal_name(*metal),
                corners.join(", ")
            )
        }));
        [&tables[..], &self.terminals].concat().join("\n")
    }

    fn metal_name(&self, metal: usize) -> String {
        quoted(&self.design.metals[metal].name)
    }

    fn drawn_metals(&self) -> impl Iterator<Item = usize> + '_ {
        self.metals.clone().filter(|&metal| !self.design.metals[metal].rings.is_empty())
    }

    /// A file's `[[import]]`, after its top metal, by which imports are sorted.
    /// `None` if nothing of the file is used. Each `plane` has an import of its own.
    fn import(&self, file: &File, plane: Option<usize>, folder: &Path) -> Option<(usize, String)> {
        let design = self.design;
        let is_own = |origin: &Origin| std::ptr::eq(origin.file, file);
        let window = plane.map_or(design.crop, |metal| design.metals[metal].window);
        let has_metal = |own: &Origin| own.rings(window).is_ok_and(|rings| !rings.is_empty());
        let own = |metal: usize| {
            design.metals[metal]
                .origins
                .iter()
                .copied()
                .filter(is_own)
                .filter(has_metal)
                .map(move |own| (metal, own))
        };
        let is_wanted = |&metal: &usize| design.metals[metal].window.map(|_| metal) == plane;
        let own_metals: Vec<_> = self.drawn_metals().filter(is_wanted).flat_map(own).collect();
        let mut mappings: Vec<_> = own_metals
            .iter()
            .map(|&(metal, origin)| (origin, "layer", self.metal_name(metal)))
            .collect();
        for vias in design
            .vias
            .iter()
            .filter(|vias| plane.is_none() && is_own(&vias.origin) && !vias.boxes.is_empty())
        {
            let Some([from, to]) = design.ends_of(vias, &self.metals).map(|own| own.map(quoted))
            else {
                continue;
            };
            let own = vias.conductivity.map(|value| format!(", conductivity = {value:e}"));
            let span = format!("{{ from = {from}, to = {to}{} }}", own.unwrap_or_default());
            mappings.push((vias.origin, "via", span));
        }
        let first = own_metals.first().map_or(usize::MAX, |own| own.0);
        (!mappings.is_empty())
            .then(|| (first, self.table(&mappings, window, file.options.nets.as_ref(), folder)))
    }

    /// The `[[import]]` of some layers of one file, each with its key and its target.
    fn table(
        &self,
        mappings: &[(Origin, &str, String)],
        window: Option<Rect>,
        nets: Option<&Vec<String>>,
        folder: &Path,
    ) -> String {
        let (design, (first @ Origin { file, .. }, key, target)) = (self.design, &mappings[0]);

        let mut lines =
            vec!["[[import]]".into(), format!("file = {}", relative(&file.layout.file, folder))];
        let mut add = |key: &str, value: Option<String>| {
            lines.extend(value.map(|value| format!("{key} = {value}")));
        };
        let list = |nets: &Vec<String>| nets.iter().map(|net| quoted(net)).collect::<Vec<_>>();
        add("cell", file.options.cell.as_deref().map(quoted));
        add("nets", nets.map(|nets| format!("[{}]", list(nets).join(", "))));
        add("units", self.file_unit.map(quoted));
        add("nested", file.options.nested.map(|own| quoted(own.into())));
        add(
            "digits",
            file.options.digits.map(|[whole, fraction]| format!("\"{whole}:{fraction}\"")),
        );
        add("offset", (file.offset != Vector::ZERO).then(|| design.unit.point(file.offset)));
        add("crop", window.map(|crop| self.ranges(crop)));
        add("negative", first.is_negative.then(|| "true".into()));
        if matches!(file.layout.format, Format::Gerber | Format::Excellon) {
            lines.push(format!("{key} = {target}"));
        } else {
            lines.push("\n[import.layers]".into());
            let mapped =
                mappings.iter().map(|(own, _, to)| format!("{} = {to}", quoted(&own.layer.name)));
            lines.extend(mapped);
        }
        lines.join("\n") + "\n"
    }

    fn ranges(&self, Rect { low, high }: Rect) -> String {
        let [x, y] = [0, 1].map(|axis| {
            let [from, to] = [low, high].map(|p| figures(p[axis] / self.design.unit.size, 12));
            format!("[{from}, {to}]")
        });
        format!("{{ x = {x}, y = {y} }}")
    }
}

/// A file's path from the project's folder, so that the two can be moved together.
pub fn relative(file: &Path, saved_in: &Path) -> String {
    let is_beside = saved_in.as_os_str().is_empty() && file.is_relative();
    let relative = || {
        let folder = |folder: &Path| Path::new(".").join(folder).canonicalize().ok();
        let way = pathdiff::diff_paths(folder(file.parent()?)?, folder(saved_in)?)?;
        Some(way.join(file.file_name()?))
    };
    let path = if is_beside { None } else { relative() }.unwrap_or(file.into());
    quoted(&path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}
