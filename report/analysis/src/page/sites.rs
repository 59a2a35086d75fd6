//! The lines of host code that the report names, and where its rows lead.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::{FrameId, StackId};
use gpuprof_report_types::Report;
use gpuprof_report_types::page::{Places, Site};
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{add, total};

use super::leads;
use super::sources::Files;
use crate::context::Context;

/// The heaviest, beside those of findings, slow steps and late ranks.
const MOST_SITES: usize = 1_000;

pub fn places<'a>(cx: &Context<'a>, report: &Report, files: &mut Files<'a, '_>) -> Places {
    let blamed = blamed_frames(cx, report);
    let stacks = stacks_by_site(cx);
    let mut ranked: Vec<_> = stacks.iter().collect();
    ranked.sort_by_cached_key(|&(frame, stacks)| {
        Reverse((blamed.contains(&frame.0), total(stacks.values().copied())))
    });
    let site = |(&frame, stacks): (&FrameId, &BTreeMap<StackId, u64>)| {
        let site = Site {
            place: files.host_place(&cx.profile[frame]),
            idle: Vec::new(),
            stack: stacks.iter().max_by_key(|&(_, ns)| ns).map(|(id, _)| id.0),
        };
        (frame.0, site)
    };
    let mut sites: BTreeMap<u32, Site> = ranked.into_iter().take(MOST_SITES).map(site).collect();
    add_idle(cx, &mut sites);
    Places {
        sites,
        findings: leads::of(cx, report, &report.findings, cx.profile.steps.main_phase()),
        call_sites: (report.call_sites.iter())
            .map(|site| site.frame.as_ref().map(|frame| frame.id))
            .collect(),
        idle_causes: report.idle_causes.iter().map(|row| row.frame).collect(),
        waiting_lines: report.waiting_lines.iter().map(|row| row.frame).collect(),
    }
}

fn blamed_frames(cx: &Context, report: &Report) -> BTreeSet<u32> {
    let of_phases = report.phases.iter().flat_map(|phase| &phase.findings);
    let findings = report.findings.iter().chain(of_phases);
    let slow = cx.profile.steps.phases.iter().flat_map(|phase| &phase.slow);
    let late = (report.rank_comparison.iter()).flat_map(|ranks| &ranks.late_steps);
    (findings.filter_map(|finding| finding.frame))
        .chain(slow.filter_map(|step| Some(cx.labels.site(step.difference?.stack)?.0)))
        .chain(late.filter_map(|step| step.frame))
        .collect()
}

/// The time of each stack in GPU work, in CUDA calls and in GPU idle time.
fn stacks_by_site(cx: &Context) -> BTreeMap<FrameId, BTreeMap<StackId, u64>> {
    let profile = cx.profile;
    let work = profile.work.iter().filter_map(|work| {
        let site = &profile[work.site?];
        Some((site.captured_by.or(site.stack), work.durations.total_ns))
    });
    let calls = profile.sites.iter().map(|site| (site.stack, site.host_ns));
    let idle = profile.idle.iter().map(|row| (row.stack, row.idle_ns));
    let mut sites = BTreeMap::<FrameId, BTreeMap<StackId, u64>>::new();
    for (stack, ns) in work.chain(calls).chain(idle) {
        if let Some((frame, stack)) = cx.labels.site(stack).zip(stack) {
            add(
                sites.entry(frame).or_default().entry(stack).or_default(),
                ns,
            );
        }
    }
    sites
}

fn add_idle(cx: &Context, sites: &mut BTreeMap<u32, Site>) {
    for row in &cx.profile.idle {
        let frame = cx.labels.site(row.stack);
        let Some(Site { idle, .. }) = frame.and_then(|frame| sites.get_mut(&frame.0)) else {
            continue;
        };
        let cause = row.cause.describe();
        match idle.iter_mut().find(|(own, _)| *own == cause) {
            Some((_, ns)) => add(ns, row.idle_ns),
            None => idle.push((cause, row.idle_ns)),
        }
    }
    for site in sites.values_mut() {
        site.idle.order_by_key(|&(_, ns)| Reverse(ns));
    }
}
