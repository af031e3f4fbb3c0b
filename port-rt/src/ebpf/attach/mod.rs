//! Attaching each kind of program.

mod all;
mod binaries;
mod events;
mod groups;
mod iterators;
mod network;
mod tracing;
mod uprobes;
mod usdt;

pub use all::attach_all;
pub use events::Sampling;
pub use iterators::Walk;
pub use network::{Direction, NetfilterHook, Order, Protocol, XdpMode};
