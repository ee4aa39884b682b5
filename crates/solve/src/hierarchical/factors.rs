//! An approximate inverse of Z. Level by level, each cluster eliminates what its neighbours hardly
//! feel, and hands the rest to its parent: formulation.md (S8).

use super::elimination::{Elimination, Scaling};
use super::far_field::FarField;
use super::pieces::Pieces;
use super::points::{CHANNELS, MOMENTS};
use super::tree::{Cluster, Tree};
use num_complex::Complex64;
use planarem_linalg::{BlockLayout, Matrix, SymmetricBlocks, multiplied, multiply_add, stacked};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::array::from_fn;

/// The neighbours' fields are sampled by half as many mixtures as a cluster has inner coordinates, and
/// these. Each has a real and an imaginary part.
const SPARE_MIXTURES: usize = 16;

/// The currents of a cluster: its children's modes, the functions that it is the least to hold whole,
/// and the outer ones, which leave it.
struct Coordinates {
    modes: usize,
    closed: Vec<usize>,
    outer: Vec<usize>,
    /// By child, the coordinate of each of its kept currents.
    of_children: Vec<Vec<usize>>,
}

/// By channel, coordinate and point of a cluster's skeleton, the amplitudes that the coordinate gives.
type Amplitudes = [Matrix; CHANNELS];

struct Level {
    coordinates: Vec<Coordinates>,
    eliminations: Vec<Elimination>,
}

pub struct Factors(Vec<Level>);

/// What a factorisation starts from.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    pub pieces: &'a Pieces,
    pub near: &'a SymmetricBlocks,
    pub far: &'a FarField<'a>,
}

impl Coordinates {
    fn inner(&self) -> usize {
        self.modes + self.closed.len()
    }

    fn len(&self) -> usize {
        self.inner() + self.outer.len()
    }
}

impl Parts<'_> {
    fn of_leaf(&self, number: usize) -> (Coordinates, Amplitudes) {
        let (leaf, pattern) = (&self.far.tree.leaves()[number], &self.pieces.pattern);
        let own = pattern.layout.range(number);
        let functions = self.pieces.functions[own.clone()].iter().copied();
        let (closed, outer) = functions.partition(|&f| self.pieces.is_within(f, &leaf.cells));
        let amplitudes = from_fn(|channel| {
            let mut moments = Matrix::zeros(own.len(), MOMENTS * leaf.cells.len());
            for term in
                self.pieces.terms[number].iter().filter(|own| own.channel as usize == channel)
            {
                moments[(term.input as usize, term.moment as usize)] += term.weight;
            }
            multiplied(moments.as_ref(), self.far.transfer(channel, 0, number).transpose())
        });
        (Coordinates { modes: 0, closed, outer, of_children: Vec::new() }, amplitudes)
    }

    fn of_parent(&self, parent: &Cluster, below: &Level) -> Coordinates {
        let children = parent.children.clone();
        let mut functions: Vec<_> =
            children.clone().flat_map(|child| below.coordinates[child].outer.clone()).collect();
        functions.sort_unstable();
        functions.dedup();
        let (closed, outer): (Vec<_>, Vec<_>) =
            functions.into_iter().partition(|&f| self.pieces.is_within(f, &parent.cells));
        let modes = children.clone().map(|child| below.eliminations[child].modes).sum();
        let places: FxHashMap<_, _> = closed.iter().chain(&outer).zip(modes..).collect();
        let mut next = 0..modes;
        let of_child = |child: usize| {
            let outer = below.coordinates[child].outer.iter().map(|function| places[function]);
            next.by_ref().take(below.eliminations[child].modes).chain(outer).collect()
        };
        let of_children = children.map(of_child).collect();
        Coordinates { modes, closed, outer, of_children }
    }

    /// The near blocks of the parents. `amplitudes` are those of the kept currents `below`.
    fn merged(
        &self,
        level: usize,
        parents: &[Coordinates],
        (below, z, amplitudes): (&Level, &SymmetricBlocks, &[Amplitudes]),
    ) -> SymmetricBlocks {
        let clusters = &self.far.tree.levels[level + 1];
        let between = |pair @ [a, b]: [usize; 2]| match z.block(pair) {
            Some(block) => below.eliminations[a]
                .tested(below.eliminations[b].tested(block.transpose()).transpose()),
            None => {
                let mut sum = Matrix::zeros(amplitudes[a][0].nrows(), amplitudes[b][0].nrows());
                for (channel, (own, other)) in amplitudes[a].iter().zip(&amplitudes[b]).enumerate()
                {
                    let fields = multiplied(own.as_ref(), self.far.coupling(channel, level, pair));
                    multiply_add(sum.as_mut(), Complex64::ONE, fields.as_ref(), other.transpose());
                }
                sum
            }
        };
        let groups =
            parents.iter().zip(clusters).map(|(own, parent)| (own.len(), parent.near.clone()));
        SymmetricBlocks::new(BlockLayout::new(groups).into(), |pair, mut block| {
            let [tests, sources] =
                pair.map(|p| clusters[p].children.clone().zip(&parents[p].of_children));
            for ((a, rows), (b, columns)) in
                tests.flat_map(|a| sources.clone().map(move |b| (a, b)))
            {
                if a <= b {
                    let entries = between([a, b]);
                    for (entries, &column) in entries.col_iter().zip(columns) {
                        for (entry, &row) in entries.iter().zip(rows) {
                            block[(row, column)] += entry;
                            if pair[0] == pair[1] && a < b {
                                block[(column, row)] += entry;
                            }
                        }
                    }
                }
            }
        })
    }
}

