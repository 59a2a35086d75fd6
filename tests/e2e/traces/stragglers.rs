//! Who waits for whom, in a folder of traces.

use serde_json::json;

use super::made::{GEMM, NCCL, Trace, save};
use crate::harness::Sandbox;

/// Rank 1 spends 500 µs of each step in code that the trace says nothing of. Its clock is far ahead.
fn rank(rank: u64, steps: u64) -> Trace {
    let mut trace = Trace::rank(rank, 3);
    trace.zero_us = 1_000 + u64::from(rank == 1) * 7_000_000;
    if rank == 0 {
        trace.kernel(NCCL, 20, (0, 5));
    }
    for step in 0..steps {
        let arrived_us = if rank == 1 { 800 } else { 300 };
        trace.host(
            "user_annotation",
            &format!("ProfilerStep#{step}"),
            (10, 980),
            "",
        );
        trace.launch(20, GEMM, (100, 200));
        let sizes = r#""Collective name": "allreduce", "In msg nelems": 250000, "Out msg nelems": 250000, "Group size": 3, "dtype": "Float", "Process Group Name": "0""#;
        trace.host("cpu_op", "record_param_comms", (arrived_us - 30, 25), sizes);
        trace.call("cudaLaunchKernelExC", (arrived_us - 20, 10));
        trace.kernel(NCCL, 20, (arrived_us, 900 - arrived_us));
        trace.zero_us += 1_000;
    }
    trace
}

#[test]
fn the_late_rank_is_found_whatever_the_clocks_and_the_edges_of_the_traces() {
    let sandbox = Sandbox::new();
    for (number, steps) in [(0, 10), (1, 10), (2, 11)] {
        save(
            &sandbox,
            &format!("job/{number}.json"),
            rank(number, steps).text(),
        );
    }
    let report = sandbox.report(&["job"]);
    let waits: Vec<_> = (report.rows("ranks").iter().map(|it| &it["waiting_ns"])).collect();
    assert_eq!(json!(waits), json!([5_000_000, 0, 5_000_000]));
    let comparison = &report.0["rank_comparison"];
    let found = ["rank", "cause", "late_ns"].map(|field| &comparison["straggler"][field]);
    assert_eq!(json!(found), json!([1, "host", 500_000]));
    assert!(comparison["not_compared"].is_null());
}
