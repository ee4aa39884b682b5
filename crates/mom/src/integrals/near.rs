//! The pairs of cells too close for a Taylor series. Congruent pairs share one set of weights.

use super::congruence::{Key, SWAPPED, are_parallel, integrate};
use super::table::{Kind, pair_number};
use super::weights::{MOMENTS, NodeWeights, WeightSpan};
use super::{Cell, Crossed, Element, FIRST_MOMENT_WEIGHT, KernelTable, Moments};
use crate::parallel::{filled, firsts, split, spread, starts};
use crate::vectorised;
use bytemuck::{Pod, Zeroable};
use num_complex::Complex64;
use planarem_geometry::{Rect, RectIndex};
use planarem_green::RadialGrid;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::array::from_fn;

/// Two cells are near when their centres are closer than this times the root sum square of their
/// diagonals. Beyond it the series of formulation.md (D5) is good to about 1e-4. Not a round
/// number, so that a regular grid puts no pair on the boundary.
pub const NEAR_RANGE: f64 = 2.61;
const CLASSES_PER_TASK: usize = 4096;
/// Cells are classified in at most this many batches, whatever the number of threads.
const BATCHES: usize = 64;
const FEWEST_IN_BATCH: usize = 512;
const PAIRS_IN_RUN: usize = 1024;
/// A forecast samples so many cells, or fewer of a large mesh, against all.
const SAMPLES: [usize; 2] = [61, 251];
const SAMPLED_PAIRS: usize = 10_000_000;

#[inline(always)]
pub fn are_near(a: &Cell, b: &Cell) -> bool {
    let sizes = a.size.length_squared() + b.size.length_squared();
    a.center.distance_squared(b.center) < NEAR_RANGE * NEAR_RANGE * sizes
}

/// A source cell near some test cell.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Neighbour {
    pub cell: u32,
    /// The class of the pair, times 8. Bits 0 and 1 mirror its moments in x and y; bit 2 swaps
    /// them.
    pub code: u32,
}

impl Neighbour {
    #[inline(always)]
    pub fn class(self) -> usize {
        self.code as usize / 8
    }

    #[inline(always)]
    pub(crate) fn is_swapped(self) -> bool {
        self.code & SWAPPED != 0
    }

    /// Of x and y, in the frame of its class.
    #[inline(always)]
    pub(crate) fn mirror_signs(self) -> [f64; 2] {
        [1, 2].map(|bit| if self.code & bit == 0 { 1.0 } else { -1.0 })
    }

    /// From the moments of its class.
    #[inline(always)]
    pub fn oriented(self, mut moments: Moments) -> Moments {
        for axis in 0..2 {
            if self.code & (1 << axis) != 0 {
                moments = moments.mirrored(axis);
            }
        }
        if self.is_swapped() { moments.swapped() } else { moments }
    }
}

/// Pairs with the same moments: congruent, on the same z-profiles, and of the same metal.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Class {
    pub span: WeightSpan,
    /// The number of its pair of z-profiles.
    pub pair: u32,
    /// 1 if either cell is a wall.
    pub has_wall: u8,
    /// 1 if the source alone is magnetic, 2 if the test cell is, and else 0.
    pub crossed: u8,
    /// 1 if the test cell lies above the source.
    pub is_test_above: u16,
    /// The impedance that joins a cell to itself or to its metal's other face, over their area.
    pub surface: u32,
    pub inverse_area: f64,
}

impl Class {
    pub(super) fn new(test: &Element, source: &Element) -> Self {
        let (a, b) = (&test.cell, &source.cell);

        let surface = match a.z_profile == b.z_profile {
            _ if (a.center, a.size) != (b.center, b.size) => None,
            true => std::ptr::eq(test, source).then_some(test.surface),
            false => {
                Some(test.mutual_surface).filter(|&own| own != 0 && own == source.mutual_surface)
            }
        };
        Self {
            span: WeightSpan { start: 0, count: 0, first_node: 0 },
            pair: pair_number(a, b) as u32,
            has_wall: (a.is_wall | b.is_wall) as u8,
            crossed: u8::from(a.kind.crosses(b.kind)) << u8::from(a.is_magnetic()),
            is_test_above: u16::from(a.z_profile > b.z_profile),
            surface: surface.unwrap_or(0),
            inverse_area: surface.map_or(0.0, |_| 1.0 / test.area),
        }
    }

    fn key(&self) -> [u32; 4] {
        let flags = u32::from(self.has_wall) + 2 * u32::from(self.is_test_above);
        [self.pair, flags, self.surface, (self.inverse_area as f32).to_bits()]
    }
}

