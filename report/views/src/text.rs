//! A document for a terminal. Styles are always written: the caller strips them where they are not wanted.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use gpuprof_terms::format::{plain, shortened};
use unicode_width::UnicodeWidthStr;

use super::document::{Block, Document, Kind, Row, Table};

/// For output that is not a terminal.
pub const DEFAULT_WIDTH: usize = 120;
/// Names and code are never squeezed below this.
const NARROWEST: usize = 24;
const GAP: usize = 2;

const STRONG: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const WARNING: Style = AnsiColor::Yellow.on_default();
const HEAT: Style = AnsiColor::Red.on_default();
const COMMAND: Style = AnsiColor::Cyan.on_default();

pub fn write(document: &Document, width: usize, out: &mut dyn Write) -> io::Result<()> {
    let prose_width = width.clamp(40, DEFAULT_WIDTH);
    for (index, block) in document.blocks.iter().enumerate() {
        match block {
            Block::Heading { title, detail } => {
                if index > 0 {
                    writeln!(out)?;
                }
                let (title, detail) = (plain(title), plain(detail));
                write!(out, "{STRONG}{title}{STRONG:#}")?;
                if !detail.is_empty() {
                    let fits = title.width() + GAP + detail.width() <= width;
                    write!(
                        out,
                        "{}  {FAINT}{detail}{FAINT:#}",
                        if fits { "" } else { "\n" }
                    )?;
                }
                writeln!(out)?;
            }
            Block::Paragraph { lead, text } => {
                let lead = plain(lead);
                let indent = if lead.is_empty() { "" } else { "  " };
                let text = format!("{lead} {}", plain(text));
                let lines =
                    wrap(text.trim(), prose_width - indent.len()).join(&format!("\n{indent}"));
                match lines.strip_prefix(&*lead).filter(|_| !lead.is_empty()) {
                    Some(rest) => writeln!(out, "{STRONG}{lead}{STRONG:#}{rest}")?,
                    None => writeln!(out, "{lines}")?,
                }
            }
            Block::Note(text) => writeln!(
                out,
                "{WARNING}!{WARNING:#} {}",
                wrap(&plain(text), prose_width - 2).join("\n  ")
            )?,
            Block::Table(own) => table(own, width, out)?,
            Block::Command { label, command } => {
                writeln!(out, "{label} {COMMAND}{}{COMMAND:#}", plain(command))?
            }
            Block::Space => writeln!(out)?,
        }
    }
    Ok(())
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines
            .last_mut()
            .filter(|line| line.width() + 1 + word.width() <= width)
        {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.into()),
        }
    }
    lines
}

fn fitted(cell: &str, kind: Kind, width: usize) -> String {
    let cell = plain(cell);
    let cut = |limit: usize| match kind {
        Kind::Name => shortened(&cell, limit),
        _ => cell.chars().take(limit - 1).chain(['…']).collect(),
    };
    // A character may take two columns.
    let fitting = || {
        (1..=width)
            .rev()
            .map(cut)
            .find(|text| text.width() <= width)
    };
    if cell.width() <= width {
        cell.to_string()
    } else {
        fitting().unwrap_or_default()
    }
}

/// The width of each column; zero for one that is left out.
fn widths(table: &Table, room: usize) -> Vec<usize> {
    let mut widths = vec![0; table.columns.len()];
    let mut floors = widths.clone();
    for column in table.used_columns() {
        let (title, kind) = table.columns[column];
        let cells: BTreeSet<&str> = table.cells(column).collect();
        let natural = cells
            .iter()
            .map(|cell| plain(cell).width())
            .chain(table.titled.then(|| title.width()))
            .max()
            .unwrap_or(0);
        let distinct = |width: &usize| {
            cells
                .iter()
                .map(|cell| fitted(cell, kind, *width))
                .collect::<BTreeSet<_>>()
                .len()
                == cells.len()
        };
        widths[column] = if kind == Kind::Bar {
            10
        } else {
            natural.max(1)
        };
        floors[column] = match kind {
            Kind::Name => (NARROWEST..natural.min(200))
                .step_by(4)
                .find(distinct)
                .unwrap_or(natural),
            Kind::Code => NARROWEST,
            _ => widths[column],
        };
    }
    let needed: usize = widths
        .iter()
        .filter(|&&width| width > 0)
        .map(|width| width + GAP)
        .sum();
    for _ in room..needed {
        let squeezable = (0..widths.len()).filter(|&column| widths[column] > floors[column]);
        let Some(widest) = squeezable.max_by_key(|&column| widths[column]) else {
            break;
        };
        widths[widest] -= 1;
    }
    widths
}

fn table(table: &Table, room: usize, out: &mut dyn Write) -> io::Result<()> {
    let widths = widths(table, room);
    let titles = Row::Cells(
        table
            .columns
            .iter()
            .map(|(title, _)| title.to_string())
            .collect(),
    );
    for (row, is_title) in table
        .titled
        .then_some((&titles, true))
        .into_iter()
        .chain(table.rows.iter().map(|row| (row, false)))
    {
        let cells = match row {
            Row::Cells(cells) => cells,
            Row::Aside { column, text } => {
                let indent = GAP
                    + widths[..*column]
                        .iter()
                        .filter(|&&width| width > 0)
                        .map(|width| width + GAP)
                        .sum::<usize>();
                let text = fitted(
                    text,
                    Kind::Code,
                    room.saturating_sub(indent).max(3 * NARROWEST),
                );
                writeln!(out, "{}{FAINT}{text}{FAINT:#}", " ".repeat(indent))?;
                continue;
            }
        };
        // Padding is held back until something follows it.
        let mut padding = 0;
        for ((cell, &(_, kind)), &width) in cells
            .iter()
            .zip(&table.columns)
            .zip(&widths)
            .filter(|(_, width)| **width > 0)
        {
            let cell = fitted(cell, kind, width);
            let spare = width - cell.width();
            let (before, after) = if kind == Kind::Figure {
                (spare, 0)
            } else {
                (0, spare)
            };
            let style = match kind {
                _ if is_title => FAINT,
                Kind::Faint => FAINT,
                Kind::Warning => WARNING,
                Kind::Bar => HEAT,
                _ => Style::new(),
            };
            padding += GAP + before;
            if !cell.is_empty() {
                write!(
                    out,
                    "{}{style}{cell}{style:#}",
                    " ".repeat(std::mem::take(&mut padding))
                )?;
            }
            padding += after;
        }
        writeln!(out)?;
    }
    Ok(())
}
