//! Callbacks about contexts, modules and graph nodes.

use std::ffi::CStr;

use cupti_sys::raw::{
    GraphData, GraphNodeType, ModuleResourceData, ResourceData, StateData, UnifiedMemoryKind,
};
use cupti_sys::{ActivityKind, Cupti, ResourceId};
use gpuprof_forcing::driver::Pending;
use gpuprof_process::{Aside, clock};
use gpuprof_record::{CallKind, Module, Notice};
use gpuprof_writer::events::{Event, LoadedModule, Passage, SymbolHash};
use gpuprof_writer::order::Order;
use object::Endianness;
use object::elf::FileHeader64;
use object::read::elf::FileHeader;

use super::state::Cuda;
use super::{checksum, memory, thread};

/// # Safety
/// `data` is what CUPTI passed with this id.
pub unsafe fn on_resource(aside: Aside, cuda: &'static Cuda, id: ResourceId, data: &ResourceData) {
    // SAFETY: the id says which struct the descriptor is, and only that one is asked for.
    let (module, graph) = unsafe {
        (
            || data.descriptor.cast::<ModuleResourceData>().as_ref(),
            || data.descriptor.cast::<GraphData>().as_ref(),
        )
    };
    let event = match id {
        ResourceId::CU_INIT_FINISHED if !cuda.switches.is_over() => {
            return before_first_context(aside, cuda);
        }
        ResourceId::CONTEXT_DESTROY_STARTING => {
            memory::context_ending(aside, cuda, data.context);
            let caller = thread::existing().map(|thread| &thread.caller);
            if let Some(thread) = thread::existing() {
                // The driver has awaited its kernels.
                let order = Order::context_ended(thread.id, data.context.0, clock::now_ns());
                if thread.lane.push(Passage::Order(order)).is_err() {
                    cuda.recorder.inbox.queues.lose_passage();
                }
            }
            return thread::ignoring_calls(|| {
                cuda.samplers.context_ending(aside, caller, data.context)
            });
        }
        ResourceId::MODULE_LOADED => module().and_then(|module| loaded(aside, cuda, module)),
        ResourceId::MODULE_UNLOAD_STARTING => {
            cuda.samplers.module_unloaded();
            module().map(|module| Event::ModuleUnloaded {
                id: module.module_id,
                time_ns: clock::now_ns(),
            })
        }
        ResourceId::GRAPHNODE_CREATED => node_created(aside, cuda, graph()),
        ResourceId::GRAPHNODE_CLONED => graph().and_then(|graph| node_cloned(cuda, graph)),
        _ => None,
    };
    if let Some(event) = event {
        cuda.recorder.inbox.queues.send(event);
    }
}

fn before_first_context(aside: Aside, cuda: &Cuda) {
    let options = cuda.recorder.options;
    if options.hardware_timestamps
        && let Err(error) = cuda.cupti.enable_hardware_timestamps()
    {
        cuda.recorder.note(
            aside,
            Notice::NoHardwareTimestamps {
                error: error.to_string(),
            },
        );
    }
    if options.no_migrations {
        cuda.untraced_migrations.set(Notice::MigrationsOff).ok();
    } else if let Err(error) = trace_migrations(cuda.cupti) {
        let error = error.to_string();
        cuda.untraced_migrations
            .set(Notice::MigrationsUntraced { error })
            .ok();
    }
}

fn trace_migrations(cupti: Cupti) -> cupti_sys::Result<()> {
    cupti.configure_unified_memory(&[
        UnifiedMemoryKind::BYTES_TRANSFER_HTOD,
        UnifiedMemoryKind::BYTES_TRANSFER_DTOH,
        UnifiedMemoryKind::BYTES_TRANSFER_DTOD,
    ])?;
    cupti.enable_activity(ActivityKind::UNIFIED_MEMORY_COUNTER)
}

