//! The totals that the page builds its flame graphs from.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::{Kernel, Profile, Samples, SiteId, ThreadState, Work};
use gpuprof_terms::sum::add;
use serde_json::{Value, json};

use super::{list, rounded};

/// GPU time by stack, range, and kernel or kind of transfer.
pub fn work(profile: &Profile) -> Value {
    let mut rows: BTreeMap<_, (u64, BTreeSet<SiteId>)> = BTreeMap::new();
    for work in &profile.work {
        let site = work.site.map(|site| &profile[site]);
        // The line that captured a graph's node says more than the one that replays them all.
        let stack = site.and_then(|site| site.captured_by.or(site.stack));
        let what = match profile[work.shape].work {
            Work::Kernel(kernel, _) => (Some(kernel), None),
            Work::Transfer(kind, _) => (None, Some(kind)),
        };
        let (time_ns, sites) = rows
            .entry((stack, site.and_then(|site| site.range), what))
            .or_default();
        add(time_ns, work.durations.total_ns);
        sites.extend(work.site);
    }
    list(
        rows,
        |((stack, range, (kernel, transfer)), (time_ns, sites))| {
            let exact = kernel.filter(|_| profile.sampling.serialized);
            json!({
                "stack": stack.map(|stack| stack.0),
                "range": range.map(|range| range.0),
                "what": transfer.map_or(json!(kernel.map(|kernel| kernel.0)), |kind| kind.describe().into()),
                "time_ns": time_ns,
                "lines": exact.and_then(|kernel| own_lines(&profile[kernel], &sites)),
            })
        },
    )
}

/// Under `--exact`: how the samples of some sites' launches divide among the kernel's lines.
fn own_lines(kernel: &Kernel, sites: &BTreeSet<SiteId>) -> Option<Value> {
    let instructions = || kernel.instructions.values();
    instructions().find(|instruction| !instruction.by_site.is_empty())?;
    let mut lines: BTreeMap<Option<usize>, Samples> = BTreeMap::new();
    for instruction in instructions() {
        for &samples in sites
            .iter()
            .filter_map(|site| instruction.by_site.get(site))
        {
            lines.entry(instruction.line).or_default().merge(samples);
        }
    }
    let whole = lines.values().copied().sum();
    let placed = lines
        .into_iter()
        .filter_map(|(line, samples)| Some((line?, samples)));
    Some(list(placed, |(line, samples)| {
        json!([line, rounded(samples.share_of(whole).value)])
    }))
}

/// Host samples by stack and state.
pub fn host(profile: &Profile) -> Value {
    let mut rows: BTreeMap<_, (u64, u64)> = BTreeMap::new();
    for total in &profile.host {
        let (samples, time_ns) = rows
            .entry((total.stack, total.state == ThreadState::Blocked))
            .or_default();
        add(samples, total.samples);
        add(time_ns, total.time_ns);
    }
    list(
        rows,
        |((stack, blocked), (samples, time_ns))| json!({ "stack": stack.0, "blocked": blocked, "samples": samples, "time_ns": time_ns }),
    )
}
