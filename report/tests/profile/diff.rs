//! Comparing two profiles.

use gpuprof_record::resolved::SourceState;
use gpuprof_record::{CubinCrc, Direction, Record, Work};
use gpuprof_report::diff::{
    Diff, LineMatch, Outcome, Outcome::*, Settings, Trend, compare, report,
};
use gpuprof_report::model::{JitInfo, Profile};
use gpuprof_report::synthetic::Recording;
use gpuprof_report::view;

use crate::lines::{SOURCE, recorded, truth_cu};
use crate::{MS, US, written};

/// Each entry is a kernel and the times of its launches in µs, from a call site of its own.
fn recording(kernels: &[(&str, &[u64])]) -> Recording {
    let (mut run, mut now) = (Recording::new(1), MS);
    for (index, (symbol, times_us)) in kernels.iter().enumerate() {
        let (site, shape) = (
            run.launch_site(&[&format!("caller{index}")]),
            run.kernel(symbol),
        );
        for us in *times_us {
            run.launch(site, shape, now, us * US);
            now += us * US;
        }
    }
    run.end(now + 100 * MS).clone()
}

fn run(kernels: &[(&str, &[u64])]) -> Profile {
    recording(kernels).load()
}

fn diff<'a>(old: &'a Profile, new: &'a Profile) -> Diff<'a> {
    compare(old, new, Settings::default()).unwrap()
}

fn codes(diff: &Diff) -> String {
    diff.warnings
        .iter()
        .map(|note| &*note.code)
        .collect::<Vec<_>>()
        .join(" ")
}

/// With the warnings' codes.
#[track_caller]
fn expect(old: &Profile, new: &Profile, outcome: Outcome, warnings: &str) {
    let diff = diff(old, new);
    assert_eq!((diff.outcome, &*codes(&diff)), (outcome, warnings));
}

#[test]
fn a_regression_is_beyond_both_the_threshold_and_the_noise() {
    let steady = |us| run(&[("k", &[us; 10])]);
    expect(&steady(1_000), &steady(1_060), Regression, "");
    expect(&steady(1_000), &steady(1_040), NoRegression, "");
    expect(&steady(1_000), &steady(500), NoRegression, "");
    let trend = |us| {
        diff(&steady(1_000), &steady(us)).kernels[0]
            .mean
            .unwrap()
            .trend()
    };
    assert_eq!(
        [900, 1_003, 1_040].map(trend),
        [Trend::Faster, Trend::NoChange, Trend::Slower]
    );

    let noisy = |by: u64| run(&[("k", &[600, 1_400, 800, 1_200, 1_000].map(|us| us + by))]);
    expect(&noisy(0), &noisy(100), NoRegression, "too_noisy");
    expect(&noisy(0), &noisy(900), Regression, "");
}

#[test]
fn a_single_launch_is_given_a_margin() {
    let once = |us| run(&[("k", &[us])]);
    expect(&once(100), &once(110), NoRegression, "too_noisy");
    expect(&once(100), &once(125), Regression, "");
}

#[test]
fn callers_that_differ_from_each_other_are_not_noise() {
    let mixed = |percent: u64| run(&[("k", &[30 * percent; 10]), ("k", &[10 * percent; 10])]);
    expect(&mixed(100), &mixed(108), Regression, "");
}

#[test]
fn a_kernel_fails_the_comparison_from_a_hundredth_of_the_time() {
    let with = |us| run(&[("main", &[10_000; 5]), ("side", &[us; 5])]);
    expect(&with(150), &with(200), Regression, "");
    expect(&with(20), &with(80), NoRegression, "");
    expect(&with(20), &with(200), Regression, "");
}

