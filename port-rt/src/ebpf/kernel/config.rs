//! The kernel's configuration and its table of symbols.

use crate::ebpf::sys;
use std::{fs, io};

/// The text of the running kernel's `.config`.
pub(crate) fn text() -> io::Result<String> {
    let [release, _] = sys::release();
    let paths = [
        format!("/boot/config-{release}"),
        "/proc/config.gz".to_owned(),
        format!("/lib/modules/{release}/config"),
    ];
    let bytes = paths.iter().find_map(|path| fs::read(path).ok()).ok_or_else(|| {
        let lack = format!(
            "there is neither `{}` nor `{}`: give the options to `kconfig`",
            paths[0], paths[1]
        );
        io::Error::new(io::ErrorKind::NotFound, lack)
    })?;
    let bytes = match bytes[..] {
        // The kernel's gzip header has no optional part.
        [0x1f, 0x8b, 8, 0, _, _, _, _, _, _, ref packed @ ..] => {
            miniz_oxide::inflate::decompress_to_vec_with_limit(packed, 1 << 26).ok()
        }
        [0x1f, 0x8b, ..] => None,
        _ => Some(bytes),
    };
    let bytes = bytes.ok_or_else(|| sys::invalid("the kernel's configuration does not unpack"))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The address of `name` in the text of `/proc/kallsyms`, if it is there.
pub(crate) fn address(symbols: &str, name: &str) -> io::Result<Option<u64>> {
    let mut addresses = symbols.lines().filter(|line| line.contains(name)).filter_map(|line| {
        let mut words = line.split_whitespace();
        let (address, found) = (words.next()?, words.nth(1)?);
        // Link-time optimisation gives `static` symbols a suffix.
        (found.split(".llvm.").next()? == name).then(|| u64::from_str_radix(address, 16).ok())?
    });
    let first = addresses.next();
    if addresses.any(|other| Some(other) != first) {
        return Err(sys::invalid(format!("this kernel has several symbols `{name}`")));
    }
    let is_hidden =
        first == Some(0) && symbols.lines().all(|line| line.starts_with("0000000000000000"));
    if is_hidden {
        Err(sys::invalid(format!("`kptr_restrict` hides the address of `{name}`")))
    } else {
        Ok(first)
    }
}
