//! Finds out whether all that was launched in a context has ended.
//!
//! A callback may not ask the driver, so a thread of ours does, for as long as one question takes.
//! The program's threads are held meanwhile, since asking would ruin a capture that began.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use crossbeam_utils::atomic::AtomicCell;
use cupti_sys::{Context, Driver, DriverError};
use gpuprof_process::threads::{self, Descriptors};
use gpuprof_process::{Aside, clock};

use crate::setup::Setup;

/// For the thread to start, and for its calls that do not block.
const GRACE: Duration = Duration::from_secs(1);
/// A synchronization that has not returned after this long has surely begun.
const SHORTEST_SYNCHRONIZATION: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Progress {
    #[default]
    Asking,
    /// Blocked until the kernels end, if they ever do.
    Synchronizing,
    Ended,
    StillRunning,
}

#[derive(Default)]
struct Question {
    progress: AtomicCell<Progress>,
    withdrawn: AtomicBool,
}

impl Question {
    fn is_answered(&self) -> bool {
        matches!(
            self.progress.load(),
            Progress::Ended | Progress::StillRunning
        )
    }

    fn ask(&self, aside: Aside, driver: Driver, context: Context, limit: Duration) -> bool {
        if self.withdrawn.load(SeqCst) {
            return false;
        }
        let ended = driver.in_context(context, || {
            self.poll(aside, driver, context, limit)
                .unwrap_or_else(|_| {
                    // Drivers before CUDA 12.5 have no event for a whole context. Failing, as it does
                    // after a kernel has crashed, also means that nothing runs.
                    self.progress.store(Progress::Synchronizing);
                    driver.synchronize().ok();
                    true
                })
        });
        // A context that cannot be made current is gone, with its kernels.
        ended.unwrap_or(true)
    }

    fn poll(
        &self,
        aside: Aside,
        driver: Driver,
        context: Context,
        limit: Duration,
    ) -> Result<bool, DriverError> {
        let event = driver.record_context(context)?;
        let mut ended = Ok(false);
        aside.wait_until(limit, || {
            self.withdrawn.load(SeqCst) || {
                ended = event.is_reached();
                ended != Ok(false)
            }
        });
        ended
    }
}

#[derive(Default)]
pub struct Kernels {
    last: Option<Arc<Question>>,
}

impl Kernels {
    /// Whether the thread of the last question is.
    pub fn is_out_of_driver(&self) -> bool {
        self.last.as_ref().is_none_or(|last| last.is_answered())
    }

    /// Waits for about `limit` at most, and only while `is_worthwhile`.
    pub fn have_ended(
        &mut self,
        aside: Aside,
        setup: &Setup,
        context: Context,
        limit: Duration,
        mut is_worthwhile: impl FnMut() -> bool,
    ) -> bool {
        aside.wait_until(limit, || self.is_out_of_driver() || !is_worthwhile());
        let Some(driver) = setup.driver.filter(|_| self.is_out_of_driver()) else {
            return false;
        };
        let (question, host) = (Arc::<Question>::default(), setup.host);
        let asked = question.clone();
        let ask = move |aside| {
            host.adopt_thread();
            asked
                .progress
                .store(match asked.ask(aside, driver, context, limit) {
                    true => Progress::Ended,
                    false => Progress::StillRunning,
                });
        };
        if threads::spawn("kernels", Descriptors::Shared, ask).is_err() {
            return false;
        }
        let mut blocked_ns = None;
        aside.wait_until(limit + GRACE, || {
            let is_withdrawn = !is_worthwhile();
            question.withdrawn.fetch_or(is_withdrawn, SeqCst);
            if question.progress.load() != Progress::Synchronizing {
                return question.is_answered();
            }
            let since_ns = *blocked_ns.get_or_insert_with(clock::now_ns);
            let blocked = Duration::from_nanos(clock::now_ns() - since_ns);
            blocked >= SHORTEST_SYNCHRONIZATION && (is_withdrawn || blocked >= limit)
        });
        question.withdrawn.store(true, SeqCst);
        self.last.insert(question).progress.load() == Progress::Ended
    }
}
