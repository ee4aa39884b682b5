//! Decides which clutter goes, what is meshed coarsely, and which metals become sheets.

use super::allowances::Allowances;
use super::clutter::{self, Clutter, Effect};
use super::piecework::{Piece, Piecework};
use super::{Change, Simplified, Waves, bystanders, sheets};
use crate::circuit::{Circuit, Metal};
use crate::meshing::clearance;
use crate::scales::slow_wave;
use planarem_geometry::{Point, Ring, inner_point, perimeter, pieces, ring_area};
use planarem_mesh::{Exposure, MetalLayer};
use std::collections::{BTreeSet, HashMap};

/// Coarse cells miss up to this share of the resistance and the loss that clutter adds.
const COARSE_MISS: f64 = 0.2;

pub struct Omission {
    pub circuit: Circuit,
    /// Of each metal, with their leads.
    pub rings: Vec<Vec<Ring>>,
    /// Of each metal: the face, 0 or 1, at which it is solved as a sheet.
    pub sheets: Vec<Option<usize>>,
    pub bystanders: Vec<Vec<Point>>,
    pub idle_holes: Vec<Vec<Point>>,
    pub report: Vec<Simplified>,
}

/// `layers` are those of `circuit` as it is drawn, and `share` is the policy's. `None` if nothing changes.
pub fn omit(
    circuit: &Circuit,
    layers: &[MetalLayer],
    [frequency, wavelength, size]: [f64; 3],
    share: f64,
) -> Option<Omission> {
    let slow = circuit.metals.iter().map(|metal| slow_wave(circuit, metal, frequency, size));
    let waves = Waves { frequency, wavelength, slow: slow.collect() };
    let work = Piecework::new(circuit, layers);
    let mut bystanders = bystanders::find(&work, &waves);
    let clutter = clutter::find(&work, &bystanders, &waves);
    if bystanders.is_empty() && clutter.is_empty() && !sheets::is_cluttered(layers) {
        return None;
    }
    let points = |metal: usize, bystanders: &BTreeSet<usize>, gone: &[Clutter]| {
        let gone = clutter::rings_of(gone, metal);
        let own = bystanders.iter().map(|&piece| &work.pieces[piece]);
        let own = own.filter(|piece| piece.metal == metal && !gone.contains(&piece.first_ring));
        Vec::from_iter(own.map(|piece| inner_point(piece.rings)))
    };
    let bare_layer = |(metal, layer): (usize, &MetalLayer)| MetalLayer {
        rings: clutter::without(&layer.rings, &clutter, metal),
        bystanders: points(metal, &bystanders, &clutter),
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
    let ohms = |(layer, metal): (&MetalLayer, &Metal)| {
        let squares = |own: &[Ring]| perimeter(&own[0]).powi(2) / (4.0 * ring_area(&own[0]));
        pieces(&layer.rings).map(|own| metal.ohms(frequency) * squares(own)).collect()
    };
    let ohms = bare.iter().zip(&circuit.metals).map(ohms).collect();
    let mut allowances = Allowances { waves: &waves, share, lengths, ohms, spent: HashMap::new() };

    let effects =
        clutter.iter().filter_map(|&own| Some((own.effect(&work, &exposure, &allowances)?, own)));
    let mut effects: Vec<_> = effects.collect();
    let cost = |effect: &Effect| allowances.cost(effect.length, &effect.signal);
    effects.sort_by(|(a, _), (b, _)| cost(a).total_cmp(&cost(b)));
    let (gone, mut lossy): (Vec<_>, Vec<_>) =
        effects.into_iter().partition(|(own, _)| allowances.afford(&[(own.length, own.signal)]));
    // Coarse cells have an allowance of their own, and so have sheets.
    allowances.spent.clear();
    lossy.retain(|(own, _)| !allowances.afford(&[(COARSE_MISS * own.of_loss, own.signal)]));
    let [gone, lossy] = [gone, lossy].map(|all| Vec::from_iter(all.into_iter().map(|own| own.1)));
    for own in lossy.iter().filter(|own| own.change != Change::HoleFilled) {
        bystanders.remove(&own.piece);
    }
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
        let holes = clutter.iter().filter(|own| own.metal == metal && own.is_idle_hole(&work));
        let fine = clutter::rings_of(&lossy, metal);
        let holes = holes.filter(|own| !left_out.contains(&own.ring) && !fine.contains(&own.ring));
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
    (!report.is_empty()).then(|| Omission {
        circuit: clutter::removed_from(&work, &gone),
        rings: rings.collect(),
        sheets,
        bystanders: (0..layers.len()).map(|metal| points(metal, &bystanders, &gone)).collect(),
        idle_holes,
        report,
    })
}
