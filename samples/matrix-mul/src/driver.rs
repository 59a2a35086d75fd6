//! The driver's functions, found by `dlopen` and `dlsym`: no CUDA library is linked.

use std::ffi::{c_char, c_void};

use libloading::Library;

pub type Handle = *mut c_void;
pub type DeviceAddress = u64;

macro_rules! driver {
    ($(fn $name:ident($($argument:ident: $type:ty),*);)*) => {
        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl Driver {
            $(pub unsafe fn $name(&self, $($argument: $type),*) -> Result<(), String> {
                let name = stringify!($name);
                // SAFETY: the type is the function's prototype, and the caller keeps its contract.
                let status = unsafe {
                    let function = self.0.get::<unsafe extern "C" fn($($type),*) -> u32>(name);
                    function.map_err(|_| format!("the driver has no function {name}"))?($($argument),*)
                };
                if status == 0 { Ok(()) } else { Err(format!("{name} failed with CUDA error {status}")) }
            })*
        }
    };
}

pub struct Driver(&'static Library);

impl Driver {
    pub fn load() -> Result<Self, String> {
        // SAFETY: the driver's constructors may run in any process.
        let library = unsafe { Library::new("libcuda.so.1") }.map_err(
            |_| "libcuda.so.1 cannot be loaded: this sample needs an NVIDIA GPU and its driver",
        )?;
        // The driver has threads of its own, so it stays loaded.
        Ok(Self(Box::leak(Box::new(library))))
    }
}

driver! {
    fn cuInit(flags: u32);
    fn cuDeviceGet(device: *mut i32, ordinal: i32);
    fn cuCtxCreate_v2(context: *mut Handle, flags: u32, device: i32);
    fn cuCtxSynchronize();
    fn cuCtxDestroy_v2(context: Handle);
    fn cuModuleLoadDataEx(module: *mut Handle, image: *const c_char, count: u32, options: *mut u32, values: *mut usize);
    fn cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    fn cuMemAlloc_v2(address: *mut DeviceAddress, bytes: usize);
    fn cuMemcpyHtoD_v2(to: DeviceAddress, from: *const f32, bytes: usize);
    fn cuMemcpyDtoH_v2(to: *mut f32, from: DeviceAddress, bytes: usize);
    fn cuLaunchKernel(function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: Handle, arguments: *mut *const c_void, extra: *mut Handle);
}
