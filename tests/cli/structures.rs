//! Metals, vias, grounds, lumped ports and parts that cannot be what their author meant.

use crate::bad_input::assert_refused;
use crate::{Folder, RECTANGLE, assert_says, diagnostic, edited};

const SECOND_PORT: &str = "at = [10, 0]";

/// Each case is a text of the project, its replacement, and what the warning must name.
#[track_caller]
fn assert_warned(code: &str, cases: &[(&str, &str, &str)]) {
    for &(from, to, thing) in cases {
        let check = Folder::with(edited(&[(from, to)])).check("");
        assert_says(diagnostic(&check, code), thing);
        assert_says(diagnostic(&check, code), "line.toml:");
    }
}

fn via(to: &str, center: &str) -> String {
    format!(
        "[[via]]\nfrom = \"top\"\nto = \"{to}\"\ncircle = {{ center = {center}, radius = 0.2 }}\n[solve]"
    )
}

#[test]
fn metals() {
    let top = "{ metal = \"top\" }";
    let with = |keys: &str| format!("{{ metal = \"top\", {keys} }}");
    let copper = |keys: &str| with(&format!("thickness = 0.01, conductivity = 5.8e7, {keys}"));
    assert_warned(
        "implausible-value",
        &[(top, &copper("roughness = { bottom = 0.003 }"), "fifth")],
    );
    assert_refused("unknown-key", &[(top, &copper("roughness = { side = 0.001 }"), "sides")]);
    assert_refused(
        "invalid-project",
        &[
            (top, &with("conductivity = 5.8e7"), "`thickness`"),
            (top, &with("roughness = 0.001"), "`roughness`"),
            (top, &with("london_depth = 1e-4"), "`thickness`"),
            (
                top,
                &with("thickness = 0.01, london_depth = 1e-4, sheet_resistance = 1"),
                "`london_depth`",
            ),
            (top, &copper("roughness_model = \"huray\""), "`roughness`"),
            (top, &copper("roughness = { top = -0.001 }"), "`top`"),
            (
                top,
                &with("thickness = 0.01, conductivity = 5.8e7, sheet_resistance = 1"),
                "`sheet_resistance`",
            ),
            (top, &with("sheet_inductance = 0.6"), "`sheet_inductance`"),
            (top, &format!("{top}, {{ metal = \"other\" }}"), "between"),
            (
                top,
                &format!("{top}, {{ dielectric = \"d\", thickness = 1, er = 2 }}, {top}"),
                "unique",
            ),
            (
                top,
                &format!(
                    "{{ metal = \"lid\" }}, {{ dielectric = \"d\", thickness = 1, er = 2 }}, {top}"
                ),
                "`layer`",
            ),
            ("\"ground\"", "{}", "`conductivity`"),
            ("er = 2.2", "er = 2.2, measured_at = \"1 Hz\"", "`measured_at`"),
        ],
    );
    assert_warned(
        "implausible-value",
        &[
            (top, &with("thickness = 35"), "35 mm"),
            (top, &with("thickness = 0.035, conductivity = 58"), "conductivity = 58"),
        ],
    );
}

#[test]
fn vias() {
    assert_refused(
        "invalid-project",
        &[
            ("[solve]", &via("above", "[5, 0]"), "above = "),
            ("[solve]", &via("top", "[5, 0]"), "`to`"),
            ("[solve]", &via("inner", "[5, 0]"), "`top`"),
        ],
    );
    assert_warned("loose-via", &[("[solve]", &via("below", "[5, 4]"), "[5, 4]")]);
    let coarse = format!("[mesh]\nfrequency = \"1 GHz\"\ncell = 0.5\n{}", via("below", "[5, 0]"));
    let folder = Folder::with(edited(&[("[solve]", &coarse), ("\"2 GHz\"", "\"30 GHz\"")]));
    assert_says(diagnostic(&folder.check(""), "long-via"), "8.5");
}

#[test]
fn outlines() {
    assert_refused(
        "invalid-geometry",
        &[(RECTANGLE, "polygon = [[0, -1], [10, 1], [10, -1], [0, 2]]", "cross")],
    );
}

