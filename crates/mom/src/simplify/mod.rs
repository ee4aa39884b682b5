//! Leaves out what is too far from the signals to matter: meshing.md, "Simplification".

mod bystanders;
mod clutter;
mod piecework;
mod sheets;

use crate::circuit::Circuit;
use crate::meshing::clearance;
use crate::scales::slow_wave;
use clutter::Clutter;
use piecework::{Piece, Piecework};
use planarem_geometry::{Point, Ring, inner_point, perimeter, pieces};
use planarem_mesh::{Exposed, Exposure, MetalLayer, SlowWave};
use std::collections::HashMap;
use std::f64::consts::TAU;

/// Fewer than this many of a kind cost too little to be worth any error.
const FEWEST: usize = 10;
/// A signal's allowance is a share of the wavelength, or of this many times its length if that is less.
const ALLOWANCE_IN_LENGTHS: f64 = 7.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    HoleFilled,
    FloatingLeftOut,
    PadLeftOut,
    HoleCoarsened,
    Coarsened,
    MadeSheet,
}

impl Change {
    pub fn leaves_out(self) -> bool {
        matches!(self, Self::HoleFilled | Self::FloatingLeftOut | Self::PadLeftOut)
    }
}

/// What was done to one metal.
#[derive(Clone, Debug)]
pub struct Simplified {
    pub change: Change,
    pub metal: usize,
    /// Of each hole or piece.
    pub outlines: Vec<Ring>,
}

pub struct Simplification {
    pub circuit: Circuit,
    /// Of each metal, with their leads.
    pub rings: Vec<Vec<Ring>>,
    /// Of each metal: the face, 0 or 1, at which it is solved as a sheet.
    pub sheets: Vec<Option<usize>>,
    pub bystanders: Vec<Vec<Point>>,
    pub idle_holes: Vec<Vec<Point>>,
    pub report: Vec<Simplified>,
}

/// The waves at the frequency that the mesh is for.
struct Waves {
    wavelength: f64,
    slow: Vec<SlowWave>,
}

impl Waves {
    /// Of the slowest wave on a strip.
    fn wavenumber(&self, metal: usize, width: f64) -> f64 {
        (TAU / self.wavelength).hypot(1.0 / self.slow[metal].radian(width))
    }
}

/// The error that each piece of signal has been charged with, as a share of what it may have.
struct Allowances<'a> {
    waves: &'a Waves,
    share: f64,
    /// By metal and piece.
    lengths: Vec<Vec<f64>>,
    spent: HashMap<(usize, usize), f64>,
}

impl Allowances<'_> {
    /// `length` of the signal's line holds as much energy as the change does.
    fn cost(&self, length: f64, signal: &Exposed) -> f64 {
        let wavelength = TAU / self.waves.wavenumber(signal.layer, signal.feature_size);
        let own = ALLOWANCE_IN_LENGTHS * self.lengths[signal.layer][signal.piece];
        length / (self.share * wavelength.min(own))
    }

    /// Charges all of `errors`, or none if any signal cannot afford them.
    fn afford(&mut self, errors: &[(f64, Exposed)]) -> bool {
        let mut totals = HashMap::new();
        for (length, signal) in errors {
            let key = (signal.layer, signal.piece);
            *totals.entry(key).or_insert(*self.spent.get(&key).unwrap_or(&0.0)) +=
                self.cost(*length, signal);
        }
        let is_within = totals.values().all(|&total| total <= 1.0);
        self.spent.extend(totals.into_iter().filter(|_| is_within));
        is_within
    }
}

