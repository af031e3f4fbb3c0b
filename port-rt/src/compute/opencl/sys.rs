//! What Port adds to `opencl3`: its errors, owners that outlast a lost device, and four raw calls.

use crate::compute::backend::{Error, Result};
use opencl3::command_queue::{CommandQueue, release_command_queue};
use opencl3::error_codes::*;
use opencl3::event::{Event, release_event};
use opencl3::kernel::{Kernel, release_kernel};
use opencl3::memory::{Buffer, Image, Sampler, release_mem_object};
use opencl3::types::*;
use std::ffi::{c_char, c_void};
use std::mem::ManuallyDrop;
use std::ops::Deref;

/// Turns OpenCL's failures into Port's.
pub(super) trait Status<T> {
    fn of(self, call: &'static str) -> Result<T>;
}

impl<T, E: Into<ClError>> Status<T> for Result<T, E> {
    fn of(self, call: &'static str) -> Result<T> {
        self.map_err(|status| error(call, status.into().0))
    }
}

pub(super) fn error(call: &'static str, status: cl_int) -> Error {
    /// NVIDIA's status after a kernel has made an illegal access.
    const ILLEGAL_ACCESS: cl_int = -9999;
    let waits = ["clFinish", "clWaitForEvents", "clGetEventInfo", "clEnqueueReadBuffer"];
    match status {
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY => Error::OutOfMemory,
        // The queue is valid for as long as the device works.
        CL_INVALID_COMMAND_QUEUE
        | CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        | ILLEGAL_ACCESS => Error::DeviceLost,
        CL_OUT_OF_RESOURCES if waits.contains(&call) => Error::DeviceLost,
        _ => Error::Driver { call, status: format!("{} ({status})", error_text(status)) },
    }
}

/// A status as `opencl3` would give it.
pub(super) fn outcome(status: cl_int) -> Result<(), cl_int> {
    if status == CL_SUCCESS { Ok(()) } else { Err(status) }
}

/// An object of `opencl3` that does not panic if releasing it fails, as it may on a lost device.
pub(super) struct Owned<T: Release>(ManuallyDrop<T>);

// SAFETY: every OpenCL call is thread-safe but those that set a kernel's arguments, and those are
// made under the queue's lock.
unsafe impl<T: Release> Send for Owned<T> {}
// SAFETY: as above.
unsafe impl<T: Release> Sync for Owned<T> {}

impl<T: Release> From<T> for Owned<T> {
    fn from(object: T) -> Self {
        Self(ManuallyDrop::new(object))
    }
}

impl<T: Release> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Release> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: this owns one reference, and the object's own `drop` never runs.
        unsafe { self.0.release() };
    }
}

pub(super) trait Release {
    /// # Safety
    /// The caller must own a reference, and never use the object again.
    unsafe fn release(&self);
}

/// A program. `opencl3`'s own cannot be made from bytes, nor by linking.
pub(super) struct Program(pub cl_program);

macro_rules! release_with {
    ($($object:ty: $release:path, $raw:expr;)*) => {$(
        impl Release for $object {
            unsafe fn release(&self) {
                // SAFETY: the caller vouches for it.
                _ = unsafe { $release($raw(self)) };
            }
        }
    )*};
}

release_with! {
    Buffer<u8>: release_mem_object, opencl3::memory::ClMem::get;
    CommandQueue: release_command_queue, CommandQueue::get;
    Event: release_event, Event::get;
    Image: release_mem_object, opencl3::memory::ClMem::get;
    Kernel: release_kernel, Kernel::get;
    Program: opencl3::program::release_program, |it: &Program| it.0;
    Sampler: cl3::sampler::release_sampler, Sampler::get;
}

type Notify = Option<unsafe extern "C" fn(cl_program, *mut c_void)>;

macro_rules! raw_calls {
    ($($(#[$why:meta])* $name:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        $(#[$why])*
        ///
        /// # Safety
        /// As the OpenCL specification says for this function.
        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub(super) unsafe fn $name($($argument: $ty),*) -> Result<$result, cl_int> {
            let loader = cl3::load_library().as_ref().map_err(|_| DLOPEN_RUNTIME_LOAD_FAILED)?;
            loader.$name($($argument),*).ok_or(DLOPEN_FUNCTION_NOT_AVAILABLE)
        }
    )*};
}

raw_calls! {
    /// `opencl3` makes an event for each launch, which the manual's benchmark shows to be slower.
    clEnqueueNDRangeKernel(
        queue: cl_command_queue, kernel: cl_kernel, dimensions: cl_uint, offset: *const usize,
        threads: *const usize, group: *const usize, count: cl_uint, after: *const cl_event,
        event: *mut cl_event
    ) -> cl_int;
    /// `opencl3` takes only UTF-8, which a source need not be.
    clCreateProgramWithSource(
        context: cl_context, count: cl_uint, texts: *const *const c_char, sizes: *const usize,
        status: *mut cl_int
    ) -> cl_program;
    /// `opencl3` passes an array of `&CStr` for the names, so the second is a length.
    clCompileProgram(
        program: cl_program, device_count: cl_uint, devices: *const cl_device_id,
        options: *const c_char, header_count: cl_uint, headers: *const cl_program,
        names: *const *const c_char, notify: Notify, data: *mut c_void
    ) -> cl_int;
    /// `opencl3` loses the program that holds the log of a failure.
    clLinkProgram(
        context: cl_context, device_count: cl_uint, devices: *const cl_device_id,
        options: *const c_char, count: cl_uint, units: *const cl_program, notify: Notify,
        data: *mut c_void, status: *mut cl_int
    ) -> cl_program;
}
