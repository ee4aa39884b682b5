//! The flags of `solve` that ask for currents and patterns.

use super::output::{Claims, Output};
use super::pattern::{PatternTable, decibels};
use super::terminal::one_line;
use crate::diagnostic::{Code, Diagnostic};
use crate::error::Error;
use crate::fields::{Excitation, require_waves};
use crate::project::{Project, Scope};
use crate::results::Results;
use crate::run::{FieldSession, Observer, Plan, require_fields_at, require_parts_at};

use crate::units::{Dimension, METRE, figures, hertz};
use clap::Args;
use num_complex::Complex64;
use serde_json::{Value, json};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

const STEPS: RangeInclusive<f64> = 0.25..=90.0;
/// A dip in the reflected power counts as a match below this fraction, which is −6 dB.
const MATCHED: f64 = 0.25;

#[derive(Args)]
#[command(next_help_heading = "Currents and patterns")]
pub struct FieldFlags {
    /// Also write the surface currents. Several frequencies give OUT_1.vtk, OUT_2.vtk and so on
    #[arg(long, value_name = "OUT.vtk")]
    currents: Option<PathBuf>,
    /// Also write the far field over the whole sphere
    #[arg(long, value_name = "OUT.csv")]
    pattern: Option<PathBuf>,
    /// The pattern's step in both angles
    #[arg(long, value_name = "DEGREES", default_value_t = 5.0)]
    #[arg(requires = "pattern", value_parser = step)]
    pattern_step: f64,
    /// Where to take them, such as 2.45GHz,5GHz [default: the first match, or resonance]
    #[arg(long, value_name = "FREQUENCY", value_delimiter = ',', value_parser = frequency)]
    fields_at: Vec<f64>,
    /// The wave into each port as MAGNITUDE or MAGNITUDE@DEGREES, such as 1,1@-90 [default: 1 W
    /// into port 1]
    #[arg(long, value_name = "WAVES", value_delimiter = ',')]
    #[arg(allow_hyphen_values = true, value_parser = wave)]
    excite: Vec<Complex64>,
}

fn step(text: &str) -> Result<f64, String> {
    let degrees = text.parse().ok().filter(|degrees| STEPS.contains(degrees));
    let divides = |degrees: &f64| (180.0 / degrees - (180.0 / degrees).round()).abs() < 1e-6;
    degrees
        .filter(divides)
        .ok_or_else(|| format!("use a divisor of 180 from {} to {}", STEPS.start(), STEPS.end()))
}

fn frequency(text: &str) -> Result<f64, &'static str> {
    let scope = Scope::new(METRE);
    let hertz =
        scope.evaluate(text).ok().and_then(|value| scope.convert(value, Dimension::FREQUENCY));
    hertz.ok_or("write a frequency with its unit, such as 2.45GHz")
}

fn wave(text: &str) -> Result<Complex64, &'static str> {
    let (magnitude, degrees) = text.split_once('@').unwrap_or((text, "0"));
    match [magnitude, degrees].map(|number| number.trim().parse::<f64>()) {
        [Ok(magnitude), Ok(degrees)] => Ok(Complex64::from_polar(magnitude, degrees.to_radians())),
        _ => Err("write each wave as MAGNITUDE or MAGNITUDE@DEGREES, such as 1,0.5@-90"),
    }
}

/// The field flags, checked before the solve.
pub struct FieldJob<'a> {
    flags: &'a FieldFlags,
    incident: Vec<Complex64>,
    /// A VTK file for each frequency.
    currents: Vec<Output>,
    pattern: Option<Output>,
}

impl FieldFlags {
    /// `None` if there is nothing to do. A report shows fields wherever the sweep has them.
    pub fn job(
        &self,
        project: &Project,
        for_report: bool,
        claims: &mut Claims,
    ) -> Result<Option<FieldJob<'_>>, Error> {
        let (ports, top) = (project.ports().len(), project.band()[1]);
        let has_flags = self.currents.is_some()
            || self.pattern.is_some()
            || !self.fields_at.is_empty()
            || !self.excite.is_empty();
        if !(has_flags || for_report && top > 0.0) {
            return Ok(None);
        }
        for &frequency in self.fields_at.iter().chain([&top]) {
            require_fields_at(frequency, [0.0, top])?;
            require_parts_at(frequency, project)?;
        }
        let incident = match &self.excite[..] {
            [] => (0..ports).map(|port| f64::from(port == 0).into()).collect(),
            given => given.to_vec(),
        };
        require_waves(&incident, ports)?;
        let paths = self.currents.iter().flat_map(|path| numbered(path, self.fields_at.len()));
        let currents =
            paths.map(|path| claims.output(&path, "the currents")).collect::<Result<_, _>>()?;
        let pattern =
            self.pattern.as_ref().map(|path| claims.output(path, "the pattern")).transpose()?;
        Ok(Some(FieldJob { flags: self, incident, currents, pattern }))
    }
}

fn numbered(path: &Path, count: usize) -> Vec<PathBuf> {
    let with_number = |number: usize| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("_{number}"));
        path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
    };
    if count < 2 { vec![path.into()] } else { (1..=count).map(with_number).collect() }
}

