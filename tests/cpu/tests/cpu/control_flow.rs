//! Groups, barriers and branches, in rows that fill whole vectors and rows that do not.

use crate::{driver, noise};
use port_rt::{ComputeModule, Device, Grid, Local};

port_rt::include_kernel!("groups");
port_rt::include_kernel!("groups_debug");
port_rt::include_kernel!("programs");

const ITEMS: usize = 672;

fn input() -> Vec<u32> {
    noise(2 * ITEMS).map(|bits| (bits >> 32) as u32).collect()
}

#[test]
fn work_groups_match_the_driver() {
    // Without a driver, the widened code is still held against the code for a debugger.
    let theirs = groups::Module::load(&driver().unwrap_or_else(Device::cpu)).unwrap();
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
            let (expected, name) = (run!(groups, theirs, $entry, $grid), stringify!($entry));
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
    let Some(driver) = driver() else { return };
    let modules = [Device::cpu(), driver].map(|device| programs::Module::load(&device).unwrap());
    macro_rules! compare {
        ($($entry:ident)*) => {$(
            for n in [3, 14] {
                let [ours, theirs] = modules.each_ref().map(|module| {
                    let (input, mut out) = (module.device().upload(&input()).unwrap(), module.device().zeroed(ITEMS).unwrap());
                    let arguments = programs::args::$entry { r#in: &input, out: &mut out, n };
                    // SAFETY: a program reads below 256 or just after its id, in groups of up to 64.
                    unsafe { module.$entry(Grid::new(33 * 20).group(33), arguments) }.unwrap();
                    out.to_vec().unwrap()
                });
                assert!(ours == theirs, "{} with n = {n}", stringify!($entry));
            }
        )*};
    }
    compare!(program0 program1 program2 program3 program4 program5 program6 program7);
    compare!(program8 program9 program10 program11 program12 program13 program14 program15);
}
