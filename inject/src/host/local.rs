//! What is kept for each of the program's threads that calls CUDA or NVTX.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use gpuprof_record::{Record, ThreadId, limits};
use rustc_hash::FxHashSet;

use super::definitions::lock;
use super::{Host, launch, nvtx};
use crate::outbox::Outbox;
use crate::{guard, threads};

/// The part that other threads may look at.
pub struct Thread {
    pub id: ThreadId,
    pub pthread: u64,
    pub calls_cuda: AtomicBool,
    pub pushed: Mutex<Vec<nvtx::OpenRange>>,
}

pub struct Local {
    pub thread: Arc<Thread>,
    pub stacks: launch::Stacks,
    pub ranges: nvtx::ThreadRanges,
}

impl Local {
    #[inline]
    pub fn mark_as_calling_cuda(&self, host: &Host) {
        if !self.thread.calls_cuda.load(Ordering::Relaxed) {
            self.thread.calls_cuda.store(true, Ordering::Relaxed);
            host.threads.changes.fetch_add(1, Ordering::Release);
            let mut name = [0u8; 17];
            // SAFETY: the call writes at most 16 bytes.
            unsafe { libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr()) };
            let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
            host.threads
                .send_system_name(host.outbox, self.thread.id, name.to_bytes());
        }
    }
}

pub struct Registry {
    pub pid: u32,
    /// Its destructor frees a thread's state. Unlike that of a `thread_local!`, it runs after the
    /// program's thread-local destructors and not at `exit`, where CUDA may still be called.
    key: OnceLock<Option<libc::pthread_key_t>>,
    threads: Mutex<Vec<Arc<Thread>>>,
    changes: AtomicU64,
    named_by_program: Mutex<FxHashSet<ThreadId>>,
}

impl Registry {
    pub fn new() -> Self {
        Self {
            pid: std::process::id(),
            key: OnceLock::new(),
            threads: Mutex::default(),
            changes: AtomicU64::new(0),
            named_by_program: Mutex::default(),
        }
    }

    pub fn all(&self) -> Vec<Arc<Thread>> {
        lock(&self.threads).clone()
    }

    /// Grows whenever a thread first calls CUDA.
    pub fn changes(&self) -> u64 {
        self.changes.load(Ordering::Acquire)
    }

    /// A name given through NVTX, which outranks the kernel's.
    pub fn send_given_name(&self, outbox: &Outbox, thread: ThreadId, name: &[u8]) {
        let mut named = lock(&self.named_by_program);
        named.insert(thread);
        let name = limits::name_text(name);
        outbox.send(Record::ThreadName { thread, name });
    }

    pub fn send_system_name(&self, outbox: &Outbox, thread: ThreadId, name: &[u8]) {
        let named = lock(&self.named_by_program);
        if !named.contains(&thread) {
            let name = String::from_utf8_lossy(name).into_owned();
            outbox.send(Record::ThreadName { thread, name });
        }
    }
}

struct Slot {
    host: &'static Host,
    local: RefCell<Local>,
}

thread_local! {
    static SLOT: Cell<*const Slot> = const { Cell::new(std::ptr::null()) };
}

/// Gives `None` when the thread is in here already, as from a signal handler.
#[inline]
pub fn with<T>(host: &'static Host, body: impl FnOnce(&mut Local) -> T) -> Option<T> {
    // SAFETY: the pointer is null or a box that only this thread's exit frees, after clearing it.
    let slot = match unsafe { SLOT.get().as_ref() } {
        Some(slot) if std::ptr::eq(slot.host, host) => slot,
        before_fork => register(host, before_fork),
    };
    Some(body(&mut *slot.local.try_borrow_mut().ok()?))
}

#[cold]
fn register(host: &'static Host, before_fork: Option<&Slot>) -> &'static Slot {
    let thread = Arc::new(Thread {
        id: threads::current_id(),
        // SAFETY: it has no preconditions.
        pthread: unsafe { libc::pthread_self() },
        calls_cuda: AtomicBool::new(false),
        pushed: Mutex::default(),
    });
    lock(&host.threads.threads).push(thread.clone());
    let inherited = before_fork.and_then(|slot| slot.local.try_borrow().ok());
    let local = RefCell::new(Local {
        thread,
        stacks: launch::Stacks::default(),
        ranges: inherited
            .map(|local| local.ranges.after_fork())
            .unwrap_or_default(),
    });
    let slot: &Slot = Box::leak(Box::new(Slot { host, local }));
    SLOT.set(slot);
    let key = host.threads.key.get_or_init(|| {
        let mut key = 0;
        // SAFETY: `key` is valid for writing, and the library is never unloaded.
        (unsafe { libc::pthread_key_create(&mut key, Some(at_thread_exit)) } == 0).then_some(key)
    });
    if let Some(key) = *key {
        // SAFETY: the key was created above.
        unsafe { libc::pthread_setspecific(key, std::ptr::from_ref(slot).cast()) };
    }
    slot
}

unsafe extern "C" fn at_thread_exit(slot: *mut c_void) {
    guard::catch(|| {
        let slot = slot.cast::<Slot>();
        // SAFETY: the key holds only what `register` leaked.
        let host = unsafe { (*slot).host };
        if host.threads.pid != std::process::id() {
            // The parent's state, whose locks may be held by threads that this child does not have.
            return;
        }
        if std::ptr::eq(SLOT.get(), slot) {
            SLOT.set(std::ptr::null());
        }
        // SAFETY: as above, and nothing points to it any more.
        let thread = unsafe { Box::from_raw(slot) }.local.into_inner().thread;
        lock(&host.threads.threads).retain(|other| !Arc::ptr_eq(other, &thread));
        host.ranges.cut(host, lock(&thread.pushed).iter_mut());
    });
}
