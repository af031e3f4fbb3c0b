//! What Linux tells of itself in files.

use super::platform::{self, Fd};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

/// A file's text. The error names the file.
pub(crate) fn read_text(path: impl AsRef<Path>) -> io::Result<String> {
    let path = path.as_ref();
    let bytes =
        fs::read(path).map_err(|error| within(format_args!("`{}`", path.display()), error))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// `error`, after the thing that it is about.
pub(crate) fn within(subject: impl std::fmt::Display, error: impl Into<io::Error>) -> io::Error {
    let error = error.into();
    io::Error::new(error.kind(), format!("{subject}: {error}"))
}

pub(crate) fn invalid(reason: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, reason.into())
}

/// The CPUs of a list such as `0-3,8`.
fn cpus(list: &str) -> io::Result<Vec<u32>> {
    let text = read_text(format!("/sys/devices/system/cpu/{list}"))?;
    let range = |it: &str| {
        let (first, last) = it.split_once('-').unwrap_or((it, it));
        Some(first.parse::<u32>().ok()?..=last.parse().ok()?)
    };
    let mut cpus = Vec::new();
    for part in text.trim().split(',') {
        cpus.extend(range(part).ok_or_else(|| invalid(format!("`{text}` is no list of CPUs")))?);
    }
    Ok(cpus)
}

pub(crate) fn online_cpus() -> io::Result<Vec<u32>> {
    cpus("online")
}

pub(crate) fn possible_cpus() -> io::Result<usize> {
    static COUNT: OnceLock<usize> = OnceLock::new();
    match COUNT.get() {
        Some(count) => Ok(*count),
        None => cpus("possible").map(|cpus| *COUNT.get_or_init(|| cpus.len())),
    }
}

/// The upstream version of the running kernel, which Ubuntu and Debian keep out of its release.
pub(crate) fn version() -> [u32; 3] {
    let [release, build] = platform::release();
    let signature = fs::read_to_string("/proc/version_signature").unwrap_or_default();
    let text = signature.split_whitespace().nth(2).or(build.split_once("Debian ").map(|it| it.1));
    let mut numbers = text.unwrap_or(&release).split(|c: char| !c.is_ascii_digit());
    [(); 3].map(|()| numbers.next().and_then(|it| it.parse().ok()).unwrap_or(0))
}

/// The folder where tracefs is mounted.
pub(crate) fn tracefs() -> io::Result<PathBuf> {
    let mut folders =
        ["/sys/kernel/tracing", "/sys/kernel/debug/tracing"].map(PathBuf::from).into_iter();
    folders.find(|folder| folder.join("events").exists()).ok_or_else(|| {
        io::Error::other(
            "tracefs is out of reach; mount it with `mount -t tracefs tracefs /sys/kernel/tracing`",
        )
    })
}

/// The network namespace of the calling thread.
pub(crate) fn network_namespace() -> io::Result<Fd> {
    Fd::open("/proc/thread-self/ns/net".as_ref())
}
