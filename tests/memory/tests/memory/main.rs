//! The memory model, on the host and on every target.

mod builder;
mod damage;
mod devices;
mod headers;
mod storage;
mod targets;
mod vectors;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
