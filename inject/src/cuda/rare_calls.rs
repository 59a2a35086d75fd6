//! The driver calls that change what we know: loads, captures, graphs and the window's edges.

use cupti_sys::raw::{CallbackData, DriverStatus};
use gpuprof_process::Aside;
use gpuprof_record::CallKind;

use super::api::{Api, Role};
use super::handles::Link;
use super::parameters;
use super::state::Cuda;
use super::thread::Thread;

/// # Safety
/// `api` describes the call whose entry `data` belongs to.
pub unsafe fn enter(aside: Aside, cuda: &Cuda, thread: &Thread, api: &Api, data: &CallbackData) {
    match api.role {
        Role::BeginCapture | Role::BeginRecapture => cuda.switches.review(aside),
        Role::Instantiate => thread.nodes.set(Default::default()),
        Role::ProfilerStop => request_window(aside, cuda, false),
        _ if api.kind == Some(CallKind::Jit) && cuda.switches.begin_forcing() => {
            // SAFETY: this is the call's entry, and `exit` hands the result back.
            let pending = unsafe { cuda.jit.enter(aside, data) };
            thread.forced.replace(Some(pending));
        }
        _ => {}
    }
}

/// # Safety
/// `api` describes the call whose exit `data` belongs to.
pub unsafe fn exit(aside: Aside, cuda: &Cuda, thread: &Thread, api: &Api, data: &CallbackData) {
    if let Some(pending) = thread.forced.take() {
        // SAFETY: this is the exit of the call whose entry gave that.
        unsafe { cuda.jit.exit(aside, data, pending) };
        cuda.switches.end_forcing();
    }
    // SAFETY: the caller vouches for the call.
    let status = unsafe { parameters::status(data) };
    let succeeded = status == DriverStatus::SUCCESS;
    match api.role {
        Role::BeginCapture | Role::BeginRecapture if !succeeded => end_capture(aside, cuda),
        Role::BeginRecapture => thread.is_recapturing.set(true),
        // A capture that was invalidated ends with an error, but it ends.
        Role::EndCapture
            if succeeded || status == DriverStatus::ERROR_STREAM_CAPTURE_INVALIDATED =>
        {
            thread.is_recapturing.set(false);
            end_capture(aside, cuda);
        }
        Role::ProfilerStart => request_window(aside, cuda, true),
        Role::AllocateManaged => {
            if let Some(notice) = cuda.untraced_migrations.get() {
                cuda.recorder.note(aside, notice.clone());
            }
        }
        // SAFETY: as above.
        role if succeeded => _ = unsafe { learn_handle(aside, cuda, thread, role, data) },
        _ => {}
    }
}

/// # Safety
/// `data` is that of a call with this role, which has succeeded.
unsafe fn learn_handle(
    aside: Aside,
    cuda: &Cuda,
    thread: &Thread,
    role: Role,
    data: &CallbackData,
) -> Option<()> {
    // Instantiating a graph makes its nodes anew.
    let nodes = thread.nodes.get();
    let kernels = (nodes.all > 0 && !nodes.nested).then_some(nodes.kernels);
    // SAFETY: the role says which parameters these are.
    let (handle, link) = unsafe {
        match role {
            Role::Load => (parameters::made(data)?, Link::Unloaded),
            Role::Derive => (
                parameters::made(data)?,
                Link::PartOf(parameters::whole(data)?),
            ),
            Role::Instantiate => (parameters::made(data)?, Link::Graph(kernels)),
            Role::SwitchNode => (parameters::first(data)?, Link::Graph(None)),
            _ => return None,
        }
    };
    cuda.handles
        .link(aside, handle, link, thread.only_module_loaded());
    Some(())
}

fn end_capture(aside: Aside, cuda: &Cuda) {
    cuda.samplers.capture_ended();
    cuda.switches.review(aside);
}

fn request_window(aside: Aside, cuda: &Cuda, open: bool) {
    cuda.recorder
        .window
        .request(gpuprof_record::options::Capture::Api, open);
    cuda.update_window(aside);
}
