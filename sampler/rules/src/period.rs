//! Chooses the sampling period.
//!
//! Each busy SM gives one sample in 2^period cycles. A lone 6 µs kernel needs a period that would
//! overflow the buffer within milliseconds of real work, and the period can be changed only by
//! stopping the sampler. So a small first launch starts fine, and the first sign of more work makes
//! it coarse for good.

use crate::event::Upcoming;

/// A million samples a second on 132 SMs, a fifteenth of what CUPTI can decode.
pub const COARSE: u32 = 18;
/// Each overflow of a coarse period raises it by one, up to this.
const COARSEST: u32 = 22;
/// The change takes 40 to 90 ms, so it should come within a program's warm-up.
const FINE_LAUNCHES: u32 = 3;
const SMALL_BLOCKS_PER_SM: u64 = 8;

/// What is sampled, and who chooses the period.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Plan {
    Adaptive {
        may_start_fine: bool,
    },
    Fixed(u32),
    CuptiDefaults,
    /// PM sampling, which belongs to a GPU and not to a context.
    Counters,
}

impl Plan {
    /// The period of a sampler that does not start fine.
    pub(crate) fn usual_period(self) -> Option<u32> {
        match self {
            Self::Adaptive { .. } => Some(COARSE),
            Self::Fixed(period) => Some(period),
            Self::CuptiDefaults | Self::Counters => None,
        }
    }

    /// Whether it is a period that suits only a few short kernels.
    pub fn is_fine(self, period: Option<u32>) -> bool {
        period < self.usual_period()
    }

    pub(crate) fn period_after(self, period: Option<u32>) -> Option<u32> {
        match self {
            Self::Adaptive { .. } => period.map(|period| (period + 1).clamp(COARSE, COARSEST)),
            _ => period,
        }
    }
}

/// A sampler that is still on its fine period.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fine {
    pub period: u32,
    sm_count: u64,
    launches: u32,
}

impl Fine {
    /// `None` unless the first launch is small.
    pub fn for_first(launch: Upcoming, sm_count: u64) -> Option<Self> {
        Some(Self {
            period: fine_period(launch, sm_count)?,
            sm_count,
            launches: 1,
        })
    }

    /// Counts a launch. False if the sampler must become coarse before it.
    pub fn admits(&mut self, next: Upcoming) -> bool {
        self.launches += 1;
        self.launches <= FINE_LAUNCHES
            && fine_period(next, self.sm_count).is_some_and(|period| period <= self.period + 1)
    }
}

/// One or two samples in 64 cycles over all busy SMs: about 200 in 6 µs, and 50 ms to fill the buffer.
fn fine_period(launch: Upcoming, sm_count: u64) -> Option<u32> {
    match launch {
        Upcoming::Kernel {
            blocks: Some(blocks),
            ..
        } if blocks <= SMALL_BLOCKS_PER_SM * sm_count => {
            Some(6 + blocks.min(sm_count).checked_ilog2()?)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::Stream;

    fn kernel(blocks: u64) -> Upcoming {
        Upcoming::Kernel {
            blocks: Some(blocks),
            stream: Stream(0),
        }
    }

    #[test]
    fn a_lone_small_kernel_gets_a_hundred_samples_even_on_a_slow_clock() {
        for blocks in 1..=8 * 132 {
            let cycles = 6 * 1200;
            let samples =
                (blocks.min(132) * cycles) >> Fine::for_first(kernel(blocks), 132).unwrap().period;
            assert!(
                (100..=300).contains(&samples),
                "{blocks} blocks give {samples}"
            );
        }
    }

    #[test]
    fn anything_more_is_coarse() {
        for launch in [
            kernel(65_536),
            kernel(0),
            Upcoming::Kernel {
                blocks: None,
                stream: Stream(0),
            },
            Upcoming::Graph { stream: Stream(0) },
        ] {
            assert_eq!(Fine::for_first(launch, 132), None);
            assert!(!Fine::for_first(kernel(16), 132).unwrap().admits(launch));
        }
        let mut fine = Fine::for_first(kernel(16), 132).unwrap();
        assert!(!fine.clone().admits(kernel(132)));
        assert_eq!(
            [16, 1, 16].map(|blocks| fine.admits(kernel(blocks))),
            [true, true, false]
        );
    }
}
