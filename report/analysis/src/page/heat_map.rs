//! Ranks by kernels.

use gpuprof_model::KernelId;
use gpuprof_report_types::page::{HeatCell, HeatMap, HeatRow};
use gpuprof_report_types::{Kernel, RankTotal, Report};
use gpuprof_terms::format::count;
use rustc_hash::FxHashMap;

const MOST_CELLS: usize = 20_000;
/// The full colour takes at least this part of the median rank's compute time, so even ranks stay pale.
const LEAST_FULL: u64 = 10;

pub fn of(report: &Report, listed: &[KernelId]) -> Option<HeatMap> {
    let comparison = report.rank_comparison.as_ref()?;
    let by_id: FxHashMap<&str, KernelId> = (listed.iter())
        .map(|&id| (report.kernels[id.index()].id.as_str(), id))
        .collect();
    let spreads: Vec<_> = (comparison.kernels.iter())
        .filter_map(|spread| Some((*by_id.get(spread.id.as_str())?, spread)))
        .collect();
    let shown = spreads.len().min((MOST_CELLS / report.ranks.len()).max(10));
    let rows = spreads[..shown].iter().map(|&(id, spread)| {
        let median_ns = spread.spread.max_ns - spread.excess_ns;
        let cell = |rank| cell(&report.kernels[id.index()], rank, median_ns);
        HeatRow {
            kernel: id.0,
            median_ns,
            cells: report.ranks.iter().map(cell).collect(),
        }
    });
    let rows: Vec<HeatRow> = rows.collect();
    let cells = || rows.iter().flat_map(|row| &row.cells);
    let mut note = String::from("A striped cell is a rank that did not launch the kernel.");
    if spreads.iter().any(|(_, spread)| spread.communication) {
        note += " A rank that spends long in a collective is waiting for the others.";
    }
    if shown < spreads.len() {
        let all = count(spreads.len() as u64);
        note += &format!(" These are the {shown} of {all} kernels with the most time at stake.");
    }
    let least_full_ns = (comparison.compute.median_ns / LEAST_FULL).max(1);
    Some(HeatMap {
        full_ns: (cells().map(|cell| cell.off_ns.unsigned_abs())).fold(least_full_ns, u64::max),
        longest_ns: cells()
            .filter_map(|cell| cell.gpu_time_ns)
            .fold(1, u64::max),
        rows,
        note,
    })
}

fn cell(kernel: &Kernel, rank: &RankTotal, median_ns: u64) -> HeatCell {
    let found = (kernel.ranks).binary_search_by_key(&rank.rank, |work| work.rank);
    let work = found.ok().map(|at| &kernel.ranks[at]);
    // A rank with no launches at all, or none that were timed, is not known to be quick.
    let known_ns = work.map_or((rank.launches > 0).then_some(0), |work| work.gpu_time_ns);
    HeatCell {
        launches: work.map_or(0, |work| work.launches),
        gpu_time_ns: work.and_then(|work| work.gpu_time_ns),
        off_ns: known_ns.map_or(0, |ns| ns.wrapping_sub(median_ns).cast_signed()),
    }
}
