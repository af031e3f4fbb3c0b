//! The driver's functions, and objects that release themselves.
//!
//! These are the bare calls under `opencl3`, whose wrappers would make an event for every command.
//! `cl3` declares them safe, but each takes raw pointers on trust: read every call as `unsafe`.

use crate::compute::error::{Error, Result};
use opencl_sys::*;
use std::ffi::c_void;

/// Calls a function of the loader and gives what it returns.
macro_rules! raw_call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        cl3::load_library()
            .as_ref()
            .ok()
            .and_then(|library| library.$function($($argument),*))
            .ok_or_else(|| $crate::compute::opencl::sys::missing(stringify!($function)))
    };
}

/// Calls a function that returns a status.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::compute::opencl::sys::raw_call!($function($($argument),*))
            .and_then(|status| $crate::compute::opencl::sys::check(stringify!($function), status))
    };
}

/// Queues a command that neither waits for events nor makes one.
macro_rules! enqueue {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::compute::opencl::sys::call!(
            $function($($argument,)* 0, std::ptr::null(), std::ptr::null_mut())
        )
    };
}

/// Calls a function that returns a pointer, and its status through a last argument.
macro_rules! create {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut status = 0;
        $crate::compute::opencl::sys::raw_call!($function($($argument,)* &raw mut status)).and_then(|object| {
            $crate::compute::opencl::sys::check(stringify!($function), status).map(|()| object)
        })
    }};
}

/// Calls one of the `clGet*Info` functions, and gives the answer as a vector of `$element`.
macro_rules! query {
    ($function:ident($($argument:expr),*) as $element:ty) => {{
        use $crate::compute::opencl::sys::call;
        let mut size = 0;
        call!($function($($argument,)* 0, std::ptr::null_mut(), &raw mut size)).and_then(|()| {
            let mut answer = vec![<$element>::default(); size.div_ceil(size_of::<$element>())];
            let into = answer.as_mut_ptr().cast();
            call!($function($($argument,)* size, into, std::ptr::null_mut())).map(|()| answer)
        })
    }};
}

pub(super) use {call, create, enqueue, query, raw_call};

pub(super) fn missing(call: &'static str) -> Error {
    Error::Driver { call, status: "no such function: update the OpenCL loader".into() }
}

pub(super) fn check(call: &'static str, status: cl_int) -> Result<()> {
    /// NVIDIA's status after a kernel has made an illegal access.
    const ILLEGAL_ACCESS: cl_int = -9999;
    let waits = ["clFinish", "clWaitForEvents", "clGetEventInfo", "clEnqueueReadBuffer"];
    match status {
        CL_SUCCESS => Ok(()),
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY => Err(Error::OutOfMemory),
        // The queue is valid for as long as the device works.
        CL_INVALID_COMMAND_QUEUE
        | CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
        | ILLEGAL_ACCESS => Err(Error::DeviceLost),
        CL_OUT_OF_RESOURCES if waits.contains(&call) => Err(Error::DeviceLost),
        _ => {
            let status = format!("{} ({status})", cl3::error_codes::error_text(status));
            Err(Error::Driver { call, status })
        }
    }
}

/// The text of an answer that ends in a zero byte.
pub(super) fn text(answer: Vec<u8>) -> String {
    String::from_utf8_lossy(&answer).trim_end_matches('\0').trim().to_owned()
}

/// The only element of an answer.
pub(super) fn single<T: Default>(answer: Vec<T>) -> T {
    answer.into_iter().next().unwrap_or_default()
}

macro_rules! objects {
    ($($name:ident: $release:ident;)*) => {$(
        /// One reference to an object of the driver.
        pub(super) struct $name(pub *mut c_void);

        // SAFETY: every OpenCL call is thread-safe but those that set a kernel's arguments, and
        // those are made under the queue's lock.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}

        impl Drop for $name {
            fn drop(&mut self) {
                _ = call!($release(self.0));
            }
        }
    )*};
}

objects! {
    Context: clReleaseContext;
    CommandQueue: clReleaseCommandQueue;
    Mem: clReleaseMemObject;
    Program: clReleaseProgram;
    Kernel: clReleaseKernel;
    Sampler: clReleaseSampler;
    Event: clReleaseEvent;
}

/// A device, which lives as long as the process or the context that holds it.
#[derive(Clone, Copy)]
pub(super) struct DeviceId(pub cl_device_id);

// SAFETY: the id is only ever passed to thread-safe calls.
unsafe impl Send for DeviceId {}
// SAFETY: as above.
unsafe impl Sync for DeviceId {}
