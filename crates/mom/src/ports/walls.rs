//! Line ports on a wall of a box: formulation.md (B4).
//!
//! Each is a source between its strip and the wall. With its image that is a gap in an endless line, whose
//! modes and whose own admittance come from one period of the line between the side walls.

use super::cross_section::CrossSection;
use super::endless::Response;
use super::modes::Modes;
use super::periodic::PeriodicLine;
use super::placement::{FeedConductor, Placement};
use super::waveguide::Waveguide;
use super::window::{FarField, Window};
use crate::circuit::{Circuit, Edge};
use crate::conductors::ConductorEnd;
use crate::diagnostic::Diagnostic;
use crate::enclosure::Enclosure;
use crate::integrals::KernelTable;
use crate::model::Model;
use crate::scales::slow_wave;
use num_complex::Complex64;
use planarem_geometry::Vector;
use planarem_geometry::segment::outward;
use planarem_green::{RadialGrid, Split};
use planarem_linalg::{Matrix, inverse, product};
use planarem_media::vacuum_wavenumber;
use planarem_mesh::MetalLayer;
use std::f64::consts::PI;

/// The standard is an open line of so many heights, at which the gap no longer feels its end,
const STANDARD_IN_HEIGHTS: f64 = 8.0;
/// but of at most so many radians, so that nothing in it resonates.
const STANDARD_RADIANS: f64 = 1.25;
const STANDARD_PERIODS: [f64; 2] = [2.0, 48.0];

#[derive(Clone, Debug)]
pub struct WallPlan {
    pub placement: Placement,
    pub section: CrossSection,
    /// Across the feed.
    sides: [f64; 2],
    /// The length of the standard.
    periods: usize,
}

pub struct WallFeed {
    pub placement: Placement,
    pub periodic: PeriodicLine,
    sides: [f64; 2],
    periods: usize,
}

impl Placement {
    /// With all other metal on its wall as its grounds.
    pub(crate) fn with_grounds_on(&self, circuit: &Circuit, layers: &[MetalLayer]) -> Self {
        let seen = layers.iter().enumerate().filter(|(_, own)| {
            !own.is_opening && self.regions == circuit.stack.regions_at(own.heights[0])
        });
        let edges = seen.flat_map(|(metal, layer)| {
            layer
                .ports
                .iter()
                .filter(|own| own.port.is_none())
                .map(move |own| Edge { metal, ends: own.edge })
        });
        let ground = |edge: Edge| FeedConductor {
            edge,
            across: edge.ends.map(|end| self.local(end).y),
            ..self.strips[0]
        };
        let mut grounds = Vec::from_iter(
            edges.filter(|own| outward(own.ends).dot(self.outward) > 0.5).map(ground),
        );
        grounds.sort_by(|a, b| {
            a.edge.metal.cmp(&b.edge.metal).then(a.across[0].total_cmp(&b.across[0]))
        });
        Self { grounds, ..self.clone() }
    }
}

