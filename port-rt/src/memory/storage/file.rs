//! Storages in files and streams.

use super::format::HEADER;
use super::{Storage, check};
use crate::memory::{Error, Result};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::process;
use std::sync::atomic::{AtomicU64, Ordering};

impl Storage {
    /// Reads a file of one storage into memory. To map it instead, see [`in_place`](Self::in_place).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            let mut file = File::open(path)?;
            let mut bytes = read_one(&mut file)?;
            match file.take(1).read_to_end(&mut bytes)? {
                0 => Self::in_place(bytes)?.verify(),
                _ => Err(Error::damaged(
                    "the body size",
                    "ends before the file; `Storage::read_from` reads several storages",
                )),
            }
        };
        read().map_err(|error| error.in_file(path))
    }

    /// Reads the next storage of a stream, and not a byte more. None at the stream's end.
    pub fn read_from(stream: &mut impl Read) -> Result<Option<Self>> {
        let bytes = read_one(stream)?;
        (!bytes.is_empty()).then(|| Self::in_place(bytes)?.verify()).transpose()
    }

    /// Writes it to a file, which holds either its old contents or all of the new at any time.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        replace(path, self.as_bytes()).map_err(|cause| Error::Io(cause).in_file(path))
    }
}

/// As much of the next storage as there is. Memory grows with what arrives, not with what is claimed.
fn read_one(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.take(HEADER as u64).read_to_end(&mut bytes)?;
    if let Ok(size) = check::body_size(&bytes) {
        stream.take(size.into()).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    static DRAFTS: AtomicU64 = AtomicU64::new(0);
    // Through a symbolic link, the target is replaced and the link stays.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let old = fs::metadata(&path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it is not an ordinary file, and so cannot be replaced"));
    }
    let (draft, mut file) = loop {
        let number = DRAFTS.fetch_add(1, Ordering::Relaxed);
        let draft = path.with_file_name(format!(".port-{}-{number}.tmp", process::id()));
        match File::create_new(&draft) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => break (draft, file?),
        }
    };
    let written = old
        .map_or(Ok(()), |old| file.set_permissions(old.permissions()))
        .and_then(|()| file.write_all(bytes))
        .and_then(|()| file.sync_all());
    drop(file);
    written.and_then(|()| fs::rename(&draft, &path)).inspect_err(|_| _ = fs::remove_file(&draft))
}
