//! A feed's cross-section, repeated along it, and the reactions between its periods.
//!
//! They depend only on the offset between two periods, and far offsets are interpolated.

use super::cross_section::CrossSection;
use super::panels::{Panel, panels};
use super::waves::{Pattern, pattern};
use crate::gauss;
use crate::integrals::{
    Cell, Current, Element, Field, HalfRooftop, KernelTable, Moments, NearPairs, PairMoments, Reach,
};
use crate::parallel::filled;
use crate::vectorised;
use num_complex::Complex64;
use planarem_green::RadialGrid;
use planarem_linalg::Matrix;
use rayon::prelude::*;

#[derive(Clone)]
pub struct PeriodicLine {
    pub section: CrossSection,
    /// The longest window, in periods.
    pub length: f64,
    panels: Vec<Panel>,
    /// For each offset, the weights of its panel's nodes.
    interpolation: Vec<f64>,
    /// The cross-section at each node, the first being offset zero.
    cells: Vec<Cell>,
    near: NearPairs,
}

impl PeriodicLine {
    /// `wavenumber` is that of the far field at the top frequency.
    pub fn new(section: CrossSection, length: f64, wavenumber: f64, grid: &RadialGrid) -> Self {
        let CrossSection { period, ref columns, .. } = section;
        let panels =
            panels(length.ceil() as usize, wavenumber * period, |[start, _]| 0.6 * (start - 1.0));
        let mut interpolation = Vec::new();
        let mut cells = Vec::new();
        for panel in &panels {
            for offset in panel.periods.clone() {
                let weight = |own| gauss::lagrange(&panel.nodes, own, offset as f64 + 0.5);
                interpolation.extend((0..panel.nodes.len()).map(weight));
            }
            for node in &panel.nodes {
                cells.extend(columns.iter().map(|column| {
                    let center = column.cell.center.with_x((node - 0.5) * period);
                    Element { cell: Cell { center, ..column.cell }, ..*column }
                }));
            }
        }
        let near = NearPairs::new(&cells, grid, |a, b| a.min(b) < columns.len());
        let cells = cells.iter().map(|element| element.cell).collect();
        Self { section, length, panels, interpolation, cells, near }
    }

    /// For a `section` that is like its own.
    pub fn with_section(self, section: CrossSection) -> Self {
        Self { section, ..self }
    }

    pub fn moments(&self, table: &KernelTable) -> LineMoments<'_> {
        let Self { cells, near, section, .. } = self;
        let reactions =
            PairMoments { cells, near, near_moments: &near.evaluate(table, Reach::All), table };
        let is_flat = section.columns.iter().all(|c| c.cell.z_profile + c.cell.is_wall == 0);
        let width = self.section.columns.len();
        let mut moments: Vec<Moments> = filled(self.cells.len() * width);
        moments.par_chunks_mut(width).enumerate().with_min_len(256).for_each(|(test, row)| {
            vectorised!({
                for (source, moments) in row.iter_mut().enumerate() {
                    *moments = if is_flat {
                        reactions.moments::<true>(test, source)
                    } else {
                        reactions.moments::<false>(test, source)
                    };
                }
            })
        });
        // A section's current flows along the feed, so a unit current of both moments gives all of it.
        let unit = Current {
            zeroth: [Complex64::ONE, Complex64::ZERO],
            first: [Complex64::ONE, Complex64::ZERO],
            ..Current::default()
        };
        let units: Vec<_> = (0..width * width)
            .map(|pair| if pair % (width + 1) == 0 { unit } else { Current::default() })
            .collect();
        let mut of_sections = vec![Field::default(); width * width];
        for section in &self.section.sections {
            section.add_fields(&table.impedances.sections, &units, width, &mut of_sections);
        }
        LineMoments { periodic: self, moments, of_sections }
    }

    /// Turns factors for the offsets 0, 1, 2, … into factors for the nodes. Offset zero is halved,
    /// since the sums outward and inward both hold it.
    fn at_nodes<const N: usize>(
        &self,
        mut factors: impl Iterator<Item = [Complex64; N]>,
    ) -> Vec<[Complex64; N]> {
        let mut nodes = Vec::with_capacity(self.cells.len() / self.section.columns.len());
        let mut weights = self.interpolation.iter();
        for panel in &self.panels {
            let first = nodes.len();
            nodes.resize(first + panel.nodes.len(), [Complex64::ZERO; N]);
            for factor in factors.by_ref().take(panel.periods.len()) {
                for (node, weight) in nodes[first..].iter_mut().zip(&mut weights) {
                    node.iter_mut().zip(factor).for_each(|(sum, factor)| *sum += factor * weight);
                }
            }
        }
        nodes[0] = nodes[0].map(|factor| factor / 2.0);
        nodes
    }
}

