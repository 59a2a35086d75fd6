//! The checksum by which samples name their cubin.

use crate::settings::SETTINGS;
use std::sync::OnceLock;

pub type Callback = unsafe extern "C" fn(*const u8, usize, *mut u64);

static CALLBACK: OnceLock<Callback> = OnceLock::new();

/// Like CUPTI's own, it reads the size and a few evenly spaced bytes.
pub fn sparse(cubin: &[u8]) -> u64 {
    let mut hash = crc32fast::Hasher::new_with_initial(cubin.len() as u32);
    for byte in cubin.iter().step_by(cubin.len() / 28 + 1) {
        hash.update(&[*byte]);
    }
    hash.finalize().into()
}

pub fn register(callback: Callback) {
    if !SETTINGS.own_checksum {
        CALLBACK.get_or_init(|| callback);
    }
}

pub fn for_samples(cubin: &[u8]) -> u64 {
    let mut checksum = sparse(cubin);
    if let Some(callback) = CALLBACK.get() {
        // SAFETY: the pointer and size are those of one slice, and the output is a live local.
        unsafe { callback(cubin.as_ptr(), cubin.len(), &mut checksum) };
    }
    checksum
}
