//! Mirror symmetry of a mesh, which splits Z into an even and an odd block for each mirror:
//! formulation.md (R6).
//!
//! It is judged on the cells and the basis functions themselves, so a layout that is only nearly
//! symmetric has none. Ports and surface impedances need not share it.

use crate::basis::Basis;
use crate::integrals::{Element, HalfRooftop};
use planarem_geometry::{Point, Rect, RectIndex, Vector, in_frame};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::ops::{AddAssign, Mul};

/// Images agree to this fraction of a cell's width.
const ROUNDING: f64 = 1e-5;
/// No memory holds the blocks of more unknowns.
const MOST_UNKNOWNS: usize = 100_000;

/// One of a list's items, or its negative.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub item: u32,
    pub sign: f32,
}

/// Reflects along an axis: x for 0, and y for 1.
#[derive(Clone, Debug)]
pub struct Mirror {
    pub axis: usize,
    /// Of each cell, with its axes as they lie in the image's frame.
    pub(crate) cells: Vec<(u32, [Vector; 2])>,
    /// Of each cell: −1 if it is magnetic, since such a current is an axial vector.
    pub(crate) signs: Vec<f32>,
    pub(crate) functions: Vec<Image>,
}

/// Items in sets that the mirrors map onto themselves.
pub struct Orbits {
    /// By reflection and set, the image of the set's first item. Bit m of a reflection's number says
    /// whether mirror m takes part. `None` if the list lacks that image.
    pub images: Vec<Vec<Option<Image>>>,
    /// The same as currents.
    pub bases: Vec<Basis>,
    pub items: usize,
    /// By class and item: its orbit, and its coefficient in the class's function there.
    pub coefficients: Vec<Vec<(u32, f32)>>,
}

/// The sign of a reflection in a class of symmetry. Bit m of a class's number makes it odd in mirror m.
#[inline]
pub fn parity(class: usize, reflection: usize) -> f64 {
    if (class & reflection).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 }
}

/// A function on one cell: the divergence, and then the moments over the cell's size.
type Part = (u32, [f64; 6]);

fn summed(halves: impl Iterator<Item = HalfRooftop>, elements: &[Element]) -> Vec<Part> {
    let mut parts: Vec<_> = halves
        .map(|HalfRooftop { cell, divergence, zeroth: [a, b], first: [c, d], vertical, .. }| {
            let size = elements[cell as usize].cell.size.max_element().max(vertical.abs());
            (cell, [divergence, a / size, b / size, c / size, d / size, vertical / size])
        })
        .collect();
    parts.sort_by_key(|part| part.0);
    parts.dedup_by(|later, first| {
        let is_same = later.0 == first.0;
        first.1.iter_mut().zip(later.1).for_each(|(sum, own)| *sum += own * f64::from(is_same));
        is_same
    });
    parts
}

impl Mirror {
    /// Those of the mesh and of its box, along x and along y.
    pub fn all(elements: &[Element], basis: &Basis, walls: Option<Rect>) -> Vec<Self> {
        if basis.len() > MOST_UNKNOWNS {
            return Vec::new();
        }
        let centers = || elements.iter().map(|element| element.cell.center);
        let (index, bounds) = (RectIndex::new(centers().map(Rect::at)), Rect::around(centers()));
        let middle = walls.or(bounds).unwrap_or_default().center();
        (0..2)
            .into_par_iter()
            .filter_map(|axis| Self::new(axis, middle, &index, elements, basis))
            .collect()
    }

