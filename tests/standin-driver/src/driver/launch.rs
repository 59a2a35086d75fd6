//! Kernel launches. A kernel takes time and computes nothing.

use super::module::code_of;
use crate::ffi::{INVALID_VALUE, Outcome, Ptr};
use crate::gpu::gpu;
use crate::handles::Handle;
use crate::work::{Work, submit};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct LaunchConfig {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub stream: Handle,
}

fn launch(function: Handle, config: LaunchConfig) -> Outcome {
    let LaunchConfig {
        grid,
        block,
        shared_bytes,
        stream,
    } = config;
    if grid.contains(&0) || block.contains(&0) {
        return Err(INVALID_VALUE);
    }
    submit(
        stream,
        Work::Kernel {
            code: code_of(function)?,
            grid,
            block,
            shared_bytes,
        },
    )
}

driver_api! {
    Launch cuLaunchKernel = 307 | cuLaunchKernel_ptsz = 442 => (
        function: Handle, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32,
        shared_bytes: u32, stream: Handle, _arguments: usize, _extra: usize
    ) {
        launch(function, LaunchConfig { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, stream })
    }
    Launch cuLaunchCooperativeKernel = 477 | cuLaunchCooperativeKernel_ptsz = 478 => (
        function: Handle, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32,
        shared_bytes: u32, stream: Handle, _arguments: usize
    ) {
        launch(function, LaunchConfig { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, stream })
    }
    Query cuFuncSetBlockShape = 83 => (function: Handle, x: u32, y: u32, z: u32) {
        gpu().functions.get(function).map(|function| function.block = [x, y, z])
    }
    Launch cuLaunchGrid = 116 => (function: Handle, gx: u32, gy: u32) {
        let block = gpu().functions.get(function)?.block;
        launch(function, LaunchConfig { grid: [gx, gy, 1], block, shared_bytes: 0, stream: Handle::NULL })
    }
    LaunchEx cuLaunchKernelEx = 652 | cuLaunchKernelEx_ptsz = 653 => (
        config: Ptr<LaunchConfig>, function: Handle, _arguments: usize, _extra: usize
    ) {
        launch(function, config.get()?)
    }
}
