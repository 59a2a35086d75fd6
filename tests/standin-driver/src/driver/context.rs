//! Contexts, and each thread's stack of them.

use super::call::OutHandle;
use super::{allocation, device, graph, module};
use crate::caller::{self, CONTEXT};
use crate::clock::sleep_until;
use crate::cupti::callbacks;
use crate::ffi::{INVALID_VALUE, Outcome, Ptr};
use crate::gpu::{Context, INVALID_CONTEXT, gpu};
use crate::handles::Handle;
use crate::ids::Resource;
use std::cell::Cell;
use std::sync::Mutex;

const MAX_DEPTH: usize = 64;

// No destructors here: programs call CUDA from static destructors too.
thread_local! {
    static BELOW: Cell<([Handle; MAX_DEPTH], usize)> = const { Cell::new(([Handle::NULL; MAX_DEPTH], 0)) };
}

/// Keeps a second thread from using a primary context before its creation has been announced.
static PRIMARY_CHANGE: Mutex<()> = Mutex::new(());

pub fn set_current(context: Handle) {
    CONTEXT.set(context);
}

fn push(context: Handle) {
    let (mut below, depth) = BELOW.get();
    // A program that only ever pushes loses the bottom of its stack.
    below.rotate_right(1);
    below[0] = CONTEXT.replace(context);
    BELOW.set((below, MAX_DEPTH.min(depth + 1)));
}

fn pop() -> Handle {
    let (mut below, depth) = BELOW.get();
    let popped = CONTEXT.replace(if depth == 0 { Handle::NULL } else { below[0] });
    below.rotate_left(1);
    BELOW.set((below, depth.saturating_sub(1)));
    popped
}

fn activate(handle: Handle) -> Outcome {
    let mut gpu = gpu();
    let (id, default_stream) = (gpu.context_ids.take(), gpu.add_stream(handle));
    let context = gpu.contexts.get(handle)?;
    (context.id, context.default_stream) = (id, default_stream);
    drop(gpu);
    callbacks::resource(Resource::ContextCreated, handle, Handle::NULL, &());
    Ok(())
}

fn deactivate(handle: Handle) -> Outcome {
    let busy_until_ns = gpu().context(handle)?.busy_until_ns;
    sleep_until(busy_until_ns);
    callbacks::resource(Resource::ContextDestroyStarting, handle, Handle::NULL, &());
    let modules = gpu().modules.matching(|module| module.context == handle);
    modules.into_iter().try_for_each(module::unload)?;
    allocation::free_all_of(handle);
    let mut gpu = gpu();
    gpu.streams
        .remove_matching(|stream| stream.context == handle);
    let context = gpu.contexts.get(handle)?;
    *context = Context {
        device: context.device,
        retained: context.retained,
        ..Context::default()
    };
    Ok(())
}

pub fn create(device: u32) -> Outcome<Handle> {
    device::check(device)?;
    let handle = gpu().contexts.add(Context {
        device,
        ..Context::default()
    });
    push(handle);
    activate(handle).map(|()| handle)
}

pub fn destroy(handle: Handle) -> Outcome {
    deactivate(handle)?;
    if caller::context() == handle {
        pop();
    }
    gpu().contexts.remove(handle).map(drop)
}

/// The device's primary context, whether it is active, and how often it is retained.
fn primary(device: u32) -> Outcome<(Handle, bool, u32)> {
    device::check(device)?;
    let mut gpu = gpu();
    let known = gpu
        .contexts
        .matching(|context| context.device == device && context.retained.is_some())
        .pop();
    let handle = known.unwrap_or_else(|| {
        gpu.contexts.add(Context {
            device,
            retained: Some(0),
            ..Context::default()
        })
    });
    let context = gpu.contexts.get(handle)?;
    Ok((handle, context.id != 0, context.retained.unwrap_or(0)))
}

fn or_current(context: Handle) -> Handle {
    if context == Handle::NULL {
        caller::context()
    } else {
        context
    }
}

fn synchronize(context: Handle) -> Outcome {
    graph::refuse_sync_in_capture(|stream| stream.context == context)?;
    let busy_until_ns = gpu().context(context)?.busy_until_ns;
    sleep_until(busy_until_ns);
    Ok(())
}