fn loaded(aside: Aside, cuda: &Cuda, data: &ModuleResourceData) -> Option<Event> {
    cuda.samplers.module_loading(aside.into());
    // SAFETY: CUPTI gives the cubin's bytes for the length of the callback.
    let cubin = unsafe { std::ptr::slice_from_raw_parts(data.cubin, data.cubin_size).as_ref() }?;
    let crc = checksum::of(cubin);
    let sections = section_names(cubin).unwrap_or_default();
    let debug_info = sections.contains(&b".nv_debug_info_reg_sass".as_slice());
    let mut debug_forced = false;
    if let Some(thread) = thread::existing() {
        thread.loaded.set((thread.loaded.get().0 + 1, crc));
        let forced = thread.forced.borrow();
        debug_forced = debug_info && forced.iter().flatten().any(Pending::forces_debug_info);
    }
    if debug_forced {
        cuda.jit.add_debug_build(aside, crc);
    }
    Some(Event::ModuleLoaded(Box::new(LoadedModule {
        id: data.module_id,
        time_ns: clock::now_ns(),
        module: Module {
            crc,
            debug_info,
            debug_forced,
        },
        symbols: sections
            .iter()
            .filter_map(|name| name.strip_prefix(b".text."))
            .map(SymbolHash::of)
            .collect(),
        aliases: checksum::aliases(cuda.cupti, cubin),
        cubin: if cuda.samplers.wants_cubins() {
            cubin.to_vec()
        } else {
            Vec::new()
        },
    })))
}

fn section_names(cubin: &[u8]) -> object::Result<Vec<&[u8]>> {
    let header = FileHeader64::<Endianness>::parse(cubin)?;
    let endian = header.endian()?;
    let sections = header.sections(endian, cubin)?;
    sections
        .iter()
        .map(|section| sections.section_name(endian, section))
        .collect()
}

/// A launch, a copy or an allocation that makes a node is being captured, not run.
fn node_created(aside: Aside, cuda: &Cuda, graph: Option<&GraphData>) -> Option<Event> {
    let kind = graph.map(|graph| graph.node_type);
    if kind == Some(GraphNodeType::CONDITIONAL) {
        cuda.recorder.note(aside, Notice::ConditionalGraph);
    }
    if kind == Some(GraphNodeType::MEM_ALLOC) {
        cuda.recorder.note(aside, Notice::GraphMemoryUncounted);
    }
    let thread = thread::existing()?;
    let mut nodes = thread.nodes.get();
    nodes.all = nodes.all.saturating_add(1);
    nodes.kernels = nodes
        .kernels
        .saturating_add((kind == Some(GraphNodeType::KERNEL)).into());
    nodes.nested |= matches!(
        kind,
        None | Some(GraphNodeType::GRAPH | GraphNodeType::CONDITIONAL)
    );
    thread.nodes.set(nodes);
    let mut call = thread.call.get().filter(|call| {
        matches!(
            call.kind,
            Some(CallKind::Launch | CallKind::AsyncCopy | CallKind::Allocation)
        )
    })?;
    call.kind = Some(CallKind::GraphBuild);
    thread.call.set(Some(call));
    // SAFETY: the node was just created.
    let node = unsafe { cuda.cupti.graph_node_id(graph?.node) }.ok()?;
    Some(Event::NodeCaptured {
        node,
        stack: call.stack?,
        range: call.range.filter(|_| cuda.recorder.options.pytorch),
    })
}

/// Instantiating a graph clones its nodes, and activity records name the clones.
fn node_cloned(cuda: &Cuda, graph: &GraphData) -> Option<Event> {
    // SAFETY: both nodes are live during the callback.
    let [node, original] = [graph.node, graph.original_node]
        .map(|node| unsafe { cuda.cupti.graph_node_id(node) }.ok());
    Some(Event::NodeCloned {
        node: node?,
        original: original?,
    })
}

/// # Safety
/// `data` is what CUPTI passed.
pub unsafe fn on_fatal_error(aside: Aside, cuda: &Cuda, data: &StateData) {
    let message = if data.message.is_null() {
        c""
    } else {
        // SAFETY: the message is a C string.
        unsafe { CStr::from_ptr(data.message) }
    };
    cuda.recorder.note(
        aside,
        Notice::CuptiStopped {
            error: format!("{} {}", data.status, message.to_string_lossy())
                .trim_end()
                .into(),
        },
    );
}
