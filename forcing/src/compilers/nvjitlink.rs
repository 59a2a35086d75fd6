//! nvJitLink, which takes its options when a link is created.

use std::ffi::c_int;

use gpuprof_process::guest;

use super::caches::Compiler;
use super::context::ContextSource;
use super::options::{List, Options};

/// # Safety
/// The arguments are those of a call to `real`.
pub unsafe fn create(
    context: ContextSource,
    real: unsafe extern "C-unwind" fn(*mut usize, u32, List) -> c_int,
    link: *mut usize,
    count: u32,
    options: List,
) -> c_int {
    let ours = guest::enter_aside(|aside| {
        // SAFETY: the program vouches for its options.
        let options = unsafe { Options::read(count, options) }?;
        if options.has(&["g", "lineinfo"]) {
            return None;
        }
        (context(aside).is_uncached(Compiler::NvJitLink)).then(|| options.with_line_info())
    });
    // SAFETY: this is the program's own call, with at most one more option.
    unsafe {
        match ours.flatten() {
            Some(ours) => real(link, ours.len() as u32, ours.as_ptr()),
            None => real(link, count, options),
        }
    }
}
