//! Ranks against steps, in a bounded number of cells, and what the late ranks did.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::{ProcessId, Profile};
use gpuprof_report_types::page::{LateCell, LateGrid, LateTotal, Lateness, StepPlace};
use gpuprof_report_types::{LateStep, Report};
use gpuprof_terms::format::count;
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{add, total};
use rustc_hash::FxHashMap;

use super::step_chart::column_width;

/// With more ranks than this, neighbours share a row.
const MOST_ROWS: usize = 40;
/// Then this many, with the most at stake, keep a row of their own, which also splits a band in two.
const NAMED_RANKS: usize = 8;
const BANDS: usize = MOST_ROWS - 2 * NAMED_RANKS;
const MOST_CAUSES: usize = 200;
/// The full colour takes at least this part of a step, so that jitter stays pale.
const LEAST_FULL: u64 = 10;

/// `None` unless ranks were compared step by step.
pub fn of(profile: &Profile, report: &Report) -> Option<LateGrid> {
    let comparison = report.rank_comparison.as_ref()?;
    let (steps, late) = (&comparison.compared_steps, &comparison.late_steps);
    let compared = || report.ranks.iter().filter(|own| own.steps_last.is_some());
    let ranks: Vec<u32> = compared().map(|own| own.rank).collect();
    if steps.is_empty() || ranks.is_empty() {
        return None;
    }
    let (rows, width) = (rows(&ranks, late), column_width(steps.len()));
    let places = Places::of(profile);
    let cells = cells(&rows, (steps, width), late, &places);
    let mut causes = causes(late, &places);
    let cause_count = causes.len();
    causes.truncate(MOST_CAUSES);

    let mut note =
        String::from("The time at stake is how much longer the median rank waited than this one.");
    if rows.len() < ranks.len() {
        note += " A row of several ranks has the latest of them in each step.";
    }
    if width > 1 {
        let width = count(width as u64);
        note += &format!(" A column is the mean of {width} steps; `--steps A-B` shows fewer.");
    }
    let step_ns = compared().filter_map(|own| Some(own.step?.step_ns)).min();
    let least_full_ns = (step_ns.unwrap_or(0) / LEAST_FULL).max(1);
    Some(LateGrid {
        rows,
        columns: steps.chunks(width).map(ends).collect(),
        full_ns: full_ns(&cells).max(least_full_ns),
        cells,
        note,
        causes,
        cause_count,
    })
}

/// One long pause must not make a rank that is always late look pale.
fn full_ns(cells: &[LateCell]) -> u64 {
    let mut stakes: Vec<u64> = cells.iter().map(|cell| cell.at_stake_ns).collect();
    stakes.sort_unstable();
    let high = stakes.get(stakes.len() * 9 / 10).zip(stakes.last());
    high.map_or(0, |(high_ns, &most_ns)| {
        high_ns.saturating_mul(2).min(most_ns)
    })
}

fn ends(numbers: &[u32]) -> (u32, u32) {
    (numbers[0], numbers[numbers.len() - 1])
}

fn rows(ranks: &[u32], late: &[LateStep]) -> Vec<(u32, u32)> {
    if ranks.len() <= MOST_ROWS {
        return ranks.chunks(1).map(ends).collect();
    }
    let mut stakes = BTreeMap::<u32, u64>::new();
    for step in late {
        add(stakes.entry(step.rank).or_default(), step.late_ns);
    }
    let mut stakes = Vec::from_iter(stakes);
    stakes.order_by_key(|&(_, ns)| Reverse(ns));
    let named: BTreeSet<u32> = stakes.iter().take(NAMED_RANKS).map(|own| own.0).collect();
    // Hosts and racks hold a power of two.
    let bands = ranks.chunks(ranks.len().div_ceil(BANDS).next_power_of_two());
    let parts =
        bands.flat_map(|band| band.chunk_by(|a, b| !named.contains(a) && !named.contains(b)));
    parts.map(ends).collect()
}

/// `late` rises by step and then by rank, so the ranks of one row in one step are neighbours.
fn cells(
    rows: &[(u32, u32)],
    (steps, width): (&[u32], usize),
    late: &[LateStep],
    places: &Places,
) -> Vec<LateCell> {
    let row_of = |own: &LateStep| rows.partition_point(|&(_, last)| last < own.rank);
    let mut sums = BTreeMap::new();
    for band in late.chunk_by(|a, b| a.step == b.step && row_of(a) == row_of(b)) {
        let latest = band.iter().fold(&band[0], worse);
        let column = steps.partition_point(|&step| step < latest.step) / width;
        let (ns, worst) = sums.entry((row_of(latest), column)).or_insert((0, latest));
        (*ns, *worst) = (total([*ns, latest.late_ns]), worse(worst, latest));
    }
    let cell = |((row, column), (ns, worst)): ((usize, usize), (u64, &LateStep))| LateCell {
        row: row as u32,
        column: column as u32,
        at_stake_ns: ns / steps.chunks(width).nth(column).map_or(1, <[u32]>::len) as u64,
        worst: places.lateness(worst),
    };
    sums.into_iter().map(cell).collect()
}

fn worse<'a>(a: &'a LateStep, b: &'a LateStep) -> &'a LateStep {
    if b.late_ns > a.late_ns { b } else { a }
}

fn causes(late: &[LateStep], places: &Places) -> Vec<LateTotal> {
    let mut sums = BTreeMap::new();
    for own in late {
        let key = (own.rank, own.cause, own.frame, own.kernel.as_deref());
        let (steps, ns, worst) = sums.entry(key).or_insert((0, 0, own));
        (*steps, *ns, *worst) = (*steps + 1, total([*ns, own.late_ns]), worse(worst, own));
    }
    let row = |(steps, at_stake_ns, worst)| LateTotal {
        steps,
        at_stake_ns,
        worst: places.lateness(worst),
    };
    let mut rows: Vec<LateTotal> = sums.into_values().map(row).collect();
    rows.order_by_key(|row| Reverse(row.at_stake_ns));
    rows
}

/// The positions that the page knows kernels and GPUs by.
struct Places<'a> {
    kernels: FxHashMap<&'a str, u32>,
    /// By rank.
    gpus: FxHashMap<u32, u32>,
}

impl<'a> Places<'a> {
    fn of(profile: &'a Profile) -> Self {
        let mut loops: Vec<_> = profile.steps.loops.iter().collect();
        // A rank is judged on its busiest GPU, which so comes last and stays.
        loops.sort_by_key(|own| profile[own.gpu].usage.busy_ns());
        let of_process: FxHashMap<ProcessId, u32> =
            loops.iter().map(|own| (own.process, own.gpu.0)).collect();
        let ranks = profile.rank_times.iter();
        let gpus = ranks.filter_map(|own| Some((own.rank, *of_process.get(&own.process)?)));
        let ids = profile.kernels.iter().map(|kernel| kernel.id.as_str());
        Self {
            kernels: ids.zip(0..).collect(),
            gpus: gpus.collect(),
        }
    }

    fn lateness(&self, late: &LateStep) -> Lateness {
        Lateness {
            rank: late.rank,
            step: StepPlace {
                number: late.step,
                gpu: self.gpus.get(&late.rank).copied().unwrap_or_default(),
                start_ns: late.start_ns,
                duration_ns: late.step_ns,
            },
            late_ns: late.late_ns,
            last: late.last,
            cause: late.cause,
            frame: late.frame,
            kernel: (late.kernel.as_deref()).and_then(|id| self.kernels.get(id).copied()),
        }
    }
}
