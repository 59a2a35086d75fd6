//! Notes on the time that was not observed, and on times that do not fit together.

use gpuprof_model::{Blind, Note, Profile};
use gpuprof_terms::format::{counted, duration};
use gpuprof_terms::sum::total;

use crate::note::note;

pub fn notes(profile: &Profile) -> impl Iterator<Item = Note> {
    [
        unobserved(profile),
        no_verdict(profile),
        early_starts(profile),
    ]
    .into_iter()
    .flatten()
}

/// Leaving out the time between windows is what they are for, and a moment here and there changes no share.
fn unobserved(profile: &Profile) -> Option<Note> {
    let gpus = profile.gpus.len() as u64;
    let seen_ns = total(profile.gpus.iter().map(|gpu| gpu.observed.seen.total_ns()));
    let parts: Vec<String> = (Blind::ALL.into_iter())
        .map(|why| (why, profile.unseen_ns(why)))
        .filter(|&(why, ns)| why != Blind::OutsideWindow && ns > seen_ns / 100)
        .map(|(why, ns)| format!("{} {}", duration(ns / gpus), why.describe()))
        .collect();
    let subject = if gpus == 1 {
        "The GPU"
    } else {
        "On average, a GPU"
    };
    (!parts.is_empty()).then(|| {
        note("unobserved", format!("{subject} was observed for {}, and not for {}. Busy and idle time, the verdict and the findings' shares are of the observed time alone.", duration(seen_ns / gpus), parts.join("; ")))
    })
}

fn no_verdict(profile: &Profile) -> Option<Note> {
    let why = profile.outweighed_by()?;
    let cure = match why {
        Blind::Capped => "Raise --max-size, or leave the start out with --delay.",
        _ => "Record a longer window, or synchronize right after it opens.",
    };
    Some(note(
        "no_verdict",
        format!(
            "There is no verdict: the time {} outweighs what was observed, and may have had another bound. {cure}",
            why.describe()
        ),
    ))
}

fn early_starts(profile: &Profile) -> Option<Note> {
    let early = || profile.processes.iter().map(|process| &process.early);
    let longest_ns = early().filter_map(|early| early.longest_ns()).max()?;
    let operations = total(early().map(|early| early.operations));
    Some(note(
        "early_starts",
        format!(
            "{} had a recorded start before the call that launched it, by up to {}: the GPU's clock is only mapped onto the host's. Durations are right, and gaps may be off by that much. The Perfetto export moves such work to its call, so that it keeps its arrow.",
            counted(operations, "GPU operation"),
            duration(longest_ns)
        ),
    ))
}
