//! The thread that samples a program from inside it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use gpuprof_process::threads::{self, Descriptors};
use gpuprof_process::{Aside, clock, guest};
use gpuprof_record::options::Options;
use gpuprof_record::outbox::Outbox;
use gpuprof_record::window::Window;
use gpuprof_record::{HostSample, Record, Series};

use super::rounds::Sampler;
use super::task::THREAD_NAME;
use crate::program::Program;

const SEND_INTERVAL_NS: u64 = 50_000_000;

#[derive(Default)]
struct Flushes {
    asked: AtomicU64,
    done: AtomicU64,
}

/// The other threads' handle on it.
pub struct SamplerThread {
    thread: threads::Handle,
    flushes: Arc<Flushes>,
}

impl SamplerThread {
    /// `started` gets the time from which the thread's samples count.
    pub fn start(
        program: &'static Program,
        window: &'static Window,
        options: Options,
        started: impl FnOnce(Aside, u64) + Send + 'static,
    ) -> std::io::Result<Self> {
        let flushes = Arc::<Flushes>::default();
        let theirs = flushes.clone();
        let thread = threads::spawn(THREAD_NAME, Descriptors::Private, move |aside| {
            guest::enter(|_| {
                let mut sampler = Sampler::new(aside, program, window, &options);
                let now_ns = clock::now_ns();
                started(
                    aside,
                    if window.is_open(now_ns) {
                        sampler.start()
                    } else {
                        now_ns
                    },
                );
                run(sampler, program.outbox, window, &theirs)
            });
            theirs.done.store(u64::MAX, SeqCst);
        })?;
        Ok(Self { thread, flushes })
    }

    /// After the window has been opened or closed.
    pub fn wake(&self) {
        self.thread.unpark();
    }

    /// Moves the samples that are pending to the outbox. Sampling goes on afterwards.
    pub fn flush(&self, aside: Aside, limit: Duration) {
        let ticket = self.flushes.asked.fetch_add(1, SeqCst) + 1;
        self.wake();
        aside.wait_until(limit, || self.flushes.done.load(SeqCst) >= ticket);
    }
}

fn run(mut sampler: Sampler, outbox: &Outbox, window: &Window, flushes: &Flushes) -> ! {
    let mut next_send_ns = 0;
    loop {
        let (asked, now_ns) = (flushes.asked.load(SeqCst), clock::now_ns());
        let is_open = window.is_open(now_ns);
        match is_open {
            true => sampler.tick(),
            false => sampler.stop(),
        }
        if !is_open || now_ns >= next_send_ns || asked > flushes.done.load(SeqCst) {
            send(&sampler.take_samples(), outbox);
            flushes.done.store(asked, SeqCst);
            next_send_ns = now_ns + SEND_INTERVAL_NS;
        }
        if !is_open {
            std::thread::park();
        }
    }
}

fn send(samples: &[HostSample], outbox: &Outbox) {
    for samples in samples.chunks(50_000) {
        let record = Record::HostSamples(Series(samples.to_vec()));
        if !outbox.offer(record, size_of_val(samples)) {
            (outbox.losses.host_samples).fetch_add(samples.len() as u64, SeqCst);
        }
    }
}
