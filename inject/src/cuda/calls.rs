//! The entry and exit of driver calls. This is the hot path: in steady state a launch takes no
//! lock, allocates nothing and makes no system call.

use std::sync::atomic::Ordering::Relaxed;

use cupti_sys::CallbackSite;
use cupti_sys::raw::{
    CallbackData, DriverStatus, GraphLaunchParams, Handle, LaunchCooperativeKernelParams,
    LaunchGridParams, LaunchKernelExParams,
};
use gpuprof_process::{Guest, guest};
use gpuprof_record::{CallKind, CubinCrc, Notice, RangeId, StackId};
use gpuprof_sampler::{Call, Stream, Upcoming};

use super::Cuda;
use super::api::{Api, Role, Watch};
use super::thread::{self, Thread};
use crate::events::CallEvent;
use crate::{clock, ending, window};

#[derive(Clone, Copy)]
pub struct OpenCall {
    id: u32,
    start_ns: u64,
    /// A launch becomes [`CallKind::GraphBuild`] when it turns out to be captured.
    pub kind: Option<CallKind>,
    in_window: bool,
    pub stack: Option<StackId>,
    range: Option<RangeId>,
}

/// # Safety
/// `data` is what CUPTI passed for the driver call with this id.
#[inline]
pub unsafe fn on_call(guest: Guest, cuda: &'static Cuda, id: u32, data: &CallbackData) {
    let Some(api) = cuda.apis.get(id) else { return };
    thread::unless_nested(|| {
        let thread = thread::current(guest, cuda);
        // SAFETY: `api` describes the call that `data` belongs to.
        unsafe {
            match data.site {
                CallbackSite::ENTER => enter(guest, cuda, thread, id, api, data),
                _ => exit(guest, cuda, thread, id, api, data),
            }
        }
    });
}

unsafe fn enter(
    guest: Guest,
    cuda: &'static Cuda,
    thread: &Thread,
    id: u32,
    api: &Api,
    data: &CallbackData,
) {
    let inside = match api.kind {
        Some(CallKind::Jit) => Call::Load,
        _ if api.watch == Watch::WhilePeriodMayChange => Call::Minor,
        _ => Call::Gpu,
    };
    if inside == Call::Minor && thread.caller.is_using_gpu() {
        return;
    }
    let start_ns = clock::now_ns();
    cuda.samplers.enter(guest, &thread.caller, inside, start_ns);
    thread.loaded.take();
    let in_window = cuda.session.window.is_open();
    let mut call = OpenCall {
        id,
        start_ns,
        kind: api.kind,
        in_window,
        stack: None,
        range: None,
    };
    if api.kind.is_some() && (in_window || cuda.samplers.is_capturing()) {
        let (host, with_stack) = (&cuda.session.process.host, wants_stack(cuda, thread, api));
        (call.stack, call.range) =
            gpuprof_process::guest::enter(|guest| host.origin_of_call(guest, with_stack))
                .unwrap_or_default();
    }
    let launching = |launch| (cuda.samplers).launching(guest, &thread.caller, data.context, launch);
    let held_since_ns = match (api.kind, api.role) {
        (Some(CallKind::Launch), _) => {
            // SAFETY: the role says which parameters these are.
            let launch = unsafe { launch_of(api, data) };
            launching(Upcoming::Kernel {
                blocks: launch.map(|(_, blocks, _)| blocks),
                stream: Stream(launch.map_or(0, |(.., stream)| stream.0)),
            })
        }
        (Some(CallKind::GraphLaunch), _) => {
            // SAFETY: these are the parameters of every call of this kind.
            let params = unsafe { data.params.cast::<GraphLaunchParams>().as_ref() };
            launching(Upcoming::Graph {
                stream: Stream(params.map_or(0, |params| params.stream.0)),
            })
        }
        (_, Role::BeginCapture) => guest.aside(|aside| {
            let held_since_ns = cuda.samplers.capture_beginning(aside, &thread.caller);
            cuda.review_callbacks();
            held_since_ns
        }),
        _ => None,
    };
    if let Some(held_since_ns) = held_since_ns {
        let held = OpenCall {
            start_ns: held_since_ns,
            kind: Some(CallKind::Profiler),
            ..call
        };
        record(cuda, thread, api, &held, data.correlation_id, true, None);
    }
    thread.call.set(Some(call));
    match api.role {
        Role::ProfilerStop => window::update(cuda.session, Some(false)),
        _ if api.kind == Some(CallKind::Jit) => {
            // SAFETY: this is the call's entry, and `exit` hands the result back.
            guest::enter_aside(|aside| {
                thread
                    .forced
                    .replace(unsafe { cuda.jit.enter(aside, data) })
            });
        }
        _ => {}
    }
}

