//! Pins and parts from files: what is refused, what warns, and what needs no new field solution.

use crate::{FREQUENCIES, Folder, RECTANGLE, assert_says, diagnostic, edited};

const PINS: &str = "[{ at = [4, 0] }, { at = [6, 0] }]";
const PAD: &str = "# GHz S MA R 50\n1 0 0 0.5 0 0.5 0 0 0\n3 0 0 0.5 0 0.5 0 0 0\n";

/// The line with a gap in its middle, and `more` after it.
fn broken(more: &str, edits: &[(&str, &str)]) -> Folder {
    let cut =
        format!("{RECTANGLE}\n[[shape]]\ncut = true\nrectangle = {{ x = [4, 6], y = [-2, 2] }}");
    let folder = Folder::with(edited(&[&[(RECTANGLE, &*cut)], edits].concat()) + more);
    folder.write("pad.s2p", PAD);
    folder
}

fn part(file: &str, pins: &str) -> String {
    format!("[[part]]\nfile = '{file}'\npins = {pins}\n")
}

#[test]
fn a_file_that_cannot_serve_is_refused_by_name() {
    let refuses = |more: &str, edits: &[_], code, thing| {
        broken(more, edits).refuses("check line.toml", code, thing)
    };
    refuses(&part("none.s2p", PINS), &[], "unreadable-file", "none.s2p");
    refuses(
        &part("pad.s2p", "[{ at = [4, 0] }]"),
        &[],
        "invalid-project",
        "pad.s2p has 2 ports, but the part has 1 pin",
    );
    for hertz in ["0 Hz", "3.001 GHz"] {
        refuses(
            &part("pad.s2p", PINS),
            &[("2 GHz", hertz)],
            "frequency-out-of-range",
            "pad.s2p runs from 1 GHz to 3 GHz",
        );
    }
    let folder = broken(&part("pad.s2p", PINS), &[]);
    folder.refuses(
        "solve line.toml --fields-at 0.5GHz --pattern p.csv",
        "frequency-out-of-range",
        "pad.s2p runs",
    );
    folder.refuses("solve line.toml -o pad.s2p", "invalid-output", "pad.s2p");
    folder.write("pad.s2p", PAD.replace("0.5 0 0 0\n3", "0.5 0 0\n3"));
    folder.refuses("check line.toml", "unreadable-file", "not whole rows");
}

#[test]
fn pins_that_overlap_or_have_no_return_are_refused_with_their_places() {
    let refuses = |more: &str, edits: &[_], thing| {
        broken(more, edits).refuses("check line.toml", "misplaced-port", thing)
    };
    refuses(&part("pad.s2p", "[{ at = [4, 0] }, { at = [4, 0.5] }]"), &[], "overlap, at [4, 0]");
    let near = "[{ at = [4, 0], width = 1 }, { at = [4, 0.5], width = 1 }]";
    refuses(
        &part("pad.s2p", near),
        &[],
        "pin 1 of part 1 at [4, 0] and pin 2 of part 1 at [4, 0.5] overlap",
    );
    refuses(&part("pad.s2p", &near.replace("0.5", "1")), &[], "room for 0.4 mm");
    let floating = [("\"ground\"", "\"open\""), ("at = [0, 0]", "at = [0, 0]\nkind = 'pin'")];
    refuses("", &floating, "port 1 has no return at [0, 0]");
}

