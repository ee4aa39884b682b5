//! What a Sonnet project holds.

use super::lines::Line;
use crate::report::{Result, quoted, unsupported};
use planarem_geometry::{Point, Ring};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(f64),
    /// A variable, or an equation of some.
    Equation(String),
}

#[derive(Debug, Default)]
pub struct Project {
    pub units: Units,
    /// Its results keep the ports' discontinuities.
    pub is_raw: bool,
    /// The lower half is taken to mirror the upper.
    pub is_symmetric: bool,
    pub size: Point,
    pub cells: Point,
    /// From the top. Level n lies under layer n.
    pub layers: Vec<(Value, Dielectric)>,
    /// The top one and the bottom one.
    pub covers: [Metal; 2],
    pub metals: Vec<Metal>,
    pub bricks: Vec<Dielectric>,
    pub(super) technology_layers: BTreeMap<String, Polygon>,
    pub polygons: Vec<Polygon>,
    /// Each rises from the edge after a vertex to a level.
    pub edge_vias: Vec<(Vertex, i64)>,
    pub variables: Vec<(String, Value)>,
    pub dimensions: Vec<Dimension>,
    pub reference_planes: Vec<(Side, Offset)>,
    /// A calibration group has a reference plane.
    pub has_inner_planes: bool,
    pub ports: Vec<Port>,
    pub components: Vec<Component>,
    pub files: BTreeMap<i64, String>,
    pub sweeps: Vec<Sweep>,
    /// The variables that are swept.
    pub swept: Vec<String>,
    /// The statements of the geometry that are not known, quoted.
    pub unread: Vec<String>,
}

/// In SI units, but for the length, which is named as in a project file.
#[derive(Debug)]
pub struct Units {
    pub length: &'static str,
    pub frequency: f64,
    pub resistance: f64,
    pub inductance: f64,
    pub capacitance: f64,
    pub conductivity: f64,
    pub resistivity: f64,
    pub sheet_resistance: f64,
}

impl Default for Units {
    fn default() -> Self {
        Self {
            length: "mil",
            frequency: 1e9,
            resistance: 1.0,
            inductance: 1e-9,
            capacitance: 1e-12,
            conductivity: 1.0,
            resistivity: 1.0,
            sheet_resistance: 1.0,
        }
    }
}

