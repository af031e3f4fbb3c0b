//! Raw bytecode as a program of the kernel's own.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::time::Duration;

const PROG_LOAD: i32 = 5;
const PROG_TEST_RUN: i32 = 10;
const SOCKET_FILTER: u64 = 1;

pub struct Jit(OwnedFd);

/// # Safety
///
/// Every address in `attributes` is valid for what `command` does with it.
unsafe fn bpf(command: i32, attributes: &mut [u64]) -> io::Result<i32> {
    let (size, attributes) = (size_of_val(attributes), attributes.as_mut_ptr());
    // SAFETY: the attributes come with their size, and the caller vouches for their contents.
    match unsafe { libc::syscall(libc::SYS_bpf, command, attributes, size) } {
        ..0 => Err(io::Error::last_os_error()),
        result => Ok(result as i32),
    }
}

/// Two 32-bit attributes.
fn pair(first: u64, second: usize) -> u64 {
    first | (second as u64) << 32
}

impl Jit {
    pub fn load(code: &[u8]) -> io::Result<Self> {
        let (header, licence) = (pair(SOCKET_FILTER, code.len() / 8), c"Dual MIT/GPL");
        let mut attributes = [header, code.as_ptr() as u64, licence.as_ptr() as u64];
        // SAFETY: the kernel reads the code and the licence, and returns a new descriptor.
        unsafe { bpf(PROG_LOAD, &mut attributes).map(|fd| Self(OwnedFd::from_raw_fd(fd))) }
    }

    /// The low half of r0, and the time that the kernel measured.
    pub fn run(&self) -> io::Result<(u32, Duration)> {
        let frame = [0_u8; 14];
        let mut attributes =
            [self.0.as_raw_fd() as u64, frame.len() as u64, frame.as_ptr() as u64, 0, 0];
        // SAFETY: the kernel reads the frame, and there is no buffer for output.
        unsafe { bpf(PROG_TEST_RUN, &mut attributes)? };
        Ok(((attributes[0] >> 32) as u32, Duration::from_nanos(attributes[4] >> 32)))
    }
}
