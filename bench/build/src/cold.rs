//! Debug builds from an empty target folder: a first program in each language, beside libbpf-cargo.

use crate::cost;
use test_support::Consumer;

const ROUNDS: usize = 5;

const COUNTER: &str = r#"#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} totals SEC(".maps");
int weight(struct xdp_md *context);
SEC("xdp") int count(struct xdp_md *context) {
    __u32 zero = 0;
    __u64 *total = bpf_map_lookup_elem(&totals, &zero);
    if (total)
        *total += weight(context);
    return XDP_PASS;
}"#;

const WEIGHT: &str = "#include <linux/bpf.h>\nint weight(struct xdp_md *context) { return context->data_end - context->data; }";

const WITH_PORT: &str = r#"port_rt::include_kernel!("counter");
fn main() -> Result<(), port_rt::ebpf::Error> {
    let bpf = counter::Module::load()?;
    let _link = bpf.programs.count.attach("veth0")?;
    println!("{}", bpf.maps.totals.get(0)?);
    Ok(())
}"#;

const HLSL: (&str, &str) = (
    "count.hlsl",
    "RWStructuredBuffer<int> total; [numthreads(1, 1, 1)] void count() { total[0]++; }",
);

const OPENCL: (&str, &str) = ("count.cl", "kernel void count(global int *total) { ++*total; }");

const ON_A_DEVICE: &str = r#"port_rt::include_kernel!("counter");
fn main() -> Result<(), port_rt::Error> {
    counter::Module::load(&port_rt::Device::best_for::<counter::Module>()?).map(drop)
}"#;

/// Its skeleton builder takes one source, so that includes the other.
const WITH_LIBBPF: &[(&str, &str)] = &[
    (
        "Cargo.toml",
        "[package]\nname = 'peer'\nedition = '2024'\n[dependencies]\nlibbpf-rs = '0.28'\n[build-dependencies]\nlibbpf-cargo = '0.28'",
    ),
    ("counter.bpf.c", "#include \"count.c\"\n#include \"weight.c\""),
    (
        "build.rs",
        r#"fn main() {
            libbpf_cargo::SkeletonBuilder::new()
                .source("counter.bpf.c")
                .clang_args([format!("-I/usr/include/{}-linux-gnu", std::env::consts::ARCH)])
                .build_and_generate(std::env::var("OUT_DIR").unwrap() + "/counter.rs")
                .unwrap();
        }"#,
    ),
    (
        "src/main.rs",
        r#"include!(concat!(env!("OUT_DIR"), "/counter.rs")); fn main() { let _ = CounterSkelBuilder::default(); }"#,
    ),
];

/// Processor seconds.
fn build(user: &Consumer) -> f64 {
    // Without the workspace's profile.
    let manifest = std::fs::read_to_string(user.folder.path("Cargo.toml")).unwrap();
    let lines =
        manifest.lines().filter(|line| !line.starts_with("[profile") && !line.starts_with("debug"));
    user.folder.write("Cargo.toml", lines.collect::<Vec<_>>().join("\n"));
    user.cargo(&["fetch"]).ok();
    // libbpf's makefile cannot have a space in this path.
    let target = user.target().join("cold");
    let _ = std::fs::remove_dir_all(&target);
    let mut build = user.command(&["build"]);
    // Cargo compiles a registry's crates, unlike those at a path, without incremental state.
    build.env("CARGO_TARGET_DIR", target).env("CARGO_INCREMENTAL", "0");
    cost(build.env_remove("CXX")).processor
}

/// A crate that loads the kernel of these files, with one feature of each crate and maybe the defaults.
fn user(files: &[(&str, &str)], main: &str, features: [&str; 2], defaults: bool) -> Consumer {
    let user = Consumer::new("first", &features[..1], &features[1..], files);
    let manifest = std::fs::read_to_string(user.folder.path("Cargo.toml")).unwrap();
    let choice = format!("default-features = {defaults}, features =");
    user.folder.write("Cargo.toml", manifest.replace("features =", &choice));
    user.folder.write("src/main.rs", main);
    let names: Vec<&str> = files.iter().map(|file| file.0).collect();
    user.build_script(&format!("Kernel::new(\"counter\").files({names:?}).compile();"));
    user
}

pub fn run() {
    let ebpf = [("count.c", COUNTER), ("weight.c", WEIGHT)];
    let peer = Consumer::new("peer", &[], &[], &ebpf);
    WITH_LIBBPF.iter().for_each(|(name, text)| drop(peer.folder.write(name, text)));
    let programs = [
        ("libbpf-cargo and libbpf-rs", peer),
        ("eBPF", user(&ebpf, WITH_PORT, ["ebpf", "ebpf"], false)),
        ("HLSL on Vulkan", user(&[HLSL], ON_A_DEVICE, ["hlsl-gpu", "vulkan"], false)),
        ("HLSL on Vulkan and the CPU", user(&[HLSL], ON_A_DEVICE, ["hlsl", "vulkan"], false)),
        ("OpenCL C, with default features", user(&[OPENCL], ON_A_DEVICE, ["opencl"; 2], true)),
    ];
    let rounds = [(); ROUNDS].map(|()| programs.each_ref().map(|(_, user)| build(user)));
    println!("| First program | Processor seconds | Over libbpf-cargo | Least and most |");
    println!("|---|--:|--:|--:|");
    for (index, (name, _)) in programs.iter().enumerate() {
        let [seconds, ..] = spread(rounds.map(|round| round[index]));
        let [ratio, least, most] = spread(rounds.map(|round| round[index] / round[0]));
        println!("| {name} | {seconds:.0} | {ratio:.2}x | {least:.2}x to {most:.2}x |");
    }
}

/// The median, the least and the most.
fn spread(mut values: [f64; ROUNDS]) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    [values[ROUNDS / 2], values[0], values[ROUNDS - 1]]
}
