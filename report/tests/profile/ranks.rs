use gpuprof_record::{Clock, CubinCrc, Notice, Record, ThreadState};
use gpuprof_report::analysis::{RankSpread, ranks};
use gpuprof_report::model::{ClockError, Profile, Selection};
use gpuprof_report::synthetic::{Recording, load_all};

use crate::{MS, codes, json, note};

/// Rank 2 has twice the work, and the others wait for it. Rank 1 holds the sampler.
pub fn job(recorded: u32, world_size: u32) -> Vec<Recording> {
    let rank = |rank| {
        let mut run = Recording::rank(rank, world_size);
        let (site, solve, reduce) = (
            run.launch_site(&["main@app.c:5"]),
            run.kernel("solve"),
            run.kernel("ncclDevKernel_AllReduce"),
        );
        let work_ns = if rank == 2 { 20 * MS } else { 10 * MS };
        run.launch(site, solve, 0, work_ns)
            .launch(site, reduce, work_ns, 21 * MS - work_ns);
        run.host_samples(
            ThreadState::Running,
            &["main", "libmpi.so.40!PMPI_Barrier", "libmpi.so.40!poll"],
            work_ns..21 * MS,
            MS,
        );
        match rank {
            1 => run.pc_samples(CubinCrc(1), "solve", 9, &[(0, "wait", 500)]),
            _ => run.push(Record::Note(Notice::SamplingElsewhere.into())),
        };
        run.push(Record::Note(Notice::JitConflict.into()))
            .end(21 * MS)
            .clone()
    };
    (0..recorded).map(rank).collect()
}

fn load(job: &[Recording]) -> Profile {
    load_all(job, Selection::default()).unwrap()
}

#[test]
fn the_slowest_rank_is_the_one_that_computes_not_those_that_wait() {
    let profile = load(&job(4, 4));
    let ranks = ranks(&profile);
    assert_eq!(
        ranks.compute,
        Some(RankSpread {
            min_ns: 10 * MS,
            median_ns: 10 * MS,
            max_ns: 20 * MS,
            max_rank: 2
        })
    );
    assert_eq!(
        (
            ranks.totals[0].collective_ns,
            ranks.totals[0].mpi_ns,
            ranks.totals[2].mpi_ns
        ),
        (11 * MS, Some(11 * MS), Some(MS))
    );
    let kernels = &json(&profile)["kernels"];
    assert_eq!(
        (
            kernels[0]["slowest_rank"].as_u64(),
            kernels[0]["gpu_time_ns"].as_u64()
        ),
        (Some(2), Some(50 * MS))
    );
    assert!(kernels[1]["slowest_rank"].is_null());
    assert_eq!(
        codes(&profile),
        [
            "jit_conflict",
            "sampling_elsewhere",
            "cubin_missing",
            "unsampled_kernels"
        ]
    );
    assert!(note(&profile, "sampling_elsewhere").contains("those of rank 1."));
}

#[test]
fn one_rank_can_be_selected() {
    let select = |rank| {
        load_all(
            &job(4, 4),
            Selection {
                rank: Some(rank),
                ..Selection::default()
            },
        )
    };
    let profile = select(2).unwrap();
    assert_eq!(
        (
            profile.processes.len(),
            profile.kernels[0].launches.total_ns,
            profile.kernels[0].sampled
        ),
        (1, 20 * MS, false)
    );
    assert_eq!(codes(&profile), ["sampling_elsewhere", "jit_conflict"]);
    assert_eq!(
        select(7).unwrap_err().to_string(),
        "the profile has no rank 7; it has 0-3"
    );
}

#[test]
fn missing_ranks_are_counted_unless_they_were_left_out_on_purpose() {
    let mut half = job(32, 64);
    let profile = load(&half);
    assert!(
        note(&profile, "missing_ranks").contains("32 of 64 ranks")
            && note(&profile, "missing_ranks").contains("-x LD_PRELOAD")
    );
    half.iter_mut()
        .for_each(|run| run.process.selected_ranks = Some(32));
    assert!(!load(&half).has_note("missing_ranks"));
}

#[test]
fn bystanders_are_left_out_unless_they_computed() {
    let mut job = job(2, 2);
    let (mpirun, mut wrapper, mut loader) =
        (Recording::new(1), Recording::rank(0, 2), Recording::new(3));
    wrapper.process.pid = 2;
    loader
        .host_samples(ThreadState::Running, &["decode"], 0..300 * MS, MS)
        .end(300 * MS);
    job.extend([mpirun, wrapper, loader]);
    let profile = load(&job);
    let shown: Vec<_> = profile
        .processes
        .iter()
        .map(|process| (process.info.pid, process.info.rank))
        .collect();
    assert_eq!(shown, [(100, Some(0)), (101, Some(1)), (3, None)]);
    assert!(!profile.has_note("incomplete"));
}

#[test]
fn hosts_with_equal_pids_meet_on_one_axis_with_its_error() {
    let mut job = job(2, 2);
    job[0].process.clock = Clock {
        monotonic_ns: 0,
        unix_ns: 5_000 * MS,
        max_error_ns: Some(MS),
    };
    job[1].process = gpuprof_record::Process {
        host: "other".into(),
        boot_id: "other".into(),
        pid: 100,
        ..job[1].process.clone()
    };
    job[1].process.clock = Clock {
        monotonic_ns: 3 * MS,
        unix_ns: 5_010 * MS,
        max_error_ns: Some(2 * MS),
    };
    let profile = load(&job);
    assert_eq!(
        (
            profile.processes[1].start_ns,
            profile.wall_ns,
            profile.gpus.len()
        ),
        (7 * MS, 28 * MS, 2)
    );
    assert_eq!(
        (profile.clock_error, profile.start_unix_ns),
        (ClockError::AtMostNs(3 * MS), 5_000 * MS)
    );
    job[1].process.clock.max_error_ns = None;
    assert!(note(&load(&job), "clock_error").contains("unknown"));
}
