//! Running the build script again whenever one of its files changes.
//!
//! The script is the compiler, with every setting of the first build, so this crate needs none.

use super::compatible;
use super::watcher::{Event, Watcher};
use crate::{ComputeModule, Error, dynamic, raw};
use port_model::{Artifact, EXTENSION, Recipe};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, SystemTime};
use std::{fs, io, thread};

const INTERVAL: Duration = Duration::from_millis(100);

/// Watches `module`, which was compiled from `artifact` in cargo's `out_dir`.
pub fn start<M: ComputeModule>(
    module: &M,
    artifact: &[u8],
    out_dir: &str,
    report: impl FnMut(Event) + Send + 'static,
) -> io::Result<Watcher> {
    watch(&M::kernel().name, module.raw().clone(), artifact, out_dir, report)
}

/// The same for whatever takes the new code of the kernel `kernel`.
pub(super) fn watch<T: Send + 'static>(
    kernel: &str,
    module: T,
    artifact: &[u8],
    out_dir: &str,
    mut report: impl FnMut(Event) + Send + 'static,
) -> io::Result<Watcher>
where
    Session<T>: Swap,
{
    static SESSIONS: AtomicUsize = AtomicUsize::new(0);
    let built = Artifact::from_bytes(artifact).map_err(io::Error::other)?;
    let refuse =
        |reason: &str| io::Error::other(format!("cannot watch `{}`: {reason}", built.name));
    if kernel != built.name {
        return Err(refuse("the module is another kernel's"));
    }
    let folder = Path::new(out_dir).join("port");
    let recipe = fs::read(folder.join(&built.name).with_extension(Recipe::EXTENSION));
    let recipe = recipe.and_then(|file| Recipe::from_bytes(&file));
    let recipe = recipe
        .map_err(|error| refuse(&format!("call `.reloadable()` on it in build.rs ({error})")))?;

    let name =
        format!("reload-{}-{}", std::process::id(), SESSIONS.fetch_add(1, Ordering::Relaxed));
    let (out_dir, running) = (folder.join(name), built.clone());
    let mut session = Session {
        module,
        recipe,
        cache: folder,
        out_dir,
        built,
        running,
        files: BTreeMap::new(),
        failed: false,
    };
    let (stop, stopped) = mpsc::channel();
    let thread = thread::Builder::new().name("port-reload".into()).spawn(move || {
        // The first run finds the files to watch, and any change since cargo's.
        session.rebuild().into_iter().for_each(&mut report);
        while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
            if session.files.iter().any(|(path, seen)| modified(path) != *seen) {
                session.rebuild().into_iter().for_each(&mut report);
            }
        }
        let _ = fs::remove_dir_all(&session.out_dir);
    })?;
    Ok(Watcher(Some((stop, thread))))
}

/// Puts new code in the place of what runs.
pub(super) trait Swap {
    type Failure: std::fmt::Display;

    fn swap(&self, artifact: &Artifact) -> Result<(), Self::Failure>;
}

pub(super) struct Session<T> {
    pub(super) module: T,
    recipe: Recipe,
    cache: PathBuf,
    /// A folder of its own, which leaves cargo's output as cargo knows it.
    out_dir: PathBuf,
    /// What the program's Rust types were generated from.
    pub(super) built: Artifact,
    running: Artifact,
    files: BTreeMap<PathBuf, Option<SystemTime>>,
    failed: bool,
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}

impl<T> Session<T>
where
    Self: Swap,
{
    /// None if there is nothing to tell.
    fn rebuild(&mut self) -> Option<Event> {
        let result = self.compile().and_then(|artifact| {
            if artifact == self.running && !self.failed {
                return Ok(None);
            }
            compatible::check(&self.built, &artifact)?;
            self.swap(&artifact).map_err(|error| error.to_string())?;
            self.running = artifact;
            Ok(Some(Event::Reloaded))
        });
        self.failed = result.is_err();
        result.unwrap_or_else(|reason| Some(Event::Refused(reason)))
    }
}

impl Swap for Session<raw::Module> {
    type Failure = Error;

    fn swap(&self, artifact: &Artifact) -> Result<(), Error> {
        let artifact = artifact.with_variants().nth(self.module.variant()).unwrap_or(artifact);
        // SAFETY: this program's own build script has just made it.
        unsafe { self.module.replace(&dynamic::kernel_on(self.module.device().api(), artifact)?) }
    }
}

impl<T> Session<T> {
    fn compile(&mut self) -> Result<Artifact, String> {
        let started = SystemTime::now();
        for (path, seen) in &mut self.files {
            *seen = modified(path);
        }
        let file = self.out_dir.join("port").join(&self.built.name).with_extension(EXTENSION);
        let _ = fs::remove_file(&file);
        let mut script = Command::new(&self.recipe.script);
        script.current_dir(&self.recipe.package).envs(&self.recipe.variables);
        script
            .env("OUT_DIR", &self.out_dir)
            .env("PORT_CACHE_DIR", &self.cache)
            .env_remove("PORT_UPDATE_PREBUILT");
        let output = fs::create_dir_all(&self.out_dir).and_then(|()| script.output());
        let output = output.map_err(|error| format!("cannot run the build script: {error}"))?;

        let directives = String::from_utf8_lossy(&output.stdout);
        let values = |key: &'static str| {
            let directives = directives.lines().filter_map(|line| line.strip_prefix("cargo:"));
            directives.filter_map(move |line| line.trim_start_matches(':').strip_prefix(key))
        };
        for path in
            values("rerun-if-changed=").map(|path| Path::new(&self.recipe.package).join(path))
        {
            // One that was saved during the build counts as unseen.
            let seen = modified(&path).filter(|time| *time < started);
            self.files.entry(path).or_insert(seen);
        }
        let Ok(bytes) = fs::read(file) else {
            let errors = values("error=").collect::<Vec<_>>().join("\n");
            return Err(errors + &String::from_utf8_lossy(&output.stderr));
        };
        Artifact::from_bytes(&bytes).map_err(|error| error.to_string())
    }
}