impl WallPlan {
    /// The length that the cells of some strips have at their wall, as a geometric mean.
    pub fn period<'a>(strips: impl Iterator<Item = &'a ConductorEnd>) -> f64 {
        let cells = strips.flat_map(|own| own.faces.iter().flatten());
        let sums: Vector = cells
            .map(|own| {
                own.girth * Vector::new((2.0 * Vector::from(own.exit.zeroth).length()).ln(), 1.0)
            })
            .sum();
        (sums.x / sums.y).exp()
    }

    /// `size` is that of the layout.
    pub fn new(
        (placement, section): (Placement, CrossSection),
        circuit: &Circuit,
        top_frequency: f64,
        size: f64,
    ) -> Self {
        let walls = circuit.walls.expect("it is in a box");
        let mut sides = [walls.low, walls.high].map(|corner| placement.local(corner).y);
        sides.sort_by(f64::total_cmp);
        let densest = vacuum_wavenumber(top_frequency) * circuit.stack.densest_er().sqrt();
        let wavenumber = |strip: &FeedConductor| {
            densest.hypot(
                slow_wave(circuit, &circuit.metals[strip.edge.metal], top_frequency, size)
                    .radian(strip.width())
                    .recip(),
            )
        };
        let slowest = placement.strips.iter().map(wavenumber).fold(0.0, f64::max);
        let length = (STANDARD_IN_HEIGHTS * placement.substrate.height + section.period)
            .min(STANDARD_RADIANS / slowest);
        let periods =
            (length / section.period).clamp(STANDARD_PERIODS[0], STANDARD_PERIODS[1]) as usize;
        Self { placement, section, sides, periods }
    }

    /// Whether the two have the same modes and gaps.
    pub fn is_like(&self, other: &Self) -> bool {
        let to_sides = |own: &Self| {
            Vector::from(own.sides.map(|side| side - own.section.columns[0].cell.center.y))
        };
        self.section.is_like(&other.section)
            && self.periods == other.periods
            && to_sides(self).distance(to_sides(other)) < 1e-9 * to_sides(self).length()
    }

    pub fn periodic_line(&self, enclosure: &Enclosure, grid: &RadialGrid) -> PeriodicLine {
        let length = (enclosure.reach / self.section.period).ceil() + 2.0;
        PeriodicLine::new(self.section.clone(), length, enclosure.cutoff, &self.sides, grid)
    }

    /// `line` is its own or its twin's.
    pub fn set_up(&self, line: PeriodicLine) -> WallFeed {
        let Self { placement, section, sides, periods } = self.clone();
        WallFeed { placement, periodic: line.with_section(section), sides, periods }
    }
}

impl WallFeed {
    pub(crate) fn modes(
        &self,
        model: &Model,
        split: &Split,
        table: &KernelTable,
        frequency: f64,
    ) -> Result<Modes, Diagnostic> {
        let (period, tables) =
            (self.periodic.section.period, &table.of_box.as_ref().expect("it is in a box").tables);
        let slowest = model.densest_wavenumber(frequency) * period;
        let mut line = self.periodic.moments(table, slowest);
        line.waveguide = Some(Waveguide {
            sides: self.sides,
            cutoff: model.enclosure.as_ref().map_or(0.0, |own| own.cutoff),
            frequency,
            remainder: split.remainder(
                &[(&model.stack, 1.0)],
                frequency,
                &model.merging,
                tables,
            )?,
        });
        let wavenumber = (self.placement.far_wavenumber(&model.stack, frequency) * period).into();
        let far =
            FarField { wavenumber, guided: 0.0, height: 0.0, has_image: true, has_feet: false };
        let mut modes = Modes::find(&line, slowest, &far)
            .ok_or_else(|| self.placement.without_mode(frequency))?;

        // Formulation.md (B4).
        let (periods, count) = (self.periods as f64, modes.modes.len());
        let thetas = Vec::from_iter(
            (0..self.periods).map(|own| Complex64::from(PI * (own as f64 + 0.5) / periods)),
        );
        let responses =
            Response::all(&line, &thetas, &Window::whole(self.periodic.length, wavenumber));
        let standard = responses
            .iter()
            .fold(Matrix::zeros(count, count), |sum, own| sum + inverse(&own.voltages))
            * (2.0 / periods);
        let open = Matrix::from_fn(count, count, |strip, mode| {
            modes.currents[(strip, mode)] * Complex64::I * (periods * modes.modes[mode].theta).tan()
        });
        let gaps = standard
            - product(
                &product(&open, &inverse(&modes.norms)),
                &modes.currents.transpose().to_owned(),
            );
        // Only a frequency at which no gap shows leaves the loops without a pivot.
        if gaps.is_all_finite() {
            modes.gaps = (&gaps + gaps.transpose()) * 0.5;
        }
        Ok(modes)
    }
}
