//! All the threads of the program: finds them, and takes their samples.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::AsRawFd;

use gpuprof_record::{HostSample, Notice, ThreadId};

use super::blocked::{Tick, Watch};
use super::buffers::Buffers;
use super::stacks::Stacks;
use super::task::{Sink, Task};
use crate::program::Program;
use crate::target::Target;
use gpuprof_process::{Aside, clock};
use gpuprof_record::window::Window;

/// The list is read when the number of threads changes, and this often in case one replaced another.
const LISTING_INTERVAL_NS: u64 = 25_000_000;

pub struct Tasks<'a> {
    pub sink: Sink<'a>,
    /// `None` where perf cannot be used.
    buffers: Option<Buffers>,
    tasks: BTreeMap<ThreadId, Task>,
    /// The marks of the number of threads and of those that call CUDA, at the last listing.
    listed: (u64, u64),
    next_listing_ns: u64,
    sees_waits: bool,
}

impl<'a> Tasks<'a> {
    pub fn new(
        aside: Aside,
        program: &'a Program,
        window: &'a Window,
        buffers: Option<Buffers>,
    ) -> Self {
        let refusal = program.target.memory_refusal();
        if let Some(error) = &refusal {
            program.outbox.note(waits_unseen(
                program.target,
                format!("process_vm_readv: {error}"),
            ));
        }
        let sees_waits = refusal.is_none();
        let sink = Sink {
            program,
            aside,
            window,
            from_ns: 0,
            has_execed: false,
            stacks: Stacks::new(aside, program),
            samples: Vec::new(),
            scratch: Vec::new(),
        };
        Self {
            sink,
            buffers,
            tasks: BTreeMap::new(),
            listed: (0, 0),
            next_listing_ns: 0,
            sees_waits,
        }
    }

    pub fn tick(&mut self, tick: Tick) {
        // First, because the thread's state at this random moment is what is being sampled.
        self.look_for_waits(tick);
        self.drain();
        if let Some(buffers) = &self.buffers {
            for task in self.tasks.values_mut() {
                task.account_for_kernel_time(
                    buffers.event.period_ns(),
                    tick.time_ns,
                    &mut self.sink,
                );
            }
        }
        self.follow_threads();
    }

    fn look_for_waits(&mut self, tick: Tick) {
        let Sink {
            program,
            stacks,
            samples,
            ..
        } = &mut self.sink;
        for task in self.tasks.values_mut() {
            if let Some(watch) = &mut task.watch
                && self.sees_waits
                && program.definitions.has_room()
                && let Err(error) = watch.look(tick, &mut task.subject, stacks, samples)
            {
                self.sees_waits = false;
                let target = program.target;
                program.outbox.note(unreadable(target, &error, |error| {
                    waits_unseen(target, error)
                }));
            }
        }
    }

    pub fn drain(&mut self) {
        let Some(buffers) = &mut self.buffers else {
            return;
        };
        let now_ns = clock::now_ns();
        let is_second_try = buffers.is_due_for_second_try(now_ns);
        for task in self.tasks.values_mut() {
            task.drain(&buffers.event, &mut self.sink);
            if is_second_try {
                task.ask_again();
            }
            task.fit_buffer(buffers, now_ns);
        }
    }

    pub fn follow_threads(&mut self) {
        let (program, target) = (self.sink.program, self.sink.program.target);
        let (marks, now_ns) = (
            (target.thread_count_mark(), program.threads.changes()),
            clock::now_ns(),
        );
        if marks == self.listed && now_ns < self.next_listing_ns {
            return;
        }
        // A listing takes about half a microsecond a thread.
        let interval_ns = LISTING_INTERVAL_NS.max(self.tasks.len() as u64 * 200_000);
        (self.listed, self.next_listing_ns) = (marks, now_ns + interval_ns);
        if self.buffers.is_none() {
            program.code.look_for_unloads(self.sink.aside);
        }
        let ids = match target.thread_ids() {
            Ok(ids) => ids,
            Err(_) if !program.is_running() => return,
            Err(error) => {
                return program.outbox.note(unreadable(target, &error, |error| {
                    Notice::ThreadsUnseen { error }
                }));
            }
        };
        // A listing can skip a thread while another ends, so the kernel is asked about each that is missing.
        let mut ended: Vec<ThreadId> = self.tasks.keys().copied().collect();
        let listed: rustc_hash::FxHashSet<ThreadId> = ids.iter().copied().collect();
        ended.retain(|id| !listed.contains(id) && !target.has_thread(*id));
        ended.into_iter().for_each(|id| self.retire(id));
        for id in ids {
            self.tasks.entry(id).or_insert_with(|| Task::new(id));
        }
        let callers = program
            .threads
            .all()
            .into_iter()
            .filter(|thread| thread.calls_cuda);
        for id in callers
            .map(|thread| thread.id)
            .chain([target.main_thread()])
        {
            if let Some(task) = self.tasks.get_mut(&id) {
                task.watch.get_or_insert_with(|| Watch::new(target, id));
                task.check_name(program);
                // Before the others, so that these get their buffers when memory is short.
                if let Some(buffers) = &mut self.buffers {
                    task.drain(&buffers.event, &mut self.sink);
                    task.fit_buffer(buffers, now_ns);
                }
            }
        }
        self.drain();
    }

    fn retire(&mut self, id: ThreadId) {
        let Some(mut task) = self.tasks.remove(&id) else {
            return;
        };
        if let Some(buffers) = &mut self.buffers {
            task.drain(&buffers.event, &mut self.sink);
            task.close_buffer(buffers);
        }
        if let Some(watch) = &mut task.watch {
            watch.send(&mut self.sink.samples);
        }
    }

    /// Closes every event, so that the program pays nothing until `follow_threads` is called again.
    pub fn stop(&mut self) {
        while let Some(&id) = self.tasks.keys().next() {
            self.retire(id);
        }
        self.next_listing_ns = 0;
    }

    /// The events whose samples should be taken at once, while their Python frames still stand.
    pub fn urgent_events(&self, events: &mut Vec<libc::pollfd>) {
        events.clear();
        if self.sink.stacks.sees_python {
            let descriptors = self
                .tasks
                .values()
                .filter_map(|task| task.buffer.as_ref()?.descriptor.as_ref());
            events.extend(descriptors.map(|event| libc::pollfd {
                fd: event.as_raw_fd(),
                events: libc::POLLIN,
                revents: 0,
            }));
        }
    }

    pub fn sees_sampler(&self) -> bool {
        self.tasks.values().any(Task::is_sampler)
    }

    pub fn take_samples(&mut self) -> Vec<HostSample> {
        for watch in self
            .tasks
            .values_mut()
            .filter_map(|task| task.watch.as_mut())
        {
            watch.send(&mut self.sink.samples);
        }
        std::mem::take(&mut self.sink.samples)
    }
}

fn waits_unseen(target: Target, error: String) -> Notice {
    match target {
        Target::Own(_) => Notice::WaitsUnseen { error },
        Target::Other(_) => Notice::ProgramUnreadable { error },
    }
}

fn unreadable(
    target: Target,
    error: &io::Error,
    otherwise: impl FnOnce(String) -> Notice,
) -> Notice {
    match error.raw_os_error() {
        Some(libc::EMFILE | libc::ENFILE) => Notice::HostDescriptorLimit,
        _ => otherwise(format!("{}: {error}", target.tasks_folder())),
    }
}
