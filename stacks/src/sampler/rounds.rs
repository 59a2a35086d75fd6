//! Samples a program's threads, tick by tick: with perf while they run, and by looking at them while
//! they wait.

use gpuprof_process::{Aside, clock};
use gpuprof_record::options::Options;
use gpuprof_record::window::Window;
use gpuprof_record::{HostSample, HostSampler, Record};

use super::blocked::Tick;
use super::buffers::Buffers;
use super::event;
use super::tasks::Tasks;
use crate::program::Program;

/// Ticks follow the sampling period, within these bounds.
const TICK_NS: std::ops::RangeInclusive<u64> = 200_000..=10_000_000;

/// Driven by one thread of ours, inside the program or outside.
pub struct Sampler<'a> {
    tasks: Tasks<'a>,
    mean_tick_ns: u64,
    /// `None` while stopped.
    last_tick_ns: Option<u64>,
    random: u64,
    events: Vec<libc::pollfd>,
}

impl<'a> Sampler<'a> {
    pub fn new(aside: Aside, program: &'a Program, window: &'a Window, options: &Options) -> Self {
        ask_to_be_woken_promptly();
        let outbox = program.outbox;
        let buffers = Buffers::new(outbox, event::candidates(options, outbox), program.target);
        if let Some(Buffers { event, .. }) = &buffers {
            outbox.send(Record::HostSampler(HostSampler {
                time_ns: clock::now_ns(),
                event: event.name.clone(),
                frequency_hz: event.frequency_hz,
            }));
            if event.frequency_hz == 0 {
                let events = event.period;
                outbox.send(Record::HostSamplePeriod { events });
            }
        }
        let period_ns = 1_000_000_000 / u64::from(event::frequency_hz(options));
        Self {
            tasks: Tasks::new(aside, program, window, buffers),
            mean_tick_ns: period_ns.clamp(*TICK_NS.start(), *TICK_NS.end()),
            last_tick_ns: None,
            random: clock::now_ns(),
            events: Vec::new(),
        }
    }

    /// Opens the threads' events, and returns the time from which their samples count.
    pub fn start(&mut self) -> u64 {
        self.tasks.sink.from_ns = u64::MAX;
        self.tasks.follow_threads();
        // Now, because a short program may be gone by the time that its first sample is read.
        self.tasks.sink.program.code.survey(self.tasks.sink.aside);
        self.tasks.sink.from_ns = clock::now_ns();
        *self.last_tick_ns.insert(self.tasks.sink.from_ns)
    }

    /// Waits about one sampling period, and takes what there is. It starts if it was stopped.
    pub fn tick(&mut self) {
        let last_ns = self.last_tick_ns.unwrap_or_else(|| self.start());
        self.random = (self.random.wrapping_mul(6_364_136_223_846_793_005)).wrapping_add(1);
        let planned_ns = self.mean_tick_ns / 2 + (self.random >> 32) % self.mean_tick_ns;
        self.tasks.urgent_events(&mut self.events);
        while wait(&mut self.events, last_ns + planned_ns) {
            self.tasks.drain();
        }
        let (time_ns, sink) = (clock::now_ns(), &self.tasks.sink);
        if sink.window.is_open(time_ns) && sink.program.is_running() {
            self.tasks.tick(Tick {
                time_ns,
                planned_ns,
                elapsed_ns: time_ns - last_ns,
            });
        }
        self.last_tick_ns = Some(time_ns);
    }

    /// Takes the last samples and closes every event, so that the program pays nothing.
    pub fn stop(&mut self) {
        self.tasks.stop();
        self.last_tick_ns = None;
    }

    /// All that were taken since the last call. Their stacks are in the outbox.
    pub fn take_samples(&mut self) -> Vec<HostSample> {
        self.tasks.take_samples()
    }

    /// Whether the program has been seen to have a sampler of its own.
    pub fn sees_sampler(&self) -> bool {
        self.tasks.sees_sampler()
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
