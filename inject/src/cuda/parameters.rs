//! Reads what we need of a driver call's parameters and result.

use std::ffi::CStr;

use cupti_sys::raw::{
    CallbackData, DriverStatus, GraphLaunchParams, Handle, KernelGetFunctionParams,
    LaunchCooperativeKernelParams, LaunchGridParams, LaunchKernelExParams, ModuleLoadDataParams,
};

use super::api::Role;

#[derive(Clone, Copy, Default)]
pub struct Launch {
    /// A function, or an executable graph.
    pub what: Handle,
    pub blocks: Option<u64>,
    pub stream: Handle,
}

/// # Safety
/// `data` is that of a driver call's exit.
pub unsafe fn status(data: &CallbackData) -> DriverStatus {
    // SAFETY: the caller vouches for the type.
    unsafe { data.return_value.cast::<DriverStatus>().as_ref() }
        .copied()
        .unwrap_or(DriverStatus::SUCCESS)
}

/// # Safety
/// `data` is that of a call with this role.
#[inline]
pub unsafe fn launch(role: Role, data: &CallbackData) -> Option<Launch> {
    let blocks =
        |x: u32, y: u32, z: u32| Some((u64::from(x) * u64::from(y)).saturating_mul(z.into()));
    // SAFETY: the role says which parameters these are, and a null configuration is checked for.
    let (what, blocks, stream) = unsafe {
        match role {
            Role::LaunchKernel => {
                let call = data
                    .params
                    .cast::<LaunchCooperativeKernelParams>()
                    .as_ref()?;
                (
                    call.function,
                    blocks(call.grid_x, call.grid_y, call.grid_z),
                    call.stream,
                )
            }
            Role::LaunchKernelEx => {
                let call = data.params.cast::<LaunchKernelExParams>().as_ref()?;
                let config = call.config.as_ref()?;
                (
                    call.function,
                    blocks(config.grid_x, config.grid_y, config.grid_z),
                    config.stream,
                )
            }
            Role::LaunchGrid => {
                let call = data.params.cast::<LaunchGridParams>().as_ref()?;
                (
                    call.function,
                    blocks(call.grid_x, call.grid_y, 1),
                    Handle::default(),
                )
            }
            Role::LaunchGraph => {
                let call = data.params.cast::<GraphLaunchParams>().as_ref()?;
                (call.graph_exec, None, call.stream)
            }
            _ => return None,
        }
    };
    Some(Launch {
        what,
        blocks,
        stream,
    })
}

/// # Safety
/// `data` is that of a kernel's launch that has succeeded.
pub unsafe fn symbol(data: &CallbackData) -> Option<&[u8]> {
    // SAFETY: for such a call it is null or a C string.
    (!data.symbol_name.is_null()).then(|| unsafe { CStr::from_ptr(data.symbol_name) }.to_bytes())
}

/// # Safety
/// The call's parameters are handles, up to the one at `position`.
#[inline]
pub unsafe fn handle(data: &CallbackData, position: usize) -> usize {
    let first = std::ptr::NonNull::new(data.params.cast::<Handle>());
    // SAFETY: the caller vouches for it.
    first.map_or(0, |first| unsafe { first.add(position).read() }.0)
}

/// The handle that a call has made.
///
/// # Safety
/// The call has succeeded, and its first parameter receives a handle.
pub unsafe fn made(data: &CallbackData) -> Option<Handle> {
    // SAFETY: all such calls begin with this field, and success means that the output was written.
    unsafe {
        data.params
            .cast::<ModuleLoadDataParams>()
            .as_ref()?
            .module
            .as_ref()
            .copied()
    }
}

/// What the handle of a [`Role::Derive`] is a part of.
///
/// # Safety
/// `data` is that of such a call.
pub unsafe fn whole(data: &CallbackData) -> Option<Handle> {
    // SAFETY: all such calls begin with these fields.
    Some(unsafe { data.params.cast::<KernelGetFunctionParams>().as_ref() }?.kernel)
}

/// # Safety
/// The call's first parameter is a handle.
pub unsafe fn first(data: &CallbackData) -> Option<Handle> {
    // SAFETY: the caller vouches for it.
    unsafe { data.params.cast::<Handle>().as_ref() }.copied()
}
