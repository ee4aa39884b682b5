//! S gives the reflected power, and the currents give every other term, so their sum tests both.

use super::*;
use planarem::{Budget, Solver};
use std::f64::consts::{PI, TAU};

const COPPER: &str = "thickness = 0.035, conductivity = 5.8e7";
const PATCH: &str = "
    shape = [{ rectangle = { x = [0, 12.45], y = [0, 16] } }, { rectangle = { x = [2.09, 4.55], y = [-8, 0] } }]
    port = [{ at = [3.32, -8] }]";

/// Over the power that is not reflected.
fn imbalance(budget: &Budget) -> f64 {
    budget.imbalance() / (budget.incident - budget.reflected)
}

/// To 1 %, a third of the imbalance at which a run warns.
#[track_caller]
fn assert_closes(what: &str, excitation: &Excitation) -> Budget {
    let budget = excitation.budget();
    println!("{what}: {budget:.5?}");
    assert_at_most(&format!("{what}, imbalance"), imbalance(&budget).abs(), 0.01);
    assert_eq!(excitation.warnings(), [""; 0], "{what}");
    budget
}

#[test]
fn the_budget_of_the_line_fed_patch_closes() {
    let ideal = "stack = { layers = [{ metal = 'top' }, { dielectric = 'a', thickness = 0.794, er = 2.2 }], below = 'ground' }";
    // Its resonances. At the second, a third of the power is in a surface wave that runs along the feed.
    for (case, gigahertz) in
        [("The line-fed patch at 7.5 GHz", 7.5), ("The line-fed patch at 18.2 GHz", 18.2)]
    {
        let budget = assert_closes(case, &driven(gigahertz, &format!("{ideal}{PATCH}")));
        holds(case, imbalance(&budget));
        assert_eq!([budget.dielectric_loss, budget.metal_loss, budget.part_loss], [0.0; 3]);
    }
    let real = format!("
        stack.layers = [{{ metal = 'top', {COPPER} }}, {{ dielectric = 'a', thickness = 0.794, er = 2.2, loss_tangent = 0.01 }}]
        stack.below = {{ conductivity = 5.8e7 }}");
    let budget = assert_closes("lossy patch", &driven(7.5, &format!("{real}{PATCH}")));
    holds("The patch at 7.5 GHz, with thick copper and a lossy stack", imbalance(&budget));
    assert!(budget.metal_loss > 0.01 && budget.dielectric_loss > 0.1);
}

#[test]
fn the_budget_closes_with_vias_layers_and_triangles() {
    let stacked = "
        stack.layers = [{ metal = 'top', sheet_resistance = 0.05 },
            { dielectric = 'a', thickness = 2, er = 2.2, loss_tangent = 0.002, measured_at = '1 GHz' },
            { metal = 'fed' }, { dielectric = 'b', thickness = 1.5, er = 6, conductivity = 0.01 }]
        stack.below = { conductivity = 1e6, roughness = 0.001 }
        shape = [{ layer = 'top', polygon = [[-7, -6], [8, -4], [0, 8]] },
                 { layer = 'fed', rectangle = { x = [-5, 5], y = [-4, 4] } }]
        via = [{ rectangle = { x = [-4, -3.5], y = [0, 0.5] }, from = 'fed', to = 'below', conductivity = 1e6 }]
        port = [{ layer = 'fed', kind = 'lumped', at = [2.5, 0], radius = 0.3, impedance = 30 }]";
    let budget = assert_closes("stacked patch", &driven(6.5, stacked));
    holds("A stacked patch with a probe, a via and triangles", imbalance(&budget));
}

#[test]
fn the_budget_closes_on_open_stacks_and_between_planes() {
    let dipole = "
        shape = [{ rectangle = { x = [-5, 5], y = [-0.3, 0.3] } }]
        port = [{ kind = 'gap', at = [0, 0], direction = [1, 0] }]";
    let metal = "{ metal = 'top' }";
    let slab = "{ dielectric = 'a', thickness = 4, er = 6 }";
    let gap = "{ dielectric = 'air', thickness = 5, er = 1 }";
    let stacks = [
        ("bare slab", format!("layers = [{metal}, {slab}], below = 'open'"), [true, true]),
        ("thick substrate", format!("layers = [{metal}, {slab}], below = 'ground'"), [true, true]),
        (
            "half-space",
            format!("layers = [{metal}, {gap}], below = {{ er = 11.7 }}"),
            [true, false],
        ),
        (
            "absorber",
            format!("layers = [{metal}, {gap}], below = {{ er = 11.7, conductivity = 10 }}"),
            [true, false],
        ),
        (
            "plates",
            format!("layers = [{gap}, {metal}, {slab}], below = 'ground', above = 'ground'"),
            [false, true],
        ),
    ];
    let imbalances = stacks.map(|(what, stack, [radiates, guides])| {
        let budget = assert_closes(what, &driven(10.0, &format!("stack = {{ {stack} }}{dipole}")));
        assert_eq!(
            [budget.radiated > 0.0, budget.surface_wave > 0.0],
            [radiates, guides],
            "{what}"
        );
        imbalance(&budget)
    });
    holds("A dipole on five stacks", worst(imbalances));
}

/// The thin-substrate limit of Jackson and Alexopoulos (1991), whose error is of order k·h.
#[test]
fn a_thin_substrate_takes_the_known_fraction_as_a_surface_wave() {
    let budget = driven(1.0, "
        stack = { layers = [{ metal = 'top' }, { dielectric = 'a', thickness = 0.2, er = 4 }], below = 'ground' }
        shape = [{ rectangle = { x = [-1, 1], y = [-0.1, 0.1] } }]
        port = [{ kind = 'gap', at = [0, 0], direction = [1, 0] }]").budget();
    let kh = TAU * 1e9 / SPEED_OF_LIGHT * 0.2e-3;
    let expected = 0.75 * PI * kh * 0.75_f64.powi(3) / (0.75 + 0.4 / 16.0);
    holds(
        "A thin substrate's surface wave",
        budget.surface_wave / budget.radiated / expected - 1.0,
    );
}

/// A TEM line loses k·tan δ of its power per metre to the dielectric, whatever its metal takes.
#[test]
fn the_losses_of_a_line_are_told_apart_between_its_reference_planes() {
    let half = "{ dielectric = 'a', thickness = 0.5, er = 4, loss_tangent = 0.004 }";
    let errors = [0.0, 3.0].map(|shift| {
        let line = driven(5.0, &format!("
            stack = {{ layers = [{half}, {{ metal = 'top', sheet_resistance = 0.02 }}, {half}], below = 'ground', above = 'ground' }}
            shape = [{{ rectangle = {{ x = [0, 10], y = [-0.25, 0.25] }} }}]
            port = [{{ at = [0, 0], shift = {shift}, impedance = 'line' }}, {{ at = [10, 0], impedance = 'line' }}]"));
        let budget = assert_closes("stripline", &line);
        let mean_power = (1.0 + line.outgoing()[1].norm_sqr()) / 2.0;
        let expected = 2.0 * TAU * 5e9 / SPEED_OF_LIGHT * 0.004 * (10.0 - shift) / 1e3 * mean_power;
        budget.dielectric_loss / expected - 1.0 });
    holds("A lossy stripline's dielectric loss", worst(errors));
}

/// Where two solves must agree to rounding.
fn in_double() -> Options {
    options().precision(planarem::Precision::Double)
}

#[test]
fn lumped_elements_take_power_and_the_outgoing_waves_are_those_of_s() {
    let body = "
        stack = { layers = [{ metal = 'top' }, { dielectric = 'a', thickness = 0.8, er = 2.2 }], below = 'ground' }
        shape = [{ rectangle = { x = [0, 12], y = [-1.2, 1.2] } }]
        port = [{ at = [0, 0], impedance = 75 }, { kind = 'lumped', at = [12, 0], impedance = 20 }]
        part = [{ kind = 'gap', at = [6, 0], direction = [1, 0], resistance = 10, inductance = '1 nH' },
                { kind = 'lumped', at = [12, 0], resistance = 100, capacitance = '1 pF' }]";
    let incident = [Complex64::new(0.3, 0.4), Complex64::new(-2.0, 1.0)];
    let both = project(6.0, body).fields(6e9, &in_double()).unwrap().excite(&incident).unwrap();
    let budget = assert_closes("lumped elements", &both);
    assert!(budget.part_loss > 0.1);
    holds("A line with lumped elements", imbalance(&budget));
    let results = project(6.0, body).solve(&in_double()).unwrap();
    for (to, found) in both.outgoing().iter().enumerate() {
        let expected: Complex64 = (0..2).map(|from| results.s(0, to, from) * incident[from]).sum();
        assert!((found - expected).norm() < 1e-9);
    }
}

#[test]
fn a_line_port_and_a_probe_on_one_radiator_are_reciprocal() {
    let body = format!("
        stack = {{ layers = [{{ metal = 'top' }}, {{ dielectric = 'a', thickness = 0.794, er = 2.2 }}], below = 'ground' }}
        {}", PATCH.replace("-8] }]", "-8] }, { kind = 'lumped', at = [8, 11], radius = 0.3 }]"));
    let fields = fields(7.5, &body);
    let [first, second] =
        [[1.0, 0.0], [0.0, 1.0]].map(|waves| fields.excite(&waves.map(Complex64::from)).unwrap());
    assert_at_most(
        "line and probe, asymmetry",
        (first.outgoing()[1] - second.outgoing()[0]).norm(),
        0.002,
    );
    assert_closes("from the line", &first);
    assert_closes("from the probe", &second);
}

