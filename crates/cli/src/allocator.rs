//! Tunes the C allocator for LibTorch.

/// Keeps freed memory for reuse. A network frees its tensors after every batch, and glibc would give
/// their pages back to the system only to fault them in again, which takes a sixth of a training run.
#[allow(unsafe_code)]
pub fn keep_freed_memory() {
    // SAFETY: these only set two thresholds, under the allocator's own lock.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, libc::c_int::MAX);
    }
}
