//! `[[conductor]]`: the metal whose capacitances are wanted, and the circuit as electrostatics sees it.

use super::field::{Field, Read, Table};
use super::geometry::Geometry;
use super::keys::CONDUCTOR;
use super::limits;
use super::placing::misplaced;
use super::stack::Stackup;
use crate::diagnostic::{Code, Diagnostic};
use planarem_geometry::{DisjointSets, Pieces, Point, Rect, pieces};
use planarem_media::{Boundary, Dielectric};
use planarem_mom::{Circuit, Electrodes, End, GROUND_NET, Material};
use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub struct Conductors {
    pub names: Vec<String>,
    /// The names of the other nets: those that are taken as ground, and those that float.
    pub others: [Vec<String>; 2],
    electrodes: Electrodes,
}

struct Entry<'a> {
    name: &'a str,
    at: Field<'a>,
    point: Point,
    metal: usize,
}

/// Checks the entries, of which a solve uses none.
pub fn check(root: Table, stackup: &Stackup) -> Read<()> {
    entries(root, stackup).map(drop)
}

fn entries<'a>(root: Table<'a>, stackup: &Stackup) -> Read<Vec<Entry<'a>>> {
    let mut all = Vec::<Entry>::new();
    for entry in root.entries("conductor", limits::PORTS)? {
        let table = entry.table(&CONDUCTOR)?;
        let (field, at) = (table.required("name", "\"island\"")?, table.required("at", "[0, 0]")?);
        let name = field.text()?;
        field.require(
            all.iter().all(|own| own.name != name),
            "unique",
            "an earlier conductor has this name",
        )?;
        all.push(Entry { name, at, point: at.point()?, metal: stackup.layer(table)? });
    }
    Ok(all)
}

/// Finds the nets of the drawing, with its wires.
struct Nets<'a> {
    geometry: &'a Geometry,
    metals: Vec<Pieces>,
    /// By metal and piece.
    labels: BTreeMap<(usize, usize), usize>,
}

impl Nets<'_> {
    fn pieces_at(&self, metal: usize, point: Point) -> Vec<usize> {
        self.metals[metal]
            .contact(&[Rect::at(point).grown(2.0 * self.geometry.tolerance).corners().into()])
            .pieces
    }

    fn at(&self, end: End, point: Point) -> Option<usize> {
        let End::Metal(metal) = end else { return Some(GROUND_NET) };
        self.pieces_at(metal, point)
            .iter()
            .find_map(|&piece| self.labels.get(&(metal, piece)).copied())
    }
}

