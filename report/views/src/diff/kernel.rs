//! Where one kernel's time moved: its stalls and its lines.

use gpuprof_report_types::diff::{KernelChange, LineMatch, Part, Trend};
use gpuprof_terms::format::{percent, shortened};

use crate::cells::mean;
use crate::document::{Document, Kind::*, Table};
use crate::options::{Options, more};

pub fn section(out: &mut Document, kernel: &KernelChange, options: Options) {
    let shown = |part: &Part| options.all || part.time.trend != Trend::NoChange;
    let stalls: Vec<_> = (kernel.stalls.iter().filter(|stall| shown(&stall.part)))
        .map(|stall| {
            (
                &stall.part,
                [&stall.reason, &stall.label].map(|text| shortened(text, 40)),
            )
        })
        .collect();
    let code =
        |text: Option<&str>| shortened(&text.unwrap_or_default().trim().replace('\t', " "), 400);
    let lines: Vec<_> = (kernel.lines.iter().filter(|line| shown(&line.part)))
        .map(|line| (&line.part, [line.label.clone(), code(line.text.as_deref())]))
        .collect();
    if stalls.is_empty() && lines.is_empty() {
        return;
    }
    out.heading(
        shortened(&kernel.name, 80),
        "time of one launch, divided by its samples",
    );
    out.table(table(["Share", "Stall", ""], stalls, options));
    if lines.is_empty() {
        return;
    }
    out.space();
    let share = if kernel.lines_by_cause {
        "Caused"
    } else {
        "Share"
    };
    out.table(table([share, "Line", "Source"], lines, options));
    if kernel.lines_matched_by == LineMatch::Number {
        out.note("Without the source text of both builds, lines are matched by number, and an edit may have shifted them.");
    }
}

fn table(titles: [&'static str; 3], rows: Vec<(&Part, [String; 2])>, options: Options) -> Table {
    let mut table = Table::titled(&[
        ("Change", Figure),
        ("Old", Figure),
        ("New", Figure),
        (titles[0], Faint),
        (titles[1], Text),
        (titles[2], Code),
    ]);
    let (length, limit) = (rows.len(), options.limit(5));
    for (part, [name, text]) in rows.into_iter().take(limit) {
        table.row([
            part.time.label.clone(),
            mean(part.time.old_ns),
            mean(part.time.new_ns),
            format!(
                "{} → {}",
                percent(part.old_share.value),
                percent(part.new_share.value)
            ),
            name,
            text,
        ]);
    }
    more(&mut table, length, limit);
    table
}
