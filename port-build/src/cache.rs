//! A store of results by key, which any number of builds may share.
//!
//! An entry is one file that is renamed into place and starts with its own digest, so a reader
//! sees a whole entry or none. A cache that cannot be read or written costs only time.

use crate::{cargo, files};
use port_model::{Diagnostic, Kind};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const DEFAULT_MIB: u64 = 512;

/// Identifies an entry.
pub(crate) type Key = blake3::Hash;

/// The key for whatever `inputs` describes, under this revision of Port.
pub(crate) fn key(inputs: &impl serde::Serialize) -> Key {
    let features = [cfg!(feature = "spirv"), cfg!(feature = "spirv-opt")];
    let revision = (env!("PORT_BUILD_REVISION"), features);
    blake3::hash(&serde_json::to_vec(&(revision, inputs)).expect("keys are lists of text"))
}

pub(crate) struct Cache {
    folder: PathBuf,
    limit: u64,
}

impl Cache {
    /// The cache that `PORT_CACHE_DIR` names, or else one under `out_dir`.
    pub(crate) fn open(out_dir: &Path) -> Result<Self, Diagnostic> {
        let mebibytes = cargo::variable("PORT_CACHE_MIB").map_or(Ok(DEFAULT_MIB), |text| {
            text.to_string_lossy().parse().map_err(|_| {
                Diagnostic::of(
                    Kind::Setting,
                    format!("`PORT_CACHE_MIB` is {text:?}, which is no whole number"),
                )
            })
        })?;
        let root = cargo::variable("PORT_CACHE_DIR").map_or(out_dir.to_owned(), PathBuf::from);
        // A folder of its own, so that trimming never touches somebody else's files.
        Ok(Self { folder: root.join("port-cache"), limit: mebibytes.saturating_mul(1 << 20) })
    }

    pub(crate) fn get(&self, key: Key) -> Option<Vec<u8>> {
        let path = self.folder.join(key.to_string());
        let entry = fs::read(&path).ok()?;
        let (digest, value) = entry.split_first_chunk::<32>()?;
        // The time says which entries were used last.
        let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        (blake3::hash(value) == *digest).then(|| value.to_vec())
    }

    pub(crate) fn put(&self, key: Key, value: &[u8]) {
        let entry = [blake3::hash(value).as_bytes(), value].concat();
        let _ = files::write(&self.folder.join(key.to_string()), &entry);
    }

    /// Removes the entries that were used longest ago, until the rest fit the limit.
    pub(crate) fn trim(&self) {
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        let listing = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut entries: Vec<_> = listing.filter_map(describe).collect();
        entries.sort();
        let mut kept = 0;
        for (_, size, path) in entries.into_iter().rev() {
            kept += size;
            if kept > self.limit {
                let _ = fs::remove_file(path);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_revision_covers_each_of_ports_crates() {
        let (manifest, script) = (include_str!("../Cargo.toml"), include_str!("../build.rs"));
        let dependencies = manifest.lines().filter_map(|line| line.strip_prefix("port-"));
        for name in dependencies.filter_map(|line| line.split(['.', ' ']).next()) {
            let sources = format!("port_{name}::SOURCES");
            assert!(script.contains(&sources), "build.rs must list `{sources}`");
        }
    }
}
