//! What is wrong or doubtful: its code, its cause, its place and the way out.

pub(crate) use planarem_codes::Code;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::ser::{Serialize, SerializeStruct, Serializer};
use std::fmt;
use std::ops::Range;

pub(crate) type Span = Range<usize>;

/// A reason to doubt the input or the results. `Display` gives its message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub(crate) code: Code,
    pub(crate) cause: String,
    /// Empty where the cause says it all.
    pub(crate) remedy: String,
    /// The bytes of the project file that are at fault.
    pub(crate) span: Option<Span>,
    /// The span as "FILE:LINE", once [`Source::locate`] has looked it up.
    pub(crate) location: Option<String>,
}

impl Diagnostic {
    /// The kind of warning, such as `"feeds-cross"`. Codes are kept for ever, and later versions
    /// add more. docs/diagnostics.md lists them.
    pub fn code(&self) -> &'static str {
        self.code.into()
    }

    /// The place, the cause and the remedy, on one line. Later versions may word it differently.
    pub fn message(&self) -> String {
        self.to_string()
    }

    pub(crate) fn new(code: Code, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { code, cause: cause.into(), remedy: remedy.into(), span: None, location: None }
    }

    pub(crate) fn at(self, span: impl Into<Option<Span>>) -> Self {
        Self { span: span.into(), ..self }
    }

    /// The form that a terminal shows: several lines, which quote the source.
    pub(crate) fn render(&self, level: Level, source: Option<&Source>) -> String {
        const LONGEST_LABEL: usize = 90;
        let mut group = Group::with_title(level.primary_title(&self.cause));
        let mut remedy = Some(&self.remedy).filter(|remedy| !remedy.is_empty());
        if let (Some(source), Some(span)) = (source, &self.span) {
            // A whole array or table would bury the remedy.
            let line = source.text[span.clone()].lines().next().unwrap_or("");
            let mark = AnnotationKind::Primary.span(span.start..span.start + line.len());
            let snippet = Snippet::source(&source.text).path(&source.name);
            let label = remedy.take_if(|remedy| remedy.len() <= LONGEST_LABEL);
            group = group.element(snippet.annotation(mark.label(label.map(String::as_str))));
        }
        if let Some(remedy) = remedy {
            group = group.element(Level::HELP.message(remedy));
        }
        Renderer::plain().render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let parts = [self.location.as_deref().unwrap_or(""), &self.cause, &self.remedy];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        out.write_str(&parts.join(": "))
    }
}

/// As in the summary: `code` and `message`.
impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut entry = serializer.serialize_struct("Diagnostic", 2)?;
        entry.serialize_field("code", self.code())?;
        entry.serialize_field("message", &self.message())?;
        entry.end()
    }
}

/// Warnings in both of their published forms, under their JSON keys.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub(crate) struct Warnings {
    #[serde(rename = "warnings")]
    messages: Vec<String>,
    diagnostics: Vec<Diagnostic>,
}

impl Warnings {
    pub fn messages(&self) -> &[String] {
        &self.messages
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.messages.push(diagnostic.message());
        self.diagnostics.push(diagnostic);
    }
}

impl FromIterator<Diagnostic> for Warnings {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        let (messages, diagnostics) = diagnostics.into_iter().map(|d| (d.message(), d)).unzip();
        Self { messages, diagnostics }
    }
}

/// The text of a project file.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    /// Without its folders, which are no business of those whom an output is sent to.
    #[cfg(feature = "cli")]
    pub fn file_name(&self) -> std::borrow::Cow<'_, str> {
        std::path::Path::new(&self.name).file_name().unwrap_or_default().to_string_lossy()
    }
    /// Puts the file and the line of the diagnostic's span into its message.
    pub fn locate(&self, diagnostic: Diagnostic) -> Diagnostic {
        let line = |span: &Span| 1 + self.text[..span.start].matches('\n').count();
        let location = diagnostic.span.as_ref().map(|span| format!("{}:{}", self.name, line(span)));
        Diagnostic { location, ..diagnostic }
    }
}

/// The remedy for an unknown name: the nearest of the `known` ones, or else a list of them.
pub(crate) fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 12;
    let typed: String = name.chars().take(64).flat_map(char::to_lowercase).collect();
    let known: Vec<&str> = known.into_iter().collect();
    let likeness = |other: &str| strsim::jaro_winkler(&typed, &other.to_lowercase());
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest {
        None => "none is defined".into(),
        Some(nearest) if likeness(nearest) > 0.8 || known.len() > MOST_LISTED => {
            format!("did you mean `{nearest}`?")
        }
        Some(only) if known.len() == 1 => format!("did you mean `{only}`?"),
        Some(_) => format!("use one of `{}`", known.join("`, `")),
    }
}

#[cfg(test)]
mod tests {
    use super::Code;
    use std::collections::BTreeSet;
    use strum::VariantNames;

    #[test]
    fn the_manual_lists_every_code_with_its_exit_status() {
        let rows = include_str!("../../docs/diagnostics.md").lines();
        let rows: Vec<_> =
            rows.filter_map(|row| row.strip_prefix("| `")?.split_once("` | ")).collect();
        let listed: BTreeSet<_> = rows.iter().map(|row| row.0).collect();
        assert_eq!(listed, Code::VARIANTS.iter().copied().collect());
        for (name, rest) in rows {
            let code: Code = name.parse().unwrap();
            assert_eq!(rest.starts_with("failure"), !code.is_bad_input(), "{name}");
        }
    }
}
