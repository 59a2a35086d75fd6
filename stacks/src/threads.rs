//! The threads that have called in, and the names of all.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use gpuprof_record::outbox::Outbox;
use gpuprof_record::{Record, ThreadId};
use rustc_hash::FxHashMap;

use crate::definitions::lock;

#[derive(Clone, Copy)]
pub struct Thread {
    pub id: ThreadId,
    pub pthread: u64,
    pub calls_cuda: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum NamedBy {
    Kernel,
    Program,
}

pub struct Threads {
    outbox: &'static Outbox,
    known: Mutex<FxHashMap<ThreadId, Thread>>,
    changes: AtomicU64,
    named: Mutex<FxHashMap<ThreadId, NamedBy>>,
}

impl Threads {
    pub fn new(outbox: &'static Outbox) -> Self {
        Self {
            outbox,
            known: Mutex::default(),
            changes: AtomicU64::new(0),
            named: Mutex::default(),
        }
    }

    pub fn update(&self, thread: Thread) {
        lock(&self.known).insert(thread.id, thread);
        self.changes.fetch_add(1, Ordering::Release);
    }

    pub fn remove(&self, id: ThreadId) {
        lock(&self.known).remove(&id);
    }

    pub fn all(&self) -> Vec<Thread> {
        lock(&self.known).values().copied().collect()
    }

    /// Grows at every [`Self::update`].
    pub fn changes(&self) -> u64 {
        self.changes.load(Ordering::Acquire)
    }

    pub fn keep_given_name(&self, thread: ThreadId) {
        lock(&self.named).insert(thread, NamedBy::Program);
    }

    pub fn send_system_name(&self, thread: ThreadId, name: &[u8]) {
        let mut named = lock(&self.named);
        if *named.entry(thread).or_insert(NamedBy::Kernel) == NamedBy::Kernel {
            let name = String::from_utf8_lossy(name).into_owned();
            self.outbox.send(Record::ThreadName { thread, name });
        }
    }

    pub fn send_earlier_name(&self, thread: ThreadId, name: String) {
        let named = lock(&self.named);
        if !named.contains_key(&thread) {
            self.outbox.send(Record::ThreadName { thread, name });
        }
    }
}
