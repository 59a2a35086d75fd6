//! Kernels by GPU time.

use gpuprof_report_types::{Kernel, Report};
use gpuprof_terms::format::{count, counted, dimensions, percent};

use crate::cells::{mean, only, or_dash, share, time};
use crate::document::{Document, Kind::*, Table};
use crate::options::Options;

pub fn section(out: &mut Document, report: &Report, options: Options) {
    if !report.kernels.is_empty() {
        out.space();
        out.table(table(&report.kernels, options.limit(8)));
    }
}

pub fn table(kernels: &[Kernel], limit: usize) -> Table {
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
    let (shown, rest) = kernels.split_at(limit.min(kernels.len()));
    let usual =
        |value: Option<String>, varies| or_dash(value.map(|value| only(varies, "~") + &value));
    for kernel in shown {
        table.row([
            kernel.name.clone(),
            time(kernel.gpu_time_ns),
            if kernel.debug_info {
                "debug build".into()
            } else {
                only(kernel.communication, "communication")
            },
            share(kernel.share),
            count(kernel.launches),
            or_dash(kernel.mean_ns.map(mean)),
            usual(kernel.grid.map(dimensions), kernel.grid_varies),
            usual(kernel.block.map(dimensions), kernel.block_varies),
            usual(
                kernel.registers.map(|registers| registers.to_string()),
                kernel.registers_vary,
            ),
        ]);
    }
    let mut remarks = Vec::new();
    if let Some(last) = shown.last().filter(|_| !rest.is_empty()) {
        let kernels = counted(rest.len() as u64, "more kernel");
        remarks.push(format!(
            "… {kernels} with {} (--all)",
            percent(last.share_after)
        ));
    }
    if shown
        .iter()
        .any(|kernel| kernel.grid_varies || kernel.block_varies || kernel.registers_vary)
    {
        remarks.push("~ varies: this is the one with the most time".into());
    }
    if !remarks.is_empty() {
        table.aside(0, remarks.join("    "));
    }
    table
}
