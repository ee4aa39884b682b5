//! `planarem new` from Sonnet's projects.

use crate::*;
use planarem::Proposer;

const SONNET: &str = include_str!("../boards/pad.son");

/// The same, written directly. A resistor stands for the film.
const DIRECT: &str = "units = 'mm'\nparameters.stub = 2\nsweep = { start = '1 GHz', stop = '5 GHz', points = 3 }\nbox = { x = [0, 8], y = [0, 6] }
    stack = { below = 'ground', above = { sheet_resistance = 376.73 }, layers = [{ dielectric = 'a', thickness = 2.965, er = 1 },
        { metal = 'm', thickness = 0.035, conductivity = 5.8e7 }, { dielectric = 'd', thickness = 0.25, er = 3.5, loss_tangent = 0.004 }] }
    shape = [{ rectangle = { x = [0, 3], y = [1.74, 2.26] } }, { rectangle = { x = [3.5, 8], y = [1.74, 2.26] } }, { rectangle = { x = [1.5, 2], y = [2, '2.26 + stub'] } }]
    via = [{ from = 'm', to = 'below', conductivity = 5.8e7, rectangle = { x = [1.6, 1.9], y = ['1.85 + stub', '2.15 + stub'] } }]
    port = [{ at = [0, 2], shift = 1 }, { at = [8, 2], shift = 2.5, impedance = 75 }]
    part = [{ kind = 'pin', at = [3, 2], return = { at = [3.5, 2] }, resistance = 10 }, { at = [5.25, 2], direction = [1, 0], resistance = 19.23 }]";

fn with(project: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::with("");
    folder.write("pad.son", project);
    folder
}

#[test]
fn a_project_gives_the_s_of_the_same_one_written_directly_and_keeps_its_variables() {
    let (converted, direct) = (with(SONNET), Folder::with(DIRECT));
    let (project, notes) = converted.propose("pad.son");
    assert_says(&notes, "the film \"Film\" is a metal of its own");
    assert_says(&notes, "some vertices lie off Sonnet's grid");
    assert_eq!(
        project["parameters"],
        serde_json::json!({ "er": 3.5, "half": 1, "stub": "(2*half)" })
    );
    for [own, other] in [["", ""], ["--set half=0.6", "--set stub=1.2"]] {
        assert_eq!(converted.solve(own)["warnings"], serde_json::json!([]));
        direct.solve(other);
        published::assert_at_most("a converted project", converted.distance(&direct), 0.01);
    }
}

#[test]
fn snapping_moves_the_vertices_to_the_grid() {
    let folder = with(SONNET);
    for (flags, width) in [("", "0.52 mm"), ("--snap", "0.5 mm")] {
        folder.propose(&format!("pad.son {flags}"));
        assert_says(&folder.expect(0, "check line.toml").0, &format!("a line {width} wide"));
    }
    assert_says(&folder.expect(0, "check line.toml --set half=1.01").0, "to [8, 4.3]");
}

#[test]
fn a_file_as_windows_saves_it_gives_the_same_project() {
    let texts = [SONNET.into(), format!("\u{feff}{}\x1a", SONNET.replace('\n', " \r\n\r\n"))]
        .map(|own: String| with(own).propose("pad.son").0);
    assert_eq!(texts[0], texts[1]);
}

#[test]
fn what_is_not_carried_over_is_named() {
    let edits = [
        ("OPTIONS  -d", "OPTIONS", "set not to de-embed"),
        ("0.25 \"er\" 1 ", "0.25 \"er\" 2 ", "it is not magnetic here"),
        ("TYPE IDEAL RES 0.01", "TYPE SPROJ other.son", "the pins of \"R1\" are ports"),
        ("2 75 0 0 0", "2 75 0 1e-9 0", "in the reference of port 2 are left out"),
        ("2 75 0 0 0", "5 75 0 0 0", "port 5 is port 2 here"),
        (
            "VALVAR half",
            "VALVAR odd NONE \"ln(2)\" \"\"\nVALVAR half",
            "the variables \"odd\" are left out",
        ),
        ("\nNUM 6", "\nNOVELTY 1\nNUM 6", "\"NOVELTY\" are not read"),
        ("ENABLED Y", "ENABLED Y\nVAR half Y 1 2 0.5", "the sweeps of \"half\" are left out"),
    ];
    for (from, to, words) in edits {
        assert!(SONNET.contains(from), "{from}");
        assert_says(&with(SONNET.replace(from, to)).propose("pad.son").1, words);
    }
}

#[test]
fn a_components_file_becomes_a_part_and_a_brick_a_drawn_dielectric() {
    let brick = "BRI POLY\n0 5 1 N 30 1 1 100 100 0 0 0 Y\n6 1\n7 1\n7 2\n6 2\n6 1\nEND\nEND GEO";
    let project = SONNET
        .replace("TYPE IDEAL RES 0.01", "TYPE SPARAM 1")
        .replace("NUM 6", "BRI \"Alumina\" 1 9.8 0 0\nNUM 7")
        .replace("END GEO", brick);
    let folder = with(project + "SMDFILES\n1 \"C:\\models\\r.s2p\"\nEND SMDFILES\n");
    assert_says(&folder.propose("pad.son").1, "is missing or does not fit");
    folder.write(
        "r.s2p",
        "# GHz S RI R 50\n0.5 0.1 0 0.9 0 0.9 0 0.1 0\n6 0.1 0 0.9 0 0.9 0 0.1 0\n",
    );
    let project = folder.propose("pad.son").0;
    assert_eq!(
        (&project["part"][0]["file"], &project["stack"]["layers"][0]["drawn"]),
        (&"r.s2p".into(), &true.into())
    );
}

