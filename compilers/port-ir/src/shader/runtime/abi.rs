// The start of every crate of shaders: what it shares with `port-rt`, whose `cpu/table.rs` and
// `cpu/resources.rs` describe these structs.
//
// An `unsafe fn` of this runtime trusts the pointers that the generated code gives it, and that the
// offset of each active lane has passed its guard.
#![no_std]

use core::mem::{MaybeUninit, size_of, transmute};

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    extern "C" {
        fn abort() -> !;
    }
    // SAFETY: it takes nothing.
    unsafe { abort() }
}

#[repr(C)]
pub struct Table {
    version: usize,
    count: usize,
    levels: [*const Entry; 3],
    state_size: usize,
    initialize: extern "C" fn(usize),
    refused: usize,
    refusals: *const [*const u8; 2],
    checked: *const Table,
    sites: *const *const u8,
    variables: *const Variable,
    variable_count: usize,
}

#[repr(C)]
pub struct Variable {
    name: *const u8,
    element: usize,
    space: usize,
}

#[repr(C)]
pub struct Entry {
    name: *const u8,
    run: unsafe extern "C" fn(*mut u8, *mut u8, *mut u8, *mut u8),
    local_size: usize,
    group_size: usize,
    item_size: usize,
}

// SAFETY: both point only to constants.
unsafe impl Sync for Table {}
unsafe impl Sync for Entry {}

extern "C" fn initialize(_: usize) {}

#[repr(C)]
pub struct Group {
    id: [usize; 3],
    size: [usize; 3],
    count: [usize; 3],
    dimensions: usize,
    printf: unsafe extern "C" fn(*const u8, *const Printed, usize) -> i32,
    /// The id and the value of each specialisation constant that is set, up to an id of all ones.
    constants: *const [u64; 2],
    offset: [usize; 3],
    wide: usize,
    checks: *mut Checks,
}

#[repr(C)]
pub struct Printed {
    bytes: [u8; 128],
    size: usize,
}

#[repr(C)]
pub struct Checks {
    /// Takes an event, its site, the thread, a variable with its start and size, and a range of it.
    observe: unsafe extern "C" fn(*mut Checks, u32, u32, usize, u32, usize, usize, isize, usize),
}

/// A buffer, a texture, a sampler, or an array of those.
#[repr(C)]
pub struct Resource {
    start: *mut u8,
    size: usize,
}

#[inline(always)]
pub unsafe fn group<'a>(group: *mut u8) -> &'a Group {
    &*(group as *const Group)
}

#[inline(always)]
pub unsafe fn group_id(of: *mut u8, axis: u32) -> u32 {
    group(of).id[axis as usize] as u32
}

#[inline(always)]
pub unsafe fn group_count(of: *mut u8, axis: u32) -> u32 {
    group(of).count[axis as usize] as u32
}

#[inline(always)]
pub unsafe fn grid_offset(of: *mut u8, axis: u32) -> u32 {
    group(of).offset[axis as usize] as u32
}

#[inline(always)]
pub unsafe fn is_checked(of: *mut u8) -> bool {
    !group(of).checks.is_null()
}

#[inline]
pub unsafe fn specialised(of: *mut u8, id: u32, default: u64) -> u64 {
    let mut next = group(of).constants;
    while (*next)[0] != id as u64 && (*next)[0] != u64::MAX {
        next = next.add(1);
    }
    if (*next)[0] == u64::MAX { default } else { (*next)[1] }
}

#[inline(always)]
pub unsafe fn argument(arguments: *mut u8, index: u32) -> *mut u8 {
    *(arguments as *const *mut u8).add(index as usize)
}

/// An empty resource follows the last member of an array.
#[inline(always)]
pub unsafe fn member(array: *mut u8, index: u32) -> *mut u8 {
    start(array).add(index.min(size(array)) as usize * size_of::<Resource>())
}

#[inline(always)]
pub unsafe fn start(resource: *mut u8) -> *mut u8 {
    (*(resource as *const Resource)).start
}

#[inline(always)]
pub unsafe fn size(resource: *mut u8) -> u32 {
    (*(resource as *const Resource)).size as u32
}

#[inline(always)]
pub fn advance(pointer: *mut u8, bytes: u32) -> *mut u8 {
    pointer.wrapping_add(bytes as usize)
}

/// The entry of a shader whose groups start with zeros in all that they might read unwritten.
macro_rules! entry {
    ($run_group:ident, $name:expr, $shared:literal, $kept:literal, $item_size:literal) => {
        unsafe extern "C" fn run(group: *mut u8, arguments: *mut u8, shared: *mut u8, items: *mut u8) {
            shared.write_bytes(0, $shared);
            items.write_bytes(0, $kept);
            $run_group(group, arguments, shared, items);
        }
        pub const ENTRY: Entry =
            Entry { name: $name, run, local_size: $shared, group_size: $shared, item_size: $item_size };
    };
}