#[test]
fn returns() {
    let lumped = |keys: &str| format!("kind = \"lumped\"\n{keys}");
    assert_refused(
        "misplaced-port",
        &[
            ("\"ground\"", "\"open\"", "port 1"),
            (SECOND_PORT, "at = [10, 0]\ngrounds = [{ at = [10, 0.5] }]", "shorted"),
            (SECOND_PORT, "at = [10, 0]\ngrounds = [{ at = [10, 5] }]", "ground of port 2"),
            (SECOND_PORT, "at = [10, 0]\ngrounds = [{ at = [5, 1.2] }]", "plane of port 2"),
            (SECOND_PORT, &lumped("at = [5, 0]"), "`radius`"),
            (SECOND_PORT, &lumped("at = [5, 3]\nradius = 0.1"), "[5, 1.2]"),
            (SECOND_PORT, &lumped("at = [5, 1]\nradius = 0.5"), "disc of port 2"),
            (SECOND_PORT, &lumped("at = [10, 0]\nreturn = { at = [10, 0.5] }"), "shorted"),
            (SECOND_PORT, &lumped("at = [10, 0]\nreturn = { at = [12, 0] }"), "return of port 2"),
            (
                "[solve]",
                &format!(
                    "[[port]]\n{}\n{}",
                    lumped("at = [5, 0]\nradius = 0.1"),
                    via("below", "[5, 0]")
                ),
                "port 3",
            ),
            (SECOND_PORT, "kind = \"gap\"\nat = [10, 0]\ndirection = [1, 0]", "port 2"),
        ],
    );
    assert_refused(
        "invalid-project",
        &[
            (SECOND_PORT, &lumped("at = [10, 0]\nimpedance = \"line\""), "`impedance`"),
            (SECOND_PORT, "kind = \"gap\"\nat = [5, 0]\ndirection = [0, 0]", "`direction`"),
        ],
    );
    let beside = format!("{RECTANGLE}\n[[shape]]\nrectangle = {{ x = [0, 10], y = [1.5, 4] }}");
    assert_warned(
        "shorted-source",
        &[(SECOND_PORT, &lumped("at = [5, 0]\nradius = 0.1\nreturn = { at = [6, 0] }"), "port 2")],
    );
    assert_warned("unlisted-metal", &[(RECTANGLE, &beside, "`grounds`")]);
}

#[test]
fn parts() {
    let part = |keys: &str| format!("[[part]]\nat = [5, 0]\ndirection = [1, 0]\n{keys}\n[solve]");
    assert_refused(
        "invalid-project",
        &[
            ("[solve]", &part(""), "`resistance`"),
            ("[solve]", &part("capacitance = 2"), "`capacitance`"),
            ("[solve]", &part("capacitance = \"0 pF\""), "`capacitance`"),
            ("[solve]", &part("resistance = -1"), "`resistance`"),
        ],
    );
}

#[test]
fn only_a_line_port_reports_a_line() {
    let summary =
        Folder::with(edited(&[(SECOND_PORT, "kind = \"lumped\"\nat = [10, 0]")])).solve("");
    assert!(summary["ports"][0]["z0_ohm"].is_array() && summary["ports"][1]["z0_ohm"].is_null());
}

#[test]
fn ideal_links_warn_where_they_matter() {
    let ground = format!("{RECTANGLE}\n[[shape]]\nrectangle = {{ x = [0, 10], y = [1.5, 4] }}");
    let listed = "at = [10, 0]\ngrounds = [{ at = [10, 2] }]";
    let loose = edited(&[(RECTANGLE, &ground), (SECOND_PORT, listed), ("\"2 GHz\"", "\"12 GHz\"")]);
    assert_says(diagnostic(&Folder::with(loose).check(""), "loose-ground"), "0.30");

    let dipole = "units = 'mm'
        sweep.frequencies = ['1 GHz']
        stack = { layers = [{ metal = 'top' }], below = 'open' }
        shape = [{ rectangle = { x = [-75, -1.5], y = [0, 1] }, repeat = { count = [2, 1], pitch = [76.5, 0] } }]
        port = [{ kind = 'lumped', at = [1.5, 0.5], return = { at = [-1.5, 0.5] } }]";
    assert_says(diagnostic(&Folder::with(dipole).check(""), "ideal-connection"), "2 %");
}

#[test]
fn a_pin_warns_if_it_passes_a_drawn_ground() {
    let board = "units = 'mm'
        sweep.frequencies = ['1 GHz']
        stack = { below = 'ground', layers = [{ metal = 'top' }, { dielectric = 'a', thickness = 0.2, er = 4 },
                  { metal = 'inner' }, { dielectric = 'b', thickness = 1, er = 4 }] }
        shape = [{ layer = 'top', rectangle = { x = [0, 4], y = [-0.2, 0.2] } },
                 { layer = 'inner', rectangle = { x = [-1, 5], y = [-2, 2] } }]
        port = [{ kind = 'pin', layer = 'top', at = [0, 0] }]";
    assert_says(diagnostic(&Folder::with(board).check(""), "far-return"), "\"inner\"");
}
