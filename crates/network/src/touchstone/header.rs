//! What a file's option line and keywords say about its numbers.

use num_complex::Complex64;
use planarem_linalg::Matrix;

#[derive(Clone, Copy, PartialEq)]
pub enum Parameter {
    S,
    Y,
    Z,
}

#[derive(Clone, Copy)]
enum Format {
    RealImaginary,
    MagnitudeAngle,
    DecibelsAngle,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Full,
    Lower,
    Upper,
}

pub struct Header {
    /// The unit of frequency.
    pub hertz: f64,
    pub ohms: f64,
    pub parameter: Parameter,
    format: Format,
    layout: Layout,
    /// Whether a two-port has 12 before 21.
    is_by_rows: bool,
}

impl Header {
    /// From an option line, whose words are optional and in any order.
    pub fn new(line: &str) -> Option<Self> {
        let mut header = Self {
            hertz: 1e9,
            ohms: 50.0,
            parameter: Parameter::S,
            format: Format::MagnitudeAngle,
            layout: Layout::Full,
            is_by_rows: false,
        };
        let line = line.strip_prefix('#')?.to_ascii_lowercase();
        let mut words = line.split_whitespace();
        while let Some(word) = words.next() {
            match word {
                "s" => header.parameter = Parameter::S,
                "y" => header.parameter = Parameter::Y,
                "z" => header.parameter = Parameter::Z,
                "ri" => header.format = Format::RealImaginary,
                "ma" => header.format = Format::MagnitudeAngle,
                "db" => header.format = Format::DecibelsAngle,
                "r" => header.ohms = words.next()?.parse().ok().filter(|r: &f64| r.is_finite())?,
                unit => {
                    let power =
                        ["hz", "khz", "mhz", "ghz", "thz"].iter().position(|&u| u == unit)?;
                    header.hertz = 1e3_f64.powi(power as i32);
                }
            }
        }
        Some(header)
    }

    /// Takes a keyword in lower case, unless it would change the data in a way that is not known.
    pub fn set(&mut self, keyword: &str, value: &str) -> Option<()> {
        match (keyword, &value.to_ascii_lowercase()[..]) {
            ("number of ports" | "number of frequencies" | "number of noise frequencies", _) => {}
            ("two-port data order", order @ ("12_21" | "21_12")) => {
                self.is_by_rows = order == "12_21"
            }
            ("matrix format", "full") => self.layout = Layout::Full,
            ("matrix format", "lower") => self.layout = Layout::Lower,
            ("matrix format", "upper") => self.layout = Layout::Upper,
            _ => return None,
        }
        Some(())
    }

    /// With the frequency.
    pub fn row_length(&self, ports: usize) -> usize {
        1 + if self.layout == Layout::Full { 2 * ports * ports } else { ports * (ports + 1) }
    }

    pub fn matrix(&self, pairs: &[f64], ports: usize) -> Matrix {
        let by_rows = (0..ports).flat_map(|i| (0..ports).map(move |j| (i, j)));
        let places: Vec<_> = match self.layout {
            Layout::Full if self.is_by_rows => by_rows.collect(),
            Layout::Full => entry_order(ports).collect(),
            Layout::Lower => by_rows.filter(|(i, j)| j <= i).collect(),
            Layout::Upper => by_rows.filter(|(i, j)| j >= i).collect(),
        };
        let mut matrix = Matrix::zeros(ports, ports);
        for ((i, j), pair) in places.into_iter().zip(pairs.chunks_exact(2)) {
            let polar = |magnitude| Complex64::from_polar(magnitude, pair[1].to_radians());
            matrix[(i, j)] = match self.format {
                Format::RealImaginary => Complex64::new(pair[0], pair[1]),
                Format::MagnitudeAngle => polar(pair[0]),
                Format::DecibelsAngle => polar(10.0_f64.powf(pair[0] / 20.0)),
            };
            if self.layout != Layout::Full {
                matrix[(j, i)] = matrix[(i, j)];
            }
        }
        matrix
    }
}

/// The (row, column) of each entry in file order: by rows, but 11, 21, 12, 22 for two ports.
pub fn entry_order(ports: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..ports).flat_map(move |i| (0..ports).map(move |j| if ports == 2 { (j, i) } else { (i, j) }))
}
