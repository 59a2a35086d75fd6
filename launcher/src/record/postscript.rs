//! What only the launcher can add to a profile: why the library saw nothing.

use std::ffi::OsString;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gpuprof_process::clock::now_ns;
use gpuprof_record::file::{self, FrameBuilder, Reader};
use gpuprof_record::job::Job;
use gpuprof_record::options::Options;
use gpuprof_record::{Clock, Notice, Process, Record, Tally, counts, folder};

use super::unseen;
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

/// Adds the reasons that can be seen only from outside. `private` is the launcher's own folder.
pub fn write(
    folder: &Path,
    private: Option<&Path>,
    executable: &Path,
    options: &Options,
    process: Process,
) -> io::Result<()> {
    let files = folder::process_files(folder)?;
    for file in files.iter().filter(|file| counts::in_memory(file).exists()) {
        // Reading the counts brings them into the profile while this host still has them.
        if let Some(Record::Process(process)) = records(file).next() {
            counts::read(file, process.pid);
        }
    }
    let reached_cuda =
        |file| records(file).any(|record| matches!(record, Record::CudaStarted { .. }));
    let has_cuda = files.iter().map(|file| file.as_path()).any(reached_cuda);
    let mut notices = private.map_or(Vec::new(), |private| unseen::notices(private, has_cuda));
    if !has_cuda {
        let no_driver = || {
            cupti_sys::Driver::load()
                .is_err()
                .then_some(Notice::NoDriver)
        };
        notices.extend(program::obstacle(executable).or_else(no_driver));
        notices.extend(options.pytorch.then_some(Notice::NoOperators));
        return add_to_own_file(folder, &files, process, notices);
    }
    // The program's file may be cut short, or still be growing, so these go in one of the launcher's.
    let pid = std::process::id();
    match notices.is_empty() {
        true => Ok(()),
        false => add_to_own_file(
            folder,
            &[],
            Process {
                pid,
                rank: None,
                ..process
            },
            notices,
        ),
    }
}

/// A program that has no file is given one, so that the profile says what ran.
fn add_to_own_file(
    folder: &Path,
    files: &[PathBuf],
    process: Process,
    notices: Vec<Notice>,
) -> io::Result<()> {
    let notes: Vec<_> = (notices.into_iter())
        .map(|notice| Record::Note(notice.into()))
        .collect();
    let name = process.file_name();
    let own_prefix = name
        .rsplit_once('-')
        .map(|(prefix, _)| format!("{prefix}-"))
        .unwrap_or_default();
    let is_own = |file: &&PathBuf| {
        file.file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(&own_prefix))
    };
    match files.iter().rfind(is_own) {
        Some(_) if notes.is_empty() => Ok(()),
        Some(file) => {
            let mut frame = FrameBuilder::default();
            notes.iter().for_each(|note| frame.push(note));
            OpenOptions::new()
                .append(true)
                .open(file)?
                .write_all(&frame.finish())
        }
        None => {
            let time_ns = now_ns();
            let records = [
                vec![Record::Process(process)],
                notes,
                vec![Record::End { time_ns }],
            ]
            .concat();
            let tally = Tally {
                time_ns,
                ..Tally::default()
            };
            folder::write_atomically(&folder.join(name), &file::to_bytes(&tally, &records))
        }
    }
}

fn records(file: &Path) -> impl Iterator<Item = Record> {
    let file = folder::open_inside(file).ok();
    let reader = file.and_then(|file| Reader::new(file).ok());
    reader.into_iter().flatten().flatten()
}