/// The pairs that are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    All,
    /// Those with a cell of a feed.
    Feeds,
}

#[derive(Clone, Debug, Default)]
pub struct NearPairs {
    /// Where each test cell's neighbours start.
    pub starts: Vec<u32>,
    /// Ascending for each test cell.
    pub neighbours: Vec<Neighbour>,
    pub classes: Vec<Class>,
    pub weights: Vec<NodeWeights>,
    /// The feeds' classes come first.
    of_feeds: usize,
}

impl NearPairs {
    /// Only the pairs that `wanted` accepts, in either order, may be asked for later.
    pub fn new(
        elements: &[Element],
        grid: &RadialGrid,
        wanted: impl Fn(usize, usize) -> bool + Sync,
    ) -> Self {
        let index = RectIndex::new(elements.iter().map(|element| Rect::at(element.cell.center)));
        let per_batch = elements.len().div_ceil(BATCHES).max(FEWEST_IN_BATCH);
        let of_batch = |first: usize| {
            Batch::new(
                elements,
                (first..elements.len().min(first + per_batch))
                    .flat_map(|own| smaller_neighbours(elements, own, &index))
                    .filter(|&[a, b]| wanted(a, b)),
            )
        };
        let batches: Vec<_> =
            (0..elements.len()).into_par_iter().step_by(per_batch).map(of_batch).collect();

        // In order, so that the pair which stands for its kind is always the same one.
        let kinds: Vec<_> = batches.iter().flat_map(|batch| &batch.kinds).collect();
        let geometries = firsts(kinds.len(), |kind| &kinds[kind].0);
        let alike = firsts(kinds.len(), |kind| (geometries[kind], kinds[kind].1.key()));
        let (mut integrated, mut classes, mut numbers) =
            (Vec::new(), Vec::new(), Vec::<[u32; 2]>::new());
        for (kind, (_, class, pair)) in kinds.iter().enumerate() {
            let [geometry, number] =
                [(geometries[kind], 0, integrated.len()), (alike[kind], 1, classes.len())].map(
                    |(first, own, next)| numbers.get(first).map_or(next as u32, |known| known[own]),
                );
            integrated.extend((geometries[kind] == kind).then_some(*pair));
            classes.extend((alike[kind] == kind).then_some((*class, geometry as usize)));
            numbers.push([geometry, number]);
        }
        let mut numbers = Vec::from_iter(numbers.into_iter().map(|own| own[1]));
        let renumbered = split(&mut numbers, batches.iter().map(|batch| batch.kinds.len()));
        let ((spans, weights), (starts, neighbours)) = rayon::join(
            || integrate(&integrated, elements, grid),
            || rows(elements.len(), &batches, &renumbered),
        );
        let classes =
            classes.iter().map(|&(class, geometry)| Class { span: spans[geometry], ..class });
        Self { starts, neighbours, classes: classes.collect(), weights, of_feeds: 0 }
    }

    /// The cells from `first` on are those of the feeds.
    pub fn with_feeds(mut self, first: usize) -> Self {
        let mut numbers: Vec<_> = (0..self.classes.len() as u32).collect();
        let of_feeds = &self.neighbours[self.starts[first] as usize..];
        let mut wanted: Vec<_> = of_feeds.iter().map(|own| own.class()).collect();
        wanted.par_sort_unstable();
        wanted.dedup();
        self.of_feeds = wanted.len();
        let places = (0..wanted.len()).filter(|own| wanted.binary_search(own).is_err());
        for (place, &class) in places.zip(wanted.iter().rev()) {
            self.classes.swap(place, class);
            numbers.swap(place, class);
        }
        let renumber = |own: &mut Neighbour| own.code = 8 * numbers[own.class()] + own.code % 8;
        self.neighbours.par_iter_mut().with_min_len(1 << 16).for_each(renumber);
        self
    }

    pub fn classes_within(&self, reach: Reach) -> &[Class] {
        &self.classes[..if reach == Reach::All { self.classes.len() } else { self.of_feeds }]
    }

    /// About how many pairs there are in both orders, how many classes of parallel rectangles, and how
    /// many other classes. It goes by a sample of the cells.
    pub fn forecast(elements: &[Element]) -> [f64; 3] {
        let of_sample = |own: usize| {
            let (own, mut counts, mut copies) = (&elements[own], [0.0; 3], 0.0_f64);
            for other @ Element { cell, .. } in elements {
                if are_near(&own.cell, cell) {
                    counts[if are_parallel(own, other) { 1 } else { 2 }] += 1.0;
                }
                let is_alike =
                    (cell.size - own.cell.size).length() < 1e-6 * cell.size.min_element();
                copies += f64::from(is_alike && cell.z_profile == own.cell.z_profile);
            }
            // Copies of a cell have only some of their neighbours in common.
            let share = 0.5 / copies.sqrt();
            [counts[1] + counts[2], share * counts[1], share * counts[2]]
        };
        let count = (SAMPLED_PAIRS / elements.len().max(1)).clamp(SAMPLES[0], SAMPLES[1]);
        let samples: Vec<_> = spread(count, elements.len()).map(of_sample).collect();
        from_fn(|i| {
            samples.iter().map(|own| own[i]).sum::<f64>() * elements.len() as f64 / count as f64
        })
    }

