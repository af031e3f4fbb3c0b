//! What generated code tells the runtime. None of it is a stable interface.

use super::region::Region;
use super::{Local, Sampler, Slice};
use bytemuck::Pod;
use std::borrow::Cow;

pub use super::Slot;
pub use super::cpu::Table as CpuTable;
pub use super::image::{Dimension, RawImage};
pub use super::module::Module;

pub type Text = Cow<'static, str>;

/// A kernel's code, and how to call it.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: Text,
    /// Those that can be launched.
    pub entry_points: Vec<EntryPoint>,
    pub code: Code,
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
    /// The CPU device's code, or the reason why there is none.
    pub cpu: Result<&'static CpuTable, Text>,
}

#[derive(Clone, Debug, Hash)]
pub struct File {
    pub name: Text,
    pub text: Cow<'static, [u8]>,
}

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: Text,
    pub group_size: Option<[u32; 3]>,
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
    /// A value of which the device takes `size` bytes. A shorter argument is padded with zeros.
    Value {
        size: usize,
    },
    Buffer {
        writable: bool,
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

/// What is passed for a [`Parameter`].
#[derive(Clone, Debug)]
pub enum Argument {
    Value(Vec<u8>),
    Buffer(Region),
    /// So many bytes of local memory.
    Local(usize),
    Image(RawImage),
    Sampler(Sampler),
    Array(Vec<Argument>),
}

impl Argument {
    pub fn value<T: Pod>(value: &T) -> Self {
        Self::Value(bytemuck::bytes_of(value).to_vec())
    }

    pub fn buffer<T: Pod>(slice: &Slice<T>) -> Self {
        Self::Buffer(slice.region().clone())
    }

    pub fn local<T>(local: &Local<T>) -> Self {
        Self::Local(local.len().saturating_mul(size_of::<T>()))
    }

    pub fn image<D>(image: &(impl super::image::AnyImage<D> + ?Sized)) -> Self {
        Self::Image(image.raw().clone())
    }

    /// The members of an array, or else the argument itself.
    pub(crate) fn members(&self) -> &[Self] {
        match self {
            Self::Array(members) => members,
            single => std::slice::from_ref(single),
        }
    }

    pub(crate) fn members_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Array(members) => members,
            single => std::slice::from_mut(single),
        }
    }
}

impl Kind {
    pub(crate) fn is_writable(self) -> bool {
        matches!(self, Self::Buffer { writable: true } | Self::Image { writable: true, .. })
    }
}
