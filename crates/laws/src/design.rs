//! A project as a value, and its text.

use crate::surroundings::Surroundings;
use planarem::{Error, Options, Project, Results};
use std::fmt;

pub type Point = [f64; 2];

pub const FENCE_PITCH: f64 = 1.2;
const WIRE_DIAMETER: f64 = 0.03;

/// Lengths are in millimetres, and frequencies and conductivities in SI units, before `scale`.
#[derive(Clone, Debug)]
pub struct Design {
    /// Multiplies every length, and divides every frequency and conductivity.
    pub(crate) scale: f64,
    pub(crate) frequencies: Vec<f64>,
    /// From the top.
    pub(crate) layers: Vec<Layer>,
    pub(crate) has_lid: bool,
    pub(crate) is_open_below: bool,
    /// The metal that is endless.
    pub(crate) plane: Option<usize>,
    pub(crate) shapes: Vec<Shape>,
    pub(crate) ports: Vec<Port>,
    pub(crate) surroundings: Surroundings,
}

#[derive(Clone, Copy, Debug)]
pub enum Layer {
    Dielectric {
        thickness: f64,
        er: f64,
        loss_tangent: f64,
        /// `er_z` over `er`.
        anisotropy: f64,
    },
    /// Metals are numbered from the top.
    Metal { number: usize, thickness: f64, material: Material },
}

#[derive(Clone, Copy, Debug)]
pub enum Material {
    Perfect,
    Conductivity(f64),
    SheetResistance(f64),
}

#[derive(Clone, Debug)]
pub struct Shape {
    pub role: Role,
    pub outline: Outline,
}

#[derive(Clone, Copy, Debug)]
pub enum Role {
    Metal(usize),
    Cut(usize),
    /// Down to a metal, or else to the ground plane.
    Via {
        from: usize,
        to: Option<usize>,
        material: Material,
    },
}

#[derive(Clone, Debug)]
pub enum Outline {
    /// Two opposite corners.
    Rectangle([Point; 2]),
    Circle(Point, f64),
    Triangle([Point; 3]),
}

#[derive(Clone, Debug)]
pub struct Port {
    pub metal: usize,
    pub at: Point,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// Its feed runs along x, away from x = 0. Each of `grounds` is a y and a width.
    Line { width: f64, shift: f64, grounds: Vec<[f64; 2]> },
    /// Its current flows along x.
    Gap,
    /// A probe to the ground plane, under an edge or a disc of this radius.
    Probe(Option<f64>),
    /// On an edge, or on a part of it of this width. Its returns are the planes, or edges at these y.
    Pin { width: Option<f64>, returns: Vec<f64> },
    /// An ideal connection from an edge of the same metal.
    Bridge(Point),
}

impl Outline {
    pub fn strip(x: [f64; 2], y: f64, width: f64) -> Self {
        Self::Rectangle([[x[0], y - width / 2.0], [x[1], y + width / 2.0]])
    }

    /// A via's, round or square.
    pub fn dot([x, y]: Point, radius: f64, is_round: bool) -> Self {
        if is_round {
            Self::Circle([x, y], radius)
        } else {
            Self::strip([x - radius, x + radius], y, 2.0 * radius)
        }
    }
}

impl Design {
    pub(crate) fn new(layers: Vec<Layer>, frequencies: Vec<f64>) -> Self {
        Self {
            scale: 1.0,
            frequencies,
            layers,
            has_lid: false,
            is_open_below: false,
            plane: None,
            shapes: Vec::new(),
            ports: Vec::new(),
            surroundings: Surroundings::default(),
        }
    }

    pub(crate) fn draw(&mut self, role: Role, outline: Outline) {
        self.shapes.push(Shape { role, outline });
    }

    /// A row of vias along x, over a whole number of pitches.
    pub(crate) fn fence(&mut self, role: Role, [start, end]: [f64; 2], y: f64) {
        let count = ((end - start).abs() / FENCE_PITCH).round();
        for via in 0..count as u32 {
            let x = start + (end - start) * (f64::from(via) + 0.5) / count;
            self.draw(role, Outline::Circle([x, y], 0.12));
        }
    }

