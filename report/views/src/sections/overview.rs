//! The top of the summary: the verdict, what was and was not captured, and where the time went.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_analysis as analysis;
use gpuprof_model::{Profile, SourceState, Transfer, Usage};
use gpuprof_terms::format::{bytes, count, counted, duration, name_list, percent, shortened};
use gpuprof_terms::sum::{ratio, total};

use crate::Options;
use crate::document::Document;

pub fn title(out: &mut Document, profile: &Profile) {
    let worker = profile
        .work
        .first()
        .map(|work| &profile[work.process])
        .or(profile.processes.first());
    let command = worker
        .map(|process| process.info.command.join(" "))
        .filter(|command| !command.is_empty());
    let mut facts = Vec::new();
    let ranks: BTreeSet<u32> = profile
        .processes
        .iter()
        .filter_map(|process| process.info.rank)
        .collect();
    let hosts: BTreeSet<&str> = profile
        .processes
        .iter()
        .map(|process| process.info.host.as_str())
        .collect();
    match profile.selection.rank {
        Some(rank) => facts.push(format!("rank {rank} only")),
        None if ranks.len() > 1 => facts.push(counted(ranks.len() as u64, "rank")),
        None if profile.processes.len() > 1 => {
            facts.push(counted(profile.processes.len() as u64, "process"))
        }
        None => {}
    }
    facts.extend((hosts.len() > 1).then(|| counted(hosts.len() as u64, "host")));
    let mut models: BTreeMap<&str, u64> = BTreeMap::new();
    for gpu in profile
        .gpus
        .iter()
        .filter(|gpu| !gpu.device.name.is_empty())
    {
        *models.entry(&gpu.device.name).or_default() += 1;
    }
    let model = |(name, gpus): (&str, u64)| {
        if gpus == 1 {
            name.into()
        } else {
            format!("{} × {name}", count(gpus))
        }
    };
    facts.extend((!models.is_empty()).then(|| name_list(models.into_iter().map(model), 3)));
    facts.extend(
        profile
            .selection
            .range
            .as_ref()
            .map(|range| format!("inside the range {} only", shortened(range, 60))),
    );
    out.heading(
        command.map_or("gpuprof".into(), |command| {
            format!("gpuprof: {}", shortened(&command, 70))
        }),
        facts.join(", "),
    );
}

pub fn section(out: &mut Document, profile: &Profile, options: &Options) {
    let verdict = analysis::verdict(profile);
    if let Some(verdict) = verdict {
        out.paragraph(format!("{}.", verdict.headline()), verdict.figures());
    }
    out.paragraph("Captured:", captured(profile));
    notes(out, profile, options);
    if !profile.processes.is_empty() {
        out.paragraph("Time:", time(profile, verdict.is_some()));
    }
}

/// Processes often word one note a little differently.
pub fn notes(out: &mut Document, profile: &Profile, options: &Options) {
    let (limit, mut seen) = (options.limit(2), BTreeMap::<&str, usize>::new());
    for note in profile
        .notes
        .iter()
        .filter(|note| concerns(&note.code, profile, options))
    {
        let before = seen.entry(&note.code).or_default();
        *before += 1;
        if *before <= limit {
            out.note(shortened(&note.message, options.limit(1000)));
        }
    }
    let hidden: usize = seen.values().map(|notes| notes.saturating_sub(limit)).sum();
    if hidden > 0 {
        out.note(format!(
            "--all shows {} like these.",
            counted(hidden as u64, "more note")
        ));
    }
}

/// Whether a note says anything about the chosen kernels.
fn concerns(code: &str, profile: &Profile, options: &Options) -> bool {
    let Some(ids) = &options.kernels else {
        return true;
    };
    ids.iter().map(|&id| &profile[id]).any(|kernel| match code {
        "unsampled_kernels" => false,
        "no_lines" | "cubin_missing" => kernel.lines.is_empty(),
        "numba_lines" => kernel.maker() == gpuprof_model::Maker::Numba,
        "debug_build" | "own_debug_build" => kernel.debug_info,
        "source_stale" | "source_missing" => kernel
            .sources
            .values()
            .any(|source| source.state != SourceState::Saved),
        _ => true,
    })
}

fn captured(profile: &Profile) -> String {
    let launches = total(profile.kernels.iter().map(|kernel| kernel.launches.count));
    let mut parts = vec![match launches {
        0 => "no kernel launches".into(),
        _ => format!(
            "{} of {}",
            counted(launches, "launch"),
            counted(profile.kernels.len() as u64, "kernel")
        ),
    }];
    let sampling = &profile.sampling;
    let placed = total(profile.kernels.iter().map(|kernel| kernel.samples().count));
    if !sampling.samplers.is_empty() {
        let others = [
            (sampling.dropped, "dropped"),
            (sampling.non_user, "in the driver"),
            (sampling.lost, "lost"),
        ];
        let others: Vec<_> = others
            .iter()
            .filter(|(samples, _)| *samples > 0)
            .map(|&(samples, what)| format!("{} {what}", count(samples)))
            .collect();
        let others = if others.is_empty() {
            String::new()
        } else {
            format!(" (besides {})", others.join(", "))
        };
        parts.push(counted(placed, "PC sample") + &others);
    } else if launches > 0 {
        parts.push("no PC samples".into());
    }
    parts.push(match total(profile.host.iter().map(|host| host.samples)) {
        0 => "no host samples".into(),
        samples => counted(samples, "host sample"),
    });
    parts.join(", ") + "."
}

fn time(profile: &Profile, has_work: bool) -> String {
    let wall = match profile
        .processes
        .iter()
        .any(|process| process.info.windowed)
    {
        _ if profile.selection.range.is_some() => "in the range",
        true => "in capture windows",
        false => "wall",
    };
    let mut parts = vec![format!("{} {wall}", duration(profile.wall_ns))];
    if has_work {
        let sum = |of: fn(&Usage) -> u64| total(profile.gpus.iter().map(|gpu| of(&gpu.usage)));
        let (busy_ns, watched_ns, gpus) = (
            sum(Usage::busy_ns),
            sum(Usage::watched_ns),
            profile.gpus.len() as u64,
        );
        let share = percent(ratio(busy_ns, watched_ns));
        let of = if gpus == 1 && duration(watched_ns) == duration(profile.wall_ns) {
            String::new()
        } else {
            format!(" of {}", duration(watched_ns / gpus))
        };
        parts.push(match gpus {
            1 => format!("GPU busy {} ({share}{of})", duration(busy_ns)),
            _ => format!(
                "each GPU busy {} on average ({share}{of})",
                duration(busy_ns / gpus)
            ),
        });
    }
    let transfers = analysis::transfers(profile);
    type IsKind = fn(Transfer) -> bool;
    let kinds: [(&str, IsKind); 2] = [
        ("copy", |kind| matches!(kind, Transfer::Copy { .. })),
        ("migration", |kind| {
            matches!(kind, Transfer::Migration { .. })
        }),
    ];
    for (noun, is_kind) in kinds {
        let sum = |of: fn(&analysis::TransferTotal) -> u64| {
            total(transfers.iter().filter(|total| is_kind(total.kind)).map(of))
        };
        match sum(|total| total.durations.count) {
            0 if noun == "copy" && has_work => parts.push("no copies".into()),
            0 => {}
            number => parts.push(format!(
                "{} {} ({})",
                counted(number, noun),
                duration(sum(|total| total.durations.total_ns)),
                bytes(sum(|total| total.bytes))
            )),
        }
    }
    parts.join(", ") + "."
}
