//! Takes a tape's steps in order and in real time, each on a thread that stands for the taped one.

use super::calls::{OpenCall, Recent};
use crate::caller;
use crate::clock::{now_ns, sleep_until};
use crate::cupti::{activity, callbacks};
use crate::driver::graph::{self, GraphData};
use crate::driver::{context, device, module};
use crate::gpu::gpu;
use crate::handles::Handle;
use crate::ids::{self, Resource};
use crate::tape::steps::{Action, Step, Tape};
use crate::tape::{SAMPLES, SETUP, SHIFT_NS, shifted};
use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex};

/// A sleep overshoots by about this much, so the end of each wait is spun.
const SPIN_NS: u64 = 100_000;

const CONTEXT_CREATED: u32 = Resource::ContextCreated as u32;
const CONTEXT_DESTROYED: u32 = Resource::ContextDestroyStarting as u32;
const STREAM_CREATED: u32 = Resource::StreamCreated as u32;
const INIT_FINISHED: u32 = Resource::InitFinished as u32;
const MODULE_UNLOADED: u32 = Resource::ModuleUnloadStarting as u32;
const GRAPH_CREATED: u32 = Resource::GraphCreated as u32;
const NODE_CREATED: u32 = Resource::NodeCreated as u32;
const NODE_CLONED: u32 = Resource::NodeCloned as u32;

/// The tape has no handles, so a resource event applies to the newest object of its kind.
#[derive(Default)]
struct Stage {
    next: usize,
    contexts: Vec<Handle>,
    modules: Vec<(u32, &'static [u8])>,
    graph: (Handle, u32),
    nodes: usize,
    recent: Recent,
}

fn wait_until(time_ns: u64) {
    sleep_until(time_ns.saturating_sub(SPIN_NS));
    while now_ns() < time_ns {
        std::hint::spin_loop();
    }
}

impl Stage {
    fn resource(&mut self, id: u32) {
        let current = caller::context();
        match id {
            // `cuInit` has announced it.
            INIT_FINISHED => {}
            CONTEXT_CREATED => self.contexts.extend(context::create(0)),
            CONTEXT_DESTROYED => drop(self.contexts.pop().map(context::destroy)),
            STREAM_CREATED => {
                let stream = gpu().add_stream(current);
                callbacks::resource(Resource::StreamCreated, current, stream, &());
            }
            MODULE_UNLOADED => {
                if let Some((id, cubin)) = self.modules.pop() {
                    module::announce(Resource::ModuleUnloadStarting, current, id, cubin);
                }
            }
            GRAPH_CREATED => (self.graph, self.nodes) = (graph::create(Vec::new()), 0),
            _ => {
                self.nodes += usize::from(id == NODE_CREATED);
                let ((graph, graph_id), index) = (self.graph, self.nodes.saturating_sub(1));
                let mut data = GraphData {
                    graph,
                    node: ids::node_handle(graph_id, index),
                    ..GraphData::default()
                };
                if id == NODE_CLONED {
                    data.original_node = ids::node_handle(graph_id.saturating_sub(1), index);
                }
                callbacks::resource_by_id(id, current, Handle::NULL, &data);
            }
        }
    }

    fn take(&mut self, step: &'static Step, end_ns: u64, open: &mut Vec<OpenCall>) {
        context::set_current(self.contexts.last().copied().unwrap_or_default());
        match &step.action {
            Action::Enter(call) => {
                let mut call = OpenCall::new(call, &mut self.recent);
                call.enter();
                open.push(call);
            }
            Action::Exit => drop(open.pop().map(OpenCall::exit)),
            Action::Resource(id) => self.resource(*id),
            Action::Module { id, cubin } => {
                self.modules.push((*id, cubin));
                module::announce(Resource::ModuleLoaded, caller::context(), *id, cubin);
            }
            Action::Setup(setup) => *SETUP.lock().unwrap() = Some(setup),
            Action::Samples {
                pool,
                after_disable,
            } => SAMPLES.lock().unwrap()[usize::from(*after_disable)].absorb(pool.clone()),
            Action::Record(record) => {
                activity::record_taped(record, shifted(record.start_and_end_ns()[1].min(end_ns)))
            }
        }
    }
}

pub fn play(tape: &'static Tape) {
    *SETUP.lock().unwrap() = tape.steps.iter().find_map(|step| match &step.action {
        Action::Setup(setup) => Some(setup),
        _ => None,
    });
    if device::initialize().is_err() {
        return;
    }
    // What comes before the first context is played at once.
    let first_context = tape
        .steps
        .iter()
        .position(|step| matches!(step.action, Action::Resource(CONTEXT_CREATED)));
    let paced_from = first_context.unwrap_or(0);
    let stage = Stage {
        contexts: first_context
            .map_or_else(|| context::create(0).into_iter().collect(), |_| Vec::new()),
        ..Stage::default()
    };
    let (stage, turn) = (Mutex::new(stage), Condvar::new());

    let act = |thread: u32| {
        let mut open = Vec::new();
        let is_other = |index: usize| {
            tape.steps
                .get(index)
                .is_some_and(|step| step.thread.is_some_and(|owner| owner != thread))
        };
        let mut stage = stage.lock().unwrap();
        loop {
            if is_other(stage.next) {
                turn.notify_all();
                stage = turn
                    .wait_while(stage, |stage| is_other(stage.next))
                    .unwrap();
            }
            let Some(step) = tape.steps.get(stage.next) else {
                return turn.notify_all();
            };
            if stage.next == paced_from {
                SHIFT_NS.store(now_ns().wrapping_sub(step.time_ns), Relaxed);
            } else if stage.next > paced_from {
                wait_until(shifted(step.time_ns.min(tape.end_ns)));
            }
            stage.take(step, tape.end_ns, &mut open);
            stage.next += 1;
        }
    };
    let others: BTreeSet<_> = tape
        .steps
        .iter()
        .filter_map(|step| step.thread)
        .filter(|&thread| thread != tape.main_thread)
        .collect();
    std::thread::scope(|scope| {
        for thread in others {
            scope.spawn(move || act(thread));
        }
        act(tape.main_thread);
    });
    if !tape.steps.is_empty() {
        sleep_until(shifted(tape.end_ns));
    }
}
