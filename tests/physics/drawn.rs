//! Drawn dielectrics, against finite elements, FDTD, exact resonances and endless layers.

use crate::boxes::{loaded_resonance, lowest_resonance};
use crate::*;
use planarem::Accuracy;
use std::f64::consts::TAU;

on_both_devices!(
    drawn_sections_match_finite_elements,
    a_dipole_at_a_boards_edge_matches_fdtd,
    a_wide_board_is_endless_and_air_changes_nothing,
    a_slab_in_a_box_resonates_where_it_must,
    a_mask_has_its_openings, a_board_may_stand_on_a_plane_with_a_slot_and_probes,
    a_board_is_the_same_in_each_precision_from_0_hz;
    long: drawn_sections_converge, a_meandered_antenna_rises_on_its_real_board,
);

/// Its height, its er, and where it lies across the line. With no spans it is endless.
type Layer = (f64, f64, &'static [[f64; 2]]);

/// In micrometres. The first strip is driven, and the others are its grounds. With none, a plane is.
struct Section {
    strips: &'static [[f64; 2]],
    thickness: f64,
    /// The layers over the metal, and those under it, each from the top.
    layers: [&'static [Layer]; 2],
    /// The effective permittivity and Z0.
    expected: [f64; 2],
}

const fn thin(
    strips: &'static [[f64; 2]],
    layers: [&'static [Layer]; 2],
    expected: [f64; 2],
) -> Section {
    Section { strips, thickness: 0.0, layers, expected }
}

const SECTIONS: [Section; 13] = [
    thin(&[[-300., 300.]], [&[], &[(635., 9.8, &[[-600., 600.]])]], [5.7697, 53.973]),
    thin(
        &[[0., 1000.], [-9000., -5000.]],
        [&[], &[(1000., 4.4, &[[-9000., 1500.]])]],
        [1.6348, 250.271],
    ),
    thin(&[[-500., 500.]], [&[], &[(500., 4.4, &[[-500., 500.]])]], [2.6299, 54.896]),
    thin(&[[0., 400.]], [&[], &[(254., 10.2, &[[-100., 9000.]])]], [6.7163, 39.128]),
    Section {
        thickness: 35.0,
        ..thin(&[[-150., 150.]], [&[], &[(200., 3.5, &[[-150., 3000.]])]], [2.2771, 63.983])
    },
    thin(&[[-400., 400.]], [&[], &[(400., 3.0, &[[-4000., 250.]])]], [1.9893, 63.12]),
    thin(
        &[[-300., 300.]],
        [&[], &[(300., 4.4, &[[-5000., -500.], [500., 5000.]])]],
        [1.0808, 85.633],
    ),
    thin(&[[-300., 300.]], [&[], &[(300., 6.0, &[[-100., 100.]])]], [1.788, 66.578]),
    thin(
        &[[-200., 200.]],
        [&[(300., 10.0, &[[-500., 500.]])], &[(250., 2.2, &[])]],
        [2.7954, 60.147],
    ),
    thin(
        &[[-200., 200.]],
        [&[(200., 4.0, &[[100., 800.]])], &[(250., 2.2, &[])]],
        [2.0599, 70.067],
    ),
    thin(
        &[[-250., 250.]],
        [&[], &[(100., 3.0, &[[-450., 450.]]), (300., 10.0, &[[-450., 450.]])]],
        [3.6604, 59.546],
    ),
    thin(
        &[[-200., 200.], [300., 1000.], [-1000., -300.]],
        [&[], &[(800., 4.4, &[[-1000., 1000.]])]],
        [2.6723, 61.937],
    ),
    thin(
        &[[100., 500.], [-500., -100.]],
        [&[], &[(500., 9.8, &[[-1500., -60.], [60., 1500.]])]],
        [2.4641, 126.262],
    ),
];

const LENGTH: f64 = 4000.0;

fn strip(layer: &str, y: &[f64; 2]) -> String {
    format!("[[shape]]\nlayer = '{layer}'\nrectangle = {{ x = [0, {LENGTH}], y = {y:?} }}\n")
}

/// The worst error of the feed's effective permittivity and Z0, and of the former as S shows it. `body` lacks only its metal and its ports.
fn line_error(body: &str, strips: &[[f64; 2]], expected: [f64; 2], options: Options) -> f64 {
    let mut project = format!("units = 'um'\nsweep.frequencies = ['0.1 GHz']\n{body}");
    project.extend(strips.iter().map(|y| strip("m", y)));
    for x in [0.0, LENGTH] {
        let at = |y: &[f64; 2]| format!("at = [{x}, {}]", y[0].midpoint(y[1]));
        let grounds = String::from_iter(strips[1..].iter().map(|y| format!("{{ {} }},", at(y))));
        project +=
            &format!("[[port]]\n{}\nimpedance = 'line'\ngrounds = [{grounds}]\n", at(&strips[0]));
    }
    let results = solve(&project, options);
    assert_sound("a drawn section", &results);
    let from_s = (Complex64::I * results.s(0, 1, 0).ln()
        / (TAU * 1e8 / SPEED_OF_LIGHT * LENGTH * 1e-6))
        .powi(2);
    worst(
        [
            results.effective_permittivity(0, 0) / expected[0],
            from_s / expected[0],
            results.z0(0, 0) / expected[1],
        ]
        .map(|own| (own - 1.0).norm()),
    )
}

impl Section {
    fn error(&self, options: Options) -> f64 {
        let (mut entries, mut shapes) = (Vec::new(), String::new());
        for (number, (height, er, spans)) in self.layers.concat().into_iter().enumerate() {
            entries.push(format!(
                "{{ dielectric = 'd{number}', thickness = {height}, er = {er}, drawn = {} }}",
                !spans.is_empty()
            ));
            shapes.extend(spans.iter().map(|y| strip(&format!("d{number}"), y)));
        }
        entries.insert(
            self.layers[0].len(),
            format!("{{ metal = 'm', thickness = {} }}", self.thickness),
        );
        let below = if self.strips.len() == 1 { "ground" } else { "open" };
        line_error(
            &format!("stack.below = '{below}'\nstack.layers = [{}]\n{shapes}", entries.join(",")),
            self.strips,
            self.expected,
            options,
        )
    }
}

fn drawn_sections_match_finite_elements(device: Device) {
    holds(
        "Thirteen lines on drawn dielectrics, effective permittivity and Z0",
        worst(SECTIONS.iter().map(|own| own.error(on(device)))),
    );
}

fn drawn_sections_converge(device: Device) {
    holds(
        "The same thirteen at fine",
        worst(SECTIONS.iter().map(|own| own.error(on(device).accuracy(Accuracy::Fine)))),
    );
}

/// A thick track, whose mask ends beside it, on it, or leaves a window round it.
fn a_mask_has_its_openings(device: Device) {
    let cases: [(&[[f64; 2]], _); 3] = [
        (&[[-260., 260.]], [3.2256, 49.906]),
        (&[[0., 3000.]], [3.1557, 50.455]),
        (&[[-3000., -260.], [260., 3000.]], [3.075, 51.113]),
    ];
    let errors = cases.map(|(spans, expected)| {
        let stack = "stack.below = 'ground'\nstack.layers = [{ coating = 'mask', thickness = 20, er = 3.6, drawn = true },
            { metal = 'm', thickness = 35 }, { dielectric = 'd', thickness = 200, er = 4.2 }]\n";
        line_error(&(stack.to_owned() + &String::from_iter(spans.iter().map(|y| strip("mask", y)))), &[[-175., 175.]], expected, on(device))
    });
    holds("Three tracks under a mask with openings", worst(errors));
}

/// With an `outline` the board is drawn.
fn on_board(thickness: f64, er: f64, outline: Option<[[f64; 2]; 2]>, rest: &str) -> String {
    let shape = outline.map_or(String::new(), |[x, y]| {
        format!("[[shape]]\nlayer = 'board'\nrectangle = {{ x = {x:?}, y = {y:?} }}")
    });
    format!("units = 'mm'\nstack.below = 'open'
        stack.layers = [{{ metal = 'm' }}, {{ dielectric = 'board', thickness = {thickness}, er = {er}, drawn = {} }}]\n{rest}\n{shape}", outline.is_some())
}

const DIPOLE: &str = "port = [{ kind = 'gap', at = [0, -1], direction = [1, 0] }]\n[[shape]]\nlayer = 'm'\nrectangle = { x = [-20, 20], y = [-2, 0] }";
const AT_THE_EDGE: Option<[[f64; 2]; 2]> = Some([[-25., 25.], [-12., 0.]]);

fn a_dipole_at_a_boards_edge_matches_fdtd(device: Device) {
    let [drawn, endless] = [AT_THE_EDGE, None].map(|outline| {
        let results = solve(
            &on_board(
                1.6,
                4.4,
                outline,
                &format!("sweep = {{ start = '2.4 GHz', stop = '3 GHz', points = 601 }}\n{DIPOLE}"),
            ),
            on(device),
        );
        assert_sound("a dipole", &results);
        results.frequencies()[(0..601).find(|&row| input_ohms(&results, row).im > 0.0).unwrap()]
    });
    holds("A dipole at a board's edge, resonance", drawn / 2.797e9 - 1.0);
    holds("The same on an endless board", endless / 2.566e9 - 1.0);
    holds("The ratio of those two", drawn / endless - 1.090);
}

/// That of Texas Instruments' note AN043.
fn a_meandered_antenna_rises_on_its_real_board(device: Device) {
    let antenna = "sweep = { start = '1.9 GHz', stop = '2.9 GHz', points = 501 }\nport = [{ kind = 'gap', at = [2.55, 0.25], direction = [0, 1] }]
        [[shape]]\nlayer = 'm'\nrectangle = { x = [-0.3, 14.7], y = [-34.3, 0] }
        [[shape]]\nlayer = 'm'\nrectangle = { x = [0, 0.9], y = [0, 5.4] }
        [[shape]]\nlayer = 'm'\nrectangle = { x = [2.3, 2.8], y = [0, 5.4] }
        [[shape]]\nlayer = 'm'\npath.width = 0.5
        path.points = [[0, 5.15], [4.75, 5.15], [4.75, 2.51], [7.25, 2.51], [7.25, 5.15], [9.45, 5.15], [9.45, 2.51], [11.95, 2.51], [11.95, 5.15], [14.15, 5.15], [14.15, 0.96]]";
    let [drawn, endless] = [Some([[-0.3, 14.7], [-34.3, 5.7]]), None].map(|outline| {
        let results = solve(&on_board(1.0, 4.4, outline, antenna), on(device));
        assert_sound("a meandered antenna", &results);
        results.frequencies()[(0..501)
            .min_by(|&a, &b| results.s(a, 0, 0).norm().total_cmp(&results.s(b, 0, 0).norm()))
            .unwrap()]
    });
    holds("A meandered inverted F, rise of its match", drawn / endless - 1.08);
}

fn a_wide_board_is_endless_and_air_changes_nothing(device: Device) {
    let solved = |er, outline| {
        solve(
            &on_board(1.6, er, outline, &format!("sweep.frequencies = ['2.6 GHz']\n{DIPOLE}")),
            on(device),
        )
    };
    assert_at_most(
        "a drawn dielectric of er 1",
        distance(&solved(1.0, AT_THE_EDGE), &solved(1.0, None)),
        1e-9,
    );
    let endless = solved(4.4, None);
    let [near, far] = [6.0, 60.0].map(|margin| {
        distance(
            &solved(4.4, Some([[-20.0 - margin, 20.0 + margin], [-2.0 - margin, margin]])),
            &endless,
        )
    });
    assert!(near > 0.005, "{near}");
    holds("A dipole on a wide board, S", far);
}

/// The slab is drawn from wall to wall, and no metal lies on it, so prisms carry all of its polarisation.
fn a_slab_in_a_box_resonates_where_it_must(device: Device) {
    let project = "units = 'mm'\nsweep = { start = '10 GHz', stop = '15 GHz' }
        stack = { below = 'ground', above = 'ground', layers = [{ dielectric = 'slab', thickness = 1.5, er = 4, loss_tangent = 0.001, drawn = true },
            { dielectric = 'a', thickness = 2.2, er = 1 }, { metal = 'm' }, { dielectric = 'a', thickness = 0.3, er = 1 }] }
        box = { x = [0, 15], y = [0, 12] }
        shape = [{ layer = 'm', rectangle = { x = [6, 6.3], y = [5, 5.3] } }, { layer = 'slab', rectangle = { x = [0, 15], y = [0, 12] } }]
        port = [{ kind = 'lumped', at = [6, 5.15] }]";
    let results = solve(project, on(device));
    assert_sound("a slab in a box", &results);
    holds(
        "A drawn slab in a box, resonance",
        lowest_resonance(&results) / loaded_resonance([15.0, 12.0, 4.0], [1.5, 4.0]) - 1.0,
    );
}

fn a_board_is_the_same_in_each_precision_from_0_hz(device: Device) {
    let project = on_board(
        1.6,
        4.4,
        AT_THE_EDGE,
        &format!("sweep.frequencies = ['1 kHz', '1 MHz', '30 MHz', '2.8 GHz', '0 Hz']\n{DIPOLE}"),
    );
    let [mixed, double] = [on(device).precision(planarem::Precision::Mixed), in_double(device)]
        .map(|options| solve(&project, options));
    assert_sound("a dipole from 0 Hz", &mixed);
    assert_at_most("mixed against double", distance(&mixed, &double), 1e-4);
    let farads = |row: usize| {
        (input_ohms(&mixed, row) * Complex64::I * TAU * mixed.frequencies()[row]).inv()
    };
    assert_at_most(
        "its capacitance from 1 kHz to 30 MHz",
        worst([1, 2].map(|row| (farads(row) / farads(3) - 1.0).norm())),
        1e-3,
    );
}

/// Its edge is three heights from the track, where little of the field is left.
fn a_board_may_stand_on_a_plane_with_a_slot_and_probes(device: Device) {
    let [drawn, endless] = ["{ layer = 'd', rectangle = { x = [-0.5, 5.5], y = [-1.3, 1.3] } },", ""].map(|board| {
        let project = format!("units = 'mm'\nsweep.frequencies = ['1 MHz', '5 GHz']
            stack = {{ below = 'open', layers = [{{ metal = 'm' }}, {{ dielectric = 'd', thickness = 0.3, er = 4.4, drawn = {} }},
                {{ metal = 'g', plane = true }}, {{ dielectric = 'e', thickness = 0.5, er = 3 }}] }}
            shape = [{board} {{ layer = 'm', rectangle = {{ x = [0, 5], y = [-0.3, 0.3] }} }},
                {{ layer = 'g', cut = true, rectangle = {{ x = [2.3, 2.7], y = [-1, 1] }} }}]
            port = [{{ kind = 'lumped', layer = 'm', at = [0, 0] }}, {{ kind = 'lumped', layer = 'm', at = [5, 0] }}]", !board.is_empty());
        solve(&project, on(device))
    });
    assert_sound("a board on a plane", &drawn);
    assert!(drawn.unknowns() > endless.unknowns());
    assert_at_most("a board on a plane against an endless one", distance(&drawn, &endless), 0.002);
}
