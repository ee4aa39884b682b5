//! A circuit with its feeds placed and its metal meshed. Cheap enough to build for a dry run.

use crate::accuracy::{MeshSettings, Policy};
use crate::basis::Basis;
use crate::circuit::{Circuit, Via, Wire};
use crate::conductors::{Circuitry, ConductorModels, Conductors, ZProfiles, contact};
use crate::diagnostic::Diagnostic;
use crate::dielectrics::{Catalogue, Contrasts, Dielectrics, Scales};
use crate::enclosure::{Enclosure, clear_of_walls, with_wall_grounds};
use crate::integrals::{Cell, Element};
use crate::planes::PlanePieces;
use crate::ports::{self, CrossSection, FeedPlan, Placement, SourcePorts, WallPlan};
use crate::sections::{Reactance, Section, Shape, Shapes};
use crate::simplify::{Prepared, Simplified, prepare};
use crate::symmetry::Mirror;
use crate::variation::{Morph, other_mesh};
use crate::{meshing, scales, slot_modes, validity};
use planarem_geometry::{Quad, Rect, Ring, Vector};
use planarem_green::{Flow, Merging, ZProfile};
use planarem_media::{SPEED_OF_LIGHT, Stack, SurfaceImpedance, vacuum_wavenumber};
use planarem_mesh::{Mesh, MetalLayer, Spacing};
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Model {
    /// That of the kernels.
    pub stack: Stack,
    /// The same with the medium of every drawn dielectric.
    pub media: Stack,
    pub dielectrics: Dielectrics,
    pub z_profiles: Vec<ZProfile>,
    pub merging: Merging,
    pub surfaces: Vec<SurfaceImpedance>,
    /// Those of the mesh. Each feed has its own.
    pub sections: Vec<Section>,
    pub reactances: Vec<Reactance>,
    pub(crate) section_shapes: Vec<Shape>,
    /// A bound on the metal's RC time constants.
    pub charging_time: f64,
    /// The metal's resistance and its inductance, each times its conductance into the dielectrics that it touches.
    pub leakage: [f64; 2],
    /// The lowest frequency that is solved, and the highest.
    pub band: [f64; 2],
    pub policy: Policy,
    /// c of formulation.md (G23), for each region of the stack.
    pub plate_couplings: Vec<f64>,
    /// About how far a charge's field reaches before a ground takes it up.
    pub screening: f64,
    pub(crate) feeds: Vec<FeedPlan>,
    pub enclosure: Option<Enclosure>,
    /// In a box these take the place of the feeds.
    pub(crate) walls: Vec<WallPlan>,
    pub sources: SourcePorts,
    pub elements: Vec<Element>,
    pub basis: Basis,
    /// Those that the solver may use.
    pub mirrors: Vec<Mirror>,
    pub bounds: Rect,
    pub warnings: Vec<Diagnostic>,
    pub simplified: Vec<Simplified>,
    /// As they are solved.
    pub via_outlines: Vec<Ring>,
    /// Of each metal, and then of the vias.
    pub unknowns_by_part: Vec<usize>,
    /// Of each metal, and then of each body of a drawn dielectric.
    pub(crate) meshes: Vec<Mesh>,
    pub(crate) origin: Origin,
    /// The cells that are no metal's surface.
    hidden: Vec<Range<usize>>,
}

/// What its meshes were made from.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub settings: MeshSettings,
    pub layers: Vec<MetalLayer>,
    pub spacing: Spacing,
    sizes: meshing::CellSizes,
}

impl Model {
    /// `top_frequency` is the highest that will be solved.
    pub fn new(
        circuit: &Circuit,
        settings: &MeshSettings,
        top_frequency: f64,
    ) -> Result<Self, Diagnostic> {
        Self::build(circuit, settings, top_frequency, None)
    }