    /// Scaled, with no conductivity above five times copper's, which a project may still hold.
    pub(crate) fn shrink(&mut self, scale: f64) {
        self.scale = scale;
        for material in self.materials() {
            if let Material::Conductivity(siemens) = material {
                *siemens = siemens.min(3e8 * scale);
            }
        }
    }

    pub(crate) fn materials(&mut self) -> impl Iterator<Item = &mut Material> {
        let of_metals = self.layers.iter_mut().filter_map(|layer| match layer {
            Layer::Metal { material, .. } => Some(material),
            Layer::Dielectric { .. } => None,
        });
        of_metals.chain(self.shapes.iter_mut().filter_map(|shape| match &mut shape.role {
            Role::Via { material, .. } => Some(material),
            _ => None,
        }))
    }

    /// Moved, or mirrored in the x axis.
    pub(crate) fn map(&mut self, map: impl Fn(Point) -> Point) {
        for shape in &mut self.shapes {
            match &mut shape.outline {
                Outline::Rectangle(corners) => *corners = corners.map(&map),
                Outline::Circle(center, _) => *center = map(*center),
                Outline::Triangle(corners) => *corners = corners.map(&map),
            }
        }
        self.surroundings.points().for_each(|own| *own = map(*own));
        for Port { at, kind, .. } in &mut self.ports {
            match kind {
                Kind::Line { grounds, .. } => {
                    grounds.iter_mut().for_each(|[y, _]| *y = map([at[0], *y])[1])
                }
                Kind::Pin { returns, .. } => {
                    returns.iter_mut().for_each(|y| *y = map([at[0], *y])[1])
                }
                Kind::Bridge(back) => *back = map(*back),
                Kind::Gap | Kind::Probe(_) => {}
            }
            *at = map(*at);
        }
    }

    pub fn solve(&self, options: &Options) -> Result<Results, Error> {
        self.to_string().parse::<Project>()?.solve(options)
    }

    fn point(&self, point: Point) -> Point {
        point.map(|length| length * self.scale)
    }

    /// Its key, if it has one, after `separator`.
    fn material(&self, material: Material, separator: &str) -> String {
        match material {
            Material::Perfect => String::new(),
            Material::Conductivity(siemens) => {
                format!("{separator}conductivity = {:?}", siemens / self.scale)
            }
            Material::SheetResistance(ohms) => format!("{separator}sheet_resistance = {ohms:?}"),
        }
    }

    /// The places in the stack of the dielectrics that are drawn.
    fn drawn(&self) -> impl Iterator<Item = usize> {
        let is_metal = |own: &usize| matches!(self.layers[*own], Layer::Metal { .. });
        (0..self.layers.len())
            .skip_while(move |own| !is_metal(own))
            .filter(move |own| !is_metal(own) && self.surroundings.board.is_some())
    }

    /// The keys `x` and `y` of a rectangle.
    fn ranges(&self, corners: [Point; 2], separator: &str) -> String {
        let [[x0, y0], [x1, y1]] = corners.map(|corner| self.point(corner));
        format!("x = [{x0:?}, {x1:?}]{separator}y = [{y0:?}, {y1:?}]")
    }

    fn layer(&self, place: usize) -> String {
        match self.layers[place] {
            Layer::Dielectric { thickness, er, loss_tangent, anisotropy } => {
                let (thickness, er_z) = (thickness * self.scale, er * anisotropy);
                let is_drawn = self.drawn().any(|own| own == place);
                format!(
                    "dielectric = 'd{place}', drawn = {is_drawn}, thickness = {thickness:?}, er = {er:?}, er_z = {er_z:?}, loss_tangent = {loss_tangent:?}"
                )
            }
            Layer::Metal { number, thickness, material } => {
                let (thickness, material) = (thickness * self.scale, self.material(material, ", "));
                let plane = if self.plane == Some(number) { ", plane = true" } else { "" };
                format!("metal = 'm{number}', thickness = {thickness:?}{material}{plane}")
            }
        }
    }

