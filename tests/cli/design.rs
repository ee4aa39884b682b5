//! Gradients, tuning, capacitance and the other forms of the network, as the command gives them.

use crate::{FREQUENCIES, Folder, LINE, RECTANGLE, assert_says, edited, number};
use serde_json::Value;
use std::fs;
use std::process::Stdio;

/// An open stub, whose notch is to be at 5 GHz.
const NOTCH: &str = r#"# Keep this.
units = "mm"

[parameters]
stub = "0.8 cm"   # and this
w    = 1.1

[optimise]
vary = { stub = ["5 mm", "15 mm"] }

[[goal]]
quantity = "S21"
below = "-35 dB"
band = ["4.99 GHz", "5.01 GHz"]

[sweep]
start = "4 GHz"
stop = "6 GHz"

[stack]
use = "stack.toml"

[[shape]]
rectangle = { x = [-3, 3], y = ["-w/2", "w/2"] }

[[shape]]
rectangle = { x = [-0.5, 0.5], y = [0, "stub"] }

[[port]]
at = [-3, 0]

[[port]]
at = [3, 0]
"#;

fn notch(edits: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(
        edits.iter().fold(NOTCH.to_owned(), |text, (old, new)| text.replace(old, new)),
    );
    folder.write("stack.toml", "units = 'mm'\nstack = { below = 'ground', layers = [{ metal = 'm' }, { dielectric = 'd', thickness = 0.5, er = 3.5 }] }");
    folder
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn a_slope_is_for_the_unit_that_is_written_and_gives_the_spread() {
    let folder = notch(&[]);
    let in_cm = folder.solve("--gradient w --spread stub=20um,w=0.01");
    let in_mm = folder.solve("--gradient stub --set stub=8");
    let part = |summary: &Value, name: &str, part: usize| {
        number(&summary["gradient"][name][0][1][0][part])
    };
    assert!((part(&in_cm, "stub", 0) / part(&in_mm, "stub", 0) / 10.0 - 1.0).abs() < 0.01);
    assert!(in_mm["spread"].is_null() && folder.solve("")["gradient"].is_null());
    let magnitude = |set: &str| {
        folder.solve(&format!("--set {set}"));
        folder.rows("line.s2p")[0][3].hypot(folder.rows("line.s2p")[0][4])
    };
    let [of_stub, of_width] = [["stub=8.02", "stub=7.98"], ["w=1.11", "w=1.09"]]
        .map(|[a, b]| (magnitude(a) - magnitude(b)) / 2.0);
    assert!((number(&in_cm["spread"][0][1][0]) / of_stub.hypot(of_width) - 1.0).abs() < 0.03);
    folder.refuses("solve line.toml --gradient stb", "unknown-parameter", "`stub`");
    folder.refuses(
        "solve line.toml --spread stub=0.1",
        "invalid-expression",
        "could be in cm or in mm",
    );
    folder.refuses("solve line.toml --spread w=-1", "invalid-option", "negative");
}

#[test]
fn a_change_of_topology_has_no_gradient() {
    let step = format!(
        "{RECTANGLE}\n[[shape]]\nrectangle = {{ x = [4, 6], y = [0, 'edge'] }}\nrepeat = {{ count = ['n', 1], pitch = [3, 0] }}"
    );
    let folder = Folder::with(edited(&[
        (RECTANGLE, &step),
        ("w = 2.4", "w = 2.4\nedge = 1.2\nn = 1\ngap = 0"),
        ("[[port]]", "[[shape]]\nrectangle = { x = [1, 2], y = ['w/2 + gap', 3] }\n[[port]]"),
    ]));
    for name in ["edge", "gap"] {
        assert_says(
            &folder.refuses(
                &format!("solve line.toml --gradient {name}"),
                "no-gradient",
                "topology",
            ),
            &format!("`{name}`"),
        );
    }
    folder.refuses("solve line.toml --gradient n", "no-gradient", "whole number");
    assert!(
        folder.solve("--gradient edge,gap --set edge=2 --set gap=0.2")["gradient"]["gap"]
            .is_array()
    );
}

#[test]
fn a_tuned_file_differs_only_in_its_values_and_finds_its_files() {
    let folder = notch(&[]);
    let (stdout, stderr) = folder.expect(0, "optimize line.toml --json");
    assert_says(&stderr, "[2] stub=");
    let stub = number(&json(&stdout)["parameters"]["stub"]);
    assert_eq!(folder.read("line.tuned.toml"), NOTCH.replace("0.8 cm", &format!("{stub} cm")));
    fs::create_dir(folder.path("out")).unwrap();
    folder.expect(0, "optimise line.toml -o out/tuned.toml --set w=1.2");
    assert_says(&folder.read("out/tuned.toml"), "w    = 1.2\n");
    folder.expect(0, "solve out/tuned.toml");
    let rows = folder.rows("tuned.s2p");
    assert!(rows.iter().find(|row| row[0] == 5.0).is_some_and(|row| row[3].hypot(row[4]) < 0.018));
    folder.refuses("optimise line.toml -o line.toml", "invalid-output", "would overwrite");
}

#[test]
fn a_goal_out_of_reach_ends_with_the_best_design_and_its_miss() {
    let folder = notch(&[("\"15 mm\"", "\"8.5 mm\"")]);
    let (stdout, stderr) = folder.expect(3, "optimise line.toml -o best.toml --json");
    assert_says(&stderr, "stub = 0.85 cm, at the end of its range");
    assert_says(&stderr, "which misses by");
    let goal = &json(&stdout)["goals"][0];
    assert!(
        goal["is_met"] == false
            && (number(&goal["value"]) + 35.0 - number(&goal["miss"])).abs() < 1e-9
    );
    assert_says(&folder.read("best.toml"), "\"0.85 cm\"");
}

#[test]
fn an_invalid_step_is_shortened_and_a_start_without_a_gradient_is_left() {
    // A stub from 9.3 to 9.63 mm takes the root of a negative number, and a rectangle lines up with its first end.
    let more = "[[shape]]\nrectangle = { x = [-0.5, 0], y = [1, 8] }\n[[shape]]\nrectangle = { x = [2, 2.5], y = [-2, '-2 - sqrt((stub / 1 cm - 0.93) * (stub / 1 cm - 0.963))'] }\n[sweep]";
    let folder = notch(&[
        ("[sweep]", more),
        ("\"15 mm\"", "\"95 mm\""),
        ("\"5 mm\"", "\"0.5 mm\""),
        ("4.99 GHz", "4.9 GHz"),
        ("5.01 GHz", "4.91 GHz"),
    ]);
    assert_says(&folder.expect(0, "optimise line.toml").1, "shortening the step");
}

#[test]
fn a_resonance_outside_its_band_is_looked_for() {
    let folder = Folder::copy_of("examples/tuning");
    let narrow =
        folder.read("patch.toml").replace("2.1 GHz", "2.36 GHz").replace("2.8 GHz", "2.55 GHz");
    folder.write("patch.toml", narrow);
    assert_says(
        &folder.expect(0, "optimise patch.toml --accuracy draft").1,
        "resonance has no value",
    );
    folder.write("patch.toml", folder.read("patch.toml").replace("[28, 36]", "[34, 36]"));
    assert_says(&folder.expect(3, "optimise patch.toml --accuracy draft").1, "so it starts at 34");
}

#[test]
fn a_parameter_at_or_near_zero_has_its_slope() {
    let part = "[[part]]\nat = [3, 0]\ndirection = [1, 0]\nresistance = 'r'\n[solve]";
    let folder =
        Folder::with(edited(&[("w = 2.4", "w = '2.4 + d'\nd = 0\nr = 0"), ("[solve]", part)]));
    let slope = |name: &str, value: f64| {
        let parts = &folder.solve(&format!("--gradient {name} --set {name}={value:e}"))["gradient"]
            [name][0][0][0];
        num_complex::Complex64::new(number(&parts[0]), number(&parts[1]))
    };
    for name in ["d", "r"] {
        let expected = slope(name, 5e-3);
        for value in [0.0, 5.5e-17, 1e-6, 3e-5] {
            assert!((slope(name, value) / expected - 1.0).norm() < 0.01, "{name} at {value}");
        }
    }
}

#[test]
fn a_killed_search_resumes() {
    let folder = notch(&[]);
    let mut run = folder
        .command("optimise line.toml -o a.toml --threads 1")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(run.stderr.take().unwrap()));
    assert!(lines.any(|line| line.unwrap().starts_with("[1]")));
    run.kill().unwrap();
    run.wait().unwrap();
    assert_says(&folder.expect(0, "optimise line.toml -o a.toml --threads 1").1, "[1, resumed]");
    assert_eq!(folder.names(), ["a.toml", "line.toml", "stack.toml"]);
}

