use gpuprof_record::{
    CallKind, Direction, Notice, Record, ThreadId,
    ThreadState::{Blocked, Running},
    Work,
};
use gpuprof_report::analysis::{Bound, verdict, waiting};
use gpuprof_report::model::{IdleCause::*, *};
use gpuprof_report::synthetic::{Recording, load_all};

use crate::{MS, US, note};

/// Each row's cause, innermost function and time, after checking that the rows add up.
fn rows(profile: &Profile) -> Vec<(IdleCause, &str, u64)> {
    let idle_ns: u64 = profile.gpus.iter().map(|gpu| gpu.usage.idle_ns).sum();
    assert_eq!(
        profile.idle.iter().map(|row| row.idle_ns).sum::<u64>(),
        idle_ns
    );
    let function = |stack| {
        profile
            .frames_of(stack)
            .next_back()
            .map_or("", |frame| &*frame.function)
    };
    profile
        .idle
        .iter()
        .map(|row| (row.cause, function(row.stack), row.idle_ns))
        .collect()
}

fn started() -> (Recording, gpuprof_record::SiteId, gpuprof_record::ShapeId) {
    let mut run = Recording::new(1);
    let (site, kernel) = (run.launch_site(&["main", "launch"]), run.kernel("k"));
    (run, site, kernel)
}

#[test]
fn spinning_sleeping_and_unsampled_time_each_get_their_own() {
    let (mut run, site, kernel) = started();
    for start in [100, 410, 620, 780] {
        run.launch(site, kernel, start * MS, 10 * MS);
    }
    run.host_samples(Running, &["main", "spin"], 110 * MS..410 * MS, MS);
    run.host_samples(Blocked, &["main", "nap"], 420 * MS..620 * MS, 50 * MS);
    let profile = run.end(800 * MS).load();
    assert_eq!(
        rows(&profile),
        [
            (Computing, "spin", 300 * MS),
            (IdleCause::Blocked, "nap", 200 * MS),
            (NotSampled, "", 150 * MS),
            (Startup, "", 100 * MS),
            (Exit, "", 10 * MS)
        ]
    );

    let verdict = verdict(&profile).unwrap();
    assert_eq!(
        (
            verdict.bound,
            verdict.kernels_ns,
            verdict.host_ns,
            verdict.outside_ns
        ),
        (Bound::Host, 40 * MS, 650 * MS, 110 * MS)
    );
    let (gpu, gap) = (&profile.gpus[0], profile.gpus[0].longest_gaps[0]);
    assert_eq!(
        (gap.start_ns, gap.duration_ns, gap.cause),
        (110 * MS, 300 * MS, Computing)
    );
    assert_eq!(gpu.activity.busy_ns.iter().sum::<u64>(), 40 * MS);
}

#[test]
fn gaps_shorter_than_a_sample_go_to_the_code_that_ran_in_them() {
    let (mut run, site, kernel) = started();
    // Each turn of 1.13 ms has 1 ms of work on both sides, then 130 µs in `prepare` alone.
    for turn in 0..1000 {
        run.launch(site, kernel, turn * 1130 * US, MS);
    }
    for time in (1..1129).map(|ms| ms * MS + 1) {
        let function = if time % (1130 * US) > MS {
            "prepare"
        } else {
            "overlapped"
        };
        run.host_samples(Running, &[function], time - MS..time, MS);
    }
    assert_eq!(
        rows(&run.end(999 * 1130 * US + MS).load()),
        [(Computing, "prepare", 999 * 130 * US)]
    );
}

#[test]
fn a_preempted_thread_keeps_its_time_but_a_long_hole_is_not_guessed_at() {
    let (mut run, site, kernel) = started();
    run.launch(site, kernel, 0, MS)
        .launch(site, kernel, 601 * MS, MS);
    for end in (1..=10).map(|slice| (1 + 10 * slice) * MS) {
        run.host_samples(Running, &["spin"], end - 2 * MS..end, MS);
    }
    assert_eq!(
        rows(&run.end(602 * MS).load()),
        [(NotSampled, "", 500 * MS), (Computing, "spin", 100 * MS)]
    );
}

