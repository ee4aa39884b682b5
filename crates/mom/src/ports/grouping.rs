//! Groups the line ports into feeds.
//!
//! All ports that leave in one direction, with nothing in their way, are one multi-conductor feed.
//! A port is drawn out by a meshed lead where that is needed to reach the feed's plane, or to get
//! clear of a discontinuity. The lead is removed from the result again.

use super::obstacles::{crossing, hide_obstacles, staggered, unlisted_metal};
use super::placement::{ALIGNED, ENDLESS, FeedConductor, Placement};
use super::substrate::Substrate;
use crate::circuit::{Circuit, Edge, Metal};
use crate::diagnostic::Diagnostic;
use planarem_codes::Code;
use planarem_geometry::segment::{direction, distance_to, outward};
use planarem_geometry::{Point, Rect, Ring, Segment, edges, in_frame};

/// A lead stops short of half way to an obstacle, which may be growing a lead of its own.
const LEAD_FRACTION: f64 = 0.4;

/// Each metal's outline with its leads, the feeds, and what is wrong with them.
type Placed = (Vec<Vec<Ring>>, Vec<Placement>, Vec<Diagnostic>);

fn walls<'a>(rings: impl IntoIterator<Item = &'a Ring>) -> Vec<Segment> {
    rings.into_iter().flat_map(|ring| edges(ring)).collect()
}

/// Those of the metals that no plane hides from a feed. `rings` are by metal.
fn seen_by<'a>(
    feed: &Placement,
    circuit: &Circuit,
    rings: impl Iterator<Item = &'a Vec<Ring>>,
) -> Vec<Segment> {
    let is_seen = |metal: &Metal| feed.sees(&circuit.stack.regions_at(metal.heights[0]));
    walls(rings.zip(&circuit.metals).filter(|own| is_seen(own.1)).flat_map(|own| own.0))
}

/// Whether the two may be one feed.
fn is_akin(a: &Placement, b: &Placement) -> bool {
    is_aligned(a, b) && a.regions == b.regions
}

fn is_aligned(a: &Placement, b: &Placement) -> bool {
    a.outward.distance(b.outward) < ALIGNED
}

pub fn place(circuit: &Circuit) -> Result<Placed, Diagnostic> {
    let rows = rows(circuit)?;
    if let Some(walls) = circuit.walls {
        return on_walls(circuit, rows, walls);
    }
    let mut warnings = Vec::new();
    // Each feed, with whether later rows may join it.
    let mut feeds: Vec<(Placement, bool)> = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let drawn = seen_by(row, circuit, circuit.metals.iter().map(|metal| &metal.rings));
        warnings.extend(unlisted_metal(row, &drawn));
        let others = || {
            rows.iter()
                .enumerate()
                .filter(|&(number, other)| number != index && row.sees(&other.regions))
                .map(|(_, other)| other)
        };
        let turned = others().filter(|other| !is_aligned(row, other));
        let their_feeds: Vec<_> = turned.flat_map(|other| other.outlines(ENDLESS)).collect();
        let room = LEAD_FRACTION * row.clearance(&drawn, 0.0).min(row.clearance(&their_feeds, 0.0));
        let lead = wanted_lead(row, others(), &drawn).min(room);
        let mut row = row.clone();
        row.move_plane(row.plane + if lead > 2.0 * row.rounding() { lead } else { 0.0 });
        let is_free = room.is_infinite();
        match feeds.iter_mut().find(|(feed, is_open)| is_free && *is_open && is_akin(feed, &row)) {
            Some((feed, _)) => join(feed, row),
            None => feeds.push((row, is_free)),
        }
    }
    let mut feeds: Vec<_> = feeds.into_iter().map(|(feed, _)| feed).collect();
    let rings = all_with_leads(circuit, &feeds);
    for feed in &mut feeds {
        warnings.extend(hide_obstacles(feed, &seen_by(feed, circuit, rings.iter())));
        warnings.extend(staggered(feed));
    }
    for (index, feed) in feeds.iter().enumerate() {
        warnings.extend(feeds[index + 1..].iter().find_map(|other| crossing(feed, other)));
    }
    Ok((rings, feeds, warnings))
}

