//! The set-up that serves every frequency of one mesh: feeds, radial grid and near-pair weights.

use crate::basis::Basis;
use crate::diagnostic::Diagnostic;
use crate::enclosure::{Enclosure, ModalBlock, ModalKernels};
use crate::gauss;
use crate::integrals::{
    Cell, CellKind, Element, Field, KernelTable, Kind, MetalImpedances, NearPairs, Potential,
    Sources,
};
use crate::model::Model;
use crate::ports::{
    Feed, FeedPlan, Modes, PeriodicLine, PortBlocks, PortWaves, WallFeed, WallPlan,
};
use crate::sections::{Fixed, Holds, Reactance, Section, SectionMatrix, SectionModel};
use num_complex::Complex64;
use planarem_geometry::Rect;
use planarem_green::{
    PairTable, RadialGrid, far_wavenumber, profile_pairs, stitch, tabulate, tabulate_changes,
};
use planarem_linalg::{DeviceResult, Matrix};
use planarem_media::Stack;
use rayon::prelude::*;
use std::borrow::Cow;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Instant;

pub struct Discretisation {
    pub model: Arc<Model>,
    pub feeds: Vec<Feed>,
    /// In a box, in place of the feeds.
    pub walls: Vec<WallFeed>,
    /// For each feed or wall, the first with the same modes.
    twins: Vec<usize>,
    pub modal: Option<Arc<ModalBlock>>,
    pub grid: Arc<RadialGrid>,
    /// The mesh's, then each semi-infinite feed's or the images in a box's walls.
    pub cells: Vec<Cell>,
    pub near: NearPairs,
    section_models: Vec<SectionModel>,
    pub section_matrix: SectionMatrix,
    pub is_manhattan: bool,
    /// The longer side of the smallest cell, which sets the largest entries of Z.
    pub smallest_cell: f64,
    /// What this set-up took.
    pub seconds: f64,
}

fn twins<T>(all: &[T], is_like: impl Fn(&T, &T) -> bool) -> Vec<usize> {
    (0..all.len())
        .map(|own| (0..own).find(|&other| is_like(&all[other], &all[own])).unwrap_or(own))
        .collect()
}

/// For each feed, what `of` gives for its twin.
fn shared<T: Clone + Send, E: Send>(
    twins: &[usize],
    of: impl Fn(usize) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let first = |(own, &twin): (usize, &usize)| (own == twin).then(|| of(own)).transpose();
    let found: Vec<_> = twins.par_iter().enumerate().map(first).collect::<Result<_, E>>()?;
    let mut all: Vec<T> = Vec::new();
    for (own, &twin) in found.into_iter().zip(twins) {
        all.push(own.unwrap_or_else(|| all[twin].clone()));
    }
    Ok(all)
}

/// The feeds, the walls with ports, and the twin of each. Those that are like an `earlier` one's keep its integrals.
fn lines(
    model: &Model,
    grid: &RadialGrid,
    earlier: Option<&Discretisation>,
) -> (Vec<Feed>, Vec<WallFeed>, Vec<usize>) {
    let (placed, wavenumber) = (&model.feeds, far_wavenumber(&model.stack, model.band[1]));
    let twins = [twins(placed, FeedPlan::is_like), twins(&model.walls, WallPlan::is_like)].concat();
    let Ok(mut lines) = shared(&twins, |own| {
        Ok::<_, Infallible>(
            match (&model.enclosure, earlier.filter(|earlier| earlier.has_line_of(model, own))) {
                (Some(_), Some(earlier)) => earlier.walls[own].periodic.clone(),
                (None, Some(earlier)) => earlier.feeds[own].periodic.clone(),
                (Some(enclosure), None) => model.walls[own].periodic_line(enclosure, grid),
                (None, None) => PeriodicLine::new(
                    placed[own].section.clone(),
                    placed[own].window,
                    wavenumber,
                    &[],
                    grid,
                ),
            },
        )
    });
    let walls = model
        .walls
        .iter()
        .zip(lines.split_off(placed.len()))
        .map(|(plan, line)| plan.set_up(line))
        .collect();
    let mut end = model.cells();
    let feed = |(plan, line): (&FeedPlan, PeriodicLine)| {
        let FeedPlan { placement, section, semi_infinite, crossed, .. } = plan.clone();
        let first_cell = end;
        end += semi_infinite.cells.len();
        Feed { placement, periodic: line.with_section(section), semi_infinite, first_cell, crossed }
    };
    (placed.iter().zip(lines).map(feed).collect(), walls, twins)
}

