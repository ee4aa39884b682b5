//! What a run tells its caller, who may stop it.

use crate::diagnostic::{Code, Diagnostic};
use crate::error::Error;
use std::ops::ControlFlow;

#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the terminal shows events"))]
pub enum Event<'a> {
    Warning(&'a Diagnostic),
    Status(String),
    /// What is being done before any frequency can be solved.
    Preparing(&'static str),
    /// A run of solves begins, whose number may be known.
    Stage {
        total: Option<usize>,
    },
    Solving {
        done: usize,
        frequency: f64,
    },
}

/// Answers each event with whether the run goes on.
#[derive(Clone, Copy)]
pub struct Observer<'a>(pub &'a (dyn Fn(Event) -> ControlFlow<()> + Sync));

impl Observer<'_> {
    pub const SILENT: Self = Self(&|_| ControlFlow::Continue(()));

    /// For a run within a larger job, which tells of its outcome itself: it shows only its progress.
    pub fn quietly<T>(self, run: impl FnOnce(Observer) -> T) -> T {
        run(Observer(&|event| match event {
            Event::Warning(_) | Event::Status(_) => ControlFlow::Continue(()),
            other => self.0(other),
        }))
    }

    pub fn say(self, status: String) -> Result<(), Error> {
        self.tell(Event::Status(status))
    }

    pub fn tell(self, event: Event) -> Result<(), Error> {
        match self.0(event) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::new(Code::Cancelled, "the run was cancelled", "")),
        }
    }
}
