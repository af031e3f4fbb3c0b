//! Objects of a back end, and the device that they belong to.

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};

/// An object of one back end, which only that back end looks into.
pub(crate) type Handle = Box<dyn Any + Send + Sync>;

/// The object behind a handle whose owner has been checked.
pub(crate) fn downcast<T: Any>(handle: &Handle) -> &T {
    handle.downcast_ref().expect("a resource reaches only the device that made it")
}

/// Names an open device without holding it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DeviceId(u64);

impl DeviceId {
    pub fn next() -> Self {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        Self(OPENED.fetch_add(1, Ordering::Relaxed))
    }
}