impl Discretisation {
    pub fn new(model: Arc<Model>) -> Self {
        let start = Instant::now();
        let Model { stack, feeds: placed, band: [_, top_frequency], .. } = &*model;
        let mesh: Vec<Cell> = model.elements.iter().map(|element| element.cell).collect();
        let beyond =
            placed.iter().flat_map(|feed| feed.outlines.iter().copied()).map(Rect::spanning);
        let size =
            beyond.chain(mesh.iter().map(Cell::bounds)).fold(model.bounds, Rect::union).size();
        // The kernels of walls are logarithmic, and so are those of the openings in a lossy plane.
        let is_lossy = stack.planes.iter().any(|own| own.plate.is_some());
        let is_logarithmic = |&(number, cell): &(usize, &Cell)| match cell.is_magnetic() {
            true => is_lossy && model.is_shown(number),
            false => cell.is_wall == 1 && cell.kind == CellKind::ELECTRIC,
        };
        let finest = mesh
            .iter()
            .enumerate()
            .filter(is_logarithmic)
            .map(|own| own.1.size.min_element())
            .fold(f64::INFINITY, f64::min);
        let of_box = |own: &Enclosure| [3.0 * own.walls.size().length(), own.reach];
        let reach =
            model.enclosure.as_ref().map_or([1.001 * size.x.hypot(size.y), f64::INFINITY], of_box);
        let grid =
            RadialGrid::with_window(stack, &model.merging.parts, finest, *top_frequency, reach);
        let (feeds, walls, twins) = lines(&model, &grid, None);
        let elements = model.all_elements();
        // 0 for the mesh, and from 1 for the feeds, whose periodic lines give their self-reactions.
        let owner = |cell: usize| feeds.partition_point(|feed| feed.first_cell <= cell);
        let near =
            NearPairs::new(&elements, &grid, |a, b| a.min(b) < mesh.len() || owner(a) != owner(b));
        let near = near.with_feeds(mesh.len());
        let sides = mesh
            .iter()
            .filter(|cell| cell.kind != CellKind::STRING)
            .map(|cell| cell.size.max_element());
        Self {
            feeds,
            walls,
            twins,
            modal: model
                .enclosure
                .as_ref()
                .map(|own| ModalBlock::new(own, &model.elements, &grid).into()),
            grid: Arc::new(grid),
            cells: elements.iter().map(|element| element.cell).collect(),
            near,
            section_models: model.section_shapes.par_iter().map(SectionModel::new).collect(),
            section_matrix: SectionMatrix::new(&model.sections, &model.basis),
            is_manhattan: model.is_manhattan(),
            smallest_cell: sides.fold(f64::INFINITY, f64::min),
            model,
            seconds: start.elapsed().as_secs_f64(),
        }
    }

    /// Of the same `model` after it has been moved a little, on the same grid. It has no near pairs, and only
    /// the models of the sections that this one lacks.
    pub(crate) fn moved(&self, model: Model, elements: &[Element]) -> Self {
        let (feeds, walls, twins) = lines(&model, &self.grid, Some(self));
        Self {
            feeds,
            walls,
            twins,
            modal: model
                .enclosure
                .as_ref()
                .map(|own| ModalBlock::new(own, &model.elements, &self.grid).into()),
            grid: self.grid.clone(),
            cells: elements.iter().map(|own| own.cell).collect(),
            near: NearPairs::default(),
            section_models: model.section_shapes[self.section_models.len()..]
                .par_iter()
                .map(SectionModel::new)
                .collect(),
            section_matrix: SectionMatrix::new(&[], &model.basis),
            model: model.into(),
            ..*self
        }
    }

    /// Whether a feed or a wall of an `other` model has the same cells as its own.
    pub(crate) fn has_line_of(&self, other: &Model, line: usize) -> bool {
        match self.model.feeds.get(line) {
            Some(own) => own.is_like(&other.feeds[line]),
            None => self.model.walls[line].is_like(&other.walls[line]),
        }
    }

    pub fn mesh_cells(&self) -> &[Cell] {
        &self.cells[..self.model.cells()]
    }