#[test]
fn more_launches_raise_the_total_unless_that_is_meant() {
    let rounds = |rounds, us| run(&[("k", &vec![us; rounds])]);
    let (short, long) = (rounds(6, 100), rounds(21, 100));
    expect(&short, &long, Regression, "unlike_launch_counts");
    expect(&long, &short, NoRegression, "unlike_launch_counts");
    expect(&long, &rounds(6, 120), Regression, "unlike_launch_counts");
    let per_launch = |new| {
        compare(
            &short,
            new,
            Settings {
                per_launch: true,
                ..Settings::default()
            },
        )
        .unwrap()
        .outcome
    };
    let extra = run(&[("k", &[100; 21]), ("extra", &[100; 21])]);
    assert_eq!(
        [per_launch(&long), per_launch(&extra)],
        [NoRegression, Regression]
    );
}

#[test]
fn new_copies_count_as_gpu_time() {
    let mut copying = recording(&[("k", &[1_000; 5])]);
    let old = copying.load();
    let site = copying.launch_site(&["upload"]);
    let copy = copying.shape(Work::Copy {
        direction: Direction::HostToDevice,
        pageable: true,
        bytes: 1 << 20,
    });
    expect(
        &old,
        &copying
            .launch(site, copy, 10 * MS, 2 * MS)
            .end(200 * MS)
            .load(),
        Regression,
        "",
    );
}

#[test]
fn kernels_are_paired_across_a_new_signature_and_the_rest_are_listed() {
    let old = run(&[("_Z5scalePf", &[100; 5]), ("gone", &[50; 5])]);
    let new = run(&[("_Z5scalePfi", &[100; 5]), ("fresh", &[50; 5])]);
    let json = serde_json::json!(report(&diff(&old, &new)));
    let mut rows: Vec<_> = json["kernels"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| format!("{} {}", row["name"], row["status"]).replace('"', ""))
        .collect();
    rows.sort();
    assert_eq!(rows, ["fresh new", "gone vanished", "scale matched"]);
    expect(
        &old,
        &run(&[("other", &[10; 5])]),
        NoRegression,
        "no_shared_kernels unpaired_phases",
    );
}

#[test]
fn all_builds_of_a_symbol_are_one_kernel() {
    let tuned = |builds: [(u64, u64); 2]| {
        let mut run = Recording::new(1);
        let site = run.launch_site(&["main"]);
        for (index, (crc, us)) in (0..).zip(builds) {
            let shape = run.kernel_with("k", |kernel| kernel.build = Some(CubinCrc(crc)));
            (0..5).for_each(|launch| {
                _ = run.launch(site, shape, (1 + index * 5 + launch) * MS, us * US)
            });
        }
        run.end(20 * MS).load()
    };
    let (old, new) = (tuned([(1, 100), (2, 300)]), tuned([(3, 100), (4, 400)]));
    let diff = diff(&old, &new);
    let [kernel] = &diff.kernels[..] else {
        panic!("{:?}", diff.kernels)
    };
    assert_eq!(
        (
            kernel.new.as_ref().unwrap().builds,
            kernel.mean.unwrap().rise(),
            kernel.regressed
        ),
        (2, Some(0.25), true)
    );
}

#[test]
fn missing_work_never_passes_nor_fails_the_total() {
    let whole = run(&[("k", &[100; 10])]);
    let cut = |us| {
        let mut cut = recording(&[("k", &[us; 5])]);
        cut.records.pop();
        cut.load()
    };
    let outcome = |old: &Profile, new: &Profile| diff(old, new).outcome;
    assert_eq!(
        [
            outcome(&whole, &cut(100)),
            outcome(&cut(100), &whole),
            outcome(&whole, &cut(150))
        ],
        [CannotCompare, CannotCompare, Regression]
    );
    assert!(codes(&diff(&whole, &cut(100))).contains("incomplete"));

    let mut lossy = recording(&[("k", &[100; 10])]);
    lossy.tally.launches_without_record = 5;
    expect(&whole, &lossy.load(), CannotCompare, "lost_launches");

    let mut untimed = recording(&[("k", &[100; 10]), ("slow", &[9_000])]);
    let last_ops = untimed
        .records
        .iter_mut()
        .rev()
        .find_map(|record| match record {
            Record::Ops(ops) => Some(ops),
            _ => None,
        });
    last_ops.unwrap().0[0].duration_ns = None;
    expect(&whole, &untimed.load(), CannotCompare, "untimed");

    let error = compare(&whole, &run(&[]), Settings::default()).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("the new profile has no timed kernel"),
        "{error}"
    );
}

