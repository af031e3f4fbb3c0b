//! Output that an author commits, so that users need no compiler.

use crate::build::Build;
use crate::target::Target;
use crate::trace::Trace;
use crate::{Cpu, cargo, files, tree};
use port_model::{
    Artifact, Code, Diagnostic, EXTENSION, Kind, Language, Location, Origin, Platform,
};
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
    let mut origin = Origin::default();
    origin.settings = build.settings();
    for name in trace.files.union(&trace.queried).filter(own) {
        origin.files.insert(name.clone(), digest(&build.read(name)?));
    }
    let places = build.shadows(trace).into_iter().chain(trace.absent.iter().cloned());
    origin.absent.extend(places.filter(|name| own(&name) && !build.tree.path(name).is_file()));
    Ok(origin)
}

/// A digest that is blind to the line endings that git converts.
fn digest(bytes: &[u8]) -> String {
    if !bytes.contains(&b'\r') {
        return blake3::hash(bytes).to_string();
    }
    let mut hasher = blake3::Hasher::new();
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(text) => hasher.update(text).update(b"\n"),
            None => hasher.update(line),
        };
    }
    hasher.finalize().to_string()
}

/// An artifact that is fresh, with only the target's CPU code.
pub(crate) struct Stored {
    pub(crate) artifact: Artifact,
    pub(crate) shortfall: Option<Shortfall>,
}

/// Why a compiler would do better.
pub(crate) enum Shortfall {
    /// Its code may hold faults that have been mended since.
    Superseded(Diagnostic),
    /// Its CPU code is for other targets.
    Target,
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
        // The CPU code of other targets stays for as long as it is of the same sources.
        let mut artifact = artifact.clone();
        let earlier = fs::read(&path).ok().and_then(|bytes| Artifact::from_bytes(&bytes).ok());
        let is_alike =
            |it: &Artifact| it.origin == artifact.origin && it.interface == artifact.interface;
        if let Some(Artifact { targets, mut parts, .. }) = earlier.filter(is_alike) {
            for target in targets {
                if let Ok(Code::Cpu(code)) = &target.code
                    && artifact.targets.iter().all(|it| it.platform != target.platform)
                {
                    artifact
                        .parts
                        .extend(code.objects.iter().filter_map(|it| parts.remove_entry(it)));
                    artifact.targets.push(target);
                }
            }
            artifact.targets[1..].sort_by_cached_key(|target| target.platform.to_string());
        }
        files::write(&path, &artifact.to_bytes())
    }

    /// The stored artifact, or the reason why it will not do.
    pub(crate) fn load(&self, build: &Build<'_>, trace: &mut Trace) -> Result<Stored, Diagnostic> {
        if self.0.exists() {
            cargo::watch(self.0);
        } else if let Ok(folder) = std::path::absolute(self.0) {
            trace.absent.insert(folder.to_string_lossy().into_owned());
        }
        let [specific, general] = self.paths(build);
        let path = if specific.exists() { specific } else { general };
        let refuse = |reason: String| {
            Diagnostic::of(
                Kind::Stale,
                format!("cannot use the prebuilt `{}`: {reason}", path.display()),
            )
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
        if let Some(name) =
            artifact.origin.absent.iter().find(|name| build.tree.path(name).is_file())
        {
            let reason = format!("it is stale, as `{}` is new", build.tree.display(name));
            return Err(refuse(reason).at(Location::new(name, 0), ""));
        }
        if artifact.ebpf().is_some_and(|code| code.big_endian != build.target.is_big_endian()) {
            return Err(refuse(format!("its byte order is not that of {}", build.target.0)));
        }
        trace.files.extend(artifact.origin.files.keys().cloned());
        trace.absent.extend(artifact.origin.absent.iter().cloned());
        let has_target = choose_cpu_code(&build.target, &mut artifact);
        let shortfall = if artifact.origin.superseded {
            let reason = "an earlier release built it, whose faults have been mended since";
            Some(Shortfall::Superseded(refuse(reason.to_owned())))
        } else {
            (!has_target && build.kernel.cpu != Cpu::Off).then_some(Shortfall::Target)
        };
        Ok(Stored { artifact, shortfall })
    }
}

/// Leaves only the CPU code that links on `target`. False if that was never built.
fn choose_cpu_code(target: &Target, artifact: &mut Artifact) -> bool {
    let triple = |it: &port_model::Target| match &it.platform {
        Platform::Cpu(triple) => Some(Target(triple.clone())),
        _ => None,
    };
    let mut stored = Vec::from_iter(artifact.targets.extract_if(.., |it| triple(it).is_some()));
    if stored.is_empty() {
        return true;
    }
    let fitting = stored.iter().position(|it| triple(it).is_some_and(|it| it.links_with(target)));
    let chosen = fitting.map(|index| stored.remove(index));
    let mut others = Vec::new();
    for other in &stored {
        if let (Ok(Code::Cpu(code)), Some(triple)) = (&other.code, triple(other)) {
            code.objects.iter().for_each(|name| _ = artifact.parts.remove(name));
            others.push(triple.0);
        }
    }
    artifact.targets.push(chosen.unwrap_or_else(|| {
        let reason = match others.is_empty() {
            true => stored.swap_remove(0).code,
            false => Err(format!(
                "its prebuilt CPU code is for {}, not for {}",
                others.join(" and "),
                target.0
            )),
        };
        port_model::Target::new(Platform::Cpu(target.0.clone()), reason)
    }));
    fitting.is_some()
}

/// The warning for a build that has no compiler to make up for missing CPU code.
pub(crate) fn lacking_cpu_code(build: &Build<'_>, artifact: &Artifact) -> Option<Diagnostic> {
    let is_wanted = build.language != Language::Ebpf && build.kernel.cpu != Cpu::Off;
    let reason =
        artifact.cpu().err().filter(|_| is_wanted && build.target.for_cpu_code().is_some())?;
    let message = format!("the CPU device cannot run `{}`: {reason}", artifact.name);
    let compiler = if build.language == Language::Hlsl {
        "enable port-build's `hlsl` feature"
    } else {
        "install clang"
    };
    Some(Diagnostic::of(Kind::Stale, message).help(format!(
        "{compiler}, or have its author build once with `PORT_UPDATE_PREBUILT=1` and `--target {}`",
        build.target.0
    )))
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
