//! The notes: everything missing, lost or distorted, each with its cure.

mod coverage;
mod losses;
mod symbols;
mod unobserved;
mod who;

use std::collections::BTreeSet;

use gpuprof_model::names::is_operator;
use gpuprof_model::{ClockError, Note, Profile};
use gpuprof_record::Notice;
use gpuprof_record::running::Role;
use gpuprof_terms::format::{count, duration, number_list};

use super::host::Host;
use super::note::note;
use super::scan::Scan;
pub use symbols::of_symbols;
pub use unobserved::notes as of_unobserved;
use who::who;

/// Notes that say why there is no GPU data.
const EXPLAIN_NO_DATA: &[&str] = &[
    "no_driver",
    "no_gpu",
    "driver_failed",
    "no_cuda",
    "no_cupti",
    "cupti_failed",
    "cupti_stopped",
    "other_subscriber",
    "yielded",
    "static_program",
    "setuid_program",
    "lost_launches",
    "environment_cleared",
];

/// `scans` are those of the profile's processes, in order. Bystanders have their say too: a worker
/// that could not be traced looks like one.
pub fn of_processes(profile: &Profile, scans: &[&Scan], hosts: &[Host]) -> Vec<Note> {
    let all = || hosts.iter().flat_map(|host| &host.scans);
    let has_work = scans.iter().any(|scan| scan.used_gpu());
    let shown_elsewhere = !profile.sampling.samplers.is_empty();
    let accounted = std::cell::LazyCell::new(|| {
        profile.ranges.iter().any(|range| is_operator(&range.name))
            || (all().flat_map(|scan| &scan.notes)).any(|note| note.code.starts_with("pytorch_"))
    });
    let relevant = |note: &&Note| match note.code.as_str() {
        "no_cuda" | "no_driver" | "no_gpu" => !has_work,
        "sampling_elsewhere" => !shown_elsewhere,
        "no_operators" => !*accounted,
        _ => true,
    };
    let mut notes = losses::notes(profile, scans);
    notes.extend(all().flat_map(|scan| &scan.notes).filter(relevant).cloned());
    if shown_elsewhere
        && all()
            .flat_map(|scan| &scan.notes)
            .any(|note| note.code == Notice::SamplingElsewhere.code())
    {
        let samplers = who(profile.sampling.samplers.iter().map(|id| scans[id.index()]));
        notes.push(note("sampling_elsewhere", format!("A GPU has one sampler, so lines and stalls are those of {samplers}. Timings are of all processes. Choose the sampled rank with --ranks.")));
    }
    let mut files = hosts.iter().flat_map(|host| host.files);
    let awaits_request = files.any(|file| file.role == Some(Role::OnRequest))
        && all().all(|scan| scan.captures.is_empty());
    let is_early = all().all(|scan| scan.is_running() && scan.cuda_started_ns.is_none());
    let are_traces = all().any(|scan| scan.imported.is_some());
    if !has_work
        && !are_traces
        && !is_early
        && !notes
            .iter()
            .any(|note| EXPLAIN_NO_DATA.contains(&note.code.as_str()))
    {
        notes.push(match all().any(|scan| scan.cuda_started_ns.is_some()) {
            false => Notice::NoCuda.into(),
            true if awaits_request => note("no_capture_yet", "The job records only when it is asked to: run `gpuprof capture` on this folder."),
            true if all().any(|scan| !scan.captures.is_empty()) => note("empty_window", "Nothing was launched during the capture: the job was idle, or waiting for earlier work. `gpuprof status` says which."),
            true if scans.iter().any(|scan| scan.info.windowed) => note("empty_window", "No GPU work fell inside a capture window. Check --delay and --duration against the length of the run, and with --capture=api that the program calls cudaProfilerStart. With --capture=request, `gpuprof capture` has to ask."),
            true if all().any(Scan::is_running) => note("no_gpu_work", "CUDA has started, but no kernel or copy has been recorded yet."),
            true => note("no_gpu_work", "CUDA was started, but no kernel or copy was recorded. Check the program's own output for CUDA errors; `gpuprof doctor` checks the set-up."),
        });
    }
    notes.extend(missing_ranks(scans).filter(|_| profile.selection.rank.is_none()));
    match profile.clock_error {
        ClockError::OneClock => {}
        ClockError::AtMostNs(ns) => notes.push(note("clock_error", format!("Hosts are put on one time axis by their wall clocks, which may be up to {} apart. Durations are not affected.", duration(ns)))),
        ClockError::Unknown if are_traces => notes.push(note("clock_error", "The traces are put on one time axis by their wall clocks, whose error is not known. Durations are not affected.")),
        ClockError::Unknown => notes.push(note("clock_error", "Hosts are put on one time axis by their wall clocks, and not all of those are synchronized, so the error between hosts and in the wall time is unknown. Other durations are not affected. Run NTP or chrony on every host.")),
    }
    notes
}

fn missing_ranks(scans: &[&Scan]) -> Option<Note> {
    let ranks: BTreeSet<u32> = scans.iter().filter_map(|scan| scan.info.rank).collect();
    let world_size = scans
        .iter()
        .filter_map(|scan| scan.info.world_size)
        .max()
        .filter(|_| !ranks.is_empty())?;
    let asked = scans
        .iter()
        .filter_map(|scan| scan.info.selected_ranks)
        .max()
        .unwrap_or(world_size);
    let seen = format!(
        "{} of {} ranks",
        count(ranks.len() as u64),
        count(world_size.into())
    );
    if ranks.len() < asked as usize {
        let cure = match scans.iter().all(|scan| scan.imported.is_some()) {
            true => "For the others, name a folder with the traces of all.",
            false => {
                "Pass the library on to the others: `mpirun -x LD_PRELOAD`, with `-x` for each GPUPROF_ variable too, or `gpuprof mpirun …`. If the hosts share no disk, name all their folders: `gpuprof report A B`."
            }
        };
        return Some(note(
            "missing_ranks",
            format!(
                "Only {seen} are in this profile ({}). {cure}",
                number_list(ranks)
            ),
        ));
    }
    (asked < world_size).then(|| {
        note(
            "selected_ranks",
            format!("{seen} were recorded, as --ranks asked."),
        )
    })
}

/// Adds the notes that the model alone gives rise to, and drops repeats.
pub fn finish(profile: &mut Profile, notes: Vec<Note>) {
    profile.notes = notes;
    let coverage = coverage::notes(profile);
    profile.notes.extend(coverage);
    let mut seen = BTreeSet::new();
    profile.notes.retain(|note| seen.insert(note.clone()));
}
