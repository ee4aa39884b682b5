//! The guided modes of a feed, one for each strip, and the reactions of their semi-infinite waves.
//!
//! With the strips' total currents I prescribed on an endless feed, the voltage needed per period
//! is G(β)·I. A mode needs none. G is nearly linear in β², so Newton's method runs in β², and modes
//! of about one speed share a polynomial: formulation.md (P3) and (P4).

use super::cross_section::CrossSection;
use super::endless::{Interpolant, Response, parts, transverse_unit};
use super::periodic::LineMoments;
use super::waves::{Amplitudes, Direction, Pattern, Wave, pattern};
use super::window::{FarField, Window, shortened};
use crate::integrals::{FIRST_MOMENT_WEIGHT, HalfRooftop};
use num_complex::Complex64;
use planarem_linalg::{Matrix, product, transposed_product};
use std::ops::Range;
use std::sync::Arc;

/// Newton's method takes one or two, unless it is lost.
const MOST_STEPS: usize = 30;
/// A polynomial spans at least a twentieth of the way to the stack's own wave, where G is singular,
/// but within these fractions of θ².
const LEAST_RADIUS: [f64; 2] = [1e-4, 5e-3];
/// Modes within this fraction of θ² share a polynomial.
const SHARED: f64 = 0.2;
/// A window of fewer radians needs no tail, whose sums for the two directions differ by more than the
/// rounding that low frequencies can bear. A coplanar line on a plane does, for the feet of its vias.
const STATIC_RADIANS: f64 = 1e-3;

#[derive(Clone)]
pub struct Mode {
    /// βd.
    pub theta: Complex64,
    /// The current along each column of the cross-section.
    pub along: Vec<Complex64>,
    pub patterns: Vec<Pattern>,
    /// The true current of the wave over its rooftop coefficient.
    pub smoothing: Complex64,
    pub window: Arc<Window>,
}

#[derive(Clone)]
pub struct Modes {
    pub modes: Vec<Mode>,
    /// By strip and mode.
    pub currents: Matrix,
    /// VᵀI, by mode and mode: twice the unconjugated power.
    pub norms: Matrix,
    /// Of the semi-infinite lines, by test and source: the outgoing waves, then the incoming ones.
    pub reactions: Matrix,
    /// On a wall, the admittances of the sources' gaps, by strip and strip.
    pub gaps: Matrix,
}

/// By part of a period, and by wave as in [`Modes::reactions`].
struct Periods {
    currents: Matrix,
    /// The fields on it of the wave's periods further in, and further out. Each has half of its own.
    from_inward: Matrix,
    from_outward: Matrix,
    /// Between the waves that share a polynomial and run against each other: the quotient in
    /// formulation.md (P7a).
    quotients: Vec<((usize, usize), Complex64)>,
}

impl Mode {
    /// Its currents on each period that its window reaches.
    pub fn sequence(&self, direction: Direction) -> Vec<Amplitudes> {
        let amplitudes = Wave { theta: self.theta, direction }.amplitudes();
        let weights = self.window.weights(direction.sign() * self.theta, true).into_iter();
        weights.map(|weight| amplitudes.map(|amplitude| amplitude * weight)).collect()
    }
}

impl Modes {
    /// `slowest` is βd in the densest medium. Below a mode lie the poles of higher ones, so the
    /// search starts above.
    pub fn find(line: &LineMoments, slowest: f64, far: &FarField) -> Option<Self> {
        // If the endless feed has no such modes, one that fades out will do.
        Self::under(line, slowest, far, true).or_else(|| Self::under(line, slowest, far, false))
    }

