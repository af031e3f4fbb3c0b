//! Android calls the OpenCL library `libOpenCL.so`, and cl3 takes that name only from a variable.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicPtr, Ordering};

/// Has cl3 try Android's name, unless the user has named a library.
#[cfg(target_os = "android")]
pub(super) fn name_the_library() {
    unsafe extern "C" {
        static mut environ: *mut *const c_char;
    }
    if std::env::var_os("OPENCL_DYLIB_PATH").is_none() {
        // SAFETY: that is the C library's list. Whoever changes it must keep all other threads away.
        unsafe { extend(AtomicPtr::from_ptr(&raw mut environ), c"OPENCL_DYLIB_PATH=libOpenCL.so") };
    }
}

/// Replaces a list with a longer one. `setenv` may free the old list under another thread that is
/// reading it; here both stay whole.
///
/// # Safety
/// `list` must be null, or lead to pointers that end with a null one and that nothing is changing.
unsafe fn extend(list: &AtomicPtr<*const c_char>, entry: &'static CStr) {
    let old = list.load(Ordering::Acquire);
    // SAFETY: the caller vouches for each pointer up to the null one.
    let entries =
        (0..).map_while(|at| unsafe { old.wrapping_add(at).as_ref() }.filter(|it| !it.is_null()));
    let new: Vec<_> = entries.copied().chain([entry.as_ptr(), std::ptr::null()]).collect();
    list.store(new.leak().as_mut_ptr(), Ordering::Release);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg_attr(miri, ignore = "the list is leaked")]
    fn the_old_list_stays_whole() {
        let [first, second] = [c"A=1", c"B=2"];
        let mut old = [first.as_ptr(), std::ptr::null()];
        let list = AtomicPtr::new(old.as_mut_ptr());
        // SAFETY: the list ends with a null pointer, and afterwards has three.
        let new = unsafe {
            extend(&list, second);
            list.into_inner().cast::<[_; 3]>().read()
        };
        assert_eq!(
            (old[1], new),
            (std::ptr::null(), [first.as_ptr(), second.as_ptr(), std::ptr::null()])
        );
    }
}
