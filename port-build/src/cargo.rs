//! Cargo's side of a build script: the variables it sets and the directives it reads.

use port_model::Recipe;
use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Cargo's output folder, if this process is a build script.
pub(crate) fn out_dir() -> Option<PathBuf> {
    // Tests and programs that cargo runs see `OUT_DIR` too, but not `TARGET`.
    env::var_os("TARGET").and(env::var_os("OUT_DIR")).map(PathBuf::from)
}

/// The triple that cargo builds for.
pub(crate) fn target() -> Option<String> {
    out_dir().and(env::var("TARGET").ok())
}

/// Whether the profile asks for debug information; outside cargo, it does.
pub(crate) fn debug() -> bool {
    out_dir().is_none() || env::var_os("DEBUG").is_some_and(|debug| debug != "false")
}

/// Whether the profile asks for optimised code; outside cargo, it does.
pub(crate) fn optimises() -> bool {
    out_dir().is_none() || env::var_os("OPT_LEVEL").is_some_and(|level| level != "0")
}

/// Whether this is a build script, of a profile that does not come from `release`.
pub(crate) fn is_debug_profile() -> bool {
    out_dir().is_some() && env::var_os("PROFILE").is_some_and(|profile| profile != "release")
}

/// How to run this build script again; none in a release build.
pub(crate) fn recipe() -> Option<Recipe> {
    is_debug_profile().then_some(())?;
    // Only what cargo sets for the script: the rest of the environment may hold secrets.
    let prefixes = ["CARGO_CFG_", "CARGO_FEATURE_", "CARGO_MANIFEST_", "CARGO_PKG_", "DEP_"];
    let names = [
        "DEBUG",
        "HOST",
        "NUM_JOBS",
        "OPT_LEVEL",
        "PROFILE",
        "RUSTC",
        "TARGET",
        "PORT_CLANG",
        "PORT_DXC",
    ];
    let is_kept =
        |name: &str| names.contains(&name) || prefixes.iter().any(|it| name.starts_with(it));
    let text = |(name, value): (OsString, OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    let mut variables = BTreeMap::new();
    variables.extend(env::vars_os().filter_map(text).filter(|(name, _)| is_kept(name)));
    let [script, package] =
        [env::current_exe(), env::current_dir()].map(|it| Some(it.ok()?.to_str()?.to_owned()));
    Some(Recipe { script: script?, package: package?, variables })
}

/// Reads a variable that is not empty, and has cargo rerun the script when it changes.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    directive("rerun-if-env-changed", name);
    env::var_os(name).filter(|value| !value.is_empty())
}

/// Has cargo rerun the script when `path` changes.
pub(crate) fn watch(path: &Path) {
    // What the script itself wrote would always look new.
    if out_dir().is_some_and(|out_dir| path.starts_with(out_dir)) {
        return;
    }
    let package = env::current_dir().unwrap_or_default();
    // A directive cannot spell every name, but watching a folder covers what is in it.
    let spelled = path.ancestors().find_map(|path| {
        let text = path.strip_prefix(&package).unwrap_or(path).to_str()?;
        (!text.contains(['\n', '\r']) && text.trim() == text).then_some(text)
    });
    directive("rerun-if-changed", spelled.filter(|text| !text.is_empty()).unwrap_or("."));
}

/// The same for a path in the output folder, which the script has dated back or left missing.
pub(crate) fn watch_own(path: &Path) {
    directive("rerun-if-changed", &path.to_string_lossy());
}

/// Has the linker look for libraries in `folder`.
pub(crate) fn link_search(folder: &Path) {
    directive("rustc-link-search", &format!("native={}", folder.display()));
}

/// Shows a rendered warning.
pub(crate) fn warn(text: &str) {
    report("warning", text);
}

/// Shows a rendered error and fails the build.
pub(crate) fn fail(text: &str) {
    report("error", text);
    if out_dir().is_none() {
        std::process::exit(1);
    }
}

fn report(level: &str, text: &str) {
    if out_dir().is_none() {
        return eprintln!("{text}");
    }
    // Cargo puts the level before each line itself.
    let prefix = format!("{level}: ");
    for line in text.lines() {
        directive(level, line.strip_prefix(&prefix).unwrap_or(line));
    }
}

fn directive(key: &str, value: &str) {
    if out_dir().is_some() {
        println!("cargo::{key}={}", value.replace(['\n', '\r'], " "));
    }
}
