//! The server's own heap. This is here only because `unsafe` is allowed nowhere else.

/// Gives the system what a burst of work has left free, which the allocator would keep for ever.
#[allow(unsafe_code)]
pub fn return_free_memory() {
    // SAFETY: the call takes a number, and releases only pages that hold no allocation.
    unsafe { libc::malloc_trim(0) };
}

/// Left to itself, glibc lets each thread's arena keep up to 64 MiB at its top once a large block has been
/// freed, and `return_free_memory` does not reach that.
#[allow(unsafe_code)]
pub fn keep_arenas_small() {
    // SAFETY: the calls take only numbers, and lock the allocator themselves.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 512 << 10);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
    }
}
