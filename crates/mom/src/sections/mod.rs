//! The field inside real metal near its edges: formulation.md (Z4) and (Z5).
//!
//! A surface impedance knows only a slab. Near an edge the faces and the wall share one field, and
//! the current crowds into corners far smaller than a cell. So the metal is cut across at each
//! boundary edge, each such section is solved finely in two dimensions, and what it adds to the
//! slab's impedances couples the cells that it crosses. That is a sparse block of Z.

mod cutting;
mod fine_grid;
mod impedance;
mod matrix;
mod reactances;

pub use cutting::{Side, cut};
pub use impedance::SectionModel;
pub use matrix::SectionMatrix;
pub use reactances::{Crossing, Holds, Reactance, Storage};

use crate::integrals::{Current, Field, HalfRooftop};
use num_complex::Complex64;
use planarem_linalg::Matrix;
use planarem_media::{Plate, REFERENCE_OHMS, SurfaceImpedance};
use rustc_hash::FxHashMap;
use std::f64::consts::TAU;

/// Ohms, and the frequency above which they vanish. A feed leaves about 1e-4 of its voltage on a loop of vias between
/// two planes, and without any resistance that would short the line at 0 Hz.
const DAMPING: [f64; 2] = [1e-3, 1e6];
/// Sections whose widths agree to this fraction share one solution.
const CONGRUENT: f64 = 1e-4;

/// A metal that needs sections, and how its cells stand for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    pub metal: usize,
    pub plate: Plate,
    /// Zero for a thin metal, which is one sheet.
    pub wall_segments: usize,
    /// Those that the cells already have: of each face, between the two, and of the walls.
    pub surfaces: [SurfaceImpedance; 4],
    /// The width over which the current crowds at an edge, at the top frequency.
    pub crowding: f64,
    /// Each cell of its fine grid is at most this much wider than its neighbour toward the surface.
    pub growth: f64,
}

/// A section's panels are those of each face from its own edge inward, then those of its own wall and
/// of the far one, from the bottom up.
#[derive(Clone, Debug)]
pub struct Shape {
    body: Body,
    /// Where the faces' panels begin and end, from zero.
    cuts: Vec<f64>,
    /// Otherwise the metal is so wide that the section ends within it, at a plane of symmetry.
    has_far_wall: bool,
}

#[derive(Clone, Debug)]
pub struct Shapes {
    /// The number of the first.
    first: usize,
    pub all: Vec<Shape>,
    numbers: FxHashMap<(usize, bool, Vec<i64>), usize>,
}

#[derive(Clone, Debug)]
pub struct Section {
    /// The number of its impedances: those of each [`Fixed`], of each [`Reactance`], and then of each [`Shape`].
    pub shape: usize,
    pub shares: Vec<Share>,
}

/// A section that stands for no metal. Each has two panels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fixed {
    /// 1 H in the first.
    Inductance,
    /// A string, and the magnetic current across it: formulation.md (O8).
    Crossing,
    /// A resistance in the first, at low frequencies alone.
    Damping,
}

impl Fixed {
    pub const ALL: [Self; 3] = [Self::Inductance, Self::Crossing, Self::Damping];

    pub fn impedance(self, frequency: f64) -> Matrix {
        let [ohms, corner] = DAMPING;
        Matrix::from_fn(2, 2, |i, j| match self {
            Self::Inductance => Complex64::I * TAU * frequency * f64::from(i + j == 0),
            Self::Crossing => Complex64::I * REFERENCE_OHMS * f64::from(i != j),
            Self::Damping => {
                (ohms / (1.0 + (frequency / corner).powi(2)) * f64::from(i + j == 0)).into()
            }
        })
    }

    /// From the weights that give each panel's current.
    pub(crate) fn section(self, panels: [Vec<HalfRooftop>; 2]) -> Section {
        Section::new(self as usize, panels)
    }
}

/// What one cell's current adds to that of a panel, times the root of the section's length.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub panel: usize,
    /// The weights on the cell's moments, for the panel's mean along the edge and for its slope.
    pub weights: [HalfRooftop; 2],
}