    /// For the model's stack, or for that with other losses.
    pub fn tables(&self, stack: &Stack, frequency: f64) -> Result<Vec<PairTable>, Diagnostic> {
        let Model { merging, plate_couplings, .. } = &*self.model;
        let mut tables = tabulate(stack, frequency, &merging.parts, self.open_grid())?;
        stitch(stack, frequency, &merging.parts, self.open_grid(), plate_couplings, &mut tables)?;
        let mut tables = merging.tables(tables);
        self.modal
            .as_ref()
            .map_or(Ok(()), |own| own.enclose(&[(stack, 1.0)], frequency, merging, &mut tables))?;
        Ok(tables)
    }

    /// What each of some `variants` of the model's stack adds to its tables.
    pub fn changes(
        &self,
        variants: &[Stack],
        frequency: f64,
    ) -> Result<Vec<Vec<PairTable>>, Diagnostic> {
        let Model { stack, merging, .. } = &*self.model;
        let all = tabulate_changes(stack, variants, frequency, &merging.parts, self.open_grid())?;
        let mut all = Vec::from_iter(all.into_iter().map(|own| merging.tables(own)));
        for (modal, (variant, tables)) in
            self.modal.iter().cycle().zip(variants.iter().zip(&mut all))
        {
            modal.enclose(&[(variant, 1.0), (stack, -1.0)], frequency, merging, tables)?;
        }
        Ok(all)
    }

    /// Where the kernels of the stack without walls are needed.
    fn open_grid(&self) -> &RadialGrid {
        self.modal.as_ref().map_or(&self.grid, |own| &own.split.grid)
    }

    /// Beyond this the kernels are zero.
    pub fn reach(&self) -> f64 {
        self.model.enclosure.as_ref().map_or(f64::INFINITY, |own| own.reach)
    }

