//! Tells which layers of the files are which metals and vias.

use super::design::{Design, Origin};
use crate::diagnostic::{Code, Diagnostic};
use crate::project::Process;
use crate::units::some_of;
use planarem_geometry::{SegmentIndex, inner_point, perimeter, pieces};
use planarem_import::{BOTTOM, Format, Role, StackKind};

const MOST_METALS: usize = 48;
/// EAGLE counts its layers from both sides, and this is the bottom.
const EAGLE_BOTTOM: usize = 16;

impl<'a> Design<'a> {
    pub fn find(&self, layer: &str) -> Option<Origin<'a>> {
        self.origins().find(|origin| origin.layer.name == layer)
    }

    pub(super) fn add_chip(&mut self, process: &Process) -> Result<(), Diagnostic> {
        for &(name, layers) in process.metals {
            self.add_metal(name.into(), layers.iter().filter_map(|own| self.find(own)).collect());
        }
        if let Some((gaps, lowest)) =
            process.gaps.and_then(|own| self.find(own)).zip(self.metals.last_mut())
        {
            lowest.origins = vec![Origin { is_negative: true, ..gaps }];
        }
        for &(layer, ends, conductivity) in process.vias {
            let span = ends.map(|name| {
                self.metals.iter().position(|own| own.name == name).expect("the process has it")
            });
            self.find(layer)
                .into_iter()
                .for_each(|origin| self.add_vias(origin, span, Some(conductivity)));
        }
        // One layer may draw the plates of either of two capacitors.
        let is_shared =
            |layer: &str| process.metals.iter().filter(|own| own.1[0] == layer).count() > 1;
        for plate in (0..self.metals.len()).filter(|&own| is_shared(process.metals[own].1[0])) {
            if !self.is_contacted(plate)? {
                self.metals[plate].origins.clear();
            }
        }
        let slots = process
            .metals
            .iter()
            .filter_map(|own| Some(format!("{}/{}", own.1[0].split('/').next()?, process.slot?)));
        let slots = Vec::from_iter(slots.filter(|own| self.find(own).is_some()));
        if !slots.is_empty() {
            self.notes.tell(
                Code::LayerLeftOut,
                format!("the slots on {} are not cut from the metal", some_of(&slots)),
            );
        }
        let is_used = |origin: &Origin| {
            let mut used = self
                .metals
                .iter()
                .flat_map(|own| &own.origins)
                .chain(self.vias.iter().map(|own| &own.origin));
            used.any(|own| own.layer.name == origin.layer.name)
        };
        let unused = some_of(self.origins().filter(|own| !is_used(own)).map(|own| &own.layer.name));
        if !unused.is_empty() {
            self.notes.tell(
                Code::LayerLeftOut,
                format!("no metal or via of {}, and left out: {unused}", process.name),
            );
        }
        if !process.assumed.is_empty() {
            self.notes.tell(Code::GuessedDielectrics, format!("GUESSED: {}", process.assumed));
        }
        Ok(())
    }

    /// Whether a via lands on a plate, and no higher plate takes that.
    fn is_contacted(&self, plate: usize) -> Result<bool, Diagnostic> {
        let Some(origin) = self.metals[plate].origins.first() else { return Ok(false) };
        if self.metals[..plate]
            .iter()
            .flat_map(|own| &own.origins)
            .any(|own| own.layer.name == origin.layer.name)
        {
            return Ok(false);
        }
        let index = SegmentIndex::of_rings(&origin.rings(self.crop)?);
        let Some(vias) = self.vias.iter().find(|own| own.span[0] < plate && plate < own.span[1])
        else {
            return Ok(false);
        };
        Ok(pieces(&vias.origin.rings(self.crop)?).any(|via| index.encloses(inner_point(via))))
    }

    pub(super) fn add_board(&mut self) -> Result<(), Diagnostic> {
        let origins = Vec::from_iter(self.origins());
        let position = |origin: &Origin<'a>| match origin.role() {
            Role::Copper { position } => Some((position.max(1), *origin)),
            _ => None,
        };
        let mut coppers: Vec<_> = origins.iter().filter_map(position).collect();
        let unstated =
            Vec::from_iter(origins.iter().copied().filter(|own| own.role() == Role::Unstated));
        if coppers.is_empty() {
            coppers = (1..).zip(self.one_from_each_file(&unstated)?).collect();
        } else if !unstated.is_empty() {
            let names = some_of(unstated.iter().map(|origin| &origin.layer.name));
            self.notes
                .tell(Code::LayerLeftOut, format!("not known to be copper, and left out: {names}"));
        }
        let is_other = |own: &&Origin| {
            matches!(own.role(), Role::Mask { is_top: false } | Role::Other | Role::UnplatedDrill)
        };
        let others = some_of(origins.iter().filter(is_other).map(|own| &own.layer.name));
        if !others.is_empty() {
            self.notes.tell(
                Code::LayerLeftOut,
                format!("no copper or plated holes, and left out: {others}"),
            );
        }
        let named = self.stack().iter().filter(|own| own.kind == StackKind::Copper).count();
        let has_bottom = coppers.iter().any(|copper| copper.0 == BOTTOM);
        let highest = coppers.iter().map(|copper| copper.0).filter(|&p| p != BOTTOM).max();
        let count = (highest.unwrap_or(0) + usize::from(has_bottom)).max(named).max(2);
        if count > MOST_METALS {
            let cause = format!("the board has more than {MOST_METALS} copper layers");
            return Err(Diagnostic::new(
                Code::TooLarge,
                cause,
                "give only the files around the circuit",
            ));
        }
        for position in 1..=count {
            let here =
                Vec::from_iter(coppers.iter().filter(|c| c.0.min(count) == position).map(|c| c.1));
            let name = match here[..] {
                [a, b, ..] => {
                    let [a, b] = [a, b].map(|origin| origin.file.layout.file.display());
                    let cause = format!("{a} and {b} are both copper layer {position}");
                    return Err(Diagnostic::new(
                        Code::InvalidImport,
                        cause,
                        "give the files of one board",
                    ));
                }
                [origin] if origin.file.layout.format == Format::Kicad => origin.layer.name.clone(),
                _ if position == 1 => "top".into(),
                _ if position == count => "bottom".into(),
                _ => format!("inner{}", position - 1),
            };
            self.add_metal(name, here);
        }
        for origin in origins {
            let Role::PlatedDrill { span } = origin.role() else { continue };
            let from_top = |own: usize| {
                if own > count {
                    count.saturating_sub(EAGLE_BOTTOM.saturating_sub(own))
                } else {
                    own
                }
            };
            let span = span.unwrap_or([1, count]).map(|own| from_top(own).max(1) - 1);
            let extension = origin
                .file
                .layout
                .file
                .extension()
                .unwrap_or_default()
                .to_string_lossy()
                .to_lowercase();
            let is_further =
                extension.strip_prefix("tx").is_some_and(|own| own.parse::<u8>().is_ok());
            if origin.file.layout.format == Format::Excellon
                && (span != [0, count - 1] || is_further)
            {
                let [from, to] = span.map(|own| &self.metals[own].name);
                let cause = format!(
                    "the holes of {:?} are taken to run from {from:?} to {to:?}; its `via` sets that",
                    origin.layer.name
                );
                self.notes.tell(Code::GuessedLayers, cause);
            }
            self.add_vias(origin, span, None);
        }
        Ok(())
    }

    /// Where nothing says what is metal: of each file, the layer with the longest outline.
    fn one_from_each_file(
        &mut self,
        origins: &[Origin<'a>],
    ) -> Result<Vec<Origin<'a>>, Diagnostic> {
        let mut chosen = Vec::new();
        for layers in origins.chunk_by(|a, b| std::ptr::eq(a.file, b.file)) {
            let mut longest = (0.0, layers[0]);
            for &origin in layers {
                let outline = origin.rings(self.crop)?.iter().map(|ring| perimeter(ring)).sum();
                longest = if outline > longest.0 { (outline, origin) } else { longest };
            }
            if layers.len() > 1 {
                let name = &longest.1.layer.name;
                let others =
                    some_of(layers.iter().map(|own| &own.layer.name).filter(|&own| own != name));
                let cause = format!(
                    "GUESSED: layer {name:?} is the metal, as it has the longest outline; left out: {others}"
                );
                self.notes.tell(Code::GuessedLayers, cause);
            }
            chosen.push(longest.1);
        }
        if chosen.len() > 1 {
            self.notes
                .tell(Code::GuessedLayers, "GUESSED: the files were given from top to bottom");
        }
        Ok(chosen)
    }
}
