//! A project as it was understood and meshed, with what solving it would take.

pub mod describe;

use crate::diagnostic::{Diagnostic, Warnings};
use crate::run::{self, Plan};
use crate::units::{bytes, counted, figures, hertz};
use planarem_solve::{Forecast, Processor, fastest_on_cpu};
use serde_json::{Value, json};
use std::fmt;

/// `Display` gives the text of `planarem check`.
pub struct Check<'a> {
    plan: &'a Plan<'a>,
    /// The forecast for this machine's CPU, with the memory of all the frequencies that it solves at once.
    forecast: Forecast,
    /// Warnings about the mesh, the feeds and the memory, beside the project's own.
    pub warnings: Vec<Diagnostic>,
}

impl<'a> Check<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let mut warnings = plan.warnings();
        // Only a warning, since the project may be meant for a GPU or for another machine.
        let request = plan.request(plan.expected_solves());
        let mut forecast = fastest_on_cpu(&plan.costs, &request).unwrap_or_else(|smallest| {
            let (needed, free) = (smallest.host_bytes, request.free_host_bytes);
            warnings.push(run::too_large(plan, run::MESH, needed, Processor::Cpu, free));
            smallest
        });
        let workers = planarem_solve::workers(&plan.costs, &request, &forecast, None);
        forecast.host_bytes += (workers as u64 - 1) * forecast.worker_bytes;
        Self { plan, forecast, warnings }
    }

    fn solver(&self) -> &'static str {
        if self.forecast.method == planarem_solve::Method::Hierarchical { "fast" } else { "dense" }
    }

    /// What `planarem check --json` prints.
    pub fn json(&self) -> Value {
        let Self { plan: Plan { project, costs, .. }, forecast, warnings } = self;
        let model = &costs.model;
        let warnings = project.warnings.iter().chain(warnings).cloned();
        let warnings: Warnings = warnings.map(|warning| project.source.locate(warning)).collect();
        let (stackup, stack) = (&project.stackup, &project.stackup.stack);

        let metals = stackup.metals().zip(&project.geometry.drawn).zip(&model.unknowns_by_part);
        let layers = metals.map(|(((metal, _), region), unknowns)| {
            let bounds = region.bounds().map(planarem_geometry::Rect::to_array);
            (
                metal.name.clone(),
                json!({ "area_m2": region.area() + 0.0, "bounds_m": bounds, "unknowns": unknowns }),
            )
        });
        json!({
                   "unknowns": model.unknowns(),
                   "cells": model.cells(),
                   "solver": self.solver(),
                   "memory_bytes": forecast.host_bytes,
                   "cpu_seconds": forecast.seconds,
                   "band_hz": project.band(),
                   "layers": Value::Object(layers.collect()),
                   "vias": project.geometry.drawn_vias,
                   "via_unknowns": model.unknowns_by_part.last(),
        "dielectric_unknowns": model.dielectrics.unknowns,
        "drawn_dielectrics": Value::from_iter(describe::drawn(project).map(|own| own.json)),
                   "wires": Value::from_iter(describe::wires(project).map(|wire| wire.json)),
                   "box": describe::enclosure(project).map(|own| own.1),
        "simplified": self.plan.simplified(),
                   "stack": {
                       "above": describe::boundary(stack.above).json,
                       "layers": Value::from_iter(describe::layers(project).map(|layer| layer.json)),
                       "below": describe::boundary(stack.below).json,
                   },
                   "ports": Value::from_iter(describe::ports(project).map(|port| port.json)),
                   "parts": Value::from_iter(describe::parts(project).map(|part| part.json)),
                   "warnings": warnings.messages(),
                   "diagnostics": warnings.diagnostics(),
               })
    }
}

impl fmt::Display for Check<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { plan: Plan { project, costs, .. }, forecast, .. } = self;
        let model = &costs.model;
        let (unit, stackup, geometry) = (project.unit, &project.stackup, &project.geometry);
        let layers = describe::layers(project).map(|layer| layer.text);
        let [above, below] =
            [stackup.stack.above, stackup.stack.below].map(|side| [describe::boundary(side).text]);

        let metals = geometry.drawn.iter().enumerate().rev().filter_map(|(metal, region)| {
            let (area, bounds) = (figures(region.area() / unit.size.powi(2), 6), region.bounds()?);
            let (low, high) = (unit.point(bounds.low), unit.point(bounds.high));
            let name = &stackup.metal(metal).name;
            let open = if stackup.is_plane(metal) { " of openings" } else { "" };
            Some(format!("{name:?}: {area} {}^2{open}, from {low} to {high}", unit.name))
        });
        let (drawn, solved) = (geometry.drawn_vias, counted(geometry.vias.len(), "via"));
        let vias = (drawn > 0).then(|| format!("{drawn} drawn, solved as {solved}"));
        let [low, high] = project.band().map(hertz);
        let points = match project.rows.open_range {
            Some(_) => "frequencies that resolve every resonance".into(),
            None => counted(project.rows.listed.len(), "frequency"),
        };

        let (memory, seconds) = (bytes(forecast.host_bytes as f64), figures(forecast.seconds, 1));
        let cost =
            format!("the {} solver, about {memory} of memory and {seconds} s", self.solver());
        let shares = self.plan.unknowns_by_part().into_iter().map(|(name, count)| match name {
            Some(name) => format!("{count} on {name:?}"),
            None => format!("{count} on vias and sources"),
        });
        let shares = shares.chain(
            (model.dielectrics.unknowns > 0)
                .then(|| format!("{} in drawn dielectrics", model.dielectrics.unknowns)),
        );
        let mut mesh = vec![format!("{} cells, {} unknowns", model.cells(), model.unknowns())];
        mesh.extend(
            Some(Vec::from_iter(shares)).filter(|all| all.len() > 1).map(|all| all.join(", ")),
        );
        let simplified = self.plan.simplified().into_iter();
        let simplified =
            simplified.map(|own| format!("{:?}: {} ({})", own.layer, own.what, own.count));
        out.write_str(&under_headings(&[
            ("Stack, from the top", above.into_iter().chain(layers).chain(below).collect()),
            ("Box", describe::enclosure(project).map(|own| own.0).unwrap_or_default()),
            ("Metal", metals.collect()),
            ("Drawn dielectrics", describe::drawn(project).map(|own| own.text).collect()),
            ("Vias", Vec::from_iter(vias)),
            ("Wires", describe::wires(project).map(|wire| wire.text).collect()),
            ("Ports", describe::ports(project).map(|port| port.text).collect()),
            ("Parts", describe::parts(project).map(|part| part.text).collect()),
            ("Sweep", vec![format!("{points} from {low} to {high}")]),
            ("Simplified", simplified.collect()),
            ("Mesh", mesh),
            ("Forecast, without a GPU", vec![cost]),
        ]))
    }
}

/// Each heading that has lines, with the lines indented below it.
pub fn under_headings(sections: &[(&str, Vec<String>)]) -> String {
    let filled = sections.iter().filter(|(_, lines)| !lines.is_empty());
    filled.map(|(heading, lines)| format!("{heading}\n  {}\n", lines.join("\n  "))).collect()
}
