//! Output that an author commits.

use crate::consumer;
use test_support::{Consumer, Run, assert_mentions};

const SCRIPT: &str = r#"for it in ["cl", "c", "hlsl"] {
    Kernel::new(it).file(format!("a.{it}")).prebuilt("prebuilt").compile();
}"#;

const FILES: &[(&str, &str)] = &[
    ("value.h", "// The answer.\n#define VALUE 42\n"),
    ("a.cl", "#include \"value.h\"\nkernel void run(global int *out) { *out = VALUE; }\n"),
    ("a.c", "#include <linux/bpf.h>\n#include \"value.h\"\n"),
    ("a.hlsl", "#include \"value.h\"\n[numthreads(1, 1, 1)] void run() {}\n"),
    (
        "src/main.rs",
        r#"port_rt::include_kernel!("cl", "c", "hlsl");
        fn main() -> Result<(), port_rt::Error> {
            let device = port_rt::Device::cpu();
            let mut out = device.zeroed(1)?;
            unsafe { cl::Module::load(&device)?.run(1, cl::args::run { out: &mut out })? };
            println!("{} {} {}", out.to_vec()?[0], c::VALUE, hlsl::VALUE);
            Ok(())
        }"#,
    ),
];

#[test]
fn consumers_need_no_compiler_while_it_is_fresh() {
    let author = consumer("author", FILES);
    assert_mentions(
        author.build_script(SCRIPT).cargo(&["build"]).ok().log,
        &["warning", "PORT_UPDATE_PREBUILT=1"],
    );
    assert!(!author.folder.path("prebuilt").exists());
    author.cargo_with("PORT_UPDATE_PREBUILT", "1", &["build"]).ok();

    let user = Consumer::new("user-of-prebuilt", &[], &["ebpf"], FILES);
    for name in ["prebuilt/cl.port", "prebuilt/c.port", "prebuilt/hlsl.port"] {
        user.folder.write(name, std::fs::read(author.folder.path(name)).unwrap());
    }
    let run =
        || Run::of(user.command(&["run"]).env("PORT_CLANG", "no-such-clang").env("DOCS_RS", "1"));
    user.build_script(SCRIPT).folder.write("value.h", FILES[0].1.replace('\n', "\r\n"));
    assert_eq!(run().ok().out, "42 42 42\n");

    user.folder.write("value.h", "#define VALUE 43\n");
    assert_mentions(run().failure(), &["`value.h` has changed", "PORT_CLANG", "`hlsl` feature"]);
    user.folder.write("value.h", FILES[0].1);
    user.build_script(&SCRIPT.replace(".prebuilt", ".define(\"NEW\", 1).prebuilt"));
    assert_mentions(run().failure(), &["settings have changed (`define NEW=1`)"]);
    user.build_script(SCRIPT).folder.write("prebuilt/c.port", "damaged");
    assert_mentions(run().failure(), &["c.port", "not a Port artifact"]);

    author.folder.write("value.h", "#define VALUE 43\n");
    assert_eq!(author.cargo(&["run"]).ok().out, "43 43 43\n");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_first_formats_code_still_runs() {
    let main = r#"port_rt::include_kernel!("cl", "c");
        fn main() -> Result<(), Box<dyn std::error::Error>> {
            let device = port_rt::Device::cpu();
            let mut pairs = device.upload(&[cl::Pair::new(1, 0.0)])?;
            unsafe { cl::Module::load(&device)?.run(1, cl::args::run { pairs: &mut pairs })? };
            assert_eq!(pairs.to_vec()?[0].count, 4);
            if std::env::args().len() > 1 {
                assert_eq!(c::Module::load()?.programs.run.test_run(&[0; 64])?.return_value, 4);
            }
            Ok(())
        }"#;
    let user = Consumer::new("first-format", &[], &["ebpf"], &[("src/main.rs", main)]);
    for path in std::fs::read_dir("stored/v1").unwrap().map(|entry| entry.unwrap().path()) {
        user.folder.write(path.to_str().unwrap(), std::fs::read(&path).unwrap());
    }
    let script = SCRIPT.replace("a.{it}", "stored/v1/a.{it}");
    user.build_script(&script.replace("\"prebuilt\"", "\"stored/v1\""));
    let arguments = ["run", "--", "in the kernel"];
    let count = if test_support::linux::privileged() { 3 } else { 1 };
    user.cargo_with("PORT_CLANG", "no-such-clang", &arguments[..count]).ok();
}