    /// With a `morph`, every choice is that of its model, and only the places differ.
    pub(crate) fn build(
        circuit: &Circuit,
        settings: &MeshSettings,
        top_frequency: f64,
        morph: Option<&Morph>,
    ) -> Result<Self, Diagnostic> {
        let earlier = morph.map(|own| own.model);
        let policy = settings.accuracy.policy();
        let sides =
            |via: &Via| policy.via_sides + 4 * usize::from(via.is_long(circuit, top_frequency));
        let vias = circuit
            .vias
            .iter()
            .map(|via| clear_of_walls(via.with_sides(sides(via)), circuit.walls))
            .collect();
        let circuit = &Circuit { vias, ports: with_wall_grounds(circuit), ..circuit.clone() };
        let (walls, densest) =
            (circuit.walls, vacuum_wavenumber(top_frequency) * circuit.stack.densest_er().sqrt());
        walls.map_or(Ok(()), |own| Enclosure::check(own, densest))?;
        let (rings, feeds, mut warnings) = ports::place(circuit)?;
        let fences = |feed| if walls.is_some() { Vec::new() } else { ports::fences(feed, circuit) };
        let fences: Vec<_> = feeds.iter().map(fences).collect();
        let posts = fences.iter().flatten().flat_map(|fence| &fence.posts);
        let nets = ports::nets_with_posts(circuit, &rings, posts.clone());
        let vias = circuit.vias.iter().chain(posts).cloned().collect();
        let circuit = &Circuit { vias, nets, ..circuit.clone() };
        let outlines = rings.iter().flatten().chain(circuit.vias.iter().flat_map(|via| &via.rings));
        let on_planes = circuit
            .lumped_ports()
            .flat_map(|(_, port)| port.terminals())
            .filter(|own| circuit.is_plane(own.metal()));
        let bounds = Rect::around(
            outlines
                .flatten()
                .copied()
                .chain(circuit.wires.iter().flat_map(Wire::outlines).flatten())
                .chain(on_planes.flat_map(|own| contact(&own))),
        )
        .ok_or_else(|| SourcePorts::no_contact(0))?;
        let lowest = scales::static_frequency(circuit, bounds.longer_side());
        let top = top_frequency.max(lowest);
        let settings = &MeshSettings { frequency: settings.frequency.max(lowest), ..*settings };
        let [shortest, meshed] = [top, settings.frequency]
            .map(|frequency| SPEED_OF_LIGHT / (frequency * circuit.stack.densest_er().sqrt()));
        let spacing = meshing::spacing(circuit, settings, meshed, bounds);
        let sizes = earlier.map_or_else(
            || meshing::CellSizes::new(circuit, settings, spacing, bounds.longer_side()),
            |own| own.origin.sizes.clone(),
        );
        let largest_cell = sizes.largest;
        warnings.extend(validity::review(&feeds, largest_cell, shortest, top)?);
        let fenced = feeds.iter().zip(&fences).filter(|_| walls.is_none());
        warnings.extend(
            fenced.filter_map(|(feed, own)| validity::loose_ground(circuit, feed, own, shortest)),
        );

        let prepared = |circuit: &Circuit, rings, sheets: &[Option<usize>], frame: Option<Rect>| {
            let models = ConductorModels::new(circuit, sheets, top, largest_cell, policy);
            (meshing::layers(circuit, (rings, frame), &models, &feeds, &sizes, meshed), models)
        };
        let scales = [top.max(settings.frequency), shortest.min(meshed), bounds.longer_side()];
        let share = (settings.simplify && settings.cell.is_none()).then_some(policy.omitted_share);
        let Prepared { circuit, layers, models, simplified } =
            prepare((circuit, rings), prepared, (scales, bounds), share);
        let circuit = &circuit;
        let on_wall = |feed: Placement| {
            if walls.is_some() { feed.with_grounds_on(circuit, &layers) } else { feed }
        };
        let feeds = Vec::from_iter(feeds.into_iter().map(on_wall));
        let spacing = earlier.map_or_else(
            || meshing::with_thin_layers(spacing, &layers, policy),
            |own| own.origin.spacing,
        );
        let scales = Scales { policy, wavelength: SPEED_OF_LIGHT / settings.frequency, bounds };
        let mut contrasts = Contrasts::new(circuit, &layers, &feeds, scales, &mut warnings);
        let mut layers = layers;
        layers.extend(contrasts.layers());
        let all_meshes = match morph {
            Some(own) => own.meshes(&layers)?,
            None => meshing::mesh(&layers, spacing, &mut warnings)?,
        };
        let (meshes, of_bodies) = all_meshes.split_at(circuit.metals.len());
        let origin = Origin { settings: *settings, layers, spacing, sizes: sizes.clone() };
        let layers = &origin.layers[..meshes.len()];
        warnings.extend(validity::coarse_for_slow_waves(
            circuit,
            &sizes,
            top,
            bounds.longer_side(),
        ));

        warnings.extend(validity::thin_layers(layers, spacing));
        let metals = models.metals.iter().enumerate();
        warnings.extend(metals.filter_map(|(metal, own)| {
            validity::coated_openings(circuit, metal, own.narrowest)
                .or_else(|| validity::inexact_cap(circuit, metal, own))
        }));
        let longest_segment = meshed / policy.segments_per_wavelength;
        let z_profiles =
            ZProfiles::new(circuit, &models, [longest_segment, shortest], &policy, &mut warnings);
        let of_metal = |metal: usize| {
            PlanePieces::new(
                if circuit.is_plane(metal) { &layers[metal].rings } else { &[] },
                metal,
                &feeds,
                bounds,
            )
        };
        let pieces = Vec::from_iter((0..layers.len()).map(of_metal));
        warnings.extend(slot_modes::review(circuit, layers, meshes, top));
        let mut conductors = Conductors::new(
            (circuit, &pieces),
            &models,
            &z_profiles,
            layers,
            meshes,
            spacing,
            &mut warnings,
        )?;

        circuit.electrodes.iter().try_for_each(|own| conductors.keep_only_charges(circuit, own))?;
        let mut unknowns_by_part = conductors.functions_by_part();
        let (mut catalogue, first_prism) = (conductors.take_catalogue(), conductors.elements.len());
        conductors.with_prisms(|prisms| {
            contrasts.fill(of_bodies.to_vec(), (circuit, layers), &mut catalogue, prisms)
        });
        let (prisms, untied) = (first_prism..conductors.elements.len(), conductors.functions.len());
        let mut shapes = Shapes::after(&catalogue.reactances);
        let bodies: Vec<_> = (0..layers.len())
            .map(|metal| conductors.body(metal, &models.surfaces, policy.section_growth))
            .collect();
        earlier.iter().for_each(|own| shapes.resume(&own.section_shapes, &bodies));
        let mut sections: Vec<_> = bodies
            .iter()
            .flatten()
            .flat_map(|&body| conductors.sections(body, &mut shapes))
            .collect();
        let with_section = |(number, (feed, fences)): (usize, (&Placement, Vec<_>))| {
            let ends = feed.conductors().filter_map(|strip| {
                let (metal, edge) = (strip.edge.metal, feed.port_edge(strip));
                let port = layers[metal].ports.iter().position(|port| port.edge == edge)?;
                Some((&conductors.ends[metal][port], bodies[metal]))
            });
            let at_wall =
                || WallPlan::period(ends.clone().take(feed.strips.len()).map(|own| own.0));
            let known = earlier.and_then(|own| own.feeds.get(number)).map(|own| own.section.period);
            let period = walls.map_or_else(|| known.unwrap_or(sizes.period(feed)), |_| at_wall());
            let prisms = contrasts.of_feed(feed, period, &conductors.elements, &mut catalogue);
            let section = CrossSection::new(
                feed,
                period,
                ends,
                (&fences, prisms),
                (circuit, &conductors),
                &mut shapes,
            );
            (feed.clone(), section)
        };
        let (placements, mut feeds) =
            (&feeds, Vec::from_iter(feeds.iter().zip(fences).enumerate().map(with_section)));
        let on_walls = feeds.extract_if(.., |_| walls.is_some());
        let on_walls =
            on_walls.map(|own| WallPlan::new(own, circuit, top, bounds.longer_side())).collect();
        conductors.add_ties(circuit, &pieces, feeds.iter().flat_map(|own| own.1.ties.clone()));
        unknowns_by_part[layers.len()] += conductors.functions.len() - untied;
        let ties = conductors.tie_feet(&Circuitry {
            circuit,
            pieces: &pieces,
            feeds: placements,
            bounds,
            largest_cell,
            prisms: prisms.clone(),
        })?;
        sections.extend(ties.sections);
        sections.append(&mut conductors.sections);
        let Conductors { elements, functions, loops, rims, hidden, .. } = conductors;
        let (Catalogue { z_profiles, reactances, .. }, dielectrics) =
            (catalogue, contrasts.dielectrics);
        let stack = circuit.stack.emptied(&dielectrics.emptied);
        let endless = &Circuit { stack: stack.clone(), ..circuit.clone() };
        let cells: Vec<Cell> = elements.iter().map(|element| element.cell).collect();
        let (basis, feeds, enclosure) = match earlier {
            None => (
                Basis::new(&cells, functions),
                FeedPlan::all(&feeds, (endless, &z_profiles), top, &cells, bounds),
                walls.map(|own| Enclosure::new(own, &elements, densest)),
            ),
            Some(own) => {
                let basis = own
                    .basis
                    .moved(cells.len(), functions)
                    .filter(|_| feeds.len() == own.feeds.len())
                    .ok_or_else(other_mesh)?;
                let feeds = own
                    .feeds
                    .iter()
                    .zip(feeds)
                    .map(|(own, placed)| own.moved(placed).ok_or_else(other_mesh));
                (
                    basis,
                    feeds.collect::<Result<_, _>>()?,
                    own.enclosure
                        .as_ref()
                        .zip(walls)
                        .map(|(own, walls)| own.moved(walls, &elements)),
                )
            }
        };
        let sources = match &circuit.electrodes {
            Some(own) => SourcePorts::of_electrodes(own.driven.len()),
            None => SourcePorts::new(circuit, &basis, loops, &ties.henries)?,
        };
        warnings.extend(sources.shorted());
        let drawn = layers.iter().filter(|layer| !layer.rings.is_empty());
        let to_plane = drawn.filter_map(|layer| meshing::clearance(&circuit.stack, layer.heights));
        Ok(Self {
            merging: Merging::new(&stack, &z_profiles),
            stack,
            media: circuit.stack.clone(),
            dielectrics,
            surfaces: models.surfaces,
            sections,
            reactances,
            section_shapes: shapes.all,
            charging_time: scales::charging_time(circuit),
            leakage: scales::leakage(circuit, bounds.longer_side()),
            band: [lowest, top],
            policy,
            plate_couplings: ports::plate_couplings(endless),
            screening: to_plane.reduce(f64::max).unwrap_or(largest_cell),
            feeds,
            z_profiles,
            sources,
            enclosure,
            walls: on_walls,
            mirrors: earlier.map_or_else(|| Mirror::all(&elements, &basis, walls), |_| Vec::new()),
            elements,
            basis,
            bounds,
            warnings,
            simplified,
            via_outlines: circuit
                .vias
                .iter()
                .flat_map(|via| via.rings.clone())
                .chain(circuit.wires.iter().flat_map(Wire::outlines))
                .collect(),
            unknowns_by_part,
            meshes: all_meshes,
            origin,
            hidden: [rims, hidden, vec![prisms]].concat(),
        })
    }

