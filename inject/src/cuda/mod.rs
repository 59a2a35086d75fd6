//! The CUDA side: the CUPTI subscription and all that its callbacks do.

mod activity;
mod api;
mod calls;
mod checksum;
mod handles;
mod no_gpu;
mod resources;
mod subscription;
mod thread;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::AcqRel};
use std::sync::{Mutex, OnceLock, PoisonError};

use cupti_sys::{Cupti, Domain, Driver};
use gpuprof_forcing::driver::Forcing;
use gpuprof_record::job::{self, RUN_VARIABLE};
use gpuprof_record::{Notice, Record};
use gpuprof_sampler::{Needs, Samplers, Setup, Window};

pub use subscription::subscribe_early;
pub use thread::{ignore_this_thread, mark_ending_thread, mark_exiting_thread};

use self::api::{Apis, Watch};
use self::subscription::Subscription;
use crate::session::{self, Session};
use crate::{clock, ending, window};

pub struct Cuda {
    pub cupti: Cupti,
    pub samplers: Samplers,
    session: &'static Session,
    subscription: &'static Subscription,
    apis: Apis,
    buffers: activity::Buffers,
    handles: handles::Handles,
    jit: Forcing<'static>,
    threads_seen: AtomicUsize,
    /// Held while callbacks are switched.
    watching: Mutex<Watching>,
    /// Why migrations are not traced, which matters only to a program with unified memory.
    untraced_migrations: OnceLock<Notice>,
}

#[derive(Default)]
struct Watching {
    /// Whether activity is being recorded.
    tracing: bool,
    launches: bool,
    minor_calls: bool,
}

impl gpuprof_sampler::Host for Session {
    fn adopt_thread(&self) {
        ignore_this_thread();
    }

    fn needs_changed(&self) {
        self.cuda.get().inspect(|cuda| cuda.review_callbacks());
    }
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
        samplers: Samplers::new(Setup {
            cupti,
            driver,
            options,
            outbox: session.process.outbox,
            queues: &session.queues,
            start_ns: crate::load::start_ns(),
            host: session,
        }),
        session,
        subscription,
        apis: Apis::list(cupti),
        buffers: activity::Buffers::default(),
        handles: handles::Handles::default(),
        jit: Forcing::new(options.jit_info, driver, session.process.outbox),
        threads_seen: AtomicUsize::new(0),
        watching: Mutex::default(),
        untraced_migrations: OnceLock::new(),
    };
    window::while_steady(session, |open| {
        let cuda = session.cuda.get_or_init(|| cuda);
        activity::describe_devices(cupti);
        cuda.watch(Watch::Always, true);
        cuda.trace(open);
        gpuprof_process::guest::enter_aside(|aside| cuda.samplers.start(aside));
    });
    ending::at_exit();
    Ok(())
}

impl Cuda {
    /// Turns the recording of GPU work on or off.
    pub fn trace(&self, on: bool) {
        self.watching
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .tracing = on;
        self.review_callbacks();
        self.samplers
            .window_changed(if on { Window::Open } else { Window::Closed });
        if let Err(error) = activity::trace(self.cupti, on) {
            self.session.note(self.subscription.failure(error));
            self.session.open_file();
        }
    }

    /// Outside the window launches need no callback, unless a graph is being captured for later, or
    /// a running sampler must know which threads use the GPU.
    fn review_callbacks(&self) {
        let mut watching = self.watching.lock().unwrap_or_else(PoisonError::into_inner);
        let needs = self.samplers.needs();
        let launches = watching.tracing || self.samplers.is_capturing() || needs >= Needs::Launches;
        if std::mem::replace(&mut watching.launches, launches) != launches {
            self.watch(Watch::Launches, launches);
        }
        let minor_calls = needs == Needs::Everything;
        if std::mem::replace(&mut watching.minor_calls, minor_calls) != minor_calls {
            self.watch(Watch::WhilePeriodMayChange, minor_calls);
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
        self.cupti.flush_activity().ok();
    }
}
