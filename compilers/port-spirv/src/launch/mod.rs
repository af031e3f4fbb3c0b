//! What a runtime must know of a module, or change in it, before a driver sees it.

mod needs;
mod print;
mod sampling;
mod specialise;
mod split;

pub use needs::{BadLength, Needs, needs};
pub use print::{Format, LOG_CAPACITY, LOG_WORDS, PRINTING, group_limiter, with_log};
pub use sampling::{Sampling, samplings};
pub use specialise::specialise;
pub use split::{OFFSETS_SIZE, with_offsets};
