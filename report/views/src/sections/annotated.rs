//! A kernel's source with its samples. Inlined code stands under the kernel's own line.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_analysis::words;
use gpuprof_model::{Kernel, Line, LineKind, Place, Samples, SourceState, Stalls, Text};
use gpuprof_terms::format::{percent, shortened};

use crate::Options;
use crate::document::{Document, Kind, Table, bar};

/// Lines shown around those with samples, and the longest run without any that is not left out.
const CONTEXT: u32 = 1;
const LONGEST_FILL: u32 = 8;
/// Lighter inlined lines, and PTX lines, are shown only with `--all`.
const LEAST_SHARE: f64 = 0.005;

/// One of the kernel's own lines, with all that is inlined into it.
#[derive(Default)]
struct OwnLine<'a> {
    stalls: Stalls,
    caused: Samples,
    parts: Vec<&'a Line>,
}

pub fn section(out: &mut Document, kernel: &Kernel, options: &Options) {
    let mut files: BTreeMap<&Text, BTreeMap<u32, OwnLine>> = BTreeMap::new();
    for line in &kernel.lines {
        let own = files
            .entry(&line.outermost().file)
            .or_default()
            .entry(line.outermost().line)
            .or_default();
        own.stalls.merge(&line.stalls);
        own.caused.merge(line.caused.total());
        own.parts.push(line);
    }
    for (file, lines) in files {
        let state = match kernel.sources.get(file).map(|source| &source.state) {
            Some(SourceState::Saved) => "",
            Some(SourceState::Stale) => "changed since the build, so the text may not match",
            Some(SourceState::Missing { .. }) | None => "no text",
        };
        out.heading(
            if kernel.line_kind == LineKind::Ptx {
                "PTX".into()
            } else {
                shortened(file, 200)
            },
            state,
        );
        out.table(file_table(kernel, file, &lines, options));
    }
    if kernel.causes_known && !kernel.lines.is_empty() {
        out.paragraph("", "Samples fall where a warp waits. Caused moves each wait to the line that it waits for.");
    }
}

fn notable(kernel: &Kernel, samples: Samples, caused: Samples, options: &Options) -> bool {
    options.all || samples.cycles.max(caused.cycles) >= kernel.samples().cycles * LEAST_SHARE
}

fn file_table(
    kernel: &Kernel,
    file: &Text,
    lines: &BTreeMap<u32, OwnLine>,
    options: &Options,
) -> Table {
    use Kind::*;
    let mut table = Table::titled(&[
        ("Samples", Figure),
        ("", Faint),
        ("", Bar),
        ("Caused", Figure),
        ("Line", Figure),
        ("Source", Code),
        ("Main stall", Faint),
    ]);
    let text_lines = kernel
        .sources
        .get(file)
        .map_or(0, |source| source.lines.len() as u32);
    let anchors = lines.iter().filter(|(_, own)| {
        kernel.line_kind == LineKind::Source
            || notable(kernel, own.stalls.total(), own.caused, options)
    });
    let (mut shown, mut last) = (BTreeSet::new(), None::<u32>);
    for (&number, _) in anchors {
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
            table.aside(5, "⋮");
        }
        let code = words::code(
            kernel,
            &Place {
                file: file.clone(),
                line: number,
            },
        );
        let Some(own) = lines.get(&number) else {
            table.row(row(
                kernel,
                &Stalls::default(),
                Samples::default(),
                number.to_string(),
                code,
            ));
            continue;
        };
        table.row(row(
            kernel,
            &own.stalls,
            own.caused,
            number.to_string(),
            code.clone(),
        ));
        let indent = " ".repeat((code.len() - code.trim_start().len()).min(24));
        for part in own
            .parts
            .iter()
            .filter(|part| notable(kernel, part.samples(), part.caused.total(), options))
        {
            if !part.inlined_at.is_empty() {
                let code = format!(
                    "{indent}↳ {}  {}",
                    words::place(kernel, &part.place),
                    words::code(kernel, &part.place).trim_start()
                );
                let mut cells = row(
                    kernel,
                    &part.stalls,
                    part.caused.total(),
                    String::new(),
                    code,
                );
                // The kernel's own line has drawn the bar for these samples.
                cells[2].clear();
                table.row(cells);
            }
            let weighty = options.all || part.samples().share_of(kernel.samples()).value >= 0.02;
            if let Some(waits) = words::waits(kernel, part).filter(|_| weighty) {
                table.aside(5, format!("{indent}└ {waits}"));
            }
        }
    }
    table
}

fn row(
    kernel: &Kernel,
    stalls: &Stalls,
    caused: Samples,
    number: String,
    code: String,
) -> [String; 7] {
    let (samples, whole) = (stalls.total(), kernel.samples());
    let share = samples.share_of(whole);
    let if_any = |samples: Samples, text: String| {
        if samples.count > 0 {
            text
        } else {
            String::new()
        }
    };
    [
        if_any(samples, percent(share.value)),
        if share.value >= LEAST_SHARE {
            words::error(share)
        } else {
            String::new()
        },
        bar(share.value),
        if_any(caused, percent(caused.share_of(whole).value)),
        number,
        code,
        if share.value >= LEAST_SHARE {
            words::main_stall(stalls)
        } else {
            String::new()
        },
    ]
}
