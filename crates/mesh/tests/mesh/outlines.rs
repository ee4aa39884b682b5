//! Random outlines, with their tips, slivers, holes and contacts.

use crate::drawing::*;
use crate::invariants::check;
use planarem_geometry::*;
use planarem_mesh::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Whole numbers make edges and corners meet exactly.
fn point() -> impl Strategy<Value = Point> {
    prop_oneof![[0.0..6.0, 0.0..6.0], [0..6u8, 0..6u8].prop_map(|point| point.map(f64::from))]
        .prop_map(Point::from_array)
}

fn rectangle() -> impl Strategy<Value = Shape> {
    let size = || prop_oneof![0.05..3.0, (1..4u8).prop_map(f64::from)];
    (point(), size(), size())
        .prop_map(|(Point { x, y }, w, h)| Shape::rectangle([x, x + w], [y, y + h]))
}

fn any_shape() -> impl Strategy<Value = Shape> {
    let bend = (point(), 0.5..3.0, 30.0..300.0, 0.05..0.9).prop_map(|(at, radius, end, width)| {
        Shape::path(&arc(radius, [0.0, end]), width).unwrap().mapped(|p| p + at)
    });
    prop_oneof![
        rectangle(),
        [point(), point(), point()].prop_map(|corners| Shape::polygon(corners.into())),
        (point(), 0.05..2.5).prop_map(|(center, radius)| Shape::circle(center, radius)),
        ([point(), point(), point()], 0.02..0.8)
            .prop_filter_map("turns back", |(points, width)| Shape::path(&points, width).ok()),
        bend,
    ]
}

fn layer_of(shape: impl Strategy<Value = Shape>) -> impl Strategy<Value = MetalLayer> {
    let shapes = prop::collection::vec((shape, prop::bool::weighted(0.3)), 1..6);
    let extras = (any::<[bool; 3]>(), prop::collection::vec(point(), 0..3));
    (shapes, extras).prop_filter_map(
        "no metal",
        |(shapes, ([has_walls, is_ground, has_port], vias))| {
            let shapes: Vec<_> =
                shapes.into_iter().map(|(shape, cut)| Shape { cut, ..shape }).collect();
            let rings = merge(&shapes, 1e-4).ok()?.rings;
            let edge = edges(rings.first()?).max_by(|a, b| length(*a).total_cmp(&length(*b)))?;
            Some(MetalLayer {
                walls: None,
                volume: None,
                bystanders: Vec::new(),
                idle_holes: Vec::new(),
                slow_wave: Default::default(),
                crowding: None,
                thin_layer: None,
                is_opening: false,
                has_only_bridges: false,
                heights: [0.0, if has_walls { 0.02 } else { 0.0 }],
                has_walls,
                edge_scale: 1.0,
                ports: has_port
                    .then_some(PortEdge { port: None, edge, period: 0.4 })
                    .into_iter()
                    .collect(),
                junctions: vias
                    .into_iter()
                    .flat_map(|at| Shape::circle(at, 0.07).outlines)
                    .collect(),
                long_vias: Vec::new(),
                contacts: Vec::new(),
                grounded: is_ground.then_some(edge[0]).into_iter().collect(),
                cuts: Vec::new(),
                rings,
            })
        },
    )
}

fn any_layer() -> impl Strategy<Value = MetalLayer> {
    prop_oneof![1 => layer_of(rectangle()), 3 => layer_of(any_shape())]
}

fn sorted_areas(mesh: &Mesh) -> Vec<f64> {
    let mut areas: Vec<_> = mesh.cells.iter().map(|cell| ring_area(cell.corners())).collect();
    areas.sort_by(f64::total_cmp);
    areas
}

fn have_equal_cells(a: &Mesh, b: &Mesh) -> bool {
    let [a, b] = [a, b].map(sorted_areas);
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a / b - 1.0).abs() < 1e-5)
}

