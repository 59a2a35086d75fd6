//! Workers, children and daemons.

use super::{all_complete, provoke, unharmed};
use crate::harness::{Run, Sandbox, in_tests};

#[test]
fn workers_of_a_parent_without_cuda_all_appear() {
    let script = in_tests("programs/hazards/workers.py");
    let script = script.to_str().unwrap();
    for method in ["fork", "spawn", "forkserver"] {
        let sandbox = Sandbox::new();
        let (ran, launched) = unharmed(&sandbox, &[], &[], &["python3", script, method]);
        assert_eq!(ran.stdout, "[0, 0, 0]\n");
        let ran = sandbox
            .preloaded("python3")
            .args([script, method])
            .succeeds();
        assert_eq!(ran.stderr.lines().count(), 1, "{}", ran.stderr);
        let preloaded = sandbox.report(&[]);
        assert_eq!(preloaded.rows("processes").len(), 3);
        for report in [launched, preloaded] {
            assert_eq!(
                (
                    report.launches("work"),
                    &report.kernel("work")["gpu_time_ns"]
                ),
                (60, &6_000_000.into()),
                "{method}"
            );
            assert!(all_complete(&report), "{method}");
        }
    }
}

#[test]
fn children_leave_the_parents_recording_alone() {
    let report = provoke("children.c", &[], &[]);
    assert_eq!(
        (
            report.launches("work"),
            report.launches("after_failed_exec")
        ),
        (7, 1)
    );
    assert!(report.samples("after_failed_exec") > 0);
    assert!(report.rows("processes").len() == 1 && all_complete(&report));
}

#[test]
fn work_in_a_daemon_gets_the_recipe() {
    let sandbox = Sandbox::new();
    sandbox.compile("launches.c", &[]);
    // The daemon starts first, and works when the profiled client writes to it.
    let script = r#"mkfifo requests; (read -r _ <requests; ./launches 1 1) & "$GPUPROF_BIN" sh -c 'echo go >requests'; wait"#;
    assert_eq!(
        sandbox.standin("sh").args(["-c", script]).succeeds().stdout,
        "done\n"
    );
    assert!(sandbox.report(&[]).note("no_cuda").contains("LD_PRELOAD"));
}
