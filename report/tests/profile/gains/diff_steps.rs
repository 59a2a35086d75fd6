//! Comparing overlap and step times.

use gpuprof_report::diff::{Gate, Outcome, Settings, Trend, compare, report};
use gpuprof_report::model::Category;
use gpuprof_report::types::diff::Comparison;
use gpuprof_report::view;

use super::loops::{CALL, Loop};
use crate::{US, written};

const REDUCE: &str = "ncclDevKernel_AllReduce_Sum_f32_RING_LL";
const PLAIN: Settings = Settings {
    threshold: 0.05,
    per_launch: false,
    per_step: false,
};
const PER_STEP: Settings = Settings {
    per_step: true,
    ..PLAIN
};

fn diff(old: &Loop, new: &Loop, settings: Settings) -> Comparison {
    report(&compare(&old.load(), &new.load(), settings).unwrap())
}

fn codes(diff: &Comparison) -> Vec<&str> {
    diff.warnings.iter().map(|note| &*note.code).collect()
}

/// `second` runs on the given stream, and `gemm` on stream 1.
fn two_kernels(steps: u64, second: &'static str, stream: u32) -> Loop {
    Loop::of(steps, |run, _| {
        run.launch("gemm", 2_000)
            .launch_on(stream, second, 1_500)
            .sync();
    })
}

fn simple(steps: u64, host: u64, gemm: u64) -> Loop {
    Loop::of(steps, |run, _| {
        run.host(host)
            .launch("gemm", gemm)
            .launch("relu", 500)
            .sync();
    })
}

#[test]
fn lost_overlap_fails_by_busy_time_and_exposed_communication() {
    let (beside, after) = (two_kernels(20, REDUCE, 2), two_kernels(20, REDUCE, 1));
    let lost = diff(&beside, &after, PLAIN);
    assert_eq!(
        lost.failed_rules,
        [Gate::BusyTime, Gate::ExposedCommunication]
    );
    assert_eq!(
        lost.reason,
        "Above both 5% and the noise: GPU busy time +75%, exposed communication +30.0 ms. Work that overlapped now runs in turn."
    );
    let text =
        written(|out| view::markdown::write(&view::diff::document(&lost, Default::default()), out));
    let flagged = |row| {
        text.lines()
            .any(|line| line.starts_with(row) && line.contains("regression"))
    };
    assert_eq!(
        ["| GPU time", "| GPU busy", "| exposed"].map(flagged),
        [false, true, true]
    );
    assert_eq!(diff(&after, &beside, PLAIN).outcome, Outcome::NoRegression);
    assert_eq!(diff(&beside, &beside, PLAIN).outcome, Outcome::NoRegression);
    let tolerant = Settings {
        threshold: 0.8,
        ..PLAIN
    };
    assert_eq!(
        diff(&beside, &after, tolerant).failed_rules,
        [Gate::ExposedCommunication]
    );

    let computing = diff(
        &two_kernels(20, "relu", 2),
        &two_kernels(20, "relu", 1),
        PLAIN,
    );
    assert_eq!(computing.failed_rules, [Gate::BusyTime]);
    assert!(computing.exposed_communication.is_none());
}

#[test]
fn per_launch_scales_busy_time_and_exposed_communication_too() {
    let per_launch = Settings {
        per_launch: true,
        ..PLAIN
    };
    let (short, long) = (two_kernels(10, REDUCE, 1), two_kernels(30, REDUCE, 1));
    assert_eq!(diff(&short, &long, per_launch).failed_rules, []);
    assert_eq!(diff(&short, &long, PLAIN).outcome, Outcome::Regression);
    let lost = diff(&two_kernels(30, REDUCE, 2), &short, per_launch);
    assert_eq!(
        lost.failed_rules,
        [Gate::BusyTime, Gate::ExposedCommunication]
    );
}

#[test]
fn overlap_that_one_late_launch_lost_is_noise() {
    let late = Loop::of(8, |run, step| {
        run.launch("gemm", 2_000)
            .host(if step == 3 { 2_000 } else { 0 });
        run.launch_on(2, REDUCE, 1_500).sync();
    });
    let diff = diff(&two_kernels(8, REDUCE, 2), &late, PLAIN);
    assert_eq!(
        (diff.outcome, codes(&diff)),
        (Outcome::NoRegression, vec!["too_noisy"])
    );
}

#[test]
fn a_slower_host_is_shown_and_fails_only_per_step() {
    let (old, new) = (simple(20, 1_000, 2_000), simple(20, 2_000, 2_000));
    let shown = diff(&old, &new, PLAIN);
    let [phase] = &shown.phases[..] else {
        panic!("{:?}", shown.phases)
    };
    let step_ns = |host| ((host + CALL + 2_500) * US) as f64;
    assert_eq!(
        (phase.step_time.old_ns, phase.step_time.new_ns),
        (step_ns(1_000), step_ns(2_000))
    );
    assert_eq!(phase.changed_category, Some(Category::Idle));
    assert_eq!(
        (shown.outcome, phase.regressed),
        (Outcome::NoRegression, false)
    );

    let gated = diff(&old, &new, PER_STEP);
    assert_eq!(gated.failed_rules, [Gate::StepTime]);
    assert_eq!(
        gated.reason,
        "Above both 5% and the noise: step time +29% (idle +1.00 ms)."
    );
}

