//! What each line of host code launched.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_model::{Durations, FrameId, Kernel, KernelId, Profile, Samples, Work};
use gpuprof_report_types::{CallSite, HotLine, KernelLine, Shared, SiteKernel, Text};
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::total;
use rustc_hash::FxHashMap;

use crate::callers::Caller;
use crate::context::Context;
use crate::labels::Labels;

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

pub fn by_call_site(labels: &Labels) -> Vec<SiteWork> {
    let profile = labels.profile;
    let mut rows = BTreeMap::<_, (SiteWork, BTreeMap<KernelId, Caller>)>::new();
    for work in &profile.work {
        // The line that captured a graph's node says more than the one that replays them all.
        let stack = work
            .site
            .and_then(|site| profile[site].captured_by.or(profile[site].stack));
        let frame = labels.site(stack);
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
            .order_by_key(|(_, launches)| Reverse(launches.total_ns));
        row.hot_lines.order_by_key(|&(.., ns)| Reverse(ns));
        row
    };
    let mut rows: Vec<SiteWork> = rows.into_values().map(finish).collect();
    rows.order_by_key(|row| Reverse((row.all.total_ns, row.all.count)));
    rows
}

fn add_hot_lines(profile: &Profile, row: &mut SiteWork, id: KernelId, caller: &Caller) {
    let (times, estimated) = line_times(&profile[id], caller);
    row.estimated |= estimated;
    (row.hot_lines).extend(times.into_iter().map(|(line, ns)| (id, line, ns)));
}

/// A caller's GPU time by the kernel's lines, and whether that is an estimate.
pub fn line_times(kernel: &Kernel, caller: &Caller) -> (Vec<(usize, u64)>, bool) {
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
    let estimated = !exact && !lines.is_empty() && caller.launches.count < kernel.launches.count;
    let time_ns = |samples: Samples| {
        (caller.launches.total_ns as f64 * samples.share_of(whole).value).round() as u64
    };
    let times = lines.into_iter().map(|(line, own)| (line, time_ns(own)));
    (times.collect(), estimated)
}

pub fn section(cx: &Context) -> Vec<CallSite> {
    let names: Vec<[Text; 2]> = (cx.profile.kernels.iter())
        .map(|kernel| [&*kernel.id, &*kernel.name].map(Text::from))
        .collect();
    // Every caller of a kernel names every line of it.
    let mut lines = FxHashMap::default();
    let mut hot_line = |(id, line, gpu_time_ns): (KernelId, usize, u64)| {
        let line = lines.entry((id, line)).or_insert_with(|| {
            let place = &cx.profile[id].lines[line].place;
            Shared::new(KernelLine {
                kernel: names[id.index()][0].clone(),
                file: (&place.file).into(),
                line: place.line,
                place: cx.labels.files.place(&cx.profile[id], place),
            })
        });
        HotLine {
            line: line.clone(),
            gpu_time_ns,
        }
    };
    let kernel = |(id, launches): &(KernelId, Durations)| {
        let [id, name] = names[id.index()].clone();
        SiteKernel {
            id,
            name,
            launches: launches.count,
            gpu_time_ns: launches.measured_ns(),
        }
    };
    let row = |site: SiteWork| {
        let frame = site.frame.map(|id| cx.labels.frame(id).clone());
        CallSite {
            label: frame
                .as_ref()
                .map_or("unknown caller", |frame| &frame.label)
                .into(),
            frame,
            borrowed: site.borrowed,
            gpu_time_ns: site.all.measured_ns(),
            share: cx.share_of_work(&site.all),
            launches: total(site.kernels.iter().map(|(_, launches)| launches.count)),
            transfers: site.transfers.count,
            kernels: site.kernels.iter().map(kernel).collect(),
            hot_lines_estimated: site.estimated,
            hot_lines: site.hot_lines.into_iter().map(&mut hot_line).collect(),
        }
    };
    by_call_site(&cx.labels).into_iter().map(row).collect()
}
