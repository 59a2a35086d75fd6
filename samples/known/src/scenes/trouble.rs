//! A hang and a crash, for a profiler to explain.

use std::path::Path;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;
use std::{process, thread};

use cudarc::driver::PushKernelArg;

use super::hangs::{HAZARDS, start_waiting};
use crate::gpu::{Gpu, KNOWN, Result, VALUES, threads};

fn warm_up(gpu: &Gpu) -> Result {
    let [math] = gpu.kernels(KNOWN, ["inlined_math"])?;
    gpu.launch(0, &math, threads(VALUES), 100)?;
    Ok(gpu.context.synchronize()?)
}

pub fn stuck(gpu: &Gpu) -> Result {
    warm_up(gpu)?;
    let flag = start_waiting(gpu)?;
    thread::spawn(|| {
        while !Path::new("stop").exists() {
            thread::sleep(Duration::from_millis(50));
        }
        flag.store(1, SeqCst);
    });
    Ok(gpu.streams[1].synchronize()?)
}

pub fn fault(gpu: &Gpu) -> Result {
    warm_up(gpu)?;
    let [wait] = gpu.kernels(HAZARDS, ["wait_for_flag"])?;
    let mut launch = gpu.streams[1].launch_builder(&wait);
    // SAFETY: the kernel takes one address, and only reads from it. That ends the context.
    unsafe { launch.arg(&0_u64).launch(threads(256)) }?;
    let error = gpu.context.synchronize().err().ok_or("no fault")?;
    println!("the wait returned {}", error.0 as u32);
    // Nothing can be freed any more.
    process::exit(1)
}