#[test]
fn per_step_compares_runs_of_different_lengths() {
    let longer = diff(
        &simple(10, 1_000, 2_000),
        &simple(40, 1_000, 2_000),
        PER_STEP,
    );
    assert_eq!(
        (longer.outcome, codes(&longer)),
        (Outcome::NoRegression, vec![])
    );
    assert_eq!(longer.phases[0].changed_category, None);

    let shorter = diff(
        &simple(40, 1_000, 2_000),
        &simple(10, 1_000, 3_000),
        PER_STEP,
    );
    assert_eq!(shorter.failed_rules, [Gate::StepTime]);
    assert_eq!(shorter.phases[0].changed_category, Some(Category::Gemm));

    // The host's gain outweighs the kernel's loss.
    let traded = diff(&simple(10, 2_000, 2_000), &simple(10, 500, 2_500), PER_STEP);
    assert_eq!(traded.outcome, Outcome::NoRegression);
    assert_eq!(traded.phases[0].changed_category, Some(Category::Idle));
}

#[test]
fn a_pause_in_some_steps_fails_by_the_mean_and_one_pause_is_noise() {
    let pausing = |every: u64| {
        Loop::of(90, move |run, step| {
            let pause = if step % every == every - 1 {
                20_000 / (90 / every) * 2
            } else {
                0
            };
            run.host(1_000 + pause)
                .launch("gemm", 2_000)
                .launch("relu", 500)
                .sync();
        })
    };
    let often = diff(&simple(90, 1_000, 2_000), &pausing(4), PER_STEP);
    assert_eq!(often.phases[0].step_time.trend, Trend::NoChange);
    assert!(
        often.reason.contains(": mean step time +"),
        "{}",
        often.reason
    );
    let once = diff(&simple(90, 1_000, 2_000), &pausing(50), PER_STEP);
    assert_eq!(
        (once.outcome, codes(&once)),
        (Outcome::NoRegression, vec!["too_noisy"])
    );
}

#[test]
fn phases_pair_by_their_kernels() {
    let phases = |names: &[(&'static str, u64)]| {
        let mut run = Loop::new();
        for (first, &(name, time)) in (0..).step_by(20).zip(names) {
            run.steps(first..first + 20, |run, _| {
                _ = run.launch(name, time).launch(name, time).sync()
            });
        }
        run
    };
    let old = phases(&[("prepare", 200), ("solve", 1_000)]);
    let alone = diff(&old, &phases(&[("solve", 1_200)]), PER_STEP);
    assert_eq!(
        (&*alone.phases[0].title, alone.phases.len()),
        ("Phase 2 → 1", 1)
    );
    assert_eq!(
        (alone.outcome, codes(&alone)),
        (Outcome::Regression, vec!["unpaired_phases"])
    );
    let without = diff(&old, &phases(&[("prepare", 200)]), PER_STEP);
    assert_eq!(without.outcome, Outcome::CannotCompare);
}

#[test]
fn per_step_names_lost_overlap_where_no_category_grew() {
    let lost = diff(
        &two_kernels(20, REDUCE, 2),
        &two_kernels(10, REDUCE, 1),
        PER_STEP,
    );
    assert!(
        lost.reason.ends_with("step time +75% (overlap -1.50 ms)."),
        "{}",
        lost.reason
    );
    assert_eq!(lost.phases[0].changed_category, None);
}

#[test]
fn a_category_whose_launches_differ_by_design_can_still_explain_a_change() {
    let run = |large| {
        Loop::of(8, move |run, _| {
            _ = run
                .launch("gemm", 1_000)
                .launch(REDUCE, 100)
                .launch(REDUCE, large)
                .sync()
        })
    };
    let slower = diff(&run(5_000), &run(6_000), PER_STEP);
    assert_eq!(
        slower.phases[0].changed_category,
        Some(Category::Communication)
    );
}

#[test]
fn a_trifle_is_listed_but_explains_nothing() {
    let run = |relu| {
        Loop::of(8, move |run, _| {
            _ = run.launch("gemm", 9_000).launch("relu", relu).sync()
        })
    };
    let phase = diff(&run(10), &run(20), PER_STEP).phases.remove(0);
    assert_eq!(
        (phase.categories[0].category, phase.changed_category),
        (Category::Elementwise, None)
    );
}

#[test]
fn per_step_needs_steps() {
    let mut once = Loop::new();
    once.launch("gemm", 1_000).sync();
    let (old, new) = (simple(10, 0, 1_000).load(), once.load());
    let error = compare(&old, &new, PER_STEP).unwrap_err().to_string();
    assert!(
        error.contains("the new profile has no steady steps"),
        "{error}"
    );
    assert!(compare(&old, &new, PLAIN).unwrap().phases.is_empty());
}
