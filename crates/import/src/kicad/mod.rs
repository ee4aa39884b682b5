//! KiCad boards, from version 4 on. Their y points down, and is negated as it is read.

mod graphics;
mod pads;
mod rings;
mod stack;
mod tree;

use crate::layout::Layout;
use crate::model::{Label, MM, Options, Pad, Role};
use crate::report::{Result, damaged, quoted};
use crate::scene::LayerId;
use crate::strokes;
use planarem_geometry::{Shape, Transform, even_odd, rotation};
use rings::Rings;
use std::collections::{HashMap, HashSet};
use tree::{List, Tree};

const EDGE: &str = "Edge.Cuts";
const MASKS: [&str; 2] = ["F.Mask", "B.Mask"];
/// Before this version of the format, copper layers go by the names that the user gave them.
const FIXED_NAMES: f64 = 20200000.0;
/// From this version on, no zone's fill is stored shrunk by half its least width.
const FULL_FILLS: f64 = 20250210.0;
/// KiCad 8, and KiCad 9.
const EIGHT: f64 = 20240108.0;
const NEWEST_KNOWN: f64 = 20241229.0;

pub fn read(text: &str, options: &Options, layout: &mut Layout) -> Result<()> {
    let tree = Tree::parse(text)?;
    let board = tree.root();
    let version = board.value("version")?.unwrap_or(0.0);
    if version > NEWEST_KNOWN {
        let message = "the board is newer than KiCad 9; compare the result with its Gerber files";
        layout.warn(message, board.place());
    }
    let is_copper = |layer: &List| {
        layer.word(0).ends_with(".Cu") || (version < FIXED_NAMES && layer.word(1) != "user")
    };
    let copper: Vec<&str> =
        board.get("layers")?.lists().filter(is_copper).map(|layer| layer.word(0)).collect();
    if copper.is_empty() {
        return Err(damaged("the board has no copper layer"));
    }
    for (index, name) in copper.iter().enumerate() {
        layout.add_layer(name, Role::Copper { position: index + 1 })?;
    }
    layout.stack = stack::read(board)?;
    layout.thickness =
        board.find("general").map_or(Ok(None), |own| own.value("thickness"))?.map(|own| own * MM);

    let mut reader = Reader {
        layout,
        options,
        version,
        copper,
        net_names: board.all("net").map(|net| (net.word(0), net.word(1))).collect(),
        default_drill: board.find("setup").map_or(Ok(None), |setup| setup.value("via_drill"))?,
        rings: text.contains("remove_unused_layers").then(Rings::default),
        footprints: 0,
    };
    reader.list_nets(board);
    options.check_nets(&reader.layout.nets)?;
    board.lists().try_for_each(|item| match item.name() {
        "footprint" | "module" => reader.footprint(item),
        _ => reader.item(item, &Owner::default()),
    })?;
    reader.draw_connected_rings()
}

struct Reader<'a> {
    layout: &'a mut Layout,
    options: &'a Options,
    version: f64,
    /// From the top. An index here is also the layer's id in the layout.
    copper: Vec<&'a str>,
    /// By their numbers.
    net_names: HashMap<&'a str, &'a str>,
    /// In millimetres.
    default_drill: Option<f64>,
    /// `None` if every ring is drawn.
    rings: Option<Rings<'a>>,
    /// How many have been read.
    footprints: usize,
}

/// The footprint or the board that holds an item.
#[derive(Default)]
struct Owner {
    part: Pad,
    placement: Transform,
    /// One of its pads is on a net that is kept, and so its copper without a net is kept too.
    is_kept: bool,
}

impl<'a> Reader<'a> {
    fn list_nets(&mut self, board: List<'a>) {
        let mut nets: HashSet<&str> = self.net_names.values().copied().collect();
        for item in board.lists() {
            nets.insert(self.net_of(item));
            nets.extend(item.all("pad").map(|pad| self.net_of(pad)));
        }
        self.layout.nets =
            nets.into_iter().filter(|net| !net.is_empty()).map(String::from).collect();
    }

