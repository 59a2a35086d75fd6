//! The top of the summary, and its last line.

use std::collections::BTreeMap;

use gpuprof_report_types::{Next, Report};
use gpuprof_terms::format::{counted, shortened};

use crate::document::{Block, Document};
use crate::options::Options;

/// With what must be read before all else.
pub fn title(out: &mut Document, report: &Report, options: Options) {
    let command = report.summary.command.as_ref();
    out.heading(
        command.map_or("gpuprof".into(), |command| format!("gpuprof: {command}")),
        &report.summary.about,
    );
    crate::status::failures(out, &report.failures, options);
}

pub fn section(out: &mut Document, report: &Report, options: Options) {
    if let Some(verdict) = &report.verdict {
        out.paragraph(format!("{}.", verdict.headline), &verdict.figures);
    }
    let steady = &report.steady;
    if !steady.found.is_empty() {
        out.paragraph("Steps:", &steady.found);
    }
    for (lead, apart) in [
        ("Warm-up:", &steady.warm_up),
        ("Outside steps:", &steady.between),
    ] {
        apart
            .iter()
            .for_each(|apart| out.paragraph(lead, &apart.about));
    }
    out.paragraph("Captured:", &report.summary.captured);
    notes(out, report, options);
    if !report.processes.is_empty() {
        out.paragraph("Time:", &report.summary.time);
    }
}

/// Processes often word one note a little differently.
pub fn notes(out: &mut Document, report: &Report, options: Options) {
    let (limit, mut seen) = (options.limit(2), BTreeMap::<&str, usize>::new());
    for note in report.notes.iter().filter(|note| !note.about_others) {
        let before = seen.entry(&note.code).or_default();
        *before += 1;
        if *before <= limit {
            out.note(shortened(&note.message, options.limit(1000)));
        }
    }
    let hidden: usize = seen.values().map(|notes| notes.saturating_sub(limit)).sum();
    if hidden > 0 {
        out.note(format!(
            "--all shows {} like these.",
            counted(hidden as u64, "more note")
        ));
    }
}

pub fn next_step(out: &mut Document, report: &Report, options: Options) {
    let command = match &report.summary.next {
        Next::All(_) if options.all => return,
        Next::All(command) | Next::Command(command) => command.clone(),
    };
    out.space();
    out.blocks.push(Block::Command {
        label: "Next:".into(),
        command,
    });
}
