//! Runs each check in a child with a time limit, so that a crash or a hang is a finding.

use std::ffi::OsStr;
use std::io::{Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use serde::de::DeserializeOwned;

use super::finding::{Finding, Reason};
use super::probe::Probe;

/// Starts the line of a probe's answer: a library in it may print too.
pub const ANSWER_MARK: &str = "gpuprof-answer: ";

#[derive(Clone, Copy)]
pub struct Runner {
    pub limit: Duration,
}

impl Runner {
    /// This very program, set to run one probe.
    pub fn command(probe: Probe, argument: impl AsRef<OsStr>) -> Finding<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(["doctor", "--probe", &probe.name(), "--"])
            .arg(argument);
        Ok(command)
    }

    pub fn ask<T: DeserializeOwned>(self, probe: Probe, argument: impl AsRef<OsStr>) -> Finding<T> {
        answer(&self.output(&mut Self::command(probe, argument)?)?)
    }

    /// What the command printed, if it ended well and in time.
    pub fn output(self, command: &mut Command) -> Finding {
        self.output_watched(command, drop)
    }

    /// `spawned` gets the pid, and what it returns is dropped when the command has ended.
    pub fn output_watched<T>(
        self,
        command: &mut Command,
        spawned: impl FnOnce(u32) -> T,
    ) -> Finding {
        // A file cannot fill up while we wait, as a pipe can.
        let mut printed = tempfile::tempfile()?;
        let limit_s = self.limit.as_secs() as u32;
        // SAFETY: `alarm` is async-signal-safe. It ends a hung child even if we are interrupted first.
        unsafe {
            command.pre_exec(move || {
                libc::alarm(limit_s.saturating_add(5));
                Ok(())
            })
        };
        let mut child = command
            .stdin(Stdio::null())
            .stdout(printed.try_clone()?)
            .stderr(printed.try_clone()?)
            .process_group(0)
            .spawn()?;
        let _watching = spawned(child.id());
        let started = Instant::now();
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if started.elapsed() > self.limit {
                // A process stuck in a driver may never die, so it is not waited for.
                kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
                return Err(Reason::new(
                    "probe_hung",
                    format_args!("The check hung, and was stopped after {limit_s} s"),
                    "See whether `nvidia-smi` answers and what `sudo dmesg` says; on a slow machine, raise --time-limit",
                ));
            }
            std::thread::sleep(Duration::from_millis(5));
        };
        let mut bytes = Vec::new();
        printed.rewind()?;
        printed.take(1 << 20).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        if status.success() {
            return Ok(text);
        }
        let how = if status.signal().is_some() {
            "crashed"
        } else {
            "failed"
        };
        let last_words = text
            .lines()
            .next_back()
            .map(|line| format!(", saying `{line}`"))
            .unwrap_or_default();
        Err(Reason::new(
            "probe_crashed",
            format_args!("The check {how} with {status}{last_words}"),
            "Reinstall this component, or choose another version of it",
        ))
    }
}

pub fn answer<T: DeserializeOwned>(printed: &str) -> Finding<T> {
    let parsed = printed
        .lines()
        .find_map(|line| serde_json::from_str(line.split_once(ANSWER_MARK)?.1).ok());
    parsed.unwrap_or_else(|| {
        Err(Reason::new(
            "probe_crashed",
            "The check ended early, with no answer",
            "Reinstall this component, or choose another version of it",
        ))
    })
}
