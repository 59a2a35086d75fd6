//! One table for a spreadsheet: a row for each kernel, or for each line of the chosen kernels. An
//! empty cell means not measured.

use std::io::{self, Write};

use gpuprof_report_types::{Kernel, Line, Report};
use gpuprof_terms::format::{dimensions, plain};

type Column<T> = (&'static str, fn(&Kernel, T) -> String);

const KERNEL_COLUMNS: &[Column<()>] = &[
    ("id", |kernel, ()| text(&kernel.id)),
    ("name", |kernel, ()| text(&kernel.name)),
    ("symbol", |kernel, ()| text(&kernel.symbol)),
    ("launches", |kernel, ()| kernel.launches.to_string()),
    ("gpu_time_ns", |kernel, ()| cell(kernel.gpu_time_ns)),
    ("mean_ns", |kernel, ()| cell(kernel.mean_ns.map(f64::round))),
    ("min_ns", |kernel, ()| cell(kernel.min_ns)),
    ("max_ns", |kernel, ()| cell(kernel.max_ns)),
    ("deviation_ns", |kernel, ()| {
        cell(kernel.deviation_ns.map(f64::round))
    }),
    ("grid", |kernel, ()| cell(kernel.grid.map(size))),
    ("block", |kernel, ()| cell(kernel.block.map(size))),
    ("configurations", |kernel, ()| {
        kernel.configs.len().to_string()
    }),
    ("registers", |kernel, ()| cell(kernel.registers)),
    ("shared_bytes", |kernel, ()| cell(kernel.shared_bytes)),
    ("local_bytes_per_thread", |kernel, ()| {
        cell(kernel.local_bytes_per_thread)
    }),
    ("debug_info", |kernel, ()| kernel.debug_info.to_string()),
    ("samples", |kernel, ()| cell(kernel.samples)),
    ("main_stall", |kernel, ()| {
        cell(kernel.stalls.main().map(text))
    }),
    ("hot_file", |kernel, ()| {
        cell(kernel.lines.first().map(|line| text(&line.file)))
    }),
    ("hot_line", |kernel, ()| {
        cell(kernel.lines.first().map(|line| line.line))
    }),
];

fn line_columns<'a>() -> [Column<&'a Line>; 12] {
    [
        ("id", |kernel, _| text(&kernel.id)),
        ("name", |kernel, _| text(&kernel.name)),
        ("file", |_, line| text(&line.file)),
        ("line", |_, line| line.line.to_string()),
        ("inlined_at", |_, line| {
            let calls: Vec<_> = (line.inlined_at.iter())
                .map(|place| format!("{}:{}", &*place.file, place.line))
                .collect();
            text(&calls.join(" < "))
        }),
        ("samples", |_, line| line.samples.to_string()),
        ("share", |_, line| format!("{:.6}", line.share.value)),
        ("share_low", |_, line| format!("{:.6}", line.share.low)),
        ("share_high", |_, line| format!("{:.6}", line.share.high)),
        ("caused_samples", |_, line| cell(line.caused_samples)),
        ("main_stall", |_, line| cell(line.stalls.main().map(text))),
        ("text", |_, line| {
            cell(
                line.text
                    .as_ref()
                    .map(|code| text(&code.trim().replace('\t', " "))),
            )
        }),
    ]
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let kernels = report.kernels.iter();
    match report.selection.kernel {
        None => rows(KERNEL_COLUMNS, kernels.map(|kernel| (kernel, ())), out),
        Some(_) => rows(
            &line_columns(),
            kernels.flat_map(|kernel| kernel.lines.iter().map(move |line| (kernel, line))),
            out,
        ),
    }
}

fn rows<'a, T: Copy>(
    columns: &[Column<T>],
    rows: impl Iterator<Item = (&'a Kernel, T)>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let titles = columns.iter().map(|&(title, _)| title.into()).collect();
    let cells = rows.map(|(kernel, item)| -> Vec<String> {
        columns.iter().map(|(_, cell)| cell(kernel, item)).collect()
    });
    out.write_all(&table(std::iter::once(titles).chain(cells))?)
}

/// In memory, since the csv crate would hide what kind of error a write gave.
pub fn table(
    rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>,
) -> io::Result<Vec<u8>> {
    let mut table = ::csv::Writer::from_writer(Vec::new());
    for row in rows {
        table.write_record(row)?;
    }
    table.into_inner().map_err(|error| error.into_error())
}

fn size(size: [u32; 3]) -> String {
    dimensions(size).replace('×', "x")
}

pub fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
pub fn text(text: &str) -> String {
    let text = plain(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}")
    } else {
        text.into()
    }
}
