//! Small kernels whose results can be worked out on paper.

use crate::harness::{build, on_cpu, run, try_build};
use port_rt::Grid;
use port_rt::dynamic::Arguments;
use test_support::assert_mentions;

#[test]
fn ordinary_code_gives_its_numbers() {
    let counting = Vec::from_iter(0..24_u32);
    for is_for_debugger in [false, true] {
        let module = on_cpu(
            &try_build(include_str!("../../kernels/faults.cl"), |it| it.debug(is_for_debugger))
                .unwrap(),
        );
        assert_eq!(run(&module, "fifth", 1, &counting)[..2], [1, 8]);
        assert_eq!(
            run(&module, "corners", 1, &Vec::from_iter((0..24_u8).map(f32::from)))[0],
            276.0
        );
        assert_eq!(run(&module, "views", 4, &counting)[16..20], [0, 5, 10, 15]);
        assert_eq!(run(&module, "compare", 8, &[0; 8]), [0, 0, 0, 1, 1, 1, 1, 1]);
        assert_eq!(run(&module, "relax", Grid::new(8).group(8), &[0; 8]), [3, 3, 1, 0, 0, 0, 0, 0]);
        assert_eq!(run(&module, "running_sum", 1, &[1; 40]), Vec::from_iter(1..=40));
        assert_eq!(run(&module, "narrow", 1, &[1.5, 0.0]), [3.0, 1.5]);
        assert_eq!(
            run(&module, "llvm", Grid::new(16).group(16), &[0; 16]),
            Vec::from_iter((0..16).rev())
        );

        let mut out = module.device().zeroed::<i32>(5).unwrap();
        let arguments = Arguments::new().buffer_mut("out", &mut out).value("table", [10, 0, 0, 0]);
        // SAFETY: there is an element for each work-item, after the first.
        unsafe { module.launch("change", Grid::new(4).group(4), arguments) }.unwrap();
        assert_eq!(out.to_vec().unwrap(), [0, 10, 11, 12, 13]);

        let mut out = module.device().upload(&[1.0_f32; 77]).unwrap();
        // SAFETY: the range has four elements for each work-item.
        unsafe {
            module.launch(
                "twice",
                19,
                Arguments::new().buffer_mut("out", &mut out.slice_mut(1..).unwrap()),
            )
        }
        .unwrap();
        assert_eq!(out.to_vec().unwrap(), [&[1.0][..], &[2.0; 76]].concat());
    }
}

#[test]
fn each_load_has_its_own_variables() {
    let source = "global int counter = 5, zeros[100], table[3] = {7, 8, 9};
        global int *global places[2] = {&counter, &table[1]};
        int count(void) { static global int calls; return ++calls; }
        kernel void next(global int *out) { out[0] = ++counter, out[1] = ++zeros[out[1]], out[2] = count(); }
        kernel void follow(global int *out) { for (int i = 0; i < 2; i++) out[i] = *places[out[i]]; }";
    let artifact = build(source, &["-cl-std=CL2.0"]);
    let modules = [on_cpu(&artifact), on_cpu(&artifact)];
    for module in &modules {
        assert_eq!(run(module, "next", 1, &[0; 3]), [6, 1, 1]);
        assert_eq!(run(module, "next", 1, &[0; 3]), [7, 2, 2]);
        assert_eq!(run(module, "follow", 1, &[0, 1]), [7, 8]);
    }
}

