//! The tuned project file: the user's own text, with only values replaced.

use crate::project::Project;
use std::collections::BTreeMap;
use std::path::Path;

/// Every parameter that was set on `project` gets its value. With the way from another folder to the project's, so do the names of its files.
pub fn tuned(project: &Project, way: Option<&Path>) -> String {
    let quoted = |text: &str| toml::Value::from(text).to_string();
    let values = project.set.iter().map(|(name, text)| {
        let is_number =
            text.trim().parse::<toml::Value>().is_ok_and(|own| own.is_float() || own.is_integer());
        (&project.parameters[name].span, if is_number { text.trim().into() } else { quoted(text) })
    });
    let way = way.filter(|own| !own.as_os_str().is_empty());
    let paths = project.paths.iter().filter_map(|(span, name)| {
        Some((span, quoted(&way?.join(name).to_string_lossy().replace('\\', "/"))))
    });
    let (edits, mut text) = (
        BTreeMap::from_iter(values.chain(paths).map(|(span, new)| ((span.start, span.end), new))),
        project.source.text.clone(),
    );
    edits.into_iter().rev().for_each(|((start, end), new)| text.replace_range(start..end, &new));
    text
}
