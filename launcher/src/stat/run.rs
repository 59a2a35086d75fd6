//! One run of the program under the counters.

use std::ffi::OsString;
use std::process::{Command, ExitCode, ExitStatus};
use std::time::Duration;

use gpuprof_counters::{Count, Counters, Group, Machine, Times};
use tempfile::TempDir;

use crate::record::{self, Outcome, Signals};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GpuUse {
    None,
    Timings,
    Counters,
}

pub struct Run {
    pub status: ExitStatus,
    /// CPU times are of the program and of the descendants that were waited for.
    pub times: Times,
    pub counts: Vec<Count>,
    /// Read only after the last run: reading starts threads, which would take the program's signals.
    pub profile: Option<TempDir>,
}

impl Run {
    /// The inner error is the exit code for a program that did not start, whose reason was printed.
    pub fn of(
        command: &[OsString],
        groups: &[Group],
        machine: &Machine,
        gpu: GpuUse,
    ) -> anyhow::Result<Result<Self, ExitCode>> {
        let profile = (gpu != GpuUse::None)
            .then(|| tempfile::Builder::new().prefix("gpuprof-stat-").tempdir())
            .transpose()?;
        let [user_before, system_before] = children_times();
        let counters = Counters::open(groups, machine);
        let ended = match &profile {
            None => run_plain(command)?,
            Some(folder) => run_recorded(command, folder, gpu)?,
        };
        let [user, system] = children_times();
        Ok(ended.map(|(status, elapsed)| {
            let times = Times {
                elapsed,
                user: user - user_before,
                system: system - system_before,
            };
            Self {
                status,
                times,
                counts: counters.finish(&times),
                profile,
            }
        }))
    }
}

type Ended = anyhow::Result<Result<(ExitStatus, Duration), ExitCode>>;

fn run_plain(command: &[OsString]) -> Ended {
    let signals = Signals::hold()?;
    Ok(
        match signals.run(Command::new(&command[0]).args(&command[1..]), drop, drop) {
            Ok((_, status, elapsed)) => Ok((status, elapsed)),
            Err(error) => Err(record::explain_not_started(&command[0], &error)),
        },
    )
}

fn run_recorded(command: &[OsString], folder: &TempDir, gpu: GpuUse) -> Ended {
    // Nothing that costs the host time or changes the program's code is asked for.
    let args = record::Args::new(command.to_vec())
        .with("output", folder.path())
        .with("no-host", "1")
        .with("no-source", "1")
        .with("stack-every", "0")
        .with("jit-info", "off")
        .with(
            if gpu == GpuUse::Counters {
                "gpu-counters"
            } else {
                "no-pc-sampling"
            },
            "1",
        );
    Ok(match record::record(&args)? {
        Outcome::Recorded(recording) => Ok((recording.status, recording.elapsed)),
        Outcome::NotStarted(code) => Err(code),
    })
}

/// User and system time of all the children that have been waited for.
fn children_times() -> [Duration; 2] {
    // SAFETY: all zeros is a valid `rusage`, and the call writes only to it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime]
        .map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000))
}
