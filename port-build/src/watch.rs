//! Has cargo run the script again when anything changes that could change a kernel.

use crate::build::Build;
use crate::cargo;
use crate::trace::Trace;
use std::path::{Path, PathBuf};

pub(crate) fn everything(build: &Build<'_>, trace: &Trace) {
    let Some(out_dir) = cargo::out_dir() else { return };
    let mut folders = build.library_folders.clone();
    for name in trace.files.union(&trace.queried) {
        let path = build.tree.path(name);
        cargo::watch(&path);
        if Path::new(name).is_relative() {
            // Cargo sees a link that leads elsewhere now only through the folder that holds it.
            let steps = path.ancestors().take(Path::new(name).components().count());
            folders.extend(
                steps.filter(|it| it.is_symlink()).filter_map(Path::parent).map(Path::to_owned),
            );
        }
    }
    let absent = build.shadows(trace).into_iter().chain(trace.absent.iter().cloned());
    let absent =
        absent.map(|name| build.tree.path(&name)).filter(|path| !path.starts_with(&out_dir));
    // One missing folder stands for all that could be in it.
    let absent = absent
        .filter_map(|path| Some(path.ancestors().take_while(|it| !it.exists()).last()?.to_owned()));
    let absent = distinct(absent.collect());
    let links = build.out_dir.join("absent").join(&build.kernel.name);
    match link_to_each(&links, &absent) {
        Ok(()) => cargo::watch_own(&links),
        Err(_) => {
            folders.extend(absent.iter().filter_map(|path| path.parent()).map(Path::to_owned))
        }
    }
    // A folder that holds the output would look new after every build.
    distinct(folders)
        .iter()
        .filter(|folder| !out_dir.starts_with(folder))
        .for_each(|folder| cargo::watch(folder));
    if trace.provisional {
        cargo::watch_own(&build.out_dir.join("run-again"));
    }
}

fn distinct(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort();
    paths.dedup();
    paths
}

/// A path that is missing makes cargo run the script every time. But it passes over a dangling link
/// in a watched folder, until that leads somewhere.
#[cfg(unix)]
fn link_to_each(folder: &Path, absent: &[PathBuf]) -> std::io::Result<()> {
    let _ = std::fs::remove_dir_all(folder);
    std::fs::create_dir_all(folder)?;
    for (index, path) in absent.iter().enumerate() {
        std::os::unix::fs::symlink(path, folder.join(index.to_string()))?;
    }
    let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
    std::fs::File::open(folder)?.set_modified(long_ago)
}

/// Elsewhere a link needs a privilege.
#[cfg(not(unix))]
fn link_to_each(_: &Path, _: &[PathBuf]) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}
