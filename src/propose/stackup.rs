//! A board's `[stack]`, from what its files say.

use super::design::Design;
use super::surroundings::{self, Drawn};
use super::text::quoted;
use crate::diagnostic::Code;
use crate::project::laminate;
use crate::units::figures;
use planarem_import::{StackKind, StackLayer};
use std::ops::Range;

/// The usual board, for files that hold no stack.
const BOARD_THICKNESS: f64 = 1.6e-3;
const PREPREG_THICKNESS: f64 = 0.2e-3;
const FOIL_THICKNESS: f64 = 35e-6;

struct Dielectric {
    name: String,
    thickness: f64,
    /// The keys of the material, as the project gives them.
    material_keys: String,
    is_guessed: bool,
    /// What a ready laminate of its name has, where the board gives another permittivity.
    disputed_er: Option<f64>,
}

pub struct Board {
    /// The thickness of each metal.
    foils: Vec<f64>,
    /// The dielectrics under each metal but the last.
    gaps: Vec<Vec<Dielectric>>,
}

fn dielectric(entry: Option<&StackLayer>, usual_thickness: f64) -> Dielectric {
    let thickness = entry.and_then(|entry| entry.thickness).filter(|&thickness| thickness > 0.0);
    let er = entry.and_then(|entry| entry.er).filter(|&er| er >= 1.0);
    let loss = entry.and_then(|entry| entry.loss_tangent).filter(|&own| own >= 0.0);
    let name = entry.map_or("core".into(), |e| e.material.as_ref().unwrap_or(&e.name).clone());
    let ready = laminate(&name);
    // The board's own values win over those of its laminate's name.
    let material = match ready {
        _ if er.is_some() && loss.is_some() => None,
        Some((name, _)) => Some(name),
        None => er.is_none().then_some("FR-4"),
    };
    let keys = [
        ("material", material.map(quoted)),
        ("er", er.map(|own| figures(own, 6))),
        ("loss_tangent", loss.map(|own| figures(own, 6))),
    ];
    Dielectric {
        thickness: thickness.unwrap_or(usual_thickness),
        material_keys: Vec::from_iter(
            keys.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}", value?))),
        )
        .join(", "),
        is_guessed: thickness.is_none() || ready.is_none() && er.and(loss).is_none(),
        disputed_er: ready.map(|own| own.1.er).filter(|&own| {
            !name.to_uppercase().contains("FR") && er.is_some_and(|er| (er / own - 1.0).abs() > 0.1)
        }),
        name,
    }
}

impl Board {
    pub fn new(design: &Design) -> Self {
        let count = design.metals.len();
        let is_copper = |entry: &StackLayer| entry.kind == StackKind::Copper;
        let is_whole = design.stack().iter().filter(|entry| is_copper(entry)).count() == count;
        let stack = if is_whole { design.stack() } else { &[] };
        let mut coppers = stack.iter().filter(|entry| is_copper(entry));
        let foils = (0..count).map(|_| {
            let given = coppers.next().and_then(|entry| entry.thickness);
            given.filter(|&thickness| thickness > 0.0).unwrap_or(FOIL_THICKNESS)
        });
        let mut between = stack.split(is_copper).skip(1);
        let whole =
            design.files.iter().find_map(|own| own.layout.thickness).filter(|&own| own > 0.0);
        let all = whole
            .map_or(BOARD_THICKNESS, |own| (own - count as f64 * FOIL_THICKNESS).max(own / 2.0));
        let outer = PREPREG_THICKNESS.min(all / (count - 1) as f64);
        let usual = |gap: usize| match count {
            ..=3 => all / (count - 1) as f64,
            _ if gap == 1 || gap + 1 == count => outer,
            _ => (all - 2.0 * outer) / (count - 3) as f64,
        };
        let gaps = (1..count).map(|gap| match between.next().unwrap_or_default() {
            [] => vec![dielectric(None, usual(gap))],
            entries => entries
                .iter()
                .map(|entry| dielectric(Some(entry), usual(gap) / entries.len() as f64))
                .collect(),
        });
        Self { foils: foils.collect(), gaps: gaps.collect() }
    }

