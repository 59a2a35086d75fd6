//! Steps that the program marked with ranges.

use std::collections::BTreeMap;
use std::ops::Range;

use gpuprof_model::names::range_stem;
use gpuprof_record::RangeId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::launches::Launches;
use super::pattern::{Piece, Source, narrow};
use crate::idle::Trace;
use crate::tables::Tables;

const PROFILER_STEP: &str = "ProfilerStep";
const STEP_WORDS: &[&str] = &[
    "step",
    "timestep",
    "iter",
    "iteration",
    "batch",
    "minibatch",
    "decode",
    "prefill",
];
/// What is smaller or larger than a step, however it is numbered.
const OTHER_WORDS: &[&str] = &[
    "optimizer",
    "optim",
    "opt",
    "scheduler",
    "micro",
    "sub",
    "inner",
    "layer",
    "layers",
    "block",
    "blocks",
    "norm",
    "load",
    "loader",
    "forward",
    "backward",
    "encoder",
    "decoder",
    "expert",
    "stage",
    "level",
    "run",
    "repeat",
    "trial",
    "request",
    "phase",
    "window",
];

/// How surely a range marks steps.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    Profiler,
    Word,
    /// It is numbered, and no number comes twice.
    Number,
}

struct Mark {
    span: Range<u64>,
    range: RangeId,
    stem: usize,
    number: Option<u32>,
}

pub struct Marks {
    stems: Vec<String>,
    /// By start, with none inside another.
    by_sign: BTreeMap<Sign, Vec<Mark>>,
}

fn read(name: &str) -> Option<(Sign, String, Option<u32>)> {
    // PyTorch's operators, which `--pytorch` makes by the thousand.
    if name.contains("::") || name.contains(", sizes = ") {
        return None;
    }
    let stem = range_stem(name);
    let text = stem.as_ref().map_or(name, |stem| &stem.text);
    let mut spaced = String::new();
    for letter in text.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    let spaced = spaced.to_lowercase();
    let has = |words: &[&str]| {
        spaced
            .split(|letter: char| !letter.is_alphabetic())
            .any(|word| words.contains(&word))
    };
    let sign = match &stem {
        _ if text == PROFILER_STEP => Sign::Profiler,
        _ if has(OTHER_WORDS) => return None,
        _ if has(STEP_WORDS) => Sign::Word,
        Some(stem) if !stem.glued && !has(&["epoch"]) => Sign::Number,
        _ => return None,
    };
    // Of `batch 3/100` the first, and of `epoch 1 step 20` neither.
    let count = name.split('/').next().unwrap_or(name);
    let mut numbers = count
        .split(|letter: char| !letter.is_ascii_digit())
        .filter(|digits| !digits.is_empty());
    let number = numbers.next().filter(|_| numbers.next().is_none());
    Some((
        sign,
        text.into(),
        number.and_then(|digits| digits.parse().ok()),
    ))
}

impl Marks {
    pub fn of(tables: &Tables, trace: &Trace) -> Self {
        let (mut stems, mut positions, mut known) =
            (Vec::new(), FxHashMap::default(), FxHashMap::default());
        for range in &tables.ranges {
            if let Some((sign, stem, number)) = read(&tables.name(range.name)) {
                let stem = *positions.entry(stem).or_insert_with_key(|stem: &String| {
                    stems.push(stem.clone());
                    stems.len() - 1
                });
                known.insert(range.id, (sign, stem, number));
            }
        }
        let mut by_sign = BTreeMap::<Sign, Vec<Mark>>::new();
        for (span, range) in trace.threads.iter().flat_map(|thread| thread.ranges.iter()) {
            if let Some(&(sign, stem, number)) = known.get(&range) {
                by_sign.entry(sign).or_default().push(Mark {
                    span,
                    range,
                    stem,
                    number,
                });
            }
        }
        for (&sign, marks) in &mut by_sign {
            let (mut spans, mut seen) = (vec![0; stems.len()], FxHashSet::default());
            let mut repeats = vec![false; stems.len()];
            for mark in marks.iter() {
                spans[mark.stem] += 1;
                repeats[mark.stem] |= !seen.insert(mark.range);
            }
            // A range around the whole loop may be named after it.
            marks.retain(|mark| {
                sign == Sign::Profiler
                    || spans[mark.stem] > 1 && (sign == Sign::Word || !repeats[mark.stem])
            });
            marks.sort_unstable_by_key(|mark| (mark.span.start, u64::MAX - mark.span.end));
            marks.dedup_by(|next, kept| next.span.start < kept.span.end);
        }
        Self { stems, by_sign }
    }