/// `layers` are those of `circuit` as it is drawn, and `share` is the policy's. `None` if nothing changes.
pub fn simplify(
    circuit: &Circuit,
    layers: &[MetalLayer],
    [frequency, wavelength, size]: [f64; 3],
    share: f64,
) -> Option<Simplification> {
    let slow = circuit.metals.iter().map(|metal| slow_wave(circuit, metal, frequency, size));
    let waves = Waves { wavelength, slow: slow.collect() };
    let work = Piecework::new(circuit, layers);
    let bystanders = bystanders::find(&work, &waves);
    let clutter = clutter::find(&work, &bystanders, &waves);
    let may_thin = (0..layers.len()).any(|metal| sheets::is_cluttered(&layers[metal]));
    if bystanders.is_empty() && clutter.is_empty() && !may_thin {
        return None;
    }
    let points = |metal: usize, gone: &[Clutter]| {
        let gone = clutter::rings_of(gone, metal);
        let own = bystanders.iter().map(|&piece| &work.pieces[piece]);
        let own = own.filter(|piece| piece.metal == metal && !gone.contains(&piece.first_ring));
        Vec::from_iter(own.map(|piece| inner_point(piece.rings)))
    };
    let bare_layer = |(metal, layer): (usize, &MetalLayer)| MetalLayer {
        rings: clutter::without(&layer.rings, &clutter, metal),
        bystanders: points(metal, &clutter),
        ..layer.clone()
    };
    let bare: Vec<_> = layers.iter().enumerate().map(bare_layer).collect();
    let clearances = layers
        .iter()
        .map(|layer| clearance(&circuit.stack, layer.heights).unwrap_or(f64::INFINITY));
    let exposure = Exposure::new(&bare, clearances);
    let lengths =
        |layer: &MetalLayer| pieces(&layer.rings).map(|own| perimeter(&own[0]) / 2.0).collect();
    let lengths = bare.iter().map(lengths).collect();
    let mut allowances = Allowances { waves: &waves, share, lengths, spent: HashMap::new() };

    let errors =
        clutter.iter().filter_map(|&own| Some((own.error(&work, &exposure, &waves)?, own)));
    let mut errors: Vec<_> = errors.collect();
    errors.sort_by(|(a, _), (b, _)| {
        allowances.cost(a.0, &a.1).total_cmp(&allowances.cost(b.0, &b.1))
    });
    let affordable = errors.into_iter().filter(|(error, _)| allowances.afford(&[*error]));
    let gone: Vec<_> = affordable.map(|(_, own)| own).collect();
    // Sheets have an allowance of their own.
    allowances.spent.clear();
    let sheet = |metal| {
        sheets::face(
            &work,
            metal,
            &bystanders,
            &clutter::rings_of(&gone, metal),
            &exposure,
            &mut allowances,
        )
    };
    let sheets: Vec<_> = (0..layers.len()).map(sheet).collect();

    let (mut idle_holes, mut report) = (Vec::new(), Vec::new());
    for (metal, layer) in layers.iter().enumerate() {
        let left_out = clutter::rings_of(&gone, metal);
        let is_kept =
            |piece: &&Piece| piece.metal == metal && !left_out.contains(&piece.first_ring);
        let mut add = |change, outlines: Vec<Ring>| {
            report.extend((!outlines.is_empty()).then_some(Simplified { change, metal, outlines }));
        };
        for change in [Change::HoleFilled, Change::FloatingLeftOut, Change::PadLeftOut] {
            let own = gone.iter().filter(|own| (own.metal, own.change) == (metal, change));
            add(change, own.map(|own| layer.rings[own.ring].clone()).collect());
        }
        let holes = clutter.iter().filter(|own| own.metal == metal && own.is_hole_in_ground(&work));
        let holes = holes.filter(|own| !left_out.contains(&own.ring));
        let holes: Vec<_> = holes.map(|own| layer.rings[own.ring].clone()).collect();
        idle_holes.push(holes.iter().map(|ring| ring[0]).collect());
        add(Change::HoleCoarsened, holes);
        let outline = |piece: &Piece| piece.rings[0].clone();
        let coarse = bystanders.iter().map(|&piece| &work.pieces[piece]);
        add(Change::Coarsened, coarse.filter(is_kept).map(outline).collect());
        let thinned = work.pieces.iter().filter(|_| sheets[metal].is_some());
        add(Change::MadeSheet, thinned.filter(is_kept).map(outline).collect());
    }
    let rings =
        layers.iter().enumerate().map(|(metal, own)| clutter::without(&own.rings, &gone, metal));
    (!report.is_empty()).then(|| Simplification {
        circuit: clutter::removed_from(&work, &gone),
        rings: rings.collect(),
        sheets,
        bystanders: (0..layers.len()).map(|metal| points(metal, &gone)).collect(),
        idle_holes,
        report,
    })
}
