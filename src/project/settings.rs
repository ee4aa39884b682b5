//! `[mesh]` and `[solve]`.

use super::field::{Field, Read};
use super::keys::{MESH, SOLVE};
use crate::diagnostic::{Code, Span};
use crate::options::{
    Options, SPARSE_TOLERANCE_HELP, SPARSE_TOLERANCES, TOLERANCE_HELP, TOLERANCES,
};
use crate::units::{figures, hertz};
use std::ops::RangeInclusive;

#[derive(Clone, Debug, Default)]
pub struct MeshKeys {
    pub frequency: Option<f64>,
    pub cells_per_wavelength: Option<f64>,
    pub cell: Option<f64>,
    pub is_as_drawn: bool,
    /// The key that most decides the number of cells.
    pub span: Option<Span>,
}

/// `top` is the sweep's highest frequency.
pub fn mesh(field: Field, top: f64) -> Read<MeshKeys> {
    let table = field.table(&MESH)?;
    if let (Some(_), Some(other)) = (table.get("cell"), table.get("cells_per_wavelength")) {
        let cause = "`cells_per_wavelength` does not apply beside `cell`";
        return Err(other.error(cause, "`cell` fixes the size of every cell: keep one of the two"));
    }
    let frequency = table.optional("frequency", |field| {
        let frequency = field.frequency()?;
        if frequency < top && table.get("cell").is_none() {
            let [sized, top] = [frequency, top].map(hertz);
            let cause = format!("the mesh is sized for {sized}, below the sweep's {top}");
            let remedy = "results above it are less accurate than the accuracy level promises";
            field.warn(Code::LowMeshFrequency, cause, remedy);
        }
        Ok(frequency)
    })?;
    let cells_per_wavelength = table.optional("cells_per_wavelength", |field| {
        let (cells, usual) = (field.number()?, "20 to 40 is usual");
        field.require(cells >= 4.0, "at least 4", usual)?;
        if cells < 10.0 {
            let cause = format!("{} cells cannot follow a wavelength well", figures(cells, 6));
            field.warn(Code::CoarseMesh, cause, usual);
        }
        Ok(cells)
    })?;
    let deciding =
        ["cell", "cells_per_wavelength", "frequency"].iter().find_map(|key| table.get(key));
    Ok(MeshKeys {
        frequency,
        cells_per_wavelength,
        cell: table.optional("cell", Field::positive_length)?,
        is_as_drawn: table.optional("simplify", Field::flag)? == Some(false),
        span: deciding.map(Field::span),
    })
}

/// The `pairs` of `[solve]`, with ports from 0.
pub fn pairs(field: Field) -> Read<Vec<[usize; 2]>> {
    let form = "[[1, 2], [3, 4]]";
    field
        .list(form)?
        .into_iter()
        .map(|own| own.pair(form, |port| Ok(port.count(1, super::limits::PORTS)? - 1)))
        .collect()
}

pub fn solve(field: Field) -> Read<Options> {
    let table = field.table(&SOLVE)?;
    let within = |range: RangeInclusive<f64>, help| {
        move |field: Field| {
            let value = field.number()?;
            field.require(range.contains(&value), "in range", help).map(|()| value)
        }
    };
    Ok(Options {
        accuracy: table.optional("accuracy", Field::choice)?,
        device: table.optional("device", Field::choice)?,
        solver: table.optional("solver", Field::choice)?,
        precision: table.optional("precision", Field::choice)?,
        symmetry: table.optional("symmetry", Field::choice)?,
        sampling: table.optional("sampling", Field::choice)?,
        preconditioner: table.optional("preconditioner", Field::choice)?,
        tolerance: table.optional("tolerance", within(TOLERANCES, TOLERANCE_HELP))?,
        sparse_tolerance: table
            .optional("sparse_tolerance", within(SPARSE_TOLERANCES, SPARSE_TOLERANCE_HELP))?,
        ..Options::default()
    })
}