/// `planes` are the metals that were endless, and are now drawn.
pub fn read(
    root: Table,
    stackup: &Stackup,
    geometry: &Geometry,
    wires: &[planarem_mom::Wire],
    planes: &[usize],
) -> Read<Conductors> {
    let metals = geometry.metals.iter().map(|own| Pieces::new(own, geometry.tolerance)).collect();
    let mut nets = Nets { geometry, metals, labels: BTreeMap::new() };
    let labelled = geometry
        .nets
        .iter()
        .filter_map(|own| Some((own, *nets.pieces_at(own.metal, own.place).first()?)));
    let labelled = Vec::from_iter(labelled);
    nets.labels = labelled.iter().map(|(own, piece)| ((own.metal, *piece), own.net)).collect();
    let outlines = geometry.metals.iter().map(|own| {
        pieces(own).map(|own| Rect::around(own[0].iter().copied()).unwrap_or_default()).collect()
    });
    let outlines: Vec<Vec<Rect>> = outlines.collect();
    let mut joined =
        DisjointSets::new(1 + geometry.nets.iter().map(|own| own.net).max().unwrap_or(0));
    for ends in wires.iter().map(|own| own.landings().map(|(end, point)| nets.at(end, point))) {
        ends[0].zip(ends[1]).into_iter().for_each(|(a, b)| joined.join(a, b));
    }
    for &(label, piece) in &labelled {
        let own = outlines[label.metal][piece];
        let is_plane = planes.contains(&label.metal)
            && outlines[label.metal].iter().all(|other| other.longer_side() <= own.longer_side());
        let is_on_wall = geometry.walls.is_some_and(|walls| {
            own.corners().iter().any(|&own| !walls.grown(-geometry.tolerance).contains(own))
        });
        if is_plane || is_on_wall {
            joined.join(label.net, GROUND_NET);
        }
    }
    let (leaders, context) = (joined.leaders(), root.whole.context);
    let mut all = BTreeMap::<usize, (String, Rect)>::new();
    for &(label, piece) in labelled.iter().filter(|own| leaders[own.0.net] != leaders[GROUND_NET]) {
        let (name, bounds) = (
            format!(
                "{} at {}",
                stackup.metal(label.metal).name,
                geometry.show(context, label.place)
            ),
            outlines[label.metal][piece],
        );
        all.entry(leaders[label.net])
            .and_modify(|own| own.1 = own.1.union(bounds))
            .or_insert((name, bounds));
    }

    let mut named = Vec::<(usize, String)>::new();
    for Entry { name, at, point, metal } in entries(root, stackup)? {
        let refusal = |fault: String, remedy| {
            misplaced(at, format!("the conductor {name:?} {fault}"), remedy)
        };
        let net = nets.at(End::Metal(metal), geometry.frame.inward(point)).map(|own| leaders[own]);
        let net = net.ok_or_else(|| {
            refusal(
                format!("is not on the metal {:?}", stackup.metal(metal).name),
                "move `at` inside its metal",
            )
        })?;
        if let Some((_, other)) = named.iter().find(|own| own.0 == net) {
            return Err(refusal(
                format!("is joined to {other:?}"),
                "name each net once, or leave a gap between them",
            ));
        }
        if !all.contains_key(&net) {
            return Err(refusal(
                "is grounded".into(),
                "its capacitance to each other one is that one's to ground: leave it out",
            ));
        }
        named.push((net, name.into()));
    }
    if named.is_empty() {
        named = all.iter().map(|(net, own)| (*net, own.0.clone())).collect();
    }
    let refusal = |code, cause: String, remedy| Err(root.whole.diagnostic(code, cause, remedy));
    match named.len() {
        0 => {
            return refusal(
                Code::InvalidGeometry,
                "all of the metal is grounded".into(),
                "draw a conductor that no via, wall or plane grounds",
            );
        }
        count if count > limits::PORTS => {
            return refusal(
                Code::TooLarge,
                format!(
                    "the layout has {count} separate conductors, and the limit is {}",
                    limits::PORTS
                ),
                "name those that matter, each in a [[conductor]]",
            );
        }
        _ => {}
    }
    let largest = named.iter().map(|own| all[&own.0].1.longer_side()).fold(0.0, f64::max);
    all.retain(|net, _| named.iter().all(|own| own.0 != *net));
    let (grounds, floating): (BTreeMap<_, _>, _) =
        all.into_iter().partition(|own| own.1.1.longer_side() > 1.01 * largest);
    let is_grounded =
        |net: &usize| leaders[*net] == leaders[GROUND_NET] || grounds.contains_key(&leaders[*net]);
    let grounded = labelled.iter().map(|own| own.0.net).filter(is_grounded).collect();
    warn_of_conduction(root, stackup);
    let (driven, names) = named.into_iter().unzip();
    let others = [grounds, floating].map(|own| own.into_values().map(|own| own.0).collect());
    Ok(Conductors { names, others, electrodes: Electrodes { driven, grounded } })
}

fn warn_of_conduction(root: Table, stackup: &Stackup) {
    if stackup.stack.axes().any(|own| own.conductivity > 0.0) {
        let cause = "a dielectric conducts, but its capacitances are found as if it did not";
        let remedy =
            "they hold above its relaxation frequency, σ/(2πε); below that, `solve` with ports";
        root.whole.context.warn(
            Diagnostic::new(Code::ConductingDielectric, cause, remedy)
                .at(root.get("stack").map(Field::span)),
        );
    }
}

impl Conductors {
    /// With electrodes and without loss. Each dielectric has the permittivity that is written.
    pub fn at_rest(&self, mut circuit: Circuit) -> Circuit {
        let lossless = |own: Dielectric| {
            Dielectric::uniaxial(
                Dielectric::lossless(own.er),
                Dielectric::lossless(own.vertical().er),
            )
        };
        let stack = &mut circuit.stack;
        stack.layers.iter_mut().for_each(|own| own.medium = lossless(own.medium));
        stack.planes.iter_mut().for_each(|own| own.plate = None);
        for side in [&mut stack.below, &mut stack.above] {
            *side =
                side.medium().map_or(Boundary::Ground, |own| Boundary::HalfSpace(lossless(own)));
        }
        circuit.metals.iter_mut().for_each(|own| own.material = Material::Perfect);
        circuit.vias.iter_mut().for_each(|own| own.conductivity = None);
        circuit.wires.iter_mut().for_each(|own| own.conductivity = None);
        Circuit { electrodes: Some(self.electrodes.clone()), ..circuit }
    }
}
