//! The kernels at the nodes of a radial grid, and direct integration as their referee.

use crate::error::{GreenError, require_positive};
use crate::grid::RadialGrid;
use crate::poles::singularities;
use crate::profile::{Flow, ZProfile};
use crate::sommerfeld::{self, Band};
use crate::split::Spectral;
use crate::tlgf::TransmissionLines;
use crate::{dcim, kernels, openings};
use num_complex::Complex64;
use planarem_media::Stack;
use std::array::from_fn;
use std::f64::consts::PI;
use std::iter::zip;

/// 4πρ·g at each node of the grid, for a lower z-profile and an upper one. At ρ = 0, the limit.
#[derive(Clone, Debug, Default)]
pub struct PairTable {
    /// gA and gV.
    pub horizontal: Vec<[Complex64; 2]>,
    /// gZ, then gC with the vertical current on the lower z-profile, and on the upper. Empty for
    /// two sheets. Between an electric z-profile and a magnetic one, these alone count: formulation.md (O5).
    pub vertical: Vec<[Complex64; 3]>,
    /// In a box, by mode: what the box has of the five spectral kernels beyond those two lists.
    pub modal: Vec<Spectral>,
}

impl PairTable {
    /// Each value with the same of `other`.
    pub fn combined(&self, other: &Self, both: impl Fn(Complex64, Complex64) -> Complex64) -> Self {
        fn each<const N: usize>(
            lists: [&[[Complex64; N]]; 2],
            both: impl Fn(Complex64, Complex64) -> Complex64,
        ) -> Vec<[Complex64; N]> {
            zip(lists[0], lists[1]).map(|(a, b)| from_fn(|i| both(a[i], b[i]))).collect()
        }
        Self {
            horizontal: each([&self.horizontal, &other.horizontal], &both),
            vertical: each([&self.vertical, &other.vertical], &both),
            modal: each([&self.modal, &other.modal], &both),
        }
    }
}

/// A table for each of the [`profile_pairs`](crate::profile_pairs) of `profiles`, which rise and do
/// not overlap.
pub fn tabulate(
    stack: &Stack,
    frequency: f64,
    profiles: &[ZProfile],
    grid: &RadialGrid,
) -> Result<Vec<PairTable>, GreenError> {
    if let [ZProfile { low, high, flow: Flow::Electric }] = *profiles
        && low == high
        && stack.planes.is_empty()
    {
        let table = tabulate_sheets(Method::CheckedDcim, stack, frequency, [low; 2], grid)?;
        return Ok(vec![PairTable { horizontal: table.samples, ..PairTable::default() }]);
    }
    let lines = TransmissionLines::new(stack, frequency, profiles)?;
    let spectral = |radial_squared, all: &mut _| kernels::of_all_pairs(&lines, radial_squared, all);
    Ok(integrated(&lines, grid, spectral, &[vec![(&lines, 1.0)]])?.remove(0))
}

/// What each of some `variants` of a stack adds to its tables. They have its layers, and no wave that is much slower
/// than its own. The differences are taken before the integral, so they keep their figures however small they are.
pub fn tabulate_changes(
    stack: &Stack,
    variants: &[Stack],
    frequency: f64,
    profiles: &[ZProfile],
    grid: &RadialGrid,
) -> Result<Vec<Vec<PairTable>>, GreenError> {
    let lines = &TransmissionLines::new(stack, frequency, profiles)?;
    let variants = variants.iter().map(|own| TransmissionLines::new(own, frequency, profiles));
    let variants = variants.collect::<Result<Vec<_>, _>>()?;
    let spectral = |radial_squared, all: &mut Vec<Complex64>| {
        let (first, mut own) = (all.len(), Vec::new());
        kernels::of_all_pairs(lines, radial_squared, &mut own);
        variants.iter().for_each(|variant| kernels::of_all_pairs(variant, radial_squared, all));
        all[first..].iter_mut().zip(own.iter().cycle()).for_each(|(changed, own)| *changed -= own);
    };
    let sets = Vec::from_iter(variants.iter().map(|own| vec![(own, 1.0), (lines, -1.0)]));
    integrated(lines, grid, spectral, &sets)
}

/// A sum of stacks, each with its factor.
type Sum<'a> = Vec<(&'a TransmissionLines, f64)>;

