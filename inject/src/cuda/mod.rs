//! The CUDA side: the CUPTI subscription and all that its callbacks do.

mod activity;
mod api;
mod calls;
mod checksum;
mod handles;
mod no_gpu;
mod presence;
mod resources;
mod sampling;
mod subscription;
mod thread;

use std::sync::atomic::{
    AtomicBool, AtomicU32,
    Ordering::{AcqRel, Relaxed, SeqCst},
};
use std::sync::{Mutex, OnceLock, PoisonError};

use cupti_sys::{Cupti, Domain, Driver};
use gpuprof_forcing::driver::Forcing;
use gpuprof_record::job::{self, RUN_VARIABLE};
use gpuprof_record::{Notice, Record};

pub use subscription::subscribe_early;
pub use thread::{ignore_this_thread, mark_exiting_thread};

use self::api::{Apis, Watch};
use self::subscription::Subscription;
use crate::session::{self, Session};
use crate::{clock, ending, window};

pub struct Cuda {
    pub cupti: Cupti,
    pub samplers: sampling::Samplers,
    driver: Option<Driver>,
    session: &'static Session,
    subscription: &'static Subscription,
    apis: Apis,
    buffers: activity::Buffers,
    presence: presence::Registry,
    handles: handles::Handles,
    jit: Forcing<'static>,
    /// Stream captures in progress.
    open_captures: AtomicU32,
    /// Whether activity is being recorded. Held while callbacks are switched.
    tracing: Mutex<bool>,
    minor_calls_watched: AtomicBool,
    /// Why migrations are not traced, which matters only to a program with unified memory.
    untraced_migrations: OnceLock<Notice>,
}

/// Set for good once CUDA has started. A forked child inherits it, and so keeps away from CUPTI.
static BEGUN: AtomicBool = AtomicBool::new(false);

#[inline]
fn existing() -> Option<&'static Cuda> {
    session::existing()?.cuda.get()
}

pub fn note_if_subscribed(notice: Notice) {
    if let Some(cuda) = existing() {
        cuda.session.note(notice);
    }
}

/// Starts recording the GPU. Called inside `cuInit`.
pub fn begin() {
    if BEGUN.swap(true, AcqRel) {
        return;
    }
    let Some(session) = session::start() else {
        return;
    };
    session.process.outbox.send(Record::CudaStarted {
        time_ns: clock::now_ns(),
    });
    let attached = subscription::get(&session.process.options)
        .and_then(|subscription| attach(session, subscription));
    if attached.is_err()
        || session.job.rank.is_some()
        || job::from_environment(RUN_VARIABLE).is_some()
    {
        session.open_file();
    }
    if let Err(notice) = attached {
        session.note(no_gpu::true_cause(notice));
    }
}

fn attach(session: &'static Session, subscription: &'static Subscription) -> Result<(), Notice> {
    let (cupti, options) = (subscription.cupti, &session.process.options);
    subscription
        .caveats()
        .for_each(|notice| session.note(notice));
    activity::register(cupti).map_err(|error| subscription.failure(error))?;
    checksum::register(cupti);
    if let Some(every) = options.stack_every.filter(|&every| every != 1) {
        session.note(Notice::StacksThinned { every });
    }
    let driver = Driver::loaded();
    let cuda = Cuda {
        cupti,
        samplers: sampling::Samplers::new(session),
        driver,
        session,
        subscription,
        apis: Apis::list(cupti),
        buffers: activity::Buffers::default(),
        presence: presence::Registry::default(),
        handles: handles::Handles::default(),
        jit: Forcing::new(options.jit_info, driver, session.process.outbox),
        open_captures: AtomicU32::new(0),
        tracing: Mutex::new(false),
        minor_calls_watched: AtomicBool::new(false),
        untraced_migrations: OnceLock::new(),
    };
    window::while_steady(session, |open| {
        let cuda = session.cuda.get_or_init(|| cuda);
        activity::describe_devices(cupti);
        cuda.watch(Watch::Always, true);
        cuda.watch_minor_calls(cuda.samplers.may_change_period());
        cuda.trace(open);
    });
    ending::at_exit();
    Ok(())
}

impl Cuda {
    /// Turns the recording of GPU work on or off.
    pub fn trace(&self, on: bool) {
        *self.tracing.lock().unwrap_or_else(PoisonError::into_inner) = on;
        self.review_launch_callbacks();
        self.samplers.window_changed(on);
        if let Err(error) = activity::trace(self.cupti, on) {
            self.session.note(self.subscription.failure(error));
            self.session.open_file();
        }
    }

    /// Outside the window launches need no callback, unless a graph is being captured for later, or
    /// a running sampler must know which threads use the GPU.
    fn review_launch_callbacks(&self) {
        let tracing = self.tracing.lock().unwrap_or_else(PoisonError::into_inner);
        self.watch(
            Watch::Launches,
            *tracing || self.open_captures.load(SeqCst) > 0 || self.samplers.any_running(),
        );
    }

    fn watch_minor_calls(&self, on: bool) {
        if self.minor_calls_watched.swap(on, SeqCst) != on {
            self.watch(Watch::WhilePeriodMayChange, on);
        }
    }

    fn watch(&self, group: Watch, on: bool) {
        for id in self.apis.ids(group) {
            self.cupti
                .enable_callback(self.subscription.handle, Domain::DRIVER_API, id, on)
                .ok();
        }
    }

    /// The poller's round. A plain flush takes only finished records, and is safe at any time.
    pub fn poll(&self) {
        // First, since it waits while a sampler is being stopped or started.
        self.samplers.drain(self);
        self.cupti.flush_activity().ok();
        if self.minor_calls_watched.load(Relaxed) && !self.samplers.may_change_period() {
            self.watch_minor_calls(false);
        }
    }
}
