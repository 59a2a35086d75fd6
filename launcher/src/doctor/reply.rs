//! A probe's own side: it does its check, and prints the answer.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::child::ANSWER_MARK;
use super::finding::Finding;
use super::probe::Probe;
use super::{cuda, tools};

pub fn run(probe: Probe, argument: &std::ffi::OsStr) -> anyhow::Result<ExitCode> {
    let ordinal = || argument.to_string_lossy().parse().unwrap_or(0);
    match probe {
        Probe::Driver => reply(cuda::driver()),
        Probe::Gpu => reply(cuda::gpu(ordinal())),
        Probe::Cupti => reply(cuda::cupti()),
        Probe::StallReasons => reply(cuda::stall_reasons(ordinal())),
        Probe::Launch => reply(cuda::launch(ordinal())),
        Probe::Spin => reply(Ok(spin(Duration::from_secs_f64(
            argument.to_string_lossy().parse()?,
        )))),
        Probe::HardwareCounters => reply(tools::hardware_counters()),
        Probe::Otf2 => reply(tools::otf2()),
        Probe::LineInfo => reply(super::fatbin::line_info(argument.as_ref())),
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
fn spin(cpu_time: Duration) -> Duration {
    use rustix::time::{ClockId, clock_gettime};
    let started = Instant::now();
    while Duration::try_from(clock_gettime(ClockId::ThreadCPUTime))
        .is_ok_and(|used| used < cpu_time)
    {
        std::hint::black_box((0..20_000_u64).fold(0, |sum, step| std::hint::black_box(sum ^ step)));
    }
    started.elapsed()
}
