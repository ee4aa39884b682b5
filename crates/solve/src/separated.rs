//! Low frequencies of a model with both electric and magnetic currents, or with a drawn dielectric: formulation.md (O10).
//!
//! Loops of each kind react with the charges of the other as strongly as with each other, and a loop of
//! polarisation is a capacitor, so no scaling of the potentials serves. Z is formed between loops and a tree of charges, and is factored whole on the host.

use crate::backend::{Backend, DenseMatrix};
use crate::reduced::{LoopTree, unmixed};
use crate::system::{Currents, System};
use num_complex::Complex64;
use planarem_codes::Code;
use planarem_linalg::{
    Block, Matrix, PivotedLu, joined, mirror_upper, multiplied, product, stacked,
    transposed_product,
};
use planarem_mom::integrals::{KernelTable, Potential};
use planarem_mom::sections::Holds;
use planarem_mom::{Basis, Diagnostic, Discretisation, vectorised};
use rayon::prelude::*;
use std::convert::Infallible;

/// It then takes about 8 GB.
const MOST_UNKNOWNS: usize = 12_000;
/// Of Ruiz's scaling, each of which takes the root of what is left.
const SCALING_STEPS: usize = 6;

/// The potentials of unit divergences, by cell and cell.
fn potentials(
    discretisation @ Discretisation { cells, near, model, .. }: &Discretisation,
    table: &KernelTable,
) -> Matrix {
    let mut all = Matrix::zeros(model.cells(), model.cells());
    all.par_col_iter_mut().enumerate().for_each(|(source, column)| {
        vectorised!(for (test, entry) in column.iter_mut().enumerate().take(source + 1) {
            if !cells[test].kind.crosses(cells[source].kind) {
                let images = model.enclosure.iter().flat_map(|own| own.images.of(source));
                *entry = near.of_pair(cells, [test, source], table).scalar;
                for (image, sign) in images {
                    *entry += sign * near.of_pair(cells, [test, image], table).scalar;
                }
            }
        })
    });
    for (modal, kernels) in discretisation.on_modes(table, &[Potential::Scalar]) {
        let Ok(()) =
            modal.upper_strips(&kernels, &Basis::of_charges(model.cells()), |first, strip| {
                let mut own = all.submatrix_mut(0, first, strip.nrows(), strip.ncols());
                own += strip;
                Ok::<_, Infallible>(())
            });
    }
    mirror_upper(all.as_mut());
    discretisation
        .elastances(&table.impedances, Holds::ALL_CHARGES)
        .for_each(|([test, source], own)| all[(test, source)] += own);
    all
}

/// By place and column. Either may have no columns, and then counts as zero.
fn tested(tree: &LoopTree, [voltages, potentials]: [&Matrix; 2]) -> Matrix {
    let mut all = Matrix::zeros(tree.size(), voltages.ncols().max(potentials.ncols()));
    let none = vec![Complex64::ZERO; voltages.nrows().max(potentials.nrows())];
    all.par_col_iter_mut().enumerate().for_each(|(column, sums)| {
        let [voltages, potentials] = [voltages, potentials]
            .map(|own| if own.ncols() > 0 { own.col_as_slice(column) } else { &none });
        sums.iter_mut().zip(tree.tested(voltages, potentials)).for_each(|(sum, own)| *sum = own);
    });
    all
}

/// Takes from each column of a `divergence` what the tree can carry. Gives the amounts by place that cancel that.
fn cancelling(tree: &LoopTree, divergence: &mut Matrix) -> Matrix {
    let mut amounts = Matrix::zeros(tree.size(), divergence.ncols());
    for column in 0..divergence.ncols() {
        let charges = divergence.col_as_slice_mut(column);
        let mut parts = [|z: &Complex64| z.re, |z: &Complex64| z.im]
            .map(|part: fn(&Complex64) -> f64| Vec::from_iter(charges.iter().map(part)));
        let [re, im] = parts.each_mut().map(|own| tree.carrying(own));
        charges
            .iter_mut()
            .enumerate()
            .for_each(|(cell, own)| *own = Complex64::new(parts[0][cell], parts[1][cell]));
        amounts
            .col_as_slice_mut(column)
            .iter_mut()
            .enumerate()
            .for_each(|(place, own)| *own = -Complex64::new(re[place], im[place]));
    }
    // What is left on a pivot is rounding.
    (0..tree.size() - tree.loops)
        .filter_map(|step| tree.charges.row(step).next())
        .for_each(|(cell, _)| divergence.row_mut(cell).fill(Complex64::ZERO));
    amounts
}

fn by_function(tree: &LoopTree, amounts: &Matrix) -> Matrix {
    let mut all = Matrix::zeros(tree.size(), amounts.ncols());
    for column in 0..all.ncols() {
        tree.expand(
            amounts.col_as_slice(column).to_vec(),
            |function, own| all[(function, column)] = own,
            |_, _| {},
        );
    }
    all
}

