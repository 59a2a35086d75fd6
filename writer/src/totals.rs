//! What takes the timeline's place once `--max-size` is reached.

use gpuprof_record::{
    Call, CallTotal, HostSample, HostTotal, Op, OpTotal, RangeId, RangeSpan, RangeTotal, Record,
    ShapeId, SiteId, StackId, ThreadId, ThreadState,
};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Totals {
    ops: FxHashMap<(ShapeId, Option<SiteId>), OpTotal>,
    calls: FxHashMap<SiteId, CallTotal>,
    host: FxHashMap<(ThreadId, ThreadState, StackId), HostTotal>,
    ranges: FxHashMap<(RangeId, ThreadId), RangeTotal>,
}

impl Totals {
    pub fn add_op(&mut self, op: &Op) {
        let Op { shape, site, .. } = *op;
        let none = OpTotal {
            shape,
            site,
            count: 0,
            untimed: 0,
            total_ns: 0,
            min_ns: u64::MAX,
            max_ns: 0,
            sum_of_squares_ns2: 0.0,
        };
        let total = self.ops.entry((shape, site)).or_insert(none);
        total.count += 1;
        let Some(duration_ns) = op.duration_ns else {
            total.untimed += 1;
            return;
        };
        total.total_ns += duration_ns;
        total.min_ns = total.min_ns.min(duration_ns);
        total.max_ns = total.max_ns.max(duration_ns);
        total.sum_of_squares_ns2 += (duration_ns as f64).powi(2);
    }

    pub fn add_call(&mut self, call: &Call) {
        let total = self.calls.entry(call.site).or_insert(CallTotal {
            site: call.site,
            count: 0,
            total_ns: 0,
        });
        total.count += 1;
        total.total_ns += call.duration_ns;
    }

    pub fn add_host_sample(&mut self, sample: &HostSample) {
        let HostSample {
            thread,
            state,
            stack,
            ..
        } = *sample;
        let total = self
            .host
            .entry((thread, state, stack))
            .or_insert(HostTotal {
                thread,
                state,
                stack,
                count: 0,
                weight_ns: 0,
            });
        total.count += 1;
        total.weight_ns += sample.weight_ns;
    }

    pub fn add_range_span(&mut self, span: &RangeSpan) {
        let RangeSpan { range, thread, .. } = *span;
        let total = self.ranges.entry((range, thread)).or_insert(RangeTotal {
            range,
            thread,
            count: 0,
            total_ns: 0,
        });
        total.count += 1;
        total.total_ns += span.duration_ns;
    }

    pub fn len(&self) -> usize {
        self.ops.len() + self.calls.len() + self.host.len() + self.ranges.len()
    }

    pub fn take(&mut self) -> impl Iterator<Item = Record> {
        fn record<K, T>(
            totals: &mut FxHashMap<K, T>,
            wrap: fn(Vec<T>) -> Record,
        ) -> Option<Record> {
            (!totals.is_empty()).then(|| wrap(totals.drain().map(|(_, total)| total).collect()))
        }
        [
            record(&mut self.ops, Record::OpTotals),
            record(&mut self.calls, Record::CallTotals),
            record(&mut self.host, Record::HostTotals),
            record(&mut self.ranges, Record::RangeTotals),
        ]
        .into_iter()
        .flatten()
    }
}
