//! Why the GPU sat idle.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_analysis::words;
use gpuprof_model::call_site;
use gpuprof_model::{FrameId, IdleCause, Profile};
use gpuprof_terms::format::{duration, percent};
use gpuprof_terms::sum::{add, ratio, total};

use super::more;
use crate::Options;
use crate::document::{Document, Kind::*, Table};

/// Idle time by the line that it is charged to.
type Lines = BTreeMap<Option<FrameId>, u64>;

pub fn section(out: &mut Document, profile: &Profile, options: &Options) {
    let idle_ns = total(profile.idle.iter().map(|row| row.idle_ns));
    if idle_ns == 0 {
        return;
    }
    // Host code gets a row for each function. Other causes get one row, which names their main line.
    let mut groups: BTreeMap<(IdleCause, Option<String>), Lines> = BTreeMap::new();
    for row in &profile.idle {
        let frame = call_site(profile, row.stack);
        let by_function =
            options.all || matches!(row.cause, IdleCause::Computing | IdleCause::Blocked);
        let function = frame
            .filter(|_| by_function)
            .map(|frame| profile[frame].short_name());
        add(
            groups
                .entry((row.cause, function))
                .or_default()
                .entry(frame)
                .or_default(),
            row.idle_ns,
        );
    }
    let mut rows: Vec<_> = groups
        .into_iter()
        .map(|((cause, _), lines)| (total(lines.values().copied()), cause, lines))
        .collect();
    rows.sort_by_key(|&(ns, ..)| Reverse(ns));
    let limit = if options.all {
        rows.len()
    } else {
        rows.iter()
            .take(5)
            .filter(|&&(ns, ..)| ns >= idle_ns / 100)
            .count()
    };

    let mut table = Table::bare(&[
        ("Idle", Figure),
        ("Share", Figure),
        ("Cause", Text),
        ("Where", Name),
    ]);
    for (ns, cause, lines) in rows.iter().take(limit) {
        table.row([
            duration(*ns),
            percent(ratio(*ns, idle_ns)),
            cause.describe().into(),
            main_line(profile, lines, *ns),
        ]);
    }
    if total(rows.iter().skip(limit).map(|&(ns, ..)| ns)) > idle_ns / 20 {
        more(&mut table, rows.len(), limit);
    }
    let over = if profile.gpus.len() > 1 {
        format!(" over {} GPUs", profile.gpus.len())
    } else {
        String::new()
    };
    out.heading("GPU idle", format!("{}{over}", duration(idle_ns)));
    out.table(table);
}

/// The heaviest line of the heaviest function, with that function's share unless it is nearly all.
fn main_line(profile: &Profile, lines: &Lines, whole_ns: u64) -> String {
    let mut functions: BTreeMap<&str, (u64, (u64, FrameId))> = BTreeMap::new();
    for (frame, ns) in lines.iter().filter_map(|(&frame, &ns)| Some((frame?, ns))) {
        let (sum_ns, heaviest) = functions
            .entry(&profile[frame].function)
            .or_insert((0, (ns, frame)));
        add(sum_ns, ns);
        *heaviest = (ns, frame).max(*heaviest);
    }
    match functions
        .into_values()
        .max()
        .map(|(ns, (_, frame))| (ratio(ns, whole_ns), words::frame(&profile[frame])))
    {
        Some((0.9.., frame)) => frame,
        Some((share @ 0.25.., frame)) => format!("{} in {frame}", percent(share)),
        _ => String::new(),
    }
}
