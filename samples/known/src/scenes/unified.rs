//! Unified memory.

use std::hint::black_box;

use cudarc::driver::{PushKernelArg, result, sys};

use crate::gpu::{Gpu, KNOWN, Result, VALUES, threads};

pub fn round_trip(gpu: &Gpu) -> Result {
    let [math] = gpu.kernels(KNOWN, ["inlined_math"])?;
    let count = VALUES as usize;
    // SAFETY: the memory holds `count` floats, which the kernel's shape fits. It is never freed,
    // and the host keeps away from it while the kernel runs.
    unsafe {
        let address =
            result::malloc_managed(count * 4, sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL)?;
        let values = address as *mut f32;
        values.write_bytes(0, count);
        let mut launch = gpu.streams[0].launch_builder(&math);
        launch
            .arg(&address)
            .arg(&address)
            .arg(&100)
            .launch(threads(VALUES))?;
        gpu.context.synchronize()?;
        black_box(std::slice::from_raw_parts(values, count).to_vec());
    }
    Ok(())
}
