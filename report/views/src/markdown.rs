//! A document as GitHub's Markdown. Nothing from a profile becomes markup, a link or a mention.

use std::io::{self, Write};

use gpuprof_terms::format::plain;

use super::document::{Block, Document, Kind, Row, Table};

pub fn write(document: &Document, out: &mut dyn Write) -> io::Result<()> {
    for (index, block) in document
        .blocks
        .iter()
        .filter(|block| **block != Block::Space)
        .enumerate()
    {
        if index > 0 {
            writeln!(out)?;
        }
        match block {
            Block::Heading { title, detail } => {
                writeln!(
                    out,
                    "{} {}",
                    if index == 0 { "#" } else { "##" },
                    escaped(title)
                )?;
                if !detail.is_empty() {
                    writeln!(out, "\n{}", escaped(detail))?;
                }
            }
            Block::Paragraph { lead, text } if lead.is_empty() => {
                writeln!(out, "{}", escaped(text))?
            }
            Block::Paragraph { lead, text } => {
                writeln!(out, "**{}** {}", escaped(lead), escaped(text))?
            }
            Block::Note(text) => writeln!(out, "> {}", escaped(text))?,
            Block::Table(own) => table(own, out)?,
            Block::Command { label, command } => writeln!(out, "{label} {}", code(command))?,
            Block::Space => {}
        }
    }
    Ok(())
}

fn escaped(text: &str) -> String {
    let text = plain(text.trim());
    let characters: Vec<char> = text.chars().collect();
    let mut out = String::new();
    for (at, &character) in characters.iter().enumerate() {
        let is_word = |at: Option<usize>| {
            at.and_then(|at| characters.get(at))
                .is_some_and(|c| c.is_alphanumeric())
        };
        let in_word = is_word(at.checked_sub(1)) && is_word(Some(at + 1));
        match character {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            '_' if in_word => out.push('_'),
            '-' | '+' | '=' if at > 0 => out.push(character),
            ':' if characters.get(at + 1) != Some(&'/') => out.push(':'),
            '\\' | '`' | '*' | '_' | '[' | ']' | '#' | '|' | '~' | '$' | '@' | '-' | '+' | '='
            | ':' => out.extend(['\\', character]),
            _ => out.push(character),
        }
    }
    out
}

fn code(text: &str) -> String {
    let text = plain(text);
    let longest_run = text
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let (fence, pad) = (
        "`".repeat(longest_run + 1),
        if longest_run > 0 { " " } else { "" },
    );
    format!("{fence}{pad}{text}{pad}{fence}")
}

fn table(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let columns = table.used_columns();
    let mut line = |cell: &dyn Fn(usize) -> String| {
        writeln!(
            out,
            "| {} |",
            columns
                .iter()
                .map(|&column| cell(column))
                .collect::<Vec<_>>()
                .join(" | ")
        )
    };
    line(&|column| table.columns[column].0.into())?;
    line(&|column| {
        if table.columns[column].1 == Kind::Figure {
            "--:"
        } else {
            "---"
        }
        .into()
    })?;
    for row in &table.rows {
        line(&|column| match row {
            // Readers differ on what a backslash before a bar means inside a code span.
            Row::Cells(cells)
                if matches!(table.columns[column].1, Kind::Name | Kind::Code)
                    && !cells[column].trim().is_empty()
                    && !cells[column].contains('|') =>
            {
                code(&cells[column])
            }
            Row::Cells(cells) => escaped(&cells[column]),
            Row::Aside { column: from, text }
                if columns.iter().find(|&used| used >= from).or(columns.last())
                    == Some(&column) =>
            {
                escaped(text)
            }
            Row::Aside { .. } => String::new(),
        })?;
    }
    Ok(())
}
