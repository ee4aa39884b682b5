//! One section's impedance, solved on a fine grid and condensed onto its panels: formulation.md (Z4)
//! and (Z5). Fields that are even about the metal's mid-plane and fields that are odd are solved apart.

use super::fine_grid::{Axis, Ending, Panel};
use super::{Shape, wall_cut};
use num_complex::Complex64;
use planarem_linalg::{Matrix, Scale, inverse, product, solve, transposed_product};
use planarem_media::VACUUM_PERMEABILITY;
use std::f64::consts::TAU;

/// The finest cell is this fraction of the depth 1/|γ| at the top frequency, and of the section's
/// smaller side. With finer cells R changes by less than 0.3 %.
const FINEST_IN_DEPTHS: f64 = 0.2;
const FINEST_IN_SIDES: f64 = 1.0 / 12.0;
/// Rounding spoils cells, and sheets, that are smaller than these fractions of the section's width.
/// Such a sheet is solved as a thicker one of the same impedance per square.
const LEAST_CELL: f64 = 1e-6;
const LEAST_SHEET: f64 = 1e-5;

pub struct SectionModel {
    shape: Shape,
    /// Lengths are in units of the section's width.
    thickness: f64,
    parities: Vec<Parity>,
}

/// The lower half of the section, for even fields or for odd ones.
struct Parity {
    sign: f64,
    panels: Vec<Panel>,
    /// By fine panel and mode of the interior, the flux of that mode, and each mode's eigenvalue.
    fluxes: Matrix,
    eigenvalues: Vec<f64>,
    /// L of the fine panels, over μ0.
    inductances: Matrix,
    /// P: the smoothest field on the fine panels that has given means on the coarse ones.
    interpolation: Matrix,
    /// The coarse panels' inductances over μ0 if the metal is perfect.
    perfect: Matrix,
    /// The currents of the lower half's coarse panels from those of the whole section.
    folding: Matrix,
    /// By coarse panel of the whole section, jωμ0 times the admittance of the medium in the metal's place.
    filling: Matrix,
}

impl Shape {
    fn faces(&self) -> usize {
        1 + usize::from(self.body.wall_segments > 0)
    }

    /// Of every panel.
    pub(super) fn widths(&self) -> Vec<f64> {
        let face = self.cuts.windows(2).map(|ends| ends[1] - ends[0]);
        let wall = (0..self.body.wall_segments).map(|segment| self.body.wall_height(segment));
        let walls = Vec::from_iter(wall).repeat(1 + usize::from(self.has_far_wall));
        face.collect::<Vec<_>>().repeat(self.faces()).into_iter().chain(walls).collect()
    }

    fn width(&self) -> f64 {
        self.cuts[self.cuts.len() - 1]
    }

    /// The impedances that the cells have without the section.
    fn of_slab(&self, frequency: f64) -> Matrix {
        let [bottom, top, between, wall] =
            self.body.surfaces.map(|surface| surface.impedance(frequency));
        let (widths, count) = (self.widths(), self.cuts.len() - 1);
        Matrix::from_fn(widths.len(), widths.len(), |i, j| match [i.min(j), i.max(j)] {
            _ if i == j => [bottom, top, wall][(i / count).min(2)] / widths[i],
            [low, high] if low < count && high == low + count => between / widths[i],
            _ => Complex64::ZERO,
        })
    }
}

impl SectionModel {
    pub fn new(shape: &Shape) -> Self {
        let (plate, width, is_sheet) = (shape.body.plate, shape.width(), shape.faces() == 1);
        let cuts: Vec<_> = shape.cuts.iter().map(|cut| cut / width).collect();
        let (depth, drawn) = (shape.body.crowding / width, plate.thickness / width);
        let thickness = if is_sheet { drawn.max(LEAST_SHEET) } else { drawn };

        let finest = match is_sheet {
            true => (FINEST_IN_DEPTHS * depth).min(cuts[1] / 2.0),
            false => (FINEST_IN_DEPTHS * depth).min(FINEST_IN_SIDES * thickness.min(1.0)),
        }
        .max(LEAST_CELL);
        let across = Axis::new(
            &cuts,
            [finest, shape.body.growth],
            if shape.has_far_wall { Ending::Surface } else { Ending::Even },
        );
        let parity =
            |&ending: &Ending| Parity::new(shape, &cuts, &across, [thickness, finest], ending);
        let parities = [Ending::Even, Ending::Odd][..shape.faces()].iter().map(parity).collect();
        Self { shape: shape.clone(), thickness, parities }
    }

