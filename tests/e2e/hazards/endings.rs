//! Every way for a program to end.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::time::Duration;

use super::{all_complete, provoke, total};
use crate::harness::{Run, Sandbox};

#[test]
fn ending_without_exit_handlers_keeps_exact_counts() {
    for how in ["_exit", "quick_exit", "handler", "execvp", "execl"] {
        let report = provoke("abrupt_end.c", &[], &[how]);
        assert_eq!(
            (
                report.launches("work"),
                &report.kernel("work")["gpu_time_ns"]
            ),
            (7, &14_000_000.into()),
            "{how}"
        );
        assert!(report.samples("work") > 0 && all_complete(&report), "{how}");
    }
}

#[test]
fn a_killed_program_keeps_what_was_delivered() {
    for (signal, target) in [(9, None), (11, None), (9, Some("group"))] {
        let sandbox = Sandbox::new();
        let program = sandbox.compile("hazards/killed.c", &[]);
        let ran = sandbox
            .record(&[&program, &signal.to_string()])
            .args(target)
            .env("TMPDIR", sandbox.path(""))
            .process_group(0)
            .run();
        assert_eq!(ran.status.signal(), Some(signal));
        let report = sandbox.report(&["profile"]);
        assert!(report.launches("work") == 9 && report.samples("work") > 0);
        assert!(!all_complete(&report) && report.has_note("incomplete"));
        assert!(
            report.rows("processes")[0]["last_record_ns"]
                .as_u64()
                .unwrap()
                > 1_000_000_000
        );
    }
}

#[test]
fn a_file_cut_at_any_byte_opens_or_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.profile("launches.c", &["--no-host", "--", "5", "2000"]);
    let folder = sandbox.path("profile");
    let file = &gpuprof_record::folder::process_files(&folder).unwrap()[0];
    let whole = std::fs::read(file).unwrap();
    let request = gpuprof_report::Request::folder(folder);
    let mut opened = 0;
    for length in 0..whole.len() {
        std::fs::write(file, &whole[..length]).unwrap();
        if let Ok(profile) = gpuprof_report::load(&request, &Default::default()) {
            let launches: u64 = profile
                .kernels
                .iter()
                .map(|kernel| kernel.launches.count)
                .sum();
            assert_eq!(
                launches + profile.processes[0].lost_launches,
                5,
                "cut at {length}"
            );
            assert!(
                launches == 5 || !profile.processes[0].complete,
                "cut at {length}"
            );
            opened += 1;
        }
    }
    assert!(opened > 100);
}

#[test]
fn an_interrupt_arrives_once_and_the_report_still_comes() {
    for target in ["group", "launcher"] {
        let sandbox = Sandbox::new();
        let program = sandbox.compile("hazards/interrupted.c", &[]);
        let ran = sandbox
            .record(&[&program, target])
            .process_group(0)
            .succeeds();
        assert_eq!(ran.stdout, "1\n", "{target}");
        assert!(ran.stderr.contains("work") && sandbox.report(&[]).launches("work") == 2);
    }
}

#[test]
fn a_daemon_left_behind_is_not_waited_for_and_records_on() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("hazards/interrupted.c", &[]);
    sandbox.record(&[&program, "daemon"]).succeeds();
    assert!(!all_complete(&sandbox.report(&[])));
    std::fs::write(sandbox.path("stop"), "").unwrap();
    let reports = (0..300).map(|_| {
        (
            std::thread::sleep(Duration::from_millis(200)),
            sandbox.report(&[]),
        )
            .1
    });
    assert_eq!(
        reports
            .into_iter()
            .find(all_complete)
            .unwrap()
            .launches("in_daemon"),
        2
    );
}

#[test]
fn untidy_teardowns_neither_hang_nor_lose_launches() {
    for how in ["destructor", "reset", "contexts"] {
        let report = provoke("teardown.cpp", &[], &[how]);
        assert_eq!(
            (
                total(&report, "work", "launches"),
                total(&report, "work", "gpu_time_ns")
            ),
            (50, 100_000_000),
            "{how}"
        );
        assert!(
            total(&report, "work", "samples") > 50_000 && all_complete(&report),
            "{how}"
        );
    }
}

#[test]
fn a_thread_that_outlives_main_costs_only_the_last_samples() {
    let report = provoke("teardown.cpp", &[], &["busy-thread"]);
    assert!(report.launches("work") == 50 && report.samples("work") > 0 && all_complete(&report));
}
