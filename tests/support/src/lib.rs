//! Temporary sources, downstream crates and namespaces for Port's tests.

mod consumer;
mod folder;
#[cfg(target_os = "linux")]
pub mod linux;
mod random;
mod tools;

pub use consumer::{Consumer, Run};
pub use folder::Folder;
pub use random::{Random, fuzz};
pub use tools::{assemble_spirv, run_tool, validate_spirv};

use std::env;
use std::path::{Path, PathBuf};

/// The root of the checkout.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is in `tests`")
}

/// Says that a test cannot run here. In CI that is a failure.
pub fn skip(reason: &str) {
    assert!(env::var_os("CI").is_none(), "no test may skip in CI: {reason}");
    // `cargo xtask test` counts these lines at its end.
    let open = |path| std::fs::File::options().append(true).open(path).ok();
    if let Some(mut log) = env::var_os("PORT_SKIP_LOG").and_then(open) {
        let (program, thread) = (env::args().next().unwrap_or_default(), std::thread::current());
        let line = format!("{program} {}\t{reason}\n", thread.name().unwrap_or_default());
        let _ = std::io::Write::write_all(&mut log, line.as_bytes());
    }
    // The test harness would hide what the printing macros write.
    let _ = std::io::Write::write_all(
        &mut std::io::stderr(),
        format!("skipped: {reason}\n").as_bytes(),
    );
}

/// A path in the folder of cases and vectors beside the checkout; none, with a notice, without it.
pub fn shared(path: &str) -> Option<PathBuf> {
    let folder = workspace().join("../shared").canonicalize().ok();
    if folder.is_none() {
        skip("there is no `../shared` folder");
    }
    folder.map(|folder| folder.join(path))
}

/// Each file of a folder that has this extension, with its text, in the order of their names.
pub fn files_in(folder: impl AsRef<Path>, extension: &str) -> Vec<(PathBuf, String)> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|it| it == extension))
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap().replace("\r\n", "\n")))
        .collect();
    files.sort();
    files
}

/// Panics unless `text` holds every one of `parts`.
#[track_caller]
pub fn assert_mentions(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

/// Compares `actual` with a committed file, which `UPDATE_SNAPSHOTS=1` rewrites instead.
#[track_caller]
pub fn assert_snapshot(path: impl AsRef<Path>, actual: &str) {
    let path = path.as_ref();
    if env::var_os("UPDATE_SNAPSHOTS").is_some() {
        return std::fs::write(path, actual).unwrap();
    }
    let expected = std::fs::read_to_string(path).unwrap_or_default().replace("\r\n", "\n");
    let difference = expected.lines().zip(actual.lines()).find(|(old, new)| old != new);
    assert!(
        expected == actual,
        "{} differs at {difference:#?}; UPDATE_SNAPSHOTS=1 accepts this",
        path.display()
    );
}

/// The name after each `marker` that starts a line of `source`, with the report that a `//!` comment
/// since the last such line gives for it. `{}` in one stands for its own place in `file`.
pub fn expected_reports<'a>(
    source: &'a str,
    file: &str,
    marker: &str,
) -> Vec<(&'a str, Option<String>)> {
    let (mut reports, mut report) = (Vec::new(), None);
    for (line, number) in source.lines().zip(1..) {
        if let Some((_, text)) = line.split_once("//! ") {
            let place = format!("{file}:{number}");
            report = Some(format!("{place}: {}", text.replace("{}", &place)));
        }
        let name = line.strip_prefix(marker).and_then(|rest| rest.split(')').next());
        reports.extend(name.map(|name| (name, report.take())));
    }
    reports
}

/// The program of a package of this workspace, built as cargo builds a build script.
pub fn unoptimised(package: &str) -> PathBuf {
    let mut cargo = std::process::Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    Run::of(cargo.args(["build", "--quiet", "--package", package]).current_dir(workspace())).ok();
    let target = workspace().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    target.join("debug").join(package)
}
