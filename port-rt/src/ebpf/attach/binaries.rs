//! Finds programs and libraries by name.

use crate::ebpf::sys;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Splits `function+0x10`. The function may be left out, with its plus.
pub(super) fn with_offset(target: &str) -> io::Result<(&str, u64)> {
    let is_number = target.starts_with(|it: char| it.is_ascii_digit());
    let (function, offset) =
        if is_number { ("", target) } else { target.split_once('+').unwrap_or((target, "0")) };
    let (digits, radix) = offset.strip_prefix("0x").map_or((offset, 10), |digits| (digits, 16));
    Ok((
        function,
        u64::from_str_radix(digits, radix)
            .map_err(|_| sys::invalid(format!("`{offset}` is no offset")))?,
    ))
}

/// Part of a file, in a process's memory.
pub(super) struct Region {
    pub(super) addresses: std::ops::Range<u64>,
    pub(super) offset: u64,
    pub(super) inode: u64,
    path: String,
}

fn proc_folder(process: u32) -> String {
    if process == 0 { "/proc/self".to_owned() } else { format!("/proc/{process}") }
}

pub(super) fn regions(process: u32) -> io::Result<Vec<Region>> {
    let region = |line: &str| {
        let [range, _, offset, _, inode, path] = line.splitn(6, ' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let ((start, end), hex) = (range.split_once('-')?, |it| u64::from_str_radix(it, 16).ok());
        Some(Region {
            addresses: hex(start)?..hex(end)?,
            offset: hex(offset)?,
            inode: inode.parse().ok()?,
            path: path.trim_start().to_owned(),
        })
    };
    Ok(sys::read_text(proc_folder(process) + "/maps")?.lines().filter_map(region).collect())
}

/// An ELF file's class, byte order and machine.
fn architecture(path: &Path) -> Option<[u8; 4]> {
    let mut header = [0; 20];
    File::open(path).ok()?.read_exact(&mut header).ok()?;
    header.starts_with(b"\x7fELF").then_some([header[4], header[5], header[18], header[19]])
}

/// `name` if it is a path. Otherwise the file of that name, or `name.so.N`, that `process` has
/// loaded, or else that the dynamic linker or the shell would find.
pub(super) fn find(name: &Path, process: Option<u32>) -> io::Result<PathBuf> {
    let Some(plain) = name.to_str().filter(|it| !it.contains('/')) else {
        return Ok(name.to_owned());
    };
    let fits = |path: &&str| {
        let rest = path.rsplit_once('/').and_then(|(_, file)| file.strip_prefix(plain));
        rest.is_some_and(|it| {
            it.is_empty()
                || it.starts_with(".so")
                || (plain.ends_with(".so") && it.starts_with('.'))
        })
    };
    if let Some(process) = process
        && let Some(path) = regions(process)?.iter().map(|it| it.path.as_str()).find(fits)
    {
        return Ok(format!("{}/root{path}", proc_folder(process)).into());
    }
    let searched = |variable| {
        let folders = std::env::var_os(variable).unwrap_or_default();
        std::env::split_paths(&folders).map(|folder| folder.join(name)).collect::<Vec<_>>()
    };
    let mut candidates = searched("LD_LIBRARY_PATH");
    for text in fs::read("/etc/ld.so.cache").unwrap_or_default().split(|byte| *byte == 0) {
        if let Ok(path) = str::from_utf8(text)
            && path.starts_with('/')
            && fits(&path)
        {
            candidates.push(path.into());
        }
    }
    candidates.append(&mut searched("PATH"));
    for folder in [".", "/usr/lib64", "/usr/lib", "/lib"] {
        candidates.push(Path::new(folder).join(name));
    }
    let own = architecture("/proc/self/exe".as_ref());
    let found = (candidates.into_iter())
        .find(|path| architecture(path).is_some_and(|it| own.is_none_or(|own| own == it)));
    found.ok_or_else(|| {
        io::Error::new(io::ErrorKind::NotFound, "there is no such library or program")
    })
}

/// Names something in a binary, to the user and to a deployment.
pub(super) fn label(binary: &Path, what: &str, process: Option<u32>) -> String {
    let process = process.map(|id| format!(" in process {id}")).unwrap_or_default();
    format!("{}:{what}{process}", binary.display())
}
