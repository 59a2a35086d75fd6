use std::process::{Command, Output};

fn run(arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpu-tests"));
    command
        .args(arguments)
        .env("CUDA_VISIBLE_DEVICES", "")
        .output()
        .unwrap()
}

#[test]
fn tests_are_skipped_and_never_passed() {
    let stdout = String::from_utf8(run(&["lines", "graph"]).stdout).unwrap();
    assert!(stdout.starts_with("No GPU: "), "{stdout}");
    assert!(
        stdout.ends_with("0 passed, 0 failed, 2 skipped\n"),
        "{stdout}"
    );
}

#[test]
fn an_unknown_name_lists_the_tests() {
    let output = run(&["lnies"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("lines, graph"));
}