    /// Some functions as sources: in a box, each with its images.
    pub fn as_sources<'a>(&self, basis: &'a Basis) -> Cow<'a, Basis> {
        self.model
            .enclosure
            .as_ref()
            .map_or(Cow::Borrowed(basis), |own| Cow::Owned(own.images.added_to(basis)))
    }

    /// In a box, its modes with the kernels of each of some `potentials`.
    pub fn on_modes<'a>(
        &'a self,
        table: &'a KernelTable,
        potentials: &'a [Potential],
    ) -> impl Iterator<Item = (&'a ModalBlock, ModalKernels)> {
        self.modal.as_deref().zip(table.of_box.as_ref()).into_iter().flat_map(
            move |(modal, own)| {
                potentials.iter().map(move |&potential| {
                    (
                        modal,
                        modal.kernels(
                            potential,
                            &own.tables,
                            own.frequency,
                            own.scales[potential as usize],
                        ),
                    )
                })
            },
        )
    }

    pub fn kernels(&self, frequency: f64) -> Result<KernelTable, Diagnostic> {
        Ok(self.interpolated(&self.tables(&self.model.stack, frequency)?, frequency))
    }

    pub fn interpolated(&self, tables: &[PairTable], frequency: f64) -> KernelTable {
        KernelTable::new(
            self.grid.clone(),
            frequency,
            tables,
            self.metal_impedances(frequency).into(),
        )
    }

    /// With the potentials of the crossed pairs in place of their slopes. They are zero at the end of the grid.
    pub fn with_potentials(&self, table: &Arc<KernelTable>) -> Arc<KernelTable> {
        if !self.model.is_crossed() {
            return table.clone();
        }
        let (merging, nodes) = (&self.model.merging, self.grid.nodes());
        let crossed =
            Vec::from_iter(profile_pairs(merging.count()).map(|own| merging.is_crossed(own)));
        Arc::new(table.changed(table.impedances.clone(), |kind, pair, samples| {
            if kind == Kind::Horizontal || !crossed[pair] {
                return;
            }
            let (number, mut sums) = (table.pairs() * kind as usize + pair, [0.0; 4]);
            for node in (0..nodes.len()).rev() {
                let span = [nodes[node], nodes[(node + 1).min(nodes.len() - 1)]];
                for (distance, weight) in gauss::over(4, span) {
                    sums.iter_mut()
                        .zip(table.value(number, distance))
                        .for_each(|(sum, slope)| *sum -= weight * slope);
                }
                samples[node] = sums.map(|own| own * nodes[node]);
            }
        }))
    }

    pub fn metal_impedances(&self, frequency: f64) -> MetalImpedances {
        let Model { stack, media, reactances, .. } = &*self.model;
        MetalImpedances {
            surfaces: self
                .model
                .surfaces
                .iter()
                .map(|surface| surface.impedance(frequency))
                .collect(),
            sections: Fixed::ALL
                .par_iter()
                .map(|own| own.impedance(frequency))
                .chain(
                    reactances
                        .par_iter()
                        .map(|own| own.impedance(own.kernel([stack, media], frequency), frequency)),
                )
                .chain(self.section_models.par_iter().map(|model| model.impedance(frequency)))
                .collect(),
            holds: (Fixed::ALL.iter().map(|_| Holds::Currents))
                .chain(reactances.iter().map(Reactance::holds))
                .chain(self.section_models.iter().map(|_| Holds::Currents))
                .collect(),
        }
    }

    /// What the sections that hold some `charges` add to the potential of a cell for a unit divergence on another.
    /// An entry may come in parts.
    pub fn elastances<'a>(
        &'a self,
        impedances: &'a MetalImpedances,
        charges: &'a [Holds],
    ) -> impl Iterator<Item = ([usize; 2], Complex64)> + 'a {
        let charged =
            self.model.sections.iter().filter(|own| charges.contains(&impedances.holds[own.shape]));
        charged.flat_map(|Section { shape, shares }| {
            let pairs = shares.iter().flat_map(move |a| shares.iter().map(move |b| (a, b)));
            pairs.map(|(a, b)| {
                let weight = a.weights[0].divergence * b.weights[0].divergence;
                ([a.cell(), b.cell()], impedances.sections[*shape][(a.panel, b.panel)] * weight)
            })
        })
    }

    /// Of each feed, or of each wall with ports.
    pub fn modes(&self, table: &KernelTable, frequency: f64) -> Result<Vec<Modes>, Diagnostic> {
        shared(&self.twins, |own| self.modes_of(own, table, frequency))
    }

    /// The same, where some are `known`.
    pub(crate) fn modes_beside(
        &self,
        known: &[Option<&Modes>],
        table: &KernelTable,
        frequency: f64,
    ) -> Result<Vec<Modes>, Diagnostic> {
        shared(&self.twins, |own| {
            known[own]
                .map_or_else(|| self.modes_of(own, table, frequency), |modes| Ok(modes.clone()))
        })
    }

    fn modes_of(
        &self,
        line: usize,
        table: &KernelTable,
        frequency: f64,
    ) -> Result<Modes, Diagnostic> {
        match &self.modal {
            Some(modal) => self.walls[line].modes(&self.model, &modal.split, table, frequency),
            None => self.feeds[line].modes(&self.model, table, frequency),
        }
    }

    /// The ports' blocks. `feed_fields` gives the fields of currents on a feed on the first so many
    /// cells, and `mesh_fields` those of currents on the mesh on all of its cells.
    pub fn port_blocks(
        &self,
        modes: &[Modes],
        feed_fields: impl Fn(Sources, usize) -> DeviceResult<Vec<Field>>,
        mesh_fields: impl Fn(Sources) -> DeviceResult<Vec<Field>>,
    ) -> DeviceResult<PortBlocks<Matrix>> {
        let Model { basis, sources, .. } = &*self.model;
        PortBlocks::new(
            basis,
            &sources.solved,
            &self.feeds,
            &modes[..self.feeds.len()],
            &feed_fields,
            &mesh_fields,
        )
    }

    /// Columns of `schur_complement` beyond the ports' count as further ports.
    pub fn deembed(&self, modes: &[Modes], schur_complement: &Matrix, frequency: f64) -> PortWaves {
        PortWaves::deembed(
            (&self.feeds, &self.walls),
            modes,
            &self.model.sources,
            schur_complement,
            frequency,
        )
    }

    /// A warning for each port whose mode is not bound, or not alone. `modes` are those of each feed,
    /// and `doubts` those of each mode.
    pub fn feed_warnings(
        &self,
        modes: &[Modes],
        mut doubts: &[f64],
        frequency: f64,
    ) -> Vec<Diagnostic> {
        let densest = self.model.densest_wavenumber(frequency);
        let of_feed = |(feed, modes): (&Feed, &Modes)| {
            let own = doubts.split_off(..modes.modes.len()).unwrap_or_default();
            let doubt = own.iter().copied().fold(0.0, f64::max);
            [feed.leak(&self.model, modes, doubt, frequency), feed.second_mode(modes, densest)]
        };
        self.feeds.iter().zip(modes).flat_map(of_feed).flatten().collect()
    }
}
