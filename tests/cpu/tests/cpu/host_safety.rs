//! What a kernel must not do to the program around it, and what it may print.

use crate::run_again;
use port_rt::{Device, Grid};
use std::io::Write;

port_rt::include_kernel!("host");
port_rt::include_kernel!("twin");

fn load() -> (Device, host::Module) {
    let device = Device::cpu();
    (device.clone(), host::Module::load(&device).unwrap())
}

#[test]
fn names_clash_neither_with_libc_nor_with_another_kernel() {
    let (device, module) = load();
    // The sine of so large a number comes from the C library.
    let [mut first, mut second] = [(); 2].map(|()| device.upload(&[9.0, 1.0, 1e7]).unwrap());
    // SAFETY: the kernel touches three elements.
    unsafe {
        module.write(1, host::args::write { out: &mut first }).unwrap();
        twin::Module::load(&device)
            .unwrap()
            .write(1, twin::args::write { out: &mut second })
            .unwrap();
    }
    assert_eq!(first.to_vec().unwrap(), [0.0, 42.0, 1e7f32.sin()]);
    assert_eq!(second.to_vec().unwrap()[0], 1.0);
    assert_eq!(std::io::stderr().write(b" ").unwrap(), 1);
}

#[test]
fn division_never_traps() {
    let (device, module) = load();
    let mut numbers =
        device.upload(&[[7, 0, 0, 0], [i32::MIN, -1, 0, 0], [7, 2, 0, 0]].repeat(11)).unwrap();
    // SAFETY: there is an element for each work-item.
    unsafe { module.divide(33, host::args::divide { numbers: &mut numbers }) }.unwrap();
    assert!(numbers.to_vec().unwrap().chunks(3).all(|three| three[2] == [3, 1, 3, 3]));
}

#[test]
fn a_huge_private_array_leaves_the_stack() {
    let (device, module) = load();
    let mut out = device.upload(&[5, 3_000_000]).unwrap();
    // SAFETY: both indices are within the private array.
    unsafe { module.deep(2, host::args::deep { out: &mut out, step: 3 }) }.unwrap();
    assert_eq!(out.to_vec().unwrap(), [15, 9_000_000]);
}

#[test]
fn work_items_may_return_before_a_barrier() {
    let (device, module) = load();
    let mut out = device.upload(&Vec::from_iter(0..32)).unwrap();
    // SAFETY: the groups fit the tile, and the count is even.
    unsafe {
        module.leave_early(
            Grid::new(32).group(16),
            host::args::leave_early { out: &mut out, count: 22 },
        )
    }
    .unwrap();
    assert_eq!(out.to_vec().unwrap(), Vec::from_iter((2..24).chain(22..32)));
}

#[test]
fn each_work_item_has_its_own_copy_of_a_struct() {
    let (device, module) = load();
    let (mut out, copied) = (device.zeroed(5).unwrap(), host::Copied::new([10, 0, 0, 0]));
    // SAFETY: there is an element for each work-item, after the first.
    unsafe { module.change_argument(4, host::args::change_argument { out: &mut out, copied }) }
        .unwrap();
    assert_eq!(out.to_vec().unwrap(), [0, 10, 11, 12, 13]);
}

#[test]
fn printf_formats_every_argument_while_the_host_holds_stdout() {
    if std::env::var_os("IS_CHILD").is_some() {
        let _held = std::io::stdout().lock();
        // SAFETY: the kernel touches no memory.
        let launched =
            unsafe { load().1.print(Grid::new(2000).group(1), host::args::print { x: 2.5 }) };
        return launched.unwrap();
    }
    let printed = run_again("printf_formats", &[("IS_CHILD", "1"), ("PORT_CPU_THREADS", "4")]);
    for line in
        ["<-3| 2.50|text|c|0x10000000000|1,2.5,3|-1,2|%>\n", "(8589934592|-2|0xfa,0x1,0x2,0x3)\n"]
    {
        assert_eq!(printed.matches(line).count(), 2000, "{line}");
    }
}
