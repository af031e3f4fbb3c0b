//! Drivers' binaries and tuned settings on disk. Whatever goes wrong here costs only the time to build again.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::{env, fs, io, process};

/// The bytes beyond which the oldest files are removed.
const CAPACITY: u64 = 256 << 20;

/// The file for one binary, which may not exist yet.
#[derive(PartialEq)]
pub(crate) struct Entry {
    name: String,
    folder: Option<PathBuf>,
}

impl Entry {
    /// `key` must cover the driver and all that it builds from.
    pub fn new(key: &impl Hash) -> Self {
        let name = format!("{:016x}{:016x}", digest(&(0, key)), digest(&(1, key)));
        Self { name, folder: folder() }
    }

    /// The binary, if it is stored and whole: drivers crash on damaged ones.
    pub fn read(&self) -> Option<Vec<u8>> {
        let file = fs::read(self.folder.as_ref()?.join(&self.name)).ok()?;
        let (binary, sum) = file.split_last_chunk()?;
        (u64::from_le_bytes(*sum) == digest(&binary)).then(|| binary.to_vec())
    }

    /// Stores what `binary` gives. Asking a driver for it can be slow, so that comes last.
    pub fn write(&self, binary: impl FnOnce() -> Option<Vec<u8>>) {
        static WRITTEN: AtomicU32 = AtomicU32::new(0);
        let Some(folder) = &self.folder else { return };
        let path = &folder.join(&self.name);
        let unique = format!("{}-{}", process::id(), WRITTEN.fetch_add(1, Ordering::Relaxed));
        let draft = path.with_extension(unique);
        let store = || -> io::Result<()> {
            fs::create_dir_all(folder)?;
            fs::File::create(&draft)?;
            let mut file = binary().ok_or(io::ErrorKind::NotFound)?;
            file.extend(digest(&file.as_slice()).to_le_bytes());
            fs::write(&draft, file)?;
            fs::rename(&draft, path)?;
            trim(folder)
        };
        if store().is_err() {
            _ = fs::remove_file(&draft);
        }
    }
}

fn digest(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let of_user = || {
        if cfg!(windows) {
            variable("LOCALAPPDATA")
        } else if cfg!(target_os = "macos") {
            Some(variable("HOME")?.join("Library/Caches"))
        } else {
            variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")))
        }
    };
    Some(variable("PORT_CACHE_DIR").or_else(|| Some(of_user()?.join("port")))?.join("drivers"))
}

fn trim(folder: &Path) -> io::Result<()> {
    let describe = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), entry.path()))
    };
    let mut files: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(describe).collect();
    files.sort();
    let mut kept = 0;
    for (_, size, path) in files.iter().rev() {
        kept += size;
        if kept > CAPACITY {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
