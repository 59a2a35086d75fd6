//! Kernel launches. A kernel takes time and computes nothing.

use super::module::code_of;
use super::scripted::{standin_next_kernel, standin_next_kernel_fails};
use super::stream::submit;
use crate::ffi::{INVALID_VALUE, Outcome, Ptr};
use crate::gpu::gpu;
use crate::handles::Handle;
use crate::work::Work;
use std::ffi::CStr;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct LaunchConfig {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub stream: Handle,
}

/// The one kernel whose work is imitated: it runs until the int at its argument is other than 0.
const WAITS_FOR_FLAG: &CStr = c"wait_for_flag";

const ILLEGAL_ADDRESS: i32 = 700;

type Arguments = Ptr<Ptr<Ptr<i32>>>;

fn launch(function: Handle, config: LaunchConfig, arguments: Arguments) -> Outcome {
    let LaunchConfig {
        grid,
        block,
        shared_bytes,
        stream,
    } = config;
    if grid.contains(&0) || block.contains(&0) {
        return Err(INVALID_VALUE);
    }
    let code = code_of(function)?;
    if code.name.0 == WAITS_FOR_FLAG && !arguments.is_null() {
        match arguments.get()?.get()? {
            flag if flag.is_null() => standin_next_kernel_fails(ILLEGAL_ADDRESS),
            flag => standin_next_kernel(0, flag),
        }
    }
    submit(
        stream,
        Work::Kernel {
            code,
            grid,
            block,
            shared_bytes,
        },
    )
}

driver_api! {
    Launch cuLaunchKernel = 307 | cuLaunchKernel_ptsz = 442 => (
        function: Handle, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32,
        shared_bytes: u32, stream: Handle, arguments: Arguments, _extra: usize
    ) {
        launch(function, LaunchConfig { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, stream }, arguments)
    }
    Launch cuLaunchCooperativeKernel = 477 | cuLaunchCooperativeKernel_ptsz = 478 => (
        function: Handle, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32,
        shared_bytes: u32, stream: Handle, arguments: Arguments
    ) {
        launch(function, LaunchConfig { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, stream }, arguments)
    }
    Query cuFuncSetBlockShape = 83 => (function: Handle, x: u32, y: u32, z: u32) {
        gpu().functions.get(function).map(|function| function.block = [x, y, z])
    }
    Launch cuLaunchGrid = 116 => (function: Handle, gx: u32, gy: u32) {
        let block = gpu().functions.get(function)?.block;
        launch(function, LaunchConfig { grid: [gx, gy, 1], block, shared_bytes: 0, stream: Handle::NULL }, Ptr::NULL)
    }
    LaunchEx cuLaunchKernelEx = 652 | cuLaunchKernelEx_ptsz = 653 => (
        config: Ptr<LaunchConfig>, function: Handle, arguments: Arguments, _extra: usize
    ) {
        launch(function, config.get()?, arguments)
    }
}
