//! `cargo xtask <task>`: sets the machine up, and runs Port's examples, tests and checks.

mod cross;
mod kernels;
mod packages;
mod sanitize;
mod skips;

use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: cargo xtask <task>

  demo            run the examples; their pictures go to target/demo
  test [ARG..]    run every test, with any further arguments for `cargo test`
  ebpf [ARG..]    run only the eBPF tests, on this kernel and under QEMU on Linux 6.1 and 6.12
  spirv-opt       run the HLSL tests with the bundled optimiser, which takes long to build
  sanitize        run the runtime's tests under Miri and AddressSanitizer, with nightly Rust
  cross           test on aarch64 under qemu and on Windows under Wine, and check for macOS
  lint            run rustfmt, clippy and rustdoc, look for import circles, and check the public API
  bench [NAME..]  run the benchmarks in bench/, or the named ones";

/// The examples, and whether each needs the privilege for eBPF.
const EXAMPLES: &[(&str, bool)] = &[
    ("nbody", false),
    ("blur", false),
    ("gemm", false),
    ("radix", false),
    ("clouds", false),
    ("raytrace", false),
    ("flows", true),
    ("opens", true),
    ("filter", true),
    (WITH_WGPU, false),
];

/// It is last and built apart, so that the others do not wait for wgpu.
const WITH_WGPU: &str = "particles";

/// What users of one language, or only of prebuilt output, compile.
const LEAN_FEATURES: [&str; 6] = [
    "",
    "port-build/ebpf,port-rt/ebpf",
    "port-build/hlsl-gpu,port-rt/vulkan",
    "port-build/opencl,port-rt/opencl",
    "port-build/spirv,port-rt/reload",
    "port-rt/wgpu",
];

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let result = match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("demo", [])) => demo(),
        Some(("test", rest)) => test(rest),
        Some(("ebpf", rest)) => ebpf(rest),
        Some(("spirv-opt", [])) => spirv_opt(),
        Some(("sanitize", [])) => sanitize::test(),
        Some(("cross", [])) => cross::test(),
        Some(("lint", [])) => lint(),
        Some(("bench", rest)) => bench(rest),
        _ => Err(USAGE.into()),
    };
    if let Err(error) = &result {
        eprintln!("{error}");
    }
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn demo() -> Result<()> {
    packages::install(&[packages::DEMO])?;
    let folder = workspace().join("target/demo");
    fs::create_dir_all(&folder)?;
    // Cargo joins the features of the packages that are named, so to name all each time builds Port once.
    let runnable = EXAMPLES.iter().filter(|(_, is_ebpf)| !is_ebpf || may_load_ebpf());
    let light = runnable.filter(|(example, _)| *example != WITH_WGPU);
    let all: Vec<&str> = light.flat_map(|(example, _)| ["--package", example]).collect();
    for &(example, is_ebpf) in EXAMPLES {
        println!("\n== {example}");
        if is_ebpf && !may_load_ebpf() {
            println!(
                "skipped: eBPF needs Linux, and root or CAP_BPF, CAP_PERFMON and CAP_NET_ADMIN"
            );
            continue;
        }
        run(cargo(&["build", "--bin", example, "--package", example]).args(&all))?;
        // It is built beside this program.
        let name = format!("{example}{}", env::consts::EXE_SUFFIX);
        run(Command::new(env::current_exe()?.with_file_name(name)).current_dir(&folder))?;
    }
    println!("\nThe pictures are in {}", folder.display());
    Ok(())
}

fn test(arguments: &[String]) -> Result<()> {
    packages::install(&[packages::DEMO, packages::TEST])?;
    packages::install_newest_clang(&workspace().join("target/tools"))?;
    kernels::fetch()?;
    if !may_load_ebpf() {
        println!("The eBPF tests will skip: they need root.");
    }
    skips::run_tests(cargo(&["test", "--workspace", "--no-fail-fast"]).args(arguments))
}

fn ebpf(arguments: &[String]) -> Result<()> {
    packages::install(&[packages::DEMO, packages::TEST])?;
    kernels::fetch()?;
    let mut tests = cargo(&["test", "--package", "ebpf-tests", "--package", "port-bpf"]);
    skips::run_tests(tests.args(arguments))
}

fn spirv_opt() -> Result<()> {
    packages::install(&[packages::DEMO, packages::TEST])?;
    run(&mut cargo(&["test", "--package", "hlsl-tests", "--features", "port-build/spirv-opt"]))
}

fn lint() -> Result<()> {
    run(&mut cargo(&["fmt", "--all", "--check"]))?;
    run(&mut cargo(&["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"]))?;
    for features in LEAN_FEATURES {
        let mut check = cargo(&["clippy", "--package", "port-build", "--package", "port-rt"]);
        run(check.args(["--no-default-features", "--features", features, "--", "-D", "warnings"]))?;
    }
    run(cargo(&["doc", "--workspace", "--no-deps"]).env("RUSTDOCFLAGS", "-D warnings"))?;
    run(&mut cargo(&["run", "--package", "import-circles"]))?;
    run(&mut cargo(&["run", "--package", "public-surface"]))
}

fn bench(names: &[String]) -> Result<()> {
    packages::install(&[packages::DEMO, packages::TEST])?;
    let mut folders: Vec<_> =
        fs::read_dir(workspace().join("bench"))?.flatten().map(|it| it.path()).collect();
    folders.retain(|folder| names.is_empty() || names.iter().any(|name| folder.ends_with(name)));
    folders.sort();
    if folders.len() < names.len() {
        return Err(format!("bench/ lacks one of {names:?}").into());
    }
    for folder in folders {
        println!("\n== {}", folder.file_name().unwrap_or_default().display());
        run(cargo(&["run", "--release", "--manifest-path"]).arg(folder.join("Cargo.toml")))?;
    }
    Ok(())
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(arguments).current_dir(workspace());
    // These describe xtask. Build scripts that watch them would rerun, in every dependency.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        }) {
            command.env_remove(name);
        }
    }
    command
}

fn run(command: &mut Command) -> Result<()> {
    let words: Vec<_> = [command.get_program()]
        .into_iter()
        .chain(command.get_args())
        .map(|it| it.to_string_lossy())
        .collect();
    let line = words.join(" ");
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`{line}` failed ({status})").into()),
        Err(error) => Err(format!("cannot run `{line}`: {error}").into()),
    }
}

fn may_load_ebpf() -> bool {
    const NET_ADMIN: u64 = 1 << 12;
    const SYS_ADMIN: u64 = 1 << 21;
    const PERFMON_AND_BPF: u64 = 3 << 38;
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("CapEff:")?.trim(), 16).ok());
    let has = |wanted: u64| mask.is_some_and(|mask| mask & wanted == wanted);
    // Capabilities within a user namespace do not reach eBPF.
    let is_initial =
        fs::read_to_string("/proc/self/uid_map").is_ok_and(|map| map.contains("4294967295"));
    is_initial && has(NET_ADMIN) && (has(SYS_ADMIN) || has(PERFMON_AND_BPF))
}
