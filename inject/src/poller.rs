//! The thread that asks CUPTI for its data, keeps the window's time and prints our one line.
//!
//! It is apart from the writer so that a slow disk cannot let the sampler overflow.

use std::io::Write;
use std::sync::atomic::Ordering::Acquire;
use std::time::{Duration, Instant};

use crate::session::{self, Session};
use crate::{cuda, ending, load, window, writer};

const INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub enum Request {
    /// Get every activity record out of CUPTI and onto the disk.
    FlushActivity,
    StopSamplers,
    /// Write all that is left and mark the file complete.
    End,
}

impl session::Request for Request {
    fn index(self) -> usize {
        self as usize
    }
}

pub fn run(session: &'static Session) {
    cuda::ignore_this_thread();
    let mut polled = Instant::now();
    loop {
        let cuda = session.cuda.get();
        session.poller.serve(Request::FlushActivity, || {
            cuda.into_iter()
                .for_each(|cuda| ending::flush_activity(session, cuda))
        });
        session.poller.serve(Request::StopSamplers, || {
            cuda.into_iter().for_each(|cuda| {
                gpuprof_process::guest::enter_aside(|aside| {
                    cuda.samplers
                        .end(aside, gpuprof_sampler::Ending::MayGoOn, ending::LIMIT)
                });
            })
        });
        session.poller.serve(Request::End, || {
            gpuprof_process::guest::enter_aside(|aside| {
                session
                    .process
                    .host
                    .flush(aside, Duration::from_millis(200))
            });
            session.ask_writer(
                match session.exiting.load(Acquire) {
                    true => writer::Request::EndForGood,
                    false => writer::Request::End,
                },
                ending::LIMIT,
            );
            announce(session);
        });
        announce(session);
        if !session.exiting.load(Acquire) {
            window::update(session, None);
            if let Some(cuda) = cuda.filter(|_| polled.elapsed() >= INTERVAL) {
                polled = Instant::now();
                cuda.poll();
            }
        }
        std::thread::park_timeout(INTERVAL.min(session.window.next_change()));
    }
}

fn announce(session: &Session) {
    while let Some(line) = session.inbox.announcements.pop() {
        // The program may have closed stderr and given its number to a file of its own.
        if load::loaded()
            .is_some_and(|loaded| loaded.stderr == writer::identity_of(libc::STDERR_FILENO))
        {
            std::io::stderr()
                .write_all(format!("gpuprof: {line}\n").as_bytes())
                .ok();
        }
    }
}
