//! Programs that walk over the kernel's objects, and write what the process reads.

use crate::ebpf::error::{Error, Result};
use crate::ebpf::program::{Program, kind};
use crate::ebpf::sys::links::{self, Details};
use crate::ebpf::sys::{self, AsFd};
use bytemuck::Pod;
use port_bpf::abi::AttachType;
use std::fs::File;
use std::io::{self, Read};

/// One walk. Reading drives the program, and gives what it writes with `bpf_seq_write` or `BPF_SEQ_PRINTF`.
#[derive(Debug)]
pub struct Walk(File, &'static str);

impl Read for Walk {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer) {
                // The kernel pauses after a million objects of which nothing was written.
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                result => return result,
            }
        }
    }
}

impl Walk {
    /// Reads to the end, where the program writes values of `T`.
    pub fn records<T: Pod>(mut self) -> Result<Vec<T>> {
        let (action, mut bytes) = (format!("read from `{}`", self.1), Vec::new());
        match self.read_to_end(&mut bytes) {
            Ok(length) if length.is_multiple_of(size_of::<T>()) => {
                Ok(bytemuck::pod_collect_to_vec(&bytes))
            }
            Ok(length) => Err(Error::invalid(
                action,
                format!("{length} bytes are no records of {}", size_of::<T>()),
            )),
            Err(cause) => Err(Error::during(action, cause)),
        }
    }
}

impl Program<kind::Iterator> {
    /// Starts a walk over all objects of the kind that its section names, as in `iter/task`.
    pub fn walk(&self) -> Result<Walk> {
        self.start(&[])
    }

    /// The same over the threads, files or mappings of one process.
    pub fn walk_process(&self, process: u32) -> Result<Walk> {
        self.start(&[0, if process == 0 { std::process::id() } else { process }, 0, 0])
    }

    /// The same over the entries of a map.
    pub fn walk_map(&self, map: impl AsFd) -> Result<Walk> {
        self.start(&[sys::number_of(&map).cast_unsigned()])
    }

    /// The same over a control group's open folder, and then over those below it.
    pub fn walk_cgroup(&self, cgroup: impl AsFd) -> Result<Walk> {
        const DESCENDANTS_IN_PREORDER: u32 = 2;
        self.start(&[DESCENDANTS_IN_PREORDER, sys::number_of(&cgroup).cast_unsigned(), 0, 0])
    }

    fn start(&self, details: &[u32]) -> Result<Walk> {
        let link =
            links::create_link(self.fd()?, 0, AttachType::TraceIter, 0, Details::Iterator(details));
        let walk = link
            .and_then(|link| links::start_iterator(&link))
            .map(|fd| Walk(fd.into_file(), self.name()));
        walk.map_err(|cause| Error::during(format!("start the iterator `{}`", self.name()), cause))
    }
}
