//! The programs and the data that tests need besides Port.

use crate::Frontend;
use port_model::{Artifact, Code};
use std::path::PathBuf;
use std::process::Command;
use test_support::{run_tool, skip};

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
    [Frontend::Builtin].into_iter().chain(has_dxc().then_some(Frontend::Dxc)).collect()
}

/// The artifact of what DXC and its optimiser make of a compute shader. No pass of Port's sees it.
pub fn dxc_alone(source: &str, flags: &[&str]) -> Result<Artifact, String> {
    let dxc = std::env::var("PORT_DXC").unwrap_or("dxc".to_owned());
    let arguments =
        [&["-spirv", "-fspv-target-env=vulkan1.1", "-T", "cs_6_6", "-HV", "2021"], flags].concat();
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.spv");
    run_tool(
        &dxc,
        &[&arguments[..], &["-Fo", output.to_str().unwrap()]].concat(),
        &[source.into()],
    )?;
    let bytes = std::fs::read(output).unwrap();
    let interface = port_build::inspect(&bytes).map_err(|error| error.to_string())?;
    Ok(Artifact::new("alone", interface, Code::Spirv, [("main".to_owned(), bytes)].into()))
}

/// The `.spv` file for a module.
pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// A module as text.
pub fn disassemble(words: &[u32]) -> String {
    String::from_utf8(run_tool("spirv-dis", &[], &[bytes_of(words)]).unwrap()).unwrap()
}

/// Whether `spirv-link` takes these modules.
pub fn spirv_link(modules: &[Vec<u32>]) -> Result<(), String> {
    let inputs: Vec<_> = modules.iter().map(|words| bytes_of(words)).collect();
    run_tool("spirv-link", &["--target-env", "vulkan1.2", "-o", "-"], &inputs).map(drop)
}
