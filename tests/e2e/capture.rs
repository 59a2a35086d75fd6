//! What is captured, and how the sampler gets through each pattern of use.

use crate::harness::{Run, Sandbox};

#[test]
fn launches_times_and_lines_are_captured() {
    let report = Sandbox::new().profile("launches.c", &["--", "20", "5000"]);
    let kernel = report.kernel("work");
    assert_eq!(
        (&kernel["launches"], &kernel["gpu_time_ns"]),
        (&20.into(), &100_000_000.into())
    );
    assert_eq!(
        (&kernel["lines"][0]["file"], &kernel["lines"][0]["line"]),
        (&"kernel.cu".into(), &10.into())
    );
    assert_eq!(report.rows("processes")[0]["complete"], true);
}

#[test]
fn a_lone_six_microsecond_kernel_gets_a_hundred_samples() {
    assert!(
        Sandbox::new()
            .profile("launches.c", &["--", "1", "6"])
            .samples("work")
            >= 100
    );
}

#[test]
fn so_does_one_that_is_launched_the_old_way() {
    let report = Sandbox::new().profile("workloads.c", &["--", "legacy"]);
    assert!(report.samples("small") >= 100);
}

#[test]
fn the_launch_after_an_overflow_revives_the_sampler() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("workloads.c", &[]);
    sandbox
        .record(&[&program, "warm again"])
        .env("STANDIN_BLOCK_NS", "200000000")
        .succeeds();
    let report = sandbox.report(&[]);
    assert!(report.has_note("sampler_overflow") && !report.has_note("sampler_not_restarted"));
    // 1.2 s on 6 SMs at 1.98 GHz, at period 18.
    assert!(
        report.samples("large").abs_diff(54_382) < 100,
        "{}",
        report.samples("large")
    );
}

#[test]
fn migrations_are_idle_time_of_their_own_unless_they_are_turned_off() {
    // 100 MiB at 25 GB/s, and the microsecond that any copy takes.
    for (options, migrated_ns) in [(&[][..], 4_195_304), (&["--no-migrations"], 0)] {
        let sandbox = Sandbox::new();
        let program = sandbox.compile("workloads.c", &[]);
        (sandbox.record(options).args([&program, "managed"]))
            .env("STANDIN_MIGRATIONS", "1")
            .succeeds();
        let report = sandbox.report(&[]);
        let blamed_ns: u64 = (report.rows("idle").iter())
            .filter(|row| row["cause"] == "migration")
            .map(|row| row["idle_ns"].as_u64().unwrap())
            .sum();
        assert_eq!(
            (blamed_ns, report.has_note("migrations_off")),
            (migrated_ns, migrated_ns == 0)
        );
    }
}

#[test]
fn a_small_start_does_not_overflow_a_long_run() {
    let report = Sandbox::new().profile("workloads.c", &["--", "warm long"]);
    assert!(report.samples("small") >= 100 && !report.has_note("sampler_overflow"));
    // 200 ms on 132 SMs at 1.98 GHz, at period 18.
    assert!(
        report.samples("large").abs_diff(199_402) < 500,
        "{}",
        report.samples("large")
    );
}

#[test]
fn a_small_start_does_not_ruin_a_capture() {
    for workload in ["warm graph", "graph"] {
        let report = Sandbox::new().profile("workloads.c", &["--", workload]);
        assert_eq!(report.launches("large"), 20);
        assert!(
            report.samples("large") > 0
                && report.kernel("large")["callers"]
                    .to_string()
                    .contains("capture_two")
        );
    }
}

#[test]
fn four_threads_launch_at_once() {
    let report = Sandbox::new().profile("workloads.c", &["--", "threads"]);
    assert_eq!(report.launches("large"), 400);
    assert!(report.samples("large") > 0 && !report.has_note("sampler_not_quiet"));
}

#[test]
fn the_period_is_changed_before_other_threads_come_in() {
    let report = Sandbox::new().profile("workloads.c", &["--", "warm threads"]);
    assert_eq!(report.launches("large"), 400);
    assert!(report.samples("small") >= 100 && !report.has_note("sampler_overflow"));
}

#[test]
fn a_fixed_period_is_kept() {
    let samples = Sandbox::new()
        .profile("launches.c", &["--period", "20", "--", "10", "10000"])
        .samples("work");
    assert!(samples.abs_diff(24_925) < 100, "{samples}");
}

#[test]
fn timings_stay_without_sampling() {
    let report = Sandbox::new().profile("launches.c", &["--no-pc-sampling", "--", "3", "10"]);
    assert_eq!(report.kernel("work")["gpu_time_ns"], 30_000);
    assert!(report.kernel("work")["samples"].is_null() && report.has_note("sampling_off"));
}

#[test]
fn each_gpu_is_sampled_and_copies_between_them_are_seen() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("workloads.c", &[]);
    sandbox
        .record(&[&program, "gpus"])
        .env("STANDIN_DEVICES", "2")
        .succeeds();
    let report = sandbox.report(&[]);
    assert!(report.samples("large") > 0 && report.samples("far") > 0);
    let bytes_of = |kind: &str| {
        let mut rows = report.rows("transfers").iter();
        rows.find(|row| row["kind"].as_str().unwrap().contains(kind))
            .and_then(|row| row["bytes"].as_u64())
    };
    assert_eq!(
        ["host to device", "peer", "memset"].map(bytes_of),
        [1 << 20, 1000, 4096].map(Some)
    );
}

#[test]
fn hardware_timestamps_fall_back_where_there_are_none() {
    let report = Sandbox::new().profile("launches.c", &["--hardware-timestamps", "--", "3", "10"]);
    assert!(
        report.kernel("work")["gpu_time_ns"] == 30_000 && report.has_note("no_hardware_timestamps")
    );
}

#[test]
fn cupti_12_gives_the_same_profile() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("launches.c", &[]);
    sandbox
        .record(&[&program, "2", "5000"])
        .env("STANDIN_CUPTI_VERSION", "28")
        .succeeds();
    let report = sandbox.report(&[]);
    assert_eq!(report.kernel("work")["gpu_time_ns"], 10_000_000);
    assert!(report.samples("work") > 0);
}

#[test]
fn totals_stay_exact_past_the_size_cap() {
    let sandbox = Sandbox::new();
    let report = sandbox.profile(
        "launches.c",
        &["--max-size", "50KB", "--no-host", "--", "40000", "2"],
    );
    assert_eq!(
        (
            report.launches("work"),
            &report.kernel("work")["gpu_time_ns"]
        ),
        (40_000, &80_000_000.into())
    );
    let file = &gpuprof_record::folder::process_files(&sandbox.path("profile")).unwrap()[0];
    assert!(file.metadata().unwrap().len() < 60_000);
}
