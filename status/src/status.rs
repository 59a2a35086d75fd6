//! Takes snapshots, and hands them to the writer, which adds the launches.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use gpuprof_process::threads::Descriptors;
use gpuprof_process::{Aside, clock, guest, signals};
use gpuprof_record::ThreadId;
use gpuprof_record::snapshot::{Evidence, Occasion, Progress, Snapshot, ThreadSnapshot};
use gpuprof_stacks::{Glance, Program};
use gpuprof_writer::events::Event;
use gpuprof_writer::{Inbox, Look, Request};

use crate::callers::{Caller, Callers};

/// For running threads to get a CPU, and so give a sample.
const ASKED_LIMIT_NS: u64 = 2_000_000_000;
/// The whole ending has a second.
const DYING_LIMIT_NS: u64 = 300_000_000;
/// A program often aborts as soon as it has seen the error.
const SAVING_LIMIT: Duration = Duration::from_secs(2);

/// The rest of the library.
pub trait Subject: Sync {
    fn program(&self) -> &Program;
    fn evidence(&self) -> Evidence;
    /// False once a call's exit may go unseen.
    fn sees_calls(&self) -> bool;
    fn communicators(&self) -> Vec<Progress>;
}

#[derive(Default)]
pub struct Status {
    callers: Callers,
    has_failed: AtomicBool,
}

impl Status {
    /// The thread sleeps until the writer or a signal asks.
    pub fn start(
        &'static self,
        inbox: &'static Inbox,
        subject: &'static impl Subject,
    ) -> io::Result<()> {
        (inbox.onlooker).start("status", Descriptors::Private, move |aside| {
            loop {
                for look in [Look::Last, Look::Asked] {
                    let take = |_| self.take(aside, look, inbox, subject);
                    inbox.onlooker.serve(look, || _ = guest::enter(take));
                }
                std::thread::park();
            }
        })
    }

    pub fn join(&self, aside: Aside, thread: ThreadId) -> Caller {
        self.callers.join(aside, thread)
    }

    fn take(&self, aside: Aside, look: Look, inbox: &Inbox, subject: &impl Subject) {
        let (began_ns, callers) = (clock::now_ns(), self.callers.all(aside));
        let caught = signals::caught().filter(|_| look == Look::Last);
        let is_late = || {
            let limit_ns = match look {
                Look::Last => DYING_LIMIT_NS,
                Look::Asked if signals::is_dying() => 0,
                Look::Asked => ASKED_LIMIT_NS,
            };
            clock::now_ns() >= began_ns + limit_ns
        };
        let first: Vec<_> = callers.iter().map(|caller| caller.0).collect();
        let call_of = |id| {
            let caller = callers.iter().find(|caller| caller.0 == id)?;
            caller.1.call(id).filter(|_| subject.sees_calls())
        };
        let thread = |seen: Glance| {
            let (call, stack) = match call_of(seen.id) {
                None => (None, seen.stack),
                Some((call, entry)) if seen.stack.is_none() => (Some(call), entry),
                // It began after the glance, and has nothing to do with the stack that was seen.
                Some((call, entry)) if call.since_ns > seen.time_ns => {
                    (entry.map(|_| call), entry.or(seen.stack))
                }
                Some((call, entry)) => {
                    (Some(call), entry.filter(|_| !seen.is_whole).or(seen.stack))
                }
            };
            ThreadSnapshot {
                id: seen.id,
                name: seen.name,
                is_running: seen.is_running,
                calls_cuda: first.contains(&seen.id),
                stack,
                call,
            }
        };
        let glances = gpuprof_stacks::glance(aside, subject.program(), &first, caught, &is_late);
        let snapshot = Snapshot {
            threads: glances.into_iter().map(thread).collect(),
            occasion: caught.map_or(Occasion::Asked, |caught| Occasion::Signal(caught.signal)),
            evidence: subject.evidence(),
            communicators: subject.communicators(),
            time_ns: clock::now_ns(),
            ..Snapshot::default()
        };
        inbox.queues.send(Event::Snapshot(Box::new(snapshot)));
        inbox.wake();
    }

    /// True once: every later call repeats the error.
    pub fn is_first_failure(&self) -> bool {
        !self.has_failed.load(SeqCst) && !self.has_failed.swap(true, SeqCst)
    }

    /// On the thread whose call has just returned `code`.
    pub fn save_failure(
        aside: Aside,
        inbox: &Inbox,
        code: u32,
        evidence: Evidence,
        thread: ThreadSnapshot,
    ) {
        inbox.queues.send(Event::Snapshot(Box::new(Snapshot {
            time_ns: clock::now_ns(),
            occasion: Occasion::Failure(code),
            evidence,
            threads: vec![thread],
            ..Snapshot::default()
        })));
        inbox.ask(aside, Request::Flush, SAVING_LIMIT);
    }
}
