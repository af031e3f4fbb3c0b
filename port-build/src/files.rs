//! Reading and writing files, with errors that name them.

use crate::limits;
use port_model::{Diagnostic, Kind};
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, io, process};

/// Reads a source file or a header.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let read = || {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        if metadata.len() > limits::FILE_BYTES {
            let limit = limits::FILE_BYTES >> 20;
            return Err(io::Error::other(format!("it is larger than the limit of {limit} MiB")));
        }
        fs::read(path)
    };
    read().map_err(failure("read", path))
}

/// Source bytes as text, without a byte order mark.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    // The strict check is many times faster.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// The first of the characters that stand for bytes which are not UTF-8. They are for private use.
const RAW: u32 = 0x10_ff00;

/// The same as clang reads it: any byte stays what it is, and a lone CR ends a line.
pub(crate) fn exact_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).utf8_chunks() {
        text += chunk.valid();
        text.extend(
            chunk.invalid().iter().filter_map(|&byte| char::from_u32(RAW + u32::from(byte))),
        );
    }
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The bytes that an [`exact_text`] stands for.
pub(crate) fn exact_bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for piece in text.split_inclusive(|c| u32::from(c) >= RAW) {
        let raw = piece.chars().next_back().and_then(|last| u32::from(last).checked_sub(RAW));
        bytes.extend_from_slice(&piece.as_bytes()[..piece.len() - raw.map_or(0, |_| 4)]);
        bytes.extend(raw.map(|byte| byte as u8));
    }
    bytes
}

/// How `folder` spells the file `name`, if it has that in any case.
pub(crate) fn in_any_case(folder: &Path, name: &str) -> Option<String> {
    let mut steps: Vec<String> = Vec::new();
    for step in name.split('/') {
        let entries = fs::read_dir(folder.join(steps.join("/"))).ok()?.flatten();
        let mut names = entries
            .filter_map(|it| it.file_name().into_string().ok())
            .chain([".".into(), "..".into()]);
        steps.push(names.find(|it| it.eq_ignore_ascii_case(step))?);
    }
    Some(steps.join("/")).filter(|found| found != name)
}

/// Writes a file whole or not at all, and leaves it untouched if it already holds `bytes`.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    if fs::read(path).is_ok_and(|present| present == bytes) {
        return Ok(());
    }
    let draft = path.with_file_name(unique_name());
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(&draft, bytes))
        .and_then(|()| fs::rename(&draft, path))
        .map_err(failure("write", path))
}

/// Turns an I/O error into a diagnostic.
pub(crate) fn failure(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Diagnostic {
    move |error| Diagnostic::of(Kind::File, format!("cannot {verb} `{}`: {error}", path.display()))
}

/// A private folder that is removed on drop.
pub(crate) struct Scratch(pub(crate) PathBuf);

impl Scratch {
    pub(crate) fn new(parent: &Path) -> Result<Self, Diagnostic> {
        let path = parent.join(unique_name());
        fs::create_dir_all(&path).map_err(failure("create", &path))?;
        Ok(Self(path))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // What stays behind costs only disk space.
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// Whether `path` is a draft or a scratch folder of another process.
pub(crate) fn is_abandoned(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("tmp-") && !name.starts_with(&format!("tmp-{}-", process::id()))
}

fn unique_name() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    // Containers that share a cache can have equal process ids.
    let time = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    format!("tmp-{}-{time:x}-{}", process::id(), COUNT.fetch_add(1, Ordering::Relaxed))
}
