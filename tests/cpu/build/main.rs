//! Writes and builds the kernels that the tests launch.

mod builtins;

use port_build::{Cpu, Kernel};
use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    // An unchanged file is left alone, or its new date would make cargo run this again.
    let write = |name: &str, text: String| {
        let path = out_dir.join(name);
        let is_fresh = fs::read_to_string(&path).is_ok_and(|old| old == text);
        if is_fresh { Ok(path) } else { fs::write(&path, text).map(|()| path) }
    };
    let build = |name, file, debug| {
        Kernel::new(name)
            .file(file)
            .flag("-w")
            .cpu(Cpu::Required)
            .debug(debug)
            .checked(debug)
            .compile()
    };

    let (source, cases) = builtins::generate();
    write("cases.rs", cases)?;
    build("builtins", write("builtins.cl", source)?, false);
    build("groups", "kernels/groups.cl".into(), false);
    build("groups_debug", "kernels/groups.cl".into(), true);
    build("host", "kernels/host.cl".into(), false);
    Kernel::new("twin").file("kernels/host.cl").define("TWIN", "1").cpu(Cpu::Required).compile();
    Ok(())
}
