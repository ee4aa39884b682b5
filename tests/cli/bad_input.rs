//! A wrong project gets exit status 2 and a message with code, file, line, cause and remedy.

use crate::{FREQUENCIES, Folder, LINE, RECTANGLE, assert_says, edited};

/// Each case is a text of the project, its replacement, and what the message must name.
#[track_caller]
pub fn assert_refused(code: &str, cases: &[(&str, &str, &str)]) {
    for &(from, to, thing) in cases {
        let folder = Folder::with(edited(&[(from, to)]));
        let message = folder.refuses("solve line.toml", code, thing);
        assert_says(&message, "--> line.toml:");
        assert_eq!(folder.names(), ["line.toml"]);
    }
}

#[test]
fn an_error_shows_the_thing_the_place_and_the_way_out() {
    let (_, message) =
        Folder::with(edited(&[("[10, 0]", "[10.06, 0.5]")])).expect(2, "check line.toml");
    let expected = r#"error: port 2 is not on a metal edge [misplaced-port]
  --> line.toml:20:6
   |
20 | at = [10.06, 0.5]
   |      ^^^^^^^^^^^^ the nearest edge on layer "top" is 0.06 mm away, at [10, 0.5]
"#;
    assert_eq!(message, expected);
}

#[test]
fn ports() {
    let notched = format!(
        "{RECTANGLE}\n[[shape]]\ncut = true\nrectangle = {{ x = [2, 3], y = [0, 2] }}\n[[port]]\nat = [2.5, 0]"
    );
    assert_refused(
        "misplaced-port",
        &[
            ("[10, 0]", "[10, 1.2]", "[10, 0]"),
            ("[10, 0]", "[5, 0]", "port 2"),
            ("w = 2.4", "w = 0.1\n[[port]]\nat = [5, 0]", "[5, 0.05]"),
            ("[10, 0]", "[0, 0.5]", "port 1 and port 2"),
            (RECTANGLE, &notched, "port 1"),
        ],
    );
    assert_refused(
        "invalid-project",
        &[
            ("[[port]]\nat = [0, 0]\n\n[[port]]\nat = [10, 0]", "", "[[port]]"),
            ("[10, 0]", "[10, 0]\nimpedance = -50", "`impedance`"),
            ("[10, 0]", "[10, 0]\nlayer = \"Top\"", "`top`"),
            ("[0, 0]\n\n[[port]]", "[0, 0]\nname = \"a\"\n[[port]]\nname = \"a\"", "unique"),
            ("[10, 0]", "[10,0, 0,0]", "`at`"),
        ],
    );
}

#[test]
fn stacks() {
    assert_refused(
        "invalid-project",
        &[
            ("0.794", "0", "`thickness`"),
            ("0.794", "-0.794", "`thickness`"),
            ("0.794", "\"1 GHz\"", "`thickness`"),
            ("er = 2.2", "er = 0.9", "`er`"),
            ("er = 2.2", "er = nan", "`er`"),
            ("er = 2.2", "er = 1e300", "1e9"),
            ("er = 2.2", "er = inf", "`er`"),
            (", er = 2.2", "", "`er`"),
            ("er = 2.2", "er = 2.2, loss_tangent = -0.01", "`loss_tangent`"),
            ("{ metal = \"top\" }, ", "", "metal = \"top\""),
            ("below = \"ground\"", "", "`below`"),
            ("\"ground\"", "\"gnd\"", "`ground`"),
            ("\"ground\"", "\"ground\"\nabove = \"ground\"", "ground plane"),
        ],
    );
    assert_refused("frequency-out-of-range", &[("0.794", "794", "thickness")]);
    assert_refused(
        "unknown-key",
        &[("er = 2.2", "er = 2.2, losstangent = 0.01", "`loss_tangent`")],
    );
}

#[test]
fn shapes() {
    let crossing = "polygon = [[0, 0], [1, 0], [1, 2], [2, 2], [2, 1], [0, 1]]";
    assert_refused(
        "invalid-geometry",
        &[
            (RECTANGLE, crossing, "cross"),
            (RECTANGLE, "polygon = [[1, 1], [1, 1], [1, 1]]", "area"),
            ("w = 2.4", "w = 0", "area"),
            (RECTANGLE, "path = { points = [[0, 0], [9, 0], [5, 0]], width = 1 }", "at [9, 0]"),
            (RECTANGLE, &format!("{RECTANGLE}\ncut = true"), "\"top\""),
            (RECTANGLE, &format!("{RECTANGLE}\n[[shape]]\n{RECTANGLE}\ncut = true"), "cut = true"),
        ],
    );
    assert_refused(
        "invalid-project",
        &[
            (RECTANGLE, "layer = \"top\"", "`rectangle`"),
            (RECTANGLE, &format!("{RECTANGLE}\n{crossing}"), "`polygon`"),
            ("[[shape]]", "[shape]", "[[shape]]"),
        ],
    );
}

