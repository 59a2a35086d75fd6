//! The tables of samples by line and stall reason, and of stacks. They cover the whole run.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use gpuprof_model::{Line, Profile, StackId, Stalls};

use super::table::Column::{Number, Text};
use super::table::{Cell, Table, cells};

/// A row for each line and stall reason. Samples that have no line get a null file.
pub fn line_samples(profile: &Profile, folder: &Path) -> io::Result<()> {
    let columns = [
        ("kernel_id", Text),
        ("kernel", Text),
        ("file", Text),
        ("line", Number),
        ("inlined_at", Text),
        ("source", Text),
        ("stall", Text),
        ("samples", Number),
        ("cycles", Number),
        ("caused_samples", Number),
    ];
    let mut table = Table::create(folder, "line_samples", &[&columns])?;
    for kernel in &profile.kernels {
        let mut push = |place: [Cell; 4], stalls: &Stalls, caused: Option<&Stalls>| {
            let reasons: BTreeSet<_> = [stalls]
                .into_iter()
                .chain(caused)
                .flat_map(|stalls| stalls.0.keys())
                .collect();
            reasons.into_iter().try_for_each(|reason| {
                let (samples, caused) = (
                    stalls.of(reason),
                    caused.map(|caused| caused.of(reason).count),
                );
                table.push(&[
                    &cells![&kernel.id, &kernel.name],
                    &place,
                    &cells![reason, samples.count, samples.cycles as u64, caused],
                ])
            })
        };
        for line in &kernel.lines {
            let (place, calls) = (&line.place, inlined_at(line));
            let place = cells![
                &place.file,
                place.line,
                calls.as_ref(),
                kernel.text_at(place)
            ];
            push(
                place,
                &line.stalls,
                kernel.causes_known.then_some(&line.caused),
            )?;
        }
        let mut unplaced = Stalls::default();
        for instruction in kernel
            .instructions
            .values()
            .filter(|instruction| instruction.line.is_none())
        {
            unplaced.merge(&instruction.stalls);
        }
        push([Cell::Null; 4], &unplaced, None)?;
    }
    table.finish()
}

fn inlined_at(line: &Line) -> Option<String> {
    let calls: Vec<_> = line
        .inlined_at
        .iter()
        .map(|call| format!("{}:{}", call.file, call.line))
        .collect();
    (!calls.is_empty()).then(|| calls.join(" < "))
}

/// A row for each frame. Depth 0 is the innermost.
pub fn stacks(profile: &Profile, folder: &Path) -> io::Result<()> {
    let columns = [
        ("stack_id", Number),
        ("depth", Number),
        ("function", Text),
        ("file", Text),
        ("line", Number),
        ("image", Text),
    ];
    let mut table = Table::create(folder, "stacks", &[&columns])?;
    for (stack, _) in StackId::all(profile) {
        for (depth, frame) in (0u32..).zip(profile.frames_of(Some(stack)).rev()) {
            table.push(&[&cells![
                stack.0,
                depth,
                &frame.function,
                frame.file.as_ref(),
                frame.line,
                frame.image.as_ref()
            ]])?;
        }
    }
    table.finish()
}
