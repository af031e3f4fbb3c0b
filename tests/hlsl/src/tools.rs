//! The programs and the data that tests need besides Port.

use crate::Frontend;
use std::path::PathBuf;
use std::process::Command;
use test_support::skip;

/// A file among the shared cases, which lie beside the workspace.
pub fn shared(name: &str) -> Option<PathBuf> {
    test_support::shared(&format!("cases/{name}"))
}

/// Whether `PORT_DXC` is set or `dxc` is on the path.
pub fn has_dxc() -> bool {
    let found = std::env::var_os("PORT_DXC").is_some()
        || Command::new("dxc").arg("--version").output().is_ok();
    if !found {
        skip("this needs DXC, on the path or in PORT_DXC");
    }
    found
}

/// The front ends that this machine has.
pub fn frontends() -> Vec<Frontend> {
    [Frontend::Glslang].into_iter().chain(has_dxc().then_some(Frontend::Dxc)).collect()
}

/// Runs one of SPIRV-Tools on `inputs`, and returns what it prints.
fn spirv_tool(program: &str, arguments: &[&str], inputs: &[Vec<u8>]) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(program);
    command.args(arguments);
    for (index, bytes) in inputs.iter().enumerate() {
        let path = folder.path().join(index.to_string());
        std::fs::write(&path, bytes).unwrap();
        command.arg(path);
    }
    let output =
        command.output().unwrap_or_else(|error| panic!("{program}: {error}; install SPIRV-Tools"));
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into_owned())
    }
}

/// The `.spv` file for a module.
pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// What `spirv-val` says of a module for Vulkan.
pub fn validate(words: &[u32]) -> Result<(), String> {
    spirv_tool("spirv-val", &["--target-env", "vulkan1.2"], &[bytes_of(words)]).map(drop)
}

/// A module as text.
pub fn disassemble(words: &[u32]) -> String {
    String::from_utf8(spirv_tool("spirv-dis", &[], &[bytes_of(words)]).unwrap()).unwrap()
}

/// The `.spv` file for a text.
pub fn assemble(text: &[u8]) -> Vec<u8> {
    spirv_tool("spirv-as", &["--target-env", "spv1.5", "-o", "-"], &[text.to_vec()]).unwrap()
}

/// Whether `spirv-link` takes these modules.
pub fn spirv_link(modules: &[Vec<u32>]) -> Result<(), String> {
    let inputs: Vec<_> = modules.iter().map(|words| bytes_of(words)).collect();
    spirv_tool("spirv-link", &["--target-env", "vulkan1.2", "-o", "-"], &inputs).map(drop)
}
