//! A built kernel, and the file that stores it.

use crate::{DataSection, Interface};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

const MAGIC: &[u8; 8] = b"PORT\r\n\0\n";

/// The version of the file format that this release writes.
pub const FORMAT_VERSION: u32 = 1;

/// The extension of an artifact's file.
pub const EXTENSION: &str = "port";

/// A built kernel: its code, and the interface to that code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Artifact {
    /// The name that `include_kernel!` takes.
    pub name: String,
    /// What Rust code may know about it.
    pub interface: Interface,
    /// How its [`parts`](Self::parts) make a program.
    pub code: Code,
    /// What it was built from.
    pub origin: Origin,
    /// Binaries and source texts, by the names that [`code`](Self::code) gives them.
    #[serde(skip)]
    pub parts: BTreeMap<String, Vec<u8>>,
}

/// How an artifact's parts make a program. Every string here names a part unless it says otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// A linked SPIR-V module for each entry point, in little-endian words, under its name.
    Spirv,
    /// OpenCL C.
    OpenCl(OpenClCode),
    /// eBPF.
    Ebpf(EbpfCode),
}

/// OpenCL C for a driver to build, and the same kernel compiled for the CPU device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenClCode {
    /// The texts to compile one by one and link.
    pub sources: Vec<String>,
    /// The headers, named as the texts include them.
    pub headers: Vec<String>,
    /// The option string for the driver's compiler.
    pub options: String,
    /// The CPU device's code, or the reason why there is none.
    pub cpu: Result<CpuCode, String>,
}

/// Machine code for the CPU device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CpuCode {
    /// The target triple that it runs on.
    pub target: String,
    /// The only symbol that it exports: the table of its entry points.
    pub symbol: String,
    /// The object files.
    pub objects: Vec<String>,
}

/// A linked eBPF object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EbpfCode {
    /// The ELF file as the sources describe it, for any loader.
    pub object: String,
    /// The ELF file that `port-rt` loads; none if only the object was asked for.
    pub loadable: Option<String>,
    /// The writable sections of the loadable file.
    pub data: Vec<DataSection>,
    /// Whether it is for a big-endian machine.
    pub big_endian: bool,
}

/// What an artifact was built from, which tells whether a stored one is still fresh.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The settings of the build script that shape the output, in words.
    pub settings: Vec<String>,
    /// The digest of each source and header, by its portable name.
    pub files: BTreeMap<String, String>,
}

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
    /// An artifact of unknown origin.
    pub fn new(
        name: impl Into<String>,
        interface: Interface,
        code: Code,
        parts: BTreeMap<String, Vec<u8>>,
    ) -> Self {
        Self { name: name.into(), interface, code, origin: Origin::default(), parts }
    }

    /// The bytes of a part; none if there is no such part.
    pub fn part(&self, name: &str) -> &[u8] {
        self.parts.get(name).map_or(&[], Vec::as_slice)
    }

    /// The linked SPIR-V module of an HLSL entry point.
    pub fn spirv(&self, entry_point: &str) -> Option<Vec<u32>> {
        let bytes = self.parts.get(entry_point).filter(|_| self.code == Code::Spirv)?;
        Some(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
    }

    /// The artifact's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let manifest = serde_json::to_vec(self).expect("the model has only string keys");
        let parts = self.parts.iter().flat_map(|(name, bytes)| [name.as_bytes(), bytes]);
        let mut file = [MAGIC.as_slice(), &FORMAT_VERSION.to_le_bytes()].concat();
        for chunk in [manifest.as_slice()].into_iter().chain(parts) {
            file.extend((chunk.len() as u64).to_le_bytes());
            file.extend(chunk);
        }
        file.extend(checksum(&file).to_le_bytes());
        file
    }

    /// Reads an artifact's file.
    pub fn from_bytes(file: &[u8]) -> Result<Self, FormatError> {
        let damaged = |cause: &str| FormatError::Damaged(cause.to_owned());
        let rest = file.strip_prefix(MAGIC).ok_or(FormatError::NotAnArtifact)?;
        let (version, rest) =
            rest.split_first_chunk().ok_or_else(|| damaged("it has no version"))?;
        match u32::from_le_bytes(*version) {
            FORMAT_VERSION => {}
            0 => return Err(damaged("its version is 0")),
            version => return Err(FormatError::Newer(version)),
        }
        let (mut rest, sum) =
            rest.split_last_chunk().ok_or_else(|| damaged("it has no checksum"))?;
        if u64::from_le_bytes(*sum) != checksum(&file[..file.len() - sum.len()]) {
            return Err(damaged("its checksum is wrong"));
        }
        let mut artifact: Self = serde_json::from_slice(take_chunk(&mut rest)?)
            .map_err(|error| damaged(&format!("manifest: {error}")))?;
        while !rest.is_empty() {
            let name = String::from_utf8_lossy(take_chunk(&mut rest)?).into_owned();
            artifact.parts.insert(name, take_chunk(&mut rest)?.to_vec());
        }
        crate::validate::artifact(&artifact).map_err(FormatError::Damaged)?;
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
