//! A stretch of a saved profile.

use std::ops::{Range, RangeInclusive};

/// What `--from`, `--to`, `--steps` and `--phase` ask for. All that are given must hold.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cut {
    /// On the profile's axis.
    pub from_ns: Option<u64>,
    pub to_ns: Option<u64>,
    pub steps: Option<RangeInclusive<u64>>,
    /// From 1.
    pub phase: Option<u64>,
}

impl Cut {
    pub fn is_whole(&self) -> bool {
        *self == Self::default()
    }
}

/// Where a [`Cut`] falls in one process, on that process's own clock.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stretch {
    /// Work that starts in it is counted whole.
    pub gpu: Range<u64>,
    /// Calls, ranges and samples count for their part in it. For steps it is earlier than `gpu` by
    /// as much as the host runs ahead.
    pub host: Range<u64>,
}

impl Stretch {
    pub fn has_work(&self, start_ns: u64) -> bool {
        self.gpu.contains(&start_ns)
    }

    /// A sample stands for the time before it.
    pub fn has_sample(&self, time_ns: u64) -> bool {
        self.host.start < time_ns && time_ns <= self.host.end
    }

    /// The part of a call or of a range's span that counts.
    pub fn clip(&self, span: Range<u64>) -> Option<Range<u64>> {
        let part = span.start.max(self.host.start)..span.end.min(self.host.end);
        (!part.is_empty() || self.host.contains(&span.start)).then_some(part)
    }
}
