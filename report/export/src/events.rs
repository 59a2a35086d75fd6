//! Reads a process's events again, and counts them for a progress bar.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use gpuprof_model::timeline::{self, Event};
use gpuprof_model::{ProcessId, Profile};
use gpuprof_record::file;
use gpuprof_terms::sum;

pub struct Progress {
    done: AtomicU64,
    events: u64,
}

impl Progress {
    pub fn new(profile: &Profile) -> Self {
        let ops = profile.work.iter().map(|work| work.durations.count);
        let calls = profile.sites.iter().map(|site| site.calls);
        let spans = profile.ranges.iter().map(|range| range.spans);
        let samples = profile.host.iter().map(|total| total.samples);
        Self {
            done: AtomicU64::new(0),
            events: sum::total(ops.chain(calls).chain(spans).chain(samples)),
        }
    }

    pub fn fraction(&self) -> f64 {
        sum::ratio(self.done.load(Ordering::Relaxed), self.events)
    }

    pub(crate) fn count_event(&self) {
        self.done.fetch_add(1, Ordering::Relaxed);
    }
}

enum Stop {
    Read(file::Error),
    Write(io::Error),
}

impl From<file::Error> for Stop {
    fn from(error: file::Error) -> Self {
        Self::Read(error)
    }
}

/// In the file's order.
pub fn read(
    profile: &Profile,
    process: ProcessId,
    mut visit: impl FnMut(Event) -> io::Result<()>,
) -> io::Result<()> {
    timeline::stream(profile, process, |event| visit(event).map_err(Stop::Write)).map_err(|stop| {
        match stop {
            Stop::Write(error) => error,
            Stop::Read(error) => io::Error::other(format!(
                "{} could be read a moment ago, but now {error}; export again",
                profile[process].file.display()
            )),
        }
    })
}
