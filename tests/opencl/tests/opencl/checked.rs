//! The checked device, and the bounds that a debug build checks.

use crate::generated::launch;
use crate::generator::{self, INPUT};
use crate::harness::{on_cpu, run, try_build, try_load, under_oclgrind};
use port_rt::dynamic::{Arguments, Module};
use port_rt::{Device, Error, Grid, Image};
use test_support::{Random, assert_mentions};

const SOURCE: &str = include_str!("../../kernels/mistakes.cl");

/// What a launch of `kernel` reports. The words around its buffer must stay as they are.
fn report(module: &Module, kernel: &str) -> Option<String> {
    let mut all = module.device().zeroed::<i32>(2048).unwrap();
    let mut out = all.slice_mut(512..640).unwrap();
    let arguments = Arguments::new().buffer_mut("out", &mut out);
    // SAFETY: the code checks its own bounds, and races only for numbers.
    let outcome = unsafe { module.launch(kernel, Grid::new(128).group(64), arguments) };
    drop(out);
    let all = all.to_vec().unwrap();
    assert!(all[..512].iter().chain(&all[640..]).all(|&it| it == 0), "{kernel}");
    outcome
        .err()
        .inspect(|it| assert!(matches!(it, Error::Mistake { .. }), "{it}"))
        .map(|it| it.to_string())
}

#[test]
fn each_mistake_is_named_and_right_kernels_pass() {
    let artifact = try_build(SOURCE, |it| it.flag("-w").flag("-cl-std=CL2.0").debug(true)).unwrap();
    let (checked, plain) = (try_load(&Device::checked(), &artifact).unwrap(), on_cpu(&artifact));
    let (mut is_of_bounds, mut kernels) = (true, 0);
    for (kernel, expected) in test_support::expected_reports(SOURCE, "a.cl", "KERNEL(") {
        is_of_bounds &= kernel != "misaligned";
        assert_eq!(report(&checked, kernel), expected, "{kernel}");
        // On all cores, either group may be the first to fail.
        let place =
            |report: Option<String>| report.map(|it| it.split(' ').next().unwrap().to_owned());
        assert_eq!(
            place(report(&plain, kernel)),
            place(expected.filter(|_| is_of_bounds)),
            "{kernel}"
        );
        kernels += 1;
    }
    assert_eq!(kernels, artifact.interface.entry_points.len());
    assert_eq!(run(&checked, "last_group_sums", Grid::new(128).group(64), &[0; 4]), [2, 10, 5, 5]);
}

#[test]
fn a_release_build_has_checks_only_if_it_asks() {
    let source =
        "kernel void k(global int *out) { out[get_global_id(0) % 100] = get_global_id(0) / 100; }";
    let refusal = try_load(&Device::checked(), &try_build(source, |it| it).unwrap()).unwrap_err();
    assert_mentions(refusal, &["`.checked(true)`"]);
    let artifact = try_build(source, |it| it.checked(true)).unwrap();
    assert!(artifact.cpu().unwrap().not_widened.is_empty());
    assert_eq!(report(&on_cpu(&artifact), "k"), None);
    assert_mentions(
        report(&try_load(&Device::checked(), &artifact).unwrap(), "k").unwrap(),
        &["a.cl:1", "a data race"],
    );
}

/// Statements, in which `$` is a number, each with a part of Port's report and of Oclgrind's.
const PLANTED: [(&str, &str, &str); 10] = [
    ("", "", ""),
    ("if (i == $) mine[4000] = 1;", "writes `out[", "Invalid write"),
    (
        "if (i == $) a += *(global const uint *)((global const char *)in - 4 * $ - 4);",
        "reads `in[-",
        "Invalid read",
    ),
    ("if (i == $) table[6 + $] = 1;", "writes `table[", "Invalid write"),
    ("if (i == $) tile[64 + $] = 1;", "writes `tile[", "Invalid write"),
    (
        "if (i == $) a += *(global const uint *)((global const char *)in + 2);",
        "multiple of 4",
        "not aligned",
    ),
    ("if (l / 2 == $ % 4) tile[63] = i;", "data race", "data race"),
    ("if (l == $ % 8) counters[3] = i + 1;", "data race", "data race"),
    (
        "{ uint fresh[4]; fresh[0] = 1; if (fresh[i == $] == 3) mine[0] = 1; }",
        "nothing has written",
        "ninitialized",
    ),
    ("if (l != $ % 8) barrier(CLK_LOCAL_MEM_FENCE);", "does not reach", "divergence"),
];

#[test]
fn planted_mistakes_are_those_that_oclgrind_finds() {
    let (mut random, mut source) = (Random(7), String::new());
    let mut lines = Vec::new();
    for line in generator::source(&mut random, PLANTED.len()).lines() {
        source += &format!("{line}\n");
        if line.contains("Cell cell =") {
            source += &(PLANTED[lines.len()].0.replace('$', &random.below(16).to_string()) + "\n");
            lines.push(source.lines().count());
        }
    }
    let input = Vec::from_iter((0..INPUT).map(|_| random.bits() as u32));
    let options = ["--data-races", "--uninitialized"];
    let Some(log) = under_oclgrind(&options, |oracle| {
        let artifact = try_build(&source, |it| it.flag("-w").cpu(port_build::Cpu::Off)).unwrap();
        let module = try_load(&oracle, &artifact).unwrap();
        for index in 0..PLANTED.len() {
            eprintln!("== next kernel");
            launch(&module, &format!("program{index}"), &input, 2).unwrap();
        }
    }) else {
        return;
    };
    let artifact = try_build(&source, |it| it.flag("-w").debug(true)).unwrap();
    let module = try_load(&Device::checked(), &artifact).unwrap();
    let sections = Vec::from_iter(log.split("== next kernel").skip(1));
    assert_eq!(sections.len(), PLANTED.len());
    for (index, ((planted, ours, theirs), found)) in PLANTED.into_iter().zip(sections).enumerate() {
        let outcome = launch(&module, &format!("program{index}"), &input, 2);
        if planted.is_empty() {
            assert!(outcome.is_ok() && !found.contains("At line"), "{outcome:?}\n{found}");
        } else {
            assert_mentions(
                outcome.expect_err(planted),
                &[&format!("a.cl:{}", lines[index]), ours],
            );
            assert_mentions(found, &[&format!("At line {} ", lines[index]), theirs]);
        }
    }
}

#[test]
fn a_built_in_function_comes_to_its_end_after_a_mistake() {
    let source = "kernel void k(read_only image2d_t in, global long16 *out) {
        out[1] = 0x7fffffff7fffffff;
        out[0] = read_imagef(in, (int2)0).x; }";
    let device = Device::checked();
    let module = try_load(&device, &try_build(source, |it| it.debug(true)).unwrap()).unwrap();
    let (image, mut out): (Image<[f32; 4]>, _) =
        (device.image([1, 1]).unwrap(), device.zeroed::<[i64; 16]>(1).unwrap());
    let arguments = Arguments::new().image("in", &image).buffer_mut("out", &mut out);
    // SAFETY: the code checks its own bounds.
    let outcome = unsafe { module.launch("k", 64, arguments) };
    assert_mentions(outcome.unwrap_err(), &["a.cl:2", "`out[1]`"]);
}
