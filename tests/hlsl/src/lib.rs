//! What the HLSL tests share: a kernel in a temporary folder, and a device to run it on.

mod device;
pub mod generator;
mod images;
pub mod lockstep;
mod project;
mod tools;

pub use device::{run, run_on};
pub use port_build::{Frontend, spirv};
pub use project::Project;
pub use test_support::{assemble_spirv as assemble, validate_spirv as validate};
pub use tools::{bytes_of, disassemble, dxc_alone, frontends, has_dxc, shared, spirv_link};

/// Whether `found` starts with `expected`, give or take rounding.
pub fn is_close(found: &[f32], expected: &[f32]) -> bool {
    found.len() >= expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 0.002)
}

/// The interface of a module.
pub fn reflect(words: &[u32]) -> Result<port_model::Interface, port_build::Error> {
    port_build::inspect(port_rt::bytemuck::cast_slice(words))
}

/// Whether `PORT_DEVICE` sends the tests to the CPU device.
pub fn is_on_the_cpu() -> bool {
    std::env::var("PORT_DEVICE").is_ok_and(|it| it == "cpu" || it == "checked")
}
