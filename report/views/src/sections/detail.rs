//! Everything about the kernels that `--kernel` chose.

use gpuprof_report_types::{Kernel, Report};
use gpuprof_terms::format::{bytes, count, counted, dimensions, duration, percent, shortened};

use super::{annotated, callers, character, counters, findings, hot_lines, kernels, sass};
use crate::cells::{main_stall, mean, only};
use crate::document::{Document, Kind::*, Table, bar};
use crate::options::{Options, more};

/// How many are shown in detail without `--all`.
pub const KERNELS: usize = 5;

pub fn section(out: &mut Document, report: &Report, options: Options) {
    let (matches, limit) = (report.kernels.len(), options.limit(KERNELS));
    if matches > 1 {
        out.heading(
            format!("{} match", counted(matches as u64, "kernel")),
            only(
                matches > limit,
                format!("the first {limit} follow in detail (--all)"),
            ),
        );
        out.table(kernels::table(&report.kernels, options.limit(20)));
    }
    for kernel in report.kernels.iter().take(limit) {
        out.heading(&kernel.name, format!("id {}", kernel.id));
        if kernel.demangled != kernel.name {
            out.paragraph("", shortened(&kernel.demangled, options.limit(400)));
        }
        out.paragraph("Time:", time(kernel));
        ranks(out, kernel);
        out.table(configs(kernel, options.limit(4)));
        character::section(out, kernel);
        let sampled = kernel.samples > Some(0);
        if let Some(caveat) = kernel.caveat.as_ref().filter(|_| !sampled) {
            out.note(caveat);
        }
        counters::by_kernel(out, std::slice::from_ref(kernel), 1);
        if sampled {
            stalls(out, kernel, options);
            hot_lines::of_kernel(out, kernel, options);
            annotated::section(out, kernel, options);
            offsets(out, kernel, options);
        }
        sass::section(out, kernel, options);
        findings::of_kernel(out, kernel);
        callers::section(out, kernel, options);
    }
}

fn time(kernel: &Kernel) -> String {
    let launches = counted(kernel.launches, "launch");
    let mut time = match kernel.gpu_time_ns.zip(kernel.share) {
        Some((ns, share)) => format!(
            "{} in {launches}, {} of kernel time",
            duration(ns),
            percent(share)
        ),
        None if kernel.launches == 0 => "no launch was recorded".into(),
        None => format!("unknown, in {launches}"),
    };
    if let (Some(each), Some(deviation), Some(min), Some(max)) = (
        kernel.mean_ns,
        kernel.deviation_ns,
        kernel.min_ns,
        kernel.max_ns,
    ) {
        time += &format!(
            "; each {} ± {}, from {} to {}",
            mean(each),
            mean(deviation),
            duration(min),
            duration(max)
        );
    }
    if kernel.untimed_launches > 0 {
        time += &format!("; {} with no times", count(kernel.untimed_launches));
    }
    time + "."
        + &only(
            kernel.debug_info,
            " This is a debug build, with the optimizer off.",
        )
}

fn ranks(out: &mut Document, kernel: &Kernel) {
    let Some(spread) = kernel.rank_spread else {
        return;
    };
    let most = match kernel.communication {
        true => "This is communication: the longest wait is on",
        false => "The slowest is",
    };
    let [min, max, median] = [spread.min_ns, spread.max_ns, spread.median_ns].map(duration);
    let (ranks, rank) = (kernel.ranks.len(), spread.max_rank);
    out.paragraph(
        "Ranks:",
        format!("{ranks} ran it for {min} to {max}, median {median}. {most} rank {rank}."),
    );
}

fn configs(kernel: &Kernel, limit: usize) -> Table {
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
    for config in kernel.configs.iter().take(limit) {
        table.row([
            dimensions(config.grid),
            dimensions(config.block),
            match config.registers {
                0 => "-".into(),
                registers => registers.to_string(),
            },
            bytes(config.shared_bytes.into()),
            bytes(config.local_bytes_per_thread.into()),
            count(config.launches),
            config.mean_ns.map(mean).unwrap_or_default(),
            only(config.in_graph, "in a graph"),
        ]);
    }
    more(&mut table, kernel.configs.len(), limit);
    table
}

fn stalls(out: &mut Document, kernel: &Kernel, options: Options) {
    hot_lines::heading(out, "Stalls".into(), kernel);
    let mut table = Table::bare(&[
        ("Samples", Figure),
        ("Error", Faint),
        ("", Bar),
        ("Stall", Code),
        ("Name", Faint),
    ]);
    for stall in kernel.stall_shares.iter().take(options.limit(6)) {
        let share = stall.share;
        if share.value >= 0.01 || options.all {
            table.row([
                percent(share.value),
                share.margin(),
                bar(share.value),
                stall.label.clone(),
                shortened(&stall.reason, 40),
            ]);
        }
    }
    out.table(table);
}

fn offsets(out: &mut Document, kernel: &Kernel, options: Options) {
    let (offsets, limit) = (hot_lines::hot_offsets(kernel), options.limit(10));
    if offsets.is_empty() || !options.all && kernel.share_without_line < Some(0.02) {
        return;
    }
    let mut table = Table::bare(&[
        ("Samples", Figure),
        ("Error", Faint),
        ("", Bar),
        ("Offset", Text),
        ("Main stall", Faint),
    ]);
    for own in offsets.iter().take(limit) {
        let share = own.share;
        table.row([
            percent(share.value),
            share.margin(),
            bar(share.value),
            format!("{:#06x}", own.offset),
            main_stall(&own.stalls),
        ]);
    }
    more(&mut table, offsets.len(), limit);
    out.heading("Instructions with no line", "by offset in the kernel");
    out.table(table);
}
