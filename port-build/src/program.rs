//! Finding and running the compilers that users install.

use crate::cache::{self, Cache};
use crate::{cargo, files, limits};
use port_model::{Diagnostic, Kind};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

/// An installed compiler.
pub(crate) struct Program {
    pub(crate) path: PathBuf,
    /// The first line that `--version` prints, and a digest of the executable.
    pub(crate) identity: String,
}

impl Program {
    /// The program that `variable` names, or else the first of `names` on the path.
    pub(crate) fn find(
        variable: &str,
        names: &[String],
        remedy: &str,
        cache: &Cache,
    ) -> Result<Self, Diagnostic> {
        let path = match cargo::variable(variable) {
            Some(name) => locate(&name).ok_or_else(|| {
                Diagnostic::of(
                    Kind::Tool,
                    format!("`{variable}` is {name:?}, which names no program"),
                )
            }),
            None => names.iter().find_map(|name| locate(name.as_ref())).ok_or_else(|| {
                Diagnostic::of(Kind::Tool, format!("`{}` is not on the path", names[0]))
            }),
        };
        let path = path.map_err(|missing| missing.help(remedy))?;
        cargo::watch(&path);
        Ok(Self { identity: identify(&path, &names[0], cache)?, path })
    }

    /// A command that cannot outgrow the limits on memory and time, where the system has such.
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.stdin(Stdio::null());
        #[cfg(unix)]
        // SAFETY: the closure only calls `setrlimit`, which is safe between fork and exec.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                for (resource, limit) in [
                    (libc::RLIMIT_DATA, limits::COMPILER_BYTES),
                    (libc::RLIMIT_CPU, limits::COMPILER_SECONDS),
                    (libc::RLIMIT_CORE, 0),
                ] {
                    // This fails only where the limit is lower already.
                    let limit = limit as libc::rlim_t;
                    libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit, rlim_max: limit });
                }
                Ok(())
            });
        }
        command
    }
}

fn locate(name: &OsStr) -> Option<PathBuf> {
    let folders = match Path::new(name).components().count() {
        1 => env::split_paths(&env::var_os("PATH")?).collect(),
        _ => vec![PathBuf::new()],
    };
    let mut executable = name.to_owned();
    executable.push(env::consts::EXE_SUFFIX);
    let mut paths = folders.iter().flat_map(|folder| [folder.join(name), folder.join(&executable)]);
    std::path::absolute(paths.find(|path| path.is_file())?).ok()
}

/// Starting a compiler takes longer than a cached build, so its answer is cached too.
fn identify(path: &Path, name: &str, cache: &Cache) -> Result<String, Diagnostic> {
    let metadata = fs::metadata(path).map_err(files::failure("read", path))?;
    let stamp = format!("{:?} {} {:?}", path.canonicalize(), metadata.len(), metadata.modified());
    let key = cache::key(&(path.to_string_lossy(), stamp));
    if let Some(identity) = cache.get(key) {
        return Ok(files::text(&identity).into_owned());
    }
    let output = Command::new(path).arg("--version").stdin(Stdio::null()).output();
    let output = output.map_err(files::failure("run", path))?;
    let version = [output.stdout, output.stderr].concat();
    let executable = fs::read(path).map_err(files::failure("read", path))?;
    let digest = blake3::hash(&executable);
    let identity = format!("{}\n{digest}", files::text(&version).lines().next().unwrap_or(""));
    // A script, or a link to ccache, stays the same when the compiler behind it changes.
    let is_named =
        |real: PathBuf| real.file_name().is_some_and(|it| it.to_string_lossy().contains(name));
    let is_launcher = executable.starts_with(b"#!") || !path.canonicalize().is_ok_and(is_named);
    // A program that was killed, or lacks a library, may answer next time.
    if output.status.success() && !is_launcher {
        cache.put(key, identity.as_bytes());
    }
    Ok(identity)
}
