//! What is to be solved. SI units.

use planarem_geometry::segment::{inward, length, middle};
use planarem_geometry::{Point, Rect, Ring, Segment};
use planarem_media::{Conductor, Plate, Stack};

#[derive(Clone, Debug)]
pub struct Circuit {
    /// Every face of a metal is a face of a layer here.
    pub stack: Stack,
    /// From the bottom up.
    pub metals: Vec<Metal>,
    pub vias: Vec<Via>,
    pub wires: Vec<Wire>,
    pub drawn: Vec<DrawnDielectric>,
    /// Those of a box. No metal lies outside.
    pub walls: Option<Rect>,
    /// What the drawing connects, which the mesh is checked against.
    pub nets: Vec<NetLabel>,
    /// The project's ports, then those that only parts are attached to.
    pub ports: Vec<Port>,
    /// In their place, where only charges are wanted.
    pub electrodes: Option<Electrodes>,
}

/// Nets that are held at a potential. All others float, unless they are joined to a ground plane.
#[derive(Clone, Debug, Default)]
pub struct Electrodes {
    /// Each has a source.
    pub driven: Vec<usize>,
    pub grounded: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Metal {
    /// The heights of its bottom and top, above the bottom of the stack.
    pub heights: [f64; 2],
    pub material: Material,
    /// With no repeated or collinear vertices. Of one of the stack's planes, these are its openings.
    pub rings: Vec<Ring>,
    /// From the innermost.
    pub coatings: Vec<Coating>,
}

/// A dielectric that follows a metal.
#[derive(Clone, Debug)]
pub struct Coating {
    /// Of its flat part beside the metal, which is a layer of the stack and holds its medium.
    pub heights: [f64; 2],
    pub side_thickness: f64,
    /// Where it lies, if it is drawn. Its flat part is then a drawn dielectric.
    pub rings: Option<Vec<Ring>>,
}

/// Some layers of the stack, which have their media within `rings` alone. Air is elsewhere.
#[derive(Clone, Debug, PartialEq)]
pub struct DrawnDielectric {
    pub heights: [f64; 2],
    pub rings: Vec<Ring>,
}

/// A round wire.
#[derive(Clone, Debug)]
pub struct Wire {
    /// Its axis, each point with its height.
    pub points: Vec<(Point, f64)>,
    pub radius: f64,
    pub conductivity: Option<f64>,
    /// What lies under its first point and under its last.
    pub ends: [End; 2],
}

impl Wire {
    /// Each of its `ends`, with its place.
    pub fn landings(&self) -> [(End, Point); 2] {
        [(self.ends[0], self.points[0].0), (self.ends[1], self.points[self.points.len() - 1].0)]
    }

    /// In plan, a strip for each straight part.
    pub fn outlines(&self) -> impl Iterator<Item = Ring> + '_ {
        self.points.windows(2).map(|ends| {
            let along = self.radius * (ends[1].0 - ends[0].0).normalize_or(Point::X);
            let [from, to] = [ends[0].0 - along, ends[1].0 + along];
            vec![from - along.perp(), to - along.perp(), to + along.perp(), from + along.perp()]
        })
    }
}

impl Metal {
    /// Per square, to a current that fills it.
    pub fn ohms(&self, frequency: f64) -> f64 {
        self.plate().map_or(0.0, |own| own.conductor.resistivity(frequency).norm() / own.thickness)
    }

    /// `None` if it is perfect.
    pub fn plate(&self) -> Option<Plate> {
        self.material.plate(self.heights)
    }
}

