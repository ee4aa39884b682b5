//! The far field of finite boards, which the kernels have without end.

use super::feeds::FeedWaves;
use super::radiation::{Media, Radiator};
use planarem_linalg::{Matrix, product};
use planarem_mom::dielectrics::Interior;
use planarem_mom::integrals::Current;
use planarem_mom::ports::Modes;
use planarem_mom::{Diagnostic, Discretisation, Model};
use std::sync::Arc;

pub struct Boards {
    interior: Interior,
    /// With air in their place.
    media: Arc<Media>,
    /// With their boards.
    feeds: Vec<FeedWaves>,
}

impl Boards {
    /// `None` if there are none. `coefficients` are by function and port.
    pub fn new(
        discretisation @ Discretisation { model, .. }: &Discretisation,
        (frequency, modes): (f64, &[Modes]),
        coefficients: &Matrix,
        feeds: &[FeedWaves],
    ) -> Result<Option<Self>, Diagnostic> {
        if model.dielectrics.filled.is_empty() || model.enclosure.is_some() {
            return Ok(None);
        }
        let ports = coefficients.ncols();
        let mut currents = model.basis.currents(coefficients);
        currents.resize(discretisation.cells.len() * ports, Current::default());
        for ((feed, modes), own) in discretisation.feeds.iter().zip(modes).zip(feeds) {
            for (unit, amplitudes) in own.waves.iter().zip(own.amplitudes.row_iter()) {
                let on_line = feed.on_line(&modes.modes[unit.mode], unit.wave.direction);
                for (cell, unit) in own
                    .port_cells
                    .iter()
                    .copied()
                    .zip(&unit.at_port_plane)
                    .chain(feed.line_cells().into_iter().zip(&on_line))
                {
                    currents[cell as usize * ports..]
                        .iter_mut()
                        .zip(amplitudes.iter())
                        .for_each(|(sum, &amplitude)| sum.add_scaled(amplitude, unit));
                }
            }
        }
        let mut interior = Interior::new(discretisation, frequency, &currents)?;
        let mut in_air = Vec::new();
        for (feed, own) in discretisation.feeds.iter().zip(feeds) {
            let board = interior.of_feed(discretisation, feed, frequency, &own.periods())?;
            in_air.push(own.in_air(|cell| model.dielectrics.is_real(cell), board.as_ref()));
            interior.z_profiles = board.map_or(interior.z_profiles, |own| own.z_profiles);
        }
        let stack = model
            .stack
            .emptied(&Vec::from_iter(model.dielectrics.filled.iter().map(|own| own.heights)));
        Ok(Some(Self {
            media: Media::new(model, (&stack, &interior.z_profiles), frequency)?.into(),
            interior,
            feeds: in_air,
        }))
    }

    /// `currents` are those of the model's cells for the incident `waves`.
    pub fn radiator(
        &self,
        model: &Model,
        waves: &Matrix,
        currents: &[Current],
        coefficients: &Matrix,
    ) -> Radiator {
        let real = (0..model.cells())
            .filter(|&own| model.dielectrics.is_real(own))
            .map(|own| (model.elements[own].cell, currents[own]));
        let all = Vec::from_iter(
            real.chain(self.interior.cells.iter().copied().zip(self.interior.currents(waves))),
        );
        Radiator::new(
            model,
            self.media.clone(),
            &all,
            &product(coefficients, waves),
            self.feeds.iter().map(|own| own.radiating(waves)).collect(),
        )
    }
}
