//! A crate outside the checkout that uses Port.

use crate::{Folder, workspace};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// A downstream crate. All share the workspace's target folder, so dependencies build once.
pub struct Consumer {
    /// Its files.
    pub folder: Folder,
}

/// What a command did.
#[derive(Debug)]
pub struct Run {
    /// Whether it succeeded.
    pub success: bool,
    /// Its standard output.
    pub out: String,
    /// Its standard error.
    pub log: String,
}

impl Run {
    /// Runs `command` to its end.
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let [out, log] =
            [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
        Self { success: output.status.success(), out, log }
    }

    /// Panics unless it succeeded.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(self.success, "it failed:\n{}\n{}", self.out, self.log);
        self
    }

    /// The log of a run that must have failed without a panic.
    #[track_caller]
    pub fn failure(self) -> String {
        assert!(!self.success, "it succeeded:\n{}\n{}", self.out, self.log);
        assert!(!self.log.contains("panicked at"), "it panicked:\n{}", self.log);
        self.log
    }
}

impl Consumer {
    /// A crate with these features of `port-build` and of `port-rt`. `name` is unique to its test.
    pub fn new(
        name: &str,
        build_features: &[&str],
        runtime_features: &[&str],
        files: &[(&str, &str)],
    ) -> Self {
        let (folder, root) = (Folder::with(files), workspace().display());
        let manifest = format!(
            "[package]\nname = {name:?}\nversion = \"0.1.0\"\nedition = \"2024\"\n\
             [profile.dev]\ndebug = \"line-tables-only\"\n[profile.dev.package.\"*\"]\ndebug = false\n\
             [build-dependencies]\nport-build = {{ path = '{root}/port-build', features = {build_features:?} }}\n\
             [dependencies]\nport-rt = {{ path = '{root}/port-rt', features = {runtime_features:?} }}\n"
        );
        folder.write("Cargo.toml", manifest);
        fs::copy(workspace().join("Cargo.lock"), folder.path("Cargo.lock")).unwrap();
        Self { folder }
    }

    /// Writes a build script with these statements.
    pub fn build_script(&self, statements: &str) -> &Self {
        self.folder
            .write("build.rs", format!("use port_build::*;\nfn main() {{\n{statements}\n}}\n"));
        self
    }

    /// The folder that cargo builds in.
    pub fn target(&self) -> PathBuf {
        workspace().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
    }

    /// A cargo command in the crate, without the variables that change Port's behaviour.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        command.current_dir(self.folder.root()).env("CARGO_TARGET_DIR", self.target());
        for name in ["OUT_DIR", "PORT_CACHE_DIR", "PORT_UPDATE_PREBUILT", "PORT_DEVICE"] {
            command.env_remove(name);
        }
        command.env("CARGO_TERM_COLOR", "never").args(arguments);
        command
    }

    /// Runs cargo in the crate.
    pub fn cargo(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Runs cargo with one more variable.
    pub fn cargo_with(&self, name: &str, value: impl AsRef<OsStr>, arguments: &[&str]) -> Run {
        Run::of(self.command(arguments).env(name, value))
    }
}
