//! One kernel's settings, resolved against the disk and the environment.

use super::check::{self, language_of};
use crate::cache::Cache;
use crate::error::Outcome;
use crate::files::{self, Scratch};
use crate::target::Target;
use crate::tree::Tree;
use crate::{Cpu, Kernel, cargo, library};
use port_model::{Diagnostic, Kind, Language};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

pub(crate) struct Build<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) language: Language,
    pub(crate) tree: Tree,
    /// The portable names of the files to compile, libraries' included.
    pub(crate) sources: Vec<String>,
    /// The portable names of the folders to search for headers.
    pub(crate) includes: Vec<String>,
    pub(crate) target: Target,
    pub(crate) debug: bool,
    /// Whether the CPU device's code should suit a debugger, at a cost in speed.
    pub(crate) for_debugger: bool,
    /// Whether the checked device gets code.
    pub(crate) checked: bool,
    /// Port's own folder in the output folder.
    pub(crate) out_dir: PathBuf,
    pub(crate) cache: Cache,
    /// The libraries' own folders, where a new file may appear.
    pub(crate) library_folders: Vec<PathBuf>,
    /// The digest of each file when this build first looked at it; none if it was absent.
    pub(super) digests: Mutex<HashMap<String, Option<String>>>,
}

impl<'a> Build<'a> {
    pub(crate) fn new(kernel: &'a Kernel) -> Outcome<Self> {
        check::settings(kernel)?;
        let here = std::env::current_dir().map_err(files::failure("find", Path::new(".")))?;
        let out_dir = kernel.out_dir.clone().or_else(cargo::out_dir).ok_or_else(|| {
            Diagnostic::of(Kind::Setting, "there is no folder for the output")
                .help("outside a build script, name one with `.out_dir(..)`")
        })?;
        let out_dir = here.join(out_dir).join("port");
        let language = check::language(kernel)?;

        let mut sources: Vec<PathBuf> = kernel.files.iter().map(|file| here.join(file)).collect();
        let mut includes: Vec<PathBuf> = kernel.includes.iter().map(|dir| here.join(dir)).collect();
        let mut tree = plant(&here, &sources, &includes);
        let mut libraries = Vec::new();
        for library in kernel.libraries.iter().chain([&library::HEADERS]) {
            library.gather(&mut libraries)?;
        }
        let library_folders = libraries.iter().filter_map(library::Library::origin).collect();
        for library in libraries {
            check::name("library", library.name())?;
            let (folder, files) = library.unpack(&out_dir.join("libraries"))?;
            sources.extend(files.into_iter().filter(|file| language_of(file) == Some(language)));
            includes.push(folder.clone());
            tree.mount(library.name(), folder, true);
        }
        check::labels(&tree, &sources)?;
        check::labels(&tree, &includes)?;
        check::file_count(sources.len())?;

        Ok(Self {
            kernel,
            language,
            sources: distinct_names(&tree, &sources),
            includes: distinct_names(&tree, &includes),
            tree: tree.with_includes(includes),
            target: kernel.target.clone().or_else(cargo::target).map_or_else(Target::host, Target),
            debug: kernel.debug.unwrap_or_else(cargo::debug),
            for_debugger: kernel.debug.unwrap_or_else(|| cargo::debug() && !cargo::optimises()),
            checked: kernel
                .checked
                .unwrap_or_else(|| cargo::is_debug_profile() || kernel.debug == Some(true)),
            cache: Cache::open(&out_dir)?,
            out_dir,
            library_folders,
            digests: Mutex::default(),
        })
    }

    /// The settings that shape how each file compiles, in words.
    pub(super) fn file_settings(&self) -> Vec<String> {
        let kernel = self.kernel;
        let mut settings = vec![format!("language {:?}", self.language)];
        settings.extend(self.includes.iter().map(|folder| format!("include {folder}")));
        settings.extend(kernel.defines.iter().map(|(name, to)| format!("define {name}={to}")));
        settings.extend(kernel.flags.iter().map(|flag| format!("flag {flag}")));
        settings
            .extend(kernel.entries.iter().map(|(name, stage)| format!("entry {name} {stage:?}")));
        settings.extend(kernel.exported_types.iter().map(|name| format!("export {name}")));
        settings.extend(kernel.debug.map(|debug| format!("debug {debug}")));
        settings.extend(match self.language {
            Language::Hlsl => (kernel.frontend != Default::default())
                .then(|| format!("frontend {:?}", kernel.frontend)),
            Language::OpenCl => (kernel.cpu == Cpu::Off).then(|| "cpu Off".to_owned()),
            _ => kernel.object_only.then(|| "object only".to_owned()),
        });
        settings
    }

    /// All settings of the build script that shape the output, in words.
    ///
    /// Prebuilt output stores these, so their spelling is part of its format.
    pub(crate) fn settings(&self) -> Vec<String> {
        let sources = self.sources.iter().map(|source| format!("file {source}"));
        let is_off = self.language == Language::Hlsl && self.kernel.cpu == Cpu::Off;
        let devices = [
            (self.kernel.wgpu, "wgpu"),
            (is_off, "cpu Off"),
            (self.kernel.checked == Some(true), "checked"),
        ];
        let devices =
            devices.into_iter().filter(|(is_set, _)| *is_set).map(|(_, words)| words.to_owned());
        sources.chain(self.file_settings()).chain(devices).collect()
    }

    pub(crate) fn scratch(&self) -> Result<Scratch, Diagnostic> {
        Scratch::new(&self.out_dir)
    }

    /// The bytes of the file with this portable name.
    pub(crate) fn read(&self, name: &str) -> Result<Vec<u8>, Diagnostic> {
        files::read(&self.tree.path(name))
    }
}

/// A tree that reaches every source and include folder without naming the way to the checkout.
fn plant(here: &Path, sources: &[PathBuf], includes: &[PathBuf]) -> Tree {
    let generated = cargo::out_dir();
    let folders: Vec<&Path> = (sources.iter().filter_map(|source| source.parent()))
        .filter(|folder| !generated.as_ref().is_some_and(|out_dir| folder.starts_with(out_dir)))
        .collect();
    let base = match folders.first() {
        Some(first) if !folders.iter().any(|folder| folder.starts_with(here)) => {
            first.ancestors().find(|base| folders.iter().all(|folder| folder.starts_with(base)))
        }
        _ => None,
    };
    let mut tree = Tree::new(base.unwrap_or(here).to_owned());
    if let Some(generated) = generated {
        tree.mount("out", generated, false);
    }
    for folder in folders.into_iter().chain(includes.iter().map(PathBuf::as_path)) {
        if !tree.holds(folder) {
            tree.mount("elsewhere", folder.to_owned(), false);
        }
    }
    tree
}

fn distinct_names(tree: &Tree, paths: &[PathBuf]) -> Vec<String> {
    let mut seen = HashSet::new();
    paths.iter().map(|path| tree.name(path)).filter(|name| seen.insert(name.clone())).collect()
}
