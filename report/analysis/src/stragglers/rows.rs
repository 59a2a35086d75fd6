//! The report's rows about who waits for whom.

use gpuprof_model::communication::RankTime;
use gpuprof_report_types::{self as types, LateStep, StepSplit};

use super::blame::Blame;
use super::job::{Cell, Job};
use super::lateness::summed;
use super::pattern::Straggler;
use crate::labels::Labels;

pub fn mean_step(time: &RankTime) -> Option<StepSplit> {
    let timed = || time.steps.iter().filter(|step| step.timed);
    let (sum, count) = (summed(timed()), timed().count() as u64);
    let step_ns = sum.duration_ns.checked_div(count)?;
    // Samples may overshoot what the GPU's own times leave for them.
    let left_ns = sum
        .duration_ns
        .saturating_sub(sum.computing_ns + sum.communicating_ns);
    let [waiting_ns, communicating_ns, host_ns] = [
        sum.waiting_ns.min(left_ns),
        sum.communicating_ns,
        sum.host_ns(),
    ]
    .map(|ns| ns / count);
    Some(StepSplit {
        step_ns,
        computing_ns: step_ns.saturating_sub(waiting_ns + communicating_ns + host_ns),
        waiting_ns,
        communicating_ns,
        host_ns,
    })
}

/// Its words, and a kernel's id.
fn place(labels: &Labels, blame: Blame) -> (Option<String>, Option<String>) {
    let kernel = blame.kernel.map(|(id, ..)| &labels.profile[id]);
    let frame = blame.frame.map(|id| labels.frame(id).label.clone());
    (
        frame.or(kernel.map(|kernel| kernel.name.clone())),
        kernel.map(|kernel| kernel.id.clone()),
    )
}

pub fn straggler_row(labels: &Labels, straggler: &Straggler) -> types::Straggler {
    let (place, kernel) = place(labels, straggler.blame);
    types::Straggler {
        slowness: straggler.slowness,
        rank: straggler.rank,
        late_ns: straggler.late_ns,
        cause: straggler.blame.cause,
        place,
        kernel,
    }
}

pub fn late_steps(labels: &Labels, job: &Job) -> Vec<LateStep> {
    let row = |cell: &Cell| {
        let (place, kernel) = place(labels, cell.blame);
        LateStep {
            rank: cell.rank,
            step: cell.step,
            start_ns: cell.start_ns,
            step_ns: cell.step_ns,
            late_ns: cell.late_ns,
            last: cell.is_last,
            cause: cell.blame.cause,
            place,
            kernel,
            frame: cell.blame.frame.map(|frame| frame.0),
        }
    };
    let mut rows: Vec<LateStep> = job.cells.iter().map(row).collect();
    rows.sort_by_key(|row| (row.step, row.rank));
    rows
}
