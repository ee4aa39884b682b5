//! `check` and `new`.

use crate::{Folder, LINE, RECTANGLE, assert_says, diagnostic, edited, number};
use serde_json::json;

#[test]
fn check_tells_what_was_understood() {
    let layers = r#"{ dielectric = "mask", thickness = "20 um", er = 3.5 }, { metal = "top" }"#;
    let port = "[10.01, 0.3]\nname = \"out\"\nshift = 2\nimpedance = \"line\"";
    let folder = Folder::with(edited(&[("{ metal = \"top\" }", layers), ("[10, 0]", port)]));
    let report = folder.check("--set w=3");
    assert_eq!(report["layers"]["top"]["bounds_m"], json!([0.0, -0.0015, 0.01, 0.0015]));
    assert!((number(&report["layers"]["top"]["area_m2"]) - 30e-6).abs() < 1e-18);
    let stack = &report["stack"]["layers"];
    assert_eq!(stack[0]["dielectric"], "mask");
    assert!((number(&stack[0]["z_m"][1]) - 814e-6).abs() < 1e-15);
    assert!((number(&stack[1]["z_m"][0]) - 794e-6).abs() < 1e-15);
    let expected = json!({
        "name": "out", "kind": "line", "layer": "top", "at_m": [0.01, 0.0], "width_m": 0.003,
        "direction": "-x", "shift_m": 0.002, "impedance": "line", "grounds": [],
    });
    assert_eq!(report["ports"][1], expected);
    assert_eq!(report["warnings"], json!([]));

    let (text, _) = folder.expect(0, "check line.toml --set w=3");
    assert_says(
        &text,
        "2 \"out\": a line 3 mm wide enters at [10, 0] on \"top\" toward -x, shift 2 mm",
    );
    assert_says(&text, &format!("{} unknowns", report["unknowns"]));
    assert_eq!(folder.names(), ["line.toml"]);
}

#[test]
fn a_flag_wins_over_the_project() {
    let unknowns = |flags| number(&Folder::with(LINE).check(flags)["unknowns"]);
    assert_eq!(unknowns(""), unknowns("--accuracy draft"));
    assert!(unknowns("") < unknowns("--accuracy fine"));
}

#[test]
fn a_sweep_over_many_decades_is_forecast_to_take_longer() {
    let seconds = |spacing: &str| {
        let range =
            format!("start = '1 kHz'\nstop = '10 GHz'\npoints = 101\nspacing = '{spacing}'");
        let folder = Folder::with(edited(&[("frequencies = [\"2 GHz\"]", &range)]));
        number(&folder.check("")["cpu_seconds"])
    };
    assert!(seconds("log") > 1.2 * seconds("linear"));
}

#[test]
fn doubtful_input_warns_with_its_line() {
    let with = |shape: &str| format!("{RECTANGLE}\n[[shape]]\n{shape}");
    let corner = with(
        "rectangle = { x = [4, 5], y = [1.2, 2] }\n[[shape]]\nrectangle = { x = [5, 6], y = [2, 3] }",
    );
    let blocked = with("rectangle = { x = [14, 15], y = [-3, 3] }");
    let cases = [
        ("w = 2.4", "w = 2.4\nspare = 1", "unused-parameter", 5, "`spare`"),
        ("er = 2.2", "er = 2.2, loss_tangent = 2", "implausible-value", 10, "loss_tangent = 2"),
        ("0.794", "35", "implausible-value", 10, "35 mm"),
        ("2 GHz", "2 kHz", "implausible-value", 6, "2 kHz"),
        ("[solve]", "[mesh]\nfrequency = \"1 GHz\"\n[solve]", "low-mesh-frequency", 23, "1 GHz"),
        (RECTANGLE, &corner, "corner-contact", 18, "[5, 2]"),
        (RECTANGLE, &blocked, "feed-meets-metal", 22, "port 2"),
    ];
    for (from, to, code, line, thing) in cases {
        let folder = Folder::with(edited(&[(from, to)]));
        let report = folder.check("");
        let message = diagnostic(&report, code);
        assert!(message.starts_with(&format!("line.toml:{line}: ")), "{message}");
        assert_says(message, thing);
        assert!(report["warnings"].as_array().unwrap().contains(&message.into()));
        assert_says(&folder.expect(0, "check line.toml").1, &format!(" [{code}]\n"));
    }
}

