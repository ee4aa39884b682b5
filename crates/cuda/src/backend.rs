//! One discretisation on one stream. Each fill waits, so that its time is counted where it is
//! spent.

use crate::block::{Columns, add_at};
use crate::ldlt::Symmetric;
use crate::memory::{Array, Resident};
use crate::queue::{Kernel, Queue, Shape, arguments};
use crate::scene::{Geometry, Reactions, Scene};
use crate::script::DevicePanel;
use crate::sparse::{CompressedRows, DevicePattern};
use num_complex::Complex64;
use planarem_linalg::{DeviceResult, Matrix, SymmetricBlocks};
use planarem_mom::integrals::{Field, KernelTable, Reach, Sources};
use planarem_solve::backend::{Backend, BlockPattern, StripEntries, TermMatrices, TermsToFill};
use planarem_solve::sparse::SparsePattern;
use rayon::prelude::*;
use std::sync::Arc;

/// As in the kernels.
const FIELD_FUNCTIONS: usize = 2;

pub struct GpuBackend {
    queue: Queue,
    patterns: Resident<SparsePattern, DevicePattern>,
    geometry: Arc<Geometry>,
}

impl GpuBackend {
    pub(crate) fn new(queue: Queue, geometry: Arc<Geometry>) -> Self {
        Self { queue, patterns: Resident::new(), geometry }
    }

    /// # Safety
    /// The scene and the sources' `currents` are in the kernel's precision.
    unsafe fn sum_fields(
        &self,
        kernel: Kernel,
        scene: Scene,
        sources: Sources,
        currents: &[impl bytemuck::Pod],
        observers: usize,
    ) -> DeviceResult<Vec<Field>> {
        let (queue, all) = (&self.queue, self.geometry.host.cells.len());
        assert!(observers <= all && sources.cells.iter().all(|&cell| (cell as usize) < all));
        let (count, functions) = (sources.cells.len(), sources.functions());
        let (cells, currents) =
            (Array::upload(queue, sources.cells)?, Array::upload(queue, currents)?);
        let fields = Array::uninitialised(queue, observers * functions)?;
        let shape = Shape::rows(32 * observers, functions.div_ceil(FIELD_FUNCTIONS));
        let args = arguments![scene, observers, cells, count, currents, functions, fields];
        // SAFETY: the cells are checked above, and the arrays are sized here.
        unsafe { queue.launch(kernel, shape, &args) }?;
        fields.download()
    }

    fn either(&self, manhattan: Kernel, general: Kernel) -> Kernel {
        if self.geometry.host.is_manhattan { manhattan } else { general }
    }
}

impl Backend for GpuBackend {
    type Block = Columns;
    type Reactions = Reactions;
    type Dense = Symmetric;
    type Sparse = CompressedRows;
    type Batches = Queue;

    fn batches(&self) -> &Queue {
        &self.queue
    }

    fn upload(&self, vectors: Matrix) -> DeviceResult<Columns> {
        Columns::upload(&self.queue, &vectors)
    }

    fn reactions(&self, table: &Arc<KernelTable>, reach: Reach) -> DeviceResult<Reactions> {
        self.geometry.reactions(&self.queue, table, reach)
    }

    fn fields(
        &self,
        reactions: &Reactions,
        sources: Sources,
        observers: usize,
    ) -> DeviceResult<Vec<Field>> {
        let kernel = self.either(Kernel::FieldsManhattan, Kernel::Fields);
        // SAFETY: both are in double precision.
        unsafe { self.sum_fields(kernel, reactions.scene, sources, sources.currents, observers) }
    }

    fn single_fields(
        &self,
        reactions: &Reactions,
        sources: Sources,
        observers: usize,
    ) -> DeviceResult<Vec<Field>> {
        let (kernel, (scene, _intervals)) = (
            self.either(Kernel::SingleFieldsManhattan, Kernel::SingleFields),
            reactions.narrowed(&self.queue)?,
        );
        let parts: &[f64] = bytemuck::cast_slice(sources.currents);
        let currents = Vec::from_iter(parts.iter().map(|&part| part as f32));
        // SAFETY: both are in single precision.
        unsafe { self.sum_fields(kernel, scene, sources, &currents, observers) }
    }

