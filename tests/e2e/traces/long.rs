//! Traces that are long, or whose names never repeat.

use serde_json::json;

use super::made::{Trace, report_of, row, save};
use crate::harness::{Run, Sandbox};

/// Each step has 500 operators inside its mark and an annotation, and one kernel.
fn long(annotation: fn(u64) -> String, rows: fn(u64) -> u64) -> String {
    let mut trace = Trace::new();
    for step in 0..410 {
        let mark = format!("ProfilerStep#{step}");
        trace.host("user_annotation", &mark, (0, 2_000), "");
        trace.host("user_annotation", &annotation(step), (1, 1_900), "");
        for column in 0..500 {
            trace.operator(
                "aten::relu",
                (2 + 2 * column, 1),
                json!([[rows(step), column]]),
            );
        }
        trace.launch(1_500, "k", (1_520, 100));
        trace.zero_us += 2_000;
    }
    trace.text()
}

#[test]
fn step_numbers_are_the_first_to_go() {
    let report = report_of(long(|_| "layer 7".into(), |_| 8));
    assert!(
        report
            .note("trace_shortened_names")
            .contains("ProfilerStep marks")
    );
    assert_eq!(row(&report, "ranges", "name", "layer 7")["launches"], 410);
    assert_eq!(report.rows("phases")[0]["steps"], 410);
}

#[test]
fn shapes_are_the_last_to_go() {
    let report = report_of(long(|step| format!("request {step}"), |step| step));
    assert!(report.note("trace_shortened_names").contains("shapes"));
    assert_eq!(row(&report, "ranges", "name", "request N")["launches"], 410);
}

/// Its samples are over a minute apart, and the comparison of ranks cuts heavy samples into slices.
#[test]
fn a_rank_that_waits_for_months_fits_in_a_gigabyte() {
    let (sandbox, mut trace) = (Sandbox::new(), Trace::rank(0, 2).trained());
    trace.host("python_function", "a.py(1): wait", (0, 10_u64.pow(13)), "");
    save(&sandbox, "a.json", trace.text());
    let script = "ulimit -d 1000000; exec \"$GPUPROF_BIN\" report a.json";
    let mut report = sandbox.command("sh");
    report.args(["-c", script]).env("RAYON_NUM_THREADS", "2");
    assert!(report.succeeds().stdout.contains("20 launches"));
}
