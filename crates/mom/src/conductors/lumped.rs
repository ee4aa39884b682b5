//! The terminals of lumped ports and pins, and the ideal connections between them.

use super::Conductors;
use super::feet::nearest_endless;
use super::junctions::Footprint;
use super::metals::lies_on;
use super::via_outlines::round_via;
use crate::basis::BasisFunction;
use crate::circuit::{Circuit, Edge, Return, Terminal};
use crate::integrals::HalfRooftop;
use crate::planes::PlanePieces;
use crate::ports::ClosedLoop;
use planarem_geometry::segment::direction;
use planarem_geometry::{Point, Segment, edges};
use planarem_mesh::BoundaryEdge;
use std::collections::{BTreeSet, HashSet};

/// Where current enters at a terminal: its edge, or the outline of a probe with its disc's inductance.
pub fn contact(terminal: &Terminal) -> Vec<Point> {
    match *terminal {
        Terminal::Edge(edge) | Terminal::Stretch(edge) => edge.ends.into(),
        Terminal::Disc { center, radius, .. } => round_via(center, radius, 4),
    }
}

/// A terminal, or the ground planes, in a forest of ideal connections.
#[derive(Clone)]
struct Node {
    terminal: Option<Terminal>,
    root: usize,
    /// Against the root, as a multiple of each port's voltage.
    potential: Vec<f64>,
}

