//! A kernel's files in a temporary folder.

use crate::{Frontend, spirv, validate};
use port_build::{Artifact, Cpu, Error, Kernel, Stage};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// The files and settings of one kernel.
pub struct Project {
    folder: TempDir,
    sources: Vec<PathBuf>,
    frontend: Frontend,
    kernel: Kernel,
}

impl Project {
    /// A kernel with no files.
    pub fn new(frontend: Frontend) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut kernel = Kernel::new("kernel");
        kernel.frontend(frontend).include(&folder).debug(true);
        // Machine code takes longer than all the rest, so only a run on the CPU device gets it.
        kernel.cpu(if crate::is_on_the_cpu() { Cpu::Auto } else { Cpu::Off });
        Self { folder, sources: Vec::new(), frontend, kernel }
    }

    /// Writes a file that is only included.
    pub fn header(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
        self
    }

    /// Writes a source file.
    pub fn file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        let path = self.folder.path().join(name);
        self.header(name, contents).existing(&path)
    }

    /// Adds a source file from elsewhere.
    pub fn existing(mut self, path: &Path) -> Self {
        self.sources.push(path.to_owned());
        self
    }

    /// Names an entry point.
    pub fn entry(mut self, name: &str, stage: Stage) -> Self {
        self.kernel.entry(name, stage);
        self
    }

    /// Asks for a type.
    pub fn export_type(mut self, name: &str) -> Self {
        self.kernel.export_type(name);
        self
    }

    /// Passes an argument to the compiler.
    pub fn flag(mut self, flag: &str) -> Self {
        self.kernel.flag(flag);
        self
    }

    /// Says whether to compile for the CPU device.
    pub fn cpu(mut self, cpu: Cpu) -> Self {
        self.kernel.cpu(cpu);
        self
    }

    /// Has every entry point compiled for the CPU device.
    pub fn for_the_cpu(self) -> Self {
        self.cpu(Cpu::Required)
    }

    /// Strips debug information.
    pub fn release(mut self) -> Self {
        self.kernel.debug(false);
        self
    }

    /// Each file's module, before the link.
    pub fn unlinked(&self) -> Vec<Vec<u32>> {
        let out_dir = tempfile::tempdir().unwrap();
        spirv::compile(self.kernel.clone().files(&self.sources).out_dir(&out_dir)).unwrap()
    }

    /// Builds the kernel, with no look at the result.
    pub fn build_unchecked(&self) -> Result<Artifact, Error> {
        let out_dir = tempfile::tempdir().unwrap();
        self.kernel.clone().files(&self.sources).out_dir(&out_dir).try_compile()
    }

    /// Builds the kernel, and holds each of its modules against `spirv-val`.
    pub fn try_build(&self) -> Result<Artifact, Error> {
        let artifact = self.build_unchecked()?;
        for entry in &artifact.interface.entry_points {
            if let Err(fault) = validate(&artifact.spirv(&entry.name).unwrap()) {
                panic!("{:?} gives invalid SPIR-V for {:?}: {fault}", self.frontend, self.sources);
            }
        }
        Ok(artifact)
    }

    /// The kernel, which must build.
    #[track_caller]
    pub fn build(&self) -> Artifact {
        match self.try_build() {
            Ok(artifact) => artifact,
            Err(failure) => panic!("{:?}: {failure}", self.frontend),
        }
    }

    /// Checks that the kernel does not build, and that the error has all of `parts`.
    #[track_caller]
    pub fn assert_fails(&self, parts: &[&str]) {
        let Err(failure) = self.try_build() else {
            panic!("{:?} built what should say {parts:?}", self.frontend)
        };
        // Each place again, with a space after it so that line 1 is not line 10.
        let places = failure.diagnostics().iter().flat_map(|error| &error.labels);
        let text =
            places.fold(format!("{failure}\n"), |text, (place, _)| format!("{text}{place} "));
        assert!(
            parts.iter().all(|part| text.contains(part)),
            "{:?}: wanted {parts:?} in: {text}",
            self.frontend
        );
    }
}
