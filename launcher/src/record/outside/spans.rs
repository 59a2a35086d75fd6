//! The NVTX ranges of a process that has no thread of ours to keep them.

use std::collections::BTreeSet;

use gpuprof_record::window::Window;
use gpuprof_record::{RangeId, RangeSpan, ThreadId};

#[derive(Default)]
pub struct Spans {
    open: BTreeSet<(u64, ThreadId, RangeId)>,
    closed: Vec<RangeSpan>,
    last_ns: u64,
}

impl Spans {
    pub fn open(&mut self, span: RangeSpan) {
        self.open.insert((span.start_ns, span.thread, span.range));
        self.last_ns = self.last_ns.max(span.start_ns);
    }

    pub fn close(&mut self, span: RangeSpan, window: &Window) {
        self.open.remove(&(span.start_ns, span.thread, span.range));
        let end_ns = span.start_ns.saturating_add(span.duration_ns);
        self.last_ns = self.last_ns.max(end_ns);
        if window.was_open(span.start_ns, end_ns) {
            self.closed.push(span);
        }
    }

    /// Returns whether any was open.
    pub fn close_all(&mut self, end_ns: u64, window: &Window) -> bool {
        let open = std::mem::take(&mut self.open);
        for &(start_ns, thread, range) in &open {
            let duration_ns = end_ns.saturating_sub(start_ns);
            self.close(
                RangeSpan {
                    start_ns,
                    duration_ns,
                    thread,
                    range,
                },
                window,
            );
        }
        !open.is_empty()
    }

    /// The latest time at which a range began or ended.
    pub fn last_ns(&self) -> u64 {
        self.last_ns
    }

    pub fn take_closed(&mut self) -> Vec<RangeSpan> {
        std::mem::take(&mut self.closed)
    }
}
