//! A complex symmetric matrix that is zero but for some dense blocks.

use crate::{Matrix, multiply_add};
use faer::{MatMut, MatRef};
use num_complex::Complex64;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// The rows are cut into groups, and so are the columns. A group's strip holds the blocks of its
/// columns as far down as the diagonal, one under another.
pub struct BlockLayout {
    starts: Vec<usize>,
    /// For each strip, the group of each block with the block's first row.
    upper: Vec<Vec<(usize, usize)>>,
    /// The same for the blocks of each group's rows, in the strips of later groups.
    later: Vec<Vec<(usize, usize)>>,
}

pub struct SymmetricBlocks {
    pub layout: Arc<BlockLayout>,
    pub strips: Vec<Matrix>,
}

impl BlockLayout {
    /// Each group comes with its size and, ascending, the groups that it has blocks with.
    pub fn new<P: IntoIterator<Item = usize>>(groups: impl Iterator<Item = (usize, P)>) -> Self {
        let mut layout = Self { starts: vec![0], upper: Vec::new(), later: Vec::new() };
        for (group, (size, partners)) in groups.enumerate() {
            layout.starts.push(layout.starts[group] + size);
            layout.later.push(Vec::new());
            let (mut upper, mut row) = (Vec::new(), 0);
            for partner in partners.into_iter().take_while(|&partner| partner <= group) {
                upper.push((partner, row));
                layout.later[partner].extend((partner < group).then_some((group, row)));
                row += layout.range(partner).len();
            }
            layout.upper.push(upper);
        }
        layout
    }

    pub fn groups(&self) -> usize {
        self.upper.len()
    }

    pub fn size(&self) -> usize {
        self.starts[self.groups()]
    }

    pub fn range(&self, group: usize) -> Range<usize> {
        self.starts[group]..self.starts[group + 1]
    }

    /// The groups of a strip's blocks, each with its rows in the strip.
    pub fn blocks(&self, strip: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.upper[strip].iter().map(|&(group, row)| (group, row..row + self.range(group).len()))
    }

    pub fn shape(&self, strip: usize) -> (usize, usize) {
        (self.blocks(strip).last().map_or(0, |(_, rows)| rows.end), self.range(strip).len())
    }

    pub fn entries(&self) -> usize {
        (0..self.groups()).map(|strip| self.shape(strip)).map(|(rows, width)| rows * width).sum()
    }

    fn first_row(&self, group: usize, strip: usize) -> Option<usize> {
        let blocks = &self.upper[strip];
        blocks.binary_search_by_key(&group, |block| block.0).ok().map(|index| blocks[index].1)
    }
}

impl SymmetricBlocks {
    /// `fill` is given the groups of a block's rows and columns, and the block full of zeros.
    pub fn new(
        layout: Arc<BlockLayout>,
        fill: impl Fn([usize; 2], MatMut<Complex64>) + Sync,
    ) -> Self {
        let strip = |strip: usize| {
            let (height, width) = layout.shape(strip);
            let mut entries = Matrix::zeros(height, width);
            for (group, rows) in layout.blocks(strip) {
                fill([group, strip], entries.subrows_mut(rows.start, rows.len()));
            }
            entries
        };
        let strips = (0..layout.groups()).into_par_iter().with_max_len(1).map(strip).collect();
        Self { layout, strips }
    }

    /// `None` for a block of zeros.
    pub fn block(&self, [rows, columns]: [usize; 2]) -> Option<MatRef<'_, Complex64>> {
        if rows > columns {
            return self.block([columns, rows]).map(MatRef::transpose);
        }
        let first = self.layout.first_row(rows, columns)?;
        Some(self.strips[columns].subrows(first, self.layout.range(rows).len()))
    }

    /// Adds a symmetric matrix within the blocks, which `column` gives as ascending rows with values.
    pub fn add<C: Iterator<Item = (usize, Complex64)>>(
        &mut self,
        column: impl Fn(usize) -> C + Sync,
    ) {
        let layout = &*self.layout;
        self.strips.par_iter_mut().enumerate().for_each(|(strip, entries)| {
            for (sums, index) in entries.col_iter_mut().zip(layout.range(strip)) {
                let (mut sums, mut terms) = (sums, column(index).peekable());
                for (group, rows) in layout.blocks(strip) {
                    let own = layout.range(group);
                    while let Some((row, value)) = terms.next_if(|term| term.0 < own.end) {
                        sums[rows.start + row - own.start] += value;
                    }
                }
            }
        });
    }

    /// Each strip is read once, for itself and for its mirror image.
    pub fn product(&self, x: &Matrix) -> Matrix {
        let (layout, width) = (&*self.layout, x.ncols());
        let of_group = |group: usize| x.subrows(layout.starts[group], layout.range(group).len());
        let of_strip = |(strip, entries): (usize, &Matrix)| {
            let [mut own, mut others] =
                [entries.ncols(), entries.nrows()].map(|n| Matrix::zeros(n, width));
            for (group, rows) in layout.blocks(strip) {
                let block = entries.subrows(rows.start, rows.len());
                if group < strip {
                    multiply_add(
                        others.subrows_mut(rows.start, rows.len()),
                        Complex64::ONE,
                        block,
                        of_group(strip),
                    );
                }
                multiply_add(own.as_mut(), Complex64::ONE, block.transpose(), of_group(group));
            }
            [own, others]
        };
        let parts: Vec<_> = self.strips.par_iter().enumerate().map(of_strip).collect();
        let sum = |group: usize| {
            let mut sum = parts[group][0].clone();
            for &(strip, first) in &layout.later[group] {
                sum += parts[strip][1].subrows(first, sum.nrows());
            }
            sum
        };
        crate::all_stacked(
            &(0..layout.groups()).into_par_iter().map(sum).collect::<Vec<_>>(),
            width,
        )
    }
}
