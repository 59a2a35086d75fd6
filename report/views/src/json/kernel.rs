//! One kernel in JSON.

use gpuprof_analysis::{Caller, RankSpread, RankWork};
use gpuprof_model::{Kernel, Line, LineKind, Place, Profile, SourceState, Stalls};
use serde_json::{Value, json};

use super::host::stack;
use super::list;

pub fn kernel(profile: &Profile, kernel: &Kernel, callers: &[Caller], ranks: &[RankWork]) -> Value {
    let (launches, config, samples) = (&kernel.launches, kernel.config(), kernel.samples());
    let spread = RankSpread::of_kernel(ranks);
    json!({
        "id": kernel.id,
        "name": kernel.name,
        "symbol": *kernel.symbol,
        "demangled": kernel.demangled,
        "build": kernel.build.map(|crc| crc.0.to_string()),
        "debug_info": kernel.debug_info,
        "debug_forced": kernel.debug_forced,
        "communication": kernel.is_communication(),
        "launches": launches.count,
        "untimed_launches": launches.untimed,
        "gpu_time_ns": launches.measured_ns(),
        "mean_ns": launches.mean_ns(),
        "min_ns": launches.min_ns(),
        "max_ns": launches.max_ns(),
        "deviation_ns": launches.deviation_ns(),
        "grid": config.map(|config| config.grid),
        "block": config.map(|config| config.block),
        "registers": config.map(|config| config.registers),
        "shared_bytes": config.map(|config| config.shared_bytes),
        "local_bytes_per_thread": config.map(|config| config.local_bytes_per_thread),
        "grid_varies": kernel.varies(|config| config.grid),
        "block_varies": kernel.varies(|config| config.block),
        "samples": kernel.sampled.then_some(samples.count),
        "few_samples": kernel.sampled.then(|| kernel.has_few_samples()),
        "samples_without_line": kernel.sampled.then_some(kernel.unplaced.count),
        "gpu_counters": kernel.counters.as_ref().map(super::counters::totals),
        "stalls": stalls(&kernel.stalls),
        "line_kind": match kernel.line_kind {
            LineKind::Source => "source",
            LineKind::Ptx => "ptx",
            LineKind::None => "none",
        },
        "lines": list(&kernel.lines, |own| line(kernel, own)),
        "ptx_lines": list(&kernel.ptx_lines, |line| json!({ "line": line.place.line, "text": kernel.text_at(&line.place), "samples": line.samples().count })),
        "offsets": list(kernel.instructions.iter().filter(|(_, instruction)| instruction.line.is_none()), |(offset, instruction)| {
            json!({ "offset": offset, "samples": instruction.stalls.total().count, "stalls": stalls(&instruction.stalls) })
        }),
        "callers": list(callers, |caller| json!({
            "stack": stack(profile, caller.stack),
            "captured_by": caller.captured_by.map(|id| stack(profile, Some(id))),
            "borrowed": caller.stack.is_some_and(|id| profile[id].borrowed > 0),
            "truncated": caller.stack.is_some_and(|id| profile[id].truncated),
            "launches": caller.launches.count,
            "gpu_time_ns": caller.launches.measured_ns(),
        })),
        "ranks": list(ranks, |work| json!({ "rank": work.rank, "launches": work.launches.count, "gpu_time_ns": work.launches.measured_ns() })),
        "rank_spread": spread,
        "slowest_rank": spread.filter(|_| !kernel.is_communication()).map(|spread| spread.max_rank),
    })
}

fn stalls(stalls: &Stalls) -> Value {
    Value::Object(
        stalls
            .ranked()
            .into_iter()
            .map(|(reason, samples)| (reason.into(), samples.count.into()))
            .collect(),
    )
}

fn places(places: &[Place]) -> Value {
    list(
        places,
        |place| json!({ "file": *place.file, "line": place.line }),
    )
}

fn line(kernel: &Kernel, line: &Line) -> Value {
    let (whole, known) = (kernel.samples(), kernel.causes_known);
    json!({
        "file": *line.place.file,
        "line": line.place.line,
        "inlined_at": places(&line.inlined_at),
        "text": kernel.text_at(&line.place),
        "stale": kernel.sources.get(&line.place.file).is_some_and(|source| source.state == SourceState::Stale),
        "samples": line.samples().count,
        "share": line.samples().share_of(whole),
        "stalls": stalls(&line.stalls),
        "caused_samples": known.then(|| line.caused.total().count),
        "caused_share": known.then(|| line.caused.total().share_of(whole)),
        "cause_not_found_samples": known.then_some(line.cause_not_found.count),
        "waits_for": list(&line.waits, |wait| {
            let cause = &kernel.lines[wait.line];
            json!({ "file": *cause.place.file, "line": cause.place.line, "inlined_at": places(&cause.inlined_at), "instruction": wait.kind.describe(), "samples": wait.samples.count })
        }),
    })
}
