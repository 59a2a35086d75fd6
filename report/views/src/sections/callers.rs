//! The stacks that launched one kernel.

use std::collections::BTreeMap;

use gpuprof_report_types::{Caller, FrameKind, Kernel, Stack};
use gpuprof_terms::format::counted;

use crate::cells::{only, share, time};
use crate::document::{Document, Kind::*, Table};
use crate::options::{Options, more};

/// A frame, and a remark on it.
type StackLine = (String, &'static str);

pub fn section(out: &mut Document, kernel: &Kernel, options: Options) {
    let (callers, limit) = (&kernel.callers, options.limit(5));
    if callers
        .iter()
        .all(|caller| caller.stack.id.is_none() && caller.captured_by.is_none())
    {
        return;
    }
    let mut table = Table::bare(&[
        ("GPU time", Figure),
        ("Share", Figure),
        ("Launches", Figure),
        ("Stack, innermost first", Code),
        ("", Faint),
    ]);
    let shown: Vec<_> = callers
        .iter()
        .take(limit)
        .map(|caller| lines(caller, options))
        .collect();
    let mut uses = BTreeMap::<&[StackLine], usize>::new();
    shown
        .iter()
        .for_each(|lines| *uses.entry(lines).or_default() += 1);
    for (caller, lines) in callers.iter().zip(&shown) {
        let mut figures = [
            time(caller.gpu_time_ns),
            share(caller.share),
            counted(caller.launches, "launch"),
        ];
        for (frame, remark) in lines {
            table.row(
                std::mem::take(&mut figures)
                    .into_iter()
                    .chain([frame.clone(), remark.to_string()]),
            );
        }
        // Their stacks differ only in frames that are left out.
        if uses[&lines[..]] > 1 {
            table.aside(3, format!("└ {}", caller.label));
        }
    }
    more(&mut table, callers.len(), limit);
    let pooled = callers.len() > 1 && !kernel.lines.is_empty();
    out.heading(
        "Launched from",
        only(pooled, "the lines above are of all these callers together"),
    );
    out.table(table);
}

fn lines(caller: &Caller, options: Options) -> Vec<StackLine> {
    let mut lines = stack_lines(&caller.stack, "", options);
    if let Some(stack) = &caller.captured_by {
        lines.extend(stack_lines(stack, "captured into a graph here", options));
    }
    lines
}

/// Innermost first. Without `--all`: from the user's own line outward.
fn stack_lines(stack: &Stack, first_remark: &'static str, options: Options) -> Vec<StackLine> {
    let entry = stack.entry();
    let Some(site) = entry.and_then(|entry| entry.site.or(entry.frames.last().copied())) else {
        return vec![("no stack was taken".into(), first_remark)];
    };
    let in_python = stack.table.frames[site as usize].kind == FrameKind::Python;
    let outward = stack
        .frames()
        .rev()
        .skip_while(|own| !options.all && own.frame.id != site);
    let mut frames = outward.filter(|own| match own.frame {
        frame if options.all || frame.id == site => true,
        frame if in_python => frame.kind == FrameKind::Python,
        frame => !frame.system,
    });
    let mut lines = Vec::new();
    for own in frames.by_ref().take(options.limit(5)) {
        let remark = match lines.len() {
            _ if own.borrowed => "borrowed from the thread that waited",
            0 => first_remark,
            _ => "",
        };
        lines.push((only(!lines.is_empty(), "  ← ") + &own.frame.label, remark));
    }
    if frames.next().is_some() || entry.is_some_and(|entry| entry.truncated) {
        lines.push(("  ← …".into(), ""));
    }
    lines
}
