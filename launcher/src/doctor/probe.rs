//! The checks that run in a child, and what they answer.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use serde::Serialize;

use super::child::ANSWER_MARK;
use super::finding::Finding;
use super::{cuda, tools};

#[derive(Clone, Copy, ValueEnum)]
pub enum Probe {
    Driver,
    Gpu,
    Cupti,
    StallReasons,
    Launch,
    Spin,
    HardwareCounters,
    Otf2,
    LineInfo,
}

impl Probe {
    pub fn name(self) -> String {
        self.to_possible_value()
            .map(|value| value.get_name().to_owned())
            .unwrap_or_default()
    }

    pub fn run(self, argument: &std::ffi::OsStr) -> anyhow::Result<ExitCode> {
        let ordinal = || argument.to_string_lossy().parse().unwrap_or(0);
        match self {
            Self::Driver => reply(cuda::driver()),
            Self::Gpu => reply(cuda::gpu(ordinal())),
            Self::Cupti => reply(cuda::cupti()),
            Self::StallReasons => reply(cuda::stall_reasons(ordinal())),
            Self::Launch => reply(cuda::launch(ordinal())),
            Self::Spin => reply(Ok(spin())),
            Self::HardwareCounters => reply(tools::hardware_counters()),
            Self::Otf2 => reply(tools::otf2()),
            Self::LineInfo => reply(super::fatbin::line_info(argument.as_ref())),
        }
    }
}

fn reply<T: Serialize>(finding: Finding<T>) -> anyhow::Result<ExitCode> {
    crate::listing::print(&format!(
        "{ANSWER_MARK}{}\n",
        serde_json::to_string(&finding)?
    ))?;
    Ok(ExitCode::SUCCESS)
}

/// Uses a tenth of a second of CPU time, however busy the machine is. Returns how long that took.
fn spin() -> Duration {
    use rustix::time::{ClockId, clock_gettime};
    let started = Instant::now();
    while Duration::try_from(clock_gettime(ClockId::ThreadCPUTime))
        .is_ok_and(|used| used < Duration::from_millis(100))
    {
        std::hint::black_box((0..20_000_u64).fold(0, |sum, step| std::hint::black_box(sum ^ step)));
    }
    started.elapsed()
}
