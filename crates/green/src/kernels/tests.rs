//! The mixed potentials of vertical currents, against the field itself by finite elements.

use super::*;
use crate::profile::ZProfile;
use planarem_media::{Boundary, Conductor, Dielectric, DielectricLayer, Stack, vacuum_wavenumber};

const ZERO: Complex64 = Complex64::ZERO;
const FREQUENCY: f64 = 30e9;
const THICKNESS: f64 = 1e-3;
const ELEMENTS: usize = 2000;

/// jωε0 times the reaction of unit vertical currents through two layers. It is
/// ∫ J·J/ε − kρ²·⟨J/ε, H⟩, where −(H′/εₜ)′ + (kρ²/ε − k0²)·H = J/ε, and ε is along z.
fn by_elements(stack: &Stack, radial_squared: Complex64, [test, source]: [usize; 2]) -> Complex64 {
    let (k0, step) = (vacuum_wavenumber(FREQUENCY), THICKNESS / ELEMENTS as f64);
    let permittivity = |layer: usize| stack.layers[layer].medium.vertical().permittivity(FREQUENCY);
    let count = stack.layers.len() * ELEMENTS;
    let (mut diagonal, mut field, mut beside) =
        (vec![ZERO; count + 1], vec![ZERO; count + 1], vec![]);
    for element in 0..count {
        let own = permittivity(element / ELEMENTS);
        let mass = (radial_squared / own - k0 * k0) * step;
        let stiffness =
            1.0 / (stack.layers[element / ELEMENTS].medium.permittivity(FREQUENCY) * step);
        beside.push(mass / 6.0 - stiffness);
        for node in [element, element + 1] {
            diagonal[node] += mass / 3.0 + stiffness;
            field[node] += f64::from(element / ELEMENTS == source) * step / (2.0 * own);
        }
    }
    for (node, side) in [(0, stack.below), (count, stack.above)] {
        let outside = match side {
            Boundary::Ground => continue,
            Boundary::Cover(ohms) => {
                diagonal[node] += Complex64::I * k0 * ohms / planarem_media::VACUUM_IMPEDANCE;
                continue;
            }
            Boundary::HalfSpace(medium) => medium.permittivity(FREQUENCY),
            Boundary::LossyGround(metal, _) => -(metal.propagation(FREQUENCY) / k0).powi(2),
        };
        diagonal[node] += (radial_squared - k0 * k0 * outside).sqrt() / outside;
    }
    for node in 0..count {
        let (factor, known) = (beside[node] / diagonal[node], field[node]);
        diagonal[node + 1] -= factor * beside[node];
        field[node + 1] -= factor * known;
    }
    field[count] /= diagonal[count];
    for node in (0..count).rev() {
        field[node] = (field[node] - beside[node] * field[node + 1]) / diagonal[node];
    }
    let nodes = field[test * ELEMENTS..=(test + 1) * ELEMENTS].windows(2);
    let integral: Complex64 = nodes.map(|pair| (pair[0] + pair[1]) * step / 2.0).sum();
    (f64::from(test == source) * THICKNESS - radial_squared * integral) / permittivity(test)
}

/// The same from the kernels, with the charges that the currents leave on the layers' faces.
fn by_kernels(stack: &Stack, radial_squared: Complex64, layers: [usize; 2]) -> Complex64 {
    let lines = TransmissionLines::new(stack, FREQUENCY, &[ZProfile::sheet(THICKNESS)]).unwrap();
    let solved = SolvedLines::new(&lines, radial_squared);
    let spectrum = Spectrum::new(&lines, &solved, radial_squared);
    let kernels = |spans: [[usize; 2]; 2]| {
        let [first, second] =
            spans.map(|[low, high]| spectrum.source(Span { low, high }, Flow::Electric));
        spectrum.with_ground_charges([&first, &second])
    };
    let is_free = |&(face, _): &(usize, f64)| {
        !(face == 0 && stack.below.is_ground() || face == 3 && stack.above.is_ground())
    };
    let charges = |layer| [(layer, 1.0), (layer + 1, -1.0)].into_iter().filter(is_free);
    let segments = layers.map(|layer| [layer, layer + 1]);
    let mut induction = kernels(segments).vertical * THICKNESS * THICKNESS;
    for own in 0..2 {
        for (face, charge) in charges(layers[1 - own]) {
            induction -= kernels([segments[own], [face; 2]]).coupling[0] * THICKNESS * charge;
        }
    }
    let pairs = charges(layers[0]).flat_map(|a| charges(layers[1]).map(move |b| (a, b)));
    let potential: Complex64 =
        pairs.map(|(a, b)| kernels([[a.0; 2], [b.0; 2]]).scalar * a.1 * b.1).sum();
    potential - lines.k0.powi(2) * induction
}

#[test]
fn vertical_currents_react_as_their_fields_do() {
    let media = [
        Dielectric::lossless(9.0),
        Dielectric { conductivity: 3.0, ..Dielectric::AIR },
        Dielectric { along_z: Some([7.0, 0.1]), ..Dielectric::lossless(4.0) },
    ];
    let layers: Vec<_> =
        media.map(|medium| DielectricLayer { thickness: THICKNESS, medium }).into();
    let poor = Boundary::LossyGround(Conductor::Normal { conductivity: 300.0 }, <_>::default());
    let open = Boundary::HalfSpace(Dielectric::AIR);
    for (below, above) in [
        (Boundary::Ground, open),
        (open, open),
        (poor, open),
        (poor, poor),
        (Boundary::Ground, Boundary::Cover(377.0)),
    ] {
        let stack = Stack::new(layers.clone(), [below, above]);
        for radial in [Complex64::new(50.0, 30.0), Complex64::new(900.0, 200.0), 6000.0.into()] {
            for pair in profile_pairs(3) {
                let [found, expected] =
                    [by_kernels, by_elements].map(|method| method(&stack, radial * radial, pair));
                assert!(
                    (found - expected).norm() < 1e-6 * THICKNESS,
                    "{pair:?}: {found} {expected}"
                );
            }
        }
    }
}