/// By coordinate of a parent, the sums of its children's rows. They lie side by side if `is_apart`.
fn gathered(own: &Coordinates, children: &[&Matrix], is_apart: bool) -> Matrix {
    let widths = children.iter().map(|child| child.ncols());
    let width = if is_apart { widths.sum() } else { widths.max().unwrap_or(0) };
    let (mut sums, mut first) = (Matrix::zeros(own.len(), width), 0);
    for (child, rows) in children.iter().zip(&own.of_children) {
        for (column, entries) in child.col_iter().enumerate() {
            let sums = sums.col_as_slice_mut(first + column);
            rows.iter().zip(entries.iter()).for_each(|(&row, entry)| sums[row] += entry);
        }
        first += if is_apart { child.ncols() } else { 0 };
    }
    sums
}

fn eliminations(
    clusters: &[Cluster],
    all: &[Coordinates],
    z: &SymmetricBlocks,
) -> Vec<Elimination> {
    let block = |pair| z.block(pair).expect("the clusters are near");
    let numbers = || (0..all.len()).into_par_iter().with_max_len(1);
    let scalings: Vec<_> = numbers().map(|own| Scaling::new(block([own; 2]))).collect();
    if all.len() == 1 {
        return scalings.into_iter().map(Elimination::whole).collect();
    }
    let others = |own: usize| clusters[own].near.iter().copied().filter(move |&other| other != own);
    let count = |own: usize| all[own].inner() / 2 + SPARE_MIXTURES;
    let mixed = |own: usize| scalings[own].mixtures(others(own).map(count).max().unwrap_or(0), own);
    let mixtures: Vec<_> = numbers().map(mixed).collect();
    let eliminate = |own: usize| {
        let mut voltages = Matrix::zeros(all[own].inner(), count(own));
        for other in others(own) {
            let block = block([own, other]).subrows(0, voltages.nrows());
            let mixtures = mixtures[other].subcols(0, voltages.ncols());
            multiply_add(voltages.as_mut(), Complex64::ONE, block, mixtures);
        }
        Elimination::new(block([own; 2]), &scalings[own], &voltages)
    };
    numbers().map(eliminate).collect()
}