driver_api! {
    Active cuCtxCreate_v2 = 235 => (context: OutHandle, _flags: u32, device: u32) { context.set(create(device)?) }
    Active cuCtxCreate_v3 = 645 => (context: OutHandle, _affinity: usize, _count: i32, _flags: u32, device: u32) {
        context.set(create(device)?)
    }
    Active cuCtxCreate_v4 = 757 => (context: OutHandle, _parameters: usize, _flags: u32, device: u32) {
        context.set(create(device)?)
    }
    Active cuCtxDestroy_v2 = 322 => (context: Handle) { destroy(context) }
    // Nothing can attach to a context here, so the first detach is the last.
    Active cuCtxDetach = 13 => (context: Handle) { destroy(context) }
    Active cuDevicePrimaryCtxRetain = 386 => (context: OutHandle, device: u32) {
        let _alone = PRIMARY_CHANGE.lock();
        let (handle, active, retained) = primary(device)?;
        gpu().contexts.get(handle)?.retained = Some(retained + 1);
        if !active {
            activate(handle)?;
        }
        context.set(handle)
    }
    Active cuDevicePrimaryCtxRelease = 387 | cuDevicePrimaryCtxRelease_v2 = 544 => (device: u32) {
        let _alone = PRIMARY_CHANGE.lock();
        let (handle, active, retained) = primary(device)?;
        gpu().contexts.get(handle)?.retained = Some(retained.checked_sub(1).ok_or(INVALID_CONTEXT)?);
        if active && retained == 1 { deactivate(handle) } else { Ok(()) }
    }
    Active cuDevicePrimaryCtxReset = 389 | cuDevicePrimaryCtxReset_v2 = 545 => (device: u32) {
        let _alone = PRIMARY_CHANGE.lock();
        let (handle, active, _) = primary(device)?;
        if active { deactivate(handle) } else { Ok(()) }
    }
    Query cuDevicePrimaryCtxGetState = 392 => (device: u32, flags: Ptr<u32>, active: Ptr<i32>) {
        flags.set(0)?;
        active.set(primary(device)?.1.into())
    }
    Query cuCtxGetCurrent = 304 => (context: OutHandle) { context.set(caller::context()) }
    Query cuCtxSetCurrent = 303 => (context: Handle) {
        if context == Handle::NULL {
            pop();
        } else {
            gpu().contexts.get(context).or(Err(INVALID_CONTEXT))?;
            set_current(context);
        }
        Ok(())
    }
    Query cuCtxPushCurrent_v2 = 323 => (context: Handle) {
        gpu().contexts.get(context).or(Err(INVALID_VALUE))?;
        push(context);
        Ok(())
    }
    Query cuCtxPopCurrent_v2 = 324 => (context: OutHandle) {
        if caller::context() == Handle::NULL {
            return Err(INVALID_CONTEXT);
        }
        context.set_if_wanted(pop());
        Ok(())
    }
    Query cuCtxGetDevice = 16 => (device: Ptr<u32>) { device.set(gpu().context(caller::context())?.device) }
    Query cuCtxGetDevice_v2 = 795 => (device: Ptr<u32>, context: Handle) { device.set(gpu().context(or_current(context))?.device) }
    Query cuCtxGetId = 695 => (context: Handle, id: Ptr<u64>) { id.set(gpu().context(or_current(context))?.id.into()) }
    Query cuCtxGetApiVersion = 296 => (context: Handle, version: Ptr<u32>) {
        gpu().context(or_current(context))?;
        version.set(3020)
    }
    // As on a GPU without priorities.
    Query cuCtxGetStreamPriorityRange = 370 => (least: Ptr<i32>, greatest: Ptr<i32>) {
        gpu().context(caller::context())?;
        least.set_if_wanted(0);
        greatest.set_if_wanted(0);
        Ok(())
    }
    Active cuCtxEnablePeerAccess = 313 => (peer: Handle, _flags: u32) { gpu().context(peer).map(drop) }
    Active cuCtxSynchronize = 17 => () { synchronize(caller::context()) }
    Active cuCtxSynchronize_v2 = 800 => (context: Handle) { synchronize(or_current(context)) }
}
