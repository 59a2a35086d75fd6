//! Where a step goes, its floors, and the most that a finding could win.

use gpuprof_record::{CallKind, ThreadState};
use gpuprof_report::findings::Rule;
use gpuprof_report::types::{Finding, Phase};

use super::loops::{CALL, Loop};
use crate::{US, text, whole};

fn phase(run: &Loop) -> Phase {
    let mut phases = whole(&run.load()).phases;
    assert_eq!(phases.len(), 1);
    phases.remove(0)
}

/// The step and its GPU and host floors, in microseconds.
fn floors(run: &Loop) -> (u64, u64, Option<u64>) {
    let phase = phase(run);
    let (gpu_ns, host_ns) = (phase.gpu_floor_ns.unwrap(), phase.host_floor_ns);
    (
        phase.step_ns.median / US,
        gpu_ns / US,
        host_ns.map(|ns| ns / US),
    )
}

#[test]
fn categories_and_idle_time_make_up_a_step() {
    let run = Loop::of(20, |run, _| {
        run.launch("ampere_sgemm_128x64_nn", 3_000)
            .launch("flash_fwd_kernel", 1_000);
        run.launch("mystery", 500).sync().host(495);
    });
    let times = phase(&run).categories;
    assert_eq!(
        [times.gemm, times.attention, times.other, times.idle],
        [3_000, 1_000, 500, 500].map(|us| us * US)
    );
    assert_eq!(times.times_ns().iter().sum::<u64>(), 5_000 * US);
    let text = text(&run.load(), &Default::default());
    assert!(
        text.contains("GEMM 3.00 ms (60%), attention 1.00 ms (20%)"),
        "{text}"
    );
}

#[test]
fn a_host_and_a_gpu_that_take_turns_each_have_their_own_time() {
    for (kind, api) in [
        (CallKind::Sync, "cuStreamSynchronize"),
        (CallKind::BlockingCopy, "cuMemcpyDtoH_v2"),
        (CallKind::AsyncCopy, "cuMemcpyDtoHAsync_v2"),
        (CallKind::Allocation, "cuMemFree_v2"),
    ] {
        let run = Loop::of(20, |run, _| {
            _ = run.host(3_000).launch("k", 7_000).wait_in(kind, api)
        });
        // A queued copy is allowed the cost of queueing it.
        let own = if kind == CallKind::AsyncCopy { 20 } else { 0 };
        assert_eq!(
            floors(&run),
            (10_000 + CALL, 7_000, Some(3_000 + CALL + own)),
            "{api}"
        );
    }
}

#[test]
fn host_work_beside_a_kernel_is_in_both_floors() {
    let run = Loop::of(20, |run, _| _ = run.launch("k", 4_000).host(3_000).sync());
    assert_eq!(floors(&run), (4_000 + CALL, 4_000, Some(3_000 + CALL)));
    let starved = Loop::of(20, |run, _| _ = run.launch("k", 1_000).host(3_000).sync());
    assert_eq!(floors(&starved), (3_000 + CALL, 1_000, Some(3_000 + CALL)));
}

#[test]
fn streams_that_overlap_count_once() {
    let run = Loop::of(20, |run, _| {
        _ = run
            .launch("a", 4_000)
            .launch_on(2, "b", 3_000)
            .sync()
            .host(1_000)
    });
    assert_eq!(floors(&run), (5_000 + CALL, 4_000, Some(1_000 + 2 * CALL)));
    assert_eq!(phase(&run).overlap_ns, 3_000 * US);
}

#[test]
fn a_host_that_runs_ahead_has_its_own_pace_even_at_a_full_queue() {
    for queue_depth in [usize::MAX, 512, 64] {
        let mut run = Loop::new();
        run.queue_depth = queue_depth;
        run.steps(0..200, |run, _| {
            (0..10).for_each(|_| _ = run.host(20).launch("k", 300))
        });
        assert_eq!(floors(run.sync()), (3_000, 3_000, Some(10 * (20 + CALL))));
    }
}