    /// Of `(net 2)`, `(net 2 "GND")` or `(net "GND")`.
    fn net_of(&self, item: List<'a>) -> &'a str {
        let Some(net) = item.find("net") else { return "" };
        net.words().nth(1).or(self.net_names.get(net.word(0)).copied()).unwrap_or(net.word(0))
    }

    /// From the top.
    fn copper_of(&self, item: List) -> Vec<LayerId> {
        let is_on = |&layer: &LayerId| {
            let is_outer = layer == 0 || layer + 1 == self.copper.len();
            item.layer_names().any(|name| match name {
                "*.Cu" => true,
                "F&B.Cu" => is_outer,
                "*In.Cu" => !is_outer,
                _ => name == self.copper[layer],
            })
        };
        (0..self.copper.len()).filter(is_on).collect()
    }

    /// A layer that is not copper, which is added when it is first drawn on.
    fn layer(&mut self, name: &str, role: Role) -> Result<LayerId> {
        let known = self.layout.layers.iter().position(|layer| layer.name == name);
        known.map_or_else(|| self.layout.add_layer(name, role), Ok)
    }

    /// The solder masks that an item opens.
    fn masks_of(&mut self, item: List) -> Result<Vec<LayerId>> {
        let is_opened = |mask: &&str| {
            item.layer_names().any(|name| [*mask, "*.Mask", "F&B.Mask"].contains(&name))
        };
        MASKS
            .into_iter()
            .filter(is_opened)
            .map(|name| self.layer(name, Role::Mask { is_top: name == MASKS[0] }))
            .collect()
    }

    fn footprint(&mut self, footprint: List<'a>) -> Result<()> {
        let field = |old: &str, new: &str| {
            let is_it = |text: &List| {
                [("fp_text", old), ("property", new)].contains(&(text.name(), text.word(0)))
            };
            footprint.lists().find(is_it).map_or("", |text| text.word(1)).into()
        };
        let (reference, value) = (field("reference", "Reference"), field("value", "Value"));
        let is_unfitted =
            footprint.find("attr").is_some_and(|own| own.words().any(|word| word == "dnp"));
        let is_on_back = self.copper_of(footprint).first().is_some_and(|&own| own > 0);
        let is_copper = |item: List<'a>| {
            item.name().starts_with("fp_")
                && !item.name().contains("text")
                && !self.copper_of(item).is_empty()
        };
        let has_drawn_copper = footprint.lists().any(is_copper);
        self.footprints += 1;
        let owner = Owner {
            part: Pad {
                reference,
                part: self.footprints,
                has_drawn_copper,
                is_on_back,
                value,
                is_unfitted,
                footprint: footprint.word(0).into(),
                ..Pad::default()
            },
            placement: match footprint.find("at") {
                Some(at) => {
                    Transform::from_translation(at.as_point()?) * rotation(footprint.degrees()?)
                }
                None => Transform::IDENTITY,
            },
            is_kept: footprint.all("pad").any(|pad| self.options.keeps_net(self.net_of(pad))),
        };
        footprint.lists().try_for_each(|item| self.item(item, &owner))
    }

    fn item(&mut self, item: List<'a>, owner: &Owner) -> Result<()> {
        let (copper, net) = (self.copper_of(item), self.net_of(item));
        let is_text = matches!(item.name(), "gr_text" | "fp_text" | "property");
        let is_kept = self.options.keeps_net(net) || (net.is_empty() && owner.is_kept);
        if !(is_kept || is_text || copper.is_empty() || item.find("keepout").is_some()) {
            if net.is_empty() {
                self.warn(&copper, item, "copper that has no net was left out");
            }
            return Ok(());
        }
        match item.name() {
            "pad" => self.pad(item, &owner.part, owner.placement),
            "via" => self.via(item),
            "zone" if item.find("keepout").is_some() => Ok(()),
            "zone" if !copper.is_empty() => self.zone(item, &copper),
            "zone" => self.masks_of(item).and_then(|masks| {
                if masks.is_empty() {
                    self.drawing(item, copper, owner.placement)
                } else {
                    self.zone(item, &masks)
                }
            }),
            // What a generator has made is listed as tracks, and a picture is only a guide.
            "generated" | "image" | "layers" | "setup" | "general" => Ok(()),
            _ if is_text => self.text(item, &copper, owner.placement),
            _ => self.drawing(item, copper, owner.placement),
        }
        .map_err(|error| error.at(item.place()))
    }

