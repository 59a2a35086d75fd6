//! What differed in a slow step.

use gpuprof_model::steps::{Difference, Grown, SlowStep};
use gpuprof_report_types as types;
use gpuprof_terms::format::{count, duration};

use super::words;
use crate::context::Context;

pub fn row(cx: &Context, slow: &SlowStep) -> types::SlowStep {
    let (profile, step) = (cx.profile, &cx.profile.steps[slow.at]);
    let stack = slow.difference.and_then(|difference| difference.stack);
    let (cause, evidence) = match &slow.difference {
        Some(difference) => told(cx, difference),
        None => (
            "unknown".into(),
            "nothing that was recorded took longer".into(),
        ),
    };
    types::SlowStep {
        step: step.number,
        step_ns: step.duration_ns(),
        start_ns: step.start_ns,
        rank: profile[profile.steps.loops[slow.at.of_loop].process]
            .info
            .rank,
        cause,
        evidence,
        place: cx
            .labels
            .site(stack)
            .map_or(String::new(), |frame| cx.labels.frame(frame).label.clone()),
        stack: cx.stack(stack.filter(|_| cx.request.needs.details)),
    }
}

fn told(cx: &Context, difference: &Difference) -> (String, String) {
    let time = duration(difference.time_ns);
    let usual = match difference.usual_ns {
        0 => String::new(),
        ns => format!(", usually {}", duration(ns)),
    };
    match difference.what {
        Grown::Idle(cause) => {
            let (code, words) = words::of_idle(cause);
            (code, format!("{words} for {time}{usual}"))
        }
        Grown::Work {
            shape,
            count: times,
            usual_count,
        } => {
            let (code, name) = words::of_work(cx.profile, shape);
            let often = match usual_count.round() as u64 {
                0 => ", and not in most steps".into(),
                usually if usually != times => {
                    format!(" ({} times, usually {})", count(times), count(usually))
                }
                _ => usual,
            };
            (code, format!("{name} ran for {time}{often}"))
        }
    }
}
