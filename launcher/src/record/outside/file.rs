//! The process file that the launcher writes for a program. It is whole by itself.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use gpuprof_process::clock;
use gpuprof_record::running::{Mark, Role};
use gpuprof_record::window::Window;
use gpuprof_record::{HostSample, Process, RangeSpan, Record, Series, Tally};
use gpuprof_writer::{Frames, Store};

use super::setting::Setting;

/// The most that is lost if the launcher is killed.
const FLUSH_INTERVAL_NS: u64 = 400_000_000;
const SERIES_ITEMS: usize = 4096;

pub struct ProcessFile<'a> {
    setting: &'a Setting,
    pid: u32,
    start_ns: u64,
    /// The command line and the working folder, once they could be read.
    seen: Option<(Vec<OsString>, Option<PathBuf>)>,
    /// From the first write on. It has no path if it could not be made.
    made: Option<(Frames, Option<PathBuf>)>,
    running: Option<Mark>,
    store: Store,
    /// Samples for the next write.
    pub held: Vec<HostSample>,
    /// How many of the window's two edges have been recorded.
    edges: usize,
    next_flush_ns: u64,
    lost_samples: u64,
}

impl<'a> ProcessFile<'a> {
    pub fn new(setting: &'a Setting, pid: u32, start_ns: u64) -> Self {
        Self {
            setting,
            pid,
            start_ns,
            seen: None,
            made: None,
            running: None,
            store: Store::new(setting.options.max_size_bytes),
            held: Vec::new(),
            edges: 0,
            next_flush_ns: 0,
            lost_samples: 0,
        }
    }

    /// Catches up with the window, and with a command line that the kernel had not set up yet.
    pub fn look(&mut self, now_ns: u64, window: &Window) {
        let timed_ns = window.timed_ns();
        if self.setting.options.windowed() && window.is_open(timed_ns.start) {
            let edges = [(timed_ns.start, true), (timed_ns.end, false)];
            for &(time_ns, open) in edges[self.edges..].iter().filter(|edge| edge.0 <= now_ns) {
                self.setting.outbox.send(Record::Window { time_ns, open });
                self.edges += 1;
            }
        }
        if self.seen.is_none() && self.made.is_none() {
            let line = std::fs::read(format!("/proc/{}/cmdline", self.pid)).unwrap_or_default();
            self.seen = line.strip_suffix(b"\0").map(|line| {
                let words = line.split(|&byte| byte == 0).map(OsStr::from_bytes);
                let folder = std::fs::read_link(format!("/proc/{}/cwd", self.pid));
                (words.map(Into::into).collect(), folder.ok())
            });
        }
    }

    fn make(&mut self) -> (Frames, Option<PathBuf>) {
        let Setting { options, job, .. } = self.setting;
        let (command, folder) =
            (self.seen.take()).unwrap_or_else(|| (self.setting.command.clone(), None));
        let mut process = Process {
            pid: self.pid,
            parent_pid: std::process::id(),
            start_ns: self.start_ns,
            clock: clock::read_both(),
            ..Process::describe(options, job, command)
        };
        if let Some(folder) = folder.filter(|_| !options.no_command_line) {
            process.working_dir = folder.to_string_lossy().into_owned();
        }
        let path = self.setting.folder.join(process.file_name());
        self.running = Mark::beside(&path, Role::BeforeCuda).ok();
        let Ok(mut frames) = File::create_new(&path).and_then(Frames::create) else {
            std::fs::remove_file(path).ok();
            return Default::default();
        };
        frames.push(&Record::Process(process));
        (frames, Some(path))
    }

    fn add(&mut self, spans: Vec<RangeSpan>) -> (&mut Frames, &mut Store) {
        let made = self.made.take().unwrap_or_else(|| self.make());
        let (frames, outbox) = (&mut self.made.insert(made).0, self.setting.outbox);
        self.lost_samples += outbox.losses.host_samples.swap(0, Relaxed);
        let samples =
            (self.held.chunks(SERIES_ITEMS)).map(|it| Record::HostSamples(Series(it.to_vec())));
        let spans = (spans.chunks(SERIES_ITEMS)).map(|it| Record::RangeSpans(Series(it.to_vec())));
        for record in outbox.drain().chain(samples).chain(spans) {
            self.store.add_record(record, frames);
        }
        self.held.clear();
        (frames, &mut self.store)
    }

    /// Writes what is held and what is in the outbox.
    pub fn write(&mut self, spans: Vec<RangeSpan>) {
        let (frames, store) = self.add(spans);
        store.write(false, frames);
        let now_ns = clock::now_ns();
        if now_ns >= self.next_flush_ns {
            self.next_flush_ns = now_ns + FLUSH_INTERVAL_NS;
            self.flush(now_ns, 0);
        }
    }

    pub fn finish(
        &mut self,
        spans: Vec<RangeSpan>,
        time_ns: u64,
        lost_spans: u64,
    ) -> Option<PathBuf> {
        let (frames, store) = self.add(spans);
        store.write(true, frames);
        frames.push(&Record::End { time_ns });
        self.flush(time_ns, lost_spans);
        self.running = None;
        self.made.take()?.1
    }

    fn flush(&mut self, time_ns: u64, lost_range_spans: u64) {
        if let Some((frames, _)) = &mut self.made {
            frames.flush(Tally {
                time_ns,
                lost_host_samples: self.lost_samples,
                lost_range_spans,
                ..Tally::default()
            });
        }
    }
}
