//! Work for a device, once it has been checked.

use super::handle::Handle;
use super::image::{Patch, RawImage};
use super::kernel::{EntryPoint, Parameter};
use super::region::Region;
use super::sampler::Sampler;
use std::sync::Arc;

/// What is passed for a parameter.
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

/// An entry point that is ready to launch.
pub(crate) struct Pipeline {
    pub entry: EntryPoint,
    pub handle: Handle,
    /// Whether it is HLSL, whose grid is filled up to whole groups.
    pub is_shader: bool,
    pub role: Role,
}

impl Pipeline {
    /// Those that a caller has arguments for.
    #[cfg(feature = "dynamic")]
    pub fn parameters(&self) -> &[Parameter] {
        let all = &self.entry.parameters;
        &all[..all.len() - usize::from(self.role == Role::Prints)]
    }
}

/// What a pipeline has to do with its device's log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Silent,
    /// It takes the log after the parameters of its source.
    Prints,
    /// It is Port's own, and checks the counts of an indirect grid.
    Limits,
}

/// How many threads a launch starts.
#[derive(Clone)]
pub(crate) enum Extent {
    Direct(Shape),
    /// The counts of groups are three `u32` in device memory.
    Indirect {
        counts: Region,
        group: [usize; 3],
    },
}

/// A grid that is not empty, and whose group divides it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub dimensions: u32,
    pub threads: [usize; 3],
    /// Those of them that were asked for. The others only fill their groups.
    pub asked: [usize; 3],
    /// The id of the first thread. That of the last fits a `usize` too.
    pub offset: [usize; 3],
    /// None leaves the choice to the device.
    pub group: Option<[usize; 3]>,
}

impl Shape {
    /// The grid of `counts` groups; none if that is empty.
    pub fn of_groups(counts: [u32; 3], group: [usize; 3]) -> Option<Self> {
        let threads = [0, 1, 2].map(|axis| group[axis].saturating_mul(counts[axis] as usize));
        let dimensions = threads.iter().rposition(|&n| n > 1).map_or(1, |axis| axis as u32 + 1);
        (!threads.contains(&0)).then_some(Self {
            dimensions,
            threads,
            asked: threads,
            offset: [0; 3],
            group: Some(group),
        })
    }
}

#[derive(Clone)]
pub(crate) struct Launch {
    pub pipeline: Arc<Pipeline>,
    pub extent: Extent,
    /// One for each parameter, of its kind and size; buffers are aligned.
    pub arguments: Vec<Argument>,
}

impl Launch {
    /// Each argument, or each member of one that is an array, with its parameter.
    pub fn members(&self) -> impl Iterator<Item = (&Parameter, &Argument)> {
        let arguments = self.pipeline.entry.parameters.iter().zip(&self.arguments);
        arguments.flat_map(|(parameter, all)| all.members().iter().map(move |it| (parameter, it)))
    }

    /// Each buffer among the arguments, with its parameter.
    pub fn buffers(&self) -> impl Iterator<Item = (&Parameter, &Region)> {
        self.members().filter_map(|(parameter, member)| match member {
            Argument::Buffer(region) => Some((parameter, region)),
            _ => None,
        })
    }
}

/// Work for a device's queue. Its regions belong to that device; those of a transfer are not empty.
#[derive(Clone)]
pub(crate) enum Command {
    Launch(Launch),
    /// The regions have one size and do not overlap. At most one is pinned.
    Copy {
        from: Region,
        to: Region,
    },
    /// The region starts and ends at a multiple of four bytes.
    Fill {
        to: Region,
        word: u32,
    },
    /// The region starts at a multiple of four bytes and of the texel's size.
    CopyToImage {
        from: Region,
        to: Patch,
    },
    /// The same holds for this region.
    CopyFromImage {
        from: Patch,
        to: Region,
    },
    /// The patches have one size, shape and format, and lie in different images.
    CopyImage {
        from: Patch,
        to: Patch,
    },
}

impl Command {
    pub fn may_log(&self) -> bool {
        matches!(self, Self::Launch(launch) if launch.pipeline.role != Role::Silent)
    }

    pub fn uses_mapped_buffer(&self) -> bool {
        match self {
            Self::Launch(launch) => {
                matches!(&launch.extent, Extent::Indirect { counts, .. } if counts.is_mapped())
                    || launch.buffers().any(|(_, region)| region.is_mapped())
            }
            Self::CopyImage { .. } => false,
            Self::Copy { from, to } => from.is_mapped() || to.is_mapped(),
            Self::Fill { to: region, .. }
            | Self::CopyToImage { from: region, .. }
            | Self::CopyFromImage { to: region, .. } => region.is_mapped(),
        }
    }
}
