//! Everything about the kernels that `--kernel` chose.

use gpuprof_analysis::words;
use gpuprof_analysis::{self as analysis, Caller, RankSpread, RankWork, call_site};
use gpuprof_model::fold::{Role, role};
use gpuprof_model::{FrameKind, Kernel, KernelId, Profile, StackId};
use gpuprof_terms::format::{bytes, count, counted, dimensions, duration, percent, shortened};
use gpuprof_terms::stalls::plain_words;
use gpuprof_terms::sum::ratio;

use super::{annotated, hot_lines, kernels, more};
use crate::Options;
use crate::document::{Document, Kind::*, Table, bar};

pub fn section(out: &mut Document, profile: &Profile, ids: &[KernelId], options: &Options) {
    let limit = options.limit(5);
    if ids.len() > 1 {
        let detail = if ids.len() > limit {
            format!("the first {limit} follow in detail (--all)")
        } else {
            String::new()
        };
        out.heading(
            format!("{} match", counted(ids.len() as u64, "kernel")),
            detail,
        );
        out.table(kernels::kernels(
            profile,
            ids.iter().map(|&id| &profile[id]),
            options.limit(20),
        ));
    }
    let (callers, ranks) = (analysis::callers(profile), analysis::kernel_ranks(profile));
    for &id in ids.iter().take(limit) {
        let kernel = &profile[id];
        out.heading(&kernel.name, format!("id {}", kernel.id));
        facts(out, profile, kernel, &ranks[id.index()], options);
        super::counters::by_kernel(out, &[kernel], 1);
        if kernel.samples().count > 0 {
            stalls(out, profile, kernel, options);
            annotated::section(out, kernel, options);
            offsets(out, kernel, options);
        }
        if options.sass {
            super::sass::section(out, kernel, options);
        }
        super::findings::of_kernel(out, profile, id);
        launched_from(out, profile, kernel, &callers[id.index()], options);
    }
}

fn facts(
    out: &mut Document,
    profile: &Profile,
    kernel: &Kernel,
    ranks: &[RankWork],
    options: &Options,
) {
    if kernel.demangled != kernel.name {
        out.paragraph("", shortened(&kernel.demangled, options.limit(400)));
    }
    let launches = &kernel.launches;
    let mut time = match launches.measured_ns() {
        Some(ns) => format!(
            "{} in {}, {} of kernel time",
            duration(ns),
            counted(launches.count, "launch"),
            percent(ratio(ns, profile.kernel_time_ns()))
        ),
        None if launches.count == 0 => "no launch was recorded".into(),
        None => format!("unknown, in {}", counted(launches.count, "launch")),
    };
    if let (Some(mean), Some(deviation), Some(min), Some(max)) = (
        launches.mean_ns(),
        launches.deviation_ns(),
        launches.min_ns(),
        launches.max_ns(),
    ) {
        time += &format!(
            "; each {} ± {}, from {} to {}",
            duration(mean.round() as u64),
            duration(deviation.round() as u64),
            duration(min),
            duration(max)
        );
    }
    if launches.untimed > 0 {
        time += &format!("; {} with no times", count(launches.untimed));
    }
    out.paragraph(
        "Time:",
        time + if kernel.debug_info {
            ". This is a debug build, with the optimizer off."
        } else {
            "."
        },
    );
    if let Some(spread) = RankSpread::of_kernel(ranks) {
        let most = if kernel.is_communication() {
            "This is communication: the longest wait is on"
        } else {
            "The slowest is"
        };
        out.paragraph(
            "Ranks:",
            format!(
                "{} ran it for {} to {}, median {}. {most} rank {}.",
                ranks.len(),
                duration(spread.min_ns),
                duration(spread.max_ns),
                duration(spread.median_ns),
                spread.max_rank
            ),
        );
    }

    let mut table = Table::titled(&[
        ("Grid", Figure),
        ("Block", Figure),
        ("Regs", Figure),
        ("Shared", Figure),
        ("Local", Figure),
        ("Launches", Figure),
        ("Mean", Figure),
        ("", Faint),
    ]);
    for (config, launches) in kernel.configs.iter().take(options.limit(4)) {
        table.row([
            dimensions(config.grid),
            dimensions(config.block),
            config.registers.to_string(),
            bytes(config.shared_bytes.into()),
            bytes(config.local_bytes_per_thread.into()),
            count(launches.count),
            launches
                .mean_ns()
                .map(|ns| duration(ns.round() as u64))
                .unwrap_or_default(),
            if config.in_graph { "in a graph" } else { "" }.into(),
        ]);
    }
    more(&mut table, kernel.configs.len(), options.limit(4));
    out.table(table);
    if kernel.samples().count == 0 {
        out.note(if kernel.sampled {
            format!(
                "No sample fell in this kernel. {}",
                gpuprof_model::more_samples(profile)
            )
        } else {
            "This kernel has no PC samples, and so no lines or stalls.".into()
        });
    }
}

