//! The GPU work of each operator's range, and what its calls cost.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::{
    CallKind, Direction, Durations, GpuId, KernelId, Profile, RangeId, SiteId, StackId, Transfer,
    Work,
};
use gpuprof_terms::sum::add;

use super::call::Call;
use super::convolution::{self, Outputs};
use super::cost::Cost;
use super::precision::{Precision, width_of_type};
use super::tree::Tree;
use super::{attention, elementwise, gemm};

/// In the names of a product's kernels and types. Sparse operands take less work than their shapes say, and
/// complex or packed ones more.
const UNLIKE_THEIR_SHAPES: &[&str] = &[
    "sparse", "complex", "cgemm", "zgemm", "cf32", "cf64", "e2m1",
];

/// Work counts for the innermost operator alone.
#[derive(Default)]
pub struct Launched {
    pub work: Durations,
    pub gpus: BTreeSet<GpuId>,
    kernels: BTreeSet<KernelId>,
    /// The driver calls that asked for work, or had it captured.
    requests: u64,
    is_replayed: bool,
    /// Some of it is a copy that device memory does not bound.
    leaves_device: bool,
    /// The sizes of its copies within the device.
    copies: BTreeSet<u64>,
    pub cost: Cost,
    pub precision: Option<Precision>,
}

#[derive(Default)]
pub struct Sorted {
    pub by_range: BTreeMap<RangeId, Launched>,
    /// The work in no operator's range.
    pub by_stack: BTreeMap<StackId, Durations>,
    /// Of graphs whose capture was not seen.
    pub blind_graph_ns: u64,
}

pub fn sort(profile: &Profile, tree: &Tree) -> Sorted {
    let mut sorted = Sorted::default();
    let mut has_work = vec![false; profile.sites.len()];
    for total in &profile.work {
        let Some(id) = total.site else { continue };
        let site = &profile[id];
        has_work[id.index()] = true;
        let is_replayed = site.kind == CallKind::GraphLaunch;
        if is_replayed && site.captured_in.is_none() {
            add(&mut sorted.blind_graph_ns, total.durations.total_ns);
        }
        let Some(range) = tree.owner(site) else {
            if let Some(stack) = site.captured_by.or(site.stack) {
                sorted
                    .by_stack
                    .entry(stack)
                    .or_default()
                    .merge(&total.durations);
            }
            continue;
        };
        let (own, shape) = (
            sorted.by_range.entry(range).or_default(),
            &profile[total.shape],
        );
        own.work.merge(&total.durations);
        own.gpus.insert(shape.gpu);
        own.is_replayed |= is_replayed;
        match shape.work {
            Work::Kernel(kernel, _) => _ = own.kernels.insert(kernel),
            Work::Transfer(Transfer::Memset, _) => {}
            Work::Transfer(
                Transfer::Copy {
                    direction: Direction::DeviceToDevice,
                    ..
                },
                bytes,
            ) => _ = own.copies.insert(bytes),
            Work::Transfer(..) => own.leaves_device = true,
        }
    }
    for (id, site) in SiteId::all(profile) {
        let asks = match site.kind {
            CallKind::Launch | CallKind::GraphBuild => true,
            CallKind::GraphLaunch => false,
            _ => has_work[id.index()],
        };
        if asks && let Some(own) = tree.owner(site).and_then(|it| sorted.by_range.get_mut(&it)) {
            add(&mut own.requests, site.calls);
        }
    }
    add_idle_operators(profile, tree, &mut sorted.by_range);
    add_costs(profile, tree, &mut sorted.by_range);
    sorted
}

/// A product counts even where its kernel is missing. With no GPU work at all, every operator does.
fn add_idle_operators(profile: &Profile, tree: &Tree, rows: &mut BTreeMap<RangeId, Launched>) {
    for (id, range) in RangeId::all(profile).filter(|(_, range)| range.spans > 0) {
        let Some(call) = tree.call(id) else { continue };
        let parent = range.parent.and_then(|parent| tree.call(parent));
        let is_same_call = parent.is_some_and(|parent| parent.name == call.name);
        if !is_same_call && (profile.work.is_empty() || gemm::left_factor(call).is_some()) {
            rows.entry(id).or_default();
        }
    }
}

fn add_costs(profile: &Profile, tree: &Tree, rows: &mut BTreeMap<RangeId, Launched>) {
    let mut outputs = Outputs::default();
    for (id, range) in RangeId::all(profile) {
        if let Some(call) = tree.call(id) {
            outputs.learn(call, range.parent.and_then(|parent| tree.call(parent)));
        }
    }
    // An operator that hands its products on to another has none of its own. Children come last.
    let mut hands_on = BTreeSet::new();
    for (&id, own) in rows.iter_mut().rev() {
        if let Some(call) = tree
            .call(id)
            .filter(|_| !hands_on.contains(&id) && !own.leaves_device)
        {
            let names = own
                .kernels
                .iter()
                .map(|&kernel| &*profile[kernel].demangled);
            (own.cost, own.precision) = cost(call, &outputs, &names.collect::<Vec<_>>());
            if call.aten_name() == Some("copy_") {
                own.cost.bytes = own
                    .cost
                    .bytes
                    .filter(|_| own.copies.is_empty() || call.type_of(0).is_some());
                own.cost.bytes = own.cost.bytes.or(own.plain_copy_bytes());
            }
        }
        if own.cost.flops.is_some() || hands_on.contains(&id) {
            hands_on.extend(tree.parent(profile, id));
        }
    }
}

fn cost(call: &Call, outputs: &Outputs, kernels: &[&str]) -> (Cost, Option<Precision>) {
    let operand = call.type_of(gemm::left_factor(call).unwrap_or(0));
    let misleads = |name: &str| UNLIKE_THEIR_SHAPES.iter().any(|word| name.contains(word));
    if gemm::left_factor(call).is_some() && kernels.iter().copied().chain(operand).any(misleads) {
        return (Cost::default(), None);
    }
    let precision =
        (operand.and_then(Precision::of_type)).or_else(|| Precision::of_kernels(kernels));
    let width = operand.map_or(precision.map(Precision::width), width_of_type);
    let product = gemm::cost(call, width)
        .or_else(|| attention::cost(call))
        .or_else(|| convolution::cost(call, outputs, kernels));
    match product {
        Some(cost) => (cost, precision),
        None => {
            let cost = elementwise::cost(call, elementwise::width_in_names(kernels));
            (cost.unwrap_or_default(), None)
        }
    }
}

impl Launched {
    /// Read and written, where each call is the same copy by the driver.
    fn plain_copy_bytes(&self) -> Option<f64> {
        let is_plain = self.kernels.is_empty() && self.copies.len() == 1;
        Some(2.0 * *self.copies.first().filter(|_| is_plain)? as f64)
    }

    /// How many calls the timed work stands for, of a range that was entered `spans` times. A captured
    /// call runs at each replay, and the last calls of a window may not have run within it.
    pub fn timed_calls(&self, spans: u64) -> Option<f64> {
        let share = self.work.timed() as f64 / self.requests as f64;
        let share = if self.is_replayed {
            share
        } else {
            share.min(1.0)
        };
        // Calls of the same shape may have run on the CPU, and asked for nothing.
        let asking = spans.min(self.requests);
        (asking > 0 && self.work.total_ns > 0).then_some(asking as f64 * share)
    }

    /// How often it ran, where that is known.
    pub fn calls(&self, spans: u64) -> Option<u64> {
        match self.is_replayed {
            true => self.timed_calls(spans).map(|calls| calls.round() as u64),
            false => (spans > 0).then_some(spans),
        }
    }
}
