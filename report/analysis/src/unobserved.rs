//! The time in which a GPU was not observed, by reason.

use std::cmp::Reverse;

use gpuprof_model::{Blind, Gpu};
use gpuprof_report_types::{Stretch, Unobserved};
use gpuprof_terms::order::Order;

/// Each lost record can make a stretch.
const MOST_STRETCHES: usize = 500;

pub fn unobserved(gpu: &Gpu) -> Vec<Unobserved> {
    let row = |reason| {
        let mut longest: Vec<_> = gpu.observed.unseen_for(reason).collect();
        longest.order_by_key(|span| Reverse(span.end - span.start));
        longest.truncate(MOST_STRETCHES);
        longest.order_by_key(|span| span.start);
        Unobserved {
            reason,
            time_ns: gpu.observed.unseen_ns(reason),
            stretches: longest
                .into_iter()
                .map(|span| Stretch {
                    start_ns: span.start,
                    duration_ns: span.end - span.start,
                })
                .collect(),
        }
    };
    let rows = Blind::ALL.into_iter().map(row);
    rows.filter(|row| row.time_ns > 0).collect()
}
