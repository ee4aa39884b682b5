//! What a medium is to the TE and TM lines: a uniform section, or a termination.

use crate::square_root::square_root;
use num_complex::Complex64;
use planarem_media::{Boundary, Dielectric, VACUUM_IMPEDANCE, vacuum_wavenumber};

/// A medium's relative permittivities.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Permittivity {
    pub horizontal: Complex64,
    pub vertical: Complex64,
    /// The root of their ratio, if they differ.
    stretch: Option<Complex64>,
}

impl Permittivity {
    pub fn new(medium: Dielectric, frequency: f64) -> Self {
        let [horizontal, vertical] = medium.axes().map(|own| own.permittivity(frequency));
        Self {
            horizontal,
            vertical,
            stretch: (horizontal != vertical).then(|| (horizontal / vertical).sqrt()),
        }
    }

    pub fn is_uniaxial(self) -> bool {
        self.stretch.is_some()
    }

    /// That of the isotropic medium in which a charge has the same static field, once heights are stretched.
    pub fn mean(self) -> Complex64 {
        self.stretch.map_or(self.vertical, |own| own * self.vertical)
    }

    /// u of the TE line and of the TM line in a half-space: formulation.md (G4).
    #[inline(always)]
    pub fn decay_rates(self, k0_squared: f64, radial_squared: Complex64) -> [Complex64; 2] {
        let te = square_root(radial_squared - k0_squared * self.horizontal);
        [
            te,
            self.stretch
                .map_or(te, |own| own * square_root(radial_squared - k0_squared * self.vertical)),
        ]
    }
}

/// The voltage and current of a wave that satisfies one termination. The current flows toward it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Solution {
    pub voltage: Complex64,
    pub current: Complex64,
}

impl Solution {
    pub fn wronskian(self, other: Self) -> Complex64 {
        self.voltage * other.current + self.current * other.voltage
    }

