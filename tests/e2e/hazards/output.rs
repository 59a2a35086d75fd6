//! Trouble between the library and the disk.

use super::{all_complete, unharmed};
use crate::harness::{Run, Sandbox};

#[test]
fn the_programs_own_files_are_never_written() {
    for is_launched in [true, false] {
        let sandbox = Sandbox::new();
        let program = sandbox.compile("hazards/descriptors.c", &[]);
        if is_launched {
            sandbox.record(&[&program])
        } else {
            sandbox.preloaded(&program)
        }
        .succeeds();
        assert_eq!(std::fs::read(sandbox.path("own")).unwrap(), b"");
        assert_eq!(sandbox.report(&[]).launches("work"), 10);
    }
}

#[test]
fn on_a_full_disk_recorded_plus_lost_is_launched() {
    for start in [r#""$GPUPROF_BIN""#, r#"env LD_PRELOAD="$0""#] {
        let sandbox = Sandbox::new();
        sandbox.compile("launches.c", &[]);
        let script = format!("ulimit -f 100; exec {start} ./launches 30000 20");
        assert_eq!(
            sandbox
                .standin("bash")
                .args(["-c", &script, &sandbox.library()])
                .succeeds()
                .stdout,
            "done\n"
        );
        let report = sandbox.report(&[]);
        let lost = report.rows("processes")[0]["lost_launches"]
            .as_u64()
            .unwrap();
        assert!(
            lost > 0 && report.launches("work") + lost == 30_000,
            "{lost} lost"
        );
        assert!(report.has_note("write_failed") && report.note("lost_launches").contains("30,000"));
    }
}

#[test]
fn an_unwritable_output_goes_elsewhere_and_says_so() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("launches.c", &[]);
    let variables = [
        ("GPUPROF_OUTPUT", "/proc/profile".into()),
        ("TMPDIR", sandbox.path("")),
    ];
    let mut launched = sandbox.standin(crate::harness::GPUPROF);
    launched.arg(&program);
    for (mut command, launches) in [(launched, 3), (sandbox.preloaded(&program), 4)] {
        let ran = command
            .args([&launches.to_string(), "10"])
            .envs(variables.clone())
            .succeeds();
        assert!(
            ran.stdout == "done\n" && ran.stderr.contains("cannot write to /proc/profile"),
            "{}",
            ran.stderr
        );
        assert_eq!(sandbox.report(&[]).launches("work"), launches);
    }
}

#[test]
fn a_stopped_or_dead_launcher_loses_nothing() {
    for signal in [libc::SIGSTOP, libc::SIGKILL] {
        let sandbox = Sandbox::new();
        let program = sandbox.compile("hazards/bad_launcher.c", &[]);
        assert_eq!(
            sandbox
                .record(&[&program, &signal.to_string()])
                .env("TMPDIR", sandbox.path(""))
                .run()
                .stdout,
            "done\n"
        );
        let report = sandbox.report(&["profile"]);
        assert!(report.launches("work") == 2000 && all_complete(&report));
    }
}

#[test]
fn a_storm_of_launches_is_counted_exactly_in_a_small_file() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("launches.c", &[]);
    let (_, report) = unharmed(&sandbox, &[], &["--no-host"], &[&program, "150000", "20"]);
    assert_eq!(
        (
            report.launches("work"),
            &report.kernel("work")["gpu_time_ns"]
        ),
        (150_000, &3_000_000_000u64.into())
    );
    let file = &gpuprof_record::folder::process_files(&sandbox.path("profile")).unwrap()[0];
    assert!(file.metadata().unwrap().len() <= 24 * 150_000);
}

#[test]
fn a_running_job_can_be_reported() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("hazards/killed.c", &[]);
    let script = r#""$GPUPROF_BIN" -o profile "$0" 0 2>/dev/null &
        until "$GPUPROF_BIN" report profile --format csv 2>/dev/null | grep -q work; do sleep 0.2; done
        "$GPUPROF_BIN" report profile --format json; kill $!; wait"#;
    let ran = sandbox
        .standin("sh")
        .args(["-c", script, &program])
        .succeeds();
    let report = crate::harness::Report(serde_json::from_str(&ran.stdout).unwrap());
    assert!(report.launches("work") > 0 && !all_complete(&report));
}
