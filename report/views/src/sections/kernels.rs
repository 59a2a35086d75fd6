//! Kernels by GPU time, and transfers.

use gpuprof_analysis as analysis;
use gpuprof_model::{Kernel, LaunchConfig, Profile};
use gpuprof_terms::format::{bytes, count, counted, dimensions, duration, percent};
use gpuprof_terms::sum::{ratio, total};

use super::more;
use crate::Options;
use crate::document::{Document, Kind::*, Table};

pub fn section(out: &mut Document, profile: &Profile, options: &Options) {
    if !profile.kernels.is_empty() {
        out.space();
        out.table(kernels(profile, profile.kernels.iter(), options.limit(8)));
    }
    transfers(out, profile, options);
}

pub fn kernels<'a>(
    profile: &Profile,
    kernels: impl Iterator<Item = &'a Kernel>,
    limit: usize,
) -> Table {
    let mut table = Table::titled(&[
        ("Kernel", Name),
        ("GPU time", Figure),
        ("", Warning),
        ("Share", Figure),
        ("Launches", Figure),
        ("Mean", Figure),
        ("Grid", Figure),
        ("Block", Figure),
        ("Regs", Figure),
    ]);
    let (kernels, whole_ns): (Vec<_>, _) = (kernels.collect(), profile.kernel_time_ns());
    let (shown, rest) = kernels.split_at(limit.min(kernels.len()));
    for kernel in shown {
        let time = kernel.launches.measured_ns();
        let mark = if kernel.debug_info {
            "debug build"
        } else if kernel.is_communication() {
            "communication"
        } else {
            ""
        };
        table.row([
            kernel.name.clone(),
            or_dash(time.map(duration)),
            mark.into(),
            or_dash(time.map(|ns| percent(ratio(ns, whole_ns)))),
            count(kernel.launches.count),
            or_dash(
                kernel
                    .launches
                    .mean_ns()
                    .map(|ns| duration(ns.round() as u64)),
            ),
            usual(kernel, |config| dimensions(config.grid)),
            usual(kernel, |config| dimensions(config.block)),
            usual(kernel, |config| config.registers.to_string()),
        ]);
    }
    let mut remarks = Vec::new();
    if !rest.is_empty() {
        let share = percent(ratio(
            total(rest.iter().map(|kernel| kernel.launches.total_ns)),
            whole_ns,
        ));
        remarks.push(format!(
            "… {} with {share} (--all)",
            counted(rest.len() as u64, "more kernel")
        ));
    }
    if shown
        .iter()
        .any(|kernel| kernel.varies(|config| (config.grid, config.block, config.registers)))
    {
        remarks.push("~ varies: this is the one with the most time".into());
    }
    if !remarks.is_empty() {
        table.aside(0, remarks.join("    "));
    }
    table
}

fn or_dash(figure: Option<String>) -> String {
    figure.unwrap_or_else(|| "-".into())
}

fn usual(kernel: &Kernel, part: impl Fn(&LaunchConfig) -> String) -> String {
    or_dash(kernel.config().map(|config| {
        format!(
            "{}{}",
            if kernel.varies(&part) { "~" } else { "" },
            part(config)
        )
    }))
}

/// In the summary only where they are a third of all GPU time.
fn transfers(out: &mut Document, profile: &Profile, options: &Options) {
    let totals = analysis::transfers(profile);
    let time_ns = total(totals.iter().map(|total| total.durations.total_ns));
    if totals.is_empty() || !options.all && time_ns < profile.kernel_time_ns() / 2 {
        return;
    }
    let mut table = Table::titled(&[
        ("Transfer", Text),
        ("GPU time", Figure),
        ("Count", Figure),
        ("Size", Figure),
        ("Rate", Figure),
    ]);
    for total in totals.iter().take(options.limit(3)) {
        let rate = total
            .bytes_per_second()
            .map(|rate| format!("{}/s", bytes(rate as u64)));
        table.row([
            total.kind.describe(),
            or_dash(total.durations.measured_ns().map(duration)),
            count(total.durations.count),
            bytes(total.bytes),
            or_dash(rate),
        ]);
    }
    more(&mut table, totals.len(), options.limit(3));
    out.space();
    out.table(table);
}
