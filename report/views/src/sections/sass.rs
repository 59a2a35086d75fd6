//! A kernel's machine instructions, under their lines.

use std::collections::BTreeMap;

use gpuprof_analysis::words;
use gpuprof_cubin::{self as cubin, Blame, Cubin, Function};
use gpuprof_model::chains::{owned, ptx_chain};
use gpuprof_model::{Kernel, LineKind, Place, Samples, Stalls};
use gpuprof_terms::format::{counted, percent, shortened};

use crate::Options;
use crate::document::{Document, Kind, Table, bar};

/// A longer kernel is cut down to its instructions with [`LEAST_SHARE`], and those around them.
const LONGEST_WHOLE: usize = 150;
const LEAST_SHARE: f64 = 0.005;
const CONTEXT: usize = 2;
const CODE_COLUMN: usize = 4;

struct Row {
    offset: u64,
    text: String,
    /// Outermost first; empty for an instruction with no line.
    chain: Vec<Place>,
    stalls: Stalls,
    caused: Samples,
    /// The instruction that it waited for most.
    waits_for: Option<u64>,
}

pub fn section(out: &mut Document, kernel: &Kernel, options: &Options) {
    let mut rows = match rows(kernel) {
        Ok(rows) => rows,
        Err(why) => {
            out.heading("Assembly", "");
            return out.note(format!("There is none to show: {why}."));
        }
    };
    let length = rows.len();
    rows.sort_by(|a, b| (a.chain.is_empty(), &a.chain).cmp(&(b.chain.is_empty(), &b.chain)));
    let is_hot = |row: &Row| {
        [row.stalls.total(), row.caused]
            .iter()
            .any(|part| part.share_of(kernel.samples()).value >= LEAST_SHARE)
    };
    let hot: Vec<bool> = rows.iter().map(is_hot).collect();
    let whole = options.all || length <= LONGEST_WHOLE || !hot.contains(&true);
    let is_shown = |index: usize| {
        whole
            || hot[index.saturating_sub(CONTEXT)..(index + CONTEXT + 1).min(length)].contains(&true)
    };

    let mut table = Table::titled(&[
        ("Samples", Kind::Figure),
        ("", Kind::Bar),
        ("Caused", Kind::Figure),
        ("Offset", Kind::Faint),
        ("Instruction", Kind::Code),
        ("Main stall", Kind::Faint),
    ]);
    let mut last: Option<usize> = None;
    for (index, row) in rows
        .iter()
        .enumerate()
        .filter(|&(index, _)| is_shown(index))
    {
        if last.is_some_and(|last| index > last + 1) {
            table.aside(CODE_COLUMN, "  ⋮");
        }
        if last.map_or(&[][..], |last| &rows[last].chain) != row.chain {
            table.row(
                vec![String::new(); CODE_COLUMN]
                    .into_iter()
                    .chain([line_title(kernel, &row.chain)]),
            );
        }
        table.row(cells(kernel, row));
        last = Some(index);
    }
    let cut = if whole {
        ""
    } else {
        "; the hot ones follow (--all)"
    };
    out.heading("Assembly", counted(length as u64, "instruction") + cut);
    out.table(table);
}

fn rows(kernel: &Kernel) -> Result<Vec<Row>, String> {
    let saved = kernel
        .cubin
        .as_ref()
        .ok_or("the profile has no cubin for this kernel, as only sampled ones are saved")?;
    let bytes = saved
        .read()
        .map_err(|error| format!("the saved cubin cannot be read ({error})"))?;
    let listing = cubin::disassemble(&bytes, &kernel.symbol).map_err(|error| error.to_string())?;
    let cubin = Cubin::parse(&bytes).map_err(|error| error.to_string())?;
    let function = cubin
        .function(&kernel.symbol)
        .ok_or("the cubin has no such function")?;
    let row = |(offset, text): (u64, String)| {
        // The exact chain is the one that causes are put on.
        let mut chain = match kernel.line_kind {
            LineKind::Source => owned(function.exact_chain(offset)),
            _ => ptx_chain(&function, offset),
        };
        chain.reverse();
        let stalls = kernel
            .instructions
            .get(&offset)
            .map(|own| own.stalls.clone())
            .unwrap_or_default();
        (
            offset,
            Row {
                offset,
                text,
                chain,
                stalls,
                caused: Samples::default(),
                waits_for: None,
            },
        )
    };
    let mut rows: BTreeMap<u64, Row> = listing.into_iter().map(row).collect();
    // Functions are padded to a multiple of the instruction cache's line.
    while rows
        .last_key_value()
        .is_some_and(|(_, row)| row.text.starts_with("NOP") && row.stalls.0.is_empty())
    {
        rows.pop_last();
    }
    add_causes(kernel, &function, &mut rows);
    Ok(rows.into_values().collect())
}

/// Nothing for an architecture that cannot be decoded, which the profile has a note on.
fn add_causes(kernel: &Kernel, function: &Function, rows: &mut BTreeMap<u64, Row>) {
    let Ok(mut code) = function.machine_code() else {
        return;
    };
    code.weigh_by_issues(
        kernel
            .instructions
            .iter()
            .map(|(&offset, own)| (offset, own.stalls.of("selected").count)),
    );
    for (&offset, instruction) in &kernel.instructions {
        let parts = instruction.stalls.0.iter().flat_map(|(reason, &samples)| {
            match code.blame(offset, reason, samples.count) {
                Blame::Causes(causes) => causes
                    .iter()
                    .map(|cause| (cause.offset, samples.part(cause.samples)))
                    .collect(),
                Blame::Itself | Blame::NotFound => vec![(offset, samples)],
            }
        });
        let mut heaviest = (offset, instruction.stalls.total().cycles / 4.0);
        for (cause, samples) in parts {
            rows.entry(cause)
                .and_modify(|row| row.caused.merge(samples));
            if cause != offset && samples.cycles > heaviest.1 {
                heaviest = (cause, samples.cycles);
            }
        }
        rows.entry(offset)
            .and_modify(|row| row.waits_for = Some(heaviest.0).filter(|&cause| cause != offset));
    }
}

fn line_title(kernel: &Kernel, chain: &[Place]) -> String {
    let Some(innermost) = chain.last() else {
        return "no line".into();
    };
    let places: Vec<String> = chain
        .iter()
        .map(|place| words::place(kernel, place))
        .collect();
    format!(
        "{}  {}",
        places.join(" ↳ "),
        words::code(kernel, innermost).trim_start()
    )
    .trim_end()
    .into()
}

fn cells(kernel: &Kernel, row: &Row) -> [String; 6] {
    let share = |samples: Samples| samples.share_of(kernel.samples()).value;
    let figure = |samples: Samples| {
        if samples.count > 0 {
            percent(share(samples))
        } else {
            String::new()
        }
    };
    let samples = row.stalls.total();
    let stall = match row.waits_for {
        _ if share(samples) < LEAST_SHARE => String::new(),
        Some(cause) => format!("waits for {cause:#06x}"),
        None => words::main_stall(&row.stalls),
    };
    [
        figure(samples),
        bar(share(samples)),
        figure(row.caused),
        format!("{:#06x}", row.offset),
        format!("    {}", shortened(&row.text, 200)),
        stall,
    ]
}
