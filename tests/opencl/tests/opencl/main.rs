//! Kernels that are built while the test runs, so that any clang can build them.
#![cfg(target_os = "linux")]

mod checked;
mod faults;
mod generated;
mod generator;
mod harness;
mod images;
mod language;
mod meaning;
mod precision;
mod widening;

use std::process::Command;
use test_support::{Run, workspace};

/// Runs every other test with `clang`, unless that is the version they have anyway.
fn run_all_with(clang: &std::ffi::OsStr) {
    let version =
        |program| Command::new(program).arg("--version").output().ok().map(|it| it.stdout);
    let Some(wanted) = version(clang) else {
        return test_support::skip(&format!(
            "there is no {clang:?}, which `cargo xtask test` installs"
        ));
    };
    let usual = std::env::var_os("PORT_CLANG").unwrap_or("clang".into());
    if version(&usual) != Some(wanted) {
        let mut tests = Command::new(std::env::current_exe().unwrap());
        Run::of(
            tests
                .args(["--skip", "_clang_agrees", "--skip", "other_processors"])
                .env("PORT_CLANG", clang),
        )
        .ok();
    }
}

#[test]
fn the_oldest_clang_agrees() {
    run_all_with("clang-14".as_ref());
}

#[test]
fn the_newest_clang_agrees() {
    run_all_with(workspace().join("target/tools/clang-22/bin/clang").as_os_str());
}
