//! A kernel's files in a temporary folder.

use crate::{Frontend, validate};
use port_model::{Artifact, Code, Diagnostic, Stage};
use port_shader::hlsl::{self, Compiled, LinkOptions, Unit};
use std::fmt;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// The files and settings of one kernel.
pub struct Project {
    folder: TempDir,
    sources: Vec<PathBuf>,
    frontend: Frontend,
    entries: Vec<(String, Stage)>,
    exported_types: Vec<String>,
    debug: bool,
}

/// Why a [`Project`] did not build.
#[derive(Debug)]
pub struct Failure(pub Vec<Diagnostic>);

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for error in &self.0 {
            let files = error.labels.iter().map(|(place, remark)| {
                format!(
                    "{}:{} {remark}",
                    place.file.rsplit('/').next().unwrap_or_default(),
                    place.line
                )
            });
            writeln!(
                f,
                "{} [{}] {}",
                error.message,
                files.collect::<Vec<_>>().join("; "),
                error.help.join("; ")
            )?;
        }
        Ok(())
    }
}

impl Project {
    /// A kernel with no files.
    pub fn new(frontend: Frontend) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            folder,
            sources: vec![],
            frontend,
            entries: vec![],
            exported_types: vec![],
            debug: true,
        }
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
        self.entries.push((name.to_owned(), stage));
        self
    }

    /// Asks for a type.
    pub fn export_type(mut self, name: &str) -> Self {
        self.exported_types.push(name.to_owned());
        self
    }

    /// Strips debug information.
    pub fn release(mut self) -> Self {
        self.debug = false;
        self
    }

    fn compile(&self) -> Result<Vec<Compiled>, Failure> {
        let dxc = PathBuf::from(std::env::var_os("PORT_DXC").unwrap_or("dxc".into()));
        let compile = |path: &PathBuf| {
            let scratch = tempfile::tempdir().unwrap();
            let unit = Unit {
                path,
                include_dirs: &[self.folder.path().to_owned()],
                defines: &[],
                flags: &[],
                frontend: self.frontend,
                dxc: &dxc,
                entries: &self.entries,
                exported_types: &self.exported_types,
                debug: self.debug,
                scratch: scratch.path(),
                name_of: &|path| {
                    path.strip_prefix(&self.folder).unwrap_or(path).display().to_string()
                },
            };
            hlsl::compile(&unit, &mut Vec::new()).map_err(Failure)
        };
        self.sources.iter().map(compile).collect()
    }

    /// Each file's module, before the link.
    pub fn unlinked(&self) -> Vec<Vec<u32>> {
        self.compile().unwrap().into_iter().map(|compiled| compiled.words).collect()
    }

    /// Builds the kernel, with no look at the result.
    pub fn build_unchecked(&self) -> Result<Artifact, Failure> {
        let options = LinkOptions {
            entries: &self.entries,
            exported_types: &self.exported_types,
            debug: self.debug,
        };
        let linked = hlsl::link(&self.compile()?, &options).map_err(Failure)?;
        let bytes = |words: Vec<u32>| words.into_iter().flat_map(u32::to_le_bytes).collect();
        let parts = linked.modules.into_iter().map(|(name, words)| (name, bytes(words))).collect();
        Ok(Artifact::new("kernel", linked.interface, Code::Spirv, parts))
    }

    /// Builds the kernel, and holds each of its modules against `spirv-val`.
    pub fn try_build(&self) -> Result<Artifact, Failure> {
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
        let text = failure.to_string();
        assert!(
            parts.iter().all(|part| text.contains(part)),
            "{:?}: wanted {parts:?} in: {text}",
            self.frontend
        );
    }
}
