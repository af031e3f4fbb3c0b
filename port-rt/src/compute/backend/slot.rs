//! Where a kernel expects an argument.

/// Where a parameter is bound, as the generated `bindings` module gives it for each shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Slot {
    /// The OpenCL argument at the parameter's own position.
    #[doc(hidden)]
    Argument,
    /// A Vulkan descriptor of its own.
    Descriptor {
        /// The descriptor set.
        set: u32,
        /// The binding within it.
        binding: u32,
    },
    /// Part of a constant buffer.
    Uniform {
        /// The constant buffer's descriptor set.
        set: u32,
        /// Its binding.
        binding: u32,
        /// The value's first byte in it.
        offset: u32,
        /// The bytes of the whole constant buffer.
        block_size: u32,
    },
    /// Part of the push constants.
    PushConstant {
        /// The value's first byte.
        offset: u32,
    },
}