impl FieldJob<'_> {
    /// Writes the files, adds to the summary, and shows each excitation to `keep`.
    pub fn run(
        &self,
        plan: &Plan,
        results: &mut Results,
        observer: Observer,
        mut keep: impl FnMut(&Excitation) + Send,
    ) -> Result<(), Error> {
        let frequencies = match &self.flags.fields_at[..] {
            [] => vec![self.telling_frequency(results).max(plan.model().band[0])],
            given => given.to_vec(),
        };
        let mut session = FieldSession::new(plan, &frequencies, observer)?;
        let mut table = PatternTable::new(self.flags.pattern_step);
        for (index, &frequency) in frequencies.iter().enumerate() {
            let excitation = session.solve(frequency)?.excite(&self.incident)?;
            let known = &mut results.summary.warnings;
            for warning in excitation.diagnostics() {
                // The sweep has told of most causes already. A budget belongs to one frequency.
                let repeats = |other: &Diagnostic| {
                    (other.code, &other.span) == (warning.code, &warning.span)
                        && (other.code != Code::PowerImbalance || other == warning)
                };
                if !known.diagnostics().iter().any(repeats) {
                    observer.say(one_line("warning", warning))?;
                    known.push(warning.clone());
                }
            }
            self.currents.get(index).iter().try_for_each(|file| file.write(&excitation.vtk()))?;
            if self.pattern.is_some() {
                table.add(&excitation);
            }
            results.summary.fields.push(summary_entry(&excitation, &self.incident));
            keep(&excitation);
        }
        self.pattern.iter().try_for_each(|file| file.write(&table.text))
    }

    /// The first frequency at which the driven ports are matched, or else the first resonance, or
    /// else the middle of the sweep.
    fn telling_frequency(&self, results: &Results) -> f64 {
        let (points, waves) = (results.frequencies(), || self.incident.iter().enumerate());
        let watts: f64 = self.incident.iter().map(Complex64::norm_sqr).sum();
        let reflected = |point: usize| {
            let driven = waves().filter(|(_, wave)| **wave != Complex64::ZERO);
            let back = driven.map(|(to, _)| {
                waves().map(|(from, a)| results.s(point, to, from) * a).sum::<Complex64>()
            });
            back.map(|wave| wave.norm_sqr() / watts).sum::<f64>()
        };
        let fractions: Vec<_> = (0..points.len()).map(reflected).collect();
        let dip = fractions.windows(3).position(|w| w[1] < MATCHED.min(w[0]).min(w[2]));
        let resonances = results.summary.resonances.iter().map(|own| own.resonance.frequency);
        let mut in_band = resonances.filter(|&frequency| frequency <= points[points.len() - 1]);
        dip.map(|point| points[point + 1])
            .or_else(|| in_band.next())
            .unwrap_or(points[points.len() / 2])
    }
}

/// An entry of the summary's `fields`. docs/antennas.md explains its keys.
fn summary_entry(excitation: &Excitation, incident: &[Complex64]) -> Value {
    let (budget, peak) = (excitation.budget(), excitation.peak());
    let parts = |waves: &[Complex64]| Vec::from_iter(waves.iter().map(|wave| [wave.re, wave.im]));
    let mut watts = json!(budget);
    watts["imbalance"] = budget.imbalance().into();
    json!({
        "frequency_hz": excitation.frequency,
        "incident": parts(incident),
        "outgoing": parts(excitation.outgoing()),
        "budget_w": watts,
        "radiation_efficiency": budget.radiation_efficiency(),
        "total_efficiency": budget.total_efficiency(),
        "peak": (peak.directivity > 0.0).then(|| json!({
            "theta_deg": peak.theta.to_degrees(),
            "phi_deg": peak.phi.to_degrees(),
            "directivity_dbi": decibels(peak.directivity),
            "gain_dbi": decibels(peak.gain),
            "realised_gain_dbi": decibels(peak.realised_gain),
            "right_gain_dbi": decibels(peak.gain_of(peak.e_right())),
            "left_gain_dbi": decibels(peak.gain_of(peak.e_left())),
            "axial_ratio_db": 2.0 * decibels(peak.axial_ratio()),
        })),
    })
}

/// The power budget and the peak of the pattern, as lines for the terminal.
pub fn told(excitation: &Excitation) -> Vec<String> {
    let (budget, peak) = (excitation.budget(), excitation.peak());
    let terms = [
        (budget.reflected, "out of the ports"),
        (budget.radiated, "radiated"),
        (budget.surface_wave, "in surface waves"),
        (budget.dielectric_loss, "lost in dielectrics"),
        (budget.metal_loss, "lost in metal"),
        (budget.part_loss, "lost in parts"),
        (-budget.part_loss, "added by parts"),
    ];
    let percentages: Vec<_> = (terms.iter().filter(|(watts, _)| *watts > 0.0))
        .map(|(watts, fate)| format!("{} % {fate}", figures(100.0 * watts / budget.incident, 3)))
        .collect();
    let mut lines = vec![format!("at {}: {}", hertz(excitation.frequency), percentages.join(", "))];
    if peak.directivity > 0.0 {
        let [directivity, gain, realised] =
            [peak.directivity, peak.gain, peak.realised_gain].map(decibels);
        let [theta, phi] = [peak.theta, peak.phi].map(f64::to_degrees);
        lines.push(format!(
            "  directivity {directivity:.2} dBi, gain {gain:.2} dBi, realised gain {realised:.2} \
             dBi, toward theta {theta:.0}, phi {phi:.0} deg"
        ));
    }
    lines
}
