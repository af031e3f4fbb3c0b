//! Compiles OpenCL C ahead of time for Port's CPU device.

pub mod cpu;
