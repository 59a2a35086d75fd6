//! The steps of one process on one GPU, under its file's own ids and times.

use gpuprof_model::steps::Step;
use gpuprof_model::{Durations, Floors};
use gpuprof_record::{DeviceId, ShapeId, SiteId};

/// Only a phase's slowest steps are explained.
pub const MOST_SLOW: usize = 10;

pub struct Found {
    pub device: DeviceId,
    pub mark: Option<String>,
    pub is_partial: bool,
    /// Their phases are positions in `phases`.
    pub steps: Vec<Step>,
    pub phases: Vec<FoundPhase>,
    pub warm_up: Sums,
    pub between: Sums,
}

#[derive(Default)]
pub struct FoundPhase {
    /// Equal for steps that launch the same kernels, in any process.
    pub names: u64,
    pub median_ns: u64,
    pub summed_steps: u64,
    pub sums: Sums,
    /// Steps that are whole, but have no next one to be timed by.
    pub last_steps: u64,
    pub last_sums: Sums,
    /// The slowest few.
    pub slow: Vec<Slow>,
    pub slow_count: u64,
    pub floors: Option<Floors>,
}

#[derive(Default)]
pub struct Sums {
    pub work: Vec<((ShapeId, Option<SiteId>), Durations)>,
    /// Counts and times.
    pub calls: Vec<(SiteId, u64, u64)>,
}

pub struct Slow {
    /// A position in [`Found::steps`].
    pub step: usize,
    pub work: Option<Growth>,
}

/// The kernel or kind of transfer whose time grew most in a step.
pub struct Growth {
    /// Those that grew most within it.
    pub shape: ShapeId,
    pub site: Option<SiteId>,
    pub time_ns: u64,
    pub usual_ns: u64,
    pub count: u64,
    pub usual_count: f64,
}

/// Of an even number, the mean of the two in the middle.
pub fn median(values: &mut [u64]) -> Option<u64> {
    let (middle, is_even) = (values.len() / 2, values.len().is_multiple_of(2));
    values.first()?;
    let (lower, &mut high, _) = values.select_nth_unstable(middle);
    Some(
        lower
            .iter()
            .max()
            .filter(|_| is_even)
            .map_or(high, |low| low.midpoint(high)),
    )
}