#[test]
fn bad_goals_are_refused() {
    for (old, new, code, words) in [
        ("\"S21\"", "\"S31\"", "invalid-project", "no quantity \"S31\""),
        ("\"-35 dB\"", "-35", "invalid-project", "in dB"),
        ("below =", "within =", "invalid-project", "no `below`"),
        ("5.01 GHz", "7 GHz", "frequency-out-of-range", "outside the sweep"),
        ("{ stub =", "{ stubb =", "unknown-parameter", "`stub`"),
        ("\"5 mm\"", "5", "invalid-expression", "could be in"),
        ("\"15 mm\"", "\"1 mm\"", "invalid-project", "rising"),
        ("below = \"-35 dB\"", "equals = \"-3 dB\"\nwithin = 2", "invalid-project", "in dB"),
    ] {
        notch(&[(old, new)]).refuses("optimise line.toml", code, words);
    }
    Folder::with(LINE).refuses("optimise line.toml", "invalid-project", "no [optimise]");
}

#[test]
fn conductors_are_named_and_checked() {
    let with = |conductors: &str| {
        Folder::with(format!(
            "{LINE}[[shape]]\nrectangle = {{ x = [0, 4], y = [2, 4] }}\n{conductors}"
        ))
    };
    let named = |name: &str, y: u32| format!("[[conductor]]\nname = '{name}'\nat = [1, {y}]\n");
    let found = json(
        &with(&(named("<b>\"", 3) + &named("line", 0))).expect(0, "capacitance line.toml --json").0,
    );
    assert_eq!(found["conductors"], serde_json::json!(["<b>\"", "line"]));
    // Parallel plates alone give the line 0.59 pF.
    assert!(
        (0.7e-12..1.2e-12).contains(&number(&found["farads"][1][1]))
            && number(&found["farads"][0][1]) < 0.0
    );
    assert_says(&with("").expect(0, "capacitance line.toml").0, " fF");
    with(&named("a", 9)).refuses("capacitance line.toml", "misplaced-port", "not on the metal");
    with(&(named("a", 0) + &named("b", 1))).refuses(
        "capacitance line.toml",
        "misplaced-port",
        "is joined to \"a\"",
    );
}

