//! Writes calls and operations one by one until `--max-size` is reached, and as totals after that.

use std::time::{Duration, Instant};

use gpuprof_process::clock;
use gpuprof_record::{Call, Op, Record, Series};

use crate::frames::Frames;
use crate::totals::Totals;

const SERIES_ITEMS: usize = 4096;
/// The usual size of a call or an operation on disk, before compression.
const ITEM_BYTES: u64 = 10;
/// Totals repeat from one write to the next, so they are written seldom.
const TOTALS_INTERVAL: Duration = Duration::from_secs(10);
const MAX_TOTALS: usize = 20_000;

pub struct Store {
    max_bytes: Option<u64>,
    ops: Vec<Op>,
    calls: Vec<Call>,
    /// With when they were last written.
    totals: Option<(Totals, Instant)>,
}

impl Store {
    pub fn new(max_bytes: Option<u64>) -> Self {
        Self {
            max_bytes,
            ops: Vec::new(),
            calls: Vec::new(),
            totals: None,
        }
    }

    pub fn is_capped(&self) -> bool {
        self.totals.is_some()
    }

    pub fn add_op(&mut self, op: Op, frames: &mut Frames) {
        match &mut self.totals {
            Some((totals, _)) => totals.add_op(&op),
            None => self.ops.push(op),
        }
        self.write_if_full(frames);
    }

    pub fn add_call(&mut self, call: Call, frames: &mut Frames) {
        match &mut self.totals {
            Some((totals, _)) => totals.add_call(&call),
            None => self.calls.push(call),
        }
        self.write_if_full(frames);
    }

    pub fn add_record(&mut self, record: Record, frames: &mut Frames) {
        match (&mut self.totals, record) {
            (Some((totals, _)), Record::HostSamples(samples)) => samples
                .0
                .iter()
                .for_each(|sample| totals.add_host_sample(sample)),
            (Some((totals, _)), Record::RangeSpans(spans)) => {
                spans.0.iter().for_each(|span| totals.add_range_span(span))
            }
            // Their kernels are no longer on the timeline.
            (Some(_), Record::Collectives(_)) => {}
            (_, record) => frames.push(&record),
        }
        self.write_if_full(frames);
    }

    fn write_if_full(&mut self, frames: &mut Frames) {
        if let Some((totals, _)) = &self.totals {
            if totals.len() >= MAX_TOTALS {
                self.write(true, frames);
            }
            return;
        }
        let items = self.ops.len() + self.calls.len();
        let is_capped = self
            .max_bytes
            .is_some_and(|max| frames.file_bytes() + items as u64 * ITEM_BYTES >= max);
        if is_capped || items >= SERIES_ITEMS {
            self.write(true, frames);
            frames.end_frame();
        }
        if is_capped {
            frames.push(&Record::TimelineCapped {
                time_ns: clock::now_ns(),
            });
            frames.push(&Record::RangeTotals(Vec::new()));
            self.totals = Some((Totals::default(), Instant::now()));
        }
    }

    /// Writes what is due, or `all`. Returns whether nothing is held back.
    pub fn write(&mut self, all: bool, frames: &mut Frames) -> bool {
        if !self.calls.is_empty() {
            frames.push(&Record::Calls(Series(std::mem::take(&mut self.calls))));
        }
        if !self.ops.is_empty() {
            frames.push(&Record::Ops(Series(std::mem::take(&mut self.ops))));
        }
        let Some((totals, written)) = &mut self.totals else {
            return true;
        };
        let is_due = all || written.elapsed() >= TOTALS_INTERVAL;
        if is_due {
            totals.take().for_each(|record| frames.push(&record));
            *written = Instant::now();
        }
        is_due
    }
}