    fn shape(&self, Shape { role, outline }: &Shape) -> String {
        let head = match *role {
            Role::Metal(metal) => format!("[[shape]]\nlayer = 'm{metal}'"),
            Role::Cut(metal) => format!("[[shape]]\nlayer = 'm{metal}'\ncut = true"),
            Role::Via { from, to, material } => {
                let to = to.map_or("below".into(), |to| format!("m{to}"));
                format!("[[via]]\nfrom = 'm{from}'\nto = '{to}'{}", self.material(material, "\n"))
            }
        };
        match *outline {
            Outline::Rectangle(corners) => {
                format!("{head}\nrectangle = {{ {} }}", self.ranges(corners, ", "))
            }
            Outline::Circle(center, radius) => {
                let (center, radius) = (self.point(center), radius * self.scale);
                format!("{head}\ncircle = {{ center = {center:?}, radius = {radius:?} }}")
            }
            Outline::Triangle(corners) => {
                format!("{head}\npolygon = {:?}", corners.map(|corner| self.point(corner)))
            }
        }
    }

    fn port(&self, Port { metal, at, kind }: &Port) -> String {
        let keys = match kind {
            Kind::Line { shift, grounds, .. } => {
                let ground =
                    |&[y, _]: &[f64; 2]| format!("{{ at = {:?} }}", self.point([at[0], y]));
                let grounds = Vec::from_iter(grounds.iter().map(ground)).join(", ");
                format!("shift = {:?}\ngrounds = [{grounds}]", shift * self.scale)
            }
            Kind::Gap => "kind = 'gap'\ndirection = [1, 0]".into(),
            Kind::Probe(None) => "kind = 'lumped'".into(),
            Kind::Probe(Some(radius)) => {
                format!("kind = 'lumped'\nradius = {:?}", radius * self.scale)
            }
            Kind::Pin { width, returns } => {
                let width = width.map(|width| format!("\nwidth = {:?}", width * self.scale));
                let place = |&y: &f64| format!("{{ at = {:?} }}", self.point([at[0], y]));
                let places = Vec::from_iter(returns.iter().map(place)).join(", ");
                let returns = (!places.is_empty()).then(|| format!("\nreturn = [{places}]"));
                format!("kind = 'pin'{}{}", width.unwrap_or_default(), returns.unwrap_or_default())
            }
            Kind::Bridge(back) => {
                format!("kind = 'lumped'\nreturn = {{ at = {:?} }}", self.point(*back))
            }
        };
        format!("[[port]]\nlayer = 'm{metal}'\nat = {:?}\n{keys}", self.point(*at))
    }
}

/// The project file.
impl fmt::Display for Design {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let hertz = self.frequencies.iter().map(|hertz| format!("{:e} Hz", hertz / self.scale));
        writeln!(out, "units = 'mm'\nsweep.frequencies = {:?}", Vec::from_iter(hertz))?;
        let [below, above] =
            [!self.is_open_below, self.has_lid].map(|own| if own { "ground" } else { "open" });
        writeln!(out, "[stack]\nbelow = '{below}'\nabove = '{above}'\nlayers = [")?;
        let Surroundings { coating, walls, board, wire } = self.surroundings;
        for (place, layer) in self.layers.iter().enumerate() {
            if let (Layer::Metal { number: 0, .. }, Some([thickness, er])) = (layer, coating) {
                writeln!(
                    out,
                    "  {{ coating = 'c', thickness = {:?}, er = {er:?} }},",
                    thickness * self.scale
                )?;
            }
            writeln!(out, "  {{ {} }},", self.layer(place))?;
        }
        writeln!(out, "]")?;
        walls.iter().try_for_each(|&own| writeln!(out, "[box]\n{}", self.ranges(own, "\n")))?;
        for (place, &corners) in self.drawn().zip(board.iter().cycle()) {
            writeln!(
                out,
                "[[shape]]\nlayer = 'd{place}'\nrectangle = {{ {} }}",
                self.ranges(corners, ", ")
            )?;
        }
        if let Some((ends, height)) = wire {
            let [from, to] =
                ends.map(|own| format!("{{ at = {:?}, layer = 'm0' }}", self.point(own)));
            writeln!(
                out,
                "[[wire]]\nfrom = {from}\nto = {to}\nheight = {:?}\ndiameter = {:?}",
                height * self.scale,
                WIRE_DIAMETER * self.scale
            )?;
        }
        self.shapes.iter().try_for_each(|shape| writeln!(out, "{}", self.shape(shape)))?;
        self.ports.iter().try_for_each(|port| writeln!(out, "{}", self.port(port)))
    }
}
