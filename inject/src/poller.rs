//! The thread that asks CUPTI for its records, keeps the window's time and prints our one line.
//!
//! It is apart from the writer so that a slow disk holds none of those up.

use std::io::Write;
use std::time::Duration;

use gpuprof_process::{Aside, census};
use gpuprof_writer::{self as writer, identity_of};

use crate::cuda;
use crate::recorder::{ENDING_LIMIT, Recorder, Request};
use crate::session::Session;

const INTERVAL: Duration = Duration::from_millis(50);
/// How long kernels that are still running get to finish, since a forced flush loses their times.
const RUNNING_KERNELS: Duration = Duration::from_millis(300);
const HOST_LIMIT: Duration = Duration::from_millis(200);

/// `stderr` is the device and inode that it had at load.
pub fn run(aside: Aside, session: &'static Session, stderr: Option<(u64, u64)>) {
    cuda::ignore_this_thread();
    let recorder = &session.recorder;
    let mut exit_was_begun = false;
    loop {
        let flush = || flush_activity(aside, session);
        recorder.poller.serve(Request::FlushActivity, flush);
        recorder.poller.serve(Request::End, || {
            recorder.host.flush(aside, HOST_LIMIT);
            let end = match recorder.is_exiting() {
                true => writer::Request::EndForGood,
                false => writer::Request::End,
            };
            recorder.inbox.ask(aside, end, ENDING_LIMIT);
            announce(recorder, stderr);
        });
        announce(recorder, stderr);
        if !recorder.is_exiting() {
            session.update_window(aside);
            if let Some(cuda) = session.cuda.get() {
                cuda.poll(aside);
            }
            exit_was_begun = exit_was_begun || census::exit_if_only_ours_remain();
        }
        std::thread::park_timeout(INTERVAL.min(recorder.window.next_change()));
    }
}

fn flush_activity(aside: Aside, session: &Session) {
    let inbox = &session.recorder.inbox;
    let Some(cuda) = session.cuda.get().filter(|_| inbox.wants_file()) else {
        return;
    };
    let written = || inbox.ask(aside, writer::Request::Flush, ENDING_LIMIT);
    aside.wait_until(RUNNING_KERNELS, || {
        cuda.flush_activity(false).is_err() || !written() || inbox.outstanding_launches() == 0
    });
    cuda.flush_activity(true).ok();
    if written() && inbox.has_no_kernel() {
        session.recorder.note(aside, cuda.subscription.silence());
    }
}

fn announce(recorder: &Recorder, stderr: Option<(u64, u64)>) {
    while let Some(line) = recorder.inbox.announcements.pop() {
        // The program may have closed stderr and given its number to a file of its own.
        if stderr == identity_of(libc::STDERR_FILENO) {
            std::io::stderr()
                .write_all(format!("gpuprof: {line}\n").as_bytes())
                .ok();
        }
    }
}
