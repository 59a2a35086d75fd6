//! Who holds memory, and the allocations that failed.

use gpuprof_report_types::{FailedAllocation, MemoryLine, MemoryUse, Report};
use gpuprof_terms::format::{bytes, count, shortened};

use crate::cells::only;
use crate::document::{Document, Kind::*, Table};
use crate::options::{Options, more};

/// With less than this, and no growth, memory is in the summary only under `--all`.
const NOTABLE_BYTES: u64 = 10_000_000;

pub fn section(out: &mut Document, report: &Report, options: Options) {
    let Some(memory) = &report.memory else {
        return;
    };
    let has_failed = memory.failures.iter().any(|it| it.out_of_memory);
    let matters = |used: &MemoryUse| {
        let is_notable = used.peak_bytes >= NOTABLE_BYTES || used.growth_bytes_per_step > Some(0);
        !used.lines.is_empty() && (options.all || has_failed || is_notable)
    };
    if matters(&memory.device) {
        holders(out, "Device memory", &memory.device, options.limit(4));
        for remark in &memory.remarks {
            out.paragraph("", remark);
        }
    }
    if matters(&memory.pinned_host) {
        let limit = options.limit(2);
        holders(out, "Pinned host memory", &memory.pinned_host, limit);
    }
    if options.all && memory.spaces.len() > 2 {
        let mut table = Table::titled(&[
            ("Peak", Figure),
            ("Live", Figure),
            ("Process", Text),
            ("Place", Text),
        ]);
        for space in &memory.spaces {
            let figures = [space.peak_bytes, space.live_bytes].map(bytes);
            table.row([figures, [space.process.clone(), space.place.clone()]].concat());
        }
        out.heading("Memory by process", "");
        out.table(table);
    }
}

fn holders(out: &mut Document, title: &str, used: &MemoryUse, limit: usize) {
    let some = |figure: u64| only(figure > 0, bytes(figure));
    let mut detail = format!(
        "peak {}, {} live at the end",
        bytes(used.peak_bytes),
        bytes(used.live_bytes)
    );
    if let Some(growth @ 1..) = used.growth_bytes_per_step {
        detail += &format!(", growing {} a step", bytes(growth));
    }
    let mut table = Table::titled(&[
        ("At peak", Figure),
        ("Live", Figure),
        ("Blocks", Figure),
        ("Growth a step", Figure),
        ("Left to context", Figure),
        ("Call site", Name),
        ("Kind", Faint),
    ]);
    let rows = telling(&used.lines, limit);
    for row in &rows {
        let kind = Some(row.kind).filter(|kind| !["plain", "pinned"].contains(kind));
        table.row([
            bytes(row.at_peak_bytes),
            bytes(row.live_bytes),
            only(row.live_allocations > 0, count(row.live_allocations)),
            some(row.growth_bytes_per_step.unwrap_or(0)),
            some(row.left_to_context_bytes),
            shortened(&row.label, 200),
            Vec::from_iter(row.owner.into_iter().chain(kind)).join(", "),
        ]);
    }
    more(&mut table, used.lines.len(), rows.len());
    out.heading(title, detail);
    out.table(table);
}

/// The first rows, and wherever they stand those that grow most and that held most at the peak.
fn telling(lines: &[MemoryLine], limit: usize) -> Vec<&MemoryLine> {
    let most = |figure: fn(&MemoryLine) -> u64| {
        let some = (0..lines.len()).rev().filter(|&at| figure(&lines[at]) > 0);
        some.max_by_key(|&at| figure(&lines[at]))
    };
    let also = [
        most(|line| line.growth_bytes_per_step.unwrap_or(0)),
        most(|line| line.at_peak_bytes),
    ];
    let shown = (0..lines.len()).filter(|&at| at < limit || also.contains(&Some(at)));
    shown.map(|at| &lines[at]).collect()
}

/// Programs probe with calls that fail, so the summary has only the last that ran out of memory.
pub fn failures(out: &mut Document, report: &Report, options: Options) {
    let all = report.memory.iter().flat_map(|memory| &memory.failures);
    let shown = Vec::from_iter(all.filter(|it| it.out_of_memory || options.all));
    for (position, failure) in shown.iter().enumerate().take(options.limit(1)) {
        let title = match failure.out_of_memory {
            true => "Out of memory",
            false => "An allocation failed",
        };
        out.heading(title, format!("{}, {}", failure.process, failure.place));
        out.paragraph("", sentence(failure));
        let mut table = Table::bare(&[("Stack", Name)]);
        // In a framework the program's own line lies far out.
        let is_shown = |&(depth, frame): &(usize, &String)| {
            depth < options.limit(4) || *frame == failure.label
        };
        let frames = failure.frames.iter().enumerate().filter(is_shown);
        frames.for_each(|(_, frame)| table.row([frame.clone()]));
        let rows = table.rows.len();
        more(&mut table, failure.frames.len(), rows);
        out.table(table);
        if position == 0 && !options.all && shown.len() > 1 {
            out.paragraph("", "Others failed before it (--all).");
        }
    }
}

fn sentence(failure: &FailedAllocation) -> String {
    let by = failure.owner.map(|owner| format!(" by {owner}"));
    let times = format!(" That stack failed {} times.", count(failure.count));
    format!(
        "A request for {}{} failed with {}, while the process held {} there.{}",
        bytes(failure.bytes),
        by.unwrap_or_default(),
        failure.error,
        bytes(failure.held_bytes),
        only(failure.count > 1, times)
    )
}
