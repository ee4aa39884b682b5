//! Boxes, drawn dielectrics and masks: what `check` says of them, what is refused, and what `new` proposes.

use crate::*;

const BOXED: (&str, &str) = ("[solve]", "[box]\nx = [0, 10]\ny = [-40, 40]\n[solve]");

#[test]
fn check_lists_the_resonances_of_a_box_and_draws_its_walls() {
    let lid = (
        "layers = [",
        "above = 'ground'\nlayers = [{ dielectric = 'lid', thickness = 2, er = 2.2 },",
    );
    let folder =
        Folder::with(edited(&[BOXED, lid, (FREQUENCIES, "start = '1 GHz'\nstop = '10.3 GHz'")]));
    let found = &folder.check("--picture line.svg")["box"]["resonances"];
    let exact = 299_792_458.0 / 2.0 / 2.2f64.sqrt() * 100f64.hypot(12.5);
    assert_eq!(found.as_array().unwrap().len(), 1, "{found}");
    assert!((found[0]["frequency_hz"].as_f64().unwrap() / exact - 1.0).abs() < 1e-6, "{found}");
    assert_says(&folder.read("line.svg"), "class=\"box\"");
}

#[test]
fn what_lies_outside_a_box_is_refused_with_its_place() {
    let wire =
        "[[wire]]\npoints = [[2, 0, 0.8], [2, 45, 2], [8, 0, 0.8]]\ndiameter = 0.025\n[solve]";
    let cases = [
        (("x = [0, 10]\ny", "x = [0, 9]\ny"), "metal lies 1 mm outside the box, at [10, "),
        (("[solve]", wire), "[2, 45]"),
        (
            (
                "[solve]",
                "[[via]]\nfrom = 'top'\nto = 'below'\ncircle = { center = [12, 0], radius = 0.2 }\n[solve]",
            ),
            "outside the box",
        ),
    ];
    for (edit, words) in cases {
        Folder::with(edited(&[BOXED, edit])).refuses("check line.toml", "invalid-geometry", words);
    }
}

#[test]
fn a_dielectric_is_drawn_only_if_it_says_so_and_then_lies_somewhere() {
    let outline =
        ("[solve]", "[[shape]]\nlayer = 'ptfe'\nrectangle = { x = [0, 10], y = [-2, 2] }\n[solve]");
    let drawn = ("er = 2.2", "er = 2.2, drawn = true");
    Folder::with(edited(&[outline])).refuses("check line.toml", "invalid-project", "is endless");
    Folder::with(edited(&[drawn])).refuses("check line.toml", "invalid-geometry", "lies nowhere");
    let folder = Folder::with(edited(&[outline, drawn]));
    assert_says(&folder.expect(0, "check line.toml --picture line.svg").0, "\"ptfe\": 40 mm^2");
    assert_says(&folder.read("line.svg"), "class=\"dielectric\"");
}

/// A KiCad board of 30 by 10 mm with a track along it, and these `items` more.
fn proposed(items: &str) -> (Value, String) {
    let folder = Folder::with("");
    folder.write("b.kicad_pcb", format!(r#"(kicad_pcb (version 20221018) (layers (0 "F.Cu" signal) (31 "B.Cu" signal))
        (setup (stackup (layer "F.Mask" (type "Top Solder Mask") (thickness 0.02) (epsilon_r 3.3) (loss_tangent 0.02))
            (layer "F.Cu" (type "copper") (thickness 0.035))
            (layer "dielectric 1" (type "core") (thickness 0.5) (material "core") (epsilon_r 4.4) (loss_tangent 0.02))
            (layer "B.Cu" (type "copper") (thickness 0.035))))
        (gr_rect (start 0 -1) (end 30 9) (layer "Edge.Cuts") (width 0.1) (fill none))
        (gr_rect (start 0 -0.5) (end 30 0.5) (layer "F.Cu") (width 0) (fill solid)) {items})"#));
    folder.propose("b.kicad_pcb")
}

fn filled(layer: &str, [x0, y0, x1, y1]: [f64; 4]) -> String {
    format!(
        "(gr_rect (start {x0} {y0}) (end {x1} {y1}) (layer \"{layer}\") (width 0) (fill solid))"
    )
}

#[test]
fn new_takes_the_mask_with_its_openings() {
    let ground = filled("B.Cu", [0.0, -1.0, 30.0, 9.0]);
    let first = |opened: f64| {
        proposed(&(ground.clone() + &filled("F.Mask", [0.0, -1.0, opened, 1.0]))).0["stack"]["layers"][0].clone()
    };
    let whole = serde_json::json!({ "coating": "solder mask", "thickness": 0.02, "er": 3.3, "loss_tangent": 0.02 });
    assert_eq!(first(1.0), whole);
    assert_eq!(first(15.0)["drawn"], true);
    assert_eq!(first(30.0)["metal"], "F.Cu");
}

#[test]
fn new_takes_the_outline_only_where_no_plane_shields_it() {
    let is_drawn = |ground: [f64; 4]| {
        proposed(&filled("B.Cu", ground)).0["stack"]["layers"][2]["drawn"] == true
    };
    assert!(!is_drawn([0.0, -1.0, 30.0, 9.0]));
    assert!(is_drawn([0.0, -1.0, 8.0, 9.0]));
}
