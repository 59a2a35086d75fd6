//! A second pass over one process's file, for views that need every launch and sample. It holds one
//! frame in memory at a time.

use std::io::Read;

use gpuprof_record::capture::Picker;
use gpuprof_record::file::{self, Reader};
use gpuprof_record::{Record, ThreadId, ThreadState};

use crate::ids::{ProcessId, RangeId, ShapeId, SiteId, StackId};
use crate::profile::Profile;

/// Times are on the profile's axis, whose error between hosts is [`Profile::clock_error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A kernel or transfer. `correlation` is that of its call within the process; a graph's nodes share one.
    Op {
        start_ns: u64,
        duration_ns: Option<u64>,
        correlation: u32,
        shape: ShapeId,
        site: Option<SiteId>,
    },
    Call {
        start_ns: u64,
        duration_ns: u64,
        correlation: u32,
        site: SiteId,
    },
    RangeSpan {
        start_ns: u64,
        duration_ns: u64,
        thread: ThreadId,
        range: RangeId,
    },
    /// It stands for the thread's `weight_ns` up to `time_ns`.
    HostSample {
        time_ns: u64,
        weight_ns: u64,
        thread: ThreadId,
        state: ThreadState,
        stack: StackId,
    },
}

/// Gives `visit` the events that the model counted, in the file's order, which is only roughly that of
/// time. What `--max-size` folded into totals is not among them. Stops at the first error of `visit`.
pub fn stream<E: From<file::Error>>(
    profile: &Profile,
    process: ProcessId,
    mut visit: impl FnMut(Event) -> Result<(), E>,
) -> Result<(), E> {
    let process = &profile[process];
    let (key, everything) = (&process.key, profile.selection.range.is_none());
    let at = |time_ns| key.shift.apply(time_ns);
    let selected = |time_ns| everything || process.recorded.contains(at(time_ns));
    let cut = key.cut.as_ref();
    let clip = |start_ns: u64, duration_ns| {
        let span = start_ns..start_ns.saturating_add(duration_ns);
        let span = cut.map_or(Some(span.clone()), |cut| cut.clip(span))?;
        Some((at(span.start), span.end - span.start))
    };
    let input = process.open().map_err(file::Error::from)?;
    let mut picker = Picker::new(profile.selection.window);
    for record in Reader::<_, Record>::new(input.take(key.bytes))? {
        match record? {
            record if !picker.picks(&record) => {}
            Record::Ops(ops) => ops
                .0
                .iter()
                .filter(|op| {
                    cut.is_none_or(|cut| cut.has_work(op.start_ns, op.site.map(|_| op.correlation)))
                })
                .filter_map(|op| {
                    let site = op.site.and_then(|site| key.site(site, op.correlation));
                    let shape = *key
                        .shapes
                        .get(&op.shape)
                        .filter(|_| everything || site.is_some())?;
                    Some(Event::Op {
                        start_ns: at(op.start_ns),
                        duration_ns: op.duration_ns,
                        correlation: op.correlation,
                        shape,
                        site,
                    })
                })
                .try_for_each(&mut visit)?,
            Record::Calls(calls) => calls
                .0
                .iter()
                .filter_map(|call| {
                    let (start_ns, duration_ns) = clip(call.start_ns, call.duration_ns)?;
                    Some(Event::Call {
                        start_ns,
                        duration_ns,
                        correlation: call.correlation,
                        site: key.site(call.site, call.correlation)?,
                    })
                })
                .try_for_each(&mut visit)?,
            Record::RangeSpans(spans) => spans
                .0
                .iter()
                .filter(|span| selected(span.start_ns))
                .filter_map(|span| {
                    let (start_ns, duration_ns) = clip(span.start_ns, span.duration_ns)?;
                    Some(Event::RangeSpan {
                        start_ns,
                        duration_ns,
                        thread: span.thread,
                        range: *key.ranges.get(&span.range)?,
                    })
                })
                .try_for_each(&mut visit)?,
            Record::HostSamples(samples) => samples
                .0
                .iter()
                .filter(|sample| everything || key.in_range.contains(sample.time_ns))
                .filter(|sample| cut.is_none_or(|cut| cut.has_sample(sample.time_ns)))
                .filter_map(|sample| {
                    Some(Event::HostSample {
                        time_ns: at(sample.time_ns),
                        weight_ns: sample.weight_ns,
                        thread: sample.thread,
                        state: sample.state,
                        stack: *key.stacks.get(&sample.stack)?,
                    })
                })
                .try_for_each(&mut visit)?,
            _ => {}
        }
    }
    Ok(())
}
