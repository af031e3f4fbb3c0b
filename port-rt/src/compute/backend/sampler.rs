//! How a kernel reads between and beyond texels.

/// The argument for a `SamplerState` or a `sampler_t`.
///
/// It is a plain description: each device makes its own object for it when it is first used.
///
/// ```
/// use port_rt::image::{Address, Filter};
///
/// let smooth = port_rt::Sampler::new(Filter::Linear, Address::ClampToEdge);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    pub(crate) filter: Filter,
    pub(crate) between_levels: Filter,
    pub(crate) address: Address,
    pub(crate) normalized: bool,
    pub(crate) compare: Option<Compare>,
}

/// The argument for a `SamplerComparisonState`, from [`Sampler::comparing`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ComparisonSampler(pub(crate) Sampler);

/// How a shader's reference must stand to a texel for `SampleCmp` to give 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compare {
    /// `reference < texel`.
    Less,
    /// `reference <= texel`.
    LessOrEqual,
    /// `reference == texel`.
    Equal,
    /// `reference != texel`.
    NotEqual,
    /// `reference >= texel`.
    GreaterOrEqual,
    /// `reference > texel`.
    Greater,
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
        Self { filter, between_levels: filter, address, normalized: true, compare: None }
    }

    /// A sampler whose coordinates count texels, and that clamps them to the edge.
    pub const fn in_texels(filter: Filter) -> Self {
        Self { normalized: false, ..Self::new(filter, Address::ClampToEdge) }
            .between_levels(Filter::Nearest)
    }

    /// The same with another filter between mip levels than between texels.
    #[must_use]
    pub const fn between_levels(self, filter: Filter) -> Self {
        Self { between_levels: filter, ..self }
    }

    /// The same, but it compares each texel of a depth image with a reference, and filters the
    /// results.
    pub const fn comparing(self, compare: Compare) -> ComparisonSampler {
        ComparisonSampler(Self { compare: Some(compare), ..self })
    }

    pub(crate) fn blends(self) -> bool {
        self.filter == Filter::Linear || self.between_levels == Filter::Linear
    }
}