#[test]
fn values_and_syntax() {
    assert_refused(
        "invalid-project",
        &[
            ("units = \"mm\"", "", "`units`"),
            ("\"mm\"", "\"mils\"", "`mil`"),
            ("units", "format = 2\nunits", "format = 1"),
            ("w = 2.4", "w = 2.4\npi = 3", "`pi`"),
            ("\"2 GHz\"", "2e9", "`frequencies`"),
            ("\"2 GHz\"", "\"-2 GHz\"", "1 Hz"),
            ("\"2 GHz\"", "", "`frequencies`"),
            (FREQUENCIES, "start = \"2 GHz\"\nstop = \"1 GHz\"", "`stop`"),
            (FREQUENCIES, "start = \"1 GHz\"\nstop = \"2 GHz\"\npoints = 1", "`points`"),
            (FREQUENCIES, "start = \"1 GHz\"\nstop = \"2 GHz\"\npoints = 2.5", "`points`"),
            (FREQUENCIES, "points = 11", "`start`"),
            (
                "[solve]",
                "[mesh]\ncell = 1\ncells_per_wavelength = 20\n[solve]",
                "`cells_per_wavelength`",
            ),
            ("[solve]", "[solve]\nsparse_tolerance = 0", "`sparse_tolerance`"),
            ("[solve]", "[solve]\ntolerance = 2", "`tolerance`"),
        ],
    );
    assert_refused("unknown-key", &[("[sweep]", "[sweeep]", "`sweep`")]);
    assert_refused(
        "invalid-expression",
        &[
            ("w = 2.4", "w = \"a\"\na = \"2 * w\"", "a -> w -> a"),
            ("w = 2.4", "w = \"tan(1)\"", "`tan`"),
            ("w = 2.4", "w = \"1/0\"", "finite"),
        ],
    );
    assert_refused("unknown-parameter", &[("w = 2.4", "w = \"widht\"\nwidth = 2", "`width`")]);
    assert_refused(
        "invalid-toml",
        &[
            ("w = 2.4", "w = 2.4 mm", "double quotes"),
            ("w = 2.4", "w\u{a0}= 2.4", "no-break space"),
            ("w = 2.4", "w = 2.4\rh = 1", "CRLF"),
            ("units", "```toml\nunits", "Markdown"),
            ("w = 2.4", "w = 2.4\nw = 3", "once"),
            ("er = 2.2", "er = 2.2, er = 3", "once"),
            ("[solve]", "[sweep]", "once"),
            ("\"ptfe\"", "\"C:\\Users\"", "single quotes"),
            ("at = [0, 0]", "at = [0, w]", "double quotes"),
            ("\"ptfe\"", "\"rf\\pcb\"", "single quotes"),
        ],
    );
}

#[test]
fn limits() {
    let brackets = |depth| format!("{}1{}", "(".repeat(depth), ")".repeat(depth));
    assert_refused(
        "invalid-expression",
        &[("w = 2.4", &format!("w = \"{}\"", brackets(10_000)), "64")],
    );
    assert_refused(
        "invalid-toml",
        &[("w = 2.4", &format!("w = {}{}", "[".repeat(10_000), "]".repeat(10_000)), "80")],
    );
    assert_refused(
        "invalid-project",
        &[
            ("w = 2.4", "w = 1e300", "10000 m"),
            (FREQUENCIES, "start = \"1 GHz\"\nstop = \"2 GHz\"\npoints = 1e12", "100001"),
        ],
    );
    assert_refused(
        "too-large",
        &[
            (
                RECTANGLE,
                &format!("{RECTANGLE}\nrepeat = {{ count = [9999, 9999], pitch = [11, 3] }}"),
                "10000",
            ),
            ("[solve]", &"[[port]]\nat = [0, 0]\n".repeat(63), "65 ports"),
        ],
    );
    Folder::with(format!("{LINE}{}", " ".repeat(4_000_000))).refuses(
        "check line.toml",
        "too-large",
        "4 MB",
    );
}

#[test]
fn a_problem_too_large_for_memory_is_refused_with_its_size() {
    // The first is meshed, and its matrix needs a terabyte. The mesher turns the second down.
    for cell in ["0.0135", "1e-6"] {
        let folder = Folder::with(format!("{LINE}[mesh]\ncell = {cell}"));
        let message = folder.refuses("solve line.toml --solver dense", "too-large", "unknowns");
        assert_says(&message, "line.toml:25");
        assert_eq!(folder.names(), ["line.toml"]);
    }
}

