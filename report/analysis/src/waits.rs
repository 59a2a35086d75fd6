//! Where host threads waited for the GPU.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_model::{CallKind, Profile, Site, StackId, Text};
use gpuprof_report_types::{Wait, WaitingLine};
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{add, ratio, total};

use crate::context::Context;

/// A queued copy whose call takes longer than this has blocked.
const BLOCKING_NS: u64 = 50_000;

/// Host time in syncs and copy calls from one stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Waiting {
    pub api: Text,
    pub kind: CallKind,
    pub stack: Option<StackId>,
    pub calls: u64,
    pub host_ns: u64,
}

/// Queued copies are here too, since with pageable memory they block.
pub fn waiting(profile: &Profile) -> Vec<Waiting> {
    waiting_in(
        profile,
        profile
            .sites
            .iter()
            .map(|site| (site, site.calls, site.host_ns)),
    )
}

/// Each site comes with the number and the time of its calls.
pub(crate) fn waiting_in<'a>(
    profile: &Profile,
    calls: impl Iterator<Item = (&'a Site, u64, u64)>,
) -> Vec<Waiting> {
    let waits = |kind| {
        matches!(
            kind,
            CallKind::Sync | CallKind::BlockingCopy | CallKind::AsyncCopy
        )
    };
    let mut rows = BTreeMap::new();
    for (site, calls, host_ns) in calls.filter(|&(site, calls, _)| waits(site.kind) && calls > 0) {
        let row = rows
            .entry((&site.api, site.stack.map(|stack| &profile[stack].frames)))
            .or_insert_with(|| Waiting {
                api: site.api.clone(),
                kind: site.kind,
                stack: site.stack,
                calls: 0,
                host_ns: 0,
            });
        add(&mut row.calls, calls);
        add(&mut row.host_ns, host_ns);
    }
    let mut rows: Vec<Waiting> = rows.into_values().collect();
    rows.order_by_key(|row| Reverse(row.host_ns));
    rows
}

pub fn by_stack(cx: &Context, rows: &[Waiting]) -> Vec<Wait> {
    let row = |row: &Waiting| Wait {
        api: (&row.api).into(),
        stack: cx.stack(row.stack),
        calls: row.calls,
        host_ns: row.host_ns,
    };
    cx.detail(|| rows.iter().map(row).collect())
}

pub fn by_line(cx: &Context, rows: &[Waiting]) -> Vec<WaitingLine> {
    // The calls are the whole run's, and the range's time only the timeline's.
    if cx.profile.is_capped_range() {
        return Vec::new();
    }
    let recorded_ns = total(
        cx.profile
            .processes
            .iter()
            .map(|process| process.recorded.total_ns()),
    );
    let mut lines = BTreeMap::new();
    for row in rows {
        let frame = cx.labels.site(row.stack);
        let line = lines
            .entry((frame, &row.api))
            .or_insert_with(|| WaitingLine {
                api: (&row.api).into(),
                place: frame.map_or("", |id| &cx.labels.frame(id).label).into(),
                blocks: false,
                calls: 0,
                host_ns: 0,
                share: 0.0,
                frame: frame.map(|id| id.0),
            });
        line.blocks |= row.kind != CallKind::AsyncCopy || row.host_ns / row.calls > BLOCKING_NS;
        add(&mut line.calls, row.calls);
        add(&mut line.host_ns, row.host_ns);
        line.share = ratio(line.host_ns, recorded_ns);
    }
    let mut lines: Vec<WaitingLine> = lines.into_values().collect();
    lines.order_by_key(|line| Reverse((line.host_ns, line.calls)));
    lines
}
