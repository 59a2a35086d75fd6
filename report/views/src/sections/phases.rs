//! Each phase's step.

use gpuprof_report_types::{Phase, Report};
use gpuprof_terms::format::{count, counted, duration};

use super::{kernels, where_it_goes};
use crate::document::{Document, Kind::*, Table};
use crate::options::{Options, more};

/// Those with the most steady time, in time order.
pub fn shown(report: &Report, options: Options) -> Vec<&Phase> {
    let mut phases: Vec<&Phase> = report.phases.iter().collect();
    phases.sort_by_key(|phase| (!phase.main, std::cmp::Reverse(phase.verdict.working_ns)));
    phases.truncate(options.limit(3));
    phases.sort_by_key(|phase| phase.number);
    phases
}

pub fn section(out: &mut Document, report: &Report, options: Options) {
    let (phases, is_alone) = (shown(report, options), report.phases.len() == 1);
    for phase in &phases {
        if is_alone {
            out.heading("A step", &phase.about);
        } else {
            out.heading(format!("Phase {}", phase.number), &phase.about);
        }
        if !is_alone || report.verdict.is_none() {
            out.paragraph(
                format!("{}.", phase.verdict.headline),
                &phase.verdict.figures,
            );
        }
        where_it_goes::lines(out, phase, options);
        out.table(kernels::of_step(
            &phase.kernels,
            options.limit(if is_alone { 8 } else { 5 }),
        ));
        slow_steps(out, phase, options);
    }
    if phases.len() < report.phases.len() {
        let hidden = (report.phases.len() - phases.len()) as u64;
        out.paragraph("", format!("… {} (--all)", counted(hidden, "more phase")));
    }
}

fn slow_steps(out: &mut Document, phase: &Phase, options: Options) {
    if phase.slow_steps.is_empty() {
        return;
    }
    let limit = options.limit(3);
    let mut table = Table::bare(&[
        ("Time", Figure),
        ("Step", Text),
        ("What differed", Text),
        ("Where", Name),
    ]);
    for slow in phase.slow_steps.iter().take(limit) {
        let rank = slow
            .rank
            .map_or(String::new(), |rank| format!(" on rank {rank}"));
        table.row([
            duration(slow.step_ns),
            format!("step {}{rank}", slow.step),
            slow.evidence.clone(),
            slow.place.clone(),
        ]);
    }
    more(&mut table, phase.slow_steps.len(), limit);
    out.heading(
        "Slow steps",
        format!("{} of {}", count(phase.slow_step_count), count(phase.steps)),
    );
    out.table(table);
}
