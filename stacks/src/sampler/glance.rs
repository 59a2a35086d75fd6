//! One stack of every thread, taken without stopping any.
//!
//! A blocked thread is unwound from where the kernel says that it waits, and a running one from a
//! single perf sample. Threads change between the two, so both are tried until one works.

use std::time::Duration;

use gpuprof_process::signals::Caught;
use gpuprof_process::{Aside, clock, threads};
use gpuprof_record::{StackId, ThreadId};

use super::event::Event;
use super::ring::{Entry, Ring};
use super::stacks::{Stacks, Subject};
use crate::program::Program;
use crate::target::Activity;

const MAX_THREADS: usize = 4096;
/// Their buffers are locked memory.
const SAMPLED_AT_ONCE: usize = 8;
/// One sample fits, with as much of the stack as perf can copy. The kernel drops the later ones.
const RING_BYTES: usize = 64 << 10;
const COPY_BYTES: [u32; 2] = [60 << 10, 3 << 10];
/// Without perf, a running thread is looked at this often in case it blocks.
const UNSAMPLED_TRIES: u32 = 20;
const PAUSE: Duration = Duration::from_millis(1);

pub struct Glance {
    pub id: ThreadId,
    pub name: String,
    pub is_running: bool,
    pub time_ns: u64,
    pub stack: Option<StackId>,
    /// The stack has native frames, out to the thread's first.
    pub is_whole: bool,
}

struct Watched {
    seen: Glance,
    subject: Subject,
    ring: Option<Ring>,
    unsampled_tries: u32,
    /// From a walk during which the thread ran.
    doubtful: Option<StackId>,
    is_settled: bool,
    has_ended: bool,
}

/// The main thread comes first, then those in `first`. Once it `is_late`, others get no stack.
/// `caught` is a signal in whose handler a thread is.
pub fn glance(
    aside: Aside,
    program: &Program,
    first: &[ThreadId],
    caught: Option<Caught>,
    is_late: &dyn Fn() -> bool,
) -> Vec<Glance> {
    let (target, mut stacks) = (program.target, Stacks::new(aside, program));
    let is_wanted = |id: ThreadId| id == target.main_thread() || first.contains(&id);
    let mut ids = target.thread_ids().unwrap_or_else(|_| first.into());
    ids.sort_by_key(|&id| (id != target.main_thread(), !is_wanted(id), id));
    ids.truncate(MAX_THREADS);
    let main_name = target.name(target.main_thread());
    let watch = |id| {
        let name = target.name(id).unwrap_or_default();
        // The program's own name may start as ours do, and its threads inherit it.
        let is_ours =
            name.starts_with(threads::NAME_PREFIX.as_bytes()) && Some(&name) != main_name.as_ref();
        (!is_ours).then(|| Watched::new(id, &name))
    };
    let mut all: Vec<Watched> = ids.into_iter().filter_map(watch).collect();
    for round in 0.. {
        let mut rings = all.iter().filter(|it| it.ring.is_some()).count();
        for thread in all.iter_mut().filter(|it| !it.is_settled) {
            let id = thread.seen.id;
            if let Some(caught) = caught.filter(|caught| caught.thread == id) {
                let stack = stacks.of_interrupted(&mut thread.subject, caught.context);
                thread.settle(stack, false, &stacks);
            } else if round == 0 && is_wanted(id) || !is_late() {
                thread.look(program, &mut stacks, &mut rings);
            } else if round == 0 {
                thread.seen.is_running = target.activity(id).ok() == Some(Activity::Running);
            }
        }
        if all.iter().all(|it| it.is_settled) || is_late() {
            break;
        }
        aside.wait_until(PAUSE, || false);
    }
    for thread in all.iter_mut().filter(|it| it.seen.stack.is_none()) {
        if is_wanted(thread.seen.id) || !is_late() {
            thread.seen.stack = stacks.of_python_alone(&mut thread.subject);
        }
    }
    (all.into_iter().filter(|it| !it.has_ended))
        .map(|it| it.seen)
        .collect()
}

impl Watched {
    fn new(id: ThreadId, name: &[u8]) -> Self {
        Self {
            seen: Glance {
                id,
                name: String::from_utf8_lossy(name).into(),
                is_running: false,
                time_ns: clock::now_ns(),
                stack: None,
                is_whole: false,
            },
            subject: Subject::new(id),
            ring: None,
            unsampled_tries: 0,
            doubtful: None,
            is_settled: false,
            has_ended: false,
        }
    }

    fn settle(&mut self, stack: Option<StackId>, is_running: bool, stacks: &Stacks) {
        (self.seen.stack, self.seen.is_running) = (stack, is_running);
        self.seen.is_whole = stack.is_some() && stacks.was_whole();
        (self.is_settled, self.ring) = (true, None);
    }

    /// `rings` counts the buffers that are open.
    fn look(&mut self, program: &Program, stacks: &mut Stacks, rings: &mut usize) {
        let (target, id) = (program.target, self.seen.id);
        let cpu_ns = target.cpu_ns(id);
        self.seen.time_ns = clock::now_ns();
        match target.activity(id) {
            Ok(Activity::Ended) => (self.has_ended, self.is_settled) = (true, true),
            Ok(Activity::Blocked { sp, pc }) => {
                let stack = stacks.of_blocked(&mut self.subject, sp, pc, || true);
                // A thread that polls may never sleep through a whole walk.
                let is_repeated = std::mem::replace(&mut self.doubtful, stack) == stack;
                if is_repeated || target.cpu_ns(id) == cpu_ns {
                    self.settle(stack, false, stacks);
                }
            }
            Ok(Activity::Running) | Err(_) => {
                self.seen.is_running = true;
                self.sample(stacks, rings);
            }
        }
    }

    fn sample(&mut self, stacks: &mut Stacks, rings: &mut usize) {
        let Some(ring) = &mut self.ring else {
            if *rings < SAMPLED_AT_ONCE {
                self.ring = open(self.seen.id);
                *rings += usize::from(self.ring.is_some());
                self.unsampled_tries += u32::from(self.ring.is_none());
                self.is_settled = self.unsampled_tries >= UNSAMPLED_TRIES;
            }
            return;
        };
        let mut stack = None;
        ring.drain(&mut Vec::new(), |entry, _| {
            if let (Entry::Sample(sample), None) = (entry, stack) {
                self.seen.time_ns = sample.time_ns;
                stack = Some(stacks.of_running(&mut self.subject, sample, true));
            }
        });
        if stack.is_some() {
            self.settle(stack, true, stacks);
        }
    }
}

/// Where locked memory is short, a page holds the innermost frames.
fn open(thread: ThreadId) -> Option<Ring> {
    [RING_BYTES, 0]
        .into_iter()
        .zip(COPY_BYTES)
        .find_map(|(ring_bytes, copy_bytes)| {
            Ring::map(&Event::clock().open(thread, copy_bytes).ok()?, ring_bytes).ok()
        })
}
