//! A kernel's source and machine code, with its samples. A share is of the kernel's samples.

use std::collections::BTreeMap;

use gpuprof_terms::Share;
use serde::Serialize;

use super::pictures::Reading;

/// A position among the page's files, and a line.
pub type FileLine = (usize, u32);

#[derive(Debug, Serialize)]
pub struct SourceFile {
    pub path: String,
    /// As much of the path as tells it from the others.
    pub label: String,
    /// Why its text is missing or may be off.
    pub note: Option<String>,
    pub lines: BTreeMap<u32, String>,
}

#[derive(Debug, Serialize)]
pub struct KernelCode {
    pub notes: Vec<String>,
    pub counters: Vec<Reading>,
    /// Heaviest first.
    pub spots: Vec<Spot>,
    /// The heaviest of `spots` in the kernel's own file.
    pub hottest: Option<usize>,
    pub listing: Listing,
}

/// A source line, with all that is inlined into it.
#[derive(Debug, Serialize)]
pub struct Spot {
    pub place: FileLine,
    pub label: String,
    /// Where it has no text: the PTX of its hottest instruction.
    pub ptx: Option<String>,
    pub samples: u64,
    pub share: Share,
    /// Most of that is in inlined code.
    pub is_call: bool,
    pub caused: Option<f64>,
    /// Waits for which no cause was found.
    pub unexplained: f64,
    /// Each reason with its share of the kernel and of this line, heaviest first.
    pub stalls: Vec<(String, f64, f64)>,
    pub waits_for: Vec<Tie>,
    /// Those of `waits_for` whose cause is not inlined here.
    pub waits_elsewhere: Vec<Tie>,
    pub holds_up: Vec<Tie>,
    pub inlined_into: Vec<Tie>,
    pub inlines: Vec<Tie>,
}

/// From one spot to another.
#[derive(Debug, Serialize)]
pub struct Tie {
    pub spot: usize,
    pub instruction: &'static str,
    pub share: f64,
}

#[derive(Debug, Serialize)]
pub struct Listing {
    pub title: &'static str,
    /// Why it is not the whole assembly.
    pub hint: Option<String>,
    pub rows: Vec<ListingRow>,
}

/// An offset or PTX line, its text, the lines that it belongs to from the innermost, its share and
/// its main stall.
pub type ListingRow = (String, String, Vec<FileLine>, f64, Option<String>);
