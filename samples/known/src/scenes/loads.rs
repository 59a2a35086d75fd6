//! Loads that forced options could spoil, and builds that could be taken for each other.

use std::ffi::{CStr, CString, c_void};
use std::ptr;

use cudarc::driver::sys::{self, CUjit_option};
use cudarc::driver::{CudaFunction, DevicePtr, result};

use crate::gpu::{Gpu, KNOWN, Result, Source, VALUES, threads};
use crate::source_path::with_real_source;

const LAUNCHES: u32 = 20;

/// The optimizer drops this function. A debug build keeps it, and ptxas refuses its shared memory.
const FAILS_WITH_DEBUG: &str = "
// STANDIN_FAILS_WITH_DEBUG
.func never_called() { .shared .align 4 .b8 too_much[400000]; st.shared.u32 [too_much], 1; ret; }
";

/// Loads with `cuModuleLoadDataEx`, and prints all that the driver answers.
fn load(ptx: &str, more: Option<(CUjit_option, usize)>) -> Result<Option<sys::CUmodule>> {
    let ptx = CString::new(with_real_source(ptx, KNOWN.0))?;
    let mut log = [0_u8; 4096];
    let (mut options, mut values): (Vec<_>, Vec<_>) = [
        (
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            log.as_mut_ptr() as usize,
        ),
        (CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, log.len()),
    ]
    .into_iter()
    .chain(more)
    .unzip();
    let mut module = ptr::null_mut();
    // SAFETY: each option has its value, and the log has the room stated.
    let status = unsafe {
        sys::cuModuleLoadDataEx(
            &mut module,
            ptx.as_ptr().cast(),
            options.len() as u32,
            options.as_mut_ptr(),
            values.as_mut_ptr().cast(),
        )
    };
    println!("{status:?}, log {:?}", CStr::from_bytes_until_nul(&log)?);
    Ok(status.result().ok().map(|()| module))
}

/// Runs the module's `inlined_math`.
fn run(gpu: &Gpu, module: Option<sys::CUmodule>) -> Result {
    let module = module.ok_or("the module did not load")?;
    let stream = &gpu.streams[0];
    let (mut from, mut to) = (gpu.from.device_ptr(stream).0, gpu.to.device_ptr(stream).0);
    let (shape, mut steps) = (threads(VALUES), 100_u32);
    let mut arguments: [*mut c_void; 3] = [
        (&raw mut from).cast(),
        (&raw mut to).cast(),
        (&raw mut steps).cast(),
    ];
    // SAFETY: the module is loaded, those are the kernel's arguments, and the shape fits the buffers.
    unsafe {
        let kernel = result::module::get_function(module, c"inlined_math".into())?;
        for _ in 0..LAUNCHES {
            result::launch_kernel(
                kernel,
                shape.grid_dim,
                shape.block_dim,
                0,
                stream.cu_stream(),
                &mut arguments,
            )?;
        }
    }
    Ok(gpu.context.synchronize()?)
}

pub fn conflict(gpu: &Gpu) -> Result {
    run(
        gpu,
        load(KNOWN.1, Some((CUjit_option::CU_JIT_OPTIMIZATION_LEVEL, 4)))?,
    )
}

pub fn retry(gpu: &Gpu) -> Result {
    if load(&format!("{}\nSTANDIN_INVALID_PTX\n", KNOWN.1), None)?.is_some() {
        return Err("PTX with a syntax error was loaded".into());
    }
    run(gpu, load(&[KNOWN.1, FAILS_WITH_DEBUG].concat(), None)?)
}

/// Two builds to which CUPTI's own checksum, which reads few bytes, all but surely gives one value.
fn twin_sources() -> [Source; 2] {
    [KNOWN, (KNOWN.0, KNOWN.1.replace("40503", "40501").leak())]
}

/// The first build gets one launch for the second's three.
fn run_twin(gpu: &Gpu, kernel: &CudaFunction, index: usize) -> Result {
    (0..[1, 3][index]).try_for_each(|_| gpu.launch(0, kernel, threads(VALUES), VALUES - 1))
}

pub fn twins(gpu: &Gpu) -> Result {
    let [first, second] = twin_sources().map(|source| gpu.kernels(source, ["scattered_load"]));
    let ([first], [second]) = (first?, second?);
    for _ in 0..LAUNCHES {
        run_twin(gpu, &first, 0)?;
        run_twin(gpu, &second, 1)?;
    }
    Ok(gpu.context.synchronize()?)
}

/// As an autotuner does. Each build is likely to get the address that the other had.
pub fn reloads(gpu: &Gpu) -> Result {
    for (index, source) in twin_sources()
        .into_iter()
        .enumerate()
        .cycle()
        .take(2 * LAUNCHES as usize)
    {
        let [kernel] = gpu.kernels(source, ["scattered_load"])?;
        run_twin(gpu, &kernel, index)?;
        gpu.context.synchronize()?;
    }
    Ok(())
}
