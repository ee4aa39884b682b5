//! One frequency, as the reduced solver takes it.

use super::band::{Band, Impedance};
use crate::system::Drives;
use planarem_green::PairTable;
use planarem_linalg::Matrix;
use planarem_mom::Discretisation;
use planarem_mom::integrals::KernelTable;

pub struct Sample {
    pub z: Impedance,
    pub tables: Vec<PairTable>,
    /// Without the fields of the half-rooftops that lead into the feeds.
    pub drives: Drives,
    /// Those half-rooftops' coefficients in each outgoing wave.
    pub profiles: Matrix,
}

impl Sample {
    pub fn new(
        band: &Band,
        discretisation: &Discretisation,
        tables: Vec<PairTable>,
        table: &KernelTable,
        drives: Drives,
    ) -> Self {
        let (z, model) = (
            band.at(discretisation, &tables, drives.frequency, &table.impedances),
            &discretisation.model,
        );
        let mut profiles = Matrix::zeros(band.basis.len() - model.unknowns(), model.line_ports());
        let (mut first, mut wave) = (0, 0);
        for modes in &drives.modes[..discretisation.feeds.len()] {
            for mode in &modes.modes {
                profiles.col_as_slice_mut(wave)[first..][..mode.along.len()]
                    .copy_from_slice(&mode.along);
                wave += 1;
            }
            first += modes.modes[0].along.len();
        }
        Self { z, tables, drives, profiles }
    }
}
