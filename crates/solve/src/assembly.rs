//! One kernel table on a device, from which any form of Z is assembled.

use crate::backend::{Backend, SparseMatrix, StoredMatrix};
use crate::sparse::{Preconditioner, PreconditionerPattern, SparsePattern};
use num_complex::Complex64;
use planarem_linalg::{Block, DeviceResult, Matrix, Operator};
use planarem_mom::Discretisation;
use planarem_mom::integrals::{Current, Field, KernelTable, Potential, Reach, Sources};
use rayon::prelude::*;
use std::sync::Arc;

/// Z as a solver applies it.
///
/// The mesh cancels the charge that a feed brings to its port plane, and at low frequencies the
/// potentials of the two dwarf all else. So whatever Z approximates, both must come from here.
pub trait ImpedanceMatrix<V>: Operator<V> {
    /// The fields on the mesh of currents on it, by cell and function.
    fn fields(&self, sources: Sources) -> DeviceResult<Vec<Field>>;

    /// The scalar potentials of divergences, both by cell and column.
    fn potentials(&self, divergences: &Matrix) -> DeviceResult<Matrix>;
}

/// As an operator, this is Z with nothing dropped and nothing stored.
pub struct Assembly<'a, B: Backend> {
    pub backend: &'a B,
    pub discretisation: &'a Discretisation,
    pub table: Arc<KernelTable>,
    pub reactions: B::Reactions,
}

impl<'a, B: Backend> Assembly<'a, B> {
    pub fn new(
        backend: &'a B,
        discretisation: &'a Discretisation,
        table: Arc<KernelTable>,
    ) -> DeviceResult<Self> {
        Ok(Self {
            backend,
            discretisation,
            reactions: backend.reactions(&table, Reach::All)?,
            table,
        })
    }

    /// The same cells with other kernels.
    pub fn with_table(&self, table: Arc<KernelTable>) -> DeviceResult<Self> {
        Self::new(self.backend, self.discretisation, table)
    }

    /// All of Z, in the memory of an `earlier` matrix.
    pub fn dense(&self, earlier: Option<B::Dense>) -> DeviceResult<B::Dense> {
        let size = self.discretisation.model.unknowns();
        let mut z = self.backend.dense(&self.reactions, earlier)?;
        for (modal, kernels) in self.discretisation.on_modes(&self.table, &Potential::BOTH) {
            modal.upper_strips(&kernels, &self.discretisation.model.basis, |first, strip| {
                let (mut places, mut values) = (Vec::new(), Vec::new());
                for (own, column) in (first..).take(strip.ncols()).enumerate() {
                    places.extend(column * size..=column * size + column);
                    values.extend_from_slice(&strip.col_as_slice(own)[..=column]);
                }
                z.add(&places, &values)
            })?;
        }
        self.with_sections(z, |[row, column]| (row <= column).then_some(row + column * size))
    }

    pub fn sparse(&self, pattern: &Arc<SparsePattern>) -> DeviceResult<B::Sparse> {
        self.with_sections(self.backend.sparse(&self.reactions, pattern)?, |entry| {
            pattern.place(entry)
        })
    }

    /// Adds the sections' block, as far as the matrix has a `place` for its entries.
    fn with_sections<M: StoredMatrix<B::Block>>(
        &self,
        mut z: M,
        place: impl Fn([usize; 2]) -> Option<usize> + Sync,
    ) -> DeviceResult<M> {
        let block = &self.discretisation.section_matrix;
        let (starts, all) = (block.starts(), block.values(&self.table.impedances.sections));
        let of_row = |row: usize| {
            let (entries, place) = (block.columns(row).iter().zip(&all[starts[row]..]), &place);
            entries
                .filter_map(move |(&column, &value)| Some((place([row, column as usize])?, value)))
        };
        let (places, values): (Vec<_>, Vec<Complex64>) =
            (0..starts.len() - 1).into_par_iter().with_min_len(256).flat_map_iter(of_row).unzip();
        if !places.is_empty() {
            z.add(&places, &values)?;
        }
        Ok(z)
    }

    pub fn preconditioner<'p>(
        &self,
        pattern: &'p PreconditionerPattern,
    ) -> DeviceResult<Preconditioner<'p>> {
        Ok(pattern.factor(&self.sparse(&pattern.entries)?.into_entries()?))
    }

    /// As [`ImpedanceMatrix::fields`], with the far pairs in single precision if that `is_enough`.
    pub fn fields_on_mesh(&self, sources: Sources, is_enough: bool) -> DeviceResult<Vec<Field>> {
        let model = &self.discretisation.model;
        let with_images = model.enclosure.as_ref().map(|own| own.images.with_sources(sources));
        let all =
            with_images.as_ref().map_or(sources, |(cells, currents)| Sources { cells, currents });
        let mut fields = match is_enough {
            true => self.backend.single_fields(&self.reactions, all, model.cells())?,
            false => self.backend.fields(&self.reactions, all, model.cells())?,
        };
        self.add_sections(sources, &mut fields);
        for (modal, kernels) in self.discretisation.on_modes(&self.table, &Potential::BOTH) {
            modal.add_fields(&kernels, &modal.amplitudes(kernels.potential, sources), &mut fields);
        }
        Ok(fields)
    }

    /// Adds the fields inside thick metal to those on every cell of the mesh.
    pub fn add_sections(&self, sources: Sources, fields: &mut [Field]) {
        let (model, impedances) = (&self.discretisation.model, &self.table.impedances.sections);
        if !model.sections.is_empty() {
            let currents = sources.on_all(model.cells());
            for section in &model.sections {
                section.add_fields(impedances, &currents, sources.functions(), fields);
            }
        }
    }

    /// `currents` are on every cell of the mesh.
    pub fn mesh_fields(&self, currents: &[Current]) -> DeviceResult<Vec<Field>> {
        let cells: Vec<_> = (0..self.discretisation.model.cells() as u32).collect();
        self.fields(Sources { cells: &cells, currents })
    }
}

impl<B: Backend> Operator<B::Block> for Assembly<'_, B> {
    fn apply(&self, x: &B::Block) -> DeviceResult<B::Block> {
        let basis = &self.discretisation.model.basis;
        let fields = self.mesh_fields(&basis.currents(&x.download()?))?;
        self.backend.upload(basis.tested(&fields, x.width()))
    }
}

impl<B: Backend> ImpedanceMatrix<B::Block> for Assembly<'_, B> {
    fn fields(&self, sources: Sources) -> DeviceResult<Vec<Field>> {
        self.fields_on_mesh(sources, false)
    }

    fn potentials(&self, divergences: &Matrix) -> DeviceResult<Matrix> {
        let by_cell = divergences.row_iter().flat_map(|row| row.iter().copied());
        let fields = self.mesh_fields(&by_cell.map(Current::diverging).collect::<Vec<_>>())?;
        let (cells, width) = divergences.shape();
        Ok(Matrix::from_fn(cells, width, |cell, column| fields[cell * width + column].potential))
    }
}
