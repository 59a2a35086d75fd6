//! The join of host and GPU: who launched each kernel, and what each line of host code launched.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::{Durations, FrameId, KernelId, Profile, Samples, SiteId, StackId, Work};

use super::{call_site, kernel_work};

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
        callers.sort_by_key(|caller| Reverse((caller.launches.total_ns, caller.launches.count)));
        callers
    };
    by_kernel.into_iter().map(ranked).collect()
}

/// The GPU work that one line of host code caused.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SiteWork {
    /// `None` for work with no stack.
    pub frame: Option<FrameId>,
    /// Some of it was launched by another thread while this line waited, as in a backward pass.
    pub borrowed: bool,
    /// Kernels and transfers together.
    pub all: Durations,
    pub transfers: Durations,
    pub kernels: Vec<(KernelId, Durations)>,
    /// Device lines, as positions in their kernel's `lines`, with the GPU time that each stands for.
    pub hot_lines: Vec<(KernelId, usize, u64)>,
    /// A kernel with lines has other callers too, and its samples are divided by GPU time.
    pub estimated: bool,
}

pub fn by_call_site(profile: &Profile) -> Vec<SiteWork> {
    let mut frames: BTreeMap<Option<StackId>, Option<FrameId>> = BTreeMap::new();
    let mut rows = BTreeMap::<_, (SiteWork, BTreeMap<KernelId, Caller>)>::new();
    for work in &profile.work {
        // The line that captured a graph's node says more than the one that replays them all.
        let stack = work
            .site
            .and_then(|site| profile[site].captured_by.or(profile[site].stack));
        let frame = *frames
            .entry(stack)
            .or_insert_with(|| call_site(profile, stack));
        let (row, kernels) = rows.entry(frame).or_default();
        row.frame = frame;
        row.borrowed |= stack.zip(frame).is_some_and(|(stack, frame)| {
            profile[stack].frames[..profile[stack].borrowed].contains(&frame)
        });
        row.all.merge(&work.durations);
        match profile[work.shape].work {
            Work::Kernel(kernel, _) => {
                let caller = kernels.entry(kernel).or_default();
                caller.launches.merge(&work.durations);
                caller.sites.extend(work.site);
            }
            Work::Transfer(..) => row.transfers.merge(&work.durations),
        }
    }
    let finish = |(mut row, kernels): (SiteWork, BTreeMap<KernelId, Caller>)| {
        for (kernel, caller) in kernels {
            add_hot_lines(profile, &mut row, kernel, &caller);
            row.kernels.push((kernel, caller.launches));
        }
        row.kernels
            .sort_by_key(|(_, launches)| Reverse(launches.total_ns));
        row.hot_lines.sort_by_key(|&(.., ns)| Reverse(ns));
        row
    };
    let mut rows: Vec<SiteWork> = rows.into_values().map(finish).collect();
    rows.sort_by_key(|row| Reverse((row.all.total_ns, row.all.count)));
    rows
}

fn add_hot_lines(profile: &Profile, row: &mut SiteWork, id: KernelId, caller: &Caller) {
    let kernel = &profile[id];
    let exact = kernel
        .instructions
        .values()
        .any(|instruction| !instruction.by_site.is_empty());
    let (mut lines, mut whole) = (BTreeMap::<usize, Samples>::new(), Samples::default());
    for instruction in kernel.instructions.values() {
        let own = instruction
            .by_site
            .iter()
            .filter(|(site, _)| caller.sites.contains(site));
        let samples = if exact {
            own.map(|(_, &samples)| samples).sum()
        } else {
            instruction.stalls.total()
        };
        whole.merge(samples);
        if let Some(line) = instruction.line.filter(|_| samples.count > 0) {
            lines.entry(line).or_default().merge(samples);
        }
    }
    row.estimated |= !exact && !lines.is_empty() && caller.launches.count < kernel.launches.count;
    let time_ns = |samples: Samples| {
        (caller.launches.total_ns as f64 * samples.share_of(whole).value).round() as u64
    };
    row.hot_lines.extend(
        lines
            .into_iter()
            .map(|(line, samples)| (id, line, time_ns(samples))),
    );
}