/// The fraction of a wall's height at which one of its `segments` starts. They are shortest at the
/// corners, where a skin current crowds.
pub fn wall_cut(segment: usize, segments: usize) -> f64 {
    let from_corner = segment.min(segments - segment) as f64 / segments as f64;
    // The first is then about as high as a few of its own thicknesses.
    let power = (1.0 + 8.0 / segments as f64).min(3.0);
    let graded = (2.0 * from_corner).powf(power) / 2.0;
    if 2 * segment <= segments { graded } else { 1.0 - graded }
}

impl Body {
    fn wall_height(&self, segment: usize) -> f64 {
        let [low, high] = [segment, segment + 1].map(|cut| wall_cut(cut, self.wall_segments));
        self.plate.thickness * (high - low)
    }
}

impl Shape {
    fn key(&self) -> (usize, bool, Vec<i64>) {
        let widths =
            self.cuts.windows(2).map(|ends| ((ends[1] - ends[0]).ln() / CONGRUENT).round() as i64);
        (self.body.metal, self.has_far_wall, widths.collect())
    }
}

impl Shapes {
    pub fn after(reactances: &[Reactance]) -> Self {
        Self {
            first: Fixed::ALL.len() + reactances.len(),
            all: Vec::new(),
            numbers: FxHashMap::default(),
        }
    }

    fn get(&self, number: usize) -> &Shape {
        &self.all[number - self.first]
    }

    /// Starts with the shapes of a mesh before it was moved. Those of one of these `bodies` serve again.
    pub fn resume(&mut self, earlier: &[Shape], bodies: &[Option<Body>]) {
        self.all = earlier.to_vec();
        let kept =
            earlier.iter().zip(self.first..).filter(|own| bodies.contains(&Some(own.0.body)));
        self.numbers = kept.map(|(shape, number)| (shape.key(), number)).collect();
    }

    fn number(&mut self, shape: Shape) -> usize {
        *self.numbers.entry(shape.key()).or_insert_with(|| {
            self.all.push(shape);
            self.first + self.all.len() - 1
        })
    }
}

impl Share {
    pub fn cell(&self) -> usize {
        self.weights[0].cell as usize
    }
}

/// The sum of the products of the moments.
fn weighed(weights: &HalfRooftop, current: &Current) -> Complex64 {
    weights.react(bytemuck::cast_ref(current))
}

impl Section {
    /// From the weights that give each panel's current or charge.
    pub(crate) fn new(shape: usize, panels: impl IntoIterator<Item = Vec<HalfRooftop>>) -> Self {
        let share = |panel, own: HalfRooftop| Share { panel, weights: [own, own.times(0.0)] };
        let shares = panels
            .into_iter()
            .enumerate()
            .flat_map(|(panel, all)| all.into_iter().map(move |own| share(panel, own)));
        Self { shape, shares: shares.collect() }
    }

    /// Adds the fields that `currents` cause. Both are by cell and each of `count` functions.
    pub fn add_fields(
        &self,
        impedances: &[Matrix],
        currents: &[Current],
        count: usize,
        fields: &mut [Field],
    ) {
        let impedance = &impedances[self.shape];
        for (function, order) in (0..count).flat_map(|function| [(function, 0), (function, 1)]) {
            let mut amperes = vec![Complex64::ZERO; impedance.nrows()];
            for share in &self.shares {
                amperes[share.panel] +=
                    weighed(&share.weights[order], &currents[share.cell() * count + function]);
            }
            if amperes.iter().all(|&current| current == Complex64::ZERO) {
                continue;
            }
            for share in &self.shares {
                let row = impedance.col_as_slice(share.panel).iter().zip(&amperes);
                let volts: Complex64 = row.map(|(ohms, current)| ohms * current).sum();
                let field = bytemuck::cast(share.weights[order].current(volts));
                fields[share.cell() * count + function].add_scaled(Complex64::ONE, &field);
            }
        }
    }
}
