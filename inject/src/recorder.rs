//! What recording needs with or without CUPTI, and how the last data is asked for.

use std::sync::atomic::{AtomicBool, Ordering::Acquire};
use std::time::Duration;

use gpuprof_process::worker::{self, Worker};
use gpuprof_process::{Aside, clock};
use gpuprof_record::options::Options;
use gpuprof_record::outbox::Outbox;
use gpuprof_record::{Notice, Record};
use gpuprof_status::Status;
use gpuprof_writer::Inbox;

use crate::host::Host;
use crate::window::{self, Window};

/// The longest that the program waits for us as it ends.
pub const ENDING_LIMIT: Duration = Duration::from_secs(5);

/// What the poller can be asked for.
#[derive(Clone, Copy)]
pub enum Request {
    /// Get every activity record out of CUPTI and onto the disk.
    FlushActivity,
    /// Write all that is left and mark the file complete.
    End,
}

impl worker::Request for Request {
    fn index(self) -> usize {
        self as usize
    }
}

pub struct Recorder {
    pub options: &'static Options,
    pub outbox: &'static Outbox,
    pub host: &'static Host,
    /// When this process was loaded or forked.
    pub start_ns: u64,
    pub inbox: Inbox,
    pub status: Status,
    pub window: Window,
    pub poller: Worker<Request>,
    /// The process is ending for good. From then on CUPTI may be torn down at any moment.
    pub exiting: AtomicBool,
}

impl Recorder {
    pub fn note(&self, _: Aside, notice: Notice) {
        self.outbox.note(notice);
    }

    #[inline]
    pub fn is_exiting(&self) -> bool {
        self.exiting.load(Acquire)
    }

    pub fn update_window(&self, aside: Aside, trace: impl Fn(window::State)) {
        self.window.update(aside, trace, |open| {
            if self.options.windowed() {
                let time_ns = clock::now_ns();
                self.outbox.send(Record::Window { time_ns, open });
                self.host.set_recording(open);
            }
        });
    }

    /// After a CUDA call from a static destructor. That the call came shows that CUPTI is still there.
    pub fn end_again(&self, aside: Aside) {
        let steps = [Request::FlushActivity, Request::End];
        (steps.iter()).all(|&step| self.poller.ask(aside, step, ENDING_LIMIT / 2));
    }
}
