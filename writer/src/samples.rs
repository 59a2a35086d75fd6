//! Sums PC samples between writes, since every batch repeats the same instructions.

use std::time::{Duration, Instant};

use gpuprof_record::{CubinCrc, DeviceId, NameId, PcBatch, PcCount, SiteId};
use rustc_hash::FxHashMap;

/// Sums are written at about this rate, so a large program's are written less often, and an hour
/// of them stays under about 100 MB.
const COUNTS_PER_SECOND: f64 = 5000.0;
const MAX_COUNTS: usize = 100_000;
const PCS_PER_RECORD: usize = 4096;

type Place = (CubinCrc, NameId, u64, Option<SiteId>);

#[derive(Default)]
struct Sums {
    time_ns: u64,
    dropped: u64,
    non_user: u64,
    by_stall: FxHashMap<(Place, NameId), u64>,
}

#[derive(Default)]
pub struct Samples {
    /// By GPU and period.
    sums: FxHashMap<(DeviceId, u8), Sums>,
    written: Option<Instant>,
}

impl Samples {
    pub fn add(
        &mut self,
        batch: PcBatch,
        correlations: impl Iterator<Item = u32>,
        mut site_of: impl FnMut(u32) -> Option<SiteId>,
    ) {
        let sums = self.sums.entry((batch.device, batch.period)).or_default();
        sums.time_ns = batch.time_ns;
        sums.dropped += batch.dropped;
        sums.non_user += batch.non_user;
        for (pc, correlation) in batch.pcs.into_iter().zip(correlations) {
            let site = Some(correlation)
                .filter(|&correlation| correlation != 0)
                .and_then(&mut site_of);
            for (reason, samples) in pc.stalls.into_iter().filter(|(_, samples)| *samples > 0) {
                *sums
                    .by_stall
                    .entry(((pc.cubin, pc.function, pc.offset, site), reason))
                    .or_default() += samples;
            }
        }
    }

    /// The sums, if they are due or `all` is set.
    pub fn take(&mut self, all: bool) -> Vec<PcBatch> {
        let counts: usize = self.sums.values().map(|sums| sums.by_stall.len()).sum();
        let wait = Duration::from_secs_f64(counts as f64 / COUNTS_PER_SECOND);
        if self.sums.is_empty()
            || !(all
                || counts >= MAX_COUNTS
                || self.written.is_none_or(|written| written.elapsed() >= wait))
        {
            return Vec::new();
        }
        self.written = Some(Instant::now());
        self.sums
            .drain()
            .flat_map(|((device, period), sums)| batches(device, period, sums))
            .collect()
    }
}

fn batches(device: DeviceId, period: u8, sums: Sums) -> Vec<PcBatch> {
    let mut counts: Vec<_> = sums.by_stall.into_iter().collect();
    counts.sort_unstable();
    let mut pcs = counts.chunk_by(|a, b| a.0.0 == b.0.0).map(|counts| {
        let (cubin, function, offset, site) = counts[0].0.0;
        PcCount {
            cubin,
            function,
            offset,
            site,
            stalls: counts
                .iter()
                .map(|&((_, reason), samples)| (reason, samples))
                .collect(),
        }
    });
    let mut next = || PcBatch {
        time_ns: sums.time_ns,
        device,
        period,
        pcs: pcs.by_ref().take(PCS_PER_RECORD).collect(),
        ..PcBatch::default()
    };
    let first = PcBatch {
        dropped: sums.dropped,
        non_user: sums.non_user,
        ..next()
    };
    std::iter::once(first)
        .chain(std::iter::repeat_with(next).take_while(|batch| !batch.pcs.is_empty()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sample_is_written_once() {
        let pc = |offset| PcCount {
            cubin: CubinCrc(1),
            function: NameId(0),
            offset,
            site: None,
            stalls: vec![(NameId(1), 2), (NameId(2), 3)],
        };
        let batch = PcBatch {
            dropped: 7,
            pcs: (0..5000).map(pc).collect(),
            ..PcBatch::default()
        };
        let mut samples = Samples::default();
        for _ in 0..2 {
            samples.add(batch.clone(), std::iter::repeat(0), |_| None);
        }
        let written = samples.take(true);
        assert_eq!(
            written
                .iter()
                .map(|batch| (batch.pcs.len(), batch.dropped))
                .collect::<Vec<_>>(),
            [(4096, 14), (904, 0)]
        );
        assert!(
            written
                .iter()
                .flat_map(|batch| &batch.pcs)
                .all(|pc| pc.stalls == [(NameId(1), 4), (NameId(2), 6)])
        );
        assert!(samples.take(true).is_empty());
    }
}
