//! What a shader binds, for those who make their own pipelines.

use super::backend::Slot;

/// One binding of a shader, as the generated `resources` module lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resource {
    /// Its name in the source.
    pub name: &'static str,
    /// A [`Slot::Descriptor`], or a [`Slot::PushConstant`] for all of those.
    pub slot: Slot,
    /// What is bound there.
    pub kind: ResourceKind,
    /// Whether the shader may write it.
    pub writable: bool,
    /// The bytes of a block of constants, or of each element of a buffer. Otherwise 0.
    pub size: u64,
    /// SPIR-V's number for the image format that the shader declares; 0 for any.
    pub format: u32,
    /// The descriptors of an array of resources, or 0 if it takes any number. Otherwise 1.
    pub count: u32,
}

/// What a [`Resource`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ResourceKind {
    /// A `cbuffer` or a `ConstantBuffer<T>`: Vulkan's uniform buffer.
    ConstantBuffer,
    /// The push constants.
    PushConstants,
    /// A structured or byte-address buffer: Vulkan's storage buffer.
    Buffer,
    /// A `Buffer<T>`: Vulkan's uniform texel buffer, or its storage texel buffer if it is writable.
    TypedBuffer,
    /// A texture: Vulkan's sampled image, or its storage image if it is writable.
    Image,
    /// A `SamplerState`.
    Sampler,
    /// A `SamplerComparisonState`.
    ComparisonSampler,
    /// Something that Port does not bind, such as an input attachment.
    Other,
}

impl Resource {
    #[doc(hidden)]
    pub const fn new(
        name: &'static str,
        slot: Slot,
        kind: ResourceKind,
        writable: bool,
        size: u64,
        format: u32,
        count: u32,
    ) -> Self {
        Self { name, slot, kind, writable, size, format, count }
    }
}
