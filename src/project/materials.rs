//! The material keys of a dielectric, a metal and a ground plane.

use super::field::{Field, Read, Table};
use super::keys::FACES;
use super::{limits, ready};
use crate::diagnostic::Code;
use crate::units::{Dimension, figures, metres};
use planarem_media::{Conductor, Dielectric, Plate, Roughness};
use planarem_mom::Material;

/// With a greater rms height, the valleys of a surface reach through the metal.
const ROUGHEST_FRACTION: f64 = 0.2;

/// The mesh takes heights as they are drawn, though a uniaxial layer stretches them by the root of this.
const MOST_ANISOTROPY: f64 = 4.0;

/// A number of at least `least`, which warns outside `plausible`.
fn property(field: Field, least: f64, plausible: [f64; 2], usual: &str) -> Read<f64> {
    let value = field.number()?;
    let shown = figures(value, 6);
    let remedy = format!("it is {shown}; {usual}");
    field.require(value >= least, &format!("at least {least}"), remedy)?;
    let rule = format!("within the limit of {}", figures(limits::MATERIAL_VALUE, 1));
    field.require(value <= limits::MATERIAL_VALUE, &rule, usual)?;
    if !(plausible[0]..=plausible[1]).contains(&value) {
        let cause = format!("{} = {shown} is implausible here", field.key);
        field.warn(Code::ImplausibleValue, cause, usual);
    }
    Ok(value)
}

/// A positive length, which warns outside `plausible`. `what` completes "a … 1 mm thick".
pub fn thickness(field: Field, what: &str, plausible: [f64; 2]) -> Read<f64> {
    let thickness = field.positive_length()?;
    if !(plausible[0]..=plausible[1]).contains(&thickness) {
        let cause = format!("a {what} {} thick is implausible", metres(thickness));
        let remedy = format!("a bare number is in {}", field.context.unit().name);
        field.warn(Code::ImplausibleValue, cause, remedy);
    }
    Ok(thickness)
}

pub fn medium(table: Table) -> Read<Dielectric> {
    // The entry's own keys replace those of its material.
    let ready = match table.optional("material", ready::medium)? {
        Some(ready) => ready,
        None => table.required("er", "4.4").map(|_| Dielectric::AIR)?,
    };
    let value = |key, least, most, usual, otherwise| -> Read<f64> {
        let given = table.optional(key, |field| property(field, least, [least, most], usual))?;
        Ok(given.unwrap_or(otherwise))
    };
    let (ratio, siemens) = (
        "it is a ratio, not per cent: FR-4 has about 0.02",
        "it is in S/m: 10 ohm cm silicon has 10",
    );
    let er = |key, otherwise| value(key, 1.0, 200.0, "air has 1 and FR-4 about 4.4", otherwise);
    let loss_tangent = |key, otherwise| value(key, 0.0, 0.5, ratio, otherwise);
    let horizontal = Dielectric {
        er: er("er", ready.er)?,
        loss_tangent: loss_tangent("loss_tangent", ready.loss_tangent)?,
        conductivity: value("conductivity", 0.0, 1e5, siemens, ready.conductivity)?,
        measured_at: table.optional("measured_at", Field::frequency)?.or(ready.measured_at),
        along_z: None,
    };
    let [er_z, loss_tangent_z] = ready.along_z.unwrap_or([horizontal.er, horizontal.loss_tangent]);
    let vertical = Dielectric {
        er: er("er_z", er_z)?,
        loss_tangent: loss_tangent("loss_tangent_z", loss_tangent_z)?,
        ..horizontal
    };
    let medium = Dielectric::uniaxial(horizontal, vertical);
    if let Some(field) = table.get("er_z").or(table.get("er")).filter(|_| {
        (vertical.er / horizontal.er).max(horizontal.er / vertical.er) > MOST_ANISOTROPY
    }) {
        let cause = format!(
            "`er` and `er_z` differ by more than the {MOST_ANISOTROPY} times that the mesh is made for"
        );
        field.warn(Code::ImplausibleValue, cause, "check the result with --estimate-error");
    }
    if let Some((field, frequency)) =
        table.get("measured_at").or(table.get("material")).zip(medium.measured_at)
    {
        let rule = "within the causal model's band, from 10 kHz to 500 GHz";
        let remedy = "give the frequency of the data sheet's values";
        field.require((1e4..=5e11).contains(&frequency), rule, remedy)?;
        let lowest = medium.axes().map(|own| own.permittivity(*limits::FREQUENCY_RANGE.end()).re);
        let remedy = "no causal dielectric has these values";
        field.require(
            lowest.iter().all(|&own| own > 0.0),
            "left out with so high a loss tangent",
            remedy,
        )?;
    }
    Ok(medium)
}

