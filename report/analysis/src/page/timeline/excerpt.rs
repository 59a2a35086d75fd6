//! Each phase's typical step, launch by launch, however much the whole timeline has to merge.

use std::collections::BTreeSet;
use std::ops::Range;

use gpuprof_model::steps::{Loop, Phase};
use gpuprof_model::timeline::{Event, stream};
use gpuprof_model::{ProcessId, Profile};
use gpuprof_record::file;
use gpuprof_report_types::page::{LaneGroup, LaneKind, Timeline};

use super::gather::{each_gap, keeps_busy};
use super::labels::{Origin, SpanLabels};
use super::lane::{lane, unseen, users};
use super::spans::{Lanes, Span};
use crate::context::Context;

/// Over all phases.
const MOST_SPANS: usize = 20_000;

/// In the order shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Row {
    Calls,
    Idle,
    Stream(u32),
    OtherProcesses,
}

struct Excerpt<'a> {
    own: &'a Loop,
    window: Range<u64>,
    labels: SpanLabels<'a>,
    rows: Lanes<Row>,
    busy: Vec<Range<u64>>,
}

/// One for each phase.
pub fn typical_steps(cx: &Context) -> Result<Vec<Timeline>, file::Error> {
    let (profile, steps) = (cx.profile, &cx.profile.steps);
    let empty = |phase: &Phase| Excerpt {
        own: &steps.loops[phase.typical.of_loop],
        window: steps[phase.typical].span(),
        labels: SpanLabels::new(cx),
        rows: Lanes::new(MOST_SPANS.div_ceil(steps.phases.len())),
        busy: Vec::new(),
    };
    let mut excerpts: Vec<Excerpt> = steps.phases.iter().map(empty).collect();
    let sharers = (excerpts.iter()).flat_map(|excerpt| &profile[excerpt.own.gpu].processes);
    for &process in sharers.collect::<BTreeSet<_>>() {
        stream::<file::Error>(profile, process, |event| {
            for excerpt in &mut excerpts {
                excerpt.take(profile, process, event);
            }
            Ok(())
        })?;
    }
    let finished = excerpts.into_iter().map(|own| own.finish(profile));
    Ok(finished.collect())
}

impl Excerpt<'_> {
    fn take(&mut self, profile: &Profile, process: ProcessId, event: Event) {
        let is_own = process == self.own.process;
        match event {
            Event::Op {
                start_ns,
                duration_ns: Some(ns),
                shape,
                site,
                ..
            } if profile[shape].gpu == self.own.gpu => {
                let row = match is_own {
                    true => Row::Stream(profile[shape].stream),
                    false => Row::OtherProcesses,
                };
                let kept = self.keep(row, start_ns, ns, Origin::Op(shape, site));
                self.busy
                    .extend(kept.filter(|_| keeps_busy(profile[shape].work)));
            }
            Event::Call {
                start_ns,
                duration_ns,
                site,
                ..
            } if is_own => {
                self.keep(Row::Calls, start_ns, duration_ns, Origin::Call(site));
            }
            _ => {}
        }
    }

    /// Gives its span if that touches the step.
    fn keep(&mut self, row: Row, start_ns: u64, ns: u64, origin: Origin) -> Option<Range<u64>> {
        let end_ns = start_ns.saturating_add(ns);
        (start_ns < self.window.end && end_ns > self.window.start).then(|| {
            let span = Span::single(start_ns, ns, self.labels.tag(origin));
            self.rows.push(row, span);
            start_ns..end_ns
        })
    }

    fn finish(mut self, profile: &Profile) -> Timeline {
        let (gpu, window) = (&profile[self.own.gpu], self.window.clone());
        for gap in &gpu.longest_gaps {
            let origin = Origin::Gap(Some(gap.cause), gap.stack);
            self.keep(Row::Idle, gap.start_ns, gap.duration_ns, origin);
        }
        each_gap(gpu, std::mem::take(&mut self.busy), window.clone(), |gap| {
            let origin = Origin::Gap(None, None);
            self.keep(Row::Idle, gap.start, gap.end - gap.start, origin);
        });
        let (rows, cell_ns) = self.rows.finish();
        let lanes = rows.into_iter().map(|(row, spans)| {
            let (name, kind) = match row {
                Row::Calls => ("CUDA calls".into(), LaneKind::Calls),
                Row::Stream(stream) => (format!("stream {stream}"), LaneKind::Work),
                Row::OtherProcesses => ("other processes".into(), LaneKind::Work),
                Row::Idle => ("idle".into(), LaneKind::Idle),
            };
            lane(name, kind, (&spans, cell_ns), &mut self.labels)
        });
        let mut unseen = unseen(profile, &gpu.observed, window.clone());
        unseen.retain(|&(start_ns, end_ns, _)| start_ns < window.end && end_ns > window.start);
        let group = LaneGroup {
            name: String::new(),
            about: String::new(),
            users: users(profile, gpu),
            is_gpu: true,
            unseen,
            counters: Vec::new(),
            lanes: lanes.collect(),
        };
        Timeline {
            end_ns: window.end,
            labels: self.labels.used,
            groups: vec![group],
            ..Timeline::default()
        }
    }
}
