//! The system's allocator, with huge pages for large arrays. The first touch of each small page
//! is a fault, and those took a tenth of a solve.
#![expect(unsafe_code, reason = "an allocator")]

use std::alloc::{GlobalAlloc, Layout, System};

pub struct HugePages;

#[cfg(target_os = "linux")]
fn advised(start: *mut u8, size: usize) -> *mut u8 {
    const PAGE: usize = 1 << 12;
    const HUGE_PAGE: usize = 1 << 21;
    if size >= 2 * HUGE_PAGE && !start.is_null() {
        // Its whole mapping, since one that is split cannot grow in place.
        let before = start.addr() % PAGE;
        // SAFETY: advice changes no contents, and may fail.
        unsafe {
            libc::madvise(start.wrapping_sub(before).cast(), before + size, libc::MADV_HUGEPAGE)
        };
    }
    start
}

#[cfg(not(target_os = "linux"))]
fn advised(start: *mut u8, _: usize) -> *mut u8 {
    start
}

// SAFETY: each call goes to the system's allocator as it is.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        advised(unsafe { System.realloc(start, layout, size) }, size)
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        unsafe { System.dealloc(start, layout) }
    }
}
