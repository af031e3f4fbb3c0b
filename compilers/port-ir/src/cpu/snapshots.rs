//! Each pass on an input in `tests/snapshots`, beside which its output is kept.

use super::kernel::Kernel;
use super::llvm::{self, Pointers};
use super::table::Table;
use super::variables::Variables;
use super::{Program, admit, guards, halves, inlining, prologue, symbols, widths};
use crate::checks::{Checked, Names};
use crate::ir::{Function, Module, verify};
use crate::level::{LEVELS, PORTABLE};
use crate::passes::barriers;
use crate::passes::promote::promote;
use crate::passes::sweep::sweep;
use port_model::{EntryPoint, Stage};

macro_rules! input {
    ($name:literal) => {
        include_str!(concat!("../../tests/snapshots/", $name, ".ll"))
    };
}

fn read(text: &str) -> Module {
    let reading = llvm::read(text, |_| true);
    assert!(reading.unreadable.is_empty(), "{:?}", reading.unreadable);
    reading.module
}

#[track_caller]
fn check(pass: &str, text: &str, change: impl FnOnce(&mut Module)) {
    let mut module = read(text);
    change(&mut module);
    verify(&module).unwrap();
    let output = llvm::write(module, Pointers::Opaque);
    verify(&read(&output)).unwrap();
    test_support::assert_snapshot(format!("tests/snapshots/{pass}.out.ll"), &output);
}

fn entry_point() -> EntryPoint {
    EntryPoint {
        name: "k".to_owned(),
        stage: Stage::Compute,
        group_size: None,
        wave_size: None,
        unguarded: None,
        parameters: Vec::new(),
        inputs: Vec::new(),
        outputs: Vec::new(),
        location: None,
    }
}

/// The module's variables, and its kernel, which are taken out of it.
fn take_kernel(module: &mut Module) -> (Variables, Function) {
    let kernel = module.functions.pop().unwrap();
    (Variables::take(module), kernel)
}

#[test]
fn typed_pointers_are_read_and_written() {
    check("reader", input!("typed_pointers"), |_| {});
    let typed = llvm::write(read(input!("typed_pointers")), Pointers::Typed);
    assert!(llvm::read(&typed, |_| true).has_typed_pointers);
    test_support::assert_snapshot("tests/snapshots/typed_pointers.out.ll", &typed);
}

#[test]
fn each_fault_is_found() {
    let reading = llvm::read(input!("refused"), |_| true);
    let faults = admit::faults(&reading.module, reading.unreadable);
    test_support::assert_snapshot("tests/snapshots/refused.out.txt", &format!("{faults:#?}\n"));
}

#[test]
fn a_program_is_prepared() {
    check("symbols", input!("symbols"), |module| {
        symbols::hide(module);
        symbols::for_host(module, "x86_64-linux-gnu");
    });
    check("guards", input!("guards"), guards::add);
    check("halves", input!("halves"), halves::lower);
    check("variables", input!("variables"), |module| _ = Variables::take(module));
    check("inlining", input!("inlining"), |module| {
        inlining::choose(module, &["k".to_owned()].into(), &Variables::default());
    });
}

#[test]
fn a_kernel_becomes_a_step_and_stops_at_barriers() {
    for pass in ["step", "barriers", "promote"] {
        check(pass, input!("kernel"), |module| {
            let (variables, kernel) = take_kernel(module);
            let (mut step, _) = prologue::step(kernel, &module.types, &variables, None);
            if pass != "step" {
                assert_eq!(barriers::split(&mut step, &module.types, false).regions, 2);
            }
            if pass == "promote" {
                promote(&mut step.function);
                sweep(&mut step.function);
            }
            module.functions.push(step.function);
        });
    }
}

#[test]
fn a_region_is_widened() {
    check("widen", input!("region"), |module| {
        module.functions[0] = widths::widen(&module.functions[0], &module.types, &PORTABLE, None)
            .unwrap()
            .pop()
            .unwrap()
            .0;
    });
}

#[test]
fn a_group_is_looped_over_and_listed() {
    check("group", "define void @k() {\n  ret void\n}", |module| {
        let (variables, kernel) = take_kernel(module);
        let kernels = [Kernel::new(module, &variables, &entry_point(), kernel, false)];
        assert!(kernels[0].add_loops(module, &LEVELS[0]).is_empty());
        let refusals = [("j", "no".to_owned())].into();
        Table {
            symbol: "table",
            kernels: &kernels,
            refusals,
            state_size: 0,
            levels: &LEVELS,
            checked: Checked::Never,
            names: &Names::default(),
        }
        .add(module, &LEVELS[0]);
    });
}

#[test]
fn the_verifier_names_the_broken_rule() {
    for (body, fault) in [
        ("%a = add i32 %b, 1", "`vb` is undefined"),
        ("%a = add i32 1, 1\n  %b = add i64 %a, 1", "another type"),
        ("%a = add i32 1, 1\n  %a = add i32 1, 1", "defined twice"),
        ("call void @absent()", "`absent` is undeclared"),
        ("store i32 1, i32 2", "do not fit"),
    ] {
        let module = read(&format!("define void @k() {{\n  {body}\n  ret void\n}}"));
        test_support::assert_mentions(verify(&module).unwrap_err(), &[fault]);
    }
}

#[test]
fn damaged_ir_gives_no_panic() {
    let entry_points = [entry_point()];
    let inputs = [input!("kernel"), input!("guards"), input!("inlining"), input!("typed_pointers")];
    test_support::fuzz(3000, |random| {
        let (input, damaged_stage) = (*random.pick(&inputs), random.below(3));
        let mut at = |stage, text: &str| match stage == damaged_stage {
            true => String::from_utf8_lossy(&random.mutate(text.as_bytes())).into_owned(),
            false => text.to_owned(),
        };
        let result = Program::new(&at(0, input), &entry_points, Checked::Never).and_then(
            |(mut program, text)| {
                let regions = program.split(&at(1, &text), false)?;
                program.finish(&at(2, &regions), "table", ("x86_64-linux-gnu", &LEVELS[1]), &LEVELS)
            },
        );
        drop(result);
    });
}
