//! The metal layers and the vias that some layout files hold.

use super::Notes;
use super::files::File;
use super::surroundings::Drawn;
use crate::diagnostic::{Code, Diagnostic};
use crate::layout_file::import_error;
use crate::project::Process;
use crate::units::{Unit, some_of};
use planarem_geometry::segment::{length, middle};
use planarem_geometry::{Rect, Ring, Segment, Shape, edges, pieces, unite};
use planarem_import::{Layer, Role, StackLayer};
use std::ops::Range;

/// A layer of a layout file.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub file: &'a File,
    pub layer: &'a Layer,
    /// Its shapes are where the metal is absent.
    pub is_negative: bool,
}

/// One metal of the stack.
#[derive(Clone)]
pub struct MetalLayer<'a> {
    pub name: String,
    /// Empty if no file holds the layer.
    pub origins: Vec<Origin<'a>>,
    /// The metal's outlines within the crop.
    pub rings: Vec<Ring>,
    /// Of a plane: its import's own crop.
    pub window: Option<Rect>,
}

#[derive(Clone)]
pub struct Vias<'a> {
    pub origin: Origin<'a>,
    /// The first and the last metal.
    pub span: [usize; 2],
    pub conductivity: Option<f64>,
    /// A box round each via within the crop.
    pub boxes: Vec<Rect>,
}

#[derive(Clone)]
pub struct Design<'a> {
    pub files: &'a [File],
    /// The metals from the top down.
    pub metals: Vec<MetalLayer<'a>>,
    pub vias: Vec<Vias<'a>>,
    /// Metal that no import holds.
    pub shapes: Vec<(usize, Ring)>,
    pub drawn: Vec<Drawn<'a>>,
    pub process: Option<&'static Process>,
    pub unit: Unit,
    pub crop: Option<Rect>,
    pub notes: Notes,
}

impl Origin<'_> {
    pub fn role(self) -> Role {
        self.file.role(self.layer)
    }

    pub fn rings(self, crop: Option<Rect>) -> Result<Vec<Ring>, Diagnostic> {
        let (layout, name) = (&self.file.layout, &self.layer.name);
        let region = match crop {
            Some(crop) if self.is_negative => layout.negative(name, crop),
            _ => layout.region(name, crop),
        };
        Ok(region.map_err(import_error)?.rings)
    }
}

impl<'a> Design<'a> {
    pub fn new(
        files: &'a [File],
        process: Option<&'static Process>,
        unit: Unit,
        crop: Option<Rect>,
        notes: Notes,
    ) -> Result<Self, Diagnostic> {
        let mut design = Self {
            files,
            metals: Vec::new(),
            vias: Vec::new(),
            shapes: Vec::new(),
            drawn: Vec::new(),
            process,
            unit,
            crop,
            notes,
        };
        match process {
            Some(process) => design.add_chip(process)?,
            None => design.add_board()?,
        }
        design.crop_to(crop)?;
        let Some(bounds) = design.bounds() else {
            let remedy =
                "give a copper file; `planarem inspect` shows what a file holds, and where";
            return Err(Diagnostic::new(
                Code::InvalidImport,
                "there is no metal to simulate",
                remedy,
            ));
        };
        // A negative layer is metal as far as the crop reaches.
        if crop.is_none()
            && design.metals.iter().flat_map(|own| &own.origins).any(|own| own.is_negative)
        {
            let margin = if process.is_some() { 0.05 * bounds.longer_side() } else { 0.0 };
            let mut crop = design.outline().unwrap_or(bounds).grown(margin);
            for (axis, side) in
                [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().filter(|_| process.is_some())
            {
                let border = bounds.interval(axis)[side];
                if design.has_open_slots(axis, border, bounds.longer_side()) {
                    [&mut crop.low, &mut crop.high][side][axis] = border;
                }
            }
            design.crop_to(Some(crop))?;
        }
        Ok(design)
    }

    /// Whether two narrow gaps end side by side on a `border`, as a coplanar line's do. The rings are still those of the gaps.
    fn has_open_slots(&self, axis: usize, border: f64, size: f64) -> bool {
        let all = self.metals.iter().flat_map(|own| &own.rings).flat_map(|ring| edges(ring));
        let ends =
            Vec::from_iter(all.filter(|&own| {
                own.iter().all(|end| end[axis] == border) && length(own) < 0.03 * size
            }));
        let are_beside = |a: &Segment, b: &Segment| {
            a != b && middle(*a).distance(middle(*b)) < 10.0 * length(*a)
        };
        ends.iter().any(|a| ends.iter().any(|b| are_beside(a, b)))
    }

    pub fn origins(&self) -> impl Iterator<Item = Origin<'a>> + use<'a> {
        let layers = |file: &'a File| {
            file.layout.layers().map(move |layer| Origin {
                file,
                layer,
                is_negative: layer.is_negative,
            })
        };
        self.files.iter().flat_map(layers)
    }

