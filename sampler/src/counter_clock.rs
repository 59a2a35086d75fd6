//! Puts PM samples on our clock.
//!
//! CUPTI does not document the clock of their times, and may ignore our timestamp callback for them. So the
//! first true time is held against the clocks that it could be on.

use std::ops::RangeInclusive;

/// CUPTI's conversion from the GPU's clock is not exact.
pub const SLACK_NS: u64 = 2_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CounterClock {
    offset_ns: u64,
    /// False if the clock is unknown, and the first sample was put where it was due.
    pub aligned: bool,
}

impl CounterClock {
    /// CUPTI's time `first` was due at `due_ns`, and must lie within `possible_ns`.
    pub fn find(
        first: u64,
        due_ns: u64,
        possible_ns: RangeInclusive<u64>,
        wall_offset_ns: u64,
    ) -> Self {
        let possible_ns =
            possible_ns.start().saturating_sub(SLACK_NS)..=possible_ns.end() + SLACK_NS;
        let known = [0, wall_offset_ns]
            .into_iter()
            .find(|&offset_ns| possible_ns.contains(&first.wrapping_sub(offset_ns)));
        Self {
            offset_ns: known.unwrap_or(first.wrapping_sub(due_ns)),
            aligned: known.is_some(),
        }
    }

    pub fn to_ours(self, time: u64) -> u64 {
        time.wrapping_sub(self.offset_ns)
    }
}

/// How far the wall clock is ahead of ours. Of several readings, the one that was interrupted least counts.
pub fn wall_offset_ns() -> u64 {
    let read = |_| {
        let before_ns = gpuprof_process::clock::now_ns();
        let wall_ns = std::time::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_nanos() as u64;
        (
            gpuprof_process::clock::now_ns() - before_ns,
            wall_ns.wrapping_sub(before_ns),
        )
    };
    (0..4).map(read).min().map_or(0, |(_, offset_ns)| offset_ns)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_on_either_clock_or_on_neither_land_in_the_run() {
        let (second, wall) = (1_000_000_000, 1 << 60);
        for (first, placed, aligned) in [
            (5 * second + 7, 5 * second + 7, true),
            (wall + 5 * second + 7, 5 * second + 7, true),
            (42, 5 * second, false),
        ] {
            let clock = CounterClock::find(first, 5 * second, 4 * second..=6 * second, wall);
            assert_eq!((clock.to_ours(first), clock.aligned), (placed, aligned));
        }
    }
}
