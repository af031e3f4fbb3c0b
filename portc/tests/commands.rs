//! Each command, from a shell's side.
#![cfg(feature = "hlsl")]

use serde_json::Value;
use std::process::Command;
use test_support::{Consumer, Folder, Run, assert_mentions, assert_snapshot};

const FILES: &[(&str, &str)] = &[
    (
        "main.hlsl",
        "struct Item { float3 at; uint id; float weight; };\nfloat scale(float x);\nRWStructuredBuffer<Item> items;\n\
                   [numthreads(8, 1, 1)] void run(uint i : SV_DispatchThreadID) { items[i].weight = scale(items[i].weight); }",
    ),
    ("scale.hlsl", "export float scale(float x) { return x * FACTOR; }"),
    (
        "shift.cl",
        "#define LANES 3\ntypedef struct { char tag; float3 by; } Shift;\nkernel void shift(global float3 *points, Shift shift) {}",
    ),
    (
        "count.bpf.c",
        "#include <port/bpf.h>\nenum mode { OFF, ON };\nstruct key { __u8 kind : 3; union { __u32 id; enum mode mode; }; };\n\
                     struct { __uint(type, BPF_MAP_TYPE_HASH); __uint(max_entries, 4); __type(key, struct key); __type(value, __u64); } counts SEC(\".maps\");\n\
                     const volatile __u32 limit = 9;\nSEC(\"xdp\") int count(void *context) { return limit; }",
    ),
];

fn command(folder: &Folder, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_portc"));
    command.current_dir(folder.root()).args(line.split(' '));
    command
}

