//! How the time of one launch moved between a kernel's stalls and lines.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::names::file_name;
use gpuprof_model::{Kernel, LineKind, Place, Samples, Share, SourceState, Text};
use gpuprof_report_types::diff::LineMatch;
use gpuprof_terms::order::Order;

use super::alignment::Alignments;
use super::change::Change;

/// Samples of two runs differ by more than counting explains, up to this share of a launch.
const LEAST_NOISE: f64 = 0.02;

/// A part of a kernel's samples, and that part of its mean time, which is an estimate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part {
    pub old_share: Share,
    pub new_share: Share,
    pub time: Change,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StallDiff<'a> {
    pub reason: &'a str,
    pub part: Part,
}

/// By caused samples where both sides have them. A line with no `old` was added or edited, and one
/// with no `new` was removed or edited.
#[derive(Clone, Debug, PartialEq)]
pub struct LineDiff<'a> {
    pub old: Option<Place>,
    pub new: Option<Place>,
    pub text: Option<&'a str>,
    pub part: Part,
}

fn part(kernels: [&Kernel; 2], samples: [Samples; 2]) -> Part {
    let [old, new] = [0, 1].map(|side| {
        (
            samples[side].share_of(kernels[side].samples()),
            kernels[side].launches.mean_ns().unwrap_or(0.0),
        )
    });
    let margin_ns = |(share, mean_ns): (Share, f64)| (share.high - share.low) / 2.0 * mean_ns;
    Part {
        old_share: old.0,
        new_share: new.0,
        time: Change {
            old_ns: old.0.value * old.1,
            new_ns: new.0.value * new.1,
            noise_ns: margin_ns(old)
                .hypot(margin_ns(new))
                .max(LEAST_NOISE * old.1.max(new.1)),
        },
    }
}

fn larger_first(a: &Part, b: &Part) -> std::cmp::Ordering {
    b.time.rise_ns().abs().total_cmp(&a.time.rise_ns().abs())
}

pub fn stalls(kernels: [&Kernel; 2]) -> Vec<StallDiff<'_>> {
    let reasons: BTreeSet<&str> = kernels
        .iter()
        .flat_map(|kernel| kernel.stalls.0.keys())
        .map(|reason| &**reason)
        .collect();
    let mut stalls: Vec<StallDiff> = (reasons.into_iter())
        .map(|reason| StallDiff {
            reason,
            part: part(kernels, kernels.map(|kernel| kernel.stalls.of(reason))),
        })
        .collect();
    stalls.order_by(|a, b| larger_first(&a.part, &b.part));
    stalls
}

/// The new kernel's files by the old one's: of the same path, or name, or the only ones left.
fn files<'a>([old, new]: [&'a Kernel; 2]) -> BTreeMap<&'a Text, &'a Text> {
    let [mut old, mut new] = [old, new].map(|kernel| {
        kernel
            .lines
            .iter()
            .map(|line| &line.own_place().file)
            .collect::<BTreeSet<_>>()
    });
    let mut pairs = BTreeMap::new();
    let keys: [fn(&str) -> &str; 3] = [|path| path, file_name, |_| ""];
    for key in keys {
        for file in old.clone() {
            let alike = |files: &BTreeSet<&'a Text>| {
                files
                    .iter()
                    .copied()
                    .filter(|other| key(other) == key(file))
                    .collect::<Vec<_>>()
            };
            if let (&[_], &[other]) = (&alike(&old)[..], &alike(&new)[..]) {
                old.remove(file);
                new.remove(other);
                pairs.insert(file, other);
            }
        }
    }
    pairs
}

pub fn lines<'a>(
    kernels: [&'a Kernel; 2],
    alignments: &mut Alignments,
) -> (Vec<LineDiff<'a>>, LineMatch) {
    let [old, new] = kernels;
    if old.line_kind != new.line_kind || old.line_kind == LineKind::None {
        return (Vec::new(), LineMatch::Nothing);
    }
    let by_cause = old.causes_known && new.causes_known;
    let [old_lines, mut new_lines] = kernels.map(|kernel| {
        let mut places = BTreeMap::<&Place, Samples>::new();
        for line in &kernel.lines {
            places
                .entry(line.own_place())
                .or_default()
                .merge(if by_cause {
                    line.caused.total()
                } else {
                    line.samples()
                });
        }
        places
    });
    let text = |kernel: &'a Kernel, file: &Text| {
        kernel
            .sources
            .get(file)
            .filter(|source| source.state == SourceState::Saved)
    };
    let (files, mut matched_by) = (files(kernels), LineMatch::Text);
    let mut became = |place: &Place| {
        let file = *files.get(&place.file)?;
        let line = match text(old, &place.file).zip(text(new, file)) {
            Some((before, after)) => *alignments.of(before, after).get(&place.line)?,
            None => {
                matched_by = LineMatch::Number;
                place.line
            }
        };
        Some(Place {
            file: file.clone(),
            line,
        })
    };
    let mut lines = Vec::new();
    for (place, samples) in old_lines {
        let moved = became(place);
        let now = moved
            .as_ref()
            .and_then(|moved| new_lines.remove(moved))
            .unwrap_or_default();
        lines.push(LineDiff {
            old: Some(place.clone()),
            text: moved
                .as_ref()
                .and_then(|moved| new.text_at(moved))
                .or(old.text_at(place)),
            new: moved,
            part: part(kernels, [samples, now]),
        });
    }
    for (place, samples) in new_lines {
        // It may have been there all along, with no sample.
        let was = files
            .iter()
            .find(|(_, file)| ***file == place.file)
            .and_then(|(&file, _)| {
                let line = match text(old, file).zip(text(new, &place.file)) {
                    Some((before, after)) => {
                        *alignments
                            .of(before, after)
                            .iter()
                            .find(|(_, line)| **line == place.line)?
                            .0
                    }
                    None => place.line,
                };
                Some(Place {
                    file: file.clone(),
                    line,
                })
            });
        lines.push(LineDiff {
            old: was,
            new: Some(place.clone()),
            text: new.text_at(place),
            part: part(kernels, [Samples::default(), samples]),
        });
    }
    lines.order_by(|a, b| larger_first(&a.part, &b.part));
    (lines, matched_by)
}
