//! The rules about one kernel.

use gpuprof_record::Kernel as Launch;
use gpuprof_report::analysis::Labels;
use gpuprof_report::findings::{Rule, withheld};
use gpuprof_report::model::{
    Cause, Code, InstructionKind, InstructionKind::*, Line, LineKind, Pipe, Place, Profile,
    Samples, Sort, Stalls,
};
use gpuprof_report::synthetic::Recording;

use super::{only, rules, silent};
use crate::{MS, US};

pub fn launched(
    symbol: &str,
    duration_ns: u64,
    streams: u64,
    change: impl FnOnce(&mut Launch),
) -> Profile {
    let mut run = Recording::new(1);
    let (site, shape) = (run.launch_site(&["main"]), run.kernel_with(symbol, change));
    for index in 0..10 * streams {
        run.launch(site, shape, MS + index / streams * duration_ns, duration_ns);
    }
    run.end(MS + 10 * duration_ns).load()
}

/// Line 1 holds an instruction of `kind`, and line 2 uses its result.
pub fn sampled(
    mut profile: Profile,
    kind: InstructionKind,
    at_it: &[(&str, u64)],
    waiting: (&str, u64),
    running: u64,
) -> Profile {
    let stalls = |counts: &[(&str, u64)]| {
        let mut stalls = Stalls::default();
        counts
            .iter()
            .for_each(|&(reason, count)| stalls.add(&reason.into(), Samples::new(count, 15)));
        stalls
    };
    let (at_it, awaited) = (stalls(at_it), Samples::new(waiting.1, 15));
    let pipe = match kind {
        Fp64 => Pipe::Fp64,
        SpecialFunction => Pipe::SpecialFunction,
        _ => Pipe::Control,
    };
    let sort = Sort {
        pipe,
        kind,
        bytes: None,
        variant: None,
    };
    let cause = Cause {
        sort,
        line: Some(0),
        awaited,
        queued: at_it.total(),
        total: awaited,
    };
    let kernel = &mut profile.kernels[0];
    (kernel.sampled, kernel.causes_known, kernel.line_kind) = (true, true, LineKind::Source);
    kernel.code = Some(Code {
        causes: [(0, cause)].into(),
        ..Code::default()
    });
    for (stalls, line) in [(at_it, 1), (stalls(&[waiting, ("selected", running)]), 2)] {
        kernel.stalls.merge(&stalls);
        let place = Place {
            file: "k.cu".into(),
            line,
        };
        kernel.lines.push(Line {
            place,
            stalls,
            ..Line::default()
        });
    }
    profile
}

/// Of 10,000 samples.
pub fn stalled(kind: InstructionKind, queued: (&str, u64), waiting: (&str, u64)) -> Profile {
    sampled(
        launched("k", MS, 1, |_| {}),
        kind,
        &[queued],
        waiting,
        10_000 - queued.1 - waiting.1,
    )
}

#[test]
fn waits_name_the_instruction_waited_for() {
    let cases = [
        (
            Rule::MemoryLatency,
            GlobalLoad,
            "long_scoreboard",
            4_500,
            3_500,
        ),
        (
            Rule::RegisterSpills,
            LocalLoad,
            "long_scoreboard",
            1_500,
            500,
        ),
        (
            Rule::SharedMemory,
            SharedLoad,
            "short_scoreboard",
            3_500,
            2_500,
        ),
        (Rule::Atomics, Atomic, "long_scoreboard", 2_500, 1_500),
        (Rule::BarrierImbalance, Barrier, "barrier", 3_500, 2_500),
    ];
    for (rule, kind, reason, enough, too_little) in cases {
        let profile = stalled(kind, ("wait", 0), (reason, enough));
        let finding = only(&profile, rule);
        assert_eq!(finding.place(&Labels::of(&profile)), "k (k.cu:1)");
        // The last of its ten steps has no next one to end it.
        assert_eq!(finding.at_stake_ns, enough * US / 10 * 9);
        assert!(
            finding
                .evidence
                .starts_with(&format!("{}% of 10,000 samples", enough / 100)),
            "{finding:?}"
        );
        silent(&stalled(kind, ("wait", 0), (reason, too_little)));
    }
}

#[test]
fn the_same_stall_is_told_apart_by_its_cause() {
    for (kind, rule) in [(LocalLoad, Rule::RegisterSpills), (Atomic, Rule::Atomics)] {
        only(
            &stalled(kind, ("lg_throttle", 2_000), ("long_scoreboard", 7_000)),
            rule,
        );
    }
}

