//! What is kept for each of the program's threads that calls CUDA or NVTX.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::sync::OnceLock;

use gpuprof_process::{Aside, Guest, guest};
use gpuprof_ranges::{Ranges, ThreadRanges};
use gpuprof_stacks::{Program, ThreadStacks};

pub struct Local {
    pub stacks: ThreadStacks,
    pub ranges: ThreadRanges,
}

/// What the threads' own state belongs to.
pub struct Shared {
    pub program: Program,
    pub ranges: Ranges,
    pid: u32,
    /// Its destructor frees a thread's state. Unlike that of a `thread_local!`, it runs after the
    /// program's thread-local destructors and not at `exit`, where CUDA may still be called.
    key: OnceLock<Option<libc::pthread_key_t>>,
}

struct Slot {
    shared: &'static Shared,
    local: RefCell<Local>,
}

thread_local! {
    static SLOT: Cell<*const Slot> = const { Cell::new(std::ptr::null()) };
}

impl Shared {
    pub fn new(program: Program, ranges: Ranges) -> Self {
        let (pid, key) = (std::process::id(), OnceLock::new());
        Self {
            program,
            ranges,
            pid,
            key,
        }
    }

    /// Gives `None` when the thread is in here already, as from a signal handler.
    #[inline]
    pub fn with_local<T>(
        &'static self,
        guest: Guest,
        body: impl FnOnce(&mut Local) -> T,
    ) -> Option<T> {
        // SAFETY: the pointer is null or a box that only this thread's exit frees, after clearing it.
        let slot = match unsafe { SLOT.get().as_ref() } {
            Some(slot) if std::ptr::eq(slot.shared, self) => slot,
            before_fork => guest.aside(|aside| self.register(aside, before_fork)),
        };
        Some(body(&mut *slot.local.try_borrow_mut().ok()?))
    }

    #[cold]
    fn register(&'static self, aside: Aside, before_fork: Option<&Slot>) -> &'static Slot {
        let inherited = before_fork.and_then(|slot| slot.local.try_borrow().ok());
        let local = RefCell::new(Local {
            stacks: ThreadStacks::new(aside, &self.program),
            ranges: ThreadRanges::new(aside, &self.ranges, inherited.as_ref().map(|it| &it.ranges)),
        });
        let slot: &Slot = Box::leak(Box::new(Slot {
            shared: self,
            local,
        }));
        SLOT.set(slot);
        let key = self.key.get_or_init(|| {
            let mut key = 0;
            // SAFETY: `key` is valid for writing, and the library is never unloaded.
            (unsafe { libc::pthread_key_create(&mut key, Some(at_thread_exit)) } == 0)
                .then_some(key)
        });
        if let Some(key) = *key {
            // SAFETY: the key was created above.
            unsafe { libc::pthread_setspecific(key, std::ptr::from_ref(slot).cast()) };
        }
        slot
    }
}

unsafe extern "C" fn at_thread_exit(slot: *mut c_void) {
    guest::enter_aside(|aside| {
        let slot = slot.cast::<Slot>();
        // SAFETY: the key holds only what `register` leaked.
        let shared = unsafe { (*slot).shared };
        if shared.pid != std::process::id() {
            // The parent's state, whose locks may be held by threads that this child does not have.
            return;
        }
        if std::ptr::eq(SLOT.get(), slot) {
            SLOT.set(std::ptr::null());
        }
        // SAFETY: as above, and nothing points to it any more.
        let Local { stacks, ranges } = unsafe { Box::from_raw(slot) }.local.into_inner();
        stacks.end(aside, &shared.program);
        ranges.end(aside, &shared.ranges);
    });
}
