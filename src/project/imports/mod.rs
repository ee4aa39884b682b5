//! `[[import]]`: layers of layout files, as metal and vias.

mod entry;
mod review;

use super::field::{Read, Table};
use super::limits;
use super::shapes::Drawing;
use super::stack::Stackup;
use crate::diagnostic::{Code, Diagnostic};
use crate::layout_file::import_error;
use entry::{Import, Mapping, Target};
use planarem_geometry::{Point, Rect, Region, Shape};

/// Draws every import, in file order.
pub fn draw<'a>(root: Table<'a>, stackup: &Stackup, drawing: &mut Drawing<'a>) -> Read<()> {
    let entries = root.entries("import", limits::IMPORTS)?.into_iter();
    let imports = entries.map(|entry| Import::read(entry, stackup)).collect::<Read<Vec<_>>>()?;
    // This comes first, since holes with another origin would only be missed in the crop.
    review::check_drill_origins(&imports)?;
    let mut shapes = Vec::new();
    for import in &imports {
        for mapping in &import.mappings {
            let shape = Shape::merged(&region(import, mapping)?.rings)
                .mapped(|point| point + import.offset);
            drawing.allowance.claim(mapping.field, 1, shape.vertex_count())?;
            // All crops come first, so that none takes away another import's metal.
            if let Target::Metal(metal) = mapping.target
                && stackup.is_plane(metal)
            {
                let crop = opened(import, shape.bounds().unwrap_or_default());
                drawing.metals[metal].push(
                    mapping.field,
                    Shape { cut: true, ..Shape::merged(&[crop.corners().into()]) },
                );
                drawing.crops.push((
                    metal,
                    crop,
                    import.table.get("crop").unwrap_or(mapping.field),
                ));
            }
            shapes.push((mapping, shape));
        }
    }
    for (mapping, shape) in shapes {
        match mapping.target {
            Target::Metal(metal) => drawing.metals[metal].push(mapping.field, shape),
            Target::Dielectric(own) => drawing.dielectrics[own].push(mapping.field, shape),
            Target::Via(kind) => drawing.vias_of(kind).push(mapping.field, shape),
        }
    }
    review::warn_of_what_is_left_out(&imports);
    Ok(())
}

/// The part of a plane that an import decides: its crop, or else the `bounds` of its metal.
fn opened(import: &Import, bounds: Rect) -> Rect {
    let Some(crop) = import.crop else { return bounds };
    // Metal that was cut at the crop ends on the file's grid.
    let side = |own: Point, other: Point| {
        Point::select(
            (own - other).abs().cmplt(Point::splat(1e-5 * crop.longer_side())),
            other,
            own,
        )
    };
    Rect { low: side(crop.low, bounds.low), high: side(crop.high, bounds.high) }
}

/// What a mapped layer holds, in the layout file's coordinates.
fn region(import: &Import, mapping: &Mapping) -> Read<Region> {
    let (layout, layer) = (&import.layout, mapping.layer.as_str());
    let window = import.crop.map(|crop| crop.moved(-import.offset));
    let found = match (mapping.target, window) {
        (Target::Via(_), _) => layout.vias(layer, window),
        (Target::Metal(_) | Target::Dielectric(_), Some(window)) if import.is_negative => {
            layout.negative(layer, window)
        }
        (Target::Metal(_), _) => layout.metal(layer, window),
        // A board goes on past a crop, and its outline must stay closed.
        (Target::Dielectric(_), _) => layout
            .metal(layer, None)
            .map(|own| Region { rings: super::dielectrics::enclosed(&own.rings), ..own }),
    };
    match found {
        Ok(region) if region.rings.is_empty() => Err(mapping.field.diagnostic(
            Code::InvalidImport,
            format!("the shapes of layer {layer:?} cover the whole crop, so no metal is left"),
            "widen the crop, or leave `negative` out",
        )),
        Ok(region) => Ok(region),
        Err(error) => Err(missed_crop(import, layer, window)
            .unwrap_or_else(|| import_error(error).at(mapping.field.span()))),
    }
}

/// Says where the layer is, in the project's units and after the offset, if the crop misses it.
fn missed_crop(import: &Import, layer: &str, window: Option<Rect>) -> Option<Diagnostic> {
    let field = import.table.get("crop")?;
    if !import.layout.shapes(layer, window).ok()?.is_empty() {
        return None;
    }
    let Rect { low, high } = Shape::metal_bounds(&import.layout.shapes(layer, None).ok()?)?;

    let [low, high] = [low, high].map(|corner| field.context.unit().point(corner + import.offset));
    let cause = format!("layer {layer:?} of {} holds nothing within the crop", import.name());
    let remedy = format!("its shapes reach from {low} to {high}");
    Some(field.diagnostic(Code::InvalidImport, cause, remedy))
}