#[test]
fn usage() {
    let folder = Folder::with(LINE);
    folder.refuses("solve missing.toml", "unreadable-file", "missing.toml");
    folder.refuses("solve line.toml --set W=1", "unknown-parameter", "`w`");
    folder.refuses("solve line.toml --set w=1,5", "invalid-expression", "w=1,5");
    folder.refuses_flag("solve line.toml --set w", "--set");
    folder.refuses("solve line.toml --threads 0", "invalid-option", "0 threads");
    folder.refuses("solve line.toml --sparse-tolerance NaN", "invalid-option", "tolerance");
    folder.refuses("solve line.toml --tolerance -0.01", "invalid-option", "tolerance");
    let uniform = Folder::with(format!("{LINE}\n[mesh]\ncell = 0.5"));
    uniform.refuses("solve line.toml --tolerance 0.01", "invalid-option", "`cell`");
    folder.refuses_flag("solve line.toml --accuracy best", "--accuracy");
    Folder::with(b"units = \"mm\"\n# 35 \xb5m\n").refuses(
        "check line.toml",
        "unreadable-file",
        "line.toml:2",
    );
}

#[test]
fn a_missing_gpu_is_a_failure_and_not_bad_input() {
    let folder = Folder::with(LINE);
    assert_says(&folder.expect(1, "solve line.toml --device gpu").1, "[no-gpu]");
    assert_eq!(folder.names(), ["line.toml"]);
}

/// Its matrix needs 1.5 GB, and each limit is 1 GB.
#[cfg(target_os = "linux")]
#[test]
fn a_problem_too_large_for_a_ulimit_is_refused_too() {
    let folder = Folder::with(format!("{LINE}[mesh]\ncell = 0.07"));
    for limit in ["-v", "-d"] {
        let solve = "solve line.toml --solver dense --symmetry off --device cpu";
        let script = format!("ulimit {limit} 1000000 && exec \"$0\" {solve}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_planarem")]).env("RAYON_NUM_THREADS", "2");
        let ended = shell.current_dir(folder.path("")).output().unwrap();
        assert_says(&String::from_utf8_lossy(&ended.stderr), "[too-large]");
        assert_eq!(ended.status.code(), Some(2));
    }
}

#[test]
fn wires() {
    let wire = |keys: &str| format!("[[wire]]\ndiameter = 0.025\n{keys}\n[solve]");
    let arch = "points = [[1, 0, 0.794], [2, 0, 1], [3, 0, 0.794]]";
    let cases = [
        (
            wire("points = [[1, 0, 0.794], [1, 0, 1], [5, 0, 1], [3, 0, 1], [3, 0, 0.794]]"),
            "doubles back",
        ),
        (
            wire(
                "points = [[1, 0, 0.794], [1, 0, 1], [5, 0, 1], [5, 1, 1], [3, 1, 1], [3, -1, 1], [3, -1, 0.794]]",
            ),
            "through itself",
        ),
        (
            wire(&format!(
                "{arch}\n[[wire]]\ndiameter = 0.025\npoints = [[2, 0, 1.5], [2, 1, 1.5], [2, 1, 0.794]]"
            )),
            "passes through wire 1",
        ),
        (wire("points = [[1, 0, 0.794], [1, 3, 1.5], [1, 5, 0.794]]"), "ends on nothing at [1, 5]"),
        (
            wire("from = { at = [1, 0] }\nto = { at = [1, 5] }\nheight = 0.2"),
            "ends on nothing at [1, 5]",
        ),
        (
            wire("points = [[1, 0, 0.794], [2, 0, 1], [4, 0, 0.588], [4, 0, 0]]"),
            "passes through metal at [2.9",
        ),
        (
            wire("points = [[1, 0, 0.794], [1, 0, 1], [1, 5, 1], [1, 5, -1], [1, 6, 0]]"),
            "passes through a ground plane",
        ),
        (
            wire(&format!(
                "{arch}\n[[wire]]\ndiameter = 0.025\npoints = [[2, -1, 0.794], [2, 0, 1], [2, 1, 0.794]]"
            )),
            "passes through wire 1",
        ),
    ];
    assert_refused(
        "invalid-geometry",
        &cases.each_ref().map(|(text, thing)| ("[solve]", &**text, *thing)),
    );
    let cases = [
        (wire("points = [[1, 0], [2, 0]]"), "[x, y, z]"),
        (wire(&format!("{arch}\nheight = 1")), "`height`"),
        (wire(""), "`points`"),
    ];
    assert_refused(
        "invalid-project",
        &cases.each_ref().map(|(text, thing)| ("[solve]", &**text, *thing)),
    );
}

#[test]
fn coatings() {
    let (metal, coating) =
        ("{ metal = \"top\" }", "{ coating = 'mask', thickness = 0.02, er = 3.6 }");
    let under = format!("{metal}, {coating}");
    let tight = format!(
        "{{ metal = 'lid' }}, {{ dielectric = 'air', thickness = 0.01, er = 1 }}, {coating}, {metal}"
    );
    assert_refused("invalid-project", &[(metal, &under, "lies on no metal")]);
    let project = edited(&[(metal, &tight), ("[[shape]]", "[[shape]]\nlayer = 'top'")]);
    Folder::with(project).refuses(
        "check line.toml",
        "invalid-project",
        "reaches the conductor above",
    );
}
