//! Nodal analysis of a subcircuit's text, which shares nothing with the fit.

use num_complex::Complex64;
use planarem_linalg::{Matrix, Scale, eigen, product, singular_values, solve, transposed_product};
use std::f64::consts::TAU;

/// (G + s·C)·x = currents into the nodes, of which the ports come first.
pub struct Circuit {
    ports: usize,
    g: Matrix,
    c: Matrix,
}

impl Circuit {
    pub fn parse(text: &str) -> Self {
        let lines = text.lines().filter(|line| !line.starts_with('*'));
        let lines: Vec<Vec<&str>> = lines.map(|line| line.split(' ').collect()).collect();
        let [head, elements @ .., end] = &lines[..] else { panic!("no subcircuit") };
        assert_eq!((head[0], head[head.len() - 1], end[0]), (".subckt", "ref", ".ends"));
        let mut names = head[2..head.len() - 1].to_vec();
        let ports = names.len();
        for words in elements {
            // A voltage source's current is an unknown under the source's name.
            for name in &words[usize::from(!words[0].starts_with('E'))..words.len() - 1] {
                if *name != "ref" && !names.contains(name) {
                    names.push(name);
                }
            }
        }
        let mut g = Matrix::zeros(names.len(), names.len());
        let mut c = g.clone();
        let ends = |pair: &[&str]| -> Vec<(usize, f64)> {
            let index = |name| names.iter().position(|known| known == name);
            pair.iter().zip([1.0, -1.0]).filter_map(|(n, sign)| Some((index(n)?, sign))).collect()
        };
        let stamp = |matrix: &mut Matrix, rows: &[&str], columns: &[&str], value: f64| {
            for (i, first) in ends(rows) {
                ends(columns)
                    .iter()
                    .for_each(|&(j, other)| matrix[(i, j)] += first * other * value);
            }
        };
        for words in elements {
            let (own, value) = (&words[1..3], words[words.len() - 1].parse::<f64>().unwrap());
            match &words[0][..1] {
                "R" if value > 0.0 => stamp(&mut g, own, own, value.recip()),
                "C" if value > 0.0 => stamp(&mut c, own, own, value),
                "G" => stamp(&mut g, own, &words[3..5], value),
                "E" => {
                    stamp(&mut g, own, &words[..1], 1.0);
                    stamp(&mut g, &words[..1], own, 1.0);
                    stamp(&mut g, &words[..1], &words[3..5], -value);
                }
                _ => panic!("not a standard element: {words:?}"),
            }
        }
        Self { ports, g, c }
    }

    fn loaded(&self, siemens: impl Fn(usize) -> f64) -> Matrix {
        let mut g = self.g.clone();
        (0..self.ports).for_each(|port| g[(port, port)] += siemens(port));
        g
    }

    pub fn scattering(&self, frequency: f64) -> Matrix {
        let system = self.loaded(|_| 0.02) + &self.c * Scale(Complex64::new(0.0, TAU * frequency));
        let ports = Matrix::identity(self.g.nrows(), self.ports);
        transposed_product(&ports, &solve(&system, &ports)) * 0.04
            - Matrix::identity(self.ports, self.ports)
    }

    /// The natural frequencies with a conductance at each port, in units of `top`.
    pub fn poles(&self, top: f64, siemens: impl Fn(usize) -> f64) -> Vec<Complex64> {
        roots(&self.loaded(siemens), &(&self.c * (TAU * top)))
    }

    /// The largest singular value at and between the frequencies where one can pass through 1.
    /// They are among the roots of I − S(−s)·S(s), the eigenvalues of the Hamiltonian pencil.
    pub fn gain(&self, top: f64) -> f64 {
        let (size, ports) = (self.g.nrows(), self.ports);
        let total = 2 * (size + ports);
        let (mut g, mut c) = (Matrix::zeros(total, total), Matrix::zeros(total, total));
        // The circuit and its mirror image in time, each driven by the other's outgoing waves.
        for (own, other, sign) in [(0, size + ports, 1.0), (size + ports, 0, -1.0)] {
            g.submatrix_mut(own, own, size, size).copy_from(self.loaded(|_| 0.02));
            c.submatrix_mut(own, own, size, size).copy_from(&self.c * (sign * TAU * top));
            for port in 0..ports {
                let (wave, returned) = (own + size + port, other + size + port);
                g[(own + port, wave)] = (-0.04).into();
                for (column, value) in [(own + port, 1.0), (wave, -1.0), (returned, -1.0)] {
                    g[(wave, column)] = value.into();
                }
            }
        }
        let mut marks: Vec<f64> = roots(&g, &c).iter().map(|s| s.im).filter(|f| *f > 0.0).collect();
        marks.extend([0.0, 1e7]);
        marks.sort_by(f64::total_cmp);
        let tried = marks.windows(2).flat_map(|pair| [pair[0], 0.5 * (pair[0] + pair[1])]);
        tried.map(|f| singular_values(&self.scattering(f * top)).unwrap()[0]).fold(0.0, f64::max)
    }
}

/// The s at which G + s·C is singular, up to 1e4. Rounding brings infinite ones to beyond that.
fn roots(g: &Matrix, c: &Matrix) -> Vec<Complex64> {
    let shift = 0.7;
    let inverse = planarem_linalg::inverse(&(g + c * shift));
    let (values, _) = eigen(&product(&inverse, c)).unwrap();
    values.iter().filter(|value| value.norm() > 1e-4).map(|value| shift - value.inv()).collect()
}
