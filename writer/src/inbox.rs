//! The side of the writer that other threads see.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{
    AtomicBool, AtomicU64,
    Ordering::{Acquire, Release},
};
use std::time::Duration;

use crossbeam_queue::SegQueue;
use gpuprof_memory::Tracker;
use gpuprof_process::Aside;
use gpuprof_process::worker::{self, Worker};

use crate::counts::Counts;
use crate::events::Queues;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Request {
    Flush,
    /// Flush, and mark the file complete. Writing goes on, as it must after an exec that fails.
    End,
    /// The same, and then write only when asked: the process may vanish at any moment.
    EndForGood,
}

impl worker::Request for Request {
    fn index(self) -> usize {
        self as usize
    }
}

/// What the thread that takes snapshots can be asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Look {
    Asked,
    /// A signal is ending the process.
    Last,
}

impl worker::Request for Look {
    fn index(self) -> usize {
        self as usize
    }
}

#[derive(Default)]
pub struct Inbox {
    /// Its snapshots come back through the queues.
    pub onlooker: Worker<Look>,
    pub queues: Queues,
    pub counts: Counts,
    pub memory: Tracker,
    /// Lines for stderr, which the writer's thread does not have.
    pub announcements: SegQueue<String>,
    /// The process's file, once it is open.
    pub path: OnceLock<PathBuf>,
    pub(crate) thread: Worker<Request>,
    pub(crate) outstanding_launches: AtomicU64,
    pub(crate) has_no_kernel: AtomicBool,
    file_wanted: AtomicBool,
}

impl Inbox {
    /// Until this is called, records wait in memory. So a process that only asks the driver a
    /// question, as `mpirun` does, leaves no profile behind. Returns whether it is the first call.
    pub fn open_file(&self) -> bool {
        let first = !self.file_wanted.swap(true, Release);
        self.thread.wake();
        first
    }

    pub fn wants_file(&self) -> bool {
        self.file_wanted.load(Acquire)
    }

    /// Returns whether it was done within `limit`. A signal handler may ask.
    pub fn ask(&self, aside: Aside, request: Request, limit: Duration) -> bool {
        self.wants_file() && self.thread.ask(aside, request, limit)
    }

    pub fn wake(&self) {
        self.thread.wake();
    }

    /// Whether kernels were launched and no record of any has come, as of the writer's last round.
    pub fn has_no_kernel(&self) -> bool {
        self.has_no_kernel.load(Acquire)
    }

    /// Kernel launches whose records have not come yet, as of the writer's last round.
    pub fn outstanding_launches(&self) -> u64 {
        self.outstanding_launches.load(Acquire)
    }
}
