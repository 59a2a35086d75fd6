//! What would hang a program if its profiler waited for the GPU, or stopped its sampler, at a bad time.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{process, ptr, thread};

use cudarc::driver::{PushKernelArg, profiler_start, profiler_stop, sys};

use crate::gpu::{Gpu, KNOWN, Result, Source, VALUES, threads};

pub const HAZARDS: Source = ("hazards.cu", include_str!("../../kernels/hazards.ptx"));
/// The launches of `inlined_math` that each scene is sure to finish.
const LAUNCHES: u32 = 20;

/// Starts `wait_for_flag` on stream 1, and returns its flag. Whatever else is to run must be
/// loaded first, since a load may wait for the GPU.
pub fn start_waiting(gpu: &Gpu) -> Result<&'static AtomicU32> {
    let [wait] = gpu.kernels(HAZARDS, ["wait_for_flag"])?;
    let (mut on_host, mut on_device) = (ptr::null_mut(), 0);
    // SAFETY: the outputs are live locals. The memory is aligned, large enough and never freed,
    // and its address is the kernel's one argument.
    let flag = unsafe {
        sys::cuMemHostAlloc(&mut on_host, 4, sys::CU_MEMHOSTALLOC_DEVICEMAP).result()?;
        sys::cuMemHostGetDevicePointer_v2(&mut on_device, on_host, 0).result()?;
        let flag = AtomicU32::from_ptr(on_host.cast());
        flag.store(0, SeqCst);
        let mut launch = gpu.streams[1].launch_builder(&wait);
        launch.arg(&on_device).launch(threads(256))?;
        flag
    };
    // Unloading its module would wait for it.
    std::mem::forget(wait);
    Ok(flag)
}

pub fn spin_flag(gpu: &Gpu) -> Result {
    let [math] = gpu.kernels(KNOWN, ["inlined_math"])?;
    let flag = start_waiting(gpu)?;
    (0..LAUNCHES).try_for_each(|_| gpu.launch(0, &math, threads(VALUES), 100))?;
    flag.store(1, SeqCst);
    Ok(gpu.context.synchronize()?)
}

/// The first launch looks small, so it is sampled finely, and then runs for two seconds.
pub fn small_then_long(gpu: &Gpu) -> Result {
    let [math] = gpu.kernels(KNOWN, ["inlined_math"])?;
    let flag = start_waiting(gpu)?;
    thread::sleep(Duration::from_secs(2));
    flag.store(1, SeqCst);
    gpu.context.synchronize()?;
    (0..LAUNCHES).try_for_each(|_| gpu.launch(0, &math, threads(VALUES), 100))?;
    Ok(gpu.context.synchronize()?)
}

pub fn endless(gpu: &Gpu) -> Result {
    let [math] = gpu.kernels(KNOWN, ["inlined_math"])?;
    (0..LAUNCHES).try_for_each(|_| gpu.launch(0, &math, threads(VALUES), 100))?;
    gpu.context.synchronize()?;
    start_waiting(gpu)?;
    thread::sleep(Duration::from_millis(500));
    println!("leaving a kernel running");
    // Returning would free the buffers, which waits for the kernel.
    process::exit(0)
}

pub fn sigterm(gpu: &Gpu) -> Result {
    let [math, scattered] = gpu.kernels(KNOWN, ["inlined_math", "scattered_load"])?;
    (0..LAUNCHES).try_for_each(|_| gpu.launch(0, &math, threads(VALUES), 100))?;
    gpu.context.synchronize()?;
    thread::spawn(|| {
        thread::sleep(Duration::from_millis(500));
        // SAFETY: takes no pointer.
        unsafe { libc::kill(libc::getpid(), libc::SIGTERM) };
    });
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(150) {
        gpu.launch(0, &scattered, threads(VALUES), VALUES - 1)?;
        gpu.streams[0].synchronize()?;
    }
    Err("SIGTERM did not end the program".into())
}

/// `inlined_math` runs inside the window, `scattered_load` outside, and `nothing` throughout.
pub fn window(gpu: &Gpu) -> Result {
    let [math, scattered, nothing] =
        gpu.kernels(KNOWN, ["inlined_math", "scattered_load", "nothing"])?;
    let run = |kernel, number| -> Result {
        (0..LAUNCHES).try_for_each(|_| gpu.launch(0, kernel, threads(VALUES), number))?;
        Ok(gpu.streams[0].synchronize()?)
    };
    let open_and_close = || {
        run(&scattered, VALUES - 1)?;
        profiler_start()?;
        run(&math, 100)?;
        profiler_stop()?;
        run(&scattered, VALUES - 1)
    };
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        let busy = scope.spawn(|| -> Result {
            while !done.load(SeqCst) {
                gpu.launch(1, &nothing, threads(256), 0)?;
                gpu.streams[1].synchronize()?;
            }
            Ok(())
        });
        let outcome = open_and_close();
        done.store(true, SeqCst);
        busy.join().map_err(|_| "a thread panicked")?.and(outcome)
    })
}
