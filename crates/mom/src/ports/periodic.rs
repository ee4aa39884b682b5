//! A feed's cross-section, repeated along it, and the reactions between its periods.
//!
//! They depend only on the offset between two periods, and far offsets are interpolated.

use super::cross_section::CrossSection;
use super::panels::{Panel, panels};
use super::waveguide::Waveguide;
use super::window::Window;
use crate::gauss;
use crate::integrals::{
    Cell, CellKind, Crossed, Element, Field, KernelTable, Moments, NearPairs, PairMoments, Reach,
};
use crate::symmetry::reflected_half;
use crate::vectorised;
use num_complex::Complex64;
use planarem_geometry::Vector;
use planarem_green::{FOOT_LENGTH, RadialGrid};
use planarem_linalg::{Matrix, MatrixView, multiplied};
use planarem_media::REFERENCE_OHMS;
use rayon::prelude::*;

/// A fence beside slots has 1 Ω in each via where the feed is so many radians long, and more below, up to the second figure.
const FENCE_OPENS: [f64; 2] = [0.01, 1e10];

#[derive(Clone)]
pub struct PeriodicLine {
    pub section: CrossSection,
    /// The longest window, in periods.
    pub length: f64,
    panels: Vec<Panel>,
    /// For each offset, the weights of its panel's nodes.
    interpolation: Vec<f64>,
    /// The cross-section at each node, the first being offset zero. Its images there in any side walls follow.
    cells: Vec<Cell>,
    nodes: usize,
    near: NearPairs,
}

impl PeriodicLine {
    /// `wavenumber` is that of the far field at the top frequency. `sides` are the places of any side walls.
    pub fn new(
        section: CrossSection,
        length: f64,
        wavenumber: f64,
        sides: &[f64],
        grid: &RadialGrid,
    ) -> Self {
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
        let (width, real) = (columns.len(), cells.len());
        for (side, Element { cell, .. }) in
            sides.iter().flat_map(|side| columns.iter().map(move |own| (side, own)))
        {
            cells.push(Element::perfect(Cell {
                center: Vector::new(0.0, 2.0 * side - cell.center.y),
                ..*cell
            }));
        }
        let near = NearPairs::new(&cells, grid, |a, b| match (a.min(b), a.max(b)) {
            (test, image) if image >= real => test < real && image % width <= test % width,
            (source, test) => source < width && source <= test % width,
        });
        let cells = cells.iter().map(|element| element.cell).collect();
        Self { section, length, panels, interpolation, cells, nodes: real / width, near }
    }

    /// For a `section` that is like its own.
    pub fn with_section(self, section: CrossSection) -> Self {
        Self { section, ..self }
    }

    /// `slowest` is βd in the densest medium.
    pub fn moments(&self, table: &KernelTable, slowest: f64) -> LineMoments<'_> {
        let Self { cells, near, section, .. } = self;
        let reactions =
            PairMoments { cells, near, near_moments: &near.evaluate(table, Reach::All), table };
        let is_flat = section.columns.iter().all(|c| c.cell.z_profile == 0 && c.cell.is_wall == 0);
        let width = self.section.columns.len();
        let pairs = Vec::from_iter(
            (0..width).flat_map(|test| (0..=test).map(move |source| [test, source])),
        );
        let with_sources_from = |sources: usize| -> Vec<_> {
            let of_pair = |index: usize| {
                let (first, [test, source]) =
                    (index / pairs.len() * width, pairs[index % pairs.len()]);
                vectorised!(match is_flat {
                    true => reactions.moments::<true>(first + test, sources + source),
                    false => reactions.moments::<false>(first + test, sources + source),
                })
            };
            (0..self.nodes * pairs.len()).into_par_iter().with_min_len(4096).map(of_pair).collect()
        };
        let moments = with_sources_from(0);
        let of_images =
            (self.nodes * width..cells.len()).step_by(width).map(with_sources_from).collect();
        let of_sections = section.of_sections(&table.impedances.sections) * 0.5;
        let fence_ohms = (FENCE_OPENS[0] / (slowest * self.length)).powi(4).min(FENCE_OPENS[1]);
        LineMoments { periodic: self, moments, of_images, of_sections, fence_ohms, waveguide: None }
    }

    /// Turns factors for the offsets 0, 1, 2, … into factors for the nodes. Offset zero is halved,
    /// since the sums outward and inward both hold it.
    fn at_nodes(&self, factors: &[Complex64], nodes: &mut [Complex64]) {
        let (mut weights, mut factors, mut first) = (self.interpolation.iter(), factors.iter(), 0);
        for panel in &self.panels {
            for factor in factors.by_ref().take(panel.periods.len()) {
                for (node, weight) in
                    nodes[first..][..panel.nodes.len()].iter_mut().zip(&mut weights)
                {
                    *node += factor * weight;
                }
            }
            first += panel.nodes.len();
        }
        nodes[0] /= 2.0;
    }
}