#[test]
fn calls_are_charged_exactly_and_our_own_setup_is_taken_out_of_them() {
    let (mut run, site, kernel) = started();
    let jit = run.site(CallKind::Jit, "cuModuleLoadDataEx", &["load"]);
    let allocation = run.site(CallKind::Allocation, "cuMemAlloc", &["grow"]);
    let own = run.site(CallKind::Profiler, "sampler", &[]);
    let sync = run.site(CallKind::Sync, "cuCtxSynchronize", &["wait"]);
    run.call(jit, 10 * MS, 70 * MS);
    let first = run.call(site, 100 * MS, 62 * MS);
    run.call(own, 101 * MS, 60 * MS);
    run.op((site, first), kernel, 162 * MS, 38 * MS)
        .call(sync, 163 * MS, 39 * MS);
    run.call(allocation, 202 * MS, 20 * MS);
    let second = run.call(site, 222 * MS, 3 * MS);
    let profile = run
        .op((site, second), kernel, 229 * MS, MS)
        .end(230 * MS)
        .load();
    assert_eq!(
        rows(&profile),
        [
            (Jit, "load", 70 * MS),
            (Profiler, "", 60 * MS),
            (Startup, "", 30 * MS),
            (Allocation, "grow", 20 * MS),
            (Queued, "", 4 * MS),
            (LaunchCall, "launch", 3 * MS),
            (Startup, "launch", 2 * MS),
            (SyncCall, "wait", 2 * MS)
        ]
    );
    let wait = &waiting(&profile)[0];
    assert_eq!(
        (&*wait.api, wait.calls, wait.host_ns),
        ("cuCtxSynchronize", 1, 39 * MS)
    );
}

#[test]
fn a_kernel_that_starts_before_its_launch_call_makes_no_negative_time() {
    let (mut run, site, kernel) = started();
    for start in [100 * US, 300 * US] {
        let call = run.call(site, start + 10 * US, 5 * US);
        run.op((site, call), kernel, start, 50 * US);
    }
    assert_eq!(
        rows(&run.end(350 * US).load()),
        [(NotSampled, "", 150 * US), (Startup, "", 100 * US)]
    );
}

#[test]
fn gaps_between_queued_kernels_are_not_the_waiting_hosts_fault() {
    let (mut run, site, kernel) = started();
    let calls = [0, 1, 2].map(|turn| run.call(site, turn, 1));
    let sync = run.site(CallKind::Sync, "cuCtxSynchronize", &["wait"]);
    run.call(sync, 3, 14 * US - 3);
    for (turn, call) in (0..).zip(calls) {
        run.op((site, call), kernel, turn * 6 * US, 2 * US);
    }
    let profile = run.end(14 * US).load();
    assert_eq!(rows(&profile), [(Queued, "", 8 * US)]);
    assert_eq!(verdict(&profile).unwrap().bound, Bound::Launches);
}

fn two_graph_launches() -> Recording {
    let mut run = Recording::new(1);
    let (site, sync) = (
        run.site(CallKind::GraphLaunch, "cuGraphLaunch", &["replay"]),
        run.site(CallKind::Sync, "cuStreamSynchronize", &["wait"]),
    );
    let kernel = run.kernel_with("k", |kernel| kernel.in_graph = true);
    for start in [0, 100 * MS] {
        let call = run.call(site, start, 0);
        run.op((site, call), kernel, start, MS)
            .op((site, call), kernel, start + 5 * MS, MS)
            .call(sync, start + 1, 60 * MS - 1);
    }
    run.host_samples(Running, &["think"], 60 * MS..100 * MS, MS);
    run
}

#[test]
fn gaps_inside_a_graph_launch_are_the_graphs() {
    let profile = two_graph_launches().end(160 * MS).load();
    assert!(rows(&profile).contains(&(InGraph, "", 8 * MS)));
}

#[test]
fn untraced_turns_of_a_conditional_graph_are_not_idle() {
    let profile = two_graph_launches()
        .push(Record::Note(Notice::ConditionalGraph.into()))
        .end(160 * MS)
        .load();
    assert_eq!(rows(&profile), [(Computing, "think", 40 * MS)]);
    assert_eq!(profile.gpus[0].usage.untraced_ns, 116 * MS);
}

#[test]
fn time_between_windows_is_not_idle() {
    let (mut run, site, kernel) = started();
    run.process.windowed = true;
    for start in [100 * MS, 500 * MS] {
        run.push(Record::Window {
            time_ns: start,
            open: true,
        })
        .launch(site, kernel, start + MS, 8 * MS);
        run.push(Record::Window {
            time_ns: start + 10 * MS,
            open: false,
        });
    }
    let profile = run.end(900 * MS).load();
    assert_eq!(
        (rows(&profile), profile.wall_ns),
        (vec![(NotSampled, "", 2 * MS)], 20 * MS)
    );
}

