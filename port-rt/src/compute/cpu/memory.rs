//! The CPU device's buffers.

use crate::compute::backend::{Error, Region, Result, pool};
use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The alignment of OpenCL's widest type, `double16`.
pub(super) const ALIGNMENT: usize = 128;

/// Bytes on the heap, which may be uninitialised.
pub(super) struct Block {
    start: NonNull<u8>,
    layout: Layout,
    /// The unused bytes before its own.
    stagger: usize,
}

// SAFETY: a block owns its bytes, and only ever hands out a raw pointer to them.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    pub fn new(size: usize, align: usize) -> Result<Self> {
        // Large blocks would all start alike within a page. Their elements would then compete for
        // the same sets of the cache, and a load would seem to depend on an unrelated store.
        static LARGE: AtomicUsize = AtomicUsize::new(0);
        let is_staggered = size >= 64 << 10 && align <= ALIGNMENT;
        let stagger = if is_staggered {
            LARGE.fetch_add(1, Ordering::Relaxed) % 32 * 11 % 32 * ALIGNMENT
        } else {
            0
        };
        let layout =
            Layout::from_size_align(size.max(1).saturating_add(stagger), align.max(ALIGNMENT));
        let layout = layout.map_err(|_| Error::OutOfMemory)?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) }).ok_or(Error::OutOfMemory)?;
        #[cfg(all(target_os = "linux", not(miri)))]
        ask_for_huge_pages(start.as_ptr(), layout.size());
        Ok(Self { start, layout, stagger })
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr().wrapping_add(self.stagger)
    }

    pub fn size(&self) -> usize {
        self.layout.size() - self.stagger
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
    }
}

/// With small pages, a kernel that walks down a column misses the TLB at every element.
#[cfg(all(target_os = "linux", not(miri)))]
fn ask_for_huge_pages(start: *mut u8, size: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = start.align_offset(HUGE_PAGE);
    let length = size.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the pages lie within the block, and this advice changes none of their bytes.
        unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
}

/// The first byte of a region of the CPU device.
pub(super) fn pointer(region: &Region) -> *mut u8 {
    match region.address() {
        // The host may hold a slice of it, which only an exposed address can write through.
        Some(_) => region.pointer(),
        None => region.memory::<Block>().start().wrapping_add(region.offset),
    }
}

/// # Safety
/// The region must consist of aligned words that nothing else uses.
pub(super) unsafe fn fill(region: &Region, word: u32) {
    const PIECE: usize = 64 << 10;
    let words = region.size / 4;
    pool::for_each(words.div_ceil(PIECE), |pieces| {
        let (start, end) = (pieces.start * PIECE, words.min(pieces.end * PIECE));
        let first = pointer(region).cast::<std::mem::MaybeUninit<u32>>().wrapping_add(start);
        // SAFETY: the pieces are disjoint parts of what the caller vouches for.
        let piece = unsafe { std::slice::from_raw_parts_mut(first, end - start) };
        piece.fill(std::mem::MaybeUninit::new(word));
    });
}

/// The bytes of the machine's memory, if the system tells.
pub(super) fn installed() -> Option<u64> {
    cfg_select! {
        miri => { None }
        unix => {
            // SAFETY: it only reads settings of the system.
            let ask = |name| u64::try_from(unsafe { libc::sysconf(name) }).ok();
            Some(ask(libc::_SC_PHYS_PAGES)? * ask(libc::_SC_PAGESIZE)?)
        }
        windows => {
            #[link(name = "kernel32")]
            unsafe extern "system" {
                safe fn GetPhysicallyInstalledSystemMemory(kibibytes: &mut u64) -> i32;
            }
            let mut kibibytes = 0;
            // Wine may report success and no memory.
            let is_known = GetPhysicallyInstalledSystemMemory(&mut kibibytes) != 0 && kibibytes > 0;
            is_known.then_some(kibibytes << 10)
        }
        _ => { None }
    }
}
