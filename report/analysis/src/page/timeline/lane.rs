//! The parts of a group: a lane's spans as columns, its users, and the time that was not observed.

use std::ops::Range;

use gpuprof_model::intervals::Intervals;
use gpuprof_model::{Gpu, Observed, Profile};
use gpuprof_report_types::page::{Lane, LaneKind};
use gpuprof_terms::format::name_list;

use super::labels::SpanLabels;
use super::spans::Span;

pub fn lane(
    name: String,
    kind: LaneKind,
    (spans, cell_ns): (&[Span], Option<u64>),
    labels: &mut SpanLabels,
) -> Lane {
    let parts = if spans.iter().any(|span| span.count > 0) {
        spans
    } else {
        &[]
    };
    let previous_starts = std::iter::once(0).chain(spans.iter().map(|span| span.start_ns));
    let label = |span: &Span| {
        labels.keep(if span.count > 0 {
            span.tag.kind
        } else {
            span.tag.own
        })
    };
    Lane {
        name,
        kind,
        cell_ns: cell_ns.filter(|_| !parts.is_empty()),
        steps_ns: (spans.iter().zip(previous_starts))
            .map(|(span, previous_ns)| span.start_ns - previous_ns)
            .collect(),
        durations_ns: spans
            .iter()
            .map(|span| span.end_ns - span.start_ns)
            .collect(),
        labels: spans.iter().map(label).collect(),
        counts: parts.iter().map(|span| span.count).collect(),
        totals_ns: (parts.iter())
            .map(|span| if span.count > 0 { span.total_ns } else { 0 })
            .collect(),
    }
}

pub fn users(profile: &Profile, gpu: &Gpu) -> String {
    let mut labels: Vec<String> = gpu
        .processes
        .iter()
        .map(|&id| profile[id].label())
        .collect();
    labels.dedup();
    name_list(labels, 2)
}

/// All of `life` that was not seen.
pub fn unseen(
    profile: &Profile,
    observed: &Observed,
    life: Range<u64>,
) -> Vec<(u64, u64, &'static str)> {
    let with_reason = || observed.unseen.iter();
    let spans = with_reason().map(|unseen| unseen.span.clone());
    let rest = Intervals::from(life).without(&spans.chain(observed.seen.iter()).collect());
    let otherwise = match profile.selection.range {
        _ if !profile.selection.cut.is_whole() => "outside the cut",
        Some(_) => "outside the chosen range",
        None => "outside the recording of its processes",
    };
    let mut unseen: Vec<_> = with_reason()
        .map(|unseen| (unseen.span.start, unseen.span.end, unseen.why.describe()))
        .chain(rest.iter().map(|span| (span.start, span.end, otherwise)))
        .collect();
    unseen.sort_unstable();
    unseen
}
