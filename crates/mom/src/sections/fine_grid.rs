//! The fine grid on which a section is solved: finite volumes inside, and panels on its outline.

use planarem_linalg::symmetric_eigen;

/// A cell's node is the geometric mean of its faces' distances from a point this fraction of the
/// finest cell outside the surface. Such grids give the impedance of a skin far better than their
/// steps suggest (Ingerman, Druskin and Knizhnerman, 2000).
const ORIGIN: f64 = 1.0 / 3.0;

/// What ends an axis, which starts at a surface.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Surface,
    Even,
    Odd,
}

/// One direction of the grid, with the modes of d²/dx² that vanish at its surfaces.
pub struct Axis {
    pub faces: Vec<f64>,
    pub eigenvalues: Vec<f64>,
    /// By mode, its integral over each cell.
    pub integrals: Vec<Vec<f64>>,
    /// For each surface, the inverse distance to the nearest node, and each mode's slope there.
    pub surfaces: Vec<(f64, Vec<f64>)>,
}

impl Axis {
    /// Each span between `cuts` gets two cells or more.
    pub fn new(cuts: &[f64], [finest, growth]: [f64; 2], ending: Ending) -> Self {
        let (end, scale) = (cuts[cuts.len() - 1], finest / (growth - 1.0));
        let turn = if ending == Ending::Surface { end / 2.0 } else { end };
        // The number of cells from the start, and its inverse.
        let steps = |depth: f64| (depth / scale).ln_1p() / growth.ln();
        let depth = |steps: f64| (steps * growth.ln()).exp_m1() * scale;
        let count = |x: f64| if x <= turn { steps(x) } else { 2.0 * steps(turn) - steps(end - x) };
        let place =
            |n: f64| if n <= steps(turn) { depth(n) } else { end - depth(2.0 * steps(turn) - n) };
        let mut faces = vec![0.0];
        for span in cuts.windows(2) {
            let (first, last) = (count(span[0]), count(span[1]));
            let parts = (last - first).ceil().max(2.0);
            faces.extend(
                (1..parts as usize).map(|i| place(first + (last - first) * i as f64 / parts)),
            );
            faces.push(span[1]);
        }
        let origin = ORIGIN * finest;
        let mean = |a: f64, b: f64| ((a + origin) * (b + origin)).sqrt() - origin;
        let node = |cell: &[f64]| match [cell[0], cell[1]] {
            [a, b] if b <= 1.001 * turn => mean(a, b),
            [a, b] if a >= 0.999 * turn => end - mean(end - a, end - b),
            [a, b] => a.midpoint(b),
        };
        let nodes: Vec<_> = faces.windows(2).map(node).collect();
        let widths: Vec<_> = faces.windows(2).map(|cell| cell[1] - cell[0]).collect();
        let last = nodes.len() - 1;
        let conductance = |face: usize| match face {
            0 => 1.0 / nodes[0],
            _ if face <= last => 1.0 / (nodes[face] - nodes[face - 1]),
            _ if ending == Ending::Even => 0.0,
            _ => 1.0 / (end - nodes[last]),
        };
        let (eigenvalues, vectors) = symmetric_eigen(nodes.len(), |i, j| match i.abs_diff(j) {
            0 => (conductance(i) + conductance(i + 1)) / widths[i],
            1 => -conductance(i.max(j)) / (widths[i] * widths[j]).sqrt(),
            _ => 0.0,
        });
        let integrals: Vec<Vec<_>> = vectors
            .iter()
            .map(|mode| mode.iter().zip(&widths).map(|(v, w)| v * w.sqrt()).collect())
            .collect();
        let surface = |&(face, cell): &(usize, usize)| {
            let slopes = integrals.iter().map(|mode| conductance(face) * mode[cell] / widths[cell]);
            (conductance(face), slopes.collect())
        };
        let ends = [(0, 0), (last + 1, last)];
        let surfaces =
            ends[..1 + usize::from(ending == Ending::Surface)].iter().map(surface).collect();
        Self { faces, eigenvalues, integrals, surfaces }
    }

    pub fn spans(&self) -> impl Iterator<Item = [f64; 2]> + '_ {
        self.faces.windows(2).map(|cell| [cell[0], cell[1]])
    }
}

/// A piece of the outline.
#[derive(Clone, Copy)]
pub struct Panel {
    pub is_upright: bool,
    pub span: [f64; 2],
    /// Its other coordinate.
    pub level: f64,
}

impl Panel {
    pub fn width(&self) -> f64 {
        self.span[1] - self.span[0]
    }

    /// In the upright or the level plane at `place`.
    pub fn mirrored(self, is_upright: bool, place: f64) -> Self {
        match self.is_upright == is_upright {
            true => Self { level: 2.0 * place - self.level, ..self },
            false => Self { span: [1, 0].map(|end| 2.0 * place - self.span[end]), ..self },
        }
    }

    /// The mean of ln r between the points of two panels.
    pub fn mean_logarithm(&self, other: &Self) -> f64 {
        let is_parallel = self.is_upright == other.is_upright;
        let offsets = |own: f64, theirs: f64| match is_parallel {
            true => [own - theirs, self.level - other.level],
            false => [own - other.level, theirs - self.level],
        };
        let [u, v] =
            offsets(self.span[0].midpoint(self.span[1]), other.span[0].midpoint(other.span[1]));
        let areas = self.width() * other.width();
        // The closed form would lose eight digits.
        if u * u + v * v > 1e8 * areas {
            return u.hypot(v).ln();
        }
        let primitive = |[u, v]: [f64; 2]| {
            let logarithm = (u * u + v * v).max(f64::MIN_POSITIVE).ln();
            let (a, b) = (u.abs(), v.abs());
            match is_parallel {
                true => 0.75 * u * u - (u * u - v * v) * logarithm / 4.0 - a * b * a.atan2(b),
                false => {
                    (u * v).signum()
                        * (a * b * (logarithm - 3.0) + a * a * b.atan2(a) + b * b * a.atan2(b))
                        / 2.0
                }
            }
        };
        let corner = |i: usize, j: usize| primitive(offsets(self.span[i], other.span[j]));
        (corner(1, 1) - corner(0, 1) - corner(1, 0) + corner(0, 0)) / areas
    }
}