impl Units {
    pub(super) fn set(&mut self, line: &Line) -> Result<()> {
        fn among<T: Copy>(line: &Line, names: &[(&str, T)]) -> Result<T> {
            let name = line.word(1)?;
            let found = names.iter().find(|own| own.0.eq_ignore_ascii_case(name));
            found.map(|own| own.1).ok_or_else(|| {
                unsupported(
                    &format!("the unit {}", quoted(name)),
                    "choose another in Sonnet, and save the project again",
                )
            })
        }
        match line.key() {
            "LNG" => {
                self.length = among(
                    line,
                    &[
                        ("NM", "nm"),
                        ("UM", "um"),
                        ("MM", "mm"),
                        ("CM", "cm"),
                        ("M", "m"),
                        ("MIL", "mil"),
                        ("IN", "in"),
                    ],
                )?
            }
            "FREQ" => {
                self.frequency = among(
                    line,
                    &[("HZ", 1.0), ("KHZ", 1e3), ("MHZ", 1e6), ("GHZ", 1e9), ("THZ", 1e12)],
                )?
            }
            "RES" => {
                self.resistance =
                    among(line, &[("OH", 1.0), ("OHMS", 1.0), ("KOH", 1e3), ("MOH", 1e6)])?
            }
            "IND" => {
                self.inductance = among(
                    line,
                    &[
                        ("FH", 1e-15),
                        ("PH", 1e-12),
                        ("NH", 1e-9),
                        ("UH", 1e-6),
                        ("MH", 1e-3),
                        ("H", 1.0),
                    ],
                )?
            }
            "CAP" => {
                self.capacitance = among(
                    line,
                    &[
                        ("FF", 1e-15),
                        ("PF", 1e-12),
                        ("NF", 1e-9),
                        ("UF", 1e-6),
                        ("MF", 1e-3),
                        ("F", 1.0),
                    ],
                )?
            }
            "CDVY" => {
                self.conductivity =
                    among(line, &[("SM", 1.0), ("SCM", 100.0), ("MSCM", 0.1), ("USCM", 1e-4)])?
            }
            "RSVY" => self.resistivity = among(line, &[("OHMM", 1.0), ("OHCM", 0.01)])?,
            "SRES" => self.sheet_resistance = among(line, &[("OHSQ", 1.0), ("MOSQ", 1e-3)])?,
            _ => {}
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dielectric {
    pub name: String,
    /// The permittivity and the loss tangent.
    pub across: [Value; 2],
    /// Those along z, where they are given.
    pub along_z: Option<[Value; 2]>,
    pub conductivity: Value,
    /// It is magnetic, or differs between x and y, or in its conductivity along z.
    pub has_more: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metal {
    pub name: String,
    pub model: MetalModel,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum MetalModel {
    #[default]
    Perfect,
    /// A matched load for the box's modes.
    WaveguideLoad,
    /// Per square: the resistance, the factor of the root of the frequency, the reactance, and the inductance in pH.
    Surface([Value; 4]),
    Bulk {
        loss: Loss,
        thickness: Value,
        growth: Growth,
        /// Of the top and the bottom, in micrometres.
        roughness: Option<[Value; 2]>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Loss {
    None,
    Conductivity(Value),
    Resistivity(Value),
    SheetResistance(Value),
    /// Of one via.
    Resistance(Value),
}

/// Where a metal's thickness goes from its level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Growth {
    /// It counts only for the loss.
    None,
    Up,
    Down,
}

#[derive(Clone, Debug)]
pub struct Polygon {
    pub id: i64,
    pub kind: Kind,
    pub level: i64,
    /// Its place among the metals or the bricks. Without one it is perfect, or of air.
    pub material: Option<usize>,
    pub vertices: Ring,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Metal,
    /// To this level. The covers are at -1, and past the last.
    Via(i64),
    /// It fills the layer above its level.
    Brick,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Vertex {
    pub polygon: i64,
    pub index: usize,
}

/// A distance in the drawing that a variable sets.
#[derive(Debug)]
pub struct Dimension {
    pub variable: String,
    pub anchor: Anchor,
    pub axis: usize,
    /// Whether the second reference lies toward greater coordinates.
    pub is_forward: bool,
    /// Along its axis, and across it.
    pub scales: [bool; 2],
    /// As it is drawn.
    pub nominal: f64,
    pub references: [Vertex; 2],
    /// What moves with each reference: polygons with some of their vertices, or with none for all.
    pub sets: [Vec<(i64, Vec<usize>)>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Anchor {
    First,
    Middle,
    /// Vertices move straight away from the first reference.
    Radial,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Left,
    Right,
    Top,
    Bottom,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Offset {
    Length(Value),
    To(Vertex),
}

#[derive(Debug)]
pub struct Port {
    /// A negative one is the return of its opposite.
    pub number: i64,
    /// It has a ground of its own, and is no source between two edges.
    pub is_grounded: bool,
    /// The start of its edge.
    pub edge: Vertex,
    /// The resistance and the reactance of its reference.
    pub impedance: [Value; 2],
    /// The reference has an inductance or a capacitance too.
    pub is_dispersive: bool,
    /// Its own reference plane.
    pub offset: Option<Offset>,
}

#[derive(Debug)]
pub struct Component {
    pub name: String,
    pub model: ComponentModel,
    /// By their numbers.
    pub pins: Vec<Pin>,
    pub has_reference_planes: bool,
}

#[derive(Debug, PartialEq)]
pub enum ComponentModel {
    /// Its pins are ports.
    None,
    Resistor(Value),
    Inductor(Value),
    Capacitor(Value),
    /// A key of [`Project::files`].
    File(i64),
    /// Another project, or a vendor's library.
    Other,
}

#[derive(Debug)]
pub struct Pin {
    /// 0 marks the component's ground.
    pub number: i64,
    pub level: i64,
    pub at: Point,
    /// Without one it is as wide as its edge.
    pub width: Option<Value>,
}

/// In hertz, with the number of points.
#[derive(Clone, Debug, PartialEq)]
pub enum Sweep {
    Linear([f64; 2], f64),
    Logarithmic([f64; 2], f64),
    Adaptive([f64; 2]),
    List(Vec<f64>),
}
