//! The machine code that `port-build` linked into the program, and how a launch runs it.

use super::memory::{ALIGNMENT, Block, pointer};
use super::printf;
use crate::compute::backend::{
    Argument, Code, Error, Kernel, Result, Shape, check_group, check_local, pool, volume,
};
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{ptr, slice};

pub(super) const NAME: &str = "Port CPU";
/// The version of these structs, which `port-build` writes in `cpu/table.rs`.
const VERSION: usize = 1;
pub(super) const MAX_GROUP: usize = 4096;
pub(super) const MAX_LOCAL_MEMORY: u64 = 4 << 20;
/// The work-items that each level of instructions runs side by side: baseline, AVX2 and AVX-512.
const LANES: [usize; 3] = [1, 8, 16];
/// The alignment of the parts of a workspace.
const PAGE: usize = 4096;

#[repr(C)]
struct Entry {
    name: *const c_char,
    /// Runs one group. An argument is the pointer itself, or else points to the value.
    run: unsafe extern "C" fn(&Group, arguments: *const *mut u8, locals: *mut u8, items: *mut u8),
    /// The bytes of its `local` variables.
    local_size: usize,
    /// The bytes that it needs at `locals`, and at `items` for each work-item.
    group_size: usize,
    item_size: usize,
}

// SAFETY: it points only to constants.
unsafe impl Sync for Entry {}

#[derive(Clone, Copy)]
#[repr(C)]
struct Group {
    id: [usize; 3],
    size: [usize; 3],
    count: [usize; 3],
    dimensions: usize,
    printf: printf::Function,
}

