//! A driver but no GPU, as in a container started without `--gpus`: NVIDIA's real libcuda and CUPTI.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::Value;

use crate::harness::{GPUPROF, Ran, Report, Run, Sandbox};
use crate::nvtx::tools;

const NOBODY: u32 = 65534;

#[track_caller]
fn assert_blames_no_gpu(alone: &Ran, profiled: &Ran, report: &Report) {
    assert!(alone.stdout.starts_with("100 100 "), "{alone:?}");
    assert_eq!(
        (profiled.status.code(), &profiled.stdout),
        (Some(7), &alone.stdout)
    );
    assert!(report.note("no_gpu").contains("no GPU"));
    assert!(profiled.stderr.contains("--gpus"), "{}", profiled.stderr);
    // Past the notes, a host sample may well have fallen in libcupti.
    let notes = profiled.stderr.split("\nTime: ").next().unwrap();
    assert!(!notes.to_lowercase().contains("cupti"), "{notes}");
    assert!(!report.has_note("no_gpu_work") && !report.has_note("no_cuda"));
}

/// As root, the real driver makes nodes in /dev. So this is the only way in which it is loaded.
fn as_ordinary_user(sandbox: &Sandbox, program: &str) -> Command {
    let mut command = Command::new(program);
    let home = sandbox.path("");
    command.current_dir(&home).env_clear();
    command
        .env("PATH", "/usr/bin:/bin")
        .env("HOME", &home)
        .env("LD_LIBRARY_PATH", &home);
    if rustix::process::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

fn with_real(cupti: &str) {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("clients/no_gpu.c", &[]);
    // That user may be unable to reach the checkout.
    fs::set_permissions(sandbox.path(""), PermissionsExt::from_mode(0o777)).unwrap();
    let driver = format!("{}/real-driver/cuda-compat/libcuda.so.1", tools());
    let cupti = format!("{}/cupti/{cupti}", tools());
    for file in [GPUPROF, &driver, &cupti] {
        let (file, here) = (
            fs::canonicalize(file).unwrap(),
            sandbox.path(file.rsplit('/').next().unwrap()),
        );
        fs::hard_link(&file, &here)
            .or_else(|_| fs::copy(&file, &here).map(drop))
            .unwrap();
    }
    let gpuprof = |words: &[&str]| as_ordinary_user(&sandbox, "./gpuprof").args(words).run();

    let alone = as_ordinary_user(&sandbox, &program).run();
    let profiled = gpuprof(&["-o", "profile", &program]);
    let report = sandbox.report(&["profile"]);
    assert_blames_no_gpu(&alone, &profiled, &report);

    let doctor: Value =
        serde_json::from_str(&gpuprof(&["doctor", "--format=json"]).stdout).unwrap();
    let row = |name: &str| {
        let mut rows = doctor["components"].as_array().unwrap().iter();
        rows.find(|row| row["name"] == name).unwrap()
    };
    assert!(
        row("driver")["available"] == true && row("libcupti")["available"] == true,
        "{doctor:#}"
    );
    for name in ["GPU 0", "tracing", "PC sampling"] {
        assert_eq!(
            (&row(name)["code"], &row(name)["reason"]),
            (&"no_gpu".into(), &report.note("no_gpu").into())
        );
    }
}

#[test]
#[ignore = "needs NVIDIA's driver library and CUPTI: run tests/run-heavy"]
fn with_cupti_12_the_program_is_unchanged_and_the_note_says_no_gpu() {
    with_real("12.9/nvidia/cuda_cupti/lib/libcupti.so.12");
}

#[test]
#[ignore = "needs NVIDIA's driver library and CUPTI: run tests/run-heavy"]
fn with_cupti_13_the_program_is_unchanged_and_the_note_says_no_gpu() {
    with_real("13.0/nvidia/cu13/lib/libcupti.so.13");
}

#[test]
#[ignore = "needs NVIDIA's driver library and CUPTI: run tests/run-heavy"]
fn a_cupti_newer_than_the_driver_is_not_blamed_either() {
    with_real("newest/nvidia/cu13/lib/libcupti.so.13");
}

#[test]
fn the_stand_in_without_a_gpu_gives_the_same() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("clients/no_gpu.c", &[]);
    let [alone, profiled] = [sandbox.standin(&program), sandbox.record(&[&program])]
        .map(|mut command| command.env("STANDIN_DEVICES", "0").run());
    assert_blames_no_gpu(&alone, &profiled, &sandbox.report(&[]));
}
