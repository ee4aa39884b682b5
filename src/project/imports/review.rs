//! What the user should know of the imports taken together.

use super::entry::{Import, Target};
use crate::diagnostic::{Code, Diagnostic};
use crate::layout_file::{import_error, import_warning};
use crate::project::field::Read;
use crate::units::some_of;
use planarem_import::{DrillCheck, Format, Role, check_drills};
use planarem_mom::End;
use std::collections::BTreeSet;

/// Holes that fit the pads with another offset are an error, unless the user gave one.
pub fn check_drill_origins(imports: &[Import]) -> Read<()> {
    for drills in imports.iter().filter(|import| import.layout.format == Format::Excellon) {
        let unit = drills.file.context.unit().size;
        let Some(check) = compare_with_copper(drills, imports) else { continue };
        let Some(problem) = check.problem(unit) else { continue };
        let given = drills.table.get("offset");
        let problem = Diagnostic { code: Code::MisalignedDrills, ..import_error(problem) }
            .at(given.unwrap_or(drills.file).span());
        match (check.offset, given) {
            (Some(_), None) => return Err(problem),
            _ => drills.file.context.warn(problem),
        }
    }
    Ok(())
}

/// `None` if no copper within the holes' span is imported, or it is too large to be taken whole.
fn compare_with_copper(drills: &Import, imports: &[Import]) -> Option<DrillCheck> {
    let Target::Via(kind) = drills.mappings[0].target else { return None };
    let is_passed = |target: Target| match target {
        Target::Metal(metal) => (kind.ends[0]..=kind.ends[1]).contains(&End::Metal(metal)),
        Target::Via(_) | Target::Dielectric(_) => false,
    };
    let mut copper: Vec<_> = imports.iter().filter(|import| !import.is_negative).collect();
    copper.retain(|import| import.mappings.iter().any(|mapping| is_passed(mapping.target)));
    let origin = copper.first()?.offset;
    copper.retain(|import| import.offset == origin);
    let whole: Vec<_> =
        copper.iter().map(|i| i.layout.with_all_nets_of(&i.bytes, &i.options)).collect();
    let layers = copper.iter().zip(&whole).flat_map(|(import, whole)| {
        let passed = import.mappings.iter().filter(|mapping| is_passed(mapping.target));
        passed.map(|mapping| (whole.as_ref().unwrap_or(&import.layout), mapping.layer.as_str()))
    });
    let shift = drills.offset - origin;
    let check = check_drills(&drills.layout, shift, &layers.collect::<Vec<_>>()).ok()?;
    let offset = check.offset.map(|offset| offset + origin);
    Some(DrillCheck {
        offset,
        fitting: check.fitting.iter().map(|own| own + origin).collect(),
        ..check
    })
}

/// Passes on the readers' warnings, and lists the layers that no import of a file maps.
pub fn warn_of_what_is_left_out(imports: &[Import]) {
    let mut said = BTreeSet::new();
    for import in imports {
        let mut say = |code, cause: String, remedy: &str| {
            if said.insert(cause.clone()) {
                import.file.warn(code, cause, remedy);
            }
        };
        for warning in import.layout.warnings() {
            let code = import_warning(warning).code;
            let is_answered = import.is_negative && code == Code::NegativeImage;
            if !is_answered && warning.layer.as_ref().is_none_or(|layer| import.maps(layer)) {
                say(code, format!("{}: {warning}", import.name()), "");
            }
        }
        let siblings = || imports.iter().filter(|other| other.layout.file == import.layout.file);
        let unmapped = import.layout.layers().filter(|layer| {
            !matches!(
                layer.role,
                Role::Outline | Role::Mask { .. } | Role::Other | Role::UnplatedDrill
            ) && !siblings().any(|other| other.maps(&layer.name))
        });
        let names = some_of(unmapped.map(|layer| &layer.name));
        if !names.is_empty() {
            let cause = format!("unmapped layers of {} are left out: {names}", import.name());
            let remedy = "if one of them holds metal that matters, add it to `layers`";
            say(Code::UnmappedLayers, cause, remedy);
        }
    }
}
