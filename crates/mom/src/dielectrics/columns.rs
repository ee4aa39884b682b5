//! Cuts the column over each cell of a body's plan into prisms. The cuts of any two columns are nested.

use super::bodies::Body;
use planarem_geometry::segment::distance_to;
use planarem_geometry::{Quad, SegmentIndex, edges};
use planarem_green::ZProfile;
use planarem_media::Stack;
use planarem_mesh::MetalLayer;
use rayon::prelude::*;

/// A prism may be this many times as high as is allowed.
const SLACK: f64 = 1.5;
/// A prism that ends on a metal's level is cut at this fraction of its height from there.
const TOWARD_METAL: f64 = 0.3;
/// A cut that the tables have already stands in for another within this fraction of the way to the nearer end.
const LEEWAY: f64 = 0.35;
/// Of the body's thickness.
const THINNEST: f64 = 0.01;
/// One prism may span media whose susceptibilities are within this factor.
const ALIKE: f64 = 1.35;

/// A prism of a body that is level with all conductors may be this many times as high as it is wide, if it spans all of it.
const LEVEL_ASPECT: f64 = 2.5;

#[derive(Clone, Debug)]
pub struct Column {
    /// Rising, each with whether bound charge lies there.
    pub cuts: Vec<(f64, bool)>,
    /// The share of the body's contrast that it has.
    pub strength: f64,
}

struct Cutter<'a> {
    body: &'a Body,
    metals: Vec<(&'a MetalLayer, SegmentIndex)>,
    /// The faces of the metals and of the media.
    levels: Vec<f64>,
    known: Vec<f64>,
    slack: f64,
}

impl Cutter<'_> {
    fn gap_to_metal(&self, height: f64) -> f64 {
        self.metals
            .iter()
            .flat_map(|own| own.0.heights)
            .map(|own| (own - height).abs())
            .fold(f64::INFINITY, f64::min)
    }

    /// It depends on the heights alone.
    fn cut(&self, [low, high]: [f64; 2]) -> f64 {
        let nearest = |all: &[f64], to: f64, reach: f64| {
            all.iter()
                .copied()
                .filter(|own| (own - to).abs() < reach)
                .min_by(|a, b| (a - to).abs().total_cmp(&(b - to).abs()))
        };
        let fraction =
            match [low, high].map(|own| self.gap_to_metal(own) < TOWARD_METAL * (high - low)) {
                [true, false] => TOWARD_METAL,
                [false, true] => 1.0 - TOWARD_METAL,
                _ => 0.5,
            };
        let (graded, leeway) =
            (low + fraction * (high - low), LEEWAY * fraction.min(1.0 - fraction) * (high - low));
        nearest(&self.levels, low.midpoint(high), (high - low) / 2.0 - self.slack)
            .or(nearest(&self.known, graded, leeway))
            .unwrap_or(graded)
    }

    /// Adds the cuts between two heights. `allowed` gives the height that a prism between two may have.
    fn divide(
        &self,
        ends @ [low, high]: [f64; 2],
        allowed: &impl Fn([f64; 2]) -> f64,
        cuts: &mut Vec<(f64, bool)>,
    ) {
        let [bottom, top] = self.body.layer.heights;
        if high - low > SLACK * allowed(ends).max(THINNEST * (top - bottom)) {
            let cut = self.cut(ends);
            self.divide([low, cut], allowed, cuts);
            cuts.push((cut, false));
            self.divide([cut, high], allowed, cuts);
        }
    }
}

pub fn of(
    body: &Body,
    cells: &[Quad],
    (stack, metals): (&Stack, &[MetalLayer]),
    known: &[ZProfile],
) -> Vec<Column> {
    let ([bottom, top], volume, slack) =
        (body.layer.heights, body.layer.volume.expect("it is a volume"), stack.coincident());
    let metals = Vec::from_iter(
        metals
            .iter()
            .filter(|own| !own.rings.is_empty())
            .map(|own| (own, SegmentIndex::of_rings(&own.rings))),
    );
    let faces = Vec::from_iter(metals.iter().flat_map(|own| own.0.heights));
    let differs = |pair: &&[(planarem_media::Dielectric, [f64; 2])]| {
        let ratio = (pair[0].0.er - 1.0) / (pair[1].0.er - 1.0);
        !(ALIKE.recip()..ALIKE).contains(&ratio)
    };
    let steps = body.runs.windows(2).filter(differs).map(|pair| pair[0].1[1]);
    let mut charged = Vec::from_iter(
        steps
            .chain(faces.iter().copied().filter(|_| volume.is_covered))
            .filter(|own| (bottom + slack..top - slack).contains(own)),
    );
    charged.extend([bottom, top]);
    charged.sort_by(f64::total_cmp);
    charged.dedup_by(|a, b| *a - *b <= slack);
    let levels = faces.into_iter().chain(body.runs.iter().map(|own| own.1[1])).collect();
    let cutter = Cutter {
        body,
        metals,
        levels,
        known: known.iter().flat_map(|own| [own.low, own.high]).collect(),
        slack,
    };
    let column = |cell: &Quad| {
        let center =
            cell.corners().iter().sum::<planarem_geometry::Point>() / cell.corners().len() as f64;
        let width = 2.0
            * edges(cell.corners())
                .map(|side| distance_to(side, center))
                .fold(f64::INFINITY, f64::min);
        let distances = Vec::from_iter(
            cutter.metals.iter().map(|own| (own.1.distance(center) - width / 2.0).max(0.0)),
        );
        let allowed = |[low, high]: [f64; 2]| {
            let gaps = cutter
                .metals
                .iter()
                .map(|own| (own.0.heights[0] - high).max(low - own.0.heights[1]).max(0.0));
            let nearest = gaps
                .zip(&distances)
                .map(|(gap, aside)| gap.hypot(*aside))
                .fold(f64::INFINITY, f64::min);
            (volume.growth * nearest).max(width).min(volume.largest_cell)
        };
        let mut cuts = vec![(bottom, !body.is_grounded[0])];
        for ends in charged.windows(2) {
            if !body.is_level || volume.is_covered || LEVEL_ASPECT * width < top - bottom {
                cutter.divide([ends[0], ends[1]], &allowed, &mut cuts);
            }
            cuts.push((ends[1], ends[1] < top || !body.is_grounded[1]));
        }
        Column { cuts, strength: body.strength(center) }
    };
    cells.par_iter().with_min_len(256).map(column).collect()
}
