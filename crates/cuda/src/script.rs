//! Notes the steps of some tasks on small matrices, and the earliest wave in which each may be taken.

use crate::memory::{Address, Array};
use crate::queue::{Kernel, Shape};
use bytemuck::{NoUninit, Pod, Zeroable};
use num_complex::Complex64;
use planarem_linalg::{Interpolation, Panel, Part, RowTerm as Term, Task};
use planarem_solve::backend::{PointSource, Sampling};
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

/// These five are as in the kernels.
const PRODUCT_ROWS: usize = 32;
const WIDE_COLUMNS: usize = 32;
const THIN_COLUMNS: usize = 8;
const ROOT_SIZE: usize = 48;
const POINT_COLUMNS: usize = 8;

pub const KERNELS: [Kernel; 9] = [
    Kernel::WideProducts,
    Kernel::ThinProducts,
    Kernel::GramMatrices,
    Kernel::AddPanels,
    Kernel::AddRows,
    Kernel::FillNoise,
    Kernel::InverseRoots,
    Kernel::Interpolations,
    Kernel::PointReactions,
];

/// A matrix by columns. It gets its memory once the tasks of its batch are known.
pub struct DevicePanel {
    home: Arc<Home>,
    size: [usize; 2],
}

/// Each script has a count of its own, so that threads do not contend for one.
pub type Share = Arc<Arc<Array<Complex64>>>;

pub struct Home {
    /// Among the panels of its script.
    number: usize,
    /// An array that many share, and its first entry there.
    pub place: OnceLock<(Share, usize)>,
}

/// Where a step finds its numbers.
#[derive(Clone, Copy)]
pub enum Source {
    Placed(Address<Complex64>),
    /// A panel of this script, and an entry in it.
    New([u32; 2]),
    /// Places among its words, and among its choices.
    Words(usize),
    Choices(usize),
}

/// The rows and the columns of a matrix lie so many entries apart.
#[derive(Clone, Copy)]
struct View {
    source: Source,
    steps: [usize; 2],
    size: [usize; 2],
}

pub struct Note {
    /// Its wave times the number of kernels, and its kernel's number.
    pub launch: u32,
    pub blocks: u32,
    /// What it writes and what it reads, each with the steps between its rows and between its columns.
    pub operands: [(Source, [u32; 2]); 3],
    pub sizes: [u32; 3],
    pub scale: f64,
}

pub struct NewPanel {
    pub home: Arc<Home>,
    pub entries: usize,
    /// The first waves that may read it, and that may write it.
    waves: [usize; 2],
}

/// The rows that an interpolation chooses, and the places for their number and for them.
type Choice = (Arc<OnceLock<Vec<usize>>>, Range<usize>);

#[derive(Default)]
pub struct Script {
    pub notes: Vec<Note>,
    /// By launch, the steps and their blocks.
    pub counts: Vec<[usize; 2]>,
    pub panels: Vec<NewPanel>,
    /// What the steps bring from the host.
    pub words: Vec<u64>,
    pub choices: Vec<Choice>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RowTerm {
    pub to: u32,
    pub from: u32,
    pub weight: f64,
}

impl DevicePanel {
    pub fn within(array: Arc<Array<Complex64>>, first: usize, size: [usize; 2]) -> Self {
        assert!(first + size[0] * size[1] <= array.len);
        Self { home: Arc::new(Home { number: 0, place: (array.into(), first).into() }), size }
    }
}

impl Panel for DevicePanel {
    fn size(&self) -> [usize; 2] {
        self.size
    }
}

impl View {
    const NONE: Self = Self::of(Source::Placed(Address::NULL));

    const fn of(source: Source) -> Self {
        Self { source, steps: [0; 2], size: [0; 2] }
    }

    fn new(part: Part<impl Deref<Target = DevicePanel>>) -> Self {
        let (DevicePanel { home, .. }, first, steps) = part.located();
        let source = match home.place.get() {
            Some((array, own)) => Source::Placed(array.start.offset(own + first)),
            None => Source::New([home.number as u32, first as u32]),
        };
        Self { source, steps, size: part.size() }
    }

    fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let Source::New([panel, first]) = self.source else {
            unreachable!("only new panels are cut")
        };
        let first = first + (rows.start * self.steps[0] + columns.start * self.steps[1]) as u32;
        Self { source: Source::New([panel, first]), size: [rows.len(), columns.len()], ..self }
    }

    fn diagonal(self) -> Self {
        Self { steps: [self.steps[0] + self.steps[1], 0], size: [self.size[0], 1], ..self }
    }

