//! The top kernels' lines that are most to blame.

use gpuprof_report_types::{Kernel, Offset, Report};
use gpuprof_terms::format::{name_list, percent, shortened};

use crate::cells::{code, main_stall};
use crate::document::{Document, Kind::*, Table, bar};
use crate::options::Options;

pub fn section(out: &mut Document, report: &Report, options: Options) {
    let sampled =
        (report.kernels.iter().take(options.limit(8))).filter(|kernel| kernel.samples > Some(0));
    let weighty = sampled
        .enumerate()
        .filter(|(rank, kernel)| options.all || *rank == 0 || kernel.share >= Some(0.01));
    let mut top: Vec<&Kernel> = weighty
        .map(|(_, kernel)| kernel)
        .take(options.limit(3))
        .collect();
    if top.iter().all(|kernel| kernel.hot_lines.is_empty()) {
        top.truncate(options.limit(2));
    }
    let lines_each = options.limit(if top.len() == 1 { 6 } else { 3 });
    for kernel in top {
        heading(out, shortened(&kernel.name, options.limit(80)), kernel);
        out.table(if kernel.hot_lines.is_empty() {
            without_lines(kernel, options)
        } else {
            lines(kernel, lines_each, options)
        });
    }
}

pub fn of_kernel(out: &mut Document, kernel: &Kernel, options: Options) {
    if kernel.causes_known && !kernel.hot_lines.is_empty() {
        out.heading("Lines", "by the samples that each causes");
        out.table(lines(kernel, options.limit(6), options));
    }
}

/// Above a table of a kernel's shares: what they rest on.
pub fn heading(out: &mut Document, title: String, kernel: &Kernel) {
    out.heading(title, kernel.basis.as_deref().unwrap_or_default());
    if let Some(caveat) = &kernel.caveat {
        out.note(caveat);
    }
}

fn lines(kernel: &Kernel, limit: usize, options: Options) -> Table {
    let mut table = Table::bare(&[
        (
            if kernel.causes_known {
                "Caused"
            } else {
                "Samples"
            },
            Figure,
        ),
        ("Error", Faint),
        ("", Bar),
        ("Line", Text),
        ("Source", Code),
        ("Main stall", Faint),
    ]);
    for (rank, line) in kernel.hot_lines.iter().take(limit).enumerate() {
        let share = line.share.value;
        if share < 0.02 && rank > 0 && !options.all {
            break;
        }
        let source =
            |text: &Option<String>, ptx| code(text.as_deref(), ptx).trim_start().to_owned();
        table.row([
            percent(share),
            if line.estimated {
                "est.".into()
            } else {
                line.share.margin()
            },
            bar(share),
            line.label.clone(),
            source(&line.text, line.ptx.as_deref()),
            main_stall(&line.stalls),
        ]);
        if share < 0.05 && !options.all {
            continue;
        }
        if let Some(header) = &line.header {
            let text = shortened(&source(&header.text, None), 60);
            table.aside(3, format!("↳ {}  {text}", header.place).trim_end());
        }
        if let Some(waits) = &line.explanation {
            table.aside(3, format!("└ {waits}"));
        }
        if !line.indistinct_from.is_empty() {
            table.aside(
                3,
                format!(
                    "└ the samples do not tell it from {}",
                    name_list(&line.indistinct_from, 3)
                ),
            );
        }
    }
    table
}

fn without_lines(kernel: &Kernel, options: Options) -> Table {
    let mut table = Table::bare(&[("Of", Faint), ("Shares of samples", Code)]);
    let stalls: Vec<String> = (kernel.stall_shares.iter().take(3))
        .map(|stall| {
            format!(
                "{} {}",
                shortened(&stall.label, 40),
                percent(stall.share.value)
            )
        })
        .collect();
    table.row(["stalls".into(), stalls.join(", ")]);
    let offsets: Vec<String> = (hot_offsets(kernel)
        .iter()
        .take(if options.all { 8 } else { 4 }))
    .map(|own| format!("{:#06x} {}", own.offset, percent(own.share.value)))
    .collect();
    table.row(["offsets".into(), offsets.join(", ")]);
    table
}

/// The instructions that have no line, heaviest first.
pub fn hot_offsets(kernel: &Kernel) -> Vec<&Offset> {
    let mut offsets: Vec<&Offset> = kernel.offsets.iter().collect();
    offsets.sort_by(|a, b| b.share.value.total_cmp(&a.share.value));
    offsets
}
