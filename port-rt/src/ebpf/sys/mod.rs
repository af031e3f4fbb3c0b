//! The operating system. Only `platform` differs between Linux and the rest, where all of it fails.

pub(super) mod commands;
pub(super) mod events;
pub(super) mod links;
mod machine;
pub(super) mod netlink;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod platform;

pub(super) use machine::*;
pub(super) use platform::*;
