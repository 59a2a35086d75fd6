//! Who launched each kernel.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::{Durations, FrameId, Kernel, Profile, SiteId, StackId};
use gpuprof_report_types as types;
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::ratio;

use crate::context::Context;
use crate::distinct;
use crate::work::kernel_work;

/// The launches of one kernel from one stack.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Caller {
    /// `None` when no stack was taken.
    pub stack: Option<StackId>,
    /// For a kernel in a graph: the stack that captured it.
    pub captured_by: Option<StackId>,
    pub launches: Durations,
    pub sites: BTreeSet<SiteId>,
}

/// By [`KernelId::index`]. A kernel's callers add up to its launches and GPU time.
pub fn callers(profile: &Profile) -> Vec<Vec<Caller>> {
    // Stacks that differ only in what was folded away are one caller.
    let shown = |stack: Option<StackId>| {
        stack.map(|stack| (&profile[stack].frames, profile[stack].borrowed))
    };
    let mut by_kernel = vec![BTreeMap::<_, Caller>::new(); profile.kernels.len()];
    for (kernel, work) in kernel_work(profile) {
        let (stack, captured_by) = work.site.map_or((None, None), |site| {
            (profile[site].stack, profile[site].captured_by)
        });
        let caller = by_kernel[kernel.index()]
            .entry((shown(stack), shown(captured_by)))
            .or_insert_with(|| Caller {
                stack,
                captured_by,
                ..Caller::default()
            });
        caller.launches.merge(&work.durations);
        caller.sites.extend(work.site);
    }
    let ranked = |callers: BTreeMap<_, Caller>| {
        let mut callers: Vec<Caller> = callers.into_values().collect();
        callers.order_by_key(|caller| Reverse((caller.launches.total_ns, caller.launches.count)));
        callers
    };
    by_kernel.into_iter().map(ranked).collect()
}

pub fn section(cx: &Context, kernel: &Kernel, callers: &[Caller]) -> Vec<types::Caller> {
    let row = |(caller, label): (&Caller, String)| {
        let (stack, time_ns) = (
            caller.stack.map(|id| &cx.profile[id]),
            caller.launches.measured_ns(),
        );
        types::Caller {
            label,
            stack: cx.stack(caller.stack),
            captured_by: caller.captured_by.map(|id| cx.stack(Some(id))),
            borrowed: stack.is_some_and(|stack| stack.borrowed > 0),
            truncated: stack.is_some_and(|stack| stack.truncated),
            launches: caller.launches.count,
            gpu_time_ns: time_ns,
            share: time_ns.map(|ns| ratio(ns, kernel.launches.total_ns)),
        }
    };
    callers.iter().zip(labels(cx, callers)).map(row).collect()
}

/// What joins a telling frame to a label: one outside the call site, one inside it, and one of the
/// stack that replays a graph.
const JOINTS: [&str; 3] = [" ← ", " → ", ", replayed in "];
/// Callers that this many frames do not tell apart are numbered.
const MOST_TELLING: usize = 2;

/// Each one's call site, and where that is shared, the nearest frames in which their stacks differ.
fn labels(cx: &Context, callers: &[Caller]) -> Vec<String> {
    let frames = |stack: Option<StackId>| stack.map_or(&[][..], |id| &cx.profile[id].frames);
    let (mut labels, mut sides) = (Vec::new(), Vec::new());
    for caller in callers {
        let stack = caller.captured_by.or(caller.stack);
        let (own, site) = (frames(stack), cx.labels.site(stack));
        let at = own
            .iter()
            .rposition(|&frame| site.is_none_or(|site| site == frame));
        labels.push(
            at.map_or("no stack was taken", |at| &cx.labels.frame(own[at]).label)
                .to_owned(),
        );
        let (outer, inner) = at.map_or((own, own), |at| (&own[..at], &own[at + 1..]));
        sides.push([outer, inner, frames(caller.captured_by.and(caller.stack))]);
    }
    let nth = |caller: usize, side: usize, step: usize| -> Option<FrameId> {
        let mut frames = sides[caller][side].iter().copied();
        if side == 1 {
            frames.nth(step)
        } else {
            frames.nth_back(step)
        }
    };
    let alike = distinct::alike(&labels).into_iter();
    let mut pending: Vec<_> = alike.map(|group| (group, 0, 0, 0)).collect();
    while let Some((mut group, side, step, told)) = pending.pop() {
        if group.len() < 2 || side == JOINTS.len() || told == MOST_TELLING {
            continue;
        }
        let key = |&caller: &usize| nth(caller, side, step);
        let first = key(&group[0]);
        if group.iter().all(|caller| key(caller) == first) {
            let (side, step) = first.map_or((side + 1, 0), |_| (side, step + 1));
            pending.push((group, side, step, told));
            continue;
        }
        group.order_by_key(key);
        for part in group.chunk_by(|a, b| key(a) == key(b)) {
            if let Some(frame) = key(&part[0]) {
                let more = format!("{}{}", JOINTS[side], cx.labels.frame(frame).label);
                part.iter().for_each(|&caller| labels[caller] += &more);
            }
            pending.push((part.to_vec(), side, step + 1, told + 1));
        }
    }
    distinct::number(&mut labels);
    labels
}
