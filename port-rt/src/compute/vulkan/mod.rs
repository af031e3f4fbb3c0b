//! Vulkan's own objects: Port's going out, and those of a running engine coming in.

mod adapter;
mod bindings;
mod clock;
mod commands;
mod context;
mod descriptors;
mod device;
mod encoder;
mod features;
mod hardware;
mod hazards;
mod heap;
mod image;
mod interop;
mod launch;
mod loader;
mod memory;
mod pace;
mod pipeline;
mod queue;
mod status;
mod waves;

pub(super) use adapter::adapters;
pub use ash;
pub use context::Handles;
pub use features::Features;
pub use interop::Recorded;