    fn new(
        axis: usize,
        middle: Point,
        index: &RectIndex,
        elements: &[Element],
        basis: &Basis,
    ) -> Option<Self> {
        let flip = Vector::ONE - 2.0 * Vector::AXES[axis];
        let reflected = |point: Point| middle + flip * (point - middle);
        let of_cell = |own: &Element| {
            let (cell, slack) = (&own.cell, ROUNDING * own.cell.size.min_element());
            index.touching(Rect::at(reflected(cell.center)).grown(slack)).find_map(|number| {
                let (other, corners) = (&elements[number].cell, elements[number].quad());
                let axes =
                    [cell.axis, cell.axis.perp()].map(|own| in_frame(other.axis, flip * own));
                let has_image = |&corner: &Point| {
                    corners.corners().iter().any(|other| other.distance(reflected(corner)) < slack)
                };
                ((other.z_profile, other.is_wall) == (cell.z_profile, cell.is_wall)
                    // The cells of a wire's upright pieces coincide, and differ in their shares.
&& (elements[number].area - own.area).abs() <= 10.0 * ROUNDING * own.area
&& axes[0].abs().min_element() < ROUNDING
                    && own.quad().corners().iter().all(has_image))
                .then(|| (number as u32, axes.map(Vector::round)))
            })
        };
        let cells = elements.par_iter().with_min_len(1024).map(of_cell).collect::<Option<_>>()?;
        let signs =
            elements.iter().map(|own| if own.cell.is_magnetic() { -1.0 } else { 1.0 }).collect();
        let mut mirror = Self { axis, cells, signs, functions: Vec::new() };

        let ends = |parts: &[Part]| (parts[0].0, parts[parts.len() - 1].0);
        let of_function = |own: usize| summed(basis.function(own).iter().copied(), elements);
        let functions: Vec<_> =
            (0..basis.len()).into_par_iter().with_min_len(1024).map(of_function).collect();
        let mut between = FxHashMap::<_, Vec<usize>>::default();
        functions
            .iter()
            .enumerate()
            .for_each(|(i, own)| between.entry(ends(own)).or_default().push(i));
        let image = |own: usize| {
            let wanted = summed(basis.function(own).iter().map(|half| mirror.of(half)), elements);
            let is_like = |&(other, sign): &(usize, f64)| {
                let agree = |(a, b): (&Part, &Part)| {
                    a.0 == b.0 && (0..6).all(|i| (a.1[i] - sign * b.1[i]).abs() < 10.0 * ROUNDING)
                };
                wanted.len() == functions[other].len()
                    && wanted.iter().zip(&functions[other]).all(agree)
            };
            let mut candidates =
                between.get(&ends(&wanted))?.iter().flat_map(|&i| [(i, 1.0), (i, -1.0)]);
            candidates
                .find(is_like)
                .map(|(item, sign)| Image { item: item as u32, sign: sign as f32 })
        };
        mirror.functions = (0..basis.len())
            .into_par_iter()
            .with_min_len(1024)
            .map(image)
            .collect::<Option<_>>()?;
        // Of two cells or functions that coincide, only one would be found.
        let is_mutual =
            |images: Vec<u32>| (0..).zip(&images).all(|(i, &own)| images[own as usize] == i);
        (is_mutual(mirror.cells.iter().map(|own| own.0).collect())
            && is_mutual(mirror.functions.iter().map(|own| own.item).collect()))
        .then_some(mirror)
    }

    fn of(&self, half: &HalfRooftop) -> HalfRooftop {
        let (cell, axes) = self.cells[half.cell as usize];
        reflected_half(half, cell, axes).times(self.signs[half.cell as usize].into())
    }
}

/// On the image of its `cell`, in whose frame its own cell's axes are given.
pub(crate) fn reflected_half(
    half: &HalfRooftop,
    cell: u32,
    [first, second]: [Vector; 2],
) -> HalfRooftop {
    let is_turned = first.x == 0.0 && half.axis != HalfRooftop::BOTH_AXES;
    HalfRooftop {
        cell,
        axis: half.axis ^ u32::from(is_turned),
        zeroth: (first * half.zeroth[0] + second * half.zeroth[1]).to_array(),
        first: (first.abs() * half.first[0] + second.abs() * half.first[1]).to_array(),
        ..*half
    }
}

impl Orbits {
    /// `basis` begins with the mesh's own functions, and may go on with any others.
    pub fn of_functions(mirrors: &[Mirror], basis: &Basis) -> Self {
        Self::new(mirrors, basis, |mirror, item| mirror.functions.get(item).copied())
    }

