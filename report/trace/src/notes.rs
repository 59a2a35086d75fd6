//! What traces cannot give, and what these ones lack.

use std::collections::BTreeSet;

use gpuprof_record::Note;
use gpuprof_terms::format::{count, counted, duration, percent};
use gpuprof_terms::sum::{ratio, total};

use crate::naming::Lacks;

/// What one trace holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Contents {
    pub(crate) rank: Option<u32>,
    pub(crate) pid: u32,
    pub(crate) has_several_processes: bool,
    pub(crate) has_gpu_work: bool,
    pub(crate) has_operators: bool,
    pub(crate) has_shapes: bool,
    pub(crate) has_python: bool,
    pub(crate) names_lack: Lacks,
    /// How often host stacks were read from it.
    pub(crate) period_ns: u64,
    pub(crate) wall_ns: u64,
    /// From its first GPU work to its last.
    pub(crate) work_ns: Option<u64>,
    pub(crate) kernels: u64,
    /// Kernels.
    pub(crate) without_launch: u64,
    pub(crate) without_registers: u64,
    /// Launch calls.
    pub(crate) without_kernel: u64,
    pub(crate) unread_work: u64,
    pub(crate) untimed: u64,
}

pub fn notes(traces: &[Contents]) -> Vec<Note> {
    let mut notes = Vec::new();
    let mut note = |applies: bool, code: &str, message: String| {
        let code = code.into();
        notes.extend(applies.then_some(Note { code, message }));
    };
    let any = |has: fn(&Contents) -> bool| traces.iter().any(has);
    let sum = |of: fn(&Contents) -> u64| total(traces.iter().map(of));
    let stacks = match traces.iter().map(|trace| trace.period_ns).max() {
        Some(ns) if any(|it| it.has_operators || it.has_python) => format!(
            " Host samples are read from its events every {}, and cannot tell computing from waiting.",
            duration(ns)
        ),
        _ => String::new(),
    };
    note(
        !traces.is_empty(),
        "imported_trace",
        format!(
            "A torch.profiler trace has no PC samples (hot lines, stalls), native stacks, source text or memory report, and its own overhead slows the host.{stacks} For the rest, run the job under `gpuprof record --pytorch`."
        ),
    );
    let lacks: Vec<&str> = [
        (
            any(|it| !it.has_operators),
            "operators (add ProfilerActivity.CPU)",
        ),
        (
            any(|it| it.has_operators && !it.has_shapes),
            "shapes, so no FLOPs (record_shapes=True)",
        ),
        (
            any(|it| it.has_operators && !it.has_python),
            "Python stacks, so operators and annotations stand in for call sites (with_stack=True)",
        ),
    ]
    .into_iter()
    .filter_map(|(lacks, what)| lacks.then_some(what))
    .collect();
    note(
        !lacks.is_empty(),
        "trace_options",
        format!("The trace has no {}.", lacks.join(", and no ")),
    );
    let (kernels, unread) = (sum(|it| it.kernels), sum(|it| it.unread_work));
    note(
        any(|it| !it.has_gpu_work && it.unread_work == 0),
        "trace_without_gpu",
        format!(
            "{} holds no GPU work: the job used none, or the profiler's activities lacked ProfilerActivity.CUDA, or CUPTI was not to be had.",
            if any(|it| it.has_gpu_work) {
                "A trace"
            } else {
                "The trace"
            }
        ),
    );
    note(
        unread > 0,
        "trace_unread_work",
        format!(
            "{} were left out: they are another accelerator's, or hold a kernel's counters instead of its times.",
            counted(unread, "device event")
        ),
    );
    let around = sum(|it| it.work_ns.map_or(0, |ns| it.wall_ns - ns));
    note(
        around > sum(|it| it.wall_ns) / 4,
        "trace_around_work",
        format!(
            "{} of the trace comes before its first GPU work or after its last. That is not judged, since it may hold the profiler's own start. If each step has such a wait, trace two or more.",
            percent(ratio(around, sum(|it| it.wall_ns)))
        ),
    );
    let orphans = sum(|it| it.without_launch);
    note(
        orphans > 0,
        "trace_without_launch",
        format!(
            "{} of {} have no launch in the trace, as when it began after they were queued. They count in all GPU times, but under no operator, range or call site.",
            count(orphans),
            counted(kernels, "kernel")
        ),
    );
    let lost = sum(|it| {
        if it.has_gpu_work {
            it.without_kernel
        } else {
            0
        }
    });
    note(
        lost > 0,
        "trace_without_kernel",
        format!(
            "The trace lacks the kernels of {}: it ended first, or its GPU buffer was full. GPU times are too low by those, and their time may show as idle. Synchronize before the profiler stops, or trace fewer steps.",
            counted(lost, "launch")
        ),
    );
    let bare = sum(|it| it.without_registers);
    note(
        bare > 0,
        "trace_without_registers",
        format!(
            "The trace gives no registers for {} of {}, so those have no occupancy.",
            count(bare),
            counted(kernels, "kernel")
        ),
    );
    let untimed = sum(|it| it.untimed);
    note(
        untimed > 0,
        "trace_untimed",
        format!(
            "Left out for want of a usable time: {}.",
            counted(untimed, "host event")
        ),
    );
    let lost = match traces.iter().map(|trace| trace.names_lack).max() {
        None | Some(Lacks::Nothing) => "",
        Some(Lacks::StepNumbers) => "its ProfilerStep marks lose their numbers",
        Some(Lacks::AnnotationNumbers) => "its annotations lose their numbers",
        Some(Lacks::Shapes) => {
            "its annotations lose their numbers, and its operators their shapes and FLOPs"
        }
    };
    note(
        !lost.is_empty(),
        "trace_shortened_names",
        format!(
            "The trace has too many distinct ranges, so {lost}. Steps are counted from its start. Trace fewer steps to keep them."
        ),
    );
    note(
        any(|it| it.has_several_processes),
        "trace_several_processes",
        "The trace joins several processes, but is read as one, so their GPUs, operators and steps may be mixed up. Name a folder with each rank's own trace instead.".into(),
    );
    let processes: BTreeSet<_> = traces.iter().map(|it| (it.rank, it.pid)).collect();
    let ranks: BTreeSet<_> = traces.iter().map(|it| it.rank).collect();
    note(
        ranks.len() < processes.len(),
        "several_jobs",
        "This report adds up traces of different processes that have the same rank, or none. If they are of different runs, name one at a time, or compare two with `gpuprof diff`.".into(),
    );
    notes
}
