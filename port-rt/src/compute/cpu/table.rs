//! The table that `port-build` linked into the program. `port-ir` writes these structs in
//! `cpu/table.rs`, and reads a [`Group`] in `passes/abi.rs`.

use super::checks::Names;
use super::printf;
use crate::compute::backend::CpuTable;
use std::ffi::{CStr, c_char};
use std::{ptr, slice};

/// Each version only adds to the end of the table and of a group, so earlier code still runs.
const VERSION: usize = 3;

/// What follows a [`CpuTable`] from version 2 on.
#[repr(C)]
struct Sequel {
    state_size: usize,
    initialize: unsafe extern "C" fn(state: usize),
    refused: usize,
    /// The name of each entry point that it lacks, and the reason.
    refusals: *const [*const c_char; 2],
}

/// What follows that from version 3 on.
#[repr(C)]
struct ForChecks {
    /// The table whose code checks itself, which may be this one.
    checked: Option<&'static CpuTable>,
    names: Names,
}

#[repr(C)]
pub(super) struct Entry {
    pub name: *const c_char,
    /// Runs one group. An argument is the pointer itself, or else points to the value.
    pub run:
        unsafe extern "C" fn(&Group, arguments: *const *mut u8, locals: *mut u8, items: *mut u8),
    /// The bytes of its `local` variables.
    pub local_size: usize,
    /// The bytes that it needs at `locals`, and at `items` for each work-item.
    pub group_size: usize,
    pub item_size: usize,
}

// SAFETY: it points only to constants.
unsafe impl Sync for Entry {}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Group {
    pub id: [usize; 3],
    pub size: [usize; 3],
    pub count: [usize; 3],
    pub dimensions: usize,
    pub printf: printf::Function,
    /// The address of the program's own variables, or of a shader's specialisation constants.
    pub state: usize,
    pub offset: [usize; 3],
    /// How many work-items of a row may run side by side: all or none.
    pub wide: usize,
    /// The address of the `Checks`; zero where a shader runs without.
    pub checks: usize,
}

/// A table of a known version.
#[derive(Clone, Copy)]
pub(super) struct Table {
    head: &'static CpuTable,
    sequel: Option<&'static Sequel>,
}

impl Table {
    pub fn new(head: &'static CpuTable) -> Option<Self> {
        let after = ptr::with_exposed_provenance::<Sequel>(
            ptr::from_ref(head).addr() + size_of::<CpuTable>(),
        );
        // SAFETY: in these versions, a sequel follows in the same constant, which Rust did not make.
        let sequel = (2..=VERSION).contains(&head.version).then(|| unsafe { &*after });
        (1..=VERSION).contains(&head.version).then_some(Self { head, sequel })
    }

    fn for_checks(self) -> Option<&'static ForChecks> {
        let after = ptr::from_ref(self.sequel?).addr() + size_of::<Sequel>();
        // SAFETY: in this version, that too follows in the same constant.
        (self.head.version >= 3).then(|| unsafe { &*ptr::with_exposed_provenance(after) })
    }

    /// The same kernel in code that checks itself.
    pub fn checked(self) -> Option<Self> {
        Self::new(self.for_checks()?.checked?)
    }

    /// What its reports name, if it is that code itself.
    pub fn names(self) -> Option<Names> {
        self.for_checks()
            .filter(|it| it.checked.is_some_and(|it| ptr::eq(it, self.head)))
            .map(|it| it.names)
    }

    /// Whether its code takes a grid's offset.
    pub fn is_current(self) -> bool {
        self.sequel.is_some()
    }

    /// The entry point `name` at each level of instructions, or why there is none.
    pub fn find(self, name: &str) -> Result<[&'static Entry; 3], String> {
        // SAFETY: the lists are as long as the table says, and their texts are C strings.
        unsafe {
            let is_named = |text| CStr::from_ptr(text).to_bytes() == name.as_bytes();
            let levels = self
                .head
                .levels
                .map(|it| slice::from_raw_parts(it.cast::<Entry>(), self.head.count));
            if let Some(index) = levels[0].iter().position(|entry| is_named(entry.name)) {
                return Ok(levels.map(|entries| &entries[index]));
            }
            let refusals =
                self.sequel.map_or(&[][..], |it| slice::from_raw_parts(it.refusals, it.refused));
            Err(match refusals.iter().find(|[name, _]| is_named(*name)) {
                Some([_, reason]) => CStr::from_ptr(*reason).to_string_lossy().into_owned(),
                None => format!("`{name}` was not compiled for it"),
            })
        }
    }

    /// The bytes of the program's own variables.
    pub fn state_size(self) -> usize {
        self.sequel.map_or(0, |it| it.state_size)
    }

    /// # Safety
    /// `state` must be [`state_size`](Self::state_size) bytes, aligned for any type, that nothing else uses.
    pub unsafe fn initialize(self, state: *mut u8) {
        // SAFETY: the caller vouches for the memory, and the code touches no other.
        unsafe {
            state.write_bytes(0, self.state_size());
            self.sequel.into_iter().for_each(|it| (it.initialize)(state.expose_provenance()));
        }
    }
}
