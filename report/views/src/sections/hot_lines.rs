//! The top kernels' hottest lines.

use gpuprof_analysis::words;
use gpuprof_model::{Kernel, LineKind, Maker, Profile, SourceState};
use gpuprof_terms::format::{counted, percent, shortened};

use crate::Options;
use crate::document::{Document, Kind::*, Table, bar};

pub fn section(out: &mut Document, profile: &Profile, options: &Options) {
    let sampled = profile
        .kernels
        .iter()
        .take(options.limit(8))
        .filter(|kernel| kernel.samples().count > 0);
    let least_ns = if options.all {
        0
    } else {
        profile.kernel_time_ns() / 100
    };
    let weighty = sampled
        .enumerate()
        .filter(|(rank, kernel)| *rank == 0 || kernel.launches.total_ns >= least_ns);
    let mut top: Vec<&Kernel> = weighty
        .map(|(_, kernel)| kernel)
        .take(options.limit(3))
        .collect();
    if top.iter().all(|kernel| kernel.lines.is_empty()) {
        top.truncate(options.limit(2));
    }
    let lines_each = options.limit(if top.len() == 1 { 6 } else { 3 });
    for kernel in top {
        out.heading(shortened(&kernel.name, options.limit(80)), basis(kernel));
        if kernel.has_few_samples() {
            out.note(too_few(profile));
        }
        out.table(if kernel.lines.is_empty() {
            without_lines(kernel, options)
        } else {
            lines(kernel, lines_each, options)
        });
    }
}

pub fn too_few(profile: &Profile) -> String {
    format!(
        "Too few samples to trust these shares. {}",
        gpuprof_model::more_samples(profile)
    )
}

/// What the shares rest on.
pub fn basis(kernel: &Kernel) -> String {
    let mut facts = vec![counted(kernel.samples().count, "sample")];
    let cure = kernel.maker().line_cure();
    match kernel.line_kind {
        LineKind::Source => {}
        LineKind::Ptx if kernel.maker() == Maker::Jax => facts.push("PTX lines".into()),
        LineKind::Ptx => facts.push(format!("PTX lines ({cure} for source lines)")),
        LineKind::None if kernel.cubin.is_none() => facts.push("no lines (cubin not saved)".into()),
        LineKind::None => facts.push(format!("no lines ({cure})")),
    }
    if !kernel.lines.is_empty() && kernel.unplaced.count > 0 {
        facts.push(format!(
            "{} of them on no line",
            percent(kernel.unplaced.share_of(kernel.samples()).value)
        ));
    }
    if kernel
        .sources
        .values()
        .any(|source| source.state == SourceState::Stale)
    {
        facts.push("source changed since the build".into());
    }
    facts.join(", ")
}

pub fn lines(kernel: &Kernel, limit: usize, options: &Options) -> Table {
    let mut table = Table::bare(&[
        ("Samples", Figure),
        ("Error", Faint),
        ("", Bar),
        ("Line", Text),
        ("Source", Code),
        ("Main stall", Faint),
    ]);
    for (rank, line) in kernel
        .lines
        .iter()
        .filter(|line| line.samples().count > 0)
        .take(limit)
        .enumerate()
    {
        let share = line.samples().share_of(kernel.samples());
        if share.value < 0.02 && rank > 0 && !options.all {
            break;
        }
        table.row([
            percent(share.value),
            words::error(share),
            bar(share.value),
            words::location(kernel, line),
            words::code(kernel, &line.place).trim_start().into(),
            words::main_stall(&line.stalls),
        ]);
        if let Some(waits) =
            words::waits(kernel, line).filter(|_| share.value >= 0.05 || options.all)
        {
            table.aside(3, format!("└ {waits}"));
        }
    }
    table
}

fn without_lines(kernel: &Kernel, options: &Options) -> Table {
    let mut table = Table::bare(&[("Of", Faint), ("Shares of samples", Code)]);
    table.row(["stalls".into(), words::top_stalls(&kernel.stalls, 3)]);
    let share = |(offset, instruction): (u64, &gpuprof_model::Instruction)| {
        format!(
            "{offset:#06x} {}",
            percent(instruction.stalls.total().share_of(kernel.samples()).value)
        )
    };
    let offsets: Vec<String> = hot_offsets(kernel)
        .into_iter()
        .take(if options.all { 8 } else { 4 })
        .map(share)
        .collect();
    table.row(["offsets".into(), offsets.join(", ")]);
    table
}

/// The instructions that have no line, heaviest first.
pub fn hot_offsets(kernel: &Kernel) -> Vec<(u64, &gpuprof_model::Instruction)> {
    let unplaced = kernel
        .instructions
        .iter()
        .filter(|(_, instruction)| instruction.line.is_none());
    let mut offsets: Vec<_> = unplaced
        .map(|(&offset, instruction)| (instruction.stalls.total().cycles, offset, instruction))
        .collect();
    offsets.sort_by(|a, b| b.0.total_cmp(&a.0));
    offsets
        .into_iter()
        .map(|(_, offset, instruction)| (offset, instruction))
        .collect()
}
