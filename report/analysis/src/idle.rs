//! Why the GPU sat idle.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_model::{FrameId, IdleCause, IdleRow};
use gpuprof_report_types::{Idle, IdleGroup};
use gpuprof_terms::format::percent;
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{add, ratio, total};

use crate::context::Context;

/// Idle time by the line that it is charged to.
type Lines = Vec<(Option<FrameId>, u64)>;

pub fn by_stack(cx: &Context) -> Vec<Idle> {
    let row = |row: &IdleRow| Idle {
        cause: row.cause,
        stack: cx.stack(row.stack),
        idle_ns: row.idle_ns,
    };
    cx.detail(|| cx.profile.idle.iter().map(row).collect())
}

/// First with only the host's own code split by function, and then with every cause split so.
pub fn groups(cx: &Context) -> [Vec<IdleGroup>; 2] {
    let mut by_line = BTreeMap::new();
    for row in &cx.profile.idle {
        add(
            by_line
                .entry((row.cause, cx.labels.site(row.stack)))
                .or_default(),
            row.idle_ns,
        );
    }
    let whole_ns = total(by_line.values().copied());
    let mut groups = [BTreeMap::<_, Lines>::new(), BTreeMap::new()];
    for ((cause, frame), ns) in by_line {
        let function = frame.map(|id| (cx.profile[id].short_name(), &cx.profile[id].file));
        let own_code = matches!(
            cause,
            IdleCause::Computing | IdleCause::Blocked | IdleCause::HostCode
        );
        let functions = [function.clone().filter(|_| own_code), function];
        for (groups, function) in groups.iter_mut().zip(functions) {
            groups
                .entry((cause, function))
                .or_default()
                .push((frame, ns));
        }
    }
    groups.map(|groups| {
        let groups = groups
            .into_iter()
            .map(|((cause, _), lines)| group(cx, cause, &lines, whole_ns));
        let mut rows: Vec<IdleGroup> = groups.collect();
        rows.order_by_key(|row| Reverse(row.idle_ns));
        rows
    })
}

/// Its place is the heaviest line of the heaviest function.
fn group(cx: &Context, cause: IdleCause, lines: &Lines, whole_ns: u64) -> IdleGroup {
    let idle_ns = total(lines.iter().map(|&(_, ns)| ns));
    let mut functions: BTreeMap<&str, (u64, (u64, FrameId))> = BTreeMap::new();
    for (frame, ns) in lines.iter().filter_map(|&(frame, ns)| Some((frame?, ns))) {
        let (sum_ns, heaviest) = functions
            .entry(&cx.profile[frame].function)
            .or_insert((0, (ns, frame)));
        add(sum_ns, ns);
        *heaviest = (ns, frame).max(*heaviest);
    }
    let main = (functions.into_values().max())
        .map(|(ns, (_, frame))| (ratio(ns, idle_ns), cx.labels.frame(frame)))
        .filter(|&(part, _)| part >= 0.25);
    IdleGroup {
        cause,
        label: cause.describe(),
        place: match main {
            Some((0.9.., frame)) => frame.label.clone(),
            Some((part, frame)) => format!("{} in {}", percent(part), frame.label),
            None => String::new(),
        },
        idle_ns,
        share: ratio(idle_ns, whole_ns),
        frame: main.map(|(_, frame)| frame.id),
    }
}
