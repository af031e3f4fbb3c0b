//! The steps from a [`Kernel`] to its artifact in the output folder.

use crate::build::Build;
use crate::compiler::Compiler;
use crate::error::{self, Outcome, unless};
use crate::prebuilt::{self, Prebuilt, Shortfall, Stored};
use crate::trace::Trace;
use crate::{Error, Kernel, archive, cargo, files, tuning, watch};
use port_model::{Artifact, Diagnostic, EXTENSION, Kind, Recipe};
use std::sync::{Mutex, Once, PoisonError};

impl Kernel {
    /// Builds the kernel. An error fails the cargo build once the script returns; outside a build
    /// script, it is printed and ends the process.
    pub fn compile(&self) {
        if let Err(error) = self.try_compile() {
            cargo::fail(&error.to_string());
        }
    }

    /// Builds the kernel, and returns it or the whole diagnostic.
    pub fn try_compile(&self) -> Result<Artifact, Error> {
        run(self)
    }
}

fn run(kernel: &Kernel) -> Result<Artifact, Error> {
    reporting(kernel, |build, trace| {
        forget_earlier_runs(build);
        tuning::obtain(build, trace, obtain).and_then(|artifact| install(build, artifact, trace))
    })
}

/// Takes `steps`, and tells cargo of the files that they read and the warnings that they raised.
pub(crate) fn reporting<T>(
    kernel: &Kernel,
    steps: impl FnOnce(&mut Build<'_>, &mut Trace) -> Outcome<T>,
) -> Result<T, Error> {
    let mut build = Build::new(kernel).map_err(|errors| Error::new(errors, None))?;
    let mut trace = Trace { files: build.sources.iter().cloned().collect(), ..Trace::default() };
    let result = steps(&mut build, &mut trace);
    watch::everything(&build, &trace);
    for warning in &trace.warnings {
        cargo::warn(&error::warning(warning, &build.tree));
        // A receiver that has gone wants no more.
        let _ = kernel.warnings.as_ref().map(|sender| sender.send(warning.clone()));
    }
    result.map_err(|errors| Error::new(errors, Some(&build.tree)))
}

/// Takes the artifact from the prebuilt folder if it is fresh, and else from the sources.
fn obtain(build: &mut Build<'_>, trace: &mut Trace) -> Outcome<Artifact> {
    let Some(prebuilt) = build.kernel.prebuilt.as_deref().map(Prebuilt::new) else {
        return from_source(build, &Compiler::find(build)?, trace);
    };
    if prebuilt::update_requested() {
        // One file serves every profile.
        build.debug = build.kernel.debug.unwrap_or(false);
        build.for_debugger = build.debug;
        build.checked = build.kernel.checked.unwrap_or(build.debug);
        let artifact = from_source(build, &Compiler::find(build)?, trace)?;
        if trace.provisional {
            let message = "the prebuilt output is left as it was, since a part of the build failed";
            return Err(Diagnostic::of(Kind::Tool, message)
                .help("see the warning, and build again")
                .into());
        }
        prebuilt.store(build, &artifact, trace)?;
        return Ok(artifact);
    }
    let stored = match prebuilt.load(build, trace) {
        Ok(Stored { artifact, shortfall: None }) => return Ok(artifact),
        Ok(Stored { artifact, shortfall: Some(shortfall) }) => Ok((artifact, shortfall)),
        Err(stale) => Err(stale),
    };
    match (Compiler::find(build), stored) {
        (Ok(_), Ok((_, Shortfall::Target))) => {}
        (Ok(_), Ok((_, Shortfall::Superseded(stale))) | Err(stale)) => trace.warn(stale),
        (Err(_), Ok((artifact, _))) => {
            prebuilt::lacking_cpu_code(build, &artifact).into_iter().for_each(|it| trace.warn(it));
            return Ok(artifact);
        }
        (Err(missing), Err(stale)) => return Err(vec![stale, missing]),
    }
    from_source(build, &Compiler::find(build)?, trace)
}

fn from_source(build: &Build<'_>, compiler: &Compiler, trace: &mut Trace) -> Outcome<Artifact> {
    let unreadable = build.sources.iter().filter_map(|source| build.read(source).err());
    let start = cargo::out_dir().map_or("the working folder", |_| "the package's root");
    unless(unreadable.map(|error| error.help(format!("paths start at {start}"))).collect(), ())?;
    let mut compiled = false;
    let bytes = build.memoized(build.key(compiler.identity()), trace, |trace| {
        compiled = true;
        let mut artifact = compiler.compile(build, trace)?;
        build.note_queries(trace);
        artifact.origin = prebuilt::origin(build, trace)?;
        Ok(artifact.to_bytes())
    });
    if compiled {
        build.cache.trim();
    }
    let unusable = |error| {
        Diagnostic::of(Kind::Invalid, format!("cannot use the built kernel: {error}")).into()
    };
    Artifact::from_bytes(&bytes?).map_err(unusable)
}

/// Leaves the artifact where `include_kernel!` looks for it.
fn install(build: &Build<'_>, mut artifact: Artifact, trace: &mut Trace) -> Outcome<Artifact> {
    static NAMES: Mutex<Vec<String>> = Mutex::new(Vec::new());
    if build.kernel.out_dir.is_none() {
        let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
        if names.contains(&artifact.name) {
            let error =
                Diagnostic::of(Kind::Setting, format!("two kernels are named `{}`", artifact.name));
            return Err(error
                .help("`include_kernel!` would find only the second: rename one")
                .into());
        }
        names.push(artifact.name.clone());
    }
    archive::install(build, &mut artifact, trace)?;
    let path = build.out_dir.join(format!("{}.{EXTENSION}", artifact.name));
    files::write(&path, &artifact.to_bytes())?;
    if let Some(recipe) = build.kernel.reloadable.then(cargo::recipe).flatten() {
        files::write(&path.with_extension(Recipe::EXTENSION), &recipe.to_bytes())?;
    }
    Ok(artifact)
}

/// Cargo keeps `OUT_DIR` between runs, where a renamed kernel would live on under its old name,
/// and so would the scratch files of a run that was killed.
fn forget_earlier_runs(build: &Build<'_>) {
    static ONCE: Once = Once::new();
    if build.kernel.out_dir.is_some() {
        return;
    }
    ONCE.call_once(|| {
        let paths = std::fs::read_dir(&build.out_dir).into_iter().flatten().flatten();
        for path in paths.map(|entry| entry.path()) {
            if path.extension().is_some_and(|it| it == EXTENSION) || files::is_abandoned(&path) {
                let _ = std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path));
            }
        }
    });
}
