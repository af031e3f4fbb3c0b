//! What a runtime must know of a module, or change in it, before a driver sees it.

mod needs;
mod sampling;
mod split;

pub use needs::{BadLength, Needs, needs};
pub use sampling::{Sampling, samplings};
pub use split::{OFFSETS_SIZE, with_offsets};
