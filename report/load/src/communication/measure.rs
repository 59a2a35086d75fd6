//! Reads the timelines host by host, and keeps of each only its communication.

use std::collections::BTreeMap;

use gpuprof_model::communication::{Communication, Exposure};
use gpuprof_model::{ProcessId, Profile, Selection};
use rayon::prelude::*;

use super::classes::{Class, Classes};
use super::exchange::Exchange;
use super::exposed;
use super::holes::Place;
use super::matching::{Member, match_all};
use super::read::{Timeline, read};
use super::split::Draft;
use super::subjects::Subjects;
use crate::scan::Scan;

#[derive(Default)]
struct OfHost {
    total: Exposure,
    /// By the position of the loop.
    by_step: Vec<(usize, Vec<Exposure>)>,
    processes: Vec<(Vec<Exchange>, Option<Draft>)>,
}

/// Fills in the profile's `communication` and `rank_times`. A run with neither pays nothing.
pub fn measure<'a>(profile: &mut Profile, scans: impl Iterator<Item = &'a Scan>) {
    let classes = Classes::of(profile);
    let communicates = (classes.shapes.iter()).any(|it| matches!(it, Class::Communicates(_)));
    let has_ranks = profile.processes.iter().any(|own| own.info.rank.is_some());
    if !(communicates || has_ranks && classes.stacks.contains(&Place::Mpi)) {
        return;
    }
    let scans: BTreeMap<_, _> = scans.map(|it| ((&it.path, it.info.pid), it)).collect();
    let mut hosts: BTreeMap<_, Vec<(ProcessId, &Scan)>> = BTreeMap::new();
    for (id, process) in ProcessId::all(profile) {
        let (info, scan) = (&process.info, scans.get(&(&process.file, process.info.pid)));
        let own = hosts.entry((&info.host, &info.boot_id)).or_default();
        own.extend(scan.map(|&scan| (id, scan)));
    }
    let subjects = Subjects::of(profile);
    let hosts: Vec<OfHost> = (hosts.into_par_iter())
        .map(|(_, processes)| of_host(profile, &classes, &subjects, &processes))
        .collect();

    let mut communication = Communication {
        by_step: vec![Vec::new(); profile.steps.loops.len()],
        ..Communication::default()
    };
    let mut processes = Vec::new();
    for host in hosts {
        communication.total.add(host.total);
        for (at, steps) in host.by_step {
            communication.by_step[at] = steps;
        }
        processes.extend(host.processes);
    }
    let ranks = processes.iter_mut();
    let mut members: Vec<Member> = ranks
        .filter_map(|(exchanges, draft)| Some(member(profile, exchanges, draft.as_mut()?)))
        .collect();
    match_all(profile, &mut members);
    communication.collectives = exposed::by_kind(processes.iter().flat_map(|it| &it.0));
    profile.communication = (!communication.collectives.is_empty()).then_some(communication);
    profile.rank_times = (processes.into_par_iter())
        .filter_map(|(exchanges, draft)| Some(draft?.finish(&exchanges)))
        .collect();
    profile.rank_times.sort_unstable_by_key(|time| time.rank);
}

fn of_host(
    profile: &Profile,
    classes: &Classes,
    subjects: &Subjects,
    processes: &[(ProcessId, &Scan)],
) -> OfHost {
    let read = |&(id, scan): &(ProcessId, &Scan)| {
        let subject = subjects.get(profile, id);
        let timeline = read(profile, classes, (id, scan), subject);
        let draft = subject.map(|subject| Draft::new(id, subject, &timeline));
        (timeline, draft)
    };
    let (mut timelines, drafts): (Vec<Timeline>, Vec<_>) = processes.par_iter().map(read).unzip();
    let gpus = exposed::on_gpus(&mut timelines);
    let mut host = OfHost::default();
    (gpus.values()).for_each(|spans| host.total.add(spans.within(0..u64::MAX)));
    for (at, own) in profile.steps.loops.iter().enumerate() {
        if let Some(spans) = gpus.get(&own.gpu) {
            let steps = own.steps.iter().map(|step| spans.within(step.span()));
            host.by_step.push((at, steps.collect()));
        }
    }
    let exchanges = timelines.into_iter().map(|timeline| timeline.exchanges);
    host.processes = exchanges.zip(drafts).collect();
    host
}

fn member<'a>(profile: &Profile, all: &'a mut [Exchange], draft: &'a mut Draft) -> Member<'a> {
    let (process, gpu) = (&profile[draft.time.process], draft.gpu);
    let whole = Selection {
        rank: profile.selection.rank,
        ..Selection::default()
    };
    let is_from_start = !process.info.windowed && profile.selection == whole;
    // A trace begins at the same call on every rank. What was still queued then differs.
    let is_trace = process.imported.is_some();
    let needs_call = is_trace && all.iter().any(|it| it.has_call);
    let is_own = |it: &&mut Exchange| it.gpu == gpu && (it.has_call || !needs_call);
    Member {
        has_one_gpu: all.iter().all(|it| it.gpu == gpu),
        exchanges: all.iter_mut().filter(is_own).collect(),
        is_from_start,
        is_to_end: is_from_start && !is_trace && process.complete && process.capped_ns.is_none(),
        unmatched: &mut draft.time.unmatched,
    }
}
