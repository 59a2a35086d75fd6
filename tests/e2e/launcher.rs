//! The `gpuprof` command around a program, and the library without it.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use crate::harness::{GPUPROF, Run, Sandbox};

#[test]
fn the_programs_output_and_status_are_its_own() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("launches.c", &[]);
    let ran = sandbox
        .standin(GPUPROF)
        .args([&program, "3", "2000", "7"])
        .run();
    assert_eq!(
        (ran.status.code(), ran.stdout.as_str()),
        (Some(7), "done\n")
    );
    assert!(
        ran.stderr.contains("work") && ran.stderr.contains("gpuprof report"),
        "{}",
        ran.stderr
    );
    assert_eq!(sandbox.report(&[]).launches("work"), 3);
}

#[test]
fn stdin_flags_and_a_fatal_signal_pass_through() {
    let sandbox = Sandbox::new();
    let script =
        r#"echo typed | exec "$0" sh -c 'read line; echo "$line $0"; kill -TERM $$' --help"#;
    let ran = sandbox.command("bash").args(["-c", script, GPUPROF]).run();
    assert_eq!(
        (ran.status.code(), ran.stdout.as_str()),
        (Some(128 + 15), "typed --help\n")
    );
    assert_eq!(
        sandbox
            .gpuprof(&["sh", "-c", "kill -TERM $$"])
            .run()
            .status
            .signal(),
        Some(15)
    );
}

#[test]
fn a_program_that_cannot_start_leaves_no_profile() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("text"), "not a program").unwrap();
    for (program, code) in [("./missing", 127), ("reprot", 127), ("./text", 126)] {
        let ran = sandbox.gpuprof(&[program]).run();
        assert_eq!(ran.status.code(), Some(code));
        assert!(ran.stderr.contains(program));
    }
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
fn bad_options_stop_before_the_program_runs() {
    let sandbox = Sandbox::new();
    let flag = sandbox.gpuprof(&["--period", "99", "echo", "ran"]).run();
    let variable = sandbox
        .gpuprof(&["echo", "ran"])
        .env("GPUPROF_PERIOD", "99")
        .run();
    for ran in [flag, variable] {
        assert_eq!((ran.status.code(), ran.stdout.as_str()), (Some(2), ""));
        assert!(ran.stderr.contains("from 5 to 31"));
    }
}

#[test]
fn an_output_folder_is_never_shared_by_two_runs() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("launches.c", &[]);
    sandbox.record(&[&program, "1", "10"]).succeeds();
    let refused = sandbox.record(&[&program, "2", "10"]).run();
    assert_eq!(
        (refused.status.code(), refused.stdout.as_str()),
        (Some(2), "")
    );
    let moved = sandbox
        .preloaded(&program)
        .args(["4", "10"])
        .env("GPUPROF_OUTPUT", "profile")
        .succeeds();
    assert!(moved.stderr.contains("profile-2"));
    assert_eq!(
        ["profile", "profile-2"].map(|folder| sandbox.report(&[folder]).launches("work")),
        [1, 4]
    );
}

#[test]
fn preloading_gives_the_same_profile_and_one_line() {
    let sandbox = Sandbox::new();
    let launched = sandbox.profile("launches.c", &["--", "5", "5000"]);
    let ran = sandbox
        .preloaded("./launches")
        .args(["5", "5000"])
        .succeeds();
    assert_eq!(
        (ran.stdout.as_str(), ran.stderr.lines().count()),
        ("done\n", 1)
    );
    assert!(ran.stderr.contains("gpuprof-launches-"), "{}", ran.stderr);
    let preloaded = sandbox.report(&[]);
    assert_ne!(
        preloaded.rows("processes")[0]["pid"],
        launched.rows("processes")[0]["pid"]
    );
    for field in ["launches", "gpu_time_ns", "samples", "line_kind"] {
        assert_eq!(
            preloaded.kernel("work")[field],
            launched.kernel("work")[field],
            "{field}"
        );
    }
}

#[test]
fn a_run_without_gpu_data_says_why() {
    let sandbox = Sandbox::new();
    sandbox.record(&["true"]).succeeds();
    assert!(sandbox.report(&[]).note("no_cuda").contains("daemon"));
    let program = sandbox.compile("launches.c", &[]);
    let ran = sandbox
        .standin(GPUPROF)
        .args([&program, "1", "1"])
        .env("STANDIN_CUPTI_VERSION", "17")
        .env("PATH", "/usr/bin:/bin")
        .succeeds();
    assert_eq!(ran.stdout, "done\n");
    assert!(sandbox.report(&[]).note("no_cupti").contains("pip install"));
}

#[test]
fn command_lines_can_be_left_out() {
    let sandbox = Sandbox::new();
    sandbox
        .record(&["--no-command-line", "true", "secret"])
        .succeeds();
    assert!(!sandbox.report(&[]).0.to_string().contains("secret"));
}
