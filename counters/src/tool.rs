//! perf's tool events: times that the tool takes itself, with no counter.

use std::time::Duration;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Elapsed,
    User,
    System,
}

/// What the program took.
#[derive(Debug, Clone, Copy, Default)]
pub struct Times {
    pub elapsed: Duration,
    pub user: Duration,
    pub system: Duration,
}

impl Tool {
    pub(crate) const ALL: [(Self, &str, &str); 3] = [
        (Self::Elapsed, "duration_time", "Time from start to end"),
        (Self::User, "user_time", "CPU time in user mode"),
        (Self::System, "system_time", "CPU time in the kernel"),
    ];

    pub(crate) fn find(name: &str) -> Option<Self> {
        let mut all = Self::ALL.into_iter();
        all.find_map(|(tool, own, _)| own.eq_ignore_ascii_case(name).then_some(tool))
    }

    pub(crate) fn of(self, times: &Times) -> Duration {
        match self {
            Self::Elapsed => times.elapsed,
            Self::User => times.user,
            Self::System => times.system,
        }
    }
}