    pub fn times(self, factor: Complex64) -> Self {
        Self { voltage: self.voltage * factor, current: self.current * factor }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Termination {
    PerfectGround,
    /// `roughness` is the impedance that roughness adds, over jωμ0.
    LossyGround {
        permittivity: Complex64,
        roughness: Complex64,
    },
    HalfSpace(Permittivity),
    /// A cover or the face of a plane, by its impedance over jωμ0.
    Face(Complex64),
}

impl Termination {
    pub fn new(boundary: Boundary, frequency: f64) -> Self {
        let k0 = vacuum_wavenumber(frequency);
        match boundary {
            Boundary::Ground => Self::PerfectGround,
            Boundary::LossyGround(metal, roughness) => Self::LossyGround {
                permittivity: -(metal.propagation(frequency) / k0).powi(2),
                roughness: roughness.impedance(metal, frequency)
                    / (Complex64::I * k0 * VACUUM_IMPEDANCE),
            },
            Boundary::Cover(ohms) => Self::Face(ohms / (Complex64::I * k0 * VACUUM_IMPEDANCE)),
            Boundary::HalfSpace(medium) => Self::HalfSpace(Permittivity::new(medium, frequency)),
        }
    }

    /// The permittivity, unless this is a ground plane.
    pub fn half_space(self) -> Option<Permittivity> {
        if let Self::HalfSpace(permittivity) = self { Some(permittivity) } else { None }
    }

    pub fn is_lossy_ground(self) -> bool {
        self.half_space().is_none() && !matches!(self, Self::PerfectGround)
    }

    /// How far the field reaches into a ground.
    pub fn depth(self, k0: f64) -> f64 {
        match self {
            Self::LossyGround { permittivity, roughness } => {
                roughness.norm() + 1.0 / (k0 * permittivity.norm().sqrt())
            }
            Self::Face(depth) => depth.norm(),
            _ => 0.0,
        }
    }

    /// TE and TM, on the termination itself: formulation.md (G6).
    #[inline(always)]
    pub fn solutions(self, k0_squared: f64, radial_squared: Complex64) -> [Solution; 2] {
        let load = |impedance| Solution { voltage: impedance, current: Complex64::ONE };
        match self {
            Self::PerfectGround => [load(Complex64::ZERO); 2],
            Self::LossyGround { permittivity, roughness } => {
                let u = square_root(radial_squared - k0_squared * permittivity);
                [load(u.inv() + roughness), load(u / permittivity - k0_squared * roughness)]
            }
            Self::Face(depth) => [load(depth), load(-k0_squared * depth)],
            Self::HalfSpace(permittivity) => {
                let [te, tm] = permittivity.decay_rates(k0_squared, radial_squared);
                [
                    Solution { voltage: Complex64::ONE, current: te },
                    Solution { voltage: tm, current: permittivity.horizontal },
                ]
            }
        }
    }
}

/// A slice of one medium, or a branch of a plane's T, which has no thickness.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Section {
    pub thickness: f64,
    pub permittivity: Permittivity,
    pub branch: Option<Branch>,
}

/// By its impedance over jωμ0: formulation.md (O1).
#[derive(Clone, Copy, Debug)]
pub(crate) enum Branch {
    /// The height within the plane that a vertical magnetic field enters from one face.
    Face(Complex64),
    Arm(Complex64),
    Shunt(Complex64),
}

impl Branch {
    /// The voltage across a perfect shunt is zero, so its two-port is multiplied by its impedance, as
    /// a slice's is by its decay.
    fn two_port(self, unit: f64, vertical: Complex64) -> TwoPort {
        let (zero, one) = (Complex64::ZERO, Complex64::ONE);
        match self {
            Self::Face(own) => {
                TwoPort { series: zero, shunt: vertical * own, decay: one, cosh: one, sinhc: one }
            }
            Self::Arm(own) => {
                TwoPort { series: unit * own, shunt: zero, decay: one, cosh: one, sinhc: one }
            }
            Self::Shunt(own) => TwoPort {
                series: zero,
                shunt: one,
                decay: unit * own,
                cosh: unit * own,
                sinhc: one,
            },
        }
    }
}

impl Section {
    /// TE and TM: formulation.md (G4).
    #[inline(always)]
    pub fn two_ports(self, k0_squared: f64, radial_squared: Complex64) -> [TwoPort; 2] {
        let Self { thickness, permittivity, branch } = self;
        if let Some(branch) = branch {
            return [
                branch.two_port(1.0, radial_squared),
                branch.two_port(-k0_squared, Complex64::ZERO),
            ];
        }
        let te = TwoPort::new(
            thickness.into(),
            (radial_squared - k0_squared * permittivity.horizontal) * thickness,
        );
        let series = (radial_squared - k0_squared * permittivity.vertical) / permittivity.vertical
            * thickness;
        let shunt = permittivity.horizontal * thickness;
        [
            te,
            if permittivity.is_uniaxial() {
                TwoPort::new(series, shunt)
            } else {
                TwoPort { series, shunt, ..te }
            },
        ]
    }
}

/// A section of one line at one wavenumber. With x = u·d, `cosh` is cosh x and `sinhc` is
/// sinh(x)/x, both times `decay`, exp(−x), so that they stay finite.
#[derive(Clone, Copy, Default)]
pub(crate) struct TwoPort {
    /// The whole section's series impedance and shunt admittance. Their product is x².
    pub series: Complex64,
    pub shunt: Complex64,
    pub decay: Complex64,
    cosh: Complex64,
    sinhc: Complex64,
}

impl TwoPort {
    #[inline(always)]
    fn new(series: Complex64, shunt: Complex64) -> Self {
        let x_squared = series * shunt;
        let x = square_root(x_squared);
        let decay = (-x).exp();
        let cosh = 0.5 * (1.0 + decay * decay);
        // The difference loses its digits for small x, where the series is exact to rounding.
        let sinhc = if x_squared.l1_norm() < 1e-3 {
            let terms = 1.0 / 6.0 + x_squared * (1.0 / 120.0 + x_squared * (1.0 / 5040.0));
            decay * (1.0 + x_squared * terms)
        } else {
            (1.0 - cosh) / x
        };
        Self { series, shunt, decay, cosh, sinhc }
    }

    /// A shunt on the scale that leaves the current of `arriving` about as large as it was.
    pub fn scaled_for(self, arriving: Solution) -> Self {
        let scale = arriving.current.l1_norm() / self.carry(arriving).current.l1_norm();
        let scale = if scale.is_normal() { scale } else { 1.0 };
        Self {
            shunt: scale * self.shunt,
            decay: scale * self.decay,
            cosh: scale * self.cosh,
            ..self
        }
    }

    /// A solution one section farther from its termination, times `decay`: formulation.md (G5).
    #[inline(always)]
    pub fn carry(&self, Solution { voltage, current }: Solution) -> Solution {
        Solution {
            voltage: self.cosh * voltage + self.sinhc * self.series * current,
            current: self.cosh * current + self.sinhc * self.shunt * voltage,
        }
    }

    /// τ = tanh(x/2)/x of formulation.md (G9).
    pub fn mean_weight(&self) -> Complex64 {
        self.sinhc / (self.cosh + self.decay)
    }

    /// (1 − 2τ)/x² of formulation.md (G10).
    pub fn source_weight(&self) -> Complex64 {
        let square = self.series * self.shunt;
        // Here the series' remainder and the difference's rounding are both about 1e-12.
        if square.l1_norm() < 0.02 {
            let higher_terms = 17.0 / 20160.0 - square * 31.0 / 362880.0;
            1.0 / 12.0 - square * (1.0 / 120.0 - square * higher_terms)
        } else {
            (1.0 - 2.0 * self.mean_weight()) / square
        }
    }
}
