//! What the running kernel has.

pub(super) mod config;
mod probe;
pub(super) mod types;

pub use probe::Kernel;
pub(super) use probe::{
    has_cookies, lacks_split_probe_read, load_types, prepare_process, syscall_prefix,
};
