//! One HTML page that needs nothing else. Its scripts draw the data, which it holds as JSON.
//!
//! The scripts only ever set users' text as text, and the page's policy lets it load nothing.

use super::curves;
use super::views::{self, View};
use crate::check::describe;
use crate::cli::picture::Picture;
use crate::results::Results;
use crate::run::Plan;
use crate::wideband::Tdr;
use planarem_network::touchstone::Table;
use serde_json::json;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = concat!(include_str!("uplot/uPlot.min.css"), include_str!("page.css"));
/// They become one module, in this order.
const SCRIPTS: &[&str] = &[
    include_str!("host.js"),
    concat!("/*\n", include_str!("uplot/LICENSE"), "*/\n"),
    include_str!("uplot/uPlot.iife.min.js"),
    include_str!("numbers.js"),
    include_str!("elements.js"),
    include_str!("theme.js"),
    include_str!("drawing.js"),
    include_str!("series.js"),
    include_str!("axis.js"),
    include_str!("gestures.js"),
    include_str!("data.js"),
    include_str!("figures.js"),
    include_str!("charts.js"),
    include_str!("round.js"),
    include_str!("bands.js"),
    include_str!("network.js"),
    include_str!("currents.js"),
    include_str!("patterns.js"),
    include_str!("layout.js"),
    include_str!("page.js"),
];

pub struct Measurement {
    pub name: String,
    pub table: Table,
}

/// `views` has an entry for each of the summary's `fields`.
pub fn html(
    plan: &Plan,
    results: &Results,
    measured: Option<&Measurement>,
    views: Vec<View>,
    tdr: Option<Tdr>,
) -> String {
    let (project, stack) = (plan.project, &plan.project.stackup.stack);
    let layers = describe::layers(project).map(|layer| layer.text);
    let [above, below] = [("above", stack.above), ("below", stack.below)]
        .map(|(side, boundary)| format!("{side}: {}", describe::boundary(boundary).text));
    let ports = describe::ports(project).map(|port| format!("port {}", port.text));
    let parts = describe::parts(project).map(|part| format!("part of {}", part.text));
    let measured = measured.map(|Measurement { name, table }| json!({ "name": name, "curves": curves::measured(table, results, &project.pairs) }));
    let deviations =
        Vec::from_iter(project.variations.iter().filter_map(|own| {
            Some((&own.name, project.parameters[&own.name].text(own.deviation?)))
        }));
    let data = json!({
        "name": project.source.file_name(),
        "set": project.set,
        "deviations": deviations,
        "pairs": Vec::from_iter(project.pairs.iter().map(|own| own.map(|port| port + 1))),
        "tdr": tdr.or_else(|| results.tdr(&project.pairs)),
        "source": project.source.text,
            "summary": results.summary,
        "picture": Picture::new(plan).to_string(),
        "stack": Vec::from_iter([above].into_iter().chain(layers).chain([below])),
        "connections": Vec::from_iter(ports.chain(parts)),
        "solved": curves::solved(results, &project.pairs),
        "measured": measured,
        "unit": { "name": project.unit.name, "metres": project.unit.size },
        "metals": (!views.is_empty()).then(|| views::outlines(plan)),
        "views": views,
    });
    // Without "<", no text can end the element that holds it.
    let data = data.to_string().replace('<', "\\u003c");
    let scripts = SCRIPTS.concat();
    format!(
        "{PAGE}<style>\n{STYLE}</style>\n<script id=\"data\" type=\"application/json\">{data}</script>\n\
         <script type=\"module\">\n{scripts}</script>\n"
    )
}
