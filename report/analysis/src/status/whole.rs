//! The status of a whole job.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::{Process, Profile};
use gpuprof_record::snapshot::Occasion;
use gpuprof_report_types::{Note, ProcessStatus, Status, StatusReport};
use gpuprof_terms::format::{duration, name_list, number_list, shell_word};
use gpuprof_terms::order::Order;

use super::moment::{KernelNames, Moment};
use super::{communicators, failures, groups, process};
use crate::context::Context;
use crate::run;

/// What a killed process said this long before the others is not set beside what they say.
const STALE_NS: u64 = 60_000_000_000;

/// For a profile that was loaded with every process's last snapshot.
pub fn status(cx: &Context) -> StatusReport {
    let mut notes = run::notes(cx);
    notes.extend(missing_ranks(cx.profile));
    let folders = cx.profile.folders.iter().map(|it| it.to_string_lossy());
    StatusReport {
        failures: failures::failures(cx),
        status: whole(cx),
        notes,
        title: format!("gpuprof status: {}", name_list(folders, 3)),
    }
}

/// For a report, if a signal ended some process that has left a status.
pub fn at_signal(cx: &Context) -> Option<Status> {
    let processes = &cx.profile.processes;
    let is_over = !processes.iter().any(|process| process.running);
    // A pool of workers is closed with SIGTERM, by a parent that then ends in order.
    let has_parent = (processes.iter()).any(|it| it.complete && it.snapshots.last.is_none());
    let is_telling = |process: &Process| {
        process.snapshots.last.as_ref().is_some_and(|last| {
            let is_busy =
                !last.streams.is_empty() || last.threads.iter().any(|it| it.call.is_some());
            is_busy || !has_parent || process.info.rank.is_some()
        })
    };
    (is_over && processes.iter().any(is_telling)).then(|| whole(cx))
}

/// Without the programs that an exec has replaced, such as a wrapper script.
fn listed(profile: &Profile) -> Vec<&Process> {
    let mut latest_ns = BTreeMap::new();
    for Process { info, .. } in &profile.processes {
        let own = latest_ns.entry((&info.host, info.pid)).or_default();
        *own = info.start_ns.max(*own);
    }
    let is_listed = |it: &&Process| {
        let is_latest = latest_ns[&(&it.info.host, it.info.pid)] == it.info.start_ns;
        is_latest || it.running || it.snapshots.last.is_some()
    };
    let mut listed = Vec::from_iter(profile.processes.iter().filter(is_listed));
    listed.order_by_key(|it| {
        let is_gone = !it.running && it.snapshots.last.is_none();
        let rank = (it.info.rank.is_none(), it.info.rank);
        (rank, is_gone, it.snapshots.is_before_cuda)
    });
    listed
}

fn whole(cx: &Context) -> Status {
    let (profile, kernels) = (cx.profile, &KernelNames::of(cx.profile));
    let listed = listed(profile);
    let moments = listed.iter().map(|&process| {
        Some(Moment {
            cx,
            kernels,
            process,
            snapshot: process.snapshots.last.as_ref()?,
        })
    });
    let newest_ns = moments.clone().flatten().map(|at| at.unix_ns()).max();
    let is_current = |at: &Moment| {
        at.process.running
            || at.snapshot.occasion != Occasion::Asked
            || at.unix_ns().saturating_add(STALE_NS) >= newest_ns.unwrap_or(0)
    };
    let moments = Vec::from_iter(moments.map(|at| at.filter(is_current)));
    let rows = (listed.iter().zip(&moments)).map(|(own, &at)| process::row(own, at));
    let age_ns = |at: &Moment| at.snapshot.time_ns.saturating_sub(at.process.info.start_ns);
    let asked_ns = moments.iter().flatten().map(age_ns).max();
    let (processes, states): (Vec<_>, Vec<_>) = rows.unzip();
    let (groups, headline) = groups::fold(&processes, &states);
    let is_blank = !processes.is_empty() && !processes.iter().any(|it| it.running || it.answered);
    let headline = match is_blank {
        true => "no process left a status. `gpuprof report` has what was recorded.".into(),
        false => headline,
    };
    let folder = profile.folders.first().map(|it| it.to_string_lossy());
    Status {
        moment: moment(&processes, asked_ns),
        headline,
        groups,
        communicators: communicators::section(profile, &moments, &processes),
        processes,
        command: format!("gpuprof status {}", shell_word(&folder.unwrap_or_default())),
    }
}

/// `asked_ns` is how long the job had run at its last status.
fn moment(processes: &[ProcessStatus], asked_ns: Option<u64>) -> String {
    let signals = BTreeSet::from_iter(processes.iter().filter_map(|it| it.signal.as_ref()));
    let ended = Vec::from_iter(processes.iter().filter(|it| it.signal.is_some()));
    // Such as mpirun, or a shell.
    let has_ranks = processes.iter().any(|it| it.rank.is_some());
    let is_around = |it: &ProcessStatus| has_ranks && it.rank.is_none() && !it.answered;
    if processes.is_empty() || processes.iter().any(|it| it.running) {
        "Now".into()
    } else if (processes.iter()).all(|it| it.signal.is_some() || is_around(it)) {
        format!("When {} ended the job", name_list(signals, 3))
    } else if !ended.is_empty() {
        format!(
            "When {} ended {}",
            name_list(signals, 3),
            groups::who(&ended)
        )
    } else if let Some(asked) = asked_ns.map(duration) {
        format!("The job was killed. At its last status, {asked} after it began")
    } else {
        "The job has ended".into()
    }
}

/// A rank that is stuck before CUDA may be the very one that the others wait for.
fn missing_ranks(profile: &Profile) -> Option<Note> {
    let infos = || profile.processes.iter().map(|process| &process.info);
    let ranks = BTreeSet::from_iter(infos().filter_map(|info| info.rank));
    let size = infos().filter_map(|info| info.world_size).max()?;
    let is_chosen =
        profile.selection.rank.is_some() || infos().any(|it| it.selected_ranks.is_some());
    let missing = Vec::from_iter((0..size).filter(|it| !ranks.contains(it)).take(1 << 20));
    (!is_chosen && !ranks.is_empty() && !missing.is_empty()).then(|| Note {
        code: "missing_ranks".into(),
        message: format!(
            "Nothing is known of {} {}: a rank appears once it has started CUDA with gpuprof's library, and shares this folder.",
            if missing.len() == 1 { "rank" } else { "ranks" },
            number_list(missing)
        ),
        about_others: false,
    })
}