    /// By panel and panel, the ohms per metre that the section adds to the slab's impedances.
    pub fn impedance(&self, frequency: f64) -> Matrix {
        let (plate, width) = (self.shape.body.plate, self.shape.width());
        let reactance = Complex64::I * TAU * frequency * VACUUM_PERMEABILITY;
        let resistance =
            plate.conductor.resistivity(frequency) * self.thickness / (plate.thickness * width);
        let gamma_squared = reactance / resistance;
        let count = self.shape.widths().len();
        let mut sum = Matrix::zeros(count, count);
        let mut currents = Vec::new();
        for parity in &self.parities {
            let (condensed, fine) = parity.condensed(gamma_squared);
            let folded = product(&(condensed * Scale(2.0 * resistance)), &parity.folding);
            sum += transposed_product(&parity.folding, &folded);
            currents.push(fine);
        }
        if plate.faces.iter().chain([&plate.sides]).any(|surface| surface.height > 0.0) {
            sum = self.roughened(sum, &currents, frequency);
        }
        (&sum + sum.transpose()) * 0.5 - self.shape.of_slab(frequency)
    }

    /// Formulation.md (Z9). `currents` are the fine ones of each parity.
    fn roughened(&self, smooth: Matrix, currents: &[Matrix], frequency: f64) -> Matrix {
        let (plate, width, count) = (self.shape.body.plate, self.shape.width(), smooth.nrows());
        let mut filling = Matrix::zeros(count, count);
        for parity in self.parities.iter().filter(|_| self.shape.faces() == 2) {
            filling += &parity.filling * Scale(plate.filling(frequency));
        }
        let shunted = |ohms: &Matrix, siemens: &Matrix| {
            solve(&(Matrix::identity(count, count) + product(ohms, siemens)), ohms)
        };
        let mut sum = shunted(&smooth, &filling);
        for face in 0..2 {
            let sign = |parity: &Parity| if face == 0 { 1.0 } else { parity.sign };
            let parts = self
                .parities
                .iter()
                .zip(currents)
                .map(|(own, fine)| product(fine, &own.folding) * sign(own));
            let fine =
                parts.reduce(|sum, part| sum + part).expect("the even parity is always there");
            let ohms = [plate.faces[face], plate.sides]
                .map(|own| own.impedance(plate.conductor, frequency));
            let panels = &self.parities[0].panels;
            let volts = Matrix::from_fn(fine.nrows(), fine.ncols(), |i, j| {
                fine[(i, j)] * ohms[usize::from(panels[i].is_upright)] / (panels[i].width() * width)
            });
            sum += transposed_product(&fine, &volts);
        }
        shunted(&sum, &-filling)
    }
}

