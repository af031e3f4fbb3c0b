//! The flags that make ordinary eBPF C compile as it is.

use crate::clang::Clang;
use crate::target::Target;
use port_model::{Diagnostic, Kind, Location};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Prefixes of Rust's architectures, with the macro by which headers tell them from a sibling.
const SIBLING_MACROS: &[(&str, &str)] = &[
    ("x86_64", "__x86_64__"),
    ("i586", "__i386__"),
    ("i686", "__i386__"),
    ("s390x", "__s390x__"),
    ("powerpc64", "__powerpc64__"),
];

/// The flags of the back end. Later processors get jump tables, which few kernels take.
pub(super) fn machine(target: &Target) -> [&'static str; 2] {
    [if target.is_big_endian() { "--target=bpfeb" } else { "--target=bpfel" }, "-mcpu=v3"]
}

pub(super) fn flags(target: &Target, clang: &Clang) -> Result<Vec<String>, Diagnostic> {
    let mut flags: Vec<String> = machine(target).map(String::from).into();
    flags.extend(["-x", "c", "-fno-stack-protector"].map(String::from));
    // This selects clang's own `<stdint.h>`. `-ffreestanding` would also make `memcpy` a call.
    flags.extend(
        ["-Wno-builtin-macro-redefined", "-U__STDC_HOSTED__", "-D__STDC_HOSTED__=0"]
            .map(String::from),
    );
    // A key's padding is part of the key, and would hold whatever was on the stack.
    flags.push("-ftrivial-auto-var-init=zero".to_owned());
    if clang.major < 16 {
        let consent = "-enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang";
        flags.push(consent.to_owned());
    }
    flags.extend(target.kernel_architecture().map(|name| format!("-D__TARGET_ARCH_{name}")));
    let sibling = SIBLING_MACROS.iter().find(|row| target.architecture().starts_with(row.0));
    flags.extend(sibling.map(|(_, name)| format!("-D{name}")));

    match header_folder(target) {
        // The host's `asm/` may be in `/usr/include`, so the target's goes first, after clang's own.
        Some(folder) if is_foreign(target) => {
            let own = format!("{}/include", clang.resource_folder()?);
            flags.extend(["-isystem".to_owned(), own, "-isystem".to_owned(), folder]);
        }
        Some(folder) => flags.extend(["-idirafter".to_owned(), folder]),
        None => {}
    }
    Ok(flags)
}

/// `<linux/bpf.h>` needs `<asm/types.h>`, which Debian keeps in a folder for each architecture.
fn header_folder(target: &Target) -> Option<String> {
    let name = target.multiarch()?;
    let folders = [format!("/usr/include/{name}"), format!("/usr/{name}/include")];
    folders.into_iter().find(|folder| Path::new(folder).join("asm").is_dir())
}

fn is_foreign(target: &Target) -> bool {
    target.kernel_architecture().is_some()
        && target.kernel_architecture() != Target::host().kernel_architecture()
}

/// Refuses a build for another architecture that has read the host's `asm/` headers.
pub(super) fn check_headers(
    target: &Target,
    source: &str,
    headers: &BTreeSet<String>,
) -> Result<(), Diagnostic> {
    if !is_foreign(target) {
        return Ok(());
    }
    // No two architectures number their system calls alike.
    let calls = |folder: &Path| std::fs::read(folder.join("unistd.h")).ok();
    let host = header_folder(&Target::host()).unwrap_or_else(|| "/usr/include".to_owned());
    let Some(hosts) = calls(&PathBuf::from(host).join("asm")) else { return Ok(()) };
    let folders = headers.iter().filter_map(|header| Path::new(header).parent());
    let mut folders: Vec<&Path> = folders.filter(|folder| folder.ends_with("asm")).collect();
    folders.dedup();
    match folders.into_iter().find(|folder| calls(folder).as_ref() == Some(&hosts)) {
        None => Ok(()),
        Some(folder) => {
            let (folder, target) = (folder.display(), target.architecture());
            let message = format!("the headers in `{folder}` are this machine's, not {target}'s");
            Err(Diagnostic::of(Kind::Tool, message).at(Location::new(source, 0), "").help(
                "install the target's, as in `apt install linux-libc-dev-arm64-cross`, or name \
                 their folder with `.include(..)`",
            ))
        }
    }
}
