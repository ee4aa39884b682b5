//! A discretisation and a kernel table on the device, as the kernels see them.

use crate::memory::{Address, Array, PoolLease};
use crate::queue::{Kernel, Queue, Shape, arguments};
use bytemuck::{Pod, Zeroable};
use planarem_green::{RadialGrid, STENCIL};
use planarem_linalg::DeviceResult;
use planarem_mom::integrals::{
    Cell, Class, FIRST_MOMENT_WEIGHT, HalfRooftop, Interval, KernelTable, Moments, NEAR_RANGE,
    Neighbour, NodeWeights, Reach,
};
use planarem_mom::{Basis, Discretisation};
use std::sync::Arc;

/// What serves every frequency, and every stream.
pub struct Geometry {
    pub host: Arc<Discretisation>,
    cells: Array<Cell>,
    function_starts: Array<u32>,
    halves: Array<HalfRooftop>,
    neighbour_starts: Array<u32>,
    neighbours: Array<Neighbour>,
    pub classes: Array<Class>,
    pub weights: Array<NodeWeights>,
    octaves: Array<[f64; 2]>,
    /// Last, so that it gives back the arrays above too.
    _lease: PoolLease,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Scene {
    cells: Address<Cell>,
    function_starts: Address<u32>,
    halves: Address<HalfRooftop>,
    neighbour_starts: Address<u32>,
    neighbours: Address<Neighbour>,
    octaves: Address<[f64; 2]>,
    intervals: Address<Interval>,
    near_moments: Address<Moments>,
    inverse_unit: f64,
    near_range: f64,
    first_moment_weight: f64,
    nodes: usize,
    profile_pairs: usize,
    /// Beyond this the kernels are zero.
    reach: f64,
    /// The number of the first function as a source.
    first_source: usize,
}

/// A scene, with the arrays that it points into.
pub struct Reactions {
    pub scene: Scene,
    intervals: Array<Interval>,
    _arrays: (Arc<Geometry>, Array<Moments>),
}

/// The kernels' structure of that name.
pub type SingleInterval = [[f32; 4]; STENCIL + 1];

impl Reactions {
    /// The scene in single precision, with its intervals.
    pub fn narrowed(&self, queue: &Queue) -> DeviceResult<(Scene, Array<SingleInterval>)> {
        let count = self.intervals.len;
        let narrow = Array::uninitialised(queue, count)?;
        // SAFETY: there is one for each of the scene's.
        unsafe {
            queue.launch(
                Kernel::NarrowIntervals,
                Shape::rows(count, 1),
                &arguments![self.scene, count, narrow],
            )
        }?;
        Ok((Scene { intervals: bytemuck::cast(narrow.start), ..self.scene }, narrow))
    }
}

pub fn octaves(queue: &Queue, grid: &RadialGrid) -> DeviceResult<Array<[f64; 2]>> {
    Array::upload(queue, &Vec::from_iter(grid.octaves().iter().map(|own| [own.scale, own.offset])))
}

impl Scene {
    /// With no cells.
    pub fn of_tables(
        grid: &RadialGrid,
        profile_pairs: usize,
        octaves: &Array<[f64; 2]>,
        intervals: Address<Interval>,
    ) -> Self {
        Self {
            octaves: octaves.start,
            intervals,
            inverse_unit: grid.inverse_unit(),
            nodes: grid.nodes().len(),
            profile_pairs,
            ..Self::zeroed()
        }
    }

    /// With other functions on the same cells.
    pub fn with_basis(
        self,
        starts: &Array<u32>,
        halves: &Array<HalfRooftop>,
        first_source: usize,
    ) -> Self {
        Self { function_starts: starts.start, halves: halves.start, first_source, ..self }
    }
}

impl Geometry {
    pub fn new(queue: &Queue, host: &Arc<Discretisation>) -> DeviceResult<Self> {
        let basis = &host.model.basis;
        let both = host
            .model
            .enclosure
            .as_ref()
            .map(|_| Basis::joined(host.cells.len(), [basis, &host.as_sources(basis)]));
        let (function_starts, halves) = both.as_ref().unwrap_or(basis).compressed();

        let geometry = Self {
            host: host.clone(),
            cells: Array::upload(queue, &host.cells)?,
            function_starts: Array::upload(queue, function_starts)?,
            halves: Array::upload(queue, halves)?,
            neighbour_starts: Array::upload(queue, &host.near.starts)?,
            neighbours: Array::upload(queue, &host.near.neighbours)?,
            classes: Array::upload(queue, &host.near.classes)?,
            weights: Array::upload(queue, &host.near.weights)?,
            octaves: octaves(queue, &host.grid)?,
            _lease: PoolLease::new(queue)?,
        };
        queue.wait().map(|()| geometry)
    }

