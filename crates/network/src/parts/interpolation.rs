//! S between the rows of a table.
//!
//! An arc through three rows is exact for a resistor with an inductor or a capacitor, and keeps the
//! magnitude of a delay. A parabola does better where an entry turns back. Each is drawn with the
//! row before and with the row after, and counts the more, the better those two agree.

use crate::touchstone::Table;
use num_complex::Complex64;
use planarem_linalg::Matrix;

/// Frequencies that differ by this fraction differ by the digits of a file.
const ROUNDING: f64 = 1e-9;

impl Table {
    pub fn covers(&self, [low, high]: [f64; 2]) -> bool {
        let rows = &self.frequencies;
        rows[0] <= low * (1.0 + ROUNDING) && high * (1.0 - ROUNDING) <= rows[rows.len() - 1]
    }

    /// S at a frequency that it covers, and about how far off that may be.
    pub fn at(&self, frequency: f64) -> (Matrix, f64) {
        let (rows, last) = (&self.frequencies, self.frequencies.len() - 1);
        let above = rows.partition_point(|&row| row < frequency * (1.0 - ROUNDING)).min(last);
        if above == 0 || rows[above] <= frequency * (1.0 + ROUNDING) {
            return (self.matrices[above].clone(), 0.0);
        }
        let place = |hertz: f64| (hertz - rows[above - 1]) / (rows[above] - rows[above - 1]);
        let first = above.saturating_sub(2).min(last.saturating_sub(3));
        let others = (first..=last.min(first + 3)).filter(|&row| row + 1 != above && row != above);
        let (ports, mut doubt) = (self.matrices[0].nrows(), 0.0_f64);
        let s = Matrix::from_fn(ports, ports, |i, j| {
            let value = |row: usize| self.matrices[row][(i, j)];
            let others: Vec<_> = others.clone().map(|row| (place(rows[row]), value(row))).collect();
            let (entry, own) = between([value(above - 1), value(above)], &others, place(frequency));
            doubt = doubt.max(own / entry.norm().max(1.0));
            entry
        });
        (s, doubt)
    }
}

/// At `t` between two `ends` at 0 and 1, given up to two `others`. Also gives the doubt.
fn between([start, end]: [Complex64; 2], others: &[(f64, Complex64)], t: f64) -> (Complex64, f64) {
    let (chord, line) = (end - start, start + t * (end - start));
    let parabola = |&(at, value): &(f64, Complex64)| {
        line + (value - start - at * chord) * (t * (t - 1.0) / (at * (at - 1.0)))
    };
    let arc = |other @ &(at, value): &(f64, Complex64)| {
        let bend = at * (end - value) / ((value - start) * (1.0 - at));
        // More than half a circle between two rows would be a guess.
        let is_arc = bend.is_finite() && bend.re > 0.0;
        if is_arc { start + chord * t / (t + bend * (1.0 - t)) } else { parabola(other) }
    };
    let [before, after] = others else {
        let curved = others.first().map(arc);
        return curved.map_or((line, (t * (1.0 - t) * chord).norm()), |curved| {
            (curved, (curved - line).norm())
        });
    };
    // With these shares, two parabolas make the cubic through all four.
    let share = (after.0 - t) / (after.0 - before.0);
    let [(of_arcs, a), (of_parabolas, p)] =
        [[before, after].map(arc), [before, after].map(parabola)]
            .map(|[first, second]| (second + share * (first - second), (first - second).norm()));
    let trust = if a + p > 0.0 { p * p / (a * a + p * p) } else { 1.0 };
    (of_parabolas + trust * (of_arcs - of_parabolas), a.min(p) / 2.0)
}
