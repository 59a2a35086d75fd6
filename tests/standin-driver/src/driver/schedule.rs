//! When work runs.

use super::call::ANY_FAULT;
use super::scripted::{ENDLESS_NS, Script};
use crate::caller;
use crate::clock::{FIRST_GATE_NS, now_ns, sleep_until};
use crate::cupti::{activity, counters};
use crate::ffi::Outcome;
use crate::gpu::Gpu;
use crate::handles::Handle;
use crate::hardware::SM_COUNT;
use crate::process::{Harm, fail};
use crate::sampler::samples::Sampler;
use crate::settings::SETTINGS;
use crate::work::{Run, Work, blocks};

/// A launch waits while more than twice this many are ahead of it, which keeps memory flat.
const QUEUE_STEP: u64 = 4096;

const LEGACY_STREAM: Handle = Handle(1);
const PER_THREAD_STREAM: Handle = Handle(2);

impl Gpu {
    /// Turns the handles of default streams into real ones.
    pub fn resolve_stream(&mut self, stream: Handle) -> Outcome<Handle> {
        let current = caller::context();
        if stream == PER_THREAD_STREAM || stream == Handle::NULL && caller::uses_per_thread_stream()
        {
            // SAFETY: has no precondition.
            let thread = unsafe { libc::pthread_self() };
            if let Some(&known) = self.context(current)?.thread_streams.get(&thread) {
                return Ok(known);
            }
            let made = self.add_stream(current);
            self.context(current)?.thread_streams.insert(thread, made);
            Ok(made)
        } else if stream == Handle::NULL || stream == LEGACY_STREAM {
            Ok(self.context(current)?.default_stream)
        } else {
            self.streams.get(stream).map(|_| stream)
        }
    }

    /// Queues `work`, and returns the time until which a full queue holds the caller up.
    pub fn schedule(&mut self, stream: Handle, work: Work, node_id: u64) -> Outcome<u64> {
        let stream = self.streams.get(stream)?;
        let context = self.contexts.get(stream.context)?;
        let serialized = context
            .sampler
            .as_ref()
            .is_some_and(|sampler| sampler.serialized);
        let free_ns = if serialized {
            context.busy_until_ns
        } else {
            stream.busy_until_ns
        };
        let start_ns = now_ns().max(free_ns);
        let is_kernel = matches!(work, Work::Kernel { .. });
        let script = is_kernel.then(Script::take).flatten();
        if serialized && matches!(script, Some(Script::Awaits(_))) {
            fail(
                Harm::Hang,
                "a kernel waited for the host while the sampler serialized kernels",
            );
        }
        let run = Run {
            work,
            start_ns,
            end_ns: script.map_or(start_ns.saturating_add(work.duration_ns()), |script| {
                script.end_ns(start_ns)
            }),
            device: context.device,
            context_id: context.id,
            stream_id: stream.id,
            correlation: caller::correlation(),
            node_id,
        };
        stream.busy_until_ns = run.end_ns;
        context.busy_until_ns = context.busy_until_ns.max(run.end_ns);
        if let (Some(sampler), Work::Kernel { code, grid, .. }) = (&mut context.sampler, work) {
            sampler.observe(code, blocks(grid).min(SM_COUNT.into()), &run);
        }
        let displaced = (context.sampler.as_ref()).is_some_and(Sampler::displaces_tracing);
        stream.submitted += 1;
        let held_until_ns = if stream.submitted.is_multiple_of(QUEUE_STEP) {
            std::mem::replace(&mut stream.checkpoint_ns, run.end_ns)
        } else {
            0
        };
        if let Some(Script::Fails(error)) = script {
            context.fault.get_or_insert((run.end_ns, error));
            ANY_FAULT.store(true, std::sync::atomic::Ordering::SeqCst);
        }
        // The kernel that faults never completes its record, and nor does any work after it.
        let run = match context.fault {
            Some((fault_ns, _)) if run.end_ns >= fault_ns => Run {
                end_ns: ENDLESS_NS,
                ..run
            },
            _ => run,
        };
        if !(is_kernel && (displaced || SETTINGS.no_kernel_records)) {
            self.trace(run);
        }
        Ok(held_until_ns)
    }

    pub fn trace(&mut self, run: Run) {
        if run.end_ns >= FIRST_GATE_NS {
            return self.behind_gates.push(run);
        }
        counters::observe(&run);
        activity::record(run);
    }

    /// Keeps the stream busy until `time_ns` at least.
    pub fn hold(&mut self, stream: Handle, time_ns: u64) -> Outcome {
        let stream = self.streams.get(stream)?;
        stream.busy_until_ns = stream.busy_until_ns.max(time_ns);
        let context = self.contexts.get(stream.context)?;
        context.busy_until_ns = context.busy_until_ns.max(time_ns);
        Ok(())
    }
}

pub fn wait_for_room(held_until_ns: u64) {
    if held_until_ns != 0 {
        sleep_until(held_until_ns);
    }
    activity::wait_for_room();
}