fn stalls(out: &mut Document, profile: &Profile, kernel: &Kernel, options: &Options) {
    out.heading("Stalls", hot_lines::basis(kernel));
    if kernel.has_few_samples() {
        out.note(hot_lines::too_few(profile));
    }
    let mut table = Table::bare(&[
        ("Samples", Figure),
        ("Error", Faint),
        ("", Bar),
        ("Stall", Code),
        ("Name", Faint),
    ]);
    for (reason, samples) in kernel.stalls.ranked().into_iter().take(options.limit(6)) {
        let share = samples.share_of(kernel.samples());
        if share.value >= 0.01 || options.all {
            table.row([
                percent(share.value),
                words::error(share),
                bar(share.value),
                plain_words(reason).into(),
                shortened(reason, 40),
            ]);
        }
    }
    out.table(table);
}

fn offsets(out: &mut Document, kernel: &Kernel, options: &Options) {
    let (offsets, limit) = (hot_lines::hot_offsets(kernel), options.limit(10));
    if offsets.is_empty() || !options.all && kernel.unplaced.share_of(kernel.samples()).value < 0.02
    {
        return;
    }
    let mut table = Table::bare(&[
        ("Samples", Figure),
        ("Error", Faint),
        ("", Bar),
        ("Offset", Text),
        ("Main stall", Faint),
    ]);
    for (offset, instruction) in offsets.iter().take(limit) {
        let share = instruction.stalls.total().share_of(kernel.samples());
        table.row([
            percent(share.value),
            words::error(share),
            bar(share.value),
            format!("{offset:#06x}"),
            words::main_stall(&instruction.stalls),
        ]);
    }
    more(&mut table, offsets.len(), limit);
    out.heading("Instructions with no line", "by offset in the kernel");
    out.table(table);
}

fn launched_from(
    out: &mut Document,
    profile: &Profile,
    kernel: &Kernel,
    callers: &[Caller],
    options: &Options,
) {
    if callers
        .iter()
        .all(|caller| caller.stack.is_none() && caller.captured_by.is_none())
    {
        return;
    }
    let mut table = Table::bare(&[
        ("GPU time", Figure),
        ("Share", Figure),
        ("Launches", Figure),
        ("Stack, innermost first", Code),
        ("", Faint),
    ]);
    for caller in callers.iter().take(options.limit(5)) {
        let time_ns = caller.launches.total_ns;
        let mut figures = [
            duration(time_ns),
            percent(ratio(time_ns, kernel.launches.total_ns)),
            counted(caller.launches.count, "launch"),
        ];
        let captured = caller
            .captured_by
            .map(|stack| stack_lines(profile, Some(stack), "captured into a graph here", options));
        for (frame, remark) in stack_lines(profile, caller.stack, "", options)
            .into_iter()
            .chain(captured.into_iter().flatten())
        {
            table.row(
                std::mem::take(&mut figures)
                    .into_iter()
                    .chain([frame, remark.into()]),
            );
        }
    }
    more(&mut table, callers.len(), options.limit(5));
    out.heading(
        "Launched from",
        if callers.len() > 1 && !kernel.lines.is_empty() {
            "the lines above are of all these callers together"
        } else {
            ""
        },
    );
    out.table(table);
}

/// Innermost first, each with a remark. Without `--all`: from the user's own line outward.
fn stack_lines(
    profile: &Profile,
    id: Option<StackId>,
    first_remark: &'static str,
    options: &Options,
) -> Vec<(String, &'static str)> {
    let innermost = || profile[id?].frames.last().copied();
    let Some((stack, site)) = id
        .map(|id| &profile[id])
        .zip(call_site(profile, id).or_else(innermost))
    else {
        return vec![("no stack was taken".into(), first_remark)];
    };
    let in_python = profile[site].kind == FrameKind::Python;
    let frames = stack
        .frames
        .iter()
        .enumerate()
        .rev()
        .skip_while(|&(_, &frame)| !options.all && frame != site);
    let mut frames = frames.filter(|&(_, &id)| {
        let frame = &profile[id];
        options.all
            || id == site
            || if in_python {
                frame.kind == FrameKind::Python
            } else {
                role(frame) != Role::System
            }
    });
    let mut lines = Vec::new();
    for (depth, &frame) in frames.by_ref().take(options.limit(5)) {
        let remark = if depth < stack.borrowed {
            "borrowed from the thread that waited"
        } else if lines.is_empty() {
            first_remark
        } else {
            ""
        };
        lines.push((
            format!(
                "{}{}",
                if lines.is_empty() { "" } else { "  ← " },
                words::frame(&profile[frame])
            ),
            remark,
        ));
    }
    if frames.next().is_some() || stack.truncated {
        lines.push(("  ← …".into(), ""));
    }
    lines
}
