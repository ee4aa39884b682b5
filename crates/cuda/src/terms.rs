//! The terms of a band on the device: their fill and their products.

use crate::memory::{Address, Array};
use crate::queue::{Kernel, Queue, Shape, arguments};
use crate::scene::Geometry;
use bytemuck::{Pod, Zeroable};
use num_complex::Complex32;
use planarem_linalg::{DeviceResult, Singles};
use planarem_mom::Basis;
use planarem_mom::integrals::{Class, NodeWeights, Potential, Terms};
use planarem_solve::backend::{Combination, SingleFactor, TermMatrices, TermsToFill};

/// As in the kernels.
const TILE: usize = 32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TermTable {
    pub classes: Address<Class>,
    pub weights: Address<NodeWeights>,
    pub samples: Address<Terms>,
    pub polynomials: Address<Terms>,
    pub count: usize,
    pub kernels: usize,
    pub nodes: usize,
}

/// Of one potential.
pub struct Tiled {
    pub entries: Array<f32>,
    pub size: usize,
    pub count: usize,
    pub per_term: usize,
}

/// Of one class of symmetry.
struct Stored {
    queue: Queue,
    potentials: [Tiled; 2],
}

/// A thread for each entry of a square.
pub fn square(size: usize) -> Shape {
    Shape { threads: [size; 2], block: [TILE, 8] }
}

pub fn fill(
    queue: &Queue,
    geometry: &Geometry,
    potentials: [TermsToFill; 2],
) -> DeviceResult<Vec<Box<dyn TermMatrices>>> {
    let currents = classes(queue, geometry, Kernel::FillCurrentTerms, potentials[0])?;
    let charges = classes(queue, geometry, Kernel::FillChargeTerms, potentials[1])?;
    let stored = |both: (Tiled, Tiled)| {
        Box::new(Stored { queue: queue.clone(), potentials: both.into() }) as _
    };
    queue.wait().map(|()| currents.into_iter().zip(charges).map(stored).collect())
}

fn classes(
    queue: &Queue,
    geometry: &Geometry,
    kernel: Kernel,
    TermsToFill { tables, tests, images }: TermsToFill,
) -> DeviceResult<Vec<Tiled>> {
    let (size, cells) = (tests.len(), geometry.host.cells.len());
    assert!(images.iter().all(|own| own.len() == size));
    let all = Basis::joined(cells, [tests].into_iter().chain(images.iter().map(|own| &**own)));
    assert!(all.compressed().1.iter().all(|half| (half.cell as usize) < cells));
    let (starts, halves) =
        (Array::upload(queue, all.compressed().0)?, Array::upload(queue, all.compressed().1)?);
    let scene = geometry.scene(Address::NULL, Address::NULL).with_basis(&starts, &halves, size);
    let (padded, count) =
        (size.next_multiple_of(TILE), tables.iter().map(|table| table.count).sum());
    let per_term = padded * (padded + TILE) / 2;
    let empty = |_| {
        Ok(Tiled { entries: Array::uninitialised(queue, count * per_term)?, size, count, per_term })
    };
    let classes = images.iter().map(empty).collect::<DeviceResult<Vec<_>>>()?;
    for (group, table) in tables.iter().enumerate() {
        let (samples, polynomials) = (
            Array::upload(queue, &table.samples)?,
            Array::upload(queue, table.polynomials.as_flattened())?,
        );
        let table = TermTable {
            classes: geometry.classes.start,
            weights: geometry.weights.start,
            samples: samples.start,
            polynomials: polynomials.start,
            count: table.count,
            kernels: table.kernels,
            nodes: table.nodes,
        };
        for (class, own) in classes.iter().enumerate() {
            let first = own.entries.at(group * Terms::MOST * per_term);
            let args = arguments![scene, table, size, images.len(), class, per_term, first];
            // SAFETY: the cells are checked above, the table reaches across them, and the terms are sized here.
            unsafe { queue.launch(kernel, square(padded), &args) }?;
        }
    }
    Ok(classes)
}

fn downloaded(values: &Array<f32>, rows: usize) -> DeviceResult<Singles> {
    let (values, mut matrix) = (values.download()?, Singles::zeros(rows, values.len / rows));
    values
        .chunks(rows)
        .enumerate()
        .for_each(|(column, own)| matrix.col_as_slice_mut(column).copy_from_slice(own));
    Ok(matrix)
}

impl TermMatrices for Stored {
    fn diagonal(&self, potential: Potential) -> DeviceResult<Singles> {
        let Tiled { entries, size, count, per_term } = &self.potentials[potential as usize];
        let diagonals = Array::uninitialised(&self.queue, size * count)?;
        let args = arguments![entries, per_term, size, diagonals];
        // SAFETY: the diagonals are sized here.
        unsafe { self.queue.launch(Kernel::TermDiagonals, Shape::rows(*size, *count), &args) }?;
        downloaded(&diagonals, *size)
    }

    fn products(&self, potential: Potential, x: &Singles) -> DeviceResult<Singles> {
        let Tiled { entries, size, count, per_term } = &self.potentials[potential as usize];
        assert_eq!(x.nrows(), *size);
        let products = Array::uninitialised(&self.queue, size * count * x.ncols())?;
        for first in (0..x.ncols()).step_by(Terms::MOST) {
            let (width, mut rows) = (
                Terms::MOST.min(x.ncols() - first),
                vec![Terms::default(); size.next_multiple_of(TILE)],
            );
            for lane in 0..width {
                rows.iter_mut()
                    .zip(x.col_as_slice(first + lane))
                    .for_each(|(row, own)| row.0[lane] = *own);
            }
            let (shape, rows) = (
                Shape { threads: [*size, 8 * count], block: [TILE, 8] },
                Array::upload(&self.queue, &rows)?,
            );
            let args =
                arguments![entries, per_term, size, rows, width, products.at(first * count * size)];
            // SAFETY: the rows fill whole tiles, and the products are sized here.
            unsafe { self.queue.launch(Kernel::TermProducts, shape, &args) }?;
        }
        downloaded(&products, *size)
    }

    fn factor(&self, sum: Combination) -> DeviceResult<(Box<dyn SingleFactor>, Vec<Complex32>)> {
        let (factor, pivots) = crate::term_factor::factor(&self.queue, &self.potentials, sum)?;
        Ok((Box::new(factor), pivots))
    }
}
