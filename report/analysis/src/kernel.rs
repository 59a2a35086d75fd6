//! Each kernel's times, launch configurations and samples.

use gpuprof_model::{
    Durations, Kernel, KernelId, LaunchConfig, LineKind, Maker, SourceState, more_samples,
    residency,
};
use gpuprof_report_types::{self as types, Config, StallShare};
use gpuprof_terms::format::{counted, percent};
use gpuprof_terms::stalls::plain_words;
use gpuprof_terms::sum::{ratio, total};

use crate::context::Context;
use crate::rank_comparison::KernelRanks;
use crate::{assembly, callers, character, counters, findings, hot_lines, lines};

/// What the summary can show of one kernel.
const HOT_LINES: usize = 100;

pub fn section(cx: &Context, ranks: &KernelRanks) -> Vec<types::Kernel> {
    let callers = cx.detail(|| callers::callers(cx.profile));
    let mut found = cx.detail(|| findings::of_kernels(cx.profile));
    let devices = cx.detail(|| residency::devices(cx.profile));
    // A list of kernels names each one's first line at most.
    let by_line = cx.request.needs.details || cx.request.kernel.is_some();
    let time_ns = |id: KernelId| cx.profile[id].launches.total_ns;
    let mut after_ns = total(cx.listed.iter().map(|&id| time_ns(id)));
    let row = |(position, &id): (usize, &KernelId)| {
        let kernel = &cx.profile[id];
        after_ns = after_ns.saturating_sub(time_ns(id));
        let found = found
            .get_mut(id.index())
            .map(std::mem::take)
            .unwrap_or_default();
        let spread = ranks.spread(id);
        let (launches, config, samples) = (&kernel.launches, kernel.config(), kernel.samples());
        let (sampled, files) = (samples.count > 0, &cx.labels.files);
        types::Kernel {
            id: kernel.id.clone(),
            name: kernel.name.clone(),
            symbol: (&kernel.symbol).into(),
            demangled: kernel.demangled.clone(),
            build: kernel.build.map(|crc| crc.0.to_string()),
            debug_info: kernel.debug_info,
            debug_forced: kernel.debug_forced,
            communication: kernel.is_communication(),
            category: kernel.category(),
            launches: launches.count,
            untimed_launches: launches.untimed,
            gpu_time_ns: launches.measured_ns(),
            share: launches
                .measured_ns()
                .map(|ns| ratio(ns, cx.kernel_time_ns)),
            share_after: ratio(after_ns, cx.kernel_time_ns),
            mean_ns: launches.mean_ns(),
            min_ns: launches.min_ns(),
            max_ns: launches.max_ns(),
            deviation_ns: launches.deviation_ns(),
            // Zero is what a trace did not say.
            grid: config.map(|it| it.grid).filter(|&it| it != [0; 3]),
            block: config.map(|it| it.block).filter(|&it| it != [0; 3]),
            registers: config.map(|it| it.registers).filter(|&it| it != 0),
            shared_bytes: config.map(|config| config.shared_bytes),
            local_bytes_per_thread: config.map(|config| config.local_bytes_per_thread),
            grid_varies: kernel.varies(|config| config.grid),
            block_varies: kernel.varies(|config| config.block),
            registers_vary: kernel.varies(|config| config.registers),
            configs: kernel.configs.iter().map(launch_config).collect(),
            samples: kernel.sampled.then_some(samples.count),
            few_samples: kernel.sampled.then(|| kernel.has_few_samples()),
            samples_without_line: kernel.sampled.then_some(kernel.unplaced.count),
            share_without_line: sampled.then(|| kernel.unplaced.share_of(samples).value),
            basis: sampled.then(|| basis(kernel)),
            caveat: caveat(cx, kernel),
            gpu_counters: kernel.counters.as_ref().map(counters::means),
            character: (devices.get(id.index())).map(|&device| character::of(kernel, device)),
            stalls: lines::stalls(&kernel.stalls),
            stall_shares: stall_shares(kernel),
            line_kind: match kernel.line_kind {
                LineKind::Source => types::LineKind::Source,
                LineKind::Ptx => types::LineKind::Ptx,
                LineKind::None => types::LineKind::None,
            },
            causes_known: kernel.causes_known,
            hot_lines: hot_lines::section(
                files,
                kernel,
                if by_line { usize::MAX } else { HOT_LINES },
            ),
            lines: lines::lines(files, kernel, if by_line { usize::MAX } else { 1 }),
            own_files: cx.detail(|| lines::own_files(kernel)),
            ptx_lines: cx.detail(|| lines::ptx_lines(kernel)),
            offsets: lines::offsets(kernel),
            findings: found
                .into_iter()
                .map(|finding| finding.row(&cx.labels))
                .collect(),
            not_judged: findings::withheld(kernel).filter(|_| sampled),
            callers: cx.detail(|| callers::section(cx, kernel, &callers[id.index()])),
            ranks: cx.detail(|| ranks.rows(id)),
            rank_spread: spread,
            slowest_rank: spread
                .filter(|_| !kernel.is_communication())
                .map(|spread| spread.max_rank),
            assembly: (position < cx.request.needs.assemblies)
                .then(|| assembly::section(files, kernel)),
        }
    };
    cx.listed.iter().enumerate().map(row).collect()
}

