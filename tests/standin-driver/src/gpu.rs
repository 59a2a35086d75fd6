//! Every object that the driver has handed out, behind one lock that no callback runs under.

use crate::cubin::{Code, Cubin};
use crate::ffi::{Name, Outcome};
use crate::handles::{Handle, Table};
use crate::jit::JitOptions;
use crate::sampler::samples::Sampler;
use crate::work::{MemoryKind, Run, Work};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

pub const INVALID_CONTEXT: i32 = 201;

#[derive(Default)]
pub struct Context {
    /// Zero while a primary context is inactive.
    pub id: u32,
    pub device: u32,
    /// How often it is retained, if it is a primary context.
    pub retained: Option<u32>,
    pub default_stream: Handle,
    pub thread_streams: BTreeMap<libc::pthread_t, Handle>,
    pub busy_until_ns: u64,
    pub sampler: Option<Sampler>,
    /// When a kernel faults, and with which error.
    pub fault: Option<(u64, i32)>,
}

#[derive(Default)]
pub struct Stream {
    pub id: u32,
    pub context: Handle,
    pub busy_until_ns: u64,
    pub submitted: u64,
    /// When the work up to the last full queue's worth ends.
    pub checkpoint_ns: u64,
    /// The graph being captured.
    pub capture: Option<Handle>,
}

#[derive(Clone, Copy, Default)]
pub struct Event {
    pub time_ns: u64,
    pub capture: Option<Handle>,
}

pub struct Module {
    pub id: u32,
    pub context: Handle,
    pub library: Handle,
    pub cubin: Arc<Cubin>,
}

/// A `CUfunction` if its owner is a module, a `CUkernel` if that is a library.
#[derive(Clone, Copy)]
pub struct Function {
    pub name: Name,
    pub owner: Handle,
    pub code: Option<&'static Code>,
    /// For `cuLaunchGrid`.
    pub block: [u32; 3],
}

#[derive(Default)]
pub struct Link {
    pub options: JitOptions,
    pub inputs: Vec<u8>,
    pub output: Vec<u8>,
}

#[derive(Clone)]
pub struct Graph {
    pub id: u32,
    pub nodes: Vec<Work>,
    pub invalidated: bool,
    /// While it is captured again: how many of its nodes have been replaced.
    pub recaptured: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Allocation {
    pub bytes: usize,
    pub kind: MemoryKind,
    /// The GPU whose memory it uses up.
    pub device: Option<u32>,
    /// The context whose destruction frees it, or null.
    pub owner: Handle,
    pub backing: Backing,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Backing {
    Own,
    Registered,
    Mapped(Handle),
}

/// What `cuMemCreate` makes.
pub struct Physical {
    pub bytes: usize,
    /// `None` on the host.
    pub device: Option<u32>,
    pub references: u32,
}

#[derive(Default)]
pub struct Counter(u32);

impl Counter {
    pub fn take(&mut self) -> u32 {
        self.0 += 1;
        self.0
    }
}

pub struct Gpu {
    pub contexts: Table<Context, 1>,
    pub streams: Table<Stream, 2>,
    pub events: Table<Event, 3>,
    pub modules: Table<Module, 4>,
    pub libraries: Table<Arc<Cubin>, 5>,
    pub functions: Table<Function, 6>,
    pub function_index: BTreeMap<(Handle, Name), Handle>,
    pub links: Table<Link, 7>,
    pub graphs: Table<Graph, 8>,
    pub allocations: BTreeMap<usize, Allocation>,
    pub physical: Table<Physical, 12>,
    /// By GPU.
    pub used_bytes: BTreeMap<u32, usize>,
    /// Managed memory that no kernel has pulled in yet: address and bytes.
    pub unmigrated: Vec<(usize, usize)>,
    /// Work whose times are not known yet, and which so has no record.
    pub behind_gates: Vec<Run>,
    pub open_captures: u32,
    pub context_ids: Counter,
    pub stream_ids: Counter,
    pub module_ids: Counter,
    pub graph_ids: Counter,
}

static GPU: Mutex<Gpu> = Mutex::new(Gpu {
    contexts: Table::new(),
    streams: Table::new(),
    events: Table::new(),
    modules: Table::new(),
    libraries: Table::new(),
    functions: Table::new(),
    function_index: BTreeMap::new(),
    links: Table::new(),
    graphs: Table::new(),
    allocations: BTreeMap::new(),
    physical: Table::new(),
    used_bytes: BTreeMap::new(),
    unmigrated: Vec::new(),
    behind_gates: Vec::new(),
    open_captures: 0,
    context_ids: Counter(0),
    // The real driver's first default stream is number 7.
    stream_ids: Counter(6),
    module_ids: Counter(0),
    graph_ids: Counter(0),
});

pub fn gpu() -> MutexGuard<'static, Gpu> {
    GPU.lock().unwrap()
}

impl Gpu {
    pub fn context(&mut self, handle: Handle) -> Outcome<&mut Context> {
        self.contexts
            .get(handle)
            .ok()
            .filter(|context| context.id != 0)
            .ok_or(INVALID_CONTEXT)
    }

    pub fn add_stream(&mut self, context: Handle) -> Handle {
        let id = self.stream_ids.take();
        self.streams.add(Stream {
            id,
            context,
            ..Stream::default()
        })
    }

    /// The one handle of `name` in a module or library.
    pub fn function(&mut self, owner: Handle, name: Name) -> Handle {
        *self.function_index.entry((owner, name)).or_insert_with(|| {
            let code = self
                .modules
                .get(owner)
                .ok()
                .map(|module| module.cubin.code(name));
            self.functions.add(Function {
                name,
                owner,
                code,
                block: [1; 3],
            })
        })
    }

    pub fn forget_functions(&mut self, owner: Handle) {
        self.functions
            .remove_matching(|function| function.owner == owner);
        self.function_index.retain(|key, _| key.0 != owner);
    }
}
