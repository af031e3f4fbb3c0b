//! Debug builds from an empty target folder: an XDP counter beside libbpf-cargo's, and each feature.

use crate::cost;
use test_support::Consumer;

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

/// Its skeleton builder takes one source, so that includes the other.
const WITH_LIBBPF: &[(&str, &str)] = &[
    (
        "Cargo.toml",
        "[package]\nname = 'peer'\nedition = '2024'\n[dependencies]\nlibbpf-rs = '0.27'\n[build-dependencies]\nlibbpf-cargo = '0.27'",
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

pub fn run() {
    let sources = [("count.c", COUNTER), ("weight.c", WEIGHT)];
    let port = Consumer::new(
        "counter",
        &[],
        &["ebpf"],
        &[&sources[..], &[("src/main.rs", WITH_PORT)]].concat(),
    );
    port.build_script("Kernel::new(\"counter\").files([\"count.c\", \"weight.c\"]).compile();");
    let peer = Consumer::new("peer", &[], &[], &sources);
    WITH_LIBBPF.iter().for_each(|(name, text)| drop(peer.folder.write(name, text)));
    let (port, peer) = (build(&port), build(&peer));
    println!(
        "An XDP counter takes {port:.0} processor seconds, and {peer:.0} with libbpf-cargo: {:.2}x\n",
        port / peer
    );

    println!("| port-build | port-rt | Processor seconds |\n|---|---|--:|");
    let sets: [(&[&str], &[&str]); 5] = [
        (&[], &[]),
        (&[], &["opencl"]),
        (&["spirv"], &["vulkan"]),
        (&["hlsl"], &["vulkan"]),
        (&["spirv-opt"], &["vulkan"]),
    ];
    for (building, running) in sets {
        let user = Consumer::new(
            "features",
            building,
            running,
            &[("src/main.rs", "fn main() {}"), ("build.rs", "fn main() {}")],
        );
        println!("| {} | {} | {:.0} |", building.concat(), running.concat(), build(&user));
    }
}