#[test]
fn unlike_gpus_and_jit_modes_are_warned_of() {
    let steady = || run(&[("k", &[100; 5])]);
    let changed = |change: fn(&mut Profile)| {
        let mut profile = steady();
        change(&mut profile);
        profile
    };
    expect(
        &steady(),
        &changed(|new| new.gpus[0].device.name = "Other".into()),
        NoRegression,
        "unlike_gpus",
    );
    expect(
        &steady(),
        &changed(|new| new.processes[0].info.jit_info = JitInfo::Lines),
        NoRegression,
        "unlike_jit_modes",
    );
    let debug = changed(|new| new.kernels[0].debug_info = true);
    expect(&steady(), &debug, NoRegression, "unlike_jit_modes");
    expect(&debug, &debug, NoRegression, "debug_builds");
}

#[test]
fn lines_are_matched_by_text_past_an_inserted_one() {
    let with = |text: &[u8]| {
        recorded("lines")
            .source(SOURCE, text, SourceState::Saved)
            .load()
    };
    let (old, mut new) = (
        with(&truth_cu()),
        with(&[b"  __syncthreads();\n", &truth_cu()[..]].concat()),
    );
    for line in new.kernels.iter_mut().flat_map(|kernel| &mut kernel.lines) {
        line.place.line += 1;
    }
    for kernel in diff(&old, &new)
        .kernels
        .iter()
        .filter(|kernel| kernel.name != "scale<float, 2>")
    {
        assert_eq!(kernel.lines_matched_by, LineMatch::Text);
        assert!(kernel.lines.len() > 3);
        for line in &kernel.lines {
            assert_eq!(
                line.old.as_ref().unwrap().line + 1,
                line.new.as_ref().unwrap().line
            );
            assert_eq!(line.part.time.rise_ns(), 0.0);
        }
    }
    assert_eq!(
        diff(&old, &recorded("lines").load()).kernels[0].lines_matched_by,
        LineMatch::Number
    );
}

#[test]
fn two_real_runs_of_one_program_show_no_change_anywhere() {
    let (old, new) = (recorded("lines").load(), recorded("cupti-12.9").load());
    let diff = diff(&old, &new);
    assert_eq!((diff.outcome, diff.kernels.len()), (NoRegression, 6));
    for kernel in &diff.kernels {
        let parts = kernel
            .stalls
            .iter()
            .map(|stall| stall.part)
            .chain(kernel.lines.iter().map(|line| line.part));
        for change in parts.map(|part| part.time).chain(kernel.mean) {
            assert_eq!(
                change.trend(),
                Trend::NoChange,
                "{}: {change:?}",
                kernel.name
            );
        }
    }
}

#[test]
fn a_kernels_name_stays_text_in_every_format() {
    let name = "k\u{1b}]0;x\u{7}\u{9b}<b>|";
    let (old, new) = (run(&[(name, &[100; 5])]), run(&[(name, &[200; 5])]));
    let diff = diff(&old, &new);
    let document = view::diff::document(&report(&diff), view::Options { all: true });
    let markdown = written(|out| view::markdown::write(&document, out));
    assert!(
        markdown.contains("+100%") && !markdown.contains("<b>"),
        "{markdown}"
    );
    let text = written(|out| view::text::write(&document, 120, out));
    let json = written(|out| view::json::write_diff(&report(&diff), out));
    for shown in [markdown, text, json] {
        assert!(
            !shown.contains(['\u{7}', '\u{9b}']) && !shown.contains("\u{1b}]"),
            "{shown}"
        );
    }
}