impl Material {
    /// Between two `heights`. `None` if it is perfect.
    pub fn plate(self, heights: [f64; 2]) -> Option<Plate> {
        // A film of no thickness is one so thin that its field is the same throughout.
        let thickness = (heights[1] - heights[0]).max(1e-15);
        match self {
            Material::Perfect => None,
            Material::Bulk(plate) => Some(plate),
            Material::Film { resistance, inductance } => Some(Plate {
                conductor: Conductor::Film {
                    resistivity: resistance * thickness,
                    inductivity: inductance * thickness,
                },
                thickness,
                faces: Default::default(),
                sides: Default::default(),
            }),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Material {
    Perfect,
    Bulk(Plate),
    /// Per square.
    Film {
        resistance: f64,
        inductance: f64,
    },
}

/// Where a vertical conductor ends. They are ordered from the bottom up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    Below,
    Metal(usize),
    Above,
}

/// A via, or a block that stands for an array of them.
#[derive(Clone, Debug)]
pub struct Via {
    /// The outline and then its holes, with the via on their left.
    pub rings: Vec<Ring>,
    /// The lower first.
    pub ends: [End; 2],
    /// The metals that it is joined to, rising. On each it lies within one piece.
    pub joins: Vec<usize>,
    pub conductivity: Option<f64>,
    /// The cross-section that was drawn.
    pub metal_area: f64,
    /// An array conducts along z alone.
    pub is_array: bool,
    /// The centre and the radius of a round via, if a polygon of more sides may take the place of its own.
    pub circle: Option<(Point, f64)>,
}

/// The net of the ground planes.
pub const GROUND_NET: usize = 0;

/// A point inside a drawn piece of metal. Pieces are connected if they have the same `net`.
#[derive(Clone, Copy, Debug)]
pub struct NetLabel {
    pub metal: usize,
    pub place: Point,
    pub net: usize,
}

/// In the direction of its metal's ring.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub metal: usize,
    pub ends: Segment,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Port {
    Line(LinePort),
    /// Drives current across `cut`, from its left to its right. In an opening that is the magnetic current.
    Gap {
        metal: usize,
        cut: Segment,
    },
    Lumped(LumpedPort),
}

/// Drives current from `back` into `terminal`.
#[derive(Clone, Debug, PartialEq)]
pub struct LumpedPort {
    pub terminal: Terminal,
    pub back: Return,
    /// Further returns, which ideal connections join to the first.
    pub other_returns: Vec<Terminal>,
    /// A pin has an ideal connection in place of a probe.
    pub is_pin: bool,
}

impl LumpedPort {
    pub fn returns(&self) -> impl Iterator<Item = Terminal> + Clone + '_ {
        let first = if let Return::Terminal(first) = self.back { Some(first) } else { None };
        first.into_iter().chain(self.other_returns.iter().copied())
    }

    /// Its own, and then its returns.
    pub fn terminals(&self) -> impl Iterator<Item = Terminal> + Clone + '_ {
        [self.terminal].into_iter().chain(self.returns())
    }