/// In a box, each port is drawn out to the wall that it faces.
fn on_walls(circuit: &Circuit, rows: Vec<Placement>, walls: Rect) -> Result<Placed, Diagnostic> {
    let mut feeds: Vec<Placement> = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let (port, mut row) = (row.strips[0].port, row.clone());
        let wall = row.outward.dot(walls.low).max(row.outward.dot(walls.high));
        let mut obstacles = seen_by(&row, circuit, circuit.metals.iter().map(|metal| &metal.rings));
        obstacles.extend(
            rows[..index]
                .iter()
                .filter(|own| row.sees(&own.regions))
                .flat_map(|own| own.outlines(walls.longer_side())),
        );
        let trouble = match row.outward.abs().min_element() {
            1e-9.. => Some("does not face a wall of the box squarely"),
            _ => (row.clearance(&obstacles, 0.0) < wall - row.plane - row.rounding())
                .then_some("has metal or another feed between it and the wall that it faces"),
        };
        if let Some(trouble) = trouble {
            let remedy =
                "in a box a line comes through a wall: draw it there, or use kind = \"pin\"";
            return Err(Diagnostic::new(
                Code::MisplacedPort,
                format!("port {} {trouble}", port + 1),
                remedy,
            )
            .at_port(port));
        }
        row.move_plane(wall);
        match feeds.iter_mut().find(|feed| is_akin(feed, &row)) {
            Some(feed) => join(feed, row),
            None => feeds.push(row),
        }
    }
    let rings = all_with_leads(circuit, &feeds);
    for feed in &mut feeds {
        let corners = Vec::from_iter(
            seen_by(feed, circuit, rings.iter())
                .into_iter()
                .map(|own| own[0])
                .filter(|&own| feed.local(own).x < -feed.rounding()),
        );
        let distances = feed
            .strips
            .iter()
            .flat_map(|strip| corners.iter().map(|&own| distance_to(feed.port_edge(strip), own)));
        feed.room = distances
            .fold(f64::INFINITY, f64::min)
            .max(feed.narrowest().min(feed.substrate.height) / 4.0);
    }
    let warnings = feeds.iter().flat_map(staggered).collect();
    Ok((rings, feeds, warnings))
}

fn all_with_leads(circuit: &Circuit, feeds: &[Placement]) -> Vec<Vec<Ring>> {
    let of_metal = |(metal, own): (usize, &Metal)| {
        own.rings.iter().map(|ring| with_leads(ring, metal, feeds)).collect()
    };
    circuit.metals.iter().enumerate().map(of_metal).collect()
}

/// The ports that share a direction and a plane.
fn rows(circuit: &Circuit) -> Result<Vec<Placement>, Diagnostic> {
    let mut rows: Vec<Placement> = Vec::new();
    for (port, line) in circuit.line_ports() {
        let heading = outward(line.edge.ends);
        let misplaced = |cause: &str, remedy| {
            Diagnostic::new(Code::MisplacedPort, format!("port {} {cause}", port + 1), remedy)
                .at_port(port)
        };
        let strip = |&edge: &Edge| {
            let locate = |ring: &Ring| {
                let index = edges(ring).position(|own| own == edge.ends)?;
                Some([ring.len() - 1, 2].map(|step| ring[(index + step) % ring.len()]))
            };
            let beside = circuit.metals[edge.metal].rings.iter().find_map(locate);
            let beside = beside.ok_or_else(|| misplaced("is not on an edge of the metal", ""))?;
            if beside.iter().any(|&vertex| (vertex - edge.ends[0]).dot(heading) >= 0.0) {
                if !line.slots.is_empty() {
                    return Err(misplaced(
                        "is on a slot that ends in an inside corner",
                        "draw the slot straight out to the port",
                    ));
                }
                let (subject, remedy) = match edge == line.edge {
                    true => {
                        ("is", "draw a short strip out from the edge and put the port on its end")
                    }
                    false => (
                        "has a ground",
                        "end the ground in one straight edge, with no via or pad across it",
                    ),
                };
                let cause = "on an edge that ends in an inside corner, so its feed would be shorted to the metal beside it";
                return Err(misplaced(&format!("{subject} {cause}"), remedy));
            }
            let across = edge.ends.map(|end| in_frame(heading, end)[1]);
            Ok(FeedConductor { port, edge, across, depth: line.shift })
        };
        let between = || FeedConductor {
            port,
            edge: line.edge,
            across: line.edge.ends.map(|end| in_frame(heading, end)[1]),
            depth: line.shift,
        };
        let row = Placement {
            outward: heading,
            plane: heading.dot(line.edge.ends[0]),
            strips: vec![if line.slots.is_empty() { strip(&line.edge)? } else { between() }],
            slots: line.slots.iter().map(|own| strip(&own.0)).collect::<Result<_, _>>()?,
            voltages: line.slots.iter().map(|&(edge, share)| (port, edge, share)).collect(),
            regions: circuit.stack.regions_at(circuit.metals[line.edge.metal].heights[0]),
            grounds: line.grounds.iter().map(strip).collect::<Result<_, _>>()?,
            substrate: Substrate::new(circuit, line).ok_or_else(|| {
                misplaced("has no return", "give the stack a ground plane, or list drawn `grounds`")
            })?,
            fade: None,
            room: f64::INFINITY,
        };
        let is_level = |other: &&mut Placement| {
            is_akin(other, &row) && other.local(line.edge.ends[0])[0].abs() < row.rounding()
        };
        match rows.iter_mut().find(is_level) {
            Some(same) => join(same, row),
            None => rows.push(row),
        }
    }
    // In one order however they were listed, so that feeds which are alike share their modes.
    let grounds = rows
        .iter_mut()
        .flat_map(|row| row.grounds.chunk_by_mut(|a, b| a.edge.metal == b.edge.metal));
    grounds.for_each(|own| own.sort_by(|a, b| a.across[0].total_cmp(&b.across[0])));
    Ok(rows)
}