unsafe fn exit(
    guest: Guest,
    cuda: &'static Cuda,
    thread: &Thread,
    id: u32,
    api: &Api,
    data: &CallbackData,
) {
    // The entry is missing if the callback was turned on during the call.
    if thread.call.get().is_none_or(|call| call.id != id) {
        return;
    }
    if api.kind == Some(CallKind::Jit) {
        // SAFETY: this is the exit of the call whose entry gave that.
        guest::enter_aside(|aside| unsafe { cuda.jit.exit(aside, data, thread.forced.take()) });
    }
    let Some(call) = thread.call.take() else {
        return;
    };
    // SAFETY: on exit, a driver call's return value is a `CUresult`.
    let status = unsafe { status_of(data) };
    let succeeded = status == DriverStatus::SUCCESS;
    let loaded = Some(thread.loaded.get())
        .filter(|(count, _)| *count == 1)
        .map(|(_, crc)| crc);
    let mut build = None;
    match api.role {
        Role::LaunchKernel | Role::LaunchKernelEx | Role::LaunchGrid => {
            // SAFETY: the role says which parameters these are.
            let function = unsafe { launch_of(api, data) }.map(|(function, ..)| function);
            build = function.and_then(|function| {
                cuda.handles
                    .build_of(function, loaded, &mut thread.builds.borrow_mut())
            });
            if status == DriverStatus::ERROR_LAUNCH_OUT_OF_RESOURCES
                && build.is_some_and(|build| {
                    guest::enter_aside(|aside| cuda.jit.forced_debug_on(aside, build)) == Some(true)
                })
            {
                cuda.session.note(Notice::JitBrokeLaunch);
            }
        }
        Role::Load | Role::Derive if succeeded => {
            // SAFETY: the role says which parameters these are.
            unsafe { cuda.handles.learn(api.role, data.params, loaded) }
        }
        Role::BeginCapture if !succeeded => end_capture(cuda),
        // A capture that was invalidated ends with an error, but it ends.
        Role::EndCapture
            if succeeded || status == DriverStatus::ERROR_STREAM_CAPTURE_INVALIDATED =>
        {
            end_capture(cuda)
        }
        Role::ProfilerStart => window::update(cuda.session, Some(true)),
        Role::AllocateManaged => {
            if let Some(notice) = cuda.untraced_migrations.get() {
                cuda.session.note(notice.clone());
            }
        }
        _ => {}
    }
    let end_ns = record(
        cuda,
        thread,
        api,
        &call,
        data.correlation_id,
        succeeded,
        build,
    );
    cuda.samplers.leave(guest, &thread.caller, end_ns);
    if cuda.session.exiting.load(Relaxed)
        && thread::is_exiting_thread()
        && call.kind.is_some_and(bears_on_gpu_work)
    {
        ending::after_late_call(cuda.session, cuda);
    }
}

fn bears_on_gpu_work(kind: CallKind) -> bool {
    use CallKind::*;
    matches!(kind, Launch | GraphLaunch | AsyncCopy | BlockingCopy | Sync)
}

/// Queues the call as ending now, and returns that time.
#[inline]
fn record(
    cuda: &Cuda,
    thread: &Thread,
    api: &Api,
    call: &OpenCall,
    correlation: u32,
    succeeded: bool,
    build: Option<CubinCrc>,
) -> u64 {
    let end_ns = clock::now_ns();
    let Some(kind) = call.kind.filter(|_| call.in_window) else {
        return end_ns;
    };
    if kind == CallKind::Launch && succeeded {
        thread.counter.launched_kernel();
    }
    let outbox = cuda.session.process.outbox;
    let OpenCall {
        start_ns,
        stack,
        range,
        ..
    } = *call;
    let event = CallEvent {
        start_ns,
        end_ns,
        correlation,
        thread: thread.id,
        api: api.name_id(outbox),
        kind,
        succeeded,
        loaded_code: thread.loaded.get().0 > 0,
        stack,
        range,
        build,
    };
    if thread.lane.push(event).is_err() {
        outbox.losses.calls.fetch_add(1, Relaxed);
    }
    let dice = thread
        .dice
        .get()
        .wrapping_mul(1_664_525)
        .wrapping_add(1_013_904_223);
    thread.dice.set(dice);
    // The writer comes round by itself; it is woken only when a storm would outrun it.
    if dice >> 24 == 0 && thread.lane.len() > thread.lane.capacity() / 2 {
        cuda.session.inbox.wake();
    }
    end_ns
}

/// Chosen at random, because every Nth launch of a loop would always be the same one.
#[inline]
fn wants_stack(cuda: &Cuda, thread: &Thread, api: &Api) -> bool {
    match cuda.session.process.options.stack_every {
        None => true,
        Some(0) => false,
        Some(every) => {
            api.kind != Some(CallKind::Launch)
                || (u64::from(thread.dice.get()) * u64::from(every)) >> 32 == 0
        }
    }
}

fn end_capture(cuda: &Cuda) {
    cuda.samplers.capture_ended();
    cuda.review_callbacks();
}

/// # Safety
/// `data` is that of a driver call's exit.
unsafe fn status_of(data: &CallbackData) -> DriverStatus {
    // SAFETY: the caller vouches for the type.
    unsafe { data.return_value.cast::<DriverStatus>().as_ref() }
        .copied()
        .unwrap_or(DriverStatus::SUCCESS)
}

/// The function, the number of blocks and the stream.
#[inline]
unsafe fn launch_of(api: &Api, data: &CallbackData) -> Option<(Handle, u64, Handle)> {
    let blocks = |grid: [u32; 3]| grid.into_iter().map(u64::from).fold(1, u64::saturating_mul);
    // SAFETY: the role says which parameters these are, and a null configuration is checked for.
    unsafe {
        match api.role {
            Role::LaunchKernel => {
                let params = data
                    .params
                    .cast::<LaunchCooperativeKernelParams>()
                    .as_ref()?;
                Some((
                    params.function,
                    blocks([params.grid_x, params.grid_y, params.grid_z]),
                    params.stream,
                ))
            }
            Role::LaunchKernelEx => {
                let params = data.params.cast::<LaunchKernelExParams>().as_ref()?;
                let config = params.config.as_ref()?;
                Some((
                    params.function,
                    blocks([config.grid_x, config.grid_y, config.grid_z]),
                    config.stream,
                ))
            }
            Role::LaunchGrid => {
                let params = data.params.cast::<LaunchGridParams>().as_ref()?;
                Some((
                    params.function,
                    blocks([params.grid_x, params.grid_y, 1]),
                    Handle::default(),
                ))
            }
            _ => None,
        }
    }
}
