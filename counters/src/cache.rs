//! The kernel's generic cache events. perf spells one as a cache, then an operation and a result in either order;
//! without those it means reads, and accesses.

/// Each cache in the kernel's order: its names, and which of `OPERATIONS` apply to it as a bit mask.
const CACHES: [(&[&str], u8); 7] = [
    (&["L1-dcache", "l1-d", "l1d", "L1-data"], 0b111),
    (&["L1-icache", "l1-i", "l1i", "L1-instruction"], 0b101),
    (&["LLC", "L2"], 0b111),
    (&["dTLB", "d-tlb", "Data-TLB"], 0b111),
    (&["iTLB", "i-tlb", "Instruction-TLB"], 0b001),
    (&["branch", "branches", "bpu", "btb", "bpc"], 0b001),
    (&["node"], 0b111),
];

/// In the kernel's order. The first two names are those that are listed.
const OPERATIONS: [&[&str]; 3] = [
    &["load", "loads", "read"],
    &["store", "stores", "write"],
    &[
        "prefetch",
        "prefetches",
        "speculative-read",
        "speculative-load",
    ],
];

const RESULTS: [&[&str]; 2] = [&["refs", "Reference", "ops", "access"], &["misses", "miss"]];

pub(crate) fn names() -> impl Iterator<Item = String> {
    CACHES.into_iter().flat_map(|(cache, mask)| {
        (0..)
            .zip(OPERATIONS)
            .filter(move |(place, _)| mask >> place & 1 == 1)
            .flat_map(|(_, operation): (u8, _)| {
                [
                    format!("{}-{}", cache[0], operation[1]),
                    format!("{}-{}-misses", cache[0], operation[0]),
                ]
            })
    })
}

/// The event's `config`.
pub(crate) fn config(name: &str) -> Option<u64> {
    let (cache, rest) = take(name, &CACHES.map(|(names, _)| names))?;
    let optional = |text, words| take(text, words).unwrap_or((0, text));
    let (operation, result, rest) = match take(rest, &OPERATIONS) {
        Some((operation, rest)) => {
            let (result, rest) = optional(rest, &RESULTS);
            (operation, result, rest)
        }
        None => {
            let (result, rest) = optional(rest, &RESULTS);
            let (operation, rest) = optional(rest, &OPERATIONS);
            (operation, result, rest)
        }
    };
    let exists = CACHES[cache].1 >> operation & 1 == 1;
    (exists && rest.is_empty() && !name.ends_with('-'))
        .then_some((cache | operation << 8 | result << 16) as u64)
}

pub(crate) fn caveat(name: &str) -> Option<&'static str> {
    config(name).and(take(name, &[&["L2"]])).map(
        |_| "as in perf, `L2` names the last-level cache; for L2 itself see `gpuprof list PAPI_L2`",
    )
}

/// Which of the sets holds the word that `text` starts with, and what follows its hyphen.
fn take<'a>(text: &'a str, sets: &[&[&str]]) -> Option<(usize, &'a str)> {
    let after = |word: &&str| {
        let (start, rest) = text.split_at_checked(word.len())?;
        let rest = rest.strip_prefix('-').or(rest.is_empty().then_some(rest))?;
        start.eq_ignore_ascii_case(word).then_some(rest)
    };
    let mut sets = sets.iter().enumerate();
    sets.find_map(|(place, words)| Some((place, words.iter().find_map(after)?)))
}
