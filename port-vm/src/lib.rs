//! An eBPF interpreter that runs as eBPF.
//!
//! A [`Vm`] is one verified program, loaded once. A [`Guest`] is bytecode that it runs inside the
//! Linux kernel, as data. Guests may loop and recurse as the verifier would never allow: every
//! access is checked instead, and a run ends when its fuel does.
//!
//! ```no_run
//! let guest = port_vm::Guest::from_bytecode(&[
//!     0x71, 0x10, 0, 0, 0, 0, 0, 0, // r0 = *(u8 *)r1
//!     0x27, 0x00, 0, 0, 2, 0, 0, 0, // r0 *= 2
//!     0x95, 0x00, 0, 0, 0, 0, 0, 0, // exit
//! ])?;
//! let mut vm = port_vm::Vm::load()?;
//! assert_eq!(vm.run(&guest, &mut [21], 1000)?, 42);
//! # Ok::<(), port_vm::Error>(())
//! ```
//!
//! The instruction set is that of RFC 9669. [`Guest::from_object`] takes a function from clang's
//! output. This compiles everywhere, and runs on Linux 5.17 or later.
//!
//! # Features
//!
//! `library` adds `PORT`, with which your own XDP or tc program links the interpreter.
//! [`Guest::install`] then swaps its guests while packets flow.

mod bytecode;
mod decode;
mod error;
mod guest;
mod object;
mod vm;

mod generated {
    port_rt::include_kernel!("interpreter");
}

use generated::interpreter as kernel;

pub use error::{Error, Fault, Flaw, Place, Result};
pub use guest::Guest;
pub use vm::Vm;

/// The most instructions in a guest. A 64-bit immediate counts as two.
pub const MAX_INSTRUCTIONS: usize = kernel::PORT_VM_INSTRUCTIONS as usize;

/// The most bytes in each of a run's memory, a guest's writable data and its read-only data.
pub const MAX_MEMORY: usize = kernel::PORT_VM_REGION_BYTES as usize;

/// The most functions in progress at once, the first included. Each has 512 bytes of stack.
pub const MAX_FRAMES: usize = kernel::PORT_VM_FRAMES as usize;

/// The interpreter's sources, for a program that includes `<port/vm.h>`.
///
/// ```no_run
/// port_build::Kernel::new("filter").file("kernels/filter.c").library(port_vm::PORT).compile();
/// ```
#[cfg(feature = "library")]
pub const PORT: port_build::Library =
    port_build::library!("port-vm", "$CARGO_MANIFEST_DIR/kernels/library");
