//! How PC samples name their cubin.
//!
//! CUPTI's own checksum reads the size and about thirty bytes, so builds that differ in a constant
//! or in their line numbers often share one. It is asked to use ours, which reads every byte.

use cupti_sys::Cupti;
use gpuprof_record::CubinCrc;
use gpuprof_writer::events::Alias;

/// Before any module is loaded. If CUPTI refuses, samples are matched by their [`aliases`].
pub fn register(cupti: Cupti) {
    unsafe extern "C" fn compute(cubin: *const u8, size: usize, checksum: *mut u64) {
        // SAFETY: CUPTI passes the bytes of a cubin and a valid output.
        unsafe {
            if let Some(cubin) = std::ptr::slice_from_raw_parts(cubin, size).as_ref() {
                *checksum = of(cubin).0;
            }
        }
    }
    cupti.register_cubin_checksum(compute).ok();
}

pub fn of(cubin: &[u8]) -> CubinCrc {
    CubinCrc(u64::from(crc32fast::hash(cubin)) << 32 | u64::from(cubin.len() as u32))
}

/// What else its samples may carry: CUPTI's own checksum, or ours of a patched image of this size.
pub fn aliases(cupti: Cupti, cubin: &[u8]) -> Vec<Alias> {
    let checksums = [Some(cubin.len() as u64), cupti.cubin_crc(cubin).ok()];
    (checksums.into_iter().flatten())
        .map(|checksum| Alias::of(CubinCrc(checksum)))
        .collect()
}
