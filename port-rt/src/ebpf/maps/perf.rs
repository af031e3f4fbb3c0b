//! Perf buffers.

use super::records::reader;
use super::{FromHandle, Handle, Record};
use crate::ebpf::sys::{Fd, PerfRings};
use crate::ebpf::{Error, Result};
use std::marker::PhantomData;

/// Records from `bpf_perf_event_output`, in order within each CPU.
pub struct PerfBuffer<T> {
    handle: Handle,
    rings: PerfRings,
    record: PhantomData<fn() -> T>,
}

impl<T> FromHandle for PerfBuffer<T> {
    fn from_handle(handle: Handle) -> Result<Self> {
        let rings = PerfRings::open(&handle.fd, handle.shape.max_entries, handle.perf_pages);
        let action = || format!("open the perf buffer `{}`", handle.name);
        let rings = rings.map_err(|cause| Error::during(action(), cause))?;
        Ok(Self { handle, rings, record: PhantomData })
    }

    fn handle(&self) -> &Handle {
        &self.handle
    }
}

impl<T> PerfBuffer<T> {
    /// The next record as another type: [`Bytes`](super::Bytes) for all of one with a flexible
    /// array, or the type of a buffer that declares none.
    pub fn try_next_as<R: Record>(&mut self) -> Result<Option<R>> {
        let map = self.handle.name;
        let parse = |event: Result<&[u8], u64>| match event {
            Ok(bytes) => R::parse(map, bytes),
            Err(records) => Err(Error::Lost { map, records }),
        };
        self.rings.next(parse).transpose()
    }

    fn descriptor(&self) -> &Fd {
        self.rings.descriptor()
    }
}

reader!(PerfBuffer);
