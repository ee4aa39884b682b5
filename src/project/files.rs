//! The layout, stack and Touchstone files that a project names. Each is read once.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Their contents, by path. The variants of a parameter sweep share them, so that editing a file
/// does not change a sweep that is running.
#[derive(Clone, Default)]
pub struct Files(pub BTreeMap<PathBuf, Arc<Vec<u8>>>);

impl Files {
    /// The file at `path`, which `load` reads unless it is known.
    pub(super) fn get<E>(
        &mut self,
        path: &Path,
        load: impl FnOnce(&Path) -> Result<Vec<u8>, E>,
    ) -> Result<Arc<Vec<u8>>, E> {
        if !self.0.contains_key(path) {
            self.0.insert(path.into(), load(path)?.into());
        }
        Ok(self.0[path].clone())
    }
}

impl fmt::Debug for Files {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_list().entries(self.0.keys()).finish()
    }
}
