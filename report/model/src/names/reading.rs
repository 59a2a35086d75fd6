//! What one kernel's symbol says, before other kernels are considered.

use super::generated::{Generated, generated};
use super::outline::outline;
use super::path::segments;
use super::symbol::{demangled, file_of, unwrapped, without_build_scopes, without_tags};
use super::{languages, wrappers};
use crate::maker::Maker;

/// Longer ones are no names that anyone wrote.
const LONGEST_IDENTIFIER: usize = 1024;

/// It holds no hash of a path or a build.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// The function or operation.
    pub stem: String,
    /// Of the directive that it was made from.
    pub line: Option<String>,
    /// The innermost namespace or module, and the template arguments. Empty if `stem` is not the
    /// function's own name.
    pub owner: String,
    pub arguments: String,
    /// What may tell it from its namesakes, and is not in `full`.
    pub hints: Vec<String>,
    pub full: String,
}

impl Reading {
    pub fn of(symbol: &str) -> Self {
        let inner = unwrapped(symbol);
        let mut reading = match generated(inner) {
            Some(generated) => Self::of_generated(generated),
            None => Self::of_function(inner),
        };
        reading.hints.extend(file_of(symbol));
        reading
    }

    /// The same for a kernel in any checkout or build, and for no other kernel.
    pub fn identity(&self) -> String {
        format!(
            "{} {:?} {:?} {}",
            self.stem, self.line, self.hints, self.full
        )
    }

    fn of_generated(generated: Generated) -> Self {
        let mut reading = Self::of_function(generated.function);
        if generated.line.is_some() {
            // Fortran ends its names so.
            let stem = reading.stem.trim_end_matches('_').len();
            reading
                .stem
                .truncate(if stem == 0 { reading.stem.len() } else { stem });
        }
        if let Some(role) = generated.role {
            reading.stem = format!("{} ({role})", reading.stem);
        }
        reading.line = generated.line.map(String::from);
        reading.hints.extend(generated.detail.map(String::from));
        reading
    }

    fn of_function(symbol: &str) -> Self {
        // Any other name that was not mangled has no parts, whatever brackets it holds.
        let full = demangled(symbol).or_else(|| is_spelt_out(symbol).then(|| symbol.into()));
        let from_outline = || {
            let reading = Self::of_demangled(symbol, &outline(symbol)?)?;
            Some(Self {
                arguments: String::new(),
                ..reading
            })
        };
        full.map_or_else(from_outline, |full| Self::of_demangled(symbol, &full))
            .unwrap_or_else(|| Self {
                stem: languages::fortran(symbol).unwrap_or(symbol).into(),
                full: symbol.into(),
                ..Self::default()
            })
    }

    fn of_demangled(symbol: &str, full: &str) -> Option<Self> {
        let mut full = without_casts(&without_tags(&without_build_scopes(full)));
        let path = segments(&full);
        if let Some(stem) = wrappers::operation(&full, &path) {
            return Some(Self {
                stem,
                full,
                ..Self::default()
            });
        }
        let mut named = path.iter().rev().filter(|step| step.is_named());
        let function = named.next()?;
        let (name, arguments) = (function.name.to_owned(), function.arguments.to_owned());
        let mut owner = named
            .find(|step| !["impl", "detail"].contains(&step.name))
            .map_or("", |step| step.name)
            .to_owned();
        let is_python = Maker::of(symbol) == Maker::Numba || symbol.starts_with("_ZN8__main__");
        let stem = if name.len() > LONGEST_IDENTIFIER {
            name.clone()
        } else if is_python {
            owner.clear();
            languages::numba(&name, symbol.starts_with("_ZN6cudapy"))
        } else if languages::is_julia(symbol) {
            languages::julia(&name, symbol)
        } else if ["kernel", "Kernel", "globalKernel"].contains(&&*name) && !owner.is_empty() {
            format!("{}::{name}", std::mem::take(&mut owner))
        } else {
            name.clone()
        };
        if !stem.ends_with(&name) {
            full = full.replacen(&name, &stem, 1);
        }
        Some(Self {
            stem,
            owner,
            arguments,
            full,
            ..Self::default()
        })
    }
}

/// A trace gives names demangled. Only a template's has its return type.
fn is_spelt_out(symbol: &str) -> bool {
    let plain = symbol.replace("(anonymous namespace)::", "");
    let is_function = plain.split_once('(').is_some_and(|(path, parameters)| {
        let is_part = |letter: char| letter.is_ascii_alphanumeric() || "_:".contains(letter);
        !path.is_empty()
            && path.chars().all(is_part)
            && parameters.starts_with(|first: char| first.is_alphabetic() || "_)".contains(first))
    });
    let is_template = symbol.starts_with("void ") || symbol.starts_with("std::enable_if<");
    (is_function || is_template) && symbol.ends_with(')')
}

/// `(unsigned long)3` is a size, and must not make `long` seem the type of the elements.
fn without_casts(name: &str) -> String {
    let mut pieces = name.split_inclusive(')').peekable();
    let mut text = String::new();
    while let Some(piece) = pieces.next() {
        let is_value =
            |next: &&str| next.starts_with(|first: char| first.is_ascii_digit() || first == '-');
        let cast = piece
            .rfind('(')
            .filter(|_| pieces.peek().is_some_and(is_value));
        text += &piece[..cast.unwrap_or(piece.len())];
    }
    text
}
