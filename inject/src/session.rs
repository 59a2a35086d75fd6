//! A process that is being recorded: its queues and its two threads.

use std::sync::OnceLock;
use std::sync::atomic::{
    AtomicBool, AtomicU64,
    Ordering::{AcqRel, Acquire, Release},
};
use std::thread::Thread;
use std::time::Duration;

use gpuprof_record::job::{self, Job};
use gpuprof_record::{self as record, Notice};

use crate::cuda::Cuda;
use crate::events::Queues;
use crate::process::{self, Process};
use crate::threads::{self, Descriptors};
use crate::window::Window;
use crate::{clock, ending, load, poller, writer};

pub struct Session {
    pub process: &'static Process,
    pub job: Job,
    pub description: record::Process,
    pub inbox: &'static writer::Inbox,
    pub queues: &'static Queues,
    pub window: Window,
    pub cuda: OnceLock<Cuda>,
    pub poller: Worker<poller::Request>,
    /// The exit handlers have begun. From then on CUPTI may be torn down at any moment.
    pub exiting: AtomicBool,
}

/// Starts recording this process, unless that is done already or `--ranks` leaves it out.
pub fn start() -> Option<&'static Session> {
    let (process, loaded) = (process::current(), load::loaded()?);
    *process.session.get_or_init(|| {
        let job = Job::identify(
            &job::from_environment,
            process.options.job.as_deref(),
            &loaded.origin,
        );
        if !process.options.selects(job.rank) {
            return None;
        }
        let session: &'static Session = Box::leak(Box::new(Session::new(process, job)));
        writer::start(writer::Setup {
            options: &process.options,
            outbox: process.outbox,
            inbox: session.inbox,
            sources: process,
            job: session.job.clone(),
            description: session.description.clone(),
            working_dir: loaded.origin.working_dir.clone(),
        })
        .ok()?;
        session
            .poller
            .start("poller", Descriptors::Shared, move || poller::run(session))?;
        gpuprof_process::guest::enter_aside(|aside| process.host.start_sampling(aside));
        ending::at_exit();
        Some(session)
    })
}

#[inline]
pub fn existing() -> Option<&'static Session> {
    *process::existing()?.session.get()?
}

impl Session {
    fn new(process: &'static Process, job: Job) -> Self {
        let description = record::Process {
            pid: std::process::id(),
            parent_pid: std::os::unix::process::parent_id(),
            start_ns: load::start_ns(),
            clock: clock::read_both(),
            ..record::Process::describe(&process.options, &job, std::env::args_os())
        };
        let inbox: &writer::Inbox = Box::leak(Box::default());
        Self {
            process,
            job,
            description,
            inbox,
            queues: &inbox.queues,
            window: Window::new(&process.options),
            cuda: OnceLock::new(),
            poller: Worker::default(),
            exiting: AtomicBool::new(false),
        }
    }

    /// Until this is called, records wait in memory. So a process that only asks the driver a
    /// question, as `mpirun` does, leaves no profile behind.
    pub fn open_file(&self) {
        self.inbox.open_file();
    }

    pub fn wants_file(&self) -> bool {
        self.inbox.wants_file()
    }

    pub fn ask_writer(&self, request: writer::Request, limit: Duration) -> bool {
        gpuprof_process::guest::enter_aside(|aside| self.inbox.ask(aside, request, limit))
            == Some(true)
    }

    pub fn note(&self, notice: Notice) {
        self.process.outbox.note(notice);
    }
}

/// What a [`Worker`] can be asked for: a number below [`REQUEST_KINDS`].
pub trait Request: Copy {
    fn index(self) -> usize;
}

const REQUEST_KINDS: usize = 3;

/// One of our threads. Asking it takes no lock and no memory, so a signal handler may.
pub struct Worker<R> {
    thread: OnceLock<Thread>,
    /// For each kind of request, how many were made and how many are done.
    counts: [(AtomicU64, AtomicU64); REQUEST_KINDS],
    kind: std::marker::PhantomData<R>,
}

impl<R> Default for Worker<R> {
    fn default() -> Self {
        Self {
            thread: OnceLock::new(),
            counts: Default::default(),
            kind: std::marker::PhantomData,
        }
    }
}

impl<R: Request> Worker<R> {
    fn start(
        &self,
        name: &str,
        descriptors: Descriptors,
        body: impl FnOnce() + Send + 'static,
    ) -> Option<()> {
        let thread = threads::spawn(name, descriptors, |_| body()).ok()?;
        self.thread.set(thread.thread().clone()).ok()
    }

    pub fn wake(&self) {
        if let Some(thread) = self.thread.get() {
            thread.unpark();
        }
    }

    /// Returns whether it was done within `limit`.
    pub fn ask(&self, request: R, limit: Duration) -> bool {
        let (made, done) = &self.counts[request.index()];
        let ticket = made.fetch_add(1, AcqRel) + 1;
        self.wake();
        clock::wait_until(limit, || done.load(Acquire) >= ticket)
    }

    /// On the worker's thread: does `work` if it has been asked for.
    pub fn serve(&self, request: R, work: impl FnOnce()) {
        let (made, done) = &self.counts[request.index()];
        let ticket = made.load(Acquire);
        if ticket > done.load(Acquire) {
            work();
            done.store(ticket, Release);
        }
    }
}
