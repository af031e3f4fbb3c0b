//! Gradient noise for HLSL and OpenCL C kernels.
//!
//! Add this crate as a build-dependency, and `#include <noise.h>` in the kernel:
//!
//! ```no_run
//! port_build::Kernel::new("clouds").file("kernels/clouds.cl").library(noise::PORT).compile();
//! ```

/// The library's sources and headers.
pub const PORT: port_build::Library = port_build::library!("noise", "$CARGO_MANIFEST_DIR/kernels");
