//! The kernels between points.

use crate::backend::{PointBatches, PointSource, Sampling};
use num_complex::Complex64;
use planarem_linalg::{DeviceResult, Host, Matrix, Part};
use planarem_mom::integrals::KernelTable;
use planarem_mom::vectorised;
use std::sync::Arc;

impl PointBatches for Host {
    type Table = Arc<KernelTable>;

    fn table(&self, table: &Self::Table) -> DeviceResult<Self::Table> {
        Ok(table.clone())
    }

    fn reactions(
        _: &mut Self,
        reactions: Part<&mut Matrix>,
        table: &Self::Table,
        [tests, sources]: [&[PointSource]; 2],
        samplings: Option<&[Sampling]>,
    ) {
        for (index, (column, source)) in reactions.view().col_iter_mut().zip(sources).enumerate() {
            let column = column.try_as_col_major_mut().expect("stored by columns").as_slice_mut();
            let sampling = samplings.map(|all| all[index]);
            let shrink = sampling.map_or(1.0, |own| own.shrink);
            vectorised!(for (reaction, test) in column.iter_mut().zip(tests) {
                let (number, lane) = test.kernel(source, table);
                let lanes = table.value(number, shrink * test.at.distance(source.at));
                *reaction = Complex64::new(lanes[lane], lanes[lane + 1]);
            });
            if let Some(Sampling { least_square, real_scale, .. }) = sampling {
                let square = column.iter().map(Complex64::norm_sqr).sum::<f64>();
                let scale = square.max(least_square).sqrt().recip();
                for reaction in column {
                    *reaction = Complex64::new(real_scale * reaction.re, reaction.im) * scale;
                }
            }
        }
    }
}
