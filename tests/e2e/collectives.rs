//! Collectives and the waits in them: NCCL imitated through NVIDIA's NVTX header, and real Open MPI.

use serde_json::{Value, json};

use crate::harness::{Report, Run, Sandbox, in_tests};
use crate::nvtx::header_flag;

fn imitated(sandbox: &Sandbox, options: &[&str], version: &str) -> Report {
    let program = sandbox.compile("nccl.c", &[&header_flag()]);
    let job =
        format!("for n in 0 1 2 3; do PMI_SIZE=4 PMI_RANK=$n {program} {version} & done; wait");
    (sandbox.record(options).args(["sh", "-c", &job]))
        .env("STANDIN_DEVICES", "4")
        .succeeds();
    sandbox.report(&[])
}

fn collectives(report: &Report) -> Value {
    let fields = [
        "operation",
        "communicator",
        "ranks",
        "bytes",
        "launches",
        "waiting_ns",
    ];
    let rows = report.0["communication"]["collectives"].as_array().unwrap();
    (rows
        .iter()
        .map(|row| json!(fields.map(|field| &row[field]))))
    .collect()
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn nccl_s_payloads_give_the_bytes_and_the_communicator() {
    let report = imitated(&Sandbox::new(), &["--no-pc-sampling"], "new");
    assert_eq!(
        collectives(&report),
        json!([
            ["all-reduce", "0xabc", 4, 1_000_000, 80, 120_000_000],
            ["all-gather", null, 2, 4000, 80, 0]
        ])
    );
    assert_eq!(report.0["slowest_rank"], 2);
    assert!(!report.has_note("nvtx_left_open") && !report.has_note("nvtx_unbalanced"));
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn an_older_nccl_gives_the_bytes_alone_and_the_flag_changes_the_table() {
    let sandbox = Sandbox::new();
    let options = ["--no-pc-sampling", "--communication", "compute=Generic"];
    let report = imitated(&sandbox, &options, "old");
    let all_reduce = json!(["all-reduce", null, null, 1_000_000, 80, 120_000_000]);
    assert_eq!(collectives(&report), json!([all_reduce]));
    let later = sandbox.report(&["--communication", "generic"]);
    assert_eq!(collectives(&later)[1][0], "all-gather");
    let refused = sandbox
        .gpuprof(&["report", "--communication", "sum=x"])
        .run();
    assert!(refused.stderr.contains("KIND is all-reduce"));
}

/// Load makes the sleep longer, and so the wait too.
#[test]
#[ignore = "needs Open MPI: run tests/run-heavy"]
fn the_rank_that_sleeps_is_the_one_that_the_others_wait_for() {
    let sandbox = Sandbox::new();
    (sandbox.standin("mpicc").args(["-g", "-o", "slow_host"]))
        .arg(in_tests("programs/slow_host.c"))
        .arg("-lcuda")
        .succeeds();
    let mpirun = [
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        "-n",
        "2",
    ];
    (sandbox.record(&mpirun).arg("./slow_host"))
        .env("STANDIN_DEVICES", "2")
        .succeeds();
    let report = sandbox.report(&[]);
    let finding = report.rows("findings").iter().find(|it| it["rank"] == 1);
    assert_eq!(finding.expect("no straggler")["function"], "pack_halo");
    assert_eq!(report.0["slowest_rank"], 1);
}