    fn transposed(self) -> Self {
        Self { steps: [self.steps[1], self.steps[0]], size: [self.size[1], self.size[0]], ..self }
    }
}

impl Script {
    /// It keeps its memory.
    pub fn clear(&mut self) {
        self.notes.clear();
        self.counts.clear();
        self.panels.clear();
        self.words.clear();
        self.choices.clear();
    }

    fn note(
        &mut self,
        kernel: Kernel,
        blocks: usize,
        views: [View; 3],
        sizes: [usize; 3],
        scale: f64,
    ) {
        if blocks == 0 {
            return;
        }
        let new = views.map(|view| {
            if let Source::New([panel, _]) = view.source { Some(panel as usize) } else { None }
        });
        let uses =
            || new.into_iter().zip([1, 0, 0]).filter_map(|(panel, writes)| Some((panel?, writes)));
        let wave =
            uses().map(|(panel, writes)| self.panels[panel].waves[writes]).max().unwrap_or(0);
        for (panel, writes) in uses() {
            for own in &mut self.panels[panel].waves[1 - writes..] {
                *own = (*own).max(wave + 1);
            }
        }
        let launch = wave * KERNELS.len()
            + KERNELS.iter().position(|&own| own == kernel).expect("it is listed");
        self.counts.resize(self.counts.len().max(launch + 1), [0; 2]);
        self.counts[launch] = [self.counts[launch][0] + 1, self.counts[launch][1] + blocks];
        let operands = views.map(|view| (view.source, view.steps.map(|step| step as u32)));
        let ([launch, blocks], sizes) =
            ([launch, blocks].map(|own| own as u32), sizes.map(|own| own as u32));
        self.notes.push(Note { launch, blocks, operands, sizes, scale });
    }

    fn entrywise(
        &mut self,
        kernel: Kernel,
        views: [View; 3],
        [rows, columns]: [usize; 2],
        scale: f64,
    ) {
        self.note(
            kernel,
            (rows * columns).div_ceil(Shape::ROW_BLOCK),
            views,
            [rows, columns, 0],
            scale,
        );
    }

    fn bring<T: NoUninit>(&mut self, values: &[T]) -> View {
        let first = self.words.len();
        self.words.extend_from_slice(bytemuck::cast_slice(values));
        View::of(Source::Words(first))
    }

    fn scratch(&mut self, size: [usize; 2]) -> View {
        View::new(self.zeros(size).all())
    }

    fn multiply(&mut self, sum: View, scale: f64, a: View, b: View) {
        let ([rows, depth], columns) = (a.size, b.size[1]);
        assert_eq!((sum.size, b.size[0]), ([rows, columns], depth));
        let (kernel, width) = match columns <= 2 * THIN_COLUMNS {
            true => (Kernel::ThinProducts, THIN_COLUMNS),
            false => (Kernel::WideProducts, WIDE_COLUMNS),
        };
        let blocks = rows.div_ceil(PRODUCT_ROWS) * columns.div_ceil(width) * depth.min(1);
        self.note(kernel, blocks, [sum, a, b.transposed()], [rows, columns, depth], scale);
    }

    /// By halves. It spoils `z`.
    fn invert_root(&mut self, root: View, z: View) {
        let size = z.size[0];
        if size <= ROOT_SIZE {
            return self.note(
                Kernel::InverseRoots,
                size.min(1),
                [root, z, View::NONE],
                [size, size, 0],
                1.0,
            );
        }
        let half = size.div_ceil(ROOT_SIZE) / 2 * ROOT_SIZE;
        let quarters = |all: View| {
            [
                all.part(0..half, 0..half),
                all.part(0..half, half..size),
                all.part(half..size, half..size),
            ]
        };
        let ([first, corner, second], [top, side, rest]) = (quarters(root), quarters(z));
        let [tested, induced] = [(); 2].map(|()| self.scratch(side.size));
        self.invert_root(first, top);
        self.multiply(tested, 1.0, first.transposed(), side);
        self.multiply(rest, -1.0, tested.transposed(), tested);
        self.multiply(induced, 1.0, first, tested);
        self.invert_root(second, rest);
        self.multiply(corner, -1.0, induced, second);
    }

