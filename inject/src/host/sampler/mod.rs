//! The thread that samples the program's threads: with perf while they run, and by looking at them
//! while they wait.

mod blocked;
mod buffers;
mod event;
mod procfs;
mod ring;
mod stacks;
mod task;
mod tasks;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread::Thread;
use std::time::Duration;

use gpuprof_record::options::Options;
use gpuprof_record::{HostSampler, Notice, Record};

use super::Host;
use crate::clock;
use crate::threads::{self, Descriptors};
use blocked::Tick;
use buffers::Buffers;
use tasks::Tasks;

const SEND_INTERVAL_NS: u64 = 50_000_000;
/// Ticks follow the sampling period, within these bounds.
const TICK_NS: std::ops::RangeInclusive<u64> = 200_000..=10_000_000;

/// The other threads' handle on the sampling thread.
pub struct Control {
    options: Options,
    is_started: AtomicBool,
    thread: OnceLock<Thread>,
    flushes_asked: AtomicU64,
    flushes_done: AtomicU64,
}

impl Control {
    pub fn new(options: &Options) -> Self {
        Self {
            options: options.clone(),
            is_started: AtomicBool::new(false),
            thread: OnceLock::new(),
            flushes_asked: AtomicU64::new(0),
            flushes_done: AtomicU64::new(0),
        }
    }

    pub fn start(&'static self, host: &'static Host) {
        if self.options.no_host || self.is_started.swap(true, SeqCst) {
            return;
        }
        // Here, because on the sampling thread it would wait for as long as a `dlopen` lasts.
        host.python.look_for_interpreter(&[]);
        let body = move || {
            crate::guard::catch(|| self.run(host));
            self.flushes_done.store(u64::MAX, SeqCst);
        };
        match threads::spawn("host", Descriptors::Private, move |_| body()) {
            Ok(handle) => self.thread.get_or_init(|| handle.thread().clone()).unpark(),
            Err(error) => host.outbox.note(Notice::ThreadsUnseen {
                error: format!("starting a thread: {error}"),
            }),
        }
    }

    pub fn wake(&self) {
        if let Some(thread) = self.thread.get() {
            thread.unpark();
        }
    }

    pub fn flush(&self, limit: Duration) {
        if self.thread.get().is_some() {
            let ticket = self.flushes_asked.fetch_add(1, SeqCst) + 1;
            self.wake();
            clock::wait_until(limit, || self.flushes_done.load(SeqCst) >= ticket);
        }
    }

    fn run(&self, host: &'static Host) {
        ask_to_be_woken_promptly();
        let buffers = Buffers::new(host.outbox, event::candidates(&self.options, host.outbox));
        if let Some(Buffers { event, .. }) = &buffers {
            host.outbox.send(Record::HostSampler(HostSampler {
                time_ns: clock::now_ns(),
                event: event.name.clone(),
                frequency_hz: event.frequency_hz,
            }));
        }
        let mut tasks = Tasks::new(host, buffers);
        loop {
            self.sample_while_open(host, &mut tasks);
            let asked = self.flushes_asked.load(SeqCst);
            tasks.stop();
            tasks.send();
            self.flushes_done.store(asked, SeqCst);
            std::thread::park();
        }
    }

    fn sample_while_open(&self, host: &Host, tasks: &mut Tasks) {
        let period_ns = 1_000_000_000 / u64::from(event::frequency_hz(&self.options));
        let mean_ns = period_ns.clamp(*TICK_NS.start(), *TICK_NS.end());
        if host.window.is_open() {
            tasks.follow_threads();
        }
        let mut last_ns = clock::now_ns();
        let (mut random, mut next_send_ns, mut events) =
            (last_ns, last_ns + SEND_INTERVAL_NS, Vec::new());
        while host.window.is_open() {
            random = random
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1);
            let planned_ns = mean_ns / 2 + (random >> 32) % mean_ns;
            tasks.urgent_events(&mut events);
            while wait(&mut events, last_ns + planned_ns) {
                tasks.drain();
            }
            let (time_ns, asked) = (clock::now_ns(), self.flushes_asked.load(SeqCst));
            if !host.window.is_open() {
                break;
            }
            tasks.tick(Tick {
                time_ns,
                planned_ns,
                elapsed_ns: time_ns - last_ns,
            });
            last_ns = time_ns;
            if time_ns >= next_send_ns || asked > self.flushes_done.load(SeqCst) {
                tasks.send();
                self.flushes_done.store(asked, SeqCst);
                next_send_ns = time_ns + SEND_INTERVAL_NS;
            }
        }
    }
}

/// Sleeps until the deadline, and returns true if one of the events has a sample before that.
fn wait(events: &mut Vec<libc::pollfd>, deadline_ns: u64) -> bool {
    let Some(left_ns @ 1..) = deadline_ns.checked_sub(clock::now_ns()) else {
        return false;
    };
    let left = libc::timespec {
        tv_sec: 0,
        tv_nsec: left_ns as i64,
    };
    // SAFETY: the array and the time are valid for the call.
    let ready = unsafe {
        libc::ppoll(
            events.as_mut_ptr(),
            events.len() as _,
            &left,
            std::ptr::null(),
        )
    };
    // The event of a thread that has ended is ready for ever.
    events.retain(|event| ready >= 0 && event.revents & !libc::POLLIN == 0);
    ready != 0
}

/// A tick must not wait for the program to leave the CPU, nor be merged with the program's own timers.
/// Neither setting needs a privilege, and a kernel that lacks one does without.
fn ask_to_be_woken_promptly() {
    // SAFETY: both calls change only this thread, and the attributes are valid and state their size.
    unsafe {
        libc::prctl(libc::PR_SET_TIMERSLACK, 1_000usize);
        let mut attributes: libc::sched_attr = std::mem::zeroed();
        let size = size_of_val(&attributes);
        if libc::syscall(libc::SYS_sched_getattr, 0, &mut attributes, size, 0) == 0
            && attributes.sched_policy == libc::SCHED_OTHER as u32
        {
            // A short time slice lets a waking thread go first, from Linux 6.12.
            attributes.sched_runtime = 200_000;
            libc::syscall(libc::SYS_sched_setattr, 0, &attributes, 0);
        }
    }
}
