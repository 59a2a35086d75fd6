//! A kernel's source with its samples. Inlined code stands under the kernel's own line.

use std::collections::BTreeSet;

use gpuprof_report_types::{Kernel, Line, LineKind, OwnFile, OwnLine, Stalls};
use gpuprof_terms::Share;
use gpuprof_terms::format::{percent, shortened};

use crate::cells::{code, main_stall, only};
use crate::document::{Document, Kind::*, Table, bar};
use crate::options::Options;

/// Lines shown around those with samples, and the longest run without any that is not left out.
const CONTEXT: u32 = 1;
const LONGEST_FILL: u32 = 8;
/// Lighter inlined lines, and PTX lines, are shown only with `--all`.
const LEAST_SHARE: f64 = 0.005;
const CODE_COLUMN: usize = 5;

pub fn section(out: &mut Document, kernel: &Kernel, options: Options) {
    for file in &kernel.own_files {
        let title = match kernel.line_kind {
            LineKind::Ptx => "PTX".into(),
            _ => shortened(&file.file, 200),
        };
        let state = match file.source {
            None => "no text",
            Some(_) if file.stale => "changed since the build, so the text may not match",
            Some(_) => "",
        };
        out.heading(title, state);
        out.table(file_table(kernel, file, options));
    }
    if kernel.causes_known && !kernel.lines.is_empty() {
        out.paragraph("", "Samples fall where a warp waits. Caused moves each wait to the line that it waits for, or to those that fill its pipe (~ marks such an estimate).");
    }
}

fn notable(share: Share, caused: Option<Share>, options: Options) -> bool {
    options.all
        || [share]
            .into_iter()
            .chain(caused)
            .any(|share| share.value >= LEAST_SHARE)
}

fn file_table(kernel: &Kernel, file: &OwnFile, options: Options) -> Table {
    let mut table = Table::titled(&[
        ("Samples", Figure),
        ("", Faint),
        ("", Bar),
        ("Caused", Figure),
        ("Line", Figure),
        ("Source", Code),
        ("Main stall", Faint),
    ]);
    let text_lines = file
        .source
        .as_ref()
        .map_or(0, |source| source.lines.len() as u32);
    let anchors = (file.lines.iter()).filter(|own| {
        kernel.line_kind == LineKind::Source || notable(own.share, own.caused_share, options)
    });
    let (mut shown, mut last) = (BTreeSet::new(), None::<u32>);
    for number in anchors.map(|own| own.line) {
        let from = last
            .filter(|&last| number - last <= LONGEST_FILL)
            .unwrap_or(number.saturating_sub(CONTEXT));
        shown
            .extend((from.max(1)..=number.saturating_add(CONTEXT).min(text_lines)).chain([number]));
        last = Some(number);
    }

    let mut last = None::<u32>;
    for number in shown {
        if last.replace(number).is_some_and(|last| number - last > 1) && text_lines > 0 {
            table.aside(CODE_COLUMN, "⋮");
        }
        let text = file.source.as_ref().and_then(|source| source.line(number));
        match file.lines.binary_search_by_key(&number, |own| own.line) {
            Ok(at) => own_line(&mut table, kernel, &file.lines[at], text, options),
            Err(_) => table.row(
                vec![String::new(); 4]
                    .into_iter()
                    .chain([number.to_string(), code(text, None)]),
            ),
        }
    }
    table
}

fn own_line(
    table: &mut Table,
    kernel: &Kernel,
    own: &OwnLine,
    text: Option<&str>,
    options: Options,
) {
    let parts = || own.parts.iter().map(|&part| &kernel.lines[part]);
    let is_itself = |part: &Line| part.label == part.place;
    let itself = parts().find(|part| is_itself(part));
    let text = code(text, itself.and_then(|line| line.ptx.as_deref()));
    let indent = " ".repeat((text.len() - text.trim_start().len()).min(24));
    table.row(row(
        own.share,
        (own.caused_share, own.caused_estimated),
        &own.stalls,
        Some(own.line),
        text,
    ));
    for part in parts().filter(|part| notable(part.share, part.caused_share, options)) {
        if !is_itself(part) {
            let text = code(part.text.as_deref(), part.ptx.as_deref());
            let text = format!("{indent}↳ {}  {}", part.place, text.trim_start());
            table.row(row(
                part.share,
                (part.caused_share, part.caused_estimated),
                &part.stalls,
                None,
                text,
            ));
        }
        if let Some(waits) = part
            .explanation
            .as_ref()
            .filter(|_| options.all || part.share.value >= 0.02)
        {
            table.aside(CODE_COLUMN, format!("{indent}└ {waits}"));
        }
    }
}

/// An inlined line has no `number`, and no bar: the kernel's own line has drawn it.
fn row(
    share: Share,
    (caused, is_estimate): (Option<Share>, bool),
    stalls: &Stalls,
    number: Option<u32>,
    code: String,
) -> [String; 7] {
    let if_any = |share: Share| only(share.value > 0.0, percent(share.value));
    [
        if_any(share),
        only(share.value >= LEAST_SHARE, share.margin()),
        only(number.is_some(), bar(share.value)),
        only(
            is_estimate && caused.is_some_and(|share| share.value >= LEAST_SHARE),
            "~",
        ) + &caused.map(if_any).unwrap_or_default(),
        number.map(|number| number.to_string()).unwrap_or_default(),
        code,
        only(share.value >= LEAST_SHARE, main_stall(stalls)),
    ]
}
