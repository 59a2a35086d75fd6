//! Where one kernel's time moved: its stalls and its lines.

use gpuprof_analysis::diff::{KernelDiff, LineDiff, LineMatch, Part, Trend};
use gpuprof_terms::format::{percent, shortened};
use gpuprof_terms::stalls::plain_words;

use super::time;
use crate::document::{Document, Kind::*, Table};
use crate::sections::more;
use gpuprof_analysis::words;

const TOP_ROWS: usize = 5;

pub fn section(out: &mut Document, kernel: &KernelDiff, all: bool) {
    let limit = if all { usize::MAX } else { TOP_ROWS };
    let shown = |part: &Part| all || part.time.trend() != Trend::NoChange;
    let stalls = kernel.stalls.iter().filter(|stall| shown(&stall.part));
    let stalls: Vec<_> = stalls
        .map(|stall| {
            (
                stall.part,
                [
                    shortened(stall.reason, 40),
                    shortened(plain_words(stall.reason), 40),
                ],
            )
        })
        .collect();
    let lines = kernel.lines.iter().filter(|line| shown(&line.part));
    let text = |line: &LineDiff| {
        shortened(
            &line.text.unwrap_or_default().trim().replace('\t', " "),
            400,
        )
    };
    let lines: Vec<_> = lines
        .map(|line| (line.part, [place(kernel, line), text(line)]))
        .collect();
    if stalls.is_empty() && lines.is_empty() {
        return;
    }
    out.heading(
        shortened(kernel.name, 80),
        "time of one launch, divided by its samples",
    );
    out.table(table(["Stall", ""], stalls, limit));
    if lines.is_empty() {
        return;
    }
    out.space();
    out.table(table(["Line", "Source"], lines, limit));
    if kernel.lines_matched_by == LineMatch::Number {
        out.note("Without the source text of both builds, lines are matched by number, and an edit may have shifted them.");
    }
}

fn table(titles: [&'static str; 2], rows: Vec<(Part, [String; 2])>, limit: usize) -> Table {
    let mut table = Table::titled(&[
        ("Change", Figure),
        ("Old", Figure),
        ("New", Figure),
        ("Share", Faint),
        (titles[0], Text),
        (titles[1], Code),
    ]);
    let length = rows.len();
    for (part, names) in rows.into_iter().take(limit) {
        let size = time(part.time.rise_ns().abs());
        let change = match part.time.trend() {
            Trend::Faster => format!("-{size}"),
            Trend::NoChange => "no change".into(),
            Trend::Slower => format!("+{size}"),
        };
        let shares = format!(
            "{} → {}",
            percent(part.old_share.value),
            percent(part.new_share.value)
        );
        table.row(
            [
                change,
                time(part.time.old_ns),
                time(part.time.new_ns),
                shares,
            ]
            .into_iter()
            .chain(names),
        );
    }
    more(&mut table, length, limit);
    table
}

fn place(kernel: &KernelDiff, line: &LineDiff) -> String {
    let old = kernel.old.as_ref().zip(line.old.as_ref());
    let new = kernel.new.as_ref().zip(line.new.as_ref());
    let Some(name) = new
        .or(old)
        .map(|(side, place)| words::place(side.main, place))
    else {
        return String::new();
    };
    match (&line.old, &line.new) {
        (Some(old), Some(new)) if old.line == new.line => name,
        (Some(old), Some(_)) => format!("{name}, was {}", old.line),
        (Some(_), None) => format!("{name}, gone"),
        (None, _) => format!("{name}, new"),
    }
}
