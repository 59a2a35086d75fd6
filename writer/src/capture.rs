//! One capture that was asked for: from the opening of its window until all of it is in the file.

use std::time::{Duration, Instant};

use gpuprof_record::requests::Ticket;

use crate::setup::Sources;

/// For the poller to open or close the window.
const CHANGE_LIMIT: Duration = Duration::from_secs(5);
/// The window's last PC samples come within this time.
const SAMPLES_LAG: Duration = Duration::from_millis(650);
/// How long its kernels get to finish. Later records still reach the file.
const KERNELS_LIMIT: Duration = Duration::from_secs(3);
/// Between two looks at whether the command still wants it.
const LOOK_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Opening,
    Open,
    Closing,
    Settling,
}

pub struct Capture {
    pub ticket: Ticket,
    duration: Duration,
    stage: Stage,
    since: Instant,
    looked: Instant,
    /// Kernels of earlier windows whose records never came.
    awaited_before: u64,
}

/// What the writer knows after a round.
#[derive(Clone, Copy)]
pub struct Progress {
    pub is_open: bool,
    /// Kernels that were launched, and have no record yet.
    pub awaited: u64,
}

impl Capture {
    pub fn begin(ticket: Ticket, duration: Duration, awaited: u64, sources: &dyn Sources) -> Self {
        sources.request_window(true);
        Self {
            ticket,
            duration,
            stage: Stage::Opening,
            since: Instant::now(),
            looked: Instant::now(),
            awaited_before: awaited,
        }
    }

    /// Returns the outcome once there is one. An error completes "rank 3 …".
    pub fn advance(
        &mut self,
        now: Progress,
        sources: &dyn Sources,
    ) -> Option<Result<(), &'static str>> {
        let (stage, elapsed) = (self.stage, self.since.elapsed());
        let next = match stage {
            Stage::Opening if now.is_open => Stage::Open,
            Stage::Opening if elapsed > CHANGE_LIMIT => {
                sources.request_window(false);
                return Some(Err(
                    "did not open a window: it is outside its --delay and --duration, or stuck in CUPTI",
                ));
            }
            Stage::Open if elapsed >= self.duration || !now.is_open || self.is_withdrawn() => {
                sources.request_window(false);
                Stage::Closing
            }
            Stage::Closing if !now.is_open || elapsed > CHANGE_LIMIT => Stage::Settling,
            Stage::Settling if elapsed > SAMPLES_LAG => {
                let is_whole = now.awaited <= self.awaited_before;
                return (is_whole || elapsed > KERNELS_LIMIT).then_some(Ok(()));
            }
            _ => return None,
        };
        (self.stage, self.since) = (next, Instant::now());
        None
    }

    fn is_withdrawn(&mut self) -> bool {
        self.looked.elapsed() >= LOOK_INTERVAL && {
            self.looked = Instant::now();
            self.ticket.is_withdrawn()
        }
    }
}
