//! Gathers the pieces that face each other closely. They have one coarse mesh, since charge on
//! cells that are out of step cannot cancel across a thin gap.

use crate::features::Metal;
use crate::fold::Fold;
use crate::numeric::greatest;
use crate::size_field::SizeField;
use crate::spacing::SLACK;
use planarem_geometry::segment::{distance_between, middle};
use planarem_geometry::{DisjointSets, Point, Rect, Segment};

/// Pieces that are meshed together.
pub struct Group<'a> {
    /// One for each layer that the group is on, from the bottom up.
    pub members: Vec<Member<'a>>,
    /// The mirrors that pass through it.
    pub fold: Fold,
}

/// What a group holds of one layer.
#[derive(Clone)]
pub struct Member<'a> {
    pub layer: usize,
    pub metal: &'a Metal<'a>,
    pub field: &'a SizeField,
    /// The numbers of the pieces in the layer's outline, ascending.
    pub pieces: Vec<usize>,
    pub cuts: Vec<Segment>,
}

impl Member<'_> {
    pub fn edges(&self) -> impl Iterator<Item = Segment> + Clone + '_ {
        let outline = &self.metal.outline;
        self.pieces.iter().flat_map(|&piece| outline.segments(outline.pieces[piece].edges.clone()))
    }

    pub fn holds(&self, point: Point) -> bool {
        let piece = self.metal.outline.piece_at(point);
        piece.is_some_and(|piece| self.pieces.binary_search(&piece).is_ok())
    }
}

impl Group<'_> {
    pub fn edges(&self) -> impl Iterator<Item = Segment> + Clone + '_ {
        self.members.iter().flat_map(Member::edges)
    }

    pub fn cuts(&self) -> impl Iterator<Item = Segment> + '_ {
        self.members.iter().flat_map(|member| member.cuts.iter().copied())
    }

    /// In the part that is meshed.
    pub fn holds(&self, point: Point) -> bool {
        self.fold.keeps(point) && self.members.iter().any(|member| member.holds(point))
    }

    pub fn has_piece(&self, (layer, piece): (usize, usize)) -> bool {
        self.members.iter().any(|m| m.layer == layer && m.pieces.binary_search(&piece).is_ok())
    }

    pub fn bounds(&self) -> Rect {
        Rect::around(self.edges().flatten()).unwrap_or_default()
    }

    pub fn largest_cell(&self) -> f64 {
        self.members[0].field.grading.largest_cell
    }
}

pub fn groups<'a>(metals: &'a [Metal<'a>], fields: &'a [SizeField]) -> Vec<Group<'a>> {
    let mut firsts = vec![0];
    for metal in metals {
        firsts.push(firsts[firsts.len() - 1] + metal.outline.pieces.len());
    }
    let mut sets = DisjointSets::new(firsts[metals.len()]);
    for (own, other) in (0..metals.len()).flat_map(|a| (0..metals.len()).map(move |b| (a, b))) {
        let volumes =
            Vec::from_iter([own, other].into_iter().filter_map(|layer| metals[layer].layer.volume));
        if own != other && volumes.len() < 2 && volumes.iter().all(|own| own.is_covered) {
            for (a, b) in facing_pieces(&metals[own], &metals[other], &fields[own]) {
                sets.join(firsts[own] + a, firsts[other] + b);
            }
        }
    }
    let leaders = sets.leaders();
    let mut groups: Vec<_> =
        leaders.iter().map(|_| Group { members: Vec::new(), fold: Fold::default() }).collect();
    for (layer, (metal, field)) in metals.iter().zip(fields).enumerate() {
        let mut cuts = vec![Vec::new(); metal.outline.pieces.len()];
        for &cut in &metal.layer.cuts {
            if let Some(piece) = metal.outline.piece_near(middle(cut)) {
                cuts[piece].push(cut);
            }
        }
        for (piece, cuts) in cuts.into_iter().enumerate() {
            let members = &mut groups[leaders[firsts[layer] + piece]].members;
            match members.last_mut().filter(|member| member.layer == layer) {
                Some(member) => {
                    member.pieces.push(piece);
                    member.cuts.extend(cuts);
                }
                None => members.push(Member { layer, metal, field, pieces: vec![piece], cuts }),
            }
        }
    }
    groups.retain(|group| !group.members.is_empty());
    groups
}

/// The pairs in which an edge of `own` lies over or near a piece of `other`, and could refine it.
fn facing_pieces(own: &Metal, other: &Metal, field: &SizeField) -> Vec<(usize, usize)> {
    let gap = own.layer.gap_to(other.layer);
    let finest = SLACK * field.grading.interlayer_floor(gap);
    let mut pairs = Vec::new();
    if finest >= field.grading.largest_cell {
        return pairs;
    }
    let (ours, theirs) = (&own.outline, &other.outline);
    // Across a wider gap than itself, a track's cells do not show.
    let is_wide =
        |own: usize, other: usize| ours.width_behind(own).max(theirs.width_behind(other)) > finest;
    for (index, piece) in ours.pieces.iter().enumerate() {
        let corner = ours.edges[piece.edges.start].segment[0];
        let is_wide = |_: &usize| {
            2.0 * theirs.index.distance(corner) > finest
                || theirs.index.nearest(corner).is_some_and(|edge| is_wide(piece.edges.start, edge))
        };
        pairs.extend(theirs.piece_at(corner).filter(is_wide).map(|under| (index, under)));
    }
    for (index, edge) in ours.edges.iter().enumerate() {
        for near in theirs.index.touching(Rect::spanning(edge.segment).grown(finest)) {
            let (pair, segment) =
                ((edge.piece, theirs.edges[near].piece), theirs.edges[near].segment);
            if pairs.last() != Some(&pair)
                && distance_between(edge.segment, segment) <= finest
                && is_wide(index, near)
            {
                pairs.push(pair);
            }
        }
    }
    pairs.retain(|&(a, b)| {
        let sizes =
            [ours.pieces[a].bounds, theirs.pieces[b].bounds].map(|r| r.size().min_element());
        finest < greatest(sizes) && !own.is_blurred(a, gap) && !other.is_blurred(b, gap)
    });
    pairs
}