fn mapped(layer: &MetalLayer, map: impl Fn(Point) -> Point) -> MetalLayer {
    let rings = layer.rings.iter().map(|ring| ring.iter().copied().map(&map).collect());
    MetalLayer { rings: rings.collect(), edge_scale: layer.edge_scale, ..MetalLayer::default() }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(24, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_outline_is_covered(layer in any_layer(), largest_cell in 0.5..4.0) {
        check(&layer, &mesh(&layer, graded(largest_cell)));
    }



    #[test]
    fn a_uniform_mesh_keeps_to_its_cell(layer in any_layer()) {
        let found = mesh(&layer, Spacing::Uniform { cell: 0.6 });
        check(&layer, &found);
        prop_assert!(found.cells.iter().all(|cell| sizes(cell)[1] < 0.600_01));
    }

    #[test]
    fn any_stack_is_covered(
        mut layers in prop::collection::vec(any_layer(), 2..4),
        pitch in prop::sample::select(vec![0.0201, 0.2]),
    ) {
        for (level, layer) in layers.iter_mut().enumerate() {
            layer.heights = layer.heights.map(|height| height + pitch * level as f64);
        }
        let meshes = mesh_layers(&layers, graded(1.5)).unwrap().layers;
        layers.iter().zip(&meshes).for_each(|(layer, mesh)| check(layer, mesh));
    }

    #[test]
    fn rounding_does_not_change_the_mesh(layer in any_layer()) {
        let noisy = |point: Point| point.map(|v| v * (1.0 + 1e-13 * (1e4 * v).sin()));
        let [a, b] = [mapped(&layer, |point| point), mapped(&layer, noisy)];
        prop_assert!(have_equal_cells(&mesh(&a, graded(1.0)), &mesh(&b, graded(1.0))));
    }

    #[test]
    fn a_manhattan_outline_turned_by_a_right_angle_gets_the_turned_mesh(
        layer in layer_of(rectangle()),
    ) {
        let [a, b] = [mapped(&layer, |point| point), mapped(&layer, Point::perp)];
        prop_assert!(have_equal_cells(&mesh(&a, graded(0.9)), &mesh(&b, graded(0.9))));
    }
}

#[test]
fn a_mesh_that_is_far_too_large_is_refused() {
    for shape in [Shape::circle(Point::ZERO, 1e3), Shape::rectangle([0.0, 1e4], [0.0, 1e-3])] {
        let error = mesh_layers(&[layer(&[shape])], graded(0.01)).unwrap_err();
        assert!(matches!(error, MeshError::TooLarge { unknowns } if unknowns > CELL_LIMIT as f64));
    }
}

#[test]
fn an_outline_that_cannot_be_triangulated_is_an_error_of_its_own() {
    // Seen from the triangle's middle, its first two vertices are one.
    let ring = vec![Point::new(0.0, 1e-18), Point::new(1e-18, 0.0), Point::X, Point::Y];
    let layers = [MetalLayer::default(), MetalLayer { rings: vec![ring], ..MetalLayer::default() }];
    let error = mesh_layers(&layers, Spacing::Uniform { cell: 0.5 }).unwrap_err();
    let whole = Rect::spanning([Point::ZERO, Point::ONE]);
    assert!(matches!(error, MeshError::Triangulation { layer: 1, bounds } if bounds == whole));
}

#[test]
fn the_narrowest_feature_is_a_width_or_a_gap() {
    let disc = || Shape::circle(Point::ZERO, 5.0);
    let cases = [
        (vec![disc()], 10.0),
        (vec![disc(), cut(Shape::circle(Point::ZERO, 4.4))], 0.6),
        (vec![disc(), Shape::rectangle([5.1, 9.0], [-0.5, 0.5])], 0.1),
        (
            vec![
                Shape::rectangle([0.0, 3.0], [0.0, 1.0]),
                Shape::rectangle([3.0, 6.0], [0.0, 1.01]),
            ],
            1.0,
        ),
    ];
    for (shapes, expected) in cases {
        let found = narrowest_feature(&layer(&shapes).rings);
        assert!((found / expected - 1.0).abs() < 0.04, "{found}, not {expected}");
    }
}

/// Not always: healing may take a vertex from one side alone, and a contact on the mirror may not be cut there.
#[test]
fn a_mirrored_outline_has_a_mirrored_mesh() {
    let cases = std::env::var("PROPTEST_CASES").map_or(40, |cases| cases.parse().unwrap());
    let config = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    };
    let (shapes, kept) = (
        prop::collection::vec((any_shape(), prop::bool::weighted(0.3)), 1..4),
        std::cell::Cell::new(0),
    );
    let flips = [[1.0, 1.0], [-1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]];
    let image = |flip: [f64; 2], point: Point| 2.0 + Point::from(flip) * (point - 2.0);
    let of_case = |(shapes, mirrors): (Vec<(Shape, bool)>, usize)| {
        let (mut all, flips) = (Vec::new(), &flips[..2 * mirrors]);
        for (index, (shape, cut)) in shapes.into_iter().enumerate() {
            all.extend(flips.iter().map(|&flip| Shape {
                cut: cut && index > 0,
                ..shape.mapped(|own| image(flip, own))
            }));
        }
        prop_assume!(merge(&all, 1e-4).is_ok_and(|own| !own.rings.is_empty()));
        let drawn = layer(&all);
        let found = mesh(&drawn, graded(2.0));
        check(&drawn, &found);
        let mut centers = PointIndex::default();
        found.cells.iter().for_each(|cell| _ = centers.insert(cell.bounds().center(), 0.0));
        let has_image = |point: Point, flip| {
            centers.within(Rect::at(image(flip, point)).grown(1e-7)).next().is_some()
        };
        let is_kept =
            centers.points().iter().all(|&own| flips.iter().all(|&flip| has_image(own, flip)));
        kept.set(kept.get() + u32::from(is_kept));
        Ok(())
    };
    proptest::test_runner::TestRunner::new(config).run(&(shapes, 1..3_usize), of_case).unwrap();
    println!("{} of {cases} are symmetric", kept.get());
    assert!(10 * kept.get() >= 8 * cases);
}