    /// `table` is the address of a `PointTable`.
    pub fn reactions(
        &mut self,
        reactions: Part<&mut DevicePanel>,
        table: Address<Complex64>,
        [tests, sources]: [&[PointSource]; 2],
        samplings: Option<&[Sampling]>,
    ) {
        let sizes = [tests.len(), sources.len(), samplings.is_some().into()];
        assert!(
            reactions.size() == sizes[..2]
                && samplings.is_none_or(|own| own.len() == sources.len())
        );
        let points = self.bring(tests);
        self.bring(sources);
        self.bring(samplings.unwrap_or_default());
        let views = [View::new(reactions), points, View::of(Source::Placed(table))];
        self.note(
            Kernel::PointReactions,
            sources.len().div_ceil(POINT_COLUMNS) * tests.len().min(1),
            views,
            sizes,
            1.0,
        );
    }
}

impl Task<DevicePanel> for Script {
    fn zeros(&mut self, size: [usize; 2]) -> DevicePanel {
        let home = Arc::new(Home { number: self.panels.len(), place: OnceLock::new() });
        self.panels.push(NewPanel {
            home: home.clone(),
            entries: size[0] * size[1],
            waves: [0; 2],
        });
        DevicePanel { home, size }
    }

    fn noise(&mut self, size: [usize; 2], seed: usize) -> DevicePanel {
        let noise = self.zeros(size);
        self.entrywise(
            Kernel::FillNoise,
            [View::new(noise.all()), View::NONE, View::NONE],
            size,
            seed as f64,
        );
        noise
    }

    fn add(&mut self, sum: Part<&mut DevicePanel>, term: Part<&DevicePanel>) {
        assert_eq!(sum.size(), term.size());
        self.entrywise(
            Kernel::AddPanels,
            [View::new(sum), View::new(term), View::NONE],
            term.size(),
            1.0,
        );
    }

    fn add_rows(
        &mut self,
        sum: Part<&mut DevicePanel>,
        rows: Part<&DevicePanel>,
        terms: impl Iterator<Item = Term>,
    ) {
        let ([sums, width], first) = (sum.size(), self.words.len());
        assert_eq!(width, rows.size()[1]);
        for (to, from, weight) in terms {
            assert!(to < sums && from < rows.size()[0]);
            self.bring(&[RowTerm { to: to as u32, from: from as u32, weight }]);
        }
        let terms: &mut [RowTerm] = bytemuck::cast_slice_mut(&mut self.words[first..]);
        terms.sort_by_key(|term| term.to);
        let (size, views) = (
            [terms.len(), width],
            [View::new(sum), View::new(rows), View::of(Source::Words(first))],
        );
        self.entrywise(Kernel::AddRows, views, size, 1.0);
    }

    fn add_product(
        &mut self,
        sum: Part<&mut DevicePanel>,
        scale: f64,
        a: Part<&DevicePanel>,
        b: Part<&DevicePanel>,
    ) {
        self.multiply(View::new(sum), scale, View::new(a), View::new(b));
    }

    fn inverse_root(&mut self, z: Part<&DevicePanel>, lift: f64) -> DevicePanel {
        let ([size, width], root, z) =
            (z.size(), self.zeros(z.size()), View::new(self.copied(z).all()));
        assert_eq!(size, width);
        self.entrywise(
            Kernel::AddPanels,
            [z.diagonal(), z.diagonal(), View::NONE],
            [size, 1],
            lift,
        );
        self.invert_root(View::new(root.all()), z);
        root
    }

    fn interpolation(
        &mut self,
        a: &DevicePanel,
        tolerance: f64,
        phases: Option<Part<&DevicePanel>>,
    ) -> Interpolation<DevicePanel> {
        let ([size, depth], a) = (a.size, View::new(a.all()));
        let most = size.min(4 * depth);
        let found = Interpolation { chosen: Arc::default(), weights: self.zeros([size, most]) };
        // The phases, and then two real numbers for each entry.
        let work = self.scratch([size, 1 + (size + 1 + most).div_ceil(2)]);
        if let Some(phases) = phases {
            assert_eq!(phases.size(), [size; 2]);
            self.entrywise(
                Kernel::AddPanels,
                [work, View::new(phases).diagonal(), View::NONE],
                [size, 1],
                1.0,
            );
        }
        let gram = work.part(0..size, 1..work.size[1]);
        let first = self.choices.last().map_or(0, |last| last.1.end);
        self.choices.push((found.chosen.clone(), first..first + 1 + most));
        let blocks = size.div_ceil(PRODUCT_ROWS) * size.div_ceil(WIDE_COLUMNS) * depth.min(1);
        self.note(Kernel::GramMatrices, blocks, [gram, a, a], [size, size, depth], 1.0);
        let views = [View::new(found.weights.all()), work, View::of(Source::Choices(first))];
        self.note(
            Kernel::Interpolations,
            most.min(1),
            views,
            [size, most, phases.is_some().into()],
            tolerance,
        );
        found
    }
}
