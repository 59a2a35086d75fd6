//! One table for a spreadsheet: a row for each kernel, or for each line of the chosen kernels. An
//! empty cell means not measured.

use std::io::{self, Write};

use gpuprof_model::{Kernel, Line, Profile};
use gpuprof_terms::format::{dimensions, plain};

use super::Options;

type Column<T> = (&'static str, fn(&Kernel, T) -> String);

const KERNEL_COLUMNS: &[Column<()>] = &[
    ("id", |kernel, ()| text(&kernel.id)),
    ("name", |kernel, ()| text(&kernel.name)),
    ("symbol", |kernel, ()| text(&kernel.symbol)),
    ("launches", |kernel, ()| kernel.launches.count.to_string()),
    ("gpu_time_ns", |kernel, ()| {
        cell(kernel.launches.measured_ns())
    }),
    ("mean_ns", |kernel, ()| {
        cell(kernel.launches.mean_ns().map(f64::round))
    }),
    ("min_ns", |kernel, ()| cell(kernel.launches.min_ns())),
    ("max_ns", |kernel, ()| cell(kernel.launches.max_ns())),
    ("deviation_ns", |kernel, ()| {
        cell(kernel.launches.deviation_ns().map(f64::round))
    }),
    ("grid", |kernel, ()| {
        cell(
            kernel
                .config()
                .map(|config| dimensions(config.grid).replace('×', "x")),
        )
    }),
    ("block", |kernel, ()| {
        cell(
            kernel
                .config()
                .map(|config| dimensions(config.block).replace('×', "x")),
        )
    }),
    ("configurations", |kernel, ()| {
        kernel.configs.len().to_string()
    }),
    ("registers", |kernel, ()| {
        cell(kernel.config().map(|config| config.registers))
    }),
    ("shared_bytes", |kernel, ()| {
        cell(kernel.config().map(|config| config.shared_bytes))
    }),
    ("local_bytes_per_thread", |kernel, ()| {
        cell(kernel.config().map(|config| config.local_bytes_per_thread))
    }),
    ("debug_info", |kernel, ()| kernel.debug_info.to_string()),
    ("samples", |kernel, ()| {
        cell(kernel.sampled.then(|| kernel.samples().count))
    }),
    ("main_stall", |kernel, ()| {
        cell(kernel.stalls.main().map(text))
    }),
    ("hot_file", |kernel, ()| {
        cell(kernel.lines.first().map(|line| text(&line.place.file)))
    }),
    ("hot_line", |kernel, ()| {
        cell(kernel.lines.first().map(|line| line.place.line))
    }),
];

fn line_columns<'a>() -> [Column<&'a Line>; 12] {
    [
        ("id", |kernel, _| text(&kernel.id)),
        ("name", |kernel, _| text(&kernel.name)),
        ("file", |_, line| text(&line.place.file)),
        ("line", |_, line| line.place.line.to_string()),
        ("inlined_at", |_, line| {
            text(
                &line
                    .inlined_at
                    .iter()
                    .map(|place| format!("{}:{}", place.file, place.line))
                    .collect::<Vec<_>>()
                    .join(" < "),
            )
        }),
        ("samples", |_, line| line.samples().count.to_string()),
        ("share", |kernel, line| {
            format!("{:.6}", line.samples().share_of(kernel.samples()).value)
        }),
        ("share_low", |kernel, line| {
            format!("{:.6}", line.samples().share_of(kernel.samples()).low)
        }),
        ("share_high", |kernel, line| {
            format!("{:.6}", line.samples().share_of(kernel.samples()).high)
        }),
        ("caused_samples", |kernel, line| {
            cell(kernel.causes_known.then(|| line.caused.total().count))
        }),
        ("main_stall", |_, line| cell(line.stalls.main().map(text))),
        ("text", |kernel, line| {
            cell(
                kernel
                    .text_at(&line.place)
                    .map(|code| text(&code.trim().replace('\t', " "))),
            )
        }),
    ]
}

pub fn write(profile: &Profile, options: &Options, out: &mut dyn Write) -> io::Result<()> {
    let kernels = options
        .kernel_ids(profile)
        .into_iter()
        .map(|id| &profile[id]);
    match options.kernels {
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
    // The csv crate would hide what kind of error a write gave.
    let mut table = ::csv::Writer::from_writer(Vec::new());
    table.write_record(columns.iter().map(|(title, _)| title))?;
    for (kernel, item) in rows {
        table.write_record(columns.iter().map(|(_, cell)| cell(kernel, item)))?;
    }
    out.write_all(&table.into_inner().map_err(|error| error.into_error())?)
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn text(text: &str) -> String {
    let text = plain(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}")
    } else {
        text.into()
    }
}
