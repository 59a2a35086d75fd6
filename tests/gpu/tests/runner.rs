//! The runner itself: with no GPU, and with the stand-in.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{fs, io::BufRead, io::BufReader};

const STANDIN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../standin");

fn runner() -> String {
    std::env::var("CARGO_BIN_EXE_gpu-tests").unwrap()
}

/// A place for results that does not exist yet.
fn fresh(name: &str) -> PathBuf {
    let parent = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("gpu-tests é {name}"));
    fs::remove_dir_all(&parent).ok();
    fs::create_dir_all(&parent).unwrap();
    parent.join("results")
}

fn without_gpu(folder: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(runner());
    command.arg("-o").arg(folder).args(arguments);
    command.env("CUDA_VISIBLE_DEVICES", "").output().unwrap()
}

/// Its kernels are made short, since the samples are sized for a real GPU.
fn on_standin(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(STANDIN);
    command.args([&runner(), "-o"]).arg(folder).args(arguments);
    command.envs([("STANDIN_BLOCK_NS", "20"), ("STANDIN_MIGRATIONS", "1")]);
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// A file as `tar` unpacks it from the archive.
fn archived(folder: &Path, file: &str) -> String {
    let mut tar = Command::new("tar");
    tar.current_dir(folder.parent().unwrap());
    let unpacked = tar.args(["-xzf", "results.tar.gz"]).output().unwrap();
    assert_eq!(
        (unpacked.status.code(), text(&unpacked.stderr)),
        (Some(0), String::new())
    );
    fs::read_to_string(folder.with_file_name("gpuprof-gpu-tests").join(file)).unwrap()
}

#[test]
fn without_a_gpu_tests_are_skipped_and_the_archive_says_why() {
    let folder = fresh("skipped");
    let output = without_gpu(&folder, &["lines", "graph"]);
    let stdout = text(&output.stdout);
    assert!(
        output.status.success() && stdout.starts_with("No GPU: "),
        "{stdout}"
    );
    assert!(
        stdout.ends_with("0 passed, 0 failed, 2 skipped\n"),
        "{stdout}"
    );
    assert_eq!(archived(&folder, "results.txt"), stdout);

    let again = without_gpu(&folder, &[]);
    assert_eq!(again.status.code(), Some(2));
    assert_eq!(archived(&folder, "results.txt"), stdout);
}

#[test]
fn require_gpu_turns_a_skip_into_a_failure() {
    let output = without_gpu(&fresh("required"), &["--require-gpu", "lines"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stdout).ends_with("0 passed, 1 failed, 0 skipped\n"));
}

#[test]
fn an_unknown_name_lists_the_tests() {
    let output = without_gpu(&fresh("unknown"), &["lnies"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(text(&output.stderr).contains("lines, graph"));
}

#[test]
fn quick_starts_no_test_whose_limit_would_pass_four_minutes() {
    let output = on_standin(&fresh("late"), &["--quick", "--time-limit=230"])
        .output()
        .unwrap();
    let stdout = text(&output.stdout);
    assert_eq!(
        stdout.matches("has run out of time").count(),
        18,
        "{stdout}"
    );
}

#[test]
#[ignore = "needs gpuprof and the samples beside the runner: run tests/run-heavy"]
fn every_quick_test_can_be_rehearsed_on_the_stand_in_and_none_passes() {
    let listed = Command::new(runner())
        .args(["--quick", "--list"])
        .output()
        .unwrap();
    let listed = text(&listed.stdout);
    let mut names: Vec<_> = listed
        .lines()
        .filter_map(|row| row.split(' ').next())
        .collect();
    names.extend([
        "demo",
        "preload",
        "capture",
        "status",
        "sticky-error",
        "running-report",
        "memory",
    ]);
    let folder = fresh("rehearsal");
    // By name and with a long limit, since a loaded machine is slow.
    let output = on_standin(&folder, &names)
        .arg("--time-limit=300")
        .output()
        .unwrap();
    let stdout = text(&output.stdout);
    assert!(
        stdout.starts_with("No GPU: this is the stand-in"),
        "{stdout}"
    );
    assert_eq!(stdout.matches("rehearsed").count(), names.len(), "{stdout}");
    assert!(stdout.ends_with(&format!("0 passed, 0 failed, {} skipped\n", names.len())));
    assert!(archived(&folder, "lines/1.out").contains("inlined_math"));
    assert!(
        folder
            .with_file_name("gpuprof-gpu-tests/lines/profile/blobs")
            .is_dir()
    );
}

#[test]
#[ignore = "needs gpuprof and the samples beside the runner: run tests/run-heavy"]
fn a_hang_fails_one_test_and_a_killed_run_keeps_what_it_had() {
    let folder = fresh("hang");
    let mut command = on_standin(&folder, &["--time-limit=2", "lines", "graph", "threads"]);
    command.env("STANDIN_BLOCK_NS", "1000000");
    let mut runner = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(runner.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("FAILED  graph")));
    while !folder.join("threads").exists() {
        std::thread::yield_now();
    }
    runner.kill().unwrap();
    runner.wait().unwrap();
    let log = archived(&folder, "results.txt");
    assert_eq!(
        log.matches("still running at the test's limit of 2 s")
            .count(),
        2,
        "{log}"
    );
    assert!(archived(&folder, "graph/0.command").ends_with("known graph 100\n"));
}
