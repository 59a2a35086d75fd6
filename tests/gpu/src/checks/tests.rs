//! Each check passes on a right report, and fails when one value in it is spoilt.

use anyhow::Result;
use serde_json::{Value, json};

use super::{counts::*, lines::*, times::*};
use crate::report::Report;
use crate::sources::{KNOWN, MATRIX_MUL, TRAIN};

fn row(source: &str, text: &str, samples: u64, stall: &str, caused: u64) -> Value {
    json!({
        "line": line_with(source, text).unwrap(), "text": text, "samples": samples,
        "caused_samples": caused, "stalls": { stall: samples, "selected": 1 },
        "inlined_at": [{ "line": line_with(KNOWN, "[math call]").unwrap() }],
    })
}

fn report_of(symbol: &str, lines: Value) -> Value {
    json!({
        "processes": [{ "complete": true }], "notes": [], "idle": null,
        "kernels": [{ "symbol": symbol, "launches": 1, "gpu_time_ns": 6000, "samples": 100, "lines": lines }],
    })
}

fn assert_tells_apart(
    check: impl Fn(&Report) -> Result<()>,
    right: &Value,
    spoilt: &[(&str, Value)],
) {
    let run = |json: Value| check(&serde_json::from_value(json).unwrap());
    run(right.clone()).unwrap();
    for (pointer, value) in spoilt {
        let mut wrong = right.clone();
        *wrong.pointer_mut(pointer).unwrap() = value.clone();
        assert!(run(wrong).is_err(), "{pointer} = {value} passes");
    }
}

#[test]
fn the_jit_sample_needs_its_launch_samples_line_and_text() {
    let right = report_of(
        "matrix_mul",
        json!([row(MATRIX_MUL, "dot += a_square", 60, "wait", 0)]),
    );
    let spoilt = [
        ("/kernels", json!([])),
        ("/kernels/0/launches", json!(2)),
        ("/kernels/0/gpu_time_ns", json!(null)),
        ("/kernels/0/samples", json!(99)),
        ("/kernels/0/samples", json!(null)),
        ("/kernels/0/lines/0/line", json!(1)),
        ("/kernels/0/lines/0/samples", json!(29)),
        ("/kernels/0/lines/0/text", json!(null)),
    ];
    assert_tells_apart(jit_sample, &right, &spoilt);
    assert_tells_apart(
        complete,
        &right,
        &[
            ("/processes", json!([])),
            ("/processes/0/complete", json!(false)),
        ],
    );
}

#[test]
fn hot_lines_need_their_inline_chain_stall_and_cause() {
    let math = report_of("inlined_math", json!([row(KNOWN, "[math]", 98, "wait", 0)]));
    assert_tells_apart(
        inlined_math,
        &math,
        &[("/kernels/0/lines/0/inlined_at", json!([]))],
    );

    let wrong_stall = ("/kernels/0/lines/0/stalls", json!({ "wait": 90 }));
    let conflict = report_of(
        "bank_conflict",
        json!([row(KNOWN, "[conflict]", 90, "mio_throttle", 0)]),
    );
    assert_tells_apart(bank_conflict, &conflict, std::slice::from_ref(&wrong_stall));

    let spoilt = [wrong_stall, ("/kernels/0/lines/1/caused_samples", json!(0))];
    let rows = [
        row(KNOWN, "[scattered use]", 90, "long_scoreboard", 0),
        row(KNOWN, "[scattered load]", 0, "wait", 90),
    ];
    assert_tells_apart(
        scattered_load,
        &report_of("scattered_load", json!(rows)),
        &spoilt,
    );
    let rows = [
        row(KNOWN, "[after barrier]", 90, "barrier", 0),
        row(KNOWN, "[barrier]", 0, "wait", 90),
    ];
    assert_tells_apart(
        uneven_barrier,
        &report_of("uneven_barrier", json!(rows)),
        &spoilt,
    );
}

