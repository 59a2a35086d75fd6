//! Tells the memory tracker of allocations, inside a capture window or not.

use cupti_sys::Context;
use cupti_sys::raw::CallbackData;
use gpuprof_memory::{Change, Function, Origin};
use gpuprof_process::Aside;
use gpuprof_record::CallKind;

use super::parameters;
use super::state::Cuda;
use super::thread::OpenCall;

/// # Safety
/// `data` is that of this function's exit.
pub unsafe fn exit(
    aside: Aside,
    cuda: &Cuda,
    function: Function,
    call: &OpenCall,
    data: &CallbackData,
) {
    // A call that was captured has only made a node.
    if call.kind == Some(CallKind::GraphBuild) {
        return;
    }
    let device = || cuda.cupti.device_id(data.context).ok();
    // SAFETY: the caller vouches for the call.
    if let Some(change) = unsafe { function.change(data, parameters::status(data), device) } {
        let origin = Origin {
            start_ns: call.start_ns,
            context: data.context.0,
            stack: call.stack,
            in_window: call.in_window,
        };
        tell(aside, cuda, change, origin);
    }
}

pub fn context_ending(aside: Aside, cuda: &Cuda, context: Context) {
    // The runtime destroys its contexts as the process exits, which would hide every leak.
    if !cuda.recorder.is_exiting() {
        let origin = Origin {
            context: context.0,
            in_window: cuda.recorder.window.is_open(),
            ..Origin::default()
        };
        tell(aside, cuda, Change::ContextEnding, origin);
    }
}

fn tell(aside: Aside, cuda: &Cuda, change: Change, origin: Origin) {
    let inbox = &cuda.recorder.inbox;
    inbox.memory.tell(aside, change, origin, || {
        inbox.wake();
        inbox.wants_file() && !cuda.recorder.is_exiting()
    });
}