    fn dense(&self, reactions: &Reactions, earlier: Option<Symmetric>) -> DeviceResult<Symmetric> {
        let size = self.geometry.host.model.unknowns();
        let z = earlier
            .map_or_else(|| Columns::uninitialised(&self.queue, size, size).map(Symmetric), Ok)?;
        assert_eq!(z.0.rows, size);
        let kernel = self.either(Kernel::FillDenseManhattan, Kernel::FillDense);
        let shape = Shape { threads: [size; 2], block: [32, 8] };
        let args = arguments![reactions.scene, size, z.0];
        // SAFETY: the matrix has the size of the basis.
        unsafe { self.queue.launch(kernel, shape, &args) }?;
        self.queue.wait().map(|()| z)
    }

    fn sparse(
        &self,
        reactions: &Reactions,
        host: &Arc<SparsePattern>,
    ) -> DeviceResult<CompressedRows> {
        let (queue, size) = (&self.queue, self.geometry.host.model.unknowns());
        assert_eq!(host.size(), size);
        let pattern = self.patterns.get(host, || DevicePattern::new(queue, host))?;
        let values = Array::uninitialised(queue, host.columns.len())?;
        let kernel = self.either(Kernel::FillSparseManhattan, Kernel::FillSparse);
        let DevicePattern { starts, columns, .. } = &*pattern;
        let args = arguments![reactions.scene, size, starts, columns, host.range, values];
        // SAFETY: the rows are those of this basis.
        unsafe { queue.launch(kernel, Shape::rows(32 * size, 1), &args) }?;
        queue.wait().map(|()| CompressedRows { pattern, values, queue: queue.clone() })
    }

    fn terms(&self, potentials: [TermsToFill; 2]) -> DeviceResult<Vec<Box<dyn TermMatrices>>> {
        crate::terms::fill(&self.queue, &self.geometry, potentials)
    }

    fn blocks(
        &self,
        reactions: &Reactions,
        pattern: &Arc<BlockPattern>,
        added: StripEntries,
    ) -> DeviceResult<SymmetricBlocks<DevicePanel>> {
        let (queue, layout, (starts, halves)) =
            (&self.queue, &pattern.layout, pattern.basis.compressed());
        let cells = self.geometry.host.model.cells();
        assert!(
            layout.size() == pattern.basis.len()
                && halves.iter().all(|h| (h.cell as usize) < cells)
        );
        let (mut blocks, mut strips, mut count) = (Vec::new(), Vec::new(), 0);
        for strip in 0..layout.groups() {
            let ((height, width), first) = (layout.shape(strip), layout.range(strip).start);
            for (group, rows) in layout.blocks(strip) {
                blocks.push([
                    layout.range(group).start,
                    first,
                    rows.len(),
                    width,
                    count + rows.start,
                    height,
                ]);
            }
            strips.push((count, height, width));
            count += height * width;
        }
        let (starts, halves) = (Array::upload(queue, starts)?, Array::upload(queue, halves)?);
        let (blocks, values) =
            (Array::upload(queue, &blocks)?, Array::<Complex64>::uninitialised(queue, count)?);
        let kernel = self.either(Kernel::FillBlocksManhattan, Kernel::FillBlocks);
        let args = arguments![reactions.scene.with_basis(&starts, &halves, 0), blocks, values];
        // SAFETY: the functions are checked above, and the values are counted here.
        unsafe { queue.launch(kernel, Shape::rows(Shape::ROW_BLOCK * blocks.len, 1), &args) }?;
        let of_strip = |(strip, &(first, height, _)): (usize, &(usize, usize, usize))| {
            added(strip)
                .into_iter()
                .map(move |([row, column], value)| (first + row + column * height, value))
        };
        let (places, terms): (Vec<_>, Vec<_>) =
            strips.par_iter().enumerate().flat_map_iter(of_strip).unzip();
        // SAFETY: those are the values.
        unsafe { add_at(queue, (values.start, count), &places, &terms) }?;
        let values = Arc::new(values);
        let strips = strips.iter().map(|&(first, height, width)| {
            DevicePanel::within(values.clone(), first, [height, width])
        });
        queue.wait().map(|()| SymmetricBlocks { layout: layout.clone(), strips: strips.collect() })
    }
}
