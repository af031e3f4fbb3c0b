//! Random structs: a kernel writes a distinct value to every field, and Rust reads them back.
//!
//! `PORT_STRUCTS` sets how many each language gets.

mod structs;

use crate::consumer;
use port_build::Language;
use std::fmt::Write;
use structs::Batch;
use test_support::Random;
use test_support::linux::privileged;

const PER_KERNEL: usize = 40;

/// `launch` gives the Rust statements that leave the struct `S<index>` of `k` in `value`.
fn check(language: Language, extension: &str, setup: &str, launch: fn(usize) -> String) {
    let count = std::env::var("PORT_STRUCTS").map_or(PER_KERNEL, |count| count.parse().unwrap());
    let user = consumer(&format!("property-{extension}"), &[]);
    let (mut script, mut main, mut calls, mut expected) =
        (String::new(), String::new(), String::new(), Vec::new());
    for seed in 0..count.div_ceil(PER_KERNEL) {
        let batch = Batch::new(language, &mut Random(seed as u64), PER_KERNEL);
        user.folder.write(&format!("k{seed}.{extension}"), &batch.source);
        writeln!(
            script,
            "Kernel::new(\"k{seed}\").file(\"k{seed}.{extension}\").cpu(Cpu::Off).compile();"
        )
        .unwrap();
        let launches = (0..PER_KERNEL)
            .map(|index| format!("{{ {} println!(\"{{value:?}}\"); }}\n", launch(index)));
        let launches: String = launches.collect();
        writeln!(main, "port_rt::include_kernel!(\"k{seed}\");\nfn run{seed}() {{\nuse k{seed} as k;\n{setup}\n{launches}}}").unwrap();
        writeln!(calls, "run{seed}();").unwrap();
        expected.extend(batch.printed.into_iter().map(|line| (seed, line)));
    }
    user.folder.write("src/main.rs", format!("{main}fn main() {{\n{calls}}}"));
    let printed = user.build_script(&script).cargo(&["run"]).ok().out;
    assert_eq!(printed.lines().count(), expected.len());
    for (actual, (seed, expected)) in printed.lines().zip(expected) {
        assert_eq!(
            actual.replace("_tight", "").replace("_uniform", ""),
            expected,
            "with the seed {seed}"
        );
    }
}

const ON_A_DEVICE: &str = "let device = port_rt::Device::best_for::<k::Module>().unwrap();
    let module = k::Module::load(&device).unwrap();";

/// The second element of a buffer also proves the stride.
fn fill(index: usize) -> String {
    format!(
        "let mut buffer = device.zeroed(2).unwrap();
         unsafe {{ module.fill{index}(1, k::args::fill{index} {{ out{index}: &mut buffer }}).unwrap() }};
         let value = buffer.to_vec().unwrap()[1];"
    )
}

#[test]
fn on_vulkan() {
    // The value also makes a round trip through a constant buffer, in that layout.
    check(Language::Hlsl, "hlsl", ON_A_DEVICE, |index| {
        let (filled, arguments) =
            (fill(index), format!("out{index}: &mut buffer, in{index}: value.into()"));
        format!(
            "{filled} unsafe {{ module.copy{index}(1, k::args::copy{index} {{ {arguments} }}).unwrap() }};
             let value = buffer.to_vec().unwrap()[0];"
        )
    });
}

#[test]
fn on_opencl() {
    check(Language::OpenCl, "cl", ON_A_DEVICE, fill);
}

#[test]
fn in_ebpf() {
    if privileged() {
        check(Language::Ebpf, "c", "let bpf = k::Module::load().unwrap();", |index| {
            format!(
                "bpf.programs.fill{index}.test_run(&[0; 64]).unwrap(); let value = bpf.globals.out{index}().unwrap()[1];"
            )
        });
    }
}
