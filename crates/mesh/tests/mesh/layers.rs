//! Layers that face each other, and ground pours.

use crate::drawing::*;
use crate::invariants::check;
use crate::rows::ANGLES;
use planarem_geometry::*;
use planarem_mesh::*;

fn at_height(height: f64, shapes: &[Shape], degrees: f64) -> MetalLayer {
    let shapes: Vec<_> = shapes.iter().map(|shape| shape.mapped(turned(degrees))).collect();
    MetalLayer { heights: [height; 2], ..layer(&shapes) }
}

fn plane(height: f64, degrees: f64) -> MetalLayer {
    let plane = at_height(height, &[Shape::rectangle([-10.0, 10.0], [-8.0, 8.0])], degrees);
    MetalLayer { grounded: vec![Point::ZERO], ..plane }
}

fn trace(height: f64, degrees: f64) -> MetalLayer {
    at_height(height, &[Shape::rectangle([-7.0, 7.0], [0.3, 0.8])], degrees)
}

#[test]
fn close_plates_have_the_same_cells_where_they_overlap() {
    let bottom = at_height(0.0, &[Shape::rectangle([-2.0, 33.0], [-3.0, 32.0])], 0.0);
    for top in [Shape::rectangle([0.0, 30.0], [0.0, 30.0]), Shape::circle(Point::splat(14.0), 13.0)]
    {
        let top = MetalLayer {
            junctions: Shape::circle(Point::splat(9.0), 0.5).outlines,
            ..at_height(0.024, &[top], 0.0)
        };
        let layers = [bottom.clone(), top].map(|layer| MetalLayer { edge_scale: 5.0, ..layer });
        let meshes = mesh_layers(&layers, graded(6.0)).unwrap().layers;
        layers.iter().zip(&meshes).for_each(|(layer, mesh)| check(layer, mesh));
        assert!(meshes[1].cells.iter().all(|cell| meshes[0].cells.contains(cell)));
    }
}

#[test]
fn a_trace_is_imprinted_on_its_ground_but_not_through_it() {
    for degrees in ANGLES {
        let layers = [plane(0.0, degrees), plane(0.1, degrees), trace(0.2, degrees)];
        let meshes = mesh_layers(&layers, graded(2.0)).unwrap().layers;
        let beside = |mesh| sizes(cell_at(mesh, turned(degrees)(Point::new(0.4, 0.801))))[0];
        assert!((0.0125..0.1).contains(&beside(&meshes[1])), "{}", beside(&meshes[1]));
        assert!(beside(&meshes[0]) > 1.0);
    }
}

#[test]
fn facing_layers_that_cannot_be_meshed_together_are_reported() {
    let stack = |count: u8| {
        let triangle = Shape::polygon(vec![Point::ZERO, Point::X, Point::Y]);
        let plate =
            |level| at_height(0.01 * f64::from(level), std::slice::from_ref(&triangle), 0.0);
        (0..count).map(plate).collect::<Vec<_>>()
    };
    let mesh = |layers: &[MetalLayer]| mesh_layers(layers, Spacing::Uniform { cell: 0.5 }).unwrap();
    assert_eq!(mesh(&stack(64)).unmatched, []);
    // One triangulation holds at most 64 layers.
    let found = mesh(&stack(65));
    assert_eq!(found.unmatched, Vec::from_iter(0..65));
    stack(65).iter().zip(&found.layers).for_each(|(layer, mesh)| check(layer, mesh));
}

#[test]
fn distant_layers_are_meshed_as_if_alone() {
    let layers = [trace(0.0, 0.0), trace(3.0, 37.0)];
    for (layer, found) in layers.iter().zip(mesh_layers(&layers, graded(2.0)).unwrap().layers) {
        assert_eq!(found.cells, mesh(layer, graded(2.0)).cells);
    }
}

#[test]
fn a_coplanar_ground_has_full_rows_at_the_slot_and_a_modest_one_at_its_edge() {
    for degrees in ANGLES {
        let slots = [[-0.7, -0.5], [0.5, 0.7]].map(|y| cut(Shape::rectangle([-11.0, 8.0], y)));
        let shapes = [&[Shape::rectangle([-10.0, 10.0], [-12.0, 12.0])][..], &slots].concat();
        // The centre conductor ends in a short, so it is part of the grounded piece.
        let grounded = vec![turned(degrees)(Point::new(0.0, 5.0))];
        let layer = MetalLayer { grounded, ..at_height(0.0, &shapes, degrees) };
        let found = mesh(&layer, graded(2.1));
        check(&layer, &found);
        let row = |y: f64| sizes(cell_at(&found, turned(degrees)(Point::new(0.3, y))))[0];
        assert!(row(0.499) < 0.0142 && row(0.701) < 0.0142);
        assert!((0.3..0.6).contains(&row(11.999)), "{}", row(11.999));
    }
}

#[test]
fn vias_and_holes_cost_less_in_a_pour_than_in_a_signal() {
    let places = || {
        (0..100).map(|i| {
            Point::new(
                1.9 * f64::from(i % 10) - 8.6,
                0.07 * f64::from(i) + 0.75 * f64::from(i / 10) - 7.0,
            )
        })
    };
    let junctions = places().flat_map(|at| Shape::circle(at, 0.1).outlines).collect();
    let holes = places()
        .map(|Point { x, y }| cut(Shape::rectangle([x + 0.002 * y, x + 0.3], [y, y + 0.3])));
    let shapes: Vec<_> =
        [Shape::rectangle([-10.0, 10.0], [-8.0, 8.0])].into_iter().chain(holes).collect();
    let with_holes = MetalLayer { rings: layer(&shapes).rings, ..plane(0.0, 0.0) };
    for pour in [MetalLayer { junctions, ..plane(0.0, 0.0) }, with_holes] {
        let floating = MetalLayer { grounded: Vec::new(), ..pour.clone() };
        let [coarse, full] = [&pour, &floating].map(|pour| {
            mesh_layers(&[pour.clone(), trace(0.2, 0.0)], graded(2.0)).unwrap().layers.remove(0)
        });
        check(&pour, &coarse);
        let counts = [coarse, full].map(|mesh| mesh.interior_edges.len());
        // As a pour the plate needs 1,895 unknowns for 3,619 with the vias, and 7,170 for 13,308 with
        // the holes. The saving is bounded, since all that lies near the trace keeps its full rows.
        assert!(9 * counts[0] < 5 * counts[1], "{counts:?}");
    }
}

#[test]
fn strips_across_a_narrow_gap_have_their_cells_in_step() {
    for overhang in [0.3, 1.1, 2.9] {
        let strips = [([0.0, 30.0], [0.0, 0.2]), ([-0.7, 30.0 + overhang], [0.3, 1.0])];
        let layer = layer(&strips.map(|(x, y)| Shape::rectangle(x, y)));
        let found = mesh(&layer, graded(2.0));
        check(&layer, &found);
        for x in [4.0, 9.3, 15.1, 26.0] {
            let [below, above] = [0.199, 0.301].map(|y| cell_at(&found, Point::new(x, y)).bounds());
            assert_eq!(below.interval(0), above.interval(0));
        }
    }
}
