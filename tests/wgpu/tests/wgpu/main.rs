//! What only wgpu has. `tests/compute` runs the runtime's own suite on it.

mod cases;
mod corpus;
mod joined;
mod rewrites;
