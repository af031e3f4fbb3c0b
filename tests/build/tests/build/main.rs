//! `port_build::Kernel`, called directly.
#![cfg(unix)]

mod ebpf;
mod files;
mod limits;
mod opencl;
mod settings;
mod stored;
mod tunables;

use port_build::{Artifact, Cpu, Error, Kernel};
use test_support::Folder;

/// A kernel of those files in `folder` that are not headers.
fn kernel(folder: &Folder, names: &[&str]) -> Kernel {
    let sources = names.iter().filter(|name| !name.ends_with(".h")).map(|name| folder.path(name));
    Kernel::new("test").files(sources).cpu(Cpu::Off).out_dir(folder.path("out")).clone()
}

fn build_with(
    files: &[(&str, &str)],
    adjust: impl FnOnce(&mut Kernel) -> &mut Kernel,
) -> Result<Artifact, Error> {
    let (folder, names) =
        (Folder::with(files), files.iter().map(|file| file.0).collect::<Vec<_>>());
    adjust(&mut kernel(&folder, &names)).try_compile()
}

fn build(files: &[(&str, &str)]) -> Result<Artifact, Error> {
    build_with(files, |kernel| kernel)
}

/// Panics unless the build fails with a message that holds every one of `parts`.
#[track_caller]
fn refused(files: &[(&str, &str)], parts: &[&str]) {
    test_support::assert_mentions(build(files).expect_err("it built"), parts);
}

/// The value of an integer constant.
fn constant(artifact: &Artifact, name: &str) -> u64 {
    artifact.interface.constants.iter().find(|it| it.name == name).expect(name).value.bits
}
