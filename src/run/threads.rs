//! The threads that a run works on.

use crate::diagnostic::Code;
use crate::error::Error;
use crate::options::{self, Options};

/// Checks the options, and does `work` on their threads.
pub fn with_options<T: Send>(
    options: &Options,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    if options.sparse_tolerance.is_some_and(|value| !options::SPARSE_TOLERANCES.contains(&value)) {
        let cause = "the sparse tolerance is out of range";
        return Err(Error::new(Code::InvalidOption, cause, options::SPARSE_TOLERANCE_HELP));
    }
    if options.tolerance.is_some_and(|value| !options::TOLERANCES.contains(&value)) {
        let cause = "the tolerance is out of range";
        return Err(Error::new(Code::InvalidOption, cause, options::TOLERANCE_HELP));
    }
    let Some(threads) = options.threads else { return work() };
    if !options::THREADS.contains(&threads) {
        let remedy = format!("use 1 to {} threads", options::THREADS.end());
        let cause = format!("cannot run on {threads} threads");
        return Err(Error::new(Code::InvalidOption, cause, remedy));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(|error| {
        let cause = format!("cannot start {threads} threads: {error}");
        Error::new(Code::DeviceFailed, cause, "ask for fewer")
    })?;
    pool.install(work)
}
