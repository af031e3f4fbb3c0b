//! Other people's programs.

use std::process::Command;

/// Runs a program on files that hold `inputs`, and returns what it prints or what it complains of.
pub fn run_tool(program: &str, arguments: &[&str], inputs: &[Vec<u8>]) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(program);
    command.args(arguments);
    for (index, bytes) in inputs.iter().enumerate() {
        let path = folder.path().join(index.to_string());
        std::fs::write(&path, bytes).unwrap();
        command.arg(path);
    }
    let output = command.output().unwrap_or_else(|error| panic!("{program}: {error}; install it"));
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into_owned())
    }
}

/// The `.spv` file that `spirv-as` makes of a text.
pub fn assemble_spirv(text: impl AsRef<[u8]>) -> Vec<u8> {
    run_tool("spirv-as", &["--target-env", "spv1.5", "-o", "-"], &[text.as_ref().to_vec()]).unwrap()
}

/// What `spirv-val` says of a module for Vulkan.
pub fn validate_spirv(words: &[u32]) -> Result<(), String> {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    run_tool("spirv-val", &["--target-env", "vulkan1.2"], &[bytes]).map(drop)
}
