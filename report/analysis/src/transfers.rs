//! Copies, memsets and migrations.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_model::{Durations, Profile, Transfer, Work};
use gpuprof_report_types as types;
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::add;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TransferTotal {
    pub kind: Transfer,
    pub durations: Durations,
    pub bytes: u64,
    timed_bytes: u64,
}

impl TransferTotal {
    pub fn bytes_per_second(&self) -> Option<f64> {
        (self.durations.total_ns > 0)
            .then(|| self.timed_bytes as f64 * 1e9 / self.durations.total_ns as f64)
    }
}

pub fn transfers(profile: &Profile) -> Vec<TransferTotal> {
    let mut totals = BTreeMap::new();
    for work in &profile.work {
        if let Work::Transfer(kind, bytes) = profile[work.shape].work {
            let total = totals.entry(kind).or_insert(TransferTotal {
                kind,
                durations: Durations::default(),
                bytes: 0,
                timed_bytes: 0,
            });
            total.durations.merge(&work.durations);
            add(&mut total.bytes, bytes.saturating_mul(work.durations.count));
            add(
                &mut total.timed_bytes,
                bytes.saturating_mul(work.durations.timed()),
            );
        }
    }
    let mut totals: Vec<TransferTotal> = totals.into_values().collect();
    totals.order_by_key(|total| Reverse(total.durations.total_ns));
    totals
}

pub fn section(profile: &Profile) -> Vec<types::Transfer> {
    let row = |total: TransferTotal| types::Transfer {
        kind: total.kind.describe(),
        count: total.durations.count,
        bytes: total.bytes,
        gpu_time_ns: total.durations.measured_ns(),
        bytes_per_s: total.bytes_per_second(),
    };
    transfers(profile).into_iter().map(row).collect()
}
