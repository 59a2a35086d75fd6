//! Traces that the real PyTorch writes, on the CPU.

use super::made::row;
use crate::harness::{Run, Sandbox, in_tests};
use crate::nvtx::tools;

#[test]
#[ignore = "needs PyTorch: run tests/run-heavy"]
fn both_of_its_exporters_are_read() {
    let sandbox = Sandbox::new();
    let mut python = sandbox.command(format!("{}/torch/bin/python", tools()));
    python.arg(in_tests("programs/write_traces.py")).succeeds();
    for trace in ["kineto.json", "python.json.gz", "tensorboard"] {
        let report = sandbox.report(&[trace]);
        assert_eq!(row(&report, "ranges", "name", "ProfilerStep")["count"], 3);
        // Kineto prints the quotes bare, or escaped, or as apostrophes, by its version.
        let mut ranges = report.rows("ranges").iter();
        let quoted = ranges.find(|range| range["name"].as_str().unwrap().contains("quoted"));
        assert_eq!(quoted.unwrap()["count"], 3);
        assert!(report.has_note("trace_without_gpu") && !report.has_note("trace_options"));
    }
}
