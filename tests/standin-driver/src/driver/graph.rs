//! Stream capture and graphs. A graph is a chain of nodes in the order of their capture.

use super::call::OutHandle;
use super::schedule::wait_for_room;
use crate::cupti::callbacks;
use crate::ffi::{INVALID_VALUE, Outcome, Ptr};
use crate::gpu::{Graph, Stream, gpu};
use crate::handles::Handle;
use crate::ids::{Resource, node_handle, node_id};
use crate::process::{Harm, fail};
use crate::settings::SETTINGS;
use crate::work::Work;
use crate::{caller, catalog};

const ILLEGAL_STATE: i32 = 401;
const CAPTURE_UNSUPPORTED: i32 = 900;
const CAPTURE_INVALIDATED: i32 = 901;

const ALLOCATION_NODE: u32 = 10;
const CONDITIONAL_NODE: u32 = 13;

/// `CUpti_GraphData`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct GraphData {
    pub graph: Handle,
    pub original_graph: Handle,
    pub node: Handle,
    pub original_node: Handle,
    pub node_type: u32,
    pub dependency: Handle,
    pub executable: Handle,
}

impl GraphData {
    pub fn announce(&self, what: Resource) {
        callbacks::resource(what, caller::context(), Handle::NULL, self);
    }
}

fn node_type(work: &Work) -> u32 {
    match work {
        Work::Kernel { .. } => 0,
        Work::Fill { .. } => 2,
        _ => 1,
    }
}

fn announce_node(data: GraphData) {
    GraphData {
        node: Handle::NULL,
        ..data
    }
    .announce(Resource::NodeCreateStarting);
    data.announce(Resource::NodeCreated);
}

pub fn create(nodes: Vec<Work>) -> (Handle, u32) {
    let mut gpu = gpu();
    let id = gpu.graph_ids.take();
    let graph = gpu.graphs.add(Graph {
        id,
        nodes,
        invalidated: false,
        recaptured: None,
    });
    drop(gpu);
    GraphData {
        graph,
        ..GraphData::default()
    }
    .announce(Resource::GraphCreated);
    (graph, id)
}

/// A recapture must bring the same kinds of node in the same order, and creates none.
fn replace_node(graph: &mut Graph, index: usize, work: Work) -> Outcome {
    graph.recaptured = Some(index + 1);
    match graph.nodes.get_mut(index) {
        Some(node) if node_type(node) == node_type(&work) => *node = work,
        _ => graph.invalidated = true,
    }
    if graph.invalidated {
        Err(CAPTURE_INVALIDATED)
    } else {
        Ok(())
    }
}

pub fn add_node(graph: Handle, work: Work) -> Outcome {
    if let Ok(graph) = gpu().graphs.get(graph)
        && let Some(index) = graph.recaptured
    {
        return replace_node(graph, index, work);
    }
    let node = gpu().graphs.get(graph).map(|graph| {
        graph.nodes.push(work);
        node_handle(graph.id, graph.nodes.len() - 1)
    })?;
    announce_node(GraphData {
        graph,
        node,
        node_type: node_type(&work),
        ..GraphData::default()
    });
    Ok(())
}

/// A sync spoils the captures of the streams that it covers. From a tool's callback, it fails the test.
pub fn refuse_sync_in_capture(covers: impl Fn(&Stream) -> bool) -> Outcome {
    let mut gpu = gpu();
    let mut outcome = Ok(());
    for stream in gpu
        .streams
        .matching(|stream| stream.capture.is_some() && covers(stream))
    {
        if caller::in_callback() {
            fail(
                Harm::RuinedCapture,
                "a callback synchronized during a stream capture",
            );
        }
        let graph = gpu.streams.get(stream)?.capture.unwrap_or_default();
        gpu.graphs.get(graph)?.invalidated = true;
        outcome = Err(CAPTURE_UNSUPPORTED);
    }
    outcome
}

fn capture_of(stream: Handle) -> Outcome<(Handle, Option<Handle>)> {
    let mut gpu = gpu();
    let stream = gpu.resolve_stream(stream)?;
    Ok((stream, gpu.streams.get(stream)?.capture))
}

/// In a capture, tells of an allocation's node. The graph does not keep it.
pub fn announce_allocation(stream: Handle) -> Outcome {
    if let Some(graph) = capture_of(stream)?.1 {
        let node = (gpu().graphs.get(graph)).map(|it| node_handle(it.id, it.nodes.len()))?;
        announce_node(GraphData {
            graph,
            node,
            node_type: ALLOCATION_NODE,
            ..GraphData::default()
        });
    }
    Ok(())
}

fn begin_capture(stream: Handle, graph: impl FnOnce() -> Outcome<Handle>) -> Outcome {
    let (stream, None) = capture_of(stream)? else {
        return Err(ILLEGAL_STATE);
    };
    if gpu().context(caller::context())?.default_stream == stream {
        return Err(CAPTURE_UNSUPPORTED);
    }
    let graph = graph()?;
    let mut gpu = gpu();
    gpu.streams.get(stream)?.capture = Some(graph);
    gpu.open_captures += 1;
    Ok(())
}