fn launch_config((config, launches): &(LaunchConfig, Durations)) -> Config {
    Config {
        grid: config.grid,
        block: config.block,
        registers: config.registers,
        shared_bytes: config.shared_bytes,
        local_bytes_per_thread: config.local_bytes_per_thread,
        in_graph: config.in_graph,
        launches: launches.count,
        gpu_time_ns: launches.measured_ns(),
        mean_ns: launches.mean_ns(),
    }
}

fn stall_shares(kernel: &Kernel) -> Vec<StallShare> {
    let (whole, ranked) = (kernel.samples(), kernel.stalls.ranked().into_iter());
    let shares = ranked.map(|(reason, samples)| StallShare {
        reason: reason.into(),
        label: plain_words(reason).into(),
        samples: samples.count,
        share: samples.share_of(whole),
    });
    shares.collect()
}

fn caveat(cx: &Context, kernel: &Kernel) -> Option<String> {
    let trouble = match kernel.samples().count {
        0 if !kernel.sampled => {
            return Some("This kernel has no PC samples, and so no lines or stalls.".into());
        }
        0 => "No sample fell in this kernel.",
        _ if kernel.has_few_samples() => "Too few samples to trust these shares.",
        _ => return None,
    };
    Some(format!("{trouble} {}", more_samples(cx.profile)))
}

/// What the shares rest on.
fn basis(kernel: &Kernel) -> String {
    let mut facts = vec![counted(kernel.samples().count, "sample")];
    let cure = kernel.maker().line_cure();
    match kernel.line_kind {
        LineKind::Source => {}
        LineKind::Ptx if kernel.maker() == Maker::Jax => facts.push("PTX lines".into()),
        LineKind::Ptx => facts.push(format!("PTX lines ({cure} for source lines)")),
        LineKind::None if kernel.cubin.is_none() && !kernel.similar_builds.is_empty() => {
            facts.push("no lines (its builds differ)".into())
        }
        LineKind::None if kernel.maker() == Maker::Other && kernel.library().is_some() => {
            facts.push("no lines (a library's kernel)".into())
        }
        LineKind::None if kernel.cubin.is_none() => facts.push("no lines (cubin not saved)".into()),
        LineKind::None => facts.push(format!("no lines ({cure})")),
    }
    if !kernel.lines.is_empty() && kernel.unplaced.count > 0 {
        facts.push(format!(
            "{} of them on no line",
            percent(kernel.unplaced.share_of(kernel.samples()).value)
        ));
    }
    if kernel
        .sources
        .values()
        .any(|source| source.state == SourceState::Stale)
    {
        facts.push("source changed since the build".into());
    }
    facts.join(", ")
}
