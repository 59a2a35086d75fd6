//! Sums the stacks of all processes into sites and lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_model::{MemoryStack, StackId};
use gpuprof_record::MemoryKind;
use gpuprof_report_types::{MemoryLine, MemorySite, MemoryUse};
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{add, total};

use super::owners::Owner;
use crate::context::Context;

/// One stack of one process in one place.
pub struct Holder<'a> {
    pub held: &'a MemoryStack,
    pub owner: Option<Owner>,
    pub growth: Option<u64>,
}

pub fn kind_name(kind: MemoryKind) -> &'static str {
    match kind {
        MemoryKind::Plain => "plain",
        MemoryKind::Pitched => "pitched",
        MemoryKind::Managed => "managed",
        MemoryKind::StreamOrdered => "stream-ordered",
        MemoryKind::Virtual => "virtual",
        MemoryKind::Pinned => "pinned",
        MemoryKind::Registered => "registered",
    }
}

pub fn label(cx: &Context, stack: Option<StackId>) -> String {
    let innermost = || cx.profile[stack?].frames.last().copied();
    let frame = cx.labels.site(stack).or_else(innermost);
    (frame.map_or("no stack was taken", |id| &cx.labels.frame(id).label)).into()
}

fn grouped<Key: Ord>(
    cx: &Context,
    holders: &[Holder],
    key: impl Fn(Option<StackId>) -> Key,
) -> Vec<(Option<StackId>, MemoryLine)> {
    let mut rows = BTreeMap::new();
    for holder in holders.iter().filter(|it| it.held.balance.allocations > 0) {
        let MemoryStack {
            stack,
            kind,
            balance,
            ..
        } = *holder.held;
        let (_, row) = (rows.entry((key(stack), kind, holder.owner))).or_insert_with(|| {
            let empty = MemoryLine {
                label: label(cx, stack),
                kind: kind_name(kind),
                owner: holder.owner.map(|owner| owner.name),
                ..MemoryLine::default()
            };
            (stack, empty)
        });
        add(&mut row.live_bytes, balance.live_bytes);
        add(&mut row.live_allocations, balance.live_allocations);
        add(&mut row.at_peak_bytes, balance.at_peak_bytes);
        add(
            &mut row.left_to_context_bytes,
            balance.left_to_context_bytes,
        );
        add(&mut row.allocations, balance.allocations);
        add(&mut row.allocated_bytes, balance.allocated_bytes);
        if let Some(growth) = holder.growth {
            add(row.growth_bytes_per_step.get_or_insert(0), growth);
        }
    }
    let mut rows = Vec::from_iter(rows.into_values());
    rows.order_by_key(|(_, row)| {
        let unfreed = row.live_bytes.saturating_add(row.left_to_context_bytes);
        Reverse((unfreed, row.at_peak_bytes, row.allocated_bytes))
    });
    rows
}

pub fn sum(cx: &Context, holders: &[Holder], has_steps: bool) -> MemoryUse {
    let by_line = grouped(cx, holders, |stack| cx.labels.site(stack).ok_or(stack));
    let lines = Vec::from_iter(by_line.into_iter().map(|(_, line)| line));
    let all = |figure: fn(&MemoryLine) -> u64| total(lines.iter().map(figure));
    MemoryUse {
        peak_bytes: all(|line| line.at_peak_bytes),
        live_bytes: all(|line| line.live_bytes),
        left_to_context_bytes: all(|line| line.left_to_context_bytes),
        growth_bytes_per_step: has_steps.then(|| all(|it| it.growth_bytes_per_step.unwrap_or(0))),
        sites: cx.detail(|| {
            // Stacks that differ only in what was folded away are one site.
            let shown = |stack: Option<StackId>| stack.map(|stack| &cx.profile[stack].frames);
            let site = |(stack, line)| MemorySite {
                stack: cx.stack(stack),
                line,
            };
            grouped(cx, holders, shown).into_iter().map(site).collect()
        }),
        lines,
    }
}
