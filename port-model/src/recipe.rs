//! How to run a build script again, for hot reload.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;

/// A build script's command. It lies beside the artifact, and holds only on this machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    /// The path of the script's executable.
    pub script: String,
    /// The folder to run it in.
    pub package: String,
    /// What cargo set for it.
    pub variables: BTreeMap<String, String>,
}

impl Recipe {
    /// The extension of its file.
    pub const EXTENSION: &str = "recipe";

    /// Its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("it holds only text")
    }

    /// Reads its file.
    pub fn from_bytes(file: &[u8]) -> io::Result<Self> {
        serde_json::from_slice(file)
            .map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
    }
}
