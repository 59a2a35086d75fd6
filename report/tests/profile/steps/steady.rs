//! What is judged by the steady state, in whole runs, in parts of runs and over ranks.

use gpuprof_record::{Record, ThreadState};
use gpuprof_report::synthetic::{Recording, load_all};
use gpuprof_report::types::{Bound, Rule};

use super::job::{Job, phases};
use crate::{Options, US, text, whole};

#[test]
fn the_verdict_and_findings_are_each_phases_and_the_totals_the_runs() {
    let mut job = Job::with_stacks();
    job.launch("tune", 5_000)
        .host(ThreadState::Running, "import", 900_000);
    job.times(20, |job, _| job.launch("a b", 1_000).sync());
    job.times(10, |job, _| {
        job.launch("x y z", 300)
            .sync()
            .host(ThreadState::Blocked, "read", 2_000)
    });
    let profile = job.load();
    let report = whole(&profile);
    let judged: Vec<_> = (report.phases.iter())
        .map(|phase| {
            (
                phase.bound,
                phase.main,
                phase.findings.first().map(|finding| finding.rule),
            )
        })
        .collect();
    assert_eq!(
        judged,
        [
            (Bound::Gpu, true, None),
            (Bound::Host, false, Some(Rule::StarvedGpu))
        ]
    );
    assert!(report.findings.is_empty() && report.verdict.unwrap().bound == Bound::Gpu);
    assert_eq!(
        (report.summary.launches, report.summary.kernel_time_ns),
        (71, 54_000 * US)
    );
    let kernels: Vec<_> = (report.phases[0].kernels.iter())
        .map(|own| (&*own.name, own.time_per_step_ns, own.launches_per_step))
        .collect();
    assert_eq!(kernels, [("a", 1_000 * US, 1.0), ("b", 1_000 * US, 1.0)]);
    assert_eq!(
        report.phases[1].findings[0].evidence,
        "It ran kernels for 900 µs and waited 2.00 ms for the host in a step (largest part: host blocked)."
    );

    let summary = text(&profile, &Options::default());
    assert!(
        summary
            .lines()
            .nth(1)
            .unwrap()
            .starts_with("Bound by the GPU. In phase 1 a step takes 2.00 ms"),
        "{summary}"
    );
    assert!(
        summary.contains("Warm-up: 900 ms and 1 launch") && summary.contains("Findings in phase 2"),
        "{summary}"
    );
    assert!(
        !summary.contains("The whole run")
            && text(
                &profile,
                &Options {
                    all: true,
                    kernel: None
                }
            )
            .contains("The whole run")
    );
}

#[test]
fn no_step_spans_two_capture_windows() {
    let mut job = Job::new();
    job.times(3, |job, _| {
        job.window(true)
            .sync()
            .launch("c", 100)
            .sync()
            .times(4, |job, _| job.launch("a b c", 100).sync());
        job.launch("a", 100).sync().window(false).now_ns += 500_000 * US;
        job
    });
    let profile = job.load();
    assert_eq!(
        (phases(&profile), profile.steps.phases[0].max_ns),
        (vec![(12, 3)], 303 * US)
    );
}

#[test]
fn a_window_for_each_step_gives_its_own_work() {
    let mut job = Job::new();
    job.times(5, |job, _| {
        job.window(true)
            .launch("a b c", 100)
            .sync()
            .window(false)
            .now_ns += 9_000 * US;
        job
    });
    let profile = job.load();
    assert_eq!(
        (phases(&profile), profile.steps.phases[0].max_ns),
        (vec![(5, 3)], 300 * US)
    );
}

#[test]
fn a_capped_timeline_has_the_steps_before_its_end() {
    let mut job = Job::new();
    let time_ns = job
        .times(20, |job, _| job.launch("a b c", 100).sync())
        .launch("a", 100)
        .sync()
        .now_ns;
    job.run.push(Record::TimelineCapped { time_ns });
    let report = whole(&job.load());
    assert_eq!(
        (report.phases[0].steps, report.phases[0].step_ns.max),
        (20, 303 * US)
    );
    assert!(report.steady.found.contains("--max-size"));
}

fn rank(rank: u32, names: &str, stalls: bool) -> Recording {
    let mut run = Recording::rank(rank, 3);
    run.process.host = format!("node{rank}");
    run.process.boot_id = run.process.host.clone();
    let mut job = Job::of(run);
    job.times(20, |job, step| {
        let late_us = if step == 11 { 5_000 } else { 0 };
        let (own_us, waiting_us) = if stalls { (late_us, 0) } else { (0, late_us) };
        job.launch(names, 300)
            .sync()
            .host(ThreadState::Blocked, "read", own_us);
        job.launch("ncclDevKernel_AllReduce", 100 + waiting_us)
            .sync()
    });
    job.finish()
}

#[test]
fn ranks_share_a_phase_and_a_slow_step_is_told_where_it_began() {
    let ranks = [
        rank(0, "a b", false),
        rank(1, "a b", true),
        rank(2, "x y", false),
    ];
    let profile = load_all(&ranks, Default::default()).unwrap();
    let report = whole(&profile);
    assert_eq!(
        (phases(&profile), profile.steps.loops.len()),
        (vec![(20, 3)], 3)
    );
    let slow: Vec<_> = (report.phases[0].slow_steps.iter())
        .map(|slow| (slow.step, slow.rank, &*slow.cause))
        .collect();
    assert_eq!(slow, [(11, Some(1), "blocked")]);
}

#[test]
fn each_gpu_of_a_process_has_its_loop() {
    let mut job = Job::new();
    job.times(10, |job, _| {
        job.times(2, |job, device| {
            job.device = device as u32;
            job.launch("a b c", 100)
        })
        .sync()
    });
    let profile = job.load();
    assert_eq!(
        (phases(&profile), profile.steps.loops.len()),
        (vec![(10, 3)], 2)
    );
    assert_eq!(
        whole(&profile).phases[0].kernels[0].time_per_step_ns,
        100 * US
    );
}

#[test]
fn a_shared_gpus_time_counts_once() {
    let process = |pid| {
        Job::of(Recording::new(pid))
            .times(10, |job, _| job.launch("a b", 100).sync())
            .finish()
    };
    let profile = load_all(&[process(1), process(2)], Default::default()).unwrap();
    assert_eq!(whole(&profile).verdict.unwrap().kernels_ns, 9 * 200 * US);
}

#[test]
fn work_that_is_long_queued_is_no_launch_overhead() {
    let mut job = Job::new();
    job.times(10, |job, _| {
        job.launch("a", 1_000)
            .unrecorded(8_000)
            .launch("b", 1_000)
            .sync()
    });
    let verdict = whole(&job.load()).verdict.unwrap();
    assert_eq!(verdict.bound, Bound::Gpu);
    assert!(
        verdict
            .figures
            .contains("queued behind work that was not recorded 80%, kernels 20%"),
        "{}",
        verdict.figures
    );
}

#[test]
#[ignore = "half a million launches: run tests/run-heavy"]
fn of_too_many_steps_the_first_are_read_and_the_report_says_so() {
    let report = whole(
        &Job::new()
            .times(520_000, |job, _| job.launch("a", 5))
            .load(),
    );
    assert_eq!(
        (report.phases[0].steps, report.summary.launches),
        (500_000, 520_000)
    );
    assert!(report.steady.found.contains("too many") && report.steady.between.is_none());
}
