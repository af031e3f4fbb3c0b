//! What a step leaves beside its result.

use port_model::Diagnostic;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The files that a step read and the warnings that it raised, which a cache must replay.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Trace {
    /// Portable names; absolute paths for the system's headers.
    pub(crate) files: BTreeSet<String>,
    /// Where it looked for a header and found none, as far as that is known.
    pub(crate) absent: BTreeSet<String>,
    /// The headers that it only asked for, and found.
    pub(crate) queried: BTreeSet<String>,
    /// The absolute folders in which the compiler looks for headers, in its order.
    pub(crate) searched: Vec<String>,
    pub(crate) warnings: Vec<Diagnostic>,
    /// Whether another try may give a better result, so that this one must not be cached.
    pub(crate) provisional: bool,
}

impl Trace {
    /// Adds a warning, once: every file that includes a header repeats the header's.
    pub(crate) fn warn(&mut self, warning: Diagnostic) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub(crate) fn search_path(&mut self, folders: Vec<String>) {
        for folder in folders.into_iter().filter(|it| std::path::Path::new(it).is_absolute()) {
            if !self.searched.contains(&folder) {
                self.searched.push(folder);
            }
        }
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        self.files.extend(other.files);
        self.absent.extend(other.absent);
        self.queried.extend(other.queried);
        self.search_path(other.searched);
        self.provisional |= other.provisional;
        other.warnings.into_iter().for_each(|warning| self.warn(warning));
    }
}