#[test]
fn what_cannot_be_a_project_is_refused_with_its_cause() {
    let cases = [
        (SONNET.replace("SONPROJ", "SONNETPRJ"), "netlist"),
        (SONNET.replace("\nGEO\n", "\nGEO\nSTF a.stf\n"), "technology file"),
        (SONNET.replace("NUM 6", "NUM 4000000000"), "more than 10000 polygons"),
        (SONNET.replace("LNG MM", "LNG FT"), "the unit \"FT\""),
        (SONNET[..SONNET.find("VIA POLYGON").unwrap()].into(), "the file ends before"),
        ("a letter".into(), "not a Sonnet project"),
    ];
    for (text, words) in cases {
        with(text).refuses("new new.toml pad.son", "invalid-import", words);
    }
    let folder = with(SONNET);
    folder.refuses(
        "new new.toml pad.son --cell top",
        "invalid-option",
        "a Sonnet project is whole",
    );
    folder.refuses("inspect pad.son", "invalid-import", "a Sonnet project");
}

/// Each number in turn takes an extreme value.
#[test]
fn no_number_makes_the_conversion_panic() {
    let folder = with("");
    let words = Vec::from_iter(SONNET.split_inclusive([' ', '\n']));
    let numbers = (0..words.len()).filter(|&own| words[own].trim().parse::<f64>().is_ok());
    for (place, extreme) in numbers.zip(["0", "-1", "1e29", "7", "1e-300"].into_iter().cycle()) {
        let damaged = [
            &words[..place].concat(),
            extreme,
            &words[place][words[place].len() - 1..],
            &words[place + 1..].concat(),
        ]
        .concat();
        folder.write("pad.son", &damaged);
        if let Err(error) = Proposer::new([folder.path("pad.son")]).propose() {
            assert!(error.is_bad_input(), "{error}\n{damaged}");
        }
    }
}

/// A box of 4 by 2 with a port on its left wall. Each of the `strips` is a level, a metal's number and its ends along x.
fn line(head: &str, strips: &[(i32, i32, [f64; 2])], tail: &str) -> Folder {
    let polygon = |(id, (level, metal, [a, b])): (usize, &(i32, i32, [f64; 2]))| {
        format!(
            "{level} 5 {metal} N {} 1 1 100 100 0 0 0 Y\n{a} 0.9\n{b} 0.9\n{b} 1.1\n{a} 1.1\n{a} 0.9\nEND\n",
            id + 1
        )
    };
    with(format!(
        "FTYP SONPROJ 19\nDIM\nFREQ GHZ\nLNG MM\nEND DIM\nFREQ\nLIST 0 10\nEND FREQ\nGEO\n{head}
        BOX 2 4 2 160 80 20 0\n 1 1 1 0 0 0 0 \"a\"\n 0.05 1 1 0 0 0 0 \"b\"\n 0.1 4 1 0 0 0 0 \"c\"
        POR1 BOX\nPOLY 1 1\n3\n1 50 0 0 0 0 0\nNUM {}\n{}{tail}END GEO\n",
        strips.len() + usize::from(!tail.is_empty()),
        String::from_iter(strips.iter().enumerate().map(polygon))
    ))
}

#[test]
fn films_thick_metal_and_covers_have_their_resistance_at_0_hz() {
    let films = "MET \"F\" 1 RES 20\nMET \"G\" 1 RES 10";
    let via = "VIA POLYGON\n1 5 -1 N 9 1 1 100 100 0 0 0 Y\nTOLEVEL TOP RING NOCOVERS\n2.5 0.9\n2.7 0.9\n2.7 1.1\n2.5 1.1\n2.5 0.9\nEND\n";
    let cases = [
        (
            line(
                films,
                &[(1, -1, [0.0, 1.5]), (1, 0, [1.5, 2.0]), (1, 1, [2.0, 2.5]), (1, -1, [2.5, 4.0])],
                "",
            ),
            75.0,
        ),
        (line(films, &[(1, -1, [0.0, 1.5]), (1, 0, [1.5, 2.7])], via), 100.0),
        (line("MET \"M\" 1 TMM 4e4 0.5 0.05 2", &[(1, 0, [0.0, 4.0])], ""), 10.0),
    ];
    for (folder, ohms) in cases {
        folder.propose("pad.son");
        folder.solve("");
        let s11 = folder.rows("line.s1p")[0][1];
        // Two films overlap by half a cell where they are joined.
        published::assert_at_most(
            "a resistance",
            (50.0 * (1.0 + s11) / (1.0 - s11) / ohms - 1.0).abs(),
            0.04,
        );
    }
    let covered = line("BMET \"NiCr\" 0 NOR 1000000 0 0.00002", &[(1, -1, [0.0, 3.0])], "");
    assert_eq!(covered.propose("pad.son").0["stack"]["below"]["sheet_resistance"], 50);
}
