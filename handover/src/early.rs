//! Moves the records of the launcher's file into the process's own.

use std::io::Cursor;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use gpuprof_process::{Aside, Lock, clock};
use gpuprof_record::file::Reader;
use gpuprof_record::outbox::Outbox;
use gpuprof_record::window::Window;
use gpuprof_record::{Notice, Record, ThreadId};

use crate::sender::Sender;

/// How many samples and spans are moved in one of the writer's rounds.
const ROUND_ITEMS: usize = 100_000;
const ITEM_BYTES: usize = 32;
/// For the launcher, in a process that ends just after CUDA has started.
const LAST_WAIT: Duration = Duration::from_millis(600);

#[derive(Default)]
enum State {
    #[default]
    NoneDue,
    Awaited,
    /// The file is in memory, since the threads that may read it do not share descriptors.
    Reading {
        records: Box<Reader<Cursor<Vec<u8>>>>,
        is_window_open: bool,
    },
}

pub struct Early {
    sender: &'static Sender,
    outbox: &'static Outbox,
    window: &'static Window,
    state: Lock<State>,
}

type Namer<'a> = &'a dyn Fn(ThreadId, String);

impl Early {
    pub fn new(sender: &'static Sender, outbox: &'static Outbox, window: &'static Window) -> Self {
        let state = Lock::default();
        Self {
            sender,
            outbox,
            window,
            state,
        }
    }

    /// At the start of CUDA. [`Sender::took_over`] must follow.
    pub fn ask(&self, aside: Aside) {
        if self.sender.begin_taking_over(aside)
            && let Some(mut state) = self.state.lock(aside, Duration::from_secs(1))
        {
            *state = State::Awaited;
        }
    }

    /// Moves some to the outbox, and returns whether it did. Threads' names go to `name`.
    pub fn collect(&self, name: Namer) -> bool {
        (self.state.try_lock()).is_some_and(|mut state| self.advance(&mut state, ROUND_ITEMS, name))
    }

    /// Moves all, as the process ends.
    pub fn flush(&self, aside: Aside, name: Namer) {
        let is_done = || {
            self.state.try_lock().is_some_and(|mut state| {
                self.advance(&mut state, usize::MAX, name);
                matches!(*state, State::NoneDue)
            })
        };
        if !aside.wait_until(LAST_WAIT, is_done) {
            self.note("gpuprof did not answer in time");
        }
    }

    fn note(&self, cause: impl ToString) {
        let cause = cause.to_string();
        self.outbox.note(Notice::HandOverFailed { cause });
    }

    fn advance(&self, state: &mut State, mut items: usize, name: Namer) -> bool {
        if let State::Awaited = state {
            *state = self.open().unwrap_or_else(|cause| {
                self.note(cause);
                State::NoneDue
            });
        }
        let State::Reading {
            records,
            is_window_open,
        } = state
        else {
            return false;
        };
        for record in records {
            match record {
                Err(error) => self.note(format_args!("its file could not be read whole: {error}")),
                Ok(Record::Window { time_ns, open }) => {
                    *is_window_open = open;
                    let time_ns = time_ns.max(self.sender.start_ns);
                    self.outbox.send(Record::Window { time_ns, open });
                }
                Ok(Record::ThreadName { thread, name: text }) => name(thread, text),
                Ok(record) => items = items.saturating_sub(self.pass_on(record)),
            }
            if items == 0 {
                return true;
            }
        }
        // A window that closed during the hand-over is one that this process never opened.
        let time_ns = self.window.timed_ns().end;
        if *is_window_open && time_ns <= clock::now_ns() {
            self.outbox.send(Record::Window {
                time_ns,
                open: false,
            });
        }
        *state = State::NoneDue;
        true
    }

    fn open(&self) -> Result<State, Box<dyn std::error::Error>> {
        let Some(path) = self.sender.finished_file() else {
            let has_launcher = self.sender.has_launcher();
            return has_launcher
                .then_some(State::Awaited)
                .ok_or("gpuprof was ended".into());
        };
        if path.as_os_str().is_empty() {
            return Err("gpuprof could not write its file".into());
        }
        let records = Box::new(Reader::new(Cursor::new(std::fs::read(&path)?))?);
        // If it stayed, its samples would count twice.
        std::fs::remove_file(path)?;
        let (tally, losses) = (records.tally().unwrap_or_default(), &self.outbox.losses);
        losses
            .host_samples
            .fetch_add(tally.lost_host_samples, Relaxed);
        if tally.write_errno != 0 {
            self.note(std::io::Error::from_raw_os_error(tally.write_errno as i32));
        }
        Ok(State::Reading {
            records,
            is_window_open: false,
        })
    }

    /// Returns how many samples or spans it held.
    fn pass_on(&self, mut record: Record) -> usize {
        let (losses, start_ns) = (&self.outbox.losses, self.sender.start_ns);
        let (items, lost) = match &mut record {
            // The process has its own of these.
            Record::Process(_) | Record::End { .. } | Record::Name { .. } | Record::Range(_) => {
                return 0;
            }
            Record::HostSamples(samples) => {
                // In its own file, a process begins when the library is loaded.
                samples.0.retain(|sample| sample.time_ns >= start_ns);
                for sample in &mut samples.0 {
                    sample.weight_ns = sample.weight_ns.min(sample.time_ns - start_ns);
                }
                (samples.0.len(), &losses.host_samples)
            }
            Record::RangeSpans(spans) => (spans.0.len(), &losses.range_spans),
            _ => {
                self.outbox.send(record);
                return 0;
            }
        };
        if !self.outbox.offer(record, items * ITEM_BYTES) {
            lost.fetch_add(items as u64, Relaxed);
        }
        items
    }
}
