//! What all the stacks of one program share.

use gpuprof_process::Aside;
use gpuprof_record::ThreadId;
use gpuprof_record::outbox::Outbox;

use crate::definitions::Definitions;
use crate::python::Python;
use crate::target::Target;
use crate::threads::Threads;
use crate::unwind::{CodeMap, MapsFile};

/// The launcher's ids start here, since its records join those of the process in one file.
const FIRST_OUTSIDE_ID: u32 = 1 << 31;

/// One process, until it execs.
pub struct Program {
    pub(crate) target: Target,
    pub(crate) outbox: &'static Outbox,
    pub(crate) definitions: Definitions,
    pub(crate) code: CodeMap,
    pub(crate) python: Python,
    pub(crate) threads: Threads,
}

impl Program {
    /// This very process. Cheap: no thread, no file, no large allocation.
    pub fn own(outbox: &'static Outbox) -> Self {
        Self::new(Target::Own(std::process::id()), MapsFile::Own, outbox, 0)
    }

    pub fn other(pid: u32, maps: MapsFile, outbox: &'static Outbox) -> Self {
        Self::new(Target::Other(pid), maps, outbox, FIRST_OUTSIDE_ID)
    }

    fn new(target: Target, maps: MapsFile, outbox: &'static Outbox, first_id: u32) -> Self {
        Self {
            target,
            outbox,
            definitions: Definitions::new(outbox, first_id),
            code: CodeMap::new(target, maps, outbox, first_id),
            python: Python::new(outbox, first_id),
            threads: Threads::new(outbox),
        }
    }

    /// False once the process has ended or execed.
    pub fn is_running(&self) -> bool {
        self.code.maps_file().is_current()
    }

    /// Runs `unload`, such as the program's `dlclose`. It takes no lock.
    #[inline]
    pub fn while_unloading<T>(&self, unload: impl FnOnce() -> T) -> T {
        self.code.while_unloading(unload)
    }

    /// Says that the outbox is being emptied, which makes room for more stacks.
    pub fn outbox_drained(&self) {
        self.definitions.clear_backlog();
    }

    /// The program has named this thread, so the kernel's name for it is not sent from now on.
    pub fn keep_given_name(&self, _: Aside, thread: ThreadId) {
        self.threads.keep_given_name(thread);
    }

    /// Sends a name from before this began to watch, unless the thread has a later one.
    pub fn send_earlier_name(&self, thread: ThreadId, name: String) {
        self.threads.send_earlier_name(thread, name);
    }
}