#[test]
fn a_deep_tree_of_calls_stays_small() {
    fn expected(depth: u32, a: u32, id: u32) -> u32 {
        let below = |a| expected(depth - 1, a, id);
        if depth == 0 {
            a.wrapping_mul(31) ^ id
        } else {
            (0..4).fold(a, |a, k| below(a.wrapping_add(k)))
        }
    }
    for attribute in ["__attribute__((noinline))", ""] {
        let mut source =
            format!("{attribute} uint f0(uint a) {{ return a * 31 ^ get_global_id(0); }}\n");
        for (level, f) in (1..=9).map(|level| (level, format!("f{}", level - 1))) {
            source += &format!(
                "{attribute} uint f{level}(uint a) {{ return {f}({f}({f}({f}(a) + 1) + 2) + 3); }}\n"
            );
        }
        let artifact = build(
            source + "kernel void k(global uint *out) { out[get_global_id(0)] = f9(7); }",
            &[],
        );
        assert!(artifact.to_bytes().len() < 200_000);
        assert_eq!(
            run(&on_cpu(&artifact), "k", 3, &[0_u32; 3]),
            [0, 1, 2].map(|id| expected(9, 7, id))
        );
    }
}

#[test]
fn a_kernel_that_cannot_run_takes_only_itself_out() {
    let source = "int down(int n) { return n > 1 ? down(n - 1) * down(n - 2) : 2; }
        kernel void fine(global int *out) { *out = 7; }
        kernel void recursive(global int *out) { *out = down(*out); }
        kernel void lacking(global int *out) { *out = to_global(out) != 0; }
        kernel void assembly(global int *out) { __asm__ volatile(\"nop\"); }
        __attribute__((intel_reqd_sub_group_size(16))) kernel void sized(global int *out) { *out = sub_group_reduce_add(1); }";
    let artifact = build(source, &["-cl-std=CL2.0"]);
    let module = on_cpu(&artifact);
    assert_eq!(run(&module, "fine", 1, &[0]), [7]);
    let mut out = module.device().zeroed::<i32>(1).unwrap();
    for (kernel, words) in [
        ("recursive", ["`down` recursively", "a.cl:3"]),
        ("lacking", ["to_global`", "a.cl:4"]),
        ("sized", ["size of sub-group", "a.cl:6"]),
        ("assembly", ["only a driver", "a.cl:5"]),
    ] {
        // SAFETY: it does not run.
        let refused =
            unsafe { module.launch(kernel, 1, Arguments::new().buffer_mut("out", &mut out)) };
        assert_mentions(refused.unwrap_err(), &words);
    }
    let required = try_build(source, |it| it.flag("-cl-std=CL2.0").cpu(port_build::Cpu::Required));
    assert_mentions(required.unwrap_err(), &["`assembly`"]);
}

#[test]
fn a_grid_may_have_an_offset() {
    let source = "kernel void ids(global ulong *out) {
        out[get_global_linear_id()] = get_global_id(0) + 1000 * get_global_id(1) + 1000000 * get_global_offset(1);
    }";
    let found = run(
        &on_cpu(&build(source, &["-cl-std=CL2.0"])),
        "ids",
        Grid::new([20, 2]).offset([5, 3]),
        &[0_u64; 40],
    );
    assert_eq!(
        found,
        Vec::from_iter((3..5).flat_map(|y| (5..25).map(move |x| x + 1000 * y + 3_000_000)))
    );
}

#[test]
fn apples_number_for_a_version_is_not_taken_for_llvms() {
    const NAME: &str = "faults::apples_number_for_a_version_is_not_taken_for_llvms";
    if std::env::var_os("REAL_CLANG").is_some() {
        return assert_eq!(
            run(&on_cpu(&build("kernel void k(global int *out) { *out = 7; }", &[])), "k", 1, &[0]),
            [7]
        );
    }
    let tools = test_support::Folder::with(&[]);
    let script = "case $1 in --version) echo Apple clang version 16.0.0;; *) exec \"$REAL_CLANG\" \"$@\";; esac";
    let mut test = std::process::Command::new(std::env::current_exe().unwrap());
    test.env("REAL_CLANG", std::env::var_os("PORT_CLANG").unwrap_or("clang".into()));
    let run = test_support::Run::of(
        test.args(["--exact", NAME]).env("PORT_CLANG", tools.script("clang", script)),
    );
    assert_mentions(run.ok().out, &[" 1 passed"]);
}
