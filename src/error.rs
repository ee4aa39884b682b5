//! The library's one error.

use crate::diagnostic::{Code, Diagnostic, Source};
use crate::units::hertz;
use annotate_snippets::Level;
use std::fmt;

/// Why a project could not be read or solved. `Display` gives the cause, the place in the
/// project file if it has one, and the remedy, on several lines.
#[derive(Clone, thiserror::Error)]
#[error("{}", text.strip_prefix("error: ").unwrap_or(text))]
pub struct Error {
    pub(crate) code: Code,
    text: String,
}

impl Error {
    /// The kind of cause, such as `"too-large"`. Codes are kept for ever, and later versions add
    /// more. docs/diagnostics.md lists them.
    pub fn code(&self) -> &'static str {
        self.code.into()
    }

    /// Whether the project or the options are at fault, and not the machine or the solver.
    pub fn is_bad_input(&self) -> bool {
        self.code.is_bad_input()
    }

    /// The first line of its text.
    pub(crate) fn cause(&self) -> String {
        self.to_string().lines().next().unwrap_or("").into()
    }

    pub(crate) fn new(code: Code, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::unplaced(Diagnostic::new(code, cause, remedy))
    }

    /// Quotes the place in `source` that the diagnostic points at.
    pub(crate) fn in_source(source: &Source, diagnostic: Diagnostic) -> Self {
        Self { code: diagnostic.code, text: diagnostic.render(Level::ERROR, Some(source)) }
    }

    pub(crate) fn unplaced(diagnostic: Diagnostic) -> Self {
        Self { code: diagnostic.code, text: diagnostic.render(Level::ERROR, None) }
    }

    /// What a panic is reported as.
    pub(crate) fn fault() -> Self {
        let cause = "this is a fault in planarem; please report it with the project";
        Self::new(Code::InternalFault, cause, "")
    }

    pub(crate) fn not_finite(frequency: f64) -> Self {
        let cause = format!("the solution at {} is not finite", hertz(frequency));
        let remedy = "no results were written; try another --accuracy, or leave this frequency out";
        Self::new(Code::SolverFailed, cause, remedy)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}