#[test]
fn callers_idle_time_and_ranks_must_add_up() {
    let mut right = report_of("inlined_math", json!([]));
    let caller = |name, time_ns| json!({ "stack": [{ "function": name }], "launches": 5, "gpu_time_ns": time_ns });
    right["kernels"][0]["callers"] = json!([
        caller("known::modes::long_caller", 295),
        caller("known::modes::short_caller", 100)
    ]);
    right["kernels"][0]["ranks"] =
        json!([0, 1].map(|rank| json!({ "rank": rank, "launches": 5, "gpu_time_ns": 9 })));
    right["idle"] = json!([{ "stack": [{ "function": "keep_gpu_waiting" }], "idle_ns": 900 }]);

    let spoilt = [
        ("/kernels/0/callers/0/gpu_time_ns", json!(100)),
        ("/kernels/0/callers/1/launches", json!(4)),
    ];
    assert_tells_apart(|report| callers_at_three_to_one(report, 5), &right, &spoilt);
    let spoilt = [
        ("/idle", json!(null)),
        ("/idle/0/idle_ns", json!(790)),
        ("/idle/0/idle_ns", json!(2000)),
    ];
    assert_tells_apart(|report| idle_blame(report, 1000), &right, &spoilt);
    let spoilt = [
        ("/kernels/0/ranks/1/rank", json!(0)),
        ("/kernels/0/ranks/1/gpu_time_ns", json!(null)),
    ];
    assert_tells_apart(|report| every_rank_is_timed(report, 2, 5), &right, &spoilt);
}

#[test]
fn training_needs_stalls_and_all_three_lines() {
    let kernels = ["[forward]", "[forward]", "[forward]", "[backward]", "[optimizer]"].map(|tag| {
        let stack = json!([{ "file": "/packed/train.py", "line": line_with(TRAIN, tag).unwrap() }]);
        json!({ "symbol": "k", "launches": 1, "stalls": { "wait": 1 }, "callers": [{ "stack": stack, "launches": 1 }] })
    });
    let right = json!({ "processes": [], "notes": [], "kernels": kernels });
    let overflow = json!([{ "code": "sampler_overflow", "message": "" }]);
    assert_tells_apart(
        training_has_stalls,
        &right,
        &[("/kernels/0/stalls", json!(null)), ("/notes", overflow)],
    );
    assert_tells_apart(
        training_lines,
        &right,
        &[("/kernels/3/callers/0/stack/0/file", json!("torch/graph.py"))],
    );
}

#[test]
fn overhead_is_judged_by_medians() {
    assert_eq!(round_us("lines: 2129.5 us/round\n").unwrap(), 2129.5);
    assert!(round_us("").is_err());
    assert!(at_most_one_percent_slower([100.0; 5], [100.9, 500.0, 100.0, 100.9, 100.0]).is_ok());
    assert!(at_most_one_percent_slower([100.0; 5], [101.1, 101.1, 101.1, 90.0, 90.0]).is_err());
}

#[test]
fn dram_bandwidth_must_match_bytes_over_time() {
    let mut right = report_of("copy", json!([]));
    right["kernels"][0]["gpu_counters"] =
        json!({ "dram_read_bytes_per_s": 5.2e8, "dram_write_bytes_per_s": 5e8 });
    let written = "/kernels/0/gpu_counters/dram_write_bytes_per_s";
    assert_tells_apart(
        |report| dram_bandwidth(report, "copy", 6000),
        &right,
        &[
            (written, json!(3e8)),
            (written, Value::Null),
            ("/kernels/0/gpu_counters", Value::Null),
        ],
    );
}

#[test]
fn twins_need_their_own_counts_and_lines() {
    let mut right = report_of("twin", json!([row(KNOWN, "[math]", 60, "wait", 0)]));
    let mut second = right["kernels"][0].clone();
    second["launches"] = json!(3);
    right["kernels"].as_array_mut().unwrap().insert(0, second);
    let spoilt = [
        ("/kernels/0/launches", json!(4)),
        ("/kernels/1/lines", json!([])),
        ("/kernels/1/symbol", json!("other")),
    ];
    assert_tells_apart(
        |report| twins_are_told_apart(report, "twin", [1, 3]),
        &right,
        &spoilt,
    );
}

#[test]
fn a_framework_needs_samples_its_kind_of_lines_and_its_script() {
    let mut right = report_of("spin", json!([]));
    right["kernels"][0]["line_kind"] = json!("source");
    right["kernels"][0]["callers"] = json!([{ "launches": 1, "stack": [{ "file": "/a/job.py" }] }]);
    let spoilt = [
        ("/kernels/0/samples", json!(0)),
        ("/kernels/0/line_kind", json!("ptx")),
        ("/kernels/0/callers/0/stack/0/file", json!("other.py")),
    ];
    assert_tells_apart(
        |report| longest_kernel_has_lines_and_caller(report, "source", "job.py"),
        &right,
        &spoilt,
    );
}

#[test]
fn only_migrations_count_as_migrated() {
    let mut right = report_of("none", json!([]));
    right["transfers"] = json!([{ "kind": "migration host to device", "bytes": 100 }]);
    let spoilt = [
        ("/transfers/0/kind", json!("memset")),
        ("/transfers/0/bytes", json!(99)),
        ("/transfers/0/bytes", json!(401)),
    ];
    assert_tells_apart(|report| migrated(report, 100), &right, &spoilt);
}
