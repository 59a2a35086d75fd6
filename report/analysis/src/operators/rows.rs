//! Sums the ranges by name, and within a name by pass and shapes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_model::{Durations, Profile};
use gpuprof_report_types::{Operator, OperatorCoverage, OperatorShape, Pass};
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::total;

use super::sums::Sums;
use super::tree::Tree;
use super::{coverage, frames, launched};
use crate::context::Context;

#[derive(Default)]
struct Named {
    all: Sums,
    /// By pass, shapes and arithmetic.
    shapes: BTreeMap<(Pass, String, Option<&'static str>), Sums>,
}

/// Work outside any operator is left out.
pub fn section(cx: &Context) -> (Vec<Operator>, Option<OperatorCoverage>) {
    let profile: &Profile = cx.profile;
    let tree = Tree::of(profile);
    let sorted = launched::sort(profile, &tree);
    let (mut by_name, mut whole) = (BTreeMap::<String, Named>::new(), Sums::default());
    for (&range, own) in &sorted.by_range {
        let Some(call) = tree.call(range) else {
            continue;
        };
        let sums = Sums::of(profile, &profile[range], own);
        let named = by_name.entry(call.name.into()).or_default();
        let key = (
            tree.passes[range.index()],
            call.shapes(),
            own.precision.map(|it| it.name()),
        );
        for into in [
            named.shapes.entry(key).or_default(),
            &mut named.all,
            &mut whole,
        ] {
            into.merge(&sums);
        }
    }
    for (&stack, work) in &sorted.by_stack {
        if let Some(name) = frames::operator_of(profile, stack) {
            by_name.entry(name).or_default().all.work.merge(work);
        }
    }
    let has_ranges = !sorted.by_range.is_empty() && cx.work_time_ns > 0;
    let mut keys = by_name.values().flat_map(|named| named.shapes.keys());
    let has_shapes = keys.any(|(_, shapes, _)| !shapes.is_empty());
    let coverage = has_ranges.then(|| coverage::of(cx, &whole, sorted.blind_graph_ns, has_shapes));
    let mut rows: Vec<_> = by_name
        .into_iter()
        .map(|(name, named)| row(cx, name, named))
        .collect();
    rows.order_by_key(|row| Reverse((row.gpu_time_ns, row.host_ns)));
    (rows, coverage)
}

fn row(cx: &Context, name: String, Named { all, shapes }: Named) -> Operator {
    let share = |work: &Durations| cx.share_of_work(work);
    let shapes = shapes
        .into_iter()
        .map(|((pass, shapes, _), sums)| OperatorShape {
            name: name.clone(),
            shapes,
            pass,
            calls: sums.calls,
            operations: sums.work.count,
            gpu_time_ns: sums.work.measured_ns(),
            share: share(&sums.work),
            flops: sums.flops(),
            bytes: sums.bytes(),
            speed: sums.speed(),
        });
    let mut shapes: Vec<_> = shapes.collect();
    shapes.order_by_key(|row| Reverse((row.gpu_time_ns, row.calls)));
    let in_pass = |pass| {
        let own = shapes.iter().filter(|row| row.pass == pass);
        let is_known = shapes.iter().any(|row| row.gpu_time_ns.is_some());
        is_known.then(|| total(own.filter_map(|row| row.gpu_time_ns)))
    };
    Operator {
        operations: all.work.count,
        gpu_time_ns: all.work.measured_ns(),
        share: share(&all.work),
        forward_ns: in_pass(Pass::Forward),
        backward_ns: in_pass(Pass::Backward),
        calls: all.calls,
        host_ns: all.host_ns,
        flops: all.flops(),
        bytes: all.bytes(),
        speed: all.speed(),
        name,
        shapes,
    }
}