#[test]
fn a_file_gives_the_same_however_it_is_saved() {
    let folder = broken(&part("pad.s2p", PINS), &[]);
    assert_eq!(folder.check("")["parts"][0]["pins"][1]["kind"], "pin");
    assert_eq!(folder.solve("")["warnings"], serde_json::json!([]));
    let clean = folder.rows("line.s2p");
    assert!((clean[0][3].hypot(clean[0][4]) - 0.5).abs() < 0.02, "{clean:?}");
    let vendors =
        b"! 25 \xb0C\r\n# mhz s db r 50\r\n1000\t-400 0 -6.0205999133 0 -6.0205999133 0 -400 0\r\n\
        3000 -400 0 -6.0205999133 0 -6.0205999133 0 -400 0\r\n! noise\r\n1000 0.5 0.3 20 0.1\r\n";
    let wide: Vec<_> = ['\u{feff}']
        .into_iter()
        .chain(PAD.chars())
        .flat_map(|c| (c as u16).to_le_bytes())
        .collect();
    for contents in [&vendors[..], &wide] {
        folder.write("pad.s2p", contents);
        folder.solve("");
        assert!(
            folder.rows("line.s2p")[0].iter().zip(&clean[0]).all(|(a, b)| (a - b).abs() < 1e-9)
        );
    }
    folder.write("pad.s2p", PAD.replace("3 0 0 0.5 0", "3 0 0 0.5 -90"));
    assert_says(diagnostic(&folder.check(""), "coarse-part"), "near 2 GHz");
}

#[test]
fn other_parts_need_no_new_field_solution() {
    let parts =
        part("pad{k}.s2p", PINS) + "[[part]]\nat = [2, 1.2]\nwidth = 0.5\ncapacitance = 'c'";
    let edits = [
        ("w = 2.4", "w = 2.4\nk = 1\nc = '1 pF'"),
        (FREQUENCIES, "start = '1 GHz'\nstop = '3 GHz'\npoints = 21"),
    ];
    let folder = broken(&parts, &edits);
    folder.write("pad1.s2p", PAD);
    folder.write("pad2.s2p", PAD.replace("0.5", "0.25"));
    let (table, told) = folder.expect(0, "sweep line.toml --vary k=1,2 --vary c=1pF,2pF --jobs 2");
    assert_eq!(told.matches(" 0 solves ").count(), 3, "{told}");
    folder.solve("--set k=2 --set c=2pF");
    let (alone, last) = (folder.rows("line.s2p").pop().unwrap(), table.lines().last().unwrap());
    let is_listed = |value: &f64| {
        last.split(',').flat_map(str::parse::<f64>).any(|own| (own - value).abs() < 1e-10)
    };
    assert!(alone[1..].iter().all(is_listed), "{alone:?}\n{last}");
}

#[test]
fn a_complex_reference_is_written_with_power_waves_and_read_back() {
    let referred = |first: &str, second: &str| {
        let [first, second] = [first, second].map(|ohms| format!("0]\nimpedance = \"{ohms}\""));
        let edits = [
            ("at = [0, 0]", format!("at = [0, {first}")),
            ("at = [10, 0]", format!("at = [10, {second}")),
        ];
        Folder::with(edited(&edits.each_ref().map(|(from, to)| (*from, &**to))))
    };
    let plain = referred("50", "50000 mohm");
    plain.solve("");
    let read = |folder: &Folder| {
        planarem_network::touchstone::read(&folder.read("line.s2p"), 2).unwrap().matrices.remove(0)
    };
    for spelling in ["15 - 150j", "15-j150", "(15-150j)", "15 ohm - 0.15j kohm", "15 - j*w*62.5"] {
        let folder = referred(spelling, "75");
        assert_eq!(folder.check("")["ports"][0]["impedance"], serde_json::json!([15.0, -150.0]));
    }
    let folder = referred("15 - 150j", "75");
    assert_eq!(folder.solve("--report r.html")["waves"], "power");
    assert!(planarem_network::delta_s(&read(&folder), &read(&plain)) < 1e-9);
    referred("15 - 150j", "line").refuses(
        "check line.toml",
        "invalid-project",
        "complex impedance",
    );
    referred("15 - j*j", "50").refuses("check line.toml", "invalid-expression", "only once");
    referred("-15 - 3j", "50").refuses("check line.toml", "invalid-project", "from 1e-6");
    referred("1 MOHM", "1 Mohm").check("");
}
