//! The time in which a GPU was not observed, by reason.

use std::cmp::Reverse;
use std::ops::Range;

use gpuprof_model::{Blind, Gpu};

/// Each lost record can make a stretch.
const MOST_STRETCHES: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unobserved {
    pub reason: Blind,
    /// Of all its stretches.
    pub time_ns: u64,
    /// The longest of them, in time order.
    pub longest: Vec<Range<u64>>,
}

pub fn unobserved(gpu: &Gpu) -> Vec<Unobserved> {
    let row = |reason| {
        let mut longest: Vec<_> = gpu.observed.unseen_for(reason).collect();
        longest.sort_by_key(|span| Reverse(span.end - span.start));
        longest.truncate(MOST_STRETCHES);
        longest.sort_by_key(|span| span.start);
        Unobserved {
            reason,
            time_ns: gpu.observed.unseen_ns(reason),
            longest,
        }
    };
    let rows = Blind::ALL.into_iter().map(row);
    rows.filter(|row| row.time_ns > 0).collect()
}
