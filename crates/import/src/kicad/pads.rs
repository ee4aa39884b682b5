//! Pads and vias: their copper on each layer, and their holes.

use super::tree::List;
use super::{EIGHT, Reader, graphics};
use crate::curves::{circle, cut_rectangle, rounded_rectangle};
use crate::model::{Hole, MM, Pad, Role};
use crate::report::{ImportError, Result, damaged, quoted};
use crate::scene::LayerId;
use planarem_geometry::{Point, Shape, Transform, convex_hull, rotation};

const CORNERS: [&str; 4] = ["top_right", "top_left", "bottom_left", "bottom_right"];

impl<'a> Reader<'a> {
    pub(super) fn via(&mut self, via: List<'a>) -> Result<()> {
        let (at, ends) = (via.point("at")?, self.copper_of(via));
        let (Some(&first), Some(&last)) = (ends.first(), ends.last()) else {
            return Err(damaged("a via names no copper layer"));
        };
        // Old boards leave out a drill that is the default.
        let drill = via.value("drill")?.or(self.default_drill).unwrap_or(0.0) * MM;
        let hole = self.hole(
            via,
            Some([first, last]),
            Transform::from_translation(at),
            Point::splat(drill),
        )?;
        for layer in first..=last {
            let radius =
                self.on_layer(via, layer).unwrap_or(via).get("size")?.number(0)? * MM / 2.0;
            self.ring(via, layer, [first, last], vec![Shape::polygon(circle(at, radius))], &hole)?;
        }
        Ok(())
    }

    /// `part` says which footprint it belongs to, and `placement` where that is.
    pub(super) fn pad(&mut self, pad: List<'a>, part: &Pad, placement: Transform) -> Result<()> {
        // A pad's position is relative to its footprint, but its angle is not.
        let at = placement.transform_point2(pad.point("at")?);
        let placement = Transform::from_translation(at) * rotation(pad.degrees()?);
        let (is_plated, is_unplated) = (pad.word(1) == "thru_hole", pad.word(1) == "np_thru_hole");
        let drill = drill_size(pad)?.filter(|_| is_plated || is_unplated);
        let ends = [0, self.copper.len().saturating_sub(1)];

        let hole = drill
            .map(|size| self.hole(pad, is_plated.then_some(ends), placement, size))
            .transpose()?;
        let mut copper = self.copper_of(pad);
        if is_plated && self.version > EIGHT {
            copper = (0..self.copper.len()).collect();
        }

        let (mut layers, mut hull) = (Vec::new(), None);
        for layer in copper {
            let own = self.on_layer(pad, layer);
            let size = own.unwrap_or(pad).get("size")?.size()?;
            let kind =
                own.and_then(|own| own.find("shape")).map_or(pad.word(2), |shape| shape.word(0));
            let holder = own.or(pad.find("drill")).and_then(|holder| holder.find("offset"));
            let offset = holder.map_or(Ok(Point::ZERO), List::as_point)?;
            let is_drilled_away = is_unplated
                && matches!(kind, "circle" | "oval")
                && offset == Point::ZERO
                && drill.is_some_and(|drill| size.cmple(drill).all());
            if is_drilled_away {
                continue;
            }
            let to_board = placement * Transform::from_translation(offset);
            let drawn = outline(own.unwrap_or(pad), kind, size)?;
            let shapes: Vec<Shape> = drawn.iter().map(|s| s.transformed(to_board)).collect();

            layers.push(self.copper[layer].to_owned());
            hull.get_or_insert_with(|| {
                convex_hull(shapes.iter().flat_map(|own| own.outlines.concat()).collect())
            });
            if let Some(hole) = hole.as_ref().filter(|_| is_plated) {
                self.ring(pad, layer, ends, shapes, hole)?;
            } else {
                self.note_copper(pad, layer, &shapes);
                self.draw_all(layer, shapes, pad)?;
            }
        }
        for mask in self.masks_of(pad)? {
            let drawn = outline(pad, pad.word(2), pad.get("size")?.size()?)?;
            self.draw_all(mask, drawn.iter().map(|own| own.transformed(placement)).collect(), pad)?;
        }
        if let Some(outline) = hull {
            let (number, net) = (pad.word(0).into(), self.net_of(pad).into());
            self.layout.pads.push(Pad { number, net, layers, at, outline, ..part.clone() });
        }
        Ok(())
    }

