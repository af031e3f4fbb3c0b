//! New code for the CPU device, which a running program can only get as a shared library.

use crate::raw::CpuTable;
use port_model::{Artifact, CpuCode};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// Links the artifact's objects in `folder` and loads them, or says why the device cannot run it.
///
/// # Safety
/// `port-build` must have just made the artifact, for this machine.
pub(super) unsafe fn load(artifact: &Artifact, folder: &Path) -> Result<&'static CpuTable, String> {
    let code = artifact.cpu()?;
    let path = folder.join(&code.symbol).with_extension(env::consts::DLL_EXTENSION);
    // The name is a digest of the code, and a library that is loaded must not be written again.
    if !path.exists() {
        link(artifact, code, &path).map_err(|error| format!("`cc` cannot link it: {error}"))?;
    }
    // SAFETY: such objects have no initialisers, and their one symbol is a table. The library is
    // never closed, since a recorded launch may keep its code.
    let table = unsafe {
        libloading::Library::new(&path).and_then(|library| {
            let symbol = Box::leak(Box::new(library)).get::<&CpuTable>(code.symbol.as_bytes());
            symbol.map(|table| *table)
        })
    };
    table.map_err(|error| error.to_string())
}

fn link(artifact: &Artifact, code: &CpuCode, library: &Path) -> io::Result<()> {
    let mut command = Command::new("cc");
    for name in &code.objects {
        let object = library.with_file_name(name);
        fs::write(&object, artifact.part(name))?;
        command.arg(object);
    }
    let output = command.args(["-shared", "-lm", "-o"]).arg(library).output()?;
    let log = || io::Error::other(String::from_utf8_lossy(&output.stderr));
    output.status.success().then_some(()).ok_or_else(log)
}
