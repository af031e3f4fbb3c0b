//! eBPF programs, maps and globals, as `include_kernel!` types them.
//!
//! A loaded `Module` has `programs`, each a [`Program`]; `maps`, such as a [`HashMap`] or a
//! [`RingBuffer`]; and `globals`. The manual's guide to eBPF starts with a whole program.
//!
//! This compiles everywhere, and loads on Linux.

mod attach;
mod blueprint;
mod builder;
mod context;
mod error;
mod folder;
mod globals;
mod kernel;
mod link;
mod load;
mod maps;
mod program;
#[doc(hidden)]
pub mod raw;
mod rejection;
mod shared;
mod snippet;
mod spec;
mod sys;

pub use attach::{Direction, NetfilterHook, Order, Protocol, Sampling, Walk, XdpMode};
pub use builder::Builder;
pub use error::{Error, Result};
pub use kernel::Kernel;
pub use link::{Link, remove_persisted};
pub use maps::*;
pub use port_bpf::abi::{MapType, ProgramType};
pub use program::{Program, TestOptions, TestRun, kind};
pub use rejection::Rejection;

/// The text of a C string in a fixed array, up to its first zero.
///
/// ```
/// assert_eq!(port_rt::ebpf::text(&[b'l' as i8, b's' as i8, 0, 7]), "ls");
/// ```
pub fn text<C: bytemuck::Pod>(characters: &[C]) -> std::borrow::Cow<'_, str> {
    let bytes: &[u8] = bytemuck::cast_slice(characters);
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or(bytes))
}

/// A C string in a fixed array, which [`text`] reads back. It is an error if `text` and a zero do not fit.
///
/// ```
/// let name: [i8; 4] = port_rt::ebpf::chars("ls")?;
/// assert_eq!(name, [b'l' as i8, b's' as i8, 0, 0]);
/// assert!(port_rt::ebpf::chars::<i8, 4>("bash").is_err());
/// # Ok::<(), port_rt::ebpf::Error>(())
/// ```
pub fn chars<C: bytemuck::Pod, const N: usize>(text: &str) -> Result<[C; N]> {
    let mut array = [C::zeroed(); N];
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut array);
    if text.len() >= bytes.len() || text.contains('\0') {
        let action = format!("store {text:?} in {} bytes", bytes.len());
        return Err(Error::invalid(
            action,
            "a C string needs room for a final zero, and holds no other",
        ));
    }
    bytes[..text.len()].copy_from_slice(text.as_bytes());
    Ok(array)
}
