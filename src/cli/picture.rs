//! An SVG of the mesh, the vias, the ports, their reference planes and their feeds.

use crate::run::Plan;
use planarem_geometry::segment::{direction, middle, outward};
use planarem_geometry::{Point, Rect, Segment, Vector};
use planarem_mom::{LumpedPort, Port, Terminal, round_via};
use std::fmt::{self, Formatter};

/// Sizes in pixels: the longer side of the metal, the room round it, the legend, and a letter.
const DRAWING: f64 = 900.0;
const MARGIN: f64 = 110.0;
const LEGEND: f64 = 80.0;
const LETTER: f64 = 10.0;

/// The colours of the metals, from the top down.
const METALS: [&str; 5] = ["#f0c08a", "#9cc5e8", "#c9b3e0", "#e8e08a", "#9fd8cb"];
const VIA: &str = "#333333";
const PORT: &str = "#c1121f";
const PLANE: &str = "#1d4ed8";
const LEFT_OUT: &str = "#d946ef";
const WALLS: &str = "fill=\"none\" stroke=\"#333333\" stroke-width=\"3\"";
const DIELECTRIC: &str = "fill=\"none\" stroke=\"#2d8a4e\" stroke-width=\"2\"";
const CORRIDOR: &str = "#dcebdc";

pub struct Picture<'a> {
    plan: &'a Plan<'a>,
    /// What the picture shows, in metres and in the file's coordinates.
    view: Rect,
    pixels_per_metre: f64,
}

fn reference_plane(port: &Port) -> Option<Segment> {
    let Port::Line(line) = port else { return None };
    Some(line.edge.ends.map(|end| end - line.shift * outward(line.edge.ends)))
}

fn mark(terminal: &Terminal) -> Vec<Point> {
    match *terminal {
        Terminal::Edge(edge) | Terminal::Stretch(edge) => edge.ends.into(),
        Terminal::Disc { center, radius, .. } => round_via(center, radius, 24),
    }
}