#[test]
fn threads_that_take_turns_wait_as_one() {
    let run = Loop::of(20, |run, _| {
        run.launch("forward", 2_000).sync().host(100);
        run.on(2).launch("backward", 4_000).sync().host(200);
    });
    assert_eq!(
        floors(&run),
        (6_300 + 2 * CALL, 6_000, Some(300 + 2 * CALL))
    );
}

#[test]
fn of_threads_side_by_side_the_one_that_waits_least_sets_the_pace() {
    let run = Loop::of(20, |run, _| {
        let from = run.launch("long", 9_000).now;
        run.on(2)
            .host(7_000)
            .launch_on(2, "short", 1_000)
            .sync()
            .now = from;
        run.on(1).sync();
    });
    assert_eq!(floors(&run).2, Some(7_000 + 2 * CALL));
}

#[test]
fn a_wait_outside_recorded_calls_is_found_by_samples_or_leaves_the_floor_unknown() {
    let polling = |frames: &'static [&str]| {
        let mut run = Loop::of(20, move |run, _| {
            let from = run.launch("k", 4_000).host(1_000).now;
            let span = from * US..run.wait_unseen().now * US;
            (run.run).host_samples(ThreadState::Running, frames, span, 100 * US);
        });
        floors(run.sync()).2
    };
    let seen = polling(&["main", "libcuda.so.1!cuEventQuery"]);
    assert!(
        seen.is_some_and(|us| (1_000..=1_100 + CALL).contains(&us)),
        "{seen:?}"
    );
    assert_eq!(polling(&["main", "wait_for_flag"]), None);
}

#[test]
fn a_thread_that_loses_its_core_between_polls_is_still_waiting() {
    let mut run = Loop::of(20, |run, _| {
        let from = run.host(1_000).launch("k", 4_000).now * US;
        for at in [from, from + 3_800 * US] {
            let frames = ["main", "libcuda.so.1!cuStreamQuery"];
            (run.run).host_samples(ThreadState::Running, &frames, at..at + 200 * US, 100 * US);
        }
        run.wait_unseen();
    });
    let (_, _, host) = floors(run.sync());
    assert!(
        host.is_some_and(|us| (1_000..=1_100 + CALL).contains(&us)),
        "{host:?}"
    );
}

#[test]
fn with_no_sync_on_record_a_pause_that_ends_with_the_gpus_work_is_a_wait() {
    let run = |kernel| {
        Loop::of(20, move |run, _| {
            (0..10).for_each(|_| _ = run.host(95).launch("k", kernel));
            run.wait_unseen().host(200);
        })
    };
    assert_eq!(floors(&run(500)), (5_300, 5_000, Some(1_200)));
    assert!(phase(&run(500)).floors.unwrap().contains("about 1.20 ms"));
    assert_eq!(floors(&run(20)), (1_220, 200, Some(1_220)));
}

#[test]
fn a_slow_launch_is_the_hosts_own_time_unless_it_waits_for_its_kernel() {
    let mut slow = Loop::of(20, |run, _| {
        (0..20).for_each(|_| _ = run.launch("k", 500));
        run.launch_taking("k", 500, 30).sync();
    });
    assert_eq!(floors(slow.sync()).2, Some(20 * CALL + 30));

    let mut blocking = Loop::new();
    blocking.blocks_host = true;
    blocking.steps(0..20, |run, _| _ = run.host(1_000).launch("k", 4_000));
    assert_eq!(
        floors(blocking.sync()),
        (5_000 + CALL, 4_000, Some(1_000 + CALL))
    );
}

