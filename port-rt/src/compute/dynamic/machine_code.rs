//! Code for the CPU device, which a running program can only get as a shared library.

use crate::compute::backend::{CpuTable, lock};
use port_model::{Artifact, CpuCode};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs, io};

/// Links the artifact's objects and loads them, or says why the device cannot run it.
///
/// # Safety
/// The artifact must be as `port-build` made it.
pub(super) unsafe fn load(artifact: &Artifact) -> Result<&'static CpuTable, String> {
    /// By symbol, which is a digest of the code. None is ever closed, since a recorded launch may
    /// keep its code.
    static LOADED: Mutex<BTreeMap<String, &CpuTable>> = Mutex::new(BTreeMap::new());
    let (code, mut loaded) = (artifact.cpu()?, lock(&LOADED));
    if let Some(table) = loaded.get(&code.symbol) {
        return Ok(table);
    }
    let folder =
        env::temp_dir().join(format!("port-{:016x}", RandomState::new().hash_one(&code.symbol)));
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .create(&folder)
        .map_err(|error| format!("cannot make `{}`: {error}", folder.display()))?;
    let path = folder.join("kernel").with_extension(env::consts::DLL_EXTENSION);
    let linked =
        link(artifact, code, &path).map_err(|error| format!("`cc` cannot link it: {error}"));
    // SAFETY: such objects have no initialisers, and their one symbol is a table.
    let table = linked.and_then(|()| unsafe {
        let library =
            Box::leak(Box::new(libloading::Library::new(&path).map_err(|it| it.to_string())?));
        library
            .get::<&CpuTable>(code.symbol.as_bytes())
            .map(|table| *table)
            .map_err(|it| it.to_string())
    });
    // Windows keeps a library that is loaded.
    let _ = fs::remove_dir_all(&folder);
    table.inspect(|table| _ = loaded.insert(code.symbol.clone(), table))
}

fn link(artifact: &Artifact, code: &CpuCode, library: &Path) -> io::Result<()> {
    let mut command = Command::new("cc");
    for (index, name) in code.objects.iter().enumerate() {
        let object = library.with_file_name(format!("{index}.o"));
        fs::write(&object, artifact.part(name))?;
        command.arg(object);
    }
    let output = command.args(["-shared", "-lm", "-o"]).arg(library).output()?;
    let log = || io::Error::other(String::from_utf8_lossy(&output.stderr));
    output.status.success().then_some(()).ok_or_else(log)
}