impl Parity {
    fn new(
        shape: &Shape,
        cuts: &[f64],
        across: &Axis,
        [thickness, finest]: [f64; 2],
        ending: Ending,
    ) -> Self {
        let (segments, sign) =
            (shape.body.wall_segments, if ending == Ending::Even { 1.0 } else { -1.0 });
        let parts = segments.max(1);
        let heights: Vec<_> =
            (0..=parts.div_ceil(2)).map(|i| thickness * wall_cut(i, parts).min(0.5)).collect();
        let upward = Axis::new(&heights, [finest.min(thickness / 4.0), shape.body.growth], ending);

        let modes: Vec<_> = (0..across.eigenvalues.len())
            .flat_map(|m| (0..upward.eigenvalues.len()).map(move |n| [m, n]))
            .collect();
        let eigenvalues: Vec<_> =
            modes.iter().map(|&[m, n]| across.eigenvalues[m] + upward.eigenvalues[n]).collect();
        // Each fine panel, with its conductance to the nearest node and each mode's flux through it.
        let mut fine: Vec<(Panel, f64, Vec<f64>)> = Vec::new();
        for (own, (along, normal)) in [(across, &upward), (&upward, across)].into_iter().enumerate()
        {
            for (end, (conductance, slopes)) in normal.surfaces.iter().enumerate() {
                fine.extend(along.spans().enumerate().map(|(cell, span)| {
                    let flux = |mode: &[usize; 2]| {
                        along.integrals[mode[own]][cell] * slopes[mode[1 - own]]
                    };
                    (
                        Panel { is_upright: own == 1, span, level: end as f64 },
                        *conductance,
                        modes.iter().map(flux).collect(),
                    )
                }));
            }
        }
        let (panels, size): (Vec<_>, _) = (fine.iter().map(|entry| entry.0).collect(), fine.len());
        let fluxes = Matrix::from_fn(size, modes.len(), |i, mode| fine[i].2[mode].into());

        // The coarse panels of the lower half, each with its number in the section and its twin's.
        let (count, mut coarse) = (cuts.len() - 1, Vec::new());
        for i in 0..count {
            let panel = Panel { is_upright: false, span: [cuts[i], cuts[i + 1]], level: 0.0 };
            coarse.push((panel, [i, i + count * (shape.faces() - 1)]));
        }
        // A middle segment is its own twin, and carries no odd current.
        let lower = if sign > 0.0 { segments.div_ceil(2) } else { segments / 2 };
        for (end, i) in (0..across.surfaces.len()).flat_map(|end| (0..lower).map(move |i| (end, i)))
        {
            let panel =
                Panel { is_upright: true, span: [heights[i], heights[i + 1]], level: end as f64 };
            coarse.push((
                panel,
                [i, segments - 1 - i].map(|segment| 2 * count + end * segments + segment),
            ));
        }
        let folding = Matrix::from_fn(coarse.len(), shape.widths().len(), |row, panel| {
            let [own, twin] = coarse[row].1;
            (if panel == own {
                0.5
            } else if panel == twin {
                sign / 2.0
            } else {
                0.0
            })
            .into()
        });
        let means = Matrix::from_fn(size, coarse.len(), |i, j| {
            let (own, whole) = (panels[i], coarse[j].0);
            let is_inside = (own.is_upright, own.level) == (whole.is_upright, whole.level)
                && (whole.span[0]..whole.span[1]).contains(&own.span[0]);
            (if is_inside { own.width() / whole.width() } else { 0.0 }).into()
        });

        // The energy of a field's harmonic continuation. A constant has none, so it is given some.
        let (mut energy, perimeter) =
            (-weighted(&fluxes, |mode| (1.0 / eigenvalues[mode]).into()), 1.0 + thickness);
        (0..size).for_each(|i| energy[(i, i)] += fine[i].1 * panels[i].width());
        let mut held = energy.clone();
        for (i, j) in (0..size).flat_map(|i| (0..size).map(move |j| (i, j))) {
            held[(i, j)] +=
                f64::from(sign > 0.0) * panels[i].width() * panels[j].width() / perimeter.powi(2);
        }
        let smoothest = solve(&held, &means);
        let interpolation = product(&smoothest, &inverse(&transposed_product(&means, &smoothest)));

        let twins = |row: usize| if coarse[row].1[0] == coarse[row].1[1] { 2.0 } else { 1.0 };
        let fields =
            Matrix::from_fn(coarse.len(), folding.ncols(), |i, j| folding[(i, j)] * twins(i));
        let fields = product(&interpolation, &fields);
        let filling = transposed_product(&fields, &product(&energy, &fields)) * 2.0;

        // Any return beyond the section's size keeps L positive, and drops out of the result.
        let far = (8.0 * perimeter).ln();
        let mut inductances = Matrix::zeros(size, size);
        for (i, j) in (0..size).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            let with_twin = |source: Panel| {
                let own = |source: &Panel| (far - panels[i].mean_logarithm(source)) / TAU;
                own(&source) + sign * own(&source.mirrored(false, thickness / 2.0))
            };
            let beyond =
                if shape.has_far_wall { 0.0 } else { with_twin(panels[j].mirrored(true, 1.0)) };
            let entry = Complex64::from(with_twin(panels[j]) + beyond);
            (inductances[(i, j)], inductances[(j, i)]) = (entry, entry);
        }
        let perfect =
            inverse(&transposed_product(&interpolation, &solve(&inductances, &interpolation)));
        Self {
            sign,
            panels,
            fluxes,
            eigenvalues,
            inductances,
            interpolation,
            perfect,
            folding,
            filling,
        }
    }

    /// The coarse panels' impedances for unit resistivity, and the fine currents that go with theirs.
    fn condensed(&self, gamma_squared: Complex64) -> (Matrix, Matrix) {
        let of_mode =
            |mode: usize| (self.eigenvalues[mode] * (self.eigenvalues[mode] + gamma_squared)).inv();
        let admittances = weighted(&self.fluxes, of_mode);
        let size = admittances.nrows();
        let system = Matrix::identity(size, size)
            + product(&admittances, &self.inductances) * Scale(gamma_squared);
        let currents = solve(&system, &product(&admittances, &self.interpolation));
        let impedances = inverse(&transposed_product(&self.interpolation, &currents));
        (&impedances - &self.perfect * Scale(gamma_squared), product(&currents, &impedances))
    }
}

/// B·diag(weight)·Bᵀ.
fn weighted(fluxes: &Matrix, weight: impl Fn(usize) -> Complex64) -> Matrix {
    let weights: Vec<_> = (0..fluxes.ncols()).map(weight).collect();
    product(
        fluxes,
        &Matrix::from_fn(fluxes.ncols(), fluxes.nrows(), |mode, i| {
            fluxes[(i, mode)] * weights[mode]
        }),
    )
}
