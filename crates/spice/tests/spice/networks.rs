//! Networks whose S is known in closed form.

use num_complex::Complex64;
use planarem_linalg::{Matrix, inverse, noise};
use std::f64::consts::{PI, TAU};

pub const TOP: f64 = 10e9;

pub fn laplace(frequency: f64) -> Complex64 {
    Complex64::new(0.0, TAU * frequency)
}

pub fn one_port(impedance: Complex64) -> Matrix {
    Matrix::from_fn(1, 1, |_, _| (impedance - 50.0) / (impedance + 50.0))
}

pub fn two_port(reflected: Complex64, passed: Complex64) -> Matrix {
    Matrix::from_fn(2, 2, |i, j| if i == j { reflected } else { passed })
}

/// Lossless lines side by side, `radians` long at the top. Their modes are sines across the lines,
/// each with its own impedance and speed.
pub fn lines(count: usize, radians: f64, frequency: f64) -> Matrix {
    let angle = |mode: usize| PI * (mode + 1) as f64 / (count + 1) as f64;
    let modes: Vec<_> = (0..count)
        .map(|mode| {
            let spread = angle(mode).cos();
            let r = (0.2 + 0.36 * spread) / (2.2 + 0.36 * spread);
            let e = Complex64::cis(-radians * (1.0 + 0.08 * spread) * frequency / TOP);
            [r * (1.0 - e * e), e * (1.0 - r * r)].map(|wave| wave / (1.0 - r * r * e * e))
        })
        .collect();
    let shapes: Vec<Vec<f64>> = (1..=count)
        .map(|line| (0..count).map(|m| (angle(m) * line as f64).sin()).collect())
        .collect();
    Matrix::from_fn(2 * count, 2 * count, |i, j| {
        let (first, second) = (&shapes[i % count], &shapes[j % count]);
        let term = |m: usize| modes[m][usize::from(i / count != j / count)] * first[m] * second[m];
        (0..count).map(term).sum::<Complex64>() * 2.0 / (count + 1) as f64
    })
}

/// Nodes with capacitors, joined at random by inductors. The first nodes are the ports.
pub fn random(seed: usize, ports: usize, loss: f64, frequency: f64) -> Matrix {
    let nodes = ports + 4;
    // In units of the top frequency and 50 Ω. Lossless inductors have no admittance at DC itself.
    let s = Complex64::new(if frequency == 0.0 { 1e-8 } else { 0.0 }, frequency / TOP);
    let mut y = Matrix::zeros(nodes, nodes);
    for i in 0..nodes {
        for j in 0..=i {
            let draw = |k: usize| noise(seed * 1000 + i * nodes + j, k);
            let (size, lost) = (4f64.powf(draw(0)), loss * draw(1).abs());
            if i == j {
                y[(i, i)] += s * size / (1.0 + s * lost) + f64::from(i < ports);
            } else {
                let branch = match draw(2) {
                    kind if kind < -0.3 => (3.0 * s * size + lost).inv(),
                    kind if kind > 0.6 => 0.3 * s * size,
                    _ => continue,
                };
                for (at, sign) in [((i, i), 1.0), ((j, j), 1.0), ((i, j), -1.0), ((j, i), -1.0)] {
                    y[at] += sign * branch;
                }
            }
        }
    }
    let z = inverse(&y);
    Matrix::from_fn(ports, ports, |i, j| 2.0 * z[(i, j)] - f64::from(i == j))
}
