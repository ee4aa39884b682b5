//! The images of the cells in the walls and in the corners, as far as the short kernels reach them.

use crate::basis::Basis;
use crate::integrals::{Cell, Current, Element, Sources};
use crate::symmetry::reflected_half;
use num_complex::Complex64;
use planarem_geometry::{Point, Quad, Rect, RectIndex, Vector, in_frame};

/// They are numbered after the mesh's cells.
#[derive(Clone, Debug)]
pub struct Images {
    pub elements: Vec<Element>,
    /// Where those of each cell start.
    starts: Vec<usize>,
    /// Of each: its cell's axes as they lie in its own frame, and the sign of its current.
    turns: Vec<([Vector; 2], f64)>,
    /// Of each, along each axis: the wall that mirrors it, if one does.
    pub(crate) sides: Vec<[Option<usize>; 2]>,
}

impl Images {
    pub(super) fn new(walls: Rect, mesh: &[Element], reach: f64) -> Self {
        let index = RectIndex::new(mesh.iter().map(|own| own.cell.bounds()));
        Self::chosen(walls, mesh, |_, _, image| {
            let bounds = image.bounds();
            bounds.distance(&walls) < reach && index.touching(bounds.grown(reach)).next().is_some()
        })
    }

    /// The same ones, of a mesh and of walls that have been moved a little.
    pub(super) fn moved(&self, walls: Rect, mesh: &[Element]) -> Self {
        Self::chosen(walls, mesh, |cell, sides, _| {
            self.sides[self.starts[cell]..self.starts[cell + 1]].contains(&sides)
        })
    }

    fn chosen(
        walls: Rect,
        mesh: &[Element],
        is_wanted: impl Fn(usize, [Option<usize>; 2], &Cell) -> bool,
    ) -> Self {
        let choices = [None, Some(0), Some(1)];
        let mirrors =
            Vec::from_iter(choices.into_iter().flat_map(|x| choices.map(|y| [x, y])).skip(1));
        let mut all =
            Self { elements: Vec::new(), starts: vec![0], turns: Vec::new(), sides: Vec::new() };
        for (number, Element { cell, outline, .. }) in mesh.iter().enumerate() {
            for &sides in &mirrors {
                let lines = [0, 1].map(|axis| sides[axis].map(|own| walls.interval(axis)[own]));
                let flip = Vector::from(lines.map(|own| if own.is_some() { -1.0 } else { 1.0 }));
                let reflected = |point: Point| {
                    flip * point + 2.0 * Vector::from(lines.map(Option::unwrap_or_default))
                };
                let image = Cell::rectangle(reflected(cell.center), flip * cell.axis, cell.size)
                    .on_profile_of(cell);
                if !is_wanted(number, sides, &image) {
                    continue;
                }
                all.sides.push(sides);
                let axes @ [a, b] = [cell.axis, cell.axis.perp()]
                    .map(|own| in_frame(image.axis, flip * own).round());
                let outline = outline.map(|quad| {
                    let mut corners =
                        Vec::from_iter(quad.corners().iter().map(|&own| reflected(own)));
                    if flip.x != flip.y {
                        corners.reverse();
                    }
                    Quad::new(&corners)
                });
                all.elements.push(Element {
                    outline,
                    ..Element::perfect(Cell { skew: cell.skew * (a.x * b.y + a.y * b.x), ..image })
                });
                all.turns
                    .push((axes, if cell.is_magnetic() { 1.0 } else { flip.element_product() }));
            }
            all.starts.push(all.elements.len());
        }
        all
    }

    /// Of each image of a cell: its number, and its sign.
    pub fn of(&self, cell: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        self.turned(cell as u32).map(|(image, (_, sign))| (image as usize, sign))
    }

    fn turned(&self, cell: u32) -> impl Iterator<Item = (u32, ([Vector; 2], f64))> + '_ {
        (self.starts[cell as usize]..self.starts[cell as usize + 1])
            .map(|own| ((self.starts.len() - 1 + own) as u32, self.turns[own]))
    }

    /// Each function with its images.
    pub fn added_to(&self, basis: &Basis) -> Basis {
        let of_function = |function: usize| {
            let own = basis.function(function).iter();
            let images = own.clone().flat_map(|half| {
                self.turned(half.cell)
                    .map(|(image, (axes, sign))| reflected_half(half, image, axes).times(sign))
            });
            own.copied().chain(images)
        };
        Basis::in_order(basis.cells + self.elements.len(), (0..basis.len()).map(of_function))
    }

    /// The cells and the currents of some `sources` and of their images.
    pub fn with_sources(&self, sources: Sources) -> (Vec<u32>, Vec<Current>) {
        let (mut cells, mut currents) = (sources.cells.to_vec(), sources.currents.to_vec());
        for (&cell, own) in sources.cells.iter().zip(sources.currents.chunks(sources.functions())) {
            for (image, ([a, b], sign)) in self.turned(cell) {
                let mixed = |[x, y]: [Complex64; 2], [a, b]: [Vector; 2]| {
                    [x * a.x + y * b.x, x * a.y + y * b.y]
                };
                let reflected = |own: &Current| Current {
                    zeroth: mixed(own.zeroth, [a, b]),
                    first: mixed(own.first, [a.abs(), b.abs()]),
                    ..*own
                };
                cells.push(image);
                currents.extend(own.iter().map(|own| reflected(own).scaled(sign.into())));
            }
        }
        (cells, currents)
    }
}