#[test]
fn a_nanometre_is_healed_and_reported_and_costs_no_unknowns() {
    let clean = Folder::with(LINE).check("");
    let cases = [
        (r#"x = ["5 + 1 nm", 10], y = [-1.2, 1.2]"#, "gap-closed", "[5, 0]"),
        (r#"x = [5, 10], y = [-1.2, "1.2 + 1 nm"]"#, "step-levelled", "[5, 1.2]"),
    ];
    for (second, code, place) in cases {
        let halves =
            format!("{}\n[[shape]]\nrectangle = {{ {second} }}", RECTANGLE.replace("10", "5"));
        let report = Folder::with(edited(&[(RECTANGLE, &halves)])).check("");
        assert_says(diagnostic(&report, code), "1 nm");
        assert_says(diagnostic(&report, code), place);
        assert_eq!(report["unknowns"], clean["unknowns"]);
    }
}

#[test]
fn the_picture_shows_every_cell_and_keeps_names_as_text() {
    let folder = Folder::with(edited(&[("[10, 0]", "[10, 0]\nname = \"<b>&\\u0001\"")]));
    let cells = number(&folder.check("--picture mesh.svg")["cells"]);
    let picture = folder.read("mesh.svg");
    let mesh = picture.lines().find(|line| line.contains("class=\"mesh\"")).unwrap();
    assert_eq!(mesh.matches('Z').count() as f64, cells);
    assert_eq!(picture.matches("class=\"plane\"").count(), 2);
    assert_says(&picture, ">2 &lt;b&gt;&amp;</text>");
    folder.refuses("check line.toml --picture mesh.png", "invalid-output", ".svg");
}

#[test]
fn every_template_is_a_clean_project() {
    let folder = Folder::with(LINE);
    for name in ["microstrip", "stripline", "coupler", "patch"] {
        folder.expect(0, &format!("new {name}.toml --template {name}"));
        assert_eq!(folder.expect(0, &format!("check {name}.toml")).1, "");
    }
    folder.expect(0, "new");
    assert_eq!(folder.read("project.toml"), folder.read("microstrip.toml"));
}

#[test]
fn new_never_overwrites() {
    let folder = Folder::with(LINE);
    folder.refuses("new line.toml", "invalid-output", "line.toml");
    assert_eq!((folder.read("line.toml"), folder.names().len()), (LINE.into(), 1));
}

#[test]
fn check_tells_what_was_simplified_and_where_the_unknowns_go() {
    let fill = "[[shape]]\nrectangle = { x = [0, 0.4], y = [8, 8.4] }\nrepeat = { count = [12, 1], pitch = [0.8, 0] }";
    let project = edited(&[(RECTANGLE, &format!("{RECTANGLE}\n{fill}"))]);
    let folder = Folder::with(&project);
    let report = folder.check("--picture mesh.svg");
    let expected = json!([{ "what": "floating pieces left out", "count": 12, "layer": "top" }]);
    assert_eq!([&report["simplified"], &folder.solve("")["simplified"]], [&expected; 2]);
    assert_eq!(report["layers"]["top"]["unknowns"], report["unknowns"]);
    let picture = folder.read("mesh.svg");
    let left_out = picture.lines().find(|line| line.contains("class=\"left-out\"")).unwrap();
    assert_eq!(left_out.matches('Z').count(), 12);

    let drawn = Folder::with(format!("{project}\n[mesh]\nsimplify = false")).check("");
    assert_eq!(drawn["simplified"], json!([]));
    assert!(number(&drawn["unknowns"]) > number(&report["unknowns"]));
}
