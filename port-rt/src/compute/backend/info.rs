//! What a device is, and what it allows.

use std::fmt;
use std::ops::RangeInclusive;

/// What is known of a device before it is opened.
#[derive(Clone, Debug)]
pub(crate) struct Info {
    pub name: String,
    /// Tells this device and driver from any other, for the cache.
    pub identity: String,
    pub api: Api,
    pub kind: DeviceKind,
    pub limits: Limits,
    pub extensions: Vec<String>,
    /// A buffer argument must start at a multiple of this.
    pub buffer_alignment: usize,
    /// The same for a constant buffer.
    pub uniform_alignment: usize,
    /// Whether it has shared virtual memory.
    pub shares_memory: bool,
}

/// How much a device allows.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The threads of a group, in all.
    pub group_threads: usize,
    /// The threads of a group in each dimension.
    pub group_size: [usize; 3],
    /// The bytes of `groupshared` or `local` memory of a group.
    pub local_memory: u64,
    /// The fewest and the most lanes of a wave, if it has waves and its driver tells.
    pub wave_size: Option<RangeInclusive<u32>>,
    /// The bytes of all its memory.
    pub memory: u64,
    /// The bytes of the largest buffer.
    pub buffer_size: u64,
}

/// How a device is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    /// A Vulkan driver, which runs HLSL.
    Vulkan,
    /// An OpenCL driver, which runs OpenCL C.
    OpenCl,
    /// No driver: OpenCL C that was compiled into this program.
    Cpu,
    /// wgpu, which runs HLSL through Metal, Direct3D, Vulkan or OpenGL.
    Wgpu,
}

/// What a device is, from the most to the least preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU with memory of its own.
    DiscreteGpu,
    /// A GPU that shares the host's memory.
    IntegratedGpu,
    /// An accelerator, or a virtual GPU.
    Other,
    /// The host's processor.
    Cpu,
}

impl Api {
    /// Whether its driver takes HLSL's code, and no other.
    pub(crate) fn takes_spirv(self) -> bool {
        matches!(self, Self::Vulkan | Self::Wgpu)
    }
}

impl DeviceKind {
    /// Whether it is a GPU of either kind.
    pub fn is_gpu(self) -> bool {
        matches!(self, Self::DiscreteGpu | Self::IntegratedGpu)
    }
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Vulkan => "Vulkan",
            Self::OpenCl => "OpenCL",
            Self::Cpu => "CPU",
            Self::Wgpu => "wgpu",
        })
    }
}
