//! The box with its layers, and the metals and the bricks' dielectrics.

use super::lines::{Line, Lines};
use super::model::{Dielectric, Growth, Loss, Metal, MetalModel, Project, Value};
use crate::limits;
use crate::report::{Result, at_most, damaged, quoted, unsupported};
use planarem_geometry::Point;

const ZERO: Value = Value::Number(0.0);

pub fn enclosure(line: &Line, lines: &mut Lines, project: &mut Project) -> Result<()> {
    let levels: usize = line.whole(1)?;
    at_most(levels, limits::SONNET_LEVELS, "levels")?;
    project.size = Point::new(line.number(2)?, line.number(3)?);
    project.cells = Point::new(line.number(4)?, line.number(5)?) / 2.0;
    if project.size.min_element() < 1e-12 || project.cells.min_element() < 1.0 {
        return Err(damaged("the box has no size, or no cells"));
    }
    project.layers =
        (0..=levels).map(|_| layer(&lines.required("the box's layers")?)).collect::<Result<_>>()?;
    Ok(())
}

fn layer(line: &Line) -> Result<(Value, Dielectric)> {
    let conductivity = line.value_or(5, 0.0)?;
    let is_magnetic = |first: usize| {
        Ok::<_, crate::ImportError>(
            line.value_or(first + 1, 1.0)? != Value::Number(1.0)
                || line.value_or(first + 3, 0.0)? != ZERO,
        )
    };
    let along_z = line
        .has("A")
        .then(|| Ok::<_, crate::ImportError>([line.value(9)?, line.value(11)?]))
        .transpose()?;
    let has_more = is_magnetic(1)?
        || along_z.is_some() && (is_magnetic(9)? || line.value(13)? != conductivity);
    let across = [line.value_or(1, 1.0)?, line.value_or(3, 0.0)?];
    Ok((
        line.value(0)?,
        Dielectric {
            name: line.word(7).unwrap_or("dielectric").into(),
            across,
            along_z,
            conductivity,
            has_more,
        },
    ))
}

pub fn brick(line: &Line) -> Result<Dielectric> {
    let along = |axis: usize| {
        (3 * axis + 3..3 * axis + 6).map(|index| line.value(index)).collect::<Result<Vec<_>>>()
    };
    let x = along(0)?;
    let (y, z) = if line.key() == "BRA" { (along(1)?, along(2)?) } else { (x.clone(), x.clone()) };
    let pair = |own: &[Value]| [own[0].clone(), own[1].clone()];
    Ok(Dielectric {
        name: line.word(1)?.into(),
        across: pair(&x),
        along_z: (z != x).then(|| pair(&z)),
        conductivity: x[2].clone(),
        has_more: y != x || z[2] != x[2],
    })
}

pub fn metal(line: &Line) -> Result<Metal> {
    let growth = if line.has("TDWN") { Growth::Down } else { Growth::Up };
    let bulk = |first: usize, thickness, growth, roughness| {
        let loss = match line.word(first)? {
            "INF" => Loss::None,
            _ if line.has("RSVY") => Loss::Resistivity(line.value(first)?),
            _ if line.has("SRVY") => Loss::SheetResistance(line.value(first)?),
            _ if line.has("RPV") => Loss::Resistance(line.value(first)?),
            _ => Loss::Conductivity(line.value(first)?),
        };
        Ok::<_, crate::ImportError>(MetalModel::Bulk { loss, thickness, growth, roughness })
    };
    let model = match line.word(3)? {
        "WGLOAD" => MetalModel::WaveguideLoad,
        "RES" | "RESISTOR" => MetalModel::Surface([line.value(4)?, ZERO, ZERO, ZERO]),
        "SEN" => MetalModel::Surface([ZERO, ZERO, line.value(4)?, ZERO]),
        "FREESPACE" | "NAT" | "SUP" | "SFC" => match [
            line.value(4)?,
            line.value_or(5, 0.0)?,
            line.value_or(6, 0.0)?,
            line.value_or(7, 0.0)?,
        ] {
            values if values == [ZERO; 4] => MetalModel::Perfect,
            values => MetalModel::Surface(values),
        },
        "NOR" => bulk(4, line.value(6)?, Growth::None, None)?,
        "TMM" => bulk(4, line.value(6)?, growth, None)?,
        "TVM" => bulk(4, line.value(5)?, growth, None)?,
        "RUF" => bulk(
            5,
            line.value(6)?,
            if line.has("THK") { growth } else { Growth::None },
            Some([line.value(7)?, line.value(8)?]),
        )?,
        "ARR"
            if ["RSVY", "SRVY", "RPV"].iter().all(|own| !line.has(own))
                && line.word(4)? != "INF"
                && line.number(4).is_ok()
                && line.number(5).is_ok() =>
        {
            // The second number is the share of its area that conducts, in per cent.
            let loss = Loss::Conductivity(Value::Number(line.number(4)? * line.number(5)? / 100.0));
            MetalModel::Bulk { loss, thickness: ZERO, growth: Growth::None, roughness: None }
        }
        "VOL" | "ARR" => bulk(
            4,
            if line.has("SRVY") { line.value(5 + usize::from(line.has("SOLID")))? } else { ZERO },
            Growth::None,
            None,
        )?,
        other => {
            return Err(unsupported(
                &format!("the metal model {}", quoted(other)),
                "choose another in Sonnet, and save the project again",
            ));
        }
    };
    Ok(Metal { name: line.word(1)?.into(), model })
}
