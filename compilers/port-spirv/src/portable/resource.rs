//! What an adapted module binds, and what it must know of that.

use port_model::{Binding, Dimension, Scalar};

/// The resource of the source that one of the adapted module stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    /// None for the push constants, which become a constant buffer.
    pub binding: Option<Binding>,
    /// Its place in an array of resources.
    pub element: u32,
    /// A sampler may share its binding with an image.
    pub is_sampler: bool,
}

/// What the code must know of something that is bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Argument {
    /// SPIR-V's number for the format of an image or a typed buffer; 0 for the declared one.
    pub format: u32,
    /// The texels that fill the last word of a typed buffer, and are not part of it.
    pub spare_texels: u32,
    /// The buffer has no elements. wgpu cannot bind such a one, so any other stands in.
    pub is_empty: bool,
    /// The buffer is written under another name, so wgpu wants it writable under this one too.
    pub is_written: bool,
    /// The sampler's coordinates count texels.
    pub in_texels: bool,
}

/// One binding of an adapted module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resource {
    /// What is bound there.
    pub origin: Origin,
    /// How.
    pub usage: Use,
}

/// How a [`Resource`] is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// A constant buffer.
    Uniform {
        /// Its bytes, a multiple of 16.
        size: u64,
    },
    /// A storage buffer.
    Storage {
        /// Whether it is bound for writing.
        writes: bool,
        /// The fewest bytes that can be bound.
        size: u64,
    },
    /// An image that is sampled or fetched.
    Texture {
        /// Its axes, and whether it has layers. One axis has become two, with a height of one.
        shape: (Dimension, bool),
        /// What reads give; none if they compare depths.
        sample: Option<Scalar>,
        /// Whether it has several samples a texel.
        multisampled: bool,
        /// Whether a sampler reads it.
        is_sampled: bool,
    },
    /// A storage image.
    Image {
        /// As for a texture.
        shape: (Dimension, bool),
        /// SPIR-V's number for its format.
        format: u32,
        /// Whether the code reads it.
        reads: bool,
        /// Whether the code writes it.
        writes: bool,
    },
    /// A sampler.
    Sampler {
        /// Whether it compares depths.
        compares: bool,
    },
}