/// The table's own conductivity, or else its `material`'s, in siemens per metre.
pub fn conductivity(table: Table) -> Read<Option<f64>> {
    let own = |field| property(field, 1e-3, [1e4, 1e8], "it is in S/m: copper has 5.8e7");
    Ok(table.optional("conductivity", own)?.or(table.optional("material", ready::conductivity)?))
}

/// `None` unless the table gives a conductivity or a London depth. The roughness is that of the
/// bottom, the top and the sides.
pub fn conductor(table: Table) -> Read<Option<(Conductor, [Roughness; 3])>> {
    let depth = table.optional("london_depth", |field| {
        let depth = field.positive_length()?;
        if !(5e-9..=1e-5).contains(&depth) {
            let cause = format!("a London depth of {} is implausible", metres(depth));
            field.warn(Code::ImplausibleValue, cause, "a niobium film has about 90 nm");
        }
        Ok(depth)
    })?;
    let conductor = match (depth, conductivity(table)?) {
        (Some(depth), normal) => {
            Some(Conductor::London { depth, conductivity: normal.unwrap_or(0.0) })
        }
        (None, normal) => normal.map(|conductivity| Conductor::Normal { conductivity }),
    };
    let heights = table.optional("roughness", |field| {
        let rule = "given with `conductivity` or `material`";
        field.require(conductor.is_some(), rule, "a perfect metal has no loss")?;
        let Ok(faces) = field.any_table("roughness") else { return Ok([rms_height(field)?; 3]) };
        let faces = faces.checked(&FACES)?;
        let of_face = |face| faces.optional(face, rms_height).map(Option::unwrap_or_default);
        Ok([of_face("bottom")?, of_face("top")?, of_face("sides")?])
    })?;
    let model = table.optional("roughness_model", |field| {
        field.require(
            heights.is_some(),
            "given with `roughness`",
            "add the surface's rms height",
        )?;
        field.choice()
    })?;
    let roughness = heights
        .unwrap_or_default()
        .map(|height| Roughness { height, model: model.unwrap_or_default() });
    Ok(conductor.map(|conductor| (conductor, roughness)))
}

fn rms_height(field: Field) -> Read<f64> {
    let height = field.length()?;
    field.require(height >= 0.0, "at least 0", "it is the rms height of the surface")?;
    if height > 20e-6 {
        let cause = format!("a roughness of {} is implausible", metres(height));
        field.warn(Code::ImplausibleValue, cause, "copper foil has 0.3 to 3 um rms");
    }
    Ok(height)
}

/// A metal's thickness and material.
pub fn metal(table: Table) -> Read<(f64, Material)> {
    let given = table.optional("thickness", |field| match field.length()? {
        0.0 => Ok(0.0),
        _ => thickness(field, "metal", [1e-10, 1e-3]),
    })?;
    let resistance = table
        .optional("sheet_resistance", |field| field.not_negative(Dimension::RESISTANCE, "50"))?;
    let inductance = table.optional("sheet_inductance", |field| {
        field.not_negative(Dimension::INDUCTANCE, "\"0.6 pH\"")
    })?;
    let (thickness, is_film) = (given.unwrap_or(0.0), resistance.or(inductance).is_some());
    let given =
        ["london_depth", "conductivity", "material"].into_iter().find_map(|key| table.get(key));
    let material = match conductor(table)?.zip(given) {
        Some(((conductor, [bottom, top, sides]), field)) => {
            let remedy = "give either it, or `sheet_resistance` and `sheet_inductance`";
            field.require(!is_film, "left out of a film", remedy)?;
            let remedy = "add one, like thickness = \"35 um\"";
            field.require(thickness > 0.0, "given with a `thickness`", remedy)?;
            let is_deep = ROUGHEST_FRACTION * thickness < bottom.height.max(top.height);
            if let Some(field) = table.get("roughness").filter(|_| is_deep) {
                let cause =
                    "this roughness is over a fifth of the thickness, where its model fails";
                field.warn(
                    Code::ImplausibleValue,
                    cause,
                    "it is the rms height, not the peak to valley",
                );
            }
            Material::Bulk(Plate { conductor, thickness, faces: [bottom, top], sides })
        }
        None => match [resistance, inductance].map(|value| value.unwrap_or(0.0)) {
            [0.0, 0.0] => Material::Perfect,
            [resistance, inductance] => Material::Film { resistance, inductance },
        },
    };
    Ok((thickness, material))
}