    /// The thickness of the dielectrics between two metals.
    pub fn distance(&self, a: usize, b: usize) -> f64 {
        self.gaps[a.min(b)..a.max(b)].iter().flatten().map(|layer| layer.thickness).sum()
    }

    /// The keys of `[stack]`, for the `metals` between the ground planes. Only with `may_draw` has it drawn dielectrics.
    pub fn text(&self, design: &mut Design, metals: Range<usize>, may_draw: bool) -> String {
        let mask = surroundings::mask(design, &metals, may_draw);
        let outline = surroundings::outline(design, &metals, self.distance(0, self.gaps.len()));
        if outline.is_some() && !may_draw {
            design.notes.tell(Code::LayerLeftOut, "the board is taken as endless, since with its outline the project is too large or fails `check`; an antenna near its edge comes out low");
        }
        let (outline, mut labels) = (outline.filter(|_| may_draw), Vec::new());
        let size = |metres: f64| figures(metres / design.unit.size, 6);
        let (mut entries, mut is_guessed) = (Vec::from_iter(mask), false);
        let mut line = |layer: &Dielectric, filling: f64| {
            is_guessed |= layer.is_guessed;
            let label = if outline.is_some() {
                format!("{} {}", layer.name, labels.len() + 1)
            } else {
                layer.name.clone()
            };
            let (name, thickness) = (quoted(&label), size(layer.thickness + filling));
            let drawn = if outline.is_some() { ", drawn = true" } else { "" };
            labels.push(label);
            let comment = if layer.is_guessed { "  # GUESSED" } else { "" };
            format!(
                "  {{ dielectric = {name}, thickness = {thickness}, {}{drawn} }},{comment}\n",
                layer.material_keys
            )
        };
        for index in metals.start.saturating_sub(1)..metals.end {
            // The resin fills the place of an inner layer without metal.
            let (metal, mut filling) = (&design.metals[index], 0.0);
            if metals.contains(&index) && !metal.rings.is_empty() {
                let (name, thickness) = (quoted(&metal.name), size(self.foils[index]));
                let plane = if metal.window.is_some() { ", plane = true" } else { "" };
                // The prepreg is on the outer side of the cores, and the air round the last foil.
                let side = if index > 0 && 2 * index >= self.foils.len() {
                    ", lies_below = true"
                } else {
                    ""
                };
                entries.push(format!(
                    "  {{ metal = {name}, thickness = {thickness}, material = \"copper\"{side}{plane} }},\n"
                ));
            } else if metals.contains(&index) && index > 0 {
                filling = self.foils[index];
            }
            for layer in self.gaps.get(index).into_iter().flatten() {
                entries.push(line(layer, std::mem::take(&mut filling)));
            }
        }
        design.drawn.extend(
            labels
                .into_iter()
                .filter_map(|label| Some(Drawn { origin: outline?, label, crop: None })),
        );
        if is_guessed {
            let cause =
                "GUESSED: the files do not give all of the dielectrics; put yours in [stack] first";
            design.notes.tell(Code::GuessedDielectrics, cause);
        }
        if let Some((name, er)) =
            self.gaps.iter().flatten().find_map(|own| Some((&own.name, own.disputed_er?)))
        {
            design.notes.tell(
                Code::GuessedDielectrics,
                format!("the board's own `er` for {name:?} is used, though that laminate has {er}"),
            );
        }
        let has_bottom = metals.end == self.foils.len()
            && design.metals.last().is_some_and(|own| !own.rings.is_empty());
        if has_bottom
            && design.stack().last().is_some_and(|entry| entry.kind == StackKind::SolderMask)
        {
            design.notes.tell(Code::LayerLeftOut, "the bottom solder mask is left out");
        }
        let side = |has_plane| if has_plane { "{ material = \"copper\" }" } else { "\"open\"" };
        let (above, below) = (side(metals.start > 0), side(metals.end < self.foils.len()));
        format!("above = {above}\nlayers = [\n{}]\nbelow = {below}\n", entries.concat())
    }
}
