//! Gathers the page.

use gpuprof_model::{KernelId, Profile};
use gpuprof_record::file;
use gpuprof_report_types::page::{Filter, Page};
use gpuprof_report_types::{Needs, Range, Report};
use gpuprof_terms::format::{count, counted, shortened};
use gpuprof_terms::stalls::REASONS;

use super::sources::Files;
use super::{activity, code, flame, heat_map, late_grid, sites, stacks, steps, timeline};
use crate::context::Context;
use crate::report::report;
use crate::selection::{NoSuchKernel, matching_kernels};

/// The full names of some C++ kernels take megabytes.
const LONGEST_NAME: usize = 4_000;
const BLAMED_LINES: usize = 6;

#[derive(Debug, thiserror::Error)]
pub enum PageError {
    #[error(transparent)]
    NoSuchKernel(#[from] NoSuchKernel),
    #[error("cannot read the profile again for its timeline: {0}")]
    Unreadable(#[from] file::Error),
}

/// `pattern` chooses the kernels that are listed, and `all` has each of them disassembled.
pub fn page(profile: &Profile, pattern: Option<&str>, all: bool) -> Result<Page, PageError> {
    let needs = Needs {
        stack_ids: true,
        ..Needs::DETAILS
    };
    let mut cx = Context::whole(profile, needs);
    cx.request.kernel = pattern.map(String::from);
    let listed = match pattern {
        Some(pattern) => matching_kernels(profile, pattern)?,
        None => cx.listed.clone(),
    };
    let (mut report, mut files) = (report(&cx), Files::new(&cx.labels));
    if profile.is_imported() && report.summary.command.is_none() {
        let name = profile.folders.first().and_then(|path| path.file_name());
        report.summary.command = name.map(|name| name.to_string_lossy().into());
    }
    let activity = activity::of_gpus(profile);
    Ok(Page {
        filter: pattern.map(|pattern| filter(profile, pattern, &listed)),
        code: code::of_kernels(&cx, &report, (&listed, all), &mut files),
        places: sites::places(&cx, &report, &mut files),
        flames: flame::graphs(&cx, &report, &mut files),
        files: files.finish(),
        stacks: stacks::tree(&cx),
        heat_map: heat_map::of(&report, &listed),
        steps: steps::pictures(&cx, &report)?,
        late_grid: late_grid::of(profile, &report),
        no_line_note: match profile.is_imported() {
            true => {
                "This is an operator or an annotation. A trace has lines with `with_stack=True`."
            }
            false => "This frame has no line. Build its code with `-g` to get one.",
        },
        stall_words: (REASONS.iter())
            .map(|reason| (reason.name, reason.words))
            .collect(),
        timeline: timeline::read(&cx, &report, &activity)?,
        activity,
        report: {
            drop_undrawn(&mut report);
            report
        },
    })
}

fn filter(profile: &Profile, pattern: &str, listed: &[KernelId]) -> Filter {
    Filter {
        kernels: listed.iter().map(|id| id.0).collect(),
        note: format!(
            "Filtered by `--kernel {}`: the lists of kernels have {} of {}. Shares, findings, flame graphs and the timeline are of the whole run.",
            shortened(pattern, 60),
            count(listed.len() as u64),
            counted(profile.kernels.len() as u64, "kernel")
        ),
    }
}

/// The longest lists, which the page has in another form.
fn drop_undrawn(report: &mut Report) {
    (report.idle, report.waits, report.gpu_counters) = Default::default();
    for function in &mut report.host {
        function.callers.truncate(1);
    }
    if let Some(memory) = &mut report.memory {
        (memory.device.sites, memory.pinned_host.sites) = Default::default();
    }
    for site in &mut report.call_sites {
        site.hot_lines = Vec::new();
    }
    if let Some(ranks) = &mut report.rank_comparison {
        (ranks.compared_steps, ranks.late_steps) = Default::default();
    }
    drop_operators(&mut report.ranges);
    for kernel in &mut report.kernels {
        (kernel.lines, kernel.own_files) = Default::default();
        (kernel.ptx_lines, kernel.offsets, kernel.ranks) = Default::default();
        kernel.hot_lines.truncate(BLAMED_LINES);
        kernel.demangled = shortened(&kernel.demangled, LONGEST_NAME);
        kernel.symbol = shortened(&kernel.symbol, LONGEST_NAME).as_str().into();
    }
}

/// Operators have tables of their own. The ranges inside them move up.
fn drop_operators(ranges: &mut Vec<Range>) {
    let mut kept_depths: Vec<usize> = Vec::new();
    ranges.retain_mut(|range| {
        kept_depths.truncate(kept_depths.partition_point(|&depth| depth < range.depth));
        if !range.operator {
            kept_depths.push(range.depth);
            range.depth = kept_depths.len() - 1;
        }
        !range.operator
    });
}
