//! What checked code tells the runtime, in either language. `port-rt` has the same numbers in
//! `cpu/checks/event.rs`.

use std::collections::HashMap;

/// OpenCL's flags of a barrier, which both languages tell of theirs by.
pub(crate) const LOCAL_FENCE: u32 = 1;
pub(crate) const GLOBAL_FENCE: u32 = 2;

/// Whether code checks itself, and if not, which does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checked<'a> {
    /// The checked device cannot run the kernel.
    Never,
    /// This code checks itself.
    Itself,
    /// The table of this symbol has the same kernel with checks.
    Beside(&'a str),
}

/// What a thread does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    Read,
    Write,
    /// A write whose value is not in memory by the next event.
    WriteTexel,
    AtomicRead,
    /// An atomic update, which reads too.
    AtomicWrite,
    /// An atomic store or exchange.
    AtomicStore,
    /// A read of a vector, of which only some lanes may matter.
    ReadLanes,
    /// A read of bytes that need not have been written, such as those beside a lane that is set.
    Update,
    /// A read that only passes the bytes on, written or not.
    Copy,
    /// A write of what the last [`Copy`](Self::Copy) has read.
    Paste,
    /// A private variable starts its life.
    Declare,
    Barrier,
    Fence,
    /// It uses a variable that is kept in registers, and that nothing has written.
    Unwritten,
    /// A shader's index is past the end of an array.
    ReadPast,
    WritePast,
    /// A shader writes outside an image.
    WriteOffImage,
    Misaligned,
}

/// Where a variable lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    Private,
    Local,
    Global,
    /// Nothing writes it during a launch.
    Constant,
}

/// Something that a report may name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variable {
    pub name: String,
    /// The bytes of each of its elements; zero if it is no array.
    pub element: u64,
    pub space: Space,
}

/// The source lines and variables of a module, by their numbers. Zero stands for none.
pub(crate) struct Names {
    pub sites: Vec<String>,
    pub variables: Vec<Variable>,
    known_sites: HashMap<String, u32>,
}

impl Default for Names {
    fn default() -> Self {
        let none = Variable { name: String::new(), element: 0, space: Space::Constant };
        Self { sites: vec![String::new()], variables: vec![none], known_sites: HashMap::new() }
    }
}

impl Names {
    pub fn site(&mut self, file: &str, line: u32) -> u32 {
        *self.known_sites.entry(format!("{file}:{line}")).or_insert_with_key(|text| {
            self.sites.push(text.clone());
            self.sites.len() as u32 - 1
        })
    }

    pub fn variable(&mut self, variable: Variable) -> u32 {
        self.variables.push(variable);
        self.variables.len() as u32 - 1
    }
}
