//! One thread of the program, as the sampler follows it.

use std::sync::atomic::Ordering::Relaxed;

use gpuprof_record::{Frame, HostSample, Stack, ThreadId, ThreadState};

use super::blocked::Watch;
use super::buffers::{Buffer, Buffers, Size};
use super::event::Event;
use super::ring::Entry;
use super::stacks::{Stacks, Subject};
use crate::program::Program;
use gpuprof_process::{Aside, clock, threads};
use gpuprof_record::window::Window;

/// That of the sampler inside a program, after the prefix of all our threads.
pub const THREAD_NAME: &str = "host";
const NAME_INTERVAL_NS: u64 = 200_000_000;
/// When memory is short, a thread that has not run for this long gives up its large buffer.
const IDLE_AFTER_NS: u64 = 2_000_000_000;

/// CPU time with no sample for this many periods was spent in the kernel.
const UNSAMPLED_PERIODS: u64 = 4;

/// Where samples go, and what is needed to make them.
pub struct Sink<'a> {
    pub program: &'a Program,
    pub aside: Aside,
    pub window: &'a Window,
    /// Earlier samples are not wanted.
    pub from_ns: u64,
    /// Perf has said so, and no later sample is of this program.
    pub has_execed: bool,
    pub stacks: Stacks<'a>,
    pub samples: Vec<HostSample>,
    pub scratch: Vec<u8>,
}

pub struct Task {
    pub subject: Subject,
    pub buffer: Option<Buffer>,
    /// For the main thread and those that call CUDA.
    pub watch: Option<Watch>,
    /// The size last asked for, whether or not a buffer came of it.
    asked: Option<Size>,
    is_ours: bool,
    name: Vec<u8>,
    next_naming_ns: u64,
    found_ns: u64,
    last_sample_ns: Option<u64>,
    /// The CPU time at the first tick after the latest sample.
    sampled_cpu_ns: Option<u64>,
}

impl Task {
    pub fn new(id: ThreadId) -> Self {
        Self {
            subject: Subject::new(id),
            buffer: None,
            watch: None,
            asked: None,
            is_ours: id == threads::current_id(),
            name: Vec::new(),
            next_naming_ns: 0,
            found_ns: clock::now_ns(),
            last_sample_ns: None,
            sampled_cpu_ns: None,
        }
    }

    pub fn is_sampler(&self) -> bool {
        self.is_ours && self.name.ends_with(THREAD_NAME.as_bytes())
    }

    pub fn drain(&mut self, event: &Event, sink: &mut Sink) {
        if self
            .buffer
            .as_ref()
            .is_none_or(|buffer| buffer.ring.is_empty())
        {
            return;
        }
        self.sampled_cpu_ns = None;
        self.check_name(sink.program);
        let Some(buffer) = self.buffer.as_mut().filter(|_| !self.is_ours) else {
            return;
        };
        let (program, lost) = (sink.program, &sink.program.outbox.losses.host_samples);
        buffer
            .ring
            .drain(&mut sink.scratch, |entry, newest| match entry {
                _ if sink.has_execed => {}
                Entry::Execed => sink.has_execed = true,
                Entry::Mapped(place) => program.code.mapped(sink.aside, place),
                Entry::Lost(count) => _ = lost.fetch_add(count, Relaxed),
                Entry::Sample(sample)
                    if sample.time_ns < sink.from_ns
                        || !sink.window.was_open(sample.time_ns, sample.time_ns) => {}
                Entry::Sample(_) if !program.definitions.has_room() => {
                    _ = lost.fetch_add(1, Relaxed)
                }
                Entry::Sample(mut sample) => {
                    sample.in_kernel &= !event.is_of_kernel();
                    let time_ns = sample.time_ns;
                    let before_ns = self
                        .last_sample_ns
                        .replace(time_ns)
                        .unwrap_or(self.found_ns.max(sink.from_ns));
                    sink.samples.push(HostSample {
                        time_ns,
                        // A hardware event fires much faster at first, until the kernel has found its period.
                        weight_ns: event.period_ns().min(time_ns.saturating_sub(before_ns)),
                        thread: self.subject.id,
                        state: ThreadState::Running,
                        stack: sink.stacks.of_running(&mut self.subject, sample, newest),
                    });
                }
            });
    }

    /// Perf sees nothing of a long system call. Its time gets a sample with no callers, since a report
    /// would take a mere hole for a wait for the CPU, and blame the code beside it.
    pub fn account_for_kernel_time(&mut self, period_ns: u64, time_ns: u64, sink: &mut Sink) {
        let Some(cpu_ns) = self.watch.as_ref().and_then(|watch| watch.cpu_ns) else {
            return;
        };
        let weight_ns = cpu_ns.saturating_sub(*self.sampled_cpu_ns.get_or_insert(cpu_ns));
        if self.buffer.is_some()
            && period_ns > 0
            && weight_ns >= UNSAMPLED_PERIODS * period_ns.max(1_000_000)
        {
            self.sampled_cpu_ns = Some(cpu_ns);
            let frames = vec![Frame::Kernel];
            let stack = sink.program.definitions.stack(Stack {
                frames,
                ..Stack::default()
            });
            sink.samples.push(HostSample {
                time_ns,
                weight_ns,
                thread: self.subject.id,
                state: ThreadState::Running,
                stack,
            });
        }
    }

    /// A thread names itself after it starts, so this is asked when it has run, and again now and then.
    pub fn check_name(&mut self, program: &Program) {
        let now_ns = clock::now_ns();
        if now_ns < self.next_naming_ns {
            return;
        }
        self.next_naming_ns = now_ns + (now_ns - self.found_ns).min(NAME_INTERVAL_NS);
        let Some(name) = program
            .target
            .name(self.subject.id)
            .filter(|name| *name != self.name)
        else {
            return;
        };
        // The program's own name may start as ours do, and its threads inherit it.
        self.is_ours = name.starts_with(threads::NAME_PREFIX.as_bytes())
            && (program.target.name(program.target.main_thread())).is_some_and(|main| main != name);
        if !self.is_ours {
            program.threads.send_system_name(self.subject.id, &name);
        }
        self.name = name;
    }

    /// Gives the thread the buffer that suits what it is doing. The old one must have been drained.
    pub fn fit_buffer(&mut self, buffers: &mut Buffers, now_ns: u64) {
        let is_busy = self
            .last_sample_ns
            .is_some_and(|last_ns| now_ns < last_ns + IDLE_AFTER_NS);
        let wanted = match self.asked {
            _ if self.is_ours => None,
            _ if self.watch.is_some() => Some(Size::Launching),
            _ if is_busy => Some(Size::Busy),
            None => Some(buffers.size_for_new_thread()),
            _ if buffers.is_short() && now_ns > self.found_ns + IDLE_AFTER_NS => Some(Size::Idle),
            asked => asked,
        };
        if wanted != self.asked {
            self.close_buffer(buffers);
            self.buffer = wanted.and_then(|size| buffers.open(self.subject.id, size));
            self.asked = wanted;
        }
    }

    /// Makes the next [`Self::fit_buffer`] open a new one.
    pub fn ask_again(&mut self) {
        self.asked = None;
    }

    pub fn close_buffer(&mut self, buffers: &mut Buffers) {
        if let Some(buffer) = self.buffer.take() {
            buffers.close(buffer);
        }
    }
}
