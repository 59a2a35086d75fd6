//! Passes batches of PC samples on to the writer.

use std::sync::atomic::Ordering::Relaxed;

use cupti_sys::{Batch, PcSampler};
use gpuprof_process::clock;
use gpuprof_record::{CubinCrc, DeviceId, NameId, PcBatch, PcCount};
use gpuprof_writer::events::{Event, PcOrigin, SymbolHash};
use rustc_hash::FxHashMap;

use crate::setup::Setup;

pub struct Sink {
    device: DeviceId,
    /// As CUPTI reports it. Each batch carries it, since it gives a sample its weight.
    pub period: u8,
    /// The reasons that count, by CUPTI's index.
    reasons: FxHashMap<u32, NameId>,
}

impl Sink {
    pub fn new(setup: &Setup, device: DeviceId, sampler: &PcSampler) -> Self {
        let reasons = sampler.stall_reasons().iter().filter_map(|reason| {
            let name = reason.counted_name()?;
            Some((reason.index, setup.outbox.name(name.as_bytes())))
        });
        Self {
            device,
            period: sampler.period() as u8,
            reasons: reasons.collect(),
        }
    }

    pub fn pass_on(&self, setup: &Setup, batch: &Batch) {
        let outbox = setup.outbox;
        let mut functions = FxHashMap::default();
        let (pcs, origins): (Vec<_>, _) = batch
            .pcs()
            .map(|pc| {
                let (function, symbol) =
                    *functions.entry(pc.function.as_ptr()).or_insert_with(|| {
                        let name = pc.function.to_bytes();
                        (outbox.name(name), SymbolHash::of(name))
                    });
                let stalls = pc
                    .stalls
                    .iter()
                    .filter_map(|stall| {
                        Some((*self.reasons.get(&stall.reason)?, stall.samples.into()))
                    })
                    .collect();
                (
                    PcCount {
                        cubin: CubinCrc(pc.cubin_crc),
                        function,
                        offset: pc.offset,
                        site: None,
                        stalls,
                    },
                    PcOrigin {
                        symbol,
                        correlation: pc.correlation,
                    },
                )
            })
            .unzip();
        if !setup.queues.has_room() {
            let samples = pcs
                .iter()
                .flat_map(|pc| &pc.stalls)
                .map(|(_, samples)| samples)
                .sum();
            outbox.losses.pc_samples.fetch_add(samples, Relaxed);
            return;
        }
        let batch = PcBatch {
            time_ns: clock::now_ns(),
            device: self.device,
            period: self.period,
            dropped: batch.dropped_samples,
            non_user: batch.non_user_samples,
            pcs,
        };
        setup.queues.send(Event::Samples(batch, origins));
    }
}
