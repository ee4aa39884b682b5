//! Standard output and standard error. A closed pipe is no fault on either.

use crate::diagnostic::{Code, Diagnostic, Source};
use crate::error::Error;
use crate::run::Event;
use crate::units::hertz;
use annotate_snippets::Level;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::time::Duration;

/// Writes a line to standard error.
pub fn say(line: &str) {
    // There is nowhere left to report a failure.
    let _ = writeln!(io::stderr(), "{line}");
}

/// Writes a warning to standard error, with its place in the source.
pub fn warn(source: &Source, warning: &Diagnostic) {
    say(&with_code(warning.render(Level::WARNING, Some(source)), warning.code()));
}

/// A diagnostic on one line, after its `level`, such as "warning".
pub fn one_line(level: &str, diagnostic: &Diagnostic) -> String {
    format!("{level}: {}", with_code(diagnostic, diagnostic.code()))
}

/// Puts the code at the end of the message's first line, as C compilers do.
pub fn with_code(message: impl ToString, code: &str) -> String {
    let mut text = message.to_string();
    text.insert_str(text.find('\n').unwrap_or(text.len()), &format!(" [{code}]"));
    text
}

/// Writes results to standard output.
pub fn print(text: &str) -> Result<(), Error> {
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let cause = format!("cannot write to standard output: {error}");
            Err(Error::new(Code::WriteFailed, cause, ""))
        }
        _ => Ok(()),
    }
}

/// Shows a run's events. The bar is drawn only on a terminal, and goes when this is dropped.
pub struct Progress<'a> {
    bar: ProgressBar,
    source: &'a Source,
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("a valid template").progress_chars("=> ")
}

impl<'a> Progress<'a> {
    pub fn new(source: &'a Source) -> Self {
        let bar = ProgressBar::no_length()
            .with_style(style("{spinner} {elapsed} reading the layout"))
            .with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Self { bar, source }
    }

    pub fn show(&self, event: Event) -> ControlFlow<()> {
        match event {
            Event::Warning(warning) => self.bar.suspend(|| warn(self.source, warning)),
            Event::Status(line) => self.bar.suspend(|| say(&line)),
            Event::Preparing(work) => {
                self.bar.set_message(work);
                self.bar.set_style(style("{spinner} {elapsed} {msg}"));
            }
            Event::Stage { total } => {
                self.bar.set_message("");
                self.bar.set_position(0);
                self.bar.reset_eta();
                self.bar.set_length(total.unwrap_or(0) as u64);
                self.bar.set_style(style(match total {
                    Some(_) => "{spinner} {elapsed} [{bar:30}] {pos}/{len}, {eta} left{msg}",
                    None => "{spinner} {elapsed} {pos} solved{msg}",
                }));
            }
            Event::Solving { done, frequency } => {
                self.bar.set_position(done as u64);
                self.bar.set_message(format!(", now {}", hertz(frequency)));
            }
        }
        ControlFlow::Continue(())
    }
}
