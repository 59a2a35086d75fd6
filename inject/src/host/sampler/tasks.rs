//! All the threads of the program: finds them, and takes their samples.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::Ordering::Relaxed;

use gpuprof_record::{Notice, Record, Series, ThreadId};

use super::blocked::Tick;
use super::buffers::Buffers;
use super::procfs;
use super::stacks::Stacks;
use super::task::{Sink, Task};
use crate::clock;
use crate::host::Host;
use crate::host::memory::{Checked, Memory};

/// The list is read when the number of threads changes, and this often in case one replaced another.
const LISTING_INTERVAL_NS: u64 = 25_000_000;

pub struct Tasks {
    sink: Sink,
    /// `None` where perf cannot be used.
    buffers: Option<Buffers>,
    tasks: BTreeMap<ThreadId, Task>,
    /// The marks of the number of threads and of those that call CUDA, at the last listing.
    listed: (u64, u64),
    next_listing_ns: u64,
    sees_waits: bool,
}

impl Tasks {
    pub fn new(host: &'static Host, buffers: Option<Buffers>) -> Self {
        let sees_waits = Checked::new()
            .word(std::ptr::from_ref(host) as u64)
            .is_some();
        if !sees_waits {
            let error = format!("process_vm_readv: {}", io::Error::last_os_error());
            host.outbox.note(Notice::WaitsUnseen { error });
        }
        let sink = Sink {
            host,
            stacks: Stacks::new(host),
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
            host,
            stacks,
            samples,
            ..
        } = &mut self.sink;
        for task in self.tasks.values_mut() {
            if let Some(watch) = &mut task.watch
                && self.sees_waits
                && host.definitions.has_room()
                && let Err(error) = watch.look(tick, &mut task.subject, stacks, samples)
            {
                self.sees_waits = false;
                host.outbox
                    .note(unreadable(&error, |error| Notice::WaitsUnseen { error }));
            }
        }
    }

    pub fn drain(&mut self) {
        let Some(buffers) = &mut self.buffers else {
            return;
        };
        let now_ns = clock::now_ns();
        for task in self.tasks.values_mut() {
            task.drain(buffers.event.period_ns(), &mut self.sink);
            task.fit_buffer(buffers, now_ns);
        }
    }

    pub fn follow_threads(&mut self) {
        let host = self.sink.host;
        let (marks, now_ns) = (
            (procfs::thread_count_mark(), host.threads.changes()),
            clock::now_ns(),
        );
        if marks == self.listed && now_ns < self.next_listing_ns {
            return;
        }
        // A listing takes about half a microsecond a thread.
        let interval_ns = LISTING_INTERVAL_NS.max(self.tasks.len() as u64 * 200_000);
        (self.listed, self.next_listing_ns) = (marks, now_ns + interval_ns);
        host.code.refresh();
        let ids = match procfs::thread_ids() {
            Ok(ids) => ids,
            Err(error) => {
                return host
                    .outbox
                    .note(unreadable(&error, |error| Notice::ThreadsUnseen { error }));
            }
        };
        // A listing can skip a thread while another ends, so the kernel is asked about each that is missing.
        let mut ended: Vec<ThreadId> = self.tasks.keys().copied().collect();
        let listed: rustc_hash::FxHashSet<ThreadId> = ids.iter().copied().collect();
        ended.retain(|id| !listed.contains(id) && clock::thread_cpu_ns(*id).is_none());
        ended.into_iter().for_each(|id| self.retire(id));
        for id in ids {
            self.tasks.entry(id).or_insert_with(|| Task::new(id));
        }
        let callers = host
            .threads
            .all()
            .into_iter()
            .filter(|thread| thread.calls_cuda.load(Relaxed));
        for id in callers
            .map(|thread| thread.id)
            .chain([ThreadId(host.threads.pid)])
        {
            if let Some(task) = self.tasks.get_mut(&id) {
                task.watch.get_or_insert_default();
                task.check_name(host);
                // Before the others, so that these get their buffers when memory is short.
                if let Some(buffers) = &mut self.buffers {
                    task.drain(buffers.event.period_ns(), &mut self.sink);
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
            task.drain(buffers.event.period_ns(), &mut self.sink);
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
        if self.sink.host.python.interpreter().is_some() {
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

    pub fn send(&mut self) {
        for watch in self
            .tasks
            .values_mut()
            .filter_map(|task| task.watch.as_mut())
        {
            watch.send(&mut self.sink.samples);
        }
        let outbox = self.sink.host.outbox;
        for samples in self.sink.samples.chunks(50_000) {
            let bytes = size_of_val(samples);
            if !outbox.offer(Record::HostSamples(Series(samples.to_vec())), bytes) {
                outbox
                    .losses
                    .host_samples
                    .fetch_add(samples.len() as u64, Relaxed);
            }
        }
        self.sink.samples.clear();
    }
}

fn unreadable(error: &io::Error, otherwise: impl FnOnce(String) -> Notice) -> Notice {
    match error.raw_os_error() {
        Some(libc::EMFILE | libc::ENFILE) => Notice::HostDescriptorLimit,
        _ => otherwise(format!("/proc/self/task: {error}")),
    }
}
