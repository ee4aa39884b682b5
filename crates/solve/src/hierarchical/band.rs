//! The kernels that skeletons are chosen for: a few tables that stand for a whole band.

use super::points::{PointSource, kernel_of, reactions};
use num_complex::Complex64;
use planarem_green::far_wavenumber;
use planarem_linalg::{RealMatrix, noise};
use planarem_mom::integrals::{KernelTable, Lanes};
use planarem_mom::{Diagnostic, Discretisation};
use rayon::prelude::*;

/// Of the top frequency. Below it the kernels take on no shapes that they do not have there.
const LOWEST: f64 = 0.01;
/// A band gets a table for each end, and one for its middle if its ends differ by more than this ratio.
const WIDE: f64 = 1.5;
/// A field that is weaker than this share of its kernel's 1/ρ is held to the same absolute error as
/// that share, and not to a relative one.
const WEAKEST: f64 = 1e-2;
/// A kernel's real part is loss, and is held to the tolerance times the stack's largest loss tangent, or
/// this if that is less. Without loss it is radiation alone, which is smooth and takes few points.
const LEAST_LOSS: f64 = 0.003;

struct Sample {
    table: KernelTable,
    largest: Vec<Lanes>,
    loss_tangent: f64,
    wavenumber: f64,
    /// The share of its frequency that lies between it and the sample below.
    gap: f64,
}

pub struct BandKernels(Vec<Sample>);

impl BandKernels {
    pub fn new(discretisation: &Discretisation, band: [f64; 2]) -> Result<Self, Diagnostic> {
        let model = &discretisation.model;
        let top = band[1].max(model.band[0]);
        let bottom = band[0].max(LOWEST * top).max(model.band[0]);
        let mut frequencies =
            vec![bottom, if top > WIDE * bottom { bottom.midpoint(top) } else { top }, top];
        frequencies.dedup();
        let sample = |(index, &frequency): (usize, &f64)| {
            let table = discretisation.kernels(frequency)?;
            let media = model.stack.media().map(|medium| medium.permittivity(frequency));
            Ok(Sample {
                largest: table.largest_samples(),
                table,
                loss_tangent: media.map(|er| er.im.abs() / er.norm()).fold(LEAST_LOSS, f64::max),
                wavenumber: far_wavenumber(&model.stack, frequency),
                gap: 1.0 - frequencies[index.saturating_sub(1)] / frequency,
            })
        };
        frequencies.par_iter().enumerate().map(sample).collect::<Result<_, _>>().map(Self)
    }

    /// By source, the real and the imaginary part of its field at each observer, at a random frequency
    /// for each. An observer's fields have a length of about 1. The sources lie within `width`.
    pub fn fields(
        &self,
        sources: &[PointSource],
        observers: &[PointSource],
        width: f64,
    ) -> RealMatrix {
        let mut fields = RealMatrix::zeros(sources.len(), 2 * observers.len());
        let mut row = vec![Complex64::ZERO; sources.len()];
        let ends = [sources.first(), sources.last()].into_iter().flatten();
        for (index, observer) in observers.iter().enumerate() {
            let [choice, lowering] = [8, 9].map(|draw| noise(index, draw).abs());
            let Sample { table, largest, loss_tangent, wavenumber, gap } =
                &self.0[(choice * 1e6) as usize % self.0.len()];
            // Between the tables, a longer wave is a shorter distance.
            let shrink = 1.0 - lowering * gap * (wavenumber * width).min(1.0);
            reactions(table, sources, observer, shrink, &mut row);
            let usual = |source: &PointSource| {
                let (number, lane) = kernel_of(table, observer, source);
                let squared = largest[number][lane].powi(2) + largest[number][lane + 1].powi(2);
                squared / (observer.at.distance_squared(source.at) + width * width)
            };
            let floor = WEAKEST * WEAKEST * ends.clone().map(usual).fold(0.0, f64::max);
            let squared = row.iter().map(Complex64::norm_sqr).sum::<f64>();
            let scale =
                (squared.max(floor * sources.len() as f64) + f64::MIN_POSITIVE).sqrt().recip();
            let real = fields.col_as_slice_mut(2 * index).iter_mut().zip(&row);
            real.for_each(|(part, field)| *part = scale / loss_tangent * field.re);
            let imaginary = fields.col_as_slice_mut(2 * index + 1).iter_mut().zip(&row);
            imaginary.for_each(|(part, field)| *part = scale * field.im);
        }
        fields
    }
}
