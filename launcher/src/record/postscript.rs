//! What only the launcher can add to a profile: why the library saw nothing.

use std::ffi::OsString;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use gpuprof_record::file::{self, FrameBuilder, Reader};
use gpuprof_record::job::Job;
use gpuprof_record::options::Options;
use gpuprof_record::{Clock, Notice, Process, Record, Tally, folder};
use rustix::time::{ClockId, clock_gettime};

use crate::program;

/// The moment at which the program was started.
pub struct Started(Clock);

impl Started {
    pub fn now() -> Self {
        let unix_ns = SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_nanos() as u64;
        Self(Clock {
            monotonic_ns: now_ns(),
            unix_ns,
            max_error_ns: None,
        })
    }

    pub fn describe(self, options: &Options, job: &Job, command: &[OsString], pid: u32) -> Process {
        let described = Process::describe(options, job, command.iter().cloned());
        Process {
            pid,
            parent_pid: std::process::id(),
            start_ns: self.0.monotonic_ns,
            clock: self.0,
            ..described
        }
    }
}

fn now_ns() -> u64 {
    let time = clock_gettime(ClockId::Monotonic);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Where no process reached CUDA, notes the cause if it can be seen from outside. A program that
/// the library never got into is given a file, so that the profile says what ran.
pub fn explain_silence(folder: &Path, executable: &Path, process: Process) -> io::Result<()> {
    let files = folder::process_files(folder)?;
    if files.iter().any(|file| reached_cuda(file)) {
        return Ok(());
    }
    let cause = program::obstacle(executable).or_else(|| {
        cupti_sys::Driver::load()
            .is_err()
            .then_some(Notice::NoDriver)
    });
    let note = cause.map(|cause| Record::Note(cause.into()));
    let name = process.file_name();
    let own_prefix = name
        .rsplit_once('-')
        .map(|(prefix, _)| format!("{prefix}-"))
        .unwrap_or_default();
    let is_own = |file: &&std::path::PathBuf| {
        file.file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(&own_prefix))
    };
    match (files.iter().rfind(is_own), note) {
        (Some(file), Some(note)) => {
            let mut frame = FrameBuilder::default();
            frame.push(&note);
            OpenOptions::new()
                .append(true)
                .open(file)?
                .write_all(&frame.finish())
        }
        (Some(_), None) => Ok(()),
        (None, note) => {
            let time_ns = now_ns();
            let records: Vec<_> = [
                Some(Record::Process(process)),
                note,
                Some(Record::End { time_ns }),
            ]
            .into_iter()
            .flatten()
            .collect();
            folder::write_atomically(
                &folder.join(name),
                &file::to_bytes(
                    &Tally {
                        time_ns,
                        ..Tally::default()
                    },
                    &records,
                ),
            )
        }
    }
}

fn reached_cuda(file: &Path) -> bool {
    let reader = folder::open_inside(file)
        .ok()
        .and_then(|file| Reader::new(file).ok());
    reader
        .into_iter()
        .flatten()
        .flatten()
        .any(|record| matches!(record, Record::CudaStarted { .. }))
}