    fn under(line: &LineMoments, slowest: f64, far: &FarField, is_endless: bool) -> Option<Self> {
        let section = &line.periodic.section;
        let count = section.ports();
        let around = |roots: &[Complex64], earlier: Option<Arc<Window>>| {
            let center = (roots[0] + roots[roots.len() - 1]) / 2.0;
            if line.is_in_waveguide() {
                let window = Window::whole(line.periodic.length, far.wavenumber);
                return Interpolant::new(
                    line,
                    [center, radius(roots, center, far.wavenumber)],
                    window.into(),
                );
            }
            let length = shortened(line.periodic.length, center.sqrt().im);
            let is_static = center.norm().sqrt() * length <= STATIC_RADIANS;
            let has_tail = is_endless && (!is_static || far.has_feet && far.has_image);
            let far = &FarField { guided: if is_static { 0.0 } else { far.guided }, ..*far };
            let window = earlier.filter(|own| (own.length, own.has_tail()) == (length, has_tail));
            let window = window.unwrap_or_else(|| match has_tail {
                true => Window::new(length, far).into(),
                false => Window::plain(length, far.wavenumber).into(),
            });
            Interpolant::new(line, [center, radius(roots, center, window.wavenumber)], window)
        };
        let mut latest = around(&[(slowest * slowest).into()], None)?;
        let [currents, norms, reactions] = [count, count, 2 * count].map(|n| Matrix::zeros(n, n));
        let mut found = Self {
            modes: Vec::new(),
            currents,
            norms,
            reactions,
            gaps: Matrix::zeros(count, count),
        };
        let [currents, from_inward, from_outward] =
            [(); 3].map(|()| Matrix::zeros(section.parts(), 2 * count));
        let mut periods = Periods { currents, from_inward, from_outward, quotients: Vec::new() };
        for _ in 0..MOST_STEPS * count {
            let group = next_group(&latest.roots, found.modes.len());
            if !latest.roots[group.clone()].iter().all(|&root| latest.spans(root)) {
                latest = around(&latest.roots[group], Some(latest.window))?;
                continue;
            }
            found.add(section, &latest, group, &mut periods);
            if found.modes.len() == count {
                found.react(section, periods);
                return Some(found);
            }
        }
        None
    }

    fn add(
        &mut self,
        section: &CrossSection,
        polynomial: &Interpolant,
        group: Range<usize>,
        periods: &mut Periods,
    ) {
        let (first, size, count) = (group.start, group.len(), section.ports());
        let (squares, responses) = (&polynomial.roots[group], &polynomial.responses);
        let thetas: Vec<_> = squares.iter().map(|square| square.sqrt()).collect();
        // Of matrices with a column for each mode, which come from each response.
        let at_roots = |of: &[Matrix]| {
            Matrix::from_fn(of[0].nrows(), size, |row, mode| {
                let terms = of.iter().enumerate();
                terms.map(|(k, own)| polynomial.share(k, squares[mode]) * own[(row, mode)]).sum()
            })
        };
        // Of those with a row for each too: j(θ + θ′)/2 times the divided difference in θ².
        let between_roots = |of: &[Matrix], row: usize, column: usize| {
            let slope = |k| polynomial.slope(k, [squares[row], squares[column]]);
            let sum: Complex64 = (0..of.len()).map(|k| slope(k) * of[k][(row, column)]).sum();
            Complex64::I * (thetas[row] + thetas[column]) / 2.0 * sum
        };
        let each = |of: &dyn Fn(&Response) -> Matrix| Vec::from_iter(responses.iter().map(of));

        let currents = polynomial.currents.subcols(first, size).to_owned();
        let profiles = at_roots(&each(&|own| product(&own.profiles, &currents)));
        let powers = each(&|own| transposed_product(&currents, &product(&own.voltages, &currents)));
        self.currents.subcols_mut(first, size).copy_from(&currents);
        let norms = Matrix::from_fn(size, size, |i, j| between_roots(&powers, i, j));
        self.norms.submatrix_mut(first, first, size, size).copy_from(norms);

        let waves = Direction::BOTH.map(|direction| {
            let (sign, mut wave) = (direction.sign(), Matrix::zeros(section.parts(), size));
            for (mode, theta) in thetas.iter().enumerate() {
                for (unknown, parts) in parts(section, sign * theta).into_iter().enumerate() {
                    for (part, scale) in parts {
                        wave[(part, mode)] += sign * scale * profiles[(unknown, mode)];
                    }
                }
            }
            wave
        });
        for (side, wave) in waves.iter().enumerate() {
            let [own, opposite] = [side, 1 - side].map(|side| side * count + first);
            let inward = each(&|at| product(&at.sides[1 - side].reactions, wave));
            let outward = each(&|at| transposed_product(&at.sides[side].reactions, wave));
            periods.currents.subcols_mut(own, size).copy_from(wave);
            periods.from_inward.subcols_mut(own, size).copy_from(at_roots(&inward));
            periods.from_outward.subcols_mut(own, size).copy_from(at_roots(&outward));
            let seen: Vec<_> =
                inward.iter().map(|fields| transposed_product(&waves[1 - side], fields)).collect();
            for (i, j) in (0..size).flat_map(|i| (0..size).map(move |j| (i, j))) {
                let half = (thetas[i] - thetas[j]) / 2.0;
                let sinc =
                    if i == j || half == 0.0.into() { 1.0.into() } else { half.sin() / half };
                let quotient = 2.0 * Direction::BOTH[1 - side].sign() * between_roots(&seen, i, j);
                periods.quotients.push(((opposite + i, own + j), quotient / sinc));
            }
        }
        for (profile, theta) in profiles.col_iter().zip(thetas) {
            let profile: Vec<_> = profile.iter().copied().collect();
            let along = profile[..section.exits.len()].to_vec();
            self.modes.push(Mode {
                theta,
                smoothing: smoothing(theta, &along, section.columns.len(), &responses[0]),
                along,
                patterns: patterns(section, theta, &profile),
                window: polynomial.window.clone(),
            });
        }
    }

