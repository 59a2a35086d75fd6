//! The start of recording, which comes with the start of CUDA and no sooner.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use cupti_sys::{Domain, Driver, ResourceId};
use gpuprof_process::threads::Descriptors;
use gpuprof_process::{Aside, clock, environment, guest};
use gpuprof_record::job::RUN_VARIABLE;
use gpuprof_record::options::Options;
use gpuprof_record::{Notice, Record};

use super::{callbacks, endings};
use crate::cuda::{self, Cuda, Subscription};
use crate::session::Session;
use crate::{hooks, poller, process};

/// Never changes once made, so a child forked before `cuInit` can use it.
static SUBSCRIPTION: OnceLock<Result<Subscription, Notice>> = OnceLock::new();

/// The driver calls this inside `cuInit`.
#[unsafe(no_mangle)]
extern "C" fn InitializeInjection() -> c_int {
    guest::enter_aside(|aside| {
        begin(aside);
        // CUPTI may be new, and another tool's `dlsym` may go past ours.
        hooks::review_objects();
    });
    1
}

/// For when another tool owns `CUDA_INJECTION64_PATH`, so that the driver will not call us.
/// Recording still begins only with CUDA, at the first callback.
pub fn subscribe_early(aside: Aside, options: &Options) {
    if Driver::load().is_ok() {
        subscription(aside, options).ok();
    }
}

fn subscription(aside: Aside, options: &Options) -> Result<&'static Subscription, Notice> {
    SUBSCRIPTION
        .get_or_init(|| Subscription::new(aside, options, on_callback))
        .as_ref()
        .map_err(Notice::clone)
}

fn begin(aside: Aside) {
    let Some(loaded) = process::loaded().filter(|_| process::begin_cuda()) else {
        return;
    };
    let Some(session) = process::current(aside).start_session(aside, loaded) else {
        return;
    };
    let recorder = &session.recorder;
    let time_ns = clock::now_ns();
    recorder.outbox.send(Record::CudaStarted { time_ns });
    let attached = subscription(aside, recorder.options).and_then(|subscription| {
        let buffers = (callbacks::lend as _, callbacks::take_back as _);
        // SAFETY: a lent buffer is leaked until it comes back.
        let cuda = unsafe { Cuda::new(aside, recorder, subscription, buffers) }?;
        session.cuda.get_or_init(|| cuda).start(aside);
        Ok(())
    });
    if let Err(notice) = attached {
        recorder.note(aside, cuda::true_cause(notice));
        record_in_earnest(aside, session);
    } else if session.is_rank || environment::get(RUN_VARIABLE).is_some() {
        recorder.inbox.open_file();
    }
    if recorder.options.exact && environment::get(RUN_VARIABLE).is_none() {
        let warning = Notice::ExactMayDeadlock.to_string();
        recorder.inbox.announcements.push(warning);
    }
    session.update_window(aside);
    let poll = move |aside| poller::run(aside, session, loaded.witness.stderr);
    if let Err(error) = recorder.poller.start("poller", Descriptors::Shared, poll) {
        let what = format!("starting a thread: {error}");
        recorder.note(aside, Notice::InternalError { what });
    }
    // Handlers run last to first, so ours now runs before CUPTI's own.
    endings::watch_exit();
}

/// The process has more to do with CUDA than to ask it a question.
fn record_in_earnest(aside: Aside, session: &Session) {
    endings::watch_signals(session);
    session.open_file(aside);
}

unsafe extern "C" fn on_callback(_: *mut c_void, domain: Domain, id: u32, data: *const c_void) {
    guest::enter(|guest| {
        let resource = (domain == Domain::RESOURCE).then_some(ResourceId(id));
        if let Some(id @ (ResourceId::CU_INIT_FINISHED | ResourceId::CONTEXT_CREATED)) = resource {
            guest.aside(|aside| {
                begin(aside);
                if let (ResourceId::CONTEXT_CREATED, Some(session)) = (id, process::session()) {
                    record_in_earnest(aside, session);
                }
            });
        }
        if let Some(cuda) = process::cuda().filter(|_| !data.is_null()) {
            // SAFETY: these are CUPTI's own arguments.
            unsafe { cuda::on_callback(guest, cuda, domain, id, data) };
        }
    });
}
