//! Groups, barriers and branches, in rows that fill whole vectors and rows that do not.

use crate::noise;
use port_rt::{Api, ComputeModule, Device, Grid, Local};

port_rt::include_kernel!("groups");
port_rt::include_kernel!("groups_debug");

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
