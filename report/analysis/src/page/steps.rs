//! Each phase's typical step, and where its rows lead.

use gpuprof_model::steps::{SlowStep, StepAt};
use gpuprof_record::file;
use gpuprof_report_types::Report;
use gpuprof_report_types::page::{PhasePictures, SlowLead, StepPictures};

use super::{leads, step_chart, timeline};
use crate::context::Context;

/// `None` for a run with no loop.
pub fn pictures(cx: &Context, report: &Report) -> Result<Option<StepPictures>, file::Error> {
    let steps = &cx.profile.steps;
    if steps.phases.is_empty() {
        return Ok(None);
    }
    let place = |at: StepAt| step_chart::place(&steps.loops[at.of_loop], &steps[at]);
    let slow_lead = |slow: &SlowStep| {
        let stack = slow.difference.and_then(|difference| difference.stack);
        SlowLead {
            step: place(slow.at),
            frame: cx.labels.site(stack).map(|frame| frame.0),
        }
    };
    let excerpts = timeline::typical_steps(cx)?.into_iter();
    let phases = excerpts.enumerate().map(|(position, excerpt)| {
        let (phase, found) = (&steps.phases[position], &report.phases[position].findings);
        PhasePictures {
            typical: place(phase.typical),
            excerpt,
            findings: leads::of(cx, report, found, Some(position)),
            slow_steps: phase.slow.iter().map(slow_lead).collect(),
        }
    });
    let apart = [&report.steady.warm_up, &report.steady.between];
    Ok(Some(StepPictures {
        chart: step_chart::of(steps),
        phases: phases.collect(),
        has_much_work_apart: apart.into_iter().flatten().any(|own| own.has_much_work),
    }))
}
