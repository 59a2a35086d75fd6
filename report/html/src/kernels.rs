//! Kernels with their lines, callers and ranks.

use gpuprof_analysis::findings;
use gpuprof_analysis::{self as analysis, Caller, Context};
use gpuprof_model::{Kernel, KernelId, Line, Profile, Samples, Stalls};
use gpuprof_report_types::{RankWork, Report};
use gpuprof_terms::format::{dimensions, shortened};
use gpuprof_views::Options;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::listing::Listing;
use super::sources::Files;
use super::{list, rounded};

/// nvdisasm takes a good part of a second for each.
const DISASSEMBLED_KERNELS: usize = 20;
const MOST_CONFIGS: usize = 20;
const LONGEST_NAME: usize = 4_000;

/// Every kernel, since other data names them by position. `--kernel` chooses those that are `listed`.
pub fn all<'a>(
    cx: &Context<'a>,
    report: &Report,
    options: Options,
    files: &mut Files<'a>,
) -> Value {
    let profile = cx.profile;
    let (callers, found) = (analysis::callers(profile), findings::of_kernels(profile));
    let mut listed = vec![false; profile.kernels.len()];
    cx.listed.iter().for_each(|id| listed[id.index()] = true);
    let listings = listings(profile, &listed, options.all);
    list(KernelId::all(profile), |(id, kernel)| {
        let mut value = figures(
            kernel,
            &callers[id.index()],
            cx.listed
                .binary_search(&id)
                .map_or(&[][..], |at| &report.kernels[at].ranks),
        );
        value["listed"] = listed[id.index()].into();
        value["lines"] = list(&kernel.lines, |own| line(kernel, own, files));
        let found = listed[id.index()].then(|| found[id.index()].clone());
        value["findings"] = super::findings::value(&cx.labels, found.unwrap_or_default(), files);
        value["listing"] = listings[id.index()].value(kernel, |place| files.place(kernel, place));
        value
    })
}

fn listings(profile: &Profile, listed: &[bool], all: bool) -> Vec<Listing> {
    let sampled =
        (0..listed.len()).filter(|&at| listed[at] && !profile.kernels[at].instructions.is_empty());
    let chosen: Vec<usize> = sampled
        .take(if all {
            usize::MAX
        } else {
            DISASSEMBLED_KERNELS
        })
        .collect();
    let listing = |(at, kernel)| match chosen.binary_search(&at) {
        Ok(_) => Listing::of(kernel),
        Err(_) => Listing::left_out(format!(
            "A page has the assembly of its {DISASSEMBLED_KERNELS} longest kernels. For this one, make it with --kernel or --all."
        )),
    };
    profile
        .kernels
        .par_iter()
        .enumerate()
        .map(listing)
        .collect()
}

fn figures(kernel: &Kernel, callers: &[Caller], ranks: &[RankWork]) -> Value {
    let (launches, samples) = (&kernel.launches, kernel.samples());
    json!({
        "id": kernel.id,
        "name": kernel.name,
        "demangled": shortened(&kernel.demangled, LONGEST_NAME),
        "symbol": shortened(&kernel.symbol, LONGEST_NAME),
        "debug_info": kernel.debug_info,
        "debug_forced": kernel.debug_forced,
        "communication": kernel.is_communication(),
        "launches": launches.count,
        "untimed": launches.untimed,
        "time_ns": launches.measured_ns(),
        "mean_ns": launches.mean_ns(),
        "min_ns": launches.min_ns(),
        "max_ns": launches.max_ns(),
        "samples": kernel.sampled.then_some(samples.count),
        "effective_samples": samples.effective_count(),
        "few_samples": kernel.sampled && kernel.has_few_samples(),
        "unplaced": rounded(kernel.unplaced.share_of(samples).value),
        "causes_known": kernel.causes_known,
        "stalls": stalls(&kernel.stalls, samples),
        "counters": kernel.counters.as_ref().map(super::counters::means),
        "config_count": kernel.configs.len(),
        "configs": list(kernel.configs.iter().take(MOST_CONFIGS), |(config, launches)| json!({
            "grid": dimensions(config.grid),
            "block": dimensions(config.block),
            "registers": config.registers,
            "shared_bytes": config.shared_bytes,
            "local_bytes": config.local_bytes_per_thread,
            "in_graph": config.in_graph,
            "launches": launches.count,
            "time_ns": launches.measured_ns(),
        })),
        "callers": list(callers, |caller| json!({
            "stack": caller.stack.map(|stack| stack.0),
            "captured_by": caller.captured_by.map(|stack| stack.0),
            "launches": caller.launches.count,
            "time_ns": caller.launches.measured_ns(),
        })),
        "ranks": list(ranks, |work| json!([work.rank, work.launches, work.gpu_time_ns])),
    })
}

/// Shares of `whole`, heaviest first.
fn stalls(stalls: &Stalls, whole: Samples) -> Value {
    list(stalls.ranked(), |(reason, samples)| {
        json!([reason, rounded(samples.share_of(whole).value)])
    })
}

fn line<'a>(kernel: &'a Kernel, line: &Line, files: &mut Files<'a>) -> Value {
    let whole = kernel.samples();
    let share = |samples: Samples| rounded(samples.share_of(whole).value);
    json!({
        "places": list([&line.place].into_iter().chain(&line.inlined_at), |place| files.place(kernel, place)),
        "samples": line.samples().count,
        "share": share(line.samples()),
        "stalls": stalls(&line.stalls, whole),
        "caused": share(line.caused.total()),
        "cause_not_found": share(line.cause_not_found),
        "waits": list(&line.waits, |wait| json!([wait.line, wait.kind.describe(), share(wait.samples)])),
    })
}
