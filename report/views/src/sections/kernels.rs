//! Kernels by GPU time.

use gpuprof_report_types::{Kernel, PhaseKernel, Report};
use gpuprof_terms::format::{count, counted, dimensions, percent};

use crate::cells::{mean, only, or_dash, share, time};
use crate::document::{Document, Kind::*, Table};
use crate::options::Options;

/// Where there are phases, their kernels stand for the run's, unless much of the work is in none.
pub fn section(out: &mut Document, report: &Report, options: Options) {
    let apart = [&report.steady.warm_up, &report.steady.between];
    let is_needed = options.all || apart.into_iter().flatten().any(|apart| apart.has_much_work);
    match &report.phases[..] {
        _ if report.kernels.is_empty() => return,
        [] => out.space(),
        _ if is_needed => out.heading("The whole run", ""),
        _ => return,
    }
    out.table(table(&report.kernels, options.limit(8)));
}

pub fn table(kernels: &[Kernel], limit: usize) -> Table {
    let row = |kernel: &Kernel| Row {
        name: kernel.name.clone(),
        time_ns: kernel.gpu_time_ns,
        warning: warning(kernel.debug_info, kernel.communication),
        share: kernel.share,
        share_after: kernel.share_after,
        launches: count(kernel.launches),
        mean_ns: kernel.mean_ns,
        launch: [
            (kernel.grid.map(dimensions), kernel.grid_varies),
            (kernel.block.map(dimensions), kernel.block_varies),
            (
                kernel.registers.map(|registers| registers.to_string()),
                kernel.registers_vary,
            ),
        ],
    };
    of_rows(kernels.iter().map(row), limit)
}

pub fn of_step(kernels: &[PhaseKernel], limit: usize) -> Table {
    let row = |kernel: &PhaseKernel| Row {
        name: kernel.name.clone(),
        time_ns: Some(kernel.time_per_step_ns),
        warning: warning(kernel.debug_info, kernel.communication),
        share: Some(kernel.share),
        share_after: kernel.share_after,
        launches: match kernel.launches_per_step {
            whole if whole.fract() == 0.0 => count(whole as u64),
            mean => mean.to_string(),
        },
        mean_ns: Some(kernel.mean_ns),
        launch: [
            (Some(dimensions(kernel.grid)), kernel.grid_varies),
            (Some(dimensions(kernel.block)), kernel.block_varies),
            (
                (kernel.registers != 0).then(|| kernel.registers.to_string()),
                kernel.registers_vary,
            ),
        ],
    };
    of_rows(kernels.iter().map(row), limit)
}

struct Row {
    name: String,
    time_ns: Option<u64>,
    warning: String,
    share: Option<f64>,
    share_after: f64,
    launches: String,
    mean_ns: Option<f64>,
    /// The grid, the block and the registers, each with whether it varies.
    launch: [(Option<String>, bool); 3],
}

fn warning(debug_info: bool, communication: bool) -> String {
    match debug_info {
        true => "debug build".into(),
        false => only(communication, "communication"),
    }
}

fn of_rows(rows: impl ExactSizeIterator<Item = Row>, limit: usize) -> Table {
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
    let (hidden, mut share_after, mut varies) = (rows.len().saturating_sub(limit), 0.0, false);
    for row in rows.take(limit) {
        share_after = row.share_after;
        varies |= row.launch.iter().any(|&(_, varies)| varies);
        let usual = |(value, varies): (Option<String>, bool)| {
            or_dash(value.map(|value| only(varies, "~") + &value))
        };
        let cells = [
            row.name,
            time(row.time_ns),
            row.warning,
            share(row.share),
            row.launches,
            or_dash(row.mean_ns.map(mean)),
        ];
        table.row(cells.into_iter().chain(row.launch.map(usual)));
    }
    let mut remarks = Vec::new();
    if hidden > 0 {
        let kernels = counted(hidden as u64, "more kernel");
        remarks.push(format!("… {kernels} with {} (--all)", percent(share_after)));
    }
    if varies {
        remarks.push("~ varies: this is the one with the most time".into());
    }
    if !remarks.is_empty() {
        table.aside(0, remarks.join("    "));
    }
    table
}
