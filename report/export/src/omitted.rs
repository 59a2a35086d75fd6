//! What a profile has and a format cannot hold.

use gpuprof_model::{Profile, ThreadState, Work};

use crate::stacks::Weight;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Perfetto,
    Pprof(Weight),
    Folded(Weight),
    Otf2,
    Parquet,
}

/// One sentence that names each thing, and where to find it. `None` if nothing is left out.
pub fn omitted(profile: &Profile, format: Format) -> Option<String> {
    use Format::*;
    let is_blocked = |state| state == ThreadState::Blocked;
    let sampled = |blocked| (profile.host.iter()).any(|it| is_blocked(it.state) == blocked);
    let spaces = || profile.processes.iter().flat_map(|it| it.memory_spaces());
    let fails = || spaces().any(|it| it.stacks.iter().any(|own| own.balance.failures > 0));
    let has_copies = (profile.shapes.iter()).any(|it| matches!(it.work, Work::Transfer(..)));
    let has_kernels = !profile.kernels.is_empty();
    let has_samples = (profile.kernels.iter()).any(|kernel| kernel.samples().count > 0);
    let has_memory = spaces().next().is_some();
    let has_owners = profile.processes.len() > 1 || profile.gpus.len() > 1;
    let lacks_files = profile.kernels.iter().any(|kernel| kernel.lines.is_empty());

    let is_timeline = matches!(format, Perfetto | Otf2);
    let is_stacks = matches!(format, Pprof(_) | Folded(_));
    let is_folded = matches!(format, Folded(_));
    let weighs_no_kernels = matches!(format, Pprof(own) | Folded(own) if !own.is_of_kernels());
    let stacks_lack = |part| match format {
        Folded(own) => own != part,
        Pprof(own) => own != part && !own.is_of_kernels(),
        _ => false,
    };
    let pprof = if weighs_no_kernels {
        "pprof with no --weight"
    } else {
        "pprof"
    };
    // Whether the format lacks it, whether the profile has it, its name, and who holds it.
    #[rustfmt::skip]
    let things = [
        (is_stacks, !profile.sites.is_empty() || has_kernels, "single launches and driver calls", "perfetto"),
        (is_stacks, has_copies, "copies and memsets", "perfetto"),
        (is_stacks, !profile.ranges.is_empty(), "NVTX ranges", "perfetto"),
        (is_stacks, !profile.counters.is_empty(), "GPU counters", "perfetto"),
        (format == Otf2, has_kernels, "links from calls to their work", "perfetto"),
        (format == Parquet, !profile.counters.is_empty(), "single samples of GPU counters", "perfetto"),
        (!is_timeline, has_memory, "memory over time", "perfetto"),
        (format == Parquet, !profile.ranges.is_empty(), "single spans of ranges", "perfetto"),
        (format == Parquet, !profile.sites.is_empty(), "single driver calls", "perfetto"),
        (weighs_no_kernels, has_kernels, "kernels", pprof),
        (is_timeline || weighs_no_kernels, has_samples, "PC samples and device lines", pprof),
        (is_timeline, has_kernels, "whole stacks of launches", pprof),
        (format == Perfetto || stacks_lack(Weight::Host), sampled(false), "host samples", pprof),
        (is_timeline || is_folded || stacks_lack(Weight::Host), sampled(true), "samples of blocked threads", pprof),
        (is_timeline || stacks_lack(Weight::Memory), has_memory, "memory by call site", pprof),
        (format == Folded(Weight::Memory), has_memory, "peaks and pinned host memory", pprof),
        (is_folded, has_owners, "ranks and GPUs", pprof),
        (format != Parquet, has_samples, "stall reasons", "parquet"),
        (format != Parquet, fails(), "failed allocations", "parquet"),
        (format != Parquet, !profile.steps.phases.is_empty(), "steps and phases", "parquet"),
        (format != Parquet, profile.communication.is_some(), "sizes and waits of collectives", "parquet"),
        (format != Parquet, has_kernels, "findings and the causes of idle time", "parquet"),
        (format == Otf2, lacks_files, "the source files of kernels with no sampled line", ""),
    ];
    let lost = things.iter().filter(|thing| thing.0 && thing.1);
    let lost = Vec::from_iter(lost.map(|&(_, _, name, holder)| (name, holder)));
    let parts = lost.chunk_by(|a, b| a.1 == b.1).map(|group| {
        let names = Vec::from_iter(group.iter().map(|thing| thing.0)).join(", ");
        match group[0].1 {
            "" => names,
            holder => format!("{names} (see --format {holder})"),
        }
    });
    let parts = Vec::from_iter(parts).join("; ");
    (!parts.is_empty()).then(|| format!("This format leaves out: {parts}."))
}