    #[inline(always)]
    pub fn of(&self, cell: usize) -> &[Neighbour] {
        &self.neighbours[self.starts[cell] as usize..self.starts[cell + 1] as usize]
    }

    #[inline(always)]
    pub fn find(&self, test: usize, source: usize) -> Neighbour {
        let row = self.of(test);
        let place = row.binary_search_by_key(&(source as u32), |neighbour| neighbour.cell);
        row[place.expect("only wanted pairs are asked for")]
    }

    /// The moments of each class.
    pub fn evaluate(&self, table: &KernelTable, reach: Reach) -> Vec<Moments> {
        let of_class = |class: &Class| vectorised!(self.moments(class, table));
        self.classes_within(reach).par_iter().with_min_len(CLASSES_PER_TASK).map(of_class).collect()
    }

    /// Of one pair, near or not, where too few are needed to evaluate every class.
    #[inline(always)]
    pub fn of_pair(
        &self,
        cells: &[Cell],
        [test, source]: [usize; 2],
        table: &KernelTable,
    ) -> Moments {
        let (a, b) = (&cells[test], &cells[source]);
        if !are_near(a, b) {
            return table.far_moments::<false>(a, b);
        }
        let pair = self.find(test, source);
        pair.oriented(self.moments(&self.classes[pair.class()], table)).between(a, b)
    }

    #[inline(always)]
    fn moments(&self, class: &Class, table: &KernelTable) -> Moments {
        let WeightSpan { start, count, first_node } = class.span;
        let weights = &self.weights[start as usize..][..count as usize];
        let samples = |kind| &table.samples_of(kind, class.pair as usize)[first_node as usize..];
        if class.crossed > 0 {
            let moments = |on: usize, kind, lane: usize| {
                let mut sums = [Complex64::ZERO; 4];
                for (weights, sample) in weights.iter().zip(samples(kind)) {
                    let sample = Complex64::new(sample[2 * lane], sample[2 * lane + 1]);
                    sums = from_fn(|i| sums[i] + sample * f64::from(weights[4 * on + i]));
                }
                sums
            };
            let (is_above, magnetic) =
                (usize::from(class.is_test_above), usize::from(class.crossed == 1));
            let of_charges =
                [moments(0, Kind::ZCharge, 1 - is_above), moments(1, Kind::ZCharge, is_above)];
            let of_wall = if class.has_wall == 1 {
                moments(magnetic, Kind::Vertical, 0)
            } else {
                Default::default()
            };
            return Crossed::new(of_charges, of_wall, magnetic == 0).moments();
        }
        let (mut scalar, mut sums) = (Complex64::ZERO, [Complex64::ZERO; MOMENTS]);
        for (weights, sample) in weights.iter().zip(samples(Kind::Horizontal)) {
            scalar += Complex64::new(sample[2], sample[3]) * f64::from(weights[0]);
            for (sum, &weight) in sums.iter_mut().zip(weights) {
                *sum += Complex64::new(sample[0], sample[1]) * f64::from(weight);
            }
        }
        let ohms = table.impedances.surfaces[class.surface as usize] * class.inverse_area;
        // The surface impedance's part is formulation.md (D7), where ⟨ξ²⟩ = 1/12.
        let of_axes = |first: usize| [sums[first], sums[first + 1]];
        let mut moments = Moments {
            scalar,
            vector: sums[0] + ohms,
            test_first: of_axes(1),
            source_first: of_axes(3),
            both_first: of_axes(5).map(|both| both + ohms * (FIRST_MOMENT_WEIGHT / 12.0)),
            crossed_first: of_axes(7),
            ..Moments::default()
        };
        if class.has_wall == 1 {
            let mean = |kind| {
                let terms = weights.iter().zip(samples(kind));
                terms.fold([0.0; 4], |sums, (w, sample)| {
                    from_fn(|i| sums[i] + f64::from(w[0]) * sample[i])
                })
            };
            let is_test_above = class.is_test_above == 1;
            moments.set_vertical(mean(Kind::Vertical), mean(Kind::ZCharge), is_test_above);
            moments.vertical += ohms;
        }
        moments
    }
}

