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
fn what_the_first_release_wrote_still_runs_with_no_compiler() {
    let main = r#"port_rt::include_kernel!("cl", "c", "hlsl");
        use port_rt::memory::{RefFormat, Storage};
        #[allow(unused_unsafe)]
        fn main() -> Result<(), Box<dyn std::error::Error>> {
            let wants = |part: &str| std::env::args().any(|it| it == part);
            for device in port_rt::Device::all() {
                let count = if device.api() == port_rt::Api::Vulkan {
                    let mut pairs = device.upload(&[hlsl::Pair::new(1, 0.0)])?;
                    unsafe { hlsl::Module::load(&device)?.run(1, hlsl::args::run { pairs: &mut pairs })? };
                    pairs.to_vec()?[0].count
                } else {
                    let mut pairs = device.upload(&[cl::Pair::new(1, 0.0)])?;
                    unsafe { cl::Module::load(&device)?.run(1, cl::args::run { pairs: &mut pairs })? };
                    pairs.to_vec()?[0].count
                };
                println!("{}: {count}", device.api());
            }
            if wants("in the kernel") {
                assert_eq!(c::Module::load()?.programs.run.test_run(&[0; 64])?.return_value, 4);
            }
            let storage = Storage::open("stored/v1/pair.storage")?;
            let reader = storage.reader(RefFormat::new(2, 1)?);
            let first = reader.root::<[i32; 2]>()?;
            let second = reader.symbol::<[i32; 2]>("second")?;
            assert_eq!(reader.follow(first, reader.get(first)?[1])?, second);
            assert_eq!([reader.get(first)?[0], reader.get(second)?[0]], [3, 4]);
            Ok(())
        }"#;
    let user =
        Consumer::new("first-format", &[], &["ebpf", "opencl", "vulkan"], &[("src/main.rs", main)]);
    for path in std::fs::read_dir("stored/v1").unwrap().map(|entry| entry.unwrap().path()) {
        user.folder.write(path.to_str().unwrap(), std::fs::read(&path).unwrap());
    }
    let script = SCRIPT.replace("a.{it}", "stored/v1/a.{it}");
    user.build_script(&script.replace("\"prebuilt\"", "\"stored/v1\""));
    let arguments = ["run", "--", "in the kernel"];
    let count = if test_support::linux::privileged() { 3 } else { 1 };
    let run = user.cargo_with("PORT_CLANG", "no-such-clang", &arguments[..count]).ok();
    assert_mentions(run.out, &["Vulkan: 4", "OpenCL: 4", "CPU: 4"]);
    assert_mentions(&run.log, &["the CPU device cannot run `hlsl`"]);
    assert_eq!(run.log.matches("PORT_UPDATE_PREBUILT").count(), 1, "{}", run.log);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn cpu_code_is_kept_for_each_target_and_missed_aloud_on_others() {
    let main = r#"fn main() { print!("{}", include_str!(concat!(env!("OUT_DIR"), "/found"))); }"#;
    let user = crate::opencl_consumer("targets", &[FILES[0], FILES[1], ("src/main.rs", main)]);
    user.build_script(
        r#"println!("cargo::rerun-if-env-changed=FOR");
        let mut kernel = Kernel::new("k");
        let artifact = kernel.file("a.cl").prebuilt("prebuilt").target(std::env::var("FOR").unwrap()).try_compile().unwrap();
        let found = format!("{:?}", artifact.cpu().map(|code| &code.objects[0]));
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/found", found).unwrap();"#,
    );
    let run = |target: &str, name: &str, value: &str| {
        Run::of(user.command(&["run"]).env("FOR", target).env(name, value)).ok()
    };
    let [linux, arm, windows] =
        ["x86_64-unknown-linux-gnu", "aarch64-apple-darwin", "x86_64-pc-windows-gnu"];
    for target in [linux, arm] {
        run(target, "PORT_UPDATE_PREBUILT", "1");
    }
    for target in [linux, arm] {
        assert_eq!(run(target, "PORT_CLANG", "no-such-clang").out, format!("Ok(\"{target}_0.o\")"));
    }
    let without = run(windows, "PORT_CLANG", "no-such-clang");
    assert_mentions(
        without.log,
        &["warning", linux, arm, "not for x86_64-pc-windows-gnu", "install clang"],
    );
    assert!(without.out.starts_with("Err"));
    assert_eq!(run(windows, "PORT_CLANG", "clang").out, format!("Ok(\"{windows}_0.o\")"));
}
