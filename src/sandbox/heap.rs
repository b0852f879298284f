//! The server's own heap. This is here only because `unsafe` is allowed nowhere else.

/// Gives the system what a burst of work has left free, which the allocator would keep for ever.
#[allow(unsafe_code)]
pub fn return_free_memory() {
    // SAFETY: the call takes a number, and releases only pages that hold no allocation.
    unsafe { libc::malloc_trim(0) };
}
