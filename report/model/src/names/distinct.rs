//! Short kernel names. Kernels that share a base name, as PyTorch's do by the dozen, get the few
//! words of their full names that tell them apart.

use std::collections::{BTreeMap, BTreeSet};

use super::parts::{Parts, parts};
use crate::kernel::Kernel;

const BASE_CHARACTERS: usize = 120;
/// Template arguments up to this long are shown whole.
const SHORT_ARGUMENTS: usize = 24;
const MOST_WORDS: usize = 3;
/// Words that say nothing of what a kernel does.
const FILLER: &[&str] = &[
    "void",
    "const",
    "at",
    "native",
    "std",
    "c10",
    "anonymous",
    "namespace",
    "lambda",
    "operator",
    "detail",
    "array",
    "TensorIteratorBase",
];

pub fn name_kernels(kernels: &mut [Kernel]) {
    let full = (kernels.iter())
        .map(|kernel| {
            let name = kernel.demangled.as_str();
            // A name that was not mangled has no parts, whatever brackets it holds.
            (
                name,
                if *kernel.symbol == *name {
                    Parts::whole(name)
                } else {
                    parts(name)
                },
            )
        })
        .collect();
    let short = short_names(full);
    let names: Vec<String> = kernels
        .iter()
        .map(|kernel| short[kernel.demangled.as_str()].clone())
        .collect();
    let mut uses: BTreeMap<&str, usize> = BTreeMap::new();
    names
        .iter()
        .for_each(|name| *uses.entry(name).or_default() += 1);
    let mut taken = BTreeSet::new();
    for (kernel, name) in kernels.iter_mut().zip(&names) {
        kernel.name = match uses[name.as_str()] {
            1 => name.clone(),
            _ => format!("{name} [{}]", &kernel.id[..5]),
        };
        if !taken.insert(kernel.name.clone()) {
            kernel.name = format!("{name} [{}]", kernel.id);
        }
    }
}

fn short_names<'a>(full: BTreeMap<&'a str, Parts<'a>>) -> BTreeMap<&'a str, String> {
    let mut by_base: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (&name, parts) in &full {
        by_base.entry(parts.base).or_default().push(name);
    }
    let mut short = BTreeMap::new();
    for (base, names) in by_base {
        let base = gpuprof_terms::format::shortened(base, BASE_CHARACTERS);
        let arguments: BTreeSet<&str> = names.iter().map(|name| full[name].arguments).collect();
        let arguments_serve = arguments.len() == names.len()
            && arguments
                .iter()
                .all(|arguments| arguments.len() <= SHORT_ARGUMENTS);
        let words: Vec<Vec<&str>> = names.iter().map(|name| words(name)).collect();
        let mut holders: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
        for (index, word) in words
            .iter()
            .enumerate()
            .flat_map(|(index, words)| words.iter().map(move |&word| (index, word)))
        {
            holders.entry(word).or_default().insert(index);
        }
        for (name, own) in names.iter().zip(&words) {
            let telling = telling_words(own, &holders, names.len());
            let suffix = match telling.is_empty() {
                _ if arguments_serve => full[name].arguments.to_owned(),
                true => String::new(),
                false => format!("<{}>", telling.join(", ")),
            };
            short.insert(*name, format!("{base}{suffix}"));
        }
    }
    short
}

/// In order, each once.
fn words(name: &str) -> Vec<&str> {
    let mut seen = BTreeSet::new();
    let words = name.split(|character: char| !character.is_alphanumeric() && character != '_');
    words
        .filter(|word| {
            (1..=60).contains(&word.len()) && !FILLER.contains(word) && seen.insert(*word)
        })
        .collect()
}

/// Picks the word that the fewest rivals have, again and again. A name beats a number.
fn telling_words<'a>(
    own: &[&'a str],
    holders: &BTreeMap<&str, BTreeSet<usize>>,
    names: usize,
) -> Vec<&'a str> {
    // `None` is everyone, which would be slow to spell out for each of thousands.
    let mut alike: Option<BTreeSet<usize>> = None;
    let mut chosen = BTreeSet::new();
    while chosen.len() < MOST_WORDS {
        let left = |word: &str| {
            alike.as_ref().map_or(holders[word].len(), |alike| {
                alike.intersection(&holders[word]).count()
            })
        };
        let is_number =
            |word: &str| word.len() < 3 || word.starts_with(|c: char| c.is_ascii_digit());
        let candidates = own
            .iter()
            .enumerate()
            .map(|(position, word)| (is_number(word), left(word), position));
        let before = alike.as_ref().map_or(names, BTreeSet::len);
        let Some((.., position)) = candidates.filter(|&(_, left, _)| left < before).min() else {
            break;
        };
        let holding = &holders[own[position]];
        alike = Some(alike.map_or_else(|| holding.clone(), |alike| &alike & holding));
        chosen.insert(position);
    }
    chosen.into_iter().map(|position| own[position]).collect()
}