#[test]
fn queued_work_that_does_not_start_is_in_the_gpus_floor_and_is_no_gain() {
    let run = Loop::of(20, |run, _| {
        (0..50).for_each(|_| _ = run.launch("tiny", 8));
        run.hold(5_000).launch("tiny", 8).sync();
    });
    let phase = phase(&run);
    assert_eq!(phase.gpu_floor_ns, Some(5_408 * US));
    assert!(
        phase
            .floors
            .unwrap()
            .contains("for 5.00 ms of it, queued work waited")
    );
    let tiny = phase
        .findings
        .iter()
        .filter(|own| own.rule == Rule::TinyKernels);
    assert!(
        tiny.into_iter()
            .all(|own| own.most_gain_ns < Some(600 * US))
    );
}

#[test]
fn the_last_steps_work_counts_although_its_time_is_not_known() {
    let run = Loop::of(3, |run, step| {
        run.launch("gemm", 1_000 + step * 30)
            .launch("relu", 10)
            .sync();
    });
    let phase = phase(&run);
    assert_eq!(
        (phase.categories.gemm, phase.kernels[0].time_per_step_ns),
        (1_030 * US, 1_030 * US)
    );
}

#[test]
fn a_last_step_that_overlaps_the_one_before_is_not_given_its_work() {
    let run = Loop::of(4, |run, _| {
        run.launch_on(2, "prefetch", 100)
            .launch("gemm", 500)
            .launch("gemm", 500)
            .host(500);
    });
    let kernels = phase(&run).kernels;
    assert!(kernels[0].launches_per_step <= 2.0, "{kernels:?}");
}

#[test]
fn scattered_kernels_in_a_pause_do_not_make_it_a_wait() {
    let run = Loop::of(20, |run, _| {
        run.launch("first", 100)
            .hold(5_000)
            .launch("last", 100)
            .host(6_000);
    });
    assert_eq!(floors(&run).2, Some(6_000 + 2 * CALL));
}

#[test]
fn a_finding_wins_no_more_than_its_floor_leaves() {
    let gain_us = |run: &Loop, rule| {
        let findings = phase(run).findings;
        let finding = findings.iter().find(|finding| finding.rule == rule);
        finding
            .unwrap_or_else(|| panic!("{findings:?}"))
            .most_gain_ns
            .unwrap()
            / US
    };
    // Without the sync, the step would take as long as the host does.
    let turns = Loop::of(40, |run, _| _ = run.host(6_000).launch("k", 4_000).sync());
    assert_eq!(gain_us(&turns, Rule::SyncsInLoop), 4_000);
    assert_eq!(gain_us(&turns, Rule::StarvedGpu), 6_000);

    // Most of the kernel is hidden behind the host's work.
    let mut hidden = Loop::new();
    hidden.blocks = 2;
    hidden.steps(0..40, |run, _| {
        _ = run.launch("k", 4_000).host(3_000).sync()
    });
    assert_eq!(gain_us(&hidden, Rule::SmallGrid), 1_000);
    let text = text(&hidden.load(), &Default::default());
    assert!(text.contains("at most 1.00 ms"), "{text}");

    let mut unseen = Loop::new();
    unseen.blocks = 2;
    unseen.steps(0..40, |run, _| {
        _ = run.launch("k", 1_000).host(3_000).sync()
    });
    assert_eq!(gain_us(&unseen, Rule::SmallGrid), 0);
    let findings = phase(&unseen).findings;
    let says = |own: &Finding| {
        own.gain
            .as_ref()
            .unwrap()
            .contains("nothing while the host")
    };
    assert!(findings.iter().any(says), "{findings:?}");

    // With no sync on record, the host's floor is too unsure to take a gain away.
    let mut unsynced = Loop::new();
    unsynced.blocks = 2;
    unsynced.steps(0..40, |run, _| _ = run.launch("k", 1_000).host(3_000));
    assert!(phase(&unsynced).floors.unwrap().contains("about 3.0"));
    assert_eq!(gain_us(&unsynced, Rule::SmallGrid), 1_000 * 130 / 132);
}
