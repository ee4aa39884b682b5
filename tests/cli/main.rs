//! Runs the real executable on small projects, each in a folder of its own.

mod bad_input;
mod boards;
mod check;
mod chips;
mod design;
mod fields;
mod imports;
mod layout_files;
mod materials;
mod misread;
mod outputs;
mod parts;
mod planes;
#[path = "../published/mod.rs"]
mod published;
mod report;
mod results;
mod resume;
mod schema;
mod sonnet;
mod spellings;
mod structures;
mod surroundings;
mod sweep;
mod tutorials;

use num_complex::Complex64;
use serde_json::Value;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use tempfile::TempDir;

/// A line of about 50 ohms.
const LINE: &str = r#"units = "mm"

[parameters]
w = 2.4

[sweep]
frequencies = ["2 GHz"]

[stack]
layers = [{ metal = "top" }, { dielectric = "ptfe", thickness = 0.794, er = 2.2 }]
below = "ground"

[[shape]]
rectangle = { x = [0, 10], y = ["-w/2", "w/2"] }

[[port]]
at = [0, 0]

[[port]]
at = [10, 0]

[solve]
accuracy = "draft"
"#;

const FREQUENCIES: &str = r#"frequencies = ["2 GHz"]"#;
const RECTANGLE: &str = r#"rectangle = { x = [0, 10], y = ["-w/2", "w/2"] }"#;

/// [`LINE`], with the first occurrence of each text replaced.
#[track_caller]
fn edited(edits: &[(&str, &str)]) -> String {
    let mut text = LINE.to_owned();
    for (from, to) in edits {
        assert!(text.contains(from), "nothing to replace: {from}");
        text = text.replacen(from, to, 1);
    }
    text
}

struct Folder(TempDir);

impl Folder {
    /// A folder that holds `project` as line.toml.
    fn with(project: impl AsRef<[u8]>) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("line.toml", project);
        folder
    }

    /// A copy of a folder's files.
    fn copy_of(folder: &str) -> Self {
        let copy = Self(TempDir::new().unwrap());
        for file in fs::read_dir(folder).unwrap().flatten().filter(|own| own.path().is_file()) {
            fs::copy(file.path(), copy.0.path().join(file.file_name())).unwrap();
        }
        copy
    }

    /// Writes line.toml by `new`, and gives its tables and the notes.
    #[track_caller]
    fn propose(&self, arguments: &str) -> (Value, String) {
        fs::remove_file(self.path("line.toml")).ok();
        let (_, notes) = self.expect(0, &format!("new line.toml {arguments}"));
        (toml::from_str(&self.read("line.toml")).unwrap(), notes)
    }

    /// The largest difference of S in line.s2p from that in another folder.
    fn distance(&self, other: &Self) -> f64 {
        let [a, b] = [self, other].map(|folder| folder.rows("line.s2p").concat());
        assert!(a.len() == b.len() && !a.is_empty());
        a.iter().zip(&b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
    }

    /// Solves a proposed project at one frequency, and gives S as Touchstone orders it.
    #[track_caller]
    fn s_at(&self, frequency: &str, accuracy: &str) -> Vec<Complex64> {
        let text = self.read("line.toml");
        let sweep = &text[text.find("[sweep]").unwrap()..text.find("\n[stack]").unwrap()];
        self.write(
            "line.toml",
            text.replace(sweep, &format!("[sweep]\nfrequencies = ['{frequency}']\n")),
        );
        let ports =
            self.solve(&format!("--accuracy {accuracy}"))["ports"].as_array().unwrap().len();
        self.rows(&format!("line.s{ports}p")).concat()[1..]
            .chunks(2)
            .map(|own| Complex64::new(own[0], own[1]))
            .collect()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `arguments` are split at spaces. No GPU is visible, so every machine behaves alike.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_planarem"));
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.0)
            .env("CUDA_VISIBLE_DEVICES", "");
        command
    }

    /// Runs a command that must end with `status`, and returns its standard output and error.
    #[track_caller]
    fn expect(&self, status: i32, arguments: &str) -> (String, String) {
        let Output { status: ended, stdout, stderr } = self.command(arguments).output().unwrap();
        let (stdout, stderr) =
            (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
        assert_eq!(ended.code(), Some(status), "planarem {arguments}\n{stderr}");
        (stdout, stderr)
    }

    /// Runs a command that must end as bad input, with this code and a message that names `thing`.
    #[track_caller]
    fn refuses(&self, arguments: &str, code: &str, thing: &str) -> String {
        let (stdout, stderr) = self.expect(2, arguments);
        assert_eq!(stdout, "");
        assert_says(&stderr, &format!(" [{code}]\n"));
        assert_says(&stderr, thing);
        stderr
    }

    /// The parser of the flags must refuse the value of `flag`. Its errors have no code.
    #[track_caller]
    fn refuses_flag(&self, arguments: &str, flag: &str) {
        assert_says(&self.expect(2, arguments).1, &format!("for '{flag} "));
    }

    /// The JSON of `check`.
    #[track_caller]
    fn check(&self, flags: &str) -> Value {
        serde_json::from_str(&self.expect(0, &format!("check line.toml --json {flags}")).0).unwrap()
    }

    /// The summary of `solve`.
    #[track_caller]
    fn solve(&self, flags: &str) -> Value {
        self.expect(0, &format!("solve line.toml --summary run.json {flags}"));
        serde_json::from_str(&self.read("run.json")).unwrap()
    }

    /// The numbers of each data line in a Touchstone file.
    fn rows(&self, name: &str) -> Vec<Vec<f64>> {
        let text = self.read(name);
        let data = text.lines().filter(|line| !line.starts_with(['!', '#', '[']));
        data.map(|line| line.split_whitespace().map(|n| n.parse().unwrap()).collect()).collect()
    }
}

#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "expected `{words}` in:\n{text}");
}

/// The message of the entry with this code in the `diagnostics` of a JSON output.
#[track_caller]
fn diagnostic<'a>(output: &'a Value, code: &str) -> &'a str {
    let all = &output["diagnostics"];
    let entry = all.as_array().unwrap().iter().find(|entry| entry["code"] == code);
    entry.unwrap_or_else(|| panic!("no {code} in {all}"))["message"].as_str().unwrap()
}

#[track_caller]
fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

/// The name, kind and place of each port of a project's tables.
fn ports_of(project: &Value) -> Vec<(&str, &str, [f64; 2])> {
    let all = project["port"].as_array().unwrap().iter();
    all.map(|own| {
        (
            own["name"].as_str().unwrap_or(""),
            own["kind"].as_str().unwrap_or("line"),
            [0, 1].map(|axis| number(&own["at"][axis])),
        )
    })
    .collect()
}
