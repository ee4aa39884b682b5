//! Keeps a drawing's mirror symmetry, which the unstructured mesher's choices would break: only one side of
//! each mirror is meshed, and then reflected.

use crate::assemble::Submesh;
use crate::features::Metal;
use crate::groups::{Group, Member};
use crate::mesh::CellSide;
use crate::size_field::SizeField;
use planarem_geometry::segment::{middle, point_along};
use planarem_geometry::{Point, Quad, Rect, Segment};

/// Images agree to this fraction of the drawing's size.
const ROUNDING: f64 = 1e-7;

/// The mirrors that reverse x and y. Their greater sides are meshed.
#[derive(Clone, Copy, Default)]
pub struct Fold {
    axes: [bool; 2],
    center: Point,
    slack: f64,
}

impl Fold {
    /// Those that the outlines, ports, cuts and size fields all have.
    pub fn new(metals: &[Metal], fields: &[SizeField], groups: &[Group]) -> Self {
        let bounds = groups.iter().map(Group::bounds).reduce(Rect::union).unwrap_or_default();
        let none = Self {
            axes: [false; 2],
            center: bounds.center(),
            slack: ROUNDING * bounds.longer_side(),
        };
        let holds = |axis: usize| {
            groups.iter().all(|group| none.has_image(axis, group))
                && metals.iter().all(|own| {
                    let cuts = &own.layer.cuts;
                    cuts.iter()
                        .all(|&cut| cuts.iter().any(|&other| none.are_images(axis, cut, other)))
                })
                && fields
                    .iter()
                    .all(|own| own.is_kept_by(|point| none.image(axis, point), none.slack))
        };
        Self { axes: [0, 1].map(holds), ..none }
    }

    fn image(&self, axis: usize, mut point: Point) -> Point {
        point[axis] = 2.0 * self.center[axis] - point[axis];
        point
    }

    fn are_images(&self, axis: usize, own: Segment, [c, d]: Segment) -> bool {
        let [a, b] = own.map(|end| self.image(axis, end));
        a.distance(c).max(b.distance(d)).min(a.distance(d).max(b.distance(c))) <= self.slack
    }

    fn straddles(&self, axis: usize, group: &Group) -> bool {
        let [low, high] = group.bounds().interval(axis);
        low < self.center[axis] + self.slack && self.center[axis] - self.slack < high
    }

    /// A group that the mirror passes through must be its own image.
    fn has_image(&self, axis: usize, group: &Group) -> bool {
        let is_own_image = self.straddles(axis, group);
        group.members.iter().all(|Member { metal: Metal { outline, .. }, pieces, .. }| {
            let mut edges = pieces
                .iter()
                .flat_map(|&piece| &outline.edges[outline.pieces[piece].edges.clone()]);
            edges.all(|edge| {
                let place = Rect::at(self.image(axis, middle(edge.segment))).grown(self.slack);
                outline.index.touching(place).map(|other| &outline.edges[other]).any(|other| {
                    self.are_images(axis, edge.segment, other.segment)
                        && edge.port.is_some() == other.port.is_some()
                        && (!is_own_image || pieces.binary_search(&other.piece).is_ok())
                })
            })
        })
    }

    fn mirrors(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        let axes = self.axes;
        (0..2).filter(move |&axis| axes[axis])
    }

    /// The mirrors that pass through `group`, and the others. `None` if it is the image of another group.
    pub fn split(self, group: &Group) -> Option<[Self; 2]> {
        let through = [0, 1].map(|axis| self.axes[axis] && self.straddles(axis, group));
        let beside = Self { axes: [0, 1].map(|axis| self.axes[axis] && !through[axis]), ..self };
        beside.keeps(group.bounds().center()).then_some([Self { axes: through, ..self }, beside])
    }

    pub fn is_empty(&self) -> bool {
        self.axes == [false; 2]
    }

    pub fn keeps(&self, point: Point) -> bool {
        self.mirrors().all(|axis| point[axis] > self.center[axis])
    }

    fn snapped(&self, mut point: Point) -> Point {
        for axis in self.mirrors() {
            if (point[axis] - self.center[axis]).abs() <= self.slack {
                point[axis] = self.center[axis];
            }
        }
        point
    }

    /// Whether a segment lies along a mirror.
    pub fn is_seam(&self, segment: Segment) -> bool {
        self.mirrors()
            .any(|axis| segment.iter().all(|&end| self.snapped(end)[axis] == self.center[axis]))
    }

    /// Where a segment meets the mirror, if it does.
    fn crossing(&self, axis: usize, segment: Segment) -> Option<Point> {
        let [a, b] = segment.map(|end| self.snapped(end)[axis] - self.center[axis]);
        (a * b <= 0.0 && a != b).then(|| self.snapped(point_along(segment, a / (a - b))))
    }

    /// The part that is meshed.
    pub fn clipped(&self, segment: Segment) -> Option<Segment> {
        let clip = |own: Segment, axis: usize| {
            let [a, b] = own.map(|end| {
                if end[axis] < self.center[axis] { self.crossing(axis, own) } else { Some(end) }
            });
            Some([a?, b?]).filter(|[a, b]| a.distance(*b) > self.slack)
        };
        self.mirrors().try_fold(segment.map(|end| self.snapped(end)), clip)
    }

    /// Where the mirrors pass through a member's metal. They close the outline of the part that is meshed.
    pub fn seams(&self, member: &Member) -> Vec<Segment> {
        let of_mirror = |axis: usize| {
            let mut points: Vec<_> =
                member.edges().filter_map(|edge| self.crossing(axis, edge)).collect();
            points.sort_by(|a, b| a[1 - axis].total_cmp(&b[1 - axis]));
            let spans = points.windows(2).map(|ends| [ends[0], ends[1]]);
            let is_metal = |span: &Segment| {
                span[0].distance(span[1]) > self.slack && member.holds(middle(*span))
            };
            Vec::from_iter(spans.filter(is_metal).filter_map(|span| self.clipped(span)))
        };
        self.mirrors().flat_map(of_mirror).collect()
    }

    /// With the images of its cells, which join it along the seams.
    pub fn unfolded(&self, mut part: Submesh) -> Submesh {
        let mapped = |cell: &Quad, by: &dyn Fn(Point) -> Point| {
            Vec::from_iter(cell.corners().iter().copied().map(by))
        };
        part.cells
            .iter_mut()
            .for_each(|cell| *cell = Quad::new(&mapped(cell, &|own| self.snapped(own))));
        for axis in self.mirrors() {
            let (count, mut images) = (part.cells.len(), Vec::new());
            for number in 0..count {
                let mut corners = mapped(&part.cells[number], &|own| self.image(axis, own));
                corners.reverse();
                part.cells.push(Quad::new(&corners));
            }
            let image = |&CellSide { cell, side }: &CellSide| {
                let corners = part.cells[cell].corners().len();
                CellSide { cell: count + cell, side: (2 * corners - 2 - side) % corners }
            };
            for sides in &mut part.edges {
                let ends = part.cells[sides[0].cell].side(sides[0].side);
                match ends.iter().all(|end| end[axis] == self.center[axis]) {
                    true => sides.push(image(&sides[0])),
                    false => images.push(sides.iter().map(image).collect()),
                }
            }
            part.edges.append(&mut images);
        }
        part
    }
}
