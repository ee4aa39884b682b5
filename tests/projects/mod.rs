//! Other people's projects, and projects at other frequencies.

use planarem::Project;
use std::path::{Path, PathBuf};
use toml::{Table, Value};

/// A file of the real layouts, which are not in the repository.
pub fn in_corpus(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("PLANAREM_CORPUS").expect("PLANAREM_CORPUS")).join(name)
}

/// The keys of a project at these frequencies, with the whole paths of its imports.
pub fn keys_at(path: &Path, gigahertz: &[f64]) -> Table {
    let mut keys: Table = std::fs::read_to_string(path).unwrap().parse().unwrap();
    let frequencies: Vec<_> = gigahertz.iter().map(|value| format!("{value} GHz")).collect();
    keys["sweep"] = Table::from_iter([("frequencies".into(), frequencies.into())]).into();
    for import in keys.get_mut("import").and_then(Value::as_array_mut).into_iter().flatten() {
        let file = path.with_file_name(import["file"].as_str().unwrap());
        import["file"] = file.to_str().unwrap().into();
    }
    keys
}

pub fn project_at(path: &Path, gigahertz: &[f64]) -> Project {
    keys_at(path, gigahertz).to_string().parse().unwrap()
}
