//! The lines to change: a kernel's samples by the user's line that is to blame.

use std::collections::BTreeMap;

use gpuprof_model::{Kernel, Line, Place, Stalls};
use gpuprof_report_types::{BlamedLine, HeaderLine};
use gpuprof_terms::order::Order;

use crate::files::FileLabels;
use crate::{explanation, lines};

/// Each explanation reads all of the kernel's waits.
const LEAST_EXPLAINED: f64 = 0.01;

/// The heaviest `most`.
pub fn section(files: &FileLabels, kernel: &Kernel, most: usize) -> Vec<BlamedLine> {
    let cycles = |line: &Line| lines::blamed(kernel, line).total().cycles;
    let mut groups = BTreeMap::<(&Place, &Place), (f64, Vec<&Line>)>::new();
    for line in &kernel.lines {
        let (sum, parts) = groups
            .entry((line.own_place(), line.outermost()))
            .or_default();
        *sum += cycles(line);
        parts.push(line);
    }
    let mut groups: Vec<_> = groups
        .into_iter()
        .filter(|(_, (sum, _))| *sum > 0.0)
        .collect();
    groups.order_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
    let row = |((own, outermost), (_, parts)): ((&Place, &Place), (f64, Vec<&Line>))| {
        let (whole, mut stalls) = (kernel.samples(), Stalls::default());
        parts
            .iter()
            .for_each(|line| stalls.merge(lines::blamed(kernel, line)));
        let heaviest = *parts
            .iter()
            .max_by(|a, b| cycles(a).total_cmp(&cycles(b)))?;
        let text = |place| kernel.text_at(place).map(String::from);
        Some(BlamedLine {
            file: (&own.file).into(),
            line: own.line,
            label: files.called(kernel, own, outermost),
            text: text(own),
            ptx: lines::ptx(kernel, heaviest).filter(|_| kernel.text_at(own).is_none()),
            samples: stalls.total().count,
            share: stalls.total().share_of(whole),
            estimated: lines::is_estimate(parts.iter().copied()),
            stalls: lines::stalls(&stalls),
            header: (heaviest.own_depth > 0).then(|| HeaderLine {
                file: (&heaviest.place.file).into(),
                line: heaviest.place.line,
                place: files.place(kernel, &heaviest.place),
                text: text(&heaviest.place),
            }),
            explanation: (stalls.total().share_of(whole).value >= LEAST_EXPLAINED)
                .then(|| explanation::holds_up(files, kernel, (own, outermost), stalls.total()))
                .flatten(),
            indistinct_from: explanation::rivals(files, kernel, &parts),
        })
    };
    groups.into_iter().take(most).filter_map(row).collect()
}
