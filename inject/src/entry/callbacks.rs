//! CUPTI's calls for activity buffers.

use cupti_sys::Context;
use gpuprof_process::guest;

use crate::{cuda, process};

pub unsafe extern "C" fn lend(buffer: *mut *mut u8, size: *mut usize, max_records: *mut usize) {
    let lent = guest::enter(|guest| Some(process::cuda()?.buffers.lend(guest))).flatten();
    // SAFETY: CUPTI passes three valid outputs.
    unsafe {
        (*buffer, *size) = lent.unwrap_or((std::ptr::null_mut(), 0));
        *max_records = 0;
    }
}

pub unsafe extern "C" fn take_back(
    context: Context,
    stream: u32,
    buffer: *mut u8,
    size: usize,
    used: usize,
) {
    guest::enter_aside(|aside| {
        let Some(cuda) = process::cuda() else { return };
        cuda.count_dropped(context, stream);
        if !buffer.is_null() {
            // SAFETY: this is a buffer from `lend`, of which CUPTI has filled the first `used` bytes.
            unsafe {
                cuda::hand_over(aside, cuda, std::slice::from_raw_parts(buffer, used));
                cuda.buffers.take_back(aside, buffer, size, used);
            }
        }
    });
}
