//! Runs glslang where its assertions and stray pointers cannot take the build script with them.

use super::ffi::{self, Job};
use std::io;
use std::path::Path;

/// glslang's parser is recursive, and built without optimisation.
const STACK_SIZE: usize = 64 << 20;

#[cfg_attr(not(unix), expect(dead_code, reason = "only a child process can fail"))]
pub(super) enum Ending {
    Finished { words: Vec<u32>, log: String },
    Crashed,
    TimedOut,
}

pub(super) fn run(job: &Job, scratch: &Path) -> io::Result<Ending> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
        let thread = thread.spawn_scoped(scope, || run_apart(job, scratch))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

#[cfg(not(unix))]
fn run_apart(job: &Job, _scratch: &Path) -> io::Result<Ending> {
    let (words, log) = ffi::compile(job);
    Ok(Ending::Finished { words, log })
}

/// Forks, rather than starts this program again: that would rerun the user's `main`.
#[cfg(unix)]
fn run_apart(job: &Job, scratch: &Path) -> io::Result<Ending> {
    use std::fs::File;
    use std::io::Write;

    warm_up();
    // A file, not a pipe, whose end another thread's child would inherit and hold open.
    let path = scratch.join("glslang-output");
    let (mut output, null) = (File::create(&path)?, File::create("/dev/null")?);
    // SAFETY: the child has only this thread, so it must need no lock that another may hold. It
    // makes system calls, and uses the allocator, which the C library keeps usable across a fork,
    // and glslang, which no thread of this process is in once `warm_up` has returned. It neither
    // prints nor reads the environment, and never returns or unwinds.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let written = std::panic::catch_unwind(move || {
            confine(&null);
            let (words, log) = ffi::compile(job);
            let words = [words.len() as u32].into_iter().chain(words).flat_map(u32::to_le_bytes);
            output.write_all(&words.chain(log.bytes()).collect::<Vec<u8>>())
        });
        // SAFETY: it ends the child without the parent's destructors and exit handlers.
        unsafe { libc::_exit(if matches!(written, Ok(Ok(()))) { 0 } else { 1 }) }
    }
    if child < 0 {
        return Err(io::Error::last_os_error());
    }
    let mut status = 0;
    // SAFETY: `status` is a live integer, and `child` is this thread's own.
    while unsafe { libc::waitpid(child, &mut status, 0) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    if libc::WIFSIGNALED(status) {
        return Ok(if libc::WTERMSIG(status) == libc::SIGXCPU {
            Ending::TimedOut
        } else {
            Ending::Crashed
        });
    }
    let bytes = std::fs::read(path)?;
    let parts = bytes
        .split_first_chunk()
        .and_then(|(count, rest)| rest.split_at_checked(u32::from_le_bytes(*count) as usize * 4));
    let (words, log) = parts
        .filter(|_| status == 0)
        .ok_or_else(|| io::Error::other("it could not write its output"))?;
    let words = words.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    Ok(Ending::Finished { words, log: String::from_utf8_lossy(log).into_owned() })
}

/// Has glslang build its table of intrinsics, which takes longer than most files do, once for
/// all children to inherit.
#[cfg(unix)]
fn warm_up() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        let (text, entry) = ("void main() {}".to_owned(), "main".to_owned());
        ffi::compile(&Job { text, entry, stage: port_model::Stage::Compute });
    });
}

/// Keeps a child from printing among cargo's directives, dumping core, or outgrowing the limits.
#[cfg(unix)]
fn confine(null: &std::fs::File) {
    use std::os::fd::AsRawFd;

    let seconds = crate::limits::COMPILER_SECONDS as libc::rlim_t;
    // SAFETY: the descriptor is open and the limits are live; only this process is changed.
    unsafe {
        libc::dup2(null.as_raw_fd(), libc::STDOUT_FILENO);
        libc::dup2(null.as_raw_fd(), libc::STDERR_FILENO);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::setrlimit(
            libc::RLIMIT_CPU,
            &libc::rlimit { rlim_cur: seconds, rlim_max: seconds + 1 },
        );
        if let Some(inherited) = data_size() {
            let bytes = (inherited + crate::limits::COMPILER_BYTES) as libc::rlim_t;
            libc::setrlimit(libc::RLIMIT_DATA, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes });
        }
    }
}

/// The bytes that count against this process's limit on data, where Linux tells. A child starts
/// with all of its parent's, among them the stack of every thread.
#[cfg(unix)]
fn data_size() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmData:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}