/// A periodic line at one frequency.
pub struct LineMoments<'a> {
    pub periodic: &'a PeriodicLine,
    /// By node, test cell and source cell up to the test's, for a test that lies outward of the source.
    moments: Vec<Moments>,
    /// The same for the sources' images in each side wall.
    of_images: Vec<Vec<Moments>>,
    pub(super) waveguide: Option<Waveguide<'a>>,
    /// By part and part: half of what the sections add within one period.
    of_sections: Matrix,
    /// A static feed leaks nothing, so its fence is opened. Closed, that would magnify the errors of a lossy line's sums.
    fence_ohms: f64,
}

/// The reactions of one period with all those outward of it, which carry a wave: formulation.md (P2).
pub struct OneSided {
    /// By part of the outer test and of the inner source, as [`CrossSection::parts`] counts them.
    pub reactions: Matrix,
    /// ⟨gA⟩ and ⟨ξ·ξ′·gA⟩, by pair of columns.
    pub locality: Vec<[Complex64; 2]>,
}

impl LineMoments<'_> {
    pub fn is_in_waveguide(&self) -> bool {
        self.waveguide.is_some()
    }

    /// By test part and source part, what the modes of a waveguide add for the wave exp(−jθξ).
    pub fn on_modes(&self, theta: Complex64) -> Option<Matrix> {
        self.waveguide.as_ref().map(|own| own.reactions(&self.periodic.section, theta))
    }

    /// For each of some waves exp(−jθξ).
    pub fn one_sided(&self, thetas: &[Complex64], window: &Window) -> Vec<OneSided> {
        let section = &self.periodic.section;
        let waves = &Vec::from_iter(thetas.iter().map(|&theta| window.weights(theta, false)));
        let mut all = self.summed(waves, None, |_| true);
        all.iter_mut().for_each(|own| own.reactions += &self.of_sections);
        for side in 0..self.of_images.len() {
            for (sum, own) in all.iter_mut().zip(self.summed(waves, Some(side), |_| true)) {
                sum.reactions += own.reactions;
                sum.locality
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(own.locality.as_flattened())
                    .for_each(|(sum, own)| *sum -= own);
            }
        }
        if section.first_crossed >= section.transverse_count {
            return all;
        }
        // A fence is a loop of nearly no impedance, so the static potential of its foot must be exact: formulation.md (O9).
        let is_foot = |column: usize| section.columns[column].cell.kind == CellKind::STRING;
        let found = self
            .summed(&[window.weights(Complex64::ZERO, false)], None, |pair| {
                pair.into_iter().any(is_foot)
            })
            .remove(0)
            .reactions;
        let mut missing = Matrix::zeros(section.parts(), section.exits.len());
        for (foot, slot) in (0..section.columns.len())
            .filter(|&own| is_foot(own))
            .flat_map(|foot| (0..section.exits.len()).map(move |slot| (foot, slot)))
        {
            let side = (section.columns[foot].cell.center.y - section.columns[slot].cell.center.y)
                .signum();
            for (link, half) in &section.crossings[foot] {
                missing[(2 * section.exits.len() + link, slot)] +=
                    Complex64::I * REFERENCE_OHMS * side * half.vertical / (4.0 * FOOT_LENGTH);
            }
        }
        missing -= found.subcols(0, section.exits.len());
        for OneSided { reactions, .. } in &mut all {
            let mut columns = reactions.subcols_mut(0, section.exits.len());
            columns += &missing;
            let mut rows = reactions.subrows_mut(0, section.exits.len());
            rows += missing.transpose();
            for part in 2 * section.exits.len() + section.first_crossed..section.parts() {
                reactions[(part, part)] += self.fence_ohms / 2.0;
            }
        }
        all
    }

    /// Of the pairs of columns that are `wanted`, with the sources or with their images in a `side` wall. Each wave is
    /// given by its weights at the offsets from 0 on.
    fn summed(
        &self,
        waves: &[Vec<Complex64>],
        side: Option<usize>,
        wanted: impl Fn([usize; 2]) -> bool + Sync,
    ) -> Vec<OneSided> {
        let section = &self.periodic.section;
        let width = section.columns.len();
        let nodes = self.periodic.nodes;
        let mut factors = Matrix::zeros(nodes, waves.len());
        for (wave, weights) in waves.iter().enumerate() {
            self.periodic.at_nodes(weights, factors.col_as_slice_mut(wave));
        }
        let numbers: &[Complex64] =
            bytemuck::cast_slice(side.map_or(&self.moments, |own| &self.of_images[own]));
        let all = multiplied(
            MatrixView::from_column_major_slice(numbers, numbers.len() / nodes, nodes),
            factors.as_ref(),
        );
        let parts = section.parts_by_column();
        let of_wave = |wave: usize| {
            let known: &[Moments] = bytemuck::cast_slice(all.col_as_slice(wave));
            let mut locality = vec![[Complex64::ZERO; 2]; width * width];
            let mut reactions = Matrix::zeros(section.parts(), section.parts());
            // Down each column of the matrix in turn.
            vectorised!(for (source, sources) in parts.iter().enumerate() {
                for (test, tests) in parts.iter().enumerate().filter(|own| wanted([own.0, source]))
                {
                    let (pair, later) = (test * width + source, test.max(source));
                    // As the source sees the test. The cells are parallel, and each is its own mirror image.
                    let own = known[later * (later + 1) / 2 + test.min(source)];
                    let [outer, inner] =
                        [later, test.min(source)].map(|own| &section.columns[own].cell);
                    let own = match outer.kind.crosses(inner.kind) {
                        true => Crossed::of_sum(own, outer.is_magnetic()),
                        false => {
                            Moments { turn: Vector::X, crossed_first: [Complex64::ZERO; 2], ..own }
                        }
                    };
                    let own = match side {
                        _ if source <= test => own.swapped(),
                        None => own.mirrored(0),
                        Some(_) => own.mirrored(0).mirrored(1),
                    };
                    locality[pair] = [own.vector, own.both_first[0]];
                    for (column, source) in sources {
                        let mut field = Field::default();
                        let image = side.map(|_| {
                            reflected_half(source, 0, [Vector::X, -Vector::Y]).times(-1.0)
                        });
                        own.add_seen_by(image.as_ref().unwrap_or(source), &mut field);
                        let column = reactions.col_as_slice_mut(*column);
                        for (row, test) in tests {
                            column[*row] += test.react(&field);
                        }
                    }
                }
            });
            OneSided { reactions, locality }
        };
        (0..waves.len())
            .into_par_iter()
            .with_min_len(1 + 1024 / (width * width))
            .map(of_wave)
            .collect()
    }
}
