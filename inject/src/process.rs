//! The state of this process, which C's entry points find here. It is made on first use, and is
//! never freed.
//!
//! A forked child forgets its parent's state and makes its own, because the parent's locks may be
//! held by threads that the child does not have. So nothing else in the library may be a static
//! with a lock, and a thread-local must remember which [`Process`] it was filled for.

use std::sync::atomic::{
    AtomicBool, AtomicPtr, AtomicU64,
    Ordering::{AcqRel, Acquire, Relaxed, Release},
};
use std::sync::{Arc, OnceLock};

use gpuprof_forcing::compilers::Texts;
use gpuprof_process::{Aside, clock, environment};
use gpuprof_record::job::{Job, Origin};
use gpuprof_record::options::{Capture, Options};
use gpuprof_record::outbox::Outbox;
use gpuprof_record::{self as record, Notice};
use gpuprof_writer as writer;

use crate::cuda::Cuda;
use crate::host::Host;
use crate::recorder::Recorder;
use crate::session::Session;
use crate::unseen::Witness;
use crate::window::Window;

/// What was true at load. It never changes, so a forked child can use it.
pub struct Loaded {
    pub origin: Origin,
    pub witness: Witness,
}

pub struct Process {
    pub options: Options,
    pub outbox: &'static Outbox,
    pub host: Host,
    pub texts: Texts,
    /// Set as CUDA starts, unless `--ranks` leaves the process out.
    session: OnceLock<&'static Session>,
}

static LOADED: OnceLock<Loaded> = OnceLock::new();
/// When this process was loaded or forked.
static START_NS: AtomicU64 = AtomicU64::new(0);
/// A forked child inherits it, and so keeps away from CUPTI.
static CUDA_HAS_BEGUN: AtomicBool = AtomicBool::new(false);
static CURRENT: AtomicPtr<Process> = AtomicPtr::new(std::ptr::null_mut());

pub fn set_loaded(loaded: Loaded) {
    START_NS.store(clock::now_ns(), Relaxed);
    LOADED.get_or_init(|| loaded);
}

/// `None` in a second copy of the library, which stays idle.
pub fn loaded() -> Option<&'static Loaded> {
    LOADED.get()
}

/// Returns whether this is the first call.
pub fn begin_cuda() -> bool {
    !CUDA_HAS_BEGUN.swap(true, AcqRel)
}

pub fn cuda_has_begun() -> bool {
    CUDA_HAS_BEGUN.load(Acquire)
}

#[inline]
pub fn existing() -> Option<&'static Process> {
    // SAFETY: the pointer is null or a leaked box.
    unsafe { CURRENT.load(Acquire).as_ref() }
}

pub fn current(_: Aside) -> &'static Process {
    existing().unwrap_or_else(create)
}

#[inline]
pub fn session() -> Option<&'static Session> {
    existing()?.session.get().copied()
}

#[inline]
pub fn cuda() -> Option<&'static Cuda> {
    session()?.cuda.get()
}

/// For a forked child.
pub fn forget() {
    START_NS.store(clock::now_ns(), Relaxed);
    CURRENT.store(std::ptr::null_mut(), Release);
}

fn create() -> &'static Process {
    note_panics();
    let (options, errors) = Options::from_variables(|name| std::env::var_os(name));
    let outbox: &'static Outbox = Box::leak(Box::default());
    for error in errors {
        outbox.note(Notice::BadOption { error });
    }
    if options.pytorch {
        // Reports show it only where they find no operator, and no other reason for that.
        outbox.note(Notice::NoOperators);
    }
    let made = Box::into_raw(Box::new(Process {
        host: Host::new(outbox, &options, START_NS.load(Relaxed)),
        options,
        outbox,
        texts: Texts::default(),
        session: OnceLock::new(),
    }));
    let first = CURRENT.compare_exchange(std::ptr::null_mut(), made, AcqRel, Acquire);
    // SAFETY: both are leaked boxes.
    unsafe { &*first.err().unwrap_or(made) }
}

/// Sends panics to the profile instead of the program's stderr. The hook belongs to this library's
/// own copy of the standard library, so a Rust program keeps its own.
fn note_panics() {
    std::panic::set_hook(Box::new(|panic| {
        if let Some(process) = existing() {
            process.outbox.note(Notice::InternalError {
                what: panic.to_string().replace('\n', " "),
            });
        }
    }));
}

impl Process {
    /// Starts the writer and the host's sampler. Called once.
    pub fn start_session(&'static self, aside: Aside, loaded: &Loaded) -> Option<&'static Session> {
        let (options, start_ns) = (&self.options, START_NS.load(Relaxed));
        let job = Job::identify(&environment::get, options.job.as_deref(), &loaded.origin);
        if !options.selects(job.rank) {
            return None;
        }
        let session: &'static Session = Box::leak(Box::new(Session {
            recorder: Recorder {
                options,
                outbox: self.outbox,
                host: &self.host,
                start_ns,
                inbox: Default::default(),
                status: Default::default(),
                window: Window::new(options, start_ns),
                poller: Default::default(),
                exiting: AtomicBool::new(false),
            },
            cuda: OnceLock::new(),
            pid: std::process::id(),
            is_rank: job.rank.is_some(),
            has_ended: AtomicBool::new(false),
        }));
        let description = record::Process {
            pid: session.pid,
            parent_pid: std::os::unix::process::parent_id(),
            start_ns,
            clock: clock::read_both(),
            ..record::Process::describe(options, &job, std::env::args_os())
        };
        let setup = writer::Setup {
            options,
            outbox: self.outbox,
            inbox: &session.recorder.inbox,
            sources: self,
            job,
            description,
            working_dir: loaded.origin.working_dir.clone(),
        };
        writer::start(setup).ok()?;
        let recorder = &session.recorder;
        if let Err(error) = recorder.status.start(&recorder.inbox, session) {
            let what = format!("starting a thread: {error}");
            recorder.note(aside, Notice::InternalError { what });
        }
        self.host.start_sampling(aside);
        Some(*self.session.get_or_init(|| session))
    }
}

impl writer::Sources for Process {
    fn collect(&self) -> bool {
        self.host.collect()
    }

    fn request_window(&self, open: bool) {
        if let Some(Session { recorder, .. }) = self.session.get() {
            recorder.window.request(Capture::Request, open);
            recorder.poller.wake();
        }
    }

    fn texts_of(&self, cubin: &[u8]) -> Vec<(String, Arc<[u8]>)> {
        self.texts.of_cubin(cubin, self.outbox)
    }
}
