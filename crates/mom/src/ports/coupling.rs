//! The rows and columns that the ports add to the mesh's matrix, formulation.md (P8).
//!
//! A wave is its semi-infinite line, and the half-rooftops that carry its current on into the mesh.
//! With P line ports there are 2P waves: the outgoing one of every mode, feed by feed, and then the
//! incoming ones. The sources in the mesh follow them, each as 50 V.

use super::feed::Feed;
use super::modes::Modes;
use super::waves::Direction;
use crate::basis::{Basis, Crossing};
use crate::integrals::{Current, Field, Sources, reactions};

use planarem_linalg::{DeviceResult, Matrix};
use planarem_media::REFERENCE_OHMS;
use rayon::prelude::*;

type FeedFields<'a> = &'a dyn Fn(Sources, usize) -> DeviceResult<Vec<Field>>;
type MeshFields<'a> = &'a dyn Fn(Sources) -> DeviceResult<Vec<Field>>;

pub struct PortBlocks<V> {
    /// B: the basis functions tested against each wave.
    pub rhs: V,
    /// C: by test wave and source wave.
    pub ports: Matrix,
    /// By cell and wave, the current that the wave takes out of the mesh.
    pub divergences: Matrix,
}

/// One feed's waves, the outgoing and then the incoming ones. Everything is by cell and wave.
struct IncidentField {
    /// The rows and columns of C.
    numbers: Vec<usize>,
    on_line: Vec<Current>,
    port_cells: Vec<u32>,
    at_port_plane: Vec<Current>,
    /// On the mesh and on earlier feeds.
    of_line: Vec<Field>,
    /// On the mesh, with that of the half-rooftops.
    whole: Vec<Field>,
}

fn by_cell(waves: &[Vec<Current>]) -> Vec<Current> {
    (0..waves[0].len()).flat_map(|cell| waves.iter().map(move |wave| wave[cell])).collect()
}

impl IncidentField {
    /// `firsts` are the numbers of the first mode's outgoing and incoming wave.
    fn new(
        feed: &Feed,
        Modes { modes, .. }: &Modes,
        firsts: [usize; 2],
        feed_fields: FeedFields,
        mesh_fields: MeshFields,
    ) -> DeviceResult<Self> {
        let waves: Vec<_> =
            Direction::BOTH.iter().flat_map(|&way| modes.iter().map(move |m| (m, way))).collect();
        let (on_line, at_port_plane): (Vec<_>, Vec<_>) = (waves.par_iter())
            .map(|&(mode, way)| (feed.on_line(mode, way), feed.at_port_plane(mode, way)))
            .unzip();
        let (cells, on_line, count) = (&feed.line_cells(), by_cell(&on_line), modes.len());
        let mut of_line = feed_fields(Sources { cells, currents: &on_line }, feed.first_cell)?;
        if feed.placement.fade.is_some() {
            for (fields, &seen) in of_line.chunks_mut(2 * count).zip(&feed.semi_infinite.visibility)
            {
                fields.iter_mut().for_each(|field| *field = field.scaled(seen.into()));
            }
        }
        let (port_cells, currents) = (feed.port_cells(), &by_cell(&at_port_plane[..count]));
        let outgoing = mesh_fields(Sources { cells: &port_cells, currents })?;
        let of_wave = |(index, &(mut field)): (usize, &Field)| {
            let (cell, wave) = (index / (2 * count), index % (2 * count));
            field.add_scaled(waves[wave].1.sign().into(), &outgoing[cell * count + wave % count]);
            field
        };
        let whole = of_line[..2 * outgoing.len()]
            .par_iter()
            .enumerate()
            .with_min_len(8192)
            .map(of_wave)
            .collect();
        let numbers = firsts.into_iter().flat_map(|first| first..first + count).collect();
        let at_port_plane = by_cell(&at_port_plane);
        Ok(Self { numbers, on_line, port_cells, at_port_plane, of_line, whole })
    }

    /// The reactions of the half-rooftops with the `fields` of so many waves on the mesh.
    fn seen_at_port_plane(&self, fields: &[Field], waves: usize) -> Matrix {
        let cells = self.port_cells.iter().map(|&cell| &fields[cell as usize * waves..][..waves]);
        let fields: Vec<_> = cells.flatten().copied().collect();
        reactions((&self.at_port_plane, self.numbers.len()), (&fields, waves))
    }
}

impl PortBlocks<Matrix> {
    pub(crate) fn new(
        basis: &Basis,
        source_ports: &[usize],
        feeds: &[Feed],
        modes: &[Modes],
        feed_fields: FeedFields,
        mesh_fields: MeshFields,
    ) -> DeviceResult<Self> {
        let count: usize = modes.iter().map(|modes| modes.modes.len()).sum();
        let width = 2 * count + source_ports.len();
        let [rhs, ports, divergences] =
            [basis.len(), width, basis.cells].map(|rows| Matrix::zeros(rows, width));
        let mut blocks = Self { rhs, ports, divergences };
        for &Crossing { function, port, fraction } in &basis.crossings {
            let column = 2 * count + source_ports.partition_point(|&other| other < port);
            blocks.rhs[(function, column)] -= fraction * REFERENCE_OHMS;
        }
        let (mut incident, mut first) = (Vec::<IncidentField>::new(), 0);
        for (feed, modes) in feeds.iter().zip(modes) {
            let own =
                IncidentField::new(feed, modes, [first, count + first], feed_fields, mesh_fields)?;
            let waves = own.numbers.len();
            blocks.add([&own, &own], &modes.reactions);
            for (index, earlier) in incident.iter().enumerate() {
                if !feed.crossed.contains(&index) {
                    let fields = &own.of_line[feeds[index].first_cell * waves..];
                    let both =
                        reactions((&earlier.on_line, earlier.numbers.len()), (fields, waves));
                    blocks.add([earlier, &own], &both);
                    blocks.add([&own, earlier], &both.transpose().to_owned());
                }
            }
            let tested = basis.tested(&own.whole, waves);
            for (wave, &number) in own.numbers.iter().enumerate() {
                blocks.rhs.col_mut(number).copy_from(tested.col(wave));
                for (currents, &cell) in own.at_port_plane.chunks(waves).zip(&own.port_cells) {
                    blocks.divergences[(cell as usize, number)] += currents[wave].divergence;
                }
            }
            first += modes.modes.len();
            incident.push(own);
        }
        for (tested, driven) in incident.iter().flat_map(|a| incident.iter().map(move |b| (a, b))) {
            let waves = driven.numbers.len();
            blocks.add([tested, driven], &tested.seen_at_port_plane(&driven.whole, waves));
            let of_line = tested.seen_at_port_plane(&driven.of_line, waves);
            blocks.add([driven, tested], &of_line.transpose().to_owned());
        }
        Ok(blocks)
    }

    fn add(&mut self, [tests, sources]: [&IncidentField; 2], reactions: &Matrix) {
        for (column, &source) in reactions.col_iter().zip(&sources.numbers) {
            for (reaction, &test) in column.iter().zip(&tests.numbers) {
                self.ports[(test, source)] += reaction;
            }
        }
    }
}