impl Factors {
    pub fn new(parts: Parts) -> Self {
        let leaves = (0..parts.far.tree.leaves().len()).into_par_iter();
        let (mut coordinates, mut amplitudes): (Vec<_>, Vec<_>) =
            leaves.map(|leaf| parts.of_leaf(leaf)).unzip();
        let (mut levels, mut merged) = (Vec::new(), None);
        for (number, clusters) in parts.far.tree.levels.iter().enumerate() {
            let z = merged.as_ref().unwrap_or(parts.near);
            let eliminations = eliminations(clusters, &coordinates, z);
            let level = Level { coordinates: std::mem::take(&mut coordinates), eliminations };
            if let Some(parents) = parts.far.tree.levels.get(number + 1) {
                let keep = |(own, all): (&Elimination, &Amplitudes)| {
                    all.each_ref().map(|amplitudes| own.tested(amplitudes.as_ref()))
                };
                let kept: Vec<_> =
                    level.eliminations.par_iter().zip(&amplitudes).map(keep).collect();
                coordinates =
                    parents.iter().map(|parent| parts.of_parent(parent, &level)).collect();
                merged = Some(parts.merged(number, &coordinates, (&level, z, &kept)));
                let of_parent = |(index, parent): (usize, &Cluster)| -> Amplitudes {
                    from_fn(|channel| {
                        let children =
                            kept[parent.children.clone()].iter().map(|own| &own[channel]);
                        let all = gathered(&coordinates[index], &Vec::from_iter(children), true);
                        let transfer = parts.far.transfer(channel, number + 1, index);
                        multiplied(all.as_ref(), transfer.transpose())
                    })
                };
                amplitudes = parents.par_iter().enumerate().map(of_parent).collect();
            }
            levels.push(level);
        }
        Self(levels)
    }

    pub fn solve(&self, tree: &Tree, rhs: &Matrix) -> Matrix {
        let mut x = Matrix::zeros(rhs.nrows(), rhs.ncols());
        self.solve_from(0, tree, rhs, &[], &mut x);
        x
    }

    /// Writes the functions that close at this level or above. It takes the voltages on the kept
    /// currents of the level below, and gives those currents.
    fn solve_from(
        &self,
        number: usize,
        tree: &Tree,
        rhs: &Matrix,
        below: &[Matrix],
        x: &mut Matrix,
    ) -> Vec<Matrix> {
        let width = rhs.ncols();
        let Some(Level { coordinates, eliminations }) = self.0.get(number) else {
            return vec![Matrix::zeros(0, width)];
        };
        let all = || tree.levels[number].par_iter().zip(coordinates).zip(eliminations);
        let rise = |((cluster, own), step): ((&Cluster, &Coordinates), &Elimination)| {
            let mut voltages =
                gathered(own, &Vec::from_iter(&below[cluster.children.clone()]), false);
            voltages.resize_with(own.len(), width, |_, _| Complex64::ZERO);
            for (mut row, &function) in voltages.row_iter_mut().skip(own.modes).zip(&own.closed) {
                row += rhs.row(function);
            }
            let local = multiplied(step.local.transpose(), voltages.subrows(0, own.inner()));
            (multiplied(step.local.as_ref(), local.as_ref()), step.tested(voltages.as_ref()))
        };
        let (local, kept): (Vec<_>, Vec<_>) = all().map(rise).unzip();
        let kept = self.solve_from(number + 1, tree, rhs, &kept, x);
        let fall = |((step, mut inner), kept): ((&Elimination, Matrix), Matrix)| {
            multiply_add(inner.as_mut(), Complex64::ONE, step.kept.as_ref(), kept.as_ref());
            stacked(&inner, &kept.subrows(step.modes, kept.nrows() - step.modes).to_owned())
        };
        let currents: Vec<_> = eliminations.par_iter().zip(local).zip(kept).map(fall).collect();
        let mut of_children = Vec::new();
        for (own, currents) in coordinates.iter().zip(&currents) {
            for (row, &function) in currents.row_iter().skip(own.modes).zip(&own.closed) {
                x.row_mut(function).copy_from(row);
            }
            let of_child = |rows: &Vec<usize>| {
                Matrix::from_fn(rows.len(), width, |row, column| currents[(rows[row], column)])
            };
            of_children.extend(own.of_children.iter().map(of_child));
        }
        of_children
    }
}
