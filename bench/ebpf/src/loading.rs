//! The time to load a CO-RE program, and the size of what a binary embeds for it.

use crate::{Result, medians};
use std::process::Command;

port_rt::include_kernel!("tracer");

/// Nothing is kept from one load to the next: each reads the kernel's types anew.
pub fn time() {
    let mut by_port = || {
        let programs = tracer::Module::load().unwrap().programs;
        u64::from(programs.enter.is_loaded()) + u64::from(programs.leave.is_loaded())
    };
    let mut by_libbpf = || {
        let object = libbpf_rs::ObjectBuilder::default()
            .open_memory(tracer::OBJECT)
            .unwrap()
            .load()
            .unwrap();
        object.progs().count() as u64
    };
    let [port, libbpf] =
        medians(2, drop, [&mut by_port, &mut by_libbpf]).map(|seconds| 1e3 * seconds);
    println!("| load a CO-RE tracer, in ms | {port:.2} | {libbpf:.2} | {:.2}x |", libbpf / port);
}

/// libbpf-cargo runs clang with these flags, and then libbpf's linker, which drops DWARF.
pub fn size() -> Result<()> {
    let [plain, linked] = ["plain.o", "linked.o"].map(|name| format!("{}/{name}", env!("OUT_DIR")));
    let mut clang = Command::new("clang");
    clang
        .args("-g -O2 -target bpf -fno-stack-protector -c kernels/tracer.c".split(' '))
        .args(["-o", &plain]);
    clang.arg(format!("-idirafter/usr/include/{}-linux-gnu", std::env::consts::ARCH));
    assert!(clang.current_dir(env!("CARGO_MANIFEST_DIR")).status()?.success());
    let mut linker = libbpf_rs::Linker::new(&linked)?;
    linker.add_file(plain).and_then(|()| linker.link())?;
    let (port, libbpf) = (tracer::OBJECT.len(), std::fs::metadata(linked)?.len());
    println!("| its object, in bytes | {port} | {libbpf} | {:.2}x |", libbpf as f64 / port as f64);
    Ok(())
}
