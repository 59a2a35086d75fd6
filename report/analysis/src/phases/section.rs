//! A row for each phase.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use gpuprof_model::steps::Phase;
use gpuprof_report_types::{self as types, StepTimes};
use gpuprof_terms::format::{counted, duration, name_list};

use super::{floors, kernels, slow};
use crate::categories::{self, Sorter};
use crate::context::Context;
use crate::{findings, verdict};

pub fn section(cx: &Context) -> Vec<types::Phase> {
    let phases = cx.profile.steps.phases.iter().enumerate();
    let sorter = LazyCell::new(|| Sorter::of(cx.profile));
    phases
        .map(|(position, phase)| row(cx, &sorter, position, phase))
        .collect()
}

fn row(cx: &Context, sorter: &Sorter, position: usize, phase: &Phase) -> types::Phase {
    let (profile, steps) = (cx.profile, &cx.profile.steps);
    let (mut marks, mut numbers) = (BTreeSet::new(), None::<(u32, u32)>);
    for own in &steps.loops {
        let is_own =
            |step: &&gpuprof_model::steps::Step| step.phase.map(usize::from) == Some(position);
        if let Some((first, last)) = own
            .steps
            .iter()
            .find(is_own)
            .zip(own.steps.iter().rfind(is_own))
        {
            marks.extend(own.mark.as_deref());
            let (least, most) = numbers.unwrap_or((first.number, last.number));
            numbers = Some((least.min(first.number), most.max(last.number)));
        }
    }
    let (first_step, last_step) = numbers.unwrap_or_default();
    let verdict = verdict::of_phase(profile, position);
    let found = findings::of_phase(profile, position).into_iter();
    let categories = sorter.per_step(phase);
    types::Phase {
        number: phase.number,
        main: steps.main_phase() == Some(position),
        steps: phase.steps,
        launches_per_step: phase.launches_per_step,
        step_ns: StepTimes {
            median: phase.median_ns,
            p99: phase.p99_ns,
            max: phase.max_ns,
        },
        bound: verdict.bound,
        gpu_floor_ns: phase.floors.map(|floors| floors.gpu_ns),
        host_floor_ns: phase.floors.and_then(|floors| floors.host_ns),
        floors: floors::sentence(profile, phase),
        categories,
        category_shares: categories::shares(&categories),
        overlap_ns: categories::overlap_ns(phase),
        marked_by: (!marks.is_empty()).then(|| name_list(marks, 4)),
        first_step,
        last_step,
        start_ns: phase.span.start,
        end_ns: phase.span.end,
        typical_step: steps[phase.typical].number,
        about: format!(
            "{} of {}: median {}, p99 {}, max {}",
            counted(phase.steps, "step"),
            counted(phase.launches_per_step, "launch"),
            duration(phase.median_ns),
            duration(phase.p99_ns),
            duration(phase.max_ns)
        ),
        verdict,
        kernels: kernels::rows(profile, phase),
        findings: found.map(|finding| finding.row(&cx.labels)).collect(),
        slow_step_count: phase.slow_count.max(phase.slow.len() as u64),
        slow_steps: phase.slow.iter().map(|own| slow::row(cx, own)).collect(),
    }
}
