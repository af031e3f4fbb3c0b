//! What checked code tells of. `port-ir` has the same numbers, with their meanings, in `checks.rs`.

use std::ffi::{CStr, c_char};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
#[expect(dead_code, reason = "the kernel's code makes them")]
pub(super) enum Event {
    Read,
    Write,
    WriteTexel,
    AtomicRead,
    AtomicWrite,
    AtomicStore,
    ReadLanes,
    Update,
    Copy,
    Paste,
    Declare,
    Barrier,
    Fence,
    Unwritten,
    ReadPast,
    WritePast,
    WriteOffImage,
    Misaligned,
}

/// The flags of a barrier.
pub(super) const LOCAL_FENCE: usize = 1;
pub(super) const GLOBAL_FENCE: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(usize)]
#[expect(dead_code, reason = "the kernel's table has them")]
pub(super) enum Space {
    Private,
    Local,
    Global,
    Constant,
}

#[repr(C)]
pub(in crate::compute::cpu) struct Variable {
    name: *const c_char,
    /// The bytes of each element; zero if it is no array.
    pub(super) element: usize,
    pub(super) space: Space,
}

/// What the numbers in events stand for.
#[derive(Clone, Copy)]
#[repr(C)]
pub(in crate::compute::cpu) struct Names {
    sites: *const *const c_char,
    pub(super) variables: *const Variable,
    pub(super) variable_count: usize,
}

// SAFETY: it points only to constants.
unsafe impl Send for Names {}
// SAFETY: as above.
unsafe impl Sync for Names {}

/// One event, as the code passes it. For one that is no access, `offset` is its number and `size`
/// that number's limit.
#[derive(Clone, Copy)]
pub(super) struct Observation {
    pub event: Event,
    pub site: u32,
    /// The thread's index in its group.
    pub thread: usize,
    pub variable: usize,
    pub start: usize,
    pub size: usize,
    pub offset: isize,
    pub bytes: usize,
}

impl Event {
    #[inline(always)]
    pub fn writes(self) -> bool {
        use Event::{AtomicStore, AtomicWrite, Paste, Write, WritePast, WriteTexel};
        matches!(self, Write | WriteTexel | AtomicWrite | AtomicStore | Paste | WritePast)
    }

    #[inline(always)]
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::AtomicWrite | Self::AtomicStore)
    }
}

impl Names {
    /// The file and the line of a site that the code has told of; none for site 0.
    pub(super) fn site(self, site: u32) -> Option<String> {
        (site > 0).then(|| {
            // SAFETY: the code's sites are in its table, as C strings.
            unsafe { CStr::from_ptr(*self.sites.add(site as usize)) }.to_string_lossy().into_owned()
        })
    }

    /// None for 0, and for the number in a pointer that arithmetic has ruined.
    #[inline(always)]
    pub(super) fn variable(self, number: usize) -> Option<&'static Variable> {
        if number > 0 && number < self.variable_count {
            // SAFETY: the table has so many, and is never unloaded.
            Some(unsafe { &*self.variables.add(number) })
        } else {
            None
        }
    }
}

impl Variable {
    pub(super) fn name(&self) -> String {
        // SAFETY: it is a C string of the table.
        unsafe { CStr::from_ptr(self.name) }.to_string_lossy().into_owned()
    }
}
