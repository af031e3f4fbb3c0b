//! The flags that make ordinary eBPF C compile as it is.

use crate::target::Target;
use crate::tree;
use port_model::Diagnostic;
use std::path::Path;

/// Recent kernels embed one struct in another as `struct name;`, which plain C ignores.
pub(super) const KERNEL_EXTENSIONS: [&str; 2] = ["-fms-extensions", "-Wno-microsoft-anon-tag"];

/// Whether clang has ignored such a member of a `vmlinux.h`. Other files keep C's meaning.
pub(super) fn needs_kernel_extensions(warnings: &[Diagnostic]) -> bool {
    warnings.iter().any(|warning| {
        warning.message.contains("-Wmissing-declarations")
            && warning
                .labels
                .iter()
                .any(|(place, _)| tree::stem(&place.file).starts_with("vmlinux"))
    })
}

/// The flags of the back end. Later processors get jump tables, which loaders lack.
pub(super) fn machine(target: &Target) -> [&'static str; 2] {
    [if target.is_big_endian() { "--target=bpfeb" } else { "--target=bpfel" }, "-mcpu=v3"]
}

pub(super) fn flags(target: &Target) -> Vec<String> {
    let mut flags: Vec<String> = machine(target).map(String::from).into();
    flags.extend(["-x", "c", "-fno-stack-protector"].map(String::from));
    // This selects clang's own `<stdint.h>`. `-ffreestanding` would also make `memcpy` a call.
    flags.extend(
        ["-Wno-builtin-macro-redefined", "-U__STDC_HOSTED__", "-D__STDC_HOSTED__=0"]
            .map(String::from),
    );
    flags.extend(target.kernel_architecture().map(|name| format!("-D__TARGET_ARCH_{name}")));
    if target.architecture() == "x86_64" {
        // Without it, the kernel's and glibc's headers take this for the 32-bit x86.
        flags.push("-D__x86_64__".to_owned());
    }

    // `<linux/bpf.h>` needs `<asm/types.h>`, which Debian keeps in a folder for each architecture.
    let own = target.multiarch().into_iter();
    let folders =
        own.flat_map(|name| [format!("/usr/include/{name}"), format!("/usr/{name}/include")]);
    if let Some(folder) = folders.into_iter().find(|folder| Path::new(folder).join("asm").is_dir())
    {
        flags.extend(["-idirafter".to_owned(), folder]);
    }
    flags
}