impl<'a> Picture<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let project = plan.project;
        let planes = project.connections.places.iter().filter_map(reference_plane).flatten();
        let quads =
            (0..project.geometry.metals.len()).flat_map(|metal| plan.model().cells_of(metal));
        let points = quads
            .flat_map(|cell| cell.corners())
            .chain(plan.model().via_outlines.iter().flatten())
            .copied()
            .chain(planes);
        let outer = |points: Vec<Point>| {
            Rect::around(points.into_iter().map(|point| project.geometry.outward(point)))
        };
        let metal = outer(points.collect()).expect("a project has metal");
        let walls = project.geometry.walls.iter().flat_map(Rect::corners);
        let around = outer(
            project.geometry.dielectrics.iter().flatten().flatten().copied().chain(walls).collect(),
        );
        // Walls and boards that are far away would leave the mesh too small to see.
        let bounds = around
            .filter(|own| metal.grown(metal.longer_side()).encloses(own))
            .map_or(metal, |own| own.union(metal));
        let pixels_per_metre = DRAWING / bounds.longer_side();
        // The sides leave room for the legend under a tall layout, and for the ports' names.
        let for_legend = (bounds.longer_side() * 0.6 - bounds.size()[0]) / 2.0;
        let names = project.ports().iter().flat_map(|port| &port.name);
        let letters = names.map(|name| name.chars().take(60).count()).max().unwrap_or(0);
        let spare = for_legend.max(LETTER * letters.saturating_sub(6) as f64 / pixels_per_metre);
        let view =
            Rect { low: bounds.low - spare * Vector::X, high: bounds.high + spare * Vector::X };
        Self { plan, view: view.grown(MARGIN / pixels_per_metre), pixels_per_metre }
    }

    fn pixel(&self, point: Point) -> [f64; 2] {
        let Point { x, y } = self.plan.project.geometry.outward(point);
        [x - self.view.low[0], self.view.high[1] - y].map(|length| length * self.pixels_per_metre)
    }

    fn path<'p>(
        &self,
        out: &mut Formatter,
        style: &str,
        outlines: impl IntoIterator<Item = &'p [Point]>,
    ) -> fmt::Result {
        write!(out, "<path {style} d=\"")?;
        for outline in outlines {
            for (index, &point) in outline.iter().enumerate() {
                let [x, y] = self.pixel(point);
                write!(out, "{}{x:.3} {y:.3}", if index == 0 { 'M' } else { 'L' })?;
            }
            write!(out, "{}", if outline.len() > 2 { "Z" } else { "" })?;
        }
        writeln!(out, "\"/>")
    }

    fn port(&self, out: &mut Formatter, label: &str, port: &Port) -> fmt::Result {
        let reach = 12.0 / self.pixels_per_metre;
        let (marks, anchor, away) = match port {
            Port::Line(line) => {
                (vec![line.edge.ends.into()], middle(line.edge.ends), outward(line.edge.ends))
            }
            Port::Gap { cut, .. } => (vec![cut.to_vec()], cut[1], direction(*cut)),
            Port::Lumped(port @ LumpedPort { terminal, .. }) => {
                let mut marks = vec![mark(terminal)];
                for back in port.returns() {
                    marks.extend([mark(&back), vec![terminal.center(), back.center()]]);
                }
                (marks, terminal.center(), Vector::new(0.8, 0.6))
            }
        };
        let style = format!("class=\"port\" fill=\"none\" stroke=\"{PORT}\" stroke-width=\"4\"");
        self.path(out, &style, marks.iter().map(Vec::as_slice))?;
        if let Some(plane @ [from, to]) = reference_plane(port) {
            let ends = [from - reach * direction(plane), to + reach * direction(plane)];
            self.path(out, &format!("class=\"plane\" {}", dashed()), [&ends[..]])?;
        }
        let [x, y] = self.pixel(anchor + 1.8 * reach * away);
        let side = match self.plan.project.geometry.frame.outward(away)[0] {
            ..-0.5 => "end",
            0.5.. => "start",
            _ => "middle",
        };
        let style = format!("text-anchor=\"{side}\" fill=\"{PORT}\" font-weight=\"bold\"");
        writeln!(out, "<text x=\"{x:.1}\" y=\"{:.1}\" {style}>{label}</text>", y + 5.0)
    }

    fn colour(&self, metal: usize) -> &'static str {
        METALS[(self.plan.project.geometry.metals.len() - 1 - metal) % METALS.len()]
    }

    /// The outlines of the holes and the pieces that are not solved.
    fn left_out(&self) -> impl Iterator<Item = &[Point]> {
        let changes = self.plan.model().simplified.iter();
        let gone = changes.filter(|own| own.change.leaves_out());
        gone.flat_map(|own| &own.outlines).map(Vec::as_slice)
    }

    fn legend(&self, out: &mut Formatter, top: f64) -> fmt::Result {
        let (project, model) = (self.plan.project, &self.plan.model());
        let swatch = |colour: &str| format!("stroke=\"{colour}\" stroke-width=\"14\"");
        let drawn = (0..project.geometry.metals.len())
            .rev()
            .filter(|&metal| !model.cells_of(metal).is_empty());
        let mut metals: Vec<_> =
            drawn.map(|metal| (swatch(self.colour(metal)), project.stackup.label(metal))).collect();
        metals.extend((!project.geometry.vias.is_empty()).then(|| (swatch(VIA), "via".into())));
        metals.extend(self.left_out().next().map(|_| (swatch(LEFT_OUT), "left out".into())));
        metals.extend(project.geometry.walls.map(|_| (WALLS.into(), "box".into())));
        metals.extend(
            (!project.geometry.dielectrics.is_empty())
                .then(|| (DIELECTRIC.into(), "drawn dielectric".into())),
        );
        let marks = vec![
            (format!("stroke=\"{PORT}\" stroke-width=\"4\""), "port or part".into()),
            (dashed(), "reference plane".into()),
            (swatch(CORRIDOR), "feed, continued".into()),
        ];
        for (row, y) in [(metals, top + 15.0), (marks, top + 39.0)] {
            let mut x = 16.0;
            for (style, label) in row {
                writeln!(out, "<path {style} d=\"M{x} {y:.1}h32\"/>")?;
                caption(out, [x + 40.0, y + 5.0], &label)?;
                x += 56.0 + 0.9 * LETTER * label.chars().count() as f64;
            }
        }
        let bounds = project.geometry.drawn.iter().filter_map(|region| region.bounds());
        let size = bounds.reduce(Rect::union).unwrap_or_default().size();
        let [width, height] = size.to_array().map(|length| project.unit.show(length));
        let counts = format!("{} cells, {} unknowns", model.cells(), model.unknowns());
        caption(out, [16.0, top + 68.0], &format!("{width} by {height}, {counts}"))
    }
}

