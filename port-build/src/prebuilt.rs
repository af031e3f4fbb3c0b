//! Output that an author commits, so that users need no compiler.

use crate::build::Build;
use crate::target::Target;
use crate::trace::Trace;
use crate::{Cpu, cargo, files, tree};
use port_model::{Artifact, Diagnostic, EXTENSION, Language, Location, Origin, Platform};
use std::fs;
use std::path::{Path, PathBuf};

/// Whether this build should write prebuilt output.
pub(crate) fn update_requested() -> bool {
    // The variable reaches every build script, and a published package must stay as it is.
    cargo::variable("PORT_UPDATE_PREBUILT").is_some_and(|value| value != "0")
        && !Path::new("Cargo.toml.orig").exists()
}

/// What an artifact was built from. Headers of the system and of Port count as the compiler.
pub(crate) fn origin(build: &Build<'_>, trace: &Trace) -> Result<Origin, Diagnostic> {
    let own = |name: &&String| Path::new(name).is_relative() && !name.starts_with(tree::PORT);
    let entry = |name: &String| Ok((name.clone(), digest(&build.read(name)?)));
    let mut origin = Origin::default();
    origin.settings = build.settings();
    origin.files = trace.files.iter().filter(own).map(entry).collect::<Result<_, Diagnostic>>()?;
    Ok(origin)
}

/// A digest that is blind to the line endings that git converts.
fn digest(bytes: &[u8]) -> String {
    let mut hasher = blake3::Hasher::new();
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(text) => hasher.update(text).update(b"\n"),
            None => hasher.update(line),
        };
    }
    hasher.finalize().to_string()
}

/// A folder of prebuilt artifacts.
pub(crate) struct Prebuilt<'a>(&'a Path);

impl<'a> Prebuilt<'a> {
    pub(crate) fn new(folder: &'a Path) -> Self {
        Self(folder)
    }

    /// The file for the target's architecture alone, and the file for any.
    fn paths(&self, build: &Build<'_>) -> [PathBuf; 2] {
        let (name, architecture) = (&build.kernel.name, build.target.architecture());
        [format!("{name}.{architecture}.{EXTENSION}"), format!("{name}.{EXTENSION}")]
            .map(|file| self.0.join(file))
    }

    pub(crate) fn store(
        &self,
        build: &Build<'_>,
        artifact: &Artifact,
        trace: &Trace,
    ) -> Result<(), Diagnostic> {
        let [specific, general] = self.paths(build);
        let is_specific = build.language == Language::Ebpf
            && (build.target.is_big_endian() || names_the_architecture(build, trace));
        let (path, other) = if is_specific { (specific, general) } else { (general, specific) };
        // `load` would prefer an older file for this architecture.
        if !is_specific && other.exists() {
            fs::remove_file(&other).map_err(files::failure("remove", &other))?;
        }
        files::write(&path, &artifact.to_bytes())
    }

    /// The stored artifact, or the reason why it will not do.
    pub(crate) fn load(
        &self,
        build: &Build<'_>,
        trace: &mut Trace,
    ) -> Result<Artifact, Diagnostic> {
        if self.0.exists() {
            cargo::watch(self.0);
        }
        let [specific, general] = self.paths(build);
        let path = if specific.exists() { specific } else { general };
        let refuse = |reason: String| {
            Diagnostic::new(format!("cannot use the prebuilt `{}`: {reason}", path.display()))
                .help("build once with `PORT_UPDATE_PREBUILT=1` to refresh it")
        };
        let bytes = fs::read(&path).map_err(|error| refuse(error.to_string()))?;
        let mut artifact =
            Artifact::from_bytes(&bytes).map_err(|error| refuse(error.to_string()))?;

        let (stored, settings) = (&artifact.origin.settings, build.settings());
        if *stored != settings || artifact.name != build.kernel.name {
            let added = settings.iter().find(|setting| !stored.contains(setting));
            let changed = added.or_else(|| stored.iter().find(|old| !settings.contains(old)));
            let which = changed.map_or(String::new(), |setting| format!(" (`{setting}`)"));
            return Err(refuse(format!("it is stale, as the settings have changed{which}")));
        }
        for (name, stored) in &artifact.origin.files {
            if build.read(name).ok().is_none_or(|bytes| digest(&bytes) != *stored) {
                let reason = format!("it is stale, as `{}` has changed", build.tree.display(name));
                return Err(refuse(reason).at(Location::new(name, 0), ""));
            }
        }
        adapt(build, &mut artifact).map_err(refuse)?;
        trace.files.extend(artifact.origin.files.keys().cloned());
        Ok(artifact)
    }
}

/// Fits a stored artifact to the target.
fn adapt(build: &Build<'_>, artifact: &mut Artifact) -> Result<(), String> {
    let target = &build.target;
    if artifact.ebpf().is_some_and(|code| code.big_endian != target.is_big_endian()) {
        return Err(format!("its byte order is not that of {}", target.0));
    }
    for stored in &mut artifact.targets {
        if let (Platform::Cpu(triple), Ok(_)) = (&stored.platform, &stored.code)
            && !Target(triple.clone()).links_with(target)
        {
            let reason = format!("its prebuilt CPU code is for {triple}, not for {}", target.0);
            if build.kernel.cpu == Cpu::Required {
                return Err(reason);
            }
            stored.code = Err(reason);
        }
    }
    Ok(())
}

/// Whether eBPF C read anything that differs between architectures, such as registers' names.
fn names_the_architecture(build: &Build<'_>, trace: &Trace) -> bool {
    let alike = ["types.h", "posix_types", "bitsperlong.h", "byteorder.h", "swab.h", "errno.h"];
    trace.files.iter().any(|name| match name.rsplit_once("/asm/") {
        Some((_, header)) => !alike.iter().any(|prefix| header.starts_with(prefix)),
        None => build.read(name).is_ok_and(|bytes| {
            let text = files::text(&bytes);
            text.contains("__TARGET_ARCH_") || text.contains("__x86_64__")
        }),
    })
}