    /// Of a unit charge on each of so many cells.
    pub fn of_cells(mirrors: &[Mirror], cells: usize) -> Self {
        Self::new(mirrors, &Basis::of_charges(cells), |mirror, item| {
            Some(Image { item: mirror.cells[item].0, sign: mirror.signs[item] })
        })
    }

    fn new(
        mirrors: &[Mirror],
        basis: &Basis,
        image: impl Fn(&Mirror, usize) -> Option<Image>,
    ) -> Self {
        let taking_part = |reflection: usize| {
            mirrors
                .iter()
                .enumerate()
                .filter(move |(m, _)| reflection >> m & 1 == 1)
                .map(|own| own.1)
        };
        let reflected = |reflection: usize, item: u32| {
            taking_part(reflection).try_fold(Image { item, sign: 1.0 }, |own, mirror| {
                image(mirror, own.item as usize)
                    .map(|next| Image { sign: own.sign * next.sign, ..next })
            })
        };
        let reflections = 0..1 << mirrors.len();
        let is_first = |&item: &u32| {
            reflections.clone().filter_map(|own| reflected(own, item)).all(|own| own.item >= item)
        };
        let firsts: Vec<_> = (0..basis.len() as u32).filter(is_first).collect();
        let of_reflection = |reflection: usize| {
            let halves = |&item: &u32| {
                let halves = basis.function(item as usize).iter();
                halves.map(move |&half| taking_part(reflection).fold(half, |own, m| m.of(&own)))
            };
            let images = firsts.iter().map(|&item| reflected(reflection, item));
            (images.collect(), Basis::in_order(basis.cells, firsts.iter().map(halves)))
        };
        let (images, bases) = reflections.clone().map(of_reflection).unzip();
        let mut orbits = Self { images, bases, items: basis.len(), coefficients: Vec::new() };
        for class in reflections {
            let mut all = vec![(0, 0.0); orbits.items];
            for orbit in 0..orbits.count() {
                orbits
                    .members(class, orbit)
                    .for_each(|(item, sign)| all[item] = (orbit as u32, all[item].1 + sign as f32));
            }
            orbits.coefficients.push(all);
        }
        orbits
    }

    pub fn count(&self) -> usize {
        self.images[0].len()
    }

    pub fn classes(&self) -> usize {
        self.images.len()
    }

    pub fn first(&self, orbit: usize) -> usize {
        self.images[0][orbit].map_or(0, |own| own.item as usize)
    }

    /// The items that make up a class's function on an orbit, each with its coefficient. One that lies on a
    /// mirror comes more than once, and may cancel.
    fn members(&self, class: usize, orbit: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.images.iter().enumerate().filter_map(move |(reflection, all)| {
            all[orbit]
                .map(|own| (own.item as usize, parity(class, reflection) * f64::from(own.sign)))
        })
    }

    /// The coefficient of the orbit's first item in a class's function: 0, 1, 2 or 4.
    pub fn weight(&self, class: usize, orbit: usize) -> f64 {
        self.coefficients[class][self.first(orbit)].1.into()
    }

    /// By item: its orbit, and its share in the amount of a class's function there.
    pub fn shares(&self, class: usize) -> Vec<(usize, f64)> {
        let share = |&(orbit, own): &(u32, f32)| {
            (orbit as usize, f64::from(own) / self.weight(class, orbit as usize).max(1.0))
        };
        self.coefficients[class].iter().map(share).collect()
    }

    /// By orbit, the reactions of a class's functions with `values` on the items.
    pub fn folded<T: Copy + Default + AddAssign + Mul<f64, Output = T>>(
        &self,
        class: usize,
        values: impl IntoIterator<Item = T>,
    ) -> Vec<T> {
        let mut sums = vec![T::default(); self.count()];
        for (&(orbit, coefficient), value) in self.coefficients[class].iter().zip(values) {
            sums[orbit as usize] += value * f64::from(coefficient);
        }
        sums
    }
}
