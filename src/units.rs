//! Units: their names and sizes, and values written for people.

use crate::diagnostic::suggest;
use planarem_geometry::Point;

/// The exponents of length, time and resistance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Dimension(pub [f64; 3]);

impl Dimension {
    pub const BARE: Self = Self([0.0, 0.0, 0.0]);
    pub const LENGTH: Self = Self([1.0, 0.0, 0.0]);
    pub const FREQUENCY: Self = Self([0.0, -1.0, 0.0]);
    pub const RESISTANCE: Self = Self([0.0, 0.0, 1.0]);
    pub const INDUCTANCE: Self = Self([0.0, 1.0, 1.0]);
    pub const CAPACITANCE: Self = Self([0.0, 1.0, -1.0]);

    /// The dimension of `self` times `other` to the given power.
    pub fn times(self, other: Self, power: f64) -> Self {
        Self([0, 1, 2].map(|i| self.0[i] + power * other.0[i]))
    }

    pub fn name(self) -> String {
        let named = [
            (Self::BARE, "a plain number"),
            (Self::LENGTH, "a length"),
            (Self::FREQUENCY, "a frequency"),
            (Self::RESISTANCE, "a resistance"),
            (Self::INDUCTANCE, "an inductance"),
            (Self::CAPACITANCE, "a capacitance"),
        ];
        if let Some((_, name)) = named.iter().find(|(dimension, _)| *dimension == self) {
            return (*name).into();
        }
        let factors = ["m", "s", "ohm"].iter().zip(self.0).filter(|(_, power)| *power != 0.0);
        let factors: Vec<_> = factors.map(|(unit, power)| format!("{unit}^{power}")).collect();
        format!("a value in {}", factors.join(" "))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Unit {
    pub name: &'static str,
    /// Its size in SI units.
    pub size: f64,
    pub dimension: Dimension,
}

const fn unit(name: &'static str, size: f64, dimension: Dimension) -> Unit {
    Unit { name, size, dimension }
}

pub(crate) const METRE: Unit = unit("m", 1.0, Dimension::LENGTH);

pub(crate) const UNITS: [Unit; 24] = [
    METRE,
    unit("cm", 1e-2, Dimension::LENGTH),
    unit("mm", 1e-3, Dimension::LENGTH),
    unit("um", 1e-6, Dimension::LENGTH),
    unit("nm", 1e-9, Dimension::LENGTH),
    unit("mil", 25.4e-6, Dimension::LENGTH),
    unit("in", 25.4e-3, Dimension::LENGTH),
    unit("Hz", 1.0, Dimension::FREQUENCY),
    unit("kHz", 1e3, Dimension::FREQUENCY),
    unit("MHz", 1e6, Dimension::FREQUENCY),
    unit("GHz", 1e9, Dimension::FREQUENCY),
    unit("THz", 1e12, Dimension::FREQUENCY),
    unit("ohm", 1.0, Dimension::RESISTANCE),
    unit("mohm", 1e-3, Dimension::RESISTANCE),
    unit("kohm", 1e3, Dimension::RESISTANCE),
    unit("Mohm", 1e6, Dimension::RESISTANCE),
    unit("pH", 1e-12, Dimension::INDUCTANCE),
    unit("nH", 1e-9, Dimension::INDUCTANCE),
    unit("uH", 1e-6, Dimension::INDUCTANCE),
    unit("mH", 1e-3, Dimension::INDUCTANCE),
    unit("fF", 1e-15, Dimension::CAPACITANCE),
    unit("pF", 1e-12, Dimension::CAPACITANCE),
    unit("nF", 1e-9, Dimension::CAPACITANCE),
    unit("uF", 1e-6, Dimension::CAPACITANCE),
];

impl Unit {
    pub fn named(name: &str) -> Option<Self> {
        // The micro sign and the Greek letter.
        let name = name.replace(['\u{b5}', '\u{3bc}'], "u");
        UNITS.into_iter().find(|unit| match unit.dimension {
            // The case of the prefix tells milli from mega.
            Dimension::RESISTANCE if unit.name.starts_with(['m', 'M']) => {
                unit.name.eq_ignore_ascii_case(&name) && name.starts_with(&unit.name[..1])
            }
            Dimension::FREQUENCY | Dimension::RESISTANCE => unit.name.eq_ignore_ascii_case(&name),
            _ => unit.name == name,
        })
    }

    /// The error is the remedy.
    pub fn of_length(name: &str) -> Result<Self, String> {
        let is_length = |unit: &Self| unit.dimension == Dimension::LENGTH;
        Self::named(name).filter(is_length).ok_or_else(|| suggest(name, length_names()))
    }

    /// An SI value in this unit, such as "0.794 mm".
    pub fn show(self, value: f64) -> String {
        format!("{} {}", figures(value / self.size, 6), self.name)
    }

    /// A point as a project file would give it.
    pub fn point(self, point: Point) -> String {
        let [x, y] = point.to_array().map(|value| figures(value / self.size, 8));
        format!("[{x}, {y}]")
    }
}

pub(crate) fn length_names() -> Vec<&'static str> {
    let lengths = UNITS.into_iter().filter(|unit| unit.dimension == Dimension::LENGTH);
    lengths.map(|unit| unit.name).collect()
}

/// The nearest number with this many significant figures.
pub(crate) fn rounded(value: f64, figures: usize) -> f64 {
    format!("{value:.*e}", figures - 1).parse().unwrap_or(value)
}

/// At most `count` significant figures, with an exponent only where zeros would be hard to count.
pub(crate) fn figures(value: f64, count: usize) -> String {
    match rounded(value, count) {
        0.0 => "0".into(),
        value if (1e-4..1e7).contains(&value.abs()) => format!("{value}"),
        value => format!("{value:e}"),
    }
}

fn with_prefix(value: f64, units: &[(f64, &str)], count: usize) -> String {
    let (size, name) = units.iter().rfind(|(size, _)| value.abs() >= *size).unwrap_or(&units[0]);
    format!("{} {name}", figures(value / size, count))
}

pub(crate) fn hertz(value: f64) -> String {
    with_prefix(value, &[(1.0, "Hz"), (1e3, "kHz"), (1e6, "MHz"), (1e9, "GHz"), (1e12, "THz")], 6)
}

pub(crate) fn metres(value: f64) -> String {
    with_prefix(value, &[(1e-9, "nm"), (1e-6, "um"), (1e-3, "mm"), (1.0, "m")], 3)
}

#[cfg(feature = "cli")]
pub(crate) fn farads(value: f64) -> String {
    with_prefix(value, &[(1e-18, "aF"), (1e-15, "fF"), (1e-12, "pF"), (1e-9, "nF")], 5)
}

pub(crate) fn henries(value: f64, count: usize) -> String {
    with_prefix(value, &[(1e-12, "pH"), (1e-9, "nH"), (1e-6, "uH"), (1e-3, "mH")], count)
}

pub(crate) fn bytes(value: f64) -> String {
    with_prefix(value, &[(1e3, "kB"), (1e6, "MB"), (1e9, "GB"), (1e12, "TB")], 3)
}

/// "1 port", "2 ports".
pub(crate) fn counted(count: usize, thing: &str) -> String {
    match (count, thing.strip_suffix('y')) {
        (1, _) => format!("1 {thing}"),
        (_, Some(stem)) => format!("{count} {stem}ies"),
        (_, None) => format!("{count} {thing}s"),
    }
}

/// The first `most` of some items, and how many more there are.
pub(crate) fn abridged(items: Vec<String>, most: usize) -> String {
    let (first, rest) = items.split_at(items.len().min(most));
    let first = first.join(", ");
    if rest.is_empty() { first } else { format!("{first} and {} more", rest.len()) }
}

/// As many names as a message can hold, each in quotes.
pub(crate) fn some_of<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    abridged(names.into_iter().map(|name| format!("{name:?}")).collect(), 40)
}
