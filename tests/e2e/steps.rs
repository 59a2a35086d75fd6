//! The steps of real H100 runs. Their GPU times are the tape's, however fast the replay is.

use serde_json::{Value, json};

use crate::harness::{Run, Sandbox};

fn replayed(recording: &str) -> (Value, String) {
    let sandbox = Sandbox::new();
    sandbox.replay(recording).succeeds();
    let summary = sandbox.gpuprof(&["report"]).succeeds().stdout;
    (sandbox.report(&[]).0, summary)
}

/// Each phase's steps, launches in a step, median in microseconds and bound.
fn phases(report: &Value) -> Value {
    let row = |phase: &Value| {
        let median_us = phase["step_ns"]["median"].as_u64().unwrap() / 1000;
        json!([
            phase["steps"],
            phase["launches_per_step"],
            median_us,
            phase["bound"]
        ])
    };
    report["phases"]
        .as_array()
        .unwrap()
        .iter()
        .map(row)
        .collect()
}

#[test]
fn training_at_two_sizes_has_two_phases() {
    let (report, summary) = replayed("train.tar.xz");
    assert_eq!(
        phases(&report),
        json!([[7, 330, 27_986, "gpu"], [7, 310, 16_561, "launches"]])
    );
    assert_eq!(report["phases"][1]["findings"][0]["rule"], "tiny_kernels");
    // Each size's first step makes the optimizer's state, and loads code.
    assert_eq!(report["steady"]["warm_up"]["launches"], 547 + 527);
    assert_eq!(
        (&report["verdict"]["bound"], &report["summary"]["launches"]),
        (&json!("gpu"), &json!(5554))
    );
    assert!(
        summary.contains("Steps: inferred from the launches, in 2 phases."),
        "{summary}"
    );
}

#[test]
fn the_first_sentence_is_about_the_steady_state() {
    let (report, summary) = replayed("triton");
    assert_eq!(phases(&report)[0][0], 200);
    let first = summary.lines().nth(1).unwrap();
    assert!(
        first.starts_with("Bound by the GPU. In the steady state a step takes 181 µs"),
        "{summary}"
    );
    assert_eq!(summary.matches("\nWarm-up: ").count(), 1, "{summary}");
}

#[test]
fn a_graphs_launch_is_a_step_and_so_is_a_round_of_streams() {
    for (recording, steps, launches) in [("graph", 21, 50), ("streams", 20, 4)] {
        let found = phases(&replayed(recording).0);
        assert_eq!(
            json!([found[0][0], found[0][1], found[1]]),
            json!([steps, launches, null])
        );
    }
}
