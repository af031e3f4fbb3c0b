//! What the back ends that take SPIR-V share.

mod dispatches;
mod entry;
mod sampling;

pub(crate) use dispatches::{Offsets, dispatches};
pub(crate) use entry::{Shader, read};