impl fmt::Display for Picture<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (project, model) = (self.plan.project, &self.plan.model());
        let [width, drawing] =
            self.view.size().to_array().map(|side| (side * self.pixels_per_metre).ceil());
        let height = drawing + LEGEND;
        writeln!(
            out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"sans-serif\" font-size=\"15\">"
        )?;
        writeln!(out, "<title>{}</title>", escaped(&project.source.file_name()))?;
        writeln!(out, "<rect width=\"{width}\" height=\"{height}\" fill=\"white\"/>")?;
        let style = format!("class=\"feeds\" fill=\"{CORRIDOR}\"");
        self.path(out, &style, model.feed_corridors().iter().map(|cell| cell.corners()))?;
        for metal in 0..project.geometry.metals.len() {
            let style = format!(
                "class=\"mesh\" fill=\"{}\" fill-opacity=\"0.8\" stroke=\"#6b4416\" \
                 stroke-width=\"0.4\"",
                self.colour(metal)
            );
            self.path(out, &style, model.cells_of(metal).iter().map(|cell| cell.corners()))?;
        }
        if self.left_out().next().is_some() {
            self.path(
                out,
                &format!("class=\"left-out\" fill=\"none\" stroke=\"{LEFT_OUT}\""),
                self.left_out(),
            )?;
        }
        let style = format!("class=\"vias\" fill=\"{VIA}\" fill-opacity=\"0.7\"");
        self.path(out, &style, model.via_outlines.iter().map(Vec::as_slice))?;
        for rings in &project.geometry.dielectrics {
            self.path(
                out,
                &format!("class=\"dielectric\" {DIELECTRIC}"),
                rings.iter().map(Vec::as_slice),
            )?;
        }
        if let Some(walls) = project.geometry.walls {
            self.path(out, &format!("class=\"box\" {WALLS}"), [&walls.corners()[..]])?;
        }
        for (index, place) in project.connections.places.iter().enumerate() {
            let label = match project.ports().get(index).map(|port| &port.name) {
                Some(Some(name)) => format!("{} {}", index + 1, escaped(name)),
                Some(None) => (index + 1).to_string(),
                None => "part".into(),
            };
            self.port(out, &label, place)?;
        }
        self.legend(out, drawing)?;
        writeln!(out, "</svg>")
    }
}

fn caption(out: &mut Formatter, [x, y]: [f64; 2], text: &str) -> fmt::Result {
    writeln!(out, "<text x=\"{x}\" y=\"{y:.1}\">{}</text>", escaped(text))
}

fn dashed() -> String {
    format!("stroke=\"{PLANE}\" stroke-width=\"2\" stroke-dasharray=\"6 4\"")
}

/// Text for an XML element. XML has no way to write control characters.
fn escaped(text: &str) -> String {
    let allowed = text.chars().filter(|c| !c.is_control() && !matches!(c, '\u{fffe}' | '\u{ffff}'));
    allowed.collect::<String>().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
