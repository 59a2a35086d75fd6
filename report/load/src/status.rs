//! Loads every process's snapshots, and nothing of its timeline.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gpuprof_model::{Process, Profile, Shift, Snapshots};
use gpuprof_record::file::Reader;
use gpuprof_record::snapshot::{Snapshot, ThreadSnapshot};
use gpuprof_record::{HostSample, Record, ThreadId, ThreadState, folder};
use gpuprof_terms::order::Order;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::discover::{Found, discover};
use crate::progress::{Counted, Progress};
use crate::request::{LoadError, Request};
use crate::sidecar::Sidecar;
use crate::stacks::Stacks;
use crate::tables::Tables;
use crate::{notes, snapshots};

/// A thread with no later sample than this before the last one may have moved on, or ended.
const FRESH_NS: u64 = 1_000_000_000;

/// `answers` has, by process file, the time at which a process took the question up. A running
/// process has a status only if it is no older than that.
pub fn load_status(
    request: &Request,
    answers: &BTreeMap<PathBuf, u64>,
    progress: &Progress,
) -> Result<Profile, LoadError> {
    let (mut found, mut notes) = discover(request, progress)?;
    notes.retain(|note| note.code != "still_running");
    found.order_by_key(|Found { info, .. }| {
        (
            info.rank.is_none(),
            info.rank,
            info.host.clone(),
            info.start_ns,
        )
    });
    let bytes = gpuprof_terms::sum::total(found.iter().map(|file| file.bytes));
    progress.set(true, 0, bytes);
    let read = |file: &Found| read(file, answers.get(&file.path).copied(), progress);
    let all: Vec<_> = found.par_iter().map(read).collect();
    let (mut profile, mut stacks) = (Profile::default(), Stacks::default());
    for (file, (tables, snapshots)) in found.iter().zip(all) {
        let sidecar = Sidecar::new(file.resolution.of(&file.path).into_owned());
        let mut process = Process {
            info: file.info.clone(),
            file: file.path.clone(),
            running: file.role.is_some(),
            thread_names: tables.thread_names.clone(),
            snapshots,
            ..Process::default()
        };
        process.key.shift = Shift(-i128::from(file.info.start_ns));
        process.key.stacks = stacks.add_process(&tables, &sidecar);
        profile.processes.push(process);
    }
    (profile.frames, profile.stacks) = (stacks.frames, stacks.stacks);
    notes.extend(notes::of_symbols(&profile, &stacks.images));
    (profile.folders, profile.notes) = (request.folders.clone(), notes);
    profile.selection = request.selection.clone();
    Ok(profile)
}

/// The tables keep only the stacks that the snapshots use.
fn read(file: &Found, asked_ns: Option<u64>, progress: &Progress) -> (Tables, Snapshots) {
    let (mut tables, mut own) = (Tables::default(), Snapshots::default());
    let mut samples = Some(BTreeMap::new());
    let input = folder::open_inside(&file.path).ok();
    let records = input.and_then(|input| Reader::new(Counted(input, progress)).ok());
    for record in records.into_iter().flatten().map_while(Result::ok) {
        match record {
            Record::Snapshot(snapshot) => snapshots::add(&mut own, *snapshot),
            Record::End { .. } => snapshots::end(&mut own),
            Record::CudaStarted { .. } => samples = None,
            Record::HostSamples(more) => {
                if let Some(samples) = &mut samples {
                    samples.extend(more.0.into_iter().map(|sample| (sample.thread, sample)));
                }
            }
            Record::ThreadName { thread, name } => drop(tables.thread_names.insert(thread, name)),
            Record::Name { id, text } => drop(tables.names.insert(id, text.into())),
            Record::Image(image) => drop(tables.images.insert(image.id, image)),
            Record::PythonCode(code) => drop(tables.codes.insert(code.id, code)),
            Record::Stack(stack) => drop(tables.stacks.insert(stack.id, stack)),
            _ => {}
        }
    }
    if file.role.is_some() {
        (own.last).take_if(|last| asked_ns.is_none_or(|asked_ns| last.time_ns < asked_ns));
        if let Some(samples) = samples.filter(|_| own.last.is_none()) {
            (own.last, own.is_before_cuda) = (of_samples(&samples), true);
        }
    }
    let used: FxHashSet<_> = (own.last.iter().chain(&own.failure))
        .flat_map(|snapshot| {
            let launches = snapshot.streams.iter().flat_map(|it| &it.launches);
            (launches.map(|it| it.stack)).chain(snapshot.threads.iter().map(|it| it.stack))
        })
        .collect();
    tables.stacks.retain(|&id, _| used.contains(&Some(id)));
    let own = snapshots::with_names(&own, &tables);
    (tables, own)
}

fn of_samples(latest: &BTreeMap<ThreadId, HostSample>) -> Option<Snapshot> {
    let time_ns = latest.values().map(|sample| sample.time_ns).max()?;
    let fresh = latest.values().filter(|it| time_ns - it.time_ns < FRESH_NS);
    let thread = |sample: &HostSample| ThreadSnapshot {
        id: sample.thread,
        is_running: sample.state == ThreadState::Running,
        stack: Some(sample.stack),
        ..ThreadSnapshot::default()
    };
    Some(Snapshot {
        time_ns,
        threads: fresh.map(thread).collect(),
        ..Snapshot::default()
    })
}