#[test]
fn overlap_counts_once_and_migrations_and_copies_have_their_places() {
    let (mut run, site, kernel) = started();
    let copy = run.shape(Work::Copy {
        direction: Direction::HostToDevice,
        pageable: true,
        bytes: 1,
    });
    let migration = run.shape(Work::Migration {
        direction: Direction::DeviceToHost,
        bytes: 1,
    });
    run.launch(site, kernel, 0, 10)
        .launch(site, kernel, 5, 10)
        .launch(site, copy, 10, 50)
        .launch(site, migration, 55, 35)
        .launch(site, kernel, 90, 10);
    let profile = run.end(100).load();
    assert_eq!(rows(&profile), [(Migration, "", 30)]);
    assert_eq!(
        (
            profile.gpus[0].usage.kernel_ns,
            profile.gpus[0].usage.copy_ns
        ),
        (25, 45)
    );
    assert_eq!(verdict(&profile).unwrap().bound, Bound::Copies);
}

#[test]
fn a_gap_belongs_to_the_thread_that_ends_it_once_that_exists() {
    let (mut run, site, kernel) = started();
    run.launch(site, kernel, 0, MS)
        .host_samples(Running, &["main_work"], MS..301 * MS, MS);
    run.thread = ThreadId(2);
    let late = run.launch_site(&["worker"]);
    run.host_samples(Running, &["worker_work"], 201 * MS..301 * MS, MS)
        .launch(late, kernel, 301 * MS, MS);
    assert_eq!(
        rows(&run.end(302 * MS).load()),
        [
            (Computing, "main_work", 200 * MS),
            (Computing, "worker_work", 100 * MS)
        ]
    );
}

#[test]
fn a_shared_gpu_is_idle_only_when_no_rank_has_work_on_it() {
    let rank = |rank: u32| {
        let mut run = Recording::rank(rank, 2);
        let (site, kernel) = (run.launch_site(&[]), run.kernel("k"));
        let start = u64::from(rank) * 10;
        run.launch(site, kernel, start, 10)
            .launch(site, kernel, start + 25, 10)
            .end(45)
            .clone()
    };
    let profile = load_all(&[rank(0), rank(1)], Selection::default()).unwrap();
    assert_eq!(
        (profile.gpus.len(), rows(&profile)),
        (1, vec![(NotSampled, "", 5)])
    );
}

#[test]
fn a_capped_timeline_keeps_exact_totals_and_invents_no_idle_time() {
    let (mut run, site, shape) = started();
    run.launch(site, shape, 0, 10)
        .push(Record::TimelineCapped { time_ns: 20 });
    let total = gpuprof_record::OpTotal {
        shape,
        site: Some(site),
        count: 9,
        untimed: 0,
        total_ns: 180,
        min_ns: 20,
        max_ns: 20,
        sum_of_squares_ns2: 3600.0,
    };
    let profile = run.push(Record::OpTotals(vec![total])).end(MS).load();
    assert_eq!(
        (
            profile.kernels[0].launches.count,
            profile.kernels[0].launches.total_ns,
            rows(&profile)
        ),
        (10, 190, vec![])
    );
    assert!(note(&profile, "timeline_capped").contains("--max-size"));
}

#[test]
fn work_longer_than_four_seconds_keeps_its_length() {
    let (mut run, site, kernel) = started();
    let profile = run
        .launch(site, kernel, 0, 9_000 * MS)
        .end(9_001 * MS)
        .load();
    assert_eq!(
        (
            profile.gpus[0].usage.kernel_ns,
            verdict(&profile).unwrap().bound
        ),
        (9_000 * MS, Bound::Gpu)
    );
}

#[test]
fn loading_code_in_a_launch_call_is_not_launch_overhead() {
    let (mut run, site, kernel) = started();
    let upload = run.shape(Work::Memset { bytes: 1 });
    let [first, second] =
        [(MS, 70 * MS), (80 * MS, 6 * MS)].map(|(start, ns)| run.call(site, start, ns));
    run.launch(site, upload, 0, MS)
        .op((site, first), kernel, 71 * MS, 9 * MS)
        .op((site, second), kernel, 86 * MS, MS);
    let verdict = verdict(&run.end(87 * MS).load()).unwrap();
    assert_eq!(
        (
            verdict.bound,
            verdict.outside_ns,
            verdict.host_ns,
            verdict.launches_ns
        ),
        (Bound::Gpu, 70 * MS, 6 * MS, 0)
    );
}
