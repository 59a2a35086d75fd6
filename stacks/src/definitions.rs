//! Gives stacks their ids, and bounds the definitions that wait for the writer.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use gpuprof_record::{Frame, Record, Stack, StackId};
use rustc_hash::FxHashMap;

use gpuprof_record::outbox::Outbox;

/// Past this the table starts afresh, and stacks that come again get new ids.
const MAX_STACKS: usize = 200_000;
const MAX_BACKLOG_BYTES: usize = 12 << 20;

/// For a table that is held only while it is read or changed, by a thread that takes no signal then.
/// It stays usable whatever a panic left half done.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Definitions {
    outbox: &'static Outbox,
    /// By a 64-bit digest, a hundredth of a stack's size. A full table has a collision once in 10^9.
    stacks: Mutex<FxHashMap<u64, StackId>>,
    next_stack: AtomicU32,
    /// What has been defined since the writer last came. The outbox never drops a definition.
    backlog_bytes: AtomicUsize,
}

impl Definitions {
    pub fn new(outbox: &'static Outbox, first_id: u32) -> Self {
        Self {
            outbox,
            stacks: Mutex::default(),
            next_stack: AtomicU32::new(first_id),
            backlog_bytes: AtomicUsize::new(0),
        }
    }

    /// Ignores `stack.id`.
    pub fn stack(&self, stack: Stack) -> StackId {
        let key = (&stack.frames, stack.truncated, stack.borrowed);
        let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(key);
        let mut stacks = lock(&self.stacks);
        if let Some(&id) = stacks.get(&digest) {
            return id;
        }
        if stacks.len() >= MAX_STACKS {
            stacks.clear();
        }
        let id = StackId(self.next_stack.fetch_add(1, Relaxed));
        let bytes = size_of::<Record>() + stack.frames.capacity() * size_of::<Frame>();
        self.backlog_bytes.fetch_add(bytes, Relaxed);
        self.outbox.send(Record::Stack(Stack { id, ..stack }));
        stacks.insert(digest, id);
        id
    }

    /// Whether what the profile can do without may still be defined.
    pub fn has_room(&self) -> bool {
        self.backlog_bytes.load(Relaxed) < MAX_BACKLOG_BYTES
    }

    pub fn clear_backlog(&self) {
        self.backlog_bytes.store(0, Relaxed);
    }
}