    /// A metal's cells, with the short leads that are added to ports too near a discontinuity.
    pub fn cells_of(&self, metal: usize) -> &[Quad] {
        &self.meshes[metal].cells
    }

    /// Whether two models of one circuit are the same in all that is solved.
    pub fn is_like(&self, other: &Self) -> bool {
        let cells = [self, other].map(|model| model.elements.iter().map(|element| element.cell));
        let [own, others] = cells;
        own.eq(others)
            && self.unknowns() == other.unknowns()
            && (self.sections.is_empty()
                || self.policy.section_growth == other.policy.section_growth)
    }

    /// Whether only the dense solvers hold it.
    pub fn needs_dense(&self) -> bool {
        self.enclosure.is_some() || self.dielectrics.unknowns > 0
    }

    /// Whether it has both electric currents and magnetic ones.
    pub fn is_crossed(&self) -> bool {
        let mut kinds = self.z_profiles.iter().map(|own| own.flow.is_magnetic());
        kinds.clone().any(|own| own) && kinds.any(|own| !own)
    }

    /// Whether a cell is a part of a metal or of an opening, and not a line that only the method has.
    pub fn is_shown(&self, cell: usize) -> bool {
        let flow = self.z_profiles[self.elements[cell].cell.z_profile as usize].flow;
        flow <= Flow::Opening && self.hidden.iter().all(|own| !own.contains(&cell))
    }

