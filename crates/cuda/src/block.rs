//! Blocks of vectors on the device.

use crate::memory::{Address, Array};
use crate::queue::{Kernel, Queue, Shape, arguments};
use num_complex::Complex64;
use planarem_linalg::{Block, DeviceResult, Matrix, Product};

/// As in the kernels.
const BLOCK_COLUMNS: usize = 4;
/// Inner products are cut into about this many blocks of threads, which fills any GPU.
const THREAD_BLOCKS: usize = 512;

/// A matrix by columns, with no padding between them.
pub struct Columns {
    pub queue: Queue,
    pub entries: Array<Complex64>,
    pub rows: usize,
    pub count: usize,
}

impl Columns {
    pub fn uninitialised(queue: &Queue, rows: usize, count: usize) -> DeviceResult<Self> {
        let entries = Array::uninitialised(queue, rows * count)?;
        Ok(Self { queue: queue.clone(), entries, rows, count })
    }

    pub fn upload(queue: &Queue, matrix: &Matrix) -> DeviceResult<Self> {
        let mut columns = Self::uninitialised(queue, matrix.nrows(), matrix.ncols())?;
        columns.write(matrix).map(|()| columns)
    }

    pub fn start(&self) -> Address<Complex64> {
        self.entries.start
    }

    pub fn column(&self, index: usize) -> Address<Complex64> {
        self.entries.at(index * self.rows)
    }

    pub fn write(&mut self, matrix: &Matrix) -> DeviceResult<()> {
        self.entries
            .write_parts(&Vec::from_iter((0..matrix.ncols()).map(|own| matrix.col_as_slice(own))))
    }

    /// The addresses of the columns of `blocks`, which are as long as these, and their number.
    fn addresses(&self, blocks: &[Self]) -> DeviceResult<(Array<Address<Complex64>>, usize)> {
        assert!(blocks.iter().all(|block| block.rows == self.rows));
        let all: Vec<_> =
            blocks.iter().flat_map(|block| (0..block.count).map(|j| block.column(j))).collect();
        Ok((Array::upload(&self.queue, &all)?, all.len()))
    }
}

impl Block for Columns {
    fn width(&self) -> usize {
        self.count
    }

    fn zeros(&self, count: usize) -> DeviceResult<Self> {
        let entries = Array::zeros(&self.queue, self.rows * count)?;
        Ok(Self { queue: self.queue.clone(), entries, rows: self.rows, count })
    }

    fn download(&self) -> DeviceResult<Matrix> {
        let mut matrix = Matrix::zeros(self.rows, self.count);
        let columns = matrix
            .col_iter_mut()
            .filter_map(|own| Some(own.try_as_col_major_mut()?.as_slice_mut()));
        self.entries.read_parts(0, columns.collect()).map(|()| matrix)
    }

    fn add_scaled(&mut self, scale: f64, other: &Self) -> DeviceResult<()> {
        assert_eq!((self.rows, self.count), (other.rows, other.count));
        let size = self.rows * self.count;
        let args = arguments![self, size, scale, other];
        // SAFETY: the sizes are checked above.
        unsafe { self.queue.launch(Kernel::AddScaled, Shape::rows(size, 1), &args) }
    }

    fn add_combination(&mut self, blocks: &[Self], weights: &Matrix) -> DeviceResult<()> {
        let ((columns, count), Self { queue, rows, count: width, .. }) =
            (self.addresses(blocks)?, &*self);
        assert_eq!(weights.shape(), (count, *width));
        if count * width == 0 {
            return Ok(());
        }
        let (weights, shape) =
            (Self::upload(queue, weights)?, Shape::rows(*rows, width.div_ceil(BLOCK_COLUMNS)));
        let args = arguments![columns, count, self, width, rows, weights];
        // SAFETY: the sizes are checked above.
        unsafe { queue.launch(Kernel::AddCombination, shape, &args) }
    }

    fn tested(&self, blocks: &[Self], product: Product) -> DeviceResult<Matrix> {
        let ((columns, count), &Self { ref queue, rows, count: width, .. }) =
            (self.addresses(blocks)?, self);
        let groups = count * width.div_ceil(BLOCK_COLUMNS);
        if groups == 0 {
            return Ok(Matrix::zeros(count, width));
        }
        let chunks = THREAD_BLOCKS.div_ceil(groups).min(rows.div_ceil(8 * Shape::ROW_BLOCK));
        let (warps, is_hermitian) =
            (chunks * Shape::ROW_BLOCK / 32, usize::from(product == Product::Hermitian));
        let sums = Array::<Complex64>::uninitialised(queue, count * width * warps)?;
        let shape = Shape::rows(groups * Shape::ROW_BLOCK, chunks);
        let args = arguments![columns, count, self, width, rows, is_hermitian, sums];
        // SAFETY: the columns are of one length, and there is a sum for each warp.
        unsafe { queue.launch(Kernel::InnerProducts, shape, &args) }?;
        let sums = sums.download()?;
        Ok(Matrix::from_fn(count, width, |i, j| {
            sums[(j * count + i) * warps..][..warps].iter().sum()
        }))
    }
}

/// Adds `values` at `places` among the `size` numbers from `start`.
///
/// # Safety
/// Those numbers are on the device.
pub unsafe fn add_at(
    queue: &Queue,
    (start, size): (Address<Complex64>, usize),
    places: &[usize],
    values: &[Complex64],
) -> DeviceResult<()> {
    let count = places.len();
    assert!(values.len() == count && places.iter().all(|&place| place < size));
    let (places, values) = (Array::upload(queue, places)?, Array::upload(queue, values)?);
    // SAFETY: the places are checked above.
    unsafe {
        queue.launch(
            Kernel::AddAt,
            Shape::rows(count, 1),
            &arguments![start, count, places, values],
        )
    }
}