/// A set of tables for each of the `sums`. `spectral` appends the kernels of one set after another.
fn integrated(
    lines: &TransmissionLines,
    grid: &RadialGrid,
    spectral: impl Fn(Complex64, &mut Vec<Complex64>) + Sync,
    sums: &[Sum],
) -> Result<Vec<Vec<PairTable>>, GreenError> {
    let distances = &grid.nodes()[1..];
    let singularities = singularities(lines, distances[distances.len() - 1])?;
    let bands = sommerfeld::many_over_bands(spectral, singularities, &Band::cover(distances));
    let rows: Vec<_> =
        bands.iter().flat_map(|band| (0..band.ncols()).map(|j| band.col_as_slice(j))).collect();
    for (row, &distance) in rows.iter().zip(distances) {
        require_finite(row, lines.frequency, distance)?;
    }
    let mut next = 0;
    let mut table = |sum: &Sum, pair: [usize; 2]| {
        let limit = from_fn(|i| {
            sum.iter().map(|(own, share)| share * kernels::pair_at_origin(own, pair)[i]).sum()
        });
        let horizontal = take_columns(limit, &rows, &mut next);
        let vertical = kernels::has_vertical(lines, pair)
            .then(|| take_columns([Complex64::ZERO; 3], &rows, &mut next));
        let mut table =
            PairTable { horizontal, vertical: vertical.unwrap_or_default(), modal: Vec::new() };
        if kernels::is_crossed(lines, pair) {
            openings::integrate_outward(grid, &mut table.vertical);
        }
        sum.iter().for_each(|&(own, share)| {
            openings::add_closed_forms(own, grid, pair, share, &mut table)
        });
        table
    };
    let of_sum =
        |sum| kernels::profile_pairs(lines.spans.len()).map(|pair| table(sum, pair)).collect();
    Ok(sums.iter().map(of_sum).collect())
}

fn take_columns<const N: usize>(
    at_origin: [Complex64; N],
    rows: &[&[Complex64]],
    next: &mut usize,
) -> Vec<[Complex64; N]> {
    let first = std::mem::replace(next, *next + N);
    std::iter::once(at_origin).chain(rows.iter().map(|row| from_fn(|i| row[first + i]))).collect()
}

/// Where the values of a [`SheetTable`] come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// Discrete complex images where they pass their check, and integration elsewhere.
    CheckedDcim,
    Integration,
    /// The images everywhere, right or wrong: only for measuring them.
    UncheckedDcim,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SheetTable {
    /// 4πρ·[gA, gV] at each node of the grid. At ρ = 0, the limit.
    pub samples: Vec<[Complex64; 2]>,
    /// How many nodes came from Sommerfeld integration.
    pub integrated: usize,
}

/// The kernels between sheets at two `heights`.
pub fn tabulate_sheets(
    method: Method,
    stack: &Stack,
    frequency: f64,
    heights: [f64; 2],
    grid: &RadialGrid,
) -> Result<SheetTable, GreenError> {
    let lines = sheet_lines(stack, frequency, heights)?;
    let distances = &grid.nodes()[1..];
    let singularities = singularities(&lines, distances[distances.len() - 1])?;
    let spectral = |radial_squared| kernels::of_sheets(&lines, radial_squared);
    let integrate = |band| sommerfeld::over_band(spectral, singularities, band);
    let bands = Band::cover(distances);
    let from_images = match method {
        Method::CheckedDcim => dcim::over_bands(stack, &lines, &bands, Some(&integrate)),
        Method::UncheckedDcim => dcim::over_bands(stack, &lines, &bands, None),
        Method::Integration => vec![None; bands.len()],
    };
    let (mut samples, mut integrated) = (vec![kernels::at_origin(&lines, lines.outer_levels())], 0);
    for (band, values) in bands.into_iter().zip(from_images) {
        integrated += if values.is_none() { band.count } else { 0 };
        samples.extend(values.unwrap_or_else(|| integrate(band)));
    }
    for (sample, &distance) in samples.iter().zip(grid.nodes()) {
        require_finite(sample, frequency, distance)?;
    }
    Ok(SheetTable { samples, integrated })
}

/// [gA, gV] between sheets at two `heights` by direct Sommerfeld integration, to rounding error.
pub fn integrate(
    stack: &Stack,
    frequency: f64,
    heights: [f64; 2],
    distance: f64,
) -> Result<[Complex64; 2], GreenError> {
    require_positive("distance", distance)?;
    let lines = sheet_lines(stack, frequency, heights)?;
    let spectral = |radial_squared| kernels::of_sheets(&lines, radial_squared);
    let scaled = sommerfeld::at_distance(spectral, singularities(&lines, distance)?, distance);
    require_finite(&scaled, frequency, distance)?;
    Ok(scaled.map(|value| value / (4.0 * PI * distance)))
}

fn sheet_lines(
    stack: &Stack,
    frequency: f64,
    mut heights: [f64; 2],
) -> Result<TransmissionLines, GreenError> {
    heights.sort_by(f64::total_cmp);
    TransmissionLines::new(stack, frequency, &heights.map(ZProfile::sheet))
}

fn require_finite(values: &[Complex64], frequency: f64, distance: f64) -> Result<(), GreenError> {
    let is_finite = values.iter().all(|value| value.is_finite());
    is_finite.then_some(()).ok_or(GreenError::NotFinite { frequency, distance })
}
