//! Layouts that have been solved without their parts, so that other parts need no field solution.

use super::journal::{Record, key};
use crate::options::Options;
use crate::project::Project;
use crate::summary::Summary;
use planarem_network::{Slope, Sweep};
use std::sync::{Arc, Mutex, PoisonError};

/// The oldest layouts are dropped once all of them hold about this many entries of S.
const MOST_ENTRIES: usize = 10_000_000;

pub struct Layout {
    pub sweep: Sweep,
    pub records: Vec<Record>,
    /// Against each parameter of a gradient, if that changes any field and the sweep has a fit.
    pub slopes: Vec<Slope>,
    /// How it was solved.
    pub summary: Summary,
}

/// It stays locked while its layout is solved, so that other variants wait for that.
pub type Slot = Arc<Mutex<Option<Layout>>>;

/// Each with its key and its size, and the latest last.
#[derive(Default)]
pub struct Layouts(Mutex<Vec<(String, usize, Slot)>>);

impl Layouts {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub(super) fn slot(&self, project: &Project, options: &Options) -> Slot {
        let key = key(project, options);
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = all.iter().position(|(own, ..)| *own == key);
        let slot = known.map(|known| all.remove(known).2).unwrap_or_default();
        // With few ports, a row's overhead counts more than its entries.
        let size =
            (project.rows.listed.len() + 300) * (project.connections.places.len() + 3).pow(2);
        while !all.is_empty() && size + all.iter().map(|own| own.1).sum::<usize>() > MOST_ENTRIES {
            all.remove(0);
        }
        all.push((key, size, slot.clone()));
        slot
    }
}
