//! A kernel's code and entry points, as generated code describes them.

use super::image::Dimension;
use super::slot::Slot;
use bytemuck::Pod;
use std::borrow::Cow;
use std::ffi::c_void;

pub type Text = Cow<'static, str>;

/// A kernel's code, and how to call it.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: Text,
    /// The index of its combination of tunables.
    pub variant: usize,
    /// Those that can be launched.
    pub entry_points: Vec<EntryPoint>,
    pub code: Code,
    /// The CPU device's code, or the reason why there is none.
    pub cpu: Result<&'static CpuTable, Text>,
}

#[derive(Clone, Debug)]
pub enum Code {
    /// A module for each entry point.
    Spirv(Vec<Cow<'static, [u32]>>),
    OpenCl(OpenClCode),
}

#[derive(Clone, Debug)]
pub struct OpenClCode {
    pub sources: Vec<File>,
    pub headers: Vec<File>,
    pub options: Text,
}

/// The only symbol that a kernel's machine code exports.
#[derive(Debug)]
#[repr(C)]
pub struct CpuTable {
    pub(crate) version: usize,
    pub(crate) count: usize,
    /// `count` entries for each level of instructions, which only the CPU device looks into.
    pub(crate) levels: [*const c_void; 3],
}

// SAFETY: it points only to constants.
unsafe impl Sync for CpuTable {}

#[derive(Clone, Debug, Hash)]
pub struct File {
    pub name: Text,
    pub text: Cow<'static, [u8]>,
}

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: Text,
    pub group_size: Option<[u32; 3]>,
    pub wave_size: Option<u32>,
    /// Whether it is guarded, so that no arguments can make it touch other memory.
    pub is_safe: bool,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Text,
    pub kind: Kind,
    pub slot: Slot,
    pub count: Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A value of `unpadded` bytes, which the device takes padded with zeros to `size`.
    Value {
        size: usize,
        unpadded: usize,
    },
    /// `align` is that of its elements.
    Buffer {
        writable: bool,
        align: usize,
    },
    UniformBuffer,
    Local,
    /// `format` is SPIR-V's number for the format that the kernel demands; 0 for any.
    Image {
        dimension: Dimension,
        writable: bool,
        format: u32,
    },
    Sampler,
    ComparisonSampler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    Array(u32),
    Unbounded,
}

/// The value of a specialisation constant.
#[derive(Clone, Debug, Hash)]
pub struct Constant {
    pub id: u32,
    pub bytes: Vec<u8>,
}

impl Constant {
    pub fn new<T: Pod>(id: u32, value: T) -> Self {
        Self { id, bytes: bytemuck::bytes_of(&value).to_vec() }
    }
}

impl EntryPoint {
    /// A binding of set 0 that comes after all of its own.
    pub(crate) fn free_binding(&self) -> u32 {
        let after = |parameter: &Parameter| match parameter.slot {
            Slot::Descriptor { set: 0, binding } | Slot::Uniform { set: 0, binding, .. } => {
                binding.saturating_add(1)
            }
            _ => 0,
        };
        self.parameters.iter().map(after).max().unwrap_or(0)
    }
}

impl Kind {
    pub(crate) fn is_writable(self) -> bool {
        matches!(self, Self::Buffer { writable: true, .. } | Self::Image { writable: true, .. })
    }
}
