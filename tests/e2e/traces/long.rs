//! Traces whose names never repeat.

use serde_json::json;

use super::made::{Trace, report_of, row};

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
