//! Where each finding can be seen.

use std::ops::Range;

use gpuprof_model::steps::Steps;
use gpuprof_model::{Gap, GpuId};
use gpuprof_report_types::page::Lead;
use gpuprof_report_types::{Finding, Report, Rule};

use crate::context::Context;

/// The findings of a phase, which is given by its position, lead to its own steps.
pub fn of(cx: &Context, report: &Report, found: &[Finding], phase: Option<usize>) -> Vec<Lead> {
    let steps = &cx.profile.steps;
    let typical = phase.map(|position| steps.phases[position].typical);
    let typical = typical.map(|at| (steps.loops[at.of_loop].gpu, steps[at].span()));
    let lead = |finding: &Finding| {
        let search = search(report, finding);
        let stretch = match finding.rule {
            Rule::StarvedGpu => telling_gap(cx, finding, phase).or(typical.clone()),
            _ => typical.clone().filter(|_| search.is_some()),
        };
        Lead {
            phase: phase.map(|position| report.phases[position].number),
            frame: finding.frame,
            search,
            gpu: stretch.as_ref().map(|(gpu, _)| gpu.0),
            stretch_ns: stretch.map(|(_, span)| (span.start, span.end)),
        }
    };
    found.iter().map(lead).collect()
}

fn search(report: &Report, finding: &Finding) -> Option<String> {
    match finding.rule {
        Rule::PageableCopies => Some("copy pageable".into()),
        Rule::TinyKernels => finding.kernel.clone(),
        Rule::SyncsInLoop => (report.waiting_lines.iter())
            .find(|line| line.blocks && line.frame == finding.frame)
            .map(|line| format!("{} {}", &*line.api, line.place)),
        _ => None,
    }
}

/// With a margin.
fn telling_gap(
    cx: &Context,
    finding: &Finding,
    phase: Option<usize>,
) -> Option<(GpuId, Range<u64>)> {
    let gpus = GpuId::all(cx.profile);
    let gaps = gpus.flat_map(|(id, gpu)| gpu.longest_gaps.iter().map(move |gap| (id, gap)));
    let (gpu, gap) = gaps
        .filter(|&(gpu, gap)| phase.is_none_or(|own| is_in(&cx.profile.steps, own, gpu, gap)))
        .max_by_key(|(_, gap)| {
            let is_own = cx.labels.site(gap.stack).map(|site| site.0) == finding.frame;
            (is_own && gap.for_host_ns > 0, gap.for_host_ns)
        })?;
    let margin_ns = gap.duration_ns / 4;
    let end_ns = gap.start_ns.saturating_add(gap.duration_ns);
    let span = gap.start_ns.saturating_sub(margin_ns)..end_ns.saturating_add(margin_ns);
    Some((gpu, span))
}

fn is_in(steps: &Steps, phase: usize, gpu: GpuId, gap: &Gap) -> bool {
    let first = steps.loops.partition_point(|own| own.process < gap.process);
    let loops = (steps.loops[first..].iter()).take_while(|own| own.process == gap.process);
    loops.filter(|own| own.gpu == gpu).any(|own| {
        let ended = own
            .steps
            .partition_point(|step| step.end_ns <= gap.start_ns);
        own.steps.get(ended).is_some_and(|step| {
            step.summed
                && step.start_ns <= gap.start_ns
                && step.phase.map(usize::from) == Some(phase)
        })
    })
}
