//! The machine code that `port-build` linked into the program, and how a launch runs it.

use super::checks::{Checks, Names, Setting};
use super::image;
use super::memory::{ALIGNMENT, Block, pointer};
use super::pace::Pace;
use super::printf;
use super::resources::{self, Resources};
use super::table::{Entry, Group, Table};
use crate::compute::backend::{
    Argument, Code, Constant, EntryPoint, Error, Kernel, Result, Shape, check_group, check_local,
    pool, volume,
};
use std::cell::Cell;
use std::ops::{Range, RangeInclusive};
use std::ptr;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

pub(super) const NAME: &str = "Port CPU";
pub(super) const MAX_GROUP: usize = 4096;
pub(super) const MAX_LOCAL_MEMORY: u64 = 4 << 20;
/// The work-items that each level of instructions runs side by side: baseline, AVX2 and AVX-512.
const LANES: [usize; 3] = [1, 8, 16];
/// The alignment of the parts of a workspace.
const PAGE: usize = 4096;

/// An entry point of a loaded module.
pub(super) struct Function {
    /// Its code at each level of instructions, or why it has none.
    entries: Result<[&'static Entry; 3], String>,
    /// The program's own variables; none for code of the first version, which also has no offsets.
    state: Option<Arc<Block>>,
    /// A shader's specialisation constants; none for OpenCL C.
    constants: Option<Vec<[u64; 2]>>,
    /// What its reports name, if its code checks itself.
    names: Option<Names>,
    pace: Pace,
}

fn refusal(name: &str, reason: &str) -> Error {
    Error::unsupported(NAME, format!("it cannot run `{name}`: {reason}"))
}

/// The table of `kernel` for the plain or the checked device, if any of its entry points can run.
pub(super) fn find(kernel: &Kernel, is_checked: bool) -> Result<Table> {
    let refuse = |reason: &str| refusal(&kernel.name, reason);
    let mut table = Table::new(kernel.cpu.clone().map_err(|reason| refuse(&reason))?)
        .ok_or_else(|| refuse("a later release of port-build compiled it; use that of port-rt"))?;
    if is_checked {
        let remedy = "it has no code for the checked device; add `.checked(true)` in build.rs, as a debug build from source does by itself";
        table = table.checked().ok_or_else(|| refuse(remedy))?;
    }
    let usable = |name: &str| {
        let [entry, ..] = table.find(name).map_err(|reason| refuse(&reason))?;
        check_local(name, entry.local_size as u64, &[], MAX_LOCAL_MEMORY)
    };
    let results = kernel.entry_points.iter().map(|entry| usable(&entry.name));
    results
        .reduce(|first, next| first.or_else(|error| next.map_err(|_| error)))
        .unwrap_or(Ok(()))?;
    Ok(table)
}

/// The function for each entry point of `kernel`, with fresh variables.
pub(super) fn load(
    kernel: &Kernel,
    constants: &[Constant],
    is_checked: bool,
) -> Result<Vec<Function>> {
    let table = find(kernel, is_checked)?;
    let state = Arc::new(Block::new(table.state_size(), PAGE)?);
    // SAFETY: the block is new, and of that size.
    unsafe { table.initialize(state.start()) };
    let state = table.is_current().then_some(state);
    let function = |name: &str| Function {
        entries: table.find(name),
        state: state.clone(),
        constants: matches!(kernel.code, Code::Spirv(_)).then(|| resources::constants(constants)),
        names: table.names(),
        pace: Pace::default(),
    };
    Ok(kernel.entry_points.iter().map(|entry| function(&entry.name)).collect())
}

/// The fewest and the most lanes of a shader's wave, unless it demands a number.
pub(super) fn wave_sizes() -> RangeInclusive<u32> {
    LANES[1] as u32..=LANES[best_level().max(1)] as u32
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
    /// With `watches`, this is the checked device.
    pub fn run(
        &self,
        entry: &EntryPoint,
        shape: Shape,
        arguments: &[Argument],
        watches: bool,
    ) -> Result<()> {
        let (name, is_shader) = (&*entry.name, self.constants.is_some());
        let entries = self.entries.as_ref().map_err(|reason| refusal(name, reason))?;
        if shape.offset != [0; 3] && self.state.is_none() {
            return Err(refusal(name, "its prebuilt code is too old for a grid with an offset"));
        }
        let size = shape.group.unwrap_or_else(|| choose_group(shape.threads));
        check_group(name, size, [MAX_GROUP; 3], MAX_GROUP)?;
        check_local(name, entries[0].local_size as u64, arguments, MAX_LOCAL_MEMORY)?;
        let threads = volume(shape.threads) as u64;
        Error::check_limit(format_args!("the threads of `{name}`"), threads, isize::MAX as u64)?;
        for axis in (0..3).filter(|_| is_shader) {
            let what = format_args!("the threads of `{name}` in dimension {axis}");
            Error::check_limit(
                what,
                (shape.offset[axis] + shape.threads[axis]) as u64,
                u32::MAX.into(),
            )?;
        }
        let resources = is_shader.then(|| Resources::new(entry, arguments)).transpose()?;
        let arguments = resources.as_ref().map_or(arguments, |it| &it.arguments);

        // Narrower vectors win where they leave fewer work-items of a row to run alone. For a
        // size that the kernel requires, the build has made that choice.
        let steps = |level: usize| size[0] / LANES[level] + size[0] % LANES[level];
        let level = match best_level() {
            2 if !is_shader && entry.group_size.is_none() && steps(1) < steps(2) => 1,
            best => best,
        };
        let count = [0, 1, 2].map(|axis| shape.threads[axis] / size[axis]);
        let group = Group {
            id: [0; 3],
            size,
            count,
            dimensions: shape.dimensions as usize,
            printf: if is_shader { printf::print_numbers } else { printf::print },
            state: match (&self.constants, &self.state) {
                (Some(constants), _) => constants.as_ptr().expose_provenance(),
                (None, state) => {
                    state.as_ref().map_or(0, |state| state.start().expose_provenance())
                }
            },
            offset: shape.offset,
            wide: size[0],
            checks: 0,
        };
        // A shader guards itself, so only the checked device need hear from it.
        let names = self.names.filter(|_| watches || !is_shader);
        let setting = names.map(|names| Setting {
            entry_point: name,
            names,
            is_shader,
            shape,
            group_size: size,
        });
        let spacing =
            self.pace.plan(if is_shader || setting.is_some() { 0 } else { volume(count) });
        let failure = OnceLock::new();
        let run = |groups: Range<usize>| {
            let checks = setting.map(|it| Checks::new(it, arguments, watches)).transpose();
            let ran = checks.and_then(|checks| {
                run_groups(entries[level], group, groups, arguments, (&self.pace, spacing), checks)
            });
            ran.unwrap_or_else(|error| _ = failure.set(error));
        };
        if watches {
            run(0..volume(count));
        } else {
            pool::for_each(volume(count), |groups| failure.get().map_or_else(|| run(groups), drop));
        }
        failure.into_inner().map_or(Ok(()), Err)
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
    (pace, spacing): (&Pace, Option<usize>),
    mut checks: Option<Checks<'_>>,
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
            pointers.add(index).write(match argument {
                Argument::Buffer(region) => pointer(region),
                Argument::Image(image) => image::argument(image),
                Argument::Sampler(sampler) => {
                    ptr::without_provenance_mut(image::sampler_bits(sampler))
                }
                _ => free,
            });
            free = free.add(room(argument));
        }
        let [across, down, _] = group.count;
        group.id =
            [groups.start % across, groups.start / across % down, groups.start / across / down];
        let mut run = |is_wide: bool, checks: usize| {
            (group.wide, group.checks) = (if is_wide { group.size[0] } else { 0 }, checks);
            (entry.run)(&group, pointers, start.add(locals_at), start.add(items_at));
            for axis in 0..3 {
                group.id[axis] += 1;
                if group.id[axis] < group.count[axis] {
                    break;
                }
                group.id[axis] = 0;
            }
        };
        for index in groups {
            if let Some(checks) = &mut checks {
                checks.around(index, |address| run(false, address))?;
            } else if let Some(is_wide) = spacing.and_then(|it| pace.trial(index, it)) {
                let started = Instant::now();
                run(is_wide, 0);
                pace.record(is_wide, started.elapsed());
            } else {
                run(pace.is_wide(), 0);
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
        let shape = Shape {
            dimensions: 2,
            threads: [12, 2, 1],
            asked: [12, 2, 1],
            offset: [0; 3],
            group: Some([4, 1, 1]),
        };
        let entry = EntryPoint {
            name: "number".into(),
            group_size: None,
            wave_size: None,
            is_safe: false,
            parameters: Vec::new(),
        };
        Function {
            entries: Ok([&ENTRY; 3]),
            state: None,
            constants: None,
            names: None,
            pace: Pace::default(),
        }
        .run(&entry, shape, &arguments, false)?;
        assert_eq!(out.to_vec()?, [100, 101, 102, 110, 111, 112]);
        Ok(())
    }
}
