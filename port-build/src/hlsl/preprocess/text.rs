//! Files as people save them, to text.

use std::io::{self, Read};
use std::path::Path;

const MAX_FILE_SIZE: u64 = 64 << 20;

pub(in crate::hlsl) fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_SIZE {
        return Err(io::Error::other(format!(
            "it is over the limit of {} MiB",
            MAX_FILE_SIZE >> 20
        )));
    }
    Ok(bytes)
}

/// Reads UTF-8 or marked UTF-16. Other encodings can only matter in comments, so what is not
/// UTF-8 is replaced.
pub(super) fn read_text(path: &Path) -> io::Result<String> {
    let bytes = read_bytes(path)?;
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let text = match bytes[..] {
        [0xff, 0xfe, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8_lossy(&bytes).into_owned(),
    };
    if text.contains('\0') {
        return Err(io::Error::other(
            "it is binary, or UTF-16 without a byte order mark; save it as UTF-8",
        ));
    }
    Ok(text)
}
