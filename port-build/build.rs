//! Fingerprints every crate that shapes the output, so that a cache never serves what another
//! revision produced.
//!
//! Each is a build-dependency that names its own sources, wherever cargo has put them. So this
//! holds for a registry, a git checkout and a vendored copy alike, and runs again when one changes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// A test holds this list against the manifest.
const DEPENDENCIES: &[&str] = &[
    port_model::SOURCES,
    port_ir::SOURCES,
    #[cfg(feature = "ebpf")]
    port_bpf::SOURCES,
    #[cfg(feature = "spirv-gpu")]
    port_hlsl::SOURCES,
    #[cfg(feature = "spirv-gpu")]
    port_spirv::SOURCES,
];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for folder in ["src", "include"] {
        println!("cargo::rerun-if-changed={folder}");
        hash_tree(Path::new(folder), &mut hasher)?;
    }
    DEPENDENCIES.iter().try_for_each(|folder| hash_tree(Path::new(folder), &mut hasher))?;
    println!("cargo::rustc-env=PORT_BUILD_REVISION={:016x}", hasher.finish());
    println!("cargo::rustc-env=PORT_BUILD_HOST={}", env::var("TARGET").map_err(io::Error::other)?);
    Ok(())
}

/// Leaves out where the tree lies, so that checkouts can share a cache.
fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    path.file_name().hash(hasher);
    if path.is_file() {
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut entries: Vec<PathBuf> =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    entries.sort();
    entries.len().hash(hasher);
    entries.iter().try_for_each(|entry| hash_tree(entry, hasher))
}
