//! A stretch of a saved profile.

use std::ops::{Range, RangeInclusive};

use crate::intervals::Intervals;
use crate::steps::Step;

/// What `--from`, `--to`, `--steps` and `--phase` ask for. All that are given must hold.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cut {
    /// On the profile's axis.
    pub from_ns: Option<u64>,
    pub to_ns: Option<u64>,
    /// Their numbers. An open end is `u32::MAX`.
    pub steps: Option<RangeInclusive<u32>>,
    /// From 1.
    pub phase: Option<u32>,
}

impl Cut {
    pub fn is_whole(&self) -> bool {
        *self == Self::default()
    }

    pub fn is_of_steps(&self) -> bool {
        self.steps.is_some() || self.phase.is_some()
    }

    /// As `--steps` takes them.
    pub fn spell(steps: &RangeInclusive<u32>) -> String {
        match (*steps.start(), *steps.end()) {
            (first, last) if first == last => first.to_string(),
            (first, u32::MAX) => format!("{first}-"),
            (first, last) => format!("{first}-{last}"),
        }
    }
}

/// Where a [`Cut`] falls in one process, on that process's own clock.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stretch {
    pub gpu: Intervals,
    /// For steps it is earlier than `gpu` by as much as the host runs ahead.
    pub host: Intervals,
    /// For steps, which own the work that they launched: the correlation ids of the calls in `host`.
    pub launches: Option<Intervals>,
}

impl Stretch {
    pub fn of_time(time: Intervals) -> Self {
        Self {
            gpu: time.clone(),
            host: time,
            launches: None,
        }
    }

    /// Its launches are filled in as the file is read.
    pub fn of_steps(gpu: Intervals, host: Intervals) -> Self {
        Self {
            gpu,
            host,
            launches: Some(Intervals::default()),
        }
    }

    /// Work counts whole or not at all. `correlation` is `None` if its call was not seen.
    pub fn has_work(&self, start_ns: u64, correlation: Option<u32>) -> bool {
        match self.launches.as_ref().zip(correlation) {
            Some((launches, correlation)) => launches.contains(correlation.into()),
            None => self.gpu.contains(start_ns),
        }
    }

    /// A step counts only if all of it is inside.
    pub fn has_step(&self, step: &Step) -> bool {
        self.gpu.contains(step.start_ns)
            && self.gpu.total_within_ns(step.span()) == step.duration_ns()
            && (self.launches.is_none() || self.host.contains(step.host_start_ns))
    }

    /// A sample stands for the time before it.
    pub fn has_sample(&self, time_ns: u64) -> bool {
        self.host.contains(time_ns.saturating_sub(1))
    }

    /// A call or a range's span, without what lies before and after the stretch.
    pub fn clip(&self, span: Range<u64>) -> Option<Range<u64>> {
        let parts = self.host.within(span.clone());
        (parts.reduce(|first, last| first.start..last.end))
            .or_else(|| self.host.contains(span.start).then_some(span))
    }
}
