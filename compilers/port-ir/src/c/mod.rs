//! What a C file shares with Rust and with other files, from its debug information.

pub mod constants;
pub mod signature;
pub mod symbols;
pub mod types;
