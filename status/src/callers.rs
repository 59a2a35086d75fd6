//! The driver call that each thread is in.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, fence};
use std::sync::{Arc, Weak};
use std::time::Duration;

use gpuprof_process::{Aside, Lock};
use gpuprof_record::snapshot::CallInProgress;
use gpuprof_record::{NameId, StackId, ThreadId};
use gpuprof_writer::order::Place;

const LOCK_LIMIT: Duration = Duration::from_secs(1);

/// One thread writes it. `since_ns` is 0 while the rest changes.
#[derive(Default)]
struct Slot {
    since_ns: AtomicU64,
    api: AtomicU32,
    waits: AtomicBool,
    /// These two are 0 for none.
    stack: AtomicU64,
    stream: AtomicU64,
    context: AtomicU32,
}

/// One of the program's threads that call CUDA.
pub struct Caller(Arc<Slot>);

impl Caller {
    #[inline]
    pub fn enter(
        &self,
        (api, waits): (NameId, bool),
        since_ns: u64,
        stream: Option<Place>,
        stack: Option<StackId>,
    ) {
        let (slot, stream) = (&*self.0, stream.unwrap_or_default());
        self.leave();
        fence(Release);
        slot.api.store(api.0, Relaxed);
        slot.waits.store(waits, Relaxed);
        (slot.stack).store(stack.map_or(0, |it| u64::from(it.0) + 1), Relaxed);
        slot.stream.store(stream.handle(), Relaxed);
        slot.context.store(stream.context, Relaxed);
        slot.since_ns.store(since_ns, Release);
    }

    #[inline]
    pub fn leave(&self) {
        self.0.since_ns.store(0, Relaxed);
    }

    /// With the stack at its entry.
    pub(crate) fn call(&self, thread: ThreadId) -> Option<(CallInProgress, Option<StackId>)> {
        let slot = &*self.0;
        let since_ns = slot.since_ns.load(Acquire);
        let place = Place::from_words(slot.stream.load(Relaxed), slot.context.load(Relaxed));
        let call = CallInProgress {
            api: NameId(slot.api.load(Relaxed)),
            since_ns,
            waits: slot.waits.load(Relaxed),
            stream: (place.handle() != 0).then(|| place.stream(thread)),
        };
        let stack = slot.stack.load(Relaxed).checked_sub(1);
        fence(Acquire);
        (since_ns != 0 && slot.since_ns.load(Relaxed) == since_ns)
            .then_some((call, stack.map(|id| StackId(id as u32))))
    }
}

#[derive(Default)]
pub struct Callers(Lock<Vec<(ThreadId, Weak<Slot>)>>);

impl Callers {
    pub fn join(&self, aside: Aside, thread: ThreadId) -> Caller {
        let caller = Caller(Arc::default());
        if let Some(mut slots) = self.0.lock(aside, LOCK_LIMIT) {
            slots.retain(|(_, slot)| slot.strong_count() > 0);
            slots.push((thread, Arc::downgrade(&caller.0)));
        }
        caller
    }

    pub fn all(&self, aside: Aside) -> Vec<(ThreadId, Caller)> {
        let slots = self.0.lock(aside, LOCK_LIMIT);
        (slots.iter().flat_map(|slots| slots.iter()))
            .filter_map(|(thread, slot)| Some((*thread, Caller(slot.upgrade()?))))
            .collect()
    }
}
