//! Notes on what did not reach a process's file, or cannot be read from it.

use gpuprof_model::{Note, Profile};
use gpuprof_record::file;
use gpuprof_terms::format::{count, counted, duration};
use gpuprof_terms::sum::total;

use super::who::who;
use crate::note::note;
use crate::scan::Scan;

pub fn notes(profile: &Profile, scans: &[&Scan]) -> Vec<Note> {
    let sum = |of: fn(&Scan) -> u64| total(scans.iter().map(|scan| of(scan)));
    let mut notes = Vec::new();
    for scan in scans {
        if let Some(fault @ (file::Error::Damaged { .. } | file::Error::Io(_))) = &scan.fault {
            notes.push(note(
                "damaged_file",
                format!(
                    "Only the start of {} could be read: {fault}. If it is a copy, copy it again.",
                    scan.path.display()
                ),
            ));
        }
    }
    let incomplete = || {
        scans
            .iter()
            .zip(&profile.processes)
            .filter(|(_, process)| !process.complete && !process.running)
    };
    if let Some(last_ns) = incomplete().map(|(_, process)| process.end_ns).max() {
        let who = who(incomplete().map(|(scan, _)| *scan));
        notes.push(note("incomplete", format!("The recording of {who} is incomplete: its last record is from {} after the start. Why is not known: the process was killed, crashed, or ended by a raw system call, or its file was cut, or copied while it ran. Figures cover what came before.", duration(last_ns))));
    }
    let running = || scans.iter().copied().filter(|scan| scan.is_running());
    if running().next().is_some() {
        let awaited = match sum(Scan::awaited_launches) {
            0 => String::new(),
            launches => format!(
                ", without {} whose records have not come yet",
                counted(launches, "kernel launch")
            ),
        };
        notes.push(note(
            "still_running",
            format!(
                "The job is still running ({}). Figures cover what has been saved so far{awaited}.",
                who(running())
            ),
        ));
    }
    let errno = scans
        .iter()
        .map(|scan| scan.tally.write_errno)
        .find(|&errno| errno != 0);
    let write_error = errno.map(|errno| std::io::Error::from_raw_os_error(errno as i32));
    if let Some(error) = &write_error {
        notes.push(note("write_failed", format!("Writing the profile failed ({error}), and nothing later was saved. Free some space, choose another folder with -o, or cap the size with --max-size.")));
    }

    let (recorded, lost) = (sum(|scan| scan.recorded_work().0), sum(Scan::lost_launches));
    let unrecorded = sum(Scan::launches_without_record);
    let at_the_end = sum(Scan::lost_at_the_end);
    let unwritten = if write_error.is_some() {
        "could not be written"
    } else {
        "did not reach the file, or are in its unreadable part"
    };
    if lost > 0 {
        let reasons = [
            (
                lost.saturating_sub(unrecorded).saturating_sub(at_the_end),
                unwritten,
            ),
            (unrecorded, "got no record from CUPTI"),
            (
                at_the_end,
                "came too shortly before the recording ends to be saved",
            ),
        ];
        let reasons: Vec<_> = reasons
            .iter()
            .filter(|(lost, _)| *lost > 0)
            .map(|&(lost, why)| format!("{} {why}", count(lost)))
            .collect();
        notes.push(note("lost_launches", format!("Of {} kernel launches, {} were recorded and {} lost: {}. GPU times are too low by those.", count(recorded.saturating_add(lost)), count(recorded), count(lost), reasons.join("; "))));
    }

    let mut report = |code, lost: u64, what: &str, rest: &str| {
        if lost > 0 {
            notes.push(note(code, format!("{} {rest}", counted(lost, what))));
        }
    };
    report(
        "unsized_graphs",
        total(incomplete().map(|(scan, _)| scan.made().unsized_graphs)),
        "graph launch",
        "had an unknown number of kernels, so any of those that the incomplete recording lacks are not among the lost launches.",
    );
    report(
        "lost_transfers",
        sum(|scan| scan.tally.transfers.saturating_sub(scan.recorded_work().1)),
        "transfer",
        &format!(
            "(copies, memsets or migrations) {unwritten}, so their time and bytes are too low."
        ),
    );
    report(
        "dropped_by_cupti",
        sum(|scan| scan.tally.dropped_by_cupti),
        "record",
        "of GPU work got dropped by CUPTI, so counts and times are too low. Record a shorter stretch with --duration.",
    );
    report(
        "lost_calls",
        sum(|scan| scan.tally.lost_calls),
        "CUDA call",
        "came faster than gpuprof could save them: their GPU work is counted, but has no caller. Thin the stacks out with --stack-every.",
    );
    report(
        "lost_pc_samples",
        sum(|scan| scan.tally.lost_pc_samples),
        "PC sample",
        "could not be saved, and no kernel's shares include them. A higher --period makes fewer.",
    );
    report(
        "lost_host_samples",
        sum(|scan| scan.tally.lost_host_samples),
        "host sample",
        "got lost, so some idle time may show as not sampled. Lower --host-frequency.",
    );
    report(
        "lost_ranges",
        sum(|scan| scan.tally.lost_range_spans),
        "NVTX range",
        "could not be saved, so the ranges' counts and host times are too low. Mark fewer, longer ranges.",
    );
    report(
        "unknown_records",
        sum(|scan| scan.skipped.records),
        "record",
        "from a later gpuprof had to be skipped, so this report may lack some of what was recorded. Upgrade gpuprof.",
    );
    report(
        "unknown_fields",
        sum(|scan| scan.skipped.longer_records),
        "record",
        "from a later gpuprof had fields that this one skipped. Upgrade gpuprof to see them.",
    );
    report(
        "undefined_ids",
        sum(|scan| scan.undefined),
        "record",
        if sum(|scan| scan.skipped.records) > 0 {
            "named things that only skipped records can have defined, and could not be used in full. Upgrade gpuprof."
        } else {
            "named things that the file never defined, and could not be used in full. The file is damaged: record again."
        },
    );
    report(
        "untimed",
        total(profile.work.iter().map(|work| work.durations.untimed)),
        "GPU operation",
        if scans.iter().any(|scan| scan.snapshots.failure.is_some()) {
            "came without times, as those do that a CUDA error cuts short. They are counted, but are in no timing."
        } else if profile.is_imported() {
            "have no usable times in the trace. They are counted, but are in no timing, and when they ran is not known."
        } else {
            "came with zero, reversed or impossible times. They are counted, but are in no timing, and when they ran is not known. CUPTI 12.6 Update 2 to 13.0 can give zero times: if many have none, name a newer one with --cupti."
        },
    );

    if let Some(capped_ns) = profile
        .processes
        .iter()
        .filter_map(|process| process.capped_ns)
        .min()
        .filter(|_| profile.selection.cut.is_whole())
    {
        let ranges = match profile.ranges.iter().any(|range| range.partial) {
            true => ", and the ranges' counts and host times",
            false => {
                ", the ranges' latencies and the work that a range gets from threads that it waits for"
            }
        };
        let ranges = if profile.ranges.is_empty() {
            ""
        } else {
            ranges
        };
        notes.push(note("timeline_capped", format!("The timeline reached --max-size {} after the start. Launches, GPU times and samples are exact for the whole run; busy time, idle time, exported timelines{ranges} end there. Raise --max-size for more.", duration(capped_ns))));
    }
    notes
}
