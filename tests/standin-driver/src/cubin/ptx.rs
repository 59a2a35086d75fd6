//! As much of PTX as line tables need. Any text is accepted.

use std::collections::BTreeMap;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub text: &'a str,
    pub ptx_line: u32,
    /// File number and line, from the last `.loc`.
    pub place: Option<(u32, u32)>,
}

pub struct Entry<'a> {
    pub name: &'a str,
    /// Never empty.
    pub instructions: Vec<Instruction<'a>>,
}

#[derive(Default)]
pub struct Ptx<'a> {
    /// The driver ignores the `.loc` of such PTX unless line info is asked for.
    pub is_old: bool,
    /// One `.loc`, even in an unused function, gives PTX lines to the whole module.
    pub has_places: bool,
    pub files: BTreeMap<u32, &'a str>,
    pub entries: Vec<Entry<'a>>,
}

pub fn without_comment(line: &str) -> &str {
    line.split("//").next().unwrap_or_default().trim()
}

fn numbers(text: &str) -> impl Iterator<Item = u32> {
    text.split([' ', '\t', ',', '.'])
        .filter_map(|word| word.parse().ok())
}

pub fn parse(text: &str) -> Ptx<'_> {
    let mut ptx = Ptx::default();
    let (mut place, mut depth, mut in_entry) = (None, 0_usize, false);
    for (line, ptx_line) in text.lines().zip(1..) {
        if let Some(rest) = line.trim().strip_prefix(".file")
            && let (Some(number), Some(path)) = (numbers(rest).next(), rest.split('"').nth(1))
        {
            ptx.files.insert(number, path);
            continue;
        }
        for piece in without_comment(line)
            .split_inclusive([';', '{', '}'])
            .map(str::trim)
        {
            let instruction = Instruction {
                text: piece,
                ptx_line,
                place,
            };
            if let Some((_, rest)) = piece.split_once(".entry") {
                let name = rest
                    .trim_start()
                    .split(['(', '{', ';', ' ', '\t'])
                    .next()
                    .unwrap_or_default();
                ptx.entries.push(Entry {
                    name,
                    instructions: Vec::new(),
                });
                (place, in_entry) = (None, true);
            } else if let Some(rest) = piece.strip_prefix(".version") {
                ptx.is_old = numbers(rest).next().is_some_and(|major| major < 3);
            } else if let Some(rest) = piece
                .strip_prefix(".loc")
                .filter(|rest| rest.starts_with([' ', '\t']))
            {
                let mut numbers = numbers(rest);
                place = numbers.next().zip(numbers.next());
                ptx.has_places = true;
            }
            depth += usize::from(piece.ends_with('{'));
            depth = depth.saturating_sub(piece.ends_with('}').into());
            let Some(entry) = ptx.entries.last_mut().filter(|_| in_entry) else {
                continue;
            };
            in_entry = !(depth == 0 && piece.ends_with('}'));
            let is_instruction = depth > 0 && piece.ends_with(';') && !piece.starts_with('.');
            if is_instruction || !in_entry && entry.instructions.is_empty() {
                entry.instructions.push(instruction);
            }
        }
    }
    ptx.entries.retain(|entry| !entry.instructions.is_empty());
    ptx
}
