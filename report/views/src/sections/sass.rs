//! A kernel's machine instructions, under their lines.

use gpuprof_report_types::{AssemblyLine, Instruction, Kernel};
use gpuprof_terms::format::{counted, percent, shortened};

use crate::cells::{code, main_stall, only};
use crate::document::{Document, Kind, Table, bar};
use crate::options::Options;

/// A longer kernel is cut down to its instructions with [`LEAST_SHARE`], and those around them.
const LONGEST_WHOLE: usize = 150;
const LEAST_SHARE: f64 = 0.005;
const CONTEXT: usize = 2;
const CODE_COLUMN: usize = 4;

pub fn section(out: &mut Document, kernel: &Kernel, options: Options) {
    let assembly = match &kernel.assembly {
        None => return,
        Some(Ok(assembly)) => assembly,
        Some(Err(why)) => {
            out.heading("Assembly", "");
            return out.note(format!("There is none to show: {why}."));
        }
    };
    let (rows, length) = (&assembly.instructions, assembly.instructions.len());
    let hot: Vec<bool> = rows
        .iter()
        .map(|row| row.share.max(row.caused_share) >= LEAST_SHARE)
        .collect();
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
        let line = &assembly.lines[row.line];
        if last.map_or(!line.places.is_empty(), |last| rows[last].line != row.line) {
            table.row(
                vec![String::new(); CODE_COLUMN]
                    .into_iter()
                    .chain([line_title(line)]),
            );
        }
        table.row(cells(row));
        last = Some(index);
    }
    let cut = only(!whole, "; the hot ones follow (--all)");
    out.heading("Assembly", counted(length as u64, "instruction") + &cut);
    out.table(table);
}

fn line_title(line: &AssemblyLine) -> String {
    if line.places.is_empty() {
        return "no line".into();
    }
    let text = code(line.text.as_deref(), line.ptx.as_deref());
    format!("{}  {}", line.places.join(" ↳ "), text.trim_start())
        .trim_end()
        .into()
}

fn cells(row: &Instruction) -> [String; 6] {
    let if_any = |share: f64| only(share > 0.0, percent(share));
    let stall = match row.waits_for {
        _ if row.share < LEAST_SHARE => String::new(),
        Some(cause) => format!("waits for {cause:#06x}"),
        None => main_stall(&row.stalls),
    };
    [
        if_any(row.share),
        bar(row.share),
        if_any(row.caused_share),
        format!("{:#06x}", row.offset),
        format!("    {}", shortened(&row.text, 200)),
        stall,
    ]
}
