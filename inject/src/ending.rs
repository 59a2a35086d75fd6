//! Gets the last data out before the process ends.
//!
//! The work is done by our own threads while the program's thread waits for a bounded time. That
//! thread may be in a signal handler, holding any lock, and then we lose data rather than hang.

use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::time::Duration;

use gpuprof_sampler::Ending;

use crate::cuda::Cuda;
use crate::poller::Request;
use crate::session::{self, Session};
use crate::{clock, cuda, guard, writer};

/// The longest wait for any one step.
pub const LIMIT: Duration = Duration::from_secs(5);
/// How long kernels that are still running get to finish, since a forced flush loses their times.
const RUNNING_KERNELS: Duration = Duration::from_millis(300);

/// Handlers run last to first, so this is called again once CUPTI is loaded, to run before its own.
pub fn at_exit() {
    extern "C" fn handler() {
        guard::catch(on_exit);
    }
    // SAFETY: the handler takes no arguments, and the library is never unloaded.
    unsafe { libc::atexit(handler) };
}

/// `None` in a child of `vfork`, which shares its parent's memory.
fn own_session() -> Option<&'static Session> {
    session::existing()
        .filter(|session| session.description.pid == std::process::id() && session.wants_file())
}

fn on_exit() {
    let Some(session) =
        session::existing().filter(|session| session.description.pid == std::process::id())
    else {
        return;
    };
    let first = !session.exiting.swap(true, AcqRel);
    if let Some(cuda) = session.cuda.get().filter(|_| first) {
        // Even when no file is wanted, this shows that the poller has left CUPTI for good.
        if !session.poller.ask(Request::FlushActivity, LIMIT) {
            // It is stuck in CUPTI. What has come is saved, in a file that stays incomplete.
            if session.wants_file() {
                session.ask_writer(writer::Request::Flush, LIMIT);
            }
            return;
        }
        cuda::mark_exiting_thread();
        cuda::mark_ending_thread();
        gpuprof_process::guest::enter_aside(|aside| cuda.samplers.end(aside, Ending::Final, LIMIT));
    }
    if session.wants_file() {
        session.poller.ask(Request::End, LIMIT);
    }
}

/// Before `_exit` or an exec. Recording goes on afterwards, because an exec can fail.
pub fn before_abrupt_end() {
    let Some(session) = own_session() else { return };
    let steps: &[_] = if session.exiting.load(Acquire) {
        &[Request::End]
    } else {
        &[Request::FlushActivity, Request::StopSamplers, Request::End]
    };
    cuda::mark_ending_thread();
    steps.iter().all(|&step| session.poller.ask(step, LIMIT));
}

/// After a CUDA call from a static destructor. That the call came shows that CUPTI is still there.
pub fn after_late_call(session: &Session, cuda: &Cuda) {
    flush_activity(session, cuda);
    session.poller.ask(Request::End, LIMIT);
}

pub fn flush_activity(session: &Session, cuda: &Cuda) {
    if !session.wants_file() {
        return;
    }
    let written = || session.ask_writer(writer::Request::Flush, LIMIT);
    clock::wait_until(RUNNING_KERNELS, || {
        cuda.cupti.flush_activity().is_err()
            || !written()
            || session.inbox.outstanding_launches() == 0
    });
    cuda.cupti.force_flush_activity().ok();
    written();
}
