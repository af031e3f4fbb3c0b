//! Compares each crate's public API with its file here, so that a break shows in review.
//! `UPDATE_SNAPSHOTS=1` rewrites the files.

use std::process::Command;
use test_support::{Run, assert_snapshot, workspace};

const CRATES: &[(&str, &str)] = &[
    ("port-model", ""),
    ("port-build", "spirv"),
    ("port-rt", "ebpf,glam,mint,opencl,reload,vulkan"),
    ("port-vm", "library"),
];

fn main() -> Result<(), public_api::Error> {
    // The unstable output needs a variable that would have cargo rebuild the usual folder.
    let target = workspace().join("target/surface");
    for (package, features) in CRATES {
        let mut rustdoc = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        rustdoc
            .args([
                "rustdoc",
                "--lib",
                "--package",
                package,
                "--features",
                features,
                "--target-dir",
            ])
            .arg(&target);
        Run::of(
            rustdoc
                .args(["--", "-Zunstable-options", "--output-format=json"])
                .env("RUSTC_BOOTSTRAP", "1"),
        )
        .ok();
        let json = target.join(format!("doc/{}.json", package.replace('-', "_")));
        let api = public_api::Builder::from_rustdoc_json(json)
            .omit_blanket_impls(true)
            .omit_auto_trait_impls(true);
        let text = api.omit_auto_derived_impls(true).build()?.to_string();
        assert_snapshot(workspace().join(format!("tests/surface/{package}.txt")), &text);
    }
    Ok(())
}
