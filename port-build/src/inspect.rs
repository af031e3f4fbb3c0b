//! The interface of a file that is built already.

use crate::Error;
use crate::error::Outcome;
use port_model::{Artifact, Diagnostic, FormatError, Interface, Kind};

/// Reads the interface of an artifact, an eBPF object or, with the `spirv` feature, a SPIR-V module.
pub fn inspect(bytes: &[u8]) -> Result<Interface, Error> {
    let result: Outcome<Interface> = match Artifact::from_bytes(bytes) {
        Ok(artifact) => Ok(artifact.interface),
        #[cfg(feature = "ebpf")]
        Err(_) if bytes.starts_with(b"\x7fELF") => {
            use crate::ebpf::object::{describe, diagnostic};
            describe(bytes).map_err(|error| vec![diagnostic(error)])
        }
        #[cfg(not(feature = "ebpf"))]
        Err(_) if bytes.starts_with(b"\x7fELF") => {
            Err(crate::compiler::missing_feature("ebpf").into())
        }
        #[cfg(feature = "spirv-gpu")]
        Err(_) if matches!(bytes, [3, 2, 0x23, 7, ..] | [7, 0x23, 2, 3, ..]) => {
            let words = crate::hlsl::words_of("the file", bytes);
            let module = words.and_then(|words| port_spirv::load("the file", &words));
            module.and_then(|module| port_spirv::interface_of(&module)).map_err(Vec::from)
        }
        Err(FormatError::NotAnArtifact) => Err(Diagnostic::of(
            Kind::Invalid,
            "it is not a Port artifact, a SPIR-V module or an eBPF object",
        )
        .into()),
        Err(error) => Err(Diagnostic::of(Kind::Invalid, error.to_string()).into()),
    };
    result.map_err(|errors| Error::new(errors, None))
}