/// An entry point at each level of instructions.
pub(super) struct Function([&'static Entry; 3]);

/// The function for each entry point of `kernel`.
pub(super) fn find(kernel: &Kernel) -> Result<Vec<Function>> {
    let refuse = |reason: &str| {
        Error::unsupported(NAME, format!("it cannot run `{}`: {reason}", kernel.name))
    };
    let Code::OpenCl(code) = &kernel.code else { return Err(refuse("it is HLSL")) };
    let table = code.cpu.clone().map_err(|reason| refuse(&reason))?;
    if table.version != VERSION {
        return Err(refuse("another release of port-build compiled it; use that of port-rt"));
    }
    // SAFETY: a table of this version has so many entries at each level.
    let levels = table
        .levels
        .map(|entries| unsafe { slice::from_raw_parts(entries.cast::<Entry>(), table.count) });
    let function = |name: &str| {
        // SAFETY: each name is a C string.
        let is_named =
            |entry: &Entry| unsafe { CStr::from_ptr(entry.name) }.to_bytes() == name.as_bytes();
        let index = levels[0].iter().position(is_named);
        let index = index.ok_or_else(|| refuse(&format!("`{name}` was not compiled for it")))?;
        check_local(name, levels[0][index].local_size as u64, &[], MAX_LOCAL_MEMORY)?;
        Ok(Function(levels.map(|entries| &entries[index])))
    };
    kernel.entry_points.iter().map(|entry| function(&entry.name)).collect()
}

/// What the speed of its kernels depends on.
pub(super) fn identity() -> String {
    format!("{} {} {}", std::env::consts::ARCH, best_level(), pool::threads())
}

/// The best level of instructions that the processor has and `PORT_CPU_LEVEL` allows.
fn best_level() -> usize {
    static LEVEL: OnceLock<usize> = OnceLock::new();
    *LEVEL.get_or_init(|| match std::env::var("PORT_CPU_LEVEL").as_deref() {
        Ok("baseline") => 0,
        Ok("avx2") => supported_level().min(1),
        _ => supported_level(),
    })
}

#[cfg(target_arch = "x86_64")]
fn supported_level() -> usize {
    macro_rules! has {
        ($($feature:tt)*) => { $(std::is_x86_feature_detected!($feature))&&* };
    }
    let v3 = has!("avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe" "popcnt");
    usize::from(v3) + usize::from(v3 && has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl"))
}

#[cfg(not(target_arch = "x86_64"))]
fn supported_level() -> usize {
    0
}

/// A group for a launch that leaves the choice open: long rows, yet enough groups for all cores.
fn choose_group([width, height, depth]: [usize; 3]) -> [usize; 3] {
    let share = volume([width, height, depth]) / (8 * pool::threads());
    let longest = share.clamp(64, 1024).min(width);
    let dividing = |step: usize| {
        (1..=longest / step).rev().map(|n| n * step).find(|n| width.is_multiple_of(*n))
    };
    let whole_vectors = dividing(LANES[2]).filter(|&n| n >= longest / 4);
    [whole_vectors.or_else(|| dividing(1)).unwrap_or(1), 1, 1]
}

impl Function {
    pub fn run(&self, name: &str, shape: Shape, arguments: &[Argument]) -> Result<()> {
        if shape.offset != [0; 3] {
            return Err(Error::unsupported(NAME, "its grids have no offset"));
        }
        let size = shape.group.unwrap_or_else(|| choose_group(shape.threads));
        check_group(name, size, [MAX_GROUP; 3], MAX_GROUP)?;
        check_local(name, self.0[0].local_size as u64, arguments, MAX_LOCAL_MEMORY)?;
        let threads = volume(shape.threads) as u64;
        Error::check_limit(format_args!("the threads of `{name}`"), threads, isize::MAX as u64)?;

        // Narrower vectors win where they leave fewer work-items of a row to run alone.
        let steps = |level: usize| size[0] / LANES[level] + size[0] % LANES[level];
        let level = match best_level() {
            2 if steps(1) < steps(2) => 1,
            best => best,
        };
        let count = [0, 1, 2].map(|axis| shape.threads[axis] / size[axis]);
        let group = Group {
            id: [0; 3],
            size,
            count,
            dimensions: shape.dimensions as usize,
            printf: printf::print,
        };
        let failed = AtomicBool::new(false);
        pool::for_each(volume(count), |groups| {
            if run_groups(self.0[level], group, groups, arguments).is_err() {
                failed.store(true, Ordering::Relaxed);
            }
        });
        if failed.into_inner() { Err(Error::OutOfMemory) } else { Ok(()) }
    }
}

thread_local! {
    /// A thread's arguments, local memory and work-items' state, kept from launch to launch.
    static WORKSPACE: Cell<Option<Block>> = const { Cell::new(None) };
}

fn run_groups(
    entry: &Entry,
    mut group: Group,
    groups: Range<usize>,
    arguments: &[Argument],
) -> Result<()> {
    let room = |argument: &Argument| match argument {
        Argument::Value(bytes) => bytes.len().next_multiple_of(ALIGNMENT),
        Argument::Local(size) => size.next_multiple_of(ALIGNMENT),
        _ => 0,
    };
    let pointers_size = (arguments.len() * size_of::<usize>()).next_multiple_of(ALIGNMENT);
    let locals_at =
        (pointers_size + arguments.iter().map(room).sum::<usize>()).next_multiple_of(PAGE);
    let items_at = locals_at.saturating_add(entry.group_size.next_multiple_of(PAGE));
    let size = items_at.saturating_add(entry.item_size.saturating_mul(volume(group.size)));
    let kept = WORKSPACE.try_with(Cell::take).ok().flatten().filter(|block| block.size() >= size);
    let workspace = kept.map_or_else(|| Block::new(size, PAGE), Ok)?;

    let start = workspace.start();
    // SAFETY: the workspace is this thread's and has room for all that is placed in it. The launch
    // vouches for the kernel, holds its buffers, and the processor has the entry's instructions.
    unsafe {
        let (pointers, mut free) = (start.cast::<*mut u8>(), start.add(pointers_size));
        for (index, argument) in arguments.iter().enumerate() {
            if let Argument::Value(bytes) = argument {
                ptr::copy_nonoverlapping(bytes.as_ptr(), free, bytes.len());
            }
            pointers.add(index).write(if let Argument::Buffer(it) = argument {
                pointer(it)
            } else {
                free
            });
            free = free.add(room(argument));
        }
        let [across, down, _] = group.count;
        group.id =
            [groups.start % across, groups.start / across % down, groups.start / across / down];
        for _ in groups {
            (entry.run)(&group, pointers, start.add(locals_at), start.add(items_at));
            for axis in 0..3 {
                group.id[axis] += 1;
                if group.id[axis] < group.count[axis] {
                    break;
                }
                group.id[axis] = 0;
            }
        }
    }
    _ = WORKSPACE.try_with(|kept| kept.set(Some(workspace)));
    Ok(())
}

/// A kernel in Rust, since Miri runs no machine code.
#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;

    /// Each group passes a value through all of its local memory into its own element.
    unsafe extern "C" fn number(
        group: &Group,
        all: *const *mut u8,
        locals: *mut u8,
        items: *mut u8,
    ) {
        let ([x, y, _], [across, ..]) = (group.id, group.count);
        // SAFETY: the test passes these arguments, and its entry asks for these sizes.
        unsafe {
            let [out, value, local] = all.cast::<[*mut usize; 3]>().read();
            let last_item = items.cast::<usize>().add(volume(group.size) - 1);
            local.add(19).write(*value);
            locals.cast::<usize>().write(*local.add(19) + x);
            last_item.write(*locals.cast::<usize>() + 10 * y);
            out.add(y * across + x).write(*last_item);
        }
    }

    #[test]
    fn each_group_gets_its_id_its_arguments_and_room_of_its_own() -> Result<()> {
        static ENTRY: Entry = Entry {
            name: c"number".as_ptr(),
            run: number,
            local_size: 8,
            group_size: 8,
            item_size: 8,
        };
        let out = Device::cpu().zeroed::<usize>(6)?;
        let arguments = [Argument::buffer(&out), Argument::value(&100_usize), Argument::Local(160)];
        let shape =
            Shape { dimensions: 2, threads: [12, 2, 1], offset: [0; 3], group: Some([4, 1, 1]) };
        Function([&ENTRY; 3]).run("number", shape, &arguments)?;
        assert_eq!(out.to_vec()?, [100, 101, 102, 110, 111, 112]);
        Ok(())
    }
}
