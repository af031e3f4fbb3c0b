//! The compute runtime, on a device of each API.

mod buffers;
mod environment;
mod images;
mod interop;
mod launches;
mod soundness;
