//! Every format's totals equal the report's, for runs of many kinds.

use gpuprof_record::{Op, Record, Series};
use gpuprof_report::synthetic::Recording;

use super::{
    FORMATS, assert_all_agree, export, folded, job, number, parquet, perfetto, pprof, sums,
};
use crate::harness::{GPUPROF, Run, Sandbox, in_tests};

#[test]
#[ignore = "needs the exports' readers: run tests/run-heavy"]
fn recordings_of_an_h100() {
    let rule = format!("/src/samples={}", in_tests("recordings/src").display());
    for recording in [
        "lines",
        "serialized",
        "graph",
        "streams",
        "jit-ptx",
        "jit-off",
        "triton",
        "train.tar.xz",
    ] {
        println!("{recording}");
        let sandbox = Sandbox::new();
        sandbox
            .replay(recording)
            .args(["--source-map", &rule])
            .succeeds();
        assert_all_agree(&sandbox, &[]);
    }
}

#[test]
#[ignore = "needs the exports' readers: run tests/run-heavy"]
fn a_job_one_of_its_ranks_and_one_of_its_ranges() {
    let sandbox = job(&[]);
    for (selection, launches) in [
        (&[][..], 24),
        (&["--rank", "1"], 12),
        (&["--range", "forward"], 24),
    ] {
        assert_eq!(
            assert_all_agree(&sandbox, selection).launches("large"),
            launches
        );
    }
}

#[test]
#[ignore = "needs the exports' readers: run tests/run-heavy"]
fn launches_without_times_or_stacks() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("workloads.c", &[]);
    sandbox
        .record(&["--stack-every", "7", &program, "long"])
        .envs([
            ("STANDIN_BAD_TIMES", "zero"),
            ("STANDIN_BAD_TIMES_EVERY", "10"),
        ])
        .succeeds();
    let report = assert_all_agree(&sandbox, &[]);
    assert_eq!(report.kernel("large")["untimed_launches"], 10);
    let slices = perfetto::read(&sandbox).slices;
    assert_eq!(
        slices
            .iter()
            .filter(|slice| slice.track.ends_with(", untimed"))
            .count(),
        10
    );
    assert!(folded::read(&sandbox)["[no host stack]"] > 0);
}

#[test]
#[ignore = "needs the exports' readers: run tests/run-heavy"]
fn ranks_with_one_pid_on_two_hosts_stay_apart() {
    let sandbox = Sandbox::new();
    for rank in 0..2 {
        let mut run = Recording::new(100);
        (run.process.rank, run.process.world_size) = (Some(rank), Some(2));
        (run.process.host, run.process.boot_id) = (format!("node{rank}"), format!("boot{rank}"));
        let (site, kernel) = (run.launch_site(&["main"]), run.kernel("work"));
        // The second starts while the first runs, as the branches of a graph do.
        run.launch(site, kernel, 1_000, 5_000)
            .launch(site, kernel, 2_000, 500 + u64::from(rank));
        run.end(10_000).write(&sandbox.path("profile"));
    }
    assert_all_agree(&sandbox, &[]);
    let trace = perfetto::read(&sandbox);
    assert_eq!(
        trace.processes,
        ["rank 0: app on node0", "rank 1: app on node1"]
    );
    let kernels = trace.slices.iter().filter(|slice| slice.is_on_gpu());
    assert_eq!(sums(kernels.map(|slice| (&slice.track, 1))).len(), 4);
}

/// As a server's requests are, when each has a range.
#[test]
#[ignore = "needs the exports' readers: run tests/run-heavy"]
fn hundreds_of_ranges_are_open_at_once() {
    let (sandbox, mut run) = (Sandbox::new(), Recording::new(1));
    let range = run.enter_range("request");
    for start_ns in 0..600 {
        run.range_span(range, start_ns, 500);
    }
    let (site, kernel) = (run.launch_site(&["main"]), run.kernel("work"));
    run.launch(site, kernel, 2_000, 500);
    run.end(10_000).write(&sandbox.path("profile"));
    assert_eq!(
        assert_all_agree(&sandbox, &[]).rows("ranges")[0]["count"],
        600
    );
    let slices = perfetto::read(&sandbox).slices;
    let requests = slices.iter().filter(|slice| slice.name == "request");
    assert_eq!(sums(requests.map(|slice| (&slice.track, 1))).len(), 500);

    // Too little memory for a buffer on each track.
    let limited = r#"ulimit -d 200000; exec "$0" export profile -f otf2 -o otf2"#;
    sandbox
        .command("bash")
        .args(["-c", limited, GPUPROF])
        .succeeds();
}

/// Launches of 1 µs, one each 2 µs.
pub fn write_launches(sandbox: &Sandbox, count: u32) {
    let mut recording = Recording::new(1);
    let shape = recording.kernel("tick");
    let op = |index: u32| Op {
        start_ns: u64::from(index) * 2_000,
        duration_ns: Some(1_000),
        correlation: index,
        shape,
        site: None,
    };
    for first in (0..count).step_by(10_000) {
        recording.push(Record::Ops(Series(
            (first..count.min(first + 10_000)).map(op).collect(),
        )));
    }
    recording
        .end(u64::from(count) * 2_000)
        .write(&sandbox.path("profile"));
}

#[test]
#[ignore = "needs the exports' readers: run tests/run-heavy"]
fn more_launches_than_a_row_group_or_a_chunk_holds() {
    let sandbox = Sandbox::new();
    write_launches(&sandbox, 70_000);
    assert_eq!(assert_all_agree(&sandbox, &[]).launches("tick"), 70_000);
}

#[test]
#[ignore = "needs the exports' readers: run tests/run-heavy"]
fn a_capped_timeline_says_so_and_stacks_still_cover_the_run() {
    let sandbox = Sandbox::new();
    let report = sandbox.profile("launches.c", &["--max-size", "20kB", "--", "20000", "1"]);
    for format in FORMATS {
        assert!(
            export(&sandbox, format)
                .succeeds()
                .stderr
                .contains(report.note("timeline_capped"))
        );
    }
    pprof::assert_agrees(&sandbox, &report);
    folded::assert_agrees(&sandbox, &report);
    assert_eq!(perfetto::read(&sandbox).notes(), report.rows("notes"));
    let [listed, counted] = parquet::query(
        &sandbox,
        [
            "SELECT count(*) FROM 'launches.parquet'",
            "SELECT sum(launches) FROM 'kernels.parquet'",
        ],
    );
    assert!(number(&listed[0][0]) < 20_000 && counted[0][0] == 20_000);
}
