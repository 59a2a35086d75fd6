//! Time in communication, and the part of it in which the GPU ran no other kernel.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_model::GpuId;
use gpuprof_model::communication::{CollectiveTotal, Exposure};
use gpuprof_model::intervals::Intervals;
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::add;

use super::exchange::Exchange;
use super::read::Timeline;

/// One GPU's communication.
pub struct Spans {
    all: Intervals,
    exposed: Intervals,
}

impl Spans {
    pub fn within(&self, span: std::ops::Range<u64>) -> Exposure {
        Exposure {
            time_ns: self.all.total_within_ns(span.clone()),
            exposed_ns: self.exposed.total_within_ns(span),
        }
    }
}

/// `timelines` are those of all the processes that may share a GPU. Each exchange gets its part.
pub fn on_gpus(timelines: &mut [Timeline]) -> BTreeMap<GpuId, Spans> {
    let mut kernels: BTreeMap<GpuId, Vec<&Intervals>> = BTreeMap::new();
    let mut exchanges: BTreeMap<GpuId, Vec<&mut Exchange>> = BTreeMap::new();
    for timeline in timelines {
        for (&gpu, spans) in &timeline.kernels {
            kernels.entry(gpu).or_default().push(spans);
        }
        for exchange in &mut timeline.exchanges {
            exchanges.entry(exchange.gpu).or_default().push(exchange);
        }
    }
    let on_gpu = |(gpu, mut exchanges): (GpuId, Vec<&mut Exchange>)| {
        let all: Intervals = exchanges.iter().map(|it| it.span.clone()).collect();
        let hiding = kernels.get(&gpu).into_iter().flatten();
        let exposed = hiding.fold(all.clone(), |left, spans| left.without(spans));
        exchanges.sort_unstable_by_key(|it| (it.span.start, it.correlation));
        let mut reached_ns = 0;
        for exchange in exchanges {
            let span = &exchange.span;
            exchange.exposed_ns = exposed.total_within_ns(span.start.max(reached_ns)..span.end);
            reached_ns = reached_ns.max(span.end);
        }
        (gpu, Spans { all, exposed })
    };
    exchanges.into_iter().map(on_gpu).collect()
}

/// The most exposed first. Those with no times are left out.
pub fn by_kind<'a>(exchanges: impl Iterator<Item = &'a Exchange>) -> Vec<CollectiveTotal> {
    let mut rows = rustc_hash::FxHashMap::default();
    for exchange in exchanges.filter(|it| !it.span.is_empty()) {
        let row = rows
            .entry(exchange.kind)
            .or_insert_with(|| CollectiveTotal {
                kind: exchange.kind,
                communicator: exchange.communicator.clone(),
                launches: 0,
                time_ns: 0,
                exposed_ns: 0,
                waiting_ns: Some(0),
            });
        if row.communicator != exchange.communicator {
            row.communicator = None;
        }
        row.launches += 1;
        add(&mut row.time_ns, exchange.duration_ns());
        add(&mut row.exposed_ns, exchange.exposed_ns);
        let waits = row.waiting_ns.zip(exchange.met);
        row.waiting_ns = waits.map(|(ns, met)| ns.saturating_add(met.waiting_ns));
    }
    let mut rows: Vec<CollectiveTotal> = rows.into_values().collect();
    rows.order_by_key(|row| (Reverse((row.exposed_ns, row.time_ns)), row.kind));
    rows
}
