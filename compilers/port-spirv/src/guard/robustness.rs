//! What the guards can leave to a device.

use port_model::Binding;

/// What a device does by itself, and so needs no code for. By default that is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Robustness {
    /// Outside a buffer, down to the word, it reads zero and drops writes.
    pub buffers: bool,
    /// The same outside an image.
    pub images: bool,
    /// It starts `groupshared` memory as zero.
    pub shared_memory: bool,
    /// It converts any float to some integer.
    pub conversions: bool,
    /// It settles the barriers that only some threads reach.
    pub barriers: bool,
    /// It lets each thread pick its own from an array of resources, if the module says so.
    pub non_uniform_indices: bool,
    /// Each launch is held against the [`Assumption`]s, and gets other code if it breaks one.
    pub assumptions: bool,
    /// The length of each unbounded array of resources. Indices into any other are left to it.
    pub lengths: Vec<(Binding, u32)>,
}

/// What guarded code takes for granted of a 32-bit integer among a launch's values.
///
/// It spares an index in a loop up to that value its check, which would cost a GPU several percent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Assumption {
    /// The constant buffer that holds it; none for the push constants.
    pub block: Option<Binding>,
    /// Its first byte there.
    pub offset: u32,
    /// The largest that it may be, read without a sign.
    pub most: u32,
}