fn end_capture(stream: Handle) -> Outcome<Handle> {
    let graph = capture_of(stream)?.1.ok_or(ILLEGAL_STATE)?;
    let mut gpu = gpu();
    for stream in gpu.streams.matching(|stream| stream.capture == Some(graph)) {
        gpu.streams.get(stream)?.capture = None;
    }
    gpu.open_captures -= 1;
    let captured = gpu.graphs.get(graph)?;
    let replaced = captured.recaptured.take();
    captured.invalidated |= replaced.is_some_and(|count| count != captured.nodes.len());
    let captured = captured.clone();
    drop(gpu);
    if SETTINGS.conditional_turns != 0 {
        let node = node_handle(captured.id, captured.nodes.len());
        announce_node(GraphData {
            graph,
            node,
            node_type: CONDITIONAL_NODE,
            ..GraphData::default()
        });
    }
    if captured.invalidated {
        Err(CAPTURE_INVALIDATED)
    } else {
        Ok(graph)
    }
}

/// Kernel records carry the ids of the clone made here, not those of the captured graph.
fn instantiate(original_graph: Handle) -> Outcome<Handle> {
    let original = gpu().graphs.get(original_graph)?.clone();
    let (graph, id) = create(original.nodes.clone());
    for (index, work) in original.nodes.iter().enumerate() {
        let data = GraphData {
            graph,
            node: node_handle(id, index),
            node_type: node_type(work),
            ..GraphData::default()
        };
        announce_node(data);
        GraphData {
            original_graph,
            original_node: node_handle(original.id, index),
            ..data
        }
        .announce(Resource::NodeCloned);
    }
    let data = GraphData {
        graph: original_graph,
        ..GraphData::default()
    };
    data.announce(Resource::ExecutableCreateStarting);
    GraphData {
        executable: graph,
        ..data
    }
    .announce(Resource::ExecutableCreated);
    Ok(graph)
}

fn launch(executable: Handle, stream: Handle) -> Outcome {
    let mut gpu = gpu();
    let (stream, graph) = (
        gpu.resolve_stream(stream)?,
        gpu.graphs.get(executable)?.clone(),
    );
    let mut held_until_ns = 0;
    for (index, &work) in graph.nodes.iter().enumerate() {
        held_until_ns = held_until_ns.max(gpu.schedule(stream, work, node_id(graph.id, index))?);
    }
    // The later turns of a conditional node take their time and leave no record.
    let turn_ns: u64 = graph.nodes.iter().map(Work::duration_ns).sum();
    let end_ns = gpu.streams.get(stream)?.busy_until_ns
        + turn_ns * SETTINGS.conditional_turns.saturating_sub(1);
    gpu.hold(stream, end_ns)?;
    drop(gpu);
    wait_for_room(held_until_ns);
    Ok(())
}

fn destroy(what: Resource, handle: Handle, data: GraphData) -> Outcome {
    gpu().graphs.get(handle)?;
    data.announce(what);
    gpu().graphs.remove(handle).map(drop)
}

driver_api! {
    Active cuStreamBeginCapture_v2 = 539 | cuStreamBeginCapture_v2_ptsz = 540 => (stream: Handle, _mode: u32) {
        begin_capture(stream, || Ok(create(Vec::new()).0))
    }
    Active cuStreamBeginRecaptureToGraph = 846 | cuStreamBeginRecaptureToGraph_ptsz = 847 => (
        stream: Handle, _mode: u32, graph: Handle, on_mismatch: usize, _data: usize
    ) {
        if on_mismatch != 0 {
            return Err(catalog::refuse("a callback for cuStreamBeginRecaptureToGraph"));
        }
        begin_capture(stream, || {
            gpu().graphs.get(graph).or(Err(INVALID_VALUE))?.recaptured = Some(0);
            Ok(graph)
        })
    }
    Active cuStreamEndCapture = 497 | cuStreamEndCapture_ptsz = 498 => (stream: Handle, graph: OutHandle) { graph.set(end_capture(stream)?) }
    Query cuStreamIsCapturing = 499 | cuStreamIsCapturing_ptsz = 500 => (stream: Handle, status: Ptr<u32>) {
        status.set(capture_of(stream)?.1.is_some().into())
    }
    Active cuGraphInstantiateWithFlags = 643 => (executable: OutHandle, graph: Handle, _flags: u64) { executable.set(instantiate(graph)?) }
    Active cuGraphInstantiate = 513 | cuGraphInstantiate_v2 = 578 => (
        executable: OutHandle, graph: Handle, _error_node: usize, _log: usize, _log_size: usize
    ) {
        executable.set(instantiate(graph)?)
    }
    Active cuGraphLaunch = 514 | cuGraphLaunch_ptsz = 515 => (executable: Handle, stream: Handle) { launch(executable, stream) }
    Active cuGraphUpload = 580 => (executable: Handle, _stream: Handle) { gpu().graphs.get(executable).map(drop) }
    Active cuGraphDestroy = 517 => (graph: Handle) {
        destroy(Resource::GraphDestroyStarting, graph, GraphData { graph, ..GraphData::default() })
    }
    Active cuGraphExecDestroy = 516 => (executable: Handle) {
        destroy(Resource::ExecutableDestroyStarting, executable, GraphData { executable, ..GraphData::default() })
    }
}