    pub fn scene(&self, intervals: Address<Interval>, near_moments: Address<Moments>) -> Scene {
        let z_profiles = self.host.model.z_profiles.len();
        Scene {
            cells: self.cells.start,
            function_starts: self.function_starts.start,
            halves: self.halves.start,
            neighbour_starts: self.neighbour_starts.start,
            neighbours: self.neighbours.start,
            near_moments,
            near_range: NEAR_RANGE,
            reach: self.host.reach(),
            first_source: self.function_starts.len - 1 - self.host.model.unknowns(),
            first_moment_weight: FIRST_MOMENT_WEIGHT,
            ..Scene::of_tables(
                &self.host.grid,
                z_profiles * (z_profiles + 1) / 2,
                &self.octaves,
                intervals,
            )
        }
    }

    pub fn reactions(
        self: &Arc<Self>,
        queue: &Queue,
        table: &KernelTable,
        reach: Reach,
    ) -> DeviceResult<Reactions> {
        let count = self.host.near.classes_within(reach).len();
        let (intervals, moments) =
            (Array::upload(queue, table.intervals())?, Array::uninitialised(queue, count)?);
        let (samples, impedances) = (
            Array::upload(queue, table.samples())?,
            Array::upload(queue, &table.impedances.surfaces)?,
        );
        let scene = self.scene(intervals.start, moments.start);

        let args =
            arguments![scene, self.classes, self.weights, samples, impedances, count, moments];
        // SAFETY: the classes were made for this grid and these weights.
        unsafe { queue.launch(Kernel::NearMoments, Shape::rows(count, 1), &args) }?;
        queue.wait().map(|()| Reactions { scene, intervals, _arrays: (self.clone(), moments) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::batches::{Operand, PointTable, Step};
    use crate::script::RowTerm;
    use crate::term_factor::Rows;
    use crate::terms::TermTable;
    use planarem_mom::integrals::{Current, Field};
    use planarem_solve::backend::{PointSource, Sampling};
    use std::mem::offset_of;

    macro_rules! layouts {
        ($($name:ident: $($field:ident)*;)*) => {
            [$(format!("static_assert(sizeof({}) == {}, \"{0}\");\n", stringify!($name), size_of::<$name>())
                $(+ &format!("AT({}, {}, {})", stringify!($name), stringify!($field), offset_of!($name, $field)) + " ")* + "\n"),*]
        };
    }

    /// This holds the file to Rust, and compiling the kernels holds them to the file.
    #[test]
    fn the_kernels_assert_the_layouts_that_rust_has() {
        let layouts = layouts! {
            Cell: center size axis skew z_profile is_wall kind;
            HalfRooftop: cell axis divergence zeroth first vertical;
            Interval: coefficients start;
            Neighbour: cell code;
            Class: span pair has_wall crossed is_test_above surface inverse_area;
            Moments: scalar vector test_first source_first both_first crossed_first vertical z_charge turn;
            Current: divergence zeroth first vertical;
            Field: potential zeroth first vertical;
            Scene: cells function_starts halves neighbour_starts neighbours octaves intervals near_moments inverse_unit near_range first_moment_weight nodes profile_pairs reach first_source;
            TermTable: classes weights samples polynomials count kernels nodes;
            Rows: starts places weights;
            Operand: start steps;
            Step: sum a b rows columns depth first_block scale;
            RowTerm: to from weight;
            PointSource: z_profile carrier;
            Sampling: shrink least_square real_scale;
            PointTable: scene least most;
        };
        let expected = layouts.concat().replace(" \n", "\n");
        assert!(
            include_str!("../kernels/z_layout.cu").ends_with(&expected),
            "z_layout.cu must end with:\n{expected}"
        );
    }
}