    /// Formulation.md (P7a): the endless source, less the half of it that is missing.
    fn react(&mut self, section: &CrossSection, periods: Periods) {
        let Periods { currents, from_inward, from_outward, quotients } = periods;
        let (count, columns) = (self.modes.len(), section.exits.len());
        let sign = |wave: usize| Direction::BOTH[wave / count].sign();
        let theta = |wave: usize| sign(wave) * self.modes[wave % count].theta;
        let differences = transposed_product(&from_outward, &currents)
            - transposed_product(&currents, &from_inward);
        let mut missing = Matrix::from_fn(2 * count, 2 * count, |test, source| {
            differences[(test, source)] / -transverse_unit(theta(test) + theta(source))
        });
        quotients.into_iter().for_each(|(entry, quotient)| missing[entry] = quotient);
        // An endless mode has no reaction with whole rooftops, which leaves the test's first half.
        let halves = Matrix::from_fn(section.parts(), 2 * count, |part, wave| {
            let size = *[0.5, -1.0].get(part / columns).unwrap_or(&0.0);
            size * sign(wave) * self.modes[wave % count].along[part % columns]
        });
        let endless = transposed_product(&halves, &(from_inward + from_outward));
        self.reactions = Matrix::from_fn(2 * count, 2 * count, |test, source| {
            endless[(test, source)] * (-Complex64::I * theta(source) / 2.0).exp()
                - missing[(test, source)]
        });
    }
}

/// From `center` to the furthest of `roots`.
fn radius(roots: &[Complex64], center: Complex64, wavenumber: Complex64) -> Complex64 {
    let [least, most] = LEAST_RADIUS;
    let fraction = ((1.0 - wavenumber * wavenumber / center).norm() / 20.0).clamp(least, most);
    let offsets = roots.iter().map(|root| root - center).chain([fraction * center]);
    offsets.max_by(|a, b| a.norm().total_cmp(&b.norm())).unwrap_or(center)
}

/// The roots from `first` on that may share a polynomial, up to the widest gap between them.
fn next_group(roots: &[Complex64], first: usize) -> Range<usize> {
    let is_near = |root: &&Complex64| (*root - roots[first]).norm() < SHARED * roots[first].norm();
    let ends = first + 1..=first + roots[first..].iter().take_while(is_near).count().max(1);
    let gap = |end: usize| roots.get(end).map_or(f64::INFINITY, |r| (r - roots[end - 1]).norm());
    // Of equal gaps the later is better, since it leaves fewer groups.
    let worth = |&end: &usize| gap(end) * (end - first) as f64;
    first..ends.max_by(|a, b| worth(a).total_cmp(&worth(b))).unwrap_or(first + 1)
}

fn patterns(section: &CrossSection, theta: Complex64, currents: &[Complex64]) -> Vec<Pattern> {
    let (along, across) = currents.split_at(section.exits.len());
    let of_column = |(column, crossings): (usize, &Vec<(usize, HalfRooftop)>)| {
        let mut own = pattern(section.period, along.get(column).copied().unwrap_or_default());
        for (link, half) in crossings {
            let (part, unit) = if *link < section.first_crossed {
                (2, transverse_unit(theta))
            } else {
                (0, Complex64::ONE)
            };
            own[part].add_scaled(across[*link], &half.current(unit));
        }
        own
    };
    section.crossings.iter().enumerate().map(of_column).collect()
}

/// Rooftops carry sinc²(θ/2) of their coefficients' wave, and the weight on the first moments gives
/// back half of that loss where the kernel is short beside a cell: formulation.md (P6).
fn smoothing(theta: Complex64, along: &[Complex64], width: usize, at: &Response) -> Complex64 {
    let mut sums = [Complex64::ZERO; 2];
    for side in &at.sides {
        for (test, row) in along.iter().zip(side.locality.chunks(width)) {
            let of_row = |k: usize| along.iter().zip(row).map(move |(source, own)| source * own[k]);
            sums = [0, 1].map(|k| sums[k] + test * of_row(k).sum::<Complex64>());
        }
    }
    let locality = 12.0 / FIRST_MOMENT_WEIGHT * sums[1] / sums[0];
    let locality = if locality.is_finite() { locality.re.clamp(0.0, 1.0) } else { 0.0 };
    1.0 - theta * theta / 12.0 * (1.0 - locality * (FIRST_MOMENT_WEIGHT - 1.0) / 2.0)
}