    pub fn has_probe(&self) -> bool {
        !self.is_pin && self.back.end() != End::Metal(self.terminal.metal())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct LinePort {
    pub edge: Edge,
    /// Moves the reference plane into the circuit.
    pub shift: f64,
    /// In the plane of `edge`, and facing the same way.
    pub grounds: Vec<Edge>,
    /// On a plane, the ends of the openings that the feed continues: that of a slot line, or those on both sides of a
    /// coplanar line's strip. Each has the fraction of the port's voltage by which its left side, looking outward, is
    /// above its right.
    pub slots: Vec<(Edge, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Terminal {
    /// A whole edge, at one potential.
    Edge(Edge),
    /// A part of an edge, which current enters evenly.
    Stretch(Edge),
    Disc {
        metal: usize,
        center: Point,
        radius: f64,
    },
}

impl Terminal {
    pub fn metal(&self) -> usize {
        match *self {
            Self::Edge(edge) | Self::Stretch(edge) => edge.metal,
            Self::Disc { metal, .. } => metal,
        }
    }

    pub fn center(&self) -> Point {
        match *self {
            Self::Edge(edge) | Self::Stretch(edge) => middle(edge.ends),
            Self::Disc { center, .. } => center,
        }
    }

    /// A point just within its metal.
    pub fn inside(&self) -> Point {
        match *self {
            Self::Edge(edge) | Self::Stretch(edge) => {
                middle(edge.ends) + 1e-6 * length(edge.ends) * inward(edge.ends)
            }
            Self::Disc { center, .. } => center,
        }
    }

    pub fn width(&self) -> f64 {
        match *self {
            Self::Edge(edge) | Self::Stretch(edge) => length(edge.ends),
            Self::Disc { radius, .. } => 2.0 * radius,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Return {
    /// A ground plane, or the metal straight below or above the terminal that a probe ends on.
    Facing(End),
    /// An ideal connection leads there, from the end of a probe if it is on another metal.
    Terminal(Terminal),
}

impl Return {
    pub fn end(&self) -> End {
        match self {
            Self::Facing(end) => *end,
            Self::Terminal(terminal) => End::Metal(terminal.metal()),
        }
    }
}

impl Circuit {
    pub fn is_plane(&self, metal: usize) -> bool {
        self.stack.plane_at(self.metals[metal].heights[0]).is_some()
    }

    /// A point on each piece of some of the electrodes, with its metal.
    pub(crate) fn on_nets(
        &self,
        nets: fn(&Electrodes) -> &Vec<usize>,
    ) -> impl Iterator<Item = (usize, Point)> + '_ {
        let is_listed = move |label: &&NetLabel| {
            self.electrodes.as_ref().is_some_and(|own| nets(own).contains(&label.net))
        };
        self.nets.iter().filter(is_listed).map(|own| (own.metal, own.place))
    }

    /// The metals that have any metal.
    pub(crate) fn conductors(&self) -> impl DoubleEndedIterator<Item = &Metal> + Clone {
        self.metals
            .iter()
            .filter(|own| !own.rings.is_empty() || self.stack.plane_at(own.heights[0]).is_some())
    }

    /// Whether a via is joined to a ground plane or to a plane.
    pub(crate) fn is_grounding(&self, ends: [End; 2], joins: &[usize]) -> bool {
        ends.iter().any(|end| !matches!(end, End::Metal(_)))
            || joins.iter().any(|&own| self.is_plane(own))
    }

    /// The clear heights between two ends.
    pub(crate) fn span(&self, ends: [End; 2]) -> [f64; 2] {
        [0, 1].map(|end| match ends[end] {
            End::Below => 0.0,
            End::Metal(metal) => self.metals[metal].heights[1 - end],
            End::Above => self.stack.thickness(),
        })
    }

    /// The places where wires stand on a metal, each with its radius.
    pub(crate) fn bonds(&self, metal: usize) -> impl Iterator<Item = (Point, f64)> + '_ {
        let all = self
            .wires
            .iter()
            .flat_map(|wire| wire.landings().map(|(end, at)| (end, at, wire.radius)));
        all.filter(move |own| own.0 == End::Metal(metal)).map(|own| (own.1, own.2))
    }

    /// The cuts of a metal's gap ports, each with its port.
    pub(crate) fn cuts(&self, metal: usize) -> Vec<(usize, Segment)> {
        let cut = |(index, port): (usize, &Port)| match *port {
            Port::Gap { metal: own, cut } if own == metal => Some((index, cut)),
            _ => None,
        };
        self.ports.iter().enumerate().filter_map(cut).collect()
    }

    /// The whole edges of a metal that are terminals of lumped ports.
    pub(crate) fn terminal_edges(&self, metal: usize) -> Vec<Segment> {
        let terminals = self.lumped_ports().flat_map(|(_, port)| port.terminals());
        let edge = |terminal| match terminal {
            Terminal::Edge(edge) if edge.metal == metal => Some(edge.ends),
            _ => None,
        };
        terminals.filter_map(edge).collect()
    }

    pub fn lumped_ports(&self) -> impl Iterator<Item = (usize, &LumpedPort)> {
        self.ports.iter().enumerate().filter_map(|(index, port)| match port {
            Port::Lumped(lumped) => Some((index, lumped)),
            _ => None,
        })
    }

    pub fn line_ports(&self) -> impl Iterator<Item = (usize, &LinePort)> {
        let ports = self.ports.iter().enumerate();
        ports.filter_map(
            |(index, port)| if let Port::Line(line) = port { Some((index, line)) } else { None },
        )
    }
}
