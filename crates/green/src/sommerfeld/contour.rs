//! The path and quadrature rule of a Sommerfeld integral ∫ f(kρ)·J0(kρ·ρ)·kρ dkρ: formulation.md (G14).
//!
//! The path arches over the poles and branch points and returns to the real axis. Once kρ·ρ is
//! large, J0 is split into its two Hankel functions, and each leaves along a ray on which it decays,
//! so nothing is extrapolated. Slopes are 30°, because conducting layers put poles at ±45°.
//! The path knows nothing of f but where its singularities can lie.

use gauss_quad::GaussLegendre;
use num_complex::Complex64;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

/// exp(j·30°).
const UP: Complex64 = Complex64::new(0.866_025_403_784_438_6, 0.5);
static GAUSS: LazyLock<GaussLegendre> =
    LazyLock::new(|| GaussLegendre::new(NonZeroUsize::new(16).expect("16 is not zero")));

/// Where the singularities of a spectral function can lie.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Singularities {
    /// None is nearer to the origin than this.
    pub nearest: f64,
    /// None has Re kρ² above the square of this.
    pub bound: f64,
}

/// How finely the path is cut into 16-point Gauss panels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    /// The arch's height times the largest distance: the integrand grows by e to this power.
    growth: f64,
    /// The longest panel in radians of the Bessel function.
    phase: f64,
    /// The longest panel on the arch, in heights of the arch.
    arch_panel: f64,
    /// The longest panel elsewhere, in distances from the nearest singularity.
    open_panel: f64,
    /// The least |kρ·ρ| at which J0 is split.
    split: f64,
    /// The rays end where the integrand has fallen by e to this power.
    decay: f64,
}

impl Rule {
    /// To rounding error: the tests hold it against independent values.
    pub const REFEREE: Self =
        Self { growth: 1.0, phase: 8.0, arch_panel: 1.2, open_panel: 0.5, split: 3.0, decay: 38.0 };
    /// To about 1e-8 of the free-space value: the tests hold it against `REFEREE`.
    pub const TABLE: Self = Self {
        growth: 6.0,
        phase: 24.0,
        arch_panel: 3.4,
        open_panel: 2.0,
        split: 9.0,
        decay: 20.0,
    };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Wave {
    /// J0.
    Standing,
    /// H0⁽¹⁾/2.
    Incoming,
    /// H0⁽²⁾/2.
    Outgoing,
}

/// The integral is the sum of weight·f(wavenumber)·wave(wavenumber·ρ).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Point {
    pub wavenumber: Complex64,
    pub weight: Complex64,
    pub wave: Wave,
}

/// The points that serve every distance from `nearest` to `farthest`, which is at most twice that.
pub(crate) fn contour(
    singularities: Singularities,
    rule: Rule,
    [nearest, farthest]: [f64; 2],
) -> Vec<Point> {
    let bound = singularities.bound;
    let height = (rule.growth / farthest).min(0.5 * bound);
    let mut path = Path {
        rule,
        nearest,
        longest: rule.phase / farthest,
        bound,
        position: Complex64::ZERO,
        wave: Wave::Standing,
        points: Vec::new(),
    };
    let first = singularities.nearest.min(height);
    path.leg(UP * (2.0 * height), |k| (rule.open_panel * k.re).max(first));
    path.leg(Complex64::new(bound, height), |_| rule.arch_panel * height);
    path.leg(Complex64::from(bound + 2.0 * height * UP.re), |_| rule.arch_panel * height);
    if path.wave == Wave::Standing {
        let split = (rule.split / nearest).max(path.position.re);
        path.leg(split.into(), |k| rule.open_panel * (k.re - bound));
        path.split();
    }
    path.ray(UP.conj());
    path.points
}

struct Path {
    rule: Rule,
    nearest: f64,
    longest: f64,
    bound: f64,
    position: Complex64,
    wave: Wave,
    points: Vec<Point>,
}

impl Path {
    /// Goes straight to `end`, in panels no longer than `limit` of their start.
    fn leg(&mut self, end: Complex64, limit: impl Fn(Complex64) -> f64) {
        while self.position != end {
            if self.position.norm() * self.nearest >= self.rule.split {
                self.split();
            }
            let rest = end - self.position;
            let (length, left) = (limit(self.position).min(self.longest), rest.norm());
            // Along the real axis this does not depend on the end, so contours share their first points exactly.
            self.panel(if length >= left { end } else { self.position + rest / left * length });
        }
    }

    /// Sends the incoming wave on its way, if it has not left yet.
    fn split(&mut self) {
        if self.wave == Wave::Standing {
            let fork = self.position;
            self.wave = Wave::Incoming;
            self.ray(UP);
            (self.position, self.wave) = (fork, Wave::Outgoing);
        }
    }

    fn ray(&mut self, direction: Complex64) {
        while self.position.im.abs() * self.nearest < self.rule.decay {
            let depth = self.position.im.abs();
            let clearance = (self.position.re - self.bound).max(depth);
            // Where the integrand has decayed, a panel needs fewer digits.
            let longest = self.longest * (1.0 + 2.0 * depth * self.nearest / self.rule.decay);
            let length = (self.rule.open_panel * clearance).min(longest);
            self.panel(self.position + direction * length);
        }
    }

    fn panel(&mut self, end: Complex64) {
        let (middle, half) = (0.5 * (self.position + end), 0.5 * (end - self.position));
        self.points.extend(GAUSS.as_node_weight_pairs().iter().map(|&(node, weight)| {
            let wavenumber = middle + half * node;
            Point { wavenumber, weight: half * weight * wavenumber, wave: self.wave }
        }));
        self.position = end;
    }
}