    /// The longest that a file gives, which may be empty.
    pub fn stack(&self) -> &'a [StackLayer] {
        self.files
            .iter()
            .map(|file| &file.layout.stack[..])
            .max_by_key(|own| own.len())
            .unwrap_or_default()
    }

    pub fn bounds(&self) -> Option<Rect> {
        Rect::around(self.metals.iter().flat_map(|metal| metal.rings.iter().flatten().copied()))
    }

    /// The box round the board's edge, if a file holds that.
    pub fn outline(&self) -> Option<Rect> {
        let edges = self.origins().filter(|own| own.role() == Role::Outline);
        edges
            .filter_map(|own| {
                Shape::metal_bounds(&own.file.layout.shapes(&own.layer.name, None).ok()?)
            })
            .reduce(Rect::union)
    }

    /// The boxes of the vias that reach a metal.
    pub fn vias_at(&self, metal: usize) -> impl Iterator<Item = &Rect> {
        let reaches = move |vias: &&Vias| (vias.span[0]..=vias.span[1]).contains(&metal);
        self.vias.iter().filter(reaches).flat_map(|vias| &vias.boxes)
    }

    /// The names of the metals or ground planes at which some `vias` end, if they join two. `metals` lie between the planes.
    pub fn ends_of(
        &self,
        &Vias { span: [first, last], .. }: &Vias,
        metals: &Range<usize>,
    ) -> Option<[&str; 2]> {
        let met = metals
            .clone()
            .filter(|own| (first..=last).contains(own) && !self.metals[*own].rings.is_empty());
        let [above, below] =
            [(first < metals.start).then_some("above"), (last >= metals.end).then_some("below")];
        let mut ends = above.into_iter().chain(met.map(|own| &*self.metals[own].name)).chain(below);
        Some([ends.next()?, ends.last()?])
    }

    pub fn tell_of_idle_vias(&mut self, metals: &Range<usize>) {
        let idle = self
            .vias
            .iter()
            .filter(|own| own.boxes.is_empty() || self.ends_of(own, metals).is_none());
        let names = some_of(idle.map(|own| &own.origin.layer.name));
        if !names.is_empty() {
            self.notes.tell(Code::LayerLeftOut, format!("no via of these joins two conductors that are kept, so they are left out: {names}"));
        }
    }

    /// The readers' warnings on the metals that no import holds, which `check` therefore cannot give.
    pub fn tell_of_unread(&mut self, metals: &Range<usize>) {
        let left_out = self
            .metals
            .iter()
            .enumerate()
            .filter(|(own, metal)| !metals.contains(own) || metal.rings.is_empty());
        for Origin { file, layer, .. } in left_out.flat_map(|own| &own.1.origins) {
            for warning in
                file.layout.warnings().iter().filter(|own| own.layer.as_ref() == Some(&layer.name))
            {
                self.notes.tell(
                    Code::InexactImport,
                    format!("{warning}; the ground plane was chosen without that"),
                );
            }
        }
    }

    /// Whether a metal is a capacitor's top plate, on which vias end.
    pub fn is_plate(&self, metal: usize) -> bool {
        self.process.is_some_and(|own| own.plates.contains(&&*self.metals[metal].name))
    }

    pub fn crop_to(&mut self, crop: Option<Rect>) -> Result<(), Diagnostic> {
        self.crop = crop;
        for (number, metal) in self.metals.iter_mut().enumerate() {
            let mut all: Vec<_> =
                metal.origins.iter().map(|own| own.rings(crop)).collect::<Result<_, _>>()?;
            all.extend(
                self.shapes.iter().filter(|own| own.0 == number).map(|own| vec![own.1.clone()]),
            );
            metal.rings = match all.len() {
                ..=1 => all.pop().unwrap_or_default(),
                _ => {
                    unite(all.iter().map(|own| Shape::merged(own)).collect(), None)
                        .map_err(|own| import_error(own.into()))?
                        .rings
                }
            };
        }
        for Vias { origin: Origin { file, layer, .. }, boxes, .. } in &mut self.vias {
            let window = crop.map(|crop| crop.moved(-file.offset));
            let shapes = file.layout.shapes(&layer.name, window).map_err(import_error)?;
            let rings = unite(shapes, None).unwrap_or_default().rings;
            let around = |piece: &[Ring]| Rect::around(piece[0].iter().map(|&p| p + file.offset));
            *boxes = pieces(&rings).filter_map(around).collect();
            boxes.retain(|via| crop.is_none_or(|crop| crop.contains(via.center())));
        }
        Ok(())
    }

    pub fn add_metal(&mut self, name: String, origins: Vec<Origin<'a>>) {
        self.metals.push(MetalLayer { name, origins, rings: Vec::new(), window: None });
    }

    pub fn add_vias(&mut self, origin: Origin<'a>, span: [usize; 2], conductivity: Option<f64>) {
        self.vias.push(Vias { origin, span, conductivity, boxes: Vec::new() });
    }
}
