//! The run's totals, and the sentences that open every view.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::{Profile, Transfer, Usage};
use gpuprof_report_types::Summary;
use gpuprof_terms::format::{bytes, count, counted, duration, name_list, percent, shortened};
use gpuprof_terms::sum::{ratio, total};

use crate::context::Context;
use crate::transfers::{TransferTotal, transfers};
use crate::verdict::verdict;
use crate::{command, host};

pub fn section(cx: &Context) -> Summary {
    let profile = cx.profile;
    let sum = |of: fn(&Usage) -> u64| total(profile.gpus.iter().map(|gpu| of(&gpu.usage)));
    let (busy_ns, watched_ns) = (sum(Usage::busy_ns), sum(Usage::watched_ns));
    Summary {
        command: command_line(profile),
        about: about(profile, cx.request.kernel.as_deref()),
        captured: captured(profile),
        time: time(profile, verdict(profile).is_some()),
        kernels: profile.kernels.len() as u64,
        launches: total(profile.kernels.iter().map(|kernel| kernel.launches.count)),
        kernel_time_ns: cx.kernel_time_ns,
        transfer_time_ns: cx.work_time_ns.saturating_sub(cx.kernel_time_ns),
        busy_ns,
        busy_share: (watched_ns > 0).then(|| ratio(busy_ns, watched_ns)),
        idle_ns: total(profile.idle.iter().map(|row| row.idle_ns)),
        host_samples: total(profile.host.iter().map(|host| host.samples)),
        running_host_samples: total(host::running(profile).map(|host| host.samples)),
        host_event: host::event(profile).map(String::from),
        next: command::next(profile),
    }
}

/// That of a process that used a GPU, rather than of its launcher.
fn command_line(profile: &Profile) -> Option<String> {
    let worker = profile.work.first().map(|work| &profile[work.process]);
    let words = worker.or(profile.processes.first())?.info.command.join(" ");
    (!words.is_empty()).then(|| shortened(&words, 70))
}

fn about(profile: &Profile, kernel: Option<&str>) -> String {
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
    facts.extend((profile.selection.window).map(|window| format!("window {window}")));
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
    facts.extend(crate::cut::facts(&profile.selection.cut));
    facts.extend(
        kernel.map(|pattern| format!("kernels that match {} only", shortened(pattern, 60))),
    );
    facts.join(", ")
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
        _ if !profile.selection.cut.is_whole() => "in the cut",
        _ if profile.is_capped_range() => "in the range before the timeline's cap",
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
    let transfers = transfers(profile);
    type IsKind = fn(Transfer) -> bool;
    let kinds: [(&str, IsKind); 2] = [
        ("copy", |kind| matches!(kind, Transfer::Copy { .. })),
        ("migration", |kind| {
            matches!(kind, Transfer::Migration { .. })
        }),
    ];
    for (noun, is_kind) in kinds {
        let sum = |of: fn(&TransferTotal) -> u64| {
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
