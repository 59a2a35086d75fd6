//! Sorts each event by its category.

use gpuprof_record::ThreadId;
use gpuprof_terms::format::count;

use super::events::{Caller, Events, GpuOp, HostCall, Span};
use super::fields::Fields;
use super::labels::label;
use super::spelling::{self, Category};
use super::work::{id, sizes, work};
use crate::error::Error;
use crate::limits::EVENTS;
use crate::table::check_distinct;

/// Times are Unix times at most. This leaves room to add two of them.
const LATEST_NS: i64 = i64::MAX / 2;

#[derive(Default)]
pub struct Gatherer {
    pub events: Events,
    /// Of Chrome's format, and of a category that only Kineto has.
    pub saw_events: bool,
    pub saw_kineto: bool,
    calling_pid: Option<u32>,
    text: Vec<u8>,
}

impl Gatherer {
    pub fn add(&mut self, event: &Fields) -> Result<(), Error> {
        self.saw_events |= !event.phase.is_missing();
        let category = match event.phase.unquoted() {
            b"X" => spelling::category(event.category.unquoted()),
            b"M" => return self.name(event),
            _ => None,
        };
        let Some(category) = category else {
            return Ok(());
        };
        self.saw_kineto = true;
        if self.events.len() >= EVENTS {
            return Err(Error::too_long(format!("{} events", count(EVENTS as u64))));
        }
        let start_ns = (event.start.ns()).filter(|ns| (-LATEST_NS..LATEST_NS).contains(ns));
        let duration_ns = event.duration.ns().filter(|ns| (0..LATEST_NS).contains(ns));
        let times = start_ns.zip(duration_ns);
        let correlation = event.args.correlation.number::<i64>().unwrap_or(0) as u32;
        let events = &mut self.events;
        match (category, times) {
            (Category::Unused, _) => {}
            (Category::UnreadWork, _) => events.unread_work += 1,
            (Category::Kernel | Category::Copy | Category::Memset, _) => {
                let work = work(category, event, &mut events.names)?;
                // CUPTI gives zero times to work that it could not time.
                let (start_ns, duration_ns) = times.filter(|&it| it != (0, 0)).unwrap_or((0, -1));
                events.ops.push(GpuOp {
                    start_ns,
                    duration_ns,
                    work: events.works.add(work)?,
                    correlation,
                });
            }
            (_, None) => events.untimed += 1,
            (Category::Call, Some((start_ns, duration_ns))) => {
                self.call(event, start_ns..start_ns + duration_ns, correlation)?
            }
            (_, Some((start_ns, duration_ns))) => {
                let thread = events.threads.add(ThreadId(id(event.tid)))?;
                let label = label((category, event), thread, &mut events.names, &mut self.text)?;
                if category != Category::Python {
                    events.pid.get_or_insert_with(|| id(event.pid));
                }
                events.has_shapes |= !event.args.dims.is_missing();
                events.spans.push(Span {
                    start_ns,
                    end_ns: start_ns + duration_ns,
                    label: events.labels.add(label)?,
                    order: events.spans.len() as u32,
                });
            }
        }
        Ok(())
    }

    fn call(
        &mut self,
        event: &Fields,
        time: std::ops::Range<i64>,
        correlation: u32,
    ) -> Result<(), Error> {
        let (events, name) = (&mut self.events, event.name.unquoted());
        let (kind, capture) = spelling::call(name);
        if kind.is_none() && capture.is_none() {
            return Ok(());
        }
        let caller = Caller {
            thread: events.threads.add(ThreadId(id(event.tid)))?,
            api: events.names.add(name)?,
            kind,
            capture,
        };
        let pid = id(event.pid);
        events.pid.get_or_insert(pid);
        events.has_several_processes |= *self.calling_pid.get_or_insert(pid) != pid;
        if !event.args.grid.is_missing() || !event.args.bytes.is_missing() {
            events.sizes.insert(correlation, sizes(&event.args));
        }
        events.calls.push(HostCall {
            start_ns: time.start,
            end_ns: time.end,
            caller: events.callers.add(caller)?,
            correlation,
        });
        Ok(())
    }

    fn name(&mut self, event: &Fields) -> Result<(), Error> {
        let (events, text) = (&mut self.events, event.args.name.text());
        check_distinct(events.thread_names.len() + events.process_names.len())?;
        match event.name.unquoted() {
            b"process_name" => {
                let name = events.names.add(&text)?;
                events.process_names.insert(id(event.pid), name);
            }
            // A host thread's is `thread 41 (python3)`, and a stream's `stream 7`.
            b"thread_name" => {
                let opening = text.iter().position(|&byte| byte == b'(');
                if let Some(name) = opening.and_then(|at| text[at + 1..].strip_suffix(b")")) {
                    let name = events.names.add(name)?;
                    events.thread_names.insert(ThreadId(id(event.tid)), name);
                }
            }
            _ => {}
        }
        Ok(())
    }
}
