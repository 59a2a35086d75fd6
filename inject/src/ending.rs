//! Gets the last data out before the process ends.
//!
//! Our own threads do the work, while the program's thread only asks and waits under one limit. It
//! may be in a signal handler, holding any lock, and then we lose data rather than hang.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::time::{Duration, Instant};

use gpuprof_process::{Aside, signals};
pub use gpuprof_sampler::Ending;
use gpuprof_writer as writer;

use crate::recorder::Request;
use crate::session::Session;

pub fn end(aside: Aside, session: &Session, ending: Ending, limit: Duration) {
    let (recorder, deadline) = (&session.recorder, Instant::now() + limit);
    let left = || deadline.saturating_duration_since(Instant::now());
    // Whatever is stuck, a fifth of the time is kept for saving what has come.
    let spare = || left().saturating_sub(limit / 5);
    let is_final = ending == Ending::Final;
    // Before anything that could be stuck, and while the other threads are where the signal found them.
    let (onlooker, is_dying) = (&recorder.inbox.onlooker, signals::is_dying());
    let look = (is_dying && !recorder.is_exiting()).then(|| onlooker.post(writer::Look::Last));
    if recorder.exiting.fetch_or(is_final, AcqRel) {
        aside.wait_until(spare(), || session.has_ended.load(Acquire));
    } else if let Some(cuda) = session.cuda.get() {
        cuda.this_thread_ends_the_process(is_final);
        // Even when no file is wanted, this shows that the poller has left CUPTI.
        if !recorder.poller.ask(aside, Request::FlushActivity, spare()) {
            // It is stuck there, and the file stays incomplete.
            recorder.inbox.ask(aside, writer::Request::Flush, left());
            return session.has_ended.store(is_final, Release);
        }
        cuda.samplers.end(aside, ending, spare());
    }
    // A slow snapshot must not cost the file its end, and comes after that instead.
    let late = look.filter(|&look| !onlooker.wait(aside, look, left().saturating_sub(limit / 2)));
    if recorder.inbox.wants_file() {
        recorder.poller.ask(aside, Request::End, left());
        if late.is_some_and(|look| onlooker.wait(aside, look, left())) {
            recorder.inbox.ask(aside, writer::Request::Flush, left());
        }
    }
    session.has_ended.fetch_or(is_final, Release);
}

/// At the very end of `exit`, for what the program's static destructors have added.
pub fn once_more(aside: Aside, session: &Session) {
    const LIMIT: Duration = Duration::from_millis(500);
    if session.recorder.inbox.wants_file() {
        session.recorder.poller.ask(aside, Request::End, LIMIT);
    }
}
