//! Awkward modules, graphs, timestamps and names.

use std::collections::BTreeSet;

use super::{provoke, total, unharmed};
use crate::harness::{Report, Run, Sandbox};

fn idle_ns(report: &Report) -> u64 {
    report
        .rows("idle")
        .iter()
        .map(|row| row["idle_ns"].as_u64().unwrap())
        .sum()
}

#[test]
fn samples_and_launches_go_to_the_right_one_of_500_builds() {
    let report = provoke("modules.c", &[], &[]);
    let mut lines = BTreeSet::new();
    for kernel in report.rows("kernels") {
        let line = kernel["lines"][0]["line"].as_u64().unwrap();
        assert_eq!(
            (&kernel["launches"], &kernel["gpu_time_ns"]),
            (&1.into(), &((100 + line) * 1000).into())
        );
        assert!(kernel["lines"].as_array().unwrap().len() == 1 && lines.insert(line));
    }
    assert_eq!(lines.len(), 500);
}

#[test]
fn builds_that_share_a_checksum_get_no_lines_rather_than_wrong_ones() {
    let report = provoke("modules.c", &[("STANDIN_OWN_CHECKSUM", "1")], &[]);
    assert!(report.has_note("ambiguous_build"));
    assert_eq!(total(&report, "tuned", "launches"), 500);
    for kernel in report.rows("kernels") {
        for line in kernel["lines"].as_array().into_iter().flatten() {
            let line = line["line"].as_u64().unwrap();
            assert_eq!(kernel["gpu_time_ns"], (100 + line) * 1000);
        }
    }
}

#[test]
fn builds_that_share_a_checksum_keep_their_samples_and_the_lines_that_they_agree_on() {
    let report = provoke("similar.c", &[("STANDIN_OWN_CHECKSUM", "1")], &[]);
    let lines = |kernel: &serde_json::Value| -> BTreeSet<u64> {
        let rows = kernel["lines"].as_array().unwrap().iter();
        rows.map(|row| row["line"].as_u64().unwrap()).collect()
    };
    assert_eq!(lines(report.kernel("chosen")), [7, 25].into());
    assert_eq!(total(&report, "tuned", "launches"), 40);
    let rows = report.rows("kernels").iter();
    let shared: Vec<_> = rows.filter(|kernel| kernel["launches"] != 1).collect();
    assert!(!shared.is_empty() && report.has_note("ambiguous_build"));
    for kernel in shared {
        assert_eq!(lines(kernel), [7].into());
    }
    assert!(!report.has_note("unsampled_kernels") && !report.has_note("cubin_missing"));
}

#[test]
fn a_graph_built_before_the_window_is_counted_exactly() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("hazards/graph.c", &[]);
    for options in [&["--capture=api"][..], &[]] {
        let (_, report) = unharmed(&sandbox, &[], options, &[&program]);
        for symbol in ["first", "second", "third"] {
            assert_eq!(
                (report.launches(symbol), &report.kernel(symbol)["line_kind"]),
                (1000, &"source".into())
            );
        }
        assert!(!report.has_note("lost_launches"), "{:#}", report.0["notes"]);
    }
}

#[test]
fn untraced_turns_of_a_conditional_node_are_not_the_hosts_fault() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("hazards/graph.c", &[]);
    let (_, report) = unharmed(
        &sandbox,
        &[("STANDIN_CONDITIONAL_TURNS", "8")],
        &["--capture=api"],
        &[&program],
    );
    assert!(report.has_note("conditional_graph"));
    let untraced_ns = report.rows("gpus")[0]["untraced_ns"].as_u64().unwrap();
    assert!(
        untraced_ns > idle_ns(&report),
        "{:#}\n{:#}",
        report.0["gpus"],
        report.0["idle"]
    );
}

#[test]
fn impossible_timestamps_count_as_launches_but_not_as_time() {
    for kind in ["zero", "reversed", "huge"] {
        let report = provoke(
            "spaced_launches.c",
            &[
                ("STANDIN_BAD_TIMES", kind),
                ("STANDIN_BAD_TIMES_EVERY", "4"),
            ],
            &[],
        );
        assert_eq!(
            (
                report.launches("work"),
                &report.kernel("work")["gpu_time_ns"]
            ),
            (20, &1_500_000.into()),
            "{kind}"
        );
        assert!(
            report.has_note("untimed") && report.0["wall_ns"].as_u64().unwrap() < 180_000_000_000
        );
    }
}

#[test]
fn a_kernel_that_starts_before_its_launch_keeps_its_caller() {
    let report = provoke("spaced_launches.c", &[("STANDIN_BAD_TIMES", "early")], &[]);
    let callers = &report.kernel("work")["callers"];
    let from_step = callers
        .as_array()
        .unwrap()
        .iter()
        .filter(|caller| caller["stack"].to_string().contains("\"step"));
    assert_eq!(
        from_step
            .map(|caller| caller["launches"].as_u64().unwrap())
            .sum::<u64>(),
        20
    );
    assert!(idle_ns(&report) <= report.0["wall_ns"].as_u64().unwrap());
}

#[test]
fn awkward_names_stay_distinct_and_stay_text() {
    let sandbox = Sandbox::new();
    let report = sandbox.profile("hazards/names.c", &[]);
    let names: BTreeSet<_> = report
        .rows("kernels")
        .iter()
        .map(|kernel| kernel["name"].as_str().unwrap())
        .collect();
    assert!(
        names.len() == 6 && names.iter().all(|name| name.len() < 300),
        "{names:?}"
    );
    for format in ["text", "json", "csv", "markdown"] {
        let output = sandbox
            .gpuprof(&["report", "--all", "--format", format])
            .succeeds()
            .stdout;
        assert!(!output.contains(['\u{1b}', '\u{7}', '\u{9b}']), "{format}");
    }
}
