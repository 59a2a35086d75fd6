//! Short kernel names. Kernels that would share one get as much more as tells them apart.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_terms::format::shortened;

use super::reading::Reading;
use super::telling;
use crate::kernel::Kernel;

const STEM_CHARACTERS: usize = 120;
/// Template arguments up to this long are shown whole.
const SHORT_ARGUMENTS: usize = 22;

pub fn name_kernels(kernels: &mut [Kernel]) {
    let symbols: Vec<&str> = kernels.iter().map(|kernel| &*kernel.symbol).collect();
    let names = short_names(&symbols);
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

/// Builds of one kernel get one name.
pub fn short_names(symbols: &[&str]) -> Vec<String> {
    let (mut readings, mut by_identity, mut by_symbol) =
        (Vec::new(), BTreeMap::new(), BTreeMap::new());
    for &symbol in symbols {
        by_symbol.entry(symbol).or_insert_with(|| {
            let reading = Reading::of(symbol);
            *by_identity.entry(reading.identity()).or_insert_with(|| {
                readings.push(reading);
                readings.len() - 1
            })
        });
    }
    let mut names: Vec<String> = readings.iter().map(plain_name).collect();
    for refine in [with_words, with_values] {
        let mut namesakes: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (index, name) in names.iter().enumerate() {
            namesakes.entry(name.clone()).or_default().push(index);
        }
        for (name, indexes) in &namesakes {
            let own: Vec<&Reading> = indexes.iter().map(|&index| &readings[index]).collect();
            for (&index, name) in indexes.iter().zip(refine(name, &own)) {
                names[index] = name;
            }
        }
    }
    symbols
        .iter()
        .map(|symbol| names[by_symbol[symbol]].clone())
        .collect()
}

fn plain_name(reading: &Reading) -> String {
    let stem = shortened(&reading.stem, STEM_CHARACTERS);
    match &reading.line {
        Some(line) => format!("{stem}:{}", shortened(line, 10)),
        None => stem,
    }
}

fn with_words(name: &str, namesakes: &[&Reading]) -> Vec<String> {
    let serves = |part: fn(&Reading) -> &str| {
        let parts: BTreeSet<&str> = namesakes.iter().map(|reading| part(reading)).collect();
        parts.len() == namesakes.len() && parts.iter().all(|part| part.len() <= SHORT_ARGUMENTS)
    };
    let each = namesakes.iter();
    if serves(|reading| &reading.arguments) {
        each.map(|reading| with(name, &reading.arguments)).collect()
    } else if namesakes.len() == 1 {
        vec![name.into()]
    } else if serves(|reading| &reading.owner) {
        let owned = |reading: &&Reading| match &*reading.owner {
            "" => name.into(),
            owner => format!("{owner}::{name}"),
        };
        each.map(owned).collect()
    } else {
        let words = telling::words(namesakes).into_iter();
        words.map(|words| with(name, &words.join(", "))).collect()
    }
}

fn with_values(name: &str, namesakes: &[&Reading]) -> Vec<String> {
    let values = telling::values(namesakes).into_iter();
    values
        .map(|values| with(name, &values.join(", ")))
        .collect()
}

fn with(name: &str, more: &str) -> String {
    match name.strip_suffix('>').filter(|open| !open.starts_with('<')) {
        _ if more.is_empty() => name.into(),
        Some(open) => format!("{open}, {more}>"),
        None => format!("{name}<{more}>"),
    }
}