    fn text(&mut self, item: List, copper: &[LayerId], placement: Transform) -> Result<()> {
        let is_hidden = |list: List| list.is_set("hide") || list.words().any(|word| word == "hide");
        let is_shown = !item.find("effects").into_iter().chain([item]).any(is_hidden);
        if let Some(layer) = item.layer_names().next().filter(|_| is_shown) {
            let text = item.word(usize::from(item.name() != "gr_text")).into();
            let at = placement.transform_point2(item.point("at")?);
            self.layout.labels.push(Label { text, layer: layer.into(), at, depth: 0 });
            // The outlines of a TrueType font are saved with the text, in the board's coordinates.
            let Some(cache) = item
                .find("render_cache")
                .filter(|_| !item.get("layer").is_ok_and(|own| own.word(1) == "knockout"))
            else {
                self.warn(copper, item, "text is read as a label, and not drawn");
                return Ok(());
            };
            for glyph in cache.all("polygon").filter(|_| !copper.is_empty()) {
                let rings = glyph
                    .all("pts")
                    .map(|own| own.lists().map(List::as_point).collect())
                    .collect::<Result<Vec<_>>>()?;
                self.draw_all(copper[0], vec![even_odd(&rings)?], item)?;
            }
        }
        Ok(())
    }

    fn warn(&mut self, layers: &[LayerId], item: List, message: &str) {
        layers.iter().for_each(|&layer| self.layout.warn_on(layer, message, item.place()));
    }

    fn drawing(
        &mut self,
        item: List<'a>,
        mut layers: Vec<LayerId>,
        placement: Transform,
    ) -> Result<()> {
        for name in item.layer_names() {
            if name == EDGE {
                layers.push(self.layer(EDGE, Role::Outline)?);
            } else if name.ends_with(".Cu") && layers.is_empty() {
                let message = "an item on a copper layer that the board lacks was left out";
                self.layout.warn(message, item.place());
            } else if !self.copper.contains(&name) && !name.ends_with(".Mask") {
                self.layout.unread_layers.insert(name.into());
            }
        }
        let copper = self.copper.len();
        layers.extend(self.masks_of(item)?);
        for layer in layers {
            let Some(shapes) = graphics::shapes(item)? else {
                let message = format!("an item of type {} was left out", quoted(item.name()));
                self.warn(&[layer], item, &message);
                continue;
            };
            let style = item.find("stroke").and_then(|stroke| stroke.find("type"));
            if style.is_some_and(|style| !matches!(style.word(0), "solid" | "default"))
                || item.find("fill").is_some_and(|fill| fill.word(0).contains("hatch"))
            {
                self.warn(&[layer], item, "a dashed line or a hatched fill was drawn solid");
            }
            let placed = Vec::from_iter(shapes.iter().map(|shape| shape.transformed(placement)));
            if layer < copper && matches!(item.name(), "segment" | "arc") {
                self.note_copper(item, layer, &placed);
            }
            self.draw_all(layer, placed, item)?;
        }
        Ok(())
    }

    /// A zone's points are the board's, also within a footprint.
    fn zone(&mut self, zone: List<'a>, layers: &[LayerId]) -> Result<()> {
        if zone.find("attr").is_none_or(|own| own.find("teardrop").is_none()) {
            self.layout.poured_nets.insert(self.net_of(zone).into());
        }
        let is_shrunk = match zone.find("filled_areas_thickness") {
            Some(flag) => flag.word(0) == "yes",
            None => self.version < FULL_FILLS,
        };
        let width = if is_shrunk { zone.length("min_thickness")? } else { 0.0 };
        let is_fill = |fill: &List| matches!(fill.name(), "filled_polygon" | "fill_segments");
        if !zone.lists().any(|fill| is_fill(&fill)) {
            let message = "a zone has no fill; fill the zones in KiCad and save the board";
            self.warn(layers, zone, message);
        }
        for fill in zone.lists().filter(is_fill) {
            let layer = self.copper_of(fill).first().copied().unwrap_or(layers[0]);
            if fill.name() == "filled_polygon" {
                let shapes = graphics::outlined(graphics::points(fill)?, true, width);
                if layer < self.copper.len() {
                    self.note_copper(zone, layer, &shapes);
                }
                self.draw_all(layer, shapes, fill)?;
                continue;
            }
            for segment in fill.all("pts") {
                let ends = segment.lists().map(List::as_point).collect::<Result<Vec<_>>>()?;
                let lines = ends.windows(2).map(|ends| strokes::line(ends[0], ends[1], width));
                self.draw_all(layer, lines.collect(), segment)?;
            }
        }
        Ok(())
    }

    fn draw_all(&mut self, layer: LayerId, shapes: Vec<Shape>, item: List) -> Result<()> {
        let (top, place) = (self.layout.top, item.place());
        shapes.into_iter().try_for_each(|shape| self.layout.draw(top, layer, shape, place))
    }
}
