//! What the report of a trace says, and what it says is missing.

use serde_json::{Value, json};

use super::made::{GEMM, NCCL, STEPS, Trace, report_of, row, training};

#[test]
fn gpu_work_is_exact() {
    let report = report_of(training());
    let summary = &report.0["summary"];
    assert_eq!(summary["launches"], 5 * STEPS);
    assert_eq!(summary["kernel_time_ns"], 840_000 * STEPS);
    assert_eq!(summary["busy_ns"], 760_000 * STEPS);
    let gemm = report.kernel(GEMM);
    assert_eq!(
        json!([
            gemm["grid"],
            gemm["block"],
            gemm["registers"],
            gemm["samples"]
        ]),
        json!([[162, 1, 1], [128, 1, 1], 32, null])
    );
    let copy = &report.rows("transfers")[0];
    assert_eq!(copy["bytes"], 4096 * STEPS);
    assert!(copy["kind"].as_str().unwrap().contains("host to device"));
    assert_eq!(report.rows("gpus")[0]["name"], "NVIDIA A100-SXM4-80GB");
    assert_eq!(report.0["start_unix_ns"], 1_704_000_000_000_000_000_u64);
}

#[test]
fn steps_and_collectives_come_from_their_events() {
    let report = report_of(training());
    let phase = &report.rows("phases")[0];
    assert_eq!(
        json!([
            phase["steps"],
            phase["first_step"],
            phase["step_ns"]["median"]
        ]),
        json!([STEPS, 10, 1_000_000])
    );
    let communication = &report.0["communication"];
    assert_eq!(communication["exposed_ns"], 150_000 * STEPS);
    let collective = &communication["collectives"][0];
    assert_eq!(
        json!([
            collective["operation"],
            collective["bytes"],
            collective["ranks"]
        ]),
        json!(["all-reduce", 4096, 2])
    );
    assert_eq!(
        report.kernel(NCCL)["name"],
        "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
    );
}

#[test]
fn work_goes_to_its_python_line_also_from_the_autograd_thread() {
    let report = report_of(training());
    let time_ns = |label| row(&report, "call_sites", "label", label)["gpu_time_ns"].clone();
    assert_eq!(time_ns("forward (net.py:7)"), 250_000 * STEPS);
    assert_eq!(time_ns("learn (train.py:30)"), 550_000 * STEPS);
    let steps = row(&report, "ranges", "name", "ProfilerStep");
    assert_eq!(steps["launches"], 5 * STEPS);
}

#[test]
fn idle_time_goes_to_the_code_that_the_host_was_in() {
    let mut trace = Trace::new();
    trace.launch(0, "first", (20, 80));
    trace.host("python_function", "data.py(3): load", (15, 50_000), "");
    trace.launch(50_020, "second", (50_040, 80));
    let report = report_of(trace.text());
    let idle = &report.rows("idle")[0];
    assert_eq!(
        json!([idle["cause"], idle["stack"][0]["function"]]),
        json!(["host_code", "load"])
    );
    assert!(idle["idle_ns"].as_u64() > Some(49_000_000));
}

#[test]
fn without_python_stacks_the_time_between_operators_is_named() {
    let mut trace = Trace::new();
    for start_us in [0, 50_000] {
        trace.operator("aten::relu", (start_us, 30), json!([[8]]));
        trace.launch(start_us + 5, "k", (start_us + 20, 80));
    }
    let report = report_of(trace.text());
    let idle = &report.rows("idle")[0];
    assert_eq!(idle["stack"][0]["function"], "<between operators>");
}

#[test]
fn a_long_wait_before_the_first_work_is_not_judged_and_says_so() {
    let mut trace = Trace::new();
    trace.host("python_function", "data.py(3): load", (0, 880), "");
    trace.launch(885, "k", (900, 100));
    let report = report_of(trace.text());
    assert_eq!(report.0["summary"]["idle_ns"], 0);
    assert!(report.note("trace_around_work").starts_with("90% of"));
}

#[test]
fn a_graph_replay_has_all_its_kernels_and_a_capture_loses_none() {
    let mut trace = Trace::new();
    trace.call("cudaStreamBeginCapture", (0, 5));
    trace.call("cudaLaunchKernel", (10, 5));
    trace.call("cudaStreamEndCapture", (20, 5));
    trace.host("python_function", "serve.py(9): decode", (30, 50), "");
    trace.call("cudaGraphLaunch", (40, 20));
    trace.kernel("a", 7, (100, 10));
    trace.kernel("b", 7, (110, 10));
    let report = report_of(trace.text());
    assert_eq!(report.kernel("b")["configs"][0]["in_graph"], true);
    assert_eq!(report.rows("call_sites")[0]["launches"], 2);
    assert!(!report.has_note("trace_without_kernel"));
}

fn codes(text: &str) -> Vec<Value> {
    let report = report_of(text);
    let codes = report.rows("notes").iter().map(|note| note["code"].clone());
    let of_traces = |code: &Value| code.as_str().unwrap().contains("trace");
    codes.filter(of_traces).collect()
}

#[test]
fn a_whole_trace_is_only_told_what_no_trace_has() {
    assert_eq!(codes(&training()), ["imported_trace"]);
    let report = report_of(training());
    assert!(report.note("imported_trace").contains("no PC samples"));
    assert!(report.0["sampling"]["samples"].is_null() && report.0["memory"].is_null());
}

#[test]
fn each_lack_has_its_note() {
    for (code, words, old, new) in [
        ("trace_options", "record_shapes", "Input Dims", "Other"),
        ("trace_options", "with_stack", "python_function", "other"),
        ("trace_options", "ProfilerActivity.CPU", "cpu_op", "other"),
        (
            "trace_without_launch",
            "4 of 20 kernels",
            "cudaLaunchKernelExC",
            "other",
        ),
        (
            "trace_without_kernel",
            "20 launches",
            "\"kernel\"",
            "\"other\"",
        ),
        (
            "trace_without_registers",
            "20 of 20",
            "registers per",
            "other",
        ),
        (
            "trace_unread_work",
            "4 device events",
            "gpu_memcpy",
            "mtia_ccp_events",
        ),
        ("trace_untimed", "4 host events", "345.000", "-1"),
        (
            "trace_several_processes",
            "each rank's own",
            "\"pid\": 41, \"tid\": 57",
            "\"pid\": 9, \"tid\": 57",
        ),
    ] {
        let report = report_of(training().replace(old, new));
        assert!(report.note(code).contains(words), "{}", report.note(code));
    }
    let on_cpu = (training().replace("\"kernel\"", "\"other\"")).replace("gpu_memcpy", "other");
    assert_eq!(codes(&on_cpu), ["imported_trace", "trace_without_gpu"]);
}

#[test]
fn a_time_of_zero_does_not_stretch_the_trace() {
    let whole = report_of(training());
    let text = training().replace("4000000001100.000", "0.000");
    let report = report_of(text);
    assert_eq!(report.0["wall_ns"], whole.0["wall_ns"]);
    assert_eq!(report.kernel(GEMM)["untimed_launches"], 1);
    assert!(report.has_note("trace_untimed"));
}
