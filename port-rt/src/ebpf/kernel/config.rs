//! The kernel's configuration and its table of symbols.

use crate::ebpf::sys;
use miniz_oxide::inflate::decompress_slice_iter_to_slice;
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
        [0x1f, 0x8b, 8, 0, _, _, _, _, _, _, ref packed @ ..] => inflate(packed),
        [0x1f, 0x8b, ..] => None,
        _ => Some(bytes),
    };
    let bytes = bytes.ok_or_else(|| sys::invalid("the kernel's configuration does not unpack"))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The text of a gzip member without its header. Its last word is the text's length.
fn inflate(packed: &[u8]) -> Option<Vec<u8>> {
    let length = u32::from_le_bytes(*packed.last_chunk()?) as usize;
    let mut text = vec![0; length.min(1 << 26)];
    let written = decompress_slice_iter_to_slice(&mut text, std::iter::once(packed), false, true);
    (written == Ok(length)).then_some(text)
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

#[cfg(test)]
mod tests {
    use std::process::Command;

    #[test]
    fn what_gzip_packs_is_unpacked_whole_or_not_at_all() {
        let packed = Command::new("gzip").args(["-9nc", "Cargo.toml"]).output().unwrap().stdout;
        assert_eq!(super::inflate(&packed[10..]), std::fs::read("Cargo.toml").ok());
        assert_eq!(super::inflate(&packed[10..packed.len() / 2]), None);
    }
}
