//! The power that the dielectrics and the metals take from given currents.
//!
//! It is ½·Re Jᴴ·ΔZ·J, where ΔZ is what that loss adds to the kernels. The test currents are
//! those of the mesh alone, so the feeds' own loss beyond it is left out.

use super::feeds::{FeedWaves, UnitWave};
use crate::assembly::{Assembly, ImpedanceMatrix};
use crate::backend::Backend;
use crate::hierarchical::Hierarchy;
use crate::system::System;

use planarem_linalg::{Block, DeviceResult, Matrix, product, transposed_product};
use planarem_media::{Stack, SurfaceImpedance};
use planarem_mom::integrals::{Current, KernelTable, Sources};
use planarem_mom::ports::Modes;
use planarem_mom::{Diagnostic, Discretisation};

use std::sync::Arc;

/// Bounds the memory for currents by cell and port.
const PORTS_AT_ONCE: usize = 16;

/// The stack, then the same with lossless dielectrics, then that with perfect ground planes.
pub fn stages(stack: &Stack, frequency: f64) -> [Stack; 3] {
    let clear = stack.without_dielectric_loss(frequency);
    [stack.clone(), clear.clone(), clear.with_perfect_grounds()]
}

/// By port and port, for the dielectrics, for the metals and for the open ends of a box. `None` where there is no such loss.
pub fn forms<B: Backend>(
    system: &System<B>,
    hierarchy: Option<&Hierarchy<B>>,
    coefficients: &Matrix,
    feeds: &[FeedWaves],
) -> Result<[Option<Matrix>; 3], Diagnostic> {
    let (Discretisation { model, grid, .. }, frequency) =
        (system.assembly.discretisation, system.frequency);
    let stacks = stages(&model.stack, frequency);
    let has_surfaces = model.surfaces.iter().any(|surface| *surface != SurfaceImpedance::Perfect);
    let is_lossy = [
        model.media.axes().any(|medium| medium.permittivity(frequency).im != 0.0),
        stacks[1] != stacks[2] || has_surfaces,
        model.enclosure.is_some() && !model.stack.is_closed(),
    ];
    let mut forms = [None, None, None];
    for stage in (0..3).filter(|&stage| is_lossy[stage]) {
        let tables_of = |stack| system.assembly.discretisation.tables(stack, frequency);
        let mut tables = tables_of(&stacks[stage])?;
        for (own, next) in tables
            .iter_mut()
            .zip(stacks.get(stage + 1).map(tables_of).transpose()?.unwrap_or_default())
        {
            *own = own.combined(&next, |a, b| a - b);
        }
        let resistances =
            system.assembly.table.impedances.resistances([0, 1].map(|own| f64::from(own == stage)));
        let table = KernelTable::new(grid.clone(), frequency, &tables, resistances.into());
        let exact = &system.assembly.with_table(Arc::new(table))?;
        let compressed = hierarchy.map(|hierarchy| hierarchy.matrix(exact)).transpose()?;
        let z: &dyn ImpedanceMatrix<_> = match &compressed {
            Some(z) => z,
            None => exact,
        };
        forms[stage] = Some(hermitian_form(exact, z, &system.modes, coefficients, feeds)? * 0.5);
    }
    Ok(forms)
}

/// Jᴴ·Z·J by port and port, for the currents of the basis functions and of the feeds' waves.
fn hermitian_form<B: Backend>(
    exact: &Assembly<B>,
    z: &dyn ImpedanceMatrix<B::Block>,
    modes: &[Modes],
    coefficients: &Matrix,
    feeds: &[FeedWaves],
) -> DeviceResult<Matrix> {
    let (Discretisation { model, .. }, tests) = (exact.discretisation, conjugated(coefficients));
    let mut products = coefficients.clone();
    for first in (0..products.ncols()).step_by(PORTS_AT_ONCE) {
        let mut part = products.subcols_mut(first, PORTS_AT_ONCE.min(coefficients.ncols() - first));
        part.copy_from(z.apply(&exact.backend.upload(part.to_owned())?)?.download()?);
    }
    let mut form = transposed_product(&tests, &products);
    for ((feed, modes), own) in exact.discretisation.feeds.iter().zip(modes).zip(feeds) {
        let count = own.waves.len();
        let on_line =
            by_cell(own, |unit| feed.on_line(&modes.modes[unit.mode], unit.wave.direction));
        let of_line = exact.fields(Sources { cells: &feed.line_cells(), currents: &on_line })?;
        let at_port_plane = by_cell(own, |unit| unit.at_port_plane.clone());
        let mut fields = z.fields(Sources { cells: &own.port_cells, currents: &at_port_plane })?;
        for (index, (field, more)) in fields.iter_mut().zip(&of_line).enumerate() {
            field.add_scaled(feed.semi_infinite.visibility[index / count].into(), more);
        }
        let mut tested = transposed_product(&tests, &model.basis.tested(&fields, count));
        for other in feeds {
            let at_port_plane = Matrix::from_fn(other.waves.len(), count, |test, source| {
                let field = |cell: u32| &fields[cell as usize * count + source];
                let cells = other.port_cells.iter().zip(&other.waves[test].at_port_plane);
                cells.map(|(&cell, unit)| unit.conjugate().react(field(cell))).sum()
            });
            tested += transposed_product(&conjugated(&other.amplitudes), &at_port_plane);
        }
        form += product(&tested, &own.amplitudes);

        // Z is symmetric, so what the port plane sees of the mesh is what the mesh sees of it.
        let as_tests: Vec<_> = at_port_plane.iter().map(Current::conjugate).collect();
        let of_tests = z.fields(Sources { cells: &own.port_cells, currents: &as_tests })?;
        let seen = transposed_product(&model.basis.tested(&of_tests, count), coefficients);
        form += transposed_product(&conjugated(&own.amplitudes), &seen);
    }
    Ok(form)
}

fn by_cell(feed: &FeedWaves, currents: impl Fn(&UnitWave) -> Vec<Current>) -> Vec<Current> {
    let waves: Vec<_> = feed.waves.iter().map(currents).collect();
    (0..waves[0].len()).flat_map(|cell| waves.iter().map(move |wave| wave[cell])).collect()
}

fn conjugated(matrix: &Matrix) -> Matrix {
    matrix.conjugate().to_owned()
}
