//! wgpu's own objects: Port's going out, a running program's coming in, and [`Program`] for those who
//! make their own pipelines.

mod adapter;
mod adapter_info;
mod clock;
mod context;
mod copies;
mod downloads;
mod image;
mod interop;
mod launch;
mod memory;
mod pipeline;
mod plan;
mod program;
mod queue;
mod translate;

pub use ::wgpu;
pub(super) use adapter::adapters;
#[doc(hidden)]
pub use program::Bound;
pub use program::{BindGroups, Program, Resources, Shader, to_naga};