/// Z⁻¹·B for a symmetric Z whose entries differ by any factor, and whose diagonal may be its smallest part.
fn solved(mut z: Matrix, rhs: &Matrix) -> Matrix {
    let root = |size: f64| if size > 0.0 { size.sqrt().recip() } else { 1.0 };
    let mut scales = Vec::from_iter((0..z.nrows()).map(|own| root(z[(own, own)].l1_norm())));
    for _ in 0..SCALING_STEPS {
        let largest = |column: usize| {
            z.col_as_slice(column)
                .iter()
                .zip(&scales)
                .map(|(own, scale)| own.l1_norm() * scale)
                .fold(0.0, f64::max)
        };
        scales = (0..z.ncols())
            .into_par_iter()
            .map(|own| scales[own] * root(scales[own] * largest(own)))
            .collect();
    }
    z.par_col_iter_mut().zip(&scales).for_each(|(column, own)| {
        column.iter_mut().zip(&scales).for_each(|(entry, other)| *entry *= own * other)
    });
    let scaled = |x: &Matrix| Matrix::from_fn(x.nrows(), x.ncols(), |i, j| x[(i, j)] * scales[i]);
    scaled(&PivotedLu::new(z).solve(&scaled(rhs)))
}

/// The `system` has no potentials of charges, and `table` is the one with them.
pub fn solve<B: Backend>(
    system: &System<B>,
    table: &KernelTable,
) -> Result<Currents<B::Block>, Diagnostic> {
    let (discretisation, blocks) = (system.assembly.discretisation, &system.blocks);
    let (basis, waves, width) =
        (&discretisation.model.basis, discretisation.model.line_ports(), blocks.ports.ncols());
    let size = basis.len();
    if size > MOST_UNKNOWNS {
        let cause = format!(
            "at {:e} Hz a drawn dielectric or a plane's openings beside other metal need a dense matrix, and {size} unknowns are more than its {MOST_UNKNOWNS}",
            system.frequency
        );
        return Err(Diagnostic::new(
            Code::FrequencyOutOfRange,
            cause,
            "start the sweep higher, or draw the plane's metal",
        ));
    }
    let mut z = system.assembly.dense(None)?.into_whole()?;
    let p = potentials(discretisation, table);
    let mut functions = Vec::from_iter(0..size);
    functions.sort_by(|&a, &b| z[(a, a)].l1_norm().total_cmp(&z[(b, b)].l1_norm()));
    let with_divergence = |own: usize| {
        (
            own,
            basis.function(own).iter().map(|half| (half.cell as usize, half.divergence)).collect(),
        )
    };
    let capacitances =
        (0..p.nrows()).map(|own| (p[(own, own)].l1_norm() + f64::MIN_POSITIVE).recip());
    let tree =
        LoopTree::new(functions.into_iter().map(with_divergence).collect(), capacitances.collect());

    // Each column goes with the currents that cancel its charge. An incoming wave takes its outgoing one along.
    let mut left = blocks.divergences.subcols(0, waves).to_owned();
    let carried = by_function(&tree, &cancelling(&tree, &mut left));
    let (mixing, none) = (unmixed(&mut left), |rows| Matrix::zeros(rows, width - waves));
    let (lifted, left) =
        (joined(&product(&carried, &mixing), &none(size)), joined(&left, &none(p.nrows())));
    let mut columns = Matrix::from_fn(width, width, |i, j| {
        f64::from(i == j || i < waves && j == i + waves).into()
    });
    columns.submatrix_mut(0, 0, waves, waves).copy_from(&mixing);
    let rhs = product(&blocks.rhs.download()?, &columns);
    let (voltages, on_cells) = (product(&z, &lifted) + &rhs, product(&p, &left));
    let border = tested(&tree, [&voltages, &on_cells]);
    let corner = transposed_product(&lifted, &voltages)
        + transposed_product(&rhs, &lifted)
        + transposed_product(&left, &on_cells)
        + transposed_product(&columns, &product(&blocks.ports, &columns));

    z = tested(&tree, [&z, &Matrix::zeros(p.nrows(), 0)]).transpose().to_owned();
    let p = tested(&tree, [&Matrix::zeros(size, 0), &p]).transpose().to_owned();
    z = tested(&tree, [&z, &p]);
    drop(p);
    let (all, drives) = (size + waves, width - waves);
    let whole = stacked(&border, &corner);
    // The corner is not symmetric.
    z.resize_with(
        all,
        all,
        |i, j| if j < size { whole[(j, i - size)] } else { whole[(i, j - size)] },
    );
    let of_drives = whole.submatrix(0, waves, all, drives);
    let amounts = stacked(&solved(z, &-of_drives), &Matrix::identity(drives, drives));
    let (on_mesh, of_columns) =
        (amounts.subrows(0, size).to_owned(), amounts.subrows(size, width).to_owned());
    let at_ports = (transposed_product(&border, &on_mesh) + product(&corner, &of_columns))
        .subrows(waves, drives)
        .to_owned();
    let outgoing = multiplied(columns.subrows(0, waves), of_columns.as_ref());
    let schur_complement = joined(&Matrix::identity(width, waves), &stacked(&-outgoing, &at_ports));
    if !schur_complement.is_all_finite() {
        return Err(crate::low_frequency::too_low(system.frequency));
    }
    let currents = by_function(&tree, &on_mesh) + product(&lifted, &of_columns);
    Ok(Currents {
        x: system.assembly.backend.upload(joined(&Matrix::zeros(size, waves), &-currents))?,
        schur_complement,
        relative_residual: 0.0,
        probe_residual: 0.0,
        correction_ohms: 0.0,
        iterations: 0,
        warnings: Vec::new(),
    })
}
