//! A folder of traces.

use serde_json::{Value, json};

use super::made::{Trace, gzip, save, training};
use crate::harness::{Report, Run, Sandbox};

fn ranks(report: &Report) -> Value {
    let row = |rank: &Value| json!([rank["rank"], rank["launches"]]);
    report.rows("ranks").iter().map(row).collect()
}

fn job() -> Sandbox {
    let sandbox = Sandbox::new();
    save(&sandbox, "job/b.json", Trace::rank(0, 2).trained().text());
    save(
        &sandbox,
        "job/a.json.gz",
        gzip(Trace::rank(1, 2).trained().text()),
    );
    sandbox
}

#[test]
fn each_trace_is_a_rank_with_its_own_gpu() {
    let sandbox = job();
    let report = sandbox.report(&["job"]);
    assert_eq!(ranks(&report), json!([[0, 20], [1, 20]]));
    assert_eq!(report.0["communication"]["exposed_ns"], 2 * 600_000);
    assert_eq!(report.0["summary"]["busy_ns"], 2 * 3_040_000);
    assert!(!report.has_note("missing_ranks") && !report.has_note("several_jobs"));
    assert_eq!(
        ranks(&sandbox.report(&["job/b.json", "job/a.json.gz"])),
        ranks(&report)
    );
    assert_eq!(
        ranks(&sandbox.report(&["job", "--rank", "1"])),
        json!([[1, 20]])
    );
    let alone = sandbox.report(&["job/b.json"]);
    assert!(
        alone
            .note("missing_ranks")
            .contains("a folder with the traces")
    );
    assert_eq!(std::fs::read_dir(sandbox.path("job")).unwrap().count(), 2);
}

#[test]
fn a_trace_beside_its_packed_copy_counts_once() {
    let sandbox = job();
    save(
        &sandbox,
        "job/b.json.gz",
        gzip(Trace::rank(0, 2).trained().text()),
    );
    assert_eq!(ranks(&sandbox.report(&["job"])), json!([[0, 20], [1, 20]]));
}

#[test]
fn the_cycles_of_one_process_add_up_without_the_time_between_them() {
    let (sandbox, mut later) = (Sandbox::new(), Trace::new());
    later.zero_us = 60_000_000;
    save(&sandbox, "log/first.json", training());
    save(&sandbox, "log/second.json", later.trained().text());
    let (one, both) = (
        sandbox.report(&["log/first.json"]),
        sandbox.report(&["log"]),
    );
    for field in ["launches", "busy_ns", "idle_ns"] {
        let single = one.0["summary"][field].as_u64().unwrap();
        assert_eq!(both.0["summary"][field], 2 * single, "{field}");
    }
    assert!(!both.has_note("several_jobs"));
}

#[test]
fn a_rank_that_a_trace_does_not_give_is_taken_from_its_name() {
    let (sandbox, mut other) = (Sandbox::new(), Trace::new());
    other.pid = 99;
    let other = other.trained().text();
    for (name, text) in [
        ("named/rank-0.pt.trace.json", &training()),
        ("named/trace_rank3.json", &other),
        ("unnamed/before.json", &training()),
        ("unnamed/after.json", &other),
    ] {
        save(&sandbox, name, text);
    }
    assert_eq!(
        ranks(&sandbox.report(&["named"])),
        json!([[0, 20], [3, 20]])
    );
    let unnamed = sandbox.report(&["unnamed"]);
    assert!(unnamed.note("several_jobs").contains("gpuprof diff"));
}

#[test]
fn what_is_left_out_of_a_folder_is_named() {
    let sandbox = job();
    save(&sandbox, "job/config.json", "{\"lr\": 0.1}");
    save(&sandbox, "job/cut.json", &training()[..3_000]);
    save(&sandbox, "job/train.log", "loss 0.3");
    let report = sandbox.report(&["job"]);
    assert_eq!(ranks(&report), json!([[0, 20], [1, 20]]));
    assert!(report.note("not_a_trace").contains("config.json"));
    assert!(report.note("unreadable_file").contains("cut.json"));

    save(&sandbox, "none/config.json", "{\"lr\": 0.1}");
    let ran = sandbox.gpuprof(&["report", "none"]).run();
    assert!(ran.status.code() == Some(2) && ran.stderr.contains("torch.profiler traces"));
}