#[test]
fn the_fast_solver_gives_the_same_budget() {
    let patch = project(7.5, &format!("
        stack.layers = [{{ metal = 'top', sheet_resistance = 0.05 }}, {{ dielectric = 'a', thickness = 0.794, er = 2.2, loss_tangent = 0.01 }}]
        stack.below = {{ conductivity = 5.8e7 }}{PATCH}"));
    let [dense, fast] = [Solver::Dense, Solver::Fast].map(|solver| {
        let budget = patch
            .fields(7.5e9, &options().solver(solver))
            .unwrap()
            .excite(&[Complex64::ONE])
            .unwrap()
            .budget();
        [budget.radiated, budget.surface_wave, budget.dielectric_loss, budget.metal_loss]
    });
    for (dense, fast) in dense.into_iter().zip(fast) {
        assert_at_most("fast solver, a term", (fast / dense - 1.0).abs(), 0.01);
    }
}

/// An ideal connection has no field of its own, so the port misses what its current radiates.
#[test]
fn a_budget_that_does_not_close_warns() {
    let dipole = driven(2.8, "
        stack = { layers = [{ metal = 'top' }], below = 'open' }
        shape = [{ rectangle = { x = [2, 25], y = [-1, 1] } }, { rectangle = { x = [-25, -2], y = [-1, 1] } }]
        port = [{ kind = 'lumped', at = [2, 0], return = { at = [-2, 0] } }]");
    assert!(dipole.diagnostics().iter().any(|diagnostic| diagnostic.code() == "power-imbalance"));
    assert!((dipole.peak().directivity - 1.63).abs() < 0.02);
}

#[test]
fn an_active_part_adds_power_and_power_waves_are_those_of_s() {
    let body = "
        stack = { layers = [{ metal = 'top' }, { dielectric = 'a', thickness = 0.5, er = 3.66, loss_tangent = 0.02 }], below = 'ground' }
        shape = [{ rectangle = { x = [0, 12], y = [-0.55, 0.55] }, repeat = { count = [2, 1], pitch = [14, 0] } }]
        port = [{ at = [0, 0], impedance = '15 - 20j' }, { kind = 'pin', at = [26, 0] }]
        part = [{ file = 'examples/amplifier/fet.s2p', pins = [{ at = [12, 0] }, { at = [14, 0] }] }]";
    let driven = project(2.4, body)
        .fields(2.4e9, &in_double())
        .unwrap()
        .excite(&[1.0.into(), 0.0.into()])
        .unwrap();
    let budget = driven.budget();
    assert_eq!(driven.warnings(), [""; 0]);
    assert!(budget.part_loss < -5.0 && (0.0..1.0).contains(&budget.radiation_efficiency()));
    assert_at_most(
        "an amplifier's imbalance",
        (budget.imbalance() / budget.part_loss).abs(),
        0.005,
    );
    let results = project(2.4, body).solve(&in_double()).unwrap();
    assert!((0..2).all(|to| (driven.outgoing()[to] - results.s(0, to, 0)).norm() < 1e-9));
}

/// Both of a uniaxial half-space's waves, and a uniaxial slab's guided ones, from horizontal and vertical currents.
#[test]
fn the_budget_closes_in_uniaxial_media() {
    let bent = "
        shape = [{ layer = 'top', rectangle = { x = [-5, 5], y = [-0.3, 0.3] } }, { layer = 'foot', rectangle = { x = [4, 5], y = [-0.3, 2] } }]
        via = [{ rectangle = { x = [4.4, 5], y = [-0.3, 0.3] }, from = 'top', to = 'foot' }]
        port = [{ layer = 'top', kind = 'gap', at = [0, 0], direction = [1, 0] }]";
    let errors = [("er = 3, er_z = 9", "{ er = 2, er_z = 6 }"), ("er = 9, er_z = 3, loss_tangent_z = 0.05", "{ er = 6, er_z = 2 }"), ("er = 3, er_z = 9", "'ground'"), ("er = 9, er_z = 3", "{ material = 'sapphire', loss_tangent = 0, loss_tangent_z = 0 }")].map(|(slab, below)| {
        let layer = format!("{{ dielectric = 'a', thickness = 2, {slab} }}");
        let stack = format!("stack = {{ layers = [{{ metal = 'top' }}, {layer}, {{ metal = 'foot' }}, {layer}], below = {below} }}");
        imbalance(&assert_closes(&stack, &driven(8.0, &format!("{stack}{bent}")))).abs()
    });
    holds("A bent dipole in four uniaxial stacks", worst(errors));
}

#[test]
fn the_budget_closes_with_planes() {
    let cases = ["", ", thickness = 0.035, conductivity = 1e6", ", sheet_resistance = 0.5"].map(|keys| {
        let layer = "{ dielectric = 'a', thickness = 1.6, er = 2.54, loss_tangent = 0.002 }";
        let body = format!("
            stack = {{ layers = [{{ metal = 'patch' }}, {layer}, {{ metal = 'plane', plane = true{keys} }}, {layer}, {{ metal = 'feed' }}], below = 'open' }}
            shape = [{{ layer = 'patch', rectangle = {{ x = [-20, 20], y = [-15, 15] }} }},
                {{ layer = 'plane', rectangle = {{ x = [-0.8, 0.8], y = [-6, 6] }}, cut = true }},
                {{ layer = 'feed', rectangle = {{ x = [-30, 3], y = [-2.2, 2.2] }} }}]
            via = [{{ from = 'plane', to = 'feed', rectangle = {{ x = [1.5, 2.5], y = [-0.5, 0.5] }} }}]
            port = [{{ layer = 'feed', at = [-30, 0], kind = 'lumped' }}]");
        let budget = assert_closes("slot-fed patch", &driven(2.19, &body));
        assert_eq!(budget.metal_loss > 0.01 * budget.radiated, !keys.is_empty());
        imbalance(&budget)
    });
    assert_at_most("slot-fed patches", worst(cases).abs(), 0.002);
}

#[test]
fn the_budget_closes_with_a_coating_and_with_a_wire() {
    let masked = format!(
        "stack.layers = [{{ coating = 'mask', thickness = 0.03, er = 3.6, loss_tangent = 0.3 }}, {{ metal = 'top', thickness = 0.1 }},
            {{ dielectric = 'a', thickness = 0.794, er = 2.2 }}]
        stack.below = 'ground'{PATCH}"
    );
    let budget = assert_closes("masked patch", &driven(7.5, &masked));
    assert!(budget.dielectric_loss > 0.01 && budget.metal_loss == 0.0);
    let bent = "stack = { layers = [{ metal = 'top' }, { dielectric = 'a', thickness = 0.5, er = 2.2 }], below = 'ground' }
        shape = [{ rectangle = { x = [-0.5, 0.5], y = [-0.5, 0.5] }, repeat = { count = [2, 1], pitch = [6, 0] } }]
        wire = [{ points = [[0, 0, 0.5], [0, 0, 5], [4, 1, 5], [6, 0, 0.5]], diameter = 0.1, conductivity = 1e6 }]
        port = [{ kind = 'lumped', at = [-0.5, 0] }]";
    let budget = assert_closes("a wire antenna", &driven(5.0, bent));
    assert!(budget.metal_loss > 0.01 && budget.radiated > 0.01);
}

#[test]
fn the_budget_closes_on_finite_boards() {
    let dipole = "stack = { below = 'open', layers = [{ metal = 'm' }, { dielectric = 'd', thickness = 1.6, er = 4.4, loss_tangent = 0.02, drawn = true }] }
        shape = [{ layer = 'm', rectangle = { x = [-20, 20], y = [-2, 0] } }, { layer = 'd', rectangle = { x = [-25, 25], y = [-12, 0] } }]
        port = [{ kind = 'gap', at = [0, -1], direction = [1, 0] }]";
    let budget = assert_closes("a dipole at a board's edge", &driven(2.8, dipole));
    assert!(budget.dielectric_loss > 0.003 && budget.radiated > 0.9);
    // The board goes on along the feeds, and radiates with them.
    let line = "stack = { below = 'ground', above = 'ground', layers = [{ dielectric = 'a', thickness = 2, er = 1 }, { metal = 'm' },
            { dielectric = 'd', thickness = 0.635, er = 9.8, loss_tangent = 0.01, drawn = true }] }
        shape = [{ layer = 'm', rectangle = { x = [0, 4], y = [-0.3, 0.3] } }, { layer = 'd', rectangle = { x = [0, 4], y = [-0.6, 0.6] } }]
        port = [{ at = [0, 0] }, { at = [4, 0] }]";
    let budget = driven(10.0, line).budget();
    assert_at_most("a narrow substrate under a lid, imbalance", imbalance(&budget).abs(), 0.03);
}

#[test]
fn the_budget_closes_in_a_box_with_a_resistive_cover() {
    let stub = format!("stack = {{ below = 'ground', above = {{ sheet_resistance = 376.73 }}, layers = [{{ dielectric = 'a', thickness = 0.5, er = 1 }},
            {{ metal = 'm', {COPPER} }}, {{ dielectric = 'd', thickness = 0.2, er = 3.66, loss_tangent = 0.004 }}] }}
        box = {{ x = [-3, 3], y = [-3, 3] }}
        shape = [{{ rectangle = {{ x = [-3, 3], y = [-0.2, 0.2] }} }}, {{ rectangle = {{ x = [-0.2, 0.2], y = [0, 1.5] }} }}]
        port = [{{ at = [-3, 0], shift = 2 }}, {{ at = [3, 0] }}]");
    let budget = driven(30.0, &stub).budget();
    assert_at_most("a covered box, imbalance", imbalance(&budget).abs(), 0.01);
    assert!(budget.metal_loss > 0.01 && budget.radiated == 0.0);
}
