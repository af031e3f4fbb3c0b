//! One source means one thing in the check, in Rust, on a driver and on the CPU device.

use crate::harness::{build, driver, on_cpu, run, try_build, try_load};
use port_build::Artifact;
use port_build::model::Kind;
use port_rt::Device;
use test_support::assert_mentions;

fn constant(artifact: &Artifact, name: &str) -> Option<u64> {
    artifact.interface.constants.iter().find(|it| it.name == name).map(|it| it.value.bits)
}

/// Asserts what one work-item of `k` writes on the CPU device and on a driver.
#[track_caller]
fn everywhere(artifact: &Artifact, start: &[u32], expected: &[u32]) {
    for device in [Device::cpu()].into_iter().chain(driver()) {
        assert_eq!(
            run(&try_load(&device, artifact).unwrap(), "k", 1, start),
            expected,
            "on {device}"
        );
    }
}

#[test]
fn the_versions_macro_is_defined() {
    let source = "#ifndef __OPENCL_VERSION__\n#include <stdio.h>\n#endif
        #if __OPENCL_VERSION__ >= 120\n#define TILE 16\n#else\n#define TILE 4\n#endif
        constant int STEPS = -3; enum { LAST = 2 };\n#define HERE __LINE__\n#define SCALED ((int)(1.5f * STEPS))
        kernel void k(global int *out) { *out = TILE; }";
    let artifact = build(source, &[]);
    assert_eq!(
        ["TILE", "LAST", "HERE"].map(|name| constant(&artifact, name)),
        [Some(16), Some(2), None]
    );
    everywhere(&artifact, &[0], &[16]);
}

#[test]
fn a_driver_with_another_constant_or_kind_of_member_refuses_the_module() {
    let Some(driver) = driver().filter(|it| !it.has_extension("cl_khr_fp16")) else { return };
    let choice = "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#define T half\n#else\n#define T ushort\n#endif\n";
    for (rest, name) in [
        (
            "#define LANES ((float)(T)0.5 > 0 ? 8 : 4)\nkernel void k(global int *out) { *out = LANES; }",
            "LANES_to_be_8",
        ),
        ("struct S { T a; }; kernel void k(global struct S *out) {}", "half_to_be_1"),
    ] {
        let artifact = build([choice, rest].concat(), &[]);
        on_cpu(&artifact);
        assert_mentions(try_load(&driver, &artifact).unwrap_err(), &[name]);
    }
}

#[test]
fn a_vendors_branch_with_a_fallback_runs_everywhere() {
    let source = "#ifdef cl_amd_media_ops\n#define ROTATE(x, n) amd_bitalign(x, x, n)\n#else\n#define ROTATE(x, n) rotate(x, 32u - n)\n#endif
        #if defined(cl_intel_subgroups)\n#define INTEL\n#endif
        #ifdef INTEL\n#define WIDTH 16\n#define PICK(x) intel_sub_group_shuffle(x, 0)\n#else\n#define WIDTH 1\n#define PICK(x) x\n#endif
        enum { ROWS = 64 / WIDTH };\n#define PLAIN 3
        #ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\ntypedef half2 pair;\n#else\ntypedef float2 pair;\n#endif
        kernel void k(global uint *out) {
            pair side = (pair)(out[1], 4);
            out[0] = PICK(ROTATE(out[0], 8u)), out[1] = sqrt(dot(side, side));
        }";
    let artifact = build(source, &[]);
    everywhere(&artifact, &[0x1234_5678, 3], &[0x7812_3456, 5]);
    assert_eq!(
        ["WIDTH", "ROWS", "PLAIN"].map(|name| constant(&artifact, name)),
        [None, None, Some(3)]
    );
}