fn portc(folder: &Folder, line: &str) -> Run {
    Run::of(&mut command(folder, line))
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn compiled_modules_link_with_either_linker() {
    let folder = Folder::with(FILES);
    portc(&folder, "compile main.hlsl").ok();
    portc(&folder, "compile scale.hlsl -D FACTOR=2 -o lib/scale.spv").ok();
    portc(&folder, "link lib/scale.spv main.spv -o ours.spv").ok();
    let tool =
        |line: &str| Run::of(Command::new("sh").args(["-c", line]).current_dir(folder.root())).ok();
    tool(
        "spirv-link main.spv lib/scale.spv -o theirs.spv && spirv-val theirs.spv && spirv-val ours.spv",
    );

    assert_mentions(
        portc(&folder, "link main.spv -o alone.spv").failure(),
        &["`scale` is undefined", "main.hlsl:2"],
    );
    assert_mentions(
        portc(&folder, "link main.spv lib/scale.spv -o main.spv").failure(),
        &["overwritten"],
    );
    assert_mentions(
        portc(&folder, "inspect ours.spv").ok().out,
        &["entry point run", "8 x 1 x 1", "buffer of Item", "16      4  weight: f32"],
    );
}

#[test]
fn inspect_says_what_the_cpu_device_does_not_run_or_widen() {
    let source = "int down(int n) { return n > 1 ? down(n - 1) * down(n - 2) : 2; }
        kernel void plain(global int *out) { out[get_global_id(0)] = 1; }
        kernel void noisy(void) { printf(\"!\"); }
        kernel void deep(global int *out) { *out = down(*out); }";
    let folder = Folder::with(&[("a.cl", source)]);
    portc(&folder, "build a.cl").ok();
    let shown = portc(&folder, "inspect a.port").ok().out;
    assert_mentions(
        &shown,
        &["all of `noisy`: it calls `printf`", "`deep` calls `down` recursively"],
    );
    assert!(!shown.contains("`plain`"), "{shown}");
    assert_mentions(portc(&folder, "build a.cl --cpu required").failure(), &["`deep`"]);
}

#[test]
fn inspect_shows_layouts_with_their_padding() {
    let folder = Folder::with(FILES);
    portc(&folder, "build shift.cl").ok();
    portc(&folder, "build count.bpf.c").ok();
    let shown = ["shift.port", "count.port", "count.o"]
        .map(|file| portc(&folder, &format!("inspect {file}")).ok().out);
    assert_eq!(shown[1], shown[2]);
    assert_snapshot("tests/snapshots/inspect.txt", &shown[..2].join("\n"));
    let stored = std::fs::read_to_string(folder.path("shift.json")).unwrap();
    assert_eq!(json(&portc(&folder, "inspect shift.port --json").ok().out), json(&stored));
    assert_mentions(
        portc(&folder, "inspect shift.cl").failure(),
        &["shift.cl", "not a Port artifact"],
    );
}

#[test]
fn bindings_are_as_pinned_and_compile() {
    let main = r#"include!("../out/main.rs"); include!("../out/shift.rs"); include!("../out/count.rs");
        fn main() { println!("{} {} {}", size_of::<shift::Shift>(), count::Config::default().limit, main::spirv::run[0]); }"#;
    let user =
        Consumer::new("bindings", &[], &["ebpf"], &[FILES, &[("src/main.rs", main)]].concat());
    for sources in ["main.hlsl scale.hlsl -DFACTOR=2", "shift.cl", "count.bpf.c"] {
        portc(&user.folder, &format!("build {sources} -o out")).ok();
    }
    assert!(user.folder.path("out/main.run.spv").exists());
    assert_eq!(user.cargo(&["run"]).ok().out, "32 9 119734787\n");

    for name in ["main", "shift", "count"] {
        let bindings =
            std::fs::read_to_string(user.folder.path(&format!("out/{name}.rs"))).unwrap();
        // Binaries differ between compilers.
        let lines = bindings
            .lines()
            .map(|line| if line.contains("b\"") && line.len() > 200 { "/* code */" } else { line });
        assert_snapshot(
            format!("tests/snapshots/{name}.rs.txt"),
            &(lines.collect::<Vec<_>>().join("\n") + "\n"),
        );
    }
}

#[test]
fn failures_have_exit_codes_and_json() {
    let folder = Folder::with(FILES);
    let code = |line| command(&folder, line).output().unwrap().status.code();
    assert_eq!(["--help", "build absent.cl", "build", "bild"].map(code), [0, 1, 2, 2].map(Some));
    let failure = json(&portc(&folder, "--json build main.hlsl scale.hlsl").out);
    assert_eq!(failure["diagnostics"][0]["labels"][0][0]["file"], "scale.hlsl");
}

#[test]
fn json_has_the_warnings() {
    let folder = Folder::with(&[("a.cl", "#warning look here\n#ifdef BAD\n#error no\n#endif")]);
    for line in ["--json build a.cl", "--json build a.cl -DBAD"] {
        let warnings = &json(&portc(&folder, line).out)["warnings"];
        assert_mentions(&warnings[0]["message"], &["look here"]);
    }
}

#[test]
fn the_doctor_gives_a_remedy_for_each_lack() {
    let folder = Folder::with(&[]);
    let mut doctor = command(&folder, "doctor --json");
    doctor
        .env("PORT_CLANG", "absent")
        .env("VK_ICD_FILENAMES", "absent")
        .env("VK_DRIVER_FILES", "absent");
    let report = json(&Run::of(&mut doctor).ok().out);
    let about = |subject: &str| {
        report.as_array().unwrap().iter().find(|it| it["subject"] == subject).unwrap()
    };
    assert_eq!(
        (&about("HLSL, built in")["ok"], &about("CPU device")["ok"]),
        (&true.into(), &true.into())
    );
    assert_mentions(&about("eBPF C with clang")["remedy"], &["apt install clang"]);
    assert_mentions(&about("Vulkan devices")["remedy"], &["mesa-vulkan-drivers"]);
    #[cfg(target_os = "linux")]
    if test_support::linux::privileged() {
        assert_eq!(about("Ring buffers")["ok"], true);
    }
}

#[test]
fn a_comparison_of_a_known_length_needs_no_definition() {
    let clang = test_support::workspace().join("target/tools/clang-22/bin/clang");
    if !clang.exists() {
        return test_support::skip("there is no clang 22, which `cargo xtask test` installs");
    }
    let build = |length: &str| {
        let source = format!(
            "char name[16]; __attribute__((section(\"raw_tp\"))) int run(long *it) {{\n\
             return !__builtin_memcmp(name, \"ksoftirqd/\", {length}); }}"
        );
        let folder = Folder::with(&[("a.c", &source)]);
        Run::of(command(&folder, "build a.c").env("PORT_CLANG", &clang))
    };
    assert_mentions(build("10").ok().out, &["a.o"]);
    assert_mentions(build("*it").log, &["`memcmp` is undefined", "a.c:2"]);
}