#[test]
fn a_pair_of_lines_has_its_modes_and_its_echo() {
    let second = "[[shape]]\nrectangle = { x = [0, 10], y = [1.6, 4] }\n[[port]]\nat = [0, 2.8]\n[[port]]\nat = [10, 2.8]\n[solve]\npairs = [[1, 3], [2, 4]]";
    let folder =
        Folder::with(edited(&[("[solve]", second), (FREQUENCIES, "frequencies = ['20 GHz']")]));
    folder.solve("--tdr echo.csv");
    assert_says(&folder.read("line.mixed.s4p"), "[Mixed-Mode Order] D1,3 D2,4 C1,3 C2,4\n");
    let [plain, mixed] = ["line.s4p", "line.mixed.s4p"].map(|name| folder.rows(name).concat());
    // By symmetry Sdd21 = S21 − S23, and no mode converts.
    assert!(
        (mixed[9] - (plain[9] - plain[13])).abs() < 1e-3 && mixed[5].hypot(mixed[6]) < 1e-3,
        "{mixed:?}"
    );
    assert_says(&folder.read("echo.csv"), ",pair1+3_ohm,pair1+3_reflection,");
    folder.refuses("solve line.toml --pairs 1+2,2+3", "invalid-option", "paired twice");
    folder.refuses("solve line.toml --pairs 1+5", "invalid-option", "the last port is 4");
    folder.refuses_flag("solve line.toml --pairs 0+1", "--pairs");
    folder.write(
        "line.toml",
        folder.read("line.toml").replace("at = [0, 2.8]", "at = [0, 2.8]\nimpedance = 75"),
    );
    folder.refuses("solve line.toml", "invalid-option", "impedances differ");
}

#[test]
fn an_active_part_has_no_model_and_is_named() {
    let folder = Folder::copy_of("examples/amplifier");
    folder.refuses("solve amplifier.toml --spice a.cir", "active-part", "\"transistor\", fet.s2p");
    folder.refuses(
        "solve amplifier.toml --tdr a.csv",
        "frequency-out-of-range",
        "fet.s2p runs from",
    );
}