#[test]
fn a_source_with_no_fallback_is_checked_as_a_vendor_sees_it() {
    let source = "#if defined(cl_intel_required_subgroup_size)\n#define WIDTH 16
        #elif defined(cl_qcom_reqd_sub_group_size)\n#define WIDTH 64\n#endif
        kernel void k(global int *out) { out[0] = WIDTH; }";
    let artifact = build(source, &[]);
    assert_eq!((artifact.interface.entry_points.len(), constant(&artifact, "WIDTH")), (1, None));
    assert_mentions(
        artifact.cpu().unwrap_err(),
        &["cl_intel_required_subgroup_size", "'WIDTH'", "a.cl:6"],
    );
    assert_mentions(try_build(source.replace("out[0]", "typo"), |it| it).unwrap_err(), &["'typo'"]);
}

#[test]
fn the_cpu_device_defines_exactly_the_macros_of_what_it_has() {
    let clang = std::env::var_os("PORT_CLANG").unwrap_or("clang".into());
    for standard in ["-cl-std=CL2.0", "-cl-std=CL3.0"] {
        let mut command = std::process::Command::new(&clang);
        let all = test_support::Run::of(command.args([
            "-xcl",
            "--target=spir64",
            "-E",
            "-dM",
            standard,
            "/dev/null",
        ]))
        .ok()
        .out;
        let names = Vec::from_iter(
            all.lines()
                .filter_map(|line| line.split(' ').nth(1))
                .filter(|it| it.starts_with("cl_")),
        );
        let tests = names
            .iter()
            .enumerate()
            .map(|(at, name)| format!("#ifdef {name}\nout[{at}] = 1;\n#endif\n"));
        let source = format!("kernel void k(global int *out) {{\n{}}}", String::from_iter(tests));
        let found = run(&on_cpu(&build(source, &[standard])), "k", 1, &vec![0; names.len()]);
        let wrong = names
            .iter()
            .zip(found)
            .filter(|(name, found)| Device::cpu().has_extension(name) != (*found == 1));
        assert_eq!(Vec::from_iter(wrong), []);
        assert!(names.contains(&"cl_amd_media_ops") && names.contains(&"cl_khr_subgroups"));
    }
}

#[test]
fn bytes_that_are_not_utf8_stay_as_they_are() {
    let source = b"constant uchar name[] = \"caf\xe9\";\r#define SIZE sizeof(name)\r#include <port/target.h> // \xe9\r\
        kernel void k(global int *out) { out[0] = SIZE, out[1] = name[3] * PORT_OPENCL; }";
    let artifact = build(source, &["-w"]);
    assert_eq!(constant(&artifact, "SIZE"), Some(5));
    everywhere(&artifact, &[0, 0], &[5, 0xe9]);
}

#[test]
fn a_flag_reaches_every_device_or_is_refused() {
    let source = "kernel void k(global float *out) { out[0] = out[0] * out[0] + out[1]; }";
    let [near_one, less_square] =
        [1.0 + 0.5_f32.powi(13), -1.0 - 0.5_f32.powi(12)].map(f32::to_bits);
    everywhere(
        &build(source, &["-ffp-contract=off", "-Wall"]),
        &[near_one, less_square],
        &[0, less_square],
    );
    for flag in ["-funsigned-char", "-fwrapv", "-Wp,-Dname", "-ffp-contract=fast"] {
        let error = try_build(source, |kernel| kernel.flag(flag)).unwrap_err();
        assert_eq!(error.diagnostics()[0].kind, Kind::Setting);
        assert_mentions(error, &[flag]);
    }
}

#[test]
fn a_long_chain_of_macros_gives_each_its_constant() {
    let chain = (1..400).map(|n| format!("#define R{n} (R{} + 4)\n", n - 1));
    let artifact = try_build(format!("#define R0 0\n{}", String::from_iter(chain)), |it| {
        it.cpu(port_build::Cpu::Off)
    });
    assert_eq!(constant(&artifact.unwrap(), "R399"), Some(1596));
}

#[test]
fn a_lane_that_is_not_set_and_has_no_weight_spoils_nothing() {
    let source = "kernel void k(global float *out) {
        float4 colour; colour.x = out[0]; colour.y = out[1]; colour.z = out[2];
        out[0] = dot(colour, (float4)(1, 10, 100, 0)); }";
    assert_eq!(run(&on_cpu(&build(source, &[])), "k", 1, &[1.0_f32, 2.0, 3.0])[0], 321.0);
}
