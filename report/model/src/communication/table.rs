//! Tells communication kernels by their names, from the table in `kernels.txt`.

use std::sync::LazyLock;

use gpuprof_record::{KernelRule, Operation};

enum Pattern {
    Exact(&'static str),
    Words {
        anchored: bool,
        with_namespaces: bool,
        pieces: Vec<String>,
    },
}

static TABLE: LazyLock<Vec<(Option<Operation>, Pattern)>> = LazyLock::new(|| {
    let rows = include_str!("kernels.txt").lines();
    rows.filter(|row| !row.starts_with('#'))
        .filter_map(|row| row.split_once(' '))
        .map(|(kind, pattern)| {
            let operation = Operation::named(kind);
            assert!(operation.is_some() || kind == "compute", "{kind}");
            (operation, Pattern::new(pattern.trim()))
        })
        .collect()
});

impl Pattern {
    fn new(text: &'static str) -> Self {
        if let Some(exact) = text.strip_prefix('=') {
            return Self::Exact(exact);
        }
        let (anchored, piece) = (text.starts_with('^'), |it: &str| it.replace(['_', '^'], ""));
        Self::Words {
            anchored,
            with_namespaces: anchored || text.contains("::"),
            pieces: text.split('*').map(piece).collect(),
        }
    }

    fn fits(&self, demangled: &str, name: &Words) -> bool {
        let (anchored, with_namespaces, pieces) = match self {
            Self::Exact(text) => return demangled.contains(text),
            Self::Words {
                anchored,
                with_namespaces,
                pieces,
            } => (*anchored, *with_namespaces, pieces),
        };
        let from = if with_namespaces { 0 } else { name.own_from };
        let find = |from: usize, piece: &String| {
            let mut starts = name.starts.iter().filter(|&&start| start >= from);
            let start = starts.find(|&&start| name.letters[start..].starts_with(piece))?;
            Some(start + piece.len())
        };
        (!anchored || name.letters.starts_with(&pieces[0]))
            && pieces.iter().try_fold(from, find).is_some()
    }
}

/// A name with its namespaces, in small letters and without underscores.
#[derive(Default)]
struct Words {
    letters: String,
    /// Where words begin.
    starts: Vec<usize>,
    /// Where the namespaces end.
    own_from: usize,
}

impl Words {
    fn of(demangled: &str) -> Self {
        let (mut words, mut depth, mut before) = (Self::default(), 0usize, b'_');
        let bytes = demangled.as_bytes();
        for (at, &byte) in bytes.iter().enumerate() {
            match byte {
                b'<' | b'(' | b'[' => depth += 1,
                b'>' | b')' | b']' => depth = depth.saturating_sub(1),
                _ if depth > 0 => {}
                // What came before was the return type, unless only a clone's mark follows.
                b' ' if bytes.get(at + 1) != Some(&b'[') => words = Self::default(),
                b':' if !words.letters.is_empty() => {
                    words.letters.push(':');
                    words.own_from = words.letters.len();
                }
                _ if byte.is_ascii_alphanumeric() => {
                    let lower_follows = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
                    let is_hump = byte.is_ascii_uppercase()
                        && (lower_follows || !before.is_ascii_uppercase());
                    if is_hump || !before.is_ascii_alphabetic() {
                        words.starts.push(words.letters.len());
                    }
                    words.letters.push(byte.to_ascii_lowercase().into());
                }
                _ => {}
            }
            before = byte;
        }
        words
    }
}

/// What a kernel of this demangled name does with other ranks, or `None` if it only computes.
pub fn classify(demangled: &str) -> Option<Operation> {
    let name = Words::of(demangled);
    let row = TABLE.iter().find(|row| row.1.fits(demangled, &name))?;
    row.0
}

/// Whether the name holds the rule's pattern, in any case.
pub fn rule_fits(rule: &KernelRule, name: &str) -> bool {
    let (pattern, name) = (rule.pattern.to_lowercase(), name.to_lowercase());
    let after = |rest, part| Some(str::split_once(rest, part)?.1);
    pattern.split('*').try_fold(&*name, after).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_engines_kernels_are_told_from_those_that_compute() {
        let rows = include_str!("examples.txt").lines();
        for (kind, name) in rows.filter_map(|row| row.split_once(' ')) {
            assert_eq!(classify(name.trim()), Operation::named(kind), "{name}");
        }
    }
}