impl Conductors<'_> {
    /// In the edge's direction.
    pub(super) fn boundary_on(&self, edge: &Edge) -> Vec<BoundaryEdge> {
        let mesh = self.metals[edge.metal].mesh;
        let line = |boundary: &BoundaryEdge| mesh.segment(boundary.side);
        let mut around: Vec<_> =
            mesh.boundary_edges().filter(|own| lies_on(line(own), edge.ends)).copied().collect();
        let position =
            |boundary: &BoundaryEdge| (line(boundary)[0] - edge.ends[0]).dot(direction(edge.ends));
        around.sort_by(|a, b| position(a).total_cmp(&position(b)));
        around
    }

    /// Holds a terminal at one potential, and returns a way for 1 A to leave it.
    pub(super) fn tied(&mut self, terminal: &Terminal) -> Option<Vec<HalfRooftop>> {
        if let Some((_, outlet)) = self.terminals.iter().find(|(known, _)| known == terminal) {
            return Some(outlet.clone());
        }
        if self.metals[terminal.metal()].model.is_plane {
            return Some(self.feet_at(terminal));
        }
        let faces = self.metals[terminal.metal()].faces.len();
        let evenly = |all: &mut Self, face: usize, lines: &[Segment]| {
            let landing = all.landing(terminal.metal(), terminal.center())?;
            let junctions: Vec<_> = (lines.iter())
                .filter_map(|&line| all.junction(landing, face, Footprint::Wall(line, 0.0)))
                .collect();
            let share = 1.0 / junctions.len() as f64;
            Some(junctions.iter().flatten().map(|half| half.times(share)).collect())
        };
        let mut outlets: Vec<Vec<_>> = Vec::new();
        for face in 0..faces {
            match terminal {
                Terminal::Edge(edge) if !self.boundary_on(edge).is_empty() => {
                    outlets.extend((self.boundary_on(edge).iter()).map(|boundary| {
                        vec![self.leaving_boundary(&self.metals[edge.metal], face, boundary)]
                    }))
                }
                // Ties along it would short the current that runs past it. The mesh may not follow a curve's facet.
                Terminal::Edge(edge) | Terminal::Stretch(edge) => {
                    outlets.push(evenly(self, face, &[edge.ends])?)
                }
                // One even ring, since two of its sides may share their few cells.
                Terminal::Disc { .. } => {
                    outlets.push(evenly(self, face, &Vec::from_iter(edges(&contact(terminal))))?)
                }
            }
        }
        if outlets.iter().all(Vec::is_empty) {
            return None;
        }
        // The middle of the lowest face, so that a mirror through the terminal maps its functions onto themselves.
        let count = outlets.len() / faces;
        let main = match outlets.swap_remove(count / 2) {
            own if count % 2 == 1 => own,
            own => own.iter().chain(&outlets[count / 2 - 1]).map(|half| half.times(0.5)).collect(),
        };
        self.functions.extend(outlets.iter().map(|outlet| BasisFunction::joining(outlet, &main)));
        self.terminals.push((*terminal, main.clone()));
        Some(main)
    }

    /// Those of the feeds. Where a line is one cell long, the feeds at its two ends tie the same cells.
    pub fn add_ties(
        &mut self,
        circuit: &Circuit,
        pieces: &[PlanePieces],
        ties: impl Iterator<Item = BasisFunction>,
    ) {
        let mut tied = HashSet::new();
        for mut tie in ties
            .filter(|tie| tied.insert(BTreeSet::from_iter(tie.halves.iter().map(|half| half.cell))))
        {
            if let [HalfRooftop { cell, .. }] = tie.halves[..] {
                let metal = self.metals.partition_point(|own| own.cells.end <= cell as usize);
                let corners = self.elements[cell as usize].quad().bounds();
                let ground = self.ground_near(
                    circuit,
                    pieces,
                    nearest_endless(circuit, metal),
                    [corners.low, corners.high],
                );
                tie.halves.extend(ground.iter().map(|half| half.times(-1.0)));
            }
            self.functions.push(tie);
        }
    }

    /// Joins the returns of each port, and then adds the sources that have no probe. A connection
    /// that closes a loop of others would make Z singular, so it gets no function.
    pub(super) fn add_connections(&mut self, circuit: &Circuit, pieces: &[PlanePieces]) {
        let ties = circuit.lumped_ports().flat_map(|(_, port)| {
            let pairs = port.returns().zip(port.other_returns.iter().copied());
            pairs.map(|(from, to)| (None, Return::Terminal(from), to))
        });
        let sources = circuit.lumped_ports().filter(|(_, port)| !port.has_probe());
        let sources = sources.map(|(index, port)| (Some(index), port.back, port.terminal));
        let mut nodes: Vec<Node> = Vec::new();
        for (port, back, to) in ties.chain(sources) {
            let from = if let Return::Terminal(own) = back { Some(own) } else { None };
            let [start, end] = [from, Some(to)].map(|terminal| {
                nodes.iter().find(|node| node.terminal == terminal).cloned().unwrap_or_else(|| {
                    let potential = vec![0.0; circuit.ports.len()];
                    nodes.push(Node { terminal, root: nodes.len(), potential });
                    nodes[nodes.len() - 1].clone()
                })
            });
            let across = end.potential.iter().zip(&start.potential).map(|(to, from)| to - from);
            if start.root == end.root {
                let terms = across.enumerate().filter(|&(_, sign)| sign != 0.0).collect();
                self.loops.extend(port.map(|port| ClosedLoop { port, terms }));
                continue;
            }
            let mut rise: Vec<_> = across.map(|voltage| -voltage).collect();
            port.into_iter().for_each(|port| rise[port] += 1.0);
            for node in nodes.iter_mut().filter(|node| node.root == end.root) {
                node.root = start.root;
                node.potential.iter_mut().zip(&rise).for_each(|(own, rise)| *own += rise);
            }
            let outlet = match from {
                Some(from) => self.tied(&from),
                None => {
                    let outline = contact(&to);
                    Some(self.ground_near(
                        circuit,
                        pieces,
                        back.end(),
                        [outline[0], outline[outline.len() / 2]],
                    ))
                }
            };
            if let (Some(from), Some(to)) = (outlet, self.tied(&to)) {
                let sources = Vec::from_iter(port.map(|port| (port, 1.0)));
                self.functions
                    .push(BasisFunction { sources, ..BasisFunction::joining(&from, &to) });
            }
        }
    }
}