/// A periodic line at one frequency.
pub struct LineMoments<'a> {
    pub periodic: &'a PeriodicLine,
    /// By node, test cell and source cell, for a test that lies outward of the source.
    moments: Vec<Moments>,
    /// By test cell and source cell of one period.
    of_sections: Vec<Field>,
}

/// The reactions of one period with all those outward of it, which carry a wave: formulation.md (P2).
pub struct OneSided {
    /// By part of the outer test and of the inner source, as [`CrossSection::parts`] counts them.
    pub reactions: Matrix,
    /// ⟨gA⟩ and ⟨ξ·ξ′·gA⟩, by pair of columns.
    pub locality: Vec<[Complex64; 2]>,
}

impl LineMoments<'_> {
    /// For two waves, each given by its weights at the offsets 0, 1, 2, …
    pub fn one_sided(&self, [first, second]: [Vec<Complex64>; 2]) -> [OneSided; 2] {
        let factors = self.periodic.at_nodes(first.into_iter().zip(second).map(<[_; 2]>::from));
        let section = &self.periodic.section;
        let width = section.columns.len();
        let mut sums = vec![[Moments::default(); 2]; width * width];
        let rows = sums.par_chunks_mut(width).enumerate().with_min_len(1 + 2048 / width);
        rows.for_each(|(test, sums)| {
            let by_node = factors.iter().zip(self.moments.chunks(width * width));
            vectorised!(for (factors, block) in by_node {
                for (sums, moments) in sums.iter_mut().zip(&block[test * width..]) {
                    sums[0].add_parallel(factors[0], moments);
                    sums[1].add_parallel(factors[1], moments);
                }
            })
        });
        let [mean, difference, _]: Pattern =
            pattern(section.period, Complex64::ONE, Current::default());
        let carriers = section.exits.len();
        let parts_of = |(column, crossings): (usize, &Vec<(usize, HalfRooftop)>)| -> Vec<_> {
            let along = [(column, mean), (carriers + column, difference)];
            let across = (crossings.iter())
                .map(|(link, half)| (2 * carriers + link, half.current(Complex64::ONE)));
            along.into_iter().filter(|_| column < carriers).chain(across).collect()
        };
        let parts: Vec<_> = section.crossings.iter().enumerate().map(parts_of).collect();
        [0, 1].map(|side| {
            let mut reactions = Matrix::zeros(section.parts(), section.parts());
            // Down each column of the matrix in turn.
            for pair in (0..width).flat_map(|source| (source..sums.len()).step_by(width)) {
                let (sums, own) = (&sums[pair], &self.of_sections[pair]);
                for (column, source) in &parts[pair % width] {
                    let mut field = Field::default();
                    sums[side].add_field(source, &mut field);
                    field.zeroth[0] += own.zeroth[0] * source.zeroth[0] / 2.0;
                    field.first[0] += own.first[0] * source.first[0] / 2.0;
                    for (row, test) in &parts[pair / width] {
                        reactions[(*row, *column)] += test.react(&field);
                    }
                }
            }
            let locality = sums.iter().map(|sums| [sums[side].vector, sums[side].both_first[0]]);
            OneSided { reactions, locality: locality.collect() }
        })
    }
}
