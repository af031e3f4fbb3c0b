//! How a kernel reads between and beyond texels.

/// The argument for a `SamplerState` or a `sampler_t`.
///
/// It is a plain description: each device makes its own object for it when it is first used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    pub(crate) filter: Filter,
    pub(crate) address: Address,
    pub(crate) normalized: bool,
}

/// What a [`Sampler`] gives between texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The nearest texel.
    Nearest,
    /// A blend of the texels around.
    Linear,
}

/// What a [`Sampler`] gives outside the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Address {
    /// The texel at the edge.
    ClampToEdge,
    /// Zero.
    ClampToBorder,
    /// The image again.
    Repeat,
    /// The image again, flipped each time.
    Mirror,
}

impl Sampler {
    /// A sampler whose coordinates run from 0 to 1.
    pub const fn new(filter: Filter, address: Address) -> Self {
        Self { filter, address, normalized: true }
    }

    /// A sampler whose coordinates count texels, and that clamps them to the edge.
    pub const fn in_texels(filter: Filter) -> Self {
        Self { filter, address: Address::ClampToEdge, normalized: false }
    }
}
