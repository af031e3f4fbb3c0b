//! Groups, barriers and branches, in rows that fill whole vectors and rows that do not.

use crate::noise;
use port_rt::{Api, ComputeModule, Device, Grid, Local};

port_rt::include_kernel!("groups");
port_rt::include_kernel!("groups_debug");
port_rt::include_kernel!("programs");
port_rt::include_kernel!("programs_debug");

const ITEMS: usize = 672;

fn input() -> Vec<u32> {
    noise(2 * ITEMS).map(|bits| (bits >> 32) as u32).collect()
}

/// Where the reference runs: on a driver, or else as the CPU device's code for a debugger, which is
/// not widened. PoCL 5, whose devices are called `cpu-..`, aborts on some of these kernels.
fn reference() -> Device {
    let is_fit = |it: &Device| it.api() == Api::OpenCl && !it.name().starts_with("cpu-");
    Device::all().into_iter().find(is_fit).unwrap_or_else(Device::cpu)
}

#[test]
fn work_groups_match_the_driver() {
    let theirs = groups_debug::Module::load(&reference()).unwrap();
    let (ours, debug) = (
        groups::Module::load(&Device::cpu()).unwrap(),
        groups_debug::Module::load(&Device::cpu()).unwrap(),
    );
    macro_rules! run {
        ($kernel:ident, $module:ident, $entry:ident, $grid:ident) => {{
            let (input, mut out) = (
                $module.device().upload(&input()).unwrap(),
                $module.device().zeroed(ITEMS).unwrap(),
            );
            let arguments =
                $kernel::args::$entry { r#in: &input, out: &mut out, scratch: Local::new(64) };
            // SAFETY: the grid has `ITEMS` work-items, in groups of 8 to 64.
            unsafe { $module.$entry($grid, arguments) }.unwrap();
            out.to_vec().unwrap()
        }};
    }
    macro_rules! compare {
        ($grid:ident: $($entry:ident)*) => {$(
            let (expected, name) = (run!(groups_debug, theirs, $entry, $grid), stringify!($entry));
            assert!(expected.iter().any(|words| *words != [0; 4]), "{name}");
            assert!(run!(groups, ours, $entry, $grid) == expected, "{name} on {:?}", $grid);
            assert!(run!(groups_debug, debug, $entry, $grid) == expected, "{name} for a debugger on {:?}", $grid);
        )*};
    }
    for grid in [
        Grid::new(ITEMS).group(21),
        Grid::new([32, 21]).group([16, 3]),
        Grid::new([16, 7, 6]).group([8, 1, 2]),
    ] {
        compare!(grid: ids barriers_in_calls private_state atomics copies staggered_exit swizzles);
    }
}

#[test]
fn random_programs_match_the_driver() {
    let ours = programs::Module::load(&Device::cpu()).unwrap();
    let theirs = programs_debug::Module::load(&reference()).unwrap();
    macro_rules! run {
        ($kernel:ident, $module:ident, $entry:ident, $n:ident) => {{
            let input = $module.device().upload(&input()).unwrap();
            let mut out = $module.device().zeroed(ITEMS).unwrap();
            let arguments = $kernel::args::$entry { r#in: &input, out: &mut out, n: $n };
            // SAFETY: a program reads below 256 or just after its id, in groups of up to 64.
            unsafe { $module.$entry(Grid::new(33 * 20).group(33), arguments) }.unwrap();
            out.to_vec().unwrap()
        }};
    }
    macro_rules! compare {
        ($($entry:ident)*) => {$(
            for n in [3, 14] {
                let expected = run!(programs_debug, theirs, $entry, n);
                assert!(run!(programs, ours, $entry, n) == expected, "{}, n = {n}", stringify!($entry));
            }
        )*};
    }
    compare!(program0 program1 program2 program3 program4 program5 program6 program7);
    compare!(program8 program9 program10 program11 program12 program13 program14 program15);
}
