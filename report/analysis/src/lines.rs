//! A kernel's samples by line and by instruction.

use std::collections::BTreeMap;

use gpuprof_model::{Kernel, Line, Place, Samples, SourceState, Stalls, Text};
use gpuprof_report_types::{self as types, Awaited, Offset, OwnFile, OwnLine, PtxLine};
use gpuprof_terms::order::Order;

use crate::explanation;
use crate::files::FileLabels;

/// With more of a line's blame shared out by a model, its share is marked as an estimate.
const LEAST_ESTIMATED: f64 = 0.1;

pub fn is_estimate<'a>(parts: impl Iterator<Item = &'a Line> + Clone) -> bool {
    let caused: Samples = parts.clone().map(|line| line.caused.total()).sum();
    let estimated: Samples = parts.map(|line| line.estimated).sum();
    estimated.share_of(caused).value > LEAST_ESTIMATED
}

/// Without causes, the samples that fell on it.
pub fn blamed<'a>(kernel: &Kernel, line: &'a Line) -> &'a Stalls {
    if kernel.causes_known {
        &line.caused
    } else {
        &line.stalls
    }
}

pub fn stalls(stalls: &Stalls) -> types::Stalls {
    let mut ranked: Vec<_> = stalls.0.iter().collect();
    ranked.order_by(|a, b| b.1.cycles.total_cmp(&a.1.cycles));
    let counts = ranked
        .into_iter()
        .map(|(reason, samples)| (reason.into(), samples.count));
    types::Stalls(counts.collect())
}

pub fn place(place: &Place) -> types::Place {
    types::Place {
        file: (&place.file).into(),
        line: place.line,
    }
}

/// What stands in for a line's missing text.
pub fn ptx(kernel: &Kernel, line: &Line) -> Option<String> {
    let place = line
        .ptx
        .as_ref()
        .filter(|_| kernel.text_at(&line.place).is_none())?;
    Some(kernel.text_at(place)?.trim().into())
}

fn is_stale(kernel: &Kernel, file: &Text) -> bool {
    kernel
        .sources
        .get(file)
        .is_some_and(|source| source.state == SourceState::Stale)
}

pub fn lines(files: &FileLabels, kernel: &Kernel, most: usize) -> Vec<types::Line> {
    let (whole, known) = (kernel.samples(), kernel.causes_known);
    let row = |line: &Line| {
        let (samples, caused) = (line.samples(), known.then(|| line.caused.total()));
        let awaited = line.waits.iter().map(|wait| {
            let cause = &kernel.lines[wait.line];
            Awaited {
                file: (&cause.place.file).into(),
                line: cause.place.line,
                inlined_at: cause.inlined_at.iter().map(place).collect(),
                instruction: wait.kind.describe(),
                samples: wait.samples.count,
            }
        });
        types::Line {
            file: (&line.place.file).into(),
            line: line.place.line,
            inlined_at: line.inlined_at.iter().map(place).collect(),
            place: files.place(kernel, &line.place),
            label: files.called(kernel, &line.place, line.outermost()),
            own_place: place(line.own_place()),
            text: kernel.text_at(&line.place).map(String::from),
            ptx: ptx(kernel, line),
            stale: is_stale(kernel, &line.place.file),
            samples: samples.count,
            share: samples.share_of(whole),
            stalls: stalls(&line.stalls),
            caused_samples: caused.map(|caused| caused.count),
            caused_share: caused.map(|caused| caused.share_of(whole)),
            caused_estimated: is_estimate(std::iter::once(line)),
            caused_estimated_samples: known.then_some(line.estimated.count),
            cause_not_found_samples: known.then_some(line.cause_not_found.count),
            waits_for: awaited.collect(),
            explanation: explanation::waits(files, kernel, line),
        }
    };
    kernel.lines.iter().take(most).map(row).collect()
}

pub fn own_files(kernel: &Kernel) -> Vec<OwnFile> {
    let mut files = BTreeMap::<&Text, BTreeMap<u32, Vec<usize>>>::new();
    for (position, line) in kernel.lines.iter().enumerate() {
        let own = line.outermost();
        files
            .entry(&own.file)
            .or_default()
            .entry(own.line)
            .or_default()
            .push(position);
    }
    let whole = kernel.samples();
    let own_line = |(line, parts): (u32, Vec<usize>)| {
        let (mut sum, mut caused) = (Stalls::default(), Samples::default());
        for &part in &parts {
            sum.merge(&kernel.lines[part].stalls);
            caused.merge(kernel.lines[part].caused.total());
        }
        OwnLine {
            line,
            samples: sum.total().count,
            share: sum.total().share_of(whole),
            stalls: stalls(&sum),
            caused_samples: kernel.causes_known.then_some(caused.count),
            caused_share: kernel.causes_known.then(|| caused.share_of(whole)),
            caused_estimated: is_estimate(parts.iter().map(|&part| &kernel.lines[part])),
            parts,
        }
    };
    let files = files.into_iter().map(|(file, lines)| OwnFile {
        file: file.into(),
        stale: is_stale(kernel, file),
        lines: lines.into_iter().map(own_line).collect(),
        source: (kernel.sources.get(file).cloned())
            .filter(|source| !matches!(source.state, SourceState::Missing { .. })),
    });
    files.collect()
}

pub fn ptx_lines(kernel: &Kernel) -> Vec<PtxLine> {
    let row = |line: &Line| PtxLine {
        line: line.place.line,
        text: kernel.text_at(&line.place).map(String::from),
        samples: line.samples().count,
    };
    kernel.ptx_lines.iter().map(row).collect()
}

pub fn offsets(kernel: &Kernel) -> Vec<Offset> {
    let whole = kernel.samples();
    let unplaced = kernel
        .instructions
        .iter()
        .filter(|(_, own)| own.line.is_none());
    let rows = unplaced.map(|(&offset, own)| Offset {
        offset,
        samples: own.stalls.total().count,
        share: own.stalls.total().share_of(whole),
        stalls: stalls(&own.stalls),
    });
    rows.collect()
}
