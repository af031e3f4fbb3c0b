//! The file that stores an artifact.

mod validate;
mod version_1;

use crate::Artifact;
use std::collections::BTreeMap;
use std::fmt;

const MAGIC: &[u8; 8] = b"PORT\r\n\0\n";

/// The version of the file format that this release writes.
pub const FORMAT_VERSION: u32 = 2;

/// The extension of an artifact's file.
pub const EXTENSION: &str = "port";

/// Why bytes are no artifact.
#[derive(Debug)]
#[non_exhaustive]
pub enum FormatError {
    /// They do not start as an artifact does.
    NotAnArtifact,
    /// A later release of Port wrote them, in this version of the format.
    Newer(u32),
    /// They are cut short or contradict themselves.
    Damaged(String),
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAnArtifact => f.write_str("it is not a Port artifact"),
            Self::Newer(version) => write!(
                f,
                "it has format version {version} and this Port reads up to {FORMAT_VERSION}: update Port"
            ),
            Self::Damaged(cause) => write!(f, "it is damaged: {cause}"),
        }
    }
}

impl std::error::Error for FormatError {}

impl Artifact {
    /// The artifact's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let manifest = serde_json::to_vec(self).expect("the model has only string keys");
        let parts = self.parts.iter().flat_map(|(name, bytes)| [name.as_bytes(), bytes]);
        let variants: Vec<_> = self.variants.iter().map(Self::to_bytes).collect();
        let parts = parts.chain(variants.iter().flat_map(|file| [&[][..], file]));
        let mut file = [MAGIC.as_slice(), &FORMAT_VERSION.to_le_bytes()].concat();
        for chunk in [manifest.as_slice()].into_iter().chain(parts) {
            file.extend((chunk.len() as u64).to_le_bytes());
            file.extend(chunk);
        }
        file.extend(checksum(&file).to_le_bytes());
        file
    }

    /// Reads an artifact's file, of this or any earlier version of the format.
    pub fn from_bytes(file: &[u8]) -> Result<Self, FormatError> {
        Self::read(file, false)
    }

    fn read(file: &[u8], is_variant: bool) -> Result<Self, FormatError> {
        let damaged = |cause: &str| FormatError::Damaged(cause.to_owned());
        let rest = file.strip_prefix(MAGIC).ok_or(FormatError::NotAnArtifact)?;
        let (version, rest) =
            rest.split_first_chunk().ok_or_else(|| damaged("it has no version"))?;
        let version = match u32::from_le_bytes(*version) {
            0 => return Err(damaged("its version is 0")),
            known @ 1..=FORMAT_VERSION => known,
            later => return Err(FormatError::Newer(later)),
        };
        let (mut rest, sum) =
            rest.split_last_chunk().ok_or_else(|| damaged("it has no checksum"))?;
        if u64::from_le_bytes(*sum) != checksum(&file[..file.len() - sum.len()]) {
            return Err(damaged("its checksum is wrong"));
        }
        let (manifest, mut parts) = (take_chunk(&mut rest)?, BTreeMap::new());
        let mut variants = Vec::new();
        while !rest.is_empty() {
            let name = String::from_utf8_lossy(take_chunk(&mut rest)?).into_owned();
            match take_chunk(&mut rest)? {
                file if name.is_empty() && !is_variant => variants.push(Self::read(file, true)?),
                bytes => _ = parts.insert(name, bytes.to_vec()),
            }
        }
        let artifact = match version {
            1 => serde_json::from_slice(manifest).map(|it: version_1::Manifest| it.migrate(parts)),
            _ => serde_json::from_slice(manifest).map(|artifact| Self {
                parts,
                variants,
                ..artifact
            }),
        };
        let artifact = artifact.map_err(|error| damaged(&format!("manifest: {error}")))?;
        validate::artifact(&artifact).map_err(FormatError::Damaged)?;
        Ok(artifact)
    }
}

fn take_chunk<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8], FormatError> {
    let split = rest.split_first_chunk().and_then(|(length, tail)| {
        tail.split_at_checked(usize::try_from(u64::from_le_bytes(*length)).ok()?)
    });
    let (chunk, tail) = split.ok_or_else(|| FormatError::Damaged("a part is cut short".into()))?;
    *rest = tail;
    Ok(chunk)
}

/// 64-bit FNV-1a.
fn checksum(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |sum, &byte| {
        (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