/// The near pairs whose larger cell, which bounds how far to look, is among some cells.
#[derive(Default)]
struct Batch {
    /// The larger cell, and the other with the number of the pair among `kinds`.
    pairs: Vec<(u32, Neighbour)>,
    /// Each kind of congruent pair, with one pair of that kind.
    kinds: Vec<(Key, Class, [u32; 2])>,
}

/// The pairs of a cell with those near it that are no larger.
fn smaller_neighbours<'a>(
    elements: &'a [Element],
    test: usize,
    index: &'a RectIndex,
) -> impl Iterator<Item = [usize; 2]> + 'a {
    let rank = move |cell: usize| (elements[cell].cell.size.length_squared(), cell);
    let (cell, radius) = (&elements[test].cell, 1.001 * NEAR_RANGE * (2.0 * rank(test).0).sqrt());
    let is_listed =
        move |&other: &usize| rank(other) <= rank(test) && are_near(cell, &elements[other].cell);
    index
        .touching(Rect::at(cell.center).grown(radius))
        .filter(is_listed)
        .map(move |other| [test, other])
}

impl Batch {
    fn new(elements: &[Element], pairs: impl Iterator<Item = [usize; 2]>) -> Self {
        let (mut batch, mut numbers) = (Self::default(), FxHashMap::default());
        for [test, source] in pairs {
            let (key, flags) = Key::of(&elements[test], &elements[source]);
            let pair = if flags & SWAPPED == 0 { [test, source] } else { [source, test] };
            let class = Class::new(&elements[pair[0]], &elements[pair[1]]);
            let number = *numbers.entry((key, class.key())).or_insert_with_key(|(key, _)| {
                batch.kinds.push((key.clone(), class, pair.map(|cell| cell as u32)));
                batch.kinds.len() as u32 - 1
            });
            let neighbour = Neighbour { cell: source as u32, code: 8 * number + flags };
            batch.pairs.push((test as u32, neighbour));
        }
        batch
    }
}

/// Every pair in both orders, as compressed rows. `classes` are those of each batch's kinds.
fn rows<'a>(
    cells: usize,
    batches: &'a [Batch],
    classes: &'a [&mut [u32]],
) -> (Vec<u32>, Vec<Neighbour>) {
    let length = cells.div_ceil(rayon::current_num_threads()).max(FEWEST_IN_BATCH);
    let run = |(batch, classes): (&'a Batch, &'a &mut [u32])| {
        batch.pairs.par_chunks(PAIRS_IN_RUN).map(|pairs| {
            let cells =
                pairs.iter().flat_map(|(test, source)| [*test as usize, source.cell as usize]);
            (
                pairs,
                &**classes,
                cells.fold([usize::MAX, 0], |[low, high], own| [low.min(own), high.max(own)]),
            )
        })
    };
    let runs: Vec<_> = batches.par_iter().zip(classes).flat_map(run).collect();
    // Each thread reads the runs that reach its own rows.
    let each = |first: usize, add: &mut dyn FnMut(usize, Neighbour)| {
        let own = |cell: u32| (cell as usize).checked_sub(first).filter(|&row| row < length);
        for &(pairs, classes, _) in
            runs.iter().filter(|(.., [low, high])| *low < first + length && *high >= first)
        {
            for &(test, Neighbour { cell, code }) in pairs {
                let code = || 8 * classes[code as usize / 8] + code % 8;
                own(test).into_iter().for_each(|row| add(row, Neighbour { cell, code: code() }));
                if let Some(row) = own(cell).filter(|_| cell != test) {
                    add(row, Neighbour { cell: test, code: code() ^ SWAPPED });
                }
            }
        }
    };
    let mut counts = vec![0; cells];
    counts
        .par_chunks_mut(length)
        .enumerate()
        .for_each(|(chunk, counts)| each(chunk * length, &mut |row, _| counts[row] += 1));
    let starts = starts(counts.iter().copied());
    let mut neighbours = filled(starts[cells]);
    let mut rows = split(&mut neighbours, counts.iter().copied());
    rows.par_chunks_mut(length).zip(counts.par_chunks_mut(length)).enumerate().for_each(
        |(chunk, (rows, left))| {
            each(chunk * length, &mut |row, neighbour| {
                left[row] -= 1;
                rows[row][left[row]] = neighbour;
            });
        },
    );
    rows.into_par_iter()
        .with_min_len(256)
        .for_each(|row| row.sort_unstable_by_key(|neighbour| neighbour.cell));
    let starts = starts.into_iter().map(|start| start as u32).collect();
    (starts, neighbours)
}