fn join(feed: &mut Placement, mut row: Placement) {
    let ahead = feed.local(row.global(0.0, row.strips[0].across[0]))[0];
    let step = if ahead > feed.rounding() { ahead } else { 0.0 };
    feed.move_plane(feed.plane + step);
    row.move_plane(row.plane + step - ahead);
    let heading = feed.outward;
    let turned = |strip: FeedConductor| FeedConductor {
        across: strip.edge.ends.map(|end| in_frame(heading, end)[1]),
        ..strip
    };
    feed.strips.extend(row.strips.into_iter().map(turned));
    feed.strips.sort_by(|a, b| a.across[0].total_cmp(&b.across[0]));
    row.grounds.retain(|ground| feed.grounds.iter().all(|known| known.edge != ground.edge));
    feed.grounds.extend(row.grounds.into_iter().map(turned));
    row.slots.retain(|slot| feed.slots.iter().all(|known| known.edge != slot.edge));
    feed.slots.extend(row.slots.into_iter().map(turned));
    feed.slots.sort_by(|a, b| a.across[0].total_cmp(&b.across[0]));
    feed.voltages.append(&mut row.voltages);
    if row.substrate.height > feed.substrate.height {
        feed.substrate = row.substrate;
    }
}

/// The lead that puts a strip's width and a fringe between the plane and the nearest corner.
fn wanted_lead<'a>(
    row: &Placement,
    others: impl Iterator<Item = &'a Placement>,
    drawn: &[Segment],
) -> f64 {
    let is_own = |point: &Point| row.conductors().any(|strip| strip.edge.ends.contains(point));
    // An edge that leaves the plane aslant makes a corner of the plane itself.
    let is_aslant = |edge: &&Segment| {
        let heading = in_frame(row.outward, direction(**edge));
        edge.iter().any(is_own) && heading.abs().min_element() > ALIGNED
    };
    let corners = drawn.iter().map(|edge| edge[0]).filter(|corner| !is_own(corner));
    let slants = drawn.iter().filter(is_aslant).flatten().copied();
    let theirs = others.flat_map(|other| other.strips.iter().flat_map(|strip| strip.edge.ends));
    let features: Vec<_> = corners.chain(slants).chain(theirs).collect();
    let lack = |strip: &FeedConductor| {
        let distances = features.iter().map(|&feature| distance_to(strip.edge.ends, feature));
        strip.width() + row.substrate.fringe() - distances.fold(f64::INFINITY, f64::min)
    };
    row.strips.iter().map(lack).fold(0.0, f64::max)
}

fn with_leads(ring: &[Point], metal: usize, feeds: &[Placement]) -> Ring {
    // Each vertex, with whether it is one that a lead starts from.
    let mut path: Vec<(Point, bool)> = ring.iter().map(|&vertex| (vertex, false)).collect();
    for (index, ends) in edges(ring).enumerate().collect::<Vec<_>>().into_iter().rev() {
        let port_edge = feeds.iter().find_map(|feed| {
            feed.conductors()
                .find(|strip| strip.edge == Edge { metal, ends })
                .map(|strip| feed.port_edge(strip))
        });
        if let Some(port_edge) = port_edge.filter(|port_edge| *port_edge != ends) {
            let next = (index + 1) % path.len();
            (path[index].1, path[next].1) = (true, true);
            path.splice(index + 1..index + 1, port_edge.map(|vertex| (vertex, false)));
        }
    }
    let count = path.len();
    let is_corner = |&i: &usize| {
        let [before, own, after] = [count - 1, 0, 1].map(|step| path[(i + step) % count].0);
        !path[i].1 || direction([before, own]).perp_dot(direction([own, after])).abs() > ALIGNED
    };
    (0..count).filter(is_corner).map(|i| path[i].0).collect()
}
