//! Streams and events.

use super::call::OutHandle;
use super::graph;
use super::schedule::wait_for_room;
use crate::caller;
use crate::clock::{now_ns, sleep_until};
use crate::cupti::callbacks;
use crate::ffi::{NOT_SUPPORTED, Outcome, Ptr};
use crate::gpu::{Event, gpu};
use crate::handles::Handle;
use crate::ids::Resource;
use crate::process::{Harm, fail};
use crate::settings::SETTINGS;
use crate::work::Work;

const NOT_READY: i32 = 600;
const FIRST_DRIVER_WITH_CONTEXT_EVENTS: i32 = 12_050;

fn create() -> Outcome<Handle> {
    let context = caller::context();
    gpu().context(context)?;
    let stream = gpu().add_stream(context);
    callbacks::resource(Resource::StreamCreated, context, stream, &());
    Ok(stream)
}

/// Runs `work` on the stream, or adds it to the graph that the stream is capturing.
pub fn submit(stream: Handle, work: Work) -> Outcome {
    let mut gpu = gpu();
    let stream = gpu.resolve_stream(stream)?;
    if let Some(graph) = gpu.streams.get(stream)?.capture {
        drop(gpu);
        return graph::add_node(graph, work);
    }
    if matches!(work, Work::Kernel { .. }) {
        while let Some((address, bytes)) = gpu.unmigrated.pop() {
            gpu.schedule(
                stream,
                Work::Migration {
                    bytes: bytes as u64,
                    address: address as u64,
                },
                0,
            )?;
        }
    }
    let held_until_ns = gpu.schedule(stream, work, 0)?;
    drop(gpu);
    wait_for_room(held_until_ns);
    Ok(())
}

pub fn busy_until_ns(stream: Handle) -> Outcome<u64> {
    let mut gpu = gpu();
    let stream = gpu.resolve_stream(stream)?;
    let stream = gpu.streams.get(stream)?;
    let (id, capturing, busy_until_ns) =
        (stream.id, stream.capture.is_some(), stream.busy_until_ns);
    drop(gpu);
    if capturing {
        graph::refuse_sync_in_capture(|stream| stream.id == id)?;
    }
    Ok(busy_until_ns)
}

fn context_of(stream: Handle) -> Outcome<Handle> {
    let mut gpu = gpu();
    let stream = gpu.resolve_stream(stream)?;
    Ok(gpu.streams.get(stream)?.context)
}

fn event_time_ns(event: Handle) -> Outcome<u64> {
    Ok(gpu().events.get(event)?.time_ns)
}

fn reached(time_ns: u64) -> Outcome<u64> {
    if time_ns <= now_ns() {
        Ok(time_ns)
    } else {
        Err(NOT_READY)
    }
}

driver_api! {
    Active cuStreamCreate = 124 => (stream: OutHandle, _flags: u32) { stream.set(create()?) }
    Active cuStreamCreateWithPriority = 367 => (stream: OutHandle, _flags: u32, _priority: i32) { stream.set(create()?) }
    Active cuStreamDestroy_v2 = 326 => (stream: Handle) {
        let context = gpu().streams.get(stream)?.context;
        callbacks::resource(Resource::StreamDestroyStarting, context, stream, &());
        gpu().streams.remove(stream).map(drop)
    }
    Query cuStreamGetCtx = 483 | cuStreamGetCtx_ptsz = 484 => (stream: Handle, context: OutHandle) { context.set(context_of(stream)?) }
    Query cuStreamGetCtx_v2 = 759 | cuStreamGetCtx_v2_ptsz = 760 => (stream: Handle, context: OutHandle, green: OutHandle) {
        context.set_if_wanted(context_of(stream)?);
        green.set_if_wanted(Handle::NULL);
        Ok(())
    }
    Query cuStreamGetDevice = 774 | cuStreamGetDevice_ptsz = 775 => (stream: Handle, device: Ptr<u32>) {
        let context = context_of(stream)?;
        device.set(gpu().context(context)?.device)
    }
    Active cuStreamSynchronize = 126 | cuStreamSynchronize_ptsz = 440 => (stream: Handle) { busy_until_ns(stream).map(sleep_until) }
    Active cuStreamQuery = 125 | cuStreamQuery_ptsz = 439 => (stream: Handle) { reached(busy_until_ns(stream)?).map(drop) }
    Active cuStreamWaitEvent = 295 | cuStreamWaitEvent_ptsz = 436 => (stream: Handle, event: Handle, _flags: u32) {
        let mut gpu = gpu();
        let (stream, event) = (gpu.resolve_stream(stream)?, *gpu.events.get(event)?);
        // Waiting for a captured event joins its capture.
        if event.capture.is_some() {
            gpu.streams.get(stream)?.capture = event.capture;
        }
        gpu.hold(stream, event.time_ns)
    }
    Active cuEventCreate = 118 => (event: OutHandle, _flags: u32) { event.set(gpu().events.add(Event::default())) }
    Active cuEventDestroy_v2 = 325 => (event: Handle) { gpu().events.remove(event).map(drop) }
    Active cuEventRecord = 119 | cuEventRecord_ptsz = 441 => (event: Handle, stream: Handle) {
        let mut gpu = gpu();
        let stream = gpu.resolve_stream(stream)?;
        let stream = gpu.streams.get(stream)?;
        let recorded = Event { time_ns: stream.busy_until_ns.max(now_ns()), capture: stream.capture };
        *gpu.events.get(event)? = recorded;
        Ok(())
    }
    Active cuCtxRecordEvent = 755 => (context: Handle, event: Handle) {
        if SETTINGS.driver_version < FIRST_DRIVER_WITH_CONTEXT_EVENTS {
            return Err(NOT_SUPPORTED);
        }
        let mut gpu = gpu();
        if gpu.open_captures != 0 {
            fail(Harm::RuinedCapture, "a context's event was recorded during a stream capture");
        }
        *gpu.events.get(event)? = Event { time_ns: gpu.context(context)?.busy_until_ns.max(now_ns()), capture: None };
        Ok(())
    }
    Active cuEventQuery = 120 => (event: Handle) { reached(event_time_ns(event)?).map(drop) }
    Active cuEventSynchronize = 121 => (event: Handle) { event_time_ns(event).map(sleep_until) }
    Active cuEventElapsedTime = 123 | cuEventElapsedTime_v2 = 780 => (milliseconds: Ptr<f32>, start: Handle, end: Handle) {
        let elapsed_ns = reached(event_time_ns(end)?)? as i64 - reached(event_time_ns(start)?)? as i64;
        milliseconds.set(elapsed_ns as f32 / 1e6)
    }
}
