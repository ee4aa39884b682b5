//! Polygons of metal, vias and bricks, and the technology layers that they inherit from.

use super::lines::{Line, Lines};
use super::model::{Kind, Polygon, Project};
use crate::limits;
use crate::report::{Result, at_most, damaged, quoted};
use planarem_geometry::Point;

pub fn to_level(line: &Line) -> Result<i64> {
    match line.word(1)? {
        "GND" => Ok(i64::MAX),
        "TOP" => Ok(-1),
        _ => line.whole(1),
    }
}

pub fn technology_layer(line: &Line, lines: &mut Lines, project: &mut Project) -> Result<()> {
    let polygon = polygon(lines, project)?;
    project.technology_layers.insert(line.word(2)?.into(), polygon);
    lines.block("END", |_, _| Ok(()))
}

pub fn all(count: usize, lines: &mut Lines, project: &mut Project) -> Result<()> {
    at_most(project.polygons.len().saturating_add(count), limits::SONNET_POLYGONS, "polygons")?;
    for _ in 0..count {
        let polygon = polygon(lines, project)?;
        let (levels, materials) = (
            project.layers.len() as i64 - 1,
            if polygon.kind == Kind::Brick { project.bricks.len() } else { project.metals.len() },
        );
        if !(-1..=levels).contains(&polygon.level)
            || polygon.material.is_some_and(|own| own >= materials)
        {
            return Err(damaged("the polygon's level or material does not exist"));
        }
        project.polygons.push(polygon);
    }
    Ok(())
}

fn polygon(lines: &mut Lines, project: &Project) -> Result<Polygon> {
    let [_, is_via, is_brick] = ["MET", "VIA", "BRI"].map(|key| lines.optional(key).is_some());
    let head = lines.required("the polygons")?;
    let kind = match (is_via, is_brick) {
        (true, _) => Kind::Via(to_level(&lines.required("TOLEVEL")?)?),
        (_, true) => Kind::Brick,
        _ => Kind::Metal,
    };
    // Air is the first of the bricks' materials, and is not listed.
    let material = usize::try_from(i64::from(head.whole::<i32>(2)?) - i64::from(is_brick)).ok();
    let mut polygon =
        Polygon { id: head.whole(4)?, kind, level: head.whole(0)?, material, vertices: Vec::new() };
    lines.block("END", |line, _| {
        match line.key() {
            "TLAYNAM" if line.has("INH") => {
                let name = line.word(1)?;
                let layer = project.technology_layers.get(name).ok_or_else(|| {
                    damaged(format!("there is no technology layer {}", quoted(name)))
                })?;
                (polygon.kind, polygon.level, polygon.material) =
                    (layer.kind, layer.level, layer.material);
            }
            "TLAYNAM" | "USER_DAT" => {}
            _ => polygon.vertices.push(Point::new(line.number(0)?, line.number(1)?)),
        }
        Ok(())
    })?;
    if polygon.vertices.len() != head.whole::<usize>(1)? {
        return Err(damaged("the polygon has not the number of vertices that it states"));
    }
    if polygon.vertices.first() == polygon.vertices.last() {
        polygon.vertices.pop();
    }
    Ok(polygon)
}
