//! The fields of the mesh, of the feeds and of the images on one another, as the block system weighs them.

use crate::discretisation::Discretisation;
use crate::integrals::{Current, Field, Observers, Sources};
use std::ops::Range;

/// The field of some cells on some others.
pub struct Pass {
    sources: Vec<u32>,
    observers: Observers,
    /// The feed whose visibility weighs the cells of the mesh.
    feed: Option<usize>,
}

pub fn cells_of_feed(base: &Discretisation, feed: usize) -> Range<usize> {
    let own = &base.feeds[feed];
    own.first_cell..own.first_cell + own.semi_infinite.cells.len()
}

/// The share of a pair's reaction that counts in each of its two orders. The `test` comes first.
pub fn weight(base: &Discretisation, [test, source]: [usize; 2]) -> f64 {
    let feed = |cell: usize| base.feeds.iter().rposition(|own| own.first_cell <= cell);
    match (feed(test), feed(source)) {
        (None, None) if test == source || source >= base.model.cells() => 0.5,
        (None, None) => 1.0,
        (None, Some(own)) => base.feeds[own].semi_infinite.visibility[test],
        (Some(other), own) => f64::from(
            own.is_some_and(|own| own != other && !base.feeds[own].crossed.contains(&other)),
        ),
    }
}

impl Pass {
    pub fn new(
        base: &Discretisation,
        sources: impl Iterator<Item = usize>,
        observers: Vec<usize>,
        feed: Option<usize>,
    ) -> Option<Self> {
        let sources = Vec::from_iter(sources.map(|own| own as u32));
        (!observers.is_empty() && !sources.is_empty()).then(|| Self {
            sources,
            observers: Observers::among(&base.cells, [observers]),
            feed,
        })
    }

    /// Those that give the whole field on the cells that are `wanted`. A feed's own is in its modes.
    pub fn all(base: &Discretisation, wanted: impl Fn(usize) -> bool) -> Vec<Self> {
        let (mesh, feeds) = (0..base.model.cells(), 0..base.feeds.len());
        let within = |cells: Range<usize>| Vec::from_iter(cells.filter(|&own| wanted(own)));
        let images = feeds.clone().last().map_or(mesh.end, |own| cells_of_feed(base, own).end)
            ..base.cells.len();
        let mut all = vec![Self::new(base, mesh.clone().chain(images), within(mesh.clone()), None)];
        for feed in feeds.clone() {
            let own = cells_of_feed(base, feed);
            let is_seen = |other: &usize| {
                weight(
                    base,
                    [feed.min(*other), feed.max(*other)].map(|own| base.feeds[own].first_cell),
                ) > 0.0
            };
            let others =
                feeds.clone().filter(is_seen).flat_map(|other| within(cells_of_feed(base, other)));
            all.push(Self::new(
                base,
                own.clone(),
                within(mesh.clone()).into_iter().chain(others).collect(),
                Some(feed),
            ));
            all.push(Self::new(base, mesh.clone(), within(own), Some(feed)));
        }
        all.into_iter().flatten().collect()
    }
}

/// The sum of what `fields` gives for each pass. `currents` are on every cell, and each cell gets `width` fields.
pub fn summed(
    (base, passes): (&Discretisation, &[Pass]),
    currents: &[Current],
    width: usize,
    fields: impl Fn(Sources, &Observers, usize) -> Vec<Field>,
) -> Vec<Field> {
    let (cells, mut sums) = (base.cells.len(), vec![Field::default(); base.cells.len() * width]);
    for Pass { sources, observers, feed } in passes {
        let seen = |cell: usize| {
            feed.and_then(|own| base.feeds[own].semi_infinite.visibility.get(cell))
                .map_or(1.0, |&own| own)
                .into()
        };
        let drives = currents.len() / cells;
        let on_cell = |&cell: &u32| {
            currents[cell as usize * drives..][..drives]
                .iter()
                .map(move |own| own.scaled(seen(cell as usize)))
        };
        let own = fields(
            Sources { cells: sources, currents: &Vec::from_iter(sources.iter().flat_map(on_cell)) },
            observers,
            cells,
        );
        for (index, (sum, own)) in sums.iter_mut().zip(&own).enumerate() {
            sum.add_scaled(seen(index / width), own);
        }
    }
    sums
}
