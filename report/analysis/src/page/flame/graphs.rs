//! Grows each graph from the model's totals.

use std::collections::BTreeMap;

use gpuprof_model::{FrameKind, KernelId, ThreadState, Work};
use gpuprof_report_types::Report;
use gpuprof_report_types::page::FlameOption::{Blocked, Python, Ranges};
use gpuprof_report_types::page::{FlameGraph, FlameKind, FlameMode, FlameOption, Flames};

use super::labels::{FlameLabels, named};
use super::tree::Tree;
use crate::call_sites::line_times;
use crate::callers::Caller;
use crate::context::Context;
use crate::page::sources::Files;

pub fn graphs<'a>(cx: &Context<'a>, report: &Report, files: &mut Files<'a, '_>) -> Flames {
    let (profile, event) = (cx.profile, report.summary.host_event.as_deref());
    let (mut labels, mut graphs) = (FlameLabels::new(cx, files), Vec::new());
    let python = (
        Python,
        profile
            .frames
            .iter()
            .any(|frame| frame.kind == FrameKind::Python),
    );
    for options in sets(&[python, (Ranges, !profile.ranges.is_empty())]) {
        graphs.push(gpu(cx, &mut labels, &options));
    }
    for options in sets(&[python, (Blocked, event.is_none())]) {
        graphs.push(host(cx, &mut labels, &options, event));
    }
    for options in sets(&[python]) {
        graphs.push(idle(cx, &mut labels, &options));
    }
    Flames {
        labels: labels.all,
        graphs,
    }
}

/// Every set of the options that apply.
fn sets(options: &[(FlameOption, bool)]) -> Vec<Vec<FlameOption>> {
    let mut sets = vec![Vec::new()];
    for &(option, _) in options.iter().filter(|&&(_, applies)| applies) {
        let with: Vec<_> = sets
            .iter()
            .map(|set| [set, &[option][..]].concat())
            .collect();
        sets.extend(with);
    }
    sets
}

/// From host frames through kernels to device lines.
fn gpu(cx: &Context, labels: &mut FlameLabels, options: &[FlameOption]) -> FlameGraph {
    let profile = cx.profile;
    let mut tree = Tree::new(labels.add(named("all GPU work", FlameKind::Native)));
    let mut launched = BTreeMap::<(usize, KernelId), Caller>::new();
    for work in &profile.work {
        let site = work.site.map(|site| &profile[site]);
        // The line that captured a graph's node says more than the one that replays them all.
        let stack = site.and_then(|site| site.captured_by.or(site.stack));
        let range = site.and_then(|site| site.range);
        let mut path = labels.of_ranges(cx, range.filter(|_| options.contains(&Ranges)));
        path.extend(labels.of_stack(cx, stack, options.contains(&Python)));
        path.push(match profile[work.shape].work {
            Work::Kernel(kernel, _) => labels.of_kernel(kernel),
            Work::Transfer(kind, _) => labels.add(named(&kind.describe(), FlameKind::Transfer)),
        });
        let node = tree.add(work.durations.total_ns, path);
        if let Work::Kernel(kernel, _) = profile[work.shape].work {
            let caller = launched.entry((node, kernel)).or_default();
            caller.launches.merge(&work.durations);
            caller.sites.extend(work.site);
        }
    }
    for ((node, kernel), caller) in launched {
        let (times, estimated) = line_times(&profile[kernel], &caller);
        for (line, ns) in times {
            tree.divide(node, ns, labels.of_line(kernel, line), estimated);
        }
    }
    tree.finish(FlameMode::Gpu, options)
}

/// Summed over threads.
fn host(
    cx: &Context,
    labels: &mut FlameLabels,
    options: &[FlameOption],
    event: Option<&str>,
) -> FlameGraph {
    let mut tree = Tree::new(labels.add(named("all threads", FlameKind::Native)));
    let blocked = labels.add(named("blocked", FlameKind::Waiting));
    for total in &cx.profile.host {
        let is_blocked = total.state == ThreadState::Blocked;
        if !is_blocked || options.contains(&Blocked) {
            let mut path = labels.of_stack(cx, Some(total.stack), options.contains(&Python));
            path.extend(is_blocked.then_some(blocked));
            tree.add(event.map_or(total.time_ns, |_| total.samples), path);
        }
    }
    FlameGraph {
        event: event.map(String::from),
        ..tree.finish(FlameMode::Host, options)
    }
}

/// By cause, and then by host stack.
fn idle(cx: &Context, labels: &mut FlameLabels, options: &[FlameOption]) -> FlameGraph {
    let mut tree = Tree::new(labels.add(named("all idle time", FlameKind::Native)));
    for row in &cx.profile.idle {
        let mut path = vec![labels.add(named(row.cause.describe(), FlameKind::Waiting))];
        path.extend(labels.of_stack(cx, row.stack, options.contains(&Python)));
        tree.add(row.idle_ns, path);
    }
    tree.finish(FlameMode::Idle, options)
}