    /// The marked steps and the names of their marks. `None` where there are no marks to go by.
    pub fn pieces(&self, launches: &Launches) -> Option<(Vec<Piece>, String)> {
        self.by_sign.iter().find_map(|(&sign, marks)| {
            let held = held(marks, launches);
            let extent = held.first()?.1.start..held.last()?.1.end;
            let inside: usize = held.iter().map(|(_, span)| span.len()).sum();
            let is_believed = match sign {
                Sign::Profiler => true,
                Sign::Word => {
                    held.len() >= 2
                        && inside * 2 >= extent.len()
                        && extent.len() * 5 >= launches.len()
                }
                Sign::Number => held.len() >= 3 && inside * 10 >= launches.len() * 9,
            };
            is_believed.then(|| self.to_pieces(&held))
        })
    }

    fn to_pieces(&self, held: &[(&Mark, Range<usize>)]) -> (Vec<Piece>, String) {
        let between = |pair: &[(&Mark, Range<usize>)]| pair[1].1.start - pair[0].1.end;
        // Such as an optimizer that is called outside the range.
        let is_usual = held.windows(2).filter(|pair| between(pair) > 0).count() * 2 > held.len();
        let mut sizes: Vec<usize> = held.windows(2).map(between).collect();
        sizes.sort_unstable();
        let usual = sizes
            .get(sizes.len() / 2)
            .copied()
            .filter(|_| is_usual)
            .unwrap_or(0);
        let (mut pieces, mut names) = (Vec::new(), Vec::new());
        for (index, (mark, span)) in held.iter().enumerate() {
            let next = held.get(index + 1).map(|(_, next)| next.start);
            let end = next
                .filter(|next| next - span.end <= usual + span.len() / 4)
                .unwrap_or(span.end);
            let name = names
                .iter()
                .position(|&stem| stem == mark.stem)
                .unwrap_or_else(|| {
                    names.extend((names.len() < 8).then_some(mark.stem));
                    names.len() - 1
                });
            pieces.push(Piece {
                launches: narrow(span.start..end),
                source: Source::Mark {
                    number: mark.number,
                    name: name as u8,
                },
            });
        }
        let names: Vec<&str> = names.iter().map(|&stem| &*self.stems[stem]).collect();
        (pieces, names.join(", "))
    }
}

/// The launches whose calls began in each mark, for the marks that have any.
fn held<'a>(marks: &'a [Mark], launches: &Launches) -> Vec<(&'a Mark, Range<usize>)> {
    let (mut held, mut calls, mut next) =
        (Vec::<(&Mark, Range<usize>)>::new(), launches.calls(), 0);
    for launch in 0..launches.len() {
        let Some(call) = calls.of(launch) else {
            continue;
        };
        next += marks[next..]
            .iter()
            .take_while(|mark| mark.span.end <= call.start)
            .count();
        match (marks.get(next), held.last_mut()) {
            (None, _) => break,
            (Some(mark), _) if call.start < mark.span.start => {}
            (Some(mark), Some((open, span))) if std::ptr::eq(mark, *open) => span.end = launch + 1,
            (Some(mark), _) => held.push((mark, launch..launch + 1)),
        }
    }
    held
}