#[test]
fn a_pipe_is_busy_only_when_warps_queue_for_it() {
    let cases = [
        (Rule::Fp64Pipe, Fp64, "math_pipe_throttle"),
        (Rule::SpecialFunctionPipe, SpecialFunction, "mio_throttle"),
    ];
    for (rule, kind, throttle) in cases {
        only(
            &stalled(kind, (throttle, 3_000), ("short_scoreboard", 1_000)),
            rule,
        );
        silent(&stalled(kind, (throttle, 500), ("short_scoreboard", 3_500)));
    }
    silent(&stalled(Other, ("math_pipe_throttle", 8_000), ("wait", 0)));
}

#[test]
fn samples_that_cannot_carry_a_finding_give_none() {
    let loads = |symbol, waiting, running| {
        sampled(
            launched(symbol, MS, 1, |_| {}),
            GlobalLoad,
            &[],
            ("long_scoreboard", waiting),
            running,
        )
    };
    only(&loads("k", 110, 10), Rule::MemoryLatency);
    silent(&loads("k", 80, 10));
    // 45%, but the interval reaches below 40%.
    silent(&loads("k", 54, 66));
    silent(&loads("ncclDevKernel_AllReduce", 9_000, 10));

    let mut debug = loads("k", 9_000, 10);
    (debug.kernels[0].debug_info, debug.kernels[0].debug_forced) = (true, true);
    silent(&debug);
    assert!(
        withheld(&debug.kernels[0])
            .unwrap()
            .contains("--jit-info=lines")
    );
    assert!(crate::text(&debug, &Default::default()).contains("The stalls of k are not judged"));

    silent(&stalled(
        Barrier,
        ("warpgroup_arrive", 1_500),
        ("barrier", 6_000),
    ));
}

#[test]
fn a_grid_is_too_small_unless_it_is_brief_or_others_fill_the_gpu() {
    let grid = |blocks, duration_ns, streams| {
        launched("k", duration_ns, streams, |launch| {
            launch.grid = [blocks, 1, 1]
        })
    };
    let finding = only(&grid(33, MS, 1), Rule::SmallGrid);
    assert_eq!(
        (&*finding.evidence, finding.share),
        ("33 blocks for 132 SMs, for 1.00 ms a launch.", 0.75)
    );
    assert_eq!(only(&grid(33, MS, 2), Rule::SmallGrid).share, 0.5);
    silent(&grid(33, MS, 4));
    silent(&grid(128, MS, 1));
    silent(&grid(33, 5 * US, 1));
}

#[test]
fn low_occupancy_names_its_limit() {
    let with = |block, registers, shared_bytes, waiting| {
        let profile = launched("k", MS, 1, |launch| {
            (launch.grid, launch.block) = ([9_000, 1, 1], [block, 1, 1]);
            (launch.registers, launch.shared_bytes) = (registers, shared_bytes);
        });
        sampled(profile, Other, &[], ("wait", waiting), 10_000 - waiting)
    };
    for (profile, evidence) in [
        (
            with(256, 128, 0, 7_000),
            "With 128 registers a thread, an SM holds at most 16 of 64 warps",
        ),
        (
            with(128, 32, 100_000, 7_000),
            "With 100 kB of shared memory a block, an SM holds at most 8 of 64 warps",
        ),
    ] {
        let finding = only(&profile, Rule::LowOccupancy);
        assert!(finding.evidence.starts_with(evidence), "{finding:?}");
    }
    let mut few_blocks = with(32, 32, 0, 7_000);
    silent(&few_blocks);
    few_blocks.gpus[0].device.max_blocks_per_sm = 16;
    assert!(
        only(&few_blocks, Rule::LowOccupancy)
            .evidence
            .starts_with("With blocks of 32 threads")
    );
    silent(&with(256, 64, 0, 7_000));
    silent(&with(256, 128, 0, 3_000));
}

#[test]
fn a_gpu_that_was_not_described_gives_no_finding_about_its_size() {
    let profile = launched("k", MS, 1, |launch| launch.grid = [1, 1, 1]);
    let mut profile = sampled(profile, Other, &[], ("wait", 9_000), 1_000);
    assert_eq!(rules(&profile), [Rule::SmallGrid]);
    profile.gpus[0].device = Default::default();
    silent(&profile);
}
