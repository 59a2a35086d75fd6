//! The few words of a full name that tell a kernel from its namesakes.

use std::collections::{BTreeMap, BTreeSet};

use super::libraries::{ELEMENTS, LAUNCHES, is_in};
use super::reading::Reading;

const MOST_WORDS: usize = 3;
const MOST_VALUES: usize = 6;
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
    "Array",
    "unsigned",
    "binary_internal",
    "TensorIterator",
    "mutable",
    "gpu_kernel_impl",
    "TensorIteratorBase",
];

/// For each, words that the others lack.
pub fn words<'a>(namesakes: &[&'a Reading]) -> Vec<Vec<&'a str>> {
    let words: Vec<Vec<&str>> = namesakes
        .iter()
        .map(|reading| vocabulary(reading))
        .collect();
    let mut holders: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
    for (index, words) in words.iter().enumerate() {
        for word in words {
            holders.entry(word).or_default().insert(index);
        }
    }
    let telling = |own: &Vec<&'a str>| telling_words(own, &holders, namesakes.len());
    words.iter().map(telling).collect()
}

/// For names that have the same words in another order, as `<true, false>` and `<false, true>` do:
/// what each has in the first places where they differ.
pub fn values<'a>(namesakes: &[&'a Reading]) -> Vec<Vec<&'a str>> {
    if namesakes.len() == 1 {
        return vec![Vec::new()];
    }
    let all: Vec<Vec<&str>> = (namesakes.iter())
        .map(|reading| tokens(&reading.full).collect())
        .collect();
    let (mut chosen, mut kinds) = (vec![Vec::new(); all.len()], 1);
    for place in 0..all.iter().map(Vec::len).min().unwrap_or(0) {
        let with_place = chosen
            .iter()
            .zip(&all)
            .map(|(chosen, own)| (chosen, own[place]));
        let finer = with_place.collect::<BTreeSet<_>>().len();
        if finer > kinds {
            kinds = finer;
            (chosen.iter_mut().zip(&all)).for_each(|(chosen, own)| chosen.push(own[place]));
        }
        if kinds == all.len() || chosen[0].len() == MOST_VALUES {
            break;
        }
    }
    chosen
}

fn tokens(name: &str) -> impl Iterator<Item = &str> {
    name.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| (1..=60).contains(&word.len()) && !FILLER.contains(word))
        .map(
            |word| match LAUNCHES.iter().find(|(long, _)| *long == word) {
                Some((_, short)) => short,
                None if word.starts_with(|first: char| first.is_ascii_digit()) => {
                    word.trim_end_matches(['u', 'l'])
                }
                None => word,
            },
        )
}

/// In order, each once.
fn vocabulary(reading: &Reading) -> Vec<&str> {
    let mut seen = BTreeSet::new();
    let hints = reading.hints.iter().map(String::as_str);
    (hints.chain(tokens(&reading.full)))
        .filter(|word| seen.insert(*word))
        .collect()
}

/// Picks the word that the fewest rivals have, again and again. An element type beats
/// another name, and that a number.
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
        let candidates = own.iter().enumerate().map(|(position, word)| {
            (
                (is_number(word), !is_in(ELEMENTS, word)),
                left(word),
                position,
            )
        });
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
