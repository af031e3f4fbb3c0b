//! Entry points of HLSL and OpenCL C, and what they take.

use crate::{Element, Location, Number, Scalar, Type};
use serde::{Deserialize, Serialize};

/// The pipeline stage of an entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    /// A compute shader or an OpenCL kernel: the only stage that Port launches.
    Compute,
    /// A vertex shader.
    Vertex,
    /// A fragment (pixel) shader.
    Fragment,
}

/// A function that a device can start in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntryPoint {
    /// The name in the source and in the binary.
    pub name: String,
    /// Its stage.
    pub stage: Stage,
    /// `[numthreads]` or `reqd_work_group_size`.
    pub group_size: Option<[u32; 3]>,
    /// `[WaveSize]`: the lanes that each wave must have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wave_size: Option<u32>,
    /// Why this HLSL cannot be guarded, if it cannot. Then its launch is `unsafe`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unguarded: Option<String>,
    /// Each OpenCL parameter, or each HLSL resource and constant that it reaches.
    pub parameters: Vec<Parameter>,
    /// A vertex or fragment shader's inputs, without built-ins.
    pub inputs: Vec<Varying>,
    /// A vertex or fragment shader's outputs, without built-ins.
    pub outputs: Vec<Varying>,
    /// Where it is defined.
    pub location: Option<Location>,
}

/// One field of the generated argument struct.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// The name in the source.
    pub name: String,
    /// What the caller passes.
    pub kind: ParameterKind,
    /// Where it goes.
    pub slot: Slot,
    /// Whether it is an array of resources.
    pub count: Count,
    /// The name of the `cbuffer` that it is a member of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub block: Option<String>,
    /// What a buffer must start at a multiple of, if the kernel also takes it as wider elements.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alignment: Option<u64>,
}

/// What the caller passes for a [`Parameter`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ParameterKind {
    /// A value that is copied at launch. Its stride is the number of bytes that the device takes.
    Value(Element),
    /// A structured or byte-address buffer (of `U32`), or a global or constant pointer.
    Buffer(Element, Access),
    /// A buffer bound as a constant buffer: each of an array of `ConstantBuffer<T>`.
    UniformBuffer(Element),
    /// An OpenCL `local` pointer.
    Local(Element),
    /// A texture, an image, or a typed `Buffer<T>`.
    Image(Image),
    /// A sampler.
    Sampler,
    /// A sampler that compares a depth image with a reference: `SamplerComparisonState`.
    ComparisonSampler,
    /// A resource that only the user's own pipeline can bind, and what it is.
    Other(String),
}

/// Whether a kernel may change a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// It only reads.
    Read,
    /// It may write.
    Write,
}

/// Where a [`Parameter`] goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Slot {
    /// The OpenCL argument of this index.
    Argument(u32),
    /// A Vulkan descriptor of its own.
    Descriptor(Binding),
    /// Part of a constant buffer.
    Uniform {
        /// The constant buffer.
        binding: Binding,
        /// The value's first byte in it.
        offset: u32,
        /// The size of the whole constant buffer.
        block_size: u32,
    },
    /// The push constants, from this byte.
    PushConstant(u32),
}

/// A place in a Vulkan pipeline layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding within it.
    pub binding: u32,
}

/// How many resources a [`Parameter`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Count {
    /// It is no array.
    One,
    /// An array of so many.
    Array(u32),
    /// An array of any length.
    Unbounded,
}

/// The shape of an image parameter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// How it is addressed.
    pub dimension: Dimension,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it has several samples a texel.
    pub multisampled: bool,
    /// `Read` for sampled images, `Write` for storage images.
    pub access: Access,
    /// The scalar that reads give, which OpenCL C does not declare.
    pub sampled: Option<Scalar>,
    /// SPIR-V's number for the format that the shader demands; 0 for any.
    pub format: u32,
}

/// How an [`Image`] is addressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Dimension {
    /// By one coordinate.
    D1,
    /// By two.
    D2,
    /// By three.
    D3,
    /// By direction.
    Cube,
    /// By index, as a buffer of texels.
    Buffer,
}

/// An input or output of a vertex or fragment shader.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Varying {
    /// The name in the source.
    pub name: String,
    /// Its first location.
    pub location: u32,
    /// Its type.
    pub ty: Type,
}

/// A `[[vk::constant_id]]` constant, which is set when the module is loaded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SpecConstant {
    /// The name in the source.
    pub name: String,
    /// Its id.
    pub id: u32,
    /// The source's value; a [`Scalar::Bool`] for a `bool`.
    pub default: Number,
}