    /// The mesh's, then each semi-infinite feed's or the images in a box's walls.
    pub(crate) fn all_elements(&self) -> Vec<Element> {
        let of_feeds = self
            .feeds
            .iter()
            .flat_map(|own| &own.semi_infinite.cells)
            .map(|&own| Element::perfect(own));
        let images = self.enclosure.iter().flat_map(|own| &own.images.elements);
        self.elements.iter().copied().chain(of_feeds).chain(images.copied()).collect()
    }

    pub fn cells(&self) -> usize {
        self.elements.len()
    }

    pub fn unknowns(&self) -> usize {
        self.basis.len()
    }

    pub fn line_ports(&self) -> usize {
        self.feeds.iter().map(|feed| feed.placement.strips.len()).sum()
    }

    /// Of each feed: the cells across it, those that stand for all of it, and its waves.
    pub fn feed_sizes(&self) -> impl Iterator<Item = [usize; 3]> {
        self.feeds.iter().map(|FeedPlan { placement, section, semi_infinite, .. }| {
            [section.columns.len(), semi_infinite.cells.len(), 2 * placement.strips.len()]
        })
    }

    /// The right-hand sides: two waves for each line port, and each source.
    pub fn columns(&self) -> usize {
        2 * self.line_ports() + self.sources.solved.len()
    }

    pub fn densest_wavenumber(&self, frequency: f64) -> f64 {
        vacuum_wavenumber(frequency) * self.media.densest_er().sqrt()
    }

    /// Whether it is one sheet of rectangles along x and y, with currents along them.
    pub fn is_manhattan(&self) -> bool {
        let is_aligned = |axis: Vector| axis.x * axis.y == 0.0;
        let is_upright =
            |element: &Element| element.outline.is_none() && is_aligned(element.cell.axis);
        self.z_profiles.len() == 1
            && self.elements.iter().all(is_upright)
            && self.feeds.iter().all(|feed| is_aligned(feed.placement.outward))
            && self.basis.compressed().1.iter().all(|half| half.axis < 2)
    }

    /// The start of each conductor of each feed beyond the mesh, for a picture.
    pub fn feed_corridors(&self) -> Vec<Quad> {
        let shown = [0.0, self.bounds.longer_side() / 6.0];
        let of_feed = |FeedPlan { placement: feed, .. }: &FeedPlan| {
            feed.conductors().map(|strip| feed.corridor(strip, shown)).collect::<Vec<_>>()
        };
        self.feeds.iter().flat_map(of_feed).collect()
    }
}
