//! Step times over the run, in a bounded number of bars.

use std::collections::BTreeMap;

use gpuprof_model::steps::{Loop, Step, Steps};
use gpuprof_report_types::page::{StepBar, StepChart, StepPlace};
use gpuprof_terms::format::count;

/// Each is then wide enough to point at.
const MOST_COLUMNS: usize = 200;

/// How many of so many steps share a column: 1, 2, 5, 10 and so on.
pub fn column_width(steps: usize) -> usize {
    let least = steps.div_ceil(MOST_COLUMNS).max(1);
    let power = 10_usize.pow(least.ilog10());
    let round = [power, 2 * power, 5 * power];
    round
        .into_iter()
        .find(|&width| width >= least)
        .unwrap_or(10 * power)
}

pub fn place(own: &Loop, step: &Step) -> StepPlace {
    StepPlace {
        number: step.number,
        gpu: own.gpu.0,
        start_ns: step.start_ns,
        duration_ns: step.duration_ns(),
    }
}

/// Steps stand by their position in their loop, since the numbers of marks may start again.
pub fn of(steps: &Steps) -> StepChart {
    let loops = steps.loops.iter().map(|own| &own.steps[..]);
    let longest = loops.max_by_key(|own| own.len()).unwrap_or_default();
    let width = column_width(longest.len());
    let mut bars = Vec::new();
    for column in 0..longest.len().div_ceil(width) {
        let mut phases = BTreeMap::<_, Vec<_>>::new();
        for own in &steps.loops {
            for step in own.steps.chunks(width).nth(column).unwrap_or_default() {
                let members = phases.entry(step.phase).or_default();
                members.push((step.timed, place(own, step)));
            }
        }
        let of_phase = |(phase, members)| bar(column as u32, phase, members);
        bars.extend(phases.into_iter().filter_map(of_phase));
    }
    let of = match (width, steps.loops.len()) {
        (1, 1) => None,
        (1, _) => Some("one step on all GPUs".into()),
        (_, 1) => Some(format!("{} steps", count(width as u64))),
        _ => Some(format!("{} steps on all GPUs", count(width as u64))),
    };
    StepChart {
        columns: longest.chunks(width).map(|own| own[0].number).collect(),
        bars,
        note: of.map(|of: String| {
            format!("A bar is the median of {of}, and its pale top is the longest.")
        }),
    }
}

fn bar(column: u32, phase: Option<u16>, mut members: Vec<(bool, StepPlace)>) -> Option<StepBar> {
    let is_whole = members.iter().any(|&(timed, _)| timed);
    members.retain(|&(timed, _)| timed == is_whole);
    let (first_step, last_step) = (members.first()?.1.number, members.last()?.1.number);
    members.sort_by_key(|(_, step)| step.duration_ns);
    Some(StepBar {
        column,
        phase,
        first_step,
        last_step,
        is_whole,
        median_ns: members[(members.len() - 1) / 2].1.duration_ns,
        longest: members.last()?.1,
    })
}
