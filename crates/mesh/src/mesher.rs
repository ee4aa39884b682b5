//! Meshes all the metal layers of a circuit, and chooses the mesher for each group of pieces.

use crate::assemble::Submesh;
use crate::error::{MeshError, check_cell_count};
use crate::features::Metal;
use crate::fold::Fold;
use crate::groups::{Group, groups};
use crate::layer::MetalLayer;
use crate::manhattan::Blocks;
use crate::mesh::Mesh;
use crate::size_field::SizeField;
use crate::spacing::Spacing;
use crate::unstructured;
use planarem_geometry::{perimeter, ring_area};
use rayon::prelude::*;

/// With more blocks than this for each edge, a Manhattan pour may need fewer cells unstructured.
/// The value only decides whether that is tried.
const BLOCKS_PER_EDGE: usize = 8;
const GROUPS_PER_THREAD: usize = 2;

#[derive(Debug)]
pub struct Meshes {
    /// The mesh of each layer.
    pub layers: Vec<Mesh>,
    /// The layers whose metal faces another's closely, but could only be meshed alone. Their cells
    /// do not match, so the capacitance between them is less accurate.
    pub unmatched: Vec<usize>,
}

/// `layers` are given from the bottom up.
pub fn mesh_layers(layers: &[MetalLayer], spacing: Spacing) -> Result<Meshes, MeshError> {
    check_cell_count(fewest_cells(layers, spacing.largest_cell()))?;
    let metals: Vec<_> = layers.par_iter().map(Metal::new).collect();
    let fields = SizeField::of_layers(&metals, spacing);
    let mut groups = groups(&metals, &fields);
    // Rectangles alone come out symmetric as they are.
    let is_general = groups.iter().flat_map(Group::edges).any(|[a, b]| a.x != b.x && a.y != b.y);
    let fold = if is_general { Fold::new(&metals, &fields, &groups) } else { Fold::default() };
    let count = groups.len();
    let mut submeshes = vec![Submesh::default(); layers.len()];
    let mut is_unmatched = vec![false; layers.len()];
    // A few at a time, so that too many cells are refused before they are made.
    let at_once = GROUPS_PER_THREAD * rayon::current_num_threads();
    for (batch, groups) in groups.chunks_mut(at_once).enumerate() {
        let of_group = |group: &mut Group| {
            let [through, beside] = fold.split(group)?;
            group.fold = through;
            let (parts, is_alone) = match mesh_group(group) {
                Err(MeshError::Triangulation { .. }) if group.members.len() > 1 => {
                    (mesh_members_alone(group), true)
                }
                together => (together, false),
            };
            Some((
                parts.map(|all| Vec::from_iter(all.into_iter().map(|own| beside.unfolded(own)))),
                is_alone,
            ))
        };
        let meshed: Vec<_> = groups.par_iter_mut().with_max_len(1).map(of_group).collect();
        for ((group, meshed), done) in groups.iter().zip(meshed).zip(batch * at_once + 1..) {
            let Some((parts, is_alone)) = meshed else { continue };
            for (member, part) in group.members.iter().zip(parts?) {
                is_unmatched[member.layer] |= is_alone;
                submeshes[member.layer].append(part);
            }
            let cells = cell_count(&submeshes) as f64;
            check_cell_count(cells)
                .or_else(|_| check_cell_count(cells * count as f64 / done as f64))?;
        }
    }
    let meshes =
        submeshes.into_par_iter().zip(&metals).map(|(cells, metal)| cells.into_mesh(metal));
    let unmatched = (0..layers.len()).filter(|&layer| is_unmatched[layer]).collect();
    Ok(Meshes { layers: meshes.collect(), unmatched })
}

fn fewest_cells(layers: &[MetalLayer], largest_cell: f64) -> f64 {
    let (mut by_area, mut by_perimeter) = (0.0, 0.0);
    for layer in layers {
        let cell =
            layer.volume.filter(|own| !own.is_covered).map_or(largest_cell, |own| own.largest_cell);
        by_area += layer.rings.iter().map(|ring| ring_area(ring)).sum::<f64>() / (cell * cell);
        by_perimeter += layer.rings.iter().map(|ring| perimeter(ring)).sum::<f64>() / cell / 4.0;
    }
    f64::max(by_area, by_perimeter)
}

fn cell_count(submeshes: &[Submesh]) -> usize {
    submeshes.iter().map(|submesh| submesh.cells.len()).sum()
}

/// One submesh for each member.
fn mesh_group(group: &Group) -> Result<Vec<Submesh>, MeshError> {
    let Some(blocks) = Blocks::new(group) else { return unstructured::mesh(group) };
    let manhattan = blocks.mesh(group);
    // In a pour, every corner's lines run to the far side and cross those of all the others.
    let is_pour = group.members.len() > 1 || !group.members[0].metal.layer.grounded.is_empty();
    if !is_pour || !blocks.outnumber(BLOCKS_PER_EDGE * group.edges().count()) {
        return manhattan;
    }
    match (manhattan, unstructured::mesh(group)) {
        (Ok(manhattan), Ok(other)) if cell_count(&manhattan) >= cell_count(&other) => Ok(other),
        (manhattan, other) => manhattan.or(other),
    }
}

fn mesh_members_alone(group: &Group) -> Result<Vec<Submesh>, MeshError> {
    let groups = group
        .members
        .iter()
        .map(|member| Group { members: vec![member.clone()], fold: group.fold });
    groups.map(|alone| Ok(unstructured::mesh(&alone)?.remove(0))).collect()
}
