//! Categories, floors and comparisons by step, in traces.

use serde_json::{Value, json};

use super::made::{Trace, report_of, save, training};
use crate::harness::{Run, Sandbox};

#[test]
fn a_step_has_its_categories_and_floors() {
    let report = report_of(training());
    let phase = &report.rows("phases")[0];
    let us = |value: &Value| value.as_u64().unwrap() / 1_000;
    let categories =
        ["gemm", "communication", "other", "idle"].map(|key| us(&phase["categories"][key]));
    assert_eq!(categories, [500, 250, 90, 240]);
    assert_eq!(us(&phase["overlap_ns"]), 100);
    assert_eq!(
        (us(&phase["gpu_floor_ns"]), us(&phase["host_floor_ns"])),
        (760, 655)
    );
}

/// `pause_us` lies between steps.
fn job(mut trace: Trace, steps: u64, pause_us: u64) -> String {
    for step in 0..steps {
        trace.step(step, 200);
        trace.zero_us += pause_us;
    }
    trace.text()
}

fn diff(sandbox: &Sandbox, words: &str) -> (Option<i32>, Value) {
    let mut command = sandbox.gpuprof(&["diff", "-f", "json"]);
    let ran = command.args(words.split(' ')).run();
    (ran.status.code(), ran.stdout.parse().unwrap())
}

#[test]
fn a_slower_host_fails_only_per_step_and_more_steps_only_without() {
    let sandbox = Sandbox::new();
    for (name, steps, pause_us) in [("old", 8, 0), ("slow", 8, 300), ("long", 12, 0)] {
        save(
            &sandbox,
            &format!("{name}.json"),
            job(Trace::new(), steps, pause_us),
        );
    }
    let (code, shown) = diff(&sandbox, "old.json slow.json");
    assert_eq!(
        (code, &shown["phases"][0]["changed_category"]),
        (Some(0), &json!("idle"))
    );
    let (code, gated) = diff(&sandbox, "old.json slow.json --per-step");
    assert_eq!(
        (code, &gated["failed_rules"]),
        (Some(1), &json!(["step_time"]))
    );
    assert_eq!(diff(&sandbox, "old.json long.json").0, Some(1));
    assert_eq!(diff(&sandbox, "old.json long.json --per-step").0, Some(0));
}

#[test]
fn some_ranks_of_a_job_compare_with_equally_many() {
    let sandbox = Sandbox::new();
    for rank in 0..2 {
        save(
            &sandbox,
            &format!("two/{rank}.json"),
            job(Trace::rank(rank, 8), 4, 0),
        );
    }
    let (code, alike) = diff(&sandbox, "two/0.json two/1.json");
    assert_eq!((code, &alike["warnings"]), (Some(0), &json!([])));
    assert_eq!(diff(&sandbox, "two two/1.json").0, Some(2));
}
