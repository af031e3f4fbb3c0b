//! The compute runtime, on a device of each API.

mod arguments;
mod buffers;
mod engines;
mod environment;
mod images;
mod interop;
mod launches;
mod levels;
mod recording;
mod safety;
mod soundness;
mod tuning;
