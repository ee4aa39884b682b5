//! The model as a SPICE subcircuit.
//!
//! Each port has a node for its incident wave a, and one that sums its outgoing wave b, with
//! V = a + b. Each function of each port's a is a node behind a capacitor, so it is at exactly 0 V
//! at DC. There are no inductors, to which LTspice would add a resistance.

use crate::rational::{Rational, damping};
use crate::symmetric::Entries;
use std::f64::consts::TAU;

const OHMS: f64 = 50.0;
/// Old readers split long lines, and would take the rest of a comment for an element.
const COMMENT_WIDTH: usize = 100;

pub fn subcircuit(
    rational: &Rational,
    ports: usize,
    top: f64,
    name: &str,
    port_names: &[Option<String>],
    notes: &[String],
) -> String {
    let mut lines = vec![format!("* Written by planarem {}", env!("CARGO_PKG_VERSION"))];
    notes.iter().for_each(|note| comment(&mut lines, "Note", note));
    for (port, name) in (1..=ports).zip(port_names) {
        name.iter().for_each(|name| comment(&mut lines, &format!("Port p{port}"), name));
    }
    lines.push("* Each port lies between its node and ref.".into());
    let nodes: String = (1..=ports).map(|port| format!(" p{port}")).collect();
    lines.push(format!(".subckt {}{nodes} ref", identifier(name)));
    for port in 1..=ports {
        lines
            .push(format!("* Port {port}: its waves, the filters of a{port}, and the sum b{port}"));
        lines.push(format!("Rp{port} p{port} ref {OHMS}"));
        lines.push(source(&format!("p{port}"), &format!("b{port}"), 2.0 / OHMS));
        lines.push(format!("Ea{port} a{port} ref p{port} b{port} 1"));
        filters(&mut lines, rational, top, port);
        sum(&mut lines, rational, ports, port);
    }
    lines.push(".ends\n".into());
    lines.join("\n")
}

/// A current of `gain` times the voltage of `control`, into `node`.
fn source(node: &str, control: &str, gain: f64) -> String {
    format!("G{node}_{control} ref {node} {control} ref {gain:e}")
}

/// The nodes x = φₖ·a. Each has an admittance of 1 S at its pole, and peaks near the voltage of a.
fn filters(lines: &mut Vec<String>, rational: &Rational, top: f64, port: usize) {
    for (k, pole) in rational.poles.indexed() {
        let (farads, ratio) = ((TAU * top * pole.norm()).recip(), damping(pole));
        let [x, y] = [k + 1, k + 2].map(|k| format!("x{port}_{k}"));
        lines.push(format!("Ca{x} a{port} {x} {:e}", ratio * farads));
        lines.push(format!("R{x} {x} ref {:e}", ratio.recip()));
        if ratio < 1.0 {
            lines.push(format!("C{x} {x} ref {:e}", (1.0 - ratio) * farads));
        }
        if pole.im != 0.0 {
            lines.push(format!("R{y} {y} ref {:e}", ratio.recip()));
            lines.push(format!("C{y} {y} ref {farads:e}"));
            lines.push(source(&x, &y, -pole.im / pole.norm()));
            lines.push(source(&y, &x, pole.im / pole.norm()));
        }
    }
}

fn sum(lines: &mut Vec<String>, rational: &Rational, ports: usize, port: usize) {
    let node = format!("b{port}");
    lines.push(format!("R{node} {node} ref 1"));
    for other in 1..=ports {
        let entry = Entries::index(port - 1, other - 1);
        let filtered = (1..).zip(rational.coefficients.col_as_slice(entry));
        let terms = std::iter::once((format!("a{other}"), rational.dc[entry]))
            .chain(filtered.map(|(k, &gain)| (format!("x{other}_{k}"), gain)));
        // What is smaller is rounding, with exponents that some readers refuse.
        let terms = terms.filter(|(_, gain)| gain.abs() > 1e-20);
        lines.extend(terms.map(|(control, gain)| source(&node, &control, gain)));
    }
}

/// Only ASCII letters, digits and _, and not a digit first.
fn identifier(name: &str) -> String {
    let kept: String =
        name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    if kept.chars().next().is_none_or(|c| c.is_ascii_digit()) {
        format!("model_{kept}")
    } else {
        kept
    }
}

/// The label comes first on each line, since ngspice runs a comment that starts with `*#`.
fn comment(lines: &mut Vec<String>, label: &str, text: &str) {
    let mut line = String::new();
    for c in text.chars() {
        if line.len() >= COMMENT_WIDTH || (line.len() >= COMMENT_WIDTH - 20 && c == ' ') {
            lines.push(format!("* {label}: {}", std::mem::take(&mut line).trim()));
        }
        match c {
            // A backslash at the end would join the next line to the comment.
            ' '..='~' if c != '\\' => line.push(c),
            '\n' | '\r' | '\t' => line.extend(c.escape_default()),
            _ => line.extend(c.escape_unicode()),
        }
    }
    lines.push(format!("* {label}: {}", line.trim()));
}