    /// What a padstack gives for `layer`, in place of the front's shape.
    fn on_layer(&self, item: List<'a>, layer: LayerId) -> Option<List<'a>> {
        let is_inner = layer > 0 && layer + 1 < self.copper.len();
        let applies = |name: &str| name == self.copper[layer] || (is_inner && name == "Inner");
        item.find("padstack")?
            .all("layer")
            .find(|entry| applies(entry.word(0)) && entry.find("size").is_some())
    }

    /// Gives its shape. A hole without a span is not plated.
    fn hole(
        &mut self,
        item: List,
        span: Option<[LayerId; 2]>,
        placement: Transform,
        size: Point,
    ) -> Result<Shape> {
        let (name, role) = match span {
            Some(span) => {
                let [first, last] = span.map(|layer| self.copper[layer]);
                let role = Role::PlatedDrill { span: Some(span.map(|layer| layer + 1)) };
                (format!("drill {first}-{last}"), role)
            }
            None => ("drill unplated".into(), Role::UnplatedDrill),
        };
        let (layer, diameter) = (self.layer(&name, role)?, size.x.min(size.y));
        let hole = Hole { at: placement.translation, diameter, is_slot: size.x != size.y };
        self.layout.layers[layer].holes.push(hole);
        let shape = Shape::polygon(rounded_rectangle(size, diameter / 2.0)).transformed(placement);
        self.layout.draw(self.layout.top, layer, shape.clone(), item.place())?;
        Ok(shape)
    }
}

/// Of `(drill 0.3)` or `(drill oval 1 2)`.
fn drill_size(pad: List) -> Result<Option<Point>> {
    let Some(drill) = pad.find("drill") else { return Ok(None) };
    let sizes = (0..3).filter(|&index| !matches!(drill.word(index), "" | "oval"));
    let sizes = sizes.map(|index| drill.number(index)).collect::<Result<Vec<_>>>()?;
    Ok(sizes.first().zip(sizes.last()).map(|(x, y)| Point::new(x * MM, y * MM)))
}

/// About the origin, before it is turned.
fn outline(pad: List, kind: &str, size: Point) -> Result<Vec<Shape>> {
    let shorter = size.x.min(size.y);
    let ring = match kind {
        "circle" => circle(Point::ZERO, size.x / 2.0),
        "oval" => rounded_rectangle(size, shorter / 2.0),
        "rect" | "roundrect" => {
            let default = if kind == "rect" || pad.find("chamfer").is_some() { 0.0 } else { 0.25 };
            let rounding =
                pad.value("roundrect_rratio")?.filter(|_| kind != "rect").unwrap_or(default);
            let cut = shorter * pad.value("chamfer_ratio")?.unwrap_or(0.2).clamp(0.0, 0.5);
            let is_cut = |corner: &str| {
                pad.find("chamfer").is_some_and(|list| list.words().any(|w| w == corner))
            };
            let chamfers = CORNERS.map(|corner| is_cut(corner).then_some(cut));
            cut_rectangle(size, shorter * rounding, chamfers)
        }
        "trapezoid" => {
            // The first delta lengthens the left side, and the second the bottom.
            let Point { x: left, y: bottom } =
                pad.find("rect_delta").map_or(Ok(Point::ZERO), List::size)? * 0.5;
            let corner = |[x, y]: [f64; 2]| {
                Point::new(x * (size.x / 2.0 - y * bottom), y * (size.y / 2.0 - x * left))
            };
            [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(corner).to_vec()
        }
        "custom" => {
            let anchor = pad.find("options").and_then(|options| options.find("anchor"));
            let is_square = anchor.is_some_and(|anchor| anchor.word(0) == "rect");
            let mut shapes = outline(pad, if is_square { "rect" } else { "circle" }, size)?;
            // A box or a vector only marks where the number and the thermal spokes go.
            let primitives = pad.find("primitives").into_iter().flat_map(List::lists);
            for item in primitives.filter(|item| !matches!(item.name(), "gr_bbox" | "gr_vector")) {
                shapes.extend(graphics::shapes(item)?.ok_or_else(|| unknown_shape(item.name()))?);
            }
            return Ok(shapes);
        }
        other => return Err(unknown_shape(other)),
    };
    Ok(vec![Shape::polygon(ring)])
}

fn unknown_shape(name: &str) -> ImportError {
    let cause = format!("the pad shape {} is not known", quoted(name));
    ImportError::new(cause, "export the board as Gerber files")
}
