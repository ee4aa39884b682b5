//! An interrupted run loses no finished frequency.

use crate::{FREQUENCIES, Folder, edited, number};
use std::fs;
use std::process::Stdio;
use std::time::Duration;

const JOURNAL: &str = "line.s2p.journal";
const ROWS: usize = 60;
const FLAGS: &str = "--sampling every --solver dense --threads 1";

/// Kills a run once it has journalled a few frequencies, and returns the complete lines.
fn interrupted(folder: &Folder, flags: &str) -> Vec<String> {
    let mut command = folder.command(&format!("solve line.toml {flags}"));
    let mut run = command.stderr(Stdio::null()).spawn().unwrap();
    let journal = || fs::read_to_string(folder.path(JOURNAL)).unwrap_or_default();
    while journal().lines().count() < 5 {
        assert!(run.try_wait().unwrap().is_none(), "the run ended before it could be killed");
        std::thread::sleep(Duration::from_millis(1));
    }
    run.kill().unwrap();
    run.wait().unwrap();
    journal().lines().take(4).map(String::from).collect()
}

#[test]
fn the_same_command_resumes_and_no_other_does() {
    let sweep = format!("start = \"1 GHz\"\nstop = \"9 GHz\"\npoints = {ROWS}");
    let folder = Folder::with(edited(&[(FREQUENCIES, &sweep)]));
    let lines = interrupted(&folder, FLAGS);
    assert_eq!(folder.names(), [JOURNAL, "line.toml"]);
    // A heading, two records, and half of a third.
    let torn = format!("{}\n{}", lines[..3].join("\n"), &lines[3][..lines[3].len() / 2]);

    folder.write(JOURNAL, &torn);
    let summary = folder.solve(FLAGS);
    assert_eq!((&summary["resumed"], &summary["solves"]), (&2.into(), &(ROWS - 2).into()));
    assert_eq!(folder.names(), ["line.s2p", "line.toml", "run.json"]);
    let resumed = folder.rows("line.s2p").concat();

    assert_eq!(folder.solve(FLAGS)["resumed"], 0);
    let whole = folder.rows("line.s2p").concat();
    assert_eq!(resumed.len(), whole.len());
    // A solver that reuses earlier frequencies may differ by its residual.
    assert!(resumed.iter().zip(whole).all(|(a, b)| (a - b).abs() < 1e-6));

    // One digit of S in the first record.
    let mut changed = torn.clone().into_bytes();
    let digit = torn.find("\"s\":").unwrap() + 14;
    assert!(changed[digit].is_ascii_digit());
    changed[digit] ^= 1;
    folder.write(JOURNAL, changed);
    assert_eq!(folder.solve(FLAGS)["resumed"], 1);

    for change in ["--set w=2.41", "--accuracy normal"] {
        folder.write(JOURNAL, &torn);
        assert_eq!(number(&folder.solve(&format!("{FLAGS} {change}"))["resumed"]), 0.0);
    }
}

#[test]
fn a_frequency_that_still_lacked_its_slopes_is_solved_again() {
    let sweep = format!("start = \"1 GHz\"\nstop = \"9 GHz\"\npoints = {ROWS}");
    let (folder, flags) =
        (Folder::with(edited(&[(FREQUENCIES, &sweep)])), format!("{FLAGS} --gradient w"));
    let lines = interrupted(&folder, &flags);
    folder.write(JOURNAL, lines.join("\n"));
    let [resumed, whole] = [(); 2].map(|()| folder.solve(&flags));
    assert_eq!((&resumed["resumed"], &resumed["solves"]), (&0.into(), &ROWS.into()));
    assert_eq!(resumed["gradient"], whole["gradient"]);
}
