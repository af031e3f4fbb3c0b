//! `OBJECT` in the system's libbpf.

use ebpf_tests::{cgroups, idioms, linked, maps, records, tracing};
use std::ffi::c_void;

#[link(name = "bpf")]
unsafe extern "C" {
    fn bpf_object__open_mem(bytes: *const u8, length: usize, options: *const c_void)
    -> *mut c_void;
    fn bpf_object__load(object: *mut c_void) -> i32;
    fn bpf_object__close(object: *mut c_void);
}

fn loads(elf: &[u8]) -> bool {
    // SAFETY: the bytes outlive the object, which is used only if it opened, and closed once.
    unsafe {
        let object = bpf_object__open_mem(elf.as_ptr(), elf.len(), std::ptr::null());
        let loaded = !object.is_null() && bpf_object__load(object) == 0;
        bpf_object__close(object);
        loaded
    }
}

privileged! {
    fn every_object_loads() {
        let objects = [idioms::OBJECT, linked::OBJECT, maps::OBJECT, records::OBJECT, cgroups::OBJECT, tracing::OBJECT];
        assert_eq!(objects.map(loads), [true; 6]);
    }
}
