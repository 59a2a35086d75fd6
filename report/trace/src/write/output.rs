//! The process file, as it grows.

use gpuprof_record::file::{self, FrameBuilder};
use gpuprof_record::{Call, Collective, HostSample, Op, RangeSpan, Record, Series, Tally};

const BATCH: usize = 8192;

/// Timed items wait in batches, so that what they refer to is always defined before them.
pub struct Output {
    bytes: Vec<u8>,
    frame: FrameBuilder,
    /// Makes a time of the trace into a Unix time.
    offset_ns: i64,
    pub ops: Vec<Op>,
    pub calls: Vec<Call>,
    pub spans: Vec<RangeSpan>,
    pub samples: Vec<HostSample>,
    pub collectives: Vec<Collective>,
}

impl Output {
    pub fn new(offset_ns: i64) -> Self {
        Self {
            bytes: file::header(&Tally::default()),
            frame: FrameBuilder::default(),
            offset_ns,
            ops: Vec::new(),
            calls: Vec::new(),
            spans: Vec::new(),
            samples: Vec::new(),
            collectives: Vec::new(),
        }
    }

    pub fn time_ns(&self, trace_ns: i64) -> u64 {
        (i128::from(trace_ns) + i128::from(self.offset_ns)).max(0) as u64
    }

    pub fn push(&mut self, record: Record) {
        self.frame.push(&record);
        if self.frame.is_full() {
            self.bytes.extend(self.frame.finish());
        }
    }

    /// To be called after each item.
    #[inline]
    pub fn settle(&mut self) {
        if self.ops.len() + self.calls.len() + self.spans.len() + self.samples.len() >= BATCH {
            self.flush();
        }
    }

    fn flush(&mut self) {
        use std::mem::take;
        for record in [
            Record::Calls(Series(take(&mut self.calls))),
            Record::RangeSpans(Series(take(&mut self.spans))),
            Record::HostSamples(Series(take(&mut self.samples))),
            Record::Ops(Series(take(&mut self.ops))),
            Record::Collectives(take(&mut self.collectives)),
        ] {
            self.push(record);
        }
    }

    pub fn finish(mut self, end_ns: i64) -> Vec<u8> {
        self.flush();
        let time_ns = self.time_ns(end_ns);
        self.frame.push(&Record::End { time_ns });
        self.bytes.extend(self.frame.finish());
        self.bytes.shrink_to_fit();
        self.bytes
    }
}
